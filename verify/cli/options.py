"""Options that several commands share. Numbers stay text, which the library reads exactly."""

import functools
import json
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import click

from verify import limits
from verify.io.tables.options import ROW_POLICIES, TableOptions

alpha = click.option("--alpha", required=True, metavar="A", help="One minus the credibility, such as 0.05.")
digits = click.option(
    "--digits",
    type=click.IntRange(1, limits.MAX_DIGITS),
    default=15,
    show_default=True,
    metavar="N",
    help="Significant digits.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
SPENDING_HELP = (
    "equal-tails, band-lower, band-upper, posterior-equal-tails, upper-limit, hpd, "
    "or an expression in alpha, p and t."
)
spending = click.option(
    "--spending", default="equal-tails", show_default=True, metavar="S", help=SPENDING_HELP
)
jobs = click.option(
    "--jobs", type=click.IntRange(1, limits.MAX_JOBS), default=1, metavar="N", help="Worker processes."
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
_TABLE_OPTIONS = (
    click.option("--encoding", default="utf-8", metavar="NAME", help="The table's encoding, if not UTF-8."),
    click.option("--header/--no-header", default=None, help="Whether the table has a header row."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The table's decimal mark."),
    click.option(
        "--comment-rows", type=click.Choice(ROW_POLICIES), help="How to treat data rows that start with #."
    ),
    click.option(
        "--summary-rows", type=click.Choice(ROW_POLICIES), help="How to treat rows such as Total or Mean."
    ),
    click.option("--sheet", metavar="NAME", help="The worksheet, if a workbook has several."),
)


def add_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the table reader's options, which `command` receives as one argument, `table_options`."""

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        table_options = TableOptions(
            **{field.name: arguments.pop(field.name) for field in fields(TableOptions)}
        )
        command(**arguments, table_options=table_options)

    decorated: Callable[..., None] = run_command
    for option in reversed(_TABLE_OPTIONS):
        decorated = option(decorated)
    return decorated


def print_json(report: Mapping[str, object]) -> None:
    click.echo(json.dumps(report, indent=2))
