"""An event as a Boolean formula whose literals state the sign of a quantity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy
from sympy.core.relational import Relational

from verify.mathematics.arithmetic.balls import Truth
from verify.mathematics.arithmetic.compiler import Function
from verify.mathematics.arithmetic.intervals import INTERVALS
from verify.mathematics.nodes import AllOf, AnyOf, Negation, Node
from verify.statistics.coverage.events import VARIABLES


class Quantity:
    """An expression in VARIABLES, compiled for interval arithmetic."""

    def __init__(self, expression: sympy.Expr) -> None:
        self.expression = expression
        self.indices = [index for index, symbol in enumerate(VARIABLES) if index and expression.has(symbol)]
        self.enclose = INTERVALS.compile(expression, VARIABLES)

    @cached_property
    def gradient(self) -> Function | None:
        """The derivatives in the variables at `indices`, or None if they may not exist."""
        if self.expression.has(Node, sympy.Abs, sympy.Min, sympy.Max, sympy.Piecewise):
            return None
        evaluated = self.expression.doit()
        if evaluated.has(sympy.Abs):  # from sqrt(x**2)
            return None
        derivatives = sympy.Tuple(*(evaluated.diff(VARIABLES[index]) for index in self.indices))
        return INTERVALS.compile(derivatives, VARIABLES)


@dataclass(frozen=True, slots=True)
class SignLiteral:
    """States `quantity` < 0 if `is_negative`, and `quantity` >= 0 otherwise."""

    quantity: Quantity
    is_negative: bool


@dataclass(frozen=True, slots=True)
class SignConnective:
    """The disjunction of `operands` if `is_disjunction`, and their conjunction otherwise."""

    is_disjunction: bool
    operands: list[SignFormula]


type SignFormula = SignLiteral | SignConnective
type KnownSigns = dict[Quantity, bool]  # whether each quantity is negative throughout a cell


@lru_cache(maxsize=64)
def build_sign_formula(event: sympy.Basic) -> SignFormula:
    """Convert `event` to negation normal form, with one Quantity for each distinct difference."""
    quantities: dict[sympy.Expr, Quantity] = {}

    def build_less_than(left: sympy.Expr, right: sympy.Expr, polarity: bool) -> SignLiteral:
        difference = sympy.Add(left, sympy.Mul(-1, right, evaluate=False), evaluate=False)
        return SignLiteral(quantities.setdefault(difference, Quantity(difference)), polarity)

    def convert_node(node: sympy.Basic, polarity: bool) -> SignFormula:
        """Convert `node` if `polarity` is true, and its negation otherwise."""
        if isinstance(node, Negation | sympy.Not):
            return convert_node(node.args[0], not polarity)
        if isinstance(node, AllOf | AnyOf | sympy.And | sympy.Or):
            operands = [convert_node(operand, polarity) for operand in node.args]
            return SignConnective(isinstance(node, AnyOf | sympy.Or) == polarity, operands)
        if not isinstance(node, Relational):  # an empty disjunction is false, an empty conjunction true
            return SignConnective(bool(node) != polarity, [])
        left, right = node.args
        if node.rel_op in ("==", "!="):
            unequal = (node.rel_op == "!=") == polarity
            return SignConnective(
                unequal, [build_less_than(left, right, unequal), build_less_than(right, left, unequal)]
            )
        if node.rel_op in (">", "<="):
            left, right = right, left
        return build_less_than(left, right, polarity == (node.rel_op in ("<", ">")))

    return convert_node(event, True)


def evaluate_formula(formula: SignFormula, signs: KnownSigns) -> Truth:
    """Return the truth value of `formula`, or None if `signs` does not determine it."""
    if isinstance(formula, SignLiteral):
        return signs[formula.quantity] == formula.is_negative if formula.quantity in signs else None
    short_circuit_value = formula.is_disjunction
    result: Truth = not short_circuit_value
    for operand in formula.operands:
        if (value := evaluate_formula(operand, signs)) is None:
            result = None
        elif value == short_circuit_value:
            return value
    return result


def iterate_undecided_quantities(formula: SignFormula, signs: KnownSigns) -> Iterator[Quantity]:
    """Yield each quantity whose sign can change `formula`. The caller may extend `signs` meanwhile."""
    if isinstance(formula, SignLiteral):
        if formula.quantity not in signs:
            yield formula.quantity
        return
    for operand in formula.operands:
        if evaluate_formula(formula, signs) is None:
            yield from iterate_undecided_quantities(operand, signs)
