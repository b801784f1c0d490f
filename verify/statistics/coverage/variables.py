"""Enclosures of the variables of a miss condition, and of their derivatives, on ranges of z and tau."""

import sympy
from flint import arb

from verify.mathematics.arithmetic.balls import ONE, ZERO, to_arb
from verify.mathematics.arithmetic.intervals import UNDEFINED, RealInterval
from verify.statistics.coverage import events
from verify.statistics.coverage.densities import DensityRange, LevelMass, MantissaExponent
from verify.statistics.coverage.problem import CoverageProblem

_ZERO = RealInterval(ZERO)
_ONE = RealInterval(ONE)


class EventVariables:
    """The values of `events.VARIABLES`, in that order. Those that `event` does not use are undefined."""

    def __init__(self, problem: CoverageProblem, event: sympy.Basic) -> None:
        pivot = problem.family.pivot
        self.functions = pivot.ball_functions
        self.densities = DensityRange(pivot)
        self.alpha = RealInterval(to_arb(problem.alpha))
        self.tau_max = None if problem.tau_max is None else RealInterval(to_arb(problem.tau_max))
        self.uses_masses = event.has(events.mass_below, events.mass_above)
        self.level_mass = LevelMass(pivot) if event.has(events.level_mass) else None
        self.cdf_cache: dict[tuple[MantissaExponent, MantissaExponent], arb] = {}

    def get_cdf(self, z: arb, shift: arb = ZERO) -> arb:
        """Return G(`z` - `shift`), for exact arguments that may be infinite."""
        if not (z.is_finite() and shift.is_finite()):
            return ONE if z > 0 and shift.is_finite() else ZERO
        key = z.man_exp(), shift.man_exp()
        if key not in self.cdf_cache:
            self.cdf_cache[key] = self.functions.cdf(z - shift)
        return self.cdf_cache[key]

    def enclose_values(self, left: arb, right: arb, tau: RealInterval) -> tuple[RealInterval, ...]:
        """Enclose the variables for `left` <= z <= `right`."""
        z = RealInterval(left, right)
        w = self._enclose_cdf(z, _ZERO)
        p = self._enclose_cdf(z, tau)
        below = above = level_mass = mode_offset = UNDEFINED
        if self.uses_masses:
            below = self._tighten_mass(w - p, RealInterval(left - tau.high, right), tau)
            above = _ONE - w
            if self.tau_max is not None:
                distance = (self.tau_max - tau).max(_ZERO)
                above = self._enclose_cdf(z, -distance) - w
                above = self._tighten_mass(above, RealInterval(left, right + distance.high), distance)
        if self.level_mass:
            level_mass = self.level_mass.enclose_range(z)
            mode_offset = z - RealInterval(self.level_mass.mode)
        return self.alpha, w, p, tau - z, below, above, level_mass, mode_offset

    def enclose_derivatives(
        self, z: RealInterval, tau: RealInterval
    ) -> tuple[RealInterval, tuple[RealInterval, ...], tuple[RealInterval | None, ...]]:
        """Return the density, and each variable's derivative in z and in tau. None stands for 0."""
        density = self.densities.enclose_range(z)
        shifted = self.densities.enclose_range(z - tau)
        below = above = level_mass = UNDEFINED
        far = _ZERO
        if self.uses_masses:
            if self.tau_max is not None:
                far = self.densities.enclose_range(z + self.tau_max - tau)
            below, above = density - shifted, far - density
        if self.level_mass:
            level_mass = self.level_mass.enclose_derivative(z, density)
        z_derivatives = (_ZERO, density, shifted, -_ONE, below, above, level_mass, _ONE)
        return density, z_derivatives, (None, None, -shifted, _ONE, shifted, -far, None, None)

    def _enclose_cdf(self, z: RealInterval, shift: RealInterval) -> RealInterval:
        value = RealInterval(self.get_cdf(z.low, shift.high), self.get_cdf(z.high, shift.low))
        return value.max(_ZERO).min(_ONE) if value.low < ZERO or value.high > ONE else value

    def _tighten_mass(self, mass: RealInterval, span: RealInterval, width: RealInterval) -> RealInterval:
        """Intersect `mass` with `width` times the density on `span`, which is tighter in a tail."""
        mass = mass.max(_ZERO)
        product = width * self.densities.enclose_range(span)
        if not product.is_defined:
            return mass
        return RealInterval(mass.low.max(product.low), mass.high.min(product.high))
