"""Attempts that reduce a goal by algebra: its region, absolute values, factors and logarithms."""

from fractions import Fraction
from functools import partial

from verify.claims.kernel.calculus import algebraic_rules as rules
from verify.claims.kernel.calculus.abstraction import apply_solver
from verify.claims.kernel.calculus.operations import (
    COS,
    SIN,
    align_recurrences,
    apply_function,
    collect_powers,
    expand_angles,
    expand_definitions,
    split_linear,
)
from verify.claims.kernel.calculus.regions import (
    ANY_SIGN,
    NEGATIVE,
    NO_SIGN,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO_SIGN,
    Region,
    get_domain_conditions,
)
from verify.claims.kernel.calculus.terms import (
    ZERO,
    Atom,
    Kind,
    Term,
    add_terms,
    factor_term,
    make_variable,
)
from verify.claims.kernel.calculus.theorems import SignTheorem
from verify.claims.tactics.calculus.goals import Attempts, Goal, SearchState
from verify.claims.tactics.calculus.roots import find_roots
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration

_MAX_SUMMANDS = 100
_ALGEBRAIC_TIMEOUT = 0.3  # seconds for the solver, where it is complete
_ABSTRACT_TIMEOUT = 0.03  # and where it sees functions only through a few facts


def is_transcendental(atom: Atom) -> bool:
    return bool(atom.variables) and atom.kind not in (Kind.VARIABLE, Kind.BASE, Kind.ABS)


def is_algebraic(term: Term) -> bool:
    return not any(map(is_transcendental, term.nested_atoms))


def is_periodic(term: Term) -> bool:
    return any(atom.kind in (SIN, COS) and atom.variables for atom in term.nested_atoms)


def is_difference_of_products(term: Term) -> bool:
    """Return whether logarithms of the two sides of `term` are simpler than the sides."""
    if any(atom.kind is Kind.EXP and not is_algebraic(atom.argument) for atom in term.atoms):
        return True
    return len(term) == 2 and not any(atom.kind is Kind.LOG and atom.variables for atom in term.atoms)


def split_cases(search: SearchState, goal: Goal, selector: Term) -> SignTheorem:
    """Prove `goal` for each sign of `selector`, the cheap case of 0 first."""
    allowed = goal.region.get_assumed_signs(selector)
    return rules.apply_cases(
        search, *goal, selector, [case for case in (ZERO_SIGN, POSITIVE, NEGATIVE) if case <= allowed]
    )


def find_linear_selector(search: SearchState, region: Region, term: Term) -> Term | None:
    """Return variable - root, for a root of `term` inside `region`: if possible, where it changes sign."""
    selectors = [
        (not (count % 2 and search.sampler.observe_signs(region, base) >= NONZERO), variable.term - root)
        for base, count in factor_term(term)[1]
        for variable in sorted(base.variables)
        for root in find_roots(base, variable)
    ]
    for _, selector in sorted(selectors, key=lambda item: (item[0], len(item[1].key))):
        is_inside = (
            search.sampler.observe_signs(region, selector) & region.get_assumed_signs(selector) >= NONZERO
        )
        if is_inside and all(
            search.sampler.get_orientation(region, term) for term, _ in get_domain_conditions(selector)
        ):
            return selector
    return None


def get_nonlinear_conditions(region: Region) -> list[Term]:
    bounds = {bound.condition for variable in region.variables for bound in region.get_bounds(variable)}
    return [term for term in region.conditions if term not in bounds]


def find_determined_variable(region: Region) -> tuple[Atom, Term] | None:
    """Return a variable to which an equation of `region` gives a value, and that value."""
    for variable in sorted(region.variables, reverse=True) if ZERO_SIGN in region.conditions.values() else ():
        for bound in region.get_bounds(variable):
            if bound.signs == ZERO_SIGN:
                return variable, bound.value
    return None


def find_unused_variables(goal: Goal) -> list[Atom]:
    """Return variables that are not in the term, and that can be eliminated without loss."""
    region = goal.region
    unused = []
    for variable in sorted(region.variables - goal.term.variables):
        linear = {bound.condition for bound in region.get_bounds(variable)}
        if all(
            term in linear or len(term.variables) == 1
            for term in region.conditions
            if variable in term.variables
        ):
            unused.append(variable)
            region = region.eliminate_variable(variable)
    return unused


def generate_contradictions(search: SearchState, goal: Goal) -> Attempts:
    """For a region in which no sample was found."""
    yield partial(
        apply_solver,
        search,
        goal.region,
        goal.term,
        NO_SIGN,
        search.solver,
        search.scale_timeout(_ABSTRACT_TIMEOUT),
    )
    for condition in sorted(goal.region.conditions, key=lambda term: -len(term.key))[:3]:
        if not is_algebraic(condition) and search.sampler.get_points(
            goal.region.discard_conditions([condition])
        ):
            yield search.charge_attempt(
                1, partial(rules.apply_contradiction, search, goal.region, goal.term, condition)
            )


def generate_linearizations(search: SearchState, goal: Goal) -> Attempts:
    """Drop the conditions that bound no variable, or first split the region at their roots."""
    nonlinear = get_nonlinear_conditions(goal.region)
    if not nonlinear:
        return
    yield partial(rules.apply_weakening, search, *goal, nonlinear, ())
    for condition in nonlinear:
        if (
            selector := find_linear_selector(search, goal.region.discard_conditions(nonlinear), condition)
        ) is not None:
            yield partial(split_cases, search, goal, selector)
            return


def generate_absolute_value_removals(search: SearchState, goal: Goal, atom: Atom) -> Attempts:
    if not search.sampler.observe_signs(goal.region, atom.argument) >= NONZERO:
        sign = search.sampler.get_orientation(goal.region, atom.argument) or 1
        yield partial(rules.apply_absolute_value, search, *goal, atom, sign)
    if goal.region.get_assumed_signs(atom.argument) >= NONZERO:
        yield partial(rules.apply_cases, search, *goal, atom.argument, [NONNEGATIVE, NEGATIVE])


def generate_rewritings(search: SearchState, goal: Goal) -> Attempts:
    """Align recurrences, and expand angles where that removes atoms or reveals factors."""
    if (aligned := align_recurrences(goal.term)) != goal.term:
        yield partial(rules.apply_rewriting, search, *goal, aligned)
    if not get_quantiles(goal.term) and (expanded := expand_definitions(goal.term)) != goal.term:
        yield partial(rules.apply_rewriting, search, *goal, expanded)
    if any(atom.kind in (SIN, COS) for atom in goal.term.atoms):
        forms = [goal.term, expand_angles(goal.term, SIN), expand_angles(goal.term, COS)]
        if (best := min(forms, key=_measure_trigonometric_form)) != goal.term:
            yield partial(rules.apply_rewriting, search, *goal, best)


def _measure_trigonometric_form(term: Term) -> tuple[int, int]:
    factors = [base for base, _ in factor_term(term)[1]]
    return max((len(base.atoms) for base in factors), default=0), max(map(len, factors), default=0)


def is_irreducible(term: Term) -> bool:
    """Return whether factoring would remove at most an exponential."""
    factors = [
        (base, count)
        for base, count in factor_term(term)[1]
        if len(base) > 1 or base.atoms[0].kind is not Kind.EXP
    ]
    return len(factors) == 1 and factors[0][1] == 1 and len(factors[0][0]) == len(term)


def generate_factorizations(search: SearchState, goal: Goal) -> Attempts:
    region, term, signs = goal
    factors = factor_term(term)[1]
    observed = [search.sampler.observe_signs(region, base) for base, _ in factors]
    if signs == ZERO_SIGN:
        for index, (_, count) in enumerate(factors):
            if count > 0 and observed[index] <= ZERO_SIGN:
                required = [ZERO_SIGN if other == index else ANY_SIGN for other in range(len(factors))]
                yield partial(rules.apply_factorization, search, region, term, required)
        return
    required = []
    mixed = []
    for (base, count), seen in zip(factors, observed, strict=True):
        zero_case = ZERO_SIGN if 0 in signs or count < 0 else NO_SIGN
        if count % 2 == 0 or signs == NONZERO:
            required.append(NONZERO | zero_case)
        elif seen >= NONZERO:
            mixed.append(base)
        else:
            required.append((seen - ZERO_SIGN or POSITIVE) | zero_case)
    if not mixed:
        yield partial(rules.apply_factorization, search, region, term, required)
    for base in sorted(mixed, key=lambda each: len(each.key))[:1]:
        yield partial(split_cases, search, goal, find_linear_selector(search, region, base) or base)


def generate_solver_calls(search: SearchState, goal: Goal) -> Attempts:
    is_complete = all(map(is_algebraic, (goal.term, *goal.region.conditions)))
    yield partial(
        apply_solver,
        search,
        *goal,
        search.solver,
        search.scale_timeout(_ALGEBRAIC_TIMEOUT if is_complete else _ABSTRACT_TIMEOUT),
    )


def generate_sums(search: SearchState, goal: Goal) -> Attempts:
    """Split the term into monomials, or into groups of them by their variables, if each has its sign."""
    groups: dict[frozenset[Atom], list[Term]] = {}
    for summand in goal.term.get_summands():
        groups.setdefault(summand.variables, []).append(summand)
    weak = goal.signs | ZERO_SIGN
    for summands in (list(goal.term.get_summands()), [add_terms(group) for group in groups.values()]):
        if 1 < len(summands) <= _MAX_SUMMANDS and all(
            search.sampler.observe_signs(goal.region, each) <= weak for each in summands
        ):
            for strict_index in range(len(summands)) if 0 not in goal.signs else [-1]:
                parts = [
                    (each, goal.signs if index == strict_index else weak)
                    for index, each in enumerate(summands)
                ]
                yield partial(rules.apply_sum, search, goal.region, goal.term, parts)
            return


def find_minuends(search: SearchState, goal: Goal) -> list[Term]:
    """Return each a for which the term is a - b, with a and b positive products."""
    term = goal.term
    parts = [Term({monomial: value for monomial, value in term.items if value > 0})] if len(term) == 2 else []
    for atom in term.atoms:
        is_function = atom.variables and atom.kind not in (Kind.VARIABLE, Kind.ABS)
        if is_function and len(powers := collect_powers(term, atom)) == 2:
            parts.append(term - powers.get(0, term))
    minuends = []
    for part in parts:
        orientation = search.sampler.get_orientation(goal.region, part)
        if orientation and search.sampler.get_orientation(goal.region, part - term) == orientation:
            minuends.append(part if orientation > 0 else term - part)
    return list(dict.fromkeys(minuends))


def generate_exponentials(search: SearchState, goal: Goal) -> Attempts:
    """Exponentiate a combination of logarithms."""
    varying = [summand for summand in goal.term.get_summands() if summand.variables]
    if varying and all(
        len(each.atoms) == 1 and each.atoms[0].kind is Kind.LOG and split_linear(each, each.atoms[0])
        for each in varying
    ):
        is_elementary = len(varying) == 1 or all(is_algebraic(each.atoms[0].argument) for each in varying)
        if is_elementary and all(abs(each.leading_coefficient).height_bits() <= 4 for each in varying):
            yield partial(rules.apply_exponential, search, *goal)


def generate_conjugates(search: SearchState, goal: Goal) -> Attempts:
    """Remove a square root of a transcendental term, by the difference of two squares."""
    for atom in goal.term.atoms:
        powers = collect_powers(goal.term, atom)
        if (
            Fraction(1, 2) not in powers
            or is_algebraic(atom.term)
            or any(power.denominator > 2 for power in powers)
        ):
            continue
        rational_part = add_terms(
            value * atom.term**power for power, value in powers.items() if power.denominator == 1
        )
        for part in (rational_part, goal.term - rational_part):
            if search.sampler.observe_signs(goal.region, part) >= NONZERO:
                yield search.charge_attempt(
                    1,
                    partial(
                        split_cases, search, goal, find_linear_selector(search, goal.region, part) or part
                    ),
                )
                return
        conjugate = rational_part * 2 - goal.term
        orientation = search.sampler.get_orientation(goal.region, rational_part)
        if orientation == search.sampler.get_orientation(goal.region, goal.term - rational_part):
            weak = goal.signs | ZERO_SIGN
            for first, second in ((goal.signs, weak), (weak, goal.signs)):
                parts = [(rational_part, first), (goal.term - rational_part, second)]
                yield partial(rules.apply_sum, search, goal.region, goal.term, parts)
        else:
            yield search.charge_attempt(
                0.5, partial(rules.apply_scaling, search, *goal, conjugate * orientation)
            )
        return


def get_quantiles(term: Term) -> list[Atom]:
    return [
        atom
        for atom in term.nested_atoms
        if isinstance(atom.kind, FunctionDeclaration)
        and atom.kind.inverse
        and atom.kind.interval[1].is_finite
    ]


def generate_quantile_substitutions(search: SearchState, goal: Goal) -> Attempts:
    """Name a quantile as a new variable, in place of one in which its level is linear; or apply its cdf."""
    quantiles = get_quantiles(goal.term)
    if len({atom.argument for atom in quantiles}) != 1:
        return
    atom = quantiles[0]
    assert isinstance(atom.kind, FunctionDeclaration) and atom.kind.inverse
    parameter = create_fresh_variable(goal, "q")
    cdf = Atom(FUNCTIONS[atom.kind.inverse], *atom.arguments[:-1], parameter.term)
    coefficient = collect_powers(goal.term, atom).get(1, ZERO)
    if coefficient.rational in (1, -1) and (
        len(quantiles) > 1 or not goal.orientation or atom.argument.rational is not None
    ):
        minuend = atom.term if coefficient.rational == 1 else goal.term + atom.term
        yield search.charge_attempt(1, partial(rules.apply_monotone_function, search, *goal, minuend, cdf))
    level = apply_function(FUNCTIONS[atom.kind.inverse], *cdf.arguments)
    for variable in sorted(atom.variables):
        if parts := split_linear(atom.argument, variable):
            value = (level - parts[1]) / parts[0]
            yield search.charge_attempt(
                1,
                partial(rules.apply_change_of_variable, search, *goal, variable, parameter, atom.term, value),
            )


def create_fresh_variable(goal: Goal, name: str) -> Atom:
    names = {variable.name.partition("\0")[0] for variable in goal.variables}
    return make_variable(
        next(each for index in range(len(names) + 1) if (each := f"{name}{index or ''}") not in names)
    )
