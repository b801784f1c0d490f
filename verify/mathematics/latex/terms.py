"""Normal forms of unevaluated trees for typesetting: signed terms, branches and implications."""

from fractions import Fraction
from math import gcd
from typing import NamedTuple

import sympy

from verify.mathematics import nodes

type Power = tuple[sympy.Expr, sympy.Expr]


class SignedTerm(NamedTuple):
    """A signed number times powers, over powers. No exponent is a negative number."""

    is_negative: bool
    magnitude: Fraction
    numerator: list[Power]
    denominator: list[Power]


def get_terms(node: sympy.Expr) -> list[SignedTerm]:
    """Return the terms of a sum in order, with the first positive one moved to the front: 1 - alpha."""
    terms = [_split_term(part) for part in _flatten_operands(node, sympy.Add) if part != 0] or [
        _split_term(sympy.S.Zero)
    ]
    terms.insert(0, terms.pop(next((index for index, term in enumerate(terms) if not term.is_negative), 0)))
    return terms


def _flatten_operands(node: sympy.Expr, operation: type) -> list[sympy.Expr]:
    return [*_flatten_operands(part, operation) for part in node.args] if node.func is operation else [node]


def _split_term(node: sympy.Expr) -> SignedTerm:
    coefficient = Fraction(1)
    numerator: list[Power] = []
    denominator: list[Power] = []
    for factor in _flatten_operands(node, sympy.Mul):
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        base = sympy.Rational(str(base)) if base.is_Float else base
        if base is sympy.S.NegativeInfinity and exponent == 1:
            coefficient = -coefficient
            base = sympy.oo
        if base.is_Rational and (exponent == 1 or (exponent == -1 and base != 0)):
            coefficient *= Fraction(base.p, base.q) ** int(exponent)
        elif exponent == -1:
            content, rest = _extract_content(base)
            coefficient /= content
            denominator.append((rest, sympy.S.One))
        elif exponent.is_Rational and exponent < 0:
            denominator.append((base, -exponent))
        else:
            numerator.append((base, exponent))
    return SignedTerm(
        coefficient < 0,
        abs(coefficient),
        sorted(numerator, key=_get_sort_rank),
        sorted(denominator, key=_get_sort_rank),
    )


def _extract_content(divisor: sympy.Expr) -> tuple[int, sympy.Expr]:
    """Factor the integer content out of `divisor`, since SymPy distributes 2*(1 - p) into 2 - 2*p."""
    magnitudes = [_split_term(part).magnitude for part in divisor.args] if divisor.is_Add else []
    common = gcd(*(magnitude.numerator if magnitude.denominator == 1 else 1 for magnitude in magnitudes))
    if common < 2:
        return 1, divisor
    parts = (sympy.Mul(sympy.Rational(1, common), part, evaluate=False) for part in divisor.args)
    return common, sympy.Add(*parts, evaluate=False)


def _get_sort_rank(power: Power) -> int:
    """Return the sort key of a factor: constants, then variables, then sums, then functions."""
    base = power[0]
    if base.is_Function:
        return 3
    if not base.free_symbols:
        return 0
    return 1 if base.is_Symbol else 2


def get_branches(node: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Basic | None]]:
    """Return the (value, condition) pairs of `node`. The default branch has the condition None."""
    if isinstance(node, sympy.Piecewise):
        return [(value, None if condition is sympy.true else condition) for value, condition in node.args]
    if not isinstance(node, nodes.IfElse):
        return [(node, None)]
    condition, then, otherwise = node.args
    return [(then, condition), *get_branches(otherwise)]


def match_implication(node: sympy.Basic) -> tuple[sympy.Basic, ...]:
    """Return (a, b) if `node` is `not a or b`, and () otherwise."""
    if isinstance(node, nodes.AnyOf) and len(node.args) == 2 and isinstance(node.args[0], nodes.Negation):
        return node.args[0].args[0], node.args[1]
    return node.args if isinstance(node, sympy.Implies) else ()


def match_equivalence(node: sympy.Basic) -> tuple[sympy.Basic, ...]:
    """Return (a, b) if `node` says that a and b imply each other, and () otherwise."""
    if isinstance(node, nodes.AllOf) and len(node.args) == 2:
        forward, backward = map(match_implication, node.args)
        return forward if forward == backward[::-1] else ()
    return node.args if isinstance(node, sympy.Equivalent) else ()
