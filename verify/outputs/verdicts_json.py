"""Verdicts as JSON, and proof obligations as SMT-LIB files."""

from collections.abc import Iterable
from pathlib import Path

from verify.claims.kernel.outcome import Outcome
from verify.errors import InputError, format_value
from verify.io.atomic import write_atomically
from verify.mathematics.expressions.printer import format_expression
from verify.outputs.json_types import JsonObject
lazy from verify.claims.runner import CheckReport
lazy from verify.claims.spending import Assessment


def serialize_proof(outcome: Outcome) -> JsonObject:
    claim = outcome.claim
    witness = outcome.witness
    failure = witness and {
        "link": witness.link,
        "part": None if witness.part is None else format_expression(witness.part),
        "undefined": witness.undefined,
        "sides": list(witness.sides),
    }
    return {
        "verdict": outcome.verdict,
        "reason": outcome.reason,
        "statement": None if claim.statement is None else format_expression(claim.statement),
        "hypotheses": [format_expression(item) for item in claim.hypotheses],
        "counterexample": outcome.counterexample,
        "failure": failure,
        "steps": [
            {"statement": format_expression(step.statement), "reason": step.reason} for step in outcome.steps
        ],
        "cites": dict(outcome.cites),
        "facts": [fact.name for fact in outcome.facts],
    }


def _serialize_claim(outcome: Outcome) -> JsonObject:
    claim = outcome.claim
    return {
        "id": claim.id,
        "title": claim.title,
        "section": claim.section,
        "expected": outcome.expected,
        "as_expected": outcome.as_expected,
        **serialize_proof(outcome),
        "definitions": {
            format_expression(name): format_expression(value) for name, value in claim.definitions
        },
        "corrected_by": claim.corrected_by,
        "note": claim.note,
        "digits": outcome.digits,
        "families": [
            {"family": item.family, "verdict": item.verdict, "points": item.points, "digits": item.digits}
            for item in outcome.families
        ],
    }


def serialize_report(report: CheckReport) -> JsonObject:
    claims = [_serialize_claim(outcome) for outcome in report]
    return {"ok": bool(report), "digits": report.digits, "families": list(report.families), "claims": claims}


def serialize_assessment(assessment: Assessment) -> JsonObject:
    coverage = assessment.coverage
    return {
        "spending": assessment.spending,
        "given": [format_expression(item) for item in assessment.given],
        "is_spending_function": assessment.is_spending_function,
        "admissible": assessment.admissible,
        "reason": assessment.reason,
        "counterexample": assessment.counterexample,
        "guarantee": coverage.text,
        "guarantee_formula": None if coverage.formula is None else format_expression(coverage.formula),
        "guarantee_verdict": coverage.verdict,
        "guarantee_reason": coverage.reason,
    }


def write_obligations(outcomes: Iterable[Outcome], output_directory: str | Path) -> None:
    """Write each obligation to `output_directory` as ID.NUMBER.smt2. A solver should answer `unsat`."""
    try:
        Path(output_directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {format_value(output_directory)}: {error.strerror}; choose another directory."
        ) from None
    for outcome in outcomes:
        for number, (purpose, script) in enumerate(outcome.obligations, 1):
            with write_atomically(Path(output_directory, f"{outcome.id}.{number}.smt2")) as temporary_path:
                temporary_path.write_text(f"; {ascii(purpose)[1:-1]}\n{script}", encoding="ascii")
