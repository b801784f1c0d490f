"""A link in the course of being judged."""

from dataclasses import dataclass, replace
from itertools import pairwise

from verify.claims.manuscript.conditions import Answer, get_answer, prove_with_conditions
from verify.claims.manuscript.congruence import add_equal_terms
from verify.claims.manuscript.questions import (
    Formula,
    Question,
    interpret_hypotheses,
    interpret_link,
    select_related,
)
from verify.claims.manuscript.records import ChainScope, ChainTask, Doubt
from verify.claims.manuscript.suggestions import Suggestion, find_suggestion
from verify.errors import InputError
from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.layout import Row
from verify.mathematics.expressions.latex.rows import find_differential, get_differential
from verify.mathematics.expressions.latex.tokens import UnreadableError, join_tokens
from verify.mathematics.nodes import Binder
from verify.verdict import Verdict

SPECULATIVE_TIMEOUT = 1.0  # seconds for a proof that is only worth having if it is quick


@dataclass
class Link:
    """Two sides and a relation, with the prover's latest `answer`, or a `skip_reason`.

    `is_rearrangement` is set if the answer assumes the row before it.
    """

    task: ChainTask
    text: str
    position: int
    relation: str
    doubt: Doubt | None
    integration_variable: str | None
    left: Row = ()
    right: Row = ()
    formula: Formula | None = None
    answer: Answer | None = None
    skip_reason: str | None = None
    is_rearrangement: bool = False

    @property
    def holds(self) -> bool:
        return self.answer is not None and self.answer.holds

    @property
    def is_identity(self) -> bool:
        """Whether it holds on its own, so that it adds nothing as a premise."""
        return self.holds and not self.is_rearrangement

    def build_formula(self, scope: ChainScope) -> Formula:
        """Return the link as a formula under the definitions of `scope`, or raise UnreadableError."""
        return interpret_link(self.left, self.relation, self.right, scope, self.integration_variable)

    def find_suggestion(self, refutation: Answer, scope: ChainScope) -> Suggestion | None:
        """Return a small edit of this link that `refutation` does not refute and the prover proves."""
        return find_suggestion(
            self.left, self.relation, self.right, refutation, scope, self.integration_variable
        )


def ask_links(task: ChainTask, timeout: float) -> list[Link]:
    """Interpret each link of a chain, and ask the prover about it on its own."""
    chain = task.chain
    scope = task.scope
    hypotheses = interpret_hypotheses(scope.hypotheses, scope)
    links = []
    variable = None
    for index, ((left, right), relation) in enumerate(
        zip(pairwise(chain.sides), chain.relations, strict=True)
    ):
        variable = _find_integration_variable(left.try_parse()) or variable
        if index < task.first_link or relation.text in (":=", "=:"):
            continue
        text = join_tokens([*left.tokens, relation.text, *right.tokens])
        doubt = None if index and task.doubt and task.doubt.concerns_head else task.doubt
        link = Link(task, text, relation.position, relation.text, doubt, variable)
        links.append(link)
        try:
            if relation.text not in commands.COMPARISONS:
                raise UnreadableError(f"the relation {relation.text} is not interpreted")
            link.left = left.parse_row()
            link.right = right.parse_row()
            link.formula = formula = link.build_formula(scope)
            question = Question(
                formula,
                select_related(
                    [each for each in hypotheses if _holds_in_row(each, chain.relation_rows[index])],
                    formula.names,
                ),
                scope.family,
                min(timeout, SPECULATIVE_TIMEOUT) if formula.unknowns else timeout,
            )
            link.answer = _prove_link(link, question)
        except InputError as error:
            link.skip_reason = str(error).rstrip(".")
    return links


def _prove_link(link: Link, question: Question) -> Answer:
    scope = link.task.scope
    answer = prove_with_conditions(question)
    if (
        question.link.unknowns
        and not answer.holds
        and (extended := add_equal_terms(question, scope)) != question
    ):
        by_congruence = prove_with_conditions(extended)
        return by_congruence if by_congruence.holds else answer
    if answer.verdict is Verdict.CONDITIONAL and question.link.definitions:
        # The conditions may come from a definition that the link does not need.
        functions = {key: each for key, each in scope.definitions.items() if each.parameters}
        formula = link.build_formula(scope._replace(definitions=functions))
        has_calculus = formula.statement.has(Binder)  # a defined name may depend on its variable
        if not has_calculus and (plain := get_answer(replace(question, link=formula, hypotheses=()))).holds:
            return plain
    return answer


def _holds_in_row(formula: Formula, row_index: int) -> bool:
    return formula.hypothesis is None or formula.hypothesis.row_index in (None, row_index)


def _find_integration_variable(row: Row) -> str | None:
    starts = [index + 1 for index, atom in enumerate(row) if atom.head == r"\int"]
    offset = find_differential(row[starts[-1] :]) if starts else None
    return None if offset is None else get_differential(row[starts[-1] + offset :][:2])
