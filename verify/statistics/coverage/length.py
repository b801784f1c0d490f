"""The interval's expected length, by quadrature: in doubles, and in Arb for more digits."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
from flint import arb

from verify.errors import InputError, UndecidedError
from verify.mathematics.arithmetic.estimates import EPSILON
from verify.mathematics.arithmetic.intervals import INTERVALS
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.numbers import Doubles, FloatArray, NumberLike, validate_digits
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.gauss import ArrayFunction, integrate_adaptively
from verify.models.catalog import FamilyLike
from verify.models.distribution import Distribution
from verify.models.tabulated import uses_quadrature
from verify.statistics.counts.pointwise import compute_count_length
from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.user_intervals import IntervalsLike
from verify.statistics.coverage.breakpoints import MAX_T, choose_midpoint, enclose_variables, find_breakpoints
from verify.statistics.coverage.budget import BUDGET, compute_within_budget, validate_budget
from verify.statistics.coverage.multiprecision import estimate_length
from verify.statistics.coverage.problem import AnyProblem, CoverageProblem, Endpoints, parse_problem
from verify.statistics.coverage.standard_error import compute_joint_density, integrate_over_t
from verify.statistics.intervals.spending import SpendingLike

LENGTH_DIGITS = 6
_TOLERANCE = 1e-9
_MAX_TAU = 10**100
_MAX_DEPTH = 600  # minus the logarithm of the smallest tail mass that doubles resolve


def expected_length(
    family: FamilyLike,
    tau: NumberLike,
    *,
    alpha: NumberLike | None = None,
    spending: SpendingLike | None = None,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    digits: int | None = None,
    budget: int = BUDGET,
) -> float | mpmath.mpf:
    """Compute the expected length of the credible interval, by quadrature with an error estimate.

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
        An upper bound on tau, in the same unit.
    intervals : callable, str or Path, optional
        For a family of counts, your own intervals: a function from a count to (lower, upper), or the
        path of a table with the columns count, lower and upper. `alpha` is then optional.
    digits : int, optional
        The number of significant digits, for an mpmath value. By default it is a float with 6.
    budget : int, default 10000
        Scales the limit on the work, from 1 to 10**7. Increase it if the digits are not reached.

    Returns
    -------
    float or mpmath.mpf
        The mean of u - l on the scale of tau, checked to `digits`, or ``inf`` if it diverges.

    Raises
    ------
    InputError
        If an argument is invalid, or `spending` takes a value outside [0, `alpha`].
    UndecidedError
        If the integral neither converges to `digits` within `budget` nor is shown to diverge.

    Examples
    --------
    >>> import verify
    >>> round(verify.expected_length("location(normal)", 30, alpha=0.05), 4)
    3.9199
    >>> verify.expected_length("location(cauchy)", 1, alpha=0.1)
    inf
    """
    problem = parse_problem(family, spending, alpha, tau_max, intervals)
    return compute_expected_lengths(problem, [problem.parse_tau(tau)], digits, validate_budget(budget))[0]


def compute_expected_lengths(
    problem: AnyProblem, taus: list[Fraction], digits: int | None = None, budget: int = BUDGET
) -> list[float | mpmath.mpf]:
    digits = digits if digits is None else validate_digits(digits)
    if isinstance(problem, CountProblem):
        lengths = [compute_count_length(problem, tau, digits or LENGTH_DIGITS) for tau in taus]
        return [length if digits else float(length) for length in lengths]
    problem = problem.replace_hpd()
    if max(taus) > _MAX_TAU:
        raise UndecidedError("The expected length is limited to tau up to 1e100; use a smaller tau.")
    if problem.tau_max and problem.family.standard_error:
        raise InputError(
            f"The expected length with two bounds needs a constant a2, but {problem.family} has a random one."
        )
    length = partial(_compute_length, problem.build_endpoints())
    values = [_compute_expected_length(problem, length, tau, digits or LENGTH_DIGITS, budget) for tau in taus]
    return [to_mpf(value) if digits else float(value) for value in values]


def _compute_expected_length(
    problem: CoverageProblem, length: ArrayFunction, tau: Fraction, digits: int, budget: int
) -> arb:
    """Doubles test the tails for convergence, and may give the digits too."""
    if problem.tau_max is None:  # otherwise the length is bounded
        integrate = (
            _integrate_with_random_a2 if problem.family.standard_error else _integrate_with_constant_a2
        )
        with np.errstate(all="ignore"):
            if _is_infinite(problem, length, float(tau)):
                return arb.pos_inf()
            value, error = integrate(problem, length, float(tau))
        error += 2 * EPSILON * float(tau)  # u - l cancels when both are near tau
        if not error < value * 10.0 ** -(min(digits, LENGTH_DIGITS) + 1) < np.inf:
            raise UndecidedError(
                f"The expected length at tau = {float(tau):g} did not converge, and was not shown to be "
                "infinite; use a less extreme tau, family or spending function."
            )
        if digits <= LENGTH_DIGITS:
            return arb(float(value))
    return compute_within_budget(
        lambda: [estimate_length(problem, tau, budget)], digits, "the expected length"
    )[0]


def _is_infinite(problem: CoverageProblem, length: ArrayFunction, tau: float) -> bool:
    """Whether the interval is unbounded with positive probability, or a tail of Z makes its mean diverge."""
    pivot = problem.family.pivot
    spending = problem.spending
    first, last = pivot.double_functions.support_bounds
    zero_ranges = find_breakpoints(pivot, spending, problem.alpha).zero_ranges
    for low, high in zero_ranges if np.isinf(last) else ():
        # The range was found from rounded tails, so the interval itself confirms it.
        if low < tau - first and np.isinf(
            length(np.array([choose_midpoint(low, min(high, abs(low) * 2 + 1))]))[0]
        ):
            return True
    if problem.family.standard_error:  # the factor S cancels the tails of Z
        return False
    # For a large Z the posterior is a tail of G, whose quantiles are proportional to Z under a power law.
    if np.isinf(last) and _has_infinite_mean(pivot, 1):
        return True
    # An upper limit has l = 0, so its length is about -Z where that is large.
    upper_limit = spending.formula is not None and all(case.remainder == 0 for case in spending.cases)
    return upper_limit and bool(np.isinf(first)) and _has_infinite_mean(pivot, -1)


def _has_infinite_mean(pivot: Distribution, sign: int) -> bool:
    """Whether z^2 g(z) does not decrease in the tail with this `sign`, far beyond the range of parameters."""
    if pivot.log_concave:
        return False
    with arb_precision(256):
        is_exact = pivot.certified and not uses_quadrature(pivot)
        points = [arb(2) ** (step * (100_000 if is_exact else 100)) for step in (1, 2, 3)]
        first, *others = (z * z * pivot.ball_functions.pdf(sign * z) for z in points)
        tolerance = arb(1e-60 if is_exact else 1e-13)
        return first > 0 and all(other > first * (1 - tolerance) for other in others)


def _compute_length(endpoints: Endpoints, t: FloatArray) -> FloatArray:
    lower, upper = endpoints(t)
    return upper - lower


def _integrate_with_random_a2(
    problem: CoverageProblem, length: ArrayFunction, tau: float
) -> tuple[float, float]:
    standard_error = problem.family.standard_error
    assert standard_error is not None

    def compute_integrand(t: FloatArray) -> FloatArray:
        return length(t) * compute_joint_density(standard_error, tau, t, weight=lambda s: s)

    # Quadrature truncates the tails of t, which assumes that the length grows more slowly than they decay.
    for sign in (-1, 1):
        t = sign * (1 + tau) * np.array([1e8, 1e16])
        if _may_approach_zero(problem, *sorted((t[0], sign * MAX_T))):
            near, far = np.abs(t) * compute_integrand(t)
            if not far <= near / 2 < np.inf:
                return np.nan, np.inf
    return integrate_over_t(problem, compute_integrand, tau, _TOLERANCE)


def _may_approach_zero(problem: CoverageProblem, low: float, high: float) -> bool:
    """Whether the spending function may approach 0 for `low` <= t <= `high`."""
    if problem.spending.is_named:
        return False
    with arb_precision(64):
        ranges = enclose_variables(problem.family.pivot, problem.alpha, low, high)
        cases = (case.get_functions(INTERVALS) for case in problem.spending.cases)
        return any(
            condition(*ranges) is not False and not amounts(*ranges)[0].low > 1e-100
            for condition, amounts in cases
        )


def _integrate_with_constant_a2(
    problem: CoverageProblem, length: ArrayFunction, tau: float
) -> tuple[float, float]:
    """Integrate over each half of Z, in the depth y = -log(tail mass). Return the value and its error."""
    functions = problem.family.pivot.double_functions
    total = 0.0
    error = 0.0
    points = np.array(find_breakpoints(problem.family.pivot, problem.spending, problem.alpha).points)
    for quantile, tail, edge in zip(
        (functions.ppf, functions.isf), (functions.cdf, functions.sf), functions.support_bounds, strict=True
    ):

        def compute_integrand(y: FloatArray, quantile: Callable[[Doubles], Doubles] = quantile) -> FloatArray:
            z = np.minimum(quantile(np.exp(-y)), np.nextafter(functions.support_bounds[1], -np.inf))
            return length(tau - z) * np.exp(-y) if np.isfinite(z).all() else np.full(y.shape, np.nan)

        knots = -np.log(np.asarray(tail(tau - points))) if points.size else points
        depth = 30.0
        if np.isinf(edge):
            # The length follows its asymptote only once |Z| is far beyond tau and every breakpoint.
            far = np.copysign(1e9 * (1 + tau + np.abs(points[np.abs(points) < 1e15]).max(initial=0)), edge)
            asymptotic_depth = 20 - float(np.log(tail(far)))
            depth = max(60.0, asymptotic_depth) if asymptotic_depth < _MAX_DEPTH else 60.0
        knots = np.unique(np.clip([0, 2, 5, 12, 30, 60, depth, *knots], np.log(2), depth))
        value, quadrature_error = integrate_adaptively(compute_integrand, knots, _TOLERANCE)
        remainder, remainder_error = _extrapolate_tail(compute_integrand, depth)
        total = total + value + remainder
        error = error + quadrature_error + remainder_error
    return total, error


def _extrapolate_tail(integrand: ArrayFunction, depth: float) -> tuple[float, float]:
    """Return the integral beyond `depth` of a geometric decay, and its error from the spread of the rate."""
    values = integrand(depth - np.array([15.0, 10.0, 5.0, 0.0]))
    if values[-1] == 0:
        return 0.0, 0.0
    rates = -np.diff(np.log(values)) / 5
    if not rates.min() > 1e-12:
        return 0.0, np.inf
    return values[-1] / rates[-1], values[-1] * (1 / (rates.min() - 1e-12) - 1 / rates.max())
