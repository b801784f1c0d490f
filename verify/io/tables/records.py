"""The rows of a file, before its header and its data rows are identified."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from verify.io.tables.cells import MISSING, is_number, normalize_name

HEAD_SIZE = 100  # the number of non-empty rows that are searched for the separator and the header
_RULE = re.compile(r"(?=.*(?:--|==|__|\u2500))[-=_+|:\s\u2500-\u257f]+|```\w*")

type Cells = tuple[str, ...]  # unlike lists, tuples of strings are untracked by the garbage collector


class Record(NamedTuple):
    """A non-empty row."""

    line_number: int
    cells: Cells
    starts_with_quote: bool = False

    @property
    def is_comment(self) -> bool:
        """Whether the row starts with an unquoted `#` that is not an error value such as #N/A."""
        first_cell = self.cells[0]
        return first_cell[:1] == "#" and not self.starts_with_quote and not MISSING.fullmatch(first_cell)

    @property
    def is_rule(self) -> bool:
        """Whether the row is a horizontal rule, such as `---- ----` or `|:--|--:|`, or a code fence."""
        starts_with_data = self.cells[0][:1].isalnum() or self.cells[0][1:2].isdigit()  # as "-1.5" does
        return not starts_with_data and _RULE.fullmatch("".join(self.cells)) is not None

    def strip_comment_marker(self, separator: str) -> Cells:
        """Return the cells without the leading `#` of a comment."""
        if not self.is_comment:
            return self.cells
        if first_cell := self.cells[0].lstrip("# \t"):
            return (first_cell, *self.cells[1:])
        return self.cells[1:] if separator == " " else self.cells


def count_expected_names(cells: Cells, expected_names: Collection[str]) -> int:
    """Count the `expected_names` among `cells`, except numeric ones, which any data row may contain."""
    names = _normalize_labels(frozenset(expected_names))
    return len(names.intersection(map(normalize_name, cells))) if names else 0


@lru_cache(maxsize=8)  # every candidate for the header is compared with the same names
def _normalize_labels(names: frozenset[str]) -> set[str]:
    return {normalize_name(name) for name in names if not is_number(name)}
