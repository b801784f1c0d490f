"""The integral of a nonnegative function from either end to any point, to relative accuracy."""

import heapq
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, count
from typing import Protocol, Self

from flint import arb

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import ZERO
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.panels import GUARD_BITS, DivergentIntegralError


class RefinablePanel(Protocol):
    """A `Panel`, whose mass is an estimate, or an `EnclosedPanel`, whose mass is a proved enclosure."""

    left: arb
    right: arb
    mass: arb
    error: arb
    precision: int
    is_bisectable: bool

    @property
    def is_terminal(self) -> bool: ...

    @property
    def is_fitted(self) -> bool: ...

    def refine(self) -> tuple[Self, ...]: ...

    def compute_partial_mass(self, x: arb, above: bool) -> arb: ...


class PanelSource[Panel](Protocol):
    @property
    def max_steps(self) -> int: ...

    def build_panels(self, bits: int) -> Iterable[Panel]: ...


class CumulativeIntegral[Panel: RefinablePanel]:
    """Cumulative sums over panels, which are refined on demand and kept for later requests."""

    def __init__(self, integrand: PanelSource[Panel], bits: int) -> None:
        self.bits = bits
        self.max_steps = integrand.max_steps
        # The logarithm of a smaller mass has no correct fractional bit, so such a mass is only bounded.
        self._min_mass = arb((1, -(1 << (bits - 8))))
        with arb_precision(bits + GUARD_BITS):
            self.panels = self._refine_panels(list(integrand.build_panels(bits)))
            self._update_sums()
        self.total = self._sums_below[-1]
        # Requests refine `panels` far into the tails. These are the ones that the total needed.
        self.bulk_panels = [panel for panel in self.panels if panel.is_fitted]

    def integrate_tail(self, x: arb, above: bool) -> arb:
        """Return the integral above `x` if `above`, else below it."""
        with arb_precision(max(self.bits + GUARD_BITS, x.bits())):
            if x.is_exact():
                return self._integrate_tail_at_point(x, above)
            return self._integrate_tail_at_point(x.lower(), above).union(
                self._integrate_tail_at_point(x.upper(), above)
            )

    def estimate_point(self, mass: arb, above: bool) -> arb:
        """Estimate the point that has `mass` above it if `above`, else below it."""
        with arb_precision(self.bits + GUARD_BITS):
            for _ in range(self.max_steps):
                sums = self._sums_above if above else self._sums_below
                rank = bisect_right(sums, mass.mid(), key=lambda partial: partial.mid()) - 1
                rank = min(rank, len(self.panels) - 1)
                index = len(self.panels) - 1 - rank if above else rank
                panel = self.panels[index]
                # This panel may hold far more than the mass, so only the part with the point is refined.
                if panel.error > mass.abs_lower() * arb((1, -self.bits)) or not panel.is_bisectable:
                    self.panels[index : index + 1] = sorted(panel.refine(), key=lambda child: child.left)
                    self._update_sums()
                elif not self._refine_range(
                    slice(index, None) if above else slice(index + 1), target_mass=mass.abs_lower()
                ):
                    break
            else:
                raise _make_step_limit_error(panel, self.max_steps)
            remaining_mass = (mass - sums[rank]).mid()
            low, high = panel.left, panel.right
        with arb_precision(panel.precision):
            for _ in range(44):
                middle = ((low + high) / 2).mid()
                if (panel.compute_partial_mass(middle, above).mid() < remaining_mass) == above:
                    high = middle
                else:
                    low = middle
        return middle

    def _integrate_tail_at_point(self, x: arb, above: bool) -> arb:
        if x <= self.panels[0].left or x >= self.panels[-1].right:
            return self.total if above == (x <= self.panels[0].left) else ZERO
        while True:
            index = bisect_right(self._left_edges, x) - 1
            complete_mass = (
                self._sums_above[len(self.panels) - 1 - index] if above else self._sums_below[index]
            )
            mass = complete_mass + self.panels[index].compute_partial_mass(x, above)
            if mass.rel_accuracy_bits() >= self.bits - 8:
                return mass
            indices = slice(index, None) if above else slice(index + 1)
            try:
                if not self._refine_range(indices, (x, above)):
                    return mass
            except DivergentIntegralError:
                # The total converged, so `x` is too far out for anything but a bound.
                return mass

    def _refine_range(
        self, indices: slice, tail: tuple[arb, bool] | None = None, target_mass: arb | None = None
    ) -> bool:
        """Refine the panels at `indices`, and return whether any of them changed."""
        previous_masses = [panel.mass for panel in self.panels[indices]]
        refined = self._refine_panels(self.panels[indices], tail, target_mass)
        if len(refined) == len(previous_masses) and all(
            panel.mass is mass for panel, mass in zip(refined, previous_masses, strict=True)
        ):
            return False
        self.panels[indices] = refined
        self._update_sums()
        return True

    def _refine_panels(
        self, panels: list[Panel], tail: tuple[arb, bool] | None = None, target_mass: arb | None = None
    ) -> list[Panel]:
        """Refine the panel with the largest error until each error is below 2**-bits of a reference mass.

        That is `target_mass` if given, else the largest accurate mass of a panel. `tail`, a pair (x, above),
        excludes the panels on the other side of x.
        """
        queue: list[tuple[arb, bool, int, Panel]] = []
        excluded: list[Panel] = []
        counter = count()
        reference_mass = self._min_mass if target_mass is None else target_mass

        def enqueue_panel(panel: Panel) -> None:
            nonlocal reference_mass
            mass = panel.mass
            if tail is not None:
                x, above = tail
                if panel.right <= x if above else panel.left > x:
                    excluded.append(panel)
                    return
                mass = panel.compute_partial_mass(x, above) if panel.left <= x < panel.right else mass
            if target_mass is None and mass.mid() > reference_mass and panel.error < mass.mid() / 4:
                reference_mass = mass.mid()
            # Among unbounded panels, terminal and newer ones go first, so that divergence is detected early.
            heapq.heappush(queue, (-panel.error, not panel.is_terminal, -next(counter), panel))

        for panel in panels:
            enqueue_panel(panel)
        for _ in range(self.max_steps):
            if not queue or queue[0][-1].error <= reference_mass * arb((1, -self.bits)):
                return sorted([*excluded, *(entry[-1] for entry in queue)], key=lambda panel: panel.left)
            worst = heapq.heappop(queue)[-1]
            for child in worst.refine():
                enqueue_panel(child)
        raise _make_step_limit_error(worst, self.max_steps)

    def _update_sums(self) -> None:
        masses = [panel.mass for panel in self.panels]
        self._left_edges = [panel.left for panel in self.panels]
        self._sums_below = list(accumulate(masses, initial=ZERO))
        self._sums_above = list(accumulate(reversed(masses), initial=ZERO))


def _make_step_limit_error(panel: RefinablePanel, max_steps: int) -> UndecidedError:
    return UndecidedError(
        f"Quadrature reached its limit of {max_steps:,} steps near {float(panel.left):.6g}; "
        "ask for fewer digits, or use a smoother density."
    )
