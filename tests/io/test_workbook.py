import zipfile

import pytest

from verify import InputError
from verify.io.tables import TableOptions
from verify.io.tables.reader import read_table
from verify.testing import compare

SCHEMAS = "http://schemas.openxmlformats.org"


def format_cell(reference, value):
    if value == "#DIV/0!":
        return f'<c r="{reference}" t="e"><v>{value}</v></c>'
    if isinstance(value, str):
        return f'<c r="{reference}" t="inlineStr"><is><t>{value}</t></is></c>'
    return f'<c r="{reference}"><v>{value}</v></c>'


def write_workbook(path, **sheets):
    """Write a minimal .xlsx file. Each sheet's rows start at cell B3."""
    entries = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    relation_type = f"{SCHEMAS}/officeDocument/2006/relationships"
    relations = "".join(
        f'<Relationship Id="{name}" Type="{relation_type}/worksheet" Target="worksheets/{name}.xml"/>'
        for name in sheets
    )
    root = f'<Relationship Id="root" Type="{relation_type}/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{relation_type}"><sheets>{entries}</sheets></workbook>'
        )
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{relations}</Relationships>")
        for name, rows in sheets.items():
            data = ""
            for number, row in enumerate(rows, 3):
                cells = (format_cell(f"{'BCDEF'[index]}{number}", value) for index, value in enumerate(row))
                data += f'<row r="{number}">{"".join(cells)}</row>'
            archive.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
    return path


def test_numeric_cells_keep_their_values_beside_decimal_commas(tmp_path):
    rows = [["Title"], ["plots", 2024], ["1,2", 1.234], ["3,4", 0.1 + 0.2], ["5,6", 1e-20], ["7,8", 5]]
    table = read_table(
        write_workbook(tmp_path / "t.xlsx", empty=[], notes=[["Read me"]], data=rows), ["2024"]
    )
    assert list(map(float, table.parse_numbers("2024"))) == [1.234, 0.1 + 0.2, 1e-20, 5]


def test_error_cell_is_reported_with_its_row_number(tmp_path):
    table = read_table(write_workbook(tmp_path / "t.xlsx", data=[["x"], [1], ["#DIV/0!"], [2]]))
    with pytest.raises(InputError, match="row 5, column 'x': the value is missing"):
        table.parse_numbers("x")


def test_several_sheets_require_option(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", first=[["x"], [1]], second=[["x"], [2]])
    with pytest.raises(InputError, match=r"'first', 'second'.*--sheet"):
        read_table(path)
    with pytest.raises(InputError, match="did you mean 'second'"):
        read_table(path, options=TableOptions(sheet="secnd"))
    assert read_table(path, options=TableOptions(sheet="second")).parse_numbers("x") == ["2"]


def test_corrupt_or_missing_workbook_is_refused(tmp_path):
    with pytest.raises(InputError, match="check the path"):
        read_table(tmp_path / "t.xlsx")
    (tmp_path / "t.xlsx").write_text("x\n1\n")
    with pytest.raises(InputError, match="as a workbook"):
        read_table(tmp_path / "t.xlsx")


def test_compare_reads_workbook_with_options(tmp_path):
    z = 1.959963984540054  # far from the bound, the interval is a1 -+ z
    rows = [["id", "a1", "lower", "upper"], ["a", 50, 50 - z, 50 + z], ["Total", 50, 0, 1]]
    path = write_workbook(tmp_path / "t.xlsx", data=rows)
    for policy, expected in [("skip", True), ("data", False)]:
        report = compare(
            path, "location(normal)", alpha=0.05, table_options=TableOptions(summary_rows=policy)
        )
        assert report.passed == expected
