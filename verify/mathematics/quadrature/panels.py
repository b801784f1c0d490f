"""An integrand, and the panels into which its domain is divided."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from flint import arb, arb_poly

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import INFINITY, ONE, ZERO, ExactReal, to_arb
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.chebyshev import get_ball_interpolator

GUARD_BITS = 32
MAX_STEPS = 30_000
_MAX_DISTANCE_EXPONENT = 1 << 15  # binary; slightly above the limit on exponents
_BREAKPOINT_MARGIN = arb((1, -26))


class DivergentIntegralError(UndecidedError):
    """The integral is infinite near `location`, or converges too slowly to compute."""

    def __init__(self, location: float) -> None:
        super().__init__(f"An integral diverges, or converges too slowly to compute, towards {location:.6g}.")
        self.location = location


@dataclass(frozen=True)
class Integrand:
    """A nonnegative function, with the information about it that samples cannot give.

    Attributes
    ----------
    value : callable
        Evaluates the function at a point.
    upper_bound : callable
        Takes `left` and `right`, and returns an upper bound between them.
    is_resolved : callable
        Takes `left`, `right` and a sample value, and returns whether sampling detects every peak there.
    breakpoints : tuple
        The sorted breakpoints: both ends of the domain, and at least one finite point.
    feature_exponents : tuple of int
        Binary exponents. The function is assumed to have no peak at a distance from a breakpoint that is
        below 2 to the first, or above 2 to the second.
    max_steps : int
        The maximum number of panels that one request may fit or split.
    """

    value: Callable[[arb], arb]
    upper_bound: Callable[[arb, arb], arb]
    is_resolved: Callable[[arb, arb, arb], bool]
    breakpoints: tuple[ExactReal, ...]
    feature_exponents: tuple[int, int]
    max_steps: int = MAX_STEPS

    def build_panels(self, bits: int) -> Iterator[Panel]:
        for start, stop in pairwise(self.breakpoints):
            directions = [
                (anchor, side) for anchor, side in ((start, 1), (stop, -1)) if to_arb(anchor).is_finite()
            ]
            if len(directions) == 2:
                with arb_precision(2 * (bits + GUARD_BITS) - min(0, self.feature_exponents[0])):
                    distance_ranges = [(ZERO, ((to_arb(stop) - to_arb(start)) / 2).mid())]
            else:
                distance_ranges = [(ZERO, ONE), (ONE, INFINITY)]
            yield from (
                Panel(self, bits, *direction, *distances)
                for direction in directions
                for distances in distance_ranges
            )


def get_binary_exponent(number: arb) -> int:
    """Return the binary exponent of a finite ball's midpoint."""
    mantissa, exponent = number.mid().man_exp()
    return int(exponent) + int(mantissa).bit_length()


def choose_split_distance(near: arb, far: arb, exponent_step: int) -> arb:
    """Return a distance between `near` and `far`, which is `exponent_step` octaves towards 0 or infinity."""
    if near.is_zero():
        return far * arb((1, -exponent_step))
    if not far.is_finite():
        return near * arb((1, exponent_step))
    if far > 4 * near:
        return arb((1, (get_binary_exponent(near) + get_binary_exponent(far)) // 2 - 1))
    return (near + far) / 2


class Panel:
    """The points anchor + side * d for d from `near` to `far`.

    Distances from a breakpoint keep their accuracy next to a singularity, and reach a heavy tail in few
    steps. `mass` starts as a bound and becomes an estimate when a fit succeeds. `error` is the part of
    its radius that splitting can reduce.
    """

    is_bisectable = True  # whether bisection between `left` and `right` can locate a point in it

    def __init__(
        self, integrand: Integrand, bits: int, anchor: ExactReal, side: int, near: arb, far: arb
    ) -> None:
        self.integrand = integrand
        self.bits = bits
        self.anchor = anchor
        self.side = side
        self.near, self.far = near, far
        self.exponent_step = 1
        self.is_logarithmic = near > 0 and far > 4 * near
        step = near if self.is_logarithmic else far - near
        self.precision = (
            bits
            + GUARD_BITS
            + max(0, get_binary_exponent(abs(to_arb(anchor)) + near + step) - get_binary_exponent(step))
        )
        self.antiderivative: arb_poly | None = None
        self.is_fit_attempted = not far.is_finite()
        # Outside the feature exponents, where the integrand is assumed to have no peak.
        self.is_featureless = far <= arb((1, integrand.feature_exponents[0])) or near >= arb(
            (1, integrand.feature_exponents[1])
        )
        with arb_precision(self.precision):
            self.origin = to_arb(anchor)
            self.left, self.right = sorted(
                (self.origin.mid() + side * distance).mid() for distance in (near, far)
            )
            bound = self._estimate_mass_bound()
        self.error = bound.abs_upper() if bound.is_finite() else INFINITY
        self.mass = ZERO.union(self.error) if bound.is_finite() else arb(0, INFINITY)

    @property
    def is_terminal(self) -> bool:
        """Whether the panel ends at a breakpoint or at infinity."""
        return self.near.is_zero() or not self.far.is_finite()

    @property
    def is_fitted(self) -> bool:
        return self.antiderivative is not None

    def refine(self) -> tuple[Panel, ...]:
        """Fit the panel and return it, or return its two parts if a fit has already been attempted."""
        if self.is_fit_attempted:
            return self._split()
        self._fit()
        return (self,)

    def _fit(self) -> None:
        """Replace the bound by an interpolant's integral, if the samples resolve the integrand."""
        self.is_fit_attempted = True
        interpolator = get_ball_interpolator(self.bits)
        with arb_precision(self.precision):
            start, stop = self._to_coordinate(self.near), self._to_coordinate(self.far)
            self.middle, self.half_width = (start + stop) / 2, (stop - start) / 2
            if not self.is_featureless and not self._is_resolved():
                return
            points = [self.middle + self.half_width * node for node in interpolator.nodes]
            values = [
                self._evaluate_weighted(y.exp()) if self.is_logarithmic else self._evaluate(y) for y in points
            ]
            if not all(value.is_finite() for value in values):
                return
            fit = interpolator.fit(values)
            if fit.truncation_error > fit.max_value / 1024 or (
                fit.max_value.is_zero() and not self.is_featureless
            ):
                return
            # Next to a singularity the coefficients decay slowly, so the sum of the omitted ones is larger.
            truncation_error = fit.truncation_error * (len(values) if self.is_terminal else 1)
            truncation_error = truncation_error if fit.truncation_error > 4 * fit.max_radius else ZERO
            # Rounding error is relative to `max_value`, so a panel with noisy values is split further.
            min_error = fit.max_value * arb((1, -self.bits - 12))
            min_error = min_error * 256 if fit.max_radius > min_error else min_error
            self.error = (self.half_width * (truncation_error + min_error)).abs_upper()
            self.error_ball = arb(
                0, (self.error + 4 * self.half_width * (fit.max_radius + fit.truncation_error)).abs_upper()
            )
            self.antiderivative = fit.antiderivative * self.half_width
            self.endpoint_values = self.antiderivative(-ONE), self.antiderivative(ONE)
            self.mass = self.endpoint_values[1] - self.endpoint_values[0] + self.error_ball

    def compute_partial_mass(self, x: arb, above: bool) -> arb:
        """Return the panel's mass above `x` if `above`, else below it."""
        if self.antiderivative is None:
            return self.mass
        with arb_precision(self.precision):
            distance = self.side * (x - self.origin)
            value = self.antiderivative((self._to_coordinate(distance) - self.middle) / self.half_width)
            is_outward = above == (self.side > 0)
            near_value, far_value = self.endpoint_values
            return (far_value - value if is_outward else value - near_value) + self.error_ball

    def _split(self) -> tuple[Panel, Panel]:
        """Split the panel in two. Towards a breakpoint or infinity, the exponent's step doubles."""
        with arb_precision(self.precision + 8):
            split_distance = choose_split_distance(self.near, self.far, self.exponent_step).mid()
            exponent = get_binary_exponent(split_distance)
            is_too_far = abs(exponent) > _MAX_DISTANCE_EXPONENT + max(
                map(abs, self.integrand.feature_exponents)
            )
            is_too_narrow = (
                not self.is_terminal
                and exponent - get_binary_exponent(self.far - self.near) > 4 * self.bits + 2000
            )
            if is_too_far or is_too_narrow:
                location = float(self.origin + self.side * split_distance)
                raise DivergentIntegralError(location + 0.0)  # -0.0 + 0.0 is 0.0
            inner, outer = (
                Panel(self.integrand, self.bits, self.anchor, self.side, *distances)
                for distances in ((self.near, split_distance), (split_distance, self.far))
            )
        inner.exponent_step = outer.exponent_step = 2 * self.exponent_step
        return inner, outer

    def _to_coordinate(self, distance: arb) -> arb:
        return distance.log() if self.is_logarithmic else distance

    def _evaluate(self, distance: arb) -> arb:
        return self.integrand.value(self.origin + self.side * distance)

    def _evaluate_weighted(self, distance: arb) -> arb:
        """Return the integrand with respect to the logarithm of the distance."""
        return self._evaluate(distance) * distance

    def _is_resolved(self) -> bool:
        near = self.far * _BREAKPOINT_MARGIN if self.near.is_zero() else self.near  # f may have a kink at 0
        left, right = sorted((self.origin + self.side * distance).mid() for distance in (near, self.far))
        return self.integrand.is_resolved(left, right, self._evaluate((near + 2 * self.far) / 3))

    def _estimate_mass_bound(self) -> arb:
        if not self.is_featureless:
            if not self.far.is_finite():
                return INFINITY
            return self.integrand.upper_bound(self.left, self.right) * (self.far - self.near)
        if not self.is_terminal:
            distances = self.near, (self.near * self.far).sqrt(), self.far
            sample_sum = sum(abs(self._evaluate_weighted(distance)) for distance in distances)
            return 4 * sample_sum * (self.far / self.near).log()
        # Assumes that the weighted integrand decays at least geometrically, by second / first per octave.
        edge, next_distance = (self.far, self.far / 2) if self.near.is_zero() else (self.near, 2 * self.near)
        first, second = self._evaluate_weighted(edge), self._evaluate_weighted(next_distance)
        if first.contains(0) and second.contains(0):
            return 4 * (abs(first) + abs(second))
        return 4 * first / (1 - second / first) if second < first else INFINITY
