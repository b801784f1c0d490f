"""Decide whether a counterexample shows an error in the manuscript, or only a gap in our reading of it.

Authors rely on context that they never state as a formula, so a link that is false for some real values
may be true as meant. Each function here names one way in which that happens.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal, InvalidOperation

import sympy

from verify.claims.language import chain, equal
from verify.claims.manuscript.conditions import (
    Answer,
    get_answer,
    list_domain_conditions,
    list_ranged_symbols,
    prove_with_conditions,
)
from verify.claims.manuscript.questions import Question, interpret_hypotheses, select_related
from verify.claims.manuscript.records import ChainScope, Doubt
from verify.mathematics.expressions.latex import trees
from verify.mathematics.expressions.parser import build_expression
from verify.mathematics.nodes import AnyOf, Integral, Negation
from verify.verdict import Verdict

_SAMPLE_SIZES = ("n", "N")
_PROBABILITIES = ("p", "q", "alpha", "rho")
_TRIAL_INTEGERS = (0, 1, 2, 3, 4, 5, 10, 100, -1, -2)
_SEQUENCE_TERM = re.compile(r"_(?:[ijkmnMN]$|\()")
_CHOSEN_BOUND = re.compile(r"(?:var)?epsilon|[CKM]\d*")  # usually chosen to make the inequality hold
_ROUNDING_TOLERANCE = Decimal("0.01")  # relative, where rounded decimals enter a calculation


def restrict_to_integers(refutation: Answer, scope: ChainScope) -> Answer | None:
    """Return a refutation in which the variables that count things are integers, or None if none is found."""
    link = refutation.question.link
    counts = {name for name in link.variables if name.rstrip("0123456789") in _SAMPLE_SIZES}
    counts |= scope.integers | link.integers
    point = refutation.outcome.witness.point if refutation.outcome.witness else ()
    values = {symbol: value for symbol, value in point if symbol.name in counts}
    if all(value.is_Integer for value in values.values()):
        return refutation
    choices = [
        AnyOf(*(equal(symbol, each) for each in _TRIAL_INTEGERS if each > 0 or not value.is_positive))
        for symbol, value in values.items()
    ]
    outcome = refutation.question.run_prover(*choices)
    if outcome.verdict is Verdict.VACUOUS and not scope.integers & link.variables:
        return refutation
    return Answer(refutation.question, outcome) if outcome.verdict is Verdict.REFUTED else None


def list_doubts(refutation: Answer, scope: ChainScope) -> Iterator[Doubt]:
    """Yield the reasons why `refutation` may not show an error."""
    question = refutation.question
    link = question.link
    if link.statement.rel_op == "!=":
        yield Doubt(r"\ne may mean that the sides differ in general", is_final=True)
    if "i" in link.variables and "i" not in scope.once_bounded:
        yield Doubt("i may be the imaginary unit", is_final=True)
    yield from (scope.doubts[name] for name in sorted(link.names) if name in scope.doubts)
    for formula in question.hypotheses:
        if formula.unknowns:
            yield Doubt(f"the hypothesis {formula.text} has a term that is not interpreted")
    for hypothesis in scope.hypotheses:
        is_related = hypothesis.row_index is None and hypothesis.names & link.names
        if is_related and not any(each.text == hypothesis.text for each in question.hypotheses):
            yield Doubt(f"the hypothesis {hypothesis.text} could not be used")
    yield from _check_definedness(refutation)
    yield from _check_rounding(refutation)
    yield from _check_variables(question, scope)
    yield from _check_cases(question, scope)
    yield from _check_interval_ends(question)
    yield from _check_probabilities(question)


def is_never_true(question: Question) -> bool:
    """Return whether the link fails for all values. Then no unstated context can make it true."""
    link = question.link
    if not link.variables:
        return True
    negation = replace(
        question, link=link._replace(statement=Negation(link.statement)), timeout=min(question.timeout, 1)
    )
    return get_answer(replace(negation, added=tuple(list_domain_conditions(question)))).holds


def _check_definedness(refutation: Answer) -> Iterator[Doubt]:
    witness = refutation.outcome.witness
    if witness is None or not witness.undefined:
        return
    is_constant = witness.part is None or not witness.part.free_symbols
    hypotheses = refutation.question.hypotheses
    calls = {node.text for node in trees.walk_tree(refutation.question.link.tree) if node.kind == "call"}
    if "limit" in calls:
        yield Doubt("its limit may be meant as one-sided, or along the integers", is_final=True)
    elif all(side.has(Integral) for side in refutation.question.link.statement.args):
        yield Doubt("its integrals may be meant only where they exist", is_final=True)
    elif "integrate" in calls and calls & {"sin", "cos"}:
        yield Doubt("its integral may converge only conditionally", is_final=True)
    elif "integrate" not in calls and (is_constant or any(" = " in each.text for each in hypotheses)):
        yield Doubt("a side is undefined, unless the text gives it a value by convention", is_final=True)


def _check_rounding(refutation: Answer) -> Iterator[Doubt]:
    tree = refutation.question.link.tree
    decimals = [node for node in trees.walk_tree(tree) if node.kind == "number" and "." in node.text]
    witness = refutation.outcome.witness
    if not decimals or tree.text != "==" or not witness or len(witness.sides) != 2:
        return
    try:
        left, right = (_parse_value(side) for side in witness.sides)
    except InvalidOperation, ValueError:
        return
    results = [side.children[0] if side.kind == "negative" else side for side in tree.children]
    units = [Decimal(10) ** -len(side.text.partition(".")[2]) for side in results if side in decimals]
    tolerance = max(units, default=Decimal(0))
    if len(decimals) > len(units):
        tolerance = max(tolerance, _ROUNDING_TOLERANCE * max(abs(left), abs(right)))
    if abs(left - right) < tolerance:
        yield Doubt(
            f"it holds up to rounding: the sides are {witness.sides[0]} and {witness.sides[1]}", is_final=True
        )


def _parse_value(text: str) -> Decimal:
    """Return the value of a side as the prover shows it: a fraction, or a decimal that may be cut off."""
    if fraction := re.fullmatch(r"(-?\d+)/(\d+)", text):
        return Decimal(fraction[1]) / Decimal(fraction[2])
    return Decimal(text.rpartition(" ")[2].replace("...", ""))


def is_universal(question: Question, scope: ChainScope) -> bool:
    """Return whether the text gives each variable of the link a range, which makes the link a claim."""
    statement = question.link.statement
    has_same_variables = statement.lhs.free_symbols == statement.rhs.free_symbols
    is_ranged = question.link.variables <= {
        *scope.quantified,
        *(name for each in question.hypotheses for name in each.variables),
    }
    return is_ranged and (statement.rel_op != "==" or has_same_variables)


def _check_variables(question: Question, scope: ChainScope) -> Iterator[Doubt]:
    """A variable on one side only suggests a relation between quantities, and not an identity."""
    statement = question.link.statement
    left, right = ({symbol.name for symbol in side.free_symbols} for side in statement.args)
    explained = set(scope.quantified)
    if statement.rel_op != "==":
        explained |= scope.once_bounded if left and right else left | right
        # A term x_n of a sequence has properties that no hypothesis on it shows, and a < b is rarely a claim.
        is_comparison_of_names = all(side.is_Symbol for side in statement.args)
        explained -= {name for name in left | right if is_comparison_of_names or _SEQUENCE_TERM.search(name)}
        explained -= {name for name in left | right if left and right and _CHOSEN_BOUND.fullmatch(name)}
    elif 0 not in statement.args:
        explained |= {*each.variables for each in question.hypotheses}
    if names := sorted((left ^ right) - explained):
        verb = "occurs" if len(names) == 1 else "occur"
        reason = f"{', '.join(names)} {verb} on one side only, so it may be a condition or a substitution"
        yield Doubt(reason, concerns_identity=True)


def _check_cases(question: Question, scope: ChainScope) -> Iterator[Doubt]:
    """A definition that was stated for some values may not be meant for the others."""
    stated = {each.text for each in question.hypotheses}
    cases = [each for each in interpret_hypotheses(scope.cases, scope) if each.text not in stated]
    if not cases or not question.link.definitions:
        return
    reason = f"a definition that it uses was made for {', '.join(each.text for each in cases)}"
    related = select_related(cases, question.link.variables)
    if trees.build_negative(trees.INFINITY) in trees.walk_tree(question.link.tree) or (
        related and question.add_hypotheses(related).run_prover().verdict is not Verdict.REFUTED
    ):
        yield Doubt(reason, is_final=True)
    elif not related and not question.link.variables:
        yield Doubt(reason)


def _check_interval_ends(question: Question) -> Iterator[Doubt]:
    """A case a <= x <= b is written for a < b."""
    chains = [node for node in trees.walk_tree(question.link.tree) if set(node.operators) <= {"<", "<="}]
    pairs = {(node.children[0], node.children[2]) for node in chains if len(node.operators) == 2}
    orders = [build_expression(trees.build_series(pair, ["<"]), "") for pair in sorted(pairs)]
    orders = [each for each in orders if each.free_symbols]
    if orders and prove_with_conditions(question.add_conditions(orders)).verdict is not Verdict.REFUTED:
        yield Doubt("it may hold where the interval of each case is not empty; state that", is_final=True)


def _check_probabilities(question: Question) -> Iterator[Doubt]:
    """An equation in p that holds on (0, 1) is not meant for p = 2."""
    statement = question.link.statement
    ranged = set(list_ranged_symbols(each.statement for each in question.hypotheses))
    symbols: list[sympy.Symbol] = [
        each for each in statement.free_symbols - ranged if each.name in _PROBABILITIES
    ]
    if statement.rel_op == "==" and symbols:
        bounded = replace(question, added=tuple(chain(0, "<", symbol, "<", 1) for symbol in symbols))
        if prove_with_conditions(bounded).verdict not in (Verdict.REFUTED, Verdict.VACUOUS):
            names = ", ".join(sorted(map(str, symbols)))
            yield Doubt(f"it may hold for {names} between 0 and 1; state the range", is_final=True)
