"""A search by interval arithmetic for mass at extreme magnitudes, which quadrature would only sample."""

from collections import deque

import sympy
from flint import arb

from verify import limits
from verify.mathematics.arithmetic.balls import ExactReal, to_arb
from verify.mathematics.arithmetic.compiler import Function
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.quadrature.density_backends import DENSITY_INTERVALS
from verify.mathematics.quadrature.panels import get_binary_exponent

_MAX_EXPONENT = limits.MAX_EXPONENT * 10 // 3  # binary
_MAX_SUBDIVISIONS = 300  # for one summand in one tail
_MAX_CANDIDATES = 8
_MIN_RELATIVE_WIDTH = 2.0**-40  # a narrower range that is still over the threshold counts as a peak
_MARGIN_BITS = 32


def extend_reach(
    formula: sympy.Expr,
    variable: sympy.Symbol,
    support: tuple[ExactReal, ExactReal],
    feature_exponents: tuple[int, int],
) -> tuple[int, int]:
    """Widen `feature_exponents` to cover the peaks of |x f(x)| outside it, towards 0 and towards infinity.

    Each summand is searched alone, so that a heavy tail cannot mask another summand's peak.

    Parameters
    ----------
    formula : sympy.Expr
        The integrand f.
    variable : sympy.Symbol
        Its variable x.
    support : tuple
        The limits of integration.
    feature_exponents : tuple of int
        The binary exponents of |x| between which quadrature bounds the integrand.

    Returns
    -------
    tuple of int
        The new exponents.

    Examples
    --------
    >>> x = sympy.Symbol("x")
    >>> extend_reach(sympy.exp(-x), x, (sympy.S.Zero, sympy.oo), (-32, 32))
    (-32, 32)
    """
    lower, upper = map(to_arb, support)
    exponents = list(feature_exponents)
    for summand in sympy.Add.make_args(formula):
        enclose = DENSITY_INTERVALS.compile(summand, (variable,))
        for sign in (-1, 1):
            for start, direction in zip(feature_exponents, (-1, 1), strict=True):
                stop = direction * _MAX_EXPONENT
                if abs(start) < _MAX_EXPONENT and lower < arb((sign, stop)) < upper:
                    exponents += [
                        exponent + direction * _MARGIN_BITS
                        for exponent in _find_peak_exponents(enclose, sign, start, stop)
                    ]
    return min(exponents), max(exponents)


def _find_peak_exponents(enclose: Function, sign: int, start: int, stop: int) -> list[int]:
    """Return exponents from `start` to `stop` at which |x f(x)| exceeds twice its value at `start`.

    A range is discarded once its upper bound is below that threshold; the others are bisected.
    """

    def enclose_weighted(near: arb, far: arb) -> RealInterval:
        points = RealInterval(*sorted((sign * near, sign * far)))
        return abs((enclose(points) * points).widen_undefined())

    first, last = arb((1, start)), arb((1, stop))
    threshold = max(2 * enclose_weighted(first, first).high, arb((1, -_MAX_EXPONENT)))
    queue = deque([(first, last)])
    exponents = []
    for _ in range(_MAX_SUBDIVISIONS):
        if not queue:
            break
        near, far = queue.popleft()
        if enclose_weighted(near, far).high <= threshold:
            continue
        middle = (near * far).sqrt().mid()
        if abs(far - near) < near * _MIN_RELATIVE_WIDTH:
            exponents.append(get_binary_exponent(middle))
            continue
        if enclose_weighted(middle, middle).low > threshold:
            exponents.append(get_binary_exponent(middle))
        else:
            queue.append((near, middle))
        queue.append((middle, far))
    # A few remaining ranges enclose a peak too narrow to hit. Many mean that the bounds are too loose.
    if len(queue) <= _MAX_CANDIDATES:
        exponents += [
            get_binary_exponent(far)
            for near, far in queue
            if not enclose_weighted(near, far).high <= threshold
        ]
    return exponents
