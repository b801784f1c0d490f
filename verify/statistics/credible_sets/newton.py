"""Enclose the endpoints of a level set by the interval Newton method.

Each free endpoint solves pdf(x) = level. With alpha, the level is one more unknown, and the mass one more
equation. The density must be continuous around each free endpoint, which the caller verifies.
"""

from fractions import Fraction
from typing import NamedTuple

from flint import arb, ctx

from verify.mathematics.arithmetic.balls import ZERO
from verify.mathematics.precision import arb_precision
from verify.models.distribution import Distribution
from verify.models.transforms.truncation import TruncatedDistribution

_MIN_BITS = 256  # a Newton step is hardly cheaper at a lower precision


class _Residuals(NamedTuple):
    """For each free endpoint: its sign (1 if upper, -1 if lower), and its density minus the level."""

    signs: list[int]
    density_residuals: list[arb]
    mass_residual: arb | None  # None if the level is fixed

    def compute_steps(self, densities: list[arb], slopes: list[arb]) -> list[arb]:
        """Solve the linearised equations: return the step of each free endpoint, then that of the level."""
        level_step = ZERO
        if self.mass_residual is not None:
            terms = zip(self.signs, densities, slopes, strict=True)
            rates = [sign * density / slope for sign, density, slope in terms]
            weighted_sum = sum(
                rate * residual for rate, residual in zip(rates, self.density_residuals, strict=True)
            )
            level_step = (weighted_sum - self.mass_residual) / sum(rates, ZERO)
        pairs = zip(self.density_residuals, slopes, strict=True)
        return [*((level_step - residual) / slope for residual, slope in pairs), level_step]


def enclose_endpoints(
    truncated: TruncatedDistribution[Distribution],
    endpoints: list[arb],
    free_indices: list[int],
    level: arb,
    alpha: Fraction | None,
    accurate_bits: int,
) -> tuple[list[arb], arb] | None:
    """Enclose `endpoints` and `level`, from estimates with `accurate_bits`. Return None on failure."""
    pdf, slope = truncated.functions.pdf, truncated.functions.slope
    signs = [1 if index % 2 else -1 for index in free_indices]
    points = [endpoints[index] for index in free_indices]

    def replace_free_endpoints(values: list[arb]) -> list[arb]:
        updated = dict(zip(free_indices, values, strict=True))
        return [updated.get(index, endpoint) for index, endpoint in enumerate(endpoints)]

    full_bits = ctx.prec
    bits = accurate_bits
    mass_residual: arb | None = None
    for iteration in range(full_bits.bit_length() + 8):
        bits = min(full_bits, max(2 * bits - 24, _MIN_BITS))
        with arb_precision(bits):
            if alpha is not None and mass_residual is None:
                mass_residual = truncated.compute_mass_residual(replace_free_endpoints(points), alpha)
            densities = [pdf(point) for point in points]
            residuals = _Residuals(signs, [density - level for density in densities], mass_residual)
            steps = residuals.compute_steps(densities, [slope(point) for point in points])
            if not all(step.is_finite() for step in steps):
                return None
            is_final = bits == full_bits and (iteration > 0 or accurate_bits >= full_bits // 2)
            if is_final and (bounds := _verify_solution(truncated, residuals, [*points, level], steps)):
                enclosures = [point + bound for point, bound in zip(points, bounds, strict=False)]
                return replace_free_endpoints(enclosures), level + bounds[-1]
            updated = [(point + step).mid() for point, step in zip(points, steps, strict=False)]
            if alpha is not None:
                level = (level + steps[-1]).mid()
                updates = zip(signs, points, updated, densities, strict=True)
                assert mass_residual is not None
                mass_residual = (
                    _update_mass_residual(truncated, mass_residual, list(updates))
                    if bits == full_bits and not is_final
                    else None
                )
            points = updated
    return None


def _verify_solution(
    truncated: TruncatedDistribution[Distribution], residuals: _Residuals, values: list[arb], steps: list[arb]
) -> list[arb] | None:
    """Return tight bounds on the distance from `values` (the endpoints, then the level) to a solution.

    By the mean value theorem in each equation, Newton's map sends the regions into these bounds. If they
    lie within the regions, it has a fixed point there.
    """
    error_bounds = [
        step.rad() + abs(value) * arb((1, -ctx.prec)) for step, value in zip(steps, values, strict=True)
    ]
    radii = [
        (2 * abs(step) + 4 * error_bound).upper()
        for step, error_bound in zip(steps, error_bounds, strict=True)
    ]
    regions = [point + arb(0, radius) for point, radius in zip(values[:-1], radii, strict=False)]
    densities = [truncated.functions.pdf(region) for region in regions]
    bounds = residuals.compute_steps(densities, [truncated.functions.slope(region) for region in regions])
    checks = zip(bounds, radii, error_bounds, strict=True)
    is_verified = all(
        abs(bound) <= radius and bound.rad() <= error_bound * (1 << 16)
        for bound, radius, error_bound in checks
    )
    return bounds if is_verified else None


def _update_mass_residual(
    truncated: TruncatedDistribution[Distribution],
    mass_residual: arb,
    updates: list[tuple[int, arb, arb, arb]],
) -> arb | None:
    """Update `mass_residual` by Taylor's theorem, or return None if new cdf values would be much tighter."""
    if truncated.distribution.kinks:
        return None
    updated = mass_residual
    for sign, old, new, density in updates:
        segment = old.union(new)
        step = new - old
        if not truncated.lower < segment < truncated.upper:
            return None
        updated += sign * step * (density + truncated.functions.slope(segment) * step / 2)
    return updated if updated.rad() <= 256 * mass_residual.rad() else None
