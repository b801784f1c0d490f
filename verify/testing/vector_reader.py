"""Read files of cases and results. docs/testing.md gives the format."""

import json
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path

from verify.errors import InputError, format_value
from verify.io.tables.dataframe import DataFrameLike, read_dataframe
from verify.io.tables.layout import Layout
from verify.io.tables.options import TableOptions
from verify.io.tables.reader import read_table, read_text
from verify.io.tables.table import DataTable
from verify.testing.vectors import FORMAT_VERSION, VERSION_COLUMN


def read_vectors(
    source: str | Path | DataFrameLike,
    expected_names: Collection[str],
    options: TableOptions,
    new_names: Mapping[str, str],
) -> DataTable:
    """Read a table, a JSON file or a DataFrame, rename its columns, and validate its format version."""
    if isinstance(source, DataFrameLike):
        table = read_dataframe(source, options)
    elif not isinstance(source, str | PathLike):
        raise InputError(f"Expected a path or a DataFrame, but got {format_value(source)}.")
    elif Path(source).suffix.lower() == ".json":
        table = _read_json(source, options)
    else:
        table = read_table(source, {*expected_names, *new_names}, options)
    table.rename_columns(new_names)
    if VERSION_COLUMN in table:
        versions = table.parse_numbers(VERSION_COLUMN, finite=False)
        for version in set(versions) - {"nan"}:  # a row that a user added may omit it
            _check_version(version, table.format_location(versions.index(version), VERSION_COLUMN))
    return table


def _check_version(version: object, location: str) -> None:
    major, _, fraction = str(version).partition(".")
    if major != str(FORMAT_VERSION) or fraction.strip("0"):
        raise InputError(
            f"{location}: this release reads format version {FORMAT_VERSION}, but the file has format "
            f"version {format_value(version)}; upgrade credible-verify, or write the cases again with "
            "`verify vectors`."
        )


def _read_json(path: str | Path, options: TableOptions) -> DataTable:
    source = format_value(path)
    text = read_text(path, options.encoding)
    try:
        content = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}.") from None
    if isinstance(content, dict):
        _check_version(content.get(VERSION_COLUMN, FORMAT_VERSION), source)
        content = content.get("cases")
    if not isinstance(content, list) or not all(isinstance(row, dict) for row in content):
        raise InputError(f'{source} must hold a list of objects, alone or under the key "cases".')
    rows = [{name: str(value).strip() for name, value in row.items() if value is not None} for row in content]
    names = tuple(dict.fromkeys(*row for row in rows))
    columns = [tuple(row.get(name, "") for row in rows) for name in names]
    return DataTable(source, Layout(",", names, list(range(1, len(rows) + 1)), columns), options.decimal)
