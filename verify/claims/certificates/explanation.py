"""The lines that the terminal, Jupyter and LaTeX show for a proof, and the words that justify each."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import sympy

from verify.claims.certificates.argument import Line, build_argument
from verify.claims.certificates.derivation import Hypothesis, build_derivation
from verify.claims.kernel.outcome import Outcome
from verify.claims.records import Claim
from verify.errors import UndecidedError
from verify.verdict import Verdict

MAX_LINE_COUNT = 60  # a longer argument is of no use to a reader
_MAX_QUERY_COUNT = 3000  # to z3, for one claim; unlike a timeout, it gives the same text on every machine
_SOLVER_REASONS = ("by real algebra", "from the above")  # what the prover records for a step that z3 decided
SOLVER_REASON = "decided by the solver"
LEADS = {"assumption": "Suppose that", "case": "Case", "conclusion": "", "contradiction": "Contradiction"}


class Explanation(NamedTuple):
    """`needs_solver` says that some line has no argument beyond the solver's answer."""

    lines: tuple[Line, ...]
    needs_solver: bool = False


def explain_proof(outcome: Outcome) -> Explanation:
    """Return an argument from certificates if a short one is found, and otherwise the kernel's steps."""
    if outcome.verdict is Verdict.PROVED and not outcome.claim.computed:
        lemmas = tuple(lemma.claim for lemma in outcome.lemmas)
        if lines := _find_argument(outcome.claim, lemmas):
            return Explanation(lines)
    steps = dict.fromkeys(outcome.steps)
    lines = tuple(
        Line("conclusion", 0, statement, SOLVER_REASON if reason in _SOLVER_REASONS else reason)
        for statement, reason in steps
    )
    return Explanation(lines, any(line.reason == SOLVER_REASON for line in lines))


@lru_cache(maxsize=256)
def _find_argument(claim: Claim, lemmas: tuple[Claim, ...]) -> tuple[Line, ...]:
    with suppress(UndecidedError):
        lines = build_argument(build_derivation(claim, lemmas, _MAX_QUERY_COUNT))
        if len(lines) <= MAX_LINE_COUNT:
            return tuple(lines) or (Line("conclusion", 0, claim.statement, "by hypothesis"),)
    return ()


def format_justification(
    line: Line,
    format_statement: Callable[[sympy.Basic], str],
    format_text: Callable[[str], str] = str,
    format_lemma: Callable[[Claim], str] = lambda lemma: lemma.id,
) -> str:
    """Return the reason and the support of `line` as a phrase, which is empty for an assumption."""
    if line.kind in ("assumption", "case"):
        return ""
    numbers = [str(number) for number in sorted(each for each in line.support if isinstance(each, int))]
    sources = [format_lemma(each) for each in line.support if isinstance(each, Claim)]
    if any(isinstance(each, Hypothesis) for each in line.support):
        sources.append(format_text("the hypotheses"))
    sources += [format_statement(each) for each in line.support if isinstance(each, sympy.Basic)]
    if numbers:  # last, or a formula could be taken for one more number
        sources.append(format_text(f"line{'s' if numbers[1:] else ''} {', '.join(numbers)}"))
    parts = [format_text(line.reason)] if line.reason else []
    if sources:
        *others, last = sources
        leading = format_text(", ").join(others) + format_text(" and ") if others else ""
        parts.append(format_text("from ") + leading + last)
    return format_text("; ").join(parts) or format_text("an identity")
