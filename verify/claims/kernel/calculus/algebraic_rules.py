"""Rules of algebra and logic. Each returns a theorem about `term` on `region`, or raises RuleError."""

from collections.abc import Sequence
from functools import reduce

from verify.claims.kernel.calculus.enclosures import BITS, enclose_range, get_constant_sign
from verify.claims.kernel.calculus.operations import (
    apply_function,
    is_zero,
    resolve_absolute_value,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import (
    ANY_SIGN,
    NEGATIVE,
    NO_SIGN,
    NONNEGATIVE,
    POSITIVE,
    ZERO_SIGN,
    Region,
    Signs,
    add_signs,
    multiply_signs,
)
from verify.claims.kernel.calculus.terms import (
    Atom,
    Kind,
    RuleError,
    Term,
    add_terms,
    exp,
    factor_term,
    log,
)
from verify.claims.kernel.calculus.theorems import Premises, SignProver, SignTheorem
from verify.mathematics.functions import FunctionDeclaration
from verify.mathematics.precision import arb_precision


def apply_enclosure(region: Region, term: Term) -> SignTheorem:
    """Return what the conditions, the signs of the atoms and interval arithmetic show directly."""
    signs = region.get_assumed_signs(term) & region.get_monomial_signs(term)
    if NO_SIGN in region.conditions.values():
        signs = NO_SIGN
    elif not term.variables and (sign := get_constant_sign(term)) is not None:
        signs &= {sign}
    elif len(signs) > 1:
        with arb_precision(BITS):
            interval = enclose_range(term, region.ranges)
        low = interval.low
        high = interval.high
        excluded = {-1: low >= 0, 0: low > 0 or high < 0, 1: high <= 0}
        signs = frozenset(sign for sign in signs if not excluded[sign])
    return Premises()._seal_theorem(region, term, signs)


def apply_normal_form(region: Region, term: Term) -> SignTheorem:
    """Prove that `term` is 0, because its normal form is."""
    if not is_zero(term):
        raise RuleError("the normal form is not 0")
    return Premises()._seal_theorem(region, term, ZERO_SIGN)


def apply_rewriting(
    prover: SignProver, region: Region, term: Term, signs: Signs, rewritten: Term
) -> SignTheorem:
    """Prove `signs` for another form of the same function."""
    premises = Premises(prover)
    if not is_zero(term - rewritten):
        raise RuleError("the two forms differ")
    premises.require_defined(region, rewritten, term)
    return premises._seal_theorem(region, term, premises.require_sign(region, rewritten, signs))


def apply_factorization(
    prover: SignProver, region: Region, term: Term, factor_signs: Sequence[Signs]
) -> SignTheorem:
    """Multiply the signs of the factors of `term`, in the order of `factor`."""
    premises = Premises(prover)
    coefficient, factors = factor_term(term)
    product = frozenset({(coefficient > 0) - (coefficient < 0)})
    for (base, count), signs in zip(factors, factor_signs, strict=True):
        proved = ANY_SIGN if signs == ANY_SIGN else premises.require_sign(region, base, signs)
        product = multiply_signs(product, [sign ** abs(count) for sign in proved if sign or count > 0])
    reason = (
        "the difference of the sides is {difference:factored}" if len(factors) > 1 and len(term) > 1 else ""
    )
    return premises._seal_theorem(region, term, product, reason, {"difference": term})


def apply_scaling(
    prover: SignProver, region: Region, term: Term, signs: Signs, multiplier: Term
) -> SignTheorem:
    """Multiply `term` by a positive `multiplier`."""
    premises = Premises(prover)
    premises.require_defined(region, multiplier, term)
    premises.require_sign(region, multiplier, POSITIVE)
    proved = premises.require_sign(region, term * multiplier, signs)
    return premises._seal_theorem(
        region, term, proved, "multiplying the difference by {m}", {"m": multiplier}
    )


def apply_sum(
    prover: SignProver, region: Region, term: Term, summands: Sequence[tuple[Term, Signs]]
) -> SignTheorem:
    """Add the signs of `summands`."""
    premises = Premises(prover)
    if add_terms(summand for summand, _ in summands) != term:
        raise RuleError("the summands do not add up to the term")
    for summand, _ in summands:
        premises.require_defined(region, summand, term)
    total = reduce(add_signs, [premises.require_sign(region, *summand) for summand in summands], ZERO_SIGN)
    return premises._seal_theorem(region, term, total, "term by term")


def apply_cases(
    prover: SignProver, region: Region, term: Term, signs: Signs, selector: Term, cases: Sequence[Signs]
) -> SignTheorem:
    """Prove `signs` for each of `cases`, which cover the signs that `selector` can have."""
    premises = Premises(prover)
    if not region.get_assumed_signs(selector) <= {*case for case in cases}:
        raise RuleError("the cases are not exhaustive")
    premises.require_defined(region, selector, term)
    proved = frozenset(
        {*premises.require_sign(region.assume_sign(selector, case), term, signs) for case in cases}
    )
    return premises._seal_theorem(
        region, term, proved, "by cases on the sign of {selector}", {"selector": selector}
    )


def apply_weakening(
    prover: SignProver,
    region: Region,
    term: Term,
    signs: Signs,
    discarded: Sequence[Term],
    eliminated: Sequence[Atom],
) -> SignTheorem:
    """Prove `signs` on a larger region: without some conditions, and with some variables eliminated."""
    premises = Premises(prover)
    larger = reduce(Region.eliminate_variable, eliminated, region.discard_conditions(discarded))
    return premises._seal_theorem(region, term, premises.require_sign(larger, term, signs))


def apply_contradiction(prover: SignProver, region: Region, term: Term, condition: Term) -> SignTheorem:
    """Prove that `region` is empty, because its other conditions refute that on `condition`."""
    premises = Premises(prover)
    premises.require_sign(
        region.discard_conditions([condition]), condition, ANY_SIGN - region.conditions[condition]
    )
    return premises._seal_theorem(region, term, NO_SIGN)


def apply_equation(
    prover: SignProver, region: Region, term: Term, signs: Signs, variable: Atom
) -> SignTheorem:
    """Substitute the value that an equation of `region` gives to `variable`."""
    premises = Premises(prover)
    for bound in region.get_bounds(variable):
        if bound.signs == ZERO_SIGN:
            values = {variable: bound.value}
            proved = premises.require_sign(
                region.substitute_variables(values), substitute_atoms(term, values), signs
            )
            return premises._seal_theorem(region, term, proved)
    raise RuleError("no equation determines the variable")


def apply_change_of_variable(
    prover: SignProver,
    region: Region,
    term: Term,
    signs: Signs,
    variable: Atom,
    parameter: Atom,
    definition: Term,
    value: Term,
) -> SignTheorem:
    """Name `definition` as the new variable `parameter`, in which the old `variable` is `value`."""
    premises = Premises(prover)
    if (
        parameter.kind is not Kind.VARIABLE
        or parameter in region.variables | term.variables | definition.variables | {variable}
    ):
        raise RuleError("the new variable is not fresh")
    premises.require_defined(region, definition, term)
    # At each old point, the new conditions hold when `parameter` is given the value of `definition`.
    extended = region.assume_sign(parameter.term - definition, ZERO_SIGN)
    premises.require_defined(extended, value)
    premises.require_sign(region, substitute_atoms(value, {parameter: definition}) - variable.term, ZERO_SIGN)
    changed = region.substitute_variables({variable: value})
    for candidate in (POSITIVE, NONNEGATIVE, NEGATIVE):
        if apply_enclosure(region, definition).signs <= candidate:
            changed = changed.assume_sign(parameter.term, candidate)
    proved = premises.require_sign(changed, substitute_atoms(term, {variable: value}), signs)
    return premises._seal_theorem(
        region, term, proved, "substituting {x} = {value}", {"x": variable.term, "value": value}
    )


def apply_absolute_value(
    prover: SignProver, region: Region, term: Term, signs: Signs, atom: Atom, sign: int
) -> SignTheorem:
    """Remove an absolute value whose argument is 0 or has the sign `sign`."""
    premises = Premises(prover)
    if atom.kind is not Kind.ABS or atom not in term.nested_atoms or sign not in (-1, 1):
        raise RuleError("the atom is not an absolute value in the term")
    premises.require_sign(region, atom.argument * sign, NONNEGATIVE)
    return premises._seal_theorem(
        region, term, premises.require_sign(region, resolve_absolute_value(term, atom, sign), signs)
    )


def apply_logarithm(
    prover: SignProver, region: Region, term: Term, signs: Signs, minuend: Term
) -> SignTheorem:
    """For positive a and b, a - b has the sign of log(a) - log(b)."""
    premises = Premises(prover)
    premises.require_defined(region, minuend, term)
    premises.require_sign(region, minuend, POSITIVE)
    premises.require_sign(region, minuend - term, POSITIVE)
    proved = premises.require_sign(region, log(minuend) - log(minuend - term), signs)
    return premises._seal_theorem(region, term, proved, "taking logarithms")


def apply_monotone_function(
    prover: SignProver, region: Region, term: Term, signs: Signs, minuend: Term, cdf: Atom
) -> SignTheorem:
    """For an increasing F, a - b has the sign of F(a) - F(b). F is the function of the atom `cdf`."""
    premises = Premises(prover)
    function = cdf.kind
    parameters = cdf.arguments[:-1]
    if not isinstance(function, FunctionDeclaration) or not function.direction:
        raise RuleError("the function is not monotone")
    for argument in (minuend, minuend - term):
        premises.require_defined(region, Atom(function, *parameters, argument).term, term)
    difference = apply_function(function, *parameters, minuend) - apply_function(
        function, *parameters, minuend - term
    )
    proved = premises.require_sign(region, difference * function.direction, signs)
    return premises._seal_theorem(region, term, proved, "applying a monotone function to both sides")


def apply_exponential(prover: SignProver, region: Region, term: Term, signs: Signs) -> SignTheorem:
    """A number a has the sign of exp(a) - 1."""
    premises = Premises(prover)
    return premises._seal_theorem(
        region, term, premises.require_sign(region, exp(term) - 1, signs), "exponentiating"
    )
