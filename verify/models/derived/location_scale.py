"""Remark 2 with location and scale both unknown: the law of Example G's pivot, given the configuration.

Under the prior 1 / sigma, z = mu + eta sigma has density proportional to the integral over
v = -log sigma of exp(n v) times the product of f((y_i - z) exp(v) + eta).
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np
import sympy

from verify.errors import InputError
from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.log_integral import compute_log_integral
from verify.models.derived.combinations import build_integral_curve
from verify.models.derived.conditional import validate_kink_count
from verify.models.derived.curves import (
    EPSILON,
    LogDensityCurve,
    build_quadrature_distribution,
    make_improper_posterior_error,
    sort_breakpoints,
)
from verify.models.derived.features import Features
from verify.models.derived.gumbel_sample import GumbelLikelihood, GumbelQuadrature
from verify.models.derived.log_densities import build_log_density_curve, evaluate_log_density
from verify.models.distribution import Distribution
from verify.models.tabulated import CdfQuadratureCache

_LOG_SCALE_OFFSETS = np.array([0, *(sign * 2.0**k for k in range(-1, 9) for sign in (-1, 1))])
_MAX_VALUES_AS_KINKS = (
    12  # up to this many distinct observations, a heavy tail gives a significant kink at each
)
_MAX_KINKS = 300  # each is a breakpoint of both integrals, so time is more than quadratic in their number
_MAX_ETA = 10**9  # beyond it, noise + eta keeps too few digits of the noise in doubles
_MAX_POLE_ORDER = (
    1 / 3
)  # a pole of this order leaves 1e-11 of its mass within the rounding error of its location
_BLOCK_SIZE = 1 << 12  # elements in an array of terms, so that it fits in the CPU cache


@np.errstate(all="ignore")
def build_location_scale_pivot(
    noise: Distribution, scores: Sequence[Fraction], eta: Fraction
) -> Distribution:
    """Return the distribution of mu + eta sigma, in the units of the standardised observations `scores`."""
    curve = build_log_density_curve(noise)
    counts = sorted(Counter(scores).items())
    _validate_noise_shape(curve, noise)
    if abs(eta) > _MAX_ETA:
        raise InputError(
            f"eta is past the limit: with this noise its absolute value must be at most {_MAX_ETA:,}."
        )
    values, weights = np.array([(float(value), count) for value, count in counts]).T
    _validate_proper(curve, weights)
    sample_size = len(scores)
    offsets = curve.double_breakpoints - float(eta)
    end_index = 0 if curve.double_breakpoints[0] == 0 else -1
    typical_scale = (curve.features.widths + np.abs(curve.features.centres - float(eta))).min()
    gumbel = GumbelLikelihood(values, weights, float(eta)) if noise.catalog_name == "gumbel" else None

    def estimate_log_density(z: float) -> tuple[float, float]:
        residuals = values - z
        lower, upper = _compute_log_scale_range(residuals[0], residuals[-1], offsets[0], offsets[-1])
        # v is measured from where an observation reaches the endpoint 0, to resolve a pole there.
        v_at_endpoint = np.log(offsets[end_index] / residuals[end_index])
        has_zero_endpoint = curve.double_breakpoints[end_index] == 0 and np.isfinite(v_at_endpoint)
        origin = v_at_endpoint if has_zero_endpoint else 0.0
        slopes = residuals * np.exp(origin)
        limits = (values - values[end_index]) * np.exp(origin)

        def compute_log(v: FloatArray) -> FloatArray:
            points = np.outer(np.exp(v), slopes) + float(eta)
            if has_zero_endpoint:
                near = np.abs(v) < 0.5
                points[near] = limits + np.outer(np.expm1(v[near]), slopes)
            terms = curve.log(
                points.clip(curve.double_breakpoints[0], curve.double_breakpoints[-1], out=points)
            )
            return sample_size * (v + origin) + (terms * weights).sum(axis=1)

        def compute_log_in_blocks(v: FloatArray) -> FloatArray:
            step = 1 + _BLOCK_SIZE // len(values)
            return np.concatenate([compute_log(v[start : start + step]) for start in range(0, len(v), step)])

        middle = np.clip(np.log(typical_scale * sample_size / (np.abs(residuals) @ weights)), lower, upper)
        kinks = np.log(np.divide.outer(offsets[1:-1], residuals)).ravel()
        grid = np.concatenate([middle + _LOG_SCALE_OFFSETS, kinks, [lower, upper]])
        grid = np.unique(grid[np.isfinite(grid) & (lower <= grid) & (grid <= upper)] - origin)
        core = np.array([middle - origin])
        if gumbel is not None:
            return compute_log_integral(partial(gumbel.compute_log_joint, z), grid, core, gumbel.log_error)
        return compute_log_integral(compute_log_in_blocks, grid, core, 2 * EPSILON * sample_size)

    breakpoints = _compute_breakpoints(
        noise, [sympy.Rational(value) for value, _ in counts], sympy.Rational(eta)
    )
    pivot = build_integral_curve(
        estimate_log_density, breakpoints, _find_cluster_features(np.repeat(values, weights.astype(int)))
    )
    text = f"{noise.text} given the configuration of {sample_size} observations"
    integrand = pivot.build_integrand(pivot.estimate_ball)
    quadrature = (
        CdfQuadratureCache(None, integrand)
        if gumbel is None
        else GumbelQuadrature(integrand, gumbel, counts, eta)
    )
    return build_quadrature_distribution(
        text, quadrature, breakpoints, build_location_scale_pivot, (noise, tuple(scores), eta)
    )


def _estimate_power(curve: LogDensityCurve, point: float, step: float) -> float:
    """Return b such that the density is about distance**-b at `point` + `step`; NaN where it is 0."""
    near, far = evaluate_log_density(curve, point + step * np.array([1, 64]))
    return float((near - far) / np.log(64))


def _estimate_pole_orders(curve: LogDensityCurve) -> FloatArray:
    """Return the order of the pole at each breakpoint, or 0 if there is none."""
    steps = np.maximum(16 * np.spacing(np.abs(curve.double_breakpoints)), 1e-100)
    sides = [
        [_estimate_power(curve, *pair) for pair in zip(curve.double_breakpoints, s * steps, strict=True)]
        for s in (-1, 1)
    ]
    return np.fmax.reduce(sides, initial=0)


def _validate_proper(curve: LogDensityCurve, counts: FloatArray) -> None:
    """Require power >= 0.1, where the mass within a distance d of tied observations is about d**power.

    Near a tie, sigma can shrink with d, which moves the other observations into the tails of the noise;
    or the tied observations can reach a pole together. Doubles cannot integrate a smaller power.
    """
    sample_size = counts.sum()
    below = np.cumsum(counts) - counts
    tail_counts = ((below, -1e30), (sample_size - counts - below, 1e30))
    powers = sum(np.where(count, count * _estimate_power(curve, 0, far), 0) for count, far in tail_counts) - (
        sample_size - 1
    )
    poles = np.zeros(len(counts))
    poles[[0, -1]] = _estimate_pole_orders(curve)[
        [0, -1]
    ]  # only an extreme observation can reach an endpoint
    if (np.fmin(powers, 1 - counts * poles)[counts > 1] < 0.1).any():
        raise make_improper_posterior_error()


def _validate_noise_shape(curve: LogDensityCurve, noise: Distribution) -> None:
    """Reject a second or narrow peak, which makes ridges in the likelihood that quadrature could miss."""
    smooth_peaks = [
        peak
        for peak in curve.peaks
        if np.abs(curve.double_breakpoints - peak).min() > 1e-6 * curve.features.widths.min()
    ]
    centres, widths = curve.features.centres, curve.features.widths
    is_interior = np.abs(np.subtract.outer(centres, curve.double_breakpoints)).min(axis=1) > 32 * widths
    interquartile_range = np.diff(noise.double_functions.ppf(np.array([0.25, 0.75])))[0]
    if len(smooth_peaks) > 1 or (widths[is_interior] < interquartile_range / 500).any():
        raise InputError(
            f"With an unknown scale the noise must have one peak and no narrow spike, unlike {noise.text}; "
            "choose another distribution, or give the scale."
        )
    poles = _estimate_pole_orders(curve)
    if (poles[1:-1] > 0.01).any() or any(
        poles[end_index] > _MAX_POLE_ORDER and curve.double_breakpoints[end_index] for end_index in (0, -1)
    ):
        raise InputError(
            f"With an unknown scale the noise may have a pole only at an end of its support, and a steep one "
            f"only at 0, unlike {noise.text}; choose another distribution, or give the scale."
        )


def _compute_log_scale_range(
    min_residual: float, max_residual: float, lower_limit: float, upper_limit: float
) -> tuple[float, float]:
    """Return the range of v on which `lower_limit` < residual * exp(v) < `upper_limit` for every residual."""
    lower, upper = 0.0, np.inf
    for slope, limit in (
        (max_residual, upper_limit),
        (-min_residual, -lower_limit),
    ):  # slope * exp(v) < limit
        if slope > 0:
            upper = min(upper, max(limit, 0) / slope)
        elif limit < 0:
            lower = max(lower, limit / slope if slope else np.inf)
    return np.log(lower), np.log(upper)


def _compute_breakpoints(
    noise: Distribution, values: list[sympy.Expr], eta: sympy.Expr
) -> tuple[sympy.Expr, ...]:
    lower_limit, upper_limit = (edge - eta for edge in noise.support)
    validate_kink_count(len(noise.kinks) * len(values), _MAX_KINKS)
    kinks = [*values] if noise.kinks or len(values) <= _MAX_VALUES_AS_KINKS else []
    kinks += [
        value for value, edge in ((values[0], lower_limit), (values[-1], upper_limit)) if edge.is_finite
    ]
    if (
        lower_limit.is_finite and upper_limit.is_finite
    ):  # where the limit on sigma switches between the two endpoints
        kinks.append((values[0] * upper_limit - values[-1] * lower_limit) / (upper_limit - lower_limit))
    return sort_breakpoints(
        values[-1] if upper_limit <= 0 else -sympy.oo, values[0] if lower_limit >= 0 else sympy.oo, kinks
    )


def _find_cluster_features(sorted_values: FloatArray) -> Features:
    """Return a feature for each cluster of observations: under heavy tails it makes a peak of its width."""
    window_size = max(1, len(sorted_values) // 8)
    first, last = (
        sorted_values[: -window_size : max(1, window_size // 2)],
        sorted_values[window_size :: max(1, window_size // 2)],
    )
    return Features.select(np.append((first + last) / 2, 0), np.append(last - first, 1))
