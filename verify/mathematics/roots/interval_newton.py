"""Rigorous root enclosures: an estimate, Newton steps at doubling precision, then an existence test."""

from collections.abc import Callable
from contextlib import suppress

from flint import arb, ctx

from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.mathematics.roots.bracketing import BallFunction, compute_log_ratio, estimate_root

SEARCH_BITS = 128  # the precision of a first estimate
_MAX_LOST_BITS = 24  # of the working precision; less than GUARD_BITS
_MAX_NEWTON_STEPS = 8  # at the working precision
_MIN_HALVED_BITS = 1000  # from this precision, a derivative is evaluated at about half of it


def refine_root(
    function: BallFunction, derivative: BallFunction, estimate: arb, accurate_bits: int = 48
) -> arb | None:
    """Return a narrow ball that contains a root of `function`, or None if Newton's method fails.

    Parameters
    ----------
    function : callable
        Encloses a continuous function f.
    derivative : callable
        Encloses f' over a ball.
    estimate : arb
        An approximate root.
    accurate_bits : int
        The expected accuracy of `estimate`. It affects the speed, not the validity of the result.
    """

    def enclose_slope(x: arb) -> arb:
        if ctx.prec < _MIN_HALVED_BITS:
            return derivative(x)
        with arb_precision(ctx.prec // 2 + 64):  # it divides a residual that has only that many bits
            return derivative(x)

    point = estimate.mid()
    precision_schedule = [ctx.prec]
    while precision_schedule[-1] > 2 * accurate_bits + _MAX_LOST_BITS:
        precision_schedule.append(precision_schedule[-1] // 2 + 12)
    for bits in reversed(precision_schedule[1:]):
        with arb_precision(bits):
            point = (point - function(point) / enclose_slope(point)).mid()
    for _ in range(_MAX_NEWTON_STEPS):
        if not point.is_finite():
            return None
        residual = function(point)
        step = residual / enclose_slope(point)
        if not step.is_finite():
            return None
        rounding_error = step.rad() + abs(point) * arb((1, -ctx.prec))
        # Let m be `point`, X `region` and N = m - f(m) / f'(X). If N is finite, f' has one sign on X, say
        # f' > 0. By the mean value theorem f(x) = f(m) + f'(c) (x - m) for some c in X, so N in X gives
        # f(min X) <= 0 <= f(max X). Hence X contains a root, and the same identity puts it in N.
        region = point + arb(0, (2 * abs(step) + 4 * rounding_error).upper())
        root = point - residual / enclose_slope(region)
        is_narrow = root.is_finite() and root.rad() <= rounding_error * (1 << _MAX_LOST_BITS)
        if is_narrow and region.contains(root):
            return root
        if abs(step.mid()) <= 4 * rounding_error:  # converged, but f' is discontinuous or f'(X) is wide
            return _enclose_sign_change(function, region + arb(0, (4 * region.rad()).upper()))
        point = (point - step).mid()
    return None


def estimate_then_verify[Estimate, Result](
    estimate: Callable[[], Estimate], verify: Callable[[Estimate, int], Result | None]
) -> Result:
    """Return `verify(estimate(), bits)`, where `bits` is the precision at which `estimate` ran.

    It runs at SEARCH_BITS first, and again at the working precision if `verify` returns None.
    """
    if ctx.prec > 2 * SEARCH_BITS:
        with suppress(InsufficientPrecisionError):
            with arb_precision(SEARCH_BITS):
                candidate = estimate()
            if (result := verify(candidate, SEARCH_BITS)) is not None:
                return result
    if (result := verify(estimate(), ctx.prec)) is None:
        raise InsufficientPrecisionError("an end of the set could not be enclosed")
    return result


def enclose_root(
    log_ratio: BallFunction, function: BallFunction, derivative: BallFunction, low: arb, high: arb
) -> arb:
    """Return a ball that contains the root of `function` between `low` and `high`.

    `log_ratio` is an increasing function with the sign of `function`, in the form that `estimate_root` takes.
    """
    return estimate_then_verify(
        lambda: estimate_root(log_ratio, low, high),
        lambda point, bits: refine_root(function, derivative, point, bits // 2),
    )


def invert_tail(
    tail: BallFunction,
    density: BallFunction,
    mass: arb,
    support: tuple[arb, arb],
    upper: bool,
    estimate: float,
) -> arb:
    """Enclose the x with `tail(x)` = `mass`. `tail` is a survival function if `upper`, else a cdf.

    `estimate` may be NaN.
    """

    def compute_residual(x: arb) -> arb:
        return mass - tail(x) if upper else tail(x) - mass

    def compute_log_residual(x: arb) -> arb:
        return compute_log_ratio(mass, tail(x)) if upper else compute_log_ratio(tail(x), mass)

    root = None
    if support[0] < estimate < support[1]:
        root = refine_root(compute_residual, density, arb(estimate))
    if root is None:
        root = _enclose_at_edge(compute_residual, support, zero_tolerance=arb(0))
    if root is None:
        with suppress(InsufficientPrecisionError):
            with arb_precision(min(ctx.prec, max(SEARCH_BITS, ctx.prec // 4))):
                # Starting at the centre finds the median of a symmetric distribution exactly.
                point = estimate_root(compute_log_residual, *support, start=arb(0))
            root = refine_root(compute_residual, density, point, accurate_bits=max(48, ctx.prec // 8))
    if root is None:  # last, because an enclosure that contains 0 has no relative accuracy
        root = _enclose_at_edge(compute_residual, support, zero_tolerance=arb((1, -ctx.prec // 2)))
    if root is None:
        raise InsufficientPrecisionError("a quantile is too far out, or lies where the density is zero")
    return root


def _enclose_sign_change(function: BallFunction, region: arb) -> arb | None:
    """Return `region` = [a, b] if f(a) f(b) < 0, which gives a root by the intermediate value theorem."""
    left, right = region.lower(), region.upper()
    return left.union(right) if function(left) * function(right) < 0 else None


def _enclose_at_edge(residual: BallFunction, support: tuple[arb, arb], zero_tolerance: arb) -> arb | None:
    """Enclose a root of the increasing `residual` that is within rounding error of an edge of `support`.

    At the lower edge, residual(edge) <= 0 < residual(point) puts the root in [edge, point]; the upper
    edge is symmetric. No search can separate such a root from the edge. An edge at 0 has no rounding
    error, so `zero_tolerance` is used there. Return None if the root is farther from both edges.
    """
    for edge, direction in zip(support, (1, -1), strict=True):
        if edge.is_finite():
            offset = zero_tolerance if edge.is_zero() else abs(edge) * arb((1, 8 - ctx.prec))
            point = (edge + direction * offset).mid()
            if direction * residual(point) > 0:
                return edge.union(point)
    return None
