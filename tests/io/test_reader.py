import contextlib
import csv
import io
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from verify import InputError, limits
from verify.cli.interval_samples import read_samples
from verify.io.tables import TableOptions
from verify.io.tables.reader import read_table
from verify.io.tables.writer import write_table


@contextlib.contextmanager
def save_file(content):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "t.csv")
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        yield path


def read_values(content, name=None, **options):
    with save_file(content) as path:
        samples = read_samples(path, [name] if name else [], None, TableOptions(**options))
        return [float(text) for text in samples.columns[0]]


@pytest.mark.parametrize(
    "content",
    [
        "1.5\n-2\n3.25",
        "x\n1.5\n-2\n3.25\n",
        "\ufeffx\r\n1.5\r\n\r\n-2\r\n3.25\r\n",
        "x\r1.5\r-2\r3.25\r",
        "x\n1,5\n-2\n3,25\n",
        "x\n1,5\n-2,0\n3,25\n",
        'x\n"1,5"\n-2\n"3,25"\n',
        '"1,5"\n-2\n"3,25"\n',
        "Run 3, May 2020\n\nWeight, kg\n1.5\n\u22122\n3.25\n",
        '"","x"\n"1",1.5\n"2",-2\n"3",3.25\n',
        '"";"x"\n"1";1,5\n"2";-2\n"3";3,25\n',
        '"x"\n"1" 1.5\n"2" -2\n"3" 3.25\n',
        '"x"\n"1",1.5\n"2",-2\n"3",3.25\n',
        ",0\n0,1.5\n1,-2\n2,3.25\n",
        "Unnamed: 0,x\n0,1.5\n1,-2\n2,3.25\n",
        "site\tx\nA, north\t1.5\nB\t-2\nC\t3.25\n",
        "sep=;\nsite;x;\nA;1,5;\n;;\nB;-2;\nC;3,25;\n",
        "# x\n1.5e+00\n# a remark\n-2.\n+.325D1\n",
        "Gr\xf6\xdfe\n1.5\n-2\n3.25\n",
        "a,1.5\nb,-2\nc,3.25\n",
        "north,1.5\nsouth,-2\neast,3.25\n",
        "x\nfirst 1.5\nsecond -2\nthird 3.25\n",
        "x\nfirst\t1.5\nsecond\t-2\nthird\t3.25\n",
        "x\n1 1.5\n2 -2\n3 3.25\n",
        "id,x\na,1.5,\nb,-2,\nc,3.25,\n",
        "### run 3, 2024\nx\n#units: kg\n1.5\n###\n-2\n3.25\n## end\n",
        'id,x\na,1.5\n# see,"notes\nb,-2\n# on the 5" disk\nc,3.25\n',
        'id,x\n"# 1",1.5\n"# 2",-2\nc,3.25\n',
        "=====\nx\n-----\n1.5\n-2\n3.25\n-----\n",
        "| id | x |\n|:--|--:|\n| a | 1.5 |\n| b | -2 |\n| c | 3.25 |\n",
        "+----+---+\n| id | x |\n+----+---+\n| a | 1.5 |\n+----+---+\n| b | -2 |\n| c | 3.25 |\n+----+---+\n",
        "```csv\nid,x\na,1.5\nb,-2\nc,3.25\n```\n",
        "id,x\nl,1.5\nm,-2\nn,3.25\n",
        "id,x\nAnn,1.5\nMax,-2\nZoe,3.25\n",
    ],
)
def test_the_only_column_of_numbers_is_found(content):
    assert read_values(content) == [1.5, -2, 3.25]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Title\nYear,2020\n\nid, Net Weight\n1, 1.5\n2, -2\n", "net_weight"),
        ("1;1,5\n2;-2\n", "2"),
        ("id  x\n 1  1.5\n 2 -2\n", "x"),
        ("# id x\n1 1.5\n2 -2\n", "x"),
        ("site,2023,2024\na,7,1.5\nb,8,-2\n", "2024"),
        ("Yields,,\nsite,2023,2024\na,7,1.5\nb,8,-2\n", "2024"),
        ("dose,0.5,05\na,1.5,7\nb,-2,8\n", "0.5"),
        ("0\n1.5\n-2\n", "0"),
        ("id,x\n2,1.5\n3,-2\n", "2"),
        ("x\tz\nfirst\t1.5\t7\nsecond\t-2\t8\n", "x"),
        ("x\nfirst 1.5\nsecond -2\n", "x"),
        ("x\nfirst\t1.5\nsecond\t-2\n", "x"),
        ("### counts\nrun   x\n----  ----\n1     1.5\n2     -2\n", "x"),
        ("#,x\n1,1.5\n2,-2\n", "x"),
        ("#x,y\n1.5,1\n-2,2\n", "x"),
        ("x,X\n1,1.5\n2,-2\n", "X"),
        ('note,x\n"two\nlines",1.5\n,-2\n', "x"),
    ],
)
def test_a_column_is_chosen_by_name_or_number(content, name):
    assert read_values(content, name) == [1.5, -2]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("x;y\n1,234;1\n", 1.234),
        ('x,y\n"1,234",1\n', 1234),
        ("x\ty\n1,234\t0,05\n", 1.234),
        ('x,plots\n1.234,"1,2"\n2.345,"3,4"\n', 1.234),
        ("x\tplots\n1.234\t1,2\n2.345\tA\n", 1.234),
        ("x;y\n1.234;1\n0,5;1\n", 1234),
        ("x;y\n1.234;0.5\n", 1.234),
        ("x;y\n1.234;0,5\n0.5;1\n", 1.234),
        ("x\n1.234\n", 1.234),
        ("x\n0,234\n", 0.234),
        ("x;y\n1\u00a0234,5;1\n", 1234.5),
        ("x\ty\n1,234,567\t1\n", 1234567),
    ],
)
def test_the_separator_and_the_other_cells_determine_the_decimal_mark(content, value):
    assert read_values(content, "x")[0] == value


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("x\ty\n1,234\t1\n", "x", "row 2, column 'x': '1,234' could be 1234 or 1.234"),
        ("x\n1,234\n", None, "could be 1234 or 1.234"),
        ("x;y\n1.234;1\n", "x", "could be 1.234 or 1234"),
        ("1,5\n2,5\n", None, "2 columns of numbers.*decimal marks"),
        ("a,b\n1,5\n2\n3,5\n", None, "2 columns of numbers"),
        ("x\n1\n\nNA\n", None, "row 4, column 'x': the value is missing"),
        ('x\n1\n""\n2\n', None, "row 3, column 'x': the value is missing"),
        ("NA\n1\n", None, "row 1, column 1: the value is missing"),
        ("1.2x\n1\n", None, "row 1, column 1: '1.2x' is not"),
        ("x\noops\n1\n", "x", "row 2, column 'x': 'oops' is not"),
        ("x\n1\nInf\n", None, "row 3.*not a finite number"),
        ("x\n1\n\x1b[2J\n", None, r"'\\x1b\[2J' is not"),
        ("x,y\n1,2\n1,2,5\n", "y", "row 3: it has 3 cells"),
        ('x,y\n1,"2\n3,4\n', "x", "row 2: a quote is never closed"),
        ("x,x\n1,2\n", "x", "2 columns named 'x'"),
        ("a,b\n1,2\n", "x", "no column 'x'; its columns are 'a', 'b'"),
        (b"Gr\xf6\xdfe\n1.5\n", None, "not UTF-8.*--encoding"),
        ("x\ty\n1,234\t0.5\n", "x", "could be 1234 or 1.234.*--decimal"),
        ("x;y\n1.234;0,5\n", "x", "could be 1.234 or 1234.*--decimal"),
        ("x\tplots\n1.234\t1,2\n", "x", "--decimal"),
        ("x\tplots\n1,234\t1,2\n", "x", "--decimal"),
        ('x,alpha\n1.234,"0,05"\n', "x", "--decimal"),
        ("id,y\na,1,5\nb,2,3\n", "y", "row 2: it has 3 cells"),
        ("x\nabout 1.25\n2\n3\n", None, "row 2, column 'x': 'about 1.25' is not"),
        ("x\n< 5\n> 3\n", "x", "row 2"),
        ("x\n1 234\n2 345\n", "x", "row number or separate thousands"),
        ("x\n1\n---\n2\n", "x", "row 3.*is not"),
        ("x\n1\n#N/A\n2\n", "x", "row 3.*missing"),
        ("", None, "no rows"),
        ("x\n", None, "no rows"),
        ("x\n1\n".encode("utf-16"), None, "not UTF-8"),
    ],
)
def test_error_names_cause_and_location(content, name, message):
    with pytest.raises(InputError, match=message):
        read_values(content, name)


@pytest.mark.parametrize(
    ("content", "name", "first_value"),
    [
        ("0\n1.5\n-2\n", None, 0),
        ("2024\n1.5\n-2\n", None, 2024),
        ("Yields\n\n2024\n1.5\n-2\n", None, 2024),
        ("# exported\n0\n1.5\n-2\n", None, 0),
        ("0,1\n7,1.5\n8,-2\n", "2", 1),
        ("site,2023,2024\na,7,1.5\nb,8,-2\n", "3", 2024),
        (",yield,yield\nsite,2023,2024\na,7,1.5\nb,8,-2\n", "3", 2024),
        ("site,0.1,0.5\na,7,1.5\nb,8,-2\n", "3", 0.5),
        ("site,12\na,1.5\nb,-2\n", None, 12),
        ("id,12\n1,1.5\n2,-2\n", "2", 12),
        (",10,20\na,7,1.5\nb,8,-2\n", "3", 20),
        ("10,20\n7.5,1.5\n8.5,-2\n", "2", 20),
    ],
)
def test_numeric_header_requires_option(content, name, first_value):
    with pytest.raises(InputError, match="--header or --no-header"):
        read_values(content, name)
    assert read_values(content, name, header=True) == [1.5, -2]
    assert read_values(content, name, header=False) == [first_value, 1.5, -2]


@pytest.mark.parametrize(
    ("content", "option"),
    [
        *(
            (f"id,x\na,1.5\nb,-2\n{label},-0.5\n", "summary_rows")
            for label in (
                "Total",
                "TOTAL:",
                "Grand total",
                "Mean",
                "Average (n=2)",
                "Summe",
                "Median",
                "SD",
                "",
            )
        ),
        ("x;id\n1,5;a\n-2;b\n-0,5;Total\n", "summary_rows"),
        ("id,x\n1,1.5\n2,-2\nTotal,-0.5\n", "summary_rows"),
        ("id,x\na,1.5\nb,-2\n# 3,-0.5\n", "comment_rows"),
        ("id,x\na,1.5\nb,-2\n#c,-0.5\n", "comment_rows"),
        ("id x\na 1.5\nb -2\n#3 -0.5\n", "comment_rows"),
    ],
)
def test_summary_or_commented_row_requires_option(content, option):
    with pytest.raises(InputError, match=f"row 4: .*--{option.replace('_', '-')} skip"):
        read_values(content, "x")
    assert read_values(content, "x", **{option: "skip"}) == [1.5, -2]
    assert read_values(content, "x", **{option: "data"}) == [1.5, -2, -0.5]


def test_subtotals_and_closing_statistics_are_skipped():
    content = "id,x\na,1.5\nSubtotal,1.5\nb,-2\nMean,-0.25\nSD,2.47\nn,2\n"
    assert read_values(content, summary_rows="skip") == [1.5, -2]


def test_commented_value_in_single_column_requires_option():
    with pytest.raises(InputError, match=r"row 3: .*--comment-rows"):
        read_values("x\n1.5\n# 99\n-2\n")


def test_decimal_option_applies_to_every_cell():
    assert read_values("x;y\n1.234;1\n", "x", decimal=",") == [1234]
    assert read_values("x;y\n1.234;1\n", "x", decimal=".") == [1.234]
    with pytest.raises(InputError, match=r"row 3.*like -0,05"):
        read_values("x;y\n1.234;1\n0.5;1\n", "x", decimal=",")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_encoding_option_keeps_labels_distinct(encoding):
    with save_file("lot,y\nA-\xe9,1\nA-\xe8,2\nA-\xe9,3\n".encode(encoding)) as path:
        assert read_samples(path, ["y"], "lot", TableOptions(encoding=encoding)).columns == [
            ["1", "3"],
            ["2"],
        ]


@pytest.mark.parametrize(
    "options", [{"encoding": "nope"}, {"encoding": "hex"}, {"decimal": ";"}, {"sheet": "a"}]
)
def test_invalid_option_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        read_values("x\n1\n", **options)


def test_a_missing_file_and_too_many_rows_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_values("1\n2\n3\n")


def test_digits_are_kept_and_results_may_be_missing_or_infinite():
    with save_file("x,y\n0.12345678901234567890123,NA\n1,-Inf\n2,#NUM!\n3\n") as path:
        table = read_table(path)
    assert table.parse_numbers("x")[0] == "0.12345678901234567890123"
    assert table.parse_numbers("y", finite=False) == ["nan", "-inf", "nan", "nan"]


def test_written_formula_is_escaped_and_round_trips(tmp_path):
    texts = ["=1+1", "-p+alpha", "@a", "+b", "'=c", "f(3, 12)"]
    write_table(tmp_path / "t.csv", ["text", "x"], [[text, "-1.5"] for text in texts])
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))[1:]
    assert all(text[0] not in "=+-@" and number == "-1.5" for text, number in rows)
    assert read_table(tmp_path / "t.csv").get_texts("text") == texts


@settings(max_examples=150)
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "\ufeff", "Results; run 3, final\n\n"]),
    note=st.text("ab ,;\t\"'\n1.", max_size=8),
)
def test_numbers_round_trip_in_every_dialect(values, separator, mark, quoting, ending, title, note):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerow(["Note", "X", "Alpha"])
    writer.writerows([note, repr(value).replace(".", mark), f"0{mark}05"] for value in values)
    assert read_values(title + file.getvalue(), "x") == values


TOKENS = [
    *'0123456789,;\t .-+eE"\n\r#|x',
    "NA",
    "Inf",
    "sep=",
    "--",
    "Total",
    "\ufeff",
    "\u00a0",
    "\u0663",
    "\u00b2",
]


@settings(max_examples=400)
@given(
    st.binary(max_size=40) | st.lists(st.sampled_from(TOKENS), max_size=40).map("".join),
    st.sampled_from([None, "x", "1", "2"]),
)
def test_any_file_gives_finite_numbers_or_a_printable_error(content, name):
    with save_file(content) as path:
        try:
            numbers = read_samples(path, [name] if name else [], None, TableOptions()).columns[0]
        except InputError as error:
            assert str(error).isprintable()
        else:
            assert numbers
            assert all(text.isascii() and Decimal(text.partition("e")[0]).is_finite() for text in numbers)
