"""The claim language: conversion to its nodes, and constructors that do not evaluate a statement."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache

import sympy
from sympy.core.facts import InconsistentAssumptions
from sympy.core.relational import Relational

from verify.errors import InputError, format_value
from verify.mathematics import nodes
from verify.mathematics.expressions.parser import (
    CONSTANTS,
    ExpressionLike,
    convert_sympy_functions,
    is_statement,
    parse,
    substituted,
    validate_constants,
)
from verify.mathematics.expressions.syntax import COMPARISONS, make_syntax_error
from verify.mathematics.functions import FUNCTIONS_BY_NAME, FUNCTIONS_BY_SYMPY_FUNCTION
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation, Node
from verify.mathematics.numbers import parse_rational

type DefinitionsLike = Mapping[str | sympy.Symbol, ExpressionLike]
type OneOrMany[Item] = Item | Iterable[Item]

Z = sympy.Symbol("Z", real=True)  # in a claim that uses Pr, the random pivot, whose cdf is G


class Pr(Node):
    """The probability of an event: a statement about Z and the claim's other random variables.

    Parameters
    ----------
    event : sympy.Basic
        The statement. It cannot contain `Pr`.

    Examples
    --------
    >>> from verify import prove
    >>> prove(Pr(Z <= 0) <= Pr(Z <= 1)).verdict
    'proved'
    """


_EQUIVALENT_NODES = {
    sympy.And: AllOf,
    sympy.Or: AnyOf,
    sympy.Not: Negation,
    sympy.Min: Least,
    sympy.Max: Greatest,
}
_OPERATIONS = (
    *(sympy.Add, sympy.Mul, sympy.Pow, sympy.Abs, sympy.exp, sympy.log, Relational),
    *(AllOf, AnyOf, Negation, Least, Greatest, IfElse, G, Ginv, Pr),
)
_ARITIES = {G: 1, Ginv: 1, Pr: 1, Negation: 1, IfElse: 3, nodes.PivotDensity: 1}
_ARITIES |= {nodes.Derivative: 3, nodes.Limit: 3, nodes.Integral: 4}
_ARITIES |= {function.node: function.argument_count for function in FUNCTIONS_BY_NAME.values()}
_SYMPY_FUNCTIONS = (
    *FUNCTIONS_BY_SYMPY_FUNCTION,
    sympy.polygamma,
    sympy.Derivative,
    sympy.Limit,
    sympy.Integral,
)
_TYPESET_CHARACTERS = (
    r"[\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u207f]|\b\u03c0\b"  # superscripts, fractions and pi
)
_SIGNS = {
    "positive": ">",
    "negative": "<",
    "zero": "==",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


def parse_term(source: ExpressionLike) -> sympy.Basic:
    """Convert `source` (text, a number or a SymPy expression) to the nodes of the expression language."""
    if isinstance(source, str):
        return _parse_text(source)
    if not isinstance(source, sympy.Basic):
        return sympy.Rational(parse_rational(source, "A term"))
    if source.is_Number:
        validate_constants(source)
    if source.is_Symbol:
        return _parse_symbol(source)
    if source.is_Rational or source in (sympy.pi, sympy.true, sympy.false):
        return source
    if isinstance(source, nodes.CdfClass):
        return source
    if isinstance(source, nodes.Coverage):
        return nodes.Coverage(*map(parse_quantity, source.args[:2]), source.args[2])
    if (
        isinstance(source, _SYMPY_FUNCTIONS)
        and (converted := convert_sympy_functions(source)).func != source.func
    ):
        return parse_term(converted)
    if source is sympy.E:
        return CONSTANTS["e"]
    if isinstance(source, sympy.Piecewise):
        (value, condition), *rest = source.args
        if condition is sympy.true:
            return parse_term(value)
        otherwise = parse_quantity(sympy.Piecewise(*rest, evaluate=False)) if rest else parse("1/0")
        return IfElse(parse_statement(condition), parse_quantity(value), otherwise)
    if isinstance(source, sympy.Implies):
        return parse_term(implies(*source.args))
    if isinstance(source, sympy.Equivalent):
        return parse_term(AllOf(*(iff(source.args[0], other) for other in source.args[1:])))
    if isinstance(source, sympy.log) and len(source.args) == 2:
        logarithm, base = (sympy.log(parse_term(each), evaluate=False) for each in source.args)
        return sympy.Mul(logarithm, sympy.Pow(base, -1, evaluate=False), evaluate=False)
    if source.func not in _EQUIVALENT_NODES and not isinstance(source, (*_OPERATIONS, *_ARITIES)):
        raise InputError(
            f"{format_value(source)} is not in the expression language; write the statement without it."
        )
    operation = _EQUIVALENT_NODES.get(source.func, source.func)
    count = len(source.args)
    if not count or count != _ARITIES.get(operation, count):
        raise InputError(f"{format_value(source)} has the wrong number of arguments.")
    if isinstance(source, nodes.Binder):
        return _parse_binder(source)
    condition_count = count if operation in (AllOf, AnyOf, Negation, Pr) else int(operation is IfElse)
    parts = [
        *map(parse_statement, source.args[:condition_count]),
        *map(parse_quantity, source.args[condition_count:]),
    ]
    return operation(*parts, evaluate=False)


def _parse_binder(source: nodes.Binder) -> sympy.Expr:
    body, variable, *ends = source.args
    if not variable.is_Symbol or (get_declared_sign(variable) and not isinstance(source, nodes.Derivative)):
        raise InputError(
            f"The variable of {format_value(source)} must be a symbol without a declared sign, "
            "from which SymPy may have simplified the body."
        )
    allows_infinity = not isinstance(source, nodes.Derivative)
    points = [
        end if allows_infinity and end in (sympy.oo, -sympy.oo) else parse_quantity(end) for end in ends
    ]
    return source.func(parse_quantity(body), _parse_symbol(variable), *points)


def _parse_text(source: str) -> sympy.Basic:
    if match := re.search(_TYPESET_CHARACTERS, source):
        cause = "this would be read as part of a variable's name; write x^2, 1/2 or pi."
        raise make_syntax_error(source, match.start() + 1, cause)
    expression = parse(source)
    validate_constants(expression)
    return expression


def _parse_symbol(symbol: sympy.Symbol) -> sympy.Symbol:
    if symbol.name in CONSTANTS:
        raise InputError(
            f"The symbol {format_value(symbol)} has the name of a constant; "
            "rename it, or use sympy.E or sympy.pi."
        )
    get_declared_sign(symbol)  # rejects every other assumption
    return sympy.Symbol(symbol.name, real=True)


@lru_cache(maxsize=1024)
def get_declared_sign(symbol: sympy.Symbol) -> str | None:
    """Return the operator that compares `symbol` with 0 under its assumptions, or None if it is any real.

    Raise InputError unless the assumptions, for a real value, are exactly that comparison.

    >>> get_declared_sign(sympy.Symbol("x", positive=False))
    '<='
    """
    if type(symbol) is sympy.Symbol and symbol.is_real is not False:
        with suppress(InconsistentAssumptions):
            assumptions = sympy.Symbol("x", **symbol.assumptions0 | {"real": True}).assumptions0
            for name, operator in {"real": None, **_SIGNS}.items():
                if assumptions == sympy.Symbol("x", **{name: True}).assumptions0:
                    return operator
    raise InputError(
        f"The symbol {format_value(symbol)} is not a plain real variable; declare only real=True or a sign."
    )


def build_sign_hypotheses(source: Iterable[ExpressionLike]) -> list[sympy.Basic]:
    """Return the assumptions of symbols such as Symbol("x", positive=True) in `source`, as hypotheses."""
    symbols = {*each.free_symbols for each in source if isinstance(each, sympy.Basic)}
    return [
        chain(symbol, operator, 0)
        for symbol in sorted(symbols, key=str)
        if (operator := get_declared_sign(symbol))
    ]


def parse_statement(source: ExpressionLike) -> sympy.Basic:
    """Convert `source` as `parse_term` does, and raise InputError unless it is a statement."""
    if isinstance(source, bool):
        raise InputError(
            "Python compared the two sides itself; write equal(a, b) or text in place of a == b."
        )
    result = parse_term(source)
    if not is_statement(result):
        raise InputError(f"{format_value(source)} is a number, not a statement; compare it, as in x > 0.")
    return result


def parse_quantity(source: ExpressionLike) -> sympy.Expr:
    """Convert `source` as `parse_term` does, and raise InputError if it is a statement."""
    result = parse_term(source)
    if is_statement(result):
        raise InputError(f"{format_value(source)} is a statement where a number is needed.")
    return result


def chain(*parts: ExpressionLike) -> sympy.Basic:
    """Build a chain of comparisons, whose links are checked one at a time.

    Parameters
    ----------
    *parts : str, number or sympy.Expr
        Terms that alternate with operators: <, <=, ==, !=, >= or >.

    Returns
    -------
    sympy.Basic
        The unevaluated comparison, or the conjunction of several.

    Raises
    ------
    InputError
        If terms and operators do not alternate, or a term is not in the expression language.

    Examples
    --------
    >>> chain(0, "<", "x", "<=", 1)
    AllOf(0 < x, x <= 1)
    """
    operators = parts[1::2]
    if len(parts) % 2 == 0 or not operators or not all(operator in COMPARISONS for operator in operators):
        raise InputError(f'chain alternates terms and {" ".join(COMPARISONS)}, as in chain(a, "<=", b).')
    terms = [_parse_unless_sympy(part) for part in parts[::2]]
    relations = [
        sympy.Rel(a, b, op, evaluate=False) for a, op, b in zip(terms, operators, terms[1:], strict=False)
    ]
    return AllOf(*relations) if len(relations) > 1 else relations[0]


def _parse_unless_sympy(term: ExpressionLike) -> sympy.Expr:
    # A SymPy term is converted later, with its claim, so that its symbols still carry their declared signs.
    return term if isinstance(term, sympy.Expr) else parse_quantity(term)


def equal(*terms: ExpressionLike) -> sympy.Basic:
    """Build the statement a == b == ..., which Python's `==` would evaluate.

    Parameters
    ----------
    *terms : str, number or sympy.Expr
        Two or more terms.

    Returns
    -------
    sympy.Basic
        The unevaluated chain of equalities.

    Raises
    ------
    InputError
        If there are fewer than two terms, or one is not in the expression language.

    Examples
    --------
    >>> equal("x", 1)
    Eq(x, 1)
    """
    return chain(*[*("==", term) for term in terms][1:])


def implies(condition: ExpressionLike, consequence: ExpressionLike) -> sympy.Basic:
    """Build an implication. `consequence` need be defined only where `condition` is true.

    Parameters
    ----------
    condition, consequence : str or sympy.Basic
        The two statements.

    Returns
    -------
    sympy.Basic
        The statement `not condition or consequence`.

    Raises
    ------
    InputError
        If text is not in the expression language.

    Examples
    --------
    >>> implies("x > 1", "x > 0")
    AnyOf(Negation(x > 1), x > 0)
    """
    condition, consequence = (
        parse_term(each) if isinstance(each, str) else each for each in (condition, consequence)
    )
    return AnyOf(Negation(condition), consequence)


def iff(first: ExpressionLike, second: ExpressionLike) -> sympy.Basic:
    """Build an equivalence.

    Parameters
    ----------
    first, second : str or sympy.Basic
        The two statements.

    Returns
    -------
    sympy.Basic
        The conjunction of both implications.

    Raises
    ------
    InputError
        If text is not in the expression language.

    Examples
    --------
    >>> from verify import prove
    >>> prove(iff("x > 0", "x**3 > 0")).verdict
    'proved'
    """
    return AllOf(implies(first, second), implies(second, first))


def get_conjuncts(statement: sympy.Basic) -> list[sympy.Basic]:
    """Return the conjuncts of `statement` in order, with nested conjunctions flattened."""
    return [*get_conjuncts(part) for part in statement.args] if isinstance(statement, AllOf) else [statement]


def resolve_definitions(
    definitions: Iterable[tuple[sympy.Symbol, sympy.Basic]],
) -> dict[sympy.Symbol, sympy.Basic]:
    """Expand `definitions`, which may refer to each other, until only undefined symbols remain."""
    pending = dict(definitions)
    resolved: dict[sympy.Symbol, sympy.Basic] = {}
    while pending:
        ready = [name for name, value in pending.items() if not value.free_symbols & pending.keys()]
        if not ready:
            names = ", ".join(map(format_value, pending))
            raise InputError(f"Circular definition: cannot resolve {names}; define each without itself.")
        resolved |= {name: substituted(pending.pop(name), resolved, captures=True) for name in ready}
    return resolved


def get_variables(*nodes: sympy.Basic) -> list[sympy.Symbol]:
    """Return the free symbols of `nodes`, sorted by name."""
    return sorted({*node.free_symbols for node in nodes}, key=lambda symbol: symbol.name)
