"""Implementations to check, in SciPy's doubles. They share no code with the package."""

import numpy as np
import pytest
from scipy import stats


class DecreasingTransform:
    """The distribution of f(X) for a decreasing f, in the four functions of a SciPy distribution."""

    def __init__(self, distribution, forward, backward):
        self.cdf = lambda z: distribution.sf(backward(z))
        self.sf = lambda z: distribution.cdf(backward(z))
        self.ppf = lambda w: forward(distribution.isf(w))
        self.isf = lambda w: forward(distribution.ppf(w))


def make_scale_pivot(distribution):
    return DecreasingTransform(distribution, lambda x: -np.log(x), lambda z: np.exp(-z))


PIVOTS = {
    "location(normal)": stats.norm(),
    "location(cauchy)": stats.cauchy(),
    "location(laplace)": stats.laplace(),
    "location(logistic)": stats.logistic(),
    "location(gumbel)": stats.gumbel_l(),
    "location(exponential)": DecreasingTransform(stats.expon(), np.negative, np.negative),
    "location(uniform)": stats.uniform(-1, 1),
    "student(5)": stats.t(5),
    "scale(exponential)": make_scale_pivot(stats.expon()),
    "scale(gamma(2.5))": make_scale_pivot(stats.gamma(2.5)),
    "scale(weibull(2))": make_scale_pivot(stats.weibull_min(2)),
    "scale(f(3, 12))": make_scale_pivot(stats.f(3, 12)),
    "normal_quantile(10, 1.2)": stats.nct(9, 1.2 * 10**0.5, scale=10**-0.5),
}


def make_implementation(family, mistake=None):
    """Definition 2 with each tail taken from its own function, or with one mistake."""
    G = PIVOTS[family] if isinstance(family, str) else family

    @np.errstate(all="ignore")
    def compute_endpoints(a1, a2, alpha):
        if mistake == "credibility-as-alpha":
            alpha = 1 - alpha
        p, q = G.cdf(-a1 / a2), G.sf(-a1 / a2)
        if mistake in ("reflected-cdf", "as-printed"):
            p, q = G.sf(a1 / a2), G.cdf(a1 / a2)
        if mistake == "posterior-equal-tails":
            return a1 + a2 * G.ppf(p + alpha / 2 * q), a1 + a2 * G.isf(alpha / 2 * q)
        outside = (p + alpha * q) / 2
        masses = np.array([alpha * q, outside])
        if mistake == "cancellation":
            masses = 1 - (1 - masses)
        above = masses.max(axis=0) if mistake in ("min-for-max", "as-printed") else masses.min(axis=0)
        return np.maximum(0, a1 + a2 * G.ppf(outside)), a1 + a2 * G.isf(above)

    if mistake == "no-truncation":
        return lambda a1, a2, alpha: (a1 + a2 * G.ppf(alpha / 2), a1 + a2 * G.isf(alpha / 2))
    return compute_endpoints


@pytest.fixture(name="make_implementation")
def provide_make_implementation():
    return make_implementation


@pytest.fixture(params=PIVOTS)
def family_text(request):
    return request.param


@pytest.fixture
def pivots():
    return PIVOTS
