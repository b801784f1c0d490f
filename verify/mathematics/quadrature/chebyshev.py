"""Chebyshev interpolation on [-1, 1], in doubles and in Arb. Heuristic: errors are estimated, not bounded."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, arb_poly, ctx, fmpq, fmpz_poly
from numpy.polynomial import chebyshev

from verify.mathematics.numbers import FloatArray
from verify.mathematics.precision import arb_precision


class ChebyshevInterpolator:
    """Interpolation in doubles at `node_count` Chebyshev points.

    With `include_endpoints` they are of the second kind, so that no kink lies outside the outermost nodes.
    Otherwise they are of the first kind, so that a singularity at an endpoint is never evaluated.

    >>> interpolator = ChebyshevInterpolator(5)
    >>> coefficients = interpolator.fit(interpolator.nodes**3)
    >>> (interpolator.evaluate_basis(np.array([0.5])) @ coefficients).round(12)
    array([0.125])
    """

    def __init__(self, node_count: int, *, include_endpoints: bool = False) -> None:
        self.nodes = chebyshev.chebpts2(node_count) if include_endpoints else chebyshev.chebpts1(node_count)
        self._degrees = np.arange(node_count)
        self._to_coefficients = np.linalg.inv(chebyshev.chebvander(self.nodes, node_count - 1)).T

    def fit(self, values: FloatArray) -> FloatArray:
        """Return the Chebyshev coefficients from the `values` at `nodes`, along the last axis."""
        return values @ self._to_coefficients

    def evaluate_basis(self, points: FloatArray) -> FloatArray:
        """Return the matrix of T_k(x), with a row for each x in `points` and a column for each degree k."""
        return np.cos(np.outer(np.arccos(np.clip(points, -1, 1)), self._degrees))


class ChebyshevFit(NamedTuple):
    antiderivative: arb_poly
    max_value: arb  # in magnitude, among the values at the nodes
    truncation_error: arb  # an estimate: the magnitude of the last coefficients
    max_radius: arb  # among the values at the nodes


class BallChebyshevInterpolator:
    """Interpolation in Arb, accurate to `bits` if the nearest singularity is at a distance of 2 or more."""

    def __init__(self, bits: int) -> None:
        count = 2 * (bits // 5 + 4)  # even, so that 0 is not a node
        self.precision = bits + 2 * count + 32  # the monomial basis loses 1.3 bits per degree
        with arb_precision(self.precision):
            cosines = [arb.cos_pi_fmpq(fmpq(k, 2 * count)) for k in range(4 * count)]
            self.nodes = [cosines[2 * j + 1].mid() for j in range(count)]
            self._to_coefficients = arb_mat(
                [
                    [cosines[k * (2 * j + 1) % (4 * count)] * (2 if k else 1) / count for j in range(count)]
                    for k in range(count)
                ]
            )
            basis = [fmpz_poly.chebyshev_t(k) for k in range(count)]
            self._to_monomials = arb_mat([[basis[k][j] for k in range(count)] for j in range(count)])

    def fit(self, values: Sequence[arb]) -> ChebyshevFit:
        """Interpolate the midpoints of the `values` at `nodes`."""
        with arb_precision(max(self.precision, ctx.prec)):
            coefficients = self._to_coefficients * arb_mat([[value.mid()] for value in values])
            antiderivative = arb_poly((self._to_monomials * coefficients).entries()).integral()
        return ChebyshevFit(
            antiderivative,
            max(value.abs_upper() for value in values),
            max(coefficient.abs_upper() for coefficient in coefficients.entries()[-4:]),
            max(value.rad() for value in values),
        )


get_ball_interpolator = lru_cache(maxsize=16)(BallChebyshevInterpolator)
