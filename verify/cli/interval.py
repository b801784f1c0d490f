"""verify interval"""

from typing import TypedDict, Unpack

import click
from click.core import ParameterSource

from verify.cli import options
from verify.errors import InputError, format_value
from verify.io.tables.options import DEFAULT_OPTIONS, TableOptions
from verify.verdict import Verdict
lazy from verify.cli import interval_samples
lazy from verify.data import BadObservation, DataInterval
lazy from verify.data.model_parser import compute_model_interval
lazy from verify.mathematics.arithmetic.rounding import format_decimal
lazy from verify.models import catalog
lazy from verify.statistics.intervals.interval import Interval, interval

_FAMILY_OPTIONS = ("a1", "a2", "tau_max")
_DATA_OPTIONS = ("data", "csv", "column", "by", "intercept", "at_least", "at_most")


class IntervalArguments(TypedDict):
    a1: str | None
    a2: str
    tau_max: str | None
    data: tuple[str, ...]
    csv: str | None
    column: tuple[str, ...]
    by: str | None
    intercept: bool
    at_least: str | None
    at_most: str | None
    table_options: TableOptions


@click.command("interval")
@click.argument("family", metavar="FAMILY|MODEL")
@click.option("--a1", metavar="X", help="The estimate of tau, or the count.")
@click.option(
    "--a2", default="1", show_default=True, metavar="S", help="Its scale, such as a standard error."
)
@click.option("--tau-max", metavar="T", help="A second bound: 0 <= tau <= T.")
@click.option("--data", multiple=True, metavar='"X ..."', help="Observations. Repeat it for each sample.")
@click.option("--csv", metavar="FILE", help="Read the observations from a CSV or .xlsx file.")
@click.option("--column", multiple=True, metavar="NAME", help="Its column. Repeat it for each sample.")
@click.option("--by", metavar="NAME", help="Split the column into samples by the labels in this one.")
@click.option("--intercept", is_flag=True, help="Start the design of a contrast with a column of ones.")
@click.option("--at-least", metavar="B", help="The parameter's lower bound, in its own units.")
@click.option("--at-most", metavar="B", help="Its upper bound. Give either bound, or both.")
@options.add_table_options
@options.alpha
@options.spending
@options.digits
@options.as_json
def command(
    family: str, alpha: str, spending: str, digits: int, as_json: bool, **arguments: Unpack[IntervalArguments]
) -> None:
    """Compute a credible interval, from a FAMILY and --a1, or from a MODEL, data and a bound.

    Every digit is certified, unless the result says "checked". A MODEL that needs quadrature gives 8
    digits by default. For poisson_count(B) and binomial_count(N), the default spending is hpd.

    \b
    Models:
      location(D, sigma=S)   scale(D)          pareto_shape(minimum=M)
      normal_mean            normal_variance   normal_quantile(ETA)
      variance_ratio         contrast([L...])  dependent_location(df=N)
      location_scale(D, eta=ETA)               location_combination([A...], D)
      scale_product([A...], D)                 common_scale_combination([A...])

    \b
    Example:
      verify interval "location(normal)" --a1 -0.5 --alpha 0.05
      verify interval normal_mean --data "0.4 -0.3 0.9 0.2" --at-least 0 --alpha 0.05
    """
    get_source = click.get_current_context().get_parameter_source
    explicit_options = {
        name
        for name in (*_FAMILY_OPTIONS, *_DATA_OPTIONS, "digits")
        if get_source(name) is not ParameterSource.DEFAULT
    }
    if arguments["csv"] is None and arguments["table_options"] != DEFAULT_OPTIONS:
        raise InputError("Options such as --header and --encoding describe a table; give it with --csv.")
    result: Interval
    if explicit_options.intersection(_DATA_OPTIONS):
        if "tau_max" in explicit_options:
            raise InputError("--tau-max goes with --a1; with data, give the upper bound in --at-most.")
        if explicit_options.intersection(_FAMILY_OPTIONS):
            raise InputError(
                "--a1 and --a2 do not go with data or a bound; give one or the other. With data, a known "
                'standard deviation goes in the model, as in "location(normal, sigma=1.2)". With --a1, '
                "the upper bound is --tau-max."
            )
        result, reduction = _compute_data_interval(
            family,
            arguments,
            alpha=alpha,
            spending=spending,
            digits=digits if "digits" in explicit_options else None,
        )
    elif arguments["a1"] is None:
        raise click.UsageError("Missing option '--a1', or observations in '--data' or '--csv'.")
    else:
        if get_source("spending") is ParameterSource.DEFAULT:
            spending = catalog.family(family).default_spending
        result = interval(
            family,
            arguments["a1"],
            arguments["a2"],
            alpha=alpha,
            spending=spending,
            digits=digits,
            tau_max=arguments["tau_max"],
        )
        reduction = {}
    lower, upper = result.texts()
    verdict = Verdict.CERTIFIED if result.certified else Verdict.CHECKED
    if as_json:
        report = {"lower": lower, "upper": upper, "digits": result.digits, "verdict": verdict}
        options.print_json(report | reduction)
    else:
        click.echo(f"lower  {lower}\nupper  {upper}")
        click.echo(
            f"{verdict} to {result.digits} digits, for alpha = {alpha} and spending {format_value(spending)}"
        )
        if reduction:
            origin = "from {observations} observation{s}, as {family} with a1 = {a1}, a2 = {a2}"
            if "tau_max" in reduction:
                origin += ", tau_max = {tau_max}"
            click.echo(origin.format(**reduction, s="" if reduction["observations"] == 1 else "s"))


def _compute_data_interval(
    model: str, arguments: IntervalArguments, *, alpha: str, spending: str, digits: int | None
) -> tuple[DataInterval, dict[str, str | int]]:
    """Return the interval, and the JSON fields that describe the reduction of the data."""
    if bool(arguments["data"]) == (arguments["csv"] is not None):
        raise InputError("Give the observations in exactly one of --data and --csv.")
    if arguments["data"] and (arguments["column"] or arguments["by"] is not None):
        raise InputError("--column and --by choose from a table; give it with --csv.")
    name = model.partition("(")[0].strip().lower()
    bounds = {key: arguments[key] for key in ("at_least", "at_most") if arguments[key] is not None}
    if not bounds and name != "variance_ratio":
        raise InputError("Give at least one bound on the parameter: --at-least, --at-most or both.")
    if arguments["intercept"] and name != "contrast":
        raise InputError("--intercept belongs to the design of a contrast; leave it out.")
    if arguments["csv"] is None:
        columns, format_location = interval_samples.parse_samples(arguments["data"])
    else:
        columns, format_location = interval_samples.read_samples(
            arguments["csv"], arguments["column"], arguments["by"], arguments["table_options"]
        )
    observation_count = (
        len(columns[0]) if name in ("contrast", "dependent_location") else sum(map(len, columns))
    )
    if arguments["intercept"]:
        columns.insert(1, ["1"] * observation_count)
    try:
        result = compute_model_interval(
            model, columns, **bounds, alpha=alpha, spending=spending, digits=digits
        )
    except BadObservation as error:
        if format_location is None:
            raise
        # A lone column given to a model of several samples holds one number for each.
        indices = (0, error.group) if len(columns) == 1 and error.group else (error.group or 0, error.index)
        raise InputError(f"{format_location(*indices)}: {error.cause}") from None
    statistics = {"a1": result.a1, "a2": result.a2, "tau_max": result.tau_max}
    texts = {
        name: format_decimal(value, result.digits or 15)
        for name, value in statistics.items()
        if value is not None
    }
    return result, {"observations": observation_count, "family": str(result.family), **texts}
