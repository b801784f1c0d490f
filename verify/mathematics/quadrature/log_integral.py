"""Adaptive quadrature in doubles of a function given by its logarithm, for the inner one of two integrals.

Callers evaluate under `numpy.errstate(all="ignore")`.
"""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from verify.errors import UndecidedError
from verify.mathematics.numbers import FloatArray

type LogFunction = Callable[[FloatArray], FloatArray]

TOLERANCE = 1e-12
LOG_RELATIVE_ERROR = 1e-14  # accumulated by a logarithm in the evaluation of a formula or a series
_COARSE_NODES, _COARSE_WEIGHTS = legendre.leggauss(12)
_FINE_NODES, _FINE_WEIGHTS = legendre.leggauss(19)
GAUSS_NODES = np.concatenate([_COARSE_NODES, _FINE_NODES])
_NEGLIGIBLE_LOG_RATIO = 45  # a panel with under exp(-45) of the largest panel's mass is dropped
_MAX_LOG_VARIATION = 29  # across a panel that the Gauss rules resolve
_MAX_REFINEMENTS = 60
_MAX_BISECTIONS = 40
_MAX_PANELS = 10_000
_GEOMETRIC_MESH = np.append(4.0 ** -np.arange(16), 0)


def compute_log_integral(
    log_integrand: LogFunction, edges: FloatArray, core: FloatArray, noise: float = 0
) -> tuple[float, float]:
    """Return the logarithm of the integral of exp(`log_integrand`), and an estimate of its error.

    Parameters
    ----------
    log_integrand : callable
        Maps an array of points to an array of logarithms.
    edges : numpy.ndarray
        Sorted panel edges, close enough that only the highest peak can lie undetected between two.
    core : numpy.ndarray
        Outside the range of these points, `edges` are used only until the integrand is negligible.
    noise : float
        The absolute error of `log_integrand`.

    Examples
    --------
    >>> value, error = compute_log_integral(lambda u: -1e6 - u * u, np.array([-50.0, 0.0, 70.0]), np.zeros(1))
    >>> round(2 * (value + 1e6), 8) == round(float(np.log(np.pi)), 8), error < 1e-8
    (True, True)
    """
    if len(edges) < 2:
        return -np.inf, 0.0
    left, right = _select_panels(log_integrand, *_trim_edges(log_integrand, edges, core))
    if not len(left):
        return -np.inf, 0.0
    log_scale = -np.inf  # `total` and `error` are in units of exp(log_scale)
    total = error = 0.0
    for remaining in reversed(range(_MAX_REFINEMENTS)):
        half_width = (right - left) / 2
        points = (left + half_width)[:, None] + half_width[:, None] * GAUSS_NODES
        log_values = _evaluate(log_integrand, points) + np.log(half_width)[:, None]
        if (log_maximum := max(log_values.max(), log_scale)) == -np.inf:
            return -np.inf, 0.0
        rescaling = np.exp(log_scale - log_maximum)
        total, error = total * rescaling, error * rescaling
        log_scale = log_maximum
        values = np.exp(log_values - log_scale)
        masses = values[:, len(_COARSE_NODES) :] @ _FINE_WEIGHTS
        errors = np.abs(masses - values[:, : len(_COARSE_NODES)] @ _COARSE_WEIGHTS)
        rounding_error = noise + 1e-15 * abs(log_scale)
        needs_split = errors > (TOLERANCE / 8 + rounding_error) * (total + masses.sum())
        needs_split &= (half_width > 1e-14 * np.abs(left)) & (remaining > 0) & (len(left) < _MAX_PANELS)
        total += masses[~needs_split].sum()
        error += errors[~needs_split].sum()
        if not needs_split.any():
            break
        left, right = split_panels(left[needs_split], right[needs_split])
    return float(log_scale + np.log(total)), float(error / total + rounding_error)


def split_panels(left: FloatArray, right: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Bisect each panel, but divide one that ends at 0 geometrically, to resolve a singularity there."""
    ends_at_zero = (left == 0) | (right == 0)
    mesh = np.sort(np.outer((left + right)[ends_at_zero], _GEOMETRIC_MESH))
    left, right = left[~ends_at_zero], right[~ends_at_zero]
    middle = (left + right) / 2
    return (
        np.concatenate([left, middle, mesh[:, :-1].ravel()]),
        np.concatenate([middle, right, mesh[:, 1:].ravel()]),
    )


def make_double_range_error(point: float) -> UndecidedError:
    return UndecidedError(
        f"Quadrature in doubles cannot evaluate this distribution near {point:.6g}; "
        "use a less extreme distribution."
    )


def _evaluate(log_integrand: LogFunction, points: FloatArray) -> FloatArray:
    """Map NaN and +inf to -inf: they occur where a point rounds onto a singularity, which has no mass."""
    values = log_integrand(points.ravel()).reshape(points.shape)
    return np.where(values < np.inf, values, -np.inf)


def _trim_edges(
    log_integrand: LogFunction, edges: FloatArray, core: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the `edges` around `core`, out to a negligible panel on each side, and the values at them."""
    first, last = np.searchsorted(edges, [core.min(), core.max()]).tolist()
    start, stop = max(first - 3, 0), min(last + 3, len(edges))
    cached_values = np.full(len(edges), np.nan)
    while True:
        missing = start + np.flatnonzero(np.isnan(cached_values[start:stop]))
        cached_values[missing] = _evaluate(log_integrand, edges[missing])
        values = cached_values[start:stop]
        log_widths = np.log(np.diff(edges[start:stop]))
        threshold = (np.minimum(values[1:], values[:-1]) + log_widths).max() - _NEGLIGIBLE_LOG_RATIO
        extends_left = start > 0 and values[0] + log_widths[0] >= threshold
        extends_right = stop < len(edges) and values[-1] + log_widths[-1] >= threshold
        if not extends_left and not extends_right:
            return edges[start:stop], values
        step = 1 + (stop - start) // 4
        if extends_left:
            start = max(start - step, 0)
        if extends_right:
            stop = min(stop + step, len(edges))


def _select_panels(
    log_integrand: LogFunction, edges: FloatArray, edge_values: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the ends of the non-negligible panels, bisected until none is too steep for a Gauss rule."""
    left, right = edges[:-1], edges[1:]
    at_left, at_right = edge_values[:-1], edge_values[1:]
    accepted = np.empty((3, 0))  # rows: left end, right end, logarithm of the estimated mass
    for remaining in reversed(range(_MAX_BISECTIONS)):
        middle = (left + right) / 2
        at_middle = _evaluate(log_integrand, middle)
        maximum = np.maximum(np.maximum(at_left, at_right), at_middle)
        lower_end_value = np.minimum(at_left, at_right)
        log_mass = maximum + np.log(right - left)
        threshold = max(log_mass.max(), accepted[2].max(initial=-np.inf)) - _NEGLIGIBLE_LOG_RATIO
        is_significant = log_mass > threshold
        # An endpoint where the integrand is 0 does not make a panel steep.
        is_steep = maximum - at_middle > _MAX_LOG_VARIATION
        is_steep |= (lower_end_value > -np.inf) & (maximum - lower_end_value > _MAX_LOG_VARIATION)
        is_steep &= is_significant & (remaining > 0)
        accepted = np.hstack([accepted, np.array([left, right, log_mass])[:, is_significant & ~is_steep]])
        if not is_steep.any():
            break
        left, right, at_left, at_right = (
            np.concatenate([first_half[is_steep], second_half[is_steep]])
            for first_half, second_half in (
                (left, middle),
                (middle, right),
                (at_left, at_middle),
                (at_middle, at_right),
            )
        )
    accepted = accepted[:, accepted[2] > accepted[2].max(initial=-np.inf) - _NEGLIGIBLE_LOG_RATIO]
    return accepted[0], accepted[1]
