"""Constructors for the syntax trees of the expression language."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import count

from verify.mathematics.expressions.syntax import SyntaxTree


def build_name(name: str) -> SyntaxTree:
    return SyntaxTree("name", name, 1)


def build_number(digits: str) -> SyntaxTree:
    return SyntaxTree("number", digits, 1)


ZERO = build_number("0")
ONE = build_number("1")
EULER = build_name("e")
INFINITY = build_name("oo")


def build_call(function: str, *arguments: SyntaxTree) -> SyntaxTree:
    return SyntaxTree("call", function, 1, arguments)


def build_series(operands: Sequence[SyntaxTree], operators: Sequence[str]) -> SyntaxTree:
    """Return `operands` joined by `operators`, which share one precedence."""
    return (
        SyntaxTree("series", operators[0], 1, tuple(operands), tuple(operators)) if operators else operands[0]
    )


def join_statements(connective: str, statements: Sequence[SyntaxTree]) -> SyntaxTree:
    return build_series(statements, [connective] * (len(statements) - 1))


def build_negative(operand: SyntaxTree) -> SyntaxTree:
    return SyntaxTree("negative", "-", 1, (operand,))


def build_negation(statement: SyntaxTree) -> SyntaxTree:
    return SyntaxTree("not", "not", 1, (statement,))


def build_conditional(condition: SyntaxTree, value: SyntaxTree, alternative: SyntaxTree) -> SyntaxTree:
    return SyntaxTree("if", "if", 1, (condition, value, alternative))


def build_sum(terms: Sequence[tuple[str, SyntaxTree]]) -> SyntaxTree:
    """Return the sum of (sign, term) pairs."""
    (first_sign, first), *rest = terms
    operands = [build_negative(first) if first_sign == "-" else first, *(term for _, term in rest)]
    return build_series(operands, [sign for sign, _ in rest])


def build_product(factors: Sequence[tuple[str, SyntaxTree]]) -> SyntaxTree:
    """Return the product of (operator, factor) pairs. The first operator is ignored."""
    return build_series([factor for _, factor in factors], [operator for operator, _ in factors[1:]])


def build_quotient(numerator: SyntaxTree, denominator: SyntaxTree) -> SyntaxTree:
    return build_series([numerator, denominator], ["/"])


def build_power(base: SyntaxTree, exponent: SyntaxTree) -> SyntaxTree:
    return SyntaxTree("**", "**", 1, (base, exponent))


def build_derivative(function: SyntaxTree, variable: SyntaxTree, order: int, point: SyntaxTree) -> SyntaxTree:
    """Return the derivative of `function` in `variable`, of this `order`, evaluated at `point`."""
    if point.kind == "name" and point.text not in list_variables(function) | {"e", "pi"}:
        function = rename_variable(function, variable, point)
        variable = point
    for _ in range(order - 1):
        function = build_call("diff", function, variable)
    return build_call("diff", function, variable, *([] if point == variable else [point]))


def build_integral(
    integrand: SyntaxTree, variable: SyntaxTree, lower: SyntaxTree, upper: SyntaxTree
) -> SyntaxTree:
    return build_call("integrate", integrand, SyntaxTree("tuple", "(", 1, (variable, lower, upper)))


def rename_variable(tree: SyntaxTree, old: SyntaxTree, new: SyntaxTree) -> SyntaxTree:
    if tree == old:
        return new
    return tree._replace(children=tuple(rename_variable(child, old, new) for child in tree.children))


def walk_tree(tree: SyntaxTree) -> Iterator[SyntaxTree]:
    """Yield `tree` and all its descendants."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children


def list_variables(tree: SyntaxTree) -> set[str]:
    """Return the names of the variables in `tree`, free or bound."""
    return {node.text for node in walk_tree(tree) if node.kind == "name"} - {"e", "pi", "oo"}


def build_fresh_name(stem: str, values: Iterable[SyntaxTree], reserved: Container[str] = ()) -> SyntaxTree:
    """Return a variable that occurs in none of `values` and is not in `reserved`."""
    taken = {*list_variables(value) for value in values}
    candidates = (stem + "_" * length for length in count())
    return build_name(next(name for name in candidates if name not in taken and name not in reserved))
