"""Exact zeros, overflow, extreme shapes, and features that lie between samples."""

import math
from fractions import Fraction

import mpmath
import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import verify
from verify import data
from verify.mathematics.precision import arb_precision
from verify.mathematics.special.incomplete import enclose_incomplete_beta


@pytest.mark.parametrize(
    ("observation", "noise", "options", "expected"),
    [
        (0.025, "uniform", {"at_least": -5, "alpha": 0.05}, (-0.95, 0)),
        (0.975, "uniform", {"at_least": -5, "alpha": 0.05}, (0, 0.95)),
        (0.975, "uniform", {"at_most": 5, "alpha": 0.05}, (0, 0.95)),
        (0.1, "beta(2, 2)", {"at_least": -5.1, "alpha": 0.056}, (-0.8, 0)),
        (0.1, "beta(2, 2)", {"at_least": -5.1, "alpha": 0.056, "spending": "hpd"}, (-0.8, 0)),
        (
            0,
            "exponential",
            {"at_least": -5.1, "alpha": 0.05, "spending": "hpd"},
            (math.log(0.05 + 0.95 * math.exp(-5.1)), 0),
        ),
    ],
)
def test_an_endpoint_that_is_exactly_zero(observation, noise, options, expected):
    assert tuple(data.location([observation], noise, **options)) == pytest.approx(expected, rel=1e-14, abs=0)


@settings(max_examples=10)
@given(st.integers(1, 99), st.integers(20, 200))
def test_an_endpoint_near_zero_is_not_rounded_to_zero(percent, exponent):
    alpha = Fraction(percent, 100)
    for offset in (Fraction(0), Fraction(1, 10**exponent)):
        result = data.location([alpha / 2 + offset], "uniform", at_least=-5, alpha=alpha)
        assert result.upper == pytest.approx(float(offset), rel=1e-14, abs=0)


@pytest.mark.parametrize("constant", ["exp(exp(exp(exp(9))))", "2^(2^exp(99))", "exp(-1)^(-exp(exp(9)))"])
def test_a_constant_past_the_exponent_limit_is_refused(constant):
    with pytest.raises(verify.InputError, match="limit on exponents"):
        verify.interval("location(normal)", 1, alpha=0.05, spending=f"alpha/(1 + {constant})")
    with pytest.raises(verify.InputError, match="limit on exponents"):
        verify.posterior(f"density(exp(-x^2)*{constant})", alpha=0.05)


@pytest.mark.parametrize(
    ("spending", "log_log_inverse"),
    [("alpha/(1+exp(exp(t)))", 800), ("alpha/t^(t^(t/8))", 100 * math.log(800) + math.log(math.log(800)))],
)
def test_overflow_in_a_spending_function_is_not_undefined(spending, log_log_inverse):
    lower, upper = verify.interval("location(normal)", 800, alpha=0.05, spending=spending)
    assert lower == pytest.approx(800 + stats.norm.ppf(0.05), rel=1e-14)
    assert upper == pytest.approx(math.sqrt(2) * math.exp(log_log_inverse / 2), rel=1e-12)


@pytest.mark.parametrize("spending", ["alpha*sqrt(-p)", "alpha/(t - 1)", "alpha*log(p - 1)", "(-p)^p"])
def test_an_undefined_spending_function_is_refused(spending):
    with pytest.raises(verify.InputError, match="is undefined at"):
        verify.interval("location(normal)", 1, alpha=0.05, spending=spending)


@pytest.mark.parametrize(
    ("family", "a1", "expected"),
    [
        ("location(beta(1e7, 1e-7))", 5, 4),
        ("location(beta(1e-7, 1e7))", 1, 1),
        ("scale(beta(1e7, 1e-7))", 1, 1),
    ],
)
def test_quantiles_within_rounding_error_of_the_support(family, a1, expected):
    assert tuple(verify.interval(family, a1, alpha=0.05)) == (expected, expected)


def test_extreme_beta_shapes_in_a_tail():
    def compute_mass(distance):  # of 1 - X beyond `distance`, up to a constant factor
        def evaluate_density(y):
            return (1 - y) ** (10**7 - 1) * y ** (mpmath.mpf("1e-7") - 1)

        scale = evaluate_density(mpmath.mpf("1e-4"))
        return mpmath.quad(lambda u: evaluate_density(distance + u / 10**7) / scale, [0, 3, 20, 100])

    upper = verify.interval("location(beta(1e7, 1e-7))", 0.9999, alpha=0.05).upper
    with mpmath.workdps(30):
        ratio = compute_mass(mpmath.mpf("1e-4") + upper) / compute_mass(mpmath.mpf("1e-4"))
    assert float(ratio) == pytest.approx(0.05, rel=1e-12)


@settings(max_examples=25)
@given(st.integers(10**5, 10**6), st.integers(1, 300), st.integers(200, 600))
def test_asymptotic_beta_series_against_scipy(a, b_tenths, depth):
    expected = special.betaincc(b_tenths / 10, a, depth / (a + depth))
    with arb_precision(64):
        actual = enclose_incomplete_beta(fmpq(a), fmpq(b_tenths, 10), arb(fmpq(a, depth)))
    assert actual.rel_accuracy_bits() > 30
    assert float(actual) == pytest.approx(expected, rel=1e-8, abs=0)


def test_a_peak_far_beyond_the_constants_of_a_density():
    # X^(1/20) is normal in the second term, which holds 2/3 of the mass.
    distribution = "density(exp(-x^2) + exp(-(x^(1/20) - 100)^2)*x^(-19/20)/20, lower=0)"
    ((lower, upper),) = verify.posterior(distribution, alpha=0.05, method="equal-tail", digits=6).intervals
    assert float(lower) == pytest.approx(special.erfinv(0.075), rel=1e-6)
    assert float(upper) == pytest.approx((100 + stats.norm.isf(0.0375) / math.sqrt(2)) ** 20, rel=1e-6)


def test_a_far_peak_narrower_than_the_working_precision():
    factor = "*".join(["1e-20"] * 5)
    distribution = f"density(exp(-x^2) + {factor}*1e30*1e20*exp(-((x*{factor} - 1)*1e30*1e20)^2))"
    ((lower, upper),) = verify.posterior(distribution, alpha=0.05, method="equal-tail", digits=6).intervals
    assert (float(lower), float(upper)) == pytest.approx((special.erfinv(-0.9), 1e100), rel=1e-6)


@pytest.mark.parametrize(
    ("formula", "level", "expected"),
    [
        ("exp(-x^2) + (1 if abs(x^3 - 8) < 1e-3 else 0)", 0.3, (7.999 ** (1 / 3), 8.001 ** (1 / 3))),
        ("exp(-x^2) + exp(-(1e40*(x - 30))^2)", 0.3, (30, 30)),
        (
            "exp(-abs(x)) + exp(-(1e12*(x - 1e-10))^2)",
            0.7,
            tuple(1e-10 + sign * 1e-12 * math.sqrt(-math.log(0.4)) for sign in (-1, 1)),
        ),
    ],
)
def test_a_narrow_component_of_a_level_set(formula, level, expected):
    result = verify.posterior(f"density({formula})", level=level, digits=6)
    assert tuple(map(float, result.intervals[-1])) == pytest.approx(expected, rel=1e-6, abs=0)


def test_hpd_spending_detects_a_narrow_second_peak():
    family = "location(density(exp(-x^2) + (1 if abs(x^3 - 8) < 1e-3 else 0)))"
    with pytest.raises(verify.InputError, match="single peak"):
        verify.coverage(family, 1, alpha=0.05, spending="hpd")
    noise = "density(exp(-x^2) + exp(-(1e5*(x - 2.3))^2))"
    with pytest.raises(verify.InputError, match="single peak"):
        data.location([0, 1], noise, at_least=-50, alpha=0.05, spending="hpd")


def test_a_component_of_negligible_mass_dominates_a_far_tail_of_a_sum():
    noise = "density(2*(exp(-x^2/2) + 1e-40*exp(-(9*(x + 400))^2/2)))"
    result = data.location_combination([[0], [0]], [1, 1], [noise, "normal"], at_least=100, alpha=0.05)
    # G(-t) is nearly 1, so all of alpha is spent above the interval.
    assert tuple(result) == pytest.approx((100, stats.norm(400, math.hypot(1, 1 / 9)).isf(0.05)), rel=1e-7)


def test_spending_function_with_a_steep_exponential():
    spending = "alpha*(1 - exp(-(20000*(t - 3.00005))^8)/2)"
    actual = verify.interval("location(normal)", 1, alpha=0.05, spending=spending)
    assert actual.upper == pytest.approx(1 + stats.norm.isf(0.05 * stats.norm.cdf(1)), rel=1e-12)


def test_curve_refuses_taus_with_units():
    units = pytest.importorskip("astropy.units")
    with pytest.raises(verify.InputError, match="unit"):
        verify.coverage_curve("location(normal)", [1, 2] * units.Jy, alpha=0.05)
