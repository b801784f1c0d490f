"""Coverage with two bounds and a random a2, by quadrature in doubles with an error estimate.

The interval then depends on a2 through tau_max / a2 too. Given a2, the values of a1 at which an endpoint
passes tau are bracketed on a grid that includes its local extrema, and their normal masses are summed.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np
from scipy import special

from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.gauss import integrate_adaptively
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.intervals.arrays.dispatch import compute_double_endpoints

type _Margin = Callable[[FloatArray, FloatArray], FloatArray]  # of a1 and a2; negative where tau is missed

_MAX_SCORE = 7.5  # of a1, and of a2 on the normal scale; the mass beyond is 3e-14
_SCORES = np.linspace(-_MAX_SCORE, _MAX_SCORE, 31)
_OFFSETS = np.sinh(np.linspace(-8, 8, 41))  # from each bound, in units of a2
_FRACTIONS = np.linspace(0, 1, 9)
_EXTREMUM_ROUNDS = 8  # each divides a bracket by 4
_ROOT_ROUNDS = 13  # each divides a bracket by 8
_TOLERANCE = 1e-10
_BRACKET_ERROR = 2e-10  # of the masses, from the resolution of the roots and the extrema


def integrate_bounded_coverage(problem: CoverageProblem, exact_tau: Fraction) -> tuple[float, float]:
    """Return the coverage at `exact_tau`, and its error."""
    standard_error = problem.family.standard_error
    assert standard_error is not None
    assert problem.tau_max is not None
    tau = float(exact_tau)
    tau_max = float(problem.tau_max)
    half_df = float(standard_error.df) / 2
    mean = tau - float(standard_error.shift)
    deviation = float(standard_error.size) ** -0.5

    def compute_miss_probability(a2: FloatArray, index: int) -> FloatArray:
        def compute_margin(a1: FloatArray, a2: FloatArray) -> FloatArray:
            endpoints = compute_double_endpoints(
                problem.family, problem.spending, problem.alpha, a1, a2, problem.tau_max
            )
            return np.asarray(endpoints[1] - tau if index else tau - endpoints[0])

        scores = [np.tile(_SCORES, (a2.size, 1))]
        scores += [(bound - mean + a2[:, None] * _OFFSETS) / deviation for bound in (0, tau_max)]
        grid = np.sort(np.hstack(scores).clip(-_MAX_SCORE, _MAX_SCORE))
        return _sum_negative_mass(lambda score, a2: compute_margin(mean + deviation * score, a2), grid, a2)

    def compute_integrand(score: FloatArray) -> FloatArray:
        tail = special.ndtr(-np.abs(score.ravel()))
        gamma = np.where(
            score.ravel() < 0, special.gammaincinv(half_df, tail), special.gammainccinv(half_df, tail)
        )
        a2 = np.sqrt(gamma / half_df).clip(min=1e-100)
        coverage = 1 - compute_miss_probability(a2, 0) - compute_miss_probability(a2, 1)
        return coverage.reshape(score.shape) * np.exp(-score * score / 2) / np.sqrt(2 * np.pi)

    with np.errstate(all="ignore"):
        value, error = integrate_adaptively(compute_integrand, _SCORES[::5], _TOLERANCE)
    return value, error + _BRACKET_ERROR + 1e-12 * tau / deviation


def _sum_negative_mass(margin: _Margin, grid: FloatArray, a2: FloatArray) -> FloatArray:
    """Return, for each `a2`, the normal mass of the scores in its row of `grid` where `margin` < 0."""
    values = margin(grid, a2[:, None])
    # A piece that is narrower than a cell lies at an extremum, so refine each extremum of the grid.
    steps = np.diff(values)
    row, column = np.nonzero(steps[:, :-1] * steps[:, 1:] < 0)
    if row.size:
        sign = np.sign(steps[row, column])[:, None]
        points = np.stack([grid[row, column], grid[row, column + 2]], axis=1)
        items = np.arange(row.size)
        for _ in range(_EXTREMUM_ROUNDS):
            samples = points[:, :1] + np.diff(points) * _FRACTIONS
            sample_values = margin(samples, a2[row, None])
            best = (sign * sample_values).argmax(axis=1)
            points = samples[items[:, None], best.clip(1, _FRACTIONS.size - 2)[:, None] + [-1, 1]]
        is_better = sign[:, 0] * (sample_values[items, best] - values[row, column + 1]) > 0
        moved = row[is_better], column[is_better] + 1
        grid[moved], values[moved] = samples[items, best][is_better], sample_values[items, best][is_better]
        order = grid.argsort(axis=1)
        grid, values = np.take_along_axis(grid, order, 1), np.take_along_axis(values, order, 1)
    is_negative = values < 0
    row, column = np.nonzero(np.diff(is_negative))
    low, width = grid[row, column], np.diff(grid)[row, column]
    starts_negative = is_negative[row, column]
    for _ in range(_ROOT_ROUNDS if row.size else 0):
        samples = low[:, None] + width[:, None] * _FRACTIONS[1:-1]
        is_unchanged = (margin(samples, a2[row, None]) < 0) == starts_negative[:, None]
        width = width * _FRACTIONS[1]
        low = low + width * is_unchanged.cumprod(axis=1).sum(axis=1)
    masses = np.where(starts_negative, 1, -1) * special.ndtr(low + width / 2)
    return np.bincount(row, masses, a2.size) + is_negative[:, -1]
