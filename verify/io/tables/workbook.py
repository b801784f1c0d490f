"""Read the records of a worksheet."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from verify.errors import InputError, format_value, make_unknown_name_error
from verify.io.tables.cells import AMBIGUOUS_NUMBER, is_number
from verify.io.tables.records import Record


def read_worksheet(path: str | Path, sheet_name: str | None) -> Iterator[Record]:
    """Yield the non-empty rows of the sheet `sheet_name`, or of the only visible sheet with numbers."""
    try:
        with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _select_sheet(workbook, sheet_name, format_value(path))
    except OSError as error:
        raise InputError(f"Cannot read {format_value(path)}: {error.strerror}; check the path.") from None
    except CalamineError as error:
        raise InputError(
            f"Cannot read {format_value(path)} as a workbook: {format_value(error)}; "
            "save it again as .xlsx, without a password, or as CSV."
        ) from None
    first_row_number = sheet.start[0] + 1 if sheet.start else 1
    rows = sheet.to_python(preserve_errors=True)
    for offset in range(len(rows)):
        if any(cells := tuple(map(_format_cell, rows[offset]))):
            yield Record(first_row_number + offset, cells)


def _select_sheet(workbook: CalamineWorkbook, sheet_name: str | None, source: str) -> CalamineSheet:
    if sheet_name is not None:
        if sheet_name not in workbook.sheet_names:
            raise make_unknown_name_error("sheet", sheet_name, workbook.sheet_names)
        return workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
    names = [entry.name for entry in workbook.sheets_metadata if entry.visible == SheetVisibleEnum.Visible]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    sheets = [sheet for sheet in sheets if _has_numbers(sheet)]
    if not sheets:
        raise InputError(
            f"{source} has no rows of numbers on any visible sheet; check that it is the right file."
        )
    if len(sheets) > 1:
        listing = ", ".join(format_value(sheet.name) for sheet in sheets[:20])
        raise InputError(f"{source} has {len(sheets)} sheets with data ({listing}); select one with --sheet.")
    return sheets[0]


def _has_numbers(sheet: CalamineSheet) -> bool:
    return bool(sheet.height) and any(
        is_number(_format_cell(value)) for row in sheet.iter_rows() for value in row
    )


def _format_cell(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float):
        text = repr(value).removesuffix(".0")
        # A fourth fractional digit prevents the point from being parsed as a thousands separator.
        return f"{text}0" if AMBIGUOUS_NUMBER.fullmatch(text) else text
    return str(value).strip()
