"""Level sets of a density: estimate the endpoints, then enclose them by the interval Newton method."""

from fractions import Fraction
from itertools import groupby
from operator import methodcaller
from typing import NamedTuple

import sympy
from flint import arb, ctx

from verify.mathematics.arithmetic.balls import INFINITY, ZERO, to_arb
from verify.mathematics.expressions.closed_forms import to_closed_form
from verify.mathematics.precision import InsufficientPrecisionError
from verify.mathematics.roots.bracketing import compute_log_ratio, estimate_root
from verify.mathematics.roots.interval_newton import estimate_then_verify
from verify.models.distribution import Distribution
from verify.models.transforms.truncation import TruncatedDistribution
from verify.statistics.credible_sets import newton
from verify.statistics.credible_sets.monotone_partition import Boundary, MonotonePartition


class LevelSet(NamedTuple):
    """`level` is on the scale of the untruncated density. It is None for other kinds of credible set."""

    endpoints: list[arb]
    level: arb | None = None
    unique: bool = True


def enclose_level_set(truncated: TruncatedDistribution[Distribution], normalised_level: Fraction) -> LevelSet:
    """Return the set where the truncated density is at least `normalised_level`, without isolated points."""
    partition = MonotonePartition(truncated)
    level = to_arb(normalised_level) * truncated.total_mass

    def is_tie(point: arb) -> bool:
        candidates = (
            truncated.exact_lower,
            truncated.exact_upper,
            *truncated.distribution.kinks,
            *_get_turning_points(truncated),
        )
        overlapping = (candidate for candidate in candidates if to_arb(candidate).overlaps(point))
        return not partition.is_rigorous or any(
            truncated.has_exact_density(candidate, normalised_level) for candidate in overlapping
        )

    endpoints = _enclose_crossings(truncated, partition.find_boundaries(level, is_tie), level)
    return LevelSet(endpoints, level, not any(cell.is_flat_at(level) for cell in partition.cells))


def _get_turning_points(truncated: TruncatedDistribution[Distribution]) -> list[sympy.Expr]:
    turn = truncated.distribution.get_formula("turn")
    return [to_closed_form(turn)] if isinstance(turn, sympy.Expr) else []


def _enclose_crossings(
    truncated: TruncatedDistribution[Distribution], boundaries: list[Boundary], level: arb
) -> list[arb]:
    def verify_estimate(estimates: list[arb], bits: int) -> list[arb] | None:
        result = _refine_endpoints(truncated, boundaries, estimates, level, None, bits)
        return result.endpoints if result and _are_within_cells(boundaries, result.endpoints) else None

    return estimate_then_verify(lambda: _estimate_endpoints(truncated, boundaries, level), verify_estimate)


def enclose_level_set_by_mass(partition: MonotonePartition, alpha: Fraction) -> LevelSet:
    """Return the level set with mass 1 - `alpha`."""
    truncated = partition.truncated

    def compute_residual(normalised_level: arb) -> arb:
        level = (normalised_level * truncated.total_mass).mid()
        return -truncated.compute_log_residual(
            _estimate_endpoints(truncated, partition.find_boundaries(level), level), alpha
        )

    def estimate_level_set() -> tuple[list[Boundary], list[arb], arb]:
        level = (estimate_root(compute_residual, ZERO, INFINITY) * truncated.total_mass).mid()
        boundaries = partition.find_boundaries(level)
        return boundaries, _estimate_endpoints(truncated, boundaries, level), level

    def verify_estimate(estimate: tuple[list[Boundary], list[arb], arb], bits: int) -> LevelSet | None:
        # The search subdivides cells, so it may have found a new plateau.
        return _find_plateau_set(partition, alpha) or verify_level_set(partition, *estimate, alpha, bits)

    return _find_plateau_set(partition, alpha) or estimate_then_verify(estimate_level_set, verify_estimate)


def verify_level_set(
    partition: MonotonePartition,
    boundaries: list[Boundary],
    estimates: list[arb],
    level: arb,
    alpha: Fraction,
    accurate_bits: int,
) -> LevelSet | None:
    """Return the level set with mass 1 - `alpha` near `estimates`, or None if it has other `boundaries`."""
    result = _refine_endpoints(partition.truncated, boundaries, estimates, level, alpha, accurate_bits)
    if result is None:
        return None
    assert result.level is not None
    actual = partition.find_boundaries(result.level, lambda _: not partition.is_rigorous)
    is_same = len(actual) == len(boundaries) and all(
        a.point is b.point for a, b in zip(actual, boundaries, strict=True)
    )
    return result if is_same and _are_within_cells(actual, result.endpoints) else None


def _are_within_cells(boundaries: list[Boundary], endpoints: list[arb]) -> bool:
    return all(
        not cell or cell.left < endpoint < cell.right
        for (_, cell), endpoint in zip(boundaries, endpoints, strict=True)
    )


def _estimate_endpoints(
    truncated: TruncatedDistribution[Distribution], boundaries: list[Boundary], level: arb
) -> list[arb]:
    def estimate_crossing(boundary: Boundary) -> arb:
        if (cell := boundary.cell) is None:
            assert boundary.point is not None
            return boundary.point
        sign = 1 if cell.left_density < level else -1
        return estimate_root(
            lambda x: sign * compute_log_ratio(truncated.functions.pdf(x), level), cell.left, cell.right
        )

    return [estimate_crossing(boundary) for boundary in boundaries]


def _refine_endpoints(
    truncated: TruncatedDistribution[Distribution],
    boundaries: list[Boundary],
    endpoints: list[arb],
    level: arb,
    alpha: Fraction | None,
    accurate_bits: int,
) -> LevelSet | None:
    free_indices = [index for index, boundary in enumerate(boundaries) if boundary.cell]
    if not free_indices:
        return LevelSet(endpoints, level) if alpha is None else None
    result = newton.enclose_endpoints(truncated, endpoints, free_indices, level, alpha, accurate_bits)
    return LevelSet(*result) if result else None


def _find_plateau_set(partition: MonotonePartition, alpha: Fraction) -> LevelSet | None:
    """Return a set of mass 1 - `alpha` whose level is that of flat cells, or None. It may not be unique."""
    truncated = partition.truncated
    tested_levels: list[arb] = []
    for level in [cell.left_density for cell in partition.cells if cell.trend == 0 and cell.left_density > 0]:
        if any(level.overlaps(other) for other in tested_levels):
            continue
        tested_levels.append(level)
        # A density of known shape is flat nowhere, or everywhere, so no tie is assumed.
        endpoints = _enclose_crossings(truncated, partition.find_boundaries(level), level)
        runs = groupby(partition.cells, methodcaller("is_flat_at", level))
        plateaus = [(run[0].left, run[-1].right) for run in (list(cells) for flat, cells in runs if flat)]
        flat_mass = sum(truncated.compute_mass(*plateau) for plateau in plateaus)
        excluded_fraction = truncated.compute_mass_residual(endpoints, alpha) / flat_mass  # of each plateau
        if not partition.is_rigorous:  # a plateau's endpoints may come from bisection
            excluded_fraction += arb(0, (1, 30 - ctx.prec))
        if excluded_fraction < 0 or excluded_fraction > 1:
            continue
        if partition.is_rigorous and not 0 < excluded_fraction < 1:
            raise InsufficientPrecisionError("alpha is too near 0 or 1")
        if not excluded_fraction.contains(0):
            for left, right in plateaus:
                endpoints = _trim_plateau(endpoints, left, right, excluded_fraction)
        return LevelSet(endpoints, level, not 0 < excluded_fraction < 1)
    return None


def _trim_plateau(endpoints: list[arb], left: arb, right: arb, excluded_fraction: arb) -> list[arb]:
    """Remove `excluded_fraction` of the plateau [`left`, `right`], from its outer endpoints if it has any."""
    outer_endpoints = [endpoint for endpoint in endpoints if endpoint is left or endpoint is right]
    if excluded_fraction.contains(1):
        remaining = [endpoint for endpoint in endpoints if endpoint is not left and endpoint is not right]
        added = [
            point for point in (left, right) if not any(point is endpoint for endpoint in outer_endpoints)
        ]
        return sorted(remaining + added, key=arb.mid)
    width = (right - left) * excluded_fraction
    if not outer_endpoints:
        return sorted([*endpoints, (left + right - width) / 2, (left + right + width) / 2], key=arb.mid)
    step = width / len(outer_endpoints)

    def move_inward(endpoint: arb) -> arb:
        if endpoint is left:
            return endpoint + step
        return endpoint - step if endpoint is right else endpoint

    return [move_inward(endpoint) for endpoint in endpoints]
