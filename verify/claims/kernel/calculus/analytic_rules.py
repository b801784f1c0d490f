"""Rules of calculus. Each returns a theorem about `term` on `region`, or raises RuleError."""

from flint import arb

from verify.claims.kernel.calculus.enclosures import BITS, enclose_term, get_ball_sign
from verify.claims.kernel.calculus.limits import Approach, LimitValue, find_limit
from verify.claims.kernel.calculus.operations import (
    collect_powers,
    differentiate_term,
    divide_term,
    get_expansion,
    shift_argument,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO_SIGN,
    Region,
    Signs,
    add_signs,
    get_domain_conditions,
    multiply_signs,
)
from verify.claims.kernel.calculus.terms import ONE, ZERO, Atom, Kind, RuleError, Term, factor_term
from verify.claims.kernel.calculus.theorems import Premises, SignProver, SignTheorem
from verify.mathematics.precision import arb_precision

_SIGN_DESCRIPTIONS = {
    POSITIVE: "positive",
    NEGATIVE: "negative",
    NONNEGATIVE: "nonnegative",
    NONPOSITIVE: "nonpositive",
}


def get_segment_region(region: Region, approach: Approach) -> Region:
    """Return a region that contains the open segment from each point of `region` to the end of `approach`.

    For fixed values of the other variables, it is an open interval.
    """
    variable, point, side = approach
    conditions = [*region.eliminate_variable(variable).conditions.items()]
    conditions += [
        (variable.term - bound.value, frozenset({side}))
        for bound in region.get_bounds(variable)
        if bound.limits_side(-side)
    ]
    if point is not None:
        conditions.append((variable.term - point, frozenset({-side})))
    return Region(conditions)


def require_analytic(premises: Premises, region: Region, term: Term, variable: Atom) -> None:
    """Require that `term` is analytic in `variable`, given that its parts free of `variable` are defined."""
    for condition in get_domain_conditions(term, is_analytic=True):
        if variable in condition.term.variables:
            premises.require_sign(region, *condition)


def find_end_value(premises: Premises, region: Region, term: Term, approach: Approach) -> LimitValue:
    """Return the limit of `term` along `approach`: by substitution if it is continuous there."""
    variable, point, _ = approach
    if point is not None:
        try:
            for inner, signs in get_domain_conditions(term):
                if variable in inner.variables:
                    premises.require_sign(region, substitute_atoms(inner, {variable: point}), signs)
            return LimitValue(substitute_atoms(term, {variable: point}))
        except RuleError:
            pass
    return find_limit(premises, region, term, approach)


def _require_limit_signs(premises: Premises, region: Region, limit: LimitValue, signs: Signs) -> Signs:
    if limit.value is not None:
        return premises.require_sign(region, limit.value, signs)
    if limit.infinite_sign not in signs:
        raise RuleError("the limit has the wrong sign")
    return frozenset({limit.infinite_sign})


def _require_inside(premises: Premises, region: Region, term: Term, approach: Approach) -> None:
    """Require that the end of `approach` is defined, and strictly on its side of each point of `region`."""
    variable, point, side = approach
    if (
        variable.kind is not Kind.VARIABLE
        or side not in (-1, 1)
        or (point is not None and variable in point.variables)
    ):
        raise RuleError("the end point depends on the variable")
    if point is not None:
        premises.require_defined(region, point, term)
        premises.require_sign(region, point - variable.term, frozenset({side}))


def _has_isolated_zeros(premises: Premises, segment: Region, term: Term, variable: Atom) -> bool:
    """Return whether `term`, which is analytic in `variable` on `segment`, is 0 on no subinterval."""
    if term.variables | segment.variables == {variable}:
        with arb_precision(BITS):
            interval = segment.ranges.get(variable)
            ends = [end for end in ((interval.low, interval.high) if interval else ()) if end.is_finite()]
            for offset in (arb(3) / 7, arb(-3) / 7):
                point = {variable: (ends[0] * 4 + ends[1] * 3) / 7 if len(ends) == 2 else sum(ends, offset)}
                conditions = [*segment.conditions.items(), (term, NONZERO)]
                if all(get_ball_sign(enclose_term(each, point)) in signs for each, signs in conditions):
                    return True  # by the identity theorem
    coefficient, factors = factor_term(term)
    for base, count in factors:
        powers = collect_powers(base, variable)
        is_polynomial = not any(variable in each.variables for each in powers.values())
        if (
            count > 0
            and premises.try_prove(segment, powers[max(powers)] if is_polynomial else base, NONZERO) is None
        ):
            return False
    return bool(coefficient)


def apply_monotonicity(
    prover: SignProver, region: Region, term: Term, signs: Signs, approach: Approach, divisor: Term = ONE
) -> SignTheorem:
    """Compare `term` / `divisor` with its limit at the end of `approach`, by the mean value theorem.

    `divisor` must be positive, and the quotient must move away from 0 as the variable leaves that end.
    """
    premises = Premises(prover)
    variable, point, side = approach
    _require_inside(premises, region, term, approach)
    premises.require_defined(region, divisor, term)
    premises.require_sign(region, divisor, POSITIVE)
    quotient = divide_term(term, divisor)
    # The quotient is defined at the point itself, so it is continuous there from inside the segment.
    segment = get_segment_region(region, approach)
    require_analytic(premises, segment, quotient, variable)
    weak_signs = signs | ZERO_SIGN
    if weak_signs == ANY_SIGN:
        raise RuleError("monotonicity proves one sign")
    end_limit = find_end_value(premises, region, quotient, approach)
    end_signs = _require_limit_signs(premises, region, end_limit, weak_signs)
    derivative = differentiate_term(quotient, variable)
    slope_signs = premises.require_sign(segment, derivative, multiply_signs(weak_signs, [-side]))
    change_signs = multiply_signs(slope_signs, [-side])
    if not add_signs(end_signs, change_signs) <= signs:
        if change_signs == ZERO_SIGN or not _has_isolated_zeros(premises, segment, derivative, variable):
            end_signs = _require_limit_signs(premises, region, end_limit, signs)
        else:
            change_signs -= ZERO_SIGN
    subject = "the difference of the sides" if divisor == ONE else "the difference divided by {divisor}"
    end = ("-oo", "oo")[side > 0] if point is None else "{point}"
    limit = ("-oo", "oo")[1 in end_signs] if end_limit.value is None else "{limit}"
    slope = _SIGN_DESCRIPTIONS.get(slope_signs, "0")
    reason = f"{subject} tends to {limit} as {{x}} tends to {end}"
    reason += f", and its derivative {{derivative:factored}} is {slope}"
    details = {
        "x": variable.term,
        "divisor": divisor,
        "derivative": derivative,
        "point": point or ZERO,
        "limit": end_limit.value or ZERO,
    }
    return premises._seal_theorem(region, term, add_signs(end_signs, change_signs), reason, details)


def apply_concavity(
    prover: SignProver,
    region: Region,
    term: Term,
    signs: Signs,
    variable: Atom,
    lower: Term | None,
    upper: Term | None,
) -> SignTheorem:
    """A concave function that is nonnegative at both ends of an interval is nonnegative between them."""
    premises = Premises(prover)
    if signs - ZERO_SIGN not in (POSITIVE, NEGATIVE):
        raise RuleError("concavity proves one sign")
    oriented = term if 1 in signs else -term
    approaches = Approach(variable, lower, -1), Approach(variable, upper, 1)
    segment = region.eliminate_variable(variable)
    for approach in approaches:
        _require_inside(premises, region, term, approach)
        if approach.point is not None:
            segment = segment.assume_sign(approach.point - variable.term, frozenset({approach.side}))
    require_analytic(premises, segment, term, variable)
    limits = [find_end_value(premises, region, oriented, approach) for approach in approaches]
    end_signs = [_require_limit_signs(premises, region, limit, NONNEGATIVE) for limit in limits]
    curvature = differentiate_term(differentiate_term(oriented, variable), variable)
    is_strict = 0 not in premises.require_sign(segment, curvature, NONPOSITIVE) or end_signs == [
        POSITIVE,
        POSITIVE,
    ]
    if 0 not in signs and not is_strict and not _has_isolated_zeros(premises, segment, curvature, variable):
        for limit in limits:
            _require_limit_signs(premises, region, limit, POSITIVE)
    shape = "concave in {x}, and at least" if 1 in signs else "convex in {x}, and at most"
    reason = f"the difference of the sides is {shape} 0 at both ends of the range"
    return premises._seal_theorem(region, term, signs, reason, {"x": variable.term})


def apply_expansion(
    prover: SignProver,
    region: Region,
    term: Term,
    signs: Signs,
    atom: Atom,
    order: int,
    side: int,
    fraction: Atom,
) -> SignTheorem:
    """Replace `atom` by its enveloping series, in which the new variable `fraction` scales the last term."""
    premises = Premises(prover)
    if (
        atom not in term.nested_atoms
        or fraction.kind is not Kind.VARIABLE
        or fraction in region.variables | term.variables
    ):
        raise RuleError("the new variable is not fresh")
    premises.require_sign(region, atom.argument, NEGATIVE if side < 0 else POSITIVE)
    partial_sum, last = get_expansion(atom, order, side)
    extended = region.assume_sign(fraction.term, POSITIVE).assume_sign(1 - fraction.term, POSITIVE)
    proved = premises.require_sign(
        extended, substitute_atoms(term, {atom: partial_sum + fraction.term * last}), signs
    )
    reason = "by its enveloping series, {f} is {sum} + {fraction}*({last}), with 0 < {fraction} < 1"
    details = {"f": atom.term, "sum": partial_sum, "fraction": fraction.term, "last": last}
    return premises._seal_theorem(region, term, proved, reason, details)


def apply_recurrence(
    prover: SignProver, region: Region, term: Term, signs: Signs, atom: Atom, count: int
) -> SignTheorem:
    """Rewrite `atom` at an argument that is larger by `count`."""
    premises = Premises(prover)
    if atom not in term.nested_atoms:
        raise RuleError("the atom is not in the term")
    shifted = shift_argument(atom, count)
    proved = premises.require_sign(region, substitute_atoms(term, {atom: shifted}), signs)
    return premises._seal_theorem(
        region, term, proved, "because {f} == {shifted}", {"f": atom.term, "shifted": shifted}
    )
