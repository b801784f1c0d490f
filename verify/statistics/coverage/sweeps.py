"""Coverage along a range of tau, and minima across settings, on any number of workers."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, product, zip_longest
from math import ceil
from typing import cast

import mpmath

from verify import limits
from verify.errors import InputError, format_value
from verify.mathematics.numbers import NumberLike, parse_rational, validate_plain_numbers
from verify.models.catalog import FamilyLike
from verify.parallel import map_tasks
from verify.statistics.counts.minimum import choose_tau_range
from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.user_intervals import IntervalsLike
from verify.statistics.coverage.budget import BUDGET, validate_budget
from verify.statistics.coverage.length import compute_expected_lengths
from verify.statistics.coverage.minimum import (
    Minimum,
    compute_minimum,
    compute_tau_scales,
)
from verify.statistics.coverage.pointwise import Coverage, compute_coverages
from verify.statistics.coverage.problem import AnyProblem, CoverageProblem, parse_problem, parse_tau
from verify.statistics.intervals.spending import SpendingLike

_DEFAULT_POINT_COUNT = 101
_MIN_TASK_SIZE = 50  # the points of a task share an interpolant, so tasks must not depend on `jobs`
_MAX_TASK_COUNT = 64  # enough to balance the workers, with negligible serialization overhead


@dataclass(frozen=True)
class CoverageCurve:
    """The coverage at several values of tau, as `verify.coverage_curve` returns it.

    Attributes
    ----------
    problem : CoverageProblem or CountProblem
        The ``family``, ``spending`` and ``alpha``.
    points : tuple of Coverage
        The result at each tau, with its ``digits`` and ``verdict``.
    lengths : tuple of float or mpmath.mpf, or None
        The expected length at each tau, if it was requested.
    taus, values : list of float
        The values of tau, and the coverage at each.

    Examples
    --------
    >>> import verify
    >>> verify.coverage_curve("location(normal)", [0, 3], alpha=0.05).taus
    [0.0, 3.0]
    """

    problem: AnyProblem
    points: tuple[Coverage, ...]
    lengths: tuple[float | mpmath.mpf, ...] | None = None

    @property
    def taus(self) -> list[float]:
        return [float(point.tau) for point in self.points]

    @property
    def values(self) -> list[float]:
        return [float(point) for point in self.points]


def coverage_curve(
    family: FamilyLike,
    taus: Iterable[NumberLike],
    *,
    alpha: NumberLike | None = None,
    spending: SpendingLike | None = None,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    digits: int | None = None,
    length: bool = False,
    budget: int = BUDGET,
    jobs: int = 1,
    executor: Executor | None = None,
) -> CoverageCurve:
    """Compute the coverage, and optionally the expected length, at each of `taus`.

    Parameters
    ----------
    family : str or Family
        The sampling model, such as ``"location(normal)"``, ``"scale(gamma(2))"`` or ``"student(5)"``.
    taus : iterable of numbers or str
        The true values of the parameter, each at least 0.
    alpha : number or str
        One minus the credibility, strictly between 0 and 1: 0.05 gives a 95% interval.
    spending : str or sympy.Expr, default "equal-tails", or "hpd" for a family of counts
        The spending function, which is the posterior mass above the interval: ``equal-tails``,
        ``band-lower``, ``band-upper``, ``posterior-equal-tails``, ``upper-limit``, ``hpd``, or an
        expression in alpha, t = a1 / a2 and p = G(-t), where G is the cdf of the pivot.
    tau_max : number or str, optional
        An upper bound on tau, in the same unit. The paper's bound on the coverage then does not apply.
    intervals : callable, str or Path, optional
        For a family of counts, your own intervals: a function from a count to (lower, upper), or the
        path of a table with the columns count, lower and upper. `alpha` is then optional.
    digits : int, optional
        The number of significant digits, for an mpmath value. By default the value is a float.
    length : bool, default False
        Whether to compute the expected length too. It has `digits` digits, or 6 by default.
    budget : int, default 10000
        Scales the limit on the work, from 1 to 10**7. Increase it if the digits are not reached.
    jobs : int, default 1
        The number of worker processes. The result does not depend on it.
    executor : concurrent.futures.Executor, optional
        An executor to run the tasks on, in place of new processes.

    Returns
    -------
    CoverageCurve
        ``taus`` and ``values`` are lists of floats, ``points`` has the full result at each tau, and
        ``lengths`` has the expected lengths. `plot_coverage` draws it.

    Raises
    ------
    InputError
        If an argument is invalid, or `taus` is empty or longer than the limit on rows.
    UndecidedError
        If a coverage or a length cannot be determined within the limits of precision.

    Examples
    --------
    >>> import verify
    >>> curve = verify.coverage_curve("location(normal)", [0, 1, 3], alpha=0.05)
    >>> [round(value, 4) for value in curve.values]
    [0.9524, 0.9735, 0.9298]
    """
    problem = parse_problem(family, spending, alpha, tau_max, intervals)
    exact_taus = [problem.parse_tau(tau) for tau in _ensure_list(taus, "taus")]
    if not 0 < len(exact_taus) <= limits.MAX_ROWS:
        raise InputError(
            f"A curve takes from 1 to {limits.MAX_ROWS:,} values of tau, but got {len(exact_taus):,}."
        )
    if callable(intervals):  # it may not be picklable
        jobs = 1
        executor = None
    task_size = max(ceil(len(exact_taus) / _MAX_TASK_COUNT), _MIN_TASK_SIZE)
    tasks = [exact_taus[start : start + task_size] for start in range(0, len(exact_taus), task_size)]
    rows = chain.from_iterable(
        map_tasks(
            partial(_compute_rows, problem, digits, length, validate_budget(budget)), tasks, jobs, executor
        )
    )
    points, lengths = zip(*rows, strict=True)
    return CoverageCurve(problem, points, lengths if length else None)


def _compute_rows(
    problem: AnyProblem, digits: int | None, length: bool, budget: int, taus: list[Fraction]
) -> list[tuple[Coverage, float | mpmath.mpf | None]]:
    return list(
        zip_longest(
            compute_coverages(problem, taus, digits, budget),
            compute_expected_lengths(problem, taus, digits, budget) if length else (),
        )
    )


def minimum_table(
    families: Iterable[FamilyLike],
    alphas: Iterable[NumberLike | None] = (None,),
    spendings: Iterable[SpendingLike | None] = (None,),
    *,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    tau_range: Sequence[NumberLike] | None = None,
    digits: int | None = None,
    budget: int = BUDGET,
    jobs: int = 1,
    executor: Executor | None = None,
) -> dict[AnyProblem, Minimum]:
    """Compute `minimum_coverage` for every combination of family, alpha and spending function.

    Parameters
    ----------
    families : iterable of str or Family
        The sampling models, such as ``"location(normal)"``.
    alphas : iterable of numbers or str
        The values of one minus the credibility, each strictly between 0 and 1.
    spendings : iterable of str or sympy.Expr, optional
        The spending functions, as names or as expressions in alpha, p and t. By default, each family's own.
    tau_max : number or str, optional
        An upper bound on tau, in the same unit. The paper's bound on the coverage then does not apply.
    intervals : callable, str or Path, optional
        For a family of counts, your own intervals: a function from a count to (lower, upper), or the
        path of a table with the columns count, lower and upper. `alpha` is then optional.
    tau_range : pair of numbers, optional
        For a family of counts, the range of tau on which to minimise.
    digits : int, optional
        The number of significant digits of each infimum. By default its bounds are at most 1e-8 apart.
    budget : int, default 10000
        The maximum number of ranges of tau to bound, from 1 to 10**7. Increase it if the verdict is
        ``undecided``.
    jobs : int, default 1
        The number of worker processes. The result does not depend on it.
    executor : concurrent.futures.Executor, optional
        An executor to run the tasks on, in place of new processes.

    Returns
    -------
    dict of CoverageProblem to Minimum
        The minimum for each combination. A key has the attributes ``family``, ``alpha`` and ``spending``.

    Raises
    ------
    InputError
        If an argument is invalid, or a spending function takes a value outside [0, alpha].
    UndecidedError
        If a coverage cannot be evaluated within the limits of precision.

    Examples
    --------
    >>> import verify
    >>> for problem, minimum in verify.minimum_table(["location(normal)"], [0.05, 0.1]).items():
    ...     print(problem.alpha, minimum.texts(3))
    1/20 ('0.927', '0.928')
    1/10 ('0.859', '0.860')
    """
    settings = product(
        _ensure_list(families, "families"),
        _ensure_list(alphas, "alphas"),
        _ensure_list(spendings, "spendings"),
    )
    problems = [
        parse_problem(family, spending, alpha, tau_max, intervals, tau_range)
        for family, alpha, spending in settings
    ]
    if callable(intervals):  # it may not be picklable
        jobs = 1
        executor = None
    search = partial(compute_minimum, budget=validate_budget(budget), digits=digits)
    return dict(zip(problems, map_tasks(search, problems, jobs, executor), strict=True))


def parse_tau_range(text: str) -> list[Fraction]:
    """Parse one tau, or an evenly spaced grid written `FROM:TO` or `FROM:TO:POINTS`.

    >>> [float(tau) for tau in parse_tau_range("0:1:3")]
    [0.0, 0.5, 1.0]
    """
    first, *rest = text.split(":")
    if not rest:
        return [parse_tau(first)]
    start = parse_tau(first)
    stop = parse_tau(rest[0])
    point_count = parse_rational(rest[-1], "POINTS") if rest[1:] else _DEFAULT_POINT_COUNT
    if (
        len(rest) > 2
        or start >= stop
        or point_count.denominator != 1
        or not 2 <= point_count <= limits.MAX_ROWS
    ):
        raise InputError(
            f"Cannot read the range {format_value(text)}; write FROM:TO or FROM:TO:POINTS, with FROM below "
            f"TO and from 2 to {limits.MAX_ROWS:,} points."
        )
    return [start + (stop - start) * Fraction(step, int(point_count) - 1) for step in range(int(point_count))]


def choose_tau_grid(problems: Sequence[AnyProblem]) -> list[Fraction]:
    """Return a grid of tau from 0 to `tau_max`, or else to about twice the largest breakpoint."""
    if tau_max := problems[0].tau_max:
        return [tau_max * Fraction(step, 200) for step in range(201)]
    pivot_problems = [problem for problem in problems if isinstance(problem, CoverageProblem)]
    if ranges := [choose_tau_range(problem) for problem in problems if isinstance(problem, CountProblem)]:
        return [min(high for _, high in ranges) * Fraction(step, 200) for step in range(201)]
    max_breakpoint = max(float(compute_tau_scales(problem).breakpoint) for problem in pivot_problems)
    return parse_tau_range(f"0:{2 * max_breakpoint:.1g}:201")


def _ensure_list[Item](values: Iterable[Item], name: str) -> list[Item]:
    """Return `values` as a list. A string or a scalar becomes its only item."""
    validate_plain_numbers(values, name)
    is_iterable = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if is_iterable and getattr(values, "ndim", None) != 0 else [cast("Item", values)]
