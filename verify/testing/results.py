"""Compare a file of results with the references."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from verify.errors import InputError, UndecidedError, format_value
from verify.io.tables.dataframe import DataFrameLike
from verify.io.tables.options import DEFAULT_OPTIONS, TableOptions
from verify.io.tables.table import DataTable
from verify.mathematics.numbers import FloatArray, NumberLike, parse_probability
from verify.testing.baseline import Baseline, BaselineLike
from verify.testing.float_formats import FLOAT64, parse_float_format
from verify.testing.outcomes import CaseResult, check_output
from verify.testing.printed_digits import explain_rounding
from verify.testing.problems import KINDS, ModelLike, Setting, build_problem, format_model
from verify.testing.problems.base import Problem
from verify.testing.reports import ComparisonReport
from verify.testing.screening import screen_rows
from verify.testing.tolerance import Tolerance
from verify.testing.vector_reader import read_vectors
from verify.testing.vectors import VERSION_COLUMN
from verify.verdict import Verdict

_SETTINGS = ("kind", *dict.fromkeys(field.name for kind in KINDS.values() for field in fields(kind)))
_NUMERIC_SETTINGS = ("center", "lower_bound", "upper_bound")
_COLUMNS = {VERSION_COLUMN, "family", "lower", "upper"} | {
    *(kind, *problem.arguments) for kind, problem in KINDS.items()
}
_MAX_UNSCREENED_ROWS = 200  # up to this count, screening saves no noticeable time


def compare(
    path: str | Path | DataFrameLike,
    family: ModelLike | None = None,
    *,
    alpha: NumberLike | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    ulps: float | None = None,
    dtype: DTypeLike = "float64",
    rename: Mapping[str, str] | None = None,
    baseline: BaselineLike = None,
    update_baseline: bool = False,
    certify: bool = False,
    table_options: TableOptions = DEFAULT_OPTIONS,
    **settings: Setting,
) -> ComparisonReport:
    """Compare each row of a results file with its reference.

    Parameters
    ----------
    path : str, Path or DataFrame
        A text table, an .xlsx workbook, a JSON file or a DataFrame, with the inputs and the results.
    family : Family, Distribution or str, optional
        The model, if the file has no column `family`.
    alpha : number, optional
        The value of alpha, if the file has no such column.
    rtol, atol, ulps : float, optional
        If any is given, the allowed error is ``atol + rtol * |reference| + ulps * ulp(reference)``.
        The default is a relative error of 1e-11 plus an allowance for conditioning.
    dtype, baseline, update_baseline : optional
        As in `cases`.
    rename : mapping, optional
        Our name for each column that has another, such as ``{"Wert y": "a1"}``.
    certify : bool, default False
        Compute a 22-digit reference for every row. Otherwise, above 200 rows, those that a 64-bit
        enclosure decides are skipped. The same rows pass either way.
    table_options : TableOptions, optional
        Resolves an ambiguous encoding, header, decimal mark or sheet.
    **settings
        `kind`: ``"interval"`` (default), ``"coverage"``, ``"posterior"``, or a distribution's method,
        from ``"pdf"`` to ``"isf"``. The first two take `spending`; a posterior takes `method`,
        `center`, `lower_bound` and `upper_bound`.

    Returns
    -------
    ComparisonReport
        One result for each row.

    Raises
    ------
    InputError
        If the file is unreadable, empty or invalid, or an argument contradicts it.
    UndecidedError
        If a reference value cannot be computed within the limits.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "results.json")
    ...     _ = path.write_text('[{"x": 0, "cdf": 0.5}]')
    ...     compare(path, "normal", kind="cdf")
    Compared 1 row: 1 passed, 0 failed.
    """
    float_format = parse_float_format(dtype)
    tolerance = Tolerance(rtol, atol, ulps, float_format)
    baseline = Baseline.open_optional(baseline, update_baseline)
    if not isinstance(rename, Mapping | None):
        raise InputError(f'rename must be a mapping, such as {{"y": "a1"}}, but is {format_value(rename)}.')
    new_names = {str(old): str(new) for old, new in (rename or {}).items()}
    table = read_vectors(path, _COLUMNS, table_options, new_names)
    if not len(table):
        raise InputError(f"{table.source} has no rows of results, so there is nothing to compare.")
    columns = _ColumnCache(table, alpha)
    outcomes: dict[int, CaseResult] = {}
    output_columns: dict[str, None] = {}
    for problem, indices in _group_rows(
        table, {"family": family and format_model(family), **settings}
    ).items():
        inputs = np.column_stack([columns.get_inputs(name)[indices] for name in problem.inputs])
        output_names = _get_output_columns(problem, table)
        actual = np.column_stack([columns.get_column(name)[indices] for name in output_names])
        with np.errstate(all="ignore"):
            inputs, actual = (array.astype(float_format.name).astype(float) for array in (inputs, actual))
        _validate_finite_inputs(table, problem, indices, inputs)
        labels = [f"row {table.line_numbers[index]}" for index in indices]
        use_screening = not certify and float_format == FLOAT64 and len(indices) > _MAX_UNSCREENED_ROWS
        results = _check_rows(problem, labels, inputs, actual, tolerance, use_screening)
        outcomes.update(zip(indices, results, strict=True))
        output_columns |= dict.fromkeys(output_names)
    ordered = [outcomes[index] for index in range(len(table))]
    notes = columns.notes
    cells = (*table.parse_numbers(name, finite=False) for name in output_columns)
    if note := explain_rounding(ordered, cells):
        notes.append(note)
    if baseline and baseline.is_updating:
        baseline.record_results(ordered)
    return ComparisonReport(ordered, tolerance, "row", tuple(notes), baseline=baseline)


class _ColumnCache:
    """The columns of a table as arrays of doubles, each parsed once."""

    def __init__(self, table: DataTable, alpha: NumberLike | None) -> None:
        self.table = table
        self._cache: dict[str, FloatArray] = {}
        self.notes: list[str] = []
        if alpha is not None:
            if "alpha" in table:
                raise InputError(f"{table.source} has a column alpha of its own; leave the option out.")
            self._cache["alpha"] = np.full(len(table), float(parse_probability(alpha)))

    def get_inputs(self, name: str) -> FloatArray:
        if (
            name == "a2"
            and name not in self._cache
            and not (name in self.table or VERSION_COLUMN in self.table)
        ):
            self._cache[name] = np.ones(len(self.table))
            self.notes.append("There is no column a2, so it is taken to be 1.")
        if name not in self._cache and name not in self.table:
            raise InputError(
                f"{self.table.source} has no column {name!r}, and {self.table.describe_columns()}; add it, "
                f'or map your column with --rename "NAME={name}".'
            )
        return self.get_column(name)

    def get_column(self, name: str) -> FloatArray:
        if name not in self._cache:
            self._cache[name] = np.array(list(map(float, self.table.parse_numbers(name, finite=False))))
        return self._cache[name]


def _group_rows(table: DataTable, settings: Mapping[str, ModelLike | Setting]) -> dict[Problem, list[int]]:
    """Group the row indices by problem."""
    options = {name: str(value) for name, value in settings.items() if value is not None}
    present = [name for name in _SETTINGS if name in table]
    if "family" not in (*present, *options):
        raise InputError(
            f"{table.source} has no column 'family', and {table.describe_columns()}; give it with --family."
        )
    columns = [
        table.parse_numbers(name, finite=False) if name in _NUMERIC_SETTINGS else table.get_texts(name)
        for name in present
    ]
    indices_by_cells = defaultdict(list)
    for index, cells in enumerate(zip(*columns, strict=True) if columns else [()] * len(table)):
        indices_by_cells[cells].append(index)
    groups: dict[Problem, list[int]] = defaultdict(list)
    for cells, indices in indices_by_cells.items():
        row_settings = {
            name: cell for name, cell in zip(present, cells, strict=True) if cell not in ("", "NA", "nan")
        }
        try:
            groups[_build_row_problem(row_settings, options)] += indices
        except InputError as error:
            raise InputError(f"{table.source}, row {table.line_numbers[indices[0]]}: {error}") from None
    return groups


def _build_row_problem(row_settings: dict[str, str], options: dict[str, str]) -> Problem:
    row_settings |= {name: row_settings[name].lower() for name in ("kind", "method") if name in row_settings}
    for name in row_settings.keys() & options.keys():
        if "".join(row_settings[name].lower().split()) != "".join(options[name].lower().split()):
            raise InputError(
                f"the column {name!r} says {format_value(row_settings[name])}, but the option "
                f"says {format_value(options[name])}; "
                "leave the option out."
            )
    if "family" not in (settings := options | row_settings):
        raise InputError("the column 'family' is empty; fill it in, or give it with --family.")
    return build_problem(**settings)


def _get_output_columns(problem: Problem, table: DataTable) -> tuple[str, ...]:
    """Return the names of the result columns, including those of a set's additional intervals."""
    count = 2
    if missing := [name for name in problem.get_output_names(count) if name not in table]:
        raise InputError(
            f"{table.source} has no column {format_value(missing[0])}, and {table.describe_columns()}; "
            f"put your program's results in {' and '.join(map(repr, problem.get_output_names(count)))}, "
            f'or map your column with --rename "NAME={missing[0]}".'
        )
    while (names := problem.get_output_names(count + 2)) != problem.get_output_names(count) and names[
        -1
    ] in table:
        count += 2
    return problem.get_output_names(count)


def _validate_finite_inputs(
    table: DataTable, problem: Problem, indices: list[int], inputs: FloatArray
) -> None:
    for row, column in np.argwhere(~np.isfinite(inputs))[:1]:
        raise InputError(
            f"{table.format_location(indices[row], problem.inputs[column])}: an input is missing or is not "
            "a finite double; fill it in or remove the row."
        )


def _check_rows(
    problem: Problem,
    labels: list[str],
    inputs: FloatArray,
    actual: FloatArray,
    tolerance: Tolerance,
    use_screening: bool,
) -> Iterator[CaseResult]:
    error_ratios, estimates = (
        screen_rows(problem, inputs, actual, tolerance)
        if use_screening
        else ([math.nan] * len(actual), actual)
    )
    rows = (zip(*array.T.tolist(), strict=True) for array in (inputs, actual, estimates))
    for label, error_ratio, case, output, estimate in zip(labels, error_ratios, *rows, strict=True):
        if not math.isnan(error_ratio):
            yield CaseResult(
                problem, label, case, output, estimate, error_ratio, Verdict.CERTIFIED, digits=None
            )
            continue
        while len(output) > 2 and math.isnan(output[-1]) and math.isnan(output[-2]):  # an unused interval
            output = output[:-2]
        try:
            yield check_output(problem, label, case, output, tolerance, written=True)
        except (InputError, UndecidedError) as error:
            raise type(error)(f"In {label}: {error}") from None
