from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import optimize, stats

import verify
from verify.mathematics.precision import compute_to_digits
from verify.models.derived.conditional import build_conditional_distribution
from verify.statistics.credible_sets.hpd import enclose_hpd_endpoints, enclose_mode


def compute_hpd_interval(family, a1, a2=1, alpha=Fraction(1, 10)):
    pivot = verify.family(family).pivot
    a1 = a1 if isinstance(a1, sympy.Expr) else Fraction(a1)
    return [
        float(endpoint)
        for endpoint in compute_to_digits(lambda: enclose_hpd_endpoints(pivot, alpha, a1, Fraction(a2)), 17)
    ]


def build_negative_log_density(reference):
    return lambda z: reference.logpdf(np.exp(-z)) - z


PIVOT_DENSITIES = {
    "location(gumbel)": lambda z: stats.gumbel_r.logpdf(-z),
    "location(gamma(3, 2))": lambda z: stats.gamma.logpdf(-z, 3, scale=0.5),
    "location(f(5, 7))": lambda z: stats.f.logpdf(-z, 5, 7),
    "location(weibull(3))": lambda z: stats.weibull_min.logpdf(-z, 3),
    "location(beta(2, 5))": lambda z: stats.beta.logpdf(-z, 2, 5),
    "location(inverse_gaussian(2, 3))": lambda z: stats.invgauss.logpdf(-z, 2 / 3, scale=3),
    "location(poisson_signal(3, 2))": lambda z: stats.gamma.logpdf(2 - z, 4),
    "location(mixture([normal, normal(1, 2)]))": lambda z: stats.norm.pdf(z) + stats.norm.pdf(z, -1, 2),
    "scale(exponential)": build_negative_log_density(stats.expon),
    "scale(gamma(0.5, 2))": build_negative_log_density(stats.gamma(0.5, scale=0.5)),
    "scale(f(3, 12))": build_negative_log_density(stats.f(3, 12)),
    "scale(weibull(0.7))": build_negative_log_density(stats.weibull_min(0.7)),
    "scale(beta(2, 3))": build_negative_log_density(stats.beta(2, 3)),
    "scale(inverse_gaussian(2, 3))": build_negative_log_density(stats.invgauss(2 / 3, scale=3)),
    "scale(poisson_signal(3, 2))": build_negative_log_density(stats.gamma(4, loc=-2)),
    "normal_quantile(10, 1.2)": lambda z: stats.nct.pdf(z * 10**0.5, 9, 1.2 * 10**0.5),
    "normal_quantile(2, -2)": lambda z: stats.nct.pdf(z * 2**0.5, 1, -2 * 2**0.5),
}


@pytest.mark.parametrize("family", PIVOT_DENSITIES)
def test_the_mode_matches_scipy(family):
    actual = enclose_mode(verify.family(family).pivot)
    bounds = (float(actual) - 0.1, float(actual) + 0.1)
    optimum = optimize.minimize_scalar(
        lambda z: -PIVOT_DENSITIES[family](z), bounds=bounds, options={"xatol": 1e-8}
    )
    assert float(actual) == pytest.approx(optimum.x, abs=1e-6) and actual.rad() < 1e-15


@pytest.mark.parametrize("family", ["location(normal)", "location(laplace)", "student(4)"])
@pytest.mark.parametrize("a1", [-30, 0, 1, 8])
def test_a_symmetric_pivot_gives_equal_tails(family, a1):
    expected = verify.interval(family, a1, 2, alpha=0.1, digits=17)
    assert compute_hpd_interval(family, a1, 2) == pytest.approx(
        [float(endpoint) for endpoint in expected], rel=1e-15, abs=0
    )


def test_a1_exactly_at_the_threshold():
    assert compute_hpd_interval("location(cauchy)", 1, alpha=Fraction(1, 3)) == [0, 2]


def test_a_mode_at_an_endpoint_of_the_support():
    assert compute_hpd_interval("location(exponential)", 3) == pytest.approx(
        [3 + np.log(0.1 + 0.9 * np.exp(-3)), 3]
    )
    assert compute_hpd_interval("scale(uniform)", sympy.log(2)) == pytest.approx(np.log([2, 20]))
    assert compute_hpd_interval("scale(uniform)", -1) == pytest.approx([0, np.log(10)], abs=0, rel=1e-15)


def test_a_skewed_pivot_has_equal_densities_and_the_mass():
    lower, upper = (endpoint - 3 for endpoint in compute_hpd_interval("scale(gamma(2))", 3))
    reference = stats.loggamma(2)
    assert reference.pdf(-lower) == pytest.approx(reference.pdf(-upper))
    assert (reference.cdf(-lower) - reference.cdf(-upper)) / reference.cdf(3) == pytest.approx(0.9)


@pytest.mark.parametrize("noise", ["uniform", "beta(0.5, 0.5)", "mixture([normal(-4, 1), normal(4, 1)])"])
def test_a_pivot_without_a_single_peak_is_refused(noise):
    with pytest.raises(verify.InputError, match="single peak"):
        compute_hpd_interval(f"location({noise})", 1)


def test_a_user_defined_pivot():
    assert compute_hpd_interval("scale(density(x*exp(-x), lower=0))", 3) == pytest.approx(
        compute_hpd_interval("scale(gamma(2))", 3), rel=1e-15
    )


def test_a_pivot_whose_far_tails_have_no_digits():
    pivot = build_conditional_distribution(
        verify.distribution("logistic"), [Fraction(0), Fraction(1), Fraction(3)]
    )
    optimum = optimize.minimize_scalar(lambda e: -stats.logistic.logpdf(e + np.array([0, 1, 3])).sum())
    assert float(enclose_mode(pivot)) == pytest.approx(optimum.x, abs=float(enclose_mode(pivot).rad()))
    assert enclose_mode(pivot).rad() < 0.5


def test_impossible_data_are_refused():
    with pytest.raises(verify.InputError, match="no posterior mass"):
        compute_hpd_interval("location(exponential)", -1)


def test_modes_of_a_law_that_is_known_only_at_points():
    offsets = np.array([0, 300, 301, 1000, 1001])
    pivot = build_conditional_distribution(
        verify.distribution("cauchy"), list(map(Fraction, offsets.tolist()))
    )
    actual = verify.posterior(pivot, alpha=0.05, digits=8)
    grid, step = np.linspace(-1100, 100, 1_200_001, retstep=True)
    densities = np.sort(np.prod([1 / (1 + (grid + offset) ** 2) for offset in offsets], axis=0))[::-1]
    expected = step * np.searchsorted(np.cumsum(densities) / densities.sum(), 0.95)
    assert len(actual.intervals) > 1 and float(actual.volume) == pytest.approx(expected, abs=0.01)
