"""Examples D to F: the law of a weighted sum of independent noises, perhaps over an independent scale."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np
import sympy

from verify.errors import InputError, UndecidedError
from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.log_integral import (
    LOG_RELATIVE_ERROR,
    TOLERANCE,
    compute_log_integral,
    make_double_range_error,
)
from verify.models.derived.conditional import validate_kink_count
from verify.models.derived.curves import (
    LogDensityCurve,
    LogEstimator,
    build_quadrature_distribution,
    sort_breakpoints,
)
from verify.models.derived.expectations import Addend, RatioQuadrature, SumQuadrature, WeightedNoise
from verify.models.derived.features import Features
from verify.models.derived.log_densities import build_log_density_curve, evaluate_log_density
from verify.models.distribution import Distribution
from verify.models.tabulated import CdfQuadratureCache

MAX_TERMS = 12  # in a sum that has no closed form
MAX_INNER_INTEGRALS = 60_000  # for the partial sums of one combination


@np.errstate(all="ignore")
def build_combination(terms: Sequence[WeightedNoise], divisor: WeightedNoise | None = None) -> Distribution:
    """Return the distribution of the sum of `terms`, divided by the exponential of `divisor` if given."""
    if len(terms) > MAX_TERMS:
        raise InputError(
            f"This sum has {len(terms)} terms and no closed form; the limit is {MAX_TERMS}, so use fewer."
        )
    curves = term_curves = list(map(_build_term_curve, terms))
    integral_counter = count()
    while len(curves) > 1:  # pairing keeps the nesting shallow
        curves = [
            *curves[2:],
            _build_sum_curve(
                _interpolate_operand(curves[0], integral_counter),
                _interpolate_operand(curves[1], integral_counter),
            ),
        ]
    addends = list(map(Addend, terms, term_curves, strict=True))
    curve = curves[0]
    if divisor is not None:
        addends.append(Addend(divisor, _build_term_curve(divisor)))
        curve = _build_ratio_curve(_interpolate_operand(curve, integral_counter), addends[-1].curve)
    text = f"a combination of {', '.join(family.text for _, family in terms)}"
    double_integrand = curve.build_integrand(curve.estimate_ball)
    quadrature = CdfQuadratureCache(None, double_integrand)
    if len(addends) == 2:
        quadrature = (SumQuadrature if divisor is None else RatioQuadrature)(double_integrand, *addends)
    return build_quadrature_distribution(
        text, quadrature, curve.breakpoints, build_combination, (tuple(terms), divisor)
    )


def build_integral_curve(
    estimate: LogEstimator, breakpoints: tuple[sympy.Expr, ...], features: Features, log_error: float = 0
) -> LogDensityCurve:
    """Return a curve that calls `estimate`, an integral in doubles, for each value."""

    def compute_log(points: FloatArray) -> FloatArray:
        return np.array([estimate(float(point))[0] for point in points])

    return LogDensityCurve(compute_log, breakpoints, features, estimate=estimate, log_error=log_error)


def _build_term_curve(term: WeightedNoise) -> LogDensityCurve:
    weight, family = term
    return build_log_density_curve(family.base or family.pivot.reflect(), family.kind == "scale").scale(
        weight
    )


def _interpolate_operand(curve: LogDensityCurve, integral_counter: Iterator[int]) -> LogDensityCurve:
    """Return an interpolant of `curve`. Only `log_error` is propagated, so larger errors raise."""
    if (estimate := curve.estimate) is None:
        return curve

    def estimate_checked(position: float) -> tuple[float, float]:
        if next(integral_counter) > MAX_INNER_INTEGRALS:
            raise UndecidedError(
                f"This combination needs more than the budget of {MAX_INNER_INTEGRALS:,} inner integrals; "
                "use fewer terms, or noise without jumps, poles or very heavy tails."
            )
        log, error = estimate(position)
        is_near_breakpoint = (
            np.abs(curve.double_breakpoints - position).min() < 1e-3 * curve.features.widths.min()
        )
        if (
            not error < 4 * (TOLERANCE + curve.log_error + LOG_RELATIVE_ERROR * abs(log))
            and not is_near_breakpoint
        ):
            raise make_double_range_error(position)
        return log, error

    return build_integral_curve(
        estimate_checked, curve.breakpoints, curve.features, curve.log_error
    ).interpolate()


def _build_sum_curve(first: LogDensityCurve, second: LogDensityCurve) -> LogDensityCurve:
    def estimate_log_density(z: float) -> tuple[float, float]:
        # Each half is integrated in its smaller variable, as the other is then computed without cancellation.
        lower, upper = (-np.inf, z / 2) if z >= 0 else (z / 2, np.inf)
        halves = [
            _integrate_convolution(first, second, z, lower, upper),
            _integrate_convolution(second, first, z, lower, upper),
        ]
        total = np.logaddexp(halves[0][0], halves[1][0])
        return total, sum(error * np.exp(log - total) for log, error in halves if log > -np.inf)

    validate_kink_count(len(first.breakpoints) * len(second.breakpoints))
    kinks = (a + b for a in first.breakpoints for b in second.breakpoints if a.is_finite and b.is_finite)
    breakpoints = sort_breakpoints(
        first.breakpoints[0] + second.breakpoints[0], first.breakpoints[-1] + second.breakpoints[-1], kinks
    )
    features = Features.select(
        np.add.outer(first.features.centres, second.features.centres),
        np.maximum.outer(first.features.widths, second.features.widths),
    )
    # A narrow density smooths the other's jumps only on its own scale.
    for one, other in ((first, second), (second, first)):
        for kink in other.double_breakpoints:
            features |= one.features.map_affine(1, kink)
    return build_integral_curve(
        estimate_log_density, breakpoints, features, first.log_error + second.log_error
    )


def _integrate_convolution(
    first: LogDensityCurve, second: LogDensityCurve, z: float, lower: float, upper: float
) -> tuple[float, float]:
    lower = max(lower, first.double_breakpoints[0], z - second.double_breakpoints[-1])
    upper = min(upper, first.double_breakpoints[-1], z - second.double_breakpoints[0])
    reflected = second.features.map_affine(-1, z)
    features = Features(
        np.append(first.features.centres, reflected.centres),
        np.append(first.features.widths, reflected.widths),
    )
    grid = features.build_grid(
        lower, upper, np.append(first.double_breakpoints, z - second.double_breakpoints)
    )
    return compute_log_integral(
        lambda u: first.log(u) + second.log(z - u),
        grid,
        features.core_points,
        first.log_error + second.log_error,
    )


def _build_ratio_curve(numerator: LogDensityCurve, log_denominator: LogDensityCurve) -> LogDensityCurve:
    """Return the curve of X / exp(V), given those of X and V."""

    def estimate_log_density(z: float) -> tuple[float, float]:
        feature_points = np.log(numerator.build_grid() / z)  # of V, at which the numerator changes
        grid = log_denominator.features.build_grid(
            log_denominator.double_breakpoints[0],
            log_denominator.double_breakpoints[-1],
            [*log_denominator.double_breakpoints, *feature_points[~np.isnan(feature_points)]],
        )
        return compute_log_integral(
            lambda v: v + evaluate_log_density(numerator, z * np.exp(v)) + log_denominator.log(v),
            grid[np.abs(grid) < 1e6],
            log_denominator.features.core_points,
            numerator.log_error + log_denominator.log_error,
        )

    def compute_quotients(values: Iterable[sympy.Expr]) -> list[sympy.Expr]:
        return [a * sympy.exp(-b) if a else a for a in values for b in log_denominator.breakpoints]

    lower, upper = (
        end if end.is_infinite else extreme(compute_quotients([end]))
        for end, extreme in ((numerator.breakpoints[0], min), (numerator.breakpoints[-1], max))
    )
    kinks = [sympy.S.Zero, *compute_quotients(point for point in numerator.breakpoints if point.is_finite)]
    scale_factors = np.exp(-log_denominator.features.centres)
    spreads = np.outer(np.abs(numerator.features.centres), np.minimum(log_denominator.features.widths, 1))
    features = Features.select(
        np.outer(numerator.features.centres, scale_factors),
        np.maximum(numerator.features.widths[:, None], spreads) * scale_factors,
    )
    return build_integral_curve(estimate_log_density, sort_breakpoints(lower, upper, kinks), features)
