"""Judge stacked rows as implications, where each rearranges the one before it.

A stack may also list independent identities, or the equations of a system. So a row is refuted as a
rearrangement only where an arrow, its solved form or its neighbours show that it is one.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from verify.claims.language import chain
from verify.claims.manuscript.conditions import Answer, list_factors, prove_with_conditions
from verify.claims.manuscript.links import Link
from verify.claims.manuscript.questions import Formula, Question, interpret_hypotheses, select_related
from verify.claims.manuscript.records import Doubt
from verify.mathematics.expressions.latex.notation import get_plain_name
from verify.verdict import Verdict

_MAX_PREMISE_ROWS = 8
_NEW_VARIABLE_DOUBT = Doubt("it has variables that the row before it lacks")
_SYSTEM_DOUBT = Doubt("it does not follow from the row before it, but the rows may form a system")

type Rows = Sequence[Sequence[Link]]


def judge_rearrangements(rows: Rows) -> None:
    """Update the links of `rows`, one row for each chain of a display, that rest on earlier rows."""
    start = 0
    for index, row in enumerate(rows):
        if row and not row[0].task.follows_row:
            start = index
        earlier = [*rows[start:index][:1], *rows[max(start + 1, index - _MAX_PREMISE_ROWS) : index]]
        for link in row if earlier else ():
            if link.answer and link.answer.verdict not in (Verdict.PROVED, Verdict.CERTIFIED):
                _judge_consequence(link, link.answer, earlier)
    for row, following in pairwise(rows):
        if not any(link.is_rearrangement or link.task.chain.arrow for link in following):
            continue
        # The first row is assumed, not claimed. In an equation chain, only its first link is.
        for link in row[:1] if row and row[0].relation == "=" else row:
            if not (link.holds or link.is_rearrangement or link.skip_reason):
                link.skip_reason = "it is the premise of the rows after it"
        if any(link.is_rearrangement and link.holds for link in following):
            for link in row:
                link.doubt = None if link.doubt is _SYSTEM_DOUBT else link.doubt


def _judge_consequence(link: Link, alone: Answer, earlier: Rows) -> None:
    """Try `link` against the row before it, then the first row, then all of them."""
    previous = earlier[-1]
    scope = link.task.scope
    answers = []
    tried: list[list[Formula]] = []
    for rows in ([previous], earlier[:1], earlier):
        premises = [each.formula for row in rows for each in row if each.formula and not each.is_identity]
        if premises in tried or not select_related(premises, alone.question.link.names):
            continue
        tried.append(premises)
        names = alone.question.link.names | {*each.names for each in premises}
        hypotheses = select_related(interpret_hypotheses(scope.hypotheses, scope), names)
        answers.append(
            _prove_implication(replace(alone.question, hypotheses=(*hypotheses, *premises), added=()))
        )
        if answers[-1].holds:
            break
    if answers and answers[-1].holds:
        if not (alone.holds and answers[-1].question.added):
            link.answer = answers[-1]
            link.is_rearrangement = True
            if link.task.chain.arrow == r"\iff":
                link.answer = _check_converse(answers[-1], previous)
    elif not alone.holds:
        _record_failure(link, alone, answers[0] if answers else None, previous)


def _record_failure(link: Link, alone: Answer, answer: Answer | None, previous: Sequence[Link]) -> None:
    """Decide whether a link that was not proved is to be reported alone, or as a consequence."""
    premises = [each for each in previous if not each.is_identity]
    if not all(each.formula and not each.formula.unknowns for each in premises):
        link.doubt = link.doubt or Doubt("it may follow from the row before it, which is not interpreted")
        return
    variables = {*each.formula.variables for each in premises if each.formula}
    has_arrow = link.task.chain.arrow is not None
    has_no_new_variables = alone.question.link.variables <= variables
    if not (premises and answer and (has_arrow or has_no_new_variables)) or answer.verdict is Verdict.VACUOUS:
        return
    if not (_is_one_statement(link) and _is_one_statement(previous[0])):
        link.doubt = link.doubt or (Doubt("it may rest on the row before it") if has_arrow else None)
        return
    continues_stack = has_arrow or any(each.is_rearrangement and each.holds for each in premises)
    if not continues_stack and alone.verdict is Verdict.REFUTED:
        suggestion = link.find_suggestion(alone, link.task.scope)
        if suggestion and suggestion.shows_slip:  # it is a mistyped identity in a list of them
            return
    link.answer = answer
    link.is_rearrangement = True
    is_solved = get_plain_name(link.left) is not None or len(variables) == 1
    if not has_no_new_variables:
        link.doubt = _NEW_VARIABLE_DOUBT if link.doubt is None or link.doubt.concerns_identity else link.doubt
    elif link.doubt is None or link.doubt.concerns_identity:
        link.doubt = None if continues_stack or is_solved else _SYSTEM_DOUBT


def _is_one_statement(link: Link) -> bool:
    """Return whether the row of `link` is one equation or a chain of bounds, and not a calculation."""
    relations = link.task.chain.relations
    return len(relations) == 1 or all(relation.text != "=" for relation in relations)


def _prove_implication(question: Question) -> Answer:
    """Prove a row from its premises. The step may divide by a factor, which is then assumed not to be 0."""
    answer = prove_with_conditions(question)
    if answer.verdict is not Verdict.REFUTED:
        return answer
    sides = [*each.statement.args for each in question.hypotheses if each.hypothesis is None]
    divisors = dict.fromkeys(*list_factors(side) for side in sides if side.is_Mul)
    if not divisors:
        return answer
    divided = prove_with_conditions(question.add_conditions(chain(each, "!=", 0) for each in divisors))
    return answer if divided.verdict is Verdict.VACUOUS else divided


def _check_converse(answer: Answer, previous: Sequence[Link]) -> Answer:
    r"""For \iff, return the answer for the converse if it is weaker than `answer`."""
    question = answer.question
    premise = previous[0].formula if len(previous) == 1 else None
    if premise is None or premise.unknowns or question.link.unknowns:
        return answer
    stated = tuple(each for each in question.hypotheses if each.hypothesis is not None)
    converse = _prove_implication(replace(question, link=premise, hypotheses=(*stated, question.link)))
    return answer if converse.verdict in (Verdict.PROVED, Verdict.CERTIFIED, Verdict.VACUOUS) else converse
