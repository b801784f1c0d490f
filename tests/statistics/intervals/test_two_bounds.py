from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import verify
from verify import data
from verify.statistics.intervals.arrays import dispatch
from verify.statistics.intervals.spending import parse_spending

SAMPLE = [0.2, 0.7, 0.95, 0.8]


def compute_gumbel_pivot_cdf(z):
    return -mpmath.expm1(-mpmath.exp(z))


@pytest.mark.parametrize(
    "spending", ["equal-tails", "posterior-equal-tails", "upper-limit", "hpd", "alpha/4"]
)
@pytest.mark.parametrize("a1", ["-3", "1", "5", "8.5", "40"])
def test_each_interval_meets_its_definition(spending, a1):
    lower, upper = verify.interval(
        "location(gumbel)", a1, "1/2", alpha="0.1", spending=spending, tau_max=9, digits=30
    )
    with mpmath.workdps(400):
        z = [2 * (tau - mpmath.mpf(a1)) for tau in (0, lower, upper, 9)]
        start, left, right, end = map(compute_gumbel_pivot_cdf, z)
        assert abs((right - left) / (end - start) * 10 - 9) < 1e-26
        spent = (end - right) / (end - start)
        if spending == "equal-tails":
            residual = left - (1 - right)
        elif spending == "hpd":
            residual = (z[1] - mpmath.exp(z[1])) - (z[2] - mpmath.exp(z[2]))
        else:
            fraction = {"posterior-equal-tails": 2, "upper-limit": 1, "alpha/4": 4}[spending]
            assert abs(spent * 10 * fraction - 1) < 1e-26
            return
    if lower == 0:
        assert residual > 0
    elif upper == 9:
        assert residual < 0
    else:
        assert abs(residual) < 1e-26


def test_an_exact_tie_puts_the_end_on_the_bound():
    """The posterior is uniform on [0, 0.5]. Its tails under G, 0.275 and 0.225, differ by alpha / 2."""
    result = verify.interval("location(uniform)", "0.725", alpha="0.1", tau_max="0.5", digits=5)
    assert result.texts() == ("0", "0.45000")


@pytest.mark.parametrize("spending", ["equal-tails", "band-upper"])
def test_an_infinite_bound_is_the_papers_interval(spending):
    results = [
        verify.interval("student(4)", 3, alpha=0.1, spending=spending, digits=20, tau_max=tau_max)
        for tau_max in (None, "inf", np.inf)
    ]
    assert len({result.texts() for result in results}) == 1


@pytest.mark.parametrize("family", ["student(3)", "scale(gamma(4.5))", "location(gamma(3))"])
@pytest.mark.parametrize(
    ("spending", "tau_max"),
    [("hpd", None), ("hpd", 3), ("equal-tails", 2), ("upper-limit", 0.01), ("0", 2), ("alpha/4", 8)],
)
def test_doubles_agree_with_certified_values(family, spending, tau_max):
    generator = np.random.default_rng(1)
    a1, a2, alpha = generator.uniform((0.1, 0.5, 0.001), (5, 2, 0.6), (10, 3)).T
    options = {"spending": spending, "tau_max": tau_max}
    result = verify.interval(family, a1, a2, alpha=alpha, **options)
    for index in range(10):
        lower, upper = verify.interval(family, a1[index], a2[index], alpha=alpha[index], digits=17, **options)
        assert max(abs(result.lower[index] - lower), abs(result.upper[index] - upper)) <= 1e-12 * upper
        assert (result.lower[index] == 0) == (lower == 0)


@pytest.mark.parametrize("family", ["scale(f(3, 12))", "location(exponential)"])
@pytest.mark.parametrize(("spending", "tau_max"), [("hpd", None), ("equal-tails", 5)])
def test_a_large_array_rarely_needs_ball_arithmetic(monkeypatch, family, spending, tau_max):
    calls = []
    original = dispatch.compute_certified_doubles
    monkeypatch.setattr(dispatch, "compute_certified_doubles", lambda *a: calls.append(a) or original(*a))
    a1 = np.random.default_rng(2).uniform(0.1, 8, 40_000)
    options = {"alpha": 0.05, "spending": spending, "tau_max": tau_max}
    result = verify.interval(family, a1, **options)
    assert len(calls) < 100 and result.upper.max() <= (tau_max or np.inf)
    for index in range(15):
        lower, upper = verify.interval(family, a1[index], digits=17, **options)
        assert max(abs(result.lower[index] - lower), abs(result.upper[index] - upper)) <= 1e-12 * upper


def test_the_endpoint_function_is_exactly_on_the_bound():
    arguments = (
        verify.family("location(normal)"),
        parse_spending("equal-tails"),
        Fraction(1, 20),
        Fraction(7, 3),
    )
    lower, upper = dispatch.build_endpoint_function(*arguments)(np.array([-1.0, 4.0]))
    assert (lower[0], upper[1]) == (0, 7 / 3)


def test_a_sample_between_two_bounds(run_json):
    options = "--at-least", 0, "--at-most", 1, "--alpha", 0.1, "--spending", "posterior-equal-tails"
    report = run_json("interval", "normal_mean", "--data", "0.2 0.7 0.95 0.8", *options, "--digits", 20)
    assert (report["lower"], report["upper"]) == ("0.31043708052241224138", "0.91247931890116023496")
    assert float(report["tau_max"]) == 1


@given(st.integers(-30, 30), st.integers(1, 30), st.sampled_from(["equal-tails", "hpd"]))
def test_reflecting_the_data_and_both_bounds_reflects_the_interval(start, width, spending):
    lower, upper = Fraction(start, 10), Fraction(start + width, 10)
    options = {"alpha": 0.1, "spending": spending}
    result = data.normal_mean(SAMPLE, at_least=lower, at_most=upper, **options)
    reflected = data.normal_mean([-value for value in SAMPLE], at_least=-upper, at_most=-lower, **options)
    assert list(result) == pytest.approx([-reflected.upper, -reflected.lower], rel=1e-14, abs=0)
    assert float(lower) <= result.lower < result.upper <= float(upper)


@pytest.mark.parametrize("at_least", [0, 0.05])
@pytest.mark.parametrize(
    ("spending", "levels"), [("posterior-equal-tails", [0.05, 0.95]), ("upper-limit", [0, 0.9])]
)
def test_a_variance_between_two_bounds(at_least, spending, levels):
    result = data.normal_variance(SAMPLE, at_least=at_least, at_most=0.4, alpha=0.1, spending=spending)
    posterior = stats.invgamma(1.5, scale=2 * np.var(SAMPLE))
    start, end = posterior.cdf([at_least, 0.4])
    assert list(result) == pytest.approx(posterior.ppf(start + np.array(levels) * (end - start)), rel=1e-12)


def test_a_variance_ratio_takes_an_upper_bound():
    groups = [[1, 2, 3], [4, 6, 5], [2, 4, 4]]
    result = data.variance_ratio(groups, at_most=5, alpha=0.1, spending="posterior-equal-tails")
    start, left, right, end = stats.f.sf(
        stats.f_oneway(*groups).statistic / (1 + 3 * np.array([0, *result, 5])), 2, 6
    )
    assert [left - start, end - right] == pytest.approx([0.05 * (end - start)] * 2, rel=1e-11)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tau-max", 0], "must be positive"),
        (["--tau-max", "x"], "finite number"),
        (["--tau-max", 2, "--spending", "band-lower"], "one bound only"),
        (["--tau-max", 2, "--spending", "alpha * p"], "one bound only"),
        (["--tau-max", 2, "--spending", "2 * alpha"], "within [0, alpha]"),
        (["--tau-max", 0.1], "no posterior mass between"),
        (["--tau-max", 2, "--data", "1 2"], "--at-most"),
    ],
)
def test_bad_input(run, options, cause):
    result = run("interval", "location(uniform)", "--a1", 1.5, "--alpha", 0.1, *options)
    assert result.exit_code == 2 and cause in result.stderr
