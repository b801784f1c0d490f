"""A partition of a density's support into cells on which it is monotone, or lies between known bounds.

The initial knots are the components' turning points and kinks, so no mode is missed however narrow. Cells
are split on demand: a local minimum far below the requested level is never resolved.
"""

from collections.abc import Callable
from functools import cached_property, reduce
from itertools import pairwise
from typing import NamedTuple

import sympy
from flint import arb, ctx

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import ZERO, to_arb
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.expressions.closed_forms import to_closed_form
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.mathematics.roots.bracketing import choose_split_point
from verify.models.distribution import Distribution
from verify.models.transforms.truncation import TruncatedDistribution
from verify.statistics.credible_sets.components import (
    MonotoneComponent,
    compare_balls,
    enclose_turning_point,
    get_feature_radius,
    has_known_shape,
)

MAX_CELLS = 5_000  # in the partition of one density
_MAX_MAGNITUDE = arb((1, 400))  # cells of a density of unknown shape are not split beyond this |x|


class DensityCell:
    """`left_density` and `right_density` are one-sided limits. `trend` is 1, -1, 0, or None if unknown."""

    is_indivisible = False  # too narrow to split, so it may contain a jump
    is_over_budget = False  # its trend was inferred from its endpoints because the cell limit was reached

    def __init__(
        self,
        left: arb,
        right: arb,
        components: list[MonotoneComponent],
        left_densities: list[arb],
        right_densities: list[arb],
    ) -> None:
        self.left, self.right = left, right
        self.components = components
        self.left_densities, self.right_densities = left_densities, right_densities
        self.left_density, self.right_density = sum(left_densities, ZERO), sum(right_densities, ZERO)
        trends = {component.trend for component in components} - {0}
        self.trend: int | None = (
            next(iter(trends), 0) if trends in (set(), {1}, {-1}) else self._compute_trend()
        )

    @cached_property
    def ranges(self) -> tuple[RealInterval, RealInterval]:
        """Enclosures of the density and of its slope on the cell."""
        limits = zip(self.components, self.left_densities, self.right_densities, strict=True)
        ranges = (
            component.enclose_ranges(self.left, self.right, left_density, right_density)
            for component, left_density, right_density in limits
        )
        densities, slopes = zip(*ranges, strict=True)
        return reduce(RealInterval.__add__, densities), reduce(RealInterval.__add__, slopes)

    def _compute_trend(self) -> int | None:
        density, slope = self.ranges
        low, high = slope.low, slope.high
        if low.is_zero() and high.is_zero():
            return 0 if density.high - density.low <= density.high * arb((1, 40 - ctx.prec)) else None
        if any(
            component.trend is None for component in self.components
        ):  # a user's formula may jump anywhere
            rise = self.right_density - self.left_density
            width = self.right - self.left
            if rise < (low - abs(low) / 64) * width or rise > (high + abs(high) / 64) * width:
                return None
        return slope.sign() or None

    def _choose_split(self) -> arb | None:
        middle = choose_split_point(self.left, self.right)
        # A `density(...)` evaluates a ball within 24 bits of the precision as a point, not as a range.
        margin_bits = 26 if any(component.trend is None for component in self.components) else 16
        margin = abs(middle) * arb((1, margin_bits - ctx.prec))
        return middle if self.left + margin < middle < self.right - margin else None

    def bisect(self) -> list[DensityCell]:
        """Return the two halves, or this cell alone if it is too narrow to split."""
        if (middle := self._choose_split()) is None:
            return [self]
        values = [component.compute_limit(middle, self.right) for component in self.components]
        return [
            DensityCell(self.left, middle, self.components, self.left_densities, values),
            DensityCell(middle, self.right, self.components, values, self.right_densities),
        ]

    @cached_property
    def span(self) -> arb:
        return self.left.union(self.right)

    def is_flat_at(self, level: arb) -> bool:
        return self.trend == 0 and self.left_density > 0 and self.left_density.overlaps(level)

    def infer_trend_from_endpoints(self) -> None:
        self.is_indivisible = self._choose_split() is None
        self.trend = compare_balls(self.right_density, self.left_density)


class Boundary(NamedTuple):
    """An endpoint of a level set: a fixed `point`, or a crossing of the level inside a monotone `cell`."""

    point: arb | None
    cell: DensityCell | None = None


class MonotonePartition:
    def __init__(self, truncated: TruncatedDistribution[Distribution]) -> None:
        self.truncated = truncated
        self.is_rigorous = has_known_shape(truncated.distribution)
        self._components = truncated.distribution.components
        self._bits = ctx.prec
        self.cells = [self._build_cell(left, right) for left, right in pairwise(self._compute_knots())]
        self.cells[0].left, self.cells[-1].right = truncated.lower, truncated.upper

    def _compute_knots(self) -> list[arb]:
        """Return the sorted knots. Overlapping points merge into one ball that encloses them all."""
        lower, upper = self.truncated.lower, self.truncated.upper
        points = [enclose_turning_point(component) for _, component in self._components]
        points += map(to_arb, self.truncated.distribution.kinks)
        knots = [lower]
        for point in [*sorted((point for point in points if point is not None), key=arb.mid), upper]:
            if point < lower or point > upper or point == knots[-1]:
                continue
            knots += [point if point > knots[-1] else knots.pop().union(point)]
        if len(knots) < 2 or any(knot.is_nan() for knot in knots):
            raise InsufficientPrecisionError("the bounds are too near each other")
        return knots

    def _build_cell(self, left: arb, right: arb) -> DensityCell:
        point = choose_split_point(left, right)
        components = []
        if not left < point < right:
            raise InsufficientPrecisionError("a bound or a mode is too near another")
        for weight, component in self._components:
            start, endpoint = component.ball_functions.enclose_support()
            if not (point < start or point > endpoint):
                components.append(MonotoneComponent.build_at(weight, component, point))
        left_densities = [component.compute_limit(left, right) for component in components]
        right_densities = [component.compute_limit(right, left) for component in components]
        cell = DensityCell(left, right, components, left_densities, right_densities)
        if (
            cell.trend is None
            and cell.left_density.overlaps(cell.right_density)
            and cell.left_density > 0
            and _is_constant(components)
        ):
            cell.trend = 0
        return cell

    def subdivide(
        self, is_settled: Callable[[DensityCell], bool], budget: int = MAX_CELLS, radius: arb = ZERO
    ) -> None:
        """Split each cell of unknown trend until it `is_settled` or is indivisible, up to `budget` cells.

        Within `radius` of 0, a tail is split even if its mass is negligible: a narrow peak there may be tall.
        """
        while undecided_cells := {cell for cell in self.cells if cell.trend is None and not is_settled(cell)}:
            cell_count = len(self.cells)
            if cell_count + len(undecided_cells) <= budget:
                with arb_precision(self._bits):
                    cells = []
                    for cell in self.cells:
                        cells += self._split_cell(cell, radius) if cell in undecided_cells else [cell]
                    self.cells = cells
            if len(self.cells) == cell_count:
                if not self.is_rigorous:
                    with arb_precision(self._bits):
                        for cell in undecided_cells:
                            cell.infer_trend_from_endpoints()
                            cell.is_over_budget = cell_count + len(undecided_cells) > budget
                return

    def _split_cell(self, cell: DensityCell, radius: arb) -> list[DensityCell]:
        if self.is_rigorous:
            return cell.bisect()
        is_tail = cell.left.is_finite() != cell.right.is_finite()
        if is_tail and min(abs(cell.left.mid()), abs(cell.right.mid())) < radius:
            return cell.bisect()
        if is_tail and self.truncated.compute_mass(cell.left, cell.right) < self.truncated.total_mass * arb(
            (1, -ctx.prec)
        ):
            return [cell]  # too little mass to contain a mode
        limit = max(_MAX_MAGNITUDE, radius * radius)
        return cell.bisect() if 1 / limit < abs(choose_split_point(cell.left, cell.right)) < limit else [cell]

    def find_boundaries(self, level: arb, is_tie: Callable[[arb], bool] | None = None) -> list[Boundary]:
        """Return the boundaries of the set where the density is at least `level`, in order.

        `is_tie(point)` decides whether the density equals `level` at a knot where their balls overlap.
        Without it, the result is only an estimate.
        """

        def compare_to_level(value: arb, point: arb) -> int:
            if sign := compare_balls(value, level):
                return sign
            if is_tie is None or is_tie(point):
                return 0 if self.is_rigorous or value > 0 else -1  # far in a tail, `value` may have no digits
            raise InsufficientPrecisionError(
                "the level is at, or very near, a peak, a local minimum or the density on a bound"
            )

        def is_separated(cell: DensityCell) -> bool:
            density, _ = cell.ranges
            return density.low > level or density.high < level

        radius = max(get_feature_radius(component) for _, component in self._components)
        self.subdivide(is_separated, radius=radius)
        # A removable singularity at 0 has no finite bound, however small its cell is.
        singular_radius = 1 / max(radius, arb((1, 100)))
        unresolved_cells = (
            cell for cell in self.cells if cell.is_over_budget and not abs(cell.span) < singular_radius
        )
        if is_tie is not None and not all(map(is_separated, unresolved_cells)):
            raise UndecidedError(
                f"The density could not be separated from the level in {MAX_CELLS:,} cells; "
                "set lower and upper, or simplify its formula."
            )
        boundaries: list[Boundary] = []
        for cell in self.cells:
            if cell.trend is None and is_tie is not None and not is_separated(cell):
                if len(self.cells) > MAX_CELLS // 2:
                    raise UndecidedError(
                        f"The density is too nearly flat at the level to resolve in {MAX_CELLS:,} cells."
                    )
                raise InsufficientPrecisionError("the level is at, or very near, a peak or a local minimum")
            left_sign, right_sign = (
                compare_to_level(cell.left_density, cell.left),
                compare_to_level(cell.right_density, cell.right),
            )
            if is_tie is not None and self._may_hide_crossings(cell, level):
                raise InsufficientPrecisionError(
                    "the density has a peak or a local minimum narrower than the working precision"
                )
            if ((left_sign or right_sign) >= 0) != len(boundaries) % 2:
                boundaries.append(Boundary(cell.left))
            if left_sign * right_sign < 0:
                boundaries.append(Boundary(cell.span) if cell.is_indivisible else Boundary(None, cell))
        return [*boundaries, Boundary(self.truncated.upper)] if len(boundaries) % 2 else boundaries

    def _may_hide_crossings(self, cell: DensityCell, level: arb) -> bool:
        """Return whether an indivisible `cell` may cross `level` twice, with no crossing next to it."""
        if not cell.is_indivisible:
            return False
        low, high = cell.ranges[0].low, cell.ranges[0].high
        index = self.cells.index(cell)
        neighbours = self.cells[max(index - 2, 0) : index + 3]
        densities = [
            density
            for neighbour in neighbours
            for density in (neighbour.left_density, neighbour.right_density)
        ]
        is_one_sided = all(density < level for density in densities) or all(
            density > level for density in densities
        )
        return is_one_sided and low.is_finite() and high.is_finite() and low < level < high


def _is_constant(components: list[MonotoneComponent]) -> bool:
    """Return whether the slopes of `components` cancel, as those of beta(1, 2) and beta(2, 1) do."""
    if any(component.trend is None for component in components):
        return False
    total = sympy.Add(
        *(
            component.weight * to_closed_form(component.distribution.get_formula("pdf"))
            for component in components
        )
    )
    return not sympy.expand(total, log=False, power_exp=False).free_symbols
