"""Convert balls to mpmath numbers, and format numbers as correctly rounded decimals."""

import math
import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

import mpmath
from flint import arb
from mpmath.libmp import from_man_exp


def to_mpf(ball: arb) -> mpmath.mpf:
    """Return the exact midpoint of `ball`, at any mpmath precision. The caller must check the radius."""
    if not ball.is_finite():
        return mpmath.mpf(float(ball))
    mantissa, exponent = ball.mid().man_exp()
    return mpmath.mp.make_mpf(from_man_exp(int(mantissa), int(exponent)))


def from_mpf(number: mpmath.mpf) -> arb:
    """Return `number` as an exact ball."""
    sign, mantissa, exponent, _ = number._mpf_
    return arb(((-1) ** sign * int(mantissa), exponent)) if mantissa else arb(float(number))


def format_decimal(number: float | Fraction | mpmath.mpf, digits: int, direction: int = 0) -> str:
    """Format `number` to `digits` significant digits, rounded in `direction`: nearest (0), down (-1), up (1).

    >>> format_decimal(Fraction(2, 3), 3), format_decimal(Fraction(2, 3), 3, -1), format_decimal(0.0, 3)
    ('0.667', '0.666', '0')
    """
    digits = int(digits)  # `decimal` rejects NumPy integers
    if isinstance(number, float) and 0 < abs(number) < sys.float_info.min:  # a subnormal has fewer digits
        digits = max(1, min(digits, Decimal(number).adjusted() - _get_last_exponent(math.ulp(0)) + 1))
    if hasattr(number, "_mpf_"):
        sign, mantissa, exponent, _ = number._mpf_
        number = (-1) ** sign * int(mantissa) * Fraction(2) ** exponent if mantissa else float(number)
    if isinstance(number, float) and not -float("inf") < number < float("inf"):
        return str(number)
    if not number:
        return "0"
    rounding_mode = {0: ROUND_HALF_EVEN, -1: ROUND_FLOOR, 1: ROUND_CEILING}[direction]
    context = Context(prec=digits, rounding=rounding_mode, Emin=-(10**9), Emax=10**9, traps=[])
    rounded = context.divide(*map(Decimal, number.as_integer_ratio()))
    decimal_exponent = rounded.adjusted()
    return (
        f"{rounded:.{digits - 1 - decimal_exponent}f}"
        if -5 <= decimal_exponent < digits
        else f"{rounded:.{digits - 1}e}"
    )


def format_estimate(value: float, error_bound: float) -> str:
    """Format the digits of `value` that are right to one unit in the last place, given its `error_bound`.

    A nonzero value with no such digit is written as 0 with the exponent of that unit.

    >>> format_estimate(3.14159, 0.004), format_estimate(3e-15, 1e-12), format_estimate(0.0, 1e-12)
    ('3.14', '0e-11', '0')
    """
    if not value or not math.isfinite(value):
        return format_decimal(value, 1)
    exponent = _get_last_exponent(max(error_bound, math.ulp(value)))
    digits = Decimal(value).adjusted() - exponent + 1
    return format_decimal(value, digits) if digits > 0 else f"0e{exponent}"


def _get_last_exponent(error_bound: float) -> int:
    """Return the least n with 10**n > 2 * `error_bound`: rounding uses the other half of the unit."""
    return Decimal(2 * error_bound).adjusted() + 1
