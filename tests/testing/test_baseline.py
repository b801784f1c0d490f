import json
import math
import warnings
from pathlib import Path
from xml.etree import ElementTree

import pytest

from verify import InputError, testing

FROZEN = Path(__file__).parent / "formats" / "baseline-1.json"
OPTIONS = {"family": "normal", "kind": "sf", "inputs": [[1], [7], [9]]}
RESULTS = "a1,alpha,lower,upper\n0.5,0.05,0,2.31746301732477\n0,0.1,0,0.597760126042478\n"


def compute_sf(x):
    return math.erfc(x / math.sqrt(2)) / 2


def compute_sf_by_subtraction(x):
    return 1 - compute_sf(-x)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "baseline.json"
    assert testing.measure(compute_sf_by_subtraction, **OPTIONS, baseline=path, update_baseline=True)
    return path


def test_known_failures_pass_and_the_file_is_unchanged(path):
    before = path.read_bytes()
    report = testing.measure(compute_sf_by_subtraction, **OPTIONS, baseline=path)
    assert (report.passed, len(report.failures), report.regressions, report.fixed) == (True, 2, [], [])
    assert path.read_bytes() == before


@pytest.mark.parametrize("x", [1, 7], ids=["new", "worse"])
def test_a_regression_fails_and_is_the_only_failure_shown(path, x):
    def compute_regressed(point):
        return compute_sf_by_subtraction(point) * (1.01 if point == x else 1)

    with pytest.raises(AssertionError, match="Regressions: 1") as error:
        testing.assert_matches(compute_regressed, **OPTIONS, baseline=path)
    assert f"x={x}.0" in str(error.value) and "x=9.0" not in str(error.value)


def test_a_fix_is_reported_and_passes_even_if_warnings_are_errors(path):
    with warnings.catch_warnings(record=True, action="error") as caught:
        testing.assert_matches(compute_sf, **OPTIONS, baseline=path)
    assert "Fixed since the baseline: 2" in str(caught[0].message)


def test_an_update_keeps_the_cases_that_did_not_run(path):
    testing.measure(compute_sf, "normal", kind="sf", inputs=[[7]], baseline=path, update_baseline=True)
    assert [entry["inputs"] for entry in json.loads(path.read_text())["failures"]] == [{"x": "9.0"}]


def test_an_entry_excuses_only_its_own_problem(path):
    assert not testing.measure(lambda x: 0.0, "logistic", kind="sf", inputs=[[9]], baseline=path)
    assert not testing.measure(
        lambda x: 0.0, "normal", kind="sf", inputs=[[9]], baseline=path, dtype="float32"
    )


def test_version_1_still_opens(run, tmp_path):
    assert testing.measure(compute_sf_by_subtraction, **OPTIONS, baseline=FROZEN)
    assert len(testing.measure(compute_sf, **OPTIONS, baseline=FROZEN).fixed) == 2
    (results := tmp_path / "results.csv").write_text(RESULTS)
    assert run("compare", results, "--family", "location(normal)", "--baseline", FROZEN).exit_code == 0


def test_the_command(run, tmp_path):
    (results := tmp_path / "results.csv").write_text(RESULTS)
    arguments = ("compare", results, "--family", "location(normal)", "--baseline", tmp_path / "known.json")
    assert "--update-baseline" in run(*arguments).stderr
    assert run(*arguments, "--update-baseline").exit_code == 0
    assert run(*arguments, "--junit", tmp_path / "known.json").exit_code == 2
    assert run(*arguments, "--junit", tmp_path / "report.xml").exit_code == 0
    assert len(ElementTree.parse(tmp_path / "report.xml").findall(".//skipped")) == 1
    results.write_text(RESULTS.replace("2.317", "2.318"))
    assert run(*arguments).exit_code == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"baseline_version": 2, "failures": []}', "reads version 1"),
        ('{"format_version": 1, "cases": []}', "'baseline_version' is missing"),
        ('{"baseline_version": 1, "failures": [3]}', "not a valid baseline"),
        ("<<<<<<< HEAD", "not a valid baseline"),
    ],
)
def test_an_invalid_file_is_refused_and_never_overwritten(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        testing.measure(compute_sf, **OPTIONS, baseline=path, update_baseline=True)
    assert path.read_text() == text
