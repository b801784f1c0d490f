"""The options that resolve what a table file leaves ambiguous."""

from dataclasses import dataclass
from typing import Literal

from verify.errors import InputError, format_value

type RowPolicy = Literal["skip", "data"]
ROW_POLICIES = ("skip", "data")


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """How to read a table. Where an option is None, the reader infers it or refuses an ambiguous file.

    Parameters
    ----------
    encoding : str
        The encoding of a text file, as Python names it.
    header : bool, optional
        Whether the table has a header row.
    decimal : {".", ","}, optional
        The decimal mark.
    comment_rows : {"skip", "data"}, optional
        How to treat a line that starts with ``#`` and has the shape of a data row.
    summary_rows : {"skip", "data"}, optional
        How to treat a row with a label such as ``Total`` or ``Mean``.
    sheet : str, optional
        The name of a worksheet.

    Raises
    ------
    InputError
        If an option has none of the values above.

    Examples
    --------
    >>> TableOptions(encoding="cp1252", header=True).encoding
    'cp1252'
    """

    encoding: str = "utf-8"
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    comment_rows: RowPolicy | None = None
    summary_rows: RowPolicy | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, choices in (
            ("header", (True, False)),
            ("decimal", (".", ",")),
            ("comment_rows", ROW_POLICIES),
            ("summary_rows", ROW_POLICIES),
        ):
            if (value := getattr(self, name)) not in (*choices, None):
                raise InputError(
                    f"{name} must be {choices[0]!r}, {choices[1]!r} or None, not {format_value(value)}."
                )


DEFAULT_OPTIONS = TableOptions()
