"""verify latex"""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import click

from verify.cli import options
lazy from verify.claims.runner import check_claims
lazy from verify.io.atomic import write_atomically
lazy from verify.outputs.latex import latex
lazy from verify.outputs.latex.checked import resolve_outcome

# An expression may start with a minus sign, and -alpha must not be read as -h.
_LEADING_MINUS_SETTINGS: dict[str, object] = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
_file_option = click.option("--file", metavar="FILE.py", help="Take the claim from this file, which is run.")
_alphas_option = click.option("--alpha", multiple=True, required=True, metavar="A", help="May be repeated.")
_spendings_option = click.option(
    "--spending",
    multiple=True,
    callback=lambda context, parameter, values: values or (None,),  # each family has its own default
    metavar="S",
    help="As for interval; may be repeated.",
)
_digits_option = click.option(
    "--digits", default=6, show_default=True, metavar="N", help="Significant digits."
)


@click.group("latex")
def command() -> None:
    """Write formulas, bounds, proofs, tables or a whole report as LaTeX.

    Displays need the package amsmath, and tables booktabs.

    \b
    Example:
      verify latex bounds "location(logistic)"
    """


def _register_form(
    name: str, context_settings: dict[str, object] | None = None
) -> Callable[[Callable[..., None]], click.Command]:
    out = click.option("--out", metavar="FILE", help="Output file, instead of standard output.")
    return lambda function: command.command(name, context_settings=context_settings)(
        out(options.as_json(function))
    )


def _write_latex(
    subject: object, /, *arguments: object, out: str | None, as_json: bool, **settings: object
) -> None:
    with redirect_stdout(sys.stderr):  # what a claim file prints is no part of the result
        text = latex(subject, *arguments, **settings)
    if out is not None:
        with write_atomically(out) as temporary_path:
            temporary_path.write_text(text + "\n", encoding="utf-8")
    if as_json:
        options.print_json({"latex": text})
    elif out is None:
        click.echo(text.encode())  # LaTeX reads UTF-8, whatever the encoding of standard output


@_register_form("formula", context_settings=_LEADING_MINUS_SETTINGS)
@click.argument("name", metavar="NAME|EXPRESSION")
def write_formula(name: str, out: str | None, as_json: bool) -> None:
    """A formula of the paper, such as lower, upper, y0, band or bound, or any expression.

    \b
    Example:
      verify latex formula band
    """
    _write_latex("formula", name, out=out, as_json=as_json)


@_register_form("bounds")
@click.argument("family")
@click.option("--alpha", metavar="A", help="Substitute this value for alpha.")
@options.spending
def write_bounds(family: str, alpha: str | None, spending: str, out: str | None, as_json: bool) -> None:
    """l, u, y0 and the band (8) for a family.

    \b
    Example:
      verify latex bounds "scale(exponential)"
    """
    _write_latex("bounds", family, alpha=alpha, spending=spending, out=out, as_json=as_json)


@_register_form("claim")
@click.argument("id")
@_file_option
def write_claim(id: str, file: str | None, out: str | None, as_json: bool) -> None:
    """The statement of a claim.

    \b
    Example:
      verify latex claim lemma-2-upper
    """
    _write_latex("claim", id, file=file, out=out, as_json=as_json)


@_register_form("proof", context_settings=_LEADING_MINUS_SETTINGS)
@click.argument("subject", metavar="ID|STATEMENT")
@click.option("--given", multiple=True, metavar="HYPOTHESIS", help="For a statement; may be repeated.")
@click.option("--family", metavar="F", help="Take G from this family.")
@_file_option
def write_proof(
    subject: str, given: tuple[str, ...], family: str | None, file: str | None, out: str | None, as_json: bool
) -> None:
    """A proof as a chain with its reasons, or a counterexample. The exit status is the verdict's.

    \b
    Example:
      verify latex proof "1/(1+alpha) > 1 - alpha" --given "alpha > 0"
    """
    with redirect_stdout(sys.stderr):
        outcome = resolve_outcome(subject, given, file=file, family=family)
    _write_latex(outcome, out=out, as_json=as_json)
    sys.exit(outcome.verdict.exit_status)


@_register_form("intervals")
@click.argument("family")
@click.option("--a1", multiple=True, required=True, metavar="X", help="An estimate of tau; may be repeated.")
@click.option("--a2", multiple=True, default=["1"], metavar="S", help="Its scale; may be repeated.")
@_alphas_option
@_spendings_option
@_digits_option
def write_intervals(
    family: str, digits: int, out: str | None, as_json: bool, **settings: tuple[str, ...]
) -> None:
    """A table of intervals, rounded outward.

    \b
    Example:
      verify latex intervals "location(normal)" --a1 0 --a1 2 --alpha 0.05
    """
    _write_latex("intervals", family, digits=digits, out=out, as_json=as_json, **settings)


@_register_form("coverage")
@click.argument("families", nargs=-1, required=True, metavar="FAMILY...")
@_alphas_option
@_spendings_option
@_digits_option
@options.jobs
def write_coverage(
    families: tuple[str, ...],
    digits: int,
    jobs: int,
    out: str | None,
    as_json: bool,
    **settings: tuple[str, ...],
) -> None:
    """A table of minimum coverage, rounded outward.

    \b
    Example:
      verify latex coverage "location(normal)" "scale(gamma(2))" --alpha 0.05
    """
    _write_latex("coverage", families, digits=digits, jobs=jobs, out=out, as_json=as_json, **settings)


@_register_form("document")
@click.argument("files", nargs=-1, metavar="[FILE.py]...")
@click.option("--title", metavar="TEXT", help="The report's title.")
@click.option("--family", "families", multiple=True, metavar="F", help="Use this family; may be repeated.")
@click.option("--only", multiple=True, metavar="ID", help="Report this claim; * is a wildcard.")
@click.option("--spending", metavar="S", help="Add the claims about this spending function, as check does.")
@options.digits
@options.jobs
def write_document(
    files: tuple[str, ...], title: str | None, out: str | None, as_json: bool, **settings: Any
) -> None:
    """A complete report of statements, proofs, verdicts and errata, for the paper or your claim files.

    A claim file is a Python program, and is run as one. The exit status is that of `verify check`.

    \b
    Example:
      verify latex document --only "lemma-2-*" --out lemma.tex
    """
    with redirect_stdout(sys.stderr):
        report = check_claims(*files, **settings)
    _write_latex(report, title=title, out=out, as_json=as_json)
    sys.exit(report.exit_status)
