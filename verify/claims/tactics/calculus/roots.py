"""Exact values of a variable at which a term may be 0. They are only places to split a region."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

from flint import arb

from verify.claims.kernel.calculus.enclosures import BITS, enclose_term
from verify.claims.kernel.calculus.operations import (
    ATAN,
    COS,
    SIN,
    apply_function,
    collect_powers,
    split_linear,
)
from verify.claims.kernel.calculus.terms import (
    ONE,
    PI,
    ZERO,
    Atom,
    Kind,
    RuleError,
    Term,
    cancel_fraction,
    exp,
    factor_term,
    log,
    to_term,
)
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration
from verify.mathematics.precision import arb_precision

_TRIAL_VALUES = (ZERO, ONE, -ONE, to_term(Fraction(1, 2)), to_term(2))
_PROBE_VALUES = (0.371, 0.593, 0.217, 0.829, 0.467)  # for the other variables, when a trial root is tested
_MAX_SOLVE_DEPTH = 3


@lru_cache(maxsize=1024)
def find_roots(term: Term, variable: Atom) -> list[Term]:
    """Return roots of the factors of `term`, by solving for an atom or by testing simple values."""
    roots: list[Term] = []
    for base, _ in factor_term(term)[1]:
        if variable in base.variables and not base.is_positive:
            solutions = _solve_for_variable(base, variable, _MAX_SOLVE_DEPTH)
            roots += solutions or [
                root for root in _list_trial_roots(base, variable) if _is_numeric_root(base, variable, root)
            ]
    return list(dict.fromkeys(root for root in roots if root.variables or _is_finite(root)))


def _is_finite(constant: Term) -> bool:
    with arb_precision(BITS):
        return enclose_term(constant, {}).is_finite()


def _solve_for_variable(term: Term, variable: Atom, depth: int) -> list[Term]:
    """Solve `term` == 0, if `variable` occurs in one atom, or in two exponentials."""
    atoms = [atom for atom in term.atoms if variable in atom.variables]
    solutions: list[Term] = []
    with suppress(RuleError):
        if depth and len(atoms) == 2 and all(atom.kind is Kind.EXP for atom in atoms):
            term /= atoms[0].term
            atoms = [atom for atom in term.atoms if variable in atom.variables]
        if depth and len(atoms) == 1:
            for value in _solve_polynomial(collect_powers(term, atoms[0])):
                if atoms[0] == variable:
                    solutions.append(cancel_fraction(value))
                    continue
                for argument in _invert_atom(atoms[0], value):
                    for base, count in factor_term(atoms[0].argument - argument)[1]:
                        solutions += _solve_for_variable(base, variable, depth - 1) if count > 0 else []
    return solutions


def _solve_polynomial(coefficients: dict[int | Fraction, Term]) -> list[Term]:
    if len(coefficients) == 1:
        return [ZERO]
    if len(coefficients) == 2 and 0 in coefficients:
        degree = max(coefficients, key=lambda power: power * power)
        ratio = -coefficients[0] / coefficients[degree]
        if degree == 1:
            return [ratio]
        root = ratio ** (1 / Fraction(degree))
        return [] if (ratio.rational or 0) < 0 and degree % 2 == 0 else [root, -root]
    if coefficients.keys() == {0, 1, 2}:
        a = coefficients[2]
        b = coefficients[1]
        c = coefficients[0]
        discriminant = b * b - a * c * 4
        if (discriminant.rational or 0) >= 0:
            return [(discriminant ** Fraction(1, 2) * sign - b) / (a * 2) for sign in (1, -1)]
    return []


def _invert_atom(atom: Atom, value: Term) -> list[Term]:
    """Return arguments at which the function of `atom` may equal `value`."""
    function = atom.kind
    if function is Kind.EXP:
        return [] if (-value).is_positive else [log(value)]
    if function in (Kind.LOG, Kind.ABS):
        magnitude = exp(value) if function is Kind.LOG else value
        return [magnitude, -magnitude]
    if function in (SIN, COS):
        angles = [
            PI * Fraction(multiple, 6) for multiple in sorted(range(-12, 13), key=lambda power: power * power)
        ]
        return [angle for angle in angles if apply_function(function, angle) == value]
    if function is ATAN:
        return [apply_function(SIN, value) / apply_function(COS, value)]
    if isinstance(function, FunctionDeclaration):
        return (
            [apply_function(FUNCTIONS[function.inverse], *atom.arguments[:-1], value)]
            if function.inverse
            else []
        )
    return [value]


def _list_trial_roots(term: Term, variable: Atom) -> list[Term]:
    others = [other.term for other in sorted(term.variables - {variable})]
    trials = [*_TRIAL_VALUES, *others, *(-other for other in others), *(other**-1 for other in others)]
    if any(atom.kind in (SIN, COS) for atom in term.nested_atoms):
        trials += [PI * Fraction(multiple, 4) for multiple in (1, 2, 4, -1, -2, -4)]
    for difference in _iterate_special_differences(term):
        if parts := split_linear(difference, variable):
            trials.append(cancel_fraction(-parts[1] / parts[0]))
    return list(dict.fromkeys(trials))


def _iterate_special_differences(term: Term) -> Iterator[Term]:
    """Yield terms that are 0 where an atom has an exact value, or where two atoms agree."""
    atoms = [atom for atom in term.nested_atoms if atom.arguments][:8]
    for atom in atoms:
        yield from (atom.argument - 1, atom.argument + 1) if atom.kind is Kind.LOG else (atom.argument,)
    for first, second in combinations(atoms, 2):
        if first.kind is second.kind:
            yield from (first.argument - second.argument, first.argument + second.argument)


def _is_numeric_root(term: Term, variable: Atom, root: Term) -> bool:
    with arb_precision(BITS):
        others = sorted(term.variables - {variable})
        point = {other: arb(_PROBE_VALUES[index % len(_PROBE_VALUES)]) for index, other in enumerate(others)}
        point[variable] = enclose_term(root, dict(point))
        return abs(enclose_term(term, point)) < arb((1, -BITS // 2))
