"""Rigorous bounds on a formula towards infinity, and on its integral there.

A value is a sum of terms c exp(a s) s**p log(s)**q. It means: for almost every s >= `start` at which the
formula is defined, each c has a value in its range that makes the sum equal to the formula. Exponents are
exact, and so is a coefficient until an operation approximates, so that equal growth rates cancel.

The order of monomials only selects which one to factor out. Every bound holds for any order.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import product
from typing import NamedTuple

import sympy
from flint import arb
from sympy import S

from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import INFINITY, ONE, ZERO, Truth, build_logic_operations, to_arb
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.arithmetic.intervals import WHOLE_LINE, RealInterval
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.density_backends import DENSITY_INTERVALS

type Coefficient = sympy.Expr | RealInterval

_MAX_TERMS = 6  # in a product; a factor that would exceed it is reduced to its leading term
_MAX_EXACT_POWER = 8
_MAX_RATE = arb((1, 200))  # of an exponent that replaces a faster growth
_MIN_START = 3  # so that log(s) > 1
_UNIT_RANGE = RealInterval(ZERO, ONE)
_enclose_exp = DENSITY_INTERVALS.operations[sympy.exp]
_enclose_log = DENSITY_INTERVALS.operations[sympy.log]
_enclose_reciprocal = partial(DENSITY_INTERVALS.divide, RealInterval(ONE))


class Monomial(NamedTuple):
    """exp(`rate` * s) * s**`power` * log(s)**`log_power`."""

    rate: sympy.Expr = S.Zero
    power: sympy.Expr = S.Zero
    log_power: sympy.Expr = S.Zero

    def multiply_by(self, other: Monomial) -> Monomial:
        return Monomial(*map(operator.add, self, other, strict=True))

    def raise_to(self, exponent: sympy.Expr | int) -> Monomial:
        return Monomial(*(exponent * entry for entry in self))

    def enclose_value(self, point: arb) -> RealInterval:
        rate, power, log_power = map(to_arb, self)
        return _enclose_exp(RealInterval(rate * point + power * point.log() + log_power * point.log().log()))

    def enclose_elasticity(self, start: arb) -> RealInterval:
        """Enclose d log(monomial) / d log(s) = rate * s + power + log_power / log(s), for s >= `start`."""
        rate, power, log_power = map(_to_interval, self)
        return rate * RealInterval(start, INFINITY) + power + log_power * RealInterval(ZERO, 1 / start.log())

    def enclose_range(self, start: arb) -> RealInterval:
        if self == _CONSTANT:
            return RealInterval(ONE)
        elasticity, value = self.enclose_elasticity(start), self.enclose_value(start)
        return RealInterval(
            value.low if elasticity.low >= 0 else ZERO, value.high if elasticity.high <= 0 else INFINITY
        )


_CONSTANT = Monomial()
_LINEAR = Monomial(power=S.One)
_LOGARITHMIC = Monomial(log_power=S.One)


@lru_cache(maxsize=1024)
def _get_order(monomial: Monomial) -> tuple[float, ...]:
    with arb_precision(64):
        return tuple(float(to_arb(entry)) for entry in monomial)


@dataclass(frozen=True, eq=False)
class AsymptoticForm:
    """The sum of `terms`, valid for s >= `start`."""

    terms: dict[Monomial, Coefficient]
    start: arb

    def build_term(self, coefficient: Coefficient, monomial: Monomial = _CONSTANT) -> AsymptoticForm:
        return AsymptoticForm({} if coefficient == 0 else {monomial: coefficient}, self.start)

    def __add__(self, other: AsymptoticForm) -> AsymptoticForm:
        terms = dict(self.terms)
        for monomial, coefficient in other.terms.items():
            terms[monomial] = _combine_coefficients(operator.add, terms.get(monomial, S.Zero), coefficient)
        return AsymptoticForm({key: value for key, value in terms.items() if value != 0}, self.start)

    def __neg__(self) -> AsymptoticForm:
        return AsymptoticForm({key: -value for key, value in self.terms.items()}, self.start)

    def __sub__(self, other: AsymptoticForm) -> AsymptoticForm:
        return self + -other

    def __mul__(self, other: AsymptoticForm) -> AsymptoticForm:
        if len(self.terms) * len(other.terms) > _MAX_TERMS:
            return self.build_term(*self.factor_leading()) * other.build_term(*other.factor_leading())
        products = (
            self.build_term(_combine_coefficients(operator.mul, a, b), first.multiply_by(second))
            for (first, a), (second, b) in product(self.terms.items(), other.terms.items())
        )
        return sum(products, self.build_term(S.Zero))

    def __abs__(self) -> AsymptoticForm:
        coefficient, monomial = self.factor_leading()
        if sign := _to_interval(coefficient).sign():
            return self if sign > 0 else -self
        return self.build_term(abs(_to_interval(coefficient)), monomial)

    @property
    def constant(self) -> sympy.Expr | None:
        """The value, if it is an exact constant."""
        coefficient = self.terms.get(_CONSTANT, S.Zero)
        return coefficient if set(self.terms) <= {_CONSTANT} and isinstance(coefficient, sympy.Expr) else None

    @property
    def leading_monomial(self) -> Monomial:
        return max(self.terms, key=_get_order, default=_CONSTANT)

    def enclose_ratio(self, divisor: Monomial = _CONSTANT) -> RealInterval:
        """Enclose the value divided by `divisor`."""
        coefficient, monomial = self.factor_leading()
        ratio = monomial.multiply_by(divisor.raise_to(-1)).enclose_range(self.start)
        return (_to_interval(coefficient) * ratio).widen_undefined()

    def factor_leading(self) -> tuple[Coefficient, Monomial]:
        """Return one term that encloses the sum."""
        leading = self.leading_monomial
        if len(self.terms) < 2:
            return self.terms.get(leading, S.Zero), leading
        ratios = (
            _to_interval(coefficient) * monomial.multiply_by(leading.raise_to(-1)).enclose_range(self.start)
            for monomial, coefficient in self.terms.items()
        )
        return reduce(operator.add, ratios).widen_undefined(), leading

    def raise_to_integer(self, exponent: int) -> AsymptoticForm:
        if exponent == 2 and len(self.terms) == 2:
            return self * self
        coefficient, monomial = self.factor_leading()
        if isinstance(coefficient, sympy.Expr) and coefficient != 0 and abs(exponent) <= _MAX_EXACT_POWER:
            return self.build_term(coefficient**exponent, monomial.raise_to(exponent))
        power = DENSITY_INTERVALS.integer_power(_to_interval(coefficient), exponent)
        return self.build_term(power, monomial.raise_to(exponent))

    def raise_to(self, exponent: AsymptoticForm) -> AsymptoticForm:
        coefficient, monomial = self.factor_leading()
        base = _to_interval(coefficient)
        if (constant := exponent.constant) is not None and constant.is_Integer:
            return self.raise_to_integer(int(constant))
        if constant is None:
            magnitude = (exponent * abs(self).log()).exp()
            return magnitude if base.low >= 0 else magnitude * self.build_term(RealInterval(-ONE, ONE))
        if isinstance(coefficient, sympy.Expr) and constant == S.Half and base.low > 0:
            return self.build_term(sympy.sqrt(coefficient), monomial.raise_to(constant))
        power = DENSITY_INTERVALS.operations[sympy.Pow](base, _to_interval(constant))
        return self.build_term(power, monomial.raise_to(constant))

    def exp(self) -> AsymptoticForm:
        """Use exp(u) = exp(u - a s - p log s) exp(a s) s**p, which holds for any a and p."""
        if _get_order(self.leading_monomial) < _get_order(_CONSTANT):  # the mean value theorem
            slope = _enclose_exp(self.enclose_ratio().hull(RealInterval(ZERO)))
            return self.build_term(S.One) + self * self.build_term(slope)
        rate = self._choose_exponent(_LINEAR)
        remainder = self - self.build_term(rate, _LINEAR)
        power = remainder._choose_exponent(_LOGARITHMIC)
        remainder -= self.build_term(power, _LOGARITHMIC)
        return self.build_term(_enclose_exp(remainder.enclose_ratio()), Monomial(rate, power))

    def _choose_exponent(self, basis: Monomial) -> sympy.Expr:
        leading = self.leading_monomial
        if leading == basis and isinstance(coefficient := self.terms[basis], sympy.Expr):
            return coefficient
        ratio = self.enclose_ratio(basis)
        if _get_order(leading) < _get_order(basis) or not ratio.sign():
            return S.Zero
        mantissa, exponent = min(abs(ratio).low, _MAX_RATE).man_exp()
        return ratio.sign() * int(mantissa) * S(2) ** max(int(exponent) - 1, -1000)

    def log(self) -> AsymptoticForm:
        excess = self - self.build_term(S.One)
        if _get_order(excess.leading_monomial) < _get_order(_CONSTANT):  # the mean value theorem
            return excess * self.build_term(_enclose_reciprocal(self.enclose_ratio().hull(RealInterval(ONE))))
        coefficient, monomial = self.factor_leading()
        terms = (
            self.build_term(_enclose_log(_to_interval(coefficient))),
            self.build_term(monomial.rate, _LINEAR),
            self.build_term(monomial.power, _LOGARITHMIC),
            # log(log(s)) is between 0 and log(s).
            self.build_term(monomial.log_power, _LOGARITHMIC) * self.build_term(_UNIT_RANGE),
        )
        return reduce(operator.add, terms)


def _to_interval(coefficient: Coefficient) -> RealInterval:
    interval = coefficient if isinstance(coefficient, RealInterval) else RealInterval(to_arb(coefficient))
    return interval.widen_undefined()


def _combine_coefficients(
    operation: Callable[[Coefficient, Coefficient], Coefficient], first: Coefficient, second: Coefficient
) -> Coefficient:
    if isinstance(first, sympy.Expr) and isinstance(second, sympy.Expr):
        return operation(first, second)
    return operation(_to_interval(first), _to_interval(second))


def _is_less(a: AsymptoticForm, b: AsymptoticForm) -> Truth:
    return _to_interval((a - b).factor_leading()[0]).is_negative()


def _select_extremum(sign: int, a: AsymptoticForm, b: AsymptoticForm) -> AsymptoticForm:
    return (a + b + a.build_term(S(sign)) * abs(a - b)) * a.build_term(S.Half)


def _apply_to_range(node: type[nodes.Node], argument: AsymptoticForm) -> AsymptoticForm:
    return argument.build_term(DENSITY_INTERVALS.operations[node](argument.enclose_ratio()))


def _enclose_sine_or_cosine(node: type[nodes.Node], argument: AsymptoticForm) -> AsymptoticForm:
    """Near 0, sin(u) = u cos(v) and cos(u) = 1 - u**2 cos(v) / 2, for some v between 0 and u."""
    if _get_order(argument.leading_monomial) >= _get_order(_CONSTANT):
        return _apply_to_range(node, argument)
    build_term = argument.build_term
    cosine = _apply_to_range(nodes.Cos, argument * build_term(_UNIT_RANGE))
    if node is nodes.Sin:
        return argument * cosine
    return build_term(S.One) - argument * argument * cosine * build_term(S.Half)


def _enclose_normal_cdf(argument: AsymptoticForm) -> AsymptoticForm:
    if argument.enclose_ratio().high < 0:  # Phi(u) <= exp(-u**2 / 2) for u <= 0
        exponent = argument.raise_to_integer(2) * argument.build_term(-S.Half)
        return exponent.exp() * argument.build_term(_UNIT_RANGE)
    return _apply_to_range(nodes.NormalCdf, argument)


def _build_backend(start: arb) -> NumericBackend[AsymptoticForm]:
    build_term = AsymptoticForm({}, start).build_term

    def select_branch(
        condition: Truth, then: Callable[[], AsymptoticForm], otherwise: Callable[[], AsymptoticForm]
    ) -> AsymptoticForm:
        if condition is None:  # each branch is multiplied by 0 or 1
            return then() * build_term(_UNIT_RANGE) + otherwise() * build_term(_UNIT_RANGE)
        return then() if condition else otherwise()

    return NumericBackend(
        name="a density",
        rational=lambda numerator, denominator: build_term(sympy.Rational(numerator, denominator)),
        integer_power=AsymptoticForm.raise_to_integer,
        select_branch=select_branch,
        divide=lambda numerator, denominator: numerator * denominator.raise_to_integer(-1),
        operations={
            **build_logic_operations(_is_less),
            **{
                node: partial(_apply_to_range, node)
                for node, function in FUNCTIONS.items()
                if function.complex_ball and node in DENSITY_INTERVALS.operations
            },
            sympy.pi: lambda: build_term(sympy.pi),
            sympy.nan: lambda: build_term(WHOLE_LINE),
            sympy.Pow: AsymptoticForm.raise_to,
            sympy.sqrt: lambda base: base.raise_to(build_term(S.Half)),
            sympy.exp: AsymptoticForm.exp,
            sympy.log: AsymptoticForm.log,
            sympy.Abs: abs,
            nodes.Least: partial(_select_extremum, -1),
            nodes.Greatest: partial(_select_extremum, 1),
            nodes.Sin: partial(_enclose_sine_or_cosine, nodes.Sin),
            nodes.Cos: partial(_enclose_sine_or_cosine, nodes.Cos),
            nodes.NormalCdf: _enclose_normal_cdf,
        },
    )


def bound_integral_at_zero(formula: sympy.Expr, variable: sympy.Symbol, stop: arb) -> arb:
    """Return an upper bound on the integral of |`formula`| from 0 to `stop`, or infinity if none is found.

    >>> t = sympy.Symbol("t")
    >>> round(float(bound_integral_at_zero(1 / sympy.sqrt(t), t, arb(0.25))), 6)
    1.0
    """
    start = (1 / stop).lower()
    if not start >= _MIN_START:
        return INFINITY
    reciprocal = AsymptoticForm({_LINEAR.raise_to(-1): S.One}, start)
    form = _build_backend(start).evaluate(formula, {variable: reciprocal}) * reciprocal * reciprocal
    coefficient, monomial = form.factor_leading()
    if coefficient == 0:
        return ZERO
    # With an elasticity of at most e < -1, monomial(s) <= monomial(start) * (s / start)**e.
    elasticity = monomial.enclose_elasticity(start).high
    if not elasticity < -1:
        return INFINITY
    bound = (
        abs(_to_interval(coefficient)).high * monomial.enclose_value(start).high * start / (-elasticity - 1)
    )
    return bound.upper() if bound.is_finite() else INFINITY
