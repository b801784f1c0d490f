"""verify vectors"""

import sys
from collections.abc import Callable

import click

from verify import limits
from verify.cli import options
lazy from verify.io.tables.writer import print_table
lazy from verify.testing import vectors
lazy from verify.testing.float_formats import parse_float_format
lazy from verify.testing.problems import build_problem


def add_problem_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that define the problem, which `vectors` and `compare` share."""
    for name, metavar, text in (
        ("--upper-bound", "U", "Truncate a posterior above."),
        ("--lower-bound", "L", "Truncate a posterior below."),
        ("--center", "C", "The centre of a centered set."),
        ("--method", "M", "For a posterior: hpd (the default), equal-tail or centered."),
        ("--spending", "S", f"By default equal-tails. One of {options.SPENDING_HELP}"),
        (
            "--kind",
            "K",
            "interval (the default), posterior, coverage, pdf, logpdf, cdf, logcdf, sf, logsf, "
            "quantile (or ppf) or isf.",
        ),
    ):
        command = click.option(name, metavar=metavar, help=text)(command)
    return click.option(
        "--dtype", type=click.Choice(["float64", "float32"]), default="float64", help="The program's numbers."
    )(command)


@click.command("vectors")
@click.argument("family")
@click.option(
    "--suite",
    default="ordinary",
    show_default=True,
    metavar="NAME",
    help="ordinary, tails, threshold, tiny-alpha, shapes, boundary, "
    "decades, extremes, special, truncation or all.",
)
@click.option("--out", metavar="FILE", help="Output file: JSON if the name ends in .json, otherwise CSV.")
@click.option("--count", type=int, metavar="N", help="Cases in each suite. By default 30, or a whole grid.")
@click.option("--seed", type=int, default=0, metavar="N", help="Seed of the random cases.")
@click.option(
    "--digits",
    type=click.IntRange(1, limits.MAX_DIGITS),
    metavar="N",
    help="Add reference values to N digits.",
)
@add_problem_options
@options.as_json
def command(
    family: str,
    suite: str,
    out: str | None,
    count: int | None,
    dtype: str,
    seed: int,
    digits: int | None,
    as_json: bool,
    **settings: str | None,
) -> None:
    """Write test cases for an implementation in any language.

    Add your results as columns `lower` and `upper`, and pass the file to `verify compare`. A parameter's
    name in place of its value, as in "scale(gamma(shape))", is varied from case to case.

    \b
    Example:
      verify vectors "location(normal)" --suite ordinary --out cases.csv
    """
    problem = build_problem(family, **settings)
    rows = vectors.build_vector_rows(problem, suite, seed, count, digits, parse_float_format(dtype))
    if out is not None:
        vectors.write_vectors(out, rows)
    if as_json:
        options.print_json(vectors.format_json(rows))
    elif out is None:
        print_table(sys.stdout, *vectors.format_table(rows))
    else:
        click.echo(f"Wrote {len(rows):,} cases.", err=True)
