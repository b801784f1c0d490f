"""The infimum of the coverage over all tau >= 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import mpmath
from flint import arb

from verify import formulas
from verify.errors import InputError
from verify.mathematics.arithmetic.balls import BALLS, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.rounding import format_decimal, to_mpf
from verify.mathematics.latex.notebook import format_interval_latex, format_notebook_latex
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational, validate_digits
from verify.mathematics.precision import arb_precision, compute_to_digits, digits_to_bits
from verify.models.catalog import FamilyLike
from verify.models.tabulated import uses_quadrature
from verify.statistics.counts.minimum import Side, compute_count_minimum
from verify.statistics.counts.problem import CountProblem, TauRange
from verify.statistics.counts.user_intervals import IntervalsLike
from verify.statistics.coverage.branch_and_bound import (
    MAX_WIDTH,
    MissEvaluator,
    MissSupremum,
    TauScales,
    Tolerances,
    maximize_miss_probability,
)
from verify.statistics.coverage.budget import BUDGET, count_correct_digits, scale_budget, validate_budget
from verify.statistics.coverage.concave import ConcaveMissEvaluator
from verify.statistics.coverage.general import GeneralMissEvaluator, check_spending_range
from verify.statistics.coverage.hpd import minimize_hpd_coverage
from verify.statistics.coverage.problem import AnyProblem, CoverageProblem, parse_problem
from verify.statistics.coverage.standard_error_minimum import StandardErrorMissEvaluator
from verify.statistics.intervals.spending import SpendingLike
from verify.verdict import Verdict

DEFAULT_DIGITS = 10  # shown of each bound; they keep the enclosure within 1e-8
_MIN_COVERAGE = arb(1e-100)  # a smaller minimum may be exactly 0, which the search cannot prove
_POLYNOMIAL_BITS = 48  # lost by an interpolant in the monomial basis


@dataclass(frozen=True, repr=False)
class Minimum:
    """An enclosure of the infimum of the coverage, as `verify.minimum_coverage` returns it.

    Attributes
    ----------
    lower, upper : mpmath.mpf
        Bounds on the infimum, at most 1e-8 apart unless `verdict` is ``undecided``.
    tau : float or mpmath.mpf
        A value of tau whose coverage also lies in [`lower`, `upper`], or ``inf`` if the infimum is
        approached as tau grows. It is an mpmath number if `digits` was requested.
    verdict : Verdict
        ``certified`` if the bounds are proved, ``checked`` if they rely on error estimates, or
        ``undecided`` if the budget was exhausted, in which case they are valid but further apart.
    digits : int or None
        The number of significant digits that the bounds determine, if `digits` was requested. It is
        less than the request only if `verdict` is ``undecided``.
    side : {"left", "right"} or None
        For a family of counts, the infimum is the limit of the coverage at `tau` from this side.
    tau_range : pair of Fraction, or None
        For a family of counts, the range to which the infimum is restricted, if it is.

    Examples
    --------
    >>> import verify
    >>> minimum = verify.minimum_coverage("location(normal)", alpha=0.05)
    >>> round(float(minimum.lower), 6), round(minimum.tau, 3), minimum.verdict
    (0.927381, 3.337, 'certified')
    """

    lower: mpmath.mpf
    upper: mpmath.mpf
    tau: float | mpmath.mpf
    verdict: Verdict
    digits: int | None = None
    side: Side | None = None
    tau_range: TauRange | None = None

    def __repr__(self) -> str:
        side = f" from the {self.side}" if self.side else ""
        return f"Minimum([{', '.join(self.texts())}], tau={float(self.tau):.6g}{side}, {self._format_note()})"

    def _format_note(self) -> str:
        if self.tau_range is None:
            return self.verdict
        return f"{self.verdict} for tau in [{', '.join(map(format_rational, self.tau_range))}]"

    def _repr_latex_(self) -> str:
        return format_notebook_latex(
            rf"\inf_\tau C(\tau) \in {format_interval_latex(*self.texts())}", note=self._format_note()
        )

    def texts(self, digits: int | None = None) -> tuple[str, str]:
        """Format the bounds as decimals, rounded outward.

        Parameters
        ----------
        digits : int, optional
            The number of significant digits. The default is the attribute `digits`, but at least 10.

        Returns
        -------
        tuple of str
            `lower` rounded down, and `upper` rounded up.

        Examples
        --------
        >>> import verify
        >>> verify.minimum_coverage("location(normal)", alpha=0.05).texts(4)
        ('0.9273', '0.9274')
        """
        digits = digits or max(self.digits or 0, DEFAULT_DIGITS)
        return format_decimal(self.lower, digits, -1), format_decimal(self.upper, digits, 1)


def minimum_coverage(
    family: FamilyLike,
    *,
    alpha: NumberLike | None = None,
    spending: SpendingLike | None = None,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    tau_range: Sequence[NumberLike] | None = None,
    digits: int | None = None,
    budget: int = BUDGET,
) -> Minimum:
    """Enclose the infimum of a credible interval's frequentist coverage over all tau >= 0.

    The parameter tau is the distance above the bound, and the coverage is the probability that the
    interval contains the true tau. Branch and bound covers every tau, not only a grid.

    Parameters
    ----------
    family : str or Family
        The sampling model, such as ``"location(normal)"``, ``"scale(gamma(2))"`` or ``"student(5)"``.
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
    tau_range : pair of numbers, optional
        For a family of counts, the range of tau on which to minimise.
    digits : int, optional
        The number of significant digits of the infimum. By default the bounds are at most 1e-8 apart.
    budget : int, default 10000
        The maximum number of ranges of tau to bound, from 1 to 10**7. Increase it if the verdict is
        ``undecided``.

    Returns
    -------
    Minimum
        The infimum lies between its ``lower`` and ``upper`` (mpmath numbers at most 1e-8 apart), and so
        does the coverage at its ``tau``, which is ``inf`` if the infimum is approached as tau grows.
        ``texts(digits)`` formats the bounds, rounded outward. Its ``verdict`` is one of:

        - ``certified``: the bounds are proved in interval arithmetic.
        - ``checked``: they rely on error estimates. This applies to ``normal_quantile``, to ``student``
          with an expression as its spending function, and to a pivot that is not certified.
        - ``undecided``: `budget` was exhausted. The bounds are valid, but further apart.

    Raises
    ------
    InputError
        If an argument is invalid, or `spending` takes a value outside [0, `alpha`].
    UndecidedError
        If the coverage cannot be evaluated within the limits of precision.

    See Also
    --------
    coverage : The coverage at one tau.
    minimum_table : The minimum for several families, values of alpha and spending functions.

    Examples
    --------
    The 95% interval for a nonnegative normal mean covers at least 92.7% of the time:

    >>> import verify
    >>> minimum = verify.minimum_coverage("location(normal)", alpha=0.05)
    >>> minimum.texts(6)
    ('0.927380', '0.927381')
    >>> round(minimum.tau, 3), minimum.verdict
    (3.337, 'certified')

    The spending function ``band-lower`` attains the bound (1 - alpha) / (1 + alpha) = 9/11:

    >>> verify.minimum_coverage("location(normal)", alpha=0.1, spending="band-lower").texts(6)
    ('0.818181', '0.818182')
    """
    problem = parse_problem(family, spending, alpha, tau_max, intervals, tau_range)
    return compute_minimum(problem, validate_budget(budget), digits)


def compute_minimum(problem: AnyProblem, budget: int = BUDGET, digits: int | None = None) -> Minimum:
    """Enclose the minimum within 1e-8, which gives its magnitude, and then to `digits` if it is not None."""
    if not problem.has_minimum:
        raise InputError(
            f"The minimum with two bounds needs a constant a2, but {problem.family} has a random one; "
            "compute a curve with --tau FROM:TO instead."
        )
    digits = digits if digits is None else validate_digits(digits)
    if isinstance(problem, CountProblem):
        return _minimize_count_coverage(problem, budget, digits)
    verdict = problem.verdict
    problem = problem.replace_hpd()
    if problem.family.standard_error and not problem.is_named_student:
        verdict = Verdict.CHECKED
    if problem.supports_double_hpd and not (digits and verdict is Verdict.CERTIFIED):
        verdict = Verdict.CHECKED
        lower, upper, tau, converged = minimize_hpd_coverage(problem, compute_tau_scales(problem), budget)
    else:
        # The strict tolerance is relative to alpha, so that tau is located too.
        lower, upper, tau, converged = _minimize_in_balls(problem, problem.alpha / 10**6, MAX_WIDTH, budget)
    if digits is None:
        return Minimum(to_mpf(lower), to_mpf(upper), float(tau), verdict if converged else Verdict.UNDECIDED)
    while converged and _count_digits(lower, upper, digits) < digits:
        # While `lower` is 0, the magnitude of the minimum is unknown.
        width = parse_rational(to_mpf(lower if lower > 0 else upper), "minimum") / (16 * 10**digits)
        is_last = lower > 0
        finer_lower, finer_upper, finer_tau, converged = _minimize_in_balls(problem, width, width, budget)
        lower = max(lower, finer_lower)
        if finer_upper <= upper:
            upper, tau = finer_upper, finer_tau
        converged = converged and not is_last and upper > _MIN_COVERAGE
    reached = _count_digits(lower, upper, digits)
    return Minimum(
        to_mpf(lower),
        to_mpf(upper),
        to_mpf(tau),
        verdict if reached == digits else Verdict.UNDECIDED,
        reached,
    )


def _minimize_count_coverage(problem: CountProblem, budget: int, digits: int | None) -> Minimum:
    lower, upper, tau, side, tau_range = compute_count_minimum(problem, budget, digits)
    reached = digits and _count_digits(lower, upper, digits)
    verdict = Verdict.CERTIFIED if reached == digits else Verdict.UNDECIDED
    location = to_mpf(tau) if digits else float(tau)
    return Minimum(to_mpf(lower), to_mpf(upper), location, verdict, reached, side, tau_range)


def _count_digits(lower: arb, upper: arb, max_digits: int) -> int:
    with arb_precision(digits_to_bits(max_digits) + 32):
        return max_digits if lower == upper else min(max_digits, count_correct_digits(lower.union(upper)))


def compute_tau_scales(problem: CoverageProblem, digits: int = 14) -> TauScales:
    """Return the scales of tau for `problem`. The minimum is often at the breakpoint, which has `digits`."""
    pivot = problem.family.pivot
    functions = pivot.ball_functions

    def compute_quantile_ranges() -> list[arb]:
        masses = BALLS.evaluate(formulas.threshold, {formulas.alpha: to_arb(problem.alpha)}), arb(0.2501)
        return [functions.isf(mass) - functions.ppf(mass) for mass in masses]

    digits = max(digits - 6, 8) if uses_quadrature(pivot) else digits
    tau, spread = compute_to_digits(compute_quantile_ranges, digits, 4000)
    is_double = digits <= 14 and 1e-300 < tau < 1e300  # so that a reported float is the tau that was examined
    return TauScales(arb(float(tau)) if is_double else tau.mid(), spread.mid())


def _minimize_in_balls(
    problem: CoverageProblem, strict: Fraction, relaxed: Fraction, budget: int
) -> tuple[arb, arb, arb, bool]:
    """Return the bounds on the minimum, a tau, and whether they are within the tolerance `relaxed`."""
    strict = min(strict, relaxed)
    bits = max(64, (relaxed.denominator // relaxed.numerator).bit_length() + 36)
    scales = compute_tau_scales(problem, bits * 3 // 10 - 5)
    exact_breakpoint = parse_rational(to_mpf(scales.breakpoint), "tau")
    check_spending_range(
        problem, [exact_breakpoint * multiple / 4 for multiple in (0, 1, 4, 16, 64, 256, 1024)]
    )
    bits += (problem.alpha.denominator // problem.alpha.numerator).bit_length()
    with arb_precision(bits + (_POLYNOMIAL_BITS if problem.family.standard_error else 0)):
        tolerances = Tolerances(to_arb(strict), to_arb(relaxed))

        def run_search[State](evaluator: MissEvaluator[State], range_count: int) -> MissSupremum:
            return maximize_miss_probability(
                evaluator, problem, scales, tolerances, scale_budget(range_count)
            )

        if problem.family.standard_error:
            tolerances = Tolerances(tolerances.relaxed, tolerances.relaxed)  # an interpolant locates tau
            supremum = run_search(StandardErrorMissEvaluator(problem, tolerances.relaxed), budget)
        elif problem.is_concave:
            supremum = run_search(ConcaveMissEvaluator(problem), budget)
        else:
            supremum = run_search(GeneralMissEvaluator(problem, tolerances.strict), budget)
        lower = (ONE - supremum.upper).lower().max(ZERO)
        upper = (ONE - supremum.lower).upper().min(ONE)
        return lower, upper, supremum.tau, supremum.converged
