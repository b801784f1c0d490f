"""A law's formulas as functions on the whole real line, in each numeric backend."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import mpmath
import numpy as np
import sympy
from flint import arb, ctx

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import (
    BALLS,
    ESTIMATED_BALLS,
    HALF,
    NAN,
    NARROW_BITS,
    ONE,
    ZERO,
    to_arb,
)
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.arithmetic.rounding import from_mpf, to_mpf
from verify.mathematics.numbers import Doubles
from verify.mathematics.precision import (
    GUARD_BITS,
    InsufficientPrecisionError,
    arb_precision,
    compute_to_digits,
)
from verify.mathematics.roots import interval_newton
from verify.models.law import Law

type Support = tuple[sympy.Expr, sympy.Expr]

# The precisions at which Newton's method needs two values of the tail, and a cubic expansion needs one.
_CUBIC_BITS = range(121, 220)


class DistributionFunctions[Number](ABC):
    """The functions of one distribution in `backend`. Subclasses extend them beyond the support."""

    def __init__(
        self, backend: NumericBackend, law: Law, values: tuple[Fraction, ...], support: Support
    ) -> None:
        self.backend = backend
        self.law = law
        self.values = values
        self.support = support
        self.unbounded = support[0] is sympy.S.NegativeInfinity and support[1] is sympy.oo
        self._bound_formulas: dict[tuple[str, int], Callable[[Number], Number]] = {}

    def get_precision(self) -> int:
        """Return the working precision in bits, on which the values of a formula's constants depend."""
        return 53

    def has_formula(self, name: str) -> bool:
        return self.law.compile_formula(name, self.backend) is not None

    def bind_formula(self, name: str) -> Callable[[Number], Number]:
        """Return formula `name` with `values` bound at the working precision. Valid inside the support."""
        key = name, self.get_precision()
        if key not in self._bound_formulas:
            bind = self.law.compile_formula(name, self.backend)
            if bind is None:
                raise TypeError(f"The law has no formula {name!r} that {self.backend.name} can evaluate.")
            with np.errstate(all="ignore"):
                values = (self.backend.rational(*value.as_integer_ratio()) for value in self.values)
                self._bound_formulas[key] = bind(*values)
        return self._bound_formulas[key]

    def pdf(self, x: Number) -> Number:
        return self.evaluate_extended("pdf", x, 0, 0)

    def slope(self, x: Number) -> Number:
        return self.evaluate_extended("slope", x, 0, 0)

    def cdf(self, x: Number) -> Number:
        return self.evaluate_extended("cdf", x, 0, 1)

    def sf(self, x: Number) -> Number:
        return self.evaluate_extended("sf", x, 1, 0)

    def ppf(self, w: Number) -> Number:
        return self.compute_quantile("ppf", w)

    def isf(self, w: Number) -> Number:
        return self.compute_quantile("isf", w)

    @abstractmethod
    def evaluate_extended(self, name: str, x: Number, below: int, above: int) -> Number:
        """Evaluate formula `name` at `x`, extended by the constants `below` and `above` the support."""

    @abstractmethod
    def compute_quantile(self, name: str, w: Number) -> Number:
        """Evaluate "ppf" or "isf" at the probability `w`."""


class BallFunctions(DistributionFunctions[arb]):
    def get_precision(self) -> int:
        return ctx.prec

    @cached_property
    def _double_functions(self) -> DoubleFunctions:
        return DoubleFunctions(DOUBLES, self.law, self.values, self.support)

    def enclose_support(self) -> tuple[arb, arb]:
        return self._exact_support or (to_arb(self.support[0]), to_arb(self.support[1]))

    @cached_property
    def _exact_support(self) -> tuple[arb, arb] | None:
        """The endpoints, if their balls are exact and so valid at every precision."""
        lower, upper = map(to_arb, self.support)
        return (lower, upper) if lower.is_exact() and upper.is_exact() else None

    def compute_tails(self, x: arb) -> tuple[arb, arb]:
        """Return the cdf and the survival function at `x`, each to full relative accuracy."""
        if self.unbounded and NARROW_BITS < x.rel_accuracy_bits() < min(ctx.prec - 32, 64):
            # Arb can overestimate the radius by a factor of the shape; the mean value form does not.
            change = self.pdf(x) * arb(0, x.rad())
            below, above = self.compute_tails(x.mid())
            return below + change, above + change
        below = self.cdf(x)
        return below, ONE - below if below < 0.96875 else self.sf(x)

    def invert_tails(self, below: arb, above: arb) -> arb:
        """Return the quantile with cdf `below` and survival function `above`, by inverting the smaller."""
        return self.isf(above) if above < HALF else self.ppf(below)

    def evaluate_extended(self, name: str, x: arb, below: int, above: int) -> arb:
        function = self.bind_formula(name)
        if self.unbounded and x.rel_accuracy_bits() > NARROW_BITS and x.is_finite():
            return arb(function(x))
        is_monotone = below != above
        lower, upper = self.enclose_support()
        if lower < x < upper and (not is_monotone or x.rel_accuracy_bits() > NARROW_BITS):
            return arb(function(x))
        if x < lower or (x <= lower and (is_monotone or not x.is_finite())):
            return arb(below)
        if x > upper or (x >= upper and (is_monotone or not x.is_finite())):
            return arb(above)
        if not x.is_finite():
            return NAN
        if not is_monotone:  # a density takes its one-sided limit at an endpoint, and is 0 outside
            return arb(function(x)) if lower <= x <= upper else arb(function(x)).union(ZERO)
        # `x` is wide or overlaps an endpoint: by monotonicity, values at two outer points bound the range.
        left, right = x.lower(), x.upper()
        left_value, right_value = arb(below), arb(above)
        if left > lower:
            left_value = arb(function(left if left < upper else _step_inward(upper, -1)))
        if right < upper:
            right_value = arb(function(right if right > lower else _step_inward(lower, 1)))
        return left_value.union(right_value)

    def compute_quantile(self, name: str, w: arb) -> arb:
        is_upper = name == "isf"
        if not ZERO < w < ONE:
            return self.enclose_support()[w.is_zero() == is_upper] if w.is_zero() or w == ONE else NAN
        if w.rel_accuracy_bits() <= NARROW_BITS:
            return self.compute_quantile(name, w.lower()).union(self.compute_quantile(name, w.upper()))
        if self.has_formula(name):
            return arb(self.bind_formula(name)(w))
        if w > 0.75:  # the solver needs a probability that is known to relative accuracy
            return self.compute_quantile("ppf" if is_upper else "isf", ONE - w)
        estimate = np.nan
        if self._double_functions.has_formula(name):
            with np.errstate(all="ignore"):
                estimate = float(self._double_functions.bind_formula(name)(np.float64(w)))
        if (
            ctx.prec in _CUBIC_BITS
            and (root := self._expand_quantile(is_upper, w, arb(estimate))) is not None
        ):
            return root
        return interval_newton.invert_tail(
            self.sf if is_upper else self.cdf, self.pdf, w, self.enclose_support(), is_upper, estimate
        )

    def _expand_quantile(self, is_upper: bool, w: arb, estimate: arb) -> arb | None:
        """Enclose a quantile by Taylor's theorem for the cdf F at `estimate`, or return None.

        With the density f and the score s, F(estimate + h) - F(estimate) is f(estimate) times
        h + s(estimate) h^2 / 2 + c h^3 / 6, where c = f''(t) / f(estimate) for some t in that range.
        So h is a fixed point of a continuous map, which has one in every interval that it maps into itself.
        """
        lower, upper = self.enclose_support()
        if not lower < estimate < upper or not self.has_formula("rational_score_slope"):
            return None
        tail = self.bind_formula("sf" if is_upper else "cdf")(estimate)
        newton_step = (tail - w if is_upper else w - tail) / self.bind_formula("pdf")(estimate)
        steps = arb(0, 2 * newton_step.abs_upper())
        region = estimate + steps
        if not lower < region < upper:
            return None
        score = self.bind_formula("score")
        scores = score(region)
        curvature = (scores * scores + self.bind_formula("rational_score_slope")(region)) * (
            scores * steps
        ).exp()
        quadratic, cubic = score(estimate) / 2, curvature / 6
        step = newton_step - steps * steps * (quadratic + cubic * steps)
        if not (step.is_finite() and steps.contains(step)):
            return None
        for _ in range(3):  # each iteration adds the accuracy of `estimate`
            step = newton_step - step * step * (quadratic + cubic * step)
        root = estimate + step
        return root if root.rel_accuracy_bits() > ctx.prec - GUARD_BITS + 4 else None


def _step_inward(endpoint: arb, direction: int) -> arb:
    """Return an exact point just inside an inexact `endpoint` of the support."""
    return (endpoint + direction * 8 * endpoint.rad()).mid()


class FloatFunctions[Number](DistributionFunctions[Number]):
    """A floating-point backend, which computes in Arb the quantiles that it has no formula for."""

    @cached_property
    def _ball_functions(self) -> BallFunctions:
        backend = BALLS if self.law.is_rigorous else ESTIMATED_BALLS
        return BallFunctions(backend, self.law, self.values, self.support)

    def compute_quantile_to_digits(self, name: str, w: arb, digits: int) -> arb:
        compute_quantile = self._ball_functions.compute_quantile
        try:
            return compute_to_digits(lambda: [compute_quantile(name, w)], digits, spare_bits=2000)[0]
        except UndecidedError:  # the quantile is exactly 0, or cannot be enclosed
            with arb_precision(4 * digits + 64):
                try:
                    return compute_quantile(name, w)
                except InsufficientPrecisionError:
                    return NAN


class DoubleFunctions(FloatFunctions[Doubles]):
    @cached_property
    def support_bounds(self) -> tuple[float, float]:
        return float(self.support[0]), float(self.support[1])

    def evaluate_extended(self, name: str, x: Doubles, below: int, above: int) -> Doubles:
        function = self.bind_formula(name)
        if self.unbounded:
            return function(x)
        x = np.asarray(x, float)[()]
        lower, upper = self.support_bounds
        if x.ndim == 0 and lower < x < upper:
            return function(x)
        is_below, is_above = (x < lower, x > upper) if below == above else (x <= lower, x >= upper)
        return np.where(is_below, below, np.where(is_above, above, function(x)))[()]

    def compute_quantile(self, name: str, w: Doubles) -> Doubles:
        if self.has_formula(name):
            return self.bind_formula(name)(w)

        def compute_element(probability: float) -> float:
            return float(self.compute_quantile_to_digits(name, arb(probability), 17))

        return np.vectorize(compute_element, otypes=[float])(w)[()]


class MultiprecisionFunctions(FloatFunctions[mpmath.mpf]):
    def get_precision(self) -> int:
        return mpmath.mp.prec

    def evaluate_extended(self, name: str, x: mpmath.mpf, below: int, above: int) -> mpmath.mpf:
        x = mpmath.mpf(x)
        lower, upper = (MPMATH.evaluate(endpoint, {}) for endpoint in self.support)
        excludes_endpoints = below != above or mpmath.isinf(x)
        if x < lower or (x == lower and excludes_endpoints):
            return mpmath.mpf(below)
        if x > upper or (x == upper and excludes_endpoints):
            return mpmath.mpf(above)
        return self.bind_formula(name)(x)

    def compute_quantile(self, name: str, w: mpmath.mpf) -> mpmath.mpf:
        w = mpmath.mpf(w)
        is_upper = name == "isf"
        if not 0 < w < 1:
            return MPMATH.evaluate(self.support[(w == 0) == is_upper], {}) if w in (0, 1) else mpmath.nan
        if self.has_formula(name):
            return self.bind_formula(name)(w)
        if w > 0.5:
            return self.compute_quantile("ppf" if is_upper else "isf", 1 - w)
        # Arb supplies only the initial estimate: Newton's method converges to the root of mpmath's own tail.
        x = to_mpf(self.compute_quantile_to_digits(name, from_mpf(w), mpmath.mp.dps // 2 + 10))
        for _ in range(20):
            tail = self.sf(x) if is_upper else self.cdf(x)
            residual = mpmath.log(tail / w)
            x += (1 if is_upper else -1) * residual * tail / self.pdf(x)
            if not residual**2 > mpmath.eps:
                break
        return x


def build_functions(
    backend: NumericBackend, law: Law, values: tuple[Fraction, ...], support: Support
) -> BallFunctions | DoubleFunctions | MultiprecisionFunctions:
    if not (law.is_rigorous or backend.accepts_estimates):
        raise TypeError(
            f"This law gives error estimates, which {backend.name} does not accept; use `ball_functions`."
        )
    if backend is DOUBLES:
        return DoubleFunctions(backend, law, values, support)
    if backend is MPMATH:
        return MultiprecisionFunctions(backend, law, values, support)
    if backend in (BALLS, ESTIMATED_BALLS):
        return BallFunctions(backend, law, values, support)
    raise TypeError(f"Distributions cannot be evaluated in {backend.name}.")
