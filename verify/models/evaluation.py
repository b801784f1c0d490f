"""The public methods of a distribution, from `pdf` to `isf`, at exact arguments."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import mpmath
import numpy as np
import sympy
from flint import arb, ctx
from numpy.typing import ArrayLike, NDArray

from verify.errors import InputError, make_unknown_name_error
from verify.mathematics.arithmetic.balls import HALF, INFINITY, NAN, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.numbers import (
    FloatArray,
    NumberLike,
    format_rational,
    parse_rational,
    validate_digits,
    validate_plain_numbers,
)
from verify.mathematics.precision import compute_to_digits
from verify.models.functions import Support
from verify.models.transforms.truncation import EXACT_FROM_BITS

type Point = Fraction | float  # a float is an infinity or NaN
type Values = float | mpmath.mpf | FloatArray | NDArray[np.object_]

FUNCTION_NAMES = ("pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf")
QUANTILE_NAMES = ("ppf", "isf")
COMPLEMENTS = {"cdf": "sf", "sf": "cdf", "ppf": "isf", "isf": "ppf"}

_DOUBLE_DIGITS = 17
_UNDERFLOW, _OVERFLOW = arb((1, -1100)), arb((1, 1100))
_SCALAR_TYPES = frozenset({float, int, str, Fraction})
_NONFINITE_VALUES = {"inf": math.inf, "infinity": math.inf, "oo": math.inf, "nan": math.nan}
_METHOD_DOCSTRING = """Return {summary}.

Parameters
----------
x : number, str or array_like
    {argument}. Text is exact, and a float means its shortest decimal. NaN gives NaN.
digits : int, optional
    The number of significant digits. By default the result is a double, within one unit in the last place.

Returns
-------
float, mpmath.mpf or numpy.ndarray
    A float without `digits`, else an `mpmath.mpf`. For an array `x`, an array of these with its shape.

Raises
------
InputError
    If `x` or `digits` is invalid, or `digits` is given and the result is past the limit on exponents.
UndecidedError
    If the digits cannot be established within the limit on precision.
"""


def _document_method[Method](summary: str, argument: str = "The point") -> Callable[[Method], Method]:
    def set_docstring(method: Method) -> Method:
        method.__doc__ = _METHOD_DOCSTRING.format(summary=summary, argument=argument)
        return method

    return set_docstring


class ReferenceFunctions(ABC):
    """The methods, built on enclosures. The ends of the support and the logarithms are handled here."""

    support: Support
    centre: Fraction | None

    @_document_method("the density at `x`, or the probability of `x` for a discrete distribution")
    def pdf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("pdf", x, digits)

    @_document_method("the natural logarithm of `pdf`")
    def logpdf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("logpdf", x, digits)

    @_document_method("P(X <= `x`)")
    def cdf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("cdf", x, digits)

    @_document_method("the natural logarithm of `cdf`")
    def logcdf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("logcdf", x, digits)

    @_document_method("P(X > `x`)")
    def sf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("sf", x, digits)

    @_document_method("the natural logarithm of `sf`")
    def logsf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("logsf", x, digits)

    @_document_method("the least point of the support where `cdf` >= `x`", "The probability, in [0, 1]")
    def ppf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("ppf", x, digits)

    @_document_method("the least point of the support where `sf` <= `x`", "The probability, in [0, 1]")
    def isf(self, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        return self.evaluate("isf", x, digits)

    def evaluate(self, name: str, x: NumberLike | ArrayLike, digits: int | None = None) -> Values:
        """Call the method `name`, one of `FUNCTION_NAMES`."""
        if name not in FUNCTION_NAMES:
            raise make_unknown_name_error("function", name, FUNCTION_NAMES)
        digit_count = _DOUBLE_DIGITS if digits is None else validate_digits(digits)

        def evaluate_element(element: object) -> float | mpmath.mpf:
            ball = self.enclose_to_digits(name, parse_point(element, "x"), digit_count, clamp=digits is None)
            return float(ball) if digits is None else to_mpf(ball)

        if type(x) in _SCALAR_TYPES:
            return evaluate_element(x)
        validate_plain_numbers(x, "x")
        elements = np.asarray(x, dtype=object)
        if not elements.ndim:
            return evaluate_element(elements[()])
        values = [evaluate_element(element) for element in elements.flat]
        return np.array(values, dtype=float if digits is None else object).reshape(elements.shape)

    def enclose_to_digits(self, name: str, point: Point, digits: int, *, clamp: bool = False) -> arb:
        """Enclose function `name` at `point` to `digits` digits.

        With `clamp`, a magnitude beyond the range of doubles becomes 0 or infinity, never an error.
        """

        def enclose_value() -> list[arb]:
            value = self.enclose_function(name, point)
            if clamp and abs(value) < _UNDERFLOW:
                return [ZERO]
            if clamp and abs(value) > _OVERFLOW:
                return [INFINITY if value > 0 else -INFINITY]
            if ctx.prec >= EXACT_FROM_BITS and value.contains(0) and self._is_exact_zero(name, point):
                return [ZERO]
            return [value]

        if isinstance(point, float) and math.isnan(point):
            return NAN
        return compute_to_digits(enclose_value, digits)[0]

    def enclose_function(self, name: str, point: Point) -> arb:
        """Enclose function `name` at `point`, at the working precision."""
        if name in QUANTILE_NAMES:
            return self._enclose_quantile(name, point)
        if name.startswith("log"):
            return self._enclose_logarithm(name.removeprefix("log"), point)
        if isinstance(point, float):
            is_above = point > 0
        else:
            lower, upper = self.rational_support
            is_above = upper is not None and (point > upper if name == "pdf" else point >= upper)
            if not is_above and (lower is None or point >= lower):
                return self.enclose_in_support(name, point)
        return ONE if name == ("cdf" if is_above else "sf") else ZERO

    @cached_property
    def rational_support(self) -> tuple[Fraction | None, Fraction | None]:
        """The endpoints of the support, with None for one that is infinite or irrational."""
        lower, upper = (Fraction(end.p, end.q) if end.is_Rational else None for end in self.support)
        return lower, upper

    @abstractmethod
    def enclose_in_support(self, name: str, point: Fraction) -> arb:
        """Enclose "pdf", "cdf" or "sf" at `point`, or a quantile at a probability in (0, 1/2]."""

    @abstractmethod
    def enclose_log_formula(self, name: str, point: Fraction) -> arb:
        """Enclose the logarithm of "pdf", "cdf" or "sf" without evaluating the function, or return NaN."""

    @abstractmethod
    def has_exact_value(self, name: str, point: Fraction, value: Fraction) -> bool:
        """Return whether "pdf" or "cdf" at `point` equals `value` symbolically."""

    def _enclose_quantile(self, name: str, probability: Point) -> arb:
        if isinstance(probability, float) or not 0 <= probability.numerator <= probability.denominator:
            text = probability if isinstance(probability, float) else format_rational(probability)
            raise InputError(f"The argument of {name} must be a probability from 0 to 1, but is {text}.")
        if 2 * probability.numerator > probability.denominator:
            name, probability = COMPLEMENTS[name], 1 - probability
        if not probability:
            return to_arb(self.support[name == "isf"])
        if self.centre is not None and probability.denominator == 2:
            return to_arb(self.centre)
        return self.enclose_in_support(name, probability)

    def _enclose_logarithm(self, name: str, point: Point) -> arb:
        value = self.enclose_function(name, point)
        if value.is_zero():
            return -INFINITY
        if name != "pdf" and value > HALF:
            return (-self.enclose_function(COMPLEMENTS[name], point)).log1p()
        if value > 0 or isinstance(point, float):
            return value.log()
        return self.enclose_log_formula(name, point)  # exp(-y) has no correct bit once y > 2**precision

    def _is_exact_zero(self, name: str, point: Point) -> bool:
        if isinstance(point, float):
            return False
        if name in QUANTILE_NAMES:
            return self.has_exact_value("cdf", Fraction(0), point if name == "ppf" else 1 - point)
        return name == "logpdf" and self.has_exact_value("pdf", point, Fraction(1))


def enclose_mass(enclose_tail: Callable[[str, Point], arb], left: Point, right: Point) -> arb:
    """Enclose P(`left` < X <= `right`), from the tail that avoids cancellation."""
    if left == right:
        return ZERO
    below = enclose_tail("cdf", left)
    if below < HALF:
        return enclose_tail("cdf", right) - below
    return enclose_tail("sf", left) - enclose_tail("sf", right)


def parse_point(value: object, name: str) -> Point:
    """Return `parse_rational(value, name)`, or a float for an infinity or NaN."""
    try:
        return parse_rational(value, name)
    except InputError:
        is_scalar = isinstance(value, str | float | np.floating | mpmath.mpf | sympy.Expr)
        text = str(value).strip().lower() if is_scalar else ""
        magnitude = _NONFINITE_VALUES.get(text.removeprefix("+").removeprefix("-"))
        if magnitude is None:
            raise
        return -magnitude if text.startswith("-") else magnitude
