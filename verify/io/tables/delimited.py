"""Split delimited text into records, and detect its separator."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from verify.errors import InputError
from verify.io.tables.cells import is_number
from verify.io.tables.records import HEAD_SIZE, Record, count_expected_names

_NO_SEPARATOR = "\0"  # for a table with one column
_SEPARATORS = ("\t", ";", ",", _NO_SEPARATOR, "|", " ")  # the first wins a tie


def split_text(text: str, source: str, expected_names: Collection[str]) -> tuple[str, Iterator[Record]]:
    """Return the separator of `text` and its records."""
    lines = text.split("\n")
    if declaration := re.fullmatch(r'"?sep=([^"])"?\s*', lines[0], re.I):  # Excel's convention
        separator = declaration[1]
        lines[0] = ""
    else:
        separator = _detect_separator(lines, source, expected_names)
    return separator, _parse_records(lines, separator, source)


def _parse_records(lines: list[str], separator: str, source: str) -> Iterator[Record]:
    """Yield the non-empty rows. A lone "" is pandas' missing value, so it is not empty."""
    line_number = 1

    def feed_lines() -> Iterator[str]:
        for index, line in enumerate(lines, 1):
            if index == line_number and line.count('"') % 2 and line.lstrip().startswith("#"):
                line = line.replace('"', "'")  # an unclosed quote in a comment must not consume later rows
            yield (line.strip() if separator == " " else line) + "\n"

    reader = csv.reader(feed_lines(), delimiter=separator, skipinitialspace=True)
    try:
        for fields in reader:
            if fields and fields[-1].endswith("\n") and reader.line_num == len(lines):
                raise csv.Error("a quote is never closed")
            cells = tuple(map(str.strip, fields))
            line = lines[line_number - 1]
            if any(cells) or line == '""':
                yield Record(line_number, cells, line.lstrip().startswith('"'))
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, row {line_number}: {error}; check its quotes.") from None


def _detect_separator(lines: list[str], source: str, expected_names: Collection[str]) -> str:
    heads = {separator: _parse_head(lines, separator) for separator in _SEPARATORS}
    separator = max(
        heads, key=lambda candidate: _score_separator(heads[candidate], candidate, expected_names)
    )
    if separator not in (",", _NO_SEPARATOR):
        return separator
    numbers = [record for record in heads[_NO_SEPARATOR] if is_number(record.cells[0])]
    if len(numbers) > 1 and all(
        re.fullmatch(rf"{index} \d{{3}}([.,]\d+)?", record.cells[0])
        for index, record in enumerate(numbers, 1)
    ):
        raise InputError(
            f"{source}, row {numbers[0].line_number}: the space in {numbers[0].cells[0]!r} may follow a row "
            "number or separate thousands; remove the spaces, or add the first line 'sep= '."
        )
    # `1,5` is one number only under a header with one name.
    if not any("," in record.cells[0] for record in numbers):
        return separator
    head = heads[","]
    data_index = next((index for index, record in enumerate(head) if _is_data(record)), None)
    if data_index is None:
        return separator
    preamble = head[:data_index]
    candidates = [record for record in preamble if count_expected_names(record.cells, expected_names)]
    candidates = candidates or [record for record in preamble if not record.is_comment] or preamble
    return _NO_SEPARATOR if candidates and len(candidates[-1].cells) == 1 else ","


def _parse_head(lines: list[str], separator: str) -> list[Record]:
    head = []
    with suppress(InputError):  # raised again if this separator is selected
        for record in islice(_parse_records(lines, separator, ""), HEAD_SIZE):
            if not record.is_rule:
                head.append(record)
    return head


def _is_data(record: Record) -> bool:
    return not record.is_comment and any(map(is_number, record.cells))


def _score_separator(head: list[Record], separator: str, expected_names: Collection[str]) -> tuple[int, int]:
    """Rank `separator` by the expected names and the numeric rows that it yields."""
    records = [record for record in head if len(record.cells) > 1 or separator == _NO_SEPARATOR]
    data_count = sum(map(_is_data, records))
    numeric_count = sum(any(map(is_number, record.cells)) for record in records)
    name_counts = [count_expected_names(record.cells, expected_names) for record in records]
    # Spaces separate the words of any title, so a name between them is not evidence.
    # Nor is a lone name above rows that still need splitting.
    ignores_names = separator == " " or (separator == _NO_SEPARATOR and not data_count)
    name_count = 0 if ignores_names else max(name_counts, default=0)
    # Comments break a tie only if there is no other numeric row.
    return name_count, data_count or numeric_count
