"""The partition of a range of tau into open segments, on each of which the same counts cover tau."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from flint import arb, ctx

from verify.mathematics.arithmetic.balls import ZERO, to_arb
from verify.mathematics.precision import InsufficientPrecisionError, compute_to_digits
from verify.models.counts import CountFamily
from verify.models.transforms.truncation import EXACT_FROM_BITS
from verify.statistics.counts.pointwise import SPARE_BITS, group_counts
from verify.statistics.counts.problem import CountProblem
from verify.statistics.intervals.counts import Endpoint, to_ball

_MAX_DENOMINATOR = 1000
_PLOT_POINT_COUNT = 400
_PLOT_DIGITS = 15  # that of a curve, whose cached endpoints it reuses


class Jump(NamedTuple):
    """A value of tau, with the counts whose intervals start there and those whose intervals end there."""

    tau: Endpoint
    starting: list[int]
    ending: list[int]


class CountSegment(NamedTuple):
    """The open range between two adjacent jumps, and the counts that cover it, as maximal ranges."""

    left: Jump
    right: Jump
    groups: list[range]

    def enclose_coverage(self, family: CountFamily, tau: arb) -> arb:
        """Enclose the probability of `groups`. At a jump, that is a one-sided limit of the coverage."""
        return sum((family.enclose_mass(group, tau) for group in self.groups), ZERO)


def generate_segments(
    problem: CountProblem, counts: range, low: Fraction, high: Fraction
) -> Iterator[CountSegment]:
    """Partition [`low`, `high`] at the endpoints for `counts`. Call it through `compute_to_digits`."""
    intervals = problem.intervals
    first, last = Jump(low, [], []), Jump(high, [], [])
    interior: dict[Fraction | tuple[int, int], Jump] = {}
    for count in counts:
        for index, endpoint in enumerate(intervals.enclose_endpoints(count)):
            if intervals.compare_endpoint(count, index, low) <= 0:
                jump = first
            elif intervals.compare_endpoint(count, index, high) >= 0:
                jump = last
            else:
                tau = _identify_rational(problem, count, index, endpoint)
                key = tau if isinstance(tau, Fraction) else (count, index)
                jump = interior.setdefault(key, Jump(tau, [], []))
            (jump.ending if index else jump.starting).append(count)
    is_exact = all(isinstance(key, Fraction) for key in interior)
    jumps = sorted(interior.values(), key=lambda jump: jump.tau if is_exact else to_ball(jump.tau).mid())  # type: ignore[arg-type,return-value]
    if not (is_exact or all(to_ball(left.tau) < to_ball(right.tau) for left, right in pairwise(jumps))):
        raise InsufficientPrecisionError("two intervals have an endpoint in common, or very nearly")
    covering: set[int] = set()
    for left, right in pairwise([first, *jumps, last]):
        covering.update(left.starting)
        covering.difference_update(left.ending)
        yield CountSegment(left, right, _group_set(covering))


def _identify_rational(problem: CountProblem, count: int, index: int, endpoint: Endpoint) -> Endpoint:
    """Return `endpoint` exactly if it is a simple rational, since two intervals may have that in common."""
    if isinstance(endpoint, Fraction) or ctx.prec < EXACT_FROM_BITS:
        return endpoint
    rational = Fraction(float(endpoint)).limit_denominator(_MAX_DENOMINATOR)
    return endpoint if problem.intervals.compare_endpoint(count, index, rational) else rational


def _group_set(counts: set[int]) -> list[range]:
    hull = range(min(counts, default=0), max(counts, default=0) + 1)
    return [hull] if len(hull) == len(counts) else group_counts(sorted(counts))


def sample_segments(problem: CountProblem, low: Fraction, high: Fraction) -> list[list[tuple[float, float]]]:
    """Return points (tau, coverage) on each segment of [`low`, `high`], including its one-sided limits."""
    samples: list[list[tuple[float, float]]] = []

    def collect_samples() -> list[arb]:
        samples.clear()
        for segment in generate_segments(problem, problem.select_counts(low, high), low, high):
            left, right = to_ball(segment.left.tau), to_ball(segment.right.tau)
            step_count = max(ceil(float((right - left) / to_arb(high - low)) * _PLOT_POINT_COUNT), 1)
            taus = [
                left,
                *(left + (right - left) * step / step_count for step in range(1, step_count)),
                right,
            ]
            samples.append(
                [(float(tau), float(segment.enclose_coverage(problem.family, tau))) for tau in taus]
            )
        return []

    compute_to_digits(collect_samples, _PLOT_DIGITS, SPARE_BITS)
    return samples
