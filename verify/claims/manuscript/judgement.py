"""Turn the prover's answers about the links of one display into results."""

from collections.abc import Sequence
from dataclasses import replace

from verify.claims.manuscript.conditions import Answer, prove_with_conditions
from verify.claims.manuscript.doubts import is_never_true, is_universal, list_doubts, restrict_to_integers
from verify.claims.manuscript.links import SPECULATIVE_TIMEOUT, Link, ask_links
from verify.claims.manuscript.questions import Question, interpret_hypotheses, interpret_link, select_related
from verify.claims.manuscript.rearrangements import judge_rearrangements
from verify.claims.manuscript.records import ChainScope, ChainTask, Doubt, LinkResult
from verify.errors import InputError, UndecidedError
from verify.mathematics.expressions.latex.layout import Row
from verify.mathematics.expressions.latex.tokens import UnreadableError
from verify.mathematics.expressions.printer import format_expression
from verify.verdict import Verdict


def judge_display(work: tuple[Sequence[ChainTask], float]) -> list[LinkResult]:
    """Return the results for the chains of one display. `work` is its tasks and the timeout of a proof."""
    tasks, timeout = work
    rows = [ask_links(task, timeout) for task in tasks]
    judge_rearrangements(rows)
    return [_build_result(link) for row in rows for link in row]


def _build_result(link: Link) -> LinkResult:
    if link.skip_reason or link.answer is None:
        return _build_skipped_result(link, link.skip_reason or "")
    try:
        return _interpret_answer(link, link.answer)
    except (InputError, UndecidedError) as error:
        return _build_skipped_result(link, str(error).rstrip("."))


def _build_skipped_result(link: Link, reason: str) -> LinkResult:
    return LinkResult(link.text, Verdict.SKIPPED, reason, position=link.position)


def _interpret_answer(link: Link, answer: Answer) -> LinkResult:
    scope = link.task.scope
    question = replace(answer.question, added=())
    if answer.holds or (answer.verdict is Verdict.VACUOUS and _are_stated_together(question)):
        return _build_judged_result(link, answer)
    if answer.verdict is Verdict.VACUOUS:
        return _build_skipped_result(
            link, f"the hypotheses in scope conflict: {'; '.join(each.text for each in question.hypotheses)}"
        )
    if answer.verdict is Verdict.REFUTED and not question.link.unknowns:
        return _confirm_refutation(link, answer, scope)
    if proof := _prove_from_premises(question, scope):
        return _build_judged_result(link, proof)
    if not question.link.unknowns:
        return (
            _build_judged_result(link, answer)
            if link.doubt is None
            else _build_skipped_result(link, link.doubt.reason)
        )
    if result := _refute_with_names_kept(link, question):
        return result
    term, unknown = next(iter(question.link.unknowns.items()))
    return _build_skipped_result(link, f"it does not follow by algebra with {term} unknown: {unknown.reason}")


def _are_stated_together(question: Question) -> bool:
    """Return whether the hypotheses are all firm, or all from one clause, so that a conflict is an error."""
    hypotheses = [each.hypothesis for each in question.hypotheses if each.hypothesis]
    if len(hypotheses) < len(question.hypotheses):
        return False
    if all(each.is_firm for each in hypotheses):
        return True
    has_definitions = any(each.definitions for each in question.hypotheses)
    return not has_definitions and all(
        each.group and each.group == hypotheses[0].group for each in hypotheses
    )


def _shorten_timeout(question: Question) -> Question:
    return replace(question, timeout=min(question.timeout, SPECULATIVE_TIMEOUT))


def _prove_from_premises(question: Question, scope: ChainScope) -> Answer | None:
    """Return a proof that assumes what earlier equations say about the link's variables."""
    candidates = [each for each in dict.fromkeys(scope.premises) if each.text != question.link.text]
    premises = select_related(interpret_hypotheses(candidates, scope), question.link.names)
    answer = prove_with_conditions(_shorten_timeout(question).add_hypotheses(premises)) if premises else None
    return answer if answer and answer.holds else None


def _refute_with_names_kept(link: Link, question: Question) -> LinkResult | None:
    """Find a slip in algebra on names, such as mu = E[X], whose definitions are not interpreted."""
    if link.relation != "=" or link.is_rearrangement or not question.link.definitions:
        return None
    scope = link.task.scope
    kept = {key: each for key, each in scope.definitions.items() if not _has_unknowns(each.body, scope)}
    scope = scope._replace(definitions=kept)
    formula = link.build_formula(scope)
    left, right = formula.statement.args
    if formula.unknowns or left.free_symbols != right.free_symbols:
        return None
    hypotheses = select_related(interpret_hypotheses(scope.hypotheses, scope), formula.names)
    answer = prove_with_conditions(replace(question, link=formula, hypotheses=hypotheses))
    if answer.verdict is not Verdict.REFUTED:
        return None
    link.doubt = link.doubt or Doubt("it may rest on a definition that is not interpreted")
    result = _confirm_refutation(link, answer, scope)
    return result if result.verdict is Verdict.REFUTED else None


def _has_unknowns(body: Row, scope: ChainScope) -> bool:
    try:
        return bool(interpret_link(body, "=", body, scope).unknowns)
    except UnreadableError:
        return True


def _confirm_refutation(link: Link, refutation: Answer, scope: ChainScope) -> LinkResult:
    """Report `refutation`, unless the context gives a reason to think that the link is true as meant."""
    question = replace(refutation.question, added=())
    doubts = list(list_doubts(refutation, scope))
    if link.doubt and not (
        link.doubt.concerns_identity and not link.doubt.is_final and is_universal(question, scope)
    ):
        doubts.insert(0, link.doubt)
    if link.task.chain.is_range() and not (question.link.definitions or question.hypotheses):
        doubts.insert(0, Doubt("it states the range of a variable", is_final=True))
    if link.is_rearrangement:
        doubts = [doubt for doubt in doubts if not doubt.concerns_identity]
    final = next((doubt for doubt in doubts if doubt.is_final), None)
    suggestion = None if final or _is_converse(link, question) else link.find_suggestion(refutation, scope)
    shows_slip = suggestion is not None and suggestion.shows_slip
    if not shows_slip and (proof := _prove_from_premises(question, scope)):
        return _build_judged_result(link, proof)
    if final or (doubts and not shows_slip and not _is_never_true(link, question)):
        return _build_skipped_result(link, (final or doubts[0]).reason)
    reason = _find_later_definition(link, question, scope)
    if reason := reason or (None if shows_slip else _find_earlier_equation(question, scope)):
        return _build_skipped_result(link, reason)
    if (restricted := restrict_to_integers(refutation, scope)) is None:
        return _build_skipped_result(
            link, "it fails only where a variable that may be a count is not an integer"
        )
    return replace(_build_judged_result(link, restricted), suggestion=suggestion.text if suggestion else None)


def _is_never_true(link: Link, question: Question) -> bool:
    """A definition may be out of date, so only a link without one can be false whatever the context."""
    return not (question.link.definitions and link.doubt) and is_never_true(question)


def _is_converse(link: Link, question: Question) -> bool:
    return link.is_rearrangement and link.formula is not None and question.link.text != link.formula.text


def _find_later_definition(link: Link, question: Question, scope: ChainScope) -> str | None:
    """Return a reason to skip `link` if it may hold with a later equation taken as a new definition."""
    restated = [scope.restated[each.key] for each in question.link.definitions if each.key in scope.restated]
    if not restated:
        return None
    try:
        formula = link.build_formula(scope._replace(definitions={**scope.definitions, **scope.restated}))
        if (
            not formula.unknowns
            and prove_with_conditions(replace(question, link=formula)).verdict is Verdict.REFUTED
        ):
            return None
    except UnreadableError:
        pass
    return f"it may rely on {restated[0].text} as a new definition; write := for one"


def _find_earlier_equation(question: Question, scope: ChainScope) -> str | None:
    """Return a reason to skip the link if it follows from formulas that are not stated as hypotheses."""
    related = [
        each for each in interpret_hypotheses(scope.background, scope) if each.names & question.link.names
    ]
    for formulas in [*([each] for each in related), *([related] if len(related) > 1 else [])]:
        if prove_with_conditions(_shorten_timeout(question).add_hypotheses(formulas)).holds:
            texts = "; ".join(each.text for each in formulas)
            return f"it follows from {texts}, which is not stated as a hypothesis"
    return None


def _build_judged_result(link: Link, answer: Answer) -> LinkResult:
    question, outcome = answer
    formulas = (question.link, *question.hypotheses)
    added = tuple(map(format_expression, question.added)) if answer.holds else ()
    reason = f"holds if {'; '.join(added)}" if added else outcome.reason
    return LinkResult(
        link.text,
        answer.verdict,
        f"in the converse, {reason}" if _is_converse(link, question) else reason,
        hypotheses=tuple(each.text for each in question.hypotheses),
        definitions=tuple(dict.fromkeys(each.text for formula in formulas for each in formula.definitions)),
        added=added,
        counterexample=outcome.counterexample,
        sides=outcome.witness.sides if outcome.witness else (),
        position=link.position,
    )
