"""Files of cases, for implementations in other languages. docs/testing.md gives the format."""

import json
from pathlib import Path

from verify.errors import InputError, UndecidedError
from verify.io.atomic import write_atomically
from verify.io.tables.writer import write_table
from verify.mathematics.arithmetic.rounding import format_decimal
from verify.mathematics.numbers import validate_digits
from verify.testing import suites
from verify.testing.float_formats import FloatFormat
from verify.testing.problems.base import Inputs, Problem
from verify.testing.sampling import WRITTEN_DIGITS, round_to_digits

FORMAT_VERSION = 1
VERSION_COLUMN = "format_version"
_PYTHON_ONLY_SUITE = "argument-types"  # in a file, a number has no type and NaN is a missing input
type Rows = list[dict[str, str]]


def build_vector_rows(
    problem: Problem, suite: str, seed: int, count: int | None, digits: int | None, float_format: FloatFormat
) -> Rows:
    """Build one row for each case, with the reference values if `digits` is given."""
    if suite == _PYTHON_ONLY_SUITE:
        raise InputError(f"A file cannot hold the suite {suite!r}; run it in Python, or choose another.")
    rows = []
    seen: set[tuple[str, Inputs]] = set()
    for name, number, exact_inputs in suites.generate_labelled_cases(
        problem, suite, seed, count, float_format
    ):
        inputs = tuple(
            float_format.round_value(round_to_digits(value, WRITTEN_DIGITS)) for value in exact_inputs
        )
        if name == _PYTHON_ONLY_SUITE or (name, inputs) in seen or not _has_reference(problem, inputs):
            continue
        seen.add((name, inputs))
        row = {VERSION_COLUMN: str(FORMAT_VERSION), "kind": problem.kind, "family": problem.family}
        row |= problem.settings | {"case": f"{name}-{number}"}
        row |= {key: f"{value:.{WRITTEN_DIGITS}g}" for key, value in zip(problem.inputs, inputs, strict=True)}
        if digits is not None:
            values, known_digits, verdict = problem.compute_reference(inputs, validate_digits(digits))
            for output, value in zip(problem.get_output_names(len(values)), values, strict=True):
                row[f"{output}_reference"] = format_decimal(value, known_digits)
            row["reference"] = verdict.value
        rows.append(row)
    return rows


def _has_reference(problem: Problem, inputs: Inputs) -> bool:
    try:
        problem.compute_values(inputs)
    except InputError, UndecidedError:  # rounding to 15 digits can merge two bounds
        return False
    return True


def format_json(rows: Rows) -> dict[str, int | Rows]:
    return {VERSION_COLUMN: FORMAT_VERSION, "cases": rows}


def format_table(rows: Rows) -> tuple[list[str], list[list[str]]]:
    names = list(dict.fromkeys(*row for row in rows))
    return names, [[row.get(name, "") for name in names] for row in rows]


def write_vectors(path: str | Path, rows: Rows) -> None:
    if _is_json(path):
        with write_atomically(path) as temporary_path:
            temporary_path.write_text(json.dumps(format_json(rows), indent=2) + "\n", encoding="utf-8")
    else:
        write_table(path, *format_table(rows))


def _is_json(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".json"
