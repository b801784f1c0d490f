"""The event that the interval excludes tau, as a condition on w = G(Z), p and t without quantiles."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import sympy

from verify import formulas
from verify.errors import InputError
from verify.formulas import alpha, p, q, r, s, t
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import AllOf, AnyOf, Negation
from verify.models.law import w
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.intervals.spending import (
    SpendingCase,
    SpendingFunction,
    SpendingLike,
    factor_if_small,
    parse_spending,
)

# The posterior's mass below and above the true tau, before it is normalized; the pivot's mass at a
# higher density than that at Z; and Z less the mode.
mass_below, mass_above, level_mass, mode_offset = sympy.symbols("d e h m", real=True)
VARIABLES = (alpha, w, p, t, mass_below, mass_above, level_mass, mode_offset)


def miss_condition(spending: SpendingLike = "equal-tails") -> sympy.Basic:
    """Return the condition under which the interval misses (does not contain) the true tau.

    Parameters
    ----------
    spending : str or sympy.Expr, default "equal-tails"
        The name of a spending function other than ``hpd``, or an expression in alpha, p and t.

    Returns
    -------
    sympy.Basic
        A Boolean expression in alpha, w = G(Z), p = G(Z - tau) and t = tau - Z, where Z is the pivot
        and G is its cdf. It is the same for every G.

    Raises
    ------
    InputError
        If `spending` is invalid or is ``hpd``, which depends on the density.

    Examples
    --------
    >>> import verify
    >>> verify.miss_condition("upper-limit")
    AnyOf(AllOf(1 - w < -alpha*p + alpha))
    """
    spending = parse_spending(spending)
    if spending.formula is None:
        raise InputError("hpd depends on the density, so no condition on G alone says when it misses.")
    return _build_miss_condition(spending)


def build_miss_event(problem: CoverageProblem, tau: Fraction | None = None) -> sympy.Basic:
    """Return the miss condition at `tau`, or at every tau strictly between the bounds if it is None."""
    if problem.spending.formula is not None and problem.tau_max is None:
        build = _build_miss_condition_at_zero if tau == 0 else _build_miss_condition
        return build(problem.spending)
    return _build_miss_condition_in_masses(
        problem.spending, tau == 0, tau is not None and tau == problem.tau_max
    )


@lru_cache(maxsize=64)
def _build_miss_condition_in_masses(spending: SpendingFunction, at_zero: bool, at_max: bool) -> sympy.Basic:
    """Return the miss condition for hpd, and for two bounds. On a bound, one of the two masses is 0."""

    def compare_mass(is_below: bool, share: sympy.Expr) -> sympy.Basic:
        """Return whether the posterior probability on one side of tau is less than `share`."""
        masses = [(mass_below, at_zero), (mass_above, at_max)]
        (mass, is_zero), (other, is_other_zero) = masses if is_below else reversed(masses)
        if share == 0 or is_other_zero:
            return sympy.false
        return _build_less_than(0, share) if is_zero else _build_less_than((1 - share) * mass, share * other)

    total = mass_below + mass_above
    credible_mass = (1 - alpha) * total
    if spending.formula is None:  # the set of higher density runs from Z, across the mode, and may be cut
        is_left = _build_less_than(mode_offset, 0)
        is_far_from_bound = AnyOf(
            AllOf(is_left, compare_mass(True, alpha)), AllOf(Negation(is_left), compare_mass(False, alpha))
        )
        return AllOf(is_far_from_bound, _build_less_than(credible_mass, level_mass))
    if spending.text == "equal-tails":  # it has equal tails under G, unless it slides to a bound
        return AnyOf(
            AllOf(_build_less_than(2 * w, 1 - credible_mass), compare_mass(True, alpha)),
            AllOf(_build_less_than(1 + credible_mass, 2 * w), compare_mass(False, alpha)),
        )
    return _build_case_disjunction(
        spending, lambda case: [compare_mass(True, case.remainder), compare_mass(False, case.spent)]
    )


@lru_cache(maxsize=64)
def _build_miss_condition(spending: SpendingFunction) -> sympy.Basic:
    if spending.is_named:  # the claims in proofs/ show that the case conditions are redundant
        below, above = get_named_levels(spending)
        return AnyOf(
            *(_build_less_than(w, level) for level in below),
            AllOf(*(_build_less_than(1 - w, level) for level in above)),
        )
    return _build_case_disjunction(spending, _build_case_misses)


def _build_case_misses(case: SpendingCase) -> list[sympy.Basic]:
    """Return the conditions for tau > u and, unless l is 0 in `case`, for tau < l."""
    conditions = [_build_less_than(1 - w, _substitute_case(formulas.above_upper, case))]
    if case.remainder != 0:
        conditions.append(_build_less_than(w, _substitute_case(formulas.below_lower, case)))
    return conditions


def get_named_levels(spending: SpendingFunction) -> tuple[list[sympy.Expr], list[sympy.Expr]]:
    """Return the masses below l and above u in each case. For a named function they are affine in p."""
    below = [_substitute_case(formulas.below_lower, case) for case in spending.cases if case.remainder != 0]
    above = [_substitute_case(formulas.above_upper, case) for case in spending.cases]
    below, above = ([sympy.collect(level.expand(), p) for level in levels] for levels in (below, above))
    return below, above


@lru_cache(maxsize=64)
def _build_miss_condition_at_zero(spending: SpendingFunction) -> sympy.Basic:
    """At tau = 0, w equals p, and the interval misses exactly when alpha - s > 0."""
    # Almost surely 0 < p < 1, which an enclosure of p over an unbounded cell cannot prove.
    positive_symbols = {symbol: sympy.Dummy(positive=True) for symbol in (alpha, p, q)}
    return _build_case_disjunction(
        spending,
        lambda case: [
            sympy.true
            if case.remainder.xreplace(positive_symbols).is_positive
            else _build_less_than(0, case.remainder)
        ],
    )


@lru_cache(maxsize=64)
def build_out_of_range_condition(spending: SpendingFunction) -> sympy.Basic:
    return _build_case_disjunction(
        spending, lambda case: [_build_less_than(case.spent, 0), _build_less_than(case.remainder, 0)]
    )


def _build_case_disjunction(
    spending: SpendingFunction, build_events: Callable[[SpendingCase], list[sympy.Basic]]
) -> sympy.Basic:
    disjunction = AnyOf(*(AllOf(case.condition, AnyOf(*build_events(case))) for case in spending.cases))
    return substituted(disjunction, {q: 1 - p})


def _substitute_case(mass: sympy.Expr, case: SpendingCase) -> sympy.Expr:
    return factor_if_small(mass.xreplace({s: case.spent, r: case.remainder}).xreplace({q: 1 - p}).doit())


def _build_less_than(left: sympy.Expr | int, right: sympy.Expr | int) -> sympy.Basic:
    return sympy.Lt(left, right, evaluate=False)
