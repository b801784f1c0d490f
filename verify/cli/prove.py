"""verify prove"""

import re
import sys

import click

from verify.cli import options
from verify.errors import InputError, format_value
lazy from verify.claims.prover import prove
lazy from verify.outputs import verdicts, verdicts_json


class FormulaCommand(click.Command):
    """A formula may begin with a minus sign, as -h < 0 does, so only -h on its own asks for help."""

    ignore_unknown_options = True

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["--help" if argument == "-h" else argument for argument in args])


def parse_definitions(texts: tuple[str, ...]) -> dict[str, str]:
    """Return the name and the expression of each `--let` in `texts`."""
    definitions: dict[str, str] = {}
    for text in texts:
        if not (match := re.fullmatch(r"\s*(\w+)\s*(?::=|==|=)(.*\S.*)", text, re.DOTALL)):
            raise InputError(f'--let takes "NAME = EXPRESSION", but is {format_value(text)}.')
        if match[1] in definitions:
            raise InputError(f"--let defines {format_value(match[1])} twice; remove one definition.")
        definitions[match[1]] = match[2]
    return definitions


@click.command("prove", cls=FormulaCommand)
@click.argument("statement")
@click.option("--given", multiple=True, metavar="HYPOTHESIS", help="Assume this; may be repeated.")
@click.option(
    "--let",
    "definitions",
    multiple=True,
    metavar='"NAME = EXPRESSION"',
    help="An abbreviation; may be repeated.",
)
@click.option("--family", metavar="F", help="G is the cdf of this family's pivot, not an arbitrary one.")
@click.option(
    "--spending", metavar="S", help="The spending function of coverage(tau); equal-tails by default."
)
@click.option("--timeout", default="10", show_default=True, metavar="SECONDS", help="Timeout of the search.")
@click.option("--smtlib", metavar="DIRECTORY", help="Output directory for SMT-LIB proof obligations.")
@options.digits
@options.as_json
def command(
    statement: str,
    given: tuple[str, ...],
    definitions: tuple[str, ...],
    family: str | None,
    spending: str | None,
    timeout: str,
    smtlib: str | None,
    digits: int,
    as_json: bool,
) -> None:
    """Prove a statement for all real values, or refute it with numbers.

    \b
    Example:
      verify prove "(1-alpha)/(1+alpha) < 1 - 3*alpha/2" --given "0 < alpha < 1/3"
    """
    outcome = prove(
        statement,
        given,
        where=parse_definitions(definitions),
        family=family,
        spending=spending,
        timeout=timeout,
        digits=digits,
    )
    if smtlib:
        verdicts_json.write_obligations([outcome], smtlib)
    if as_json:
        options.print_json(verdicts_json.serialize_proof(outcome))
    else:
        click.echo("\n".join(verdicts.format_proof(outcome)))
    sys.exit(outcome.verdict.exit_status)
