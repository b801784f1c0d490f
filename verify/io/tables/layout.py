"""Arrange a file's records as named columns of data."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, compress, islice

from verify import limits
from verify.errors import InputError, format_value
from verify.io.tables.cells import MISSING, is_label, is_number
from verify.io.tables.header import find_header
from verify.io.tables.options import RowPolicy, TableOptions
from verify.io.tables.records import HEAD_SIZE, Cells, Record
from verify.io.tables.summaries import find_summary_rows


@dataclass(frozen=True)
class Layout:
    separator: str
    names: Cells  # all empty if there is no header
    line_numbers: list[int]  # the line on which each data row starts
    columns: list[Cells]


def build_layout(
    records: Iterator[Record],
    separator: str,
    source: str,
    expected_names: Collection[str],
    options: TableOptions,
) -> Layout:
    """Return the header and the data in `records`, without titles, comments, rules and summary rows."""
    head = list(islice(records, HEAD_SIZE))
    header_line, names = find_header(head, separator, source, expected_names, options.header)
    body = chain((record for record in head if record.line_number > header_line), records)
    rows = list(islice(body, limits.MAX_ROWS + HEAD_SIZE))
    is_truncated = next(body, None) is not None

    uncommented = [row for row in rows if row.cells[0][:1].isalnum() or not (row.is_comment or row.is_rule)]
    if names and _has_row_names(uncommented, len(names), separator):
        names = ("", *names)
    names = names or ("",) * max((len(record.cells) for record in uncommented or rows), default=0)
    if len(uncommented) < len(rows):
        rows = _remove_rules(rows, len(names))
        rows = _remove_comments(rows, len(names), separator, source, options.comment_rows)
    if is_truncated or len(rows) > limits.MAX_ROWS:
        raise InputError(f"{source} has more than the limit of {limits.MAX_ROWS:,} rows; split it.")

    cells = [_fit_width(record, len(names), separator, source) for record in rows]
    columns = list(zip(*cells, strict=True)) or [()] * len(names)
    layout = Layout(separator, names, [record.line_number for record in rows], columns)
    return _remove_summaries(layout, source, options.summary_rows)


def _has_row_names(rows: list[Record], name_count: int, separator: str) -> bool:
    """Return whether each row starts with a row name that has no header cell, as R's write.table writes."""
    if any(len(row.cells) != name_count + 1 for row in rows) or not any(row.cells[-1] for row in rows):
        return False
    row_names = [row.cells[0] for row in rows]
    if len(set(row_names)) < len(rows):
        return False
    if all(row.starts_with_quote and row.cells[0].isdecimal() for row in rows):
        return True
    # An unquoted decimal comma also adds one cell to each row.
    if separator == "," and all(re.search(r"(^|,)-?\d+,\d+(,|$)", ",".join(row.cells)) for row in rows):
        return False
    if all(is_label(name) and any(map(str.isalpha, name)) for name in row_names):
        return True
    return row_names == [str(number) for number in range(1, len(rows) + 1)] and len(rows) > 1


def _remove_rules(rows: list[Record], column_count: int) -> list[Record]:
    # Between the values of a single column, dashes may be a missing value, so they are kept and reported.
    return [
        row
        for index, row in enumerate(rows)
        if not row.is_rule or (column_count == 1 and 0 < index < len(rows) - 1)
    ]


def _remove_comments(
    rows: list[Record], column_count: int, separator: str, source: str, policy: RowPolicy | None
) -> list[Record]:
    kept = []
    for row in rows:
        if row.is_comment:
            if policy == "skip" or not _has_data_shape(row, column_count, separator):
                continue
            if policy is None:
                raise InputError(
                    f"{source}, row {row.line_number}: it starts with '#' but has the shape of a data row, "
                    "so it may be a comment or a labelled row; specify --comment-rows skip or "
                    "--comment-rows data."
                )
        kept.append(row)
    return kept


def _has_data_shape(comment: Record, column_count: int, separator: str) -> bool:
    cells = comment.strip_comment_marker(separator)
    if separator == " ":
        has_width = column_count in (len(cells), len(comment.cells))
    else:
        has_width = len(cells) >= min(2, column_count) and not any(cells[column_count:])
    return has_width and any(is_number(cell) or MISSING.fullmatch(cell) for cell in cells if cell)


def _fit_width(row: Record, column_count: int, separator: str, source: str) -> Cells:
    if len(row.cells) == column_count:
        return row.cells
    if any(row.cells[column_count:]) or separator == " ":
        raise InputError(
            f"{source}, row {row.line_number}: it has {len(row.cells)} cells, but the table has "
            f"{column_count} columns; put quotes around any cell that holds the separator."
        )
    return (row.cells + ("",) * column_count)[:column_count]


def _remove_summaries(layout: Layout, source: str, policy: RowPolicy | None) -> Layout:
    if policy == "data" or not (labels := find_summary_rows(layout.columns)):
        return layout
    if policy is None:
        index = min(labels)
        subject = (
            f"the row labelled {format_value(labels[index])}" if labels[index] else "this unlabelled row"
        )
        raise InputError(
            f"{source}, row {layout.line_numbers[index]}: {subject} may be a total or another summary of the "
            "data; specify --summary-rows skip or --summary-rows data."
        )
    mask = [index not in labels for index in range(len(layout.line_numbers))]
    columns = [tuple(compress(column, mask)) for column in layout.columns]
    return Layout(layout.separator, layout.names, list(compress(layout.line_numbers, mask)), columns)
