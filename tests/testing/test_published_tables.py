import re

import numpy as np
import pytest

from verify import InputError, testing
from verify.errors import make_unknown_name_error

NORMAL = "location(normal)"
OPTIONS = ("--family", NORMAL, "--alpha", 0.05)
A1 = np.arange(-3, 12, 0.5)


@pytest.fixture
def table(make_implementation):
    return np.c_[A1, *make_implementation(NORMAL)(A1, 1, 0.05)]


def write_table(directory, table, number_format, header="a1,lower,upper"):
    path = directory / "table.csv"
    np.savetxt(path, table, fmt=number_format, delimiter=",", header=header, comments="")
    return path


@pytest.mark.parametrize(("number_format", "option"), [("%.2f", "--atol 0.005"), ("%.4g", "--rtol 0.0005")])
def test_rounding_is_recognised_and_the_named_option_passes(run, tmp_path, table, number_format, option):
    path = write_table(tmp_path, table, number_format)
    result = run("compare", path, *OPTIONS)
    assert result.exit_code == 1 and re.search(f"within the rounding .* give {option}.\n", result.stdout)
    assert run("compare", path, *OPTIONS, *option.split()).exit_code == 0


@pytest.mark.parametrize(("row", "column", "change"), [(3, 2, 0.012), (0, 1, 0.01), (3, 2, np.inf)])
def test_a_wrong_last_digit_is_not_called_rounding(run, tmp_path, table, row, column, change):
    table[row, column] += change
    assert "rounding" not in run("compare", write_table(tmp_path, table, "%.2f"), *OPTIONS).stdout


def test_columns_are_renamed_below_a_title(run, tmp_path, table):
    path = write_table(tmp_path, table, "%.17g", header="Tabelle 3\nWert y,von,bis (p=95%)")
    renames = ["Wert y=a1", "VON = lower", "bis (p=95%)=upper"]
    assert '--rename "NAME=a1"' in run("compare", path, *OPTIONS).stderr
    assert run("compare", path, *OPTIONS, *(f"--rename={text}" for text in renames)).exit_code == 0


@pytest.mark.parametrize(
    ("rename", "message"),
    [("a1", "OLD=NEW"), ("y=a2", "no column 'y'"), ("lower=upper", "several columns named 'upper'")],
)
def test_a_bad_rename(run, tmp_path, table, rename, message):
    result = run("compare", write_table(tmp_path, table, "%.17g"), *OPTIONS, "--rename", rename)
    assert result.exit_code == 2 and message in result.stderr


def test_a_dataframe(table):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(table, columns=["y", "lower", "upper"]).convert_dtypes()
    options = {"family": NORMAL, "alpha": 0.05, "rename": {"y": "a1"}}
    assert testing.compare(frame, **options) and testing.compare(frame.set_index("y"), **options)
    assert "--atol 0.0005" in testing.compare(frame.round(3), **options).text()
    frame.loc[4, "upper"] = pandas.NA
    assert [failure.label for failure in testing.compare(frame, **options).failures] == ["row 5"]
    with pytest.raises(InputError, match="no rows"):
        testing.compare(frame[:0], **options)
    with pytest.raises(InputError, match="a path or a DataFrame"):
        testing.compare(table, **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("lognormal", False), ("halfnormal", False), ("loggamma", False), ("nromal", True), ("Gama", True)],
)
def test_only_a_close_name_is_suggested(name, expected):
    assert ("did you mean" in str(make_unknown_name_error("name", name, ["normal", "gamma"]))) == expected
