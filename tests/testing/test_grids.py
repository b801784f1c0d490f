import math
import runpy
from importlib.metadata import version
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import special, stats

from verify import InputError, testing

PLANTED_FAULTS = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "planted_faults.py"))


def list_inputs(family, **options):
    return np.array([case.inputs for case in testing.cases(family, **options)])


def test_planted_faults_are_caught_and_correct_code_passes():
    run_experiment = PLANTED_FAULTS["run_experiment"]
    options = {"families": ["weibull(shape)"], "kinds": ["logcdf", "ppf"]}
    false_failures, missed = run_experiment(1, **options)
    assert not false_failures and len(missed) <= 10
    assert len(run_experiment(1, suite="ordinary", **options)[1]) > 100


@pytest.mark.parametrize("seed", [0, 5])
def test_every_half_decade_and_decade_has_a_shape(seed):
    exponents = np.log10(list_inputs("pareto(shape)", kind="isf", suite="decades", seed=seed)[:, 1])
    assert np.histogram(exponents, [*np.arange(-3, 4, 0.5), *range(4, 13)])[0].min() >= 5


def test_a_student_cdf_that_cancels_next_to_the_centre_is_found():
    def compute_cdf(x, df):
        if df == 1 and abs(x) < 1:  # through x^2, which is lost next to 1
            return 0.5 + math.copysign(math.acos(1 / math.sqrt(1 + x * x)), x) / math.pi
        return special.stdtr(df, x)

    def find_central_failures(function):
        report = testing.measure(function, "student_t(df)", kind="cdf", suite="special")
        return [
            failure for failure in report.failures if failure.inputs[1] == 1 and abs(failure.inputs[0]) < 1e-4
        ]

    assert find_central_failures(compute_cdf)
    if version("scipy") == "1.18.1":
        assert find_central_failures(lambda x, df: special.stdtr(df, x))


def test_large_counts_meet_large_backgrounds():
    _, counts, backgrounds = list_inputs(
        "poisson_signal(count, background)", kind="posterior", suite="extremes", count=25
    ).T
    assert np.any((counts >= 1e4) & (backgrounds >= counts / 2) & (backgrounds <= 2 * counts))


def test_free_bounds_reach_both_tails_and_narrow_windows():
    def compute_cdf(x, low, high):
        with mpmath.workdps(60):
            below = mpmath.ncdf(low)
            return float((mpmath.ncdf(min(max(x, low), high)) - below) / (mpmath.ncdf(high) - below))

    options = {"family": "truncated(normal, low, high)", "kind": "cdf", "suite": "truncation"}
    _, low, high = list_inputs(**options).T
    assert low.max() > 38 and high.min() < -38 and (high - low).min() < 1e-8
    testing.assert_matches(compute_cdf, **options, inputs=[(0.5, 0, 1), (9.1, 9, 12), (-20.01, -21, -20)])
    assert not testing.measure(
        lambda x, low, high: (special.ndtr(x) - special.ndtr(low)) / (special.ndtr(high) - special.ndtr(low)),
        **options,
    )
    with pytest.raises(InputError, match="outermost"):
        testing.cases("location(truncated(normal, low, high))")


@pytest.mark.parametrize(
    ("function", "failing_input"),
    [
        (lambda x: math.atan2(1, -x) / math.pi, None),
        (lambda x: 0.0 if math.isnan(x) else math.atan2(1, -x) / math.pi, "nan"),
        (lambda x: math.atan2(1, -x) / math.pi + 0 * x, "inf"),
        (lambda x: type(x)(math.atan2(1, -x) / math.pi), "-3"),
    ],
)
def test_integer_infinite_and_nan_arguments(function, failing_input):
    report = testing.measure(function, "cauchy", kind="cdf", suite="argument-types")
    failing_inputs = [repr(failure.inputs[0]) for failure in report.failures]
    assert failing_input in failing_inputs if failing_input else report.passed


def test_the_tolerance_does_not_cross_a_jump_or_leave_a_probability_of_1():
    assert not testing.measure(lambda x: stats.poisson.cdf(x - 1, 3), "poisson(3)", kind="cdf", inputs=[[2]])
    assert not testing.measure(lambda w: 0.99, "beta(1, 10)", kind="ppf", inputs=[[1]])
    assert not testing.measure(lambda w: 1.001 * special.ndtri(w), "normal", kind="ppf", inputs=[[1 - 1e-15]])


def test_a_grid_survives_a_file(run, tmp_path):
    path = tmp_path / "cases.csv"
    for dtype in ("float64", "float32"):
        run(
            "vectors",
            "laplace",
            "--kind",
            "logsf",
            "--suite",
            "all",
            "--digits",
            17,
            "--dtype",
            dtype,
            "--out",
            path,
        )
        path.write_text(path.read_text().replace("_reference", ""))
        assert run("compare", path, "--ulps", 1, "--dtype", dtype).exit_code == 0
    assert (
        "run it in Python" in run("vectors", "laplace", "--kind", "cdf", "--suite", "argument-types").stderr
    )
