"""Where an implementation loses digits: the worst failure in each decade of each parameter."""

import math
from collections.abc import Sequence

from verify.testing.outcomes import CaseResult

type DigitMap = dict[str, dict[str, dict[str, float | None]]]  # None where every case passed

_MAX_EXPONENT = 12  # larger and smaller magnitudes share a row


def build_digit_map(outcomes: Sequence[CaseResult]) -> DigitMap:
    """Return the most digits lost by a failure, for each parameter, each of its decades and each kind."""
    cells: dict[str, dict[float, dict[str, float | None]]] = {}
    for outcome in outcomes:
        problem = outcome.problem
        for name, value in zip(problem.parameters, outcome.inputs[len(problem.arguments) :], strict=True):
            row = cells.setdefault(name, {}).setdefault(_round_to_decade(value), {})
            previous = row.setdefault(problem.kind, None)
            if not outcome.passed:
                row[problem.kind] = max(previous or 0.0, outcome.digits_lost)
    return {name: {f"{decade:g}": rows[decade] for decade in sorted(rows)} for name, rows in cells.items()}


def format_digit_map(digit_map: DigitMap) -> list[str]:
    """Return the lines of one table for each parameter, followed by an empty line."""
    lines = []
    for name, rows in digit_map.items():
        kinds = list(dict.fromkeys(*row for row in sorted(rows.values(), key=len, reverse=True)))
        table = [[name, *kinds]]
        table += [[decade, *(_format_cell(row, kind) for kind in kinds)] for decade, row in rows.items()]
        lines += ["", f"Most digits lost, by decade of {name} ('.' if every case passed):"]
        lines += format_table(table)
    return [*lines, ""] if lines else []


def format_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return `rows` as indented lines with right-aligned columns."""
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    return ["".join(map(str.rjust, row, widths, strict=True)).rstrip() for row in rows]


def _format_cell(row: dict[str, float | None], kind: str) -> str:
    if kind not in row:
        return ""
    return "." if row[kind] is None else f"{row[kind]:.0f}"


def _round_to_decade(value: float) -> float:
    """Round `value` towards 0 to a power of 10."""
    if not value:
        return 0.0
    exponent = min(max(math.floor(math.log10(abs(value))), -_MAX_EXPONENT), _MAX_EXPONENT)
    return math.copysign(10.0**exponent, value)
