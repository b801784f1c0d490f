"""A density represented by its logarithm in doubles, which does not underflow, and its features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from hashlib import sha256

import numpy as np
import sympy
from flint import arb, ctx

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import INFINITY, NAN, ZERO, to_arb
from verify.mathematics.numbers import FloatArray
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.lazy_interpolant import LazyInterpolant
from verify.mathematics.quadrature.log_integral import TOLERANCE, LogFunction, make_double_range_error
from verify.mathematics.quadrature.panels import MAX_STEPS, DivergentIntegralError, Integrand
from verify.mathematics.roots.interval_newton import BallFunction
from verify.models.derived.features import MAX_GRID_EXTENT, Features
from verify.models.distribution import Distribution
from verify.models.tabulated import CdfQuadratureCache, QuadratureDistribution, ensure_finite_breakpoint

type LogEstimator = Callable[[float], tuple[float, float]]  # a logarithm, and its absolute error
EPSILON = float(np.finfo(float).eps)
_MAX_NESTED_STEPS = 600  # each step costs about 20 inner integrals


@dataclass(frozen=True, eq=False)
class LogDensityCurve:
    """A density up to a constant factor, which is the same for `log` and `estimate`."""

    log: LogFunction  # valid inside the support
    breakpoints: tuple[sympy.Expr, ...]  # the endpoints of the support, with the kinks between them
    features: Features
    estimate: LogEstimator | None = None  # only where each value costs an integral
    log_error: float = 0  # the absolute error of `log`, in addition to rounding

    @cached_property
    def double_breakpoints(self) -> FloatArray:
        return np.array([constant_to_double(point) for point in self.breakpoints])

    def build_grid(self, extent: float = MAX_GRID_EXTENT) -> FloatArray:
        return self.features.build_grid(
            self.double_breakpoints[0], self.double_breakpoints[-1], self.double_breakpoints, extent
        )

    def scale(self, factor: sympy.Expr) -> LogDensityCurve:
        """Return the curve of `factor` * X."""
        if not 1e-250 < abs(scale_factor := constant_to_double(factor)) < 1e250:
            raise make_double_range_error(scale_factor)
        breakpoints = tuple(factor * point for point in self.breakpoints)
        return LogDensityCurve(
            lambda points: self.log(points / scale_factor),
            breakpoints if scale_factor > 0 else breakpoints[::-1],
            self.features.map_affine(scale_factor),
            log_error=self.log_error,
        )

    def interpolate(self) -> LogDensityCurve:
        """Return an interpolant of this curve, which is cheap to evaluate repeatedly."""
        log_error = self.log_error + TOLERANCE
        return LogDensityCurve(
            LazyInterpolant(self.log, self.build_grid(1e180), log_error),
            self.breakpoints,
            self.features,
            log_error=2 * log_error,
        )

    @cached_property
    def peaks(self) -> FloatArray:
        """The local maxima inside the support, with both sides of each kink."""
        grid = self.build_grid()
        points = np.interp(np.arange(1, 16 * (len(grid) - 1)) / 16, np.arange(len(grid)), grid)
        values = self.log(points)
        peaks = [
            np.nextafter(kink, side) for kink in self.double_breakpoints[1:-1] for side in (-np.inf, np.inf)
        ]
        for index in np.flatnonzero(
            (values[1:-1] > values[:-2] + 1e-13 * (1 + np.abs(values[:-2]))) & (values[1:-1] >= values[2:])
        ):
            low, high = points[index], points[index + 2]
            for _ in range(5):
                refined = np.linspace(low, high, 33)
                best_index = int(np.argmax(self.log(refined[1:-1])))
                low, high = refined[best_index], refined[best_index + 2]
            peaks.append((low + high) / 2)
        return np.array(peaks)

    def build_integrand(self, value: BallFunction) -> Integrand:
        """Return `value` as an `Integrand`, whose bounds hold if `features` is complete."""

        def is_resolved(left: arb, right: arb, _: arb | None = None) -> bool:
            return self.features.is_resolved(float(left), float(right))

        @np.errstate(all="ignore")
        def compute_upper_bound(left: arb, right: arb) -> arb:
            if not is_resolved(left, right):
                return INFINITY
            start, stop = float(left), float(right)
            return 16 * exponentiate(self.log(start + (stop - start) * np.array([2e-3, 0.5, 0.998])).max())

        max_steps = MAX_STEPS if self.estimate is None else _MAX_NESTED_STEPS + 20 * len(self.breakpoints)
        return Integrand(
            value,
            compute_upper_bound,
            is_resolved,
            ensure_finite_breakpoint(self.breakpoints),
            self.features.get_exponent_range(self.double_breakpoints),
            max_steps,
        )

    @np.errstate(all="ignore")
    def estimate_ball(self, point: arb) -> arb:
        """Return `estimate` at `point` as a ball, including the error from rounding `point`."""
        assert self.estimate is not None
        if point.is_zero() and 0 in self.double_breakpoints[[0, -1]]:
            return NAN  # an integral over an empty range does not determine the limit, which may be a pole
        position = float(point)
        log, error = self.estimate(position)
        if np.isnan(log + error) or abs(position) > 1e150:
            raise make_double_range_error(position)
        scale = min(
            np.abs(self.double_breakpoints - position).min(),
            (self.features.widths + np.abs(self.features.centres - position)).min(),
        )
        return exponentiate(log, error + min(1, 8 * EPSILON * abs(position) / scale) + EPSILON)


def constant_to_double(number: sympy.Expr) -> float:
    with arb_precision(128):
        return float(to_arb(number))


def build_log_function(function: BallFunction) -> LogFunction:
    """Return the logarithm of `function`, vectorised over doubles."""

    def compute_log(point: float) -> float:
        with arb_precision(64):
            value = function(arb(point)).mid()
            return float(value.log()) if value > 0 else -np.inf

    return np.vectorize(compute_log, otypes=[float])


def exponentiate(log: float, error: float = 0) -> arb:
    """Return a ball around exp(`log` +/- `error`)."""
    if log == -np.inf:
        return ZERO
    return arb(float(log), float(error)).exp() if log < np.inf else NAN


def sort_breakpoints(
    lower: sympy.Expr, upper: sympy.Expr, kinks: Iterable[sympy.Expr]
) -> tuple[sympy.Expr, ...]:
    """Return `lower`, the distinct `kinks` strictly between the two in increasing order, and `upper`."""
    start, stop = constant_to_double(lower), constant_to_double(upper)
    kinks_by_position = {
        position: kink for kink in kinks if start < (position := constant_to_double(kink)) < stop
    }
    return (lower, *(kinks_by_position[position] for position in sorted(kinks_by_position)), upper)


def build_quadrature_distribution(
    text: str,
    quadrature: CdfQuadratureCache,
    breakpoints: tuple[sympy.Expr, ...],
    factory: Callable[..., Distribution],
    arguments: tuple[object, ...],
) -> Distribution:
    """Return the distribution of `quadrature`, which is the result of `factory(*arguments)`."""
    try:
        with arb_precision(64):
            total = quadrature.get_integral()[1].total
    except DivergentIntegralError:
        raise make_improper_posterior_error() from None
    if total.is_zero():
        raise InputError("The model gives these data no likelihood; check the data and the distribution.")

    def estimate_slope(point: arb) -> arb:
        step = (abs(point) + 2.0**-10).mid() * arb((1, -ctx.prec // 3))
        near, far = (
            (quadrature.pdf(point + h) - quadrature.pdf(point - h)) / (2 * h) for h in (step, 2 * step)
        )
        return near.union(2 * near - far).union(far)

    support = breakpoints[0], breakpoints[-1]
    return QuadratureDistribution(
        append_digest(text, arguments),
        quadrature.build_law(support, estimate_slope),
        support=support,
        kinks=breakpoints[1:-1],
        factory=factory,
        arguments=arguments,
        quadrature=quadrature,
    )


def make_improper_posterior_error() -> InputError:
    return InputError(
        "The posterior is improper, or too nearly so to compute: tied observations fall where the "
        "density is infinite, or outweigh a heavy tail. Use more exact data or another distribution."
    )


def append_digest(text: str, arguments: tuple[object, ...]) -> str:
    """Append a digest of `arguments` to `text`, so that different data give different texts."""
    return f"{text} #{sha256(_serialise(arguments).encode()).hexdigest()[:12]}"


def _serialise(data: object) -> str:
    """Return a unique text for `data`. `repr` raises on integers of over 4,300 digits."""
    if isinstance(data, Fraction | sympy.Rational):
        return f"{data.numerator:x}/{data.denominator:x}"
    children = data.args if isinstance(data, sympy.Basic) else data
    if not isinstance(children, tuple) or not children:
        return repr(data)
    return f"{type(data).__name__}({','.join(map(_serialise, children))})"
