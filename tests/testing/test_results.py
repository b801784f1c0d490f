import csv
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from verify import testing

NORMAL = "location(normal)"
FROZEN = Path(__file__).parent / "formats"


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def write_rows(path, rows, **dialect):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def add_results(rows, function):
    for row in rows:
        ends = function(*(float(row[name]) for name in ("a1", "a2", "alpha")))
        row["lower"], row["upper"] = (f"{end:.15g}" for end in ends)
    return rows


@pytest.fixture
def rows(run, make_implementation):
    return add_results(
        list(csv.DictReader(run("vectors", NORMAL).stdout.splitlines())), make_implementation(NORMAL)
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "results.csv"


def test_the_round_trip(run, path, make_implementation):
    family = "scale(f(3, 12))"
    assert run("vectors", family, "--suite", "ordinary", "--out", path).exit_code == 0
    assert path.read_text().startswith("format_version,kind,family,spending,case,a1,a2,alpha\n1,interval,")
    result = run("compare", write_rows(path, add_results(read_rows(path), make_implementation(family))))
    assert (result.exit_code, result.stdout) == (0, "Compared 30 rows: 30 passed, 0 failed.\n")


def test_a_mistake_is_reported_in_every_form(run, run_json, rows, path, tmp_path, make_implementation):
    write_rows(path, rows[:20] + add_results(rows[20:], make_implementation(NORMAL, "min-for-max")))
    result = run("compare", path, "--worst", 2, "--junit", tmp_path / "j.xml", "--plot", tmp_path / "e.png")
    assert result.exit_code == 1
    assert "20 passed, 10 failed" in result.stdout and "min for max" in result.stdout
    assert len(re.findall(r"^row (2[2-9]|3[01]): a1=", result.stdout, re.M)) == 2
    report = run_json("compare", path)
    assert (report["compared"], report["failed"], report["mistakes"][0]["name"]) == (30, 10, "min-for-max")
    cases = ElementTree.parse(tmp_path / "j.xml").findall(".//testcase")
    assert [case.find("failure") is not None for case in cases] == [False] * 20 + [True] * 10
    assert (tmp_path / "e.png").read_bytes().startswith(b"\x89PNG")
    assert [len(line.get_xdata()) for line in testing.compare(path).plot().axes[0].lines] == [20, 10]
    with pytest.raises(AssertionError, match=re.escape(re.search("upper: got .*", result.stdout)[0])):
        exec(re.search("reproduce: (.*)", result.stdout)[1])


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        lambda text: text.replace(",", "\t"),
        lambda text: text.upper(),
        lambda text: "My results, second run\n\n" + text.replace("\n", "\n\n,,,\n"),
        lambda text: "".join(",".join(line.split(",")[::-1]) + "\n" for line in text.splitlines()),
        lambda text: "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines())),
        lambda text: re.sub(r"(?m)^1,", "1.0,", text),
    ],
)
def test_file_variants_give_the_same_report(run_json, rows, path, transform):
    rows[3]["upper"] = "9.5"
    clean = run_json("compare", write_rows(path, rows))
    path.write_bytes(transform(path.read_text()).encode())
    saved = run_json("compare", path)
    assert (saved["compared"], saved["failed"]) == (30, 1)
    assert all(saved["worst"][0][part] == clean["worst"][0][part] for part in ("inputs", "got", "expected"))


@pytest.mark.parametrize("cell", ["", "NA", "NaN", "Inf", "-Inf", "#NUM!", "1e999"])
def test_a_missing_result_is_a_failure(run, rows, path, tmp_path, cell):
    rows[0]["upper"] = cell
    result = run("compare", write_rows(path, rows), "--atol", 1e300)
    assert result.exit_code == 1 and "29 passed, 1 failed" in result.stdout


def test_a_users_own_rows(run, path):
    path.write_text(f"a1,lower,upper\n0,0,{stats.norm.isf(0.05)}\n")
    result = run("compare", path, "--family", NORMAL, "--alpha", 0.1)
    assert result.exit_code == 0 and "no column a2" in result.stdout
    assert run("compare", path, "--family", "student(3)", "--alpha", 0.1).exit_code == 1
    assert "--family" in run("compare", path, "--alpha", 0.1).stderr


def test_a_tight_tolerance_allows_for_15_digits_but_not_14(run, path):
    for digits, status in ((15, 0), (14, 1)):
        path.write_text(f"probability,quantile\n0.96875,{stats.norm.ppf(0.96875):.{digits}g}\n")
        assert (
            run("compare", path, "--family", "normal", "--kind", "quantile", "--ulps", 1).exit_code == status
        )


@pytest.mark.parametrize("relative_error", [0, 1.5e-11, 1e-10, 0.5, np.nan])
def test_a_long_file_gets_the_verdicts_that_certified_references_give(
    path, make_implementation, relative_error
):
    random = np.random.default_rng(1)
    a1 = np.r_[random.uniform(-3, 5, 400), 1.6683911939 + 1e-11 * np.arange(20)]
    lower, upper = make_implementation(NORMAL)(a1, 1, 0.05)
    upper[::7] *= 1 + relative_error
    lower[-1] = 0 if relative_error else lower[-1]
    np.savetxt(path, np.c_[a1, lower, upper], delimiter=",", header="a1,lower,upper")
    screened, full = (testing.compare(path, NORMAL, alpha=0.05, certify=certify) for certify in (False, True))
    assert [outcome.passed for outcome in screened.outcomes] == [outcome.passed for outcome in full.outcomes]
    assert sorted(screened.text(worst=100).splitlines()) == sorted(full.text(worst=100).splitlines())
    assert len(screened.failures) == (61 if relative_error else 0)
    assert screened.as_json()["certified"] == full.as_json()["certified"] == 420
    assert sum(outcome.digits is not None for outcome in screened.outcomes) < 150
    assert all(outcome.digits for outcome in full.outcomes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a1": "abc"}, "row 3, column 'a1': 'abc' is not a number"),
        ({"upper": "2.5x"}, "row 3, column 'upper'"),
        ({"a2": "NA"}, "row 3, column 'a2': an input is missing"),
        ({"alpha": "95"}, "row 3: alpha must lie"),
        ({"family": "location(nromal)"}, "row 3: Unknown distribution"),
        ({"family": ""}, "row 3: the column 'family' is empty"),
        ({"format_version": "2"}, "the file has format version '2'"),
    ],
)
def test_a_bad_cell_is_named(run, rows, path, change, message):
    rows[1] |= change
    result = run("compare", write_rows(path, rows))
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("name", ["a1", "a2", "alpha", "lower", "upper", "family"])
def test_a_missing_column_is_named(run, rows, path, name):
    result = run("compare", write_rows(path, [{key: row[key] for key in row if key != name} for row in rows]))
    assert result.exit_code == 2 and f"no column '{name}'" in result.stderr


@pytest.mark.parametrize("text", ["", "a1,a2,alpha,lower,upper\n\n,,,,\n"])
def test_a_file_with_no_rows_never_passes(run, path, text):
    path.write_text(text)
    assert run("compare", path, "--family", NORMAL).exit_code == 2


def test_options_may_not_contradict_or_overwrite_the_file(run, rows, path):
    before = write_rows(path, rows).read_text()
    assert run("compare", path, "--family", "Location( normal )").exit_code == 0
    for options in (("--family", "student(3)"), ("--alpha", 0.1), ("--junit", path)):
        assert run("compare", path, *options).exit_code == 2
    assert run("vectors", "location(nromal)", "--out", path).exit_code == 2
    assert path.read_text() == before


def test_a_spending_function_is_escaped_and_round_trips(run, path):
    run("vectors", NORMAL, "--spending", "-alpha/2 + alpha", "--count", 3, "--digits", 17, "--out", path)
    assert read_rows(path)[0]["spending"].startswith("'")
    path.write_text(path.read_text().replace("_reference", ""))
    assert run("compare", path).exit_code == 0


def test_references_agree_with_scipy_and_json_round_trips(run, run_json, tmp_path):
    arguments = "vectors", "gamma(shape)", "--kind", "cdf", "--digits", 30, "--count", 5
    run(*arguments, "--out", path := tmp_path / "cases.json")
    content = json.loads(path.read_text())
    assert content == run_json(*arguments)
    for case in content["cases"]:
        case["cdf"] = stats.gamma.cdf(float(case["x"]), float(case["shape"]))
        assert float(case["cdf_reference"]) == pytest.approx(case["cdf"], rel=1e-13)
        assert len(case["cdf_reference"].lstrip("0.")) == 30
    path.write_text(json.dumps(content))
    assert run("compare", path).exit_code == 0
    for text, message in (
        (json.dumps(content | {"format_version": 2}), "version '2'"),
        ("{", "JSON"),
        ("3", "list"),
    ):
        path.write_text(text)
        assert message in run("compare", path).stderr


@pytest.mark.parametrize(("name", "count"), [("results-1.csv", 12), ("results-1.json", 3)])
def test_results_of_format_1_still_open(run_json, name, count):
    """These files are frozen. Their results came from SciPy."""
    report = run_json("compare", FROZEN / name)
    assert (report["passed"], report["compared"]) == (True, count)


def test_vectors_of_format_1_still_open(run, path, make_implementation):
    rows = add_results(read_rows(FROZEN / "vectors-1.csv"), make_implementation(NORMAL))
    assert run("compare", write_rows(path, rows)).exit_code == 0
    assert (
        run("vectors", NORMAL, "--count", 5, "--digits", 20).stdout == (FROZEN / "vectors-1.csv").read_text()
    )
