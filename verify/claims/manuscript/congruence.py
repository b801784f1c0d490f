"""Recognise two uninterpreted terms as equal because their arguments are, as in E[2X] and E[X + X]."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

from verify.claims.manuscript.conditions import get_answer
from verify.claims.manuscript.questions import Formula, Question, equate_unknowns, interpret_link
from verify.claims.manuscript.records import ChainScope
from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.layout import Row, list_tokens
from verify.mathematics.expressions.latex.notation import get_name, split_arguments
from verify.mathematics.expressions.latex.rows import find_differential
from verify.mathematics.expressions.latex.tokens import UnreadableError

_MAX_PAIRS = 6
_MAX_DEPTH = 3  # operators inside operators


class _Application(NamedTuple):
    """An operator, as the tokens around its arguments, applied to `arguments`."""

    operator: tuple[str, ...]
    arguments: list[Row]


def add_equal_terms(question: Question, scope: ChainScope, depth: int = 0) -> Question:
    """Return `question` with a hypothesis for each pair of unknowns whose arguments are proved identical."""
    return question.add_hypotheses(_find_equal_terms(question, scope, depth))


def _find_equal_terms(question: Question, scope: ChainScope, depth: int) -> Iterator[Formula]:
    left, right = ({symbol.name for symbol in side.free_symbols} for side in question.link.statement.args)
    applications = {
        name: application
        for name, unknown in question.link.unknowns.items()
        if name in left ^ right and (application := _split_application(unknown.row))
    }
    pairs = (
        pair for pair in combinations(applications.items(), 2) if pair[0][1].operator == pair[1][1].operator
    )
    for (first_name, first), (second_name, second) in islice(pairs, _MAX_PAIRS):
        arguments = zip(first.arguments, second.arguments, strict=True)
        if all(_are_identical(one, other, question, scope, depth) for one, other in arguments):
            yield equate_unknowns(first_name, second_name)


def _are_identical(first: Row, second: Row, question: Question, scope: ChainScope, depth: int) -> bool:
    """An operator may bind any name, so the proof uses no hypothesis, definition or added condition."""
    if first == second:
        return True
    try:
        formula = interpret_link(first, "=", second, scope._replace(definitions={}))
    except UnreadableError:
        return False
    inner = replace(question, link=formula, hypotheses=(), added=())
    answer = get_answer(add_equal_terms(inner, scope, depth + 1) if depth < _MAX_DEPTH else inner)
    return answer.holds


def _split_application(row: Row) -> _Application | None:
    head = row[0]
    if head.head in commands.BIG_OPERATORS - {r"\Pr"} and len(row) > 1:
        return _Application(head.tokens, [row[1:]])
    if head.head == r"\int" and len(row) > 3 and find_differential(row[1:]) == len(row) - 3:
        return _Application((*head.tokens, *list_tokens(row[-2:])), [row[1:-2]])
    if head.head == r"\langle" and len(row) == 1:
        return _Application(replace(head, rows=((),)).tokens, [head.rows[0]])
    if len(row) == 2 and row[1].is_bracket and (get_name(head) or head.head == r"\Pr"):
        separators = tuple(atom for atom in row[1].rows[0] if atom.head in (",", ";", "|", r"\mid"))
        outline = replace(row[1], head="(", rows=(separators,), closing=")")
        return _Application((*head.tokens, *outline.tokens), split_arguments(row[1]))
    return None
