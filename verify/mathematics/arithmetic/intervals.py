"""Rigorous interval arithmetic on endpoints, for intervals that are wide or unbounded.

A ball cannot represent [1e-30, 1] or [3, inf): its radius exceeds the magnitude of the lower endpoint.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import sympy
from flint import arb, ctx, fmpq

from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS, INFINITY, NAN, ONE, ZERO, Truth, build_logic_operations
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.functions import FUNCTIONS_BY_NAME, FunctionDeclaration, OpenInterval
from verify.mathematics.precision import arb_precision


class RealInterval:
    """A closed interval of real numbers, or the undefined interval.

    Each operation has the containment property: if x is in X and y is in Y, then X op Y contains
    x op y, and is undefined if x op y is. An unbounded interval is different: it asserts that the value
    is a real number. So 0 * WHOLE_LINE is 0, but every operation on UNDEFINED is undefined.

    Parameters
    ----------
    low, high : arb
        The interval runs from the lower bound of `low` to the upper bound of `high`, which defaults to
        `low`. It is undefined if either is NaN.

    Attributes
    ----------
    low, high : arb
        Exact, possibly infinite endpoints. Both are NaN if the interval is undefined.
    """

    __slots__ = ("high", "low")

    def __init__(self, low: arb, high: arb | None = None) -> None:
        high = low if high is None else high
        is_undefined = low.is_nan() or high.is_nan()
        self.low, self.high = (NAN, NAN) if is_undefined else (low.lower(), high.upper())

    def __repr__(self) -> str:
        return f"RealInterval({self.low}, {self.high})"

    def __add__(self, other: RealInterval) -> RealInterval:
        return RealInterval(self.low + other.low, self.high + other.high)

    def __neg__(self) -> RealInterval:
        # Bypasses __init__: exact endpoints need no rounding, which is most of the cost.
        negated = RealInterval.__new__(RealInterval)
        negated.low, negated.high = self.high.neg(exact=True), self.low.neg(exact=True)
        return negated

    def __sub__(self, other: RealInterval) -> RealInterval:
        return RealInterval(self.low - other.high, self.high - other.low)

    def __mul__(self, other: RealInterval) -> RealInterval:
        if self.low > ZERO and other.low > ZERO:
            return RealInterval(self.low * other.low, self.high * other.high)
        if self.high < ZERO and other.low > ZERO:
            return RealInterval(self.low * other.high, self.high * other.low)
        if other.high < ZERO:
            if self.low > ZERO:
                return RealInterval(self.high * other.low, self.low * other.high)
            if self.high < ZERO:
                return RealInterval(self.high * other.high, self.low * other.low)
        if self.low.is_nan() or other.low.is_nan():
            return UNDEFINED
        products = [_multiply_endpoints(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return RealInterval(min(map(arb.lower, products)), max(map(arb.upper, products)))

    def __truediv__(self, other: RealInterval) -> RealInterval:
        return self * RealInterval(ONE / other.high, ONE / other.low) if other.sign() else UNDEFINED

    def __pow__(self, exponent: int) -> RealInterval:
        if exponent < 0:
            return RealInterval(ONE) / self**-exponent
        if exponent == 0:
            return RealInterval(ONE) if self.is_defined else UNDEFINED
        base = self if exponent % 2 else abs(self)
        return base.map_increasing(lambda endpoint: endpoint**exponent if endpoint.is_finite() else endpoint)

    def __abs__(self) -> RealInterval:
        if self.sign():
            return self if self.low > 0 else -self
        return RealInterval(ZERO, self.high.max(-self.low))

    @property
    def is_defined(self) -> bool:
        return not self.low.is_nan()

    def sign(self) -> int:
        """Return 1 or -1 if every point has that sign, else 0."""
        if self.low > 0:
            return 1
        return -1 if self.high < 0 else 0

    def is_negative(self) -> Truth:
        if self.high < 0:
            return True
        return False if self.low >= 0 else None

    def hull(self, other: RealInterval) -> RealInterval:
        """Return the smallest interval that contains both."""
        return RealInterval(self.low.min(other.low), self.high.max(other.high))

    def min(self, other: RealInterval) -> RealInterval:
        return RealInterval(self.low.min(other.low), self.high.min(other.high))

    def max(self, other: RealInterval) -> RealInterval:
        return RealInterval(self.low.max(other.low), self.high.max(other.high))

    def exp(self) -> RealInterval:
        return RealInterval(self.low.exp(), self.high.exp())

    def log(self) -> RealInterval:
        return RealInterval(self.low.log(), self.high.log())

    def sqrt(self) -> RealInterval:
        return self.map_increasing(lambda endpoint: endpoint if endpoint == INFINITY else endpoint.sqrt())

    def map_increasing(self, function: Callable[[arb], arb]) -> RealInterval:
        """Return the image under a nondecreasing `function`."""
        return RealInterval(function(self.low), function(self.high))

    def widen_undefined(self) -> RealInterval:
        """Replace UNDEFINED by WHOLE_LINE. The result encloses the value only where that is defined."""
        return WHOLE_LINE if self.low.is_nan() else self

    def to_ball(self) -> arb:
        """Return a ball that contains the interval."""
        return self.low.union(self.high)


UNDEFINED = RealInterval(NAN)
WHOLE_LINE = RealInterval(-INFINITY, INFINITY)


@lru_cache(maxsize=1024)
def _enclose_rational(numerator: int, denominator: int, bits: int) -> RealInterval:
    """`bits` is the working precision, as part of the cache key."""
    return RealInterval(arb(fmpq(numerator, denominator)))


def _multiply_endpoints(a: arb, b: arb) -> arb:
    return ZERO if a.is_zero() or b.is_zero() else a * b  # 0 * inf is 0: no point is infinite


def _enclose_power(base: RealInterval, exponent: RealInterval) -> RealInterval:
    if base.low.is_zero() and exponent.low > 0:
        if base.high.is_zero():
            return RealInterval(ZERO)
        return RealInterval(ZERO, _enclose_power(RealInterval(base.high), exponent).high)
    return (exponent * base.log()).exp()


def _is_less(a: RealInterval, b: RealInterval) -> Truth:
    return (a - b).is_negative()


def _select_branch(
    condition: Truth, then: Callable[[], RealInterval], otherwise: Callable[[], RealInterval]
) -> RealInterval:
    if condition is None:
        return then().hull(otherwise())
    return then() if condition else otherwise()


@lru_cache(maxsize=64)
def enclose_open_interval(ends: OpenInterval) -> tuple[arb, arb]:
    """Return balls around the two `ends`, which may be infinite."""
    with arb_precision(256):
        return arb(BALLS.evaluate(ends[0], {})), arb(BALLS.evaluate(ends[1], {}))


def enclose_function_range(
    function: FunctionDeclaration, ball: Callable[[arb], arb], x: RealInterval
) -> RealInterval:
    """Enclose the values of `function` on the part of `x` in its `interval`. `ball` evaluates it."""
    start, end = enclose_open_interval(function.interval)

    def evaluate_inside(argument: arb) -> arb:
        return ball(argument) if argument.is_finite() and start < argument < end else NAN

    direction = function.direction
    if bracket := function.minimum_bracket:
        direction = int(x.low >= bracket[1]) - int(x.high <= bracket[0])
    if direction:
        low, high = map(evaluate_inside, (x.low, x.high)[::direction])
    elif bracket:
        low, high = (
            evaluate_inside(arb(bracket[0]).union(arb(bracket[1]))),
            evaluate_inside(x.low).max(evaluate_inside(x.high)),
        )
    else:
        low = high = evaluate_inside(x.to_ball())
    minimum, maximum = enclose_open_interval(function.bounds)
    return RealInterval(
        low if low.is_finite() and low > minimum else minimum,
        high if high.is_finite() and high < maximum else maximum,
    )


def _enclose_function(function: FunctionDeclaration, x: RealInterval) -> RealInterval:
    ball = BALLS.operations[function.node]
    start, end = enclose_open_interval(function.interval)
    if x.is_defined and (x.low > start or not start.is_finite()) and (x.high < end or not end.is_finite()):
        return enclose_function_range(function, ball, x)
    value = ball(x.to_ball())
    return RealInterval(value) if value.is_finite() else UNDEFINED


# The other functions of the language are evaluated through their definitions.
INTERVAL_FUNCTIONS = [each for each in FUNCTIONS_BY_NAME.values() if each.direction or not each.definition]
INTERVALS: NumericBackend[RealInterval] = NumericBackend(
    name="interval arithmetic",
    rational=lambda numerator, denominator: _enclose_rational(numerator, denominator, ctx.prec),
    integer_power=RealInterval.__pow__,
    select_branch=_select_branch,
    operations={
        sympy.pi: lambda: RealInterval(arb.pi()),
        sympy.nan: lambda: UNDEFINED,
        sympy.zoo: lambda: UNDEFINED,
        sympy.Pow: _enclose_power,
        sympy.sqrt: RealInterval.sqrt,
        sympy.exp: RealInterval.exp,
        sympy.log: RealInterval.log,
        sympy.Abs: abs,
        **{function.node: partial(_enclose_function, function) for function in INTERVAL_FUNCTIONS},
        nodes.Least: RealInterval.min,
        nodes.Greatest: RealInterval.max,
        **build_logic_operations(_is_less),
    },
)
