"""A family, a spending function and alpha, with the properties that select a method for their coverage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from verify.errors import InputError
from verify.mathematics.numbers import (
    FloatArray,
    NumberLike,
    format_rational,
    parse_probability,
    parse_rational,
)
from verify.models import catalog
from verify.models.catalog import FamilyLike
from verify.models.counts import CountFamily
from verify.models.distributions import cauchy, student_t
from verify.models.families import Family
from verify.statistics.counts.problem import CountProblem
from verify.statistics.counts.user_intervals import IntervalsLike
from verify.statistics.credible_sets.components import has_known_shape
from verify.statistics.credible_sets.hpd import enclose_mode
from verify.statistics.intervals.arrays.dispatch import build_endpoint_function
from verify.statistics.intervals.endpoints import get_interval_verdict
from verify.statistics.intervals.spending import SpendingFunction, SpendingLike, parse_spending, parse_tau_max
from verify.verdict import Verdict

type AnyProblem = CoverageProblem | CountProblem
type Endpoints = Callable[[FloatArray], tuple[FloatArray, FloatArray]]  # l and u at each t, for a2 = 1


@dataclass(frozen=True)
class CoverageProblem:
    """The interval procedure whose coverage is computed.

    Attributes
    ----------
    family : Family
        The sampling model.
    spending : SpendingFunction
        The spending function. Its ``text`` is its name or its expression.
    alpha : Fraction
        One minus the credibility.
    tau_max : Fraction or None
        The upper bound on tau, if there is one.

    Examples
    --------
    >>> import verify
    >>> verify.coverage_curve("location(normal)", [1], alpha=0.05).problem.alpha
    Fraction(1, 20)
    """

    family: Family
    spending: SpendingFunction
    alpha: Fraction
    tau_max: Fraction | None = None

    @classmethod
    def parse(
        cls, family: FamilyLike, spending: SpendingLike, alpha: NumberLike, tau_max: NumberLike | None = None
    ) -> Self:
        function = parse_spending(spending)
        return cls(
            catalog.family(family), function, parse_probability(alpha), parse_tau_max(tau_max, function)
        )

    def parse_tau(self, value: NumberLike) -> Fraction:
        """Return `value` as an exact rational, or raise InputError if it is outside the bounds."""
        tau = parse_tau(value)
        if self.tau_max is not None and tau > self.tau_max:
            raise InputError(
                f"tau must be at most tau_max = {format_rational(self.tau_max)}, "
                f"but is {format_rational(tau)}."
            )
        return tau

    def replace_hpd(self) -> Self:
        """Replace `hpd` by an equivalent formula, if there is one, whose coverage is faster to compute."""
        if self.spending.formula is not None:
            return self
        pivot = self.family.pivot
        mode = enclose_mode(pivot)  # raises unless the pivot is unimodal
        if pivot.centre is not None:
            return replace(self, spending=parse_spending("equal-tails"))
        if has_known_shape(pivot) and mode >= pivot.ball_functions.enclose_support()[1]:  # it is increasing
            return replace(self, spending=parse_spending("0"))
        return self

    @property
    def verdict(self) -> Verdict:
        """The rigour of the coverage, where it is computed in Arb by a rigorous method."""
        return get_interval_verdict(self.family.pivot, self.spending)

    @property
    def is_named_student(self) -> bool:
        """Whether `enclose_student_coverage` applies."""
        is_student = self.family.kind == "student" and self.tau_max is None
        return is_student and self.spending.is_named and self.spending.formula is not None

    @property
    def student_df(self) -> Fraction | None:
        """The degrees of freedom if the pivot has Student's t distribution, which is 1 for Cauchy's."""
        pivot = self.family.pivot
        if pivot.law is student_t.LAW:
            return pivot.values[0]
        return Fraction(1) if pivot.law is cauchy.LAW else None

    @property
    def is_concave(self) -> bool:
        """Whether ConcaveMissEvaluator applies, for a constant a2."""
        if not self.spending.is_named or self.spending.formula is None or self.tau_max is not None:
            return False
        is_admissible = self.spending.text != "posterior-equal-tails"
        return self.family.pivot.log_concave or (is_admissible and self.student_df is not None)

    @property
    def supports_double_hpd(self) -> bool:
        """Whether HpdCoverage applies."""
        return self.spending.formula is None and self.family.standard_error is None and self.tau_max is None

    @property
    def has_minimum(self) -> bool:
        """Whether `compute_minimum` supports the problem."""
        return self.tau_max is None or self.family.standard_error is None

    @property
    def has_breakpoint(self) -> bool:
        """Whether the spending function changes its formula at some t."""
        return self.spending.formula is None or len(self.spending.cases) > 1

    def build_endpoints(self) -> Endpoints:
        """Return l and u as a function of t. It caches an interpolant, so reuse it between calls."""
        return build_endpoint_function(self.family, self.spending, self.alpha, self.tau_max)


def parse_problem(
    family: FamilyLike,
    spending: SpendingLike | None,
    alpha: NumberLike | None,
    tau_max: NumberLike | None = None,
    intervals: IntervalsLike | None = None,
    tau_range: Sequence[NumberLike] | None = None,
) -> AnyProblem:
    """Parse the arguments that the coverage functions share. None selects the default `spending`."""
    model = catalog.family(family)
    if alpha is None and intervals is None:
        raise InputError("Give alpha (--alpha), which is one minus the credibility, such as 0.05.")
    if isinstance(model, CountFamily):
        return CountProblem.parse(model, spending, alpha, tau_max, intervals, tau_range)
    if intervals is not None or tau_range is not None or alpha is None:
        subject = "Your own intervals need" if tau_range is None else "A minimum over a range of tau needs"
        raise InputError(f"{subject} a family of counts, such as binomial_count(40), but got {model}.")
    return CoverageProblem.parse(
        model, model.default_spending if spending is None else spending, alpha, tau_max
    )


def parse_tau(value: NumberLike) -> Fraction:
    """Return `value` as an exact rational, or raise InputError if it is negative."""
    tau = parse_rational(value, "tau")
    if tau < 0:
        raise InputError(
            f"tau is the distance above the bound, so it must be 0 or more, but is {format_rational(tau)}."
        )
    return tau
