"""A manuscript's report: lines in a compiler's format, which editors jump to, and JSON."""

from collections.abc import Iterator
from textwrap import shorten

import click

from verify.claims.manuscript.records import LinkResult, ManuscriptReport
from verify.verdict import Verdict

_COLOURS = {
    Verdict.REFUTED: "red",
    Verdict.VACUOUS: "red",
    Verdict.PROVED: "green",
    Verdict.CERTIFIED: "green",
}
_QUIET_VERDICTS = (Verdict.PROVED, Verdict.CERTIFIED, Verdict.SKIPPED)
_MAX_LINK_WIDTH = 300


def format_warnings(report: ManuscriptReport) -> list[str]:
    """Return the problems in the source that did not stop the check."""
    return [_make_printable(warning) for warning in report.warnings]


def format_report(report: ManuscriptReport, verbose: bool = False) -> Iterator[str]:
    """Yield the lines of `report`. Links that hold or were skipped are listed only with `verbose`."""
    for link in report:
        if verbose or link.verdict not in _QUIET_VERDICTS:
            yield from _format_link(link)
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in report.counts.items())
    total = len(report.links)
    summary = (
        f"{total:,} {'link' if total == 1 else 'links'}: {counts}."
        if total
        else "No links were found in displays."
    )
    if Verdict.SKIPPED in report.counts and not verbose:
        summary += " --verbose says why links were skipped."
    yield click.style(summary, fg="green" if report else "red", bold=True)


def _format_link(link: LinkResult) -> Iterator[str]:
    verdict = click.style(link.verdict, fg=_COLOURS.get(link.verdict, "yellow"), bold=True)
    label = f" [{link.label}]" if link.label else ""
    text = shorten(link.text, _MAX_LINK_WIDTH, placeholder=" ...") or "a display"
    yield f"{_make_printable(str(link.location))}: {verdict}{_make_printable(f'{label}: {text}')}"
    details = [*_describe_evidence(link)]
    if link.hypotheses:
        details.append(f"given {'; '.join(link.hypotheses)}")
    if link.definitions:
        details.append(f"where {'; '.join(link.definitions)}")
    if link.suggestion:
        details.append(f"provable after one edit: {link.suggestion}")
    yield from (f"    {_make_printable(detail)}" for detail in details)


def _describe_evidence(link: LinkResult) -> Iterator[str]:
    if link.verdict in (Verdict.PROVED, Verdict.CERTIFIED):
        return
    if len(link.sides) != 2 or link.reason.startswith("in the converse"):
        yield link.reason
        return
    values = dict(link.counterexample or {})
    cdf = values.pop("G") if " " in values.get("G", "") or "(" in values.get("G", "") else None
    if values:
        yield f"at {', '.join(f'{name} = {value}' for name, value in values.items())}"
    if cdf:
        yield f"with G: {cdf}"
    yield f"the left side is {link.sides[0]} and the right side is {link.sides[1]}"


def _make_printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def serialize_report(report: ManuscriptReport) -> dict[str, object]:
    """Return `report` as a JSON object."""
    claims = [
        {
            "file": link.file,
            "line": link.line,
            "cell": link.location.cell,
            "label": link.label,
            "verdict": link.verdict,
            "reason": link.reason,
            "statement": link.text,
            "hypotheses": list(link.hypotheses),
            "definitions": list(link.definitions),
            "added": list(link.added),
            "counterexample": link.counterexample,
            "sides": list(link.sides),
            "suggestion": link.suggestion,
        }
        for link in report
    ]
    return {"ok": bool(report), "counts": report.counts, "warnings": list(report.warnings), "claims": claims}
