"""verify evaluate"""

import click

from verify.cli import options
lazy from verify.mathematics.arithmetic.rounding import format_decimal
lazy from verify.models.catalog import distribution


@click.command("evaluate")
@click.argument("dist")
@click.option(
    "--function", required=True, metavar="F", help="pdf, logpdf, cdf, logcdf, sf, logsf, ppf or isf."
)
@click.option("--at", required=True, metavar="X", help="The point, or the probability for ppf and isf.")
@click.option("--lower", metavar="L", help="Truncate the distribution below this.")
@click.option("--upper", metavar="U", help="Truncate the distribution above this.")
@options.digits
@options.as_json
def command(
    dist: str, function: str, at: str, lower: str | None, upper: str | None, digits: int, as_json: bool
) -> None:
    """Evaluate a density, a tail probability, its logarithm or a quantile.

    \b
    Example:
      verify evaluate "gamma(2)" --function cdf --at 1.5 --digits 30
    """
    model = distribution(dist).truncate(lower, upper)
    name = function.strip().lower()
    value = format_decimal(model.evaluate(name, at, digits), digits)
    if value == "nan":
        raise click.BadParameter("it must be a number or an infinity, but is NaN.", param_hint="--at")
    if as_json:
        options.print_json(
            {
                "value": value,
                "distribution": model.text,
                "function": name,
                "digits": digits,
                "verdict": model.verdict,
            }
        )
        return
    suffix = "" if model.certified else ", not certified"
    click.echo(f"{value}\n{model.verdict} to {digits} digits{suffix}")
