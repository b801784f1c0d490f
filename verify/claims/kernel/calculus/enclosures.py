"""Enclosures of a term in Arb: at a point, over ranges of its variables, and as a Taylor series."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial, reduce
from math import factorial

from flint import arb, arb_series, ctx, fmpq

from verify.claims.kernel.calculus.operations import (
    PLACEHOLDER_VARIABLE,
    Antiderivative,
    get_function_derivative,
)
from verify.claims.kernel.calculus.terms import Atom, Exponent, Kind, Term
from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import BALLS, INFINITY, NAN, ONE, ZERO
from verify.mathematics.arithmetic.intervals import (
    WHOLE_LINE,
    RealInterval,
    enclose_function_range,
    enclose_open_interval,
)
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision

BITS = 192
_BISECTION_BITS = 48
_BISECTION_COUNT = 16
_NEWTON_STEP_COUNT = 4
_CONSTANT_PRECISIONS = (BITS, 1024, 8192)


def enclose_term(term: Term, values: dict[Atom, arb]) -> arb:
    """Return a ball around `term`, or NaN. `values` holds the variables, and caches the other atoms."""
    total = ZERO
    for monomial, coefficient in term.items:
        product: arb | fmpq = coefficient
        for atom, exponent in monomial:
            if atom not in values:
                values[atom] = _enclose_atom(atom, values)
            product = product * (values[atom] if exponent == 1 else _raise_ball(values[atom], exponent))
        total = total + product
    return total


def get_ball_sign(value: arb) -> int | None:
    """Return the sign of every number in `value`, or None if they may differ."""
    return (value > 0) - (value < 0) or (0 if value.is_zero() else None)


@lru_cache(maxsize=4096)
def get_constant_sign(term: Term) -> int | None:
    """Return the sign of a term without variables, or None if its enclosures all contain 0."""
    if term.rational is not None:
        return (term.rational > 0) - (term.rational < 0)
    for bits in _CONSTANT_PRECISIONS:
        with arb_precision(bits):
            value = enclose_term(term, {})
        if (sign := get_ball_sign(value)) is not None or not value.is_finite():
            return sign
    return None


def _raise_ball(base: arb, exponent: Exponent) -> arb:
    if isinstance(exponent, int):
        return BALLS.integer_power(base, exponent) if base.contains(0) else base**exponent
    return base ** fmpq(exponent.numerator, exponent.denominator) if base.is_finite() else NAN


def _enclose_atom(atom: Atom, values: dict[Atom, arb]) -> arb:
    if atom.kind is Kind.PI:
        return arb.pi()
    if atom.kind is Kind.VARIABLE:
        return NAN
    argument = enclose_term(atom.argument, values)
    if isinstance(atom.kind, FunctionDeclaration):
        return enclose_function(atom, argument)
    if atom.kind is Kind.EXP:
        return argument.exp()
    if atom.kind is Kind.LOG:
        return abs(argument).log()
    return abs(argument) if atom.kind is Kind.ABS else argument


def enclose_function(atom: Atom, point: arb | fmpq) -> arb:
    """Return the function of `atom` at `argument`, or NaN unless that lies inside its analytic interval."""
    function = atom.kind
    assert isinstance(function, FunctionDeclaration)
    argument = arb(point)
    lower, upper = enclose_open_interval(function.interval)
    if not (argument.is_finite() and lower < argument < upper):
        return NAN
    parameters = [parameter.rational for parameter in atom.arguments[:-1]]
    try:
        if isinstance(function, Antiderivative):
            return function.ball(argument)
        if function.node in BALLS.operations:
            return arb(BALLS.operations[function.node](*parameters, argument))
        return _invert_function(atom, argument) if function.inverse else NAN
    except InsufficientPrecisionError, UndecidedError:
        return NAN


def _invert_function(atom: Atom, level: arb) -> arb:
    """Enclose a quantile: bisection and Newton's method give a guess, and monotonicity certifies it."""
    function = atom.kind
    parameters = atom.arguments[:-1]
    assert isinstance(function, FunctionDeclaration) and function.inverse
    forward = FUNCTIONS[function.inverse]
    value, slope = (get_function_derivative(forward, parameters, order) for order in (0, 1))
    stretch = arb.exp if forward.interval[0] == 0 else arb.sinh
    coordinate = ZERO
    with arb_precision(_BISECTION_BITS):
        for index in range(_BISECTION_COUNT):
            excess = (
                enclose_term(value, {PLACEHOLDER_VARIABLE: stretch(coordinate).mid()}) - level
            ) * forward.direction
            coordinate += arb((-1 if excess > 0 else 1, 4 - index))
    guess = stretch(coordinate).mid()
    for _ in range(_NEWTON_STEP_COUNT):
        point = {PLACEHOLDER_VARIABLE: guess}
        step = (enclose_term(value, point) - level) / enclose_term(slope, point)
        guess = (guess - step).mid()
    radius = 4 * step.abs_upper() + abs(guess) * arb((1, 32 - ctx.prec))
    ends = (guess - radius).lower(), (guess + radius).upper()
    below, above = (
        (enclose_term(value, {PLACEHOLDER_VARIABLE: end}) - level) * forward.direction for end in ends
    )
    return ends[0].union(ends[1]) if below < 0 < above else NAN


def enclose_range(term: Term, ranges: dict[Atom, RealInterval]) -> RealInterval:
    """Return an interval that contains `term` wherever it is defined. `ranges` also caches atoms."""
    total = RealInterval(ZERO)
    for monomial, coefficient in term.items:
        product = RealInterval(arb(coefficient))
        for atom, exponent in monomial:
            if atom not in ranges:
                ranges[atom] = _enclose_atom_range(atom, ranges).widen_undefined()
            product = product * _raise_range(ranges[atom], exponent).widen_undefined()
        total = (total + product).widen_undefined()
    return total


def _raise_range(base: RealInterval, exponent: Exponent) -> RealInterval:
    if exponent == 1:
        return base
    is_odd = exponent % 2 == 1
    if is_odd and base.high <= 0 and base.low < 0:
        return -_raise_range(-base, exponent)
    if is_odd and not base.low >= 0:
        if exponent < 0:
            return WHOLE_LINE
        return RealInterval(-_raise_end(-base.low, exponent), _raise_end(base.high, exponent))
    ends = [_raise_end(end, exponent) for end in (abs(base).low, abs(base).high)]
    return RealInterval(*ends) if exponent > 0 else RealInterval(*reversed(ends))


def _raise_end(end: arb, exponent: Exponent) -> arb:
    if end.is_zero() or end == INFINITY:
        return ZERO if end.is_zero() == (exponent > 0) else INFINITY
    return _raise_ball(end, exponent)


def _enclose_end_logarithm(end: arb) -> arb:
    if end.is_zero():
        return -INFINITY
    return end if end == INFINITY else end.log()


def _enclose_atom_range(atom: Atom, ranges: dict[Atom, RealInterval]) -> RealInterval:
    if not atom.arguments:
        return RealInterval(arb.pi()) if atom.kind is Kind.PI else WHOLE_LINE
    argument = enclose_range(atom.argument, ranges)
    function = atom.kind
    if function is Kind.EXP:
        return RealInterval(argument.low.exp().lower().max(ZERO), argument.high.exp())
    if function is Kind.LOG:
        return abs(argument).map_increasing(_enclose_end_logarithm)
    if not isinstance(function, FunctionDeclaration):
        return abs(argument) if function is Kind.ABS else argument
    return enclose_function_range(function, partial(enclose_function, atom), argument)


@contextmanager
def series_length(length: int) -> Iterator[None]:
    """Set the working precision, and Arb's process-wide cap on series, which truncates silently."""
    with arb_precision(BITS):
        saved = ctx.cap
        ctx.cap = length
        try:
            yield
        finally:
            ctx.cap = saved


def enclose_taylor_coefficients(term: Term, variable: Atom, center: arb, length: int) -> list[arb] | None:
    """Enclose the Taylor coefficients at every point of `center`. None unless `term` is analytic there."""
    with series_length(length):
        try:
            series = _expand_term(term, {variable: arb_series([center, ONE], prec=length)}, length)
        except ValueError, ZeroDivisionError:
            return None
    coefficients = [*series.coeffs(), *[ZERO] * length][:length]
    return (
        coefficients if series.prec >= length and all(value.is_finite() for value in coefficients) else None
    )


def _expand_term(term: Term, values: dict[Atom, arb_series], length: int) -> arb_series:
    total = arb_series([], prec=length)
    for monomial, coefficient in term.items:
        product = arb_series([arb(coefficient)], prec=length)
        for atom, exponent in monomial:
            if atom not in values:
                values[atom] = _expand_atom(atom, values, length)
            product = product * _raise_series(values[atom], exponent)
        total = total + product
    return total


def _raise_series(base: arb_series, exponent: Exponent) -> arb_series:
    if isinstance(exponent, int) and exponent > 0:
        if exponent == 1:
            return base
        root = _raise_series(base, exponent // 2)
        return root * root * base if exponent % 2 else root * root
    if not (base[0] > 0 or (base[0] < 0 and isinstance(exponent, int))):
        raise ValueError("the power is not analytic")
    if isinstance(exponent, int):
        return _raise_series(base.inv(), -exponent)
    return (base.log() * arb(fmpq(exponent.numerator, exponent.denominator))).exp()


def _expand_atom(atom: Atom, values: dict[Atom, arb_series], length: int) -> arb_series:
    if not atom.variables or not atom.arguments:
        return arb_series([_enclose_atom(atom, {})], prec=length)
    argument = _expand_term(atom.argument, values, length)
    if atom.kind in (Kind.BASE, Kind.EXP):
        return argument if atom.kind is Kind.BASE else argument.exp()
    if not isinstance(atom.kind, FunctionDeclaration):
        if not (sign := get_ball_sign(argument[0])):
            raise ValueError("the absolute value is not analytic")
        return argument * sign if atom.kind is Kind.ABS else (argument * sign).log()
    point = {PLACEHOLDER_VARIABLE: argument[0]}
    derivatives = [get_function_derivative(atom.kind, atom.arguments[:-1], order) for order in range(length)]
    coefficients = [enclose_term(term, point) / factorial(order) for order, term in enumerate(derivatives)]
    if not coefficients[0].is_finite():
        raise ValueError("the function is not analytic")
    increment = arb_series([ZERO, *argument.coeffs()[1:]], prec=length)
    return reduce(
        lambda total, value: total * increment + value, reversed(coefficients), arb_series([], prec=length)
    )
