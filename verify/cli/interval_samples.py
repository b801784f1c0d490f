"""The samples of `verify interval`, parsed from options or read from a table."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from verify.errors import InputError
from verify.io.tables.options import TableOptions
from verify.io.tables.reader import read_table


class Samples(NamedTuple):
    columns: list[list[str]]
    format_location: Callable[[int, int], str] | None = None  # from a sample index and a value index


def parse_samples(texts: Sequence[str]) -> Samples:
    return Samples(
        [_split_values(text.strip().removeprefix("[").removesuffix("]").strip(" ,;\n")) for text in texts]
    )


def _split_values(text: str) -> list[str]:
    # In "1,5 2,5" the commas are decimal marks. They stay in their numbers, where they are reported.
    has_decimal_commas = re.search(r"[\s;]", text) and re.search(r"\d,\d", text)
    return re.split(r"\s*;\s*|,?\s+" if has_decimal_commas else r"\s*[,;]\s*|\s+", text) if text else []


def read_samples(path: str, names: Sequence[str], by: str | None, options: TableOptions) -> Samples:
    """Return the columns `names`, or one column grouped by the column `by`, in order of first appearance."""
    if by is not None and len(names) != 1:
        raise InputError("--by splits one column into samples; name that column with one --column.")
    table = read_table(path, names if by is None else [*names, by], options)
    if not len(table):
        raise InputError(f"{table.source} has no rows of data; check that it is the right file.")
    columns = list(map(table.get_column_index, names)) or [table.find_numeric_column()]
    if by is None:
        return Samples(
            list(map(table.parse_numbers, columns)),
            lambda sample, index: table.format_location(index, columns[sample]),
        )
    groups: dict[str, list[int]] = {}
    for index, label in enumerate(table.get_texts(by)):
        if not label.strip():
            raise InputError(f"{table.format_location(index, by)}: the label is missing; fill it in.")
        groups.setdefault(label.strip().casefold(), []).append(index)
    values = table.parse_numbers(columns[0])
    row_indices = list(groups.values())
    return Samples(
        [[values[index] for index in group] for group in row_indices],
        lambda sample, index: table.format_location(row_indices[sample][index], columns[0]),
    )
