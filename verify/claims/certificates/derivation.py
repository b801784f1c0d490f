"""A proved claim as a sequence of inferences, each with the premises that it uses and a certificate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import sympy

from verify.claims.certificates.abstraction import Abstraction
from verify.claims.certificates.algebra import Algebra
from verify.claims.certificates.checker import check_certificate
from verify.claims.certificates.facts import FactInstance, chain_implications
from verify.claims.certificates.logic import negate, normalize_formula
from verify.claims.certificates.oracle import MAX_QUERY_COUNT, Oracle
from verify.claims.certificates.records import Certificate, list_used_formulas
from verify.claims.certificates.search import find_certificate
from verify.claims.kernel.domains import build_domain_condition
from verify.claims.language import Pr, Z, chain, get_conjuncts, get_variables, implies
from verify.claims.records import Claim
from verify.errors import UndecidedError
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import AllOf, CdfClass, Negation


class Hypothesis(NamedTuple):
    position: int  # in `list_hypotheses`


class Earlier(NamedTuple):
    position: int  # in `Derivation.inferences`


class Definition(NamedTuple):
    name: sympy.Symbol


class LemmaInstance(NamedTuple):
    """`values` are for the lemma's variables.

    A lemma about Pr has one of `conditions` for each hypothesis. None marks an open hypothesis, which is
    constant and remains a condition of the instance. The others are shown under the open ones.
    """

    lemma: Claim
    values: tuple[sympy.Expr, ...]
    conditions: tuple[Earlier | None, ...] = ()


class Premise(NamedTuple):
    statement: sympy.Basic
    source: Hypothesis | Earlier | Definition | LemmaInstance | FactInstance


class Inference(NamedTuple):
    """`premises` imply `goal`, both over variables that `terms` maps back to terms of the claim.

    `statement` is what the inference establishes: `goal` itself, or if `is_inclusion`, the inequality
    between the probabilities of two events of which `goal` says that one implies the other.
    """

    statement: sympy.Basic
    reason: str  # the author's; empty for an inference that is no step of the claim
    goal: sympy.Basic
    premises: tuple[Premise, ...]
    terms: Mapping[sympy.Symbol, sympy.Expr]
    certificate: Certificate
    is_inclusion: bool = False


class Derivation(NamedTuple):
    """`conclusions` are the inferences that establish the conjuncts of the claim's statement."""

    claim: Claim
    inferences: tuple[Inference, ...]
    conclusions: tuple[Earlier, ...]


def get_random_symbols(claim: Claim) -> set[sympy.Symbol]:
    return {Z, *claim.random} if claim.is_probabilistic else set()


def get_abbreviations(claim: Claim) -> dict[sympy.Basic, sympy.Symbol]:
    """Return the name of each compound term that the claim defines, by its expansion."""
    names = {claim.expand_definitions(name): name for name, _ in reversed(claim.definitions)}
    return {term: name for term, name in names.items() if term.args}


def is_random(node: sympy.Basic, random: set[sympy.Symbol]) -> bool:
    """Return whether the node depends on the outcome. A probability does not."""
    return node in random or (not isinstance(node, Pr) and any(is_random(part, random) for part in node.args))


def list_classes(claim: Claim) -> list[str]:
    """Return the names of the classes of G that the claim assumes."""
    return [each.class_name for each in claim.hypotheses if isinstance(each, CdfClass)]


def _list_known_classes(claim: Claim) -> list[str]:
    classes = list_classes(claim)
    pivot = getattr(claim.family, "pivot", None)
    if "logconcave(g)" in classes or (pivot is not None and pivot.log_concave):
        classes += ["logconcave(G)", "logconcave(1 - G)"]
    if pivot is not None and pivot.centre == 0:
        classes.append("symmetric(G)")
    return list(dict.fromkeys(classes))


@lru_cache(maxsize=256)
def list_hypotheses(claim: Claim) -> list[sympy.Basic]:
    """Return the hypotheses other than classes, then each condition for them to be defined that they lack."""
    hypotheses = [part for part in claim.parts[:-1] if not isinstance(part, CdfClass)]
    oracle = Oracle()
    if any(part.has(CdfClass) for part in hypotheses):
        return hypotheses
    for condition in get_conjuncts(build_domain_condition(AllOf(sympy.true, *hypotheses))):
        abstraction = Abstraction({})
        statements = [abstraction.abstract_terms(each) for each in (Negation(condition), *hypotheses)]
        facts = [
            abstraction.abstract_terms(fact.statement)
            for fact in abstraction.generate_facts(get_random_symbols(claim))
        ]
        formulas = [normalize_formula(each) for each in (*statements, *facts)]
        if not oracle.is_unsatisfiable(formulas, Algebra(get_variables(*formulas))):
            hypotheses.append(condition)
    return hypotheses


def build_derivation(
    claim: Claim, lemmas: Sequence[Claim], max_query_count: int = MAX_QUERY_COUNT
) -> Derivation:
    """Return checked certificates for the steps and the statement, or raise UndecidedError.

    Of the claims that `claim` cites, only those in `lemmas` are used.
    """
    if any(part.has(CdfClass) for part in (*list_hypotheses(claim), claim.parts[-1])):
        raise UndecidedError("certificates cover a class of G only as a whole hypothesis")
    builder = _Builder(claim, Oracle(max_query_count))
    for citation in claim.cites:
        for lemma in lemmas:
            if lemma.id == citation.id and not lemma.computed:
                builder.cite_lemma(lemma, dict(citation.values))
    for step in claim.steps:
        for link in get_conjuncts(claim.expand_definitions(step.statement)):
            builder.establish_statement(link, step.reason)
    conclusions = []
    for link in get_conjuncts(claim.parts[-1]):
        known = list(builder.known)
        conclusions.append(builder.establish_statement(link))
        builder.known = known  # an argument that leans on another link is harder to follow
    return Derivation(claim, tuple(builder.inferences), tuple(conclusions))


class _Builder:
    def __init__(self, claim: Claim, oracle: Oracle) -> None:
        self.claim = claim
        self.oracle = oracle
        self.inferences: list[Inference] = []
        self.known = [Premise(each, Hypothesis(index)) for index, each in enumerate(list_hypotheses(claim))]
        self.abbreviations = get_abbreviations(claim)
        self.random = get_random_symbols(claim)
        self.classes = _list_known_classes(claim)

    def cite_lemma(self, lemma: Claim, given_values: Mapping[sympy.Symbol, sympy.Basic]) -> None:
        if not set(list_classes(lemma)) <= set(self.classes):
            return
        values = {
            name: self.claim.expand_definitions(given_values.get(name, name)) for name in lemma.variables
        }
        *hypotheses, conclusion = (
            substituted(each, values) for each in (*list_hypotheses(lemma), lemma.parts[-1])
        )
        instance = LemmaInstance(lemma, tuple(values.values()))
        if lemma.is_probabilistic:  # a random hypothesis must hold at every outcome, not just the current one
            open_hypotheses = [each for each in hypotheses if self._is_open(each)]
            conditions = [
                None
                if each in open_hypotheses
                else self.establish_statement(chain_implications([*open_hypotheses, each]))
                for each in hypotheses
            ]
            instance = instance._replace(conditions=tuple(conditions))
            hypotheses = open_hypotheses
        self.known.append(Premise(chain_implications([*hypotheses, conclusion]), instance))

    def _is_open(self, hypothesis: sympy.Basic) -> bool:
        """Return whether a lemma's hypothesis is constant and does not follow from what is known."""
        if is_random(hypothesis, self.random):
            return False
        try:
            self._infer(hypothesis, "", hypothesis)
        except UndecidedError:
            return True
        return False

    def establish_statement(self, statement: sympy.Basic, reason: str = "") -> Earlier:
        for index, inference in enumerate(self.inferences):
            if inference.statement == statement:
                return Earlier(index)
        pairs = list(permutations(sorted(statement.atoms(Pr), key=str), 2))
        if pairs:
            with suppress(UndecidedError):
                return self._append(self._infer(statement, reason, statement))
        for smaller, larger in pairs:
            inequality = chain(smaller, "<=", larger)
            with suppress(UndecidedError):
                inference = self._infer(inequality, "", implies(smaller.args[0], larger.args[0]))
                self._append(inference._replace(is_inclusion=True))
        return self._append(self._infer(statement, reason, statement))

    def _append(self, inference: Inference) -> Earlier:
        source = Earlier(len(self.inferences))
        self.inferences.append(inference)
        self.known.append(Premise(inference.statement, source))
        return source

    def _infer(self, statement: sympy.Basic, reason: str, goal: sympy.Basic) -> Inference:
        abstraction = Abstraction(self.abbreviations)
        goal = abstraction.abstract_terms(goal)
        premises = list(self._generate_premises(abstraction))
        formulas = [normalize_formula(premise.statement) for premise in premises]
        # The search treats its first formula as the goal, and an implication's conclusion is denied last.
        certificate = find_certificate([*reversed(get_conjuncts(negate(goal))), *formulas], self.oracle)
        used = _select_used(premises, set(list_used_formulas(certificate)) - set(get_conjuncts(negate(goal))))
        check_certificate(certificate, [negate(goal), *(normalize_formula(each.statement) for each in used)])
        return Inference(statement, reason, goal, tuple(used), abstraction.terms, certificate)

    def _generate_premises(self, abstraction: Abstraction) -> Iterator[Premise]:
        """Yield all that may be used, in order of preference."""
        known = [Premise(abstraction.abstract_terms(statement), source) for statement, source in self.known]
        facts = [
            Premise(abstraction.abstract_terms(fact.statement), fact)
            for fact in abstraction.generate_facts(self.random, self.classes)
        ]
        yield from known
        yield from (Premise(each, Definition(each.lhs)) for each in abstraction.list_definitions())
        yield from facts


def _select_used(premises: Sequence[Premise], formulas: set[sympy.Basic]) -> list[Premise]:
    used = []
    for premise in premises:
        if supplied := formulas.intersection(get_conjuncts(normalize_formula(premise.statement))):
            used.append(premise)
            formulas -= supplied
    return used
