"""Double exponential quadrature at any precision: the numeric side of the claims about integrals.

It shares no code with the library's quadrature. Its errors are estimated, so its results are mpmath numbers.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import count

from flint import arb, ctx
from mpmath import mpf

from verify import UndecidedError

type RealFunction = Callable[[arb], arb]

INFINITY = arb.pos_inf()
MAX_LEVEL = 14  # the step is 2**-level
GUARD_DIGITS = 3


@lru_cache(maxsize=1 << 16)
def _compute_node(index: int, level: int, bits: int) -> tuple[arb, arb]:
    """Return exp(2 sinh(t)) and its derivative at t = `index` / 2**`level`. `bits` is a cache key."""
    sinh, cosh = arb((index, -level)).sinh_cosh()
    value = (2 * sinh).exp()
    return value.mid(), (2 * cosh * value).mid()


def integrate_range(function: RealFunction, start: arb | int, stop: arb | int, digits: int) -> mpf:
    """Integrate a positive `function` that is analytic between `start` and `stop`. One may be infinite."""
    start, stop = arb(start), arb(stop)

    def compute_term(index: int, level: int) -> arb:
        odds, weight = _compute_node(index, level, ctx.prec)
        if not start.is_finite():
            point = stop - odds
        elif not stop.is_finite():
            point = start + odds
        else:
            step = (stop - start) / (1 + odds)
            point = start + step * odds if index < 0 else stop - step
            weight = weight * step / (1 + odds)
        return (function(point.mid()) * weight).mid()

    tolerance = arb(10) ** -(digits + GUARD_DIGITS)
    total = compute_term(0, 2)
    limits = []
    for direction in (-1, 1):
        previous = total if direction < 0 else compute_term(0, 2)
        for index in count(direction, direction):
            term = compute_term(index, 2)
            total += term
            if not (term > tolerance * total or term > previous):
                break
            previous = term
        limits.append(index)
    for level in range(3, MAX_LEVEL):
        first, last = (limit << (level - 2) for limit in limits)
        midpoint_total = sum(compute_term(index, level) for index in range(first + 1, last, 2))
        # Halving the step nearly squares the error, which is about the difference between the two sums.
        has_converged = abs(midpoint_total - total) <= total * tolerance**0.7
        total += midpoint_total
        if has_converged:
            return mpf((total / 2**level).mid())
    raise UndecidedError(f"its quadrature did not reach {digits} digits with the step 2^-{MAX_LEVEL}")


def integrate_line(function: RealFunction, digits: int) -> mpf:
    """Integrate `function` over the real line."""
    return integrate_range(function, -INFINITY, 0, digits) + integrate_range(function, 0, INFINITY, digits)


def integrate_gaussian_power(order: arb | int, quadratic: arb, linear: arb) -> arb:
    """Return the integral over v > 0 of v**(`order` - 1) exp(-`quadratic` v**2 / 2 - `linear` v).

    The series of exp(-`linear` v) is integrated term by term, and its even and odd parts are summed.
    """
    half = arb(order) / 2
    y = (linear / (2 * quadratic).sqrt()).mid()
    with ctx.workprec(ctx.prec + 32 + int(3 * float(y * y + half))):  # the two parts cancel
        even = half.gamma() * (y * y).hypgeom_1f1(half, 0.5)
        odd = 2 * y * (half + 0.5).gamma() * (y * y).hypgeom_1f1(half + 0.5, 1.5)
        return (2 / quadratic) ** half * (even - odd) / 2
