"""Branch and bound in Arb for the supremum of the miss probability, 1 - coverage, over all tau >= 0."""

import heapq
from fractions import Fraction
from itertools import count
from typing import NamedTuple, Protocol

from flint import arb

from verify.mathematics.arithmetic.balls import HALF, INFINITY, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.statistics.coverage.problem import CoverageProblem

MAX_WIDTH = Fraction(9, 10**9)  # of the enclosure; it stays under 1e-8 after outward rounding
_CELL_SPLITS_PER_RANGE = 20  # of the budget, so that expensive ranges cannot extend the running time
_MAX_STRICT_SPLITS = 150  # after these, the tolerance is relaxed
_INFINITE_TAU_FACTOR = 2**14  # over the tolerance: this multiple of the pivot's scale represents infinity
_MIN_SLOPE = arb((1, -40_000))  # replaces a slope of 0, to avoid division by 0


class TauScales(NamedTuple):
    """The tau at which the upper endpoint changes its formula, and the pivot's interquartile range."""

    breakpoint: arb
    spread: arb


class RangeBound[State](NamedTuple):
    """An upper bound on the miss probability over a range of tau."""

    upper: arb
    split_value: arb | None  # the miss probability at the split point, if it was needed
    state: State


class MissEvaluator[State](Protocol):
    """Encloses the miss probability. `State` is the work on a range of tau that its subranges reuse."""

    @property
    def split_count(self) -> int:
        """The number of cells of Z split so far, which counts against the budget."""

    def enclose_point(self, tau: arb) -> arb:
        """Enclose the miss probability at `tau`."""

    def bound_range(
        self, low: arb, split_point: arb, high: arb, state: State | None, threshold: arb
    ) -> RangeBound[State]:
        """Bound the miss probability on [`low`, `high`], refining no further than to `threshold`.

        `state` is that of an enclosing range, or None.
        """


class MissSupremum(NamedTuple):
    """The supremum lies in [`lower`, `upper`], and so does the miss probability at `tau`."""

    lower: arb
    upper: arb
    tau: arb
    converged: bool


class Tolerances(NamedTuple):
    """The search aims for `strict`, and accepts `relaxed` if that is slow."""

    strict: arb
    relaxed: arb


def compute_lipschitz_bound(width: arb, low_value: arb, high_value: arb, slope: RealInterval) -> arb:
    """Bound a function on a range of this `width`, by its values at the ends and its derivative `slope`."""
    ascent = slope.high.max(_MIN_SLOPE)
    descent = (-slope.low).max(_MIN_SLOPE)
    # The intersection of low_value + ascent (tau - low) with high_value + descent (high - tau).
    return (descent * low_value + ascent * high_value + ascent * descent * width) / (ascent + descent)


def maximize_miss_probability[State](
    evaluator: MissEvaluator[State],
    problem: CoverageProblem,
    scales: TauScales,
    tolerances: Tolerances,
    budget: int,
) -> MissSupremum:
    """Split the range of tau with the largest bound, until that is within the tolerance of a point value."""
    tolerance = tolerances.strict
    infinite_tau = ((scales.breakpoint + scales.spread) * _INFINITE_TAU_FACTOR / tolerances.relaxed).mid()
    tau_max = INFINITY if problem.tau_max is None else to_arb(problem.tau_max).upper()
    maximum = -ONE
    argmax = ZERO
    sequence_numbers = count()
    queue: list[tuple[arb, int, arb, arb, arb, State]] = []

    def record_point(tau: arb, value: arb | None) -> None:
        nonlocal maximum, argmax
        if value is not None and value.lower() > maximum + tolerance / 1000:  # a tie keeps the earlier tau
            maximum = value.lower()
            argmax = tau

    def enqueue_range(low: arb, high: arb, parent_state: State | None) -> None:
        split_point = ((low + high) * HALF if high.is_finite() else 2 * low + scales.spread).mid()
        bound = evaluator.bound_range(low, split_point, high, parent_state, maximum + tolerance)
        record_point(split_point, bound.split_value)
        priority = -bound.upper if bound.upper.is_finite() else -ONE
        heapq.heappush(queue, (priority, next(sequence_numbers), low, split_point, high, bound.state))

    def enclose_candidate(tau: arb) -> arb:
        if tau is infinite_tau and problem.spending.is_named:  # the limit, where the bound plays no part
            return to_arb(problem.alpha)
        return evaluator.enclose_point(tau)

    first_split = min(scales.breakpoint, (tau_max * HALF).mid())
    last_tau = tau_max if tau_max.is_finite() else infinite_tau
    for tau in (ZERO, first_split, last_tau) if problem.has_breakpoint else (ZERO, last_tau, first_split):
        record_point(tau, enclose_candidate(tau))
    enqueue_range(ZERO, first_split, None)
    enqueue_range(first_split, tau_max, None)
    for step in range(budget // 2):
        if step == _MAX_STRICT_SPLITS:
            tolerance = tolerances.relaxed
        if -queue[0][0] <= maximum + tolerance or evaluator.split_count > _CELL_SPLITS_PER_RANGE * budget:
            break
        _, _, low, split_point, high, state = queue[0]
        if not low < split_point < high:
            break
        heapq.heappop(queue)
        enqueue_range(low, split_point, state)
        enqueue_range(split_point, high, state)
    upper = max(-queue[0][0], maximum)
    reported_tau = INFINITY if argmax >= infinite_tau and problem.tau_max is None else argmax
    return MissSupremum(maximum, upper, reported_tau, converged=upper <= maximum + tolerance)
