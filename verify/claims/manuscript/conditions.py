"""Prove a link with the conditions that authors omit: defined sides and positive variables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.claims.kernel.domains import Exists, IsInteger, build_domain_condition
from verify.claims.kernel.outcome import Outcome
from verify.claims.language import chain, get_conjuncts
from verify.claims.manuscript.questions import Question
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import AllOf, AnyOf, Derivative, Gamma, Sin
from verify.verdict import Verdict

_MAX_MINIMIZED = 6  # positivity conditions that are tested one by one for being needed
_MINIMIZING_TIMEOUT = 0.3  # seconds for each of those tests


class Answer(NamedTuple):
    """The prover's outcome, with the question that it answers."""

    question: Question
    outcome: Outcome

    @property
    def verdict(self) -> Verdict:
        verdict = self.outcome.verdict
        return Verdict.CONDITIONAL if verdict.holds and self.question.added else verdict

    @property
    def holds(self) -> bool:
        """Whether the link was proved, with or without added conditions."""
        return self.outcome.verdict.holds

    @property
    def is_undefined(self) -> bool:
        return self.outcome.witness is not None and self.outcome.witness.undefined


def get_answer(question: Question) -> Answer:
    """Ask `question` as it stands."""
    return Answer(question, question.run_prover())


def prove_with_conditions(question: Question) -> Answer:
    """Return the first proof as conditions are added, or else the answer under the most that can hold."""
    answer = get_answer(question)
    if answer.verdict is Verdict.VACUOUS:
        question = question.replace_conflicts()
        answer = answer if question == answer.question else get_answer(question)
    if answer.holds or answer.verdict is Verdict.VACUOUS:
        return answer
    domain = list_domain_conditions(question)
    if domain and (answer.is_undefined or answer.verdict is Verdict.UNDECIDED):
        restricted = get_answer(question.add_conditions(domain))
        if restricted.verdict is Verdict.VACUOUS:
            return answer
        if restricted.holds:
            return restricted
        answer = restricted
    symbols = _list_unsigned_symbols(question)
    values = dict(answer.outcome.witness.point) if answer.outcome.witness else {}
    if not symbols or all(symbol in values and values[symbol].is_positive for symbol in symbols):
        return answer
    positive = get_answer(_assume_positive(question, symbols))
    if positive.verdict is Verdict.VACUOUS:
        return answer
    # Name only the variables that the proof needs to be positive.
    for symbol in symbols if positive.holds and 1 < len(symbols) <= _MAX_MINIMIZED else ():
        fewer = [each for each in symbols if each != symbol]
        weaker = get_answer(
            _assume_positive(replace(question, timeout=min(question.timeout, _MINIMIZING_TIMEOUT)), fewer)
        )
        if weaker.holds:
            positive = weaker
            symbols = fewer
    return positive


def _assume_positive(question: Question, symbols: Sequence[sympy.Symbol]) -> Question:
    signs = [chain(symbol, ">", 0) for symbol in symbols]
    return question.add_conditions([*signs, *list_domain_conditions(question, symbols)])


def list_domain_conditions(question: Question, positive: Sequence[sympy.Symbol] = ()) -> list[sympy.Basic]:
    """Return conditions under which both sides are defined, except those that are plainly met.

    The symbols `positive` are taken to be positive. A condition that is left out is still proved.
    """
    statement = question.link.statement
    stated = {
        *question.added,
        *(part for each in question.hypotheses for part in get_conjuncts(each.statement)),
    }
    conditions = dict.fromkeys(_expand_domain(statement))
    strict = {each.lhs for each in conditions if isinstance(each, sympy.Gt) and each.rhs == 0}
    weaker = {chain(term, operator, 0) for term in strict for operator in (">=", "!=")}
    needed = [
        each for each in conditions if each not in stated | weaker and not _is_plainly_met(each, positive)
    ]
    return [each for each in needed if each.free_symbols & statement.free_symbols]


def _expand_domain(node: sympy.Basic) -> Iterator[sympy.Basic]:
    """Yield the conjuncts of the domain of `node` that can be stated as hypotheses."""
    for condition in get_conjuncts(build_domain_condition(node)):
        if isinstance(condition, Exists):
            yield from _expand_binder_domain(condition.args[0])
        elif not condition.has(Exists):
            yield from _split_nonzero(_narrow_condition(condition))


def _expand_binder_domain(binder: sympy.Basic) -> Iterator[sympy.Basic]:
    """Yield what a derivative, limit or integral needs of its free variables, short of existence."""
    body, variable, *points = binder.args
    for condition in _expand_domain(body):
        if variable not in condition.free_symbols:
            yield condition
        elif isinstance(binder, Derivative):
            is_closed = isinstance(condition, sympy.Ge)
            interior = chain(condition.lhs, ">", condition.rhs) if is_closed else condition
            yield substituted(interior, {variable: points[0]})
    for point in points:
        yield from _expand_domain(point)


def _is_plainly_met(condition: sympy.Basic, positive: Sequence[sympy.Symbol]) -> bool:
    if (
        not isinstance(condition, Relational)
        or condition.rhs != 0
        or condition.rel_op not in (">", ">=", "!=")
    ):
        return False
    return _has_sign(condition.lhs, positive, is_strict=condition.rel_op != ">=")


def _has_sign(term: sympy.Expr, positive: Sequence[sympy.Symbol], is_strict: bool) -> bool:
    """Return whether the form of `term` shows that it is positive, or without `is_strict`, nonnegative."""
    if term.is_Add:
        has_positive_term = not is_strict or any(_has_sign(each, positive, True) for each in term.args)
        return has_positive_term and all(_has_sign(each, positive, False) for each in term.args)
    if term.is_Mul:
        return all(_has_sign(each, positive, is_strict) for each in term.args)
    if term.is_Pow:
        is_square = not is_strict and term.exp.is_Integer and term.exp % 2 == 0
        return bool(is_square) or _has_sign(term.base, positive, is_strict)
    return (
        term in positive
        or term is sympy.pi
        or isinstance(term, sympy.exp)
        or bool(term.is_Rational and term > 0)
    )


def _narrow_condition(condition: sympy.Basic) -> sympy.Basic:
    """Drop the negative numbers from the domain of a real power and of the gamma function."""
    if not condition.has(IsInteger, Sin) or not isinstance(condition, AnyOf | AllOf):
        return condition
    first, *_, last = condition.args
    is_power = isinstance(last, AllOf) and isinstance(last.args[-1], IsInteger)
    is_gamma = isinstance(last, sympy.Ne) and isinstance(last.lhs, Sin) and isinstance(first, sympy.Gt)
    if isinstance(condition, AnyOf) and (is_power or is_gamma):
        return first
    return condition.func(*map(_narrow_condition, condition.args))


def _split_nonzero(condition: sympy.Basic) -> list[sympy.Basic]:
    """Restate a != 0 for each factor of a."""
    if not isinstance(condition, sympy.Ne) or condition.rhs != 0:
        return [condition]
    return [chain(factor, "!=", 0) for factor in list_factors(condition.lhs)]


def list_factors(product: sympy.Expr) -> list[sympy.Expr]:
    """Return the factors of `product` that can be 0, without their exponents."""
    if product.is_Mul:
        return [*list_factors(factor) for factor in product.args]
    if product.is_Pow:
        return list_factors(product.base)
    return [product] if product.free_symbols and not isinstance(product, sympy.exp | Gamma) else []


def _list_unsigned_symbols(question: Question) -> list[sympy.Symbol]:
    """Return the variables whose sign the text leaves open. One with a stated range keeps that range."""
    ranged = set(list_ranged_symbols(each.statement for each in question.hypotheses))
    symbols = question.link.statement.free_symbols - ranged
    return sorted((symbol for symbol in symbols if symbol.name not in question.link.unknowns), key=str)


def list_ranged_symbols(statements: Iterable[sympy.Basic]) -> Iterator[sympy.Symbol]:
    """Yield the variables that `statements` bound from below by a constant, or keep from being positive."""
    for part in [*get_conjuncts(statement) for statement in statements]:
        if not isinstance(part, Relational) or part.rel_op == "!=" or len(part.free_symbols) != 1:
            continue
        if part.rel_op == "==":
            yield from (side for side in part.args if side.is_Symbol)
        elif not (part.lts.is_Symbol and part.gts.is_Rational and part.gts > 0):
            yield from part.free_symbols
