"""The entry points of the calculus rules: prove a statement, or evaluate a constant."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from math import inf
from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.claims.kernel.calculus.algebraic_rules import apply_enclosure, apply_normal_form
from verify.claims.kernel.calculus.binders import BinderTranslator
from verify.claims.kernel.calculus.formatting import ExpressionWriter
from verify.claims.kernel.calculus.integrals import (
    CalculusSearch,
    NonexistenceError,
    apply_integral_comparison,
)
from verify.claims.kernel.calculus.operations import is_zero
from verify.claims.kernel.calculus.regions import NO_SIGN, SIGNS_BY_RELATION, Region, Signs
from verify.claims.kernel.calculus.terms import ONE, ZERO, Atom, RuleError, Term
from verify.claims.kernel.calculus.theorems import SignTheorem, iterate_derivation
from verify.claims.kernel.calculus.translation import MAX_CASES, TranslationScope
from verify.claims.protocols import Pivot
from verify.mathematics import nodes


class CalculusDerivation(NamedTuple):
    """The theorems of a proof, each after its premises. The hypotheses imply the conditions of `assumed`."""

    theorems: list[SignTheorem]
    assumed: Region


def prove_statement(
    search: CalculusSearch, hypotheses: Sequence[sympy.Basic], goal: sympy.Basic, pivot: Pivot | None
) -> CalculusDerivation:
    """Prove that `goal` is defined and true wherever `hypotheses` are, or raise UndecidedError.

    A hypothesis that cannot be translated is left out.
    """
    has_quantile = any(statement.has(nodes.Ginv) for statement in (*hypotheses, goal))
    try:
        return _prove_from_hypotheses(BinderTranslator(search, pivot, not has_quantile), hypotheses, goal)
    except RuleError:
        if not goal.has(nodes.Integral):
            raise
    return _prove_from_hypotheses(
        BinderTranslator(search, pivot, not has_quantile, compares_integrals=True), hypotheses, goal
    )


def _prove_from_hypotheses(
    translator: BinderTranslator, hypotheses: Sequence[sympy.Basic], goal: sympy.Basic
) -> CalculusDerivation:
    regions = [Region()]
    for hypothesis in hypotheses:
        with suppress(RuleError):
            parts = [
                *translator.assume_statement(region, hypothesis, TranslationScope(assumes_domain=True))
                for region in regions
            ]
            regions = parts if len(parts) <= MAX_CASES else regions
    for region in regions:
        _prove_goal(translator, region, goal)
    return CalculusDerivation(
        list(iterate_derivation(translator.premises.theorems)), regions[0] if len(regions) == 1 else Region()
    )


def _prove_goal(translator: BinderTranslator, region: Region, goal: sympy.Basic) -> None:
    if isinstance(goal, Relational):
        for part, (left, right) in translator.translate_all(region, goal.args, TranslationScope()):
            translator.search.note_sides(left, right)
            difference = left - right
            signs = SIGNS_BY_RELATION[goal.rel_op]
            if translator.premises.try_prove(part, difference, signs) is None:
                apply_integral_comparison(translator.premises, part, difference, signs, translator.integrals)
    elif isinstance(goal, nodes.AllOf):
        for conjunct in goal.args:
            _prove_goal(translator, region, conjunct)
    elif isinstance(goal, nodes.AnyOf) and len(goal.args) > 1:
        *alternatives, last = goal.args
        for part, is_true in translator.split_by_truth(
            region, nodes.AnyOf(*alternatives), TranslationScope()
        ):
            if not is_true:
                _prove_goal(translator, part, last)
    else:
        for part, is_true in translator.split_by_truth(region, goal, TranslationScope()):
            if not is_true:
                translator.premises.require_sign(part, ONE, NO_SIGN)


def evaluate_binder(search: CalculusSearch, constant: nodes.Binder, pivot: Pivot | None) -> sympy.Expr | None:
    """Return the value of a derivative, limit or integral without variables, or None if it does not exist."""
    try:
        cases = BinderTranslator(search, pivot).evaluate_binder(Region(), constant, TranslationScope())
    except NonexistenceError as error:
        if error.region.conditions:
            raise
        return None
    if len(cases) != 1:
        raise RuleError("a constant depends on a comparison that was not decided")
    return ExpressionWriter(Region(), is_numeric=True).convert_term(cases[0][1])


class _ConstantSearch:
    """Signs of constants, by their enclosures and their normal form."""

    deadline = inf

    def prove_sign(self, region: Region, term: Term, signs: Signs) -> SignTheorem | None:
        theorem = apply_normal_form(region, term) if is_zero(term) else apply_enclosure(region, term)
        return theorem if theorem.signs <= signs else None

    def propose_antiderivative(self, region: Region, term: Term, variable: Atom) -> Term | None:
        return None

    def limit_effort(self) -> AbstractContextManager[None]:
        return nullcontext()

    def note_sides(self, left: Term, right: Term) -> None:
        pass

    def propose_roots(self, term: Term, variable: Atom) -> list[Term]:
        return []


def normalize_constant(constant: sympy.Expr, pivot: Pivot | None) -> sympy.Expr:
    """Return the normal form of a defined constant, or the constant itself if it has none.

    That form is 0 if an identity shows it, and avoids cancellation such as that in 1 - Phi(40).
    """
    with suppress(RuleError):
        cases = BinderTranslator(_ConstantSearch(), pivot).translate_quantity(
            Region(), constant, TranslationScope()
        )
        if len(cases) == 1 and not (term := cases[0][1]).variables:
            return ExpressionWriter(Region(), is_numeric=True).convert_term(ZERO if is_zero(term) else term)
    return constant
