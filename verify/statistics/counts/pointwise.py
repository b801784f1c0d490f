"""The coverage and the expected length at one tau, as sums over counts, and the simulated coverage."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from fractions import Fraction

import mpmath
import numpy as np
from flint import arb, ctx

from verify.mathematics.arithmetic.balls import INFINITY, ZERO, to_arb
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.precision import InsufficientPrecisionError, compute_to_digits, digits_to_bits
from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.user_intervals import UserIntervals
from verify.statistics.intervals.counts import to_ball

SPARE_BITS = 600  # each increase in precision also adds counts to a sum
_DOUBLE_DIGITS = 15
_MIN_TABLE_DIGITS = 6


def group_counts(counts: Iterable[int]) -> list[range]:
    """Group increasing `counts` into maximal ranges.

    >>> group_counts([0, 1, 3])
    [range(0, 2), range(3, 4)]
    """
    groups: list[range] = []
    for count in counts:
        start = groups.pop().start if groups and groups[-1].stop == count else count
        groups.append(range(start, count + 1))
    return groups


def enclose_coverage(problem: CountProblem, tau: Fraction) -> arb:
    """Enclose the coverage at `tau`. Call it through `compute_to_digits`."""
    family = problem.family
    intervals = problem.intervals
    point = to_arb(tau)
    if not intervals.is_monotone:
        counts = problem.select_counts(tau, tau)
        groups = group_counts(count for count in counts if problem.is_covered(count, tau))
        masses = (family.enclose_mass(group, point) for group in groups)
        return sum(masses, problem.enclose_omitted_mass(counts, point))
    counts = range(family.estimate_probable_counts(float(tau), float(tau), ctx.prec).stop)
    start = bisect_left(counts, 0, key=lambda count: intervals.compare_endpoint(count, 1, tau))
    stop = bisect_right(counts, 0, key=lambda count: intervals.compare_endpoint(count, 0, tau))
    mass = family.enclose_mass(counts[start:stop], point)
    # No larger count covers tau if a lower endpoint exceeds it, or if it is the bound of the prior.
    if stop < len(counts) or tau == problem.tau_max:
        return mass
    return mass + problem.enclose_omitted_mass(counts, point)


def compute_count_coverage(
    problem: CountProblem, tau: Fraction, digits: int | None
) -> tuple[mpmath.mpf, int]:
    """Return the certified coverage and its digits: `digits`, or by default up to 15."""
    shown_digits = digits or _DOUBLE_DIGITS
    is_truncated_table = problem.intervals.last_count is not None and not problem.family.trial_count

    def enclose_value() -> list[arb]:
        nonlocal shown_digits
        value = enclose_coverage(problem, tau)
        if is_truncated_table:
            omitted = problem.enclose_omitted_mass(problem.select_counts(tau, tau), to_arb(tau))
            while omitted.upper() * 2 ** (digits_to_bits(shown_digits) + 2) > value.upper():
                shown_digits -= 1
                if shown_digits < (digits or _MIN_TABLE_DIGITS):
                    raise problem.make_short_table_error(tau)
        if not (value.is_zero() or value.rel_accuracy_bits() >= digits_to_bits(shown_digits)):
            raise InsufficientPrecisionError("the coverage is 0 or nearly 0")
        values.append(value)
        return []

    values: list[arb] = []
    compute_to_digits(enclose_value, shown_digits, SPARE_BITS)
    return to_mpf(values[0]), shown_digits


def compute_count_length(problem: CountProblem, tau: Fraction, digits: int) -> mpmath.mpf:
    """Return the expected length. It is not certified, since it omits counts of negligible probability."""
    intervals = problem.intervals
    if intervals.last_count is not None:
        compute_count_coverage(problem, tau, digits + 2)  # raises if the table is too short

    def enclose_length() -> list[arb]:
        total = ZERO
        for count in problem.select_counts(tau, tau):
            mass = problem.family.enclose_mass(range(count, count + 1), to_arb(tau))
            if isinstance(intervals, UserIntervals) and intervals.has_infinite_endpoint(count) and mass != 0:
                infinite_counts.append(count)
            lower, upper = map(to_ball, intervals.enclose_endpoints(count))
            total += mass * (upper - lower)
        return [total]

    infinite_counts: list[int] = []
    (length,) = compute_to_digits(enclose_length, digits, SPARE_BITS)
    return to_mpf(INFINITY if infinite_counts else length)


def simulate_count_hits(
    problem: CountProblem, tau: Fraction, generator: np.random.Generator, size: int
) -> int:
    """Draw `size` counts, and return how many of their intervals contain `tau`."""
    family = problem.family
    if family.trial_count:
        draws = generator.binomial(family.trial_count, float(tau), size)
    else:
        draws = generator.poisson(float(tau + family.background), size)
    counts, frequencies = np.unique_counts(draws)

    def count_hits() -> list[arb]:
        return [arb(int(frequencies[[problem.is_covered(count, tau) for count in counts.tolist()]].sum()))]

    return int(float(compute_to_digits(count_hits, _DOUBLE_DIGITS, SPARE_BITS)[0]))
