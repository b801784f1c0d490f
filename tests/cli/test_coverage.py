import csv
import os
import re
import subprocess
import sys

import pytest

import verify

NORMAL = ["coverage", "location(normal)", "--alpha", "0.05"]


def test_a_point_and_a_minimum(run_json):
    assert run_json(*NORMAL, "--tau", "3", "--digits", "20")["coverage"] == "0.92978093909594772440"
    report = run_json(*NORMAL, "--min")
    assert float(report["minimum"][0]) <= 0.927380924383 <= float(report["minimum"][1])
    assert run_json(*NORMAL, "--min", "--spending", "upper-limit")["tau"] == "inf"


def test_doubles_show_only_the_digits_that_they_have(run_json):
    report = run_json("coverage", "normal_quantile(10, 1.2)", "--alpha", "0.05", "--tau", "2")
    assert (report["coverage"], report["digits"], report["verdict"]) == ("0.949980097933", 12, "checked")


def test_the_minimum_and_the_length_follow_digits(run_json):
    report = run_json(*NORMAL, "--min", "--spending", "band-lower", "--digits", "30")
    assert report["minimum"] == ["0." + "904761" * 5, "0." + "904761" * 4 + "904762"]  # 19/21
    assert report["digits"] == 30
    # Far from the bound, the interval has the classical length 2 * 1.95996...
    assert run_json(*NORMAL, "--tau", "40", "--length", "--digits", "20")["length"] == "3.9199279690801084710"


@pytest.mark.parametrize(
    ("arguments", "reached"),
    [
        (
            ["student(5)", "--tau", "2", "--digits", "60", "--budget", "30"],
            r"with \d\d of the 60 digits.*0.944432811",
        ),
        (
            ["location(normal)", "--tau", "2", "--length", "--digits", "60", "--budget", "150"],
            "of the 60 digits",
        ),
        (["location(cauchy)", "--min", "--digits", "40", "--budget", "2"], r"with \d of the 40 digits"),
    ],
)
def test_too_many_digits_for_the_budget_exits_3(run, arguments, reached):
    result = run("coverage", "--alpha", "0.05", *arguments)
    assert result.exit_code == 3
    assert re.search(f"{reached}.*--budget", result.stderr)


def test_a_plot_with_two_bounds_omits_the_bound_of_theorem_1(run_json):
    assert run_json(*NORMAL, "--tau", "1", "--tau-max", "3")["tau_max"] == "3"
    curve = verify.coverage_curve("location(normal)", [0, 1], alpha=0.05, tau_max=3)
    labels = [line.get_label() for line in verify.plot_coverage([curve]).axes[0].lines]
    assert labels == ["equal-tails", "1 - alpha"]


def test_a_curve_as_csv_and_plot(run, tmp_path):
    table = tmp_path / "curve.csv"
    plot_path = tmp_path / "curve.png"
    options = ["--spending", "equal-tails", "--spending", "-p*alpha + alpha", "--length", "--csv", table]
    assert run(*NORMAL, "--tau", "0:3:4", *options, "--plot", plot_path).exit_code == 0
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [row["tau"] for row in rows] == ["0", "1", "2", "3"] * 2
    assert rows[3]["coverage"] == "0.929780939095948"
    assert rows[4]["spending"].startswith("'-")  # or a spreadsheet would run it
    assert plot_path.read_bytes().startswith(b"\x89PNG")


def test_a_length_is_not_labelled_certified(run_json):
    row = run_json(*NORMAL, "--tau", "3", "--length")
    assert (row["verdict"], row["coverage_verdict"]) == ("checked", "certified")


def test_a_plot_ignores_an_invalid_matplotlib_backend(tmp_path):
    script = "from verify.outputs.plots import create_figure\n"
    script += "with create_figure('plot.png') as figure: figure.subplots()"
    environment = os.environ | {"MPLBACKEND": "no-such-backend"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_an_exhausted_budget_exits_3_with_its_enclosure(run):
    result = run("coverage", "location(cauchy)", "--alpha", "0.2", "--min", "--budget", "4")
    assert result.exit_code == 3
    assert "[0.7" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tau", "-1"], "0 or more"),
        (["--tau", "3:1"], "FROM below TO"),
        ([], "--tau T"),
        (["--tau", "4", "--tau-max", "3"], "at most tau_max = 3"),
        (["--min", "--tau-max", "-1"], "tau_max"),
        (["--min", "--tau-max", "3", "--spending", "band-lower"], "one bound only"),
        (["--tau", "1", "--min"], "not both"),
        (["--tau", "1", "--spending", "2*alpha"], "within [0, alpha]"),
        (["--min", "--spending", "alpha*(1 + t/100)"], "within [0, alpha]"),
        (["--tau", "1", "--simulate", "0"], "draws"),
        (["--tau", "1", "--plot", "curve.txt"], ".png"),
        (["--tau", "0:1e400:3", "--plot", "curve.png"], "above 1e300"),
    ],
)
def test_bad_input_preserves_the_output_file(run, tmp_path, options, message):
    table = tmp_path / "old.csv"
    table.write_text("kept")
    result = run(*NORMAL, *options, "--csv", table)
    assert (result.exit_code, table.read_text()) == (2, "kept")
    assert message in result.stderr
