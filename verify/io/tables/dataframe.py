"""Read a table from a pandas or Polars DataFrame."""

from collections.abc import Iterable
from typing import Protocol, runtime_checkable

from verify.errors import InputError, format_value
from verify.io.tables.layout import Layout
from verify.io.tables.options import TableOptions
from verify.io.tables.table import DataTable

_SOURCE = "The DataFrame"


@runtime_checkable
class DataFrameLike(Protocol):
    @property
    def columns(self) -> Iterable[object]: ...

    def __getitem__(self, name: object) -> Iterable[object]: ...


def read_dataframe(frame: DataFrameLike, options: TableOptions) -> DataTable:
    """Return the columns of `frame` and the named levels of its index. Rows are numbered from 1."""
    names = list(frame.columns)
    if duplicates := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{_SOURCE} has several columns named {format_value(duplicates[0])}; keep one.")
    columns = {name: frame[name] for name in names}
    if (index := getattr(frame, "index", None)) is not None:
        columns |= {name: index.get_level_values(name) for name in index.names if name not in (None, *names)}
    cells = [tuple(str(value).strip() for value in column) for column in columns.values()]
    row_numbers = list(range(1, len(cells[0]) + 1)) if cells else []
    layout = Layout("\t", tuple(map(str, columns)), row_numbers, cells)
    return DataTable(_SOURCE, layout, options.decimal or ".")
