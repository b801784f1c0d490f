"""Laws beyond double precision, where the cdf is the expectation of a conditional cdf in Arb."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
import sympy
from flint import arb, ctx

from verify.mathematics.arithmetic.balls import NAN, ZERO, to_arb
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.integral import CumulativeIntegral
from verify.mathematics.quadrature.panels import Integrand
from verify.mathematics.roots import interval_newton
from verify.mathematics.roots.interval_newton import BallFunction
from verify.models.derived.curves import (
    LogDensityCurve,
    build_log_function,
    constant_to_double,
    sort_breakpoints,
)
from verify.models.derived.features import Features
from verify.models.families import Family
from verify.models.tabulated import MAX_DOUBLE_PRECISION, CdfQuadratureCache

# A weight, and the family whose noise (location) or log-noise (scale) it multiplies.
type WeightedNoise = tuple[sympy.Expr, Family]
type FunctionName = Literal["pdf", "cdf", "sf"]

_NEGLIGIBLE_DENSITY = arb((1, -(1 << 64)))
_MAX_DOUBLE_SLOPE_PRECISION = 96  # up to it, a Newton step needs the density in doubles only
_DOUBLE_QUANTILE_BITS = 36  # the accuracy of a quantile from the integral in doubles


class Addend:
    """A term's density and tails. Its noise is minus the family's pivot."""

    def __init__(self, term: WeightedNoise, curve: LogDensityCurve) -> None:
        self.weight, family = term
        self.pivot = family.pivot.ball_functions
        self.curve = curve
        self.has_positive_weight = constant_to_double(self.weight) > 0

    def bind_function(self, name: FunctionName) -> BallFunction:
        if name == "pdf":
            return lambda point: self.pivot.pdf(-point / (weight := to_arb(self.weight))) / abs(weight)
        tail = self.pivot.cdf if (name == "sf") == self.has_positive_weight else self.pivot.sf
        return lambda point: tail(-point / to_arb(self.weight))


class Expectation(NamedTuple):
    """An integrand over the conditioning variable, with its breakpoints and features."""

    evaluate: BallFunction
    breakpoints: tuple[sympy.Expr, ...]
    features: Features

    def integrate_all(self) -> arb:
        curve = LogDensityCurve(build_log_function(self.evaluate), self.breakpoints, self.features)
        return CumulativeIntegral(curve.build_integrand(self.evaluate), ctx.prec - 16).total


class ExpectationQuadrature(CdfQuadratureCache):
    """Uses the integral in doubles at low precision, and for a quantile's initial estimate at higher."""

    def __init__(self, double_integrand: Integrand) -> None:
        super().__init__(None, double_integrand)
        self.is_refinable = True

    @abstractmethod
    def compute_expectation(self, name: FunctionName, point: arb) -> arb:
        """Return the function `name` at the exact `point`."""

    def pdf(self, point: arb) -> arb:
        return super().pdf(point) if ctx.prec <= MAX_DOUBLE_PRECISION else self._evaluate_ball("pdf", point)

    def compute_tail(self, is_upper: bool, point: arb) -> arb:
        if ctx.prec <= MAX_DOUBLE_PRECISION:
            return super().compute_tail(is_upper, point)
        return self._evaluate_ball("sf" if is_upper else "cdf", point)

    def refine_quantile(self, residual: BallFunction, estimate: arb) -> arb | None:
        def compute_slope(point: arb) -> arb:
            with arb_precision(MAX_DOUBLE_PRECISION if ctx.prec <= _MAX_DOUBLE_SLOPE_PRECISION else ctx.prec):
                return self.pdf(point)

        return interval_newton.refine_root(residual, compute_slope, estimate, _DOUBLE_QUANTILE_BITS)

    def _evaluate_ball(self, name: FunctionName, point: arb) -> arb:
        self.get_integral()  # raises if the working precision exceeds the limit
        if not point.is_finite():
            return NAN
        if point.is_exact():
            return self.compute_expectation(name, point)
        return self.compute_expectation(name, point.lower()).union(
            self.compute_expectation(name, point.upper())
        )


def _to_rational(point: arb) -> sympy.Expr:
    mantissa, exponent = point.man_exp()
    return int(mantissa) * sympy.S(2) ** int(exponent)


def _weight_by_density(addend: Addend, function: Callable[[arb], arb]) -> BallFunction:
    pdf = addend.bind_function("pdf")

    def evaluate_product(point: arb) -> arb:
        density = pdf(point)
        # Where the density is negligible at every precision, `function` may overflow.
        return density.union(ZERO) if abs(density) < _NEGLIGIBLE_DENSITY else density * function(point)

    return evaluate_product


class SumQuadrature(ExpectationQuadrature):
    """The law of `first` + `second`, given `first`."""

    def __init__(self, double_integrand: Integrand, first: Addend, second: Addend) -> None:
        super().__init__(double_integrand)
        self.first = first
        self.second = second

    def compute_expectation(self, name: FunctionName, point: arb) -> arb:
        first, second = self.first.curve, self.second.curve
        function = self.second.bind_function(name)
        kinks = (*first.breakpoints, *(_to_rational(point) - kink for kink in second.breakpoints))
        return Expectation(
            _weight_by_density(self.first, lambda u: function(point - u)),
            sort_breakpoints(first.breakpoints[0], first.breakpoints[-1], kinks),
            first.features | second.features.map_affine(-1, float(point)),
        ).integrate_all()


class RatioQuadrature(ExpectationQuadrature):
    """The law of `numerator` / exp(`log_denominator`), given the denominator."""

    def __init__(self, double_integrand: Integrand, numerator: Addend, log_denominator: Addend) -> None:
        super().__init__(double_integrand)
        self.numerator = numerator
        self.log_denominator = log_denominator

    @np.errstate(all="ignore")
    def compute_expectation(self, name: FunctionName, point: arb) -> arb:
        numerator, denominator = self.numerator.curve, self.log_denominator.curve
        function = self.numerator.bind_function(name)

        def evaluate_conditional(v: arb) -> arb:
            scale = v.exp()
            return function(point * scale) * scale if name == "pdf" else function(point * scale)

        quotients = [kink / _to_rational(point) for kink in numerator.breakpoints if point != 0]
        kinks = [
            sympy.log(quotient, evaluate=False)
            for quotient in quotients
            if quotient.is_finite and quotient > 0
        ]
        distances = np.abs(numerator.features.centres) + numerator.features.widths
        features = Features.select(
            np.log(distances / abs(float(point))), numerator.features.widths / distances
        )
        return Expectation(
            _weight_by_density(self.log_denominator, evaluate_conditional),
            sort_breakpoints(
                denominator.breakpoints[0], denominator.breakpoints[-1], [*denominator.breakpoints, *kinks]
            ),
            denominator.features | features,
        ).integrate_all()
