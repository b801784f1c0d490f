"""Attempts by calculus: monotonicity, concavity, bisection, and series for the ends of a range."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import inf
from typing import NamedTuple

from flint import arb

from verify.claims.kernel.calculus import analytic_rules as rules
from verify.claims.kernel.calculus.algebraic_rules import apply_enclosure
from verify.claims.kernel.calculus.bisection import (
    UnverifiedBoxError,
    apply_bisection,
    apply_taylor_remainder,
    find_coefficient_sign,
)
from verify.claims.kernel.calculus.enclosures import (
    BITS,
    enclose_range,
    enclose_taylor_coefficients,
    enclose_term,
)
from verify.claims.kernel.calculus.limits import Approach, UnknownSignError
from verify.claims.kernel.calculus.operations import (
    COS,
    SIN,
    collect_powers,
    differentiate_term,
    divide_term,
    split_linear,
)
from verify.claims.kernel.calculus.regions import NONZERO, POSITIVE, Region
from verify.claims.kernel.calculus.terms import (
    ONE,
    Atom,
    Kind,
    RuleError,
    Term,
    factor_term,
    to_fraction,
    to_term,
)
from verify.claims.kernel.calculus.theorems import SignTheorem
from verify.claims.tactics.calculus.goals import Attempt, Attempts, Goal, SearchState
from verify.claims.tactics.calculus.simplification import (
    create_fresh_variable,
    find_linear_selector,
    get_nonlinear_conditions,
    is_algebraic,
    split_cases,
)
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.precision import arb_precision

# How far each kind of atom is from algebra. A function that differentiation never removes costs most.
_ATOM_COSTS = {Kind.VARIABLE: 0, Kind.ABS: 1, Kind.BASE: 3, Kind.EXP: 8, SIN: 8, COS: 8, Kind.LOG: 24}
_FUNCTION_COST = 30
_MAX_DERIVATIVE_MONOMIALS = 250
_MAX_DIVISORS = 6
_BISECTION_COST = 1.5  # of a long one
_BRIEF_BOX_COUNT = 40
_MAX_BOX_COUNT = 2000
_MAX_ZERO_ORDER = 11
_MAX_HALVINGS = 12
_EXPANSION_ORDERS = (0, 1, 2, 4)
_TAIL_STARTS = (2, 8, 32)


class Candidate(NamedTuple):
    """The derivative in `variable` of the term over `divisor`."""

    cost: float
    variable: Atom
    divisor: Term
    derivative: Term


def estimate_cost(term: Term) -> float:
    """Return a measure of how hard the sign of `term` is to prove."""
    total = 0.0
    for base, count in factor_term(term)[1]:
        if count > 0 and count % 2 and not base.is_positive:
            atoms = [atom for atom in base.nested_atoms if atom.variables]
            degree = max(
                sum(abs(float(power)) for atom, power in monomial if atom.variables)
                for monomial, _ in base.items
            )
            cost = sum(_ATOM_COSTS.get(atom.kind, _FUNCTION_COST) for atom in atoms) + len(base) + degree
            total += cost / 4 if len(base) == 1 else cost
    return total


def _iterate_divisors(term: Term, variable: Atom) -> Iterator[Term]:
    """Yield coefficients whose removal lets the derivative drop an atom, or lower its degree."""
    yield ONE
    atoms = [atom for atom in term.atoms if variable in atom.variables]
    for atom in sorted(atoms, key=lambda each: -_ATOM_COSTS.get(each.kind, _FUNCTION_COST)):
        powers = collect_powers(term, atom)
        if atom.kind is Kind.EXP:
            yield atom.term
            yield atom.term * _get_varying_part(powers[1], variable)
            remainder = Term(
                {
                    m: value
                    for m, value in term.items
                    if all(other.kind is not Kind.EXP or variable not in other.variables for other, _ in m)
                }
            )
            yield _get_varying_part(remainder, variable) if remainder else ONE
        elif atom.kind is not Kind.BASE and (atom != variable or max(powers) == 1):
            yield _get_varying_part(powers[max(powers)], variable)
            if atom.kind in (SIN, COS):
                yield atom.term


def _get_varying_part(term: Term, variable: Atom) -> Term:
    product = ONE
    for base, count in factor_term(term)[1]:
        product *= base**count if variable in base.variables else ONE
    return product


def list_candidates(search: SearchState, goal: Goal) -> list[Candidate]:
    """Return the derivatives that are worth trying, simplest first."""
    candidates = []
    for variable in sorted(goal.term.variables):
        for divisor in list(dict.fromkeys(_iterate_divisors(goal.term, variable)))[:_MAX_DIVISORS]:
            with suppress(RuleError):
                divisor *= search.sampler.get_orientation(goal.region, divisor) or 1
                derivative = differentiate_term(divide_term(goal.term, divisor), variable)
                if len(derivative) <= _MAX_DERIVATIVE_MONOMIALS:
                    cost = estimate_cost(derivative) + (divisor != ONE) / 2
                    candidates.append(Candidate(cost, variable, divisor, derivative))
    return sorted(candidates, key=lambda candidate: candidate.cost)


def find_open_selector(goal: Goal) -> Term | None:
    """Return a linear condition that is not a strict inequality, as the rules need open ranges."""
    for variable in sorted(goal.term.variables):
        for bound in goal.region.get_bounds(variable):
            if len(bound.signs) > 1:
                return bound.condition
    return None


def _find_end(
    search: SearchState, region: Region, variable: Atom, side: int
) -> tuple[Term | None, Term | None]:
    """Return the tightest bound on one side, and a term to split on if no bound is always the tightest."""
    end = None
    for bound in region.get_bounds(variable):
        if not bound.limits_side(side):
            continue
        excess = (end - bound.value) * side if end is not None else ONE
        observed = search.sampler.observe_signs(region, excess)
        if observed >= NONZERO:
            return end, excess
        end = bound.value if 1 in observed or end is None else end
    return end, None


def _apply_monotonicity(search: SearchState, goal: Goal, candidate: Candidate, side: int) -> SignTheorem:
    end, selector = _find_end(search, goal.region, candidate.variable, side)
    if selector is None:
        try:
            return rules.apply_monotonicity(
                search, *goal, Approach(candidate.variable, end, side), candidate.divisor
            )
        except UnknownSignError as error:
            if not search.sampler.observe_signs(goal.region, error.coefficient) >= NONZERO:
                raise
            selector = error.coefficient
    return split_cases(search, goal, selector)


def _get_sides(search: SearchState, goal: Goal, candidate: Candidate) -> tuple[int, ...]:
    """Return the ends from which the candidate is seen to move away from 0."""
    observed = search.sampler.observe_signs(goal.region, candidate.derivative)
    if observed >= NONZERO or not search.sampler.observe_signs(goal.region, candidate.divisor) <= POSITIVE:
        return ()
    return (-sum(observed) * goal.orientation,) if sum(observed) else (-1, 1)


def find_linear_elimination(search: SearchState, goal: Goal) -> Attempt | None:
    """Return the move to an end of a variable in which the term is linear. It loses nothing."""
    for variable in sorted(goal.term.variables) if len(goal.term.variables) > 1 and goal.orientation else ():
        if (parts := split_linear(goal.term, variable)) and not get_nonlinear_conditions(goal.region):
            candidate = Candidate(0, variable, ONE, parts[0])
            sides = _get_sides(search, goal, candidate)
            if len(sides) == 1 and estimate_cost(parts[0]) < estimate_cost(goal.term):
                return search.charge_attempt(
                    0.25, partial(_apply_monotonicity, search, goal, candidate, sides[0])
                )
    return None


def generate_derivative_attempts(search: SearchState, goal: Goal, candidates: list[Candidate]) -> Attempts:
    """For each candidate: monotonicity if it has one sign, else concavity, a split at a root, or a cut."""
    current_cost = estimate_cost(goal.term)
    deferred: dict[Term, float] = {}  # selectors, with the cost of splitting on each
    for candidate in candidates:
        cost = (
            0.75
            + min((candidate.cost - candidates[0].cost) / 10, 2)
            + max(candidate.cost - current_cost, 0) / 10
        )
        sides = _get_sides(search, goal, candidate)
        for side in sides:
            yield search.charge_attempt(cost, partial(_apply_monotonicity, search, goal, candidate, side))
        if goal.orientation and not sides and candidate.divisor == ONE:
            yield from (
                search.charge_attempt(cost, each) for each in _generate_concavity(search, goal, candidate)
            )
        selector = find_linear_selector(search, goal.region, candidate.divisor)
        if selector is not None and not is_algebraic(selector):
            cost += 2
        if selector is None and not (sides and goal.orientation):
            selector = find_linear_selector(search, goal.region, candidate.derivative or goal.term)
        if selector is None and not goal.orientation:
            selector = find_linear_selector(
                search, goal.region, candidate.variable.term * (candidate.variable.term - 1)
            )
        if selector is not None and not is_algebraic(selector):
            deferred[selector] = min(cost + 1, deferred.get(selector, inf))
        elif selector is not None and selector not in deferred:
            deferred[selector] = inf
            yield search.charge_attempt(cost - 0.5, partial(split_cases, search, goal, selector))
        needs_cut = selector is None and goal.orientation and len(goal.variables) == 1
        if needs_cut and (cut := _find_cut(search, goal, candidate)) is not None:
            if sides:
                deferred.setdefault(cut, cost + 1.5)
            elif cut not in deferred:
                deferred[cut] = inf
                yield search.charge_attempt(cost, partial(split_cases, search, goal, cut))
    for selector, cost in sorted(deferred.items(), key=lambda item: item[1]):
        if cost < inf:
            yield search.charge_attempt(cost, partial(split_cases, search, goal, selector))


def _generate_concavity(search: SearchState, goal: Goal, candidate: Candidate) -> Attempts:
    curvature = differentiate_term(candidate.derivative, candidate.variable)
    if search.sampler.get_orientation(goal.region, curvature) == -goal.orientation:
        lower, upper = (_find_end(search, goal.region, candidate.variable, side)[0] for side in (-1, 1))
        yield partial(rules.apply_concavity, search, *goal, candidate.variable, lower, upper)


def is_compact(goal: Goal) -> bool:
    """Return whether `goal` is an inequality in one variable that bisection can prove up to both ends."""
    return len(goal.variables) == 1 and bool(goal.orientation) and not find_singular_sides(goal)


def find_singular_sides(goal: Goal) -> list[int]:
    """Return the ends of the one variable that bisection cannot reach: infinite, undefined or zero."""
    (variable,) = goal.variables
    if variable not in goal.region.variables:
        return [-1, 1]
    interval = goal.region.ranges[variable]
    sides = []
    with arb_precision(BITS):
        for side, end in ((-1, interval.low), (1, interval.high)):
            width = arb((1, -60)) * (abs(end) + arb((1, -60)))
            near_end = RealInterval(*(end - side * width, end)[::side])
            if (
                not end.is_finite()
                or enclose_range(goal.term, {variable: near_end}).sign() != goal.orientation
            ):
                sides.append(side)
    return sides


def _find_cut(search: SearchState, goal: Goal, candidate: Candidate) -> Term | None:
    """Return variable - c, such that the candidate is seen to have one sign between c and a singular end."""
    sides = find_singular_sides(goal)
    if not sides:
        return None
    variable = candidate.variable
    side = sides[-1]
    points = search.sampler.get_points(goal.region, goal.variables)[::-side]
    run_length = len(points)
    for term in (candidate.derivative, *(base for base, _ in factor_term(candidate.divisor)[1])):
        signs = search.sampler.get_sign_sequence(goal.region, term)[::-side]
        first = next((sign for sign in signs if sign), 0)
        run_length = min(
            run_length, next((index for index, sign in enumerate(signs) if sign == -first), run_length)
        )
    if run_length < 2:
        return None
    index = min(run_length - 1, len(points) // 2)
    return variable.term - choose_simple_rational(points[index - 1][variable], points[index][variable])


def choose_simple_rational(first: arb, second: arb) -> Fraction:
    """Return a number with few decimal digits between two others."""
    low, high = sorted(to_fraction(end.mid().fmpq()) for end in (first, second))
    middle = (low + high) / 2
    return next(
        value for digits in range(-6, 400) if low <= (value := round(middle, digits)) <= high or digits == 399
    )


def generate_bisections(search: SearchState, goal: Goal, is_brief: bool = False) -> Attempts:
    def run_bisection(box_count: int) -> SignTheorem:
        try:
            return apply_bisection(search, goal.region, goal.term, goal.orientation, box_count)
        except UnverifiedBoxError as error:
            search.suspects.append(
                {variable: to_term(error.center[variable].fmpq()) for variable in goal.variables}
            )
            raise

    yield partial(run_bisection, _BRIEF_BOX_COUNT)
    if not is_brief:
        yield search.charge_attempt(_BISECTION_COST, partial(run_bisection, _MAX_BOX_COUNT))


def generate_touching_attempts(search: SearchState, goal: Goal, min_order: int) -> Attempts:
    """Apply Taylor's theorem at an end where the term has a zero of `min_order` or more, or cut it off."""
    (variable,) = goal.variables
    for side in find_singular_sides(goal):
        if (end := _find_end(search, goal.region, variable, side)[0]) is None:
            continue
        with arb_precision(BITS):
            center = enclose_term(end, {})
            coefficients = enclose_taylor_coefficients(goal.term, variable, center, _MAX_ZERO_ORDER + 1) or []
            order = next((index for index, value in enumerate(coefficients) if not value.contains(0)), 0)
            if order < min_order:
                continue
            interval = goal.region.ranges[variable]
            neighbors = (center - side * arb((1, -index)) for index in range(_MAX_HALVINGS))
            hulls = [
                interval,
                *(
                    RealInterval(center).hull(RealInterval(each))
                    for each in neighbors
                    if interval.low < each < interval.high
                ),
            ]
            hull = next(
                (each for each in hulls if find_coefficient_sign(goal.term, variable, each, order)), None
            )
        if hull is interval:
            yield partial(
                apply_taylor_remainder, search, goal.region, goal.term, Approach(variable, end, side), order
            )
        elif hull is not None:
            far_end = hull.low if side > 0 else hull.high
            cut = choose_simple_rational((center + far_end) / 2, (center + 3 * far_end) / 4)
            yield partial(split_cases, search, goal, variable.term - cut)


def generate_tail_cuts(search: SearchState, goal: Goal, is_blind: bool) -> Attempts:
    """Cut off an infinite end where an enclosure proves the tail or, if `is_blind`, at fixed points."""
    (variable,) = goal.variables
    for side in (1, -1):
        if _find_end(search, goal.region, variable, side)[0] is not None:
            continue
        for start in _TAIL_STARTS:
            selector = variable.term * side - start
            if not search.sampler.observe_signs(goal.region, selector) >= NONZERO:
                continue
            if (
                is_blind
                or apply_enclosure(goal.region.assume_sign(selector, POSITIVE), goal.term).signs <= goal.signs
            ):
                yield search.charge_attempt(
                    is_blind * (0.5 + _TAIL_STARTS.index(start)), partial(split_cases, search, goal, selector)
                )
                if not is_blind:
                    break
        return


def get_series_atoms(term: Term) -> list[Atom]:
    """Return the atoms that differentiation does not remove: the logarithm of gamma and its derivatives."""
    return [atom for atom in term.nested_atoms if atom.variables and getattr(atom.kind, "recurrence", None)]


def generate_expansions(search: SearchState, goal: Goal, atom: Atom) -> Attempts:
    """Replace `atom` by its series where its argument is large, or shift an argument that approaches 0."""
    with arb_precision(BITS):
        interval = enclose_range(atom.argument, goal.region.ranges)
    if not interval.high.is_finite() or len(goal.variables) > 1:
        fraction = create_fresh_variable(goal, "theta")
        for order in _EXPANSION_ORDERS:
            yield search.charge_attempt(
                0.25, partial(rules.apply_expansion, search, *goal, atom, order, 1, fraction)
            )
    if interval.low <= 0 and interval.high.is_finite():
        yield partial(rules.apply_recurrence, search, *goal, atom, 1)
