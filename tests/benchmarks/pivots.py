"""The paper's interval as a user would write it: in mpmath from a SciPy start, and in scipy.stats."""

import time
from collections.abc import Callable
from typing import NamedTuple

import mpmath
import numpy as np
from mpmath import mpf
from scipy import special, stats


class Pivot(NamedTuple):
    family: str
    centre: float  # a typical a1 at the bound
    cdf: Callable | None  # in mpmath
    double_ppf: Callable | None  # the quantile function, in doubles
    stats_cdf: Callable
    stats_ppf: Callable


def student_cdf(z, df=7):
    tail = mpmath.betainc(mpf(df) / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2
    return tail if z < 0 else 1 - tail


PIVOTS = {
    "normal": Pivot("location(normal)", 0, mpmath.ncdf, special.ndtri, stats.norm.cdf, stats.norm.ppf),
    "Student": Pivot(
        "student(7)",
        0,
        student_cdf,
        lambda w: special.stdtrit(7, w),
        lambda z: stats.t.cdf(z, 7),
        lambda w: stats.t.ppf(w, 7),
    ),
    "gamma": Pivot(
        "scale(gamma(4.5))",
        1.5,
        lambda z: mpmath.gammainc(4.5, mpmath.exp(-z), mpmath.inf, regularized=True),
        lambda w: -np.log(special.gammainccinv(4.5, w)),
        lambda z: stats.gamma.sf(np.exp(-z), 4.5),
        lambda w: -np.log(stats.gamma.isf(w, 4.5)),
    ),
    "F": Pivot(
        "scale(f(3, 12))",
        0,
        lambda z: mpmath.betainc(6, 1.5, 0, 4 / (4 + mpmath.exp(-z)), regularized=True),
        lambda w: np.log(special.fdtri(12, 3, w)),
        lambda z: stats.f.cdf(np.exp(z), 12, 3),
        lambda w: np.log(stats.f.ppf(w, 12, 3)),
    ),
    "noncentral Student": Pivot(
        "normal_quantile(10, -1)",
        2,
        None,
        None,
        lambda z: stats.nct.cdf(z * 10**0.5, 9, -(10**0.5)),
        lambda w: stats.nct.ppf(w, 9, -(10**0.5)) / 10**0.5,
    ),
}


def compute_mpmath_quantile(pivot, w):
    start = float(pivot.double_ppf(float(w)))
    return mpmath.findroot(lambda z: pivot.cdf(z) - w, (start, start + 1e-12))


def compute_mpmath_lower(pivot, t, p, alpha):
    return (
        mpf(0)
        if p >= alpha / (1 + alpha)
        else t + compute_mpmath_quantile(pivot, (alpha + (1 - alpha) * p) / 2)
    )


def compute_mpmath_upper(pivot, t, p, alpha):
    return t + compute_mpmath_quantile(pivot, 1 - min(alpha * (1 - p), (alpha + (1 - alpha) * p) / 2))


def compute_scipy_interval(pivot, t, alpha):
    p = pivot.stats_cdf(-t)
    level = (alpha + (1 - alpha) * p) / 2
    lower = np.maximum(t + pivot.stats_ppf(level), 0)
    return lower, t + pivot.stats_ppf(1 - np.minimum(alpha * (1 - p), level))


def time_calls(function, inputs):
    """Return the results and the mean CPU time of a call. The first input only warms up."""
    function(inputs[0])
    start = time.process_time()
    results = [function(argument) for argument in inputs[1:]]
    return results, (time.process_time() - start) / len(results)
