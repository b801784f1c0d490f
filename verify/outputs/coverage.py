"""Coverage results as rows of text, which the terminal, CSV and JSON all share."""

from collections.abc import Iterator, Mapping, Sequence

from verify.mathematics.arithmetic.rounding import format_decimal
from verify.mathematics.numbers import format_rational
from verify.statistics.counts.problem import CountProblem
from verify.statistics.coverage.length import LENGTH_DIGITS
from verify.statistics.coverage.minimum import DEFAULT_DIGITS, Minimum
from verify.statistics.coverage.problem import AnyProblem
from verify.statistics.coverage.simulation import Simulation
from verify.statistics.coverage.sweeps import CoverageCurve

type Cell = str | int | list[str]  # a list holds the two endpoints of an interval
type CoverageRow = dict[str, Cell]


def _describe_problem(problem: AnyProblem) -> CoverageRow:
    if isinstance(problem, CountProblem):
        return {**problem.describe_settings()}
    row: CoverageRow = {
        "family": problem.family.text,
        "alpha": format_rational(problem.alpha),
        "spending": problem.spending.text,
    }
    return row | {"tau_max": format_rational(problem.tau_max)} if problem.tau_max else row


def build_curve_rows(
    curve: CoverageCurve, digits: int | None, simulations: Sequence[Simulation] = ()
) -> Iterator[CoverageRow]:
    for index, point in enumerate(curve.points):
        tau = format_rational(point.tau)
        row = _describe_problem(curve.problem) | {"tau": tau, "coverage": point.text()}
        row |= {"digits": point.digits, "verdict": point.verdict}
        if curve.lengths:  # a row's verdict holds for all of it, and a length is never certified
            row |= {"verdict": "checked", "coverage_verdict": point.verdict}
            row["length"] = format_decimal(curve.lengths[index], digits or LENGTH_DIGITS)
        if simulations:
            simulation = simulations[index]
            confidence_interval = [
                format_decimal(simulation.lower, 6, -1),
                format_decimal(simulation.upper, 6, 1),
            ]
            row |= {"simulated": format_decimal(simulation.value, 6), "simulated_99": confidence_interval}
            row |= {"hits": simulation.hits, "draws": simulation.draws, "seed": simulation.seed}
        yield row


def build_minimum_rows(minima: Mapping[AnyProblem, Minimum], digits: int | None) -> Iterator[CoverageRow]:
    for problem, minimum in minima.items():
        row = _describe_problem(problem) | {"minimum": list(minimum.texts())}
        row["tau"] = format_decimal(minimum.tau, digits or DEFAULT_DIGITS)
        if minimum.side:
            row["limit_from"] = minimum.side
        if minimum.tau_range:
            row["tau_range"] = list(map(format_rational, minimum.tau_range))
        if minimum.digits is not None:
            row["digits"] = minimum.digits
        yield row | {"verdict": minimum.verdict}


def flatten_row(row: CoverageRow) -> dict[str, str]:
    """Return `row` with each interval split into a `_lower` and an `_upper` cell."""
    cells = {}
    for name, value in row.items():
        if isinstance(value, list):
            cells[f"{name}_lower"], cells[f"{name}_upper"] = value
        else:
            cells[name] = str(value)
    return cells


def format_rows(rows: Sequence[CoverageRow]) -> Iterator[str]:
    """Yield one line for each column that is constant, then a table of the other columns."""
    names = dict.fromkeys(name for row in rows for name in row)
    texts = [{name: _format_cell(row.get(name, "")) for name in names} for row in rows]
    varying = [name for name in texts[0] if any(row[name] != texts[0][name] for row in texts)]
    shared = {name: text for name, text in texts[0].items() if name not in varying}
    yield from (f"{name:{max(map(len, shared))}}  {text}" for name, text in shared.items())
    if varying:
        table = [varying, *([row[name] for name in varying] for row in texts)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        if shared:
            yield ""
        yield from ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in table)


def _format_cell(value: Cell) -> str:
    return f"[{', '.join(value)}]" if isinstance(value, list) else " ".join(str(value).split())
