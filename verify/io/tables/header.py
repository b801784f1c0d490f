"""Identify the header among the first records of a table."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from verify.errors import InputError, format_value
from verify.io.tables.cells import MISSING, is_label, is_number, parse_number
from verify.io.tables.records import Cells, Record, count_expected_names

_MALFORMED_NUMBER = re.compile(r"\W*\d(?!.*[^\W\d]{4})")  # such as "1.2x" or "<5", which is data, not a name
_ANNOTATED_NUMBER = re.compile(r"\d[.,]\d|^(about|approx|ca|circa)\W*\d", re.I)
_YEAR = re.compile(r"(19|20)\d\d")


def find_header(
    head: list[Record], separator: str, source: str, expected_names: Collection[str], has_header: bool | None
) -> tuple[int, Cells]:
    """Return the line number after which the data rows start, and the column names, if any."""
    head = [record for record in head if not record.is_rule]
    rows = [record for record in head if not record.is_comment]
    data_index = next((index for index, record in enumerate(rows) if _has_value(record.cells)), len(rows))
    if data_index > 1 and _is_annotated_value(rows[data_index - 1], rows[data_index - 2]):
        data_index -= 1
    titles = rows[:data_index]
    body = rows[data_index:]
    if has_header is False:
        return titles[-1].line_number if titles else 0, ()

    # A comment is a candidate only if it precedes the data and has its width, as numpy.savetxt writes it.
    comments = [
        Record(record.line_number, cells)
        for record in head
        if record.is_comment
        and body
        and record.line_number < body[0].line_number
        and len(cells := record.strip_comment_marker(separator)) == len(body[0].cells)
    ]
    candidates = rows + comments
    name_counts = [count_expected_names(record.cells, expected_names) for record in candidates]
    if any(name_counts):
        return candidates[name_counts.index(max(name_counts))][:2]
    if not body:
        return rows[0][:2] if rows else (0, ())

    first_row = body[0]
    preceding = [record for record in comments if not any(map(is_number, record.cells))][-1:]
    if titles and (_names_all_columns(titles[-1].cells, first_row.cells) or not preceding):
        preceding = titles[-1:]
    is_complete = bool(preceding) and _names_all_columns(preceding[0].cells, first_row.cells)
    other_rows = [record.cells for record in body[1:]]
    is_certain = is_complete and preceding[0] in titles and not _is_detached(preceding[0], body, head)
    if is_certain and _count_year_names(first_row.cells, other_rows) < 2:  # else a header on two rows
        return preceding[0][:2]

    # No row above is certain to be the header, so `first_row` may be a header with numeric names.
    column_numbers = {str(number) for number in range(1, len(first_row.cells) + 1)}
    is_requested = any(name in first_row.cells for name in set(expected_names) - column_numbers)
    is_pandas_header = len(first_row.cells) > 1 and first_row.cells == (
        "",
        *map(str, range(len(first_row.cells) - 1)),
    )
    is_ambiguous = _resembles_header(first_row.cells, other_rows)
    if is_pandas_header or is_requested or (has_header and (is_ambiguous or not is_complete)):
        return first_row[:2]
    if is_ambiguous:
        raise InputError(
            f"{source}, row {first_row.line_number}: {format_value(', '.join(first_row.cells))} may be "
            "a header with numeric names or the first data row; specify --header or --no-header."
        )
    return preceding[0][:2] if preceding else (0, ())


def _has_value(cells: Cells) -> bool:
    return all(map(MISSING.fullmatch, cells)) or any(
        is_number(cell) or _MALFORMED_NUMBER.match(cell) for cell in cells
    )


def _is_annotated_value(record: Record, previous: Record) -> bool:
    """Return whether `record` is a data row such as "about 1.5", directly below the header `previous`."""
    is_adjacent = record.line_number == previous.line_number + 1 and len(record.cells) == len(previous.cells)
    return is_adjacent and all(previous.cells) and any(map(_ANNOTATED_NUMBER.search, record.cells))


def _names_all_columns(names: Cells, cells: Cells) -> bool:
    """Return whether `names` has a name for each number in `cells`, row names aside."""
    if len(names) == len(cells) - 1:
        # One name above two cells is more often a title than R's header.
        return len(names) > 1 and all(names)
    return len(names) >= len(cells) and all(
        name or not is_number(cell) for name, cell in zip(names[1:], cells[1:], strict=False)
    )


def _is_detached(title: Record, body: list[Record], head: list[Record]) -> bool:
    """Return whether a blank line follows `title`, in a file that is not double-spaced."""
    if any(record.line_number == title.line_number + 1 for record in head):
        return False
    return len(body) > 1 and body[1].line_number == body[0].line_number + 1


def _resembles_header(cells: Cells, rows: list[Cells]) -> bool:
    """Return whether `cells`, which contains numbers, differs from `rows` as a header would."""
    if not rows:
        return False
    if all(len(row) == len(cells) + 1 and row[-1] for row in rows):  # R's header above row names
        return True
    columns = [[row[index] for row in rows if index < len(row)] for index in range(len(cells))]
    pairs = [(cell, column) for cell, column in zip(cells, columns, strict=True) if any(column)]
    numeric = [(cell, column) for cell, column in pairs if is_number(cell)]
    labels = [
        (cell, column) for cell, column in pairs if is_label(cell) and not _MALFORMED_NUMBER.match(cell)
    ]
    numbers = [cell for cell, _ in numeric]
    if not numbers:
        return False
    if any(all(map(is_number, column)) for _, column in labels):
        return True
    if any(cell in column for cell, column in labels):  # a repeated label is a group
        return False
    if numbers == [str(index) for index in range(len(numbers))] and not labels:  # pandas' default names
        return True
    if _count_year_names(cells, rows) == len(numbers):
        return True
    are_integers = all(map(str.isdecimal, numbers))
    has_corner = not cells[0] and all(columns[0])
    if has_corner or any(not _matches_label_format(cell, column) for cell, column in labels):
        values = [float(parse_number(cell, ".") or parse_number(cell, ",") or 0) for cell in numbers]
        is_increasing = len(values) > 1 and all(left < right for left, right in pairwise(values))
        return has_corner or are_integers or is_increasing
    are_fractions_below = not any(cell.isdecimal() for _, column in numeric for cell in column)
    return len(numbers) > 1 and are_integers and are_fractions_below


def _count_year_names(cells: Cells, rows: list[Cells]) -> int:
    """Count the years in `cells` that are above a column of numbers of another size or format."""
    return sum(
        bool(_YEAR.fullmatch(cell)) and not any(re.match(r"\d{4}", other) for other in column)
        for cell, *column in zip(cells, *rows, strict=False)
        if column
    )


def _matches_label_format(label: str, column: Sequence[str]) -> bool:
    """Return whether `label` belongs to a series in `column`, such as a, b, c or S1, S2, S3."""
    if len(label) == 1:
        return all(len(cell) == 1 for cell in column)
    return re.sub(r"\d+", "0", label) in {re.sub(r"\d+", "0", cell) for cell in column}
