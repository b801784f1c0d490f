"""Convert user input to exact rationals or to arrays of doubles."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any, SupportsFloat

lazy import numpy as np
lazy from numpy.typing import NDArray

from verify import limits
from verify.errors import InputError, format_value

# A number as a user gives it. Text is exact, and a float means its shortest decimal.
type NumberLike = str | float | Fraction | Decimal | SupportsFloat
type FloatArray = NDArray[np.float64]
type Doubles = FloatArray | np.float64  # what NumPy's functions accept and return

_MAX_BINARY_EXPONENT = int(limits.MAX_EXPONENT * 3.3220) + 4
_PLAIN_TYPES = frozenset({float, int, str, Fraction, Decimal})
_MAX_DIMENSIONS = 64  # NumPy's limit


def parse_rational(value: Any, name: str) -> Fraction:
    """Return `value` as a rational. Text is exact, and a float means its shortest decimal.

    A float32 or float16 is first widened to the double of equal value, as NumPy and pandas widen it.

    >>> parse_rational("0.05", "alpha"), parse_rational(0.05, "alpha"), parse_rational("1/20", "alpha")
    (Fraction(1, 20), Fraction(1, 20), Fraction(1, 20))
    """
    if type(value) not in _PLAIN_TYPES:
        value = _unwrap_scalar(value, name)
    if getattr(value, "is_Float", False):  # SymPy's is a double, or else means the digits that it shows
        value = float(value) if value == type(value)(float(value)) else str(value)
    if isinstance(value, float):
        return _parse_text(str(value), name)
    if isinstance(value, Rational):
        number = Fraction(int(value.numerator), int(value.denominator))
        _validate_exponent(
            number.numerator.bit_length() - number.denominator.bit_length(), _MAX_BINARY_EXPONENT, name
        )
        return number
    if hasattr(value, "_mpf_") and value._mpf_[1]:  # mpmath's floats are exact in binary
        sign, mantissa, exponent, bits = value._mpf_
        _validate_exponent(exponent + bits, _MAX_BINARY_EXPONENT, name)
        return (-1) ** sign * int(mantissa) * Fraction(2) ** exponent
    return _parse_text(str(value), name)


def parse_positive(value: object, name: str) -> Fraction:
    """Return `parse_rational(value, name)`, which must be positive."""
    number = parse_rational(value, name)
    if number.numerator <= 0:
        raise InputError(f"{name} must be positive, but is {format_rational(number)}.")
    return number


def parse_probability(value: object, name: str = "alpha") -> Fraction:
    """Return `parse_rational(value, name)`, which must be in (0, 1)."""
    number = parse_rational(value, name)
    if not 0 < number.numerator < number.denominator:
        raise InputError(
            f"{name} must lie strictly between 0 and 1, but is {format_rational(number)}; "
            "a 95% set has alpha = 0.05."
        )
    return number


def parse_bound(value: object, name: str, sign: str) -> Fraction | None:
    """Parse a bound. Return None for None, or for the infinity with `sign`, which is "-" or ""."""
    infinities = (f"{sign}inf", f"{sign}infinity", f"{sign}oo")
    is_absent = value is None or (
        not isinstance(value, Rational) and str(value).strip().lower().lstrip("+") in infinities
    )
    return None if is_absent else parse_rational(value, name)


def validate_integer(value: object, name: str, minimum: int, maximum: int) -> int:
    """Return `value` as an int, which must be between `minimum` and `maximum` inclusive."""
    if type(value) not in _PLAIN_TYPES:
        value = _unwrap_scalar(value, name)
    if not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        raise InputError(
            f"{name} must be a whole number from {minimum} to {maximum:,}, but is {format_value(value)}."
        )
    return int(value)


def validate_digits(value: object) -> int:
    return validate_integer(value, "digits", 1, limits.MAX_DIGITS)


def validate_plain_numbers(value: object, name: str, *, allow_masked: bool = False) -> None:
    """Reject input whose meaning a conversion to numbers would drop.

    Call it on a container before iterating over it: the elements of a table column do not carry its unit.

    Parameters
    ----------
    value : object
        A scalar, an array, or nested sequences of these.
    name : str
        The parameter's name, for the error message.
    allow_masked : bool
        Skip the mask check, for a caller that passes each element to `parse_rational` and reports its index.

    Raises
    ------
    InputError
        If any part of `value` has a unit, is masked, or is a date or a timedelta.

    Examples
    --------
    >>> validate_plain_numbers([[1, 2.5], ["1/3", 4]], "a1")
    """
    pending = [(value, 0)]
    while pending:
        item, depth = pending.pop()
        if depth > _MAX_DIMENSIONS:
            raise InputError(f"{name} is nested deeper than the limit of {_MAX_DIMENSIONS} dimensions.")
        if type(item) in _PLAIN_TYPES:
            continue
        dtype = getattr(item, "dtype", None)
        if isinstance(item, date | timedelta) or getattr(dtype, "kind", None) in ("m", "M"):
            raise InputError(
                f"{name} is a date or a timedelta; convert it to a number, for example by dividing a "
                "timedelta by numpy.timedelta64(1, 's')."
            )
        if isinstance(item, np.generic):
            continue
        if unit := _get_unit(item):
            raise InputError(
                f"{name} has the unit {format_value(unit)}; convert all inputs to one unit and "
                "pass plain numbers, for example with .to_value(unit) in astropy or .m_as(unit) in Pint."
            )
        if not allow_masked and type(item) is not np.ndarray and np.count_nonzero(getattr(item, "_mask", 0)):
            raise InputError(f"{name} has masked elements; drop or fill them first.")
        if isinstance(item, Sequence) and not _PLAIN_TYPES.issuperset(map(type, item)):
            pending += [(element, depth + 1) for element in item if type(element) is not np.float64]


def convert_to_doubles(
    value: object, name: str, parse: Callable[[object, str], Fraction] = parse_rational
) -> FloatArray:
    """Convert a scalar, an array or nested sequences to an array of doubles.

    Parameters
    ----------
    value : object
        The user's input.
    name : str
        The parameter's name, for error messages.
    parse : callable
        Reads each element that is not a machine number, such as text. Machine numbers are not range-checked.

    Returns
    -------
    numpy.ndarray
        The nearest doubles, in the shape of `value`. It may share memory with `value`.

    Raises
    ------
    InputError
        If `value` is ragged, or `validate_plain_numbers` or `parse` rejects it.

    Examples
    --------
    >>> convert_to_doubles([1, "1/4"], "a1")
    array([1.  , 0.25])
    """
    validate_plain_numbers(value, name)
    try:
        array = np.asarray(value)
    except ValueError:
        raise InputError(f"{name} is ragged; make it rectangular.") from None
    if array.dtype.kind in "fiu":
        return array.astype(np.float64, copy=False)
    if array.dtype.kind == "U":  # NumPy has formatted the numbers in a mixed list as text
        array = np.asarray(value, dtype=object)
    doubles = [_round_to_double(parse(element, name)) for element in array.flat]
    return np.array(doubles, dtype=np.float64).reshape(array.shape)


def format_rational(number: Fraction) -> str:
    """Return text that `parse_rational` reads back: a decimal if one is exact, else a ratio.

    >>> [format_rational(Fraction(1, denominator)) for denominator in (20, 3, 10**60)]
    ['0.05', '1/3', '1e-60']
    """
    # Decimal writes integers of any length; str stops at 4300 digits.
    decimal_places = number.denominator.bit_length()
    scaled, remainder = divmod(number.numerator * 10**decimal_places, number.denominator)
    if remainder:
        return f"{Decimal(number.numerator)}/{Decimal(number.denominator)}"
    if not scaled:
        return "0"
    digit_text = str(Decimal(scaled))
    significant = digit_text.rstrip("0")
    decimal = Decimal(f"{significant}e{len(digit_text) - len(significant) - decimal_places}")
    return format(decimal, "f" if -7 < decimal.adjusted() < 21 else "e")


def _get_unit(value: object) -> str:
    """Return the unit of an astropy, Pint, unyt or xarray object, or "" if it has none."""
    # pandas exposes labels as attributes, so a column named "unit" is not a unit. Its dtype may have one.
    owner = getattr(value, "dtype", None) if hasattr(value, "iloc") else value
    for attribute in ("unit", "units"):
        if (unit := getattr(owner, attribute, None)) is not None:
            return str(unit)
    return ""


def _unwrap_scalar(value: object, name: str) -> object:
    """Validate `value`, unwrap a 0-dimensional array, and widen a float32 or float16 to a double."""
    validate_plain_numbers(value, name)
    if getattr(value, "ndim", None) == 0 and hasattr(value, "__array__"):
        value = np.asarray(value)[()]
    return float(value) if isinstance(value, np.float32 | np.float16) else value


def _round_to_double(number: Fraction) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _parse_text(text: str, name: str) -> Fraction:
    if len(text) > limits.MAX_TEXT_LENGTH:
        raise InputError(f"{name} is longer than the limit of {limits.MAX_TEXT_LENGTH:,} characters.")
    if text.count("/") == 1:
        numerator, denominator = (_parse_text(part, name) for part in text.split("/"))
        if not denominator:
            raise InputError(f"{name} divides by zero: {format_value(text)}.")
        return parse_rational(numerator / denominator, name)
    try:
        number = Decimal(text.replace("\N{MINUS SIGN}", "-"))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        remedy = "write decimals with a point" if re.search(r"\d,\d", text) else "write it like 0.05 or 1/20"
        raise InputError(f"{name} must be a finite number, but is {format_value(text)}; {remedy}.")
    if not number:
        return Fraction(0)
    _validate_exponent(number.adjusted(), limits.MAX_EXPONENT, name)
    return Fraction(*number.as_integer_ratio())


def _validate_exponent(exponent: int, limit: int, name: str) -> None:
    if abs(exponent) > limit:
        raise InputError(
            f"{name} is past the limit on exponents: sizes run from 1e-{limits.MAX_EXPONENT} to "
            f"1e{limits.MAX_EXPONENT}, so rescale it."
        )
