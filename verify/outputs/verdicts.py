"""Verdicts as terminal text: grouped by section, colored on a terminal and plain when piped."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby

import click
lazy from rich.console import Console
lazy from rich.progress import Progress

from verify.claims.kernel.outcome import Outcome
from verify.claims.records import Witness
from verify.mathematics.expressions.printer import format_expression
from verify.verdict import Verdict
lazy from verify.claims.certificates.argument import Line
lazy from verify.claims.certificates.explanation import LEADS, explain_proof, format_justification
lazy from verify.claims.runner import CheckReport
lazy from verify.claims.spending import Assessment
lazy from verify.outputs.coq.project import CoqExport

_COLORS = {Verdict.PROVED: "green", Verdict.CERTIFIED: "green", Verdict.CHECKED: "cyan"}
_INDENT = " " * 13


def _sanitize_text(text: object) -> str:
    """Replace control characters by spaces, so that a user's text cannot inject escape sequences."""
    return "".join(character if character.isprintable() else " " for character in str(text))


def _wrap_text(text: str, indent: str, first_indent: str | None = None) -> str:
    width = max(shutil.get_terminal_size((110, 24)).columns, 60)
    return textwrap.fill(
        _sanitize_text(text),
        width,
        initial_indent=indent if first_indent is None else first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _format_verdict_line(outcome: Outcome, indent: str = "  ") -> str:
    verdict = outcome.verdict
    color = _COLORS.get(verdict, "yellow") if outcome.as_expected else "red"
    line = _wrap_text(
        f"{outcome.claim.title} [{outcome.id}]", _INDENT, f"{indent}{verdict:<{13 - len(indent)}}"
    )
    return line.replace(verdict, click.style(verdict, fg=color), 1)


def _format_count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _format_heading(text: str) -> str:
    return "\n" + click.style(_sanitize_text(text), bold=True)


def _format_witness(witness: Witness) -> str:
    values = ", ".join(f"{name} = {value}" for name, value in witness.values)
    sides = "; the sides are {} and {}".format(*witness.sides) if witness.sides else ""
    return "; ".join(filter(None, (witness.cdf and f"G: {witness.cdf}", values))) + sides


def _format_notes(outcome: Outcome, assumptions: bool) -> Iterator[str]:
    if outcome.verdict is Verdict.CHECKED and outcome.digits:
        yield f"to {outcome.digits} digits in {_format_count(outcome.points, 'comparison')}"
    if assumptions and outcome.claim.hypotheses:
        yield "given " + "; ".join(map(format_expression, outcome.claim.hypotheses))
    if assumptions and outcome.cites:
        yield "cites " + ", ".join(f"{id} ({verdict})" for id, verdict in outcome.cites)


def format_report(report: CheckReport, assumptions: bool = False) -> Iterator[str]:
    """Yield the lines for the claims by section, the errata, the unexpected verdicts and the summary."""
    claims = [item for item in report if not item.claim.corrected_by]
    for (number, title), group in groupby(
        claims, lambda item: (item.claim.section, item.claim.section_title)
    ):
        yield _format_heading(f"{number}  {title}" if number[:1].isdigit() else title)
        for outcome in group:
            yield _format_verdict_line(outcome)
            yield from (_wrap_text(note, _INDENT) for note in _format_notes(outcome, assumptions))
    if report.errata:
        yield _format_heading("Errata: statements that are expected to fail as printed")
    for erratum, correction in report.errata:
        yield _format_verdict_line(erratum)
        details = [erratum.witness and _format_witness(erratum.witness), erratum.claim.note]
        details += [
            f"Corrected by {erratum.claim.corrected_by}"
            + (f": {correction.verdict}." if correction is not None else ".")
        ]
        yield from (_wrap_text(text, _INDENT) for text in details if text)
    if report.failures:
        yield _format_heading("Not as expected")
    for outcome in report.failures:
        yield _format_verdict_line(outcome)
        yield _wrap_text(f"expected {outcome.expected}, but {outcome.reason}", _INDENT)
    yield ""
    yield format_summary(report)


def format_summary(report: CheckReport) -> str:
    errata = [erratum for erratum, _ in report.errata if erratum.as_expected]
    counts = Counter(item.verdict for item in report if not any(item is erratum for erratum in errata))
    parts = [f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]]
    if errata:
        parts.append(_format_count(len(errata), "erratum", "errata") + " confirmed")
    ending = "all as expected" if report else f"{len(report.failures)} not as expected"
    line = f"{_format_count(len(report.outcomes), 'claim')}: {', '.join(parts)}; {ending}."
    return click.style(line, fg="green" if report else "red", bold=True)


def _format_block(label: str, entries: list[str]) -> Iterator[str]:
    for index, entry in enumerate(entries):
        yield _wrap_text(entry, _INDENT + "  ", f"  {label if index == 0 else '':<11}")


def format_claim_details(outcome: Outcome) -> Iterator[str]:
    """Yield the lines for one claim: its statement, hypotheses, dependencies, evidence and verdict."""
    claim = outcome.claim
    yield _format_heading(f"{claim.id}: {claim.title}")
    yield from _format_block(
        "statement", [] if claim.statement is None else [format_expression(claim.statement)]
    )
    yield from _format_block("given", [format_expression(item) for item in claim.hypotheses])
    yield from _format_block(
        "where",
        [f"{format_expression(name)} = {format_expression(value)}" for name, value in claim.definitions],
    )
    if not claim.computed and claim.is_probabilistic:
        yield from _format_block(
            "random", [", ".join(["Z, with cdf G", *map(format_expression, claim.random)])]
        )
    yield from _format_evidence(outcome, lists_facts=True)
    numbers = [
        f"{item.family or 'once'}: {item.verdict} at {_format_count(item.points, 'point')}; {item.reason}"
        for item in outcome.families
    ]
    yield from _format_block("numbers", numbers)
    if claim.note:
        yield from _format_block("note", [claim.note])
    if claim.corrected_by:
        yield from _format_block("corrected", [f"by {claim.corrected_by}"])
    yield from _format_block("verdict", [f"{outcome.verdict}: {outcome.reason}"])


def _format_evidence(outcome: Outcome, lists_facts: bool = False) -> Iterator[str]:
    """Yield the cited claims and the steps. The facts follow if `lists_facts`, or if no line names them."""
    yield from _format_block("cites", [f"{id} ({verdict})" for id, verdict in outcome.cites])
    explanation = explain_proof(outcome)
    yield from _format_block("steps", [_format_line(*each) for each in enumerate(explanation.lines, 1)])
    if lists_facts or explanation.needs_solver:
        yield from _format_block("facts", [fact.text for fact in outcome.facts])


def _format_line(number: int, line: Line) -> str:
    statement = "" if line.statement is None else format_expression(line.statement)
    text = "| " * line.depth + " ".join(filter(None, (LEADS[line.kind], statement)))
    justification = format_justification(line, format_expression)
    return f"{number}. {text}  ({justification})" if justification else f"{number}. {text}"


def format_proof(outcome: Outcome) -> Iterator[str]:
    """Yield the output lines of `verify prove`."""
    line = _wrap_text(f"{outcome.verdict}: {outcome.reason}", "  ", "")
    yield line.replace(
        outcome.verdict, click.style(outcome.verdict, fg="green" if outcome else "red", bold=True), 1
    )
    yield from _format_evidence(outcome)


def format_assessment(assessment: Assessment) -> Iterator[str]:
    """Yield the output lines of `verify spending`."""
    given = {"given": "; ".join(map(format_expression, assessment.given))} if assessment.given else {}
    for question, answer in (given | assessment.answers).items():
        yield _wrap_text(answer, " " * 19, f"{question:<19}")


def format_export(export: CoqExport) -> Iterator[str]:
    """Yield the output lines of `verify export coq`: the omitted claims by reason, then the counts."""
    for reason in dict.fromkeys(export.omitted.values()):
        ids = [id for id, own_reason in export.omitted.items() if own_reason == reason]
        yield _wrap_text(f"Left out, as {reason}: {', '.join(ids)}", "  ", "")
    yield f"{_format_count(len(export.exported), 'claim')} exported, {len(export.omitted):,} left out."


@contextmanager
def open_progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback (completed, total) that draws a bar, or None if standard error is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return

    with Progress(
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("Checking", total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total, refresh=True)
