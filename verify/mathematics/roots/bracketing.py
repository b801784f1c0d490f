"""A derivative-free search for the root of an increasing function, at any order of magnitude.

Heuristic: the results are points, not enclosures. `interval_newton` certifies them.
"""

from collections.abc import Callable

from flint import arb, ctx

from verify.mathematics.arithmetic.balls import INFINITY, ZERO
from verify.mathematics.precision import InsufficientPrecisionError

type BallFunction = Callable[[arb], arb]

_SPLIT_FRACTION = arb(0.4714045207910317)  # near 1/2, but avoids round numbers, where roots and ties lie
_MAX_EXPANSION_STEP = 2**50  # in the coordinate y of `_map_to_interval`


def compute_log_ratio(value: arb, target: arb) -> arb:
    """Return an exact approximation of log(`value` / `target`), with the sign of `value` - `target`.

    It is 0 if the balls overlap, and infinite if they are disjoint but the logarithm is not resolved.
    """
    if not (value < target or value > target):
        return ZERO
    if value > 0 and target > 0:
        log_ratio = (value / target).log()
        if log_ratio.is_finite() and not log_ratio.contains(0):
            return log_ratio.mid()
    return INFINITY if value > target else -INFINITY


def estimate_root(function: BallFunction, low: arb, high: arb, start: arb = _SPLIT_FRACTION) -> arb:
    """Return a point near the sign change of the increasing `function` between `low` and `high`.

    The step doubles until the root is bracketed. Then a secant step is taken if it stays in the bracket
    and is under half the step before last, and a bisection step otherwise (Brent's safeguard).

    Parameters
    ----------
    function : callable
        Returns exact, possibly infinite values, as `compute_log_ratio` does.
    low, high : arb
        The ends of the domain, which may be infinite.
    start : arb
        The first iterate, in the coordinate y of `_map_to_interval`.

    Raises
    ------
    InsufficientPrecisionError
        If no sign change is found, or the iteration does not converge.
    """
    bracket_low: arb | None = None
    bracket_high: arb | None = None
    y = previous_y = start
    previous_value = ZERO
    step_size = arb(1)
    previous_step_size = INFINITY
    tolerance = arb((1, -ctx.prec // 2))
    min_relative_width = arb((1, 8 - ctx.prec))
    for _ in range(100 + 3 * ctx.prec):
        x = _map_to_interval(y, low, high)
        value = function(x)
        if value.is_zero():
            return x
        if value < 0:
            bracket_low = y
        else:
            bracket_high = y
        if bracket_low is None or bracket_high is None:
            if step_size > _MAX_EXPANSION_STEP:
                break
            next_y = y + step_size if bracket_high is None else y - step_size
            step_size *= 2
        elif bracket_high - bracket_low < min_relative_width * abs(y).max(1):
            return x
        else:
            step = (value * (y - previous_y) / (previous_value - value)).mid()
            if abs(value) < tolerance and abs(step) < tolerance * tolerance.sqrt():
                return _map_to_interval(y + step, low, high)
            is_contracting = tolerance * tolerance < abs(step) < previous_step_size / 2
            if is_contracting and bracket_low < y + step < bracket_high:
                next_y = y + step
            else:
                next_y = (bracket_low + bracket_high) / 2
            previous_step_size, step_size = step_size, abs(next_y - y).mid()
        previous_y, previous_value = y, value
        y = next_y.mid()
    raise InsufficientPrecisionError("an end of the set is too far out, or too near an edge of the support")


def choose_split_point(left: arb, right: arb) -> arb:
    """Return an exact point strictly between `left` and `right`.

    Towards 0 or infinity the exponent doubles with each split, so 2**n is reached in O(log |n|) splits.
    """
    if not left.is_finite() and not right.is_finite():
        return _SPLIT_FRACTION
    if not left.is_finite() or right <= 0:
        return -choose_split_point(-right, -left)
    if not right.is_finite():
        return (left + (left * left).max(1) + _SPLIT_FRACTION).mid()
    if left.is_zero() and right < 0.25:
        return (right * right * _SPLIT_FRACTION).mid()
    if left > 0 and right > 16 * left:
        return (left * right * _SPLIT_FRACTION).sqrt().mid()
    return (left + (right - left) * _SPLIT_FRACTION).mid()


def _map_to_interval(y: arb, low: arb, high: arb) -> arb:
    """Map the real line increasingly onto (`low`, `high`), approaching each end exponentially in `y`."""
    if not low.is_finite() and not high.is_finite():
        return y.sinh().mid()
    if not high.is_finite():
        return (low + y.exp()).mid()
    if not low.is_finite():
        return (high - (-y).exp()).mid()
    # Measured from the nearer end, so that the distance to it keeps its relative accuracy.
    distance = (high - low) / (1 + abs(y).exp())
    return (low + distance if y < 0 else high - distance).mid()
