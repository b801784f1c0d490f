import json
import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import verify
from verify.cli import main
from verify.models.evaluation import FUNCTION_NAMES, QUANTILE_NAMES

SCIPY_DISTRIBUTIONS = {
    "normal(1, 2)": stats.norm(1, 2),
    "logistic(loc=3, scale=0.5)": stats.logistic(3, scale=0.5),
    "gamma(2.5, scale=3)": stats.gamma(a=2.5, scale=3),
    "lognormal(0, 2)": stats.lognorm(2),
    "chi_squared(3)": stats.chi2(3),
    "inverse_gamma(3, 2, loc=1)": stats.invgamma(3, 1, 2),
    "inverse_gaussian(2, 1)": stats.invgauss(2),
    "noncentral_t(7.5, 2.25)": stats.nct(7.5, 2.25),
    "pareto(2.5)": stats.pareto(2.5),
    "loglogistic(3)": stats.fisk(3),
    "skew_normal(-4)": stats.skewnorm(-4),
    "truncated(normal(1, 2), lower=-1, upper=5)": stats.truncnorm(-1, 2, 1, 2),
    "poisson(3.5)": stats.poisson(3.5),
    "binomial(60, 0.3)": stats.binom(60, 0.3),
}


@pytest.mark.parametrize("text", SCIPY_DISTRIBUTIONS)
def test_methods_agree_with_scipy(text):
    reference = SCIPY_DISTRIBUTIONS[text]
    distribution = pickle.loads(pickle.dumps(verify.distribution(reference)))
    assert distribution == verify.distribution(text)
    probabilities = np.array([[0.001], [0.4], [0.9]])
    for name in FUNCTION_NAMES:
        arguments = probabilities if name in QUANTILE_NAMES else reference.ppf(probabilities)
        scipy_name = name.replace("pdf", "pmf") if distribution.is_discrete else name
        expected = getattr(reference, scipy_name)(arguments)
        np.testing.assert_allclose(getattr(distribution, name)(arguments), expected, rtol=1e-9, strict=True)


@pytest.mark.parametrize(
    ("reference", "text"),
    [
        (stats.Normal(mu=1, sigma=2), "normal(1, 2)"),
        (stats.Uniform(a=1, b=3), "uniform(loc=1, scale=2)"),
        (stats.Binomial(n=3, p=0.2), "binomial(3, 0.2)"),
        (2 * stats.make_distribution(stats.gamma)(a=3) + 1, "gamma(3, loc=1, scale=2)"),
        (2 * stats.truncate(stats.Normal(), 1), "truncated(normal(0, 2), lower=2)"),
        (stats.Mixture([stats.Normal(), stats.Logistic()]), "mixture([normal, logistic])"),
    ],
)
def test_new_style_scipy_distributions_are_converted(reference, text):
    assert verify.distribution(reference) == verify.distribution(text)


def test_scipy_distributions_are_accepted_as_arguments():
    assert verify.scale(stats.gamma(2)) == verify.family("scale(gamma(2))")
    assert verify.distributions.mixture([stats.norm()]) == verify.distribution("mixture([normal])")


@pytest.mark.parametrize(
    ("text", "name", "argument", "expected"),
    [
        ("student_t(3)", "ppf", "1/2", 0),
        ("uniform(loc=-0.1, scale=0.3)", "ppf", "1/3", 0),
        ("uniform(loc=-0.1, scale=0.3)", "isf", 0, Fraction(1, 5)),
        ("gamma(2)", "ppf", 1, math.inf),
        ("gamma(0.5, loc=0.1)", "pdf", "0.1", math.inf),
        ("gamma(2, loc=0.1)", "logpdf", "0.1", -math.inf),
        ("lognormal", "pdf", 0, 0),
        ("beta(2, 1)", "logpdf", "1/2", 0),
        ("beta(2, 3)", "logcdf", 1, 0),
        ("normal", "logsf", "inf", -math.inf),
        ("gumbel", "logcdf", -800, -mpmath.exp(800)),
        ("binomial(4, 0.3)", "ppf", "0.2401", 0),
        ("binomial(4, 0.3)", "ppf", "0.24010000000000000000000000000000000001", 1),
        ("binomial(4, 0.3)", "isf", "0.0081", 3),
        ("binomial(1000001, 0.5)", "ppf", "0.5", 500000),
        ("truncated(binomial(4, 0.5), lower=2.5)", "pdf", 3, Fraction(4, 5)),
        ("poisson(0)", "pdf", 0, 1),
        ("poisson(2)", "pdf", 0.5, 0),
        ("poisson(2)", "cdf", "1e400", 1),
    ],
)
def test_special_arguments(text, name, argument, expected):
    actual = verify.distribution(text).evaluate(name, argument, digits=20)
    assert actual == expected or abs(actual / (mpmath.mpf(1) * expected) - 1) < 1e-15


def test_doubles_underflow_and_propagate_nan():
    actual = verify.distribution("normal").sf([1000, np.nan, -np.inf])
    np.testing.assert_equal(actual, [0, np.nan, 1])


@pytest.mark.parametrize("deviations", [-30, -0.5, 2])
@pytest.mark.parametrize(("a", "b"), [(10**12, None), (10**12, 3 * 10**9), (10**10, 10**12)])
def test_large_shapes_agree_with_mpmath_quadrature(a, b, deviations):
    with mpmath.workdps(45):
        if b is None:
            text, mean, sd = f"gamma({a})", mpmath.mpf(a), mpmath.sqrt(a)
            constant = -mpmath.loggamma(a)
        else:
            text, mean = f"beta({a}, {b})", mpmath.mpf(a) / (a + b)
            sd = mpmath.sqrt(mean * (1 - mean) / (a + b))
            constant = mpmath.loggamma(a + b) - mpmath.loggamma(a) - mpmath.loggamma(b)

        def compute_log_density(t):
            return constant + (a - 1) * mpmath.log(t) + (-t if b is None else (b - 1) * mpmath.log1p(-t))

        point = mean + deviations * sd
        offset = compute_log_density(point)
        step = sd / max(1, -deviations / 4)
        integral = mpmath.quad(
            lambda u: mpmath.exp(compute_log_density(point - u * step) - offset) if u < 20 else 0, [0, 5, 20]
        )
        expected = integral * step * mpmath.exp(offset)
        assert abs(verify.distribution(text).cdf(point, digits=25) / expected - 1) < 1e-24


@settings(max_examples=40)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(1, 999))
def test_quantiles_at_50_digits_bracket_the_root_of_mpmaths_cdf(first, second, numerator):
    a, b = first / 8, second / 8
    probability = Fraction(numerator, 1000)
    with mpmath.workdps(90):
        for distribution, cdf in (
            (verify.distributions.gamma(a), lambda x: mpmath.gammainc(a, 0, x, regularized=True)),
            (
                verify.distributions.f(2 * a, 2 * b),
                lambda x: mpmath.betainc(a, b, 0, a * x / (a * x + b), True),
            ),
        ):
            quantile = distribution.ppf(probability, digits=50)
            assert (
                cdf(quantile - quantile / 10**50)
                < mpmath.mpf(numerator) / 1000
                < cdf(quantile + quantile / 10**50)
            )


@settings(max_examples=12)
@given(st.integers(-40, 40), st.integers(-40, 40))
def test_skew_normal_agrees_with_owens_function(shape, numerator):
    shape, point = Fraction(shape, 8), Fraction(numerator, 20)
    with mpmath.workdps(60):
        a, x = mpmath.mpf(1) * shape, mpmath.mpf(1) * point
        integral = mpmath.quad(lambda t: mpmath.exp(-x * x * (1 + t * t) / 2) / (1 + t * t), [0, a / 4, a])
        expected = mpmath.ncdf(x) - integral / mpmath.pi
        assert abs(verify.distributions.skew_normal(shape).cdf(point, digits=25) / expected - 1) < 1e-24


def test_on_off_posterior_agrees_with_the_integral_over_the_background():
    def compute_likelihood(signal):
        return mpmath.quad(
            lambda b: (signal + b / 2) ** 13 * b**11 * mpmath.exp(-signal - 3 * b / 2), [0, 10, 30, 150]
        )

    distribution = verify.distribution("poisson_on_off(13, 11, 1/2)")
    expected = float(compute_likelihood(9) / compute_likelihood(1))
    assert distribution.pdf(9) / distribution.pdf(1) == pytest.approx(expected, rel=1e-12)
    (actual,) = verify.posterior(distribution, alpha=0.05, method="equal-tail").intervals
    assert actual == pytest.approx((1.34622465586947, 16.8148972447287), rel=1e-14)


@pytest.mark.parametrize(
    "text", [text for text, reference in SCIPY_DISTRIBUTIONS.items() if hasattr(reference.dist, "pdf")]
)
def test_posterior_and_location_family_agree_with_scipy(text):
    reference = SCIPY_DISTRIBUTIONS[text]
    result = verify.posterior(text, alpha=0.5)
    ((lower, upper),) = result.intervals
    assert result.certified
    assert reference.cdf(upper) - reference.cdf(lower) == pytest.approx(0.5)
    assert reference.pdf(upper) == pytest.approx(result.level)
    interval = verify.interval(verify.location(text), 4, alpha=0.1, spending="upper-limit", digits=12)
    assert reference.cdf(4 - float(interval.upper)) / reference.cdf(4) == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: verify.distribution("normal").ppf(1.5), "from 0 to 1"),
        (lambda: verify.distribution("normal").cdf("abc"), "must be a finite number"),
        (lambda: verify.distribution("normal").sf(1000, digits=5), "limit on exponents"),
        (lambda: verify.distribution("normal").truncate(2, 1), "no part of the support"),
        (lambda: verify.distribution("poisson(2)").truncate(0.2, 0.8), "no part of the support"),
        (lambda: verify.distribution("logistic(scale=0)"), "scale must be positive"),
        (lambda: verify.distribution("gamma(2e12)"), "past the limit"),
        (lambda: verify.distribution("binomial(2.5, 0.5)"), "whole number"),
        (lambda: verify.posterior("poisson(2)", alpha=0.1), "is discrete"),
        (lambda: verify.location("binomial(2, 0.5)"), "is discrete"),
        (lambda: verify.location("truncated(beta(1e9, 2), upper=0.5)"), "in a family"),
        (lambda: verify.distribution(stats.levy()), "no counterpart"),
        (lambda: verify.distribution(stats.gamma), "needs its parameters"),
        (lambda: verify.distribution(stats.gamma([1, 2])), "must be scalars"),
        (lambda: verify.distribution(stats.poisson(2, loc=1)), "cannot be shifted"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(verify.InputError, match=message):
        call()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("normal --function logsf --at=-12", "-1.776482112077678997696171e-33"),
        ("normal --function ppf --at=0.8 --lower 10", "10.15815348252734909018294"),
        ("exponential --function cdf --at=1e-90 --upper 2", "1.156517642749665651818081e-90"),
        ("beta(1,4e8) --function isf --at=0.025", "9.222198592760367053529397e-9"),
    ],
)
def test_evaluate_command(arguments, expected):
    result = CliRunner().invoke(main, ["evaluate", *arguments.split(), "--digits", "25", "--json"])
    report = json.loads(result.stdout)
    assert (report["value"], report["verdict"]) == (expected, "certified")
