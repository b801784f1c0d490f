"""The value of an integral over an open interval, from an antiderivative or from Euler's integrals."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from fractions import Fraction
from typing import NamedTuple, Protocol

import sympy
from flint import arb

from verify.claims.kernel.calculus.analytic_rules import find_end_value, require_analytic
from verify.claims.kernel.calculus.antiderivatives import declare_antiderivative
from verify.claims.kernel.calculus.limits import Approach, find_limit
from verify.claims.kernel.calculus.operations import (
    COS,
    PLACEHOLDER_VARIABLE,
    SIN,
    Antiderivative,
    apply_function,
    collect_powers,
    differentiate_term,
    is_zero,
    split_linear,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import NONZERO, POSITIVE, ZERO_SIGN, Region, Signs
from verify.claims.kernel.calculus.terms import (
    ONE,
    ZERO,
    Atom,
    RuleError,
    Term,
    add_terms,
    cancel_fraction,
    exp,
    log,
    to_term,
)
from verify.claims.kernel.calculus.theorems import Premises, SignProver, UnprovedConditionError
from verify.mathematics import nodes
from verify.mathematics.functions import FUNCTIONS

_TAIL_START = 64  # past it, an integrand that is below exp(-z/2) in size is bounded, not integrated


class CalculusSearch(SignProver, Protocol):
    """A search that also makes proposals. The kernel checks each."""

    def propose_antiderivative(self, region: Region, term: Term, variable: Atom) -> Term | None:
        """Return a term whose derivative in `variable` may be `term`."""

    def limit_effort(self) -> AbstractContextManager[None]:
        """Return a context in which the goals are optional, so that the search gives up early."""

    def note_sides(self, left: Term, right: Term) -> None:
        """Take the hint that a coming goal is the difference of these sides."""

    def propose_roots(self, term: Term, variable: Atom) -> list[Term]:
        """Return values of `variable` at which `term` may change sign."""


class NonexistenceError(RuleError):
    """A derivative, limit or integral does not exist at any point of `region`."""

    def __init__(self, region: Region, reason: str) -> None:
        super().__init__(reason)
        self.region = region


class IntegrationRange(NamedTuple):
    """`variable` runs from `lower` to `upper`, with `lower` < `upper`. None is an infinite end."""

    variable: Atom
    lower: Term | None
    upper: Term | None

    @property
    def approaches(self) -> tuple[Approach, Approach]:
        return Approach(self.variable, self.lower, -1), Approach(self.variable, self.upper, 1)

    def extend_region(self, region: Region) -> Region:
        """Return `region` with the variable inside the range."""
        for variable, point, side in self.approaches:
            if point is not None:
                region = region.assume_sign(point - variable.term, frozenset({side}))
        return region


def require_antiderivative(
    premises: Premises, interior: Region, integrand: Term, variable: Atom, candidate: Term
) -> None:
    """Require that `candidate` is analytic in `variable` on `interior`, with derivative `integrand`."""
    premises.require_defined(interior, candidate, integrand)
    require_analytic(premises, interior, candidate, variable)
    premises.require_sign(interior, differentiate_term(candidate, variable) - integrand, ZERO_SIGN)


def apply_fundamental_theorem(
    premises: Premises, region: Region, integrand: Term, limits: IntegrationRange, antiderivative: Term
) -> Term:
    """Return the integral of `integrand`, which must be defined inside the range."""
    require_antiderivative(premises, limits.extend_region(region), integrand, limits.variable, antiderivative)
    values = []
    for approach in limits.approaches:
        value, _ = find_end_value(premises, region, antiderivative, approach)
        if value is None:
            raise NonexistenceError(region, "the integral diverges")
        values.append(value)
    for approach in limits.approaches:
        # An integrand that does not oscillate has one sign near the end, so convergence is absolute.
        if is_oscillating(premises, region, integrand, approach):
            require_integrable(premises, region, integrand, approach)
    return values[1] - values[0]


def is_oscillating(premises: Premises, region: Region, term: Term, approach: Approach) -> bool:
    """Return whether `term` has a sine or cosine whose argument is unbounded along `approach`."""
    return any(isinstance(atom.kind, Antiderivative) for atom in term.nested_atoms) or any(
        find_limit(premises, region, atom.argument, approach).value is None
        for atom in term.nested_atoms
        if atom.kind in (SIN, COS) and approach.variable in atom.variables
    )


def require_integrable(premises: Premises, region: Region, integrand: Term, approach: Approach) -> None:
    """Require absolute convergence at one end, by comparison with a power of the distance to it."""
    variable, point, _ = approach
    weight = (
        variable.term ** Fraction(17, 16) if point is None else (variable.term - point) ** Fraction(15, 16)
    )
    if find_limit(premises, region, integrand * weight, approach).value is None:
        raise RuleError("the integral was not shown to converge absolutely")


def apply_euler_integrals(
    premises: Premises, region: Region, integrand: Term, limits: IntegrationRange
) -> Term:
    """Return an integral over (0, oo) or (0, 1) whose summands define gamma or beta functions."""
    if limits.lower != ZERO or limits.upper not in (None, ONE):
        raise RuleError("no antiderivative was found")
    integrate = _integrate_gamma_kernel if limits.upper is None else _integrate_beta_kernel
    require_analytic(premises, limits.extend_region(region), integrand, limits.variable)
    return add_terms(
        integrate(premises, region, summand, limits.variable) for summand in integrand.get_summands()
    )


def _get_logarithmic_derivative(summand: Term, variable: Atom, weight: Term) -> dict[int | Fraction, Term]:
    """Return the coefficients of the polynomial r in `variable` for which `weight` * f' = r * f."""
    derivative = weight * differentiate_term(summand, variable)
    ratio = cancel_fraction(derivative / summand)
    groups = collect_powers(ratio, variable)
    if any(variable in value.variables for value in groups.values()) or not is_zero(
        derivative - ratio * summand
    ):
        raise RuleError("no antiderivative was found")
    return groups


def _apply_log_gamma(premises: Premises, region: Region, argument: Term) -> Term:
    premises.require_defined(region, argument)
    premises.require_sign(region, argument, POSITIVE)
    return apply_function(FUNCTIONS[nodes.LogGamma], argument)


def _integrate_gamma_kernel(premises: Premises, region: Region, summand: Term, variable: Atom) -> Term:
    """Integrate c * z**p * exp(-rate * z**m) over (0, oo)."""
    groups = _get_logarithmic_derivative(summand, variable, variable.term)
    power = groups.pop(0, ZERO)
    if len(groups) != 1:
        raise RuleError("no antiderivative was found")
    ((degree, coefficient),) = groups.items()
    rate = -coefficient / degree
    shape = (power + 1) / degree
    premises.require_defined(region, rate)
    premises.require_sign(region, rate, POSITIVE)
    scale = substitute_atoms(summand, {variable: ONE}) / max(degree, -degree)
    return scale * exp(rate + _apply_log_gamma(premises, region, shape) - shape * log(rate))


def _integrate_beta_kernel(premises: Premises, region: Region, summand: Term, variable: Atom) -> Term:
    """Integrate c * z**(a - 1) * (1 - z)**(b - 1) over (0, 1)."""
    groups = _get_logarithmic_derivative(summand, variable, variable.term * (1 - variable.term))
    if groups.keys() - {0, 1}:
        raise RuleError("no antiderivative was found")
    a = groups.get(0, ZERO) + 1
    b = 2 - a - groups.get(1, ZERO)
    first, second, total = (_apply_log_gamma(premises, region, argument) for argument in (a, b, a + b))
    scale = substitute_atoms(summand, {variable: to_term(Fraction(1, 2))})
    return scale * exp((a + b - 2) * log(to_term(2)) + first + second - total)


def require_convergence(
    premises: Premises, region: Region, integrand: Term, limits: IntegrationRange
) -> None:
    """Require that the integral converges absolutely."""
    require_analytic(premises, limits.extend_region(region), integrand, limits.variable)
    for approach in limits.approaches:
        require_integrable(premises, region, integrand, approach)


def name_antiderivative(
    premises: Premises, integrand: Term, variable: Atom, is_positive: bool, is_tail: bool
) -> Antiderivative:
    """Declare the antiderivative of a function of `variable` alone, on the line or its positive half.

    If `is_tail`, it is the one that tends to 0 at infinity.
    """
    if integrand.variables - {variable}:
        raise RuleError("no antiderivative was found")
    hull = Region([(variable.term, POSITIVE)] if is_positive else [])
    require_analytic(premises, hull, integrand, variable)
    tail = None
    if is_tail:
        require_integrable(premises, Region(), integrand, Approach(variable, None, 1))
        far = hull.assume_sign(variable.term - _TAIL_START, POSITIVE)
        if all(
            premises.try_prove(far, exp(-variable.term / 2) + integrand * sign, POSITIVE) for sign in (1, -1)
        ):
            tail = _TAIL_START, arb(0, (2 * arb(-_TAIL_START // 2).exp()).upper())
    start = sympy.oo if is_tail else sympy.Integer(is_positive)
    body = substitute_atoms(integrand, {variable: PLACEHOLDER_VARIABLE.term})
    return declare_antiderivative(body, sympy.S.Zero if is_positive else -sympy.oo, start, tail)


class UnevaluatedIntegral(NamedTuple):
    """A convergent integral, for whose value a variable stands."""

    integrand: Term
    limits: IntegrationRange


def apply_integral_comparison(
    premises: Premises,
    region: Region,
    term: Term,
    signs: Signs,
    integrals: Mapping[Atom, UnevaluatedIntegral],
) -> None:
    """Require `signs` of a linear combination of integrals over one range, by comparing the integrands."""
    names = sorted(term.variables & integrals.keys())
    if not names or signs == NONZERO or region.variables & integrals.keys():
        raise UnprovedConditionError
    variable, lower, upper = limits = integrals[names[0]].limits
    combined = ZERO
    remainder = term
    for name in names:
        integrand, other = integrals[name]
        parts = split_linear(remainder, name)
        if parts is None or parts[0].variables & integrals.keys() or other[1:] != limits[1:]:
            raise RuleError("the integrals do not combine into one")
        combined += parts[0] * substitute_atoms(integrand, {other.variable: variable.term})
        remainder = parts[1]
    if lower is not None and upper is not None:
        combined += remainder / (upper - lower)
    else:
        premises.require_sign(region, remainder, signs | ZERO_SIGN)
    premises.require_sign(limits.extend_region(region), combined, signs)
