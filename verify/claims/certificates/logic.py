"""Formulas in negation normal form, whose literals use only <, <=, == and !=."""

from functools import lru_cache

import sympy
from sympy.core.relational import Relational

from verify.mathematics.nodes import AllOf, AnyOf, Negation

_NEGATED_OPERATORS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def make_literal(left: sympy.Expr | int, operator: str, right: sympy.Expr | int) -> Relational:
    """Return the unevaluated comparison, with the sides swapped if `operator` is > or >=."""
    if operator.startswith(">"):
        return sympy.Rel(right, left, operator.replace(">", "<"), evaluate=False)
    return sympy.Rel(left, right, operator, evaluate=False)


@lru_cache(maxsize=4096)
def negate(formula: sympy.Basic) -> sympy.Basic:
    return normalize_formula(formula, negated=True)


def normalize_formula(formula: sympy.Basic, negated: bool = False) -> sympy.Basic:
    """Return the negation normal form of `formula`, or of its negation, with nested connectives merged."""
    if isinstance(formula, Relational):
        operator = _NEGATED_OPERATORS[formula.rel_op] if negated else formula.rel_op
        return make_literal(formula.lhs, operator, formula.rhs)
    if isinstance(formula, Negation):
        return normalize_formula(formula.args[0], not negated)
    if not isinstance(formula, AllOf | AnyOf):
        return make_literal(0, "<" if bool(formula) == negated else "<=", 0)
    connective = AllOf if isinstance(formula, AllOf) != negated else AnyOf
    parts = [normalize_formula(part, negated) for part in formula.args]
    operands = [*(part.args if isinstance(part, connective) else [part]) for part in parts]
    return connective(*operands) if len(operands) > 1 else operands[0]


def get_alternatives(formula: sympy.Basic) -> tuple[sympy.Basic, ...]:
    """Return the operands of a disjunction, or the two strict orders that a disequality allows."""
    if isinstance(formula, sympy.Ne):
        return make_literal(formula.lhs, "<", formula.rhs), make_literal(formula.lhs, ">", formula.rhs)
    return formula.args if isinstance(formula, AnyOf) else (formula,)


@lru_cache(maxsize=4096)
def get_difference(literal: Relational) -> sympy.Expr:
    """Return right side minus left side, unevaluated. The literal states the sign of this difference."""
    if literal.lhs == 0:
        return literal.rhs
    subtrahend = -literal.lhs if literal.lhs.is_Atom else sympy.Mul(-1, literal.lhs, evaluate=False)
    return subtrahend if literal.rhs == 0 else sympy.Add(literal.rhs, subtrahend, evaluate=False)


def is_nonzero(literal: Relational) -> bool:
    """Return whether the literal implies that its difference is not 0."""
    return literal.rel_op in ("<", "!=")


def is_bound(formula: sympy.Basic) -> bool:
    """Return whether the formula compares variables or numbers, without any arithmetic."""
    return isinstance(formula, Relational) and all(side.is_Atom for side in formula.args)
