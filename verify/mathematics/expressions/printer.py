"""Expressions as text in the expression language.

Parsing the text gives an expression with the same value and the same domain: nothing is cancelled.
"""

from fractions import Fraction
from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.mathematics import nodes
from verify.mathematics.functions import FUNCTIONS_BY_NAME
from verify.mathematics.nodes import AllOf, AnyOf, Greatest, IfElse, Least, Negation
from verify.mathematics.numbers import format_rational

_CONDITIONAL, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _POWER, _ATOM = range(9)  # precedences
_FUNCTION_NAMES = {Least: "min", sympy.Min: "min", Greatest: "max", sympy.Max: "max", sympy.Abs: "abs"}
_FUNCTION_NAMES |= {
    nodes.PivotDensity: "g",
    nodes.Derivative: "diff",
    nodes.Limit: "limit",
}
_FUNCTION_NAMES |= {declaration.node: name for name, declaration in FUNCTIONS_BY_NAME.items()}
# A rational below both limits is written as a ratio, even if it has an exact decimal form.
_RATIO_NUMERATOR_LIMIT = 10**6
_RATIO_DENOMINATOR_LIMIT = 1000


class _Fragment(NamedTuple):
    text: str
    precedence: int


class _SignedText(NamedTuple):
    is_negative: bool
    magnitude: str


def format_expression(node: sympy.Basic) -> str:
    """Return `node` as text that `parse` reads back.

    >>> from verify import parse
    >>> format_expression(parse("0 < (1-a)/(1+a) <= min(1, x^2)"))
    '0 < (1 - a)/(1 + a) <= min(1, x**2)'
    """
    return _format_node(node).text


def _format_operand(node: sympy.Basic, min_precedence: int) -> str:
    """Format `node`, in parentheses if its precedence is below `min_precedence`."""
    text, precedence = _format_node(node)
    return text if precedence >= min_precedence else f"({text})"


def _format_node(node: sympy.Basic) -> _Fragment:
    if node.is_Rational:
        return _format_number(node)
    if node is sympy.E:  # SymPy writes E, which would be parsed as a variable
        return _Fragment("exp(1)", _ATOM)
    if node.is_Add:
        return _Fragment(_format_sum(node), _SUM)
    if node.is_Mul or _is_reciprocal(node):
        is_negative, magnitude = _format_term(node)
        return _Fragment(f"-{magnitude}", _SUM) if is_negative else _Fragment(magnitude, _PRODUCT)
    if node.is_Pow:
        if node.exp == sympy.S.Half:
            return _Fragment(f"sqrt({format_expression(node.base)})", _ATOM)
        return _Fragment(f"{_format_operand(node.base, _ATOM)}**{_format_operand(node.exp, _ATOM)}", _POWER)
    if isinstance(node, Relational):
        text = f"{_format_operand(node.lhs, _SUM)} {node.rel_op} {_format_operand(node.rhs, _SUM)}"
        return _Fragment(text, _COMPARISON)
    if isinstance(node, AllOf | sympy.And):
        return _Fragment(_format_conjunction(node), _AND)
    if isinstance(node, AnyOf | sympy.Or):
        return _Fragment(" or ".join(_format_operand(operand, _AND) for operand in node.args), _OR)
    if isinstance(node, Negation | sympy.Not):
        return _Fragment(f"not ({format_expression(node.args[0])})", _NOT)
    if isinstance(node, IfElse):
        condition, then, otherwise = node.args
        return _format_conditional([(then, condition)], format_expression(otherwise))
    if isinstance(node, sympy.Piecewise):
        *branches, (last_value, last_condition) = node.args
        if last_condition is sympy.true:
            return _format_conditional(branches, format_expression(last_value))
        return _format_conditional(list(node.args), "0/0")  # undefined where no condition holds
    if isinstance(node, nodes.CdfClass):
        return _Fragment(node.class_name, _ATOM)
    if isinstance(node, nodes.Integral):
        body, *limits = map(format_expression, node.args)
        return _Fragment(f"integrate({body}, ({', '.join(limits)}))", _ATOM)
    if isinstance(node, nodes.Coverage):  # alpha and the spending function are implied
        return _Fragment(f"coverage({format_expression(node.args[0])})", _ATOM)
    if node.is_Function:
        is_implied = isinstance(node, nodes.Derivative) and node.args[1] == node.args[2]  # diff(f, x)
        arguments = node.args[:-1] if is_implied else node.args
        name = _FUNCTION_NAMES.get(node.func, node.func.__name__)
        return _Fragment(f"{name}({', '.join(map(format_expression, arguments))})", _ATOM)
    return _Fragment("".join(character if character.isprintable() else "?" for character in str(node)), _ATOM)


def _format_number(number: sympy.Rational) -> _Fragment:
    if 1 < number.q < _RATIO_DENOMINATOR_LIMIT and abs(number.p) < _RATIO_NUMERATOR_LIMIT:
        text = f"{number.p}/{number.q}"
    else:
        text = format_rational(Fraction(number.p, number.q))
    if number.p < 0:
        return _Fragment(text, _SUM)
    return _Fragment(text, _PRODUCT if "/" in text else _ATOM)


def _format_conditional(branches: list[tuple[sympy.Expr, sympy.Basic]], default: str) -> _Fragment:
    prefixes = (
        f"{_format_operand(value, _OR)} if {_format_operand(condition, _OR)} else "
        for value, condition in branches
    )
    return _Fragment("".join(prefixes) + default, _CONDITIONAL)


def _is_reciprocal(node: sympy.Basic) -> bool:
    return bool(node.is_Pow and node.exp == -1)


def _format_term(node: sympy.Expr) -> _SignedText:
    if node.is_Rational:
        return _SignedText(bool(node < 0), format_expression(abs(node)))
    if not node.is_Mul and not _is_reciprocal(node):
        return _SignedText(False, _format_operand(node, _PRODUCT))
    first, *rest = sympy.Mul.make_args(node)
    is_negation = first.is_Mul and first.args[0] == -1  # -x/2 is parsed as (-x)/2
    numbers, factors = sympy.sift(
        [*(first.args if is_negation else [first]), *rest],
        lambda factor: factor.is_Rational and factor.q < _RATIO_DENOMINATOR_LIMIT,
        binary=True,
    )
    coefficient = sympy.Mul(*numbers)
    numerator = [_format_operand(factor, _PRODUCT) for factor in factors if not _is_reciprocal(factor)]
    denominator = [_format_operand(factor.base, _POWER) for factor in factors if _is_reciprocal(factor)]
    if abs(coefficient.p) != 1 or not numerator:
        numerator.insert(0, format_rational(Fraction(abs(coefficient.p))))
    if coefficient.q != 1:
        denominator.insert(0, format_rational(Fraction(coefficient.q)))
    magnitude = "*".join(numerator)
    if len(denominator) == 1:
        magnitude += f"/{denominator[0]}"
    elif denominator:
        magnitude += f"/({'*'.join(denominator)})"
    return _SignedText(bool(coefficient < 0), magnitude)


def _format_sum(node: sympy.Expr) -> str:
    """Format the terms in order, except that the first positive one is moved to the front."""
    terms = [_format_term(term) for term in node.args]
    first = next((term for term in terms if not term.is_negative), terms[0])
    terms.remove(first)
    text = f"-{first.magnitude}" if first.is_negative else first.magnitude
    return text + "".join(f" {'-' if term.is_negative else '+'} {term.magnitude}" for term in terms)


def _format_conjunction(node: sympy.Basic) -> str:
    """Format the conjuncts, chaining consecutive comparisons that share an operand."""
    chains: list[str] = []
    previous_rhs = None
    for conjunct in node.args:
        if isinstance(conjunct, Relational) and conjunct.lhs == previous_rhs:
            chains[-1] += f" {conjunct.rel_op} {_format_operand(conjunct.rhs, _SUM)}"
        else:
            chains.append(_format_operand(conjunct, _AND))
        previous_rhs = conjunct.rhs if isinstance(conjunct, Relational) else None
    return " and ".join(chains)
