"""verify coverage"""

import sys
from itertools import product
from typing import TypedDict, Unpack
lazy from concurrent.futures import Executor

import click

import verify
from verify import limits
from verify.cli import options
from verify.errors import InputError
from verify.io.tables.options import DEFAULT_OPTIONS, TableOptions
lazy from verify.io.tables.writer import write_table
lazy from verify.outputs import coverage as report
lazy from verify.outputs.coverage import CoverageRow, build_curve_rows, build_minimum_rows
lazy from verify.outputs.plots import check_file_type
lazy from verify.outputs.plots.coverage import check_tau_axis
lazy from verify.parallel import open_executor
lazy from verify.statistics.counts.user_intervals import read_intervals
lazy from verify.statistics.coverage.budget import BUDGET
lazy from verify.statistics.coverage.problem import parse_problem
lazy from verify.statistics.coverage.sweeps import choose_tau_grid, parse_tau_range


class CoverageArguments(TypedDict):
    families: tuple[str, ...]
    alphas: tuple[str, ...]
    spendings: tuple[str, ...]
    taus: tuple[str, ...]
    tau_max: str | None
    intervals: str | None
    table_options: TableOptions
    minimum: bool
    budget: int | None
    length: bool
    draws: int | None
    seed: int
    csv_path: str | None
    plot: str | None
    jobs: int
    scheduler: str | None
    digits: int | None
    as_json: bool


@click.command("coverage")
@click.argument("families", metavar="FAMILY...", nargs=-1, required=True)
@click.option("--alpha", "alphas", multiple=True, metavar="A", help="One minus the credibility.")
@click.option(
    "--spending",
    "spendings",
    multiple=True,
    metavar="S",
    help=f"{options.SPENDING_HELP}  [default: equal-tails; hpd for counts]",
)
@click.option("--tau", "taus", multiple=True, metavar="T", help="A true tau, or a range FROM:TO[:POINTS].")
@click.option("--tau-max", metavar="T", help="A second bound: 0 <= tau <= T.")
@click.option("--intervals", metavar="FILE", help="For counts: your own table of count, lower and upper.")
@options.add_table_options
@click.option(
    "--min",
    "minimum",
    is_flag=True,
    help="Enclose the infimum over all tau, or for counts over --tau FROM:TO.",
)
@click.option(
    "--budget",
    type=int,
    metavar="N",
    help="Limit on the work; for --min, in ranges of tau.  [default: 10000]",
)
@click.option("--length", is_flag=True, help="Add the expected length.")
@click.option(
    "--simulate", "draws", type=int, metavar="N", help="Also count the hits in N simulated data sets."
)
@click.option("--seed", type=int, default=0, show_default=True, metavar="S", help="Seed of the simulation.")
@click.option("--csv", "csv_path", metavar="FILE", help="Write the table to this file.")
@click.option("--plot", metavar="FILE", help="Draw the curves to a .png, .pdf or .svg file.")
@options.jobs
@options.scheduler
@click.option(
    "--digits",
    type=click.IntRange(1, limits.MAX_DIGITS),
    metavar="N",
    help="Significant digits.  [default: up to 15; 6 for a length; 1e-8 for --min]",
)
@options.as_json
def command(**arguments: Unpack[CoverageArguments]) -> None:
    """Compute frequentist coverage at a tau, along a curve, or at its minimum.

    Give several families, or repeat --alpha, --spending or --tau, to compare them.

    \b
    Examples:
      verify coverage "location(normal)" --alpha 0.05 --tau 3
      verify coverage "scale(gamma(2))" --alpha 0.05 --min
      verify coverage "scale(gamma(2))" --alpha 0.1 --tau 0:5 --plot coverage.png
      verify coverage "binomial_count(40)" --intervals wilson.csv --min
    """
    _check_combination(arguments)
    # All computations share one pool, since starting a pool takes a second.
    with open_executor(arguments["jobs"], arguments["scheduler"]) as executor:
        rows = _compute_rows(arguments, executor)
    if arguments["csv_path"]:
        cells = [report.flatten_row(row) for row in rows]
        names = list(dict.fromkeys(name for row in cells for name in row))
        write_table(arguments["csv_path"], names, ([row.get(name, "") for name in names] for row in cells))
    if arguments["as_json"]:
        options.print_json(rows[0] if len(rows) == 1 else {"rows": rows})
    elif output_paths := [
        path for path in (arguments["csv_path"], arguments["plot"]) if path and len(rows) > 20
    ]:
        click.echo(f"Wrote {len(rows):,} points to {' and '.join(map(repr, output_paths))}.")
    else:
        click.echo("\n".join(report.format_rows(rows)))
    if any(row["verdict"] == "undecided" for row in rows):
        reached = min(int(str(row.get("digits", 0))) for row in rows)
        shortfall = f", with {reached} of the {arguments['digits']} digits" if arguments["digits"] else ""
        click.echo(
            f"Undecided: the search stopped at the enclosure shown{shortfall}; raise --budget.", err=True
        )
        sys.exit(3)


def _check_combination(arguments: CoverageArguments) -> None:
    if arguments["intervals"] is None and arguments["table_options"] != DEFAULT_OPTIONS:
        raise InputError(
            "Options such as --header and --encoding describe a table; give it with --intervals."
        )
    is_one_range = [text.count(":") for text in arguments["taus"]] == [1]
    if arguments["taus"] and arguments["minimum"] and not is_one_range:
        raise InputError("Give --tau or --min, not both; a --plot of a curve shows the minimum too.")
    if not (arguments["taus"] or arguments["minimum"] or arguments["plot"]):
        raise InputError("Say where to compute the coverage: --tau T, --tau FROM:TO or --min.")
    if arguments["minimum"] and (arguments["length"] or arguments["draws"] is not None):
        raise InputError("--length and --simulate are for a given tau; use --tau instead of --min.")
    if arguments["plot"]:
        check_file_type(arguments["plot"])


def _compute_rows(arguments: CoverageArguments, executor: Executor | None) -> list[CoverageRow]:
    settings = arguments["families"], arguments["alphas"] or (None,), arguments["spendings"] or (None,)
    digits = arguments["digits"]
    taus = [*parse_tau_range(text) for text in arguments["taus"]]
    if arguments["plot"]:
        check_tau_axis(taus)
    tau_max = arguments["tau_max"]
    path = arguments["intervals"]
    intervals = None if path is None else read_intervals(path, arguments["table_options"])
    tau_range = (taus[0], taus[-1]) if taus and arguments["minimum"] else None
    budget = BUDGET if arguments["budget"] is None else arguments["budget"]
    minima = {}
    curves = []
    rows: list[CoverageRow] = []
    if arguments["minimum"] or arguments["plot"]:
        problems = [
            parse_problem(family, spending, alpha, tau_max, intervals, tau_range)
            for family, alpha, spending in product(*settings)
        ]
        if arguments["minimum"] or all(problem.has_minimum for problem in problems):
            minimum_digits = digits if arguments["minimum"] else None
            minima = verify.minimum_table(
                *settings,
                tau_max=tau_max,
                intervals=intervals,
                tau_range=tau_range,
                digits=minimum_digits,
                budget=budget,
                executor=executor,
            )
        taus = (taus or choose_tau_grid(problems)) if arguments["plot"] else []
    for family, alpha, spending in product(*settings) if taus else ():
        curves.append(
            verify.coverage_curve(
                family,
                taus,
                digits=None if arguments["minimum"] else digits,  # the curve is then only drawn
                budget=budget,
                length=arguments["length"],
                alpha=alpha,
                spending=spending,
                tau_max=tau_max,
                intervals=intervals,
                executor=executor,
            )
        )
        simulations = [
            verify.simulate_coverage(
                family,
                tau,
                draws=arguments["draws"],
                seed=arguments["seed"],
                alpha=alpha,
                spending=spending,
                tau_max=tau_max,
                intervals=intervals,
                executor=executor,
            )
            for tau in taus
            if arguments["draws"] is not None
        ]
        rows += build_curve_rows(curves[-1], digits, simulations)
    if arguments["plot"]:
        verify.plot_coverage(
            curves, arguments["plot"], minima=[minima[problem] for problem in problems if minima]
        )
    return list(build_minimum_rows(minima, digits)) if arguments["minimum"] else rows
