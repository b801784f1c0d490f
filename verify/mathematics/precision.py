"""Set Arb's working precision, and increase it until a result has the requested digits."""

import threading
from collections.abc import Callable, Sequence
from math import ceil, log2

from flint import arb, ctx

from verify import limits
from verify.errors import InputError, UndecidedError

PRECISION_LOCK = threading.RLock()  # Arb's and mpmath's precisions are global to the process
GUARD_BITS = 32
_EXPONENT_BITS = ceil((limits.MAX_EXPONENT + 1) * log2(10))
_MAX_MAGNITUDE = arb((1, _EXPONENT_BITS))
_MIN_MAGNITUDE = arb((1, -_EXPONENT_BITS))


class InsufficientPrecisionError(ArithmeticError):
    """The balls are too wide to continue. `compute_to_digits` retries at a higher precision."""


class arb_precision:
    """A context manager that holds PRECISION_LOCK and sets Arb's precision to `bits`, then restores it."""

    __slots__ = ("bits", "previous_bits")

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        PRECISION_LOCK.acquire()
        self.previous_bits = ctx.prec
        ctx.prec = self.bits

    def __exit__(self, *exception: object) -> None:
        ctx.prec = self.previous_bits
        PRECISION_LOCK.release()


def digits_to_bits(digits: int) -> int:
    """Return the relative accuracy in bits that makes `digits` digits correct to one unit in the last."""
    return ceil(digits * log2(10)) + 4


def compute_to_digits(
    compute: Callable[[], Sequence[arb]], digits: int, spare_bits: int = 3 * _EXPONENT_BITS
) -> Sequence[arb]:
    """Call `compute` at increasing precision until each ball is accurate to `digits` significant digits.

    Raise UndecidedError once the precision exceeds its initial value by `spare_bits`.
    """
    target_bits = digits_to_bits(digits)
    bits = target_bits + GUARD_BITS
    max_bits = bits + spare_bits
    while True:
        accurate_bits = 0
        reason = "its terms cancel, or an end is exactly 0"
        try:
            with arb_precision(bits):
                balls = compute()
                accurate_bits = min((_get_accuracy_bits(ball) for ball in balls), default=target_bits)
        except InsufficientPrecisionError as error:
            reason = str(error) or reason
        if accurate_bits >= target_bits:
            return balls
        if bits >= max_bits:
            raise UndecidedError(
                f"No answer was certified at the limit of {max_bits:,} bits: {reason}. "
                f"Results are limited to sizes from 1e-{limits.MAX_EXPONENT} to 1e{limits.MAX_EXPONENT}."
            )
        # Cancellation loses the same number of bits at every precision, which is known once a bit is correct.
        increment = max(target_bits - accurate_bits + GUARD_BITS, bits // 4) if accurate_bits > 2 else bits
        bits = min(max_bits, bits + increment)


def _get_accuracy_bits(ball: arb) -> int:
    if ball.is_nan():
        return 0
    if is_past_exponent_limit(ball):
        raise InputError(
            f"The result is past the limit on exponents: sizes run from 1e-{limits.MAX_EXPONENT} to "
            f"1e{limits.MAX_EXPONENT}, so use less extreme inputs."
        )
    if not ball.is_zero() and abs(ball) < _MIN_MAGNITUDE:
        raise UndecidedError(
            f"The result is either exactly 0 or below the limit on exponents, 1e-{limits.MAX_EXPONENT}, "
            "and its enclosure cannot show which."
        )
    return ball.rel_accuracy_bits()


def is_past_exponent_limit(ball: arb) -> bool:
    """Return whether every number in `ball` is nonzero, finite and outside the supported magnitudes."""
    return ball.is_finite() and (0 < abs(ball) < _MIN_MAGNITUDE or abs(ball) > _MAX_MAGNITUDE)
