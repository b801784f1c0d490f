"""A law whose cdf comes from quadrature of an unnormalised density."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import ClassVar

import mpmath
import numpy as np
import sympy
from flint import arb, ctx, fmpq

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import BALLS, HALF, NAN, ExactReal, to_arb
from verify.mathematics.arithmetic.compiler import Function, NumericBackend
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.arithmetic.rounding import from_mpf, to_mpf
from verify.mathematics.nodes import Computed, make_computed_node
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision, digits_to_bits
from verify.mathematics.quadrature.enclosures import AnalyticIntegrand, EnclosedPanel
from verify.mathematics.quadrature.integral import CumulativeIntegral
from verify.mathematics.quadrature.panels import MAX_STEPS, Integrand, Panel
from verify.mathematics.quadrature.taylor import has_power_series
from verify.mathematics.roots import interval_newton
from verify.mathematics.roots.interval_newton import BallFunction
from verify.models.distribution import REAL_LINE, DerivedDistribution, Distribution
from verify.models.functions import Support
from verify.models.law import Law, w, x

MAX_DIGITS = 300  # of a result whose quadrature error is estimated
MAX_CERTIFIED_DIGITS = 400  # of one whose quadrature error is bounded
_CANCELLATION_BITS = 200
_MAX_TRIAL_STEPS = 6_000  # for the first enclosure of an integral, which decides whether a law is certified
DOUBLE_INTEGRAL_BITS = 42  # the accuracy to which a density in doubles is integrated
MAX_DOUBLE_PRECISION = 72  # the working precision up to which the density in doubles is used


class _CumulativeFunctions(ABC):
    """The functions of a distribution, from the integral of its unnormalised density."""

    is_rigorous: ClassVar[bool]

    @abstractmethod
    def get_integral(
        self,
    ) -> (
        tuple[Integrand, CumulativeIntegral[Panel]]
        | tuple[AnalyticIntegrand, CumulativeIntegral[EnclosedPanel]]
    ):
        """Return the integrand and its integral at the working precision."""

    def pdf(self, point: arb) -> arb:
        integrand, integral = self.get_integral()
        return integrand.value(point) / integral.total

    def compute_tail(self, is_upper: bool, point: arb) -> arb:
        _, integral = self.get_integral()
        return integral.integrate_tail(point, is_upper) / integral.total if point.is_finite() else NAN

    def compute_quantile(self, is_upper: bool, mass: arb) -> arb:
        if not 0 < mass < 1:
            return NAN
        if mass > HALF:
            is_upper = not is_upper
            mass = 1 - mass
        _, integral = self.get_integral()
        sign = -1 if is_upper else 1
        start = integral.estimate_point(mass * integral.total, is_upper)
        root = self.refine_quantile(lambda v: sign * (self.compute_tail(is_upper, v) - mass), start)
        if root is None:
            raise InsufficientPrecisionError("a quantile lies where the density is zero")
        return root

    def refine_quantile(self, residual: BallFunction, estimate: arb) -> arb | None:
        # Steps at a lower precision would each need an integral of their own.
        return interval_newton.refine_root(residual, self.pdf, estimate, ctx.prec)

    def build_law(self, support: Support, slope: BallFunction) -> Law:
        """Return the law. `slope` is the derivative of the normalised density."""
        return build_computed_law(
            support,
            is_rigorous=self.is_rigorous,
            pdf=self.pdf,
            slope=slope,
            cdf=partial(self.compute_tail, False),
            sf=partial(self.compute_tail, True),
            ppf=partial(self.compute_quantile, False),
            isf=partial(self.compute_quantile, True),
        )


class CdfQuadratureCache(_CumulativeFunctions):
    """Estimates of a density's integrals, cached by precision.

    `ball_integrand` works at any precision, and `double_integrand` in doubles. Either may be None.
    """

    is_rigorous = False

    def __init__(self, ball_integrand: Integrand | None, double_integrand: Integrand | None = None) -> None:
        self.ball_integrand = ball_integrand
        self.double_integrand = double_integrand
        self.is_refinable = ball_integrand is not None
        self._integrals: dict[int, tuple[Integrand, CumulativeIntegral[Panel]]] = {}

    def get_integral(self) -> tuple[Integrand, CumulativeIntegral[Panel]]:
        _validate_precision(MAX_DIGITS, f"{MAX_DIGITS} digits" if self.is_refinable else "about 8 digits")
        uses_doubles = self.double_integrand is not None and (
            self.ball_integrand is None or ctx.prec <= MAX_DOUBLE_PRECISION
        )
        integrand = self.double_integrand if uses_doubles else self.ball_integrand
        assert integrand is not None
        bits = DOUBLE_INTEGRAL_BITS if uses_doubles else _choose_integral_bits()
        if bits not in self._integrals:
            self._integrals[bits] = integrand, CumulativeIntegral(integrand, bits)
        return self._integrals[bits]


class CdfEnclosureCache(_CumulativeFunctions):
    """Proved enclosures of a formula's integrals, cached by precision."""

    is_rigorous = True

    def __init__(self, integrand: AnalyticIntegrand) -> None:
        self.integrand = integrand
        self._integrals: dict[int, CumulativeIntegral[EnclosedPanel]] = {}

    def get_integral(self) -> tuple[AnalyticIntegrand, CumulativeIntegral[EnclosedPanel]]:
        _validate_precision(MAX_CERTIFIED_DIGITS, f"{MAX_CERTIFIED_DIGITS} digits")
        bits = _choose_integral_bits()
        if bits not in self._integrals:
            self._integrals[bits] = CumulativeIntegral(self.integrand, bits)
        return self.integrand, self._integrals[bits]

    def enclose_slope(self, point: arb) -> arb:
        return self.integrand.enclose_slope(point) / self.get_integral()[1].total


def build_enclosure_cache(formula: sympy.Expr, support: Support) -> CdfEnclosureCache | None:
    """Return enclosures for the nonnegative `formula` in x, or None if its integral cannot be enclosed."""
    if not has_power_series(formula, x):
        return None
    cache = CdfEnclosureCache(AnalyticIntegrand(formula, x, support))
    cache.integrand.max_steps = _MAX_TRIAL_STEPS
    try:
        with arb_precision(64):
            _, integral = cache.get_integral()
    except UndecidedError:
        return None
    cache.integrand.max_steps = integral.max_steps = MAX_STEPS
    return cache if integral.total.rel_accuracy_bits() > 64 and integral.total > 0 else None


def _choose_integral_bits() -> int:
    return max(96, -(-ctx.prec // 48) * 48) - 8


def _validate_precision(max_digits: int, description: str) -> None:
    if ctx.prec > digits_to_bits(max_digits) + _CANCELLATION_BITS:
        raise UndecidedError(
            f"This law is computed by quadrature, which gives {description} at most, and fewer where an "
            "end is next to 0 or far in a tail; ask for fewer digits."
        )


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class QuadratureDistribution(DerivedDistribution):
    """A distribution whose cdf is an integral. `quadrature` finds its features; the law may be certified."""

    quadrature: CdfQuadratureCache


def uses_quadrature(distribution: Distribution) -> bool:
    """Return whether a component's cdf is an integral, certified or not: costly, and of unknown shape."""
    return any(isinstance(part.untransformed, QuadratureDistribution) for _, part in distribution.components)


def ensure_finite_breakpoint(breakpoints: tuple[sympy.Expr, ...]) -> tuple[sympy.Expr, ...]:
    """Insert 0 if `breakpoints` is only the two infinities: an `Integrand` needs a finite one."""
    return (breakpoints[0], sympy.S.Zero, breakpoints[1]) if breakpoints == REAL_LINE else breakpoints


def build_computed_law(
    support: tuple[ExactReal, ExactReal],
    *,
    is_rigorous: bool,
    pdf: BallFunction,
    slope: BallFunction,
    cdf: BallFunction,
    sf: BallFunction,
    ppf: BallFunction | None = None,
    isf: BallFunction | None = None,
) -> Law:
    """Return a law that every backend evaluates in balls, which are enclosures only if `is_rigorous`."""
    build_node = partial(_build_node, is_rigorous=is_rigorous)
    density = build_node("pdf", pdf, support)
    derivative = build_node("slope", slope, support)
    density.fdiff = lambda node, argindex=1: derivative(node.args[0])
    unit_interval = Fraction(0), Fraction(1)
    return Law(
        (),
        pdf=density(x),
        cdf=build_node("cdf", cdf, support)(x),
        sf=build_node("sf", sf, support)(x),
        ppf=None if ppf is None else build_node("ppf", ppf, unit_interval)(w),
        isf=None if isf is None else build_node("isf", isf, unit_interval)(w),
    )


def _build_node(
    name: str, function: BallFunction, domain: tuple[ExactReal, ExactReal], *, is_rigorous: bool
) -> type[Computed]:
    def evaluate_ball(point: arb | fmpq) -> arb:
        with arb_precision(ctx.prec):  # holds the lock that protects the quadrature caches
            return function(arb(point))

    def evaluate_double(double: float) -> float:
        with arb_precision(MAX_DOUBLE_PRECISION):
            point = arb(double)
            if not point.is_finite() or point < to_arb(domain[0]) or point > to_arb(domain[1]):
                return np.nan  # arrays are evaluated at every element, and clipped to the support afterwards
            try:
                return float(function(point))
            except InsufficientPrecisionError, UndecidedError:
                return np.nan

    def evaluate_mpf(point: mpmath.mpf) -> mpmath.mpf:
        with arb_precision(mpmath.mp.prec + 24):
            return +to_mpf(function(from_mpf(mpmath.mpf(point))))

    def get_function(backend: NumericBackend) -> Function:
        if backend.rational is DOUBLES.rational:
            return lambda points: np.vectorize(evaluate_double, otypes=[float])(points)[()]
        return evaluate_ball if backend.rational is BALLS.rational else evaluate_mpf

    return make_computed_node(name, get_function, is_rigorous=is_rigorous)
