"""verify spending"""

import sys

import click

from verify.cli import options
from verify.cli.prove import FormulaCommand
from verify.verdict import Verdict
lazy from verify.claims.spending import spending
lazy from verify.outputs import verdicts, verdicts_json


@click.command("spending", cls=FormulaCommand)
@click.argument("expression", metavar="EXPR")
@click.option("--alpha", metavar="A", help="Check this alpha only, not every alpha.")
@click.option(
    "--given", multiple=True, metavar="CONDITION", help="Restrict alpha or a parameter; repeatable."
)
@click.option("--timeout", default="20", show_default=True, metavar="SECONDS", help="Timeout of the search.")
@options.digits
@options.as_json
def command(
    expression: str, alpha: str | None, given: tuple[str, ...], timeout: str, digits: int, as_json: bool
) -> None:
    """Is EXPR an admissible spending function, and what coverage does it guarantee for every G?

    EXPR is the name of a spending function, or an expression in alpha, p = G(-t) and t.
    Any other name in it is a parameter, which needs a --given.

    \b
    Example:
      verify spending "min(alpha, alpha/2 + p/(2*(1-p)))"
    """
    assessment = spending(expression, alpha, given=given, digits=digits, timeout=timeout)
    if as_json:
        options.print_json(verdicts_json.serialize_assessment(assessment))
    else:
        click.echo("\n".join(verdicts.format_assessment(assessment)))
    status = assessment.admissibility.verdict.exit_status
    if status == 0 and alpha is not None and assessment.guarantee is None:
        status = Verdict.UNDECIDED.exit_status
    sys.exit(status)
