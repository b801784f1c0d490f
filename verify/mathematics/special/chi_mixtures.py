"""Integrals over S, where df S^2 is chi-squared, against the normal density at x S - delta.

Heuristic: a fixed Gauss rule in doubles. `noncentral` has the rigorous counterparts.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from flint import arb
from numpy.polynomial import legendre
from scipy import special

from verify.mathematics.numbers import Doubles, FloatArray
from verify.mathematics.precision import arb_precision

_NODES, _WEIGHTS = legendre.leggauss(56)
_UNIT_NODES, _UNIT_WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2  # on [0, 1]


def integrate_over_chi(
    df: float,
    delta: float,
    x: Doubles,
    weight: Callable[[FloatArray], FloatArray] | None = None,
    min_s: Doubles | float = 0,
    max_s: Doubles | float = np.inf,
) -> FloatArray:
    """Return the mean of S phi(x S - delta) `weight(S)`, restricted to `min_s` <= S <= `max_s`.

    With the defaults, this is the density of the noncentral t distribution at `x`.
    """
    x = np.asarray(x)[..., None]
    # The logarithm of the integrand is h(s) = df log s - curvature (s - centre)^2 / 2 plus a constant.
    curvature = df + x * x
    centre = delta * x / curvature
    root = np.sqrt(centre * centre + 4 * df / curvature)
    mode = np.where(centre > 0, (centre + root) / 2, 2 * df / curvature / (root - centre))
    # With s = mode + d and u = d / mode, h(s) - h(mode) = -curvature d^2 / 2 - df (u - log(1 + u)).
    # Neither term is positive. The first is below -40 for |d| >= radius, and the second for
    # u >= 45 / df + 9 / sqrt(df). Outside these limits the integrand is under exp(-40) of its maximum.
    radius = 9 / np.sqrt(curvature)
    right_radius = np.minimum(radius, mode * (45 / df + 9 / df**0.5))
    low = np.maximum(np.asarray(min_s)[..., None], np.maximum(mode - radius, 0))
    high = np.minimum(np.asarray(max_s)[..., None], mode + right_radius)
    order = 4 if df < 12 and df % 1 else 1  # the substitution S = v**4 smooths S**df at 0
    start = low ** (1 / order)
    width = np.maximum(high ** (1 / order) - start, 0)
    v = start + width * _UNIT_NODES
    s = v**order
    log_chi_part = _compute_log_normalizer(df) + df * (np.log(s) - (s - 1) * (s + 1) / 2)
    values = np.exp(log_chi_part - (x * s - delta) ** 2 / 2)
    values *= width * order * v ** (order - 1) * (weight(s) if weight else 1)
    return np.where(width > 0, values, 0) @ _UNIT_WEIGHTS


@lru_cache(maxsize=64)
def _compute_log_normalizer(df: float) -> float:
    with arb_precision(128):  # its terms cancel when df is large
        half_df = arb(df) / 2
        return float((2 / arb.pi()).log() / 2 + half_df * half_df.log() - half_df - half_df.lgamma())


def compute_noncentral_cdf(df: float, delta: float, x: Doubles) -> Doubles:
    """Return SciPy's `nctdtr`, except where `x` * `delta` < 0: SciPy computes that tail with cancellation."""
    points = np.asarray(x)
    sign = np.sign(delta)
    result = np.array(special.nctdtr(df, delta, points))
    if (is_opposite := points * delta < 0).any():
        distance = -sign * points[is_opposite]

        def compute_weight(s: FloatArray) -> FloatArray:
            """Return Mills' ratio over `s`, which turns S phi(u) into Phi(-u)."""
            return (np.pi / 2) ** 0.5 * special.erfcx((distance[:, None] * s + abs(delta)) / 2**0.5) / s

        tail = integrate_over_chi(df, abs(delta), -distance, compute_weight)
        result[is_opposite] = tail if sign > 0 else 1 - tail
    return result[()]
