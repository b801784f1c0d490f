"""A piecewise Chebyshev interpolant in doubles that is built on demand.

Callers evaluate under `numpy.errstate(all="ignore")`.
"""

from functools import cache

import numpy as np

from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.chebyshev import ChebyshevInterpolator
from verify.mathematics.quadrature.log_integral import (
    GAUSS_NODES,
    LOG_RELATIVE_ERROR,
    LogFunction,
    split_panels,
)

_DEGREE = 28
_INTERPOLATOR = ChebyshevInterpolator(_DEGREE + 1)


class LazyInterpolant:
    """Approximates the expensive `function`, whose absolute error is `noise`, on the cells between `edges`.

    A cell is fitted, or split if the fit does not converge, once more than _DEGREE / 2 of its points have
    been requested. Until then, `function` is called directly.
    """

    def __init__(self, function: LogFunction, edges: FloatArray, noise: float) -> None:
        self._function = function
        self._noise = noise
        # An edge may be a singularity, and is requested repeatedly.
        self._evaluate_at_edge = cache(lambda point: function(np.array([point]))[0])
        self._edges = np.concatenate([[-np.inf], edges, [np.inf]])
        self._coefficients = np.full((len(edges) + 1, _DEGREE + 1), np.nan)  # NaN until the cell is fitted
        self._request_counts = np.zeros(len(edges) + 1)

    def __call__(self, points: FloatArray) -> FloatArray:
        while True:
            cells = np.searchsorted(self._edges[1:-1], points)
            is_unfitted = np.isnan(self._coefficients[cells, 0])
            is_on_edge = is_unfitted & (points == self._edges[cells + 1])
            is_unfitted &= ~is_on_edge
            if not is_unfitted.any():
                break
            counts = self._request_counts + np.bincount(
                cells[is_unfitted], minlength=len(self._request_counts)
            )
            widths = np.diff(self._edges)
            can_fit = np.isfinite(widths) & (widths > 1e-9 * np.abs(self._edges[1:]) + 1e-100)
            cells_to_fit = np.flatnonzero(can_fit & (counts > np.maximum(self._request_counts, _DEGREE // 2)))
            if not len(cells_to_fit):
                self._request_counts = counts
                break
            for cell in cells_to_fit[::-1].tolist():  # a split shifts the indices of later cells
                self._fit_cell(cell)
        left, right = self._edges[cells], self._edges[cells + 1]
        basis = _INTERPOLATOR.evaluate_basis(((points - left) - (right - points)) / (right - left))
        values = np.einsum("ij,ij->i", basis, self._coefficients[cells])
        values[is_on_edge] = [self._evaluate_at_edge(point) for point in points[is_on_edge]]
        if is_unfitted.any():
            values[is_unfitted] = self._function(points[is_unfitted])
        return values

    def _fit_cell(self, cell: int) -> None:
        left, right = self._edges[cell : cell + 2]
        middle, half_width = (left + right) / 2, (right - left) / 2
        coefficients = _INTERPOLATOR.fit(self._function(middle + half_width * _INTERPOLATOR.nodes))
        value_error = LOG_RELATIVE_ERROR * abs(coefficients[0])
        argument_error = 1e-15 * abs(coefficients[1] * middle / half_width)
        if np.abs(coefficients[-3:]).max() < self._noise + value_error + argument_error < np.inf:
            self._coefficients[cell] = coefficients
        elif (
            np.isfinite(coefficients).all()
            or (self._function(middle + half_width * GAUSS_NODES[::6]) > -np.inf).any()
        ):
            new_edges = split_panels(np.array([left]), np.array([right]))[0][1:]
            self._edges = np.insert(self._edges, cell + 1, new_edges)
            self._coefficients = np.insert(self._coefficients, [cell] * len(new_edges), np.nan, axis=0)
            self._request_counts = np.concatenate(
                [self._request_counts[:cell], np.zeros(len(new_edges) + 1), self._request_counts[cell + 1 :]]
            )
        else:
            self._request_counts[cell] = np.inf  # the density is 0 or underflows, so never fit this cell
