"""Bounds on one weighted component of a density, and on its slope, over an interval."""

from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from flint import arb, ctx

from verify.mathematics.arithmetic.balls import INFINITY, NAN, ZERO, to_arb
from verify.mathematics.arithmetic.intervals import WHOLE_LINE, RealInterval
from verify.mathematics.precision import InsufficientPrecisionError
from verify.mathematics.roots.bracketing import choose_split_point, compute_log_ratio, estimate_root
from verify.models.distribution import Distribution
from verify.models.distributions.density import Density
from verify.models.tabulated import CdfQuadratureCache, QuadratureDistribution
from verify.models.transforms.negative_logarithm import NegativeLog

type DensityRanges = tuple[RealInterval, RealInterval]  # of the density, and of its slope

_PANEL_SAMPLE_COUNT = 8
_UNKNOWN_RANGES = WHOLE_LINE, WHOLE_LINE


def compare_balls(a: arb, b: arb) -> int:
    """Return the sign of `a` - `b`, or 0 if they overlap."""
    if a > b:
        return 1
    return -1 if a < b else 0


def has_known_shape(distribution: Distribution) -> bool:
    """Return whether every component has a `Law.turn`. If not, some trends are inferred from samples."""
    return all(component.law.turn is not None for _, component in distribution.components)


def get_feature_radius(distribution: Distribution) -> arb:
    """Return the |x| up to which a `density(...)` can have a peak, or 0 for any other distribution."""
    source = distribution.untransformed
    if not isinstance(source, Density) or source.quadrature.ball_integrand is None:
        return ZERO
    exponent = max(map(abs, source.quadrature.ball_integrand.feature_exponents))
    return arb(exponent) if NegativeLog() in distribution.transforms else arb((1, exponent))


def get_quadrature_samples(distribution: Distribution) -> list[arb]:
    """Return sorted points that resolve each feature which quadrature found in a `density(...)` component."""
    samples = []
    for _, component in distribution.components:
        if isinstance(source := component.untransformed, Density):
            points = [
                panel.left + (panel.right - panel.left) * (index + 0.5) / _PANEL_SAMPLE_COUNT
                for panel in source.quadrature.get_integral()[1].bulk_panels
                for index in range(_PANEL_SAMPLE_COUNT)
            ]
            for transform in component.transforms:
                points = [transform.map_ball(point) for point in points]
            samples += [point.mid() for point in points if point.is_finite()]
    return sorted(samples)


def _is_resolved(distribution: Distribution, quadrature: CdfQuadratureCache, left: arb, right: arb) -> bool:
    """Return whether no feature of a derived law is far narrower than the range from `left` to `right`."""
    padding = 2 * (right - left)  # quadrature takes far more samples on a range than `_estimate_from_samples`
    endpoints = [left - padding, right + padding]
    for transform in reversed(distribution.transforms):
        endpoints = [transform.invert_ball(endpoint) for endpoint in endpoints]
        if not transform.is_increasing:
            endpoints.reverse()
    integrand, _ = quadrature.get_integral()
    return integrand.is_resolved(endpoints[0].mid(), endpoints[1].mid(), INFINITY)


def enclose_turning_point(distribution: Distribution) -> arb | None:
    """Return an enclosure of the law's `turn`, or None if it has none."""
    functions = distribution.ball_functions
    if distribution.law.turn is None:
        return None
    turn: arb | tuple[arb, arb] = functions.bind_formula("turn")(ZERO)
    if not isinstance(turn, tuple):
        return arb(turn)
    if distribution.centre is not None:
        return to_arb(distribution.centre)
    score = functions.bind_formula("score")
    estimate = estimate_root(
        lambda point: compute_log_ratio(arb(1), score(point).exp()), *sorted(map(arb, turn))
    )
    enclosure = estimate + abs(estimate) * arb(0, (1, -ctx.prec // 2))
    if not score(enclosure.lower()) > 0 > score(enclosure.upper()):
        raise InsufficientPrecisionError("the mode could not be enclosed")
    return enclosure


class MonotoneComponent(NamedTuple):
    """A component on an interval with no turning point or kink. `trend` is 1, -1, 0, or None if unknown."""

    weight: Fraction
    distribution: Distribution
    trend: int | None

    @classmethod
    def build_at(cls, weight: Fraction, distribution: Distribution, point: arb) -> MonotoneComponent:
        if distribution.law.turn is None:
            return cls(weight, distribution, None)
        score = arb(distribution.ball_functions.bind_formula("score")(point))
        if not (score > 0 or score < 0 or score.is_zero()):
            raise InsufficientPrecisionError("a bound or a mode is too near another")
        return cls(weight, distribution, compare_balls(score, ZERO))

    def _evaluate_weighted(self, name: str, point: arb) -> arb:
        functions = self.distribution.ball_functions
        return (
            to_arb(self.weight) * functions.bind_formula(name)(point) if functions.has_formula(name) else NAN
        )

    def compute_limit(self, endpoint: arb, other: arb) -> arb:
        """Return the limit of the weighted density at `endpoint`, from the side of `other`."""
        if not endpoint.is_finite():
            return ZERO
        may_jump = self.trend is None and any(
            endpoint.overlaps(to_arb(kink)) for kink in self.distribution.kinks
        )
        value = NAN if may_jump else self._evaluate_weighted("pdf", endpoint)
        if not value.is_nan():
            return value
        if self.trend is None:
            step = (choose_split_point(*sorted((endpoint, other))) - endpoint) * arb((1, 24 - ctx.prec))
            return self._evaluate_weighted("pdf", (endpoint + step).mid()) * arb(1, (1, 32 - ctx.prec))
        # The formula is undefined here. If the true limit is less extreme, the search for a crossing fails.
        return ZERO if (self.trend > 0) == (endpoint < other) else INFINITY

    def enclose_ranges(self, left: arb, right: arb, left_density: arb, right_density: arb) -> DensityRanges:
        """Bound the weighted density and its slope on [`left`, `right`], given its limits at both."""
        low, high = (
            (left_density, right_density)
            if left_density.mid() < right_density.mid()
            else (right_density, left_density)
        )
        if high.is_finite():
            low, high = low.min(high), high.max(low)
        is_bounded = left.is_finite() and right.is_finite()
        if self.trend is None:
            return (
                self._enclose_unknown_shape(left, right, left_density, right_density)
                if is_bounded
                else _UNKNOWN_RANGES
            )
        score = (
            arb(self.distribution.ball_functions.bind_formula("score")(left.union(right)))
            if is_bounded
            else NAN
        )
        min_slope, max_slope = ZERO, INFINITY
        if score.is_finite():
            min_slope = low * score.abs_lower()
            max_slope = high * score.abs_upper() if high.is_finite() else INFINITY
        slope = RealInterval(min_slope, max_slope)
        return RealInterval(low, high), slope if self.trend >= 0 else -slope

    def _enclose_unknown_shape(
        self, left: arb, right: arb, left_density: arb, right_density: arb
    ) -> DensityRanges:
        """Bound a component of unknown shape by balls that cover the cell, except a kink at an endpoint."""
        source = self.distribution.untransformed
        if isinstance(source, QuadratureDistribution) and not isinstance(source, Density):
            if not _is_resolved(self.distribution, source.quadrature, left, right):
                return _UNKNOWN_RANGES
            if source.quadrature.ball_integrand is None:  # its density on a ball is not an enclosure
                return self._estimate_from_samples(left, right, left_density, right_density)
        inner = arb((left + right) / 2, ((right - left) * (0.5 - 2**-24)).upper())
        values = self._evaluate_weighted("pdf", inner)
        densities = [left_density.mid(), right_density.mid(), values.mid()]
        if (
            not isinstance(source, Density)
            and values.rad() < (max(densities) - min(densities)) / 8 < INFINITY
        ):
            return self._estimate_from_samples(
                left, right, left_density, right_density
            )  # `inner` was evaluated as a point
        margins = [*self._cover_margin(left, right), *self._cover_margin(right, left)]
        ranges = [
            _to_interval(value)
            for value in (values, *(self._evaluate_weighted("pdf", margin) for margin in margins))
        ]
        ranges += [RealInterval(value) for value in (left_density, right_density) if not value.is_nan()]
        slopes = [_to_interval(self._evaluate_weighted("slope", margin)) for margin in (inner, *margins)]
        return reduce(RealInterval.hull, ranges), reduce(RealInterval.hull, slopes)

    def _cover_margin(self, endpoint: arb, other: arb) -> list[arb]:
        """Return balls that cover the 2**-24 of a cell next to `endpoint`, for a `density(...)`."""
        if not isinstance(self.distribution.untransformed, Density):
            return []
        offset = (other - endpoint) * arb((1, -23))
        breakpoints = (*self.distribution.support, *self.distribution.kinks)
        if not any(endpoint.overlaps(to_arb(point)) for point in breakpoints):
            return [endpoint.union(endpoint + offset)]
        resolution = abs(endpoint) * arb((1, 48 - ctx.prec))
        if endpoint.is_zero():
            resolution = 1 / get_feature_radius(self.distribution)
        balls = []
        while abs(offset) > resolution:
            balls.append((endpoint + offset).union(endpoint + offset * arb((1, -23))))
            offset *= arb((1, -23))
        return balls

    def _estimate_from_samples(
        self, left: arb, right: arb, left_density: arb, right_density: arb
    ) -> DensityRanges:
        """Estimate the ranges from five samples. A mode between them is detected by its excess mass."""
        width = right - left
        fractions = (0, 1 / 256, 1 / 2, 255 / 256, 1)
        densities = [
            left_density,
            *(
                self._evaluate_weighted("pdf", (left + width * fraction).mid())
                for fraction in fractions[1:-1]
            ),
            right_density,
        ]
        steps = zip(pairwise(fractions), pairwise(densities), strict=True)
        slopes = [((after - before) / (width * (b - a))).mid() for (a, b), (before, after) in steps]
        minimum, maximum = min(map(arb.lower, densities)), max(map(arb.upper, densities))
        cdf = self.distribution.ball_functions.cdf
        if any(map(arb.is_nan, slopes)) or to_arb(self.weight) * (cdf(right) - cdf(left)) > maximum * width:
            return _UNKNOWN_RANGES
        overshoot = max(map(abs, slopes)) * width if min(slopes) < 0 < max(slopes) else ZERO
        return RealInterval(minimum - overshoot, maximum + overshoot), RealInterval(min(slopes), max(slopes))


def _to_interval(values: arb) -> RealInterval:
    return RealInterval(values) if values.is_finite() else WHOLE_LINE
