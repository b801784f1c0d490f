"""Where a term or a statement is defined. `and`, `or` and `if` guard what follows them, as in Python."""

from collections.abc import Iterable
from functools import lru_cache

import sympy
from sympy.logic.boolalg import BooleanFunction

from verify.claims.language import chain, get_conjuncts
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.nodes import AllOf, AnyOf, Binder, Coverage, Ginv, IfElse, Negation


class IsInteger(BooleanFunction):
    """IsInteger(y) states that y is an integer."""


class Exists(BooleanFunction):
    """Exists(y) states that the derivative, limit or integral y exists. Only the calculus rules decide it."""


def conjoin(conditions: Iterable[sympy.Basic]) -> sympy.Basic:
    """Return the flattened conjunction of `conditions`, without duplicates."""
    parts = [
        *dict.fromkeys(link for each in conditions for link in get_conjuncts(each) if link is not sympy.true)
    ]
    if not parts:
        return sympy.true
    return AllOf(*parts) if len(parts) > 1 else parts[0]


def conjoin_domain_condition(statement: sympy.Basic) -> sympy.Basic:
    """Return the condition that `statement` is defined and true."""
    return conjoin([build_domain_condition(statement), statement])


@lru_cache(maxsize=4096)
def build_domain_condition(node: sympy.Basic) -> sympy.Basic:
    """Return the condition under which `node` is defined.

    >>> from verify import parse
    >>> build_domain_condition(parse("x/x == sqrt(y)"))
    AllOf(Ne(x, 0), y >= 0)
    """
    if isinstance(node, Binder):
        return Exists(node)
    if isinstance(node, IfElse):
        condition, then, otherwise = node.args
        return conjoin(
            [
                build_domain_condition(condition),
                _build_guarded_domain(Negation(condition), then),
                _build_guarded_domain(condition, otherwise),
            ]
        )
    if isinstance(node, AllOf | AnyOf) and len(node.args) > 1:
        middle = len(node.args) // 2  # a split at the first operand would give a quadratic-size condition
        first, rest = (
            node.func(*half) if len(half) > 1 else half[0]
            for half in (node.args[:middle], node.args[middle:])
        )
        return conjoin(
            [
                build_domain_condition(first),
                _build_guarded_domain(first if isinstance(node, AnyOf) else Negation(first), rest),
            ]
        )
    return conjoin([*map(build_domain_condition, node.args), _build_operation_domain(node)])


def _build_guarded_domain(skip_condition: sympy.Basic, node: sympy.Basic) -> sympy.Basic:
    """Return the condition that `skip_condition` holds or `node` is defined."""
    condition = build_domain_condition(node)
    return AnyOf(skip_condition, condition) if condition is not sympy.true else condition


def _build_operation_domain(node: sympy.Basic) -> sympy.Basic:
    if node.func in FUNCTIONS:
        return FUNCTIONS[node.func].get_domain_condition(*node.args)
    if isinstance(node, Coverage):
        return AllOf(chain(node.args[0], ">=", 0), chain(0, "<", node.args[1], "<", 1))
    if isinstance(node, Ginv):
        return chain(0, "<", node.args[0], "<", 1)
    if isinstance(node, sympy.log):
        return chain(node.args[0], ">", 0)
    if not node.is_Pow:
        return sympy.true
    base, exponent = node.args
    if exponent.is_Integer:
        return sympy.true if exponent >= 0 else chain(base, "!=", 0)
    if exponent.is_Rational:
        return chain(base, ">=" if exponent > 0 else ">", 0)
    at_zero = AllOf(chain(base, "==", 0), chain(exponent, ">=", 0))
    return AnyOf(chain(base, ">", 0), at_zero, AllOf(chain(base, "<", 0), IsInteger(exponent)))
