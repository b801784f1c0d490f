"""verify check"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TypedDict, Unpack

import click

from verify import limits
from verify.cli import options
from verify.errors import InputError
lazy from verify.claims.library import list_manuscripts
lazy from verify.claims.manuscript.records import ManuscriptReport
lazy from verify.claims.runner import CheckReport, check
lazy from verify.outputs import manuscript, verdicts, verdicts_json
lazy from verify.outputs.latex.annotation import write_annotated_copy
lazy from verify.parallel import count_default_jobs, open_executor, preload_modules


class CheckOptions(TypedDict):
    families: tuple[str, ...]
    spending: str | None
    wide: bool
    timeout: str | None
    strict: bool
    encoding: str | None
    digits: int


@click.command("check")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--family", "families", multiple=True, metavar="F", help="Use this family; may be repeated.")
@click.option("--only", multiple=True, metavar="ID", help="Only this claim or label; * is a wildcard.")
@click.option("--spending", metavar="S", help="Add claims about this spending function.")
@click.option("--wide", is_flag=True, help="Add the slower claims and more families.")
@click.option("--timeout", metavar="SECONDS", help="Timeout of each proof: 60, or 10 for a manuscript.")
@click.option("--verbose", is_flag=True, help="List every link of a manuscript, and why any was skipped.")
@click.option("--strict", is_flag=True, help="Count a manuscript's conditional links as failures.")
@click.option(
    "--annotate", metavar="COPY.tex", help="Write a copy of the manuscript with verdicts in the margin."
)
@click.option("--encoding", metavar="NAME", help="Encoding of a manuscript, if not UTF-8.")
@click.option("--smtlib", metavar="DIRECTORY", help="Output directory for SMT-LIB proof obligations.")
@options.digits
@click.option(
    "--jobs",
    type=click.IntRange(1, limits.MAX_JOBS),
    metavar="N",
    help="Worker processes: 1, or up to 4 cores for all the paper's claims.",
)
@options.scheduler
@options.as_json
def command(
    files: tuple[str, ...],
    only: tuple[str, ...],
    smtlib: str | None,
    verbose: bool,
    annotate: str | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **settings: Unpack[CheckOptions],
) -> None:
    """Check a manuscript, a claim file, or by default the paper's claims.

    In a manuscript (.tex, .md or .ipynb), each link of each display is proved, refuted or skipped. Any
    other file is a claim file: a Python program, which is run as one. The exit status is 0 if no link
    fails, or if every claim gets its expected verdict.

    \b
    Examples:
      verify check paper.tex --annotate checked.tex
      verify check --only theorem-1b
    """
    manuscripts = list_manuscripts(files) if files else []
    if smtlib and manuscripts:
        raise InputError("--smtlib does not apply to a manuscript; pass the link to verify prove.")
    if verbose and not manuscripts:
        raise InputError("--verbose applies only to a manuscript; use --only ID to see a claim in full.")
    if annotate and [path.suffix.lower() for path in manuscripts] != [".tex"]:
        raise InputError("--annotate needs exactly one .tex file to copy; omit it for other files.")
    is_whole_paper = not (files or only or scheduler)
    jobs = jobs or (count_default_jobs() if is_whole_paper else 1)
    if is_whole_paper and jobs > 1:
        preload_modules(["verify.claims.worker_preload"])  # the workers import SymPy while this process does
    # What a claim file prints must not corrupt the JSON on standard output.
    with (
        open_executor(jobs, scheduler) as executor,
        verdicts.open_progress_bar() as progress,
        redirect_stdout(sys.stderr),
    ):
        report = check(*files, only=only, executor=executor, progress=progress, **settings)
    if isinstance(report, CheckReport):
        _print_claims(report, smtlib, as_json, in_full=bool(only), assumptions=bool(files))
    else:
        _print_links(report, as_json, verbose or bool(only))
        if annotate:
            write_annotated_copy(report, Path(annotate))
    sys.exit(report.exit_status)


def _print_links(report: ManuscriptReport, as_json: bool, verbose: bool) -> None:
    for warning in manuscript.format_warnings(report):
        click.echo(warning, err=True)
    if as_json:
        options.print_json(manuscript.serialize_report(report))
    else:
        click.echo("\n".join(manuscript.format_report(report, verbose)))


def _print_claims(
    report: CheckReport, smtlib: str | None, as_json: bool, in_full: bool, assumptions: bool
) -> None:
    if smtlib:
        verdicts_json.write_obligations(report, smtlib)
    if as_json:
        options.print_json(verdicts_json.serialize_report(report))
    elif in_full:
        details = [*verdicts.format_claim_details(outcome) for outcome in report]
        click.echo("\n".join([*details, "", verdicts.format_summary(report)]).lstrip("\n"))
    else:
        click.echo("\n".join(verdicts.format_report(report, assumptions=assumptions)).lstrip("\n"))
