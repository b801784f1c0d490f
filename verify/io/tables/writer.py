"""Write CSV files."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from verify.io.atomic import write_atomically
from verify.io.tables.cells import FORMULA_PREFIX, PLAIN_NUMBER


def write_table(path: str | Path, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write a CSV file atomically, with the header `names`."""
    with (
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as file,
    ):
        print_table(file, names, rows)


def print_table(file: TextIO, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Write CSV to the open `file`, with spreadsheet formulas escaped."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(escape_spreadsheet_formula, names))
    writer.writerows(map(escape_spreadsheet_formula, row) for row in rows)


def escape_spreadsheet_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it. The reader removes the prefix.

    >>> escape_spreadsheet_formula("-p + alpha"), escape_spreadsheet_formula("-1.5e-8")
    ("'-p + alpha", '-1.5e-8')
    """
    return f"'{cell}" if FORMULA_PREFIX.match(cell) and not PLAIN_NUMBER.fullmatch(cell) else cell
