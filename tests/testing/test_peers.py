"""Third-party implementations. Their errors are asserted only for the release in which they were observed."""

import runpy
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from verify import testing

EXAMPLES = Path(__file__).parents[2] / "examples"
SCIPY = runpy.run_path(EXAMPLES / "scipy_peers.py")["PEERS"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize(
    ("peer", "hard_suite"),
    [
        ("truncnorm", "tails"),
        ("truncate.iccdf", "tails"),
        ("truncate.icdf", "tails"),
        ("stdtrit", "tails"),
        ("gammainc", "shapes"),
        ("nctdtr", "tails"),
    ],
)
def test_scipy(peer, hard_suite):
    function, family, options = SCIPY[peer]
    assert testing.measure(function, family, rtol=1e-7, count=10, **options)
    report = testing.measure(function, family, suite=hard_suite, **options)
    assert len(report.outcomes) == 30
    if version("scipy") == "1.18.1":
        assert report.failures


@pytest.mark.filterwarnings("ignore::scipy.integrate.IntegrationWarning")
def test_astropy():
    pytest.importorskip("astropy")
    peer = runpy.run_path(str(EXAMPLES / "astropy_peer.py"))
    options = {"function": peer["kraft_burrows_nousek"], "family": peer["POSTERIOR"], "kind": "posterior"}
    assert testing.measure(**options, count=6, rtol=1e-6)
    reports = [testing.measure(**options, suite=suite, count=6) for suite in ("boundary", "tails")]
    assert all(len(report.outcomes) == 6 for report in reports)
    if version("astropy") == "8.0.3":
        assert all(report.failures for report in reports)


def test_pandas_with_its_index_column(run, tmp_path, make_implementation):
    pandas = pytest.importorskip("pandas")
    run("vectors", "student(5)", "--out", path := tmp_path / "cases.csv")
    cases = pandas.read_csv(path)
    cases["lower"], cases["upper"] = make_implementation("student(5)")(cases.a1, cases.a2, cases.alpha)
    cases.to_csv(path)
    assert run("compare", path).exit_code == 0


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs Rscript, from Debian's r-base-core")
def test_r(run, run_json, tmp_path):
    def run_rscript(*arguments):
        subprocess.run(["Rscript", *arguments], cwd=tmp_path, check=True, timeout=60)

    run("vectors", "location(normal)", "--out", tmp_path / "cases.csv")
    run_rscript(EXAMPLES / "interval.R", "cases.csv", "results.csv")
    assert run("compare", tmp_path / "results.csv").stdout == "Compared 30 rows: 30 passed, 0 failed.\n"
    run_rscript(
        "-e", 'd <- read.csv("results.csv"); d$upper[1:2] <- c(NA, Inf); write.csv2(d, "semicolons.csv")'
    )
    report = run_json("compare", tmp_path / "semicolons.csv")
    assert (report["compared"], [row["where"] for row in report["worst"]]) == (30, ["row 2", "row 3"])
