"""Enclosures of a pivot's density, and of the mass of its level sets, over wide ranges."""

from contextlib import suppress
from functools import cached_property

from flint import arb, ctx, fmpz

from verify.errors import InputError, UndecidedError
from verify.mathematics.arithmetic.balls import INFINITY, ONE, ZERO
from verify.mathematics.arithmetic.intervals import UNDEFINED, RealInterval
from verify.mathematics.precision import InsufficientPrecisionError
from verify.mathematics.roots.bracketing import compute_log_ratio, estimate_root
from verify.models.distribution import Distribution
from verify.statistics.credible_sets.components import has_known_shape
from verify.statistics.credible_sets.hpd import enclose_mode

type MantissaExponent = tuple[fmpz, fmpz]  # a hashable key for an exact arb

_MARGIN_STEP_BITS = 12


class DensityRange:
    """Encloses the density of `pivot` on an interval. Arb alone overestimates it on a wide ball."""

    def __init__(self, pivot: Distribution) -> None:
        self.pivot = pivot
        self.functions = pivot.ball_functions
        self.cache: dict[MantissaExponent, arb] = {}

    @cached_property
    def mode(self) -> arb | None:
        """The mode, or None unless the pivot is proved to be unimodal."""
        if len(self.pivot.components) == 1 and has_known_shape(self.pivot):
            with suppress(InputError, UndecidedError):
                return enclose_mode(self.pivot)
        return None

    def enclose_range(self, z: RealInterval) -> RealInterval:
        if self.mode is None or not z.is_defined:
            return RealInterval(self.functions.pdf(z.to_ball()))
        left, right = self._get_density(z.low), self._get_density(z.high)
        maximum = left.max(right)
        if not (z.high < self.mode or z.low > self.mode):
            maximum = maximum.max(self.functions.pdf(self.mode))
        return RealInterval(left.min(right), maximum)

    def _get_density(self, z: arb) -> arb:
        if not z.is_finite():
            return ZERO
        key = z.man_exp()
        if key not in self.cache:
            self.cache[key] = self.functions.pdf(z)
        return self.cache[key]


class LevelMass:
    """H(z), the probability that the density at Z exceeds that at z, for a unimodal `pivot`.

    It is the mass between z and the opposite point, where the density passes the same level on the other
    side of the mode. It is 0 at the mode, and monotone on each side.
    """

    def __init__(self, pivot: Distribution) -> None:
        self.functions = pivot.ball_functions
        self.mode = enclose_mode(pivot)
        self.is_smooth = not pivot.kinks and self.functions.has_formula("slope")
        self.cache: dict[MantissaExponent, tuple[arb, RealInterval]] = {}

    def enclose_range(self, z: RealInterval) -> RealInterval:
        # The true mode lies in the ball `mode`, so H inside it is below the values at its ends.
        mode = RealInterval(self.mode)
        left = z.low if z.low < mode.low or z.low > mode.high else mode.low
        right = z.high if z.high > mode.high or z.high < mode.low else mode.high
        ends = [
            self._get_values(point)[0] if point.is_finite() else ZERO.union(ONE) for point in (left, right)
        ]
        if z.high < mode.low:
            return RealInterval(ends[1], ends[0])
        if z.low > mode.high:
            return RealInterval(ends[0], ends[1])
        return RealInterval(ZERO, ends[0].max(ends[1]))

    def enclose_derivative(self, z: RealInterval, density: RealInterval) -> RealInterval:
        """Enclose H' on the bounded range `z`, where the density is in `density`. It may be undefined."""
        is_left = z.high < self.mode
        if not (self.is_smooth and (is_left or z.low > self.mode)):
            return UNDEFINED
        opposite = self._get_values(z.low)[1].hull(self._get_values(z.high)[1])
        first, last = self.functions.enclose_support()
        if opposite.low >= last or opposite.high <= first:  # the level set reaches the edge
            return -density if is_left else density
        if not (first < opposite.low and opposite.high < last):
            return UNDEFINED
        slopes = [RealInterval(self.functions.slope(points.to_ball())) for points in (z, opposite)]
        derivative = density * (RealInterval(ONE) - slopes[0] / slopes[1])
        return -derivative if is_left else derivative

    def _get_values(self, z: arb) -> tuple[arb, RealInterval]:
        """Return H and the opposite point, for an exact `z` that is not inside the ball `mode`."""
        key = z.man_exp()
        if key not in self.cache:
            opposite = self._enclose_opposite(z)
            cdf = self.functions.cdf
            self.cache[key] = abs(cdf(opposite.low).union(cdf(opposite.high)) - cdf(z)), opposite
        return self.cache[key]

    def _enclose_opposite(self, z: arb) -> RealInterval:
        pdf = self.functions.pdf
        level = pdf(z)
        direction = 1 if z < self.mode.mid() else -1
        edge = self.functions.enclose_support()[direction > 0]
        inner = self.mode.lower() if direction > 0 else self.mode.upper()
        if level.is_zero():
            return RealInterval(direction * INFINITY)
        if edge.is_finite():
            near_edge = (edge - direction * abs(edge - z) * arb((1, 8 - ctx.prec))).mid()
            if pdf(near_edge) > level:
                return RealInterval(edge if pdf(edge) > level else edge.union(near_edge))
        outer = edge.upper() if direction > 0 else edge.lower()
        with suppress(InsufficientPrecisionError):
            point = estimate_root(
                lambda y: direction * compute_log_ratio(level, pdf(y)), *sorted((inner, outer))
            )
            for bits in range(ctx.prec - _MARGIN_STEP_BITS, 0, -_MARGIN_STEP_BITS):
                margin = direction * (abs(point) + abs(z)) * arb((1, -bits))
                near, far = (point - margin).mid(), (point + margin).mid()
                is_beyond_mode = far > self.mode if direction > 0 else far < self.mode
                if is_beyond_mode and pdf(far) < level:
                    outer = far
                    if pdf(near) > level:
                        inner = near
                        break
                    if not direction * (near - inner) > 0:
                        break
        return RealInterval(*sorted((inner, outer)))
