import pickle

import mpmath
import numpy as np
import pytest
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import verify


@pytest.mark.parametrize(
    ("kind", "formula", "closed_form", "a1"),
    [
        ("location", "exp(-x^2/2)", "normal", -40),
        ("location", "1/(1+x^2), lower=-inf", "cauchy", 30),
        ("location", "exp(-x-exp(-x))", "gumbel", 3),
        ("location", "exp(x)/(1+exp(x))^2", "logistic", 5),
        ("location", "exp(-abs(x))", "laplace", 5),
        ("location", "7 if 0 < x < 1 else 0", "uniform", 4),
        ("location", "x^-0.9*(1-x)^-0.9, lower=0, upper=1", "beta(0.1, 0.1)", 0.6),
        ("scale", "x^-0.5*exp(-x), lower=0", "gamma(0.5)", 1),
        # A low narrow peak beside a wide one, and a narrow one far away.
        (
            "location",
            "exp(-x^2/2) + 0.01*exp(-(x-1.3)^2/2e-12)",
            "mixture([normal, normal(1.3, 1e-6)], weights=[1, 1e-8])",
            4,
        ),
        ("location", "exp(-x^2/2) + 1e3*exp(-(x+1e6)^2/2e-6)", "mixture([normal, normal(-1e6, 1e-3)])", 4),
    ],
)
def test_quadrature_agrees_with_the_closed_form(kind, formula, closed_form, a1):
    actual, expected = (
        verify.interval(f"{kind}({text})", a1, alpha=0.05, digits=25)
        for text in (f"density({formula})", closed_form)
    )
    assert actual.texts() == expected.texts()
    assert expected.certified and actual.certified


@given(st.integers(2, 60), st.floats(0.01, 90))
def test_both_tails_keep_their_relative_accuracy(shape, point):
    distribution = verify.distribution(f"density(x^{shape - 1}*exp(-x), lower=0)").double_functions
    actual = [distribution.pdf(point), distribution.cdf(point), distribution.sf(point)]
    np.testing.assert_allclose(
        actual, [getattr(stats.gamma(shape), f)(point) for f in ("pdf", "cdf", "sf")], rtol=1e-11
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x", "negative"),
        ("(x-1.1)^2 - 1e-9, lower=0, upper=2", "negative at x = 1.[01]"),
        ("exp(-x^2)*(10-x)", "negative"),
        ("1", "not integrable"),
        ("1/x, lower=0, upper=1", "not integrable towards x = 0"),
        ("1/(x*log(x)), lower=2", "not integrable"),
        ("sqrt(1-x^2)", "undefined"),
        ("0", "0 throughout"),
        ("y", "only x"),
        ("1, lower=2, upper=1", "lower < upper"),
    ],
)
def test_bad_densities(formula, message):
    with pytest.raises(verify.InputError, match=message):
        verify.distribution(f"density({formula})")


def test_a_density_that_cannot_be_enclosed_is_checked():
    """The limit at 0 needs two terms of the exponential's series."""
    family = verify.location("density(exp(-x^2) * (exp(x) - 1 - x) / x^2)")
    result = verify.interval(family, 30, alpha=0.05, digits=10)
    assert not result.certified and "not certified" in repr(result)
    with pytest.raises(verify.UndecidedError, match="300 digits"):
        verify.interval(family, 1, alpha=0.05, digits=400)


def test_sampled_unimodality_is_not_certified():
    assert not verify.interval(
        "location(density(exp(-x^4)))", 1, alpha=0.1, spending="hpd", digits=8
    ).certified


def test_digits_past_the_limit_are_refused():
    with pytest.raises(verify.UndecidedError, match="400 digits"):
        verify.interval("location(density(exp(-x^4)))", 1, alpha=0.05, digits=1000)


@pytest.mark.parametrize(
    ("by_quadrature", "closed_form", "alpha"),
    [
        ("location(density(exp(-x^2/2)))", "location(normal)", "1e-300"),
        ("scale(density(x*exp(-x^2), lower=0))", "scale(weibull(2))", "1e-30"),
    ],
)
def test_a_quantile_far_in_a_tail(by_quadrature, closed_form, alpha):
    actual, expected = (
        verify.interval(family, 1, alpha=alpha, digits=15) for family in (by_quadrature, closed_form)
    )
    assert actual.texts() == expected.texts()


def test_a_tail_beyond_the_quadrature_range_is_bounded():
    assert verify.distribution("density(exp(-x^4))").double_functions.sf(1e8) == 0
    pivot = verify.family("scale(density(x^-0.5*exp(-x), lower=0))").pivot.ball_functions
    for tail in (pivot.cdf(arb(-(2**40))), pivot.sf(arb(2**40))):
        assert abs(tail) < 1e-15


@pytest.mark.parametrize(
    ("formula", "log_location"),
    [("exp(-x^2) + exp(-(x-exp(50))^2)", 50), ("exp(-x)/100 + exp(-1e4*(log(x)-90)^2)/x, lower=0", 90)],
)
def test_a_peak_at_a_computed_location_is_found(formula, log_location):
    actual = verify.posterior(f"density({formula})", alpha=0.1, method="equal-tail", digits=4)
    assert mpmath.log(actual.intervals[0][1]) == pytest.approx(log_location, abs=0.02)


@pytest.mark.parametrize(
    ("formula", "total"), [("exp(x)/(1+exp(x))^2", 1), ("x^3/(exp(x)-1), lower=0", np.pi**4 / 15)]
)
def test_a_long_constant_changes_nothing(formula, total):
    """The constant widens the search for peaks to where the formula overflows or cancels."""
    distribution = verify.distribution(f"density(0.3989422804014327 * {formula})").double_functions
    unnormalised = verify.parse(formula.partition(",")[0]).subs(verify.parse("x"), 1)
    assert distribution.pdf(1.0) == pytest.approx(float(unnormalised) / total, rel=1e-13)


def test_a_pickle_keeps_the_formula_as_typed():
    distribution = verify.distribution("density(x/x * sqrt(x)^2 * exp(-x), lower=0)")
    assert pickle.loads(pickle.dumps(distribution)) == distribution


def test_text_and_pickle_round_trip():
    distribution = verify.distribution("density(max(0, 1 - abs(x)) if x < 0.5 else 0.25, upper=pi)")
    for copy in (verify.distribution(distribution.text), pickle.loads(pickle.dumps(distribution))):
        assert copy.double_functions.cdf(0.0) == pytest.approx(0.5 / (0.875 + (np.pi - 0.5) / 4), rel=1e-14)
