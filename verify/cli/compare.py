"""verify compare"""

import os
import sys
from typing import Any

import click

from verify.cli import options
from verify.cli.vectors import add_problem_options
from verify.errors import InputError, format_value
lazy from verify.testing.results import compare


def _parse_renames(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    new_names: dict[str, str] = {}
    for text in texts:
        old, _, new = map(str.strip, text.rpartition("="))
        if not (old and new) or old in new_names:
            raise InputError(
                f'--rename takes OLD=NEW, once for each column, as in "y=a1", but got {format_value(text)}.'
            )
        new_names[old] = new
    return new_names


@click.command("compare")
@click.argument("file")
@click.option("--family", metavar="F", help="The family or distribution, if the file has no such column.")
@click.option("--alpha", metavar="A", help="One minus the credibility, if the file has no such column.")
@add_problem_options
@click.option("--rtol", type=float, metavar="R", help="Allow this relative error, in place of the default.")
@click.option("--atol", type=float, metavar="E", help="Allow this absolute error.")
@click.option("--ulps", type=float, metavar="N", help="Allow this many units in the last place.")
@click.option(
    "--rename",
    multiple=True,
    callback=_parse_renames,
    metavar="OLD=NEW",
    help='Map a column to our name, as in "Wert y=a1". Can be repeated.',
)
@click.option("--baseline", metavar="FILE", help="A file of known failures, which do not fail the run.")
@click.option("--update-baseline", is_flag=True, help="Record this run's failures in that file.")
@click.option("--certify", is_flag=True, help="Compute a 22-digit reference for every row.")
@click.option(
    "--worst", type=click.IntRange(0), default=5, show_default=True, metavar="N", help="Failures to show."
)
@click.option("--junit", metavar="FILE", help="Write JUnit XML, with one test for each row.")
@click.option("--plot", metavar="FILE", help="Plot each row's error.")
@options.add_table_options
@options.as_json
def command(
    file: str, worst: int, junit: str | None, plot: str | None, as_json: bool, **settings: Any
) -> None:
    """Check a file of another program's results. Exits with 1 if any is wrong or missing.

    The file is one from `verify vectors` with columns `lower` and `upper` added, or your own rows of a1,
    a2, alpha, lower and upper.

    \b
    Example:
      verify compare results.csv
    """
    sources = [path for path in (file, settings["baseline"]) if path and os.path.exists(path)]
    for path in filter(None, (junit, plot)):
        if os.path.exists(path) and any(os.path.samefile(path, source) for source in sources):
            raise InputError("That would write over an input file; choose another name for the output.")
    report = compare(file, **settings)
    if plot is not None:
        report.plot(plot)
    if junit is not None:
        report.write_junit(junit)
    if as_json:
        options.print_json(report.as_json(worst))
    else:
        click.echo(report.text(worst))
    sys.exit(0 if report.passed else 1)
