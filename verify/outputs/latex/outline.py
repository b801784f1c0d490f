"""The order of a report: main results first, and routine lemmas last."""

from collections import Counter
from typing import NamedTuple

from verify.claims.certificates.explanation import explain_proof
from verify.claims.kernel.outcome import Outcome
from verify.claims.runner import CheckReport
from verify.verdict import Verdict

_MAX_ROUTINE_LINE_COUNT = 3
_MAIN_TITLES = ("Theorem", "Corollary")


class Outline(NamedTuple):
    main: list[Outcome]
    errata: list[Outcome]
    further: list[Outcome]
    routine: list[Outcome]


def build_outline(report: CheckReport) -> Outline:
    """Sort the outcomes into the parts of the report.

    The main results are the proved claims about probabilities, except those that serve one other claim;
    or, if there are none, the proved claims that no other cites. A routine lemma is any other proved
    claim that is cited or has a very short proof.
    """
    errata = [printed for printed, _ in report.errata]
    others = [outcome for outcome in report if not outcome.claim.corrected_by]
    proved = [outcome for outcome in others if outcome.verdict is Verdict.PROVED]
    cited_ids = Counter(lemma.id for outcome in report for lemma in outcome.lemmas)
    correction_ids = {printed.claim.corrected_by for printed in errata}
    main = [
        outcome
        for outcome in proved
        if outcome.claim.is_probabilistic and (cited_ids[outcome.id] != 1 or outcome.id in correction_ids)
    ]
    main = main or [outcome for outcome in proved if outcome.id not in cited_ids]
    main.sort(key=lambda outcome: [not outcome.claim.title.startswith(each) for each in _MAIN_TITLES])
    main_ids = {outcome.id for outcome in main}
    routine = [
        outcome
        for outcome in proved
        if outcome.id not in main_ids
        and (outcome.id in cited_ids or len(explain_proof(outcome).lines) <= _MAX_ROUTINE_LINE_COUNT)
    ]
    placed_ids = main_ids | {outcome.id for outcome in routine}
    return Outline(main, errata, [outcome for outcome in others if outcome.id not in placed_ids], routine)
