"""verify posterior"""

import click

from verify.cli import options
lazy from verify.outputs.plots.posterior import plot_posterior
lazy from verify.statistics.credible_sets.posterior import posterior


@click.command("posterior")
@click.argument("dist")
@click.option("--alpha", metavar="A", help="One minus the credibility, such as 0.05.")
@click.option("--level", metavar="K", help="In place of alpha: the set of least risk at this cost of volume.")
@click.option("--method", default="hpd", show_default=True, metavar="M", help="hpd, equal-tail or centered.")
@click.option("--center", metavar="C", help="The center of a centered set.")
@click.option("--lower", metavar="L", help="Truncate the distribution below this.")
@click.option("--upper", metavar="U", help="Truncate the distribution above this.")
@click.option(
    "--plot", metavar="FILE", help="Draw the set, and volume against credibility: .png, .pdf, .svg."
)
@options.digits
@options.as_json
def command(
    dist: str, plot: str | None, as_json: bool, digits: int, method: str, **settings: str | None
) -> None:
    """Compute an HPD, equal-tail or centred set of a posterior distribution.

    \b
    Example:
      verify posterior "gamma(4.5)" --alpha 0.1 --method hpd
    """
    credible_set = posterior(dist, method=method, digits=digits, **settings)
    if plot is not None:
        plot_posterior(credible_set, plot)
    intervals = [[credible_set.format_number(end) for end in pair] for pair in credible_set.intervals]
    numbers = {
        "mass": credible_set.mass,
        "volume": credible_set.volume,
        "level": credible_set.level,
        "risk": credible_set.risk,
    }
    texts = {
        name: None if number is None else credible_set.format_number(number)
        for name, number in numbers.items()
    }
    verdict = credible_set.verdict
    if as_json:
        metadata = {
            "unique": credible_set.unique,
            "method": credible_set.method,
            "digits": credible_set.digits,
            "verdict": verdict,
        }
        options.print_json({"intervals": intervals, **texts, **metadata})
        return
    interval_lines = "\n        ".join(f"[{lower}, {upper}]" for lower, upper in intervals)
    click.echo(f"set     {interval_lines or 'empty'}")
    for name, text in texts.items():
        if text is not None:
            click.echo(f"{name:8}{text}")
    if not credible_set.unique:
        click.echo("not unique: the density is flat at this level, so other sets are as good")
    suffix = "" if credible_set.certified else ", not certified"
    click.echo(f"{verdict} to {credible_set.digits} digits{suffix}")
