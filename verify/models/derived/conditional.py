"""Remark 2: the law of one observation's noise, given the differences or ratios of a sample.

With offsets d_i = x_i - x_0, the noise e = x_0 - theta has density proportional to the product of
f(d_i + e). A scale family is the same in logarithms.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np
import sympy
from flint import arb, fmpq

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import INFINITY, ONE
from verify.mathematics.arithmetic.doubles import round_to_double
from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.log_integral import make_double_range_error
from verify.mathematics.quadrature.panels import Integrand
from verify.models.derived.curves import (
    EPSILON,
    build_quadrature_distribution,
    exponentiate,
    sort_breakpoints,
)
from verify.models.derived.features import Features
from verify.models.derived.likelihood_formula import build_likelihood_formula
from verify.models.derived.log_densities import build_log_density_curve
from verify.models.distribution import Distribution
from verify.models.distributions.density import Density
from verify.models.tabulated import CdfQuadratureCache, build_enclosure_cache, ensure_finite_breakpoint

MAX_KINKS = (
    2_000  # of a likelihood: each needs its own panel, so time is proportional to their number times n
)
MAX_ALWAYS_CERTIFIED_VALUES = 200  # distinct observations
_MAX_DOUBLE_DIGITS = 10
_SMALLEST_NORMAL = float(np.finfo(float).tiny)  # below it, rounding errors are absolute


@np.errstate(all="ignore")
def build_conditional_distribution(
    noise: Distribution, offsets: Sequence[Fraction], ratios: bool = False, digits: int | None = None
) -> Distribution:
    """Return the law of x_0 - theta given each x_i - x_0, or if `ratios`, of x_0 / theta given x_i / x_0.

    It is certified where its integral can be enclosed. A large sample is only estimated, which is a hundred
    times as fast, unless the `digits` that will be requested are beyond doubles.
    """
    likelihood = _Likelihood(noise, offsets, ratios)
    integrand = Integrand(
        likelihood.evaluate,
        likelihood.compute_upper_bound,
        likelihood.is_resolved,
        ensure_finite_breakpoint(likelihood.breakpoints),
        likelihood.get_exponent_range(),
    )
    text = f"{noise.text} given the {'ratios' if ratios else 'differences'} of {len(offsets)} observations"
    quadrature = CdfQuadratureCache(integrand, replace(integrand, value=likelihood.estimate_in_doubles))
    arguments: tuple[object, ...] = (noise, tuple(offsets), ratios)
    is_small = len(likelihood.offset_counts) <= MAX_ALWAYS_CERTIFIED_VALUES
    requires_balls = not is_small and digits is not None and digits > _MAX_DOUBLE_DIGITS
    if requires_balls:
        arguments += (_MAX_DOUBLE_DIGITS + 1,)
    distribution = build_quadrature_distribution(
        text, quadrature, likelihood.breakpoints, build_conditional_distribution, arguments
    )
    if not (is_small or requires_balls):
        return distribution
    formula = build_likelihood_formula(noise, likelihood.offset_counts, ratios)
    if formula is None or (enclosures := build_enclosure_cache(formula, distribution.support)) is None:
        return distribution
    return replace(distribution, law=enclosures.build_law(distribution.support, enclosures.enclose_slope))


def validate_kink_count(count: int, limit: int = MAX_KINKS) -> None:
    if count > limit:
        raise InputError(
            f"The likelihood has {count:,} kinks, past the limit of {limit:,}; round the data so that "
            "fewer values are distinct, or use a smooth density."
        )


class _Likelihood:
    def __init__(self, noise: Distribution, offsets: Sequence[Fraction], ratios: bool) -> None:
        counts = sorted(Counter(offsets).items())
        self.offset_counts = counts
        self.ratios = ratios
        self.sample_size = len(offsets)
        self.exact_offsets = [(fmpq(value.numerator, value.denominator), count) for value, count in counts]
        self.counts = np.array([count for _, count in counts], float)
        self.shifts = np.array([round_to_double(value.numerator, value.denominator) for value, _ in counts])
        self.shifts = np.log(self.shifts) if ratios else self.shifts
        if not np.abs(self.shifts).max() < (600 if ratios else 1e150):
            raise make_double_range_error(np.abs(self.shifts).max())
        self.curve = build_log_density_curve(noise, ratios)
        self.pdf = noise.evaluate_fixed_scale_pdf if isinstance(noise, Density) else noise.ball_functions.pdf
        self.peaks = list(zip(self.curve.peaks, self.curve.log(self.curve.peaks), strict=True))

        def subtract_offset(point: sympy.Expr, offset: Fraction) -> sympy.Expr:
            return point / sympy.Rational(offset) if ratios else point - sympy.Rational(offset)

        validate_kink_count(len(noise.kinks) * len(counts))
        kinks = (subtract_offset(kink, value) for kink in noise.kinks for value, _ in counts)
        self.breakpoints = sort_breakpoints(
            subtract_offset(noise.support[0], counts[0][0]),
            subtract_offset(noise.support[1], counts[-1][0]),
            kinks,
        )

    def evaluate(self, point: arb) -> arb:
        product = point ** (self.sample_size - 1) if self.ratios else ONE
        for offset, count in self.exact_offsets:
            value = self.pdf(point * offset if self.ratios else point + offset)
            product *= value if count == 1 or value.is_zero() else value**count
        return product

    @np.errstate(all="ignore")
    def estimate_in_doubles(self, point: arb) -> arb:
        shift = self._to_shift(point)
        terms = self._compute_log_terms(shift)
        # Estimate each term's error by perturbing its argument by four times its rounding error.
        floor = 1 if self.ratios else _SMALLEST_NORMAL
        perturbed_terms = self._compute_log_terms(
            shift + 4 * EPSILON * (np.abs(self.shifts) + abs(shift) + floor)
        )
        error = self.counts @ (np.abs(perturbed_terms - terms) / 4 + EPSILON * (1 + np.abs(terms)))
        if not error < 1e-3 + 1e-12 * abs(self.counts @ terms) or not np.isfinite(error):
            return self.evaluate(point)
        value = exponentiate(np.sum(self.counts * terms), error)
        return value / point if self.ratios else value

    @np.errstate(all="ignore")
    def compute_upper_bound(self, left: arb, right: arb) -> arb:
        """Bound each factor on [`left`, `right`] by its values at the endpoints and at interior peaks."""
        start, stop = self._to_shift(left), self._to_shift(right)
        maxima = np.maximum(self._compute_log_terms(start), self._compute_log_terms(stop))
        for peak, log_density in self.peaks:
            inside = (self.shifts + start <= peak) & (peak <= self.shifts + stop)
            maxima[inside] = np.maximum(maxima[inside], log_density)
        bound = 2 * exponentiate(self.counts @ maxima)
        if not self.ratios:
            return bound
        return bound / left if left > 0 else INFINITY

    @np.errstate(all="ignore")
    def is_resolved(self, left: arb, right: arb, _: arb) -> bool:
        """Return whether samples resolve each feature of the noise, shifted by the nearest observation."""
        start, stop = self._to_shift(left), self._to_shift(right)
        centres, widths = self.curve.features.centres, self.curve.features.widths
        indices = np.searchsorted(self.shifts, centres - (start + stop) / 2)
        nearest = self.shifts[np.clip([indices - 1, indices], 0, len(self.shifts) - 1)]
        return Features((centres - nearest).ravel(), np.tile(widths, 2)).is_resolved(start, stop)

    def get_exponent_range(self) -> tuple[int, int]:
        features = self.curve.features
        max_distance = (np.abs(features.centres) + 4 * features.widths).max() + np.abs(self.shifts).max()
        min_exponent = int(np.log2(features.widths.min() / self.sample_size)) - 8
        if self.ratios:
            return min_exponent - int(1.5 * max_distance), int(1.5 * max_distance) + 4
        return min_exponent, int(np.log2(max_distance)) + 4

    def _to_shift(self, point: arb) -> float:
        if not self.ratios:
            return float(point)
        return float(point.log()) if point > 0 else -np.inf

    def _compute_log_terms(self, shift: float | FloatArray) -> FloatArray:
        return self.curve.log(
            np.clip(self.shifts + shift, self.curve.double_breakpoints[0], self.curve.double_breakpoints[-1])
        )
