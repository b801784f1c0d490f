import functools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from verify import InputError, testing

NORMAL = "location(normal)"


def compute_rounded_interval(a1, a2, alpha):
    """The normal interval from mpmath at 60 digits, solved in logarithms."""
    with mpmath.workdps(60):
        a1, a2, alpha = map(mpmath.mpf, (a1, a2, alpha))
        p, q = mpmath.ncdf(-a1 / a2), mpmath.ncdf(a1 / a2)
        level = mpmath.log(min(alpha * q, (p + alpha * q) / 2))
        z = mpmath.findroot(lambda z: mpmath.log(mpmath.ncdf(-z)) - level, mpmath.sqrt(-2 * level))
        return float(a1 - a2 * z) if p < alpha * q else 0.0, float(a1 + a2 * z)


def compute_hpd(distribution, alpha):
    def compute_density_difference(below):
        return distribution.pdf(distribution.ppf(below)) - distribution.pdf(distribution.isf(alpha - below))

    below = optimize.brentq(compute_density_difference, 0, alpha * (1 - 1e-9), xtol=1e-18)
    return distribution.ppf(below), distribution.isf(alpha - below)


def compute_normal_coverage(tau, alpha):
    """The endpoints increase with x, so the x that cover tau lie between two roots."""

    def compute_residual(x, sign):
        p, q = stats.norm.cdf(-x), stats.norm.cdf(x)
        return x + sign * stats.norm.isf(min(alpha * q, (p + alpha * q) / 2)) - tau

    first = (
        optimize.brentq(compute_residual, -30, 30, args=(1,), xtol=1e-14)
        if compute_residual(-30, 1) < 0
        else -math.inf
    )
    last = optimize.brentq(compute_residual, -30, 30, args=(-1,), xtol=1e-14)
    return stats.norm.cdf(last - tau) - stats.norm.cdf(first - tau)


def test_correct_code_passes_ordinary(family_text, make_implementation):
    testing.assert_matches(make_implementation(family_text), family_text)


@pytest.mark.parametrize("family", [NORMAL, "location(cauchy)", "scale(gamma(2.5))"])
def test_lemma_2_as_it_is_written_passes_ordinary(family, pivots):
    G = pivots[family]

    def compute_endpoints(a1, a2, alpha):
        p = G.cdf(-a1 / a2)
        s = min(alpha, alpha / 2 + p / (2 * (1 - p)))
        return a1 + a2 * G.ppf(p + (alpha - s) * (1 - p)), a1 + a2 * G.ppf(1 - s * (1 - p))

    testing.assert_matches(compute_endpoints, family, seed=7, count=150)


@pytest.mark.parametrize("tolerance", [{}, {"ulps": 0.5}, {"rtol": 0}])
def test_a_correctly_rounded_answer_passes_every_suite(tolerance):
    testing.assert_matches(compute_rounded_interval, NORMAL, suite="all", count=12, **tolerance)


@pytest.mark.parametrize(
    ("function", "family", "options"),
    [
        (stats.gamma.cdf, "gamma(shape)", {"kind": "cdf"}),
        (stats.t.sf, "student_t(df)", {"kind": "sf"}),
        (stats.beta.ppf, "beta(a, b)", {"kind": "quantile"}),
        (stats.norm.isf, "normal(mean, sd)", {"kind": "isf"}),
        (stats.gumbel_l.cdf, "location(gumbel)", {"kind": "cdf"}),
        (lambda shape, alpha: compute_hpd(stats.gamma(shape), alpha), "gamma(shape)", {"kind": "posterior"}),
        (
            lambda alpha, mean, sd: stats.truncnorm.interval(1 - alpha, -mean / sd, np.inf, mean, sd),
            "normal(mean, sd)",
            {"kind": "posterior", "method": "equal-tail", "lower_bound": 0},
        ),
        (compute_normal_coverage, NORMAL, {"kind": "coverage"}),
    ],
)
def test_each_kind_passes_correct_code_and_fails_a_slight_error(function, family, options):
    testing.assert_matches(function, family, count=8, **options)

    @functools.wraps(function)
    def compute_perturbed(*arguments, **keywords):
        return np.multiply(function(*arguments, **keywords), 1 + 1e-9)

    assert len(testing.measure(compute_perturbed, family, count=8, **options).failures) == 8


def test_a_disconnected_set_needs_every_interval():
    def compute_intervals(alpha):
        z = stats.norm.isf(alpha / 2)
        return [(-20 - z, -20 + z), (20 - z, 20 + z)]

    options = {"family": "mixture([normal(-20, 1), normal(20, 1)])", "kind": "posterior", "count": 2}
    testing.assert_matches(compute_intervals, **options)
    with pytest.raises(AssertionError, match="gave 2 values where the answer has 4"):
        testing.assert_matches(lambda alpha: compute_intervals(alpha)[0], **options)


def test_the_default_allows_for_conditioning_and_no_more(make_implementation):
    correct_implementation = make_implementation(NORMAL)
    near_y0 = [(1.66839119395, 1, 0.05)]
    assert 0 < compute_rounded_interval(*near_y0[0])[0] < 1e-10
    assert testing.measure(correct_implementation, NORMAL, inputs=near_y0)
    assert not testing.measure(correct_implementation, NORMAL, inputs=near_y0, rtol=1e-11)
    assert not testing.measure(
        lambda *case: np.add(correct_implementation(*case), [5e-12, 0]), NORMAL, inputs=near_y0
    )
    # Far in a tail the upper end is a small difference of large numbers, but it is well conditioned.
    assert not testing.measure(
        lambda *case: np.add(compute_rounded_interval(*case), [0, 1e-12]), NORMAL, inputs=[(-1e4, 1, 0.05)]
    )


@pytest.mark.parametrize(
    ("sufficient", "insufficient"),
    [({"ulps": 11}, {"ulps": 9}), ({"atol": 5e-15}, {"atol": 4e-15}), ({"rtol": 3e-15}, {"rtol": 1e-15})],
)
def test_each_tolerance(sufficient, insufficient):
    upper = compute_rounded_interval(0.5, 1, 0.05)[1]
    options = {
        "function": lambda *_: (0, upper + 10 * math.ulp(upper)),
        "family": NORMAL,
        "inputs": [(0.5, 1, 0.05)],
    }
    assert testing.measure(**options, **sufficient)
    assert not testing.measure(**options, **insufficient)


def test_the_reference_is_at_the_double_and_not_at_its_decimal():
    x = 37.3  # the survival function magnifies the difference 1400 times
    with mpmath.workdps(40):
        at_double, at_decimal = float(mpmath.ncdf(-mpmath.mpf(x))), float(mpmath.ncdf(-mpmath.mpf(str(x))))
    assert testing.measure(lambda x: at_double, "normal", kind="sf", inputs=[[x]], ulps=1)
    assert not testing.measure(lambda x: at_decimal, "normal", kind="sf", inputs=[[x]], ulps=1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda *_: (0, math.nan), "got nan"),
        (lambda *_: (0, math.inf), "got inf"),
        (lambda *_: 1 / 0, "raised ZeroDivisionError"),
        (lambda *_: None, "returned 'None'"),
        (lambda *_: np.array([0, 2 + 1j]), "not made of real numbers"),
        (lambda *_: 2.0, "gave 1 values"),
    ],
)
def test_an_invalid_output_fails_at_any_tolerance(function, message):
    with pytest.raises(AssertionError, match=message):
        testing.assert_matches(function, NORMAL, count=2, atol=1e300, rtol=1e308)


def test_an_infinite_end_passes_where_it_is_right():
    options = {"family": NORMAL, "spending": "0", "inputs": [(1, 1, 0.05)]}
    lower = 1 + stats.norm.ppf(stats.norm.cdf(-1) + 0.05 * stats.norm.cdf(1))
    assert testing.measure(lambda *_: (lower, math.inf), **options)
    assert not testing.measure(lambda *_: (lower, 1e308), **options)


def test_a_quantile_next_to_the_end_of_the_support():
    options = {"family": "beta(1000000, 0.04)", "kind": "quantile", "inputs": [[0.999999]], "ulps": 0}
    assert testing.measure(lambda w: 1.0, **options)
    assert not testing.measure(lambda w: math.nextafter(1, 0), **options)


@given(st.integers(0, 2**32), st.sampled_from(["ordinary", "tails", "threshold", "tiny-alpha"]))
def test_suites_repeat_differ_by_seed_and_have_short_inputs(seed, suite):
    first, repeated, other = (
        [case.inputs for case in testing.cases(NORMAL, suite=suite, seed=case_seed, count=4)]
        for case_seed in (seed, seed, seed + 1)
    )
    assert first == repeated != other
    assert len(set(first)) == 4
    assert all(float(f"{value:.15g}") == value for inputs in first for value in inputs)


def test_hard_suites_cover_their_documented_ranges():
    def get_input_column(family, suite, index, **options):
        return np.array([case.inputs for case in testing.cases(family, suite=suite, **options)]).T[index]

    a1, a2, _ = get_input_column(NORMAL, "tails", slice(None))
    assert (a1 / a2).min() < -100 and (a1 / a2).max() > 100
    a1, a2, alpha = get_input_column(NORMAL, "threshold", slice(None))
    offsets = a1 / a2 / stats.norm.isf(alpha / (1 + alpha)) - 1
    assert np.abs(offsets).min() < 1e-13 and offsets.min() < 0 < offsets.max() < 0.011
    assert get_input_column(NORMAL, "tiny-alpha", 2).min() < 1e-200
    shapes = get_input_column("gamma(shape)", "shapes", 1, kind="cdf")
    assert shapes.min() <= 0.01 and shapes.max() >= 1e6
    counts, backgrounds = get_input_column(
        "poisson_signal(count, background)", "boundary", [1, 2], kind="posterior"
    )
    assert 0 in counts and 0 in backgrounds


def test_reports_are_picklable_and_thread_safe(make_implementation):
    def measure_with_seed(seed):
        return testing.measure(make_implementation(NORMAL, "min-for-max"), NORMAL, count=4, seed=seed % 2)

    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(measure_with_seed, range(4)))
    assert pickle.loads(pickle.dumps(reports[0])).text() == reports[2].text() != reports[1].text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "normal"}, "a distribution, not a family"),
        ({"suite": "tail"}, "did you mean 'tails'"),
        ({"suite": "shapes"}, "leave a parameter free"),
        ({"kind": "cdf", "spending": "hpd"}, "spending does not apply"),
        ({"kind": "hazard"}, "Unknown kind"),
        ({"count": 0}, "count must be"),
        ({"seed": "x"}, "seed must be"),
        ({"rtol": math.nan}, "rtol must be"),
        ({"inputs": []}, "nothing would be checked"),
        ({"inputs": [(1, 0.05)]}, r"\(a1, a2, alpha\)"),
        ({"inputs": [(1, 1, 95)]}, "alpha must lie"),
        ({"function": "mine"}, "Expected the function"),
        ({"family": "uniform", "kind": "posterior"}, "not unique"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        testing.assert_matches(**{"function": compute_rounded_interval, "family": NORMAL, **options})
