"""Operations on terms: applying a declared function, substitution and differentiation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from math import floor, gcd, lcm, prod

import sympy
from flint import arb, fmpq

from verify.claims.kernel.calculus.terms import (
    ONE,
    PI,
    ZERO,
    Atom,
    Exponent,
    Kind,
    Monomial,
    RuleError,
    Term,
    add_terms,
    cancel_fraction,
    exp,
    factor_term,
    log,
    make_monomial,
    make_variable,
    raise_nonnegative,
    to_fraction,
    to_term,
)
from verify.mathematics import nodes
from verify.mathematics.functions import FUNCTIONS, FunctionDeclaration

SIN = FUNCTIONS[nodes.Sin]
COS = FUNCTIONS[nodes.Cos]
ATAN = FUNCTIONS[nodes.Atan]
LOG_GAMMA = FUNCTIONS[nodes.LogGamma]
PLACEHOLDER = sympy.Symbol("#argument", real=True)  # no name of the language has this spelling
PLACEHOLDER_VARIABLE = make_variable(PLACEHOLDER.name)
_HALF = Fraction(1, 2)
_MAX_SHIFT = 40  # applications of a recurrence to one atom
_MAX_ANGLE_MULTIPLE = 12
_SQUARED_SINES: dict[fmpq, Exponent] = {
    fmpq(0): 0,
    fmpq(1, 6): Fraction(1, 4),
    fmpq(1, 4): _HALF,
    fmpq(1, 3): Fraction(3, 4),
}
_EXACT_VALUES = {
    (nodes.Atan, (ONE,)): PI / 4,
    (nodes.Atan, (to_term(3) ** _HALF,)): PI / 3,
    (nodes.Atan, (to_term(3) ** -_HALF,)): PI / 6,
    (nodes.LogGamma, (ONE,)): ZERO,
    (nodes.LogGamma, (to_term(_HALF),)): log(PI) / 2,
    (nodes.HurwitzZeta, (to_term(2), ONE)): PI**2 / 6,
    (nodes.HurwitzZeta, (to_term(2), to_term(_HALF))): PI**2 / 2,
}


@dataclass(frozen=True, eq=False)
class Antiderivative(FunctionDeclaration):
    """The integral from `start` of `integrand`, a term in PLACEHOLDER_VARIABLE, analytic on `interval`."""

    integrand: Term = field(kw_only=True)
    start: sympy.Expr = field(kw_only=True)
    ball: Callable[[arb], arb] = field(kw_only=True)


def convert_formula(formula: sympy.Expr, argument: Term = PLACEHOLDER_VARIABLE.term) -> Term:
    """Return a formula of a declaration as a term, with `argument` for PLACEHOLDER."""
    if formula.is_Rational:
        return to_term(fmpq(formula.p, formula.q))
    if formula.is_Symbol:
        return argument if formula == PLACEHOLDER else make_variable(formula.name).term
    if formula in (sympy.pi, sympy.E):
        return PI if formula is sympy.pi else exp(ONE)
    operands = [convert_formula(operand, argument) for operand in formula.args]
    function = FUNCTIONS.get(formula.func)
    if function is None:
        return apply_operator(formula.func, operands)
    definition = get_definition(function, tuple(operands[:-1]))
    return (
        apply_function(function, *operands)
        if definition is None
        else convert_formula(definition, operands[-1])
    )


def apply_operator(operator: type, operands: list[Term]) -> Term:
    """Return a sum, product, exponential, logarithm or power. Most powers need a positive base."""
    if operator is sympy.Add:
        return add_terms(operands)
    if operator is sympy.Mul:
        return prod(operands, start=ONE)
    if operator is sympy.Pow:
        base, exponent = operands
        return (
            exp(exponent * log(base)) if exponent.rational is None else base ** to_fraction(exponent.rational)
        )
    if operator is sympy.Abs:
        return (operands[0] ** _HALF) ** 2
    if operator in (sympy.exp, sympy.log):
        return exp(*operands) if operator is sympy.exp else log(*operands)
    raise RuleError(f"the calculus rules do not cover {operator.__name__}")


def get_formula_arguments(parameters: tuple[Term, ...]) -> list[sympy.Expr]:
    """Return the rational `parameters` in SymPy, and then PLACEHOLDER."""
    values = [parameter.rational for parameter in parameters]
    if None in values:
        raise RuleError("a parameter of a special function is not rational")
    return [
        *(sympy.Rational(int(value.p), int(value.q)) for value in values if value is not None),
        PLACEHOLDER,
    ]


@lru_cache(maxsize=256)
def get_definition(function: FunctionDeclaration, parameters: tuple[Term, ...]) -> sympy.Expr | None:
    return function.definition(*get_formula_arguments(parameters)) if function.definition else None


@lru_cache(maxsize=4096)
def apply_function(function: FunctionDeclaration, *arguments: Term) -> Term:
    """Return the normal form of a declared function at an argument in its `interval`."""
    parameters = arguments[:-1]
    argument = cancel_fraction(arguments[-1])
    if function in (SIN, COS):
        return _apply_sine(argument + PI / 2 if function is COS else argument)
    if (function.node, (*parameters, argument)) in _EXACT_VALUES:
        return _EXACT_VALUES[function.node, (*parameters, argument)]
    for inner in argument.atoms:
        if (
            getattr(inner.kind, "node", None) is function.inverse is not None
            and inner.arguments[:-1] == parameters
        ):
            if argument == inner.term:
                return inner.argument
            reflection = FUNCTIONS[function.inverse].reflection
            if reflection is not None and argument == reflection - inner.term:
                return -inner.argument
            if function.reflection is not None and argument == -inner.term:
                return function.reflection - inner.argument
    if function.reflection is not None:
        if not argument:
            return to_term(Fraction(function.reflection, 2))
        # A cdf is kept as its lower tail at -x, which has full relative accuracy for large x.
        if (argument.leading_coefficient > 0) == (function.reflection != 0):
            return function.reflection - apply_function(function, *parameters, -argument)
    if function.inverse and FUNCTIONS[function.inverse].reflection == 1:  # the quantile of a symmetric law
        if argument * 2 == ONE:
            return ZERO
        if (argument.leading_coefficient < 0) if argument.rational is None else (argument.rational * 2 > 1):
            return -apply_function(function, *parameters, 1 - argument)
    if (
        isinstance(function, Antiderivative)
        and function.start.is_finite
        and argument == to_term(int(function.start))
    ):
        return ZERO
    if function.recurrence and argument.rational is not None and 1 < argument.rational <= _MAX_SHIFT:
        step = convert_formula(function.recurrence(*get_formula_arguments(parameters)), argument - 1)
        return apply_function(function, *parameters, argument - 1) + step
    return Atom(function, *parameters, argument).term


def _apply_sine(angle: Term) -> Term:
    """Return sin(`angle`), with the multiple of pi in the angle reduced to [0, pi/2)."""
    multiple = angle.coefficients.get(PI.items[0][0], fmpq(0))
    remainder = angle - PI * multiple
    if remainder.leading_coefficient < 0:
        return -_apply_sine(-angle)
    quadrant = floor(2 * to_fraction(multiple))
    multiple -= fmpq(quadrant, 2)
    sign = -1 if quadrant % 4 >= 2 else 1
    if not remainder and multiple in _SQUARED_SINES:
        square = _SQUARED_SINES[multiple]
        return to_term(1 - square if quadrant % 2 else square) ** _HALF * sign
    reduced = remainder + PI * multiple
    for atom in reduced.atoms:
        if atom.kind is ATAN and reduced == atom.term:
            return (ONE if quadrant % 2 else atom.argument) * (1 + atom.argument**2) ** -_HALF * sign
    return Atom(COS if quadrant % 2 else SIN, reduced).term * sign


def rewrite_powers(term: Term, rewrite: Callable[[Atom, Exponent], Term | None]) -> Term:
    """Rebuild `term`, replacing each power of an atom for which `rewrite` returns a term."""
    cache: dict[tuple[Atom, Exponent], Term | None] = {}

    def rewrite_power(atom: Atom, exponent: Exponent) -> Term | None:
        if (replacement := rewrite(atom, exponent)) is not None:
            return replacement
        arguments = tuple(map(rewrite_term, atom.arguments))
        return None if arguments == atom.arguments else _rebuild_atom(atom, arguments, exponent)

    def rewrite_term(inner: Term) -> Term:
        summands = []
        for monomial, coefficient in inner.items:
            for power in monomial:
                if power not in cache:
                    cache[power] = rewrite_power(*power)
            unchanged = Term({tuple(power for power in monomial if cache[power] is None): coefficient})
            summands.append(
                prod((new for power in monomial if (new := cache[power]) is not None), start=unchanged)
            )
        return add_terms(summands)

    return rewrite_term(term)


def _rebuild_atom(atom: Atom, arguments: tuple[Term, ...], exponent: Exponent) -> Term:
    if isinstance(atom.kind, FunctionDeclaration):
        return apply_function(atom.kind, *arguments) ** exponent
    (argument,) = arguments
    if atom.kind is Kind.ABS:
        return (argument ** Fraction(1, 2)) ** (2 * exponent) if argument else ZERO**exponent
    if atom.kind is Kind.BASE:
        return argument**exponent
    return (exp(argument) if atom.kind is Kind.EXP else log(argument)) ** exponent


def substitute_atoms(term: Term, values: Mapping[Atom, Term]) -> Term:
    """Return `term` with atoms, usually variables, replaced by `values`."""
    return rewrite_powers(term, lambda atom, exponent: values[atom] ** exponent if atom in values else None)


def resolve_absolute_value(term: Term, atom: Atom, sign: int) -> Term:
    """Return `term` with `sign` times the argument of `atom` in place of that absolute value."""

    def rewrite_atom(other: Atom, exponent: Exponent) -> Term | None:
        return raise_nonnegative(atom.argument * sign, exponent) if other == atom else None

    return rewrite_powers(term, rewrite_atom)


@lru_cache(maxsize=4096)
def differentiate_term(term: Term, variable: Atom) -> Term:
    """Return the derivative. It is valid wherever the smoothness conditions of `term` hold."""
    summands = []
    for monomial, coefficient in term.items:
        for atom, exponent in monomial:
            if variable not in atom.variables:
                continue
            if atom.kind in (Kind.EXP, Kind.ABS):
                scale = ONE if atom.kind is Kind.EXP else atom.argument**-1 * exponent
                summands.append(
                    Term({monomial: coefficient}) * scale * differentiate_term(atom.argument, variable)
                )
            else:
                lowered = make_monomial(dict(monomial) | {atom: exponent - 1}) * coefficient * exponent
                summands.append(lowered * _differentiate_atom(atom, variable))
    return add_terms(summands)


@lru_cache(maxsize=1024)
def _differentiate_atom(atom: Atom, variable: Atom) -> Term:
    if atom == variable:
        return ONE
    inner = differentiate_term(atom.argument, variable)
    if isinstance(atom.kind, FunctionDeclaration):
        outer = get_function_derivative(atom.kind, atom.arguments[:-1], 1)
        return substitute_atoms(outer, {PLACEHOLDER_VARIABLE: atom.argument}) * inner
    return inner / atom.argument if atom.kind is Kind.LOG else inner


@lru_cache(maxsize=1024)
def get_function_derivative(function: FunctionDeclaration, parameters: tuple[Term, ...], order: int) -> Term:
    """Return a derivative of a declared function, as a term in PLACEHOLDER_VARIABLE."""
    if order == 0:
        return apply_function(function, *parameters, PLACEHOLDER_VARIABLE.term)
    if order > 1:
        return differentiate_term(
            get_function_derivative(function, parameters, order - 1), PLACEHOLDER_VARIABLE
        )
    if isinstance(function, Antiderivative):
        return function.integrand
    if function.derivative is None:
        raise RuleError(f"{function.node.__name__} has no known derivative")
    return convert_formula(function.derivative(*get_formula_arguments(parameters)))


def get_expansion(atom: Atom, order: int, side: int) -> tuple[Term, Term]:
    """Return (a, b) such that `atom` is a + theta * b, for some theta strictly between 0 and 1.

    `side` selects the series: 1 for a large positive argument, -1 for a large negative one, and 0 for a
    small positive one. The result holds for every argument of that sign.
    """
    function = atom.kind
    if not isinstance(function, FunctionDeclaration) or (side < 0 and function.reflection is None):
        raise RuleError("the function has no enveloping series")
    partial_sum, last = _get_declared_expansion(function, atom.arguments[:-1], order, side != 0)
    values = {PLACEHOLDER_VARIABLE: -atom.argument if side < 0 else atom.argument}
    partial_sum = substitute_atoms(partial_sum, values)
    last = substitute_atoms(last, values)
    return ((function.reflection or 0) - partial_sum, -last) if side < 0 else (partial_sum, last)


@lru_cache(maxsize=256)
def _get_declared_expansion(
    function: FunctionDeclaration, parameters: tuple[Term, ...], order: int, is_at_infinity: bool
) -> tuple[Term, Term]:
    expansion = function.expansion_at_infinity if is_at_infinity else function.expansion_at_zero
    if expansion is None or any(abs(parameter.leading_coefficient) > _MAX_SHIFT for parameter in parameters):
        raise RuleError(f"{function.node.__name__} has no enveloping series")
    *leading, last = map(convert_formula, expansion(order, *get_formula_arguments(parameters)))
    return add_terms(leading), last


def shift_argument(atom: Atom, count: int) -> Term:
    """Return `atom` in terms of its value at an argument that is larger by `count` >= 0."""
    function = atom.kind
    parameters = atom.arguments[:-1]
    if (
        not isinstance(function, FunctionDeclaration)
        or not function.recurrence
        or not 0 <= count <= _MAX_SHIFT
    ):
        raise RuleError("the function has no recurrence for this shift")
    step = function.recurrence(*get_formula_arguments(parameters))
    steps = add_terms(convert_formula(step, atom.argument + offset) for offset in range(count))
    return Atom(function, *parameters, cancel_fraction(atom.argument + count)).term - steps


def align_recurrences(term: Term) -> Term:
    """Rewrite functions whose arguments differ by integers at the largest of those arguments."""
    atoms = [atom for atom in term.nested_atoms if getattr(atom.kind, "recurrence", None)]
    values = {}
    for atom in atoms:
        relatives = [
            other for other in atoms if (other.kind, other.arguments[:-1]) == (atom.kind, atom.arguments[:-1])
        ]
        offsets = [cancel_fraction(other.argument - atom.argument).rational for other in relatives]
        count = max(int(offset.p) for offset in offsets if offset is not None and offset.q == 1)
        if 0 < count <= _MAX_SHIFT:
            values[atom] = shift_argument(atom, count)
    return substitute_atoms(term, values) if values else term


def _apply_gamma_identities(term: Term) -> Term:
    """Apply Legendre's duplication formula and Euler's reflection formula, where they relate two atoms."""
    atoms = [atom for atom in term.nested_atoms if atom.kind is LOG_GAMMA]
    values = {}
    for atom, other in permutations(atoms, 2):
        x = atom.argument
        if x.variables and (x / 2 - other.argument).rational is not None:
            halves = apply_function(LOG_GAMMA, x / 2) + apply_function(LOG_GAMMA, (x + 1) / 2)
            values[atom] = halves + (x - 1) * log(to_term(2)) - log(PI) / 2
        elif x + other.argument == ONE and atom < other:
            values[atom] = log(PI / apply_function(SIN, PI * x)) - other.term
    return substitute_atoms(term, values) if values else term


def expand_definitions(term: Term) -> Term:
    """Replace each function that has a closed form at its parameters by that."""

    def rewrite_atom(atom: Atom, exponent: Exponent) -> Term | None:
        is_function = isinstance(atom.kind, FunctionDeclaration) and atom.kind.definition
        definition = get_definition(atom.kind, atom.arguments[:-1]) if is_function else None
        return None if definition is None else convert_formula(definition, atom.argument) ** exponent

    return (
        rewrite_powers(term, rewrite_atom)
        if any(len(atom.arguments) > 1 for atom in term.nested_atoms)
        else term
    )


def expand_angles(term: Term, eliminated: FunctionDeclaration = SIN) -> Term:
    """Apply the addition formulas down to common angles, and remove squares of `eliminated`."""
    atoms = [atom for atom in term.nested_atoms if atom.kind in (SIN, COS)]
    if not atoms:
        return term
    rates: dict[Monomial, list[fmpq]] = {}
    for monomial, coefficient in (*atom.argument.items for atom in atoms):
        rates.setdefault(monomial, []).append(coefficient)
    values = {}
    for atom in atoms:
        sine = ZERO
        cosine = ONE
        for monomial, rate in atom.argument.items:
            unit = fmpq(gcd(*(int(r.p) for r in rates[monomial])), lcm(*(int(r.q) for r in rates[monomial])))
            count = int(abs(rate / unit).p)
            if count > _MAX_ANGLE_MULTIPLE or monomial == PI.items[0][0]:
                count = 1
            angle = Term({monomial: rate / count})
            step_sine = apply_function(SIN, angle)
            step_cosine = apply_function(COS, angle)
            for _ in range(count):
                sine, cosine = (
                    sine * step_cosine + cosine * step_sine,
                    cosine * step_cosine - sine * step_sine,
                )
        values[atom] = sine if atom.kind is SIN else cosine

    def remove_square(atom: Atom, exponent: Exponent) -> Term | None:
        if atom.kind is not eliminated or exponent < 2 or exponent.denominator > 1:
            return None
        other = Atom(COS if eliminated is SIN else SIN, atom.argument).term
        return (1 - other**2) ** (exponent // 2) * atom.term ** (exponent % 2)

    return rewrite_powers(substitute_atoms(term, values), remove_square)


@lru_cache(maxsize=4096)
def is_zero(term: Term) -> bool:
    """Return True only if `term` is 0 wherever it is defined."""
    if not cancel_fraction(term):
        return True
    rewritten = expand_angles(align_recurrences(_apply_gamma_identities(expand_definitions(term))))
    if rewritten == term:
        return False
    coefficient, factors = factor_term(rewritten)
    return not coefficient or any(
        count > 0 and not cancel_fraction(expand_angles(base)) for base, count in factors
    )


def collect_powers(term: Term, atom: Atom) -> dict[Exponent, Term]:
    """Return the coefficient of each power of `atom`. A coefficient may contain it inside another atom."""
    groups: dict[Exponent, dict[Monomial, fmpq]] = {}
    for monomial, coefficient in term.items:
        exponents = dict(monomial)
        exponent = exponents.pop(atom, 0)
        groups.setdefault(exponent, {})[tuple(exponents.items())] = coefficient
    return {exponent: Term(coefficients) for exponent, coefficients in groups.items()}


@lru_cache(maxsize=4096)
def split_linear(term: Term, atom: Atom) -> tuple[Term, Term] | None:
    """Return (a, b) if `term` is a * `atom` + b, with a and b free of the variables of `atom`."""
    groups = collect_powers(term, atom)
    if (
        1 not in groups
        or groups.keys() - {0, 1}
        or any(part.variables & atom.variables for part in groups.values())
    ):
        return None
    return groups[1], groups.get(0, ZERO)


@lru_cache(maxsize=1024)
def divide_term(term: Term, divisor: Term) -> Term:
    """Return `term` / `divisor`, with the coefficient of each transcendental monomial in lowest terms."""
    if len(divisor) == 1 and not any(atom.kind is Kind.BASE for atom in divisor.atoms):
        return term / divisor
    inner_kinds = (
        Kind.VARIABLE,
        Kind.BASE,
        *([Kind.EXP] if any(a.kind is Kind.EXP for a in divisor.atoms) else []),
    )
    outer_atoms = {atom for atom in term.atoms if atom.variables and atom.kind not in inner_kinds} - {
        *divisor.atoms
    }
    groups: dict[Monomial, dict[Monomial, fmpq]] = {}
    for monomial, coefficient in term.items:
        outer = tuple(power for power in monomial if power[0] in outer_atoms)
        groups.setdefault(outer, {})[tuple(power for power in monomial if power not in outer)] = coefficient
    return add_terms(
        Term({outer: fmpq(1)}) * cancel_fraction(Term(inner) / divisor) for outer, inner in groups.items()
    )
