"""Search for a certificate: cases first, then substitutions, then a sum of products of known sign."""

from collections import Counter
from collections.abc import Iterator, Sequence

import sympy
from sympy.core.relational import Relational

from verify.claims.certificates.algebra import Algebra
from verify.claims.certificates.checker import expand_product
from verify.claims.certificates.linear_program import Generator, find_linear_zero_sum, find_zero_sum
from verify.claims.certificates.logic import (
    get_alternatives,
    get_difference,
    is_bound,
    is_nonzero,
    make_literal,
    negate,
)
from verify.claims.certificates.oracle import Oracle
from verify.claims.certificates.records import (
    Cases,
    Certificate,
    Complement,
    Product,
    Split,
    Substitution,
    ZeroSum,
    list_used_formulas,
)
from verify.claims.language import get_conjuncts, get_variables
from verify.errors import UndecidedError
from verify.mathematics.nodes import AnyOf

_MAX_SPLIT_DEPTH = 14  # nested splits on the sign of a polynomial
_FEW_COLUMNS = 250  # products that are tried before more signs are deduced
_MANY_COLUMNS = 3500


def find_certificate(formulas: Sequence[sympy.Basic], oracle: Oracle) -> Certificate:
    """Return a refutation of formulas in negation normal form that prefers the early ones.

    Raise UndecidedError if none is found within the oracle's budget.
    """
    conjuncts = list(dict.fromkeys(*get_conjuncts(formula) for formula in formulas))
    return _Search(oracle, Algebra(get_variables(*conjuncts)), conjuncts[0]).refute(conjuncts)


class _Search:
    """The search under one set of substitutions. `depth` counts the enclosing splits on a sign.

    `denial` is the negation of what is being shown. A sum that uses it once reads as a forward argument.
    """

    def __init__(self, oracle: Oracle, algebra: Algebra, denial: sympy.Basic, depth: int = 0) -> None:
        self.oracle = oracle
        self.algebra = algebra
        self.denial = denial
        self.depth = depth

    def refute(self, formulas: list[sympy.Basic]) -> Certificate:
        literals = [formula for formula in formulas if isinstance(formula, Relational)]
        assumed = set(literals)
        for literal in literals:
            if negate(literal) in assumed:
                return Complement(literal)
        if self._is_unsatisfiable(literals):
            return self._refute_literals(self.oracle.find_core(literals, self.algebra), literals)

        core = self.oracle.find_core(formulas, self.algebra)
        disjunctions = [formula for formula in core if isinstance(formula, AnyOf)]
        if not disjunctions:
            return self._refute_literals(core, literals)
        chosen = min(disjunctions, key=lambda formula: self._count_open_cases(formula, literals))
        rest = [formula for formula in formulas if formula in assumed or formula in core]
        return self._split_cases(chosen, rest)

    def _is_unsatisfiable(self, formulas: Sequence[sympy.Basic]) -> bool:
        return self.oracle.is_unsatisfiable(formulas, self.algebra)

    def _count_open_cases(self, disjunction: AnyOf, literals: list[Relational]) -> int:
        return sum(
            negate(alternative) not in literals and not self._is_unsatisfiable([alternative, *literals])
            for alternative in disjunction.args
        )

    def _split_cases(self, formula: sympy.Basic, formulas: list[sympy.Basic]) -> Certificate:
        rest = [other for other in formulas if other != formula]
        branches = []
        for case in get_alternatives(formula):
            assumptions = get_conjuncts(case)
            branches.append(self.refute(list(dict.fromkeys([*assumptions, *rest]))))
            if set(assumptions).isdisjoint(list_used_formulas(branches[-1])):
                return branches[-1]
        return Cases(formula, tuple(branches))

    def _refute_literals(self, core: list[Relational], literals: list[Relational]) -> Certificate:
        """`core` is a minimal unsatisfiable subset of `literals`. The others may supply signs."""
        if substitution := self._substitute_side(core, literals):
            return substitution
        for divisor in dict.fromkeys(*self.algebra.get_divisors(literal) for literal in core):
            if self._find_sign(divisor, literals, allow_unsigned=True) is None:
                return self._split_sign(divisor, core, literals)
        for literal in core:
            if isinstance(literal, sympy.Ne) and self.algebra.is_equal(*literal.args):
                return self._build_sum([Product(sympy.S.One, ((literal, 2),))], literals)
        if solution := self._solve_equation(core, literals):
            return solution
        if certificate := self._add_inequalities(core, literals) or self._find_sum(
            core, literals, _FEW_COLUMNS
        ):
            return certificate
        for literal in core:
            if isinstance(literal, sympy.Ne):
                return self._split_cases(literal, literals)
        factors = dict.fromkeys(self._list_factors(core))
        unsigned = [factor for factor in factors if self._find_sign(factor, literals) is None]
        for factor in unsigned:
            if self._deduce_sign(factor, core, literals):
                return self._split_sign(factor, core, literals)
        if certificate := self._find_sum(core, literals, _MANY_COLUMNS):
            return certificate
        if not unsigned:
            raise UndecidedError("no sum of products of known sign was found")
        return self._split_sign(unsigned[0], core, literals)

    def _substitute_side(self, core: list[Relational], literals: list[Relational]) -> Certificate | None:
        """Use an equation that has a variable alone on one side."""
        for equation in (literal for literal in core if isinstance(literal, sympy.Eq)):
            for variable, value in (equation.args, equation.args[::-1]):
                is_free = variable.is_Symbol and variable not in self.algebra.values
                if is_free and not self.algebra.substitute(value).has(variable):
                    search = _Search(
                        self.oracle, self.algebra.with_value(variable, value), self.denial, self.depth
                    )
                    rest = [literal for literal in dict.fromkeys([*core, *literals]) if literal != equation]
                    return Substitution(equation, variable, search.refute(rest))
        return None

    def _solve_equation(self, core: list[Relational], literals: list[Relational]) -> Certificate | None:
        """Derive `variable == value` from an equation that is linear in it, with a nonzero coefficient."""
        for equation in (literal for literal in core if isinstance(literal, sympy.Eq)):
            numerator, denominator = self.algebra.to_quotient(get_difference(equation))
            for index, variable in enumerate(self.algebra.variables):
                if numerator.degrees()[index] != 1:
                    continue
                slope = self.algebra.to_expression(numerator.derivative(index))
                factors = self.algebra.factor_expression(slope)[1]
                if any(self._find_sign(each, literals, allow_unsigned=True) is None for each in factors):
                    continue
                intercept = self.algebra.to_expression(numerator).subs(variable, 0)
                solved = make_literal(variable, "==", -intercept / slope)
                unequal = negate(solved)
                multiplier = get_difference(unequal) * self.algebra.to_expression(denominator) / slope
                products = [Product(sympy.S.One, ((unequal, 2),)), Product(multiplier, ((equation, 1),))]
                rest = [solved, *(literal for literal in literals if literal != equation)]
                return Split(solved, self._build_sum(products, literals), self.refute(rest))
        return None

    def _find_sign(
        self, factor: sympy.Expr, literals: list[Relational], allow_unsigned: bool = False
    ) -> Relational | None:
        """Return a strict literal without divisions whose difference is a multiple of `factor`."""
        for literal in sorted(literals, key=is_bound)[::-1]:  # bounds first, and the goal last
            is_strict = is_nonzero(literal) if allow_unsigned else literal.rel_op == "<"
            if is_strict and self.algebra.get_sole_factor(literal) == factor:
                return literal
        return None

    def _deduce_sign(
        self, factor: sympy.Expr, core: list[Relational], literals: list[Relational]
    ) -> tuple[Relational, list[Relational]] | None:
        """Return a strict sign of `factor`, and consistent literals that imply it."""
        signs = [make_literal(0, "<", factor), make_literal(0, "<", -factor), make_literal(factor, "!=", 0)]
        by_size = sorted(core, key=lambda literal: self.algebra.substitute(literal).count_ops())
        bounds = [literal for literal in literals if literal not in core and is_bound(literal)]
        subsets = ([*bounds, *by_size[:count]] for count in range(len(core)))
        omissions = ([*bounds, *(other for other in by_size if other != literal)] for literal in by_size)
        for premises in (*subsets, *omissions):
            for sign in signs:
                is_implied = sign not in literals and self._is_unsatisfiable([negate(sign), *premises])
                if is_implied and not self._is_unsatisfiable(premises):
                    return sign, premises
        return None

    def _split_sign(
        self, factor: sympy.Expr, core: list[Relational], literals: list[Relational]
    ) -> Certificate:
        if self.depth >= _MAX_SPLIT_DEPTH:
            raise UndecidedError("the certificate needs too many cases")
        search = _Search(self.oracle, self.algebra, self.denial, self.depth + 1)
        if deduction := self._deduce_sign(factor, core, literals):
            sign, premises = deduction
            signs = [literal for literal in literals if literal not in core and literal.lhs == 0]
            lemma_search = _Search(self.oracle, self.algebra, negate(sign), self.depth + 1)
            if_false = lemma_search.refute(list(dict.fromkeys([negate(sign), *premises, *signs])))
            if_true = search.refute([sign, *literals])
            return Split(sign, if_false, if_true) if sign in list_used_formulas(if_true) else if_true
        zero = make_literal(factor, "==", 0)
        if_false = search._split_cases(negate(zero), literals)
        return Split(zero, if_false, search.refute([zero, *literals]))

    def _list_factors(self, core: list[Relational]) -> Iterator[sympy.Expr]:
        """Yield polynomials whose signs simplify `core`: its factors, then those of leading coefficients."""
        factorizations = [self.algebra.factor_expression(get_difference(literal))[1] for literal in core]
        yield from (*factors for factors in factorizations if list(factors.values()) != [1])
        for factor in (*factors for factors in factorizations):
            polynomial = self.algebra.to_quotient(factor).numerator
            for index, degree in enumerate(polynomial.degrees()):
                if degree == 1:
                    yield from self.algebra.factor_expression(
                        self.algebra.to_expression(polynomial.derivative(index))
                    )[1]

    def _add_inequalities(self, core: list[Relational], literals: list[Relational]) -> Certificate | None:
        """Add up inequalities with their divisions intact: cleared, a short chain can need many products."""
        divisors = {*self.algebra.get_divisors(literal) for literal in core}
        if not divisors:
            return None
        quotients = {
            literal: self.algebra.to_quotient(get_difference(literal))
            for literal in literals
            if literal.rel_op in ("<", "<=") and divisors.issuperset(self.algebra.get_divisors(literal))
        }
        common = self.algebra.to_quotient(sympy.S.One).numerator
        for _, denominator in quotients.values():
            common *= denominator / common.gcd(denominator)
        products = find_linear_zero_sum(
            [
                Generator(Product(sympy.S.One, ((literal, 1),)), numerator * (common / denominator))
                for literal, (numerator, denominator) in quotients.items()
            ]
        )
        return self._build_sum(products, literals) if products else None

    def _find_sum(
        self, core: list[Relational], literals: list[Relational], max_columns: int
    ) -> Certificate | None:
        denials = {*get_conjuncts(case) for case in get_alternatives(self.denial)}
        core = sorted(core, key=lambda literal: literal not in denials)
        generators = [*self._build_generators(literal, core, literals) for literal in core]
        variables = {*self.algebra.substitute(literal).free_symbols for literal in core}
        signs = [
            self._find_sign(factor, literals)
            for factor in dict.fromkeys([*self._list_factors(core), *variables])
        ]
        extra = [
            *self._build_generators(sign, core, literals)
            for sign in signs
            if sign is not None and sign not in core
        ]
        squares = [
            Generator(Product(sympy.S.One, (), base), self.algebra.to_quotient(base).numerator ** 2)
            for base in dict.fromkeys([*sorted(variables, key=str), *self._list_factors(core)])
            if self._find_sign(base, literals) is None
        ]
        for candidates in (generators + extra, generators + extra + squares)[: 1 + bool(squares)]:
            if candidates and (products := find_zero_sum(candidates, max_columns)):
                return self._build_sum(products, literals)
        return None

    def _build_generators(
        self, literal: Relational, core: list[Relational], literals: list[Relational]
    ) -> list[Generator]:
        """Return the literal's difference with its factors of known sign divided out, as a polynomial."""
        if isinstance(literal, sympy.Ne):
            return []
        exponents = Counter({literal: 1})
        factors = self.algebra.factor_expression(get_difference(literal))[1]
        for factor, exponent in factors.items():
            sign = self._find_sign(factor, literals)
            if sign is not None and (
                exponent < 0 or (len(factors) > 1 and sign != core[0] and (sign.lhs == 0 or is_bound(sign)))
            ):
                exponents[sign] -= exponent
            elif exponent < 0:  # a divisor of unknown sign is cleared by its square
                exponents[self._find_sign(factor, literals, allow_unsigned=True)] += 2 * ((1 - exponent) // 2)
        product = Product(sympy.S.One, tuple(exponents.items()))
        polynomial = self.algebra.to_quotient(expand_product(product)).numerator
        generators = [Generator(product, polynomial)]
        if isinstance(literal, sympy.Eq):
            generators.append(Generator(product._replace(coefficient=sympy.S.NegativeOne), -polynomial))
        return generators

    def _build_sum(self, products: list[Product], literals: list[Relational]) -> ZeroSum:
        divisors = dict.fromkeys(*self.algebra.get_divisors(expand_product(each)) for each in products)
        signs = (self._find_sign(divisor, literals, allow_unsigned=True) for divisor in divisors)
        return ZeroSum(tuple(products), tuple(signs))
