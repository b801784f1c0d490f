"""The coverage at one tau."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import floor, log10

import mpmath
import numpy as np
from flint import arb

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import ONE, ZERO, to_arb
from verify.mathematics.arithmetic.rounding import format_decimal, to_mpf
from verify.mathematics.latex import escaping
from verify.mathematics.latex.notebook import format_notebook_latex
from verify.mathematics.numbers import NumberLike, format_rational, validate_digits
from verify.models.catalog import FamilyLike
from verify.statistics.counts.pointwise import compute_count_coverage
from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.user_intervals import IntervalsLike
from verify.statistics.coverage import general
from verify.statistics.coverage.budget import BUDGET, compute_within_budget, validate_budget
from verify.statistics.coverage.concave import ConcaveMissEvaluator
from verify.statistics.coverage.hpd import HpdCoverage
from verify.statistics.coverage.multiprecision import estimate_coverage
from verify.statistics.coverage.problem import AnyProblem, CoverageProblem, parse_problem
from verify.statistics.coverage.standard_error import integrate_coverage
from verify.statistics.coverage.student import enclose_student_coverage
from verify.statistics.coverage.two_bounds import integrate_bounded_coverage
from verify.statistics.intervals.spending import SpendingLike
from verify.verdict import Verdict

QUADRATURE_DIGITS = 12
_MAX_DECIMAL_PLACES = 1000  # a smaller coverage may be exactly 0, which ball arithmetic cannot prove
_DOUBLE_DIGITS = 15
_MIN_COVERAGE = (arb(10) ** -_MAX_DECIMAL_PLACES).lower()


@dataclass(frozen=True, repr=False)
class Coverage:
    """The coverage at one tau, as `verify.coverage` returns it. ``float()`` converts it.

    Attributes
    ----------
    tau : Fraction
        The true parameter.
    value : mpmath.mpf or float
        The coverage: an mpmath number if `digits` was requested, and a float otherwise.
    digits : int
        The number of correct significant digits in `value`. It is 0 if the coverage is only known to be
        below 1e-1000.
    verdict : Verdict
        ``certified`` if those digits are proved, or ``checked`` if they rely on an error estimate.

    Examples
    --------
    >>> import verify
    >>> result = verify.coverage("location(normal)", 3, alpha=0.05)
    >>> round(result.value, 6), result.digits, result.verdict
    (0.929781, 15, 'certified')
    """

    tau: Fraction
    value: mpmath.mpf | float
    digits: int
    verdict: Verdict

    def __repr__(self) -> str:
        return f"Coverage(tau={format_rational(self.tau)}, value={self.text()}, {self.verdict})"

    def _repr_latex_(self) -> str:
        tau = escaping.typeset_number(format_rational(self.tau))
        return format_notebook_latex(f"C({tau}) = {escaping.typeset_number(self.text())}", note=self.verdict)

    def __float__(self) -> float:
        return float(self.value)

    def text(self) -> str:
        """Format the coverage as a decimal.

        Returns
        -------
        str
            `value` to `digits` significant digits, or ``0e-1000`` if `digits` is 0.

        Examples
        --------
        >>> import verify
        >>> verify.coverage("location(normal)", 3, alpha=0.05, digits=6).text()
        '0.929781'
        """
        return format_decimal(self.value, self.digits) if self.digits else f"0e-{_MAX_DECIMAL_PLACES}"


def coverage(
    family: FamilyLike,
    tau: NumberLike,
    *,
    alpha: NumberLike | None = None,
    spending: SpendingLike | None = None,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    digits: int | None = None,
    budget: int = BUDGET,
) -> Coverage:
    """Compute the frequentist coverage: the probability that the credible interval contains `tau`.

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
    digits : int, optional
        The number of significant digits, for an mpmath value. By default the value is a float.
    budget : int, default 10000
        Scales the limit on the work, from 1 to 10**7. Increase it if the digits are not reached.

    Returns
    -------
    Coverage
        Its ``value`` has ``digits`` correct significant digits, and its ``verdict`` is ``certified`` or
        ``checked``. Without `digits`, a ``checked`` value may have fewer than 15.

    Raises
    ------
    InputError
        If an argument is invalid, or `spending` takes a value outside [0, `alpha`].
    UndecidedError
        If the digits cannot be determined within `budget` and the limits of precision.

    See Also
    --------
    coverage_curve : The coverage at many values of tau.
    minimum_coverage : The infimum over all tau.

    Examples
    --------
    >>> import verify
    >>> verify.coverage("location(normal)", 3, alpha=0.05, digits=20)
    Coverage(tau=3, value=0.92978093909594772440, certified)
    """
    problem = parse_problem(family, spending, alpha, tau_max, intervals)
    return compute_coverages(problem, [problem.parse_tau(tau)], digits, validate_budget(budget))[0]


def compute_coverages(
    problem: AnyProblem, taus: list[Fraction], digits: int | None, budget: int = BUDGET
) -> list[Coverage]:
    """Use Arb, unless doubles are far faster and give the `digits` requested, or any digit if it is None."""
    if isinstance(problem, CountProblem):
        digits = digits if digits is None else validate_digits(digits)
        results = [
            Coverage(tau, *compute_count_coverage(problem, tau, digits), Verdict.CERTIFIED) for tau in taus
        ]
        return results if digits else [replace(point, value=float(point)) for point in results]
    verdict = problem.verdict
    problem = problem.replace_hpd()
    requested_digits = _DOUBLE_DIGITS if digits is None else validate_digits(digits)
    is_bounded_in_doubles = problem.tau_max is not None and problem.family.standard_error is not None
    max_double_digits = (
        0 if verdict is Verdict.CERTIFIED and problem.supports_double_hpd else QUADRATURE_DIGITS
    )
    uses_doubles = is_bounded_in_doubles or (digits or 0) <= max_double_digits
    estimates = _estimate_in_doubles(problem, taus) if uses_doubles else {}
    results = []
    for tau in taus:
        estimate, error = estimates.get(tau, (0.0, 1.0))
        correct_digits = floor(log10(estimate)) - floor(log10(2 * error)) if estimate > 20 * error else 0
        if correct_digits >= (digits or 1):
            shown_digits = min(requested_digits, correct_digits, QUADRATURE_DIGITS)
            results.append(Coverage(tau, to_mpf(arb(estimate)), shown_digits, Verdict.CHECKED))
        elif is_bounded_in_doubles:
            raise UndecidedError(
                f"With two bounds and a random a2, quadrature gives {correct_digits} of the "
                f"{digits or 1} digits of the coverage; ask for fewer digits."
            )
        else:
            results.append(_compute_in_balls(problem, tau, requested_digits, budget, verdict))
    return results if digits else [replace(point, value=float(point)) for point in results]


def _estimate_in_doubles(
    problem: CoverageProblem, taus: list[Fraction]
) -> dict[Fraction, tuple[float, float]]:
    """Return the coverage and its error at each of `taus` for which there is a method in doubles."""
    points = {tau: float(min(tau, Fraction(10**100))) for tau in taus}
    if problem.supports_double_hpd:
        array = np.array(list(points.values()))
        lower, upper = HpdCoverage(problem.family.pivot, float(problem.alpha)).enclose_coverage(array, array)
        estimates = zip(((lower + upper) / 2).tolist(), ((upper - lower) / 2).tolist(), strict=True)
        return dict(zip(points, estimates, strict=True))
    if not problem.family.standard_error or problem.is_named_student:
        return {}
    if problem.tau_max:
        return {tau: integrate_bounded_coverage(problem, tau) for tau in taus}
    endpoints = problem.build_endpoints()
    return {tau: integrate_coverage(problem, endpoints, point, point) for tau, point in points.items() if tau}


def _compute_in_balls(
    problem: CoverageProblem, tau: Fraction, digits: int, budget: int, verdict: Verdict
) -> Coverage:
    general.check_spending_range(problem, [tau])
    depends_on_a2 = problem.family.standard_error is not None and tau > 0  # at 0, t is -Z

    def enclose_coverage() -> arb:
        if not depends_on_a2:
            if problem.is_concave and tau:
                return ONE - ConcaveMissEvaluator(problem).enclose_point(to_arb(tau))
            return general.enclose_coverage(problem, tau, budget)
        if problem.is_named_student:
            return enclose_student_coverage(problem, to_arb(tau), to_arb(tau), budget)
        return estimate_coverage(problem, to_arb(tau), budget)

    def enclose_unless_negligible() -> list[arb]:
        value = enclose_coverage()
        return [] if not value.is_zero() and value < _MIN_COVERAGE else [value]

    if depends_on_a2 and not problem.is_named_student:
        verdict = Verdict.CHECKED
    enclosures = compute_within_budget(enclose_unless_negligible, digits, "the coverage")
    if not enclosures:
        return Coverage(tau, to_mpf(ZERO), 0, verdict)
    return Coverage(tau, to_mpf(enclosures[0]), digits, verdict)
