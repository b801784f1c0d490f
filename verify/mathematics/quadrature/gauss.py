"""Adaptive Gauss-Legendre quadrature in doubles that refines every panel in one call of the integrand.

SciPy's routines call it once for each panel, and that overhead would dominate the running time.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.polynomial import legendre

from verify.mathematics.numbers import FloatArray

type ArrayFunction = Callable[[FloatArray], FloatArray]

_MAX_REFINEMENTS = 60
_MAX_PANELS = 400
_SPLIT_FRACTION = 0.47  # not 1/2, where a discontinuity would give both estimates the same error
_NODES, _WEIGHTS = legendre.leggauss(12)
_UNIT_NODES, _UNIT_WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2  # on [0, 1]


def integrate_adaptively(
    integrand: ArrayFunction, edges: FloatArray | Sequence[float], tolerance: float
) -> tuple[float, float]:
    """Return the integral across the sorted `edges`, to a relative `tolerance`, and its estimated error."""

    def integrate_panels(starts: FloatArray, widths: FloatArray) -> FloatArray:
        points = starts[:, None] + widths[:, None] * _UNIT_NODES
        return integrand(points.ravel()).reshape(points.shape) @ _UNIT_WEIGHTS * widths

    starts, widths = np.asarray(edges[:-1], float), np.diff(edges)
    coarse = integrate_panels(starts, widths)
    total = error = 0.0
    for remaining in range(_MAX_REFINEMENTS, -1, -1):
        starts = np.append(starts, starts + _SPLIT_FRACTION * widths)
        widths = np.append(_SPLIT_FRACTION * widths, (1 - _SPLIT_FRACTION) * widths)
        parts = integrate_panels(starts, widths)
        fine = parts.reshape(2, -1).sum(axis=0)
        errors = np.abs(fine - coarse)
        is_accepted = ~(errors > tolerance / 16 * abs(total + fine.sum()))
        if not remaining or starts.size > _MAX_PANELS:
            is_accepted[:] = True
        total += fine[is_accepted].sum()
        error += errors[is_accepted].sum()
        if is_accepted.all():
            break
        starts, widths, coarse = (values[np.tile(~is_accepted, 2)] for values in (starts, widths, parts))
    return float(total), float(error)
