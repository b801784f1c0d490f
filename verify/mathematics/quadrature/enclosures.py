"""Panels whose masses are proved enclosures, for a nonnegative formula that is piecewise analytic.

An inner panel has a bound from interval arithmetic until it has a Taylor model. A terminal panel, which
reaches a breakpoint or infinity, has an asymptotic bound until it has a power times a Taylor model.
"""

from collections.abc import Iterator
from functools import cached_property

import sympy
from flint import arb, arb_poly, ctx

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import BALLS, INFINITY, NAN, ONE, ZERO, to_arb
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.asymptotics import bound_integral_at_zero
from verify.mathematics.quadrature.panels import (
    GUARD_BITS,
    MAX_STEPS,
    DivergentIntegralError,
    choose_split_distance,
    get_binary_exponent,
)
from verify.mathematics.quadrature.pieces import factor_power, split_into_pieces, substitute_and_expand
from verify.mathematics.quadrature.taylor import AnalyticFormula, TaylorModel

_ANCHOR_BITS = 1 << 15  # the precision of a breakpoint, far above that of any panel's edge
_MAX_DISTANCE_EXPONENT = 1 << 14  # binary
_MODEL_GUARD_BITS = 14
_BOUND_BITS = 64
_t = sympy.Dummy("t", positive=True)


class AnalyticIntegrand:
    """A nonnegative `formula` in `variable`, between the exact ends of `support`."""

    def __init__(
        self, formula: sympy.Expr, variable: sympy.Symbol, support: tuple[sympy.Expr, sympy.Expr]
    ) -> None:
        self.max_steps = MAX_STEPS
        self._formula = AnalyticFormula(formula, variable)
        self._evaluate_ball = BALLS.compile(formula, (variable,))
        self._rays: list[list[_Ray]] = []
        for piece, start, stop in split_into_pieces(formula, variable, *support):
            function = AnalyticFormula(piece, variable)
            anchors = ((start, 1), (stop, -1))
            self._rays.append([_Ray(function, *pair) for pair in anchors if not pair[0].is_infinite])

    def value(self, point: arb) -> arb:
        """Enclose the formula at almost every point of the ball `point`."""
        value = arb(self._evaluate_ball(point))
        required_bits = min(ctx.prec, point.rel_accuracy_bits()) - 24
        if not point.is_finite() or value.rel_accuracy_bits() >= max(required_bits, 8):
            return _validate_sign(point, value)
        for factor in (2, 8) if required_bits > 8 else ():  # the formula may cancel, as 1 - exp(-x) does
            with arb_precision(factor * ctx.prec):
                value = arb(self._evaluate_ball(point))
            if value.rel_accuracy_bits() >= required_bits:
                return _validate_sign(point, value)
        if point.is_exact():
            return value
        enclosure = self._formula.enclose_range(point.lower(), point.upper()).to_ball()
        return enclosure if enclosure.rad() < value.rad() or not value.is_finite() else value

    def enclose_slope(self, point: arb) -> arb:
        """Enclose the derivative on the ball `point`. It is NaN if `point` may contain a kink."""
        coefficients = self._formula.compute_coefficients(point, ONE, 2)
        return NAN if coefficients is None else arb_poly(coefficients).derivative()(ZERO)

    def build_panels(self, bits: int) -> Iterator[EnclosedPanel]:
        for first, *others in self._rays:
            distance = (first.compute_distance(others[0].origin) / 2).mid() if others else ONE
            point = first.locate_point(distance)
            yield from (EnclosedPanel(ray, bits, ray.edge, point) for ray in (first, *others))
            if not others:
                yield EnclosedPanel(first, bits, point, first.side * INFINITY)


def _validate_sign(point: arb, value: arb) -> arb:
    if value < 0:
        raise InputError(
            f"The density is negative at x = {float(point):.6g}; correct it, or set lower and upper."
        )
    return value


class _Ray:
    """The points `anchor` + `side` * d of one piece, for distances d > 0."""

    def __init__(self, function: AnalyticFormula, anchor: sympy.Expr, side: int) -> None:
        self.function = function
        self.anchor = anchor
        self.side = side
        with arb_precision(_ANCHOR_BITS):
            self.origin = to_arb(anchor)
            self.edge = self.origin.lower() if side > 0 else self.origin.upper()
        self.near_end = _End(self, is_infinite=False)
        self.far_end = _End(self, is_infinite=True)

    def compute_distance(self, point: arb) -> arb:
        return self.side * (point - self.origin)

    def locate_point(self, distance: arb) -> arb:
        """Return an exact point at `distance`, to within a small fraction of it."""
        with arb_precision(_BOUND_BITS + _count_relative_bits(abs(self.origin) + distance, distance)):
            return (self.origin + self.side * distance).mid()


def _count_relative_bits(magnitude: arb, width: arb) -> int:
    return max(0, get_binary_exponent(magnitude) - get_binary_exponent(width))


class _End:
    """An end of a ray, in the coordinate t that is 0 there: the distance, or at infinity its reciprocal."""

    def __init__(self, ray: _Ray, *, is_infinite: bool) -> None:
        self.ray = ray
        self.is_infinite = is_infinite

    def to_coordinate(self, point: arb) -> arb:
        distance = self.ray.compute_distance(point)
        return 1 / distance if self.is_infinite else distance

    @cached_property
    def integrand(self) -> sympy.Expr:
        """The formula times |dx / dt|."""
        ray = self.ray
        position = ray.anchor + ray.side * _t ** (-1 if self.is_infinite else 1)
        formula = substitute_and_expand(ray.function.formula, ray.function.variable, position)
        return sympy.Mul(formula, _t**-2, evaluate=False) if self.is_infinite else formula

    @cached_property
    def factors(self) -> tuple[sympy.Expr, AnalyticFormula]:
        """The p and h with `integrand` = t**p h(t)."""
        power, cofactor = factor_power(self.integrand, _t)
        return power, AnalyticFormula(cofactor, _t)


class _InnerExpansion:
    """The integral of a Taylor model on the range `centre` +/- `radius`."""

    def __init__(self, model: TaylorModel, centre: arb, radius: arb) -> None:
        self.antiderivative = model.polynomial.integral() * radius
        self.remainder = model.remainder
        self.centre = centre
        self.radius = radius

    def integrate_range(self, left: arb, right: arb) -> arb:
        low, high = (self.antiderivative((point - self.centre) / self.radius) for point in (left, right))
        return high - low + self.remainder * (right - left)


class _TerminalExpansion:
    """The integral of t**(`exponent` - 1) times a Taylor model on 0 < t <= `radius`, term by term."""

    def __init__(self, model: TaylorModel, end: _End, exponent: arb, radius: arb) -> None:
        coefficients = (model.polynomial + model.remainder).coeffs()
        self.polynomial = arb_poly([value / (exponent + index) for index, value in enumerate(coefficients)])
        self.end = end
        self.exponent = exponent
        self.radius = radius

    def _integrate_from_end(self, point: arb) -> arb:
        if not point.is_finite() or point == self.end.ray.edge:
            return ZERO
        coordinate = self.end.to_coordinate(point)
        return coordinate**self.exponent * self.polynomial(coordinate / self.radius)

    def integrate_range(self, left: arb, right: arb) -> arb:
        difference = self._integrate_from_end(right) - self._integrate_from_end(left)
        return difference if (self.end.ray.side > 0) != self.end.is_infinite else -difference


type _Expansion = _InnerExpansion | _TerminalExpansion


class EnclosedPanel:
    """The part of `ray` between the exact points `inner` and `outer`. `ray.edge` stands for the anchor."""

    def __init__(
        self,
        ray: _Ray,
        bits: int,
        inner: arb,
        outer: arb,
        expansion: _Expansion | None = None,
    ) -> None:
        self.ray = ray
        self.bits = bits
        self.inner, self.outer = inner, outer
        self.left, self.right = (inner, outer)[:: ray.side]
        self.near = ZERO if inner == ray.edge else ray.compute_distance(inner).mid()
        self.far = ray.compute_distance(outer).mid() if outer.is_finite() else INFINITY
        self.is_terminal = self.near.is_zero() or not outer.is_finite()
        self.is_bisectable = not self.is_terminal and self.far <= 16 * self.near
        self.exponent_step = 1
        self.is_fit_attempted = False
        self._width = abs(outer - inner).mid() if outer.is_finite() else self.near
        # Twice the bits that locate the panel, for cancellation such as that of exp(x) - 1 - x near 0.
        self._location_bits = 2 * _count_relative_bits(1 + abs(inner), self._width)
        self.precision = bits + GUARD_BITS + self._location_bits
        self.expansion: _Expansion | None = None
        if expansion is not None:
            self._adopt_expansion(expansion)
        if self.expansion is None or self.mass.rel_accuracy_bits() < bits + 4:
            self.expansion = None
            with arb_precision(_BOUND_BITS + self._location_bits):
                bound = self._bound_mass()
            self.error = bound.abs_upper() if bound.is_finite() else INFINITY
            self.mass = ZERO.union(self.error) if bound.is_finite() else arb(0, INFINITY)

    @property
    def is_fitted(self) -> bool:
        return self.expansion is not None

    def _get_end(self) -> tuple[_End, arb]:
        """Return the end that a terminal panel reaches, and an upper bound on its coordinate t."""
        if self.outer.is_finite():
            return self.ray.near_end, self.ray.near_end.to_coordinate(self.outer).upper()
        return self.ray.far_end, self.ray.far_end.to_coordinate(self.inner).upper()

    def _bound_mass(self) -> arb:
        if self.is_terminal:
            end, stop = self._get_end()
            return bound_integral_at_zero(end.integrand, _t, stop)
        return abs(self.ray.function.enclose_range(self.left, self.right)).high * (self.right - self.left)

    def _adopt_expansion(self, expansion: _Expansion) -> None:
        with arb_precision(self.precision):
            mass = expansion.integrate_range(self.left, self.right)
            if mass.is_finite():
                self.expansion = expansion
                self.mass = _validate_sign(self.inner, mass)
                self.error = (mass.rad() + abs(mass) * arb((1, -self.bits - _MODEL_GUARD_BITS))).upper()

    def _build_expansion(self) -> _Expansion | None:
        bits = self.bits + _MODEL_GUARD_BITS
        if self.is_terminal:
            end, radius = self._get_end()
            power, cofactor = end.factors
            exponent = to_arb(power + 1)
            model = cofactor.build_model(ZERO, radius, bits) if exponent > 0 else None
            return None if model is None else _TerminalExpansion(model, end, exponent, radius)
        centre = ((self.left + self.right) / 2).mid()
        radius = (self.right - centre).max(centre - self.left).upper()
        model = self.ray.function.build_model(centre, radius, bits)
        return None if model is None else _InnerExpansion(model, centre, radius)

    def refine(self) -> tuple[EnclosedPanel, ...]:
        """Fit the panel and return it, or return its two parts if a fit has already been attempted."""
        if self.is_fit_attempted or self.is_fitted:
            return self._split()
        self.is_fit_attempted = True
        with arb_precision(self.precision):
            expansion = self._build_expansion()
        if expansion is not None:
            self._adopt_expansion(expansion)
        return (self,)

    def compute_partial_mass(self, x: arb, above: bool) -> arb:
        """Return the panel's mass above `x` if `above`, else below it."""
        with arb_precision(self.precision):
            if self.is_terminal and not self.ray.compute_distance(x) >= 0:  # `x` may be in the next piece
                return arb(0, INFINITY)
            if self.expansion is None:
                return self.mass
            return self.expansion.integrate_range(*((x, self.right) if above else (self.left, x)))

    def _split(self) -> tuple[EnclosedPanel, EnclosedPanel]:
        if self.is_bisectable:
            with arb_precision(self.precision):
                point = ((self.left + self.right) / 2).mid()
        else:
            distance = choose_split_distance(self.near, self.far, self.exponent_step)
            point = self.ray.locate_point(distance)
        exponent = get_binary_exponent(self.ray.compute_distance(point))
        is_too_narrow = self._location_bits > 2 * _MAX_DISTANCE_EXPONENT or (
            exponent - get_binary_exponent(self._width) > 4 * self.bits + 2000 and not self.is_terminal
        )
        if is_too_narrow or abs(exponent) > _MAX_DISTANCE_EXPONENT or not self.left < point < self.right:
            raise DivergentIntegralError(float(point) + 0.0)  # -0.0 + 0.0 is 0.0
        inner, outer = (
            EnclosedPanel(self.ray, self.bits, *edges, self.expansion)
            for edges in ((self.inner, point), (point, self.outer))
        )
        inner.exponent_step = outer.exponent_step = 2 * self.exponent_step
        return inner, outer
