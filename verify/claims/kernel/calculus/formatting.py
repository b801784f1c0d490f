"""Terms and theorems as expressions of the language, and as the steps of a proof."""

from dataclasses import dataclass
from functools import partial

import sympy

from verify.claims.kernel.calculus.algebraic_rules import apply_enclosure
from verify.claims.kernel.calculus.enclosures import enclose_function
from verify.claims.kernel.calculus.operations import PLACEHOLDER_VARIABLE, Antiderivative, substitute_atoms
from verify.claims.kernel.calculus.regions import NONNEGATIVE, NONPOSITIVE, SIGNS_BY_RELATION, Region, Signs
from verify.claims.kernel.calculus.terms import (
    Atom,
    Exponent,
    Kind,
    Term,
    factor_term,
    make_variable,
)
from verify.claims.kernel.calculus.theorems import SignTheorem
from verify.claims.records import Step
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.functions import FunctionDeclaration

_RELATIONS_BY_SIGNS = {signs: relation for relation, signs in SIGNS_BY_RELATION.items()}


@dataclass(frozen=True)
class ExpressionWriter:
    """Converts terms to unevaluated expressions that equal them on `region`.

    If `is_numeric`, an integral or a quantile without a closed form becomes a node that Arb encloses.
    """

    region: Region
    is_numeric: bool = False

    def convert_term(self, term: Term) -> sympy.Expr:
        summands = []
        for monomial, coefficient in term.items:
            powers = sorted(
                monomial, key=lambda power: (bool(power[0].variables), power[0].kind is not Kind.VARIABLE)
            )
            factors = [self._convert_power(*power) for power in powers]
            if coefficient != 1 or not factors:
                factors.insert(0, sympy.Rational(int(coefficient.p), int(coefficient.q)))
            summands.append(sympy.Mul(*factors, evaluate=False))
        return sympy.Add(*summands, evaluate=False)

    def convert_factors(self, term: Term) -> sympy.Expr:
        """Return `term` as a product of its factors."""
        coefficient, factors = factor_term(term)
        powers = []
        for base, count in factors:
            if apply_enclosure(self.region, base).signs <= NONPOSITIVE:
                base = -base
                coefficient = coefficient * (-1) ** abs(count)
            power = self.convert_term(base)
            if abs(count) > 1:
                power = sympy.Pow(power, abs(count), evaluate=False)
            powers.append(power if count > 0 else sympy.Pow(power, -1, evaluate=False))
        return sympy.Mul(sympy.Rational(int(coefficient.p), int(coefficient.q)), *powers, evaluate=False)

    def _convert_power(self, atom: Atom, exponent: Exponent) -> sympy.Expr:
        base = self._convert_atom(atom)
        if abs(exponent) != 1:
            base = sympy.Pow(
                base, sympy.Rational(abs(exponent.numerator), exponent.denominator), evaluate=False
            )
        return base if exponent > 0 else sympy.Pow(base, -1, evaluate=False)

    def _convert_atom(self, atom: Atom) -> sympy.Expr:
        if atom.kind is Kind.VARIABLE:
            return sympy.Symbol(atom.name.partition("\0")[0], real=True)
        if atom.kind is Kind.PI:
            return sympy.pi
        if isinstance(atom.kind, Antiderivative) and not self.is_numeric:
            variable = make_variable("z")
            integrand = substitute_atoms(atom.kind.integrand, {PLACEHOLDER_VARIABLE: variable.term})
            body = ExpressionWriter(Region()).convert_term(integrand)
            return nodes.Integral(
                body, self._convert_atom(variable), atom.kind.start, self.convert_term(atom.argument)
            )
        if isinstance(atom.kind, FunctionDeclaration):
            if self.is_numeric and atom.kind.inverse and atom.kind.node not in BALLS.operations:
                node = nodes.make_computed_node(
                    str(atom), lambda _: partial(enclose_function, atom), is_rigorous=True
                )
                return node(self.convert_term(atom.argument))
            return atom.kind.node(*map(self.convert_term, atom.arguments))
        if atom.kind in (Kind.BASE, Kind.EXP):
            argument = self.convert_term(atom.argument)
            return argument if atom.kind is Kind.BASE else sympy.exp(argument, evaluate=False)
        signs = apply_enclosure(self.region, atom.argument).signs
        magnitude = self.convert_term(-atom.argument if signs <= NONPOSITIVE else atom.argument)
        if not (signs <= NONNEGATIVE or signs <= NONPOSITIVE):
            magnitude = sympy.Abs(magnitude, evaluate=False)
        return magnitude if atom.kind is Kind.ABS else sympy.log(magnitude, evaluate=False)

    def convert_condition(self, term: Term, signs: Signs) -> sympy.Basic:
        """Return the statement that `term` has one of `signs`, with its negative summands moved across."""
        if signs not in _RELATIONS_BY_SIGNS:
            return sympy.true if signs else sympy.false
        left = Term({monomial: value for monomial, value in term.items if value > 0})
        sides = left, left - term
        if term.variables and all(atom.kind is Kind.VARIABLE or not atom.variables for atom in term.atoms):
            varying = Term(
                {
                    monomial: value
                    for monomial, value in term.items
                    if any(atom.variables for atom, _ in monomial)
                }
            )
            sides = (
                (varying, varying - term) if len(varying) == 1 and varying.leading_coefficient > 0 else sides
            )
        return sympy.Rel(*map(self.convert_term, sides), _RELATIONS_BY_SIGNS[signs], evaluate=False)


def format_region(region: Region, assumed: Region) -> str:
    """Return the conditions of `region` as text, except those that `assumed` and the rest imply."""
    for term, signs in list(region.conditions.items()):
        others = Region([*region.discard_conditions([term]).conditions.items(), *assumed.conditions.items()])
        if apply_enclosure(others, term).signs <= signs:
            region = region.discard_conditions([term])
    writer = ExpressionWriter(assumed)
    return " and ".join(
        format_expression(writer.convert_condition(*item)) for item in region.conditions.items()
    )


@dataclass(frozen=True)
class _Detail:
    """A term in the reason for a step. The format "factored" writes it as a product."""

    writer: ExpressionWriter
    term: Term

    def __format__(self, specification: str) -> str:
        convert = self.writer.convert_factors if specification == "factored" else self.writer.convert_term
        return format_expression(convert(self.term))


def convert_to_steps(theorems: list[SignTheorem], assumed: Region) -> list[Step]:
    """Return the steps that a reader needs. Each reason names the conditions that are not `assumed`."""
    steps: dict[tuple[sympy.Basic, str], Step] = {}
    derivatives = {theorem.details.get("derivative") for theorem in theorems}  # each is shown factored
    for theorem in theorems:
        is_repeated = "difference" in theorem.details and theorem.term in derivatives
        if is_repeated or not (theorem.reason and theorem.signs and theorem.term.variables):
            continue
        writer = ExpressionWriter(theorem.region)
        statement = writer.convert_condition(theorem.term, theorem.signs)
        conditions = format_region(theorem.region, assumed)
        if (statement, conditions) not in steps:
            reason = theorem.reason.format_map(
                {name: _Detail(writer, term) for name, term in theorem.details.items()}
            )
            steps[statement, conditions] = Step(
                statement, f"where {conditions}: {reason}" if conditions else reason
            )
    return list(steps.values())
