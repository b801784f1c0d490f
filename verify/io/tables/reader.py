"""Read a table from a text file or a workbook."""

from collections.abc import Collection
from pathlib import Path

from verify.errors import InputError, format_value
from verify.io.tables.delimited import split_text
from verify.io.tables.layout import build_layout
from verify.io.tables.options import DEFAULT_OPTIONS, TableOptions
from verify.io.tables.table import DataTable
lazy from verify.io.tables.workbook import read_worksheet

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".ods")


def read_text(path: str | Path, encoding: str = "utf-8") -> str:
    """Decode the file at `path` strictly, and return its text without a byte-order mark."""
    remedy = 'save it as UTF-8, or specify its encoding, as in "--encoding cp1252" or "--encoding utf-16"'
    try:
        text = Path(path).read_text(encoding=encoding)
    except OSError as error:
        raise InputError(f"Cannot read {format_value(path)}: {error.strerror}; check the path.") from None
    except LookupError:
        raise InputError(
            f"Unknown encoding {format_value(encoding)}; use a name such as cp1252 or utf-16."
        ) from None
    except UnicodeError as error:
        raise InputError(
            f"{format_value(path)} is not {encoding.upper()} text ({error}); {remedy}."
        ) from None
    if "\0" in text:
        raise InputError(
            f"{format_value(path)} is not {encoding.upper()} text (it has NUL characters); {remedy}."
        )
    return text.removeprefix("\ufeff")


def read_table(
    path: str | Path, expected_names: Collection[str] = (), options: TableOptions = DEFAULT_OPTIONS
) -> DataTable:
    """Read the table at `path`, preferring the header row that contains most `expected_names`."""
    source = format_value(path)
    if Path(path).suffix.lower() in _WORKBOOK_SUFFIXES:
        separator = "\t"  # implies neither decimal mark for numbers stored as text
        records = read_worksheet(path, options.sheet)
    elif options.sheet is not None:
        raise InputError(f"--sheet applies to a workbook, but {source} is a text file; omit the option.")
    else:
        separator, records = split_text(read_text(path, options.encoding), source, expected_names)
    return DataTable(
        source, build_layout(records, separator, source, expected_names, options), options.decimal
    )
