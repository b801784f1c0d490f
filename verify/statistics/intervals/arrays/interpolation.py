"""l and u as piecewise polynomials in t, built on demand for large arrays.

Both are smooth on each side of y0. Each octave of distance from y0 is a panel with a Chebyshev interpolant.
A panel is bisected until it converges, then split into short cells of degree 5, which evaluate quickly.
The index of a cell is the leading bits of a double. Where an accuracy check fails, the result is NaN.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial
from numpy.typing import NDArray

from verify.mathematics.arithmetic.estimates import EPSILON
from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.chebyshev import ChebyshevInterpolator

type IndexArray = NDArray[np.int64]

_CELL_BITS = 8  # an octave has 2**8 cells
_SHIFT = 52 - _CELL_BITS
_ONE = np.float64(1).view(np.int64)
_OCTAVES = 60
_MIN_CELL_COUNT = 4
# The nodes include both endpoints, so that a kink near the end of a panel is detected.
_INTERPOLATOR = ChebyshevInterpolator(21, include_endpoints=True)
_NODES = _INTERPOLATOR.nodes
_CELL_NODES = (chebyshev.chebpts1(6) + 1) / 2
_TO_POWERS = np.linalg.inv(polynomial.polyvander(_CELL_NODES, _CELL_NODES.size - 1))
_TOLERANCE = 1e-13  # for each of the interpolant, the cells and the rounding of t


class PiecewisePolynomial:
    def __init__(
        self,
        compute_endpoints: Callable[[FloatArray], tuple[FloatArray, FloatArray]],
        y0: float,
        unit: float,
        t_range: tuple[float, float],
    ) -> None:
        """`compute_endpoints` returns l and u inside `t_range`; `unit` is half the interquartile range."""
        self.compute_endpoints = compute_endpoints
        self.y0 = y0
        self.unit = unit
        self.min_t, self.max_t = t_range
        self.first_cell = 0
        self.powers = np.full((2, _CELL_NODES.size, 1), np.nan)
        # Unbuilt panels by cell count: the first cell of each, and its number of queries so far.
        starts = (
            np.arange(-_OCTAVES, _OCTAVES if np.isfinite(y0) and 0 < unit < np.inf else -_OCTAVES)
            << _CELL_BITS
        )
        self.pending = {1 << _CELL_BITS: (starts, np.zeros(starts.size))}

    def refine_panels(self, t: FloatArray) -> None:
        """Build each panel whose query count, including `t`, exceeds its number of nodes."""
        sample = np.sort(self.locate_cells(t[:: max(1, t.size // 8191)])[0])
        cell_count = 1 << _CELL_BITS
        while cell_count >= _MIN_CELL_COUNT and cell_count in self.pending and t.size:
            starts, query_counts = self.pending[cell_count]
            counts = np.searchsorted(sample, starts + cell_count) - np.searchsorted(sample, starts)
            query_counts = query_counts + counts * (t.size / sample.size)
            ready = query_counts > _NODES.size
            self.pending[cell_count] = starts[~ready], query_counts[~ready]
            failed = self.build_panels(starts[ready], cell_count)
            cell_count //= 2
            if failed.size:
                starts, query_counts = self.pending.get(cell_count, (failed[:0], query_counts[:0]))
                halves = np.append(failed, failed + cell_count)
                self.pending[cell_count] = np.append(starts, halves), np.append(query_counts, 0 * halves)

    def build_panels(self, starts: IndexArray, cell_count: int) -> IndexArray:
        """Build the panels at `starts`, and return the starts of those to bisect."""
        if not starts.size:
            return starts
        points = self.convert_to_t(starts[:, None] + cell_count * (_NODES + 1) / 2)
        margin = 1e-9 * self.unit
        inside = (points[:, 0] > self.min_t + margin) & (points[:, -1] < self.max_t - margin)
        if not inside.any():
            return starts
        left_padding = max(self.first_cell + 1 - int(starts.min()), 0)
        right_padding = max(int(starts.max()) + cell_count + 1 - self.first_cell - self.powers.shape[2], 0)
        if left_padding or right_padding:
            self.powers = np.pad(
                self.powers, ((0, 0), (0, 0), (left_padding, right_padding)), constant_values=np.nan
            )
            self.first_cell -= left_padding
        values = np.reshape(self.compute_endpoints(points[inside].ravel()), (2, -1, _NODES.size))
        return np.append(starts[~inside], self.fit_panels(starts[inside], cell_count, points[inside], values))

    def locate_cells(self, t: FloatArray) -> tuple[IndexArray, FloatArray]:
        """Return the cell index of each t (negative below y0), and its offset in [0, 1) in that cell."""
        distance = (t - self.y0) * (1 / self.unit)
        key = (np.abs(distance) + 1).view(np.int64) - _ONE
        key ^= distance.view(np.int64) >> 63
        return key >> _SHIFT, (key & ((1 << _SHIFT) - 1)) * 2.0**-_SHIFT

    def convert_to_t(self, cell: FloatArray) -> FloatArray:
        """The inverse of `locate_cells`, for fractional cell indices."""
        octave, fraction = np.divmod(np.abs(cell) / (1 << _CELL_BITS), 1)
        return self.y0 + np.copysign(self.unit * (np.exp2(octave) * (1 + fraction) - 1), cell)

    def fit_panels(
        self, starts: IndexArray, cell_count: int, points: FloatArray, values: FloatArray
    ) -> IndexArray:
        """Store the cells that pass the accuracy checks, and return the starts of the panels to bisect."""
        values[0, (values[0, :, :-1] == 0).all(axis=1)] = 0  # rounding may put the node at y0 just past it
        allowed = _TOLERANCE * values[1].min(axis=1)
        base = values[:, :, :1]
        series = _INTERPOLATOR.fit(values - base)
        converged = np.abs(series[:, :, -3:]).sum(axis=2).max(axis=0) < allowed
        slope = np.abs(np.diff(values) / np.diff(points)).max(axis=(0, 2))
        well_conditioned = (
            slope * EPSILON * (np.abs(points).max(axis=1) + abs(self.y0) + self.unit) < 4 * allowed
        )
        at_nodes, at_edges = _build_cell_matrices(cell_count)
        samples = (series @ at_nodes).reshape(2, len(starts), cell_count, -1)
        powers = (samples - samples[..., :1]) @ _TO_POWERS.T
        powers[..., 0] += samples[..., 0]
        cells_accurate = np.abs(powers[..., 0] - series @ at_edges).max(axis=0) < allowed[:, None]
        powers[..., 0] += base
        keep = (converged & well_conditioned)[:, None] & cells_accurate
        indices = starts[:, None] + np.arange(cell_count) - self.first_cell
        self.powers[:, :, indices[keep]] = powers[:, keep].transpose(0, 2, 1)
        return starts[~(converged & well_conditioned)]

    def __call__(self, t: FloatArray) -> tuple[FloatArray, FloatArray]:
        cell, offset = self.locate_cells(t)
        cell -= self.first_cell
        lower, upper = (_evaluate_horner(powers, cell, offset) for powers in self.powers)
        return np.maximum(lower, 0, out=lower), upper


def _evaluate_horner(powers: FloatArray, cell: IndexArray, offset: FloatArray) -> FloatArray:
    total = powers[-1].take(cell, mode="clip")  # out-of-range indices clip to a NaN cell
    for coefficients in powers[-2::-1]:
        total *= offset
        total += coefficients.take(cell, mode="clip")
    return total


@cache
def _build_cell_matrices(cell_count: int) -> tuple[FloatArray, FloatArray]:
    """Return the matrices from Chebyshev coefficients to values at the cells' nodes and left edges."""
    edges = np.arange(cell_count)
    positions = (edges[:, None] + _CELL_NODES).ravel(), edges
    at_nodes, at_edges = (_INTERPOLATOR.evaluate_basis(2 * x / cell_count - 1).T for x in positions)
    return at_nodes, at_edges
