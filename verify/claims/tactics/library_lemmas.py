"""Prove a statement about coverage(tau) by citing the library's claims about the same probability."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

import sympy
from sympy.core.relational import Relational

from verify import formulas as f
from verify.claims.admissibility import IN_RANGE, explain_outcome
from verify.claims.coverage_family import FamilyWithCoverage
from verify.claims.kernel.coverage import build_sampling_values, define_coverage
from verify.claims.kernel.outcome import Outcome, apply_citations
from verify.claims.kernel.proof import Proof
from verify.claims.language import Pr, Z, get_conjuncts
from verify.claims.library import index_by_id, load_paper_claims
from verify.claims.records import Citation, Claim, Step
from verify.claims.tactics.closed_forms import find_closed_form
from verify.claims.tactics.strategy import prove_claim
from verify.claims.tactics.suprema import MASSES, SpendingProblem
from verify.errors import InputError, UndecidedError, format_value
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import Coverage
from verify.statistics.intervals.spending import parse_spending
from verify.verdict import Verdict

_LEMMA_TIMEOUT = 60  # seconds; the library's claims are proved again, and each takes far less
_QUERY_TIMEOUT = 0.5  # seconds, to test whether some lemmas suffice
_GUARANTEE_SYMBOLS = sympy.symbols("A B", real=True)  # a lemma's bounds on the masses outside the interval


def prove_with_library(claim: Claim, timeout: float) -> Outcome:
    """Return the outcome of `claim`, which contains coverage(tau). Its `lemmas` are those that it needs."""
    library = _index_library()
    deadline = time.monotonic() + timeout
    terms = sorted({*part.atoms(Coverage) for part in claim.parts}, key=sympy.default_sort_key)
    _validate_terms(claim, terms, timeout / 4)
    citations = [*_generate_citations(claim, term, deadline) for term in terms]
    if (sufficient := _select_citations(claim, citations, deadline)) is not None:
        return _prove_citing(replace(claim, cites=sufficient), deadline)
    family = FamilyWithCoverage.from_family(claim.family) if claim.family else None
    outcome = _prove_citing(replace(claim, family=family), (time.monotonic() + deadline) / 2)
    if outcome.verdict is not Verdict.UNDECIDED:
        return outcome
    # The statement may follow from a lemma's bound only by the calculus rules.
    for citation in citations:
        for step in _generate_bound_steps(claim, library[citation.id], citation):
            if _follows_from(
                replace(claim, hypotheses=(*claim.hypotheses, step.statement)), (citation,), deadline
            ):
                attempt = _prove_citing(replace(claim, cites=(citation,), steps=(step,)), deadline)
                if attempt.verdict.holds:
                    return attempt
    return Outcome(
        claim,
        Verdict.UNDECIDED,
        "it does not follow from the library's bounds on coverage(tau), and no counterexample was found; "
        "add logconcave(G) or a family, or compute the least coverage with verify coverage --min",
    )


@cache
def _index_library() -> dict[str, Claim]:
    return index_by_id(load_paper_claims())


@cache
def _prove_lemma(id: str) -> Outcome:
    claim = _index_library()[id]
    return apply_citations(
        prove_claim(claim, _index_library(), _LEMMA_TIMEOUT), [_prove_lemma(each.id) for each in claim.cites]
    )


def _prove_citing(claim: Claim, deadline: float) -> Outcome:
    outcome = prove_claim(claim, _index_library(), deadline - time.monotonic())
    if outcome.conditional is None:
        return outcome
    return apply_citations(outcome, [_prove_lemma(citation.id) for citation in claim.cites])


def _create_spending_problem(claim: Claim, term: Coverage, deadline: float) -> SpendingProblem:
    alpha = term.args[1]
    conditions = (*get_conjuncts(part) for part in claim.parts[:-1])
    given = tuple(each for each in conditions if each.free_symbols == {f.alpha} and not each.has(Coverage))
    is_fixed = alpha.is_Rational and 0 < alpha < 1
    return SpendingProblem(parse_spending(term.spending), alpha if is_fixed else None, deadline, given)


def _validate_terms(claim: Claim, terms: list[Coverage], timeout: float) -> None:
    if Z in claim.variables:
        raise InputError("Z is the pivot in a statement with coverage(tau); rename the variable Z.")
    problem = _create_spending_problem(claim, terms[0], time.monotonic() + timeout)
    if problem.spending_function.is_named:
        return
    if (outcome := problem.prove_statement(IN_RANGE, timeout)).verdict is Verdict.REFUTED:
        raise InputError(
            f"{format_value(terms[0].spending)} is not a spending function: {explain_outcome(outcome)}; "
            "correct it, or restrict alpha with a hypothesis."
        )


def _generate_citations(claim: Claim, term: Coverage, deadline: float) -> Iterator[Citation]:
    """Yield each library claim whose probability is `term`, and whose hypotheses on random values follow."""
    values = build_sampling_values(term)
    probability = define_coverage(term)
    library = _index_library()
    lemmas = [
        lemma
        for lemma in library.values()
        if not (lemma.computed or lemma.corrected_by)
        and lemma.is_probabilistic
        and lemma.family in (None, claim.family)
        and substituted(lemma.parts[-1], values).atoms(Pr) == {probability}
    ]
    # A case of another lemma adds nothing to it.
    cases = {
        citation.id
        for lemma in lemmas
        for citation in lemma.cites
        if library[citation.id].statement == lemma.statement
    }
    for lemma in (each for each in lemmas if each.id not in cases):
        lemma_values = values
        if set(_GUARANTEE_SYMBOLS) <= set(lemma.variables):
            if (suprema := _find_suprema(claim, term, deadline)) is None:
                continue
            lemma_values = values | dict(zip(_GUARANTEE_SYMBOLS, suprema, strict=True))
        citation = Citation(
            lemma.id, tuple(each for each in lemma_values.items() if each[0] in lemma.variables)
        )
        with suppress(UndecidedError):
            if Proof(claim, deadline).assume_lemma(lemma, citation, _QUERY_TIMEOUT) is None:
                yield citation


def _find_suprema(claim: Claim, term: Coverage, deadline: float) -> list[sympy.Basic] | None:
    """Return the suprema of the masses outside the interval, unless Theorem 1 already gives them."""
    problem = _create_spending_problem(claim, term, (time.monotonic() + deadline) / 2)
    if term.spending in ("equal-tails", "band-lower", "band-upper"):
        return None
    suprema = [find_closed_form(problem, *mass) for mass in MASSES]
    return None if None in suprema else [substituted(each, {f.alpha: term.args[1]}) for each in suprema]


def _follows_from(claim: Claim, citations: tuple[Citation, ...], deadline: float) -> bool:
    proof = Proof(claim, deadline)
    with suppress(UndecidedError):
        for citation in citations:
            proof.assume_lemma(_index_library()[citation.id], citation, _QUERY_TIMEOUT)
        return proof.derive_step(Step(claim.statement, ""), _QUERY_TIMEOUT) is None
    return False


def _select_citations(
    claim: Claim, citations: list[Citation], deadline: float
) -> tuple[Citation, ...] | None:
    """Return a minimal subset of `citations` from which the solver derives `claim`, or None."""
    selected = tuple(citations)
    if not _follows_from(claim, selected, deadline):
        return None
    for citation in reversed(citations):
        remaining = tuple(each for each in selected if each != citation)
        if _follows_from(claim, remaining, deadline):
            selected = remaining
    return selected


def _generate_bound_steps(claim: Claim, lemma: Claim, citation: Citation) -> Iterator[Step]:
    """Yield the statement of `claim` with the bound of `lemma` in place of the coverage."""
    conclusion = substituted(lemma.parts[-1], dict(citation.values))
    if not (isinstance(conclusion, Relational) and isinstance(conclusion.lhs, Pr)):
        return
    statement = claim.parts[-1]
    bounds = {
        term: conclusion.rhs for term in statement.atoms(Coverage) if define_coverage(term) == conclusion.lhs
    }
    if not (replaced := substituted(statement, bounds)).has(Coverage):
        yield Step(replaced, f"the statement at the bound of {lemma.id}")
