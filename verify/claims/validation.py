"""Reject a user's statement whose meaning did not survive SymPy's evaluation, or is ambiguous as text."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import sympy
from sympy.logic.boolalg import BooleanAtom

from verify.claims.kernel.domains import build_domain_condition, conjoin
from verify.claims.kernel.witnesses import satisfies_conditions
from verify.claims.language import parse_term
from verify.claims.records import Example
from verify.errors import InputError, format_value
from verify.mathematics.expressions import syntax
from verify.mathematics.expressions.parser import CONSTANTS
from verify.mathematics.expressions.syntax import SyntaxTree
from verify.mathematics.nodes import AllOf


def validate_input(expressions: Iterable[object], hypotheses: Iterable[object] = ()) -> None:
    """Check the parts of one claim as the user passed them, before they are converted.

    Parameters
    ----------
    expressions, hypotheses
        Text, numbers or SymPy expressions.

    Raises
    ------
    InputError
        If SymPy evaluated a comparison or reordered a guard, if distinct symbols share a name, or if
        a hypothesis treats the constant `e` as a variable.

    Examples
    --------
    >>> validate_input(["log(x) > 1"], ["x > e"])
    """
    hypotheses = tuple(hypotheses)
    for hypothesis in hypotheses:
        if isinstance(hypothesis, str):
            _reject_constraint_on_e(syntax.parse_syntax_tree(hypothesis), hypothesis)
    symbols: dict[str, sympy.Basic] = {}
    for expression in (*expressions, *hypotheses):
        if isinstance(expression, sympy.Basic):
            _validate_logic(expression, is_top_level=True)
            for symbol in expression.free_symbols:
                if symbols.setdefault(str(symbol), symbol) != symbol:
                    raise InputError(
                        f"Two SymPy symbols named {format_value(symbol)} have different assumptions; "
                        "use one symbol throughout, or rename one. Those of verify.formulas are real=True."
                    )


def _validate_logic(node: sympy.Basic, is_top_level: bool = False) -> None:
    if isinstance(node, BooleanAtom):
        raise InputError(
            f"A comparison was evaluated to {node} before verify received it, so its variables are lost; "
            'write it as text, or as chain(a, ">", b) or equal(a, b).'
        )
    operands = node.args
    if isinstance(node, sympy.Piecewise):  # True marks the default branch
        operands = [part for branch in node.args for part in branch.args if part is not sympy.true]
    # A top-level conjunction needs every operand defined and true, so its order is irrelevant.
    is_conjunct = is_top_level and isinstance(node, sympy.And | AllOf)
    for operand in operands:
        _validate_logic(operand, is_conjunct)
    is_sorted = isinstance(node, sympy.And | sympy.Or) or (
        isinstance(node, sympy.Equivalent) and len(operands) > 2
    )
    if is_sorted and not is_conjunct:
        domain = conjoin(build_domain_condition(parse_term(operand)) for operand in operands)
        if domain.free_symbols or not satisfies_conditions([domain], Example(())):
            raise InputError(
                f"SymPy sorts the operands of {format_value(node)}, and one may be undefined, so the order "
                "of guards is lost; write it as text, or with AnyOf and AllOf, which keep their order."
            )


def _reject_constraint_on_e(hypothesis: SyntaxTree, text: str) -> None:
    """Reject `e == ...`, and a comparison that has `e` but no variable, such as `0 < e`."""
    for node in _walk_tree(hypothesis):
        if node.kind != "series" or node.text not in syntax.COMPARISONS:
            continue
        for operator, (left, right) in zip(node.operators, pairwise(node.children), strict=True):
            names = {
                each.text: each.column
                for each in (*_walk_tree(left), *_walk_tree(right))
                if each.kind == "name"
            }
            if "e" in names and (names.keys() <= CONSTANTS.keys() or (left.text, operator) == ("e", "==")):
                cause = (
                    "this hypothesis treats the constant e = 2.718... as a variable; "
                    "rename the variable, or write exp(1) for the constant."
                )
                raise syntax.make_syntax_error(text, names["e"], cause)


def _walk_tree(tree: SyntaxTree) -> Iterator[SyntaxTree]:
    yield tree
    for child in tree.children:
        yield from _walk_tree(child)
