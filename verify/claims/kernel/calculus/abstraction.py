"""A sign by the solver, which sees each atom as a real number that a few facts constrain."""

from collections.abc import Sequence
from itertools import combinations, combinations_with_replacement
from math import ceil

from flint import arb, fmpq

from verify.claims.kernel import facts
from verify.claims.kernel.calculus.enclosures import enclose_range
from verify.claims.kernel.calculus.operations import COS, SIN, convert_formula
from verify.claims.kernel.calculus.regions import ANY_SIGN, NO_SIGN, SIGNS_BY_RELATION, Region, Signs
from verify.claims.kernel.calculus.terms import (
    Atom,
    Exponent,
    Kind,
    RuleError,
    Term,
    choose_exponential_basis,
)
from verify.claims.kernel.calculus.theorems import Premises, SignProver, SignTheorem
from verify.claims.kernel.solver import SmtSolver
from verify.claims.records import Fact
from verify.errors import UndecidedError
from verify.mathematics.functions import FunctionDeclaration
from verify.mathematics.precision import arb_precision

_OPERATORS = {
    signs: {"==": "=", "!=": "distinct"}.get(name, name) for name, signs in SIGNS_BY_RELATION.items()
}
_MAX_EXPONENT = 64  # numerator or denominator
_MAX_POLYNOMIAL_SIZE = 250  # degree times bits: z3 ignores its timeout while it computes a large resultant
_MAX_ATOMS = 30
_ENCLOSURE_BITS = 48


class SolverTimeoutError(RuleError):
    """The solver gave no answer, so a longer timeout may succeed."""


def apply_solver(
    prover: SignProver,
    region: Region,
    term: Term,
    signs: Signs,
    solver: SmtSolver,
    timeout: float,
    lemmas: Sequence[tuple[Term, Signs]] = (),
) -> SignTheorem:
    """Prove `signs` in real algebra, from the conditions of `region` and those `lemmas` that are proved."""
    premises = Premises(prover)
    conditions = [*region.conditions.items(), (term, ANY_SIGN - signs)]
    for lemma, lemma_signs in lemmas:
        premises.require_defined(region, lemma, term)
        if (proved := premises.try_prove(region, lemma, lemma_signs)) is not None:
            conditions.append((lemma, proved))
    encoder = _AtomEncoder(region, conditions)
    try:
        model = solver.find_model(encoder.script, timeout, prover.deadline)
    except UndecidedError:
        raise SolverTimeoutError("the solver reached its timeout") from None
    if model is not None:
        raise RuleError("the solver found no proof")
    return premises._seal_theorem(
        region, term, signs, "by real algebra", script=encoder.script, facts=frozenset(encoder.facts)
    )


def _format_rational(value: fmpq) -> str:
    magnitude = f"{abs(value.p)}.0" if value.q == 1 else f"(/ {abs(value.p)}.0 {value.q}.0)"
    return f"(- {magnitude})" if value < 0 else magnitude


def _format_operation(operator: str, operands: list[str], identity: str) -> str:
    if len(operands) > 1:
        return f"({operator} {' '.join(operands)})"
    return operands[0] if operands else identity


class _AtomEncoder:
    """The SMT-LIB script of some conditions. Every atom in them is defined, so every fact applies."""

    def __init__(self, region: Region, conditions: list[tuple[Term, Signs]]) -> None:
        self.region = region
        self.lines: list[str] = []
        self.facts: set[Fact] = set()
        self.names: dict[tuple[Atom, int], str] = {}  # of each atom, and of its roots
        self.basis = choose_exponential_basis({*term.nested_atoms for term, _ in conditions})
        for term, signs in conditions:
            if signs != ANY_SIGN:
                formula = (
                    "false" if signs == NO_SIGN else f"({_OPERATORS[signs]} {self.encode_term(term)} 0.0)"
                )
                self.lines.append(f"(assert {formula})")
        self.relate_atoms([atom for atom, order in self.names if order == 1 and atom.arguments])
        self.script = "\n".join(["(set-logic QF_NRA)", *self.lines, "(check-sat)", ""])

    def assert_fact(self, fact: Fact, formula: str | None = None, **terms: str) -> None:
        """Assert the instance of `fact` at `terms`, or `formula`, which follows from it."""
        self.facts.add(fact)
        self.lines.append(f"(assert {formula or facts.INSTANCES[fact].format(**terms)}) ; {fact.name}")

    def assert_definition(self, formula: str) -> None:
        self.lines.append(f"(assert {formula}) ; definition")

    def encode_term(self, term: Term) -> str:
        bits = max((value.height_bits() for _, value in term.items), default=0)
        degree = max(
            (sum(ceil(max(power, -power)) for _, power in each) for each, _ in term.items), default=0
        )
        if len(term.atoms) > 1 and bits * degree > _MAX_POLYNOMIAL_SIZE:
            raise RuleError("a polynomial is too large for the solver")
        summands = []
        for monomial, coefficient in term.items:
            factors = [self.encode_power(*power) for power in monomial]
            if coefficient != 1:
                factors.insert(0, _format_rational(coefficient))
            summands.append(_format_operation("*", factors, "1.0"))
        return _format_operation("+", summands, "0.0")

    def encode_power(self, atom: Atom, exponent: Exponent) -> str:
        if max(abs(exponent.numerator), exponent.denominator) > _MAX_EXPONENT:
            raise RuleError("an exponent is too large for the solver")
        product = _format_operation(
            "*", [self.declare_constant(atom, exponent.denominator)] * abs(exponent.numerator), "1.0"
        )
        return product if exponent > 0 else f"(/ 1.0 {product})"

    def declare_constant(self, atom: Atom, order: int = 1) -> str:
        """Return the constant for the root of `atom` of this order."""
        if atom.kind is Kind.BASE and order == 1:
            return self.encode_term(atom.argument)
        if (atom, order) not in self.names:
            if len(self.names) >= _MAX_ATOMS:
                raise RuleError("there are too many atoms for the solver")
            name = self.names[atom, order] = f"atom_{len(self.names)}"
            self.lines.append(f"(declare-const {name} Real)")
            if order > 1:
                self.assert_definition(
                    f"(and (<= 0.0 {name}) (= (*{f' {name}' * order}) {self.declare_constant(atom)}))"
                )
            elif atom.kind is not Kind.VARIABLE:
                self.describe_atom(atom, name)
        return self.names[atom, order]

    def encode_argument(self, atom: Atom) -> str:
        argument = self.encode_term(atom.argument)
        is_absolute = atom.kind in (Kind.ABS, Kind.LOG) and not atom.argument.is_positive
        return f"(ite (< {argument} 0.0) (- {argument}) {argument})" if is_absolute else argument

    def describe_atom(self, atom: Atom, name: str) -> None:
        function = atom.kind
        if function is Kind.ABS:
            self.assert_definition(f"(= {name} {self.encode_argument(atom)})")
            return
        with arb_precision(_ENCLOSURE_BITS):
            interval = enclose_range(atom.term, dict(self.region.ranges))
        for end, operator in ((interval.low, ">="), (interval.high, "<=")):
            if end.is_zero() or arb((1, -200)) < abs(end) < arb((1, 200)):
                self.assert_fact(facts.ENCLOSURE, f"({operator} {name} {_format_rational(end.fmpq())})")
        if function is Kind.EXP and self.basis.get(atom, {atom: 1}) != {atom: 1}:
            product = [self.encode_power(*power) for power in self.basis[atom].items()]
            self.assert_fact(facts.EXP_SUM, f"(= {name} {_format_operation('*', product, '1.0')})")
        if not atom.variables:
            return
        argument = self.encode_argument(atom)
        if function is Kind.EXP:
            self.assert_fact(facts.EXP_POSITIVE, y=name)
            self.assert_fact(facts.EXP_MONOTONE, x=argument, y=name, u="0.0", v="1.0")
            self.assert_fact(facts.EXP_CONVEX, x="0.0", y="1.0", u=argument, v=name)
        elif function is Kind.LOG:
            self.assert_fact(facts.EXP_MONOTONE, x=name, y=argument, u="0.0", v="1.0")
            self.assert_fact(facts.EXP_CONVEX, x="0.0", y="1.0", u=name, v=argument)
        elif isinstance(function, FunctionDeclaration):
            for end, operator in zip(function.bounds, "><", strict=True):
                if end.is_finite:
                    strictness = "" if function.direction else "="
                    self.assert_fact(
                        facts.FUNCTION_RANGE,
                        f"({operator}{strictness} {name} {self.encode_term(convert_formula(end))})",
                    )

    def relate_atoms(self, atoms: list[Atom]) -> None:
        for first, second in combinations(atoms, 2):
            y = self.declare_constant(first)
            v = self.declare_constant(second)
            if {first.kind, second.kind} == {SIN, COS} and first.argument == second.argument:
                self.assert_fact(facts.PYTHAGOREAN, y=y, v=v)
        for first, second in combinations_with_replacement(atoms, 2):
            function = first.kind
            direction = (
                function.direction
                if isinstance(function, FunctionDeclaration)
                else function in (Kind.EXP, Kind.LOG)
            )
            if not direction or (function, first.arguments[:-1]) != (second.kind, second.arguments[:-1]):
                continue
            x = self.encode_argument(first)
            u = self.encode_argument(second)
            y = self.declare_constant(first)
            v = self.declare_constant(second)
            if first != second and (first.variables or second.variables):
                self.assert_order(facts.FUNCTION_MONOTONE, (x, u), (y, v), direction)
            if isinstance(function, FunctionDeclaration) and function.reflection is not None:
                reflected = f"(- {function.reflection}.0 {v})"
                self.assert_order(facts.FUNCTION_REFLECTION, (x, f"(- {u})"), (y, reflected), direction)

    def assert_order(
        self, fact: Fact, arguments: tuple[str, str], values: tuple[str, str], direction: int
    ) -> None:
        """Assert that `values` are in the order of `arguments`, or in reverse if `direction` is -1."""
        y, v = values[::direction]
        self.assert_fact(fact, x=arguments[0], u=arguments[1], y=y, v=v)
