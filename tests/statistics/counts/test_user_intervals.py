"""The coverage of a user's own intervals, from a callable or a table."""

from fractions import Fraction
from functools import partial
from math import comb, inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import verify

ROWS = ["0,0,0.6", "1,0.1,0.9", "2,0.4,1"]


def write_rows(directory, rows):
    path = directory / "intervals.csv"
    path.write_text("\n".join(["count,lower,upper", *rows]))
    return path


def compute_garwood_interval(count):
    return stats.gamma.ppf(0.025, count) if count else 0, stats.gamma.isf(0.025, count + 1)


def test_clopper_pearson_never_undercovers():
    intervals = partial(proportion_confint, nobs=40, method="beta")
    minimum = verify.minimum_coverage("binomial_count(40)", intervals=intervals)
    assert minimum.verdict == "certified"
    assert 0.95 < minimum.lower < 0.951


def test_wilson_is_worst_beside_the_interval_of_one_success():
    """Just below the lower endpoint for 1 success, only the count 0 covers."""
    intervals = partial(proportion_confint, nobs=40, method="wilson")
    minimum = verify.minimum_coverage("binomial_count(40)", intervals=intervals, tau_range=(1e-9, 0.5))
    assert (minimum.tau, minimum.side) == (intervals(1)[0], "left")
    assert float(minimum.lower) == pytest.approx((1 - minimum.tau) ** 40, rel=1e-13)


@given(st.lists(st.tuples(st.integers(-4, 8), st.integers(0, 14)), min_size=2, max_size=7))
def test_arbitrary_intervals_against_exact_sums(rows):
    """These have ties, gaps and single points, and the counts that cover need not be consecutive."""
    intervals = [(Fraction(start, 10), Fraction(start + length, 10)) for start, length in rows]
    n = len(rows) - 1

    def compute_exact_coverage(tau):
        counts = (count for count, (lower, upper) in enumerate(intervals) if lower <= tau <= upper)
        return float(sum(comb(n, count) * tau**count * (1 - tau) ** (n - count) for count in counts))

    family = f"binomial_count({n})"
    taus = [Fraction(step, 10) for step in range(11)]
    curve = verify.coverage_curve(family, taus, intervals=intervals.__getitem__)
    assert curve.values == pytest.approx(list(map(compute_exact_coverage, taus)), rel=1e-14, abs=0)
    minimum = verify.minimum_coverage(family, intervals=intervals.__getitem__)
    offset = Fraction(1, 10**12)
    probes = [Fraction(step, 100) + sign * offset for step in range(101) for sign in (-1, 1)][1:-1]
    assert minimum.lower <= min(map(compute_exact_coverage, probes)) + 1e-15
    location = Fraction(minimum.tau) + {"left": -offset, "right": offset, None: 0}[minimum.side]
    assert compute_exact_coverage(location) == pytest.approx(float(minimum.upper), abs=1e-9)
    assert minimum.upper - minimum.lower < 1e-9


def test_a_minimum_between_jumps():
    """The counts 0 and 3 cover every tau, with the probability (1 - tau)^3 + tau^3."""
    minimum = verify.minimum_coverage(
        "binomial_count(3)", intervals=lambda count: (2, 2) if count % 3 else (0, 1), tau_range=(0.1, 0.8)
    )
    assert minimum.lower <= 0.25 <= minimum.upper < minimum.lower + 1e-9
    assert (minimum.tau, minimum.side) == (pytest.approx(0.5, abs=1e-6), None)


def test_a_poisson_minimum_between_jumps():
    """Every count but 2 covers, and its probability is greatest at the mean 2."""
    minimum = verify.minimum_coverage(
        "poisson_count(0.7)", intervals=lambda count: (-2, -1) if count == 2 else (0, inf), digits=25
    )
    assert float(minimum.lower) == pytest.approx(1 - 2 * np.exp(-2), rel=1e-15)
    assert (float(minimum.tau), minimum.digits) == (pytest.approx(1.3), 25)


def test_a_table_in_any_order(run_json, tmp_path):
    path = write_rows(tmp_path, ROWS[::-1])
    result = run_json("coverage", "binomial_count(2)", "--intervals", path, "--min", "--tau", "0:0.5")
    assert list(map(float, result["minimum"])) == pytest.approx([0.81, 0.81])
    assert (float(result["tau"]), result["limit_from"], result["verdict"]) == (0.1, "left", "certified")
    result = run_json("coverage", "binomial_count(2)", "--intervals", path, "--tau", 0.2, "--simulate", 10**4)
    assert float(result["coverage"]) == 0.96
    assert float(result["simulated_99"][0]) < 0.96 < float(result["simulated_99"][1])


def test_a_poisson_table_determines_a_limited_range(tmp_path):
    rows = ["{},{},{}".format(count, *compute_garwood_interval(count)) for count in range(61)]
    path = write_rows(tmp_path, rows)
    minimum = verify.minimum_coverage("poisson_count(0)", intervals=path)
    assert 0.95 < minimum.lower < 0.96
    assert stats.poisson.sf(60, float(minimum.tau_range[1])) < 1e-12
    truncated = verify.coverage("poisson_count(0)", 25, intervals=path)
    complete = verify.coverage("poisson_count(0)", 25, intervals=compute_garwood_interval)
    assert truncated.digits < complete.digits
    assert truncated.value == pytest.approx(complete.value, abs=10**-truncated.digits)
    with pytest.raises(verify.InputError, match="omits the counts above 60"):
        verify.coverage("poisson_count(0)", 55, intervals=path)
    with pytest.raises(verify.InputError, match="omits the counts above 60"):
        verify.minimum_coverage("poisson_count(0)", intervals=path, tau_range=(0, 55))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ROWS[::2], "omits the count 1"),
        (ROWS[:2], "omits the count 2"),
        ([*ROWS, "3,0,1"], "check n"),
        ([*ROWS, "1,0,1"], "row 5, column 'count': the count 1 is repeated"),
        ([*ROWS, "-1,0,1"], "whole number"),
        ([*ROWS, "0.5,0,1"], "whole number"),
        ([*ROWS[:2], "2,1,0.4"], "row 4: lower must be at most upper"),
        ([*ROWS[:2], "2,0.4,NA"], "row 4, column 'upper': the value is missing"),
    ],
)
def test_bad_tables(run, tmp_path, rows, cause):
    result = run("coverage", "binomial_count(2)", "--intervals", write_rows(tmp_path, rows), "--min")
    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize("value", [0.5, "01", (0, 1, 2), (None, 1), (nan, 1), (0.6, 0.4), (inf, inf)])
def test_bad_values_of_a_callable(value):
    with pytest.raises(verify.InputError, match=r"<lambda>\(0\)"):
        verify.minimum_coverage("binomial_count(2)", intervals=lambda count: value)


@pytest.mark.parametrize(
    ("family", "options"),
    [("location(normal)", {}), ("binomial_count(2)", {"spending": "hpd"}), ("poisson_count", {"tau_max": 1})],
)
def test_conflicting_arguments(family, options):
    with pytest.raises(verify.InputError, match="intervals"):
        verify.coverage(family, 0.5, intervals=lambda count: (0, 1), **options)
