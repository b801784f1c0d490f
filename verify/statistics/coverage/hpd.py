"""Coverage of HPD intervals under a skewed unimodal pivot, bounded by monotonicity in doubles.

Let H(z) be the probability that the density at Z exceeds that at z, and q = 1 - G(z - tau). The interval
covers tau when H(z) <= (1 - alpha) q (the two-sided condition), or when z is right of the mode and
1 - G(z) >= alpha q (the one-sided condition). On each side of the mode every term is monotone in z and
in tau, so the values at the ends of a cell bound them on the whole cell.
"""

import numpy as np
from flint import arb
from numpy.typing import NDArray
lazy from scipy import optimize  # slow to import, and only this method needs it
lazy from scipy.optimize.elementwise import find_root

from verify.errors import UndecidedError
from verify.mathematics.numbers import FloatArray
from verify.models.distribution import Distribution
from verify.models.tabulated import uses_quadrature
from verify.statistics.coverage.branch_and_bound import TauScales
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.credible_sets.hpd import enclose_mode

_TAIL_MASS = 1e-17  # omitted at each end of the support, and covered by the rounding margin
_MAX_UNDECIDED_CELLS = 400  # for each tau; the mass of further cells counts as error
_MAX_ROUNDS = 200
_TOLERANCE = 8e-9  # the width of a minimum stays under 1e-8 after outward rounding
_MIN_IMPROVEMENT = 1e-11  # a later tau must be lower by this much to replace an earlier one
_RANGES_PER_UNIT = 20  # of the budget: they are evaluated in batches
_BATCH_SIZE = 2000  # ranges of tau at a time, to bound memory
_SPLIT_FRACTIONS = np.linspace(0, 1, 5)


class HpdCoverage:
    """Bounds on the coverage of the HPD interval with credibility 1 - `alpha` under `pivot`."""

    def __init__(self, pivot: Distribution, alpha: float) -> None:
        self.functions = pivot.double_functions
        self.alpha = alpha
        self.log_concave = pivot.log_concave
        self.relative_error = 1e-12 if uses_quadrature(pivot) else 4e-15
        with np.errstate(all="ignore"):
            masses = np.array([_TAIL_MASS, 1e-6, 0.01, 0.1, 0.25, 0.45])
            quantiles = np.append(self.functions.ppf(masses), self.functions.isf(masses))
            first, last = self.functions.support_bounds
            quantiles = quantiles.clip(np.nextafter(first, last), np.nextafter(last, first))
            self.first, self.last = quantiles.min(), quantiles.max()
            self.mode = self._locate_mode(pivot)
            self.knots = np.unique(np.append(quantiles, self.mode))
            self.tail_mass = float(self.functions.cdf(self.first) + self.functions.sf(self.last))
            self.brackets = [self._tabulate_density(edge) for edge in (self.first, self.last)]
        self.pivot = pivot

    def _tabulate_density(self, edge: float) -> tuple[FloatArray, FloatArray]:
        """Return points from `edge` to the mode and their increasing densities, to bracket a level."""
        steps = (self.mode - edge) * 0.5 ** np.arange(1, 100, 0.5)
        points = np.unique([edge, self.mode, *(edge + steps), *(self.mode - steps)])
        points = points if edge < self.mode else points[::-1]
        return points, np.maximum.accumulate(self.functions.pdf(points))

    def _locate_mode(self, pivot: Distribution) -> float:
        enclosure = enclose_mode(pivot)
        low, high = np.clip([float(enclosure.lower()), float(enclosure.upper())], self.first, self.last)
        if low == high:
            return float(low)
        result = optimize.minimize_scalar(
            lambda z: -self.functions.pdf(np.float64(z)), bounds=(low, high), options={"xatol": 0}
        )
        return float(result.x)

    def compute_level_mass(self, z: FloatArray) -> FloatArray:
        """Return H at each `z`: the mass between `z` and the other point with the same density."""
        z, inverse = np.unique(z, return_inverse=True)
        pdf = self.functions.pdf
        cdf = self.functions.cdf
        level = np.asarray(pdf(z))
        is_level = (np.diff(level) == 0) & (np.diff(cdf(z)) > 1e-4)
        # Two points on either side of a symmetric mode have equal densities too.
        if is_level.any() and (is_level & (pdf((z[1:] + z[:-1]) / 2) == level[1:])).any():
            raise UndecidedError(
                f"The density of {self.pivot} is constant on an interval, so its HPD interval may not be "
                "unique; use another spending function."
            )
        start, stop = np.empty((2, z.size))
        for side, (points, levels) in zip((z >= self.mode, z < self.mode), self.brackets, strict=True):
            index = np.searchsorted(levels, level[side])  # outside the table, the bracket is a single point
            start[side] = points[np.maximum(index - 1, 0)]
            stop[side] = points[np.minimum(index, points.size - 1)]
        opposite = stop.copy()
        inside = start != stop
        if inside.any():
            bracket = np.minimum(start, stop)[inside], np.maximum(start, stop)[inside]
            root = find_root(lambda y, level: pdf(y) / level - 1, bracket, args=(level[inside],), maxiter=80)
            # Status -1 is a bracket that rounding has invalidated: its end is then the root.
            opposite[inside] = np.where(root.status == -1, stop[inside], root.x)
        return np.asarray(np.abs(cdf(opposite) - cdf(z)))[inverse]

    def enclose_coverage(
        self, low: FloatArray, high: FloatArray, threshold: float | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Enclose the probability of the two-sided condition at `low` or the one-sided one at `high`.

        The first increases with tau and the second decreases, so this is a lower bound on the coverage over
        each range [`low`, `high`], and the coverage itself where they are equal. With a `threshold`,
        refinement stops once the enclosure lies on one side of it.
        """
        with np.errstate(all="ignore"):
            batches = [
                self._enclose_batch(
                    low[start : start + _BATCH_SIZE], high[start : start + _BATCH_SIZE], threshold
                )
                for start in range(0, low.size, _BATCH_SIZE)
            ]
        lower, upper = np.concatenate(batches, axis=1)
        return lower, upper

    def _enclose_batch(
        self, low: FloatArray, high: FloatArray, threshold: float | None
    ) -> tuple[FloatArray, FloatArray]:
        range_count = low.size
        range_index = np.arange(range_count)  # for each row of `z`, the index of its range of tau
        z = np.tile(self.knots, (range_count, 1))
        lower = np.zeros(range_count)
        unresolved = np.full(range_count, self.tail_mass)
        for remaining_rounds in reversed(range(_MAX_ROUNDS)):
            covered, missed = self._classify_cells(z, low[range_index, None], high[range_index, None])
            mass = np.abs(np.diff(self.functions.cdf(z.ravel()).reshape(z.shape)))
            lower += np.bincount(range_index, (mass * covered).sum(axis=1), range_count)
            row, column = np.nonzero(~covered & ~missed)
            range_index = range_index[row]
            mass = mass[row, column]
            left = z[row, column]
            right = z[row, column + 1]
            active = np.bincount(range_index, minlength=range_count) <= _MAX_UNDECIDED_CELLS
            if threshold is not None:
                active &= lower < threshold
                active &= lower + unresolved + np.bincount(range_index, mass, range_count) >= threshold
            split = active[range_index] & (mass > self.relative_error) & (remaining_rounds > 0)
            split &= right - left > 4 * np.abs(np.spacing(left))
            unresolved += np.bincount(range_index[~split], mass[~split], range_count)
            if not split.any():
                break
            range_index = range_index[split]
            left = left[split]
            right = right[split]
            z = left[:, None] + (right - left)[:, None] * _SPLIT_FRACTIONS
            z[:, -1] = right
        return lower - self.relative_error, lower + unresolved + self.relative_error

    def _classify_cells(
        self, z: FloatArray, low: FloatArray, high: FloatArray
    ) -> tuple[NDArray[np.bool], NDArray[np.bool]]:
        """Return whether each cell between columns of `z` is wholly covered, and wholly missed."""

        def compute_survival(points: FloatArray) -> FloatArray:
            return np.where(points == -np.inf, 1, self.functions.sf(points.ravel()).reshape(points.shape))

        level_mass = self.compute_level_mass(z.ravel()).reshape(z.shape)
        credible_mass = (1 - self.alpha) * compute_survival(z - low)
        # Near the mode the density is flat, so the other point at its level is ill-conditioned.
        margin = self.relative_error * (1 + 0.05 / (1 - self.alpha))
        covered = np.maximum(level_mass[:, :-1], level_mass[:, 1:]) + margin <= credible_mass[:, 1:]
        missed = np.minimum(level_mass[:, :-1], level_mass[:, 1:]) - margin > credible_mass[:, :-1]
        survival = compute_survival(z)
        spent = self.alpha * compute_survival(z - high)
        # Under log-concavity survival / spent decreases with z, so each end of a cell is compared alone.
        largest, smallest = (
            (spent[:, 1:], spent[:, :-1]) if self.log_concave else (spent[:, :-1], spent[:, 1:])
        )
        right_of_mode = z[:, :-1] >= self.mode
        covered |= right_of_mode & (survival[:, 1:] >= largest * (1 + self.relative_error))
        missed &= ~right_of_mode | (survival[:, :-1] < smallest * (1 - self.relative_error))
        return covered, missed


def minimize_hpd_coverage(
    problem: CoverageProblem, scales: TauScales, budget: int
) -> tuple[arb, arb, arb, bool]:
    """Return bounds on the minimum, a tau whose coverage is within them, and whether they are narrow."""
    coverage = HpdCoverage(problem.family.pivot, float(problem.alpha))
    upper, tau = float(coverage.enclose_coverage(np.zeros(1), np.zeros(1))[1][0]), 0.0
    if 1 - problem.alpha < upper - _MIN_IMPROVEMENT:
        upper, tau = float(1 - problem.alpha), np.inf
    edges = np.array([0, *(float(scales.breakpoint) or float(scales.spread)) * np.arange(1, 17) / 8, np.inf])
    low, high = edges[:-1], edges[1:]
    remaining = budget * _RANGES_PER_UNIT
    while True:
        threshold = max(upper - _TOLERANCE, 0)  # a range whose bound reaches this needs no more splitting
        bounds = coverage.enclose_coverage(low, high, threshold)[0].clip(min=0)
        undecided = ~(bounds >= threshold)
        low = low[undecided]
        high = high[undecided]
        remaining -= 4 * low.size
        split_points = _split_ranges(low, high)
        if not low.size or remaining < 0 or not (np.diff(split_points) > 0).all():
            return arb(float(bounds.min(initial=threshold))), arb(min(upper, 1)), arb(tau), not low.size
        taus = split_points[:: max(1, low.size // 64), 2]
        uppers = coverage.enclose_coverage(taus, taus)[1]
        if uppers.min() < upper - _MIN_IMPROVEMENT:
            upper, tau = float(uppers.min()), float(taus[uppers.argmin()])
        low, high = split_points[:, :-1].ravel(), split_points[:, 1:].ravel()


def _split_ranges(low: FloatArray, high: FloatArray) -> FloatArray:
    """Return a row of five split points for each range: evenly spaced, or geometric if it is unbounded."""
    bounded = np.isfinite(high)
    split_points = np.linspace(low, np.where(bounded, high, low), 5, axis=1)
    split_points[~bounded] = low[~bounded, None] * [1, 2, 4, 8, np.inf]
    return split_points
