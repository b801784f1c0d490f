"""verify export"""

import sys
from contextlib import redirect_stdout

import click

from verify.cli import options
lazy from verify.outputs.coq.project import export_coq
lazy from verify.outputs.verdicts import format_export


@click.group("export")
def command() -> None:
    """Export proved claims to a proof assistant.

    \b
    Example:
      verify export coq --only "lemma-2-*" --out coq
    """


@command.command("coq")
@click.argument("files", nargs=-1, metavar="[FILE.py]...")
@click.option(
    "--only", multiple=True, metavar="ID", help="Export this claim and its lemmas; * is a wildcard."
)
@click.option(
    "--out", required=True, metavar="DIRECTORY", help="Where to write the .v files and _CoqProject."
)
@options.as_json
def write_coq(files: tuple[str, ...], only: tuple[str, ...], out: str, as_json: bool) -> None:
    """Write the paper's proved claims, or your own, as Coq theorems about an abstract G.

    A claim file is a Python program, and is run as one. Claims that are left out are listed with the
    reason. Exporting needs no Coq. To compile, run this in DIRECTORY:

    \b
      coq_makefile -f _CoqProject -o Makefile && make -j2

    \b
    Example:
      verify export coq --only "lemma-2-*" --out coq
    """
    with redirect_stdout(sys.stderr):
        export = export_coq(*files, only=only, out=out)
    if as_json:
        options.print_json({"exported": export.exported, "omitted": export.omitted})
        return
    for line in format_export(export):
        click.echo(line)
