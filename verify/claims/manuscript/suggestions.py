"""Search for one small edit that makes a refuted link provable."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy

from verify.claims.evaluation import enclose
from verify.claims.manuscript.conditions import Answer, prove_with_conditions
from verify.claims.manuscript.questions import Formula, interpret_link
from verify.claims.manuscript.records import ChainScope
from verify.errors import InputError, UndecidedError
from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.layout import MathAtom, Row
from verify.mathematics.expressions.latex.notation import get_name, is_number
from verify.mathematics.expressions.latex.rows import split_terms
lazy from verify.models.families import Family

_SWAPS = {"+": "-", "-": "+", r"\min": r"\max", r"\max": r"\min", r"\sin": r"\cos", r"\cos": r"\sin"}
_OTHER_RELATIONS = {
    "=": (r"\le", r"\ge"),
    "<": (r"\le", ">", r"\ge"),
    ">": (r"\ge", "<", r"\le"),
    r"\le": (r"\ge",),
    r"\ge": (r"\le",),
}
_SMALL_CONSTANTS = range(1, 7)
_MAX_EDIT_TIMEOUT = 2.0  # seconds for the proof of one candidate

type Edit = Callable[[Row], Iterator[Row]]


class Suggestion(NamedTuple):
    """A provable link as LaTeX.

    It `shows_slip` if the link is an equation that the edit turns into an identity, which chance rarely does.
    """

    text: str
    shows_slip: bool


def find_suggestion(
    left: Row,
    relation: str,
    right: Row,
    refutation: Answer,
    scope: ChainScope,
    integration_variable: str | None,
) -> Suggestion | None:
    """Return the first edit of the link that is provable under the hypotheses of `refutation`."""
    question = replace(
        refutation.question, added=(), timeout=min(refutation.question.timeout, _MAX_EDIT_TIMEOUT)
    )
    deadline = time.process_time() + refutation.question.timeout
    point = dict(refutation.outcome.witness.point) if refutation.outcome.witness else {}
    for new_left, new_relation, new_right in _list_candidates(left, relation, right):
        if time.process_time() > deadline:
            break
        try:
            link = interpret_link(new_left, new_relation, new_right, scope, integration_variable)
            if link.unknowns or _is_false_at(link, point, question.family):
                continue
            answer = prove_with_conditions(replace(question, link=link))
            # Most false equations hold as inequalities for positive values, which would be no news.
            if answer.holds and not (answer.question.added and relation == "=" != new_relation):
                return Suggestion(link.text, shows_slip=new_relation == "=")
        except InputError:
            continue
    return None


def _list_candidates(left: Row, relation: str, right: Row) -> Iterator[tuple[Row, str, Row]]:
    relations = [(left, other, right) for other in _OTHER_RELATIONS.get(relation, ())]
    # In an inequality, many constants would do, so the relation is the likelier slip.
    yield from relations if relation != "=" else ()
    edits = [_edit_operators, _edit_constants]
    for edit in [_invert_fraction, *edits, _add_factor] if relation == "=" else edits:
        yield from ((left, relation, row) for row in _edit_everywhere(right, edit))
        yield from ((row, relation, right) for row in _edit_everywhere(left, edit))
    yield from relations if relation == "=" else ()


def _edit_everywhere(row: Row, edit: Edit) -> Iterator[Row]:
    """Yield `row` with `edit` applied to it or to one row nested in it, outside names."""
    yield from edit(row)
    for index, atom in enumerate(row):
        variants = (
            []
            if get_name(atom)
            else [
                replace(atom, rows=(*atom.rows[:number], edited, *atom.rows[number + 1 :]))
                for number, inner in enumerate(atom.rows)
                for edited in _edit_everywhere(inner, edit)
            ]
        )
        if atom.superscript:
            variants += [
                replace(atom, superscript=edited) for edited in _edit_everywhere(atom.superscript, edit)
            ]
        yield from ((*row[:index], variant, *row[index + 1 :]) for variant in variants)


def _edit_operators(row: Row) -> Iterator[Row]:
    """Yield `row` with one sign flipped, or min and max swapped."""
    for index, atom in enumerate(row):
        before = row[:index]
        after = row[index + 1 :]
        if atom.head == "-" and index == 0:
            yield after
        elif atom.head in _SWAPS:
            yield (*before, replace(atom, head=_SWAPS[atom.head]), *after)


def _invert_fraction(row: Row) -> Iterator[Row]:
    for index, atom in enumerate(row):
        if atom.head == r"\frac":
            yield (*row[:index], replace(atom, rows=atom.rows[::-1]), *row[index + 1 :])


def _edit_constants(row: Row) -> Iterator[Row]:
    """Yield `row` with one integer changed, or a square added or removed."""
    for index, atom in enumerate(row):
        before = row[:index]
        after = row[index + 1 :]
        if atom.head.isdigit() and not (after and not atom.has_scripts and after[0].head.isdigit()):
            start = index
            while start and row[start - 1].head.isdigit() and not row[start - 1].has_scripts:
                start -= 1
            is_factor = bool(after) and not atom.has_scripts and (get_name(after[0]) or after[0].rows)
            for digits in _list_nearby_integers("".join(each.head for each in row[start : index + 1])):
                number = [*map(MathAtom, digits[:-1]), replace(atom, head=digits[-1])]
                yield (*row[:start], *([] if digits == "1" and is_factor else number), *after)
        elif atom.superscript and is_number(atom.superscript):
            yield (*before, replace(atom, superscript=None), *after)
        elif atom.superscript is None and (get_name(atom) or atom.head == "("):
            yield (*before, replace(atom, superscript=(MathAtom("2"),)), *after)


def _add_factor(row: Row) -> Iterator[Row]:
    """Yield `row` with a leading minus sign, or with one term doubled or halved."""
    if not row or any(atom.head in commands.RELATIONS for atom in row):
        return
    if row[0].head not in ("+", "-"):
        yield (MathAtom("-"), *row)
    offset = 0
    for _, term in split_terms(row):
        offset += row[offset : offset + len(term)] != term  # its sign
        if term and not term[0].head.isdigit():
            for factor in (MathAtom("2"), MathAtom(r"\frac", ((MathAtom("1"),), (MathAtom("2"),)))):
                yield (*row[:offset], factor, *row[offset:])
        offset += len(term)


def _list_nearby_integers(digits: str) -> Sequence[str]:
    value = int(digits[:18])
    candidates = dict.fromkeys([value + 1, value - 1, 2 * value, value // 2, *_SMALL_CONSTANTS])
    return [str(each) for each in candidates if each > 0 and each != value]


def _is_false_at(link: Formula, point: dict[sympy.Symbol, sympy.Expr], family: Family | None) -> bool:
    """Return whether balls show that `link` fails at `point`. This only saves calls of the prover."""
    if ("G" in link.names and family is None) or not all(value.is_Rational for value in point.values()):
        return False
    values = {symbol.name: value for symbol, value in point.items()}
    try:
        left, right = (enclose(side, family, **values) for side in link.statement.args)
    except InputError, UndecidedError, ArithmeticError:
        return False
    operator = link.statement.rel_op
    return bool((left < right and "<" not in operator) or (left > right and ">" not in operator))
