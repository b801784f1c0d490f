"""One interval in ball arithmetic, rounded to doubles."""

from fractions import Fraction

from flint import arb

from verify.mathematics.arithmetic.balls import INFINITY, ZERO
from verify.mathematics.numbers import parse_positive, parse_probability, parse_rational
from verify.mathematics.precision import compute_to_digits
from verify.models.distribution import Distribution
from verify.statistics.intervals.endpoints import enclose_endpoints
from verify.statistics.intervals.spending import SpendingFunction

_UNDERFLOW = arb((1, -1076))
_OVERFLOW = arb((1, 1024))
_UNDERFLOW_PROBE_T = Fraction(-2000)


def _clamp_to_doubles(value: arb) -> arb:
    """Return 0 or infinity if `value` provably rounds to that double, otherwise `value`."""
    if value < _UNDERFLOW:
        return ZERO
    return INFINITY if value > _OVERFLOW else value


def compute_certified_doubles(
    pivot: Distribution,
    spending: SpendingFunction,
    alpha: object,
    a1: object,
    a2: object,
    tau_max: Fraction | None = None,
) -> tuple[float, float]:
    """Validate the user's `alpha`, `a1` and `a2`, and compute l and u to 16 digits."""
    alpha, a1, a2 = parse_probability(alpha), parse_rational(a1, "a1"), parse_positive(a2, "a2")
    # For a log-concave pivot u increases with t, so underflow at one t implies it for all smaller t.
    may_underflow = (
        a1 < _UNDERFLOW_PROBE_T * a2
        and spending.is_named
        and pivot.log_concave
        and not pivot.support[1].is_finite
    )
    if (
        may_underflow
        and compute_certified_doubles(pivot, spending, alpha, _UNDERFLOW_PROBE_T * a2, a2)[1] == 0
    ):
        return 0.0, 0.0

    def enclose_clamped_endpoints() -> list[arb]:
        ends = enclose_endpoints(pivot, spending, alpha, a1, a2, tau_max)
        return [_clamp_to_doubles(end) for end in ends]

    lower, upper = compute_to_digits(enclose_clamped_endpoints, 16)
    return float(lower), float(upper)
