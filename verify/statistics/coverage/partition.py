"""The probability of an event in Z, for any pivot and spending function, at a tau or over a range of tau.

The support of Z is split into cells until the event is true or false throughout each. Where a quantity is
monotone, an interval Newton step contracts the cell around its root; other cells are bisected. Nothing is
assumed about the number of roots, and the mass of undecided cells counts towards the error.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import sympy
from flint import arb

from verify.mathematics.arithmetic.balls import HALF, ZERO, Truth
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.coverage.signs import (
    KnownSigns,
    Quantity,
    build_sign_formula,
    evaluate_formula,
    iterate_undecided_quantities,
)
from verify.statistics.coverage.variables import EventVariables

_SPLIT_FRACTION = arb(0.4937)  # not 1/2, so that a root at a round number is not a split point
_MAX_FAILED_SPLITS = 2


@dataclass
class EventCell:
    """The range `left` <= z <= `right`, with the signs that are proved on it."""

    left: arb
    right: arb
    signs: KnownSigns = field(default_factory=dict)
    failed_split_count: int = 0  # bisections whose split point was undecided, because tau is a range
    cached_tau: RealInterval | None = None
    cached_variables: tuple[RealInterval, ...] = ()  # for `cached_tau`


@dataclass
class Partition:
    """The masses on which the event is true and false, and the cells on which it is undecided."""

    true_mass: arb = ZERO
    false_mass: arb = ZERO
    undecided_cells: list[EventCell] = field(default_factory=list)
    true_cell: EventCell | None = None  # the first on which the event was true
    budget_exhausted: bool = False


class EventPartitioner:
    """Partitions the support of the pivot by the truth value of `event`, a condition on VARIABLES."""

    def __init__(self, problem: CoverageProblem, event: sympy.Basic) -> None:
        self.functions = problem.family.pivot.ball_functions
        self.formula = build_sign_formula(event)
        self.variables = EventVariables(problem, event)
        self.split_count = 0
        quartiles = self.functions.ppf(arb(0.26)), self.functions.isf(arb(0.25))
        self.centre = (sum(quartiles) * HALF).mid()
        self.scale = (quartiles[1] - quartiles[0]).mid()

    def create_partition(self) -> Partition:
        """Return the partition whose only cell is the whole support."""
        lower, upper = self.functions.enclose_support()
        return Partition(undecided_cells=[EventCell(lower.lower(), upper.upper())])

    def refine_partition(
        self, initial: Partition, tau: RealInterval, min_mass: arb, budget: int
    ) -> Partition:
        """Split the undecided cells of mass above `min_mass`, largest first, at most `budget` times."""
        result = Partition(initial.true_mass, initial.false_mass)
        sequence_numbers = count()
        queue: list[tuple[arb, int, arb, EventCell]] = []

        def enqueue_cell(cell: EventCell) -> None:
            mass = self.compute_mass(cell)
            heapq.heappush(queue, (-mass.upper(), next(sequence_numbers), mass, cell))

        for cell in initial.undecided_cells:
            enqueue_cell(EventCell(cell.left, cell.right, dict(cell.signs)))
        while queue:
            negated_mass, _, mass, cell = heapq.heappop(queue)
            truth = self._evaluate_event(cell, tau)
            if truth:
                result.true_mass += mass
                result.true_cell = result.true_cell or cell
            elif truth is not None:
                result.false_mass += mass
            elif -negated_mass > min_mass and budget > 0 and (subcells := self._split_cell(cell, tau)):
                budget -= 1
                self.split_count += 1
                for subcell in subcells:
                    enqueue_cell(subcell)
            else:
                result.undecided_cells.append(cell)
        result.undecided_cells = list(_merge_adjacent_cells(result.undecided_cells))
        result.budget_exhausted = budget <= 0
        return result

    def enclose_undecided_mass(self, partition: Partition) -> arb:
        """Enclose every value from 0 to the total mass of the undecided cells."""
        cells = partition.undecided_cells
        return ZERO.union(sum(map(self.compute_mass, cells), ZERO)) if cells else ZERO

    def compute_mass(self, cell: EventCell) -> arb:
        return self.variables.get_cdf(cell.right) - self.variables.get_cdf(cell.left)

    def choose_split_point(self, cell: EventCell) -> arb:
        left, right = cell.left, cell.right
        if left.is_finite() and right.is_finite():
            return (left + _SPLIT_FRACTION * (right - left)).mid()
        if left.is_finite() or right.is_finite():
            endpoint, direction = (left, 1) if left.is_finite() else (right, -1)
            return (endpoint + direction * (self.scale + 2 * abs(endpoint - self.centre))).mid()
        return self.centre

    def enclose_mass_derivative(self, cell: EventCell, tau: RealInterval) -> RealInterval | None:
        """Enclose the derivative in tau of the event's mass in `cell`; None unless every root is simple."""
        quantities = self._list_undecided_quantities(cell)
        derivatives = [
            pair for quantity in quantities if (pair := self._enclose_derivatives(quantity, cell, tau))
        ]
        if sum(bool(slope.sign()) for slope, _ in derivatives) < len(quantities):
            return None
        if len(quantities) != 1:  # roots may cross, and each may or may not be the event's boundary
            return sum((velocity.hull(-velocity) for _, velocity in derivatives), RealInterval(ZERO))
        quantity = quantities[0]
        slope, velocity = derivatives[0]
        left_truth, right_truth = (
            evaluate_formula(self.formula, cell.signs | {quantity: slope.sign() == sign}) for sign in (1, -1)
        )
        if left_truth is None or right_truth is None:
            return velocity.hull(-velocity)
        velocity *= RealInterval(arb(int(left_truth) - int(right_truth)))
        left_sign, right_sign = (
            quantity.enclose(*self.variables.enclose_values(z, z, tau)).sign()
            for z in (cell.left, cell.right)
        )
        if left_sign * right_sign < 0:
            return velocity
        return velocity.hull(RealInterval(ZERO))  # the root may leave the cell

    def _get_variables(self, cell: EventCell, tau: RealInterval) -> tuple[RealInterval, ...]:
        if cell.cached_tau is not tau:
            cell.cached_variables = self.variables.enclose_values(cell.left, cell.right, tau)
            cell.cached_tau = tau
        return cell.cached_variables

    def _list_undecided_quantities(self, cell: EventCell) -> list[Quantity]:
        return list(dict.fromkeys(iterate_undecided_quantities(self.formula, cell.signs)))

    def _evaluate_event(self, cell: EventCell, tau: RealInterval) -> Truth:
        """Return the event's truth value on `cell`, and add the signs that this proves to `cell.signs`."""
        if (truth := evaluate_formula(self.formula, cell.signs)) is not None:
            return truth
        variables = self._get_variables(cell, tau)
        for quantity in iterate_undecided_quantities(self.formula, cell.signs):
            if (is_negative := quantity.enclose(*variables).is_negative()) is not None:
                cell.signs[quantity] = is_negative
        return evaluate_formula(self.formula, cell.signs)

    def _enclose_derivatives(
        self, quantity: Quantity, cell: EventCell, tau: RealInterval
    ) -> tuple[RealInterval, RealInterval] | None:
        """Enclose d(`quantity`)/dz and dG(root)/dtau, or return None unless `quantity` is differentiable."""
        z = RealInterval(cell.left, cell.right)
        if quantity.gradient is None or not z.to_ball().is_finite():
            return None
        variables = self._get_variables(cell, tau)
        if quantity.enclose(*variables).low.is_nan():
            return None
        density, z_derivatives, tau_derivatives = self.variables.enclose_derivatives(z, tau)
        slope = tau_slope = RealInterval(ZERO)
        for index, partial in zip(quantity.indices, quantity.gradient(*variables), strict=True):
            slope += partial * z_derivatives[index]
            if (derivative := tau_derivatives[index]) is not None:
                tau_slope += partial * derivative
        return slope, -density * tau_slope / slope

    def _split_cell(self, cell: EventCell, tau: RealInterval) -> list[EventCell]:
        """Return the cells that replace `cell`, or an empty list if splitting cannot decide more of it."""
        left, right = cell.left, cell.right
        point = self.choose_split_point(cell)
        if not left < point < right:
            return []
        point_cell = EventCell(point, point, dict(cell.signs))
        crossing_count = 0  # monotone quantities whose root crosses `point` as tau varies
        quantities = self._list_undecided_quantities(cell)
        for quantity in quantities:
            if not (derivatives := self._enclose_derivatives(quantity, cell, tau)):
                continue
            slope = derivatives[0]
            value = quantity.enclose(*self._get_variables(point_cell, tau))
            # The mean value form accounts for the dependency of w and p, which a direct enclosure ignores.
            if sign := (value + slope * (RealInterval(left, right) - RealInterval(point))).sign():
                return [EventCell(left, right, cell.signs | {quantity: sign < 0}, cell.failed_split_count)]
            if not slope.sign():
                continue
            # The interval Newton step: `roots` contains every root, so the sign is constant on each side.
            roots = RealInterval(point) - value / slope
            if not value.sign() and abs(slope).high < 2 * abs(slope).low:
                crossing_count += 1
            margin = (roots.high - roots.low) / 16
            if not margin.is_finite():
                continue
            low = RealInterval(roots.low - margin).low.max(left).min(right)
            high = RealInterval(roots.high + margin).high.max(left).min(right)
            if high - low < (right - left) * 0.75:
                is_increasing = slope.sign() > 0
                ranges: tuple[tuple[arb, arb, KnownSigns], ...] = (
                    (left, low, {quantity: is_increasing}),
                    (low, high, {}),
                    (high, right, {quantity: not is_increasing}),
                )
                return [
                    EventCell(start, stop, cell.signs | signs, cell.failed_split_count)
                    for start, stop, signs in ranges
                    if start < stop
                ]
        if crossing_count == len(quantities):
            return []
        failed_split_count = cell.failed_split_count
        # A point whose tail is below the working precision says nothing about the rest of the cell.
        if self._evaluate_event(point_cell, tau) is None and self.variables.get_cdf(point) < 1:
            failed_split_count += 1
        if failed_split_count > _MAX_FAILED_SPLITS:
            return []
        return [
            EventCell(left, point, dict(cell.signs), failed_split_count),
            EventCell(point, right, dict(cell.signs), failed_split_count),
        ]


def _merge_adjacent_cells(cells: list[EventCell]) -> Iterator[EventCell]:
    """Merge adjacent cells, so that a root that moves with tau stays inside a single cell."""
    merged = None
    for cell in sorted(cells, key=lambda cell: cell.left):
        if merged and merged.right == cell.left:
            merged = EventCell(merged.left, cell.right, dict(merged.signs.items() & cell.signs.items()))
            continue
        if merged:
            yield merged
        merged = cell
    if merged:
        yield merged
