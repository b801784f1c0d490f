"""Typed access to the columns of a table."""

import re
from collections.abc import Mapping
from functools import cached_property

from verify.errors import InputError, format_value
from verify.io.tables.cells import (
    AMBIGUOUS_NUMBER,
    FORMULA_PREFIX,
    MISSING,
    PLAIN_NUMBER,
    find_decimal_marks,
    is_label,
    is_number,
    normalize_name,
    parse_number,
)
from verify.io.tables.layout import Layout
from verify.io.tables.records import Cells

_ROW_NAMES_HEADER = re.compile(r"|unnamed\d+")  # above R's row names and pandas' index
_DECIMAL_COMMA = re.compile(r"[-\u2212]\d*,|0,\d\d|.*,\d+[eE]")  # unlike "1,2", not a list of identifiers


class DataTable:
    """Columns of text, addressed by index or by name in any letter case and spacing."""

    def __init__(self, source: str, layout: Layout, decimal_mark: str | None = None) -> None:
        self.source = source
        self.names = layout.names
        self.line_numbers = layout.line_numbers
        self._separator = layout.separator
        self._columns = layout.columns
        self._decimal_mark = decimal_mark

    def __len__(self) -> int:
        return len(self.line_numbers)

    def __contains__(self, name: str) -> bool:
        return normalize_name(name) in map(normalize_name, self.names)

    def get_column_index(self, column: str | int) -> int:
        """Return the index of `column`, given as an index, a name, or a 1-based number as text."""
        if isinstance(column, int):
            return column
        indices = [index for index, name in enumerate(self.names) if name == column] or [
            index for index, name in enumerate(self.names) if normalize_name(name) == normalize_name(column)
        ]
        if len(indices) > 1:
            raise InputError(
                f"{self.source} has {len(indices)} columns named {format_value(column)}; keep one."
            )
        if indices:
            return indices[0]
        if column in map(str, range(1, len(self.names) + 1)):
            return int(column) - 1
        raise InputError(f"{self.source} has no column {format_value(column)}; {self.describe_columns()}.")

    def rename_columns(self, new_names: Mapping[str, str]) -> None:
        """Rename each column in `new_names`, given by its name or its 1-based number."""
        renamed = {self.get_column_index(old): new for old, new in new_names.items()}
        names = tuple(renamed.get(index, name) for index, name in enumerate(self.names))
        for new in renamed.values():
            if [*map(normalize_name, names)].count(normalize_name(new)) > 1:
                raise InputError(
                    f"After renaming, {self.source} has several columns named {format_value(new)}; rename "
                    "the other one too."
                )
        self.names = names

    def find_numeric_column(self) -> int:
        """Return the index of the only column with numbers, row names aside."""
        indices = [index for index, cells in enumerate(self._columns) if any(cells)]
        if len(indices) > 1:
            has_row_names = any(self.names) and _ROW_NAMES_HEADER.fullmatch(normalize_name(self.names[0]))
            indices = [
                index
                for index in indices
                if (index or not has_row_names) and any(map(is_number, self._columns[index]))
            ]
        if len(indices) != 1:
            hint = "" if any(self.names) else " (if its commas are decimal marks, put a name above them)"
            raise InputError(
                f"{self.source} has {len(indices)} columns of numbers, and {self.describe_columns()}{hint}; "
                "choose a column by its name or its number."
            )
        return indices[0]

    def describe_columns(self) -> str:
        """Return a clause for an error message that lists the column names."""
        names = [format_value(name) for name in self.names if name][:20]
        return f"its columns are {', '.join(names)}" if names else "it has no header row"

    def format_location(self, row_index: int, column: str | int) -> str:
        """Return the file, line number and column of a cell. `row_index` counts data rows from 0."""
        column_index = self.get_column_index(column)
        name = format_value(self.names[column_index]) if self.names[column_index] else column_index + 1
        return f"{self.source}, row {self.line_numbers[row_index]}, column {name}"

    def get_texts(self, column: str | int) -> list[str]:
        """Return the cells of `column`, without the apostrophe that escapes a spreadsheet formula."""
        cells = self._columns[self.get_column_index(column)]
        return [cell[1:] if cell[:1] == "'" and FORMULA_PREFIX.match(cell) else cell for cell in cells]

    def parse_numbers(self, column: str | int, finite: bool = True) -> list[str]:
        """Return `column` as plain decimal text. Unless `finite`, allow "inf", "-inf" and "nan" (missing)."""
        column_index = self.get_column_index(column)
        cells = self._columns[column_index]
        mark = self._decimal_mark or self._infer_decimal_mark(column_index)
        if mark != "," and all(map(PLAIN_NUMBER.fullmatch, cells)):
            return list(cells)
        return [self._parse_cell(row_index, column_index, mark, finite) for row_index in range(len(cells))]

    def _parse_cell(self, row_index: int, column_index: int, mark: str | None, finite: bool) -> str:
        cell = self._columns[column_index][row_index]
        if mark and (self._decimal_mark or AMBIGUOUS_NUMBER.fullmatch(cell)):
            text = parse_number(cell, mark)
        else:
            text = (
                cell if PLAIN_NUMBER.fullmatch(cell) else parse_number(cell, ".") or parse_number(cell, ",")
            )
        if text is not None and not (finite and text.endswith("inf")):
            return text
        is_missing = MISSING.fullmatch(cell)
        if is_missing and not finite:
            return "nan"
        location = self.format_location(row_index, column_index)
        if is_missing:
            raise InputError(f"{location}: the value is missing; fill it in or remove the row.")
        kind = "finite number" if finite else "number"
        example = "-0,05 or 1,5e-8" if self._decimal_mark == "," else "-0.05 or 1.5e-8"
        raise InputError(
            f"{location}: {format_value(cell)} is not a {kind}; write it like {example}, with nothing else "
            "in the cell."
        )

    def _infer_decimal_mark(self, column_index: int) -> str | None:
        """Return the decimal mark for the column's cells like 1.234, or None if it has no such cell."""
        cells = self._columns[column_index]
        if (cell := next(filter(AMBIGUOUS_NUMBER.fullmatch, cells), None)) is None:
            return None
        if all(map(PLAIN_NUMBER.fullmatch, cells)) and any(map(_requires_decimal_point, cells)):
            return "."
        marks = find_decimal_marks(set(cells)) or self._infer_from_context(cells)
        if len(marks) == 1:
            return marks.pop()
        raise InputError(
            f"{self.format_location(cells.index(cell), column_index)}: {format_value(cell)} could be "
            f"{parse_number(cell, '.')} or {parse_number(cell, ',')}, and the other cells do not "
            "determine the decimal mark; specify --decimal . or --decimal , to choose."
        )

    def _infer_from_context(self, cells: Cells) -> set[str]:
        """Return the decimal mark that the separator implies and other columns do not contradict, if any.

        Another column may hold labels such as "1,2", so it never makes a mark a thousands separator.
        """
        used_marks = {match[1] for match in map(AMBIGUOUS_NUMBER.fullmatch, cells) if match}
        if used_marks == {"."}:
            if self._separator == ",":
                is_decimal = not self._has_decimal_comma
            elif self._separator == ";":
                is_decimal = self._table_marks == {"."}
            else:
                is_decimal = "," not in self._table_marks
            return {"."} if is_decimal else set()
        if self._separator == ",":
            return set() if "," in self._table_marks else {"."}
        is_decimal = used_marks == {","} and (self._separator == ";" or self._has_decimal_comma)
        return {","} if is_decimal and "." not in self._table_marks else set()

    @cached_property
    def _numeric_cells(self) -> set[str]:
        """The distinct cells of the columns that contain no label."""
        return {*column for column in map(set, self._columns) if not any(map(is_label, column))}

    @cached_property
    def _table_marks(self) -> set[str]:
        return find_decimal_marks(self._numeric_cells)

    @cached_property
    def _has_decimal_comma(self) -> bool:
        has_comma = any("," in "".join(column) for column in self._columns)
        return has_comma and any(map(_DECIMAL_COMMA.match, self._numeric_cells))


def _requires_decimal_point(cell: str) -> bool:
    return "." in cell and not AMBIGUOUS_NUMBER.fullmatch(cell)
