"""The infimum of the coverage for a family of counts.

The intervals are closed, so the coverage at a jump is at least both one-sided limits, and the infimum is
that over the open segments. The probability of consecutive counts increases and then decreases in tau,
so on a segment with one group of counts the infimum is a one-sided limit. Others are bisected.
"""

from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count as generate_integers
from math import ceil, sqrt
from typing import Literal, NamedTuple

from flint import arb, ctx

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import INFINITY, ONE, ZERO, to_arb
from verify.mathematics.precision import (
    GUARD_BITS,
    InsufficientPrecisionError,
    arb_precision,
    compute_to_digits,
)
from verify.models.counts import CountFamily
from verify.statistics.counts.pointwise import SPARE_BITS, enclose_coverage
from verify.statistics.counts.problem import CountProblem, TauRange
from verify.statistics.counts.segments import CountSegment, generate_segments
from verify.statistics.intervals.counts import CredibleIntervals, to_ball

type Side = Literal["left", "right"]

_DEFAULT_DIGITS = 10
_MIN_SIGNAL_RANGE = 100
_MAX_WIDTH = 1e-9


class CountMinimum(NamedTuple):
    """Exact bounds on the infimum over `tau_range`, or over every tau if that is None.

    The coverage at `tau`, or its limit from `side` if that is not None, lies within the bounds.
    """

    lower: arb
    upper: arb
    tau: arb
    side: Side | None
    tau_range: TauRange | None


class _CoverageCandidate(NamedTuple):
    value: arb
    tau: arb
    side: Side | None


def choose_tau_range(problem: CountProblem, digits: int = _DEFAULT_DIGITS) -> TauRange:
    """Return the user's range, or else every tau if they are bounded, or else a default range of signals."""
    family = problem.family
    if problem.tau_range:
        return problem.tau_range
    if problem.tau_max or family.trial_count:
        return Fraction(0), problem.tau_max or Fraction(1)
    if (last_count := problem.intervals.last_count) is None:
        return Fraction(0), Fraction(max(_MIN_SIGNAL_RANGE, 10 * ceil(sqrt(family.background))))

    def is_omitted_mass_significant(tenths: int) -> bool:
        tail = family.enclose_tail(last_count + 1, to_arb(Fraction(tenths, 10)), True)
        return not tail * 10 ** (digits + 3) < 1

    with arb_precision(64):
        tenths = bisect_left(range(1, 10 * last_count), True, key=is_omitted_mass_significant)
    if not tenths:
        raise problem.make_short_table_error(Fraction(1, 10))
    return Fraction(0), Fraction(tenths, 10)


def compute_count_minimum(problem: CountProblem, budget: int, digits: int | None) -> CountMinimum:
    """Enclose the infimum within 1e-9, and to `digits` if it is not None and precision permits."""
    target_digits = max(digits or 0, _DEFAULT_DIGITS)
    results: list[CountMinimum] = []

    def enclose_minimum() -> list[arb]:
        result = _enclose_upper_limit_minimum(problem) or _search_range(problem, target_digits, budget)
        value = result.lower.union(result.upper)
        results.append(result)
        if not result.upper - result.lower < _MAX_WIDTH:
            if problem.intervals.last_count is not None and not problem.family.trial_count:
                raise problem.make_short_table_error(choose_tau_range(problem)[1])
            raise InsufficientPrecisionError
        # More precision cannot give the digits of an infimum that may be 0, or that a table limits.
        is_refinable = digits and result.lower > 0 and len(results) < 3
        return [ball for ball in (result.tau, value if is_refinable else ONE) if ball.is_finite()]

    compute_to_digits(enclose_minimum, max(target_digits, 15), SPARE_BITS)
    return results[-1]


def _enclose_upper_limit_minimum(problem: CountProblem) -> CountMinimum | None:
    """Return the infimum over all tau for a Poisson upper limit under the flat prior, which is 1 - alpha.

    The limit u(k) solves P(X <= k | u(k)) = alpha P(X <= k | 0). So the miss probability, which decreases
    between jumps, has the right limit alpha P(X <= k | 0) at u(k). That increases to alpha with k.
    """
    family = problem.family
    intervals = problem.intervals
    if not isinstance(intervals, CredibleIntervals) or problem.tau_range or problem.tau_max:
        return None
    if (family.kind, family.prior, intervals.spending.text) != ("poisson_count", "flat", "upper-limit"):
        return None
    value = to_arb(1 - intervals.alpha)
    if family.background:
        return CountMinimum(value.lower(), value.upper(), INFINITY, None, None)
    return CountMinimum(
        value.lower(), value.upper(), to_ball(intervals.enclose_endpoints(0)[1]), "right", None
    )


def _search_range(problem: CountProblem, digits: int, budget: int) -> CountMinimum:
    low, high = choose_tau_range(problem, digits)
    is_restricted = problem.tau_range or not (problem.tau_max or problem.family.trial_count)
    if problem.intervals.is_monotone:  # two evaluations can make the search unnecessary
        for tau in (low, high):
            if enclose_coverage(problem, tau).is_zero():
                return CountMinimum(ZERO, ZERO, to_arb(tau), None, problem.tau_range)
    counts = problem.select_counts(low, high)
    segments = list(generate_segments(problem, counts, low, high))
    candidates = list(_generate_limits(problem.family, segments))
    lower = min(candidate.value.lower() for candidate in candidates)
    if split_segments := [segment for segment in segments if len(segment.groups) > 1]:
        lower = min(lower, _bisect_segments(problem.family, split_segments, candidates, budget))
    threshold = min(candidate.value.upper() for candidate in candidates)
    # Of candidates that tie, as the reflections of a symmetric procedure do, report the first.
    value, tau_ball, side = next(
        candidate for candidate in candidates if candidate.value.lower() <= threshold
    )
    upper = value + problem.enclose_omitted_mass(counts, tau_ball)
    tau_range = (low, high) if is_restricted and not upper.is_zero() else problem.tau_range
    return CountMinimum(max(lower, ZERO), min(upper.upper(), ONE), tau_ball, side, tau_range)


def _generate_limits(family: CountFamily, segments: list[CountSegment]) -> Iterator[_CoverageCandidate]:
    """Yield each one-sided limit, except where the limit from the other side of its jump is smaller."""
    for segment in segments:
        ends: list[tuple[arb, Side]] = []
        if segment.left.ending or segment is segments[0] or not segment.groups:
            ends.append((to_ball(segment.left.tau), "right"))
        if segment.right.starting or segment is segments[-1]:
            ends.append((to_ball(segment.right.tau), "left"))
        for tau, side in ends:
            value = segment.enclose_coverage(family, tau)
            if not value.is_finite():
                raise InsufficientPrecisionError
            yield _CoverageCandidate(value, tau, side)


def _bisect_segments(
    family: CountFamily, segments: list[CountSegment], candidates: list[_CoverageCandidate], budget: int
) -> arb:
    """Return a lower bound on the coverage on `segments`, and append the midpoints to `candidates`."""
    best = min(candidate.value.upper() for candidate in candidates)
    tolerance = arb((1, GUARD_BITS - 4 - ctx.prec))
    heap: list[tuple[arb, int, CountSegment, arb, arb]] = []
    indices = generate_integers()

    def push_range(segment: CountSegment, left: arb, right: arb) -> None:
        heappush(heap, (_bound_coverage(family, segment, left, right), next(indices), segment, left, right))

    for segment in segments:
        push_range(segment, to_ball(segment.left.tau), to_ball(segment.right.tau))
    for _ in range(budget):
        bound, _, segment, left, right = heappop(heap)
        if bound >= best * (1 - tolerance):
            return bound
        middle = ((left + right) / 2).mid()
        if not left < middle < right:
            raise InsufficientPrecisionError
        candidates.append(_CoverageCandidate(segment.enclose_coverage(family, middle), middle, None))
        best = min(best, candidates[-1].value.upper())
        push_range(segment, left, middle)
        push_range(segment, middle, right)
    raise UndecidedError(
        f"The search for the minimum did not converge in {budget:,} ranges; raise the budget."
    )


def _bound_coverage(family: CountFamily, segment: CountSegment, left: arb, right: arb) -> arb:
    """Return an exact lower bound on the coverage between `left` and `right`, within `segment`."""
    masses = [[family.enclose_mass(group, tau) for group in segment.groups] for tau in (left, right)]
    bounds = [
        ZERO,
        sum(map(arb.min, *masses, strict=True), ZERO),
    ]  # each group's probability is least at an end
    hull = left.union(right)
    slopes = (
        family.enclose_tail_slope(group.start, hull) - family.enclose_tail_slope(group.stop, hull)
        for group in segment.groups
    )
    slope = sum(slopes, ZERO)
    # By the mean value theorem from each end.
    bounds.append(sum(masses[0], ZERO) + slope.lower().min(ZERO) * (right - left))
    bounds.append(sum(masses[1], ZERO) - slope.upper().max(ZERO) * (right - left))
    return max(bound.lower() for bound in bounds if bound.is_finite())
