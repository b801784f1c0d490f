"""One-sided limits, from asymptotic series with a proved order of error.

The variable is replaced by t, -t or a +- 1/t, and t tends to infinity. Other variables are held fixed.
A series is a sum of coefficients times scales, such as t**2 * log(t) * exp(-t**2/2), plus O(a scale).
"""

from collections.abc import Iterable
from fractions import Fraction
from math import factorial
from typing import NamedTuple

from verify.claims.kernel.calculus.operations import (
    COS,
    PLACEHOLDER_VARIABLE,
    SIN,
    Antiderivative,
    collect_powers,
    convert_formula,
    get_expansion,
    get_function_derivative,
    is_zero,
    resolve_absolute_value,
    shift_argument,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import NEGATIVE, POSITIVE, ZERO_SIGN, Region
from verify.claims.kernel.calculus.terms import (
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Kind,
    RuleError,
    Term,
    cancel_fraction,
    exp,
    log,
    to_term,
)
from verify.claims.kernel.calculus.theorems import Premises
from verify.mathematics import nodes
from verify.mathematics.functions import FunctionDeclaration

# A product of factors. (k, c) is the k-th iterated logarithm of t, to the power c; (s, c) is exp(c * s),
# for a scale s that tends to infinity and is not an iterated logarithm.
type Scale = frozenset[tuple[int | Scale, Term]]

CONSTANT_SCALE: Scale = frozenset()
_ORDERS = (2, 4, 7, 12)  # lengths of the power series, tried in turn
_MAX_SERIES_TERMS = 60


class Approach(NamedTuple):
    """`variable` tends to `point`, or to infinity if that is None. `side` is 1 if it increases, else -1."""

    variable: Atom
    point: Term | None
    side: int


class LimitValue(NamedTuple):
    """A finite `value`, or None and the sign of an infinite one."""

    value: Term | None
    infinite_sign: int = 0


class Series(NamedTuple):
    """Each scale in `coefficients` dominates `error`, which is None if the sum is exact."""

    coefficients: dict[Scale, Term]
    error: Scale | None = None


class UnknownSignError(RuleError):
    """The limit depends on the sign of `coefficient`, which was not proved to be constant."""

    def __init__(self, coefficient: Term) -> None:
        super().__init__("a limit depends on the sign of a parameter")
        self.coefficient = coefficient


class _CancellationError(RuleError):
    """All computed terms cancel_fraction, so a longer series is needed."""


def find_limit(premises: Premises, region: Region, term: Term, approach: Approach) -> LimitValue:
    """Return the limit of `term`, which must be defined along `approach`, at each point of `region`."""
    for atom in term.atoms:
        # The tail of a convergent integral tends to 0, at no known rate.
        is_tail = (
            isinstance(atom.kind, Antiderivative)
            and atom.kind.start.is_infinite
            and approach.variable in atom.variables
        )
        powers = collect_powers(term, atom) if is_tail else {}
        is_summand = powers.keys() - {0} == {1} and approach.variable not in powers[1].variables
        if is_summand and find_limit(premises, region, atom.argument, approach) == (None, 1):
            return find_limit(premises, region, powers.get(0, ZERO), approach)
    for order in _ORDERS:
        try:
            expander = _SeriesExpander(premises, region, approach, order)
            return expander.get_limit(expander.expand_term(term))
        except _CancellationError:
            continue
    raise RuleError("the limit was not found")


def find_eventual_sign(premises: Premises, region: Region, term: Term, approach: Approach) -> int:
    """Return the sign of `term` close enough to the end of `approach`, at each point of `region`."""
    for order in () if is_zero(term) else _ORDERS:
        try:
            expander = _SeriesExpander(premises, region, approach, order)
            series = expander.expand_term(term)
            return expander.split_leading(series)[2] if series != Series({}) else 0
        except _CancellationError:
            if order == _ORDERS[-1]:
                raise
    return 0


def _multiply_scales(left: Scale, right: Scale) -> Scale:
    exponents = dict(left)
    for key, exponent in right:
        exponents[key] = cancel_fraction(exponents[key] + exponent) if key in exponents else exponent
    return frozenset((key, exponent) for key, exponent in exponents.items() if exponent)


def _raise_scale(scale: Scale, exponent: Exponent) -> Scale:
    return frozenset((key, power * exponent) for key, power in scale)


def _get_log_scale(key: int | Scale) -> Scale:
    """Return the scale that, times c, is the logarithm of the factor (`key`, c)."""
    return frozenset({(key + 1, ONE)}) if isinstance(key, int) else key


class _SeriesExpander:
    """Series arithmetic, in which `premises` proves the sign of each coefficient that decides an order."""

    def __init__(self, premises: Premises, region: Region, approach: Approach, order: int) -> None:
        self.premises = premises
        self.region = region
        self.variable = approach.variable
        self.order = order
        self.signs: dict[Term, int] = {}
        self.growths: dict[Scale, int] = {CONSTANT_SCALE: 0}
        if approach.point is None:
            series = Series({frozenset({(0, ONE)}): to_term(approach.side)})
        else:
            series = self.truncate_series(
                {CONSTANT_SCALE: approach.point, frozenset({(0, -ONE)}): to_term(-approach.side)}
            )
        self.atom_series = {approach.variable: series}

    def get_sign(self, coefficient: Term) -> int:
        if coefficient.rational is not None:
            return (coefficient.rational > 0) - (coefficient.rational < 0)
        if coefficient not in self.signs:
            self.premises.check_deadline()
            for signs in (POSITIVE, NEGATIVE, ZERO_SIGN):
                if self.premises.try_prove(self.region, coefficient, signs) is not None:
                    (self.signs[coefficient],) = signs
                    break
            else:
                raise UnknownSignError(coefficient)
        return self.signs[coefficient]

    def get_growth(self, scale: Scale) -> int:
        """Return 1 if `scale` tends to infinity, -1 if it tends to 0, and 0 if it is the constant 1."""
        if scale not in self.growths:
            (key, exponent), *others = scale
            for other_key, other_exponent in others:
                if isinstance(key, int) and isinstance(other_key, int):
                    is_faster = other_key < key
                else:
                    is_faster = self.compare_scales(_get_log_scale(other_key), _get_log_scale(key)) > 0
                if is_faster:
                    key = other_key
                    exponent = other_exponent
            if not (growth := self.get_sign(exponent)):
                raise RuleError("two scales of a series coincide")
            self.growths[scale] = growth
        return self.growths[scale]

    def compare_scales(self, left: Scale, right: Scale) -> int:
        return 0 if left == right else self.get_growth(_multiply_scales(left, _raise_scale(right, -1)))

    def get_dominant(self, scales: Iterable[Scale | None]) -> Scale | None:
        dominant = None
        for scale in scales:
            if scale is not None and (dominant is None or self.compare_scales(scale, dominant) > 0):
                dominant = scale
        return dominant

    def get_magnitude(self, series: Series) -> Scale | None:
        """Return a scale s such that the series is O(s), or None if it is exactly 0."""
        return self.get_dominant(series.coefficients or [series.error])

    def truncate_series(self, coefficients: dict[Scale, Term], *errors: Scale | None) -> Series:
        error = self.get_dominant(errors)
        kept = {
            scale: coefficient
            for scale, raw in coefficients.items()
            if (error is None or self.compare_scales(scale, error) > 0)
            and (coefficient := cancel_fraction(raw))
        }
        if len(kept) > _MAX_SERIES_TERMS:
            raise RuleError(f"a series is past the limit of {_MAX_SERIES_TERMS} terms")
        return Series(kept, error)

    def add_series(self, summands: list[Series]) -> Series:
        coefficients: dict[Scale, Term] = {}
        for scale, coefficient in (*series.coefficients.items() for series in summands):
            coefficients[scale] = coefficients[scale] + coefficient if scale in coefficients else coefficient
        return self.truncate_series(coefficients, *(series.error for series in summands))

    def multiply_series(self, left: Series, right: Series) -> Series:
        self.premises.check_deadline()
        error = self.get_dominant(
            _multiply_scales(first.error, magnitude)
            for first, second in ((left, right), (right, left))
            if first.error is not None and (magnitude := self.get_magnitude(second)) is not None
        )
        coefficients: dict[Scale, Term] = {}
        for left_scale, left_coefficient in left.coefficients.items():
            for right_scale, right_coefficient in right.coefficients.items():
                scale = _multiply_scales(left_scale, right_scale)
                if error is None or self.compare_scales(scale, error) > 0:
                    coefficients[scale] = coefficients.get(scale, ZERO) + left_coefficient * right_coefficient
        return self.truncate_series(coefficients, error)

    def split_leading(self, series: Series) -> tuple[Scale, Term, int, Series]:
        """Return (s, c, the sign of c, r), where the series is c * s * (1 + r), c != 0 and r tends to 0."""
        remaining = dict(series.coefficients)
        while (scale := self.get_dominant(remaining)) is not None:
            coefficient = remaining.pop(scale)
            if sign := self.get_sign(coefficient):
                inverse = Series({_raise_scale(scale, -1): coefficient**-1})
                return (
                    scale,
                    coefficient,
                    sign,
                    self.multiply_series(Series(remaining, series.error), inverse),
                )
        raise _CancellationError("the leading term of a series was not found")

    def split_by_growth(self, series: Series) -> tuple[dict[Scale, Term], Term, Series]:
        """Return the terms that tend to infinity, the constant term, and the rest, which tends to 0."""
        if series.error is not None and self.get_growth(series.error) >= 0:
            raise _CancellationError("the error of a series does not tend to 0")
        items = series.coefficients.items()
        large = {scale: coefficient for scale, coefficient in items if self.get_growth(scale) > 0}
        small = {scale: coefficient for scale, coefficient in items if self.get_growth(scale) < 0}
        return large, series.coefficients.get(CONSTANT_SCALE, ZERO), Series(small, series.error)

    def get_limit(self, series: Series) -> LimitValue:
        large = {scale: value for scale, value in series.coefficients.items() if self.get_growth(scale) > 0}
        while (scale := self.get_dominant(large)) is not None:
            if sign := self.get_sign(large.pop(scale)):
                return LimitValue(None, sign)
        return LimitValue(self.split_by_growth(series)[1])

    def compose_series(self, coefficients: list[Term], increment: Series) -> Series:
        """Return the analytic function with these Taylor `coefficients`, at a small `increment`."""
        magnitude = self.get_magnitude(increment)
        if magnitude is None:
            return self.truncate_series({CONSTANT_SCALE: coefficients[0]})
        error = _raise_scale(magnitude, len(coefficients))
        power = Series({CONSTANT_SCALE: ONE})
        summands = [Series({CONSTANT_SCALE: coefficients[0]}, error)]
        for coefficient in coefficients[1:]:
            power = self.multiply_series(power, increment)
            power = self.truncate_series(power.coefficients, power.error, error)
            summands.append(Series({s: c * coefficient for s, c in power.coefficients.items()}, power.error))
        return self.add_series(summands)

    def expand_term(self, term: Term) -> Series:
        summands = []
        for monomial, coefficient in term.items:
            fixed = tuple(power for power in monomial if self.variable not in power[0].variables)
            product = Series({CONSTANT_SCALE: Term({fixed: coefficient})})
            for atom, exponent in monomial:
                if self.variable in atom.variables:
                    if atom not in self.atom_series:
                        self.atom_series[atom] = self.expand_atom(atom)
                    product = self.multiply_series(
                        product, self.raise_series(self.atom_series[atom], exponent)
                    )
            summands.append(product)
        return self.add_series(summands)

    def raise_series(self, base: Series, exponent: Exponent) -> Series:
        if isinstance(exponent, int) and exponent > 0:
            if exponent == 1:
                return base
            root = self.raise_series(base, exponent // 2)
            square = self.multiply_series(root, root)
            return self.multiply_series(square, base) if exponent % 2 else square
        scale, coefficient, sign, remainder = self.split_leading(base)
        if sign < 0 and not isinstance(exponent, int):
            raise RuleError("a root is undefined near the limit point")
        binomials = [Fraction(1)]
        for index in range(1, self.order):
            binomials.append(binomials[-1] * (exponent - index + 1) / index)
        leading = Series({_raise_scale(scale, exponent): self.remove_absolute_values(coefficient**exponent)})
        return self.multiply_series(leading, self.compose_series([*map(to_term, binomials)], remainder))

    def remove_absolute_values(self, coefficient: Term) -> Term:
        """Return an equal coefficient, in a form that cancels against those of the term."""
        for atom in coefficient.atoms:
            if atom.kind is Kind.ABS:
                coefficient = resolve_absolute_value(coefficient, atom, self.get_sign(atom.argument) or 1)
        return coefficient

    def expand_atom(self, atom: Atom) -> Series:
        argument = self.expand_term(atom.argument)
        if isinstance(atom.kind, FunctionDeclaration):
            return self.expand_function(atom, atom.kind, argument)
        if atom.kind is Kind.EXP:
            return self.expand_exponential(argument)
        if atom.kind is Kind.BASE:
            return argument
        scale, coefficient, sign, remainder = self.split_leading(argument)
        if atom.kind is Kind.ABS:
            return self.multiply_series(argument, Series({CONSTANT_SCALE: to_term(sign)}))
        taylor = [log(coefficient), *(to_term(Fraction((-1) ** (k + 1), k)) for k in range(1, self.order))]
        return self.add_series(
            [
                Series({_get_log_scale(key): power for key, power in scale}),
                self.compose_series(taylor, remainder),
            ]
        )

    def expand_exponential(self, argument: Series) -> Series:
        large, constant, small = self.split_by_growth(argument)
        factors: list[tuple[int | Scale, Term]] = []
        for scale, coefficient in large.items():
            (key, exponent), *others = scale
            is_iterated_logarithm = not others and isinstance(key, int) and key > 0 and exponent == ONE
            factors.append(
                (key - 1 if isinstance(key, int) and is_iterated_logarithm else scale, coefficient)
            )
        taylor = [to_term(Fraction(1, factorial(index))) for index in range(self.order)]
        leading = Series({frozenset(factors): self.remove_absolute_values(exp(constant))})
        return self.multiply_series(leading, self.compose_series(taylor, small))

    def expand_function(self, atom: Atom, function: FunctionDeclaration, argument: Series) -> Series:
        center, side = self.get_limit(argument)
        if center is None and function in (SIN, COS):
            return Series({}, CONSTANT_SCALE)
        if center is None:
            return self.expand_enveloping_series(atom, side)
        lower, upper = function.interval
        if lower.is_finite and self.get_sign(center - convert_formula(lower)) <= 0:
            if lower != 0 or self.get_sign(center) < 0 or self.split_leading(argument)[2] < 0:
                raise RuleError("a function is undefined near the limit point")
            if function.node is nodes.NormalQuantile:
                return self.expand_normal_quantile(atom.argument, -1)
            return (
                self.expand_term(shift_argument(atom, 1))
                if function.recurrence
                else self.expand_enveloping_series(atom, 0)
            )
        if upper.is_finite and self.get_sign(convert_formula(upper) - center) <= 0:
            if function.node is nodes.NormalQuantile and self.get_sign(1 - center) == 0:
                return self.expand_normal_quantile(1 - atom.argument, 1)
            raise RuleError("a function is singular at the limit point")
        taylor = [
            substitute_atoms(
                get_function_derivative(function, atom.arguments[:-1], index), {PLACEHOLDER_VARIABLE: center}
            )
            * Fraction(1, factorial(index))
            for index in range(self.order)
        ]
        return self.compose_series(taylor, self.split_by_growth(argument)[2])

    def expand_enveloping_series(self, atom: Atom, side: int) -> Series:
        partial_sum, last = get_expansion(atom, self.order // 2, side)
        return self.add_series(
            [self.expand_term(partial_sum), Series({}, self.get_magnitude(self.expand_term(last)))]
        )

    def expand_normal_quantile(self, tail: Term, sign: int) -> Series:
        """As w tends to 0, Phiinv(w)**2 is L - log(2*pi*L) + O(log(L)/L), where L = -2*log(w)."""
        depth = log(tail) * -2
        error = Series({}, self.get_magnitude(self.expand_term(log(depth) / depth)))
        square = self.add_series([self.expand_term(depth - log(PI * depth * 2)), error])
        return self.multiply_series(
            self.raise_series(square, Fraction(1, 2)), Series({CONSTANT_SCALE: to_term(sign)})
        )
