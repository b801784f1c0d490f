"""Candidates for an antiderivative. The kernel differentiates each before it is used."""

import inspect
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache
from itertools import count
from types import FrameType

import sympy

from verify.claims.kernel.calculus.algebraic_rules import apply_enclosure
from verify.claims.kernel.calculus.formatting import ExpressionWriter
from verify.claims.kernel.calculus.operations import (
    ATAN,
    COS,
    SIN,
    apply_function,
    collect_powers,
    convert_formula,
    differentiate_term,
    split_linear,
    substitute_atoms,
)
from verify.claims.kernel.calculus.regions import POSITIVE, Region
from verify.claims.kernel.calculus.terms import (
    PI,
    ZERO,
    Atom,
    Exponent,
    Kind,
    RuleError,
    Term,
    add_terms,
    cancel_fraction,
    exp,
    log,
    make_monomial,
    make_variable,
)
from verify.mathematics import nodes
from verify.mathematics.expressions.parser import convert_sympy_functions
from verify.mathematics.functions import FUNCTIONS, FUNCTIONS_BY_SYMPY_FUNCTION

_MAX_PARTS_DEPTH = 12
_MAX_REDUCTION_POWER = 40
_MAX_SYMPY_CALLS = 1_000_000  # of Python functions: about a second
_MAX_SYMPY_KEY_LENGTH = 1500
_HALF = Fraction(1, 2)


class _SympyTimeout(BaseException):
    """Not an Exception, which SymPy would catch in places."""


def find_antiderivative(region: Region, term: Term, variable: Atom, deadline: float) -> Term | None:
    """Return a candidate from the elementary methods or, for the summands that they miss, from SymPy."""
    found = []
    remaining = []
    if rational := _integrate_over_quadratic(term, variable):
        return rational
    with suppress(RuleError):
        return _guess_by_ratio(term, variable)
    for summand in term.get_summands():
        try:
            found.append(_integrate_summand(summand, variable, _MAX_PARTS_DEPTH))
        except RuleError:
            remaining.append(summand)
    rest = _ask_sympy(region, add_terms(remaining), variable, deadline) if remaining else ZERO
    return None if rest is None else add_terms([*found, rest])


def _integrate_over_quadratic(term: Term, variable: Atom) -> Term | None:
    """Integrate a polynomial over an integer or half-integer power of a + b * z**2, by reduction."""
    bases = [atom for atom in term.atoms if atom != variable and variable in atom.variables]
    if len(bases) != 1 or bases[0].kind is not Kind.BASE:
        return None
    quadratic = collect_powers(bases[0].argument, variable)
    if quadratic.keys() != {0, 2} or any(variable in each.variables for each in quadratic.values()):
        return None
    z = variable.term
    a = quadratic[0]
    b = quadratic[2]

    @cache
    def integrate_power(degree: int, power: Exponent) -> Term:
        if degree >= 2:
            return (integrate_power(degree - 2, power + 1) - a * integrate_power(degree - 2, power)) / b
        raised = make_monomial({bases[0]: power + 1})
        if degree == 1:
            return log(bases[0].argument) / (b * 2) if power == -1 else raised / (b * 2 * (power + 1))
        if power == -1:
            return apply_function(ATAN, z * (b / a) ** _HALF) * (a * b) ** _HALF / (a * b)
        if power >= 0 and power.denominator == 1:
            return _integrate_sum(bases[0].argument ** power, variable, _MAX_PARTS_DEPTH)
        if power > -1 or power < -_MAX_REDUCTION_POWER:
            raise RuleError("the power has no reduction formula")
        rest = integrate_power(0, power + 1) * (2 * power + 3) if 2 * power + 3 else ZERO
        return (rest - z * raised) / (a * 2 * (power + 1))

    summands = []
    for monomial, coefficient in term.items:
        powers = dict(monomial)
        degree = powers.pop(variable, 0)
        power = powers.pop(bases[0], 0)
        if not isinstance(degree, int) or not 0 <= degree <= _MAX_REDUCTION_POWER:
            return None
        try:
            summands.append(Term({tuple(powers.items()): coefficient}) * integrate_power(degree, power))
        except RuleError:
            return None
    return add_terms(summands)


def _integrate_sum(term: Term, variable: Atom, depth: int) -> Term:
    return add_terms(_integrate_summand(summand, variable, depth) for summand in term.get_summands())


def _guess_by_ratio(term: Term, variable: Atom) -> Term:
    """Return a candidate whose derivative is a constant multiple of `term`, scaled."""
    guesses = [term * variable.term]
    for atom in term.atoms:
        if variable not in atom.variables:
            continue
        inners = [atom.argument] if atom.kind is Kind.EXP else []
        inners += (
            [inner.argument for inner in atom.argument.atoms if inner.kind is Kind.LOG] if inners else []
        )
        if atom.kind is Kind.EXP:
            guesses += [exp(part) for part in atom.argument.get_summands()]
            guesses += [term / slope for slope in [differentiate_term(atom.argument, variable)] if slope]
        for base in [atom.term, *inners]:
            if slope := differentiate_term(base, variable):
                guesses += [term * base / slope, log(base)]
    for guess in guesses:
        derivative = cancel_fraction(differentiate_term(guess, variable))
        if derivative and variable not in (ratio := cancel_fraction(term / derivative)).variables:
            return guess * ratio
    raise RuleError("no guess has a proportional derivative")


def _integrate_summand(summand: Term, variable: Atom, depth: int) -> Term:
    if not depth:
        raise RuleError("integration by parts does not end")
    with suppress(RuleError):
        return _guess_by_ratio(summand, variable)
    for atom in summand.nested_atoms:
        if atom.kind is Kind.LOG and atom.argument == variable.term and atom not in summand.atoms:
            exponential = exp(variable.term)  # substitute z = exp(u)
            primitive = _integrate_sum(
                substitute_atoms(summand, {variable: exponential}) * exponential, variable, depth - 1
            )
            return substitute_atoms(primitive, {variable: atom.term})
    powers = {atom: power for atom, power in summand.items[0][0] if variable in atom.variables}
    degree = powers.pop(variable, 0)
    for atom in powers:
        if atom.kind not in (Kind.EXP, Kind.BASE, Kind.ABS, SIN, COS) and powers[atom] > 0:
            factor = atom.term ** powers[atom]
            primitive = _integrate_sum(summand / factor, variable, depth - 1)
            return factor * primitive - _integrate_sum(
                primitive * differentiate_term(factor, variable), variable, depth - 1
            )
    if not powers or degree < 0 or degree.denominator > 1 or set(powers.values()) != {1}:
        raise RuleError("the summand is not a polynomial times functions")
    atom, *others = powers
    if others:
        return _integrate_damped_wave(summand, variable, atom, others, depth)
    coefficients = collect_powers(atom.argument, variable)
    if coefficients.keys() - {0, 1, 2} or any(variable in each.variables for each in coefficients.values()):
        raise RuleError("the argument is not a quadratic polynomial")
    cofactor = summand / atom.term
    if atom.kind is Kind.EXP and 2 in coefficients and degree == 0:
        a, b, c = (coefficients.get(power, ZERO) for power in (2, 1, 0))
        cdf = apply_function(FUNCTIONS[nodes.NormalCdf], (a * 2) ** _HALF * (variable.term + b / (a * 2)))
        return cofactor * exp(c - b * b / (a * 4)) * (PI / a) ** _HALF * cdf
    if atom.kind is Kind.EXP:
        leading = summand / (coefficients[2] * variable.term * 2 if 2 in coefficients else coefficients[1])
    elif atom.kind in (SIN, COS) and 2 not in coefficients:
        leading = -cofactor * differentiate_term(atom.term, variable) / coefficients[1] ** 2
    else:
        raise RuleError("the summand has no reduction formula")
    return leading + _integrate_sum(
        cancel_fraction(summand - differentiate_term(leading, variable)), variable, depth - 1
    )


def _integrate_damped_wave(summand: Term, variable: Atom, wave: Atom, others: list[Atom], depth: int) -> Term:
    """Integrate z**n * exp(a * z) times the sine or cosine of b * z."""
    a, b = (differentiate_term(atom.argument, variable) for atom in (others[0], wave))
    if (
        wave.kind not in (SIN, COS)
        or [atom.kind for atom in others] != [Kind.EXP]
        or variable in a.variables | b.variables
    ):
        raise RuleError("the summand has no reduction formula")
    leading = (
        summand / wave.term * (a * wave.term - differentiate_term(wave.term, variable)) / (a * a + b * b)
    )
    return leading + _integrate_sum(
        cancel_fraction(summand - differentiate_term(leading, variable)), variable, depth - 1
    )


@contextmanager
def _interrupt_at(deadline: float) -> Iterator[None]:
    """Abandon the block at `deadline`, or after too many calls. SymPy has no timeout of its own."""
    calls = count()

    def check_clock(frame: FrameType, event: str, argument: object) -> None:
        # Python discards an exception in a generator that is being closed, or in a finalizer.
        is_ordinary = not frame.f_code.co_flags & inspect.CO_GENERATOR and "sympy" in frame.f_code.co_filename
        if (
            event == "call"
            and is_ordinary
            and (next(calls) > _MAX_SYMPY_CALLS or time.monotonic() > deadline)
        ):
            raise _SympyTimeout

    previous = sys.getprofile()
    sys.setprofile(check_clock)
    try:
        yield
    except _SympyTimeout:
        pass
    finally:
        sys.setprofile(previous)


def _ask_sympy(region: Region, term: Term, variable: Atom, deadline: float) -> Term | None:
    # SymPy is slow to fail on what the rules above leave, such as exp(-z**4) or exp(z)/z.
    exponents = [
        atom.argument for atom in term.nested_atoms if atom.kind is Kind.EXP and variable in atom.variables
    ]
    is_linear = all(split_linear(exponent, variable) for exponent in exponents)
    has_pole = any(power < 0 for power in collect_powers(term, variable))
    if len(term.key) > _MAX_SYMPY_KEY_LENGTH or not is_linear or (exponents and has_pole):
        return None
    aliases = {
        old: make_variable(f"v{index}") for index, old in enumerate(sorted(term.variables | {variable}))
    }
    expression = ExpressionWriter(Region()).convert_term(
        substitute_atoms(term, {old: new.term for old, new in aliases.items()})
    )
    symbols = {
        sympy.Symbol(new.name, real=True): sympy.Symbol(
            new.name, real=True, positive=apply_enclosure(region, old.term).signs == POSITIVE or None
        )
        for old, new in aliases.items()
    }
    result = None
    with _interrupt_at(deadline), suppress(Exception):
        for function, declaration in FUNCTIONS_BY_SYMPY_FUNCTION.items():
            expression = expression.replace(declaration.node, function)
        expression = expression.replace(nodes.NormalCdf, lambda x: (1 + sympy.erf(x / sympy.sqrt(2))) / 2)
        symbol = symbols[sympy.Symbol(aliases[variable].name, real=True)]
        candidate = sympy.integrate(expression.xreplace(symbols).doit(), symbol, conds="none", meijerg=False)
        candidate = candidate.replace(sympy.asinh, lambda x: sympy.log(x + sympy.sqrt(x**2 + 1)))
        candidate = candidate.replace(sympy.asin, lambda x: 2 * sympy.atan(x / (1 + sympy.sqrt(1 - x**2))))
        result = substitute_atoms(
            convert_formula(convert_sympy_functions(candidate)),
            {new: old.term for old, new in aliases.items()},
        )
    return result
