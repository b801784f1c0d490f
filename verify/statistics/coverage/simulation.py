"""Coverage by simulation: draw data, form intervals, count hits. It is independent of the other methods."""

from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb
from scipy import special
lazy from scipy.optimize.elementwise import find_root

from verify import limits
from verify.errors import InputError, UndecidedError
from verify.mathematics.numbers import FloatArray, NumberLike, validate_integer
from verify.mathematics.quadrature.lazy_interpolant import LazyInterpolant
from verify.models.catalog import FamilyLike
from verify.models.distribution import Distribution
from verify.models.families import Family
from verify.models.tabulated import uses_quadrature
from verify.parallel import map_tasks
from verify.statistics.counts.pointwise import simulate_count_hits
from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.user_intervals import IntervalsLike
from verify.statistics.coverage.problem import AnyProblem, parse_problem
from verify.statistics.intervals.arrays.direct import TOLERANCE
from verify.statistics.intervals.arrays.dispatch import compute_double_endpoints
from verify.statistics.intervals.spending import SpendingLike

CONFIDENCE = 0.99
_BLOCK_SIZE = 250_000  # draws per task and per random stream, so that the result does not depend on `jobs`
_MAX_SAMPLE_SIZE = 30  # above this, a normal sample is drawn through its mean and variance


@dataclass(frozen=True)
class Simulation:
    """A Monte Carlo estimate of the coverage, as `verify.simulate_coverage` returns it.

    Attributes
    ----------
    hits : int
        The number of simulated intervals that contain tau.
    draws : int
        The number of simulated intervals.
    seed : int
        The seed that reproduces the result.
    lower, upper : float
        The 99% Clopper-Pearson confidence interval for the coverage.
    value : float
        The estimate, `hits` / `draws`.

    Examples
    --------
    >>> import verify
    >>> simulation = verify.simulate_coverage("location(normal)", 3, alpha=0.05, draws=1000)
    >>> simulation.lower < simulation.value < simulation.upper
    True
    """

    hits: int
    draws: int
    seed: int
    lower: float
    upper: float

    @property
    def value(self) -> float:
        return self.hits / self.draws


def simulate_coverage(
    family: FamilyLike,
    tau: NumberLike,
    *,
    alpha: NumberLike | None = None,
    spending: SpendingLike | None = None,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    draws: int = 100_000,
    seed: int = 0,
    jobs: int = 1,
    executor: Executor | None = None,
) -> Simulation:
    """Estimate the coverage as the fraction of simulated credible intervals that contain `tau`.

    Parameters
    ----------
    family : str or Family
        The sampling model, such as ``"location(normal)"``, ``"scale(gamma(2))"`` or ``"student(5)"``.
    tau : number or str
        The true parameter, as its distance above the bound; at least 0. Its unit is a2 if that is constant,
        the true standard error for ``student``, and sigma for ``normal_quantile``.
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
    draws : int, default 100000
        The number of data sets to simulate.
    seed : int, default 0
        The seed of the random number generator.
    jobs : int, default 1
        The number of worker processes. The result does not depend on it.
    executor : concurrent.futures.Executor, optional
        An executor to run the tasks on, in place of new processes.

    Returns
    -------
    Simulation
        The estimate ``value``, the count ``hits``, and the 99% confidence limits ``lower`` and ``upper``.

    Raises
    ------
    InputError
        If an argument is invalid, or `tau` exceeds 1e9.
    UndecidedError
        If too many endpoints are within rounding error of `tau`.

    Examples
    --------
    >>> import verify
    >>> simulation = verify.simulate_coverage("location(normal)", 3, alpha=0.05, draws=10_000)
    >>> simulation.lower < verify.coverage("location(normal)", 3, alpha=0.05).value < simulation.upper
    True
    """
    problem = parse_problem(family, spending, alpha, tau_max, intervals)
    exact_tau = problem.parse_tau(tau)
    draws = validate_integer(draws, "draws", 1, limits.MAX_DRAWS)
    seed = validate_integer(seed, "seed", 0, 2**64)
    if exact_tau > 10**9:
        raise InputError("Simulation in doubles is limited to tau up to 1e9; use the exact coverage instead.")
    if callable(intervals):  # it may not be picklable
        jobs = 1
        executor = None
    blocks = [
        (index, min(_BLOCK_SIZE, draws - start)) for index, start in enumerate(range(0, draws, _BLOCK_SIZE))
    ]
    hits = sum(map_tasks(partial(_count_hits, problem, exact_tau, seed), blocks, jobs, executor))
    tail_mass = (1 - CONFIDENCE) / 2
    misses = draws - hits
    lower = special.betaincinv(hits, misses + 1, tail_mass) if hits else 0
    upper = special.betaincinv(hits + 1, misses, 1 - tail_mass) if misses else 1
    return Simulation(hits, draws, seed, float(lower), float(upper))


def _count_hits(problem: AnyProblem, exact_tau: Fraction, seed: int, block: tuple[int, int]) -> int:
    index, size = block
    generator = np.random.default_rng([seed, index])
    if isinstance(problem, CountProblem):
        return simulate_count_hits(problem, exact_tau, generator, size)
    tau = float(exact_tau)
    with np.errstate(all="ignore"):
        a1, a2 = _draw_statistics(problem.family, tau, generator, size)
        if problem.tau_max is None:
            lower, upper = (a2 * endpoint for endpoint in problem.build_endpoints()(a1 / a2))
        else:
            lower, upper = map(
                np.asarray,
                compute_double_endpoints(
                    problem.family, problem.spending, problem.alpha, a1, a2, problem.tau_max
                ),
            )
        bound = float(problem.tau_max or 0)  # an endpoint on it is exact
        ambiguous_count = sum(
            np.count_nonzero((np.abs(endpoint - tau) < TOLERANCE * tau) & (endpoint != bound))
            for endpoint in (lower, upper)
        )
    if ambiguous_count > 1 + size / 10_000:
        raise UndecidedError(
            "So many simulated intervals end within rounding of tau that doubles cannot count the hits; "
            "use the exact coverage instead."
        )
    return int(np.count_nonzero((lower <= tau) & (tau <= upper)))


def _draw_statistics(
    family: Family, tau: float, generator: np.random.Generator, size: int
) -> tuple[FloatArray, FloatArray | float]:
    """Draw a1 and a2 from the sampling model, without using its pivot."""
    if family.base is not None:
        transform = _compute_quantiles if family.kind == "location" else _compute_log_quantiles
        return tau + transform(family.base, generator.random(size)), 1
    standard_error = family.standard_error
    assert standard_error is not None
    n = float(standard_error.df + 1)
    if n <= _MAX_SAMPLE_SIZE and n.is_integer():
        sample = generator.standard_normal((size, int(n)))
        mean = sample.mean(axis=1)
        sd = sample.std(axis=1, ddof=1)
    else:
        mean = generator.standard_normal(size) / n**0.5
        sd = np.sqrt(generator.chisquare(n - 1, size) / (n - 1))
    if family.kind == "student":  # tau is in units of the true standard error, 1 / sqrt(n)
        return tau + mean * n**0.5, sd
    return tau - float(standard_error.shift) + mean, sd


def _compute_quantiles(distribution: Distribution, uniforms: FloatArray) -> FloatArray:
    functions = distribution.double_functions
    if uses_quadrature(distribution):  # each exact quantile is a root of an integral
        # Without a noise level, a quantile near an endpoint at 0 keeps its relative accuracy.
        noise = 1e-10 * np.ptp(functions.ppf(np.array([0.25, 0.75]))) if functions.unbounded else 0.0
        quantile = LazyInterpolant(
            lambda z: np.asarray(functions.ppf(special.expit(z))), np.arange(-40.0, 41, 4), noise
        )
        return quantile(special.logit(uniforms))
    if distribution.law.ppf is not None:
        return np.asarray(functions.ppf(uniforms))

    bracket = functions.ppf(uniforms.min() / 2), functions.isf((1 - uniforms.max()) / 2)
    return find_root(lambda x, w: functions.cdf(x) - w, bracket, args=(uniforms,)).x


def _compute_log_quantiles(distribution: Distribution, uniforms: FloatArray) -> FloatArray:
    logarithms = np.log(_compute_quantiles(distribution, uniforms))
    # With a small shape parameter, a significant fraction of the quantiles underflows or overflows.
    for index in np.flatnonzero(~(np.abs(logarithms) < 690)):
        functions = distribution.apply_negative_log().double_functions
        logarithms[index] = -float(functions.compute_quantile_to_digits("isf", arb(uniforms[index]), 15))
    return logarithms
