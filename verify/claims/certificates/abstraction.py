"""Replace function applications and abbreviations by variables, so that a problem is one of real algebra."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, combinations_with_replacement, permutations

import sympy

from verify.claims.certificates import facts
from verify.claims.certificates.algebra import Algebra
from verify.claims.certificates.facts import FactInstance
from verify.claims.language import Z, equal, get_variables
from verify.mathematics.expressions.parser import is_statement, rebuild_node
from verify.mathematics.nodes import G, Ginv, Greatest, Least

_MAX_EXPONENT = 12  # a higher power stays opaque, since polynomials are multiplied out


class Abstraction:
    """`abbreviations` maps each expanded definition to its name. `terms` maps each new variable back."""

    def __init__(self, abbreviations: Mapping[sympy.Basic, sympy.Symbol]) -> None:
        self.abbreviations = abbreviations
        self.terms: dict[sympy.Symbol, sympy.Expr] = {}
        self.definitions: dict[sympy.Symbol, sympy.Expr] = {}  # of abbreviations for rational expressions
        self._variables: dict[sympy.Expr, sympy.Symbol] = {}

    def abstract_terms(self, node: sympy.Basic) -> sympy.Basic:
        if node in self._variables:
            return self._variables[node]
        if isinstance(node, Least | Greatest) and len(node.args) != 2:
            first, *rest = node.args
            return self.abstract_terms(node.func(first, node.func(*rest)) if rest else first)
        if node.is_Symbol or node.is_Rational:
            return node
        if node.is_Pow and node.exp.is_Integer and abs(node.exp) > _MAX_EXPONENT:
            return self._add_variable(node)
        is_rational = node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer)
        if not is_rational and not is_statement(node):
            return self._add_variable(node)
        abstracted = rebuild_node(node, [self.abstract_terms(argument) for argument in node.args])
        if node not in self.abbreviations:
            return abstracted
        variable = self._add_variable(node)
        self.definitions[variable] = abstracted
        return variable

    def _add_variable(self, term: sympy.Expr) -> sympy.Symbol:
        # No user's name starts with a digit.
        variable = self.abbreviations.get(term) or sympy.Symbol(f"{len(self.terms)}", real=True)
        self._variables[term] = variable
        self.terms[variable] = term
        return variable

    def generate_facts(
        self, random: set[sympy.Symbol], classes: Collection[str] = ()
    ) -> Iterator[FactInstance]:
        """Yield the instances of the facts at the terms met so far, simple ones first.

        `classes` are the names of the classes that G is known to belong to.
        """
        applications: list[sympy.Expr] = []
        if Z in random:
            self.abstract_terms(G(Z))
        while pending := [term for term in self._list_applications() if term not in applications]:
            for term in pending:
                applications.append(term)
                for instance in facts.generate_term_facts(term, random):
                    self.abstract_terms(instance.statement)
                    yield instance
                if isinstance(term, G | Ginv | sympy.exp | sympy.log):
                    self.abstract_terms(term.args[0])
        arguments = {
            term: self.abstract_terms(term.args[0]) for term in applications if isinstance(term, G | Ginv)
        }
        algebra = Algebra(get_variables(*arguments.values(), *self.definitions.values()), self.definitions)
        for first, second in combinations(arguments, 2):
            if first.func == second.func and algebra.is_equal(arguments[first], arguments[second]):
                yield facts.instantiate_congruence(first, second)
        points = {term.args[0]: argument for term, argument in arguments.items() if isinstance(term, G)}
        for name in (facts.CLASS_FACTS[each] for each in classes if each in facts.CLASS_FACTS):
            yield from _generate_class_facts(name, points, algebra)
        yield from facts.generate_relating_facts(applications)

    def _list_applications(self) -> list[sympy.Expr]:
        return [term for variable, term in self.terms.items() if variable not in self.definitions]

    def list_definitions(self) -> list[sympy.Basic]:
        return [equal(variable, value) for variable, value in self.definitions.items()]


def _generate_class_facts(
    name: str, points: Mapping[sympy.Expr, sympy.Expr], algebra: Algebra
) -> Iterator[FactInstance]:
    """Yield a class's fact at arguments of G, which `points` maps to their abstractions."""
    pairs = list(combinations_with_replacement(points, 2))
    if name == "symmetric-G":
        yield from (facts.instantiate(name, *pair) for pair in pairs)
        return
    for (x, y), (u, v) in permutations(pairs, 2):
        if algebra.is_equal(points[x] + points[y], points[u] + points[v]):
            yield from (facts.instantiate(name, *outer, u, v) for outer in ((x, y), (y, x)))
