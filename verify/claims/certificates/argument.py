"""A derivation as numbered lines that a reader can follow, for the terminal, Jupyter and LaTeX.

A certificate is a refutation. Where it uses the denied goal only at its end, the lines argue forward.
"""

from collections import ChainMap
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.claims.certificates.derivation import (
    Definition,
    Derivation,
    Earlier,
    Hypothesis,
    Inference,
    LemmaInstance,
    get_abbreviations,
)
from verify.claims.certificates.facts import REASONS, FactInstance
from verify.claims.certificates.identities import is_linear, solve_for_goal, state_contradiction
from verify.claims.certificates.logic import get_alternatives, is_bound, negate, normalize_formula
from verify.claims.certificates.records import (
    Cases,
    Certificate,
    Complement,
    Split,
    Substitution,
    ZeroSum,
    list_used_formulas,
)
from verify.claims.language import get_conjuncts
from verify.claims.records import Claim
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import AllOf, AnyOf

# The number of a line, a statement that needs no line, a lemma, or a hypothesis too long to repeat.
type Support = int | sympy.Basic | Claim | Hypothesis
type Branch = tuple[sympy.Basic, Certificate]  # an assumption and its refutation


class Line(NamedTuple):
    """`depth` counts the enclosing assumptions. A contradiction's `statement` may be None."""

    kind: Literal["assumption", "case", "conclusion", "contradiction"]
    depth: int
    statement: sympy.Basic | None
    reason: str = ""
    support: tuple[Support, ...] = ()


@dataclass(frozen=True)
class _Scope:
    """`known` gives the support of each statement that has been shown, in the claim's notation."""

    depth: int = 0
    known: ChainMap[sympy.Basic, tuple[Support, ...]] = field(default_factory=ChainMap)
    substitutions: tuple[Substitution, ...] = ()

    def nest(self) -> _Scope:
        return replace(self, depth=self.depth + 1, known=self.known.new_child())


def build_argument(derivation: Derivation) -> list[Line]:
    """Return the lines of the argument. Line n of a `support` is item n - 1."""
    lines: list[Line] = []
    scope = _Scope()
    for inference in _list_needed(derivation):
        _Narrator(derivation, inference, lines).narrate(scope)
    return lines


def _list_needed(derivation: Derivation) -> list[Inference]:
    needed = {source.position for source in derivation.conclusions}
    for index in reversed(range(len(derivation.inferences))):
        for _, source in derivation.inferences[index].premises if index in needed else ():
            earlier = source.conditions if isinstance(source, LemmaInstance) else [source]
            needed |= {each.position for each in earlier if isinstance(each, Earlier)}
    return [derivation.inferences[index] for index in sorted(needed)]


def _list_branches(node: Cases | Split) -> list[Branch]:
    if isinstance(node, Split):
        return [(negate(node.literal), node.if_false), (node.literal, node.if_true)]
    return list(zip(get_alternatives(node.formula), node.branches, strict=True))


def _get_leaves(node: Certificate) -> list[Complement | ZeroSum]:
    if isinstance(node, Cases | Split):
        return [*_get_leaves(branch) for _, branch in _list_branches(node)]
    return _get_leaves(node.rest) if isinstance(node, Substitution) else [node]


def _is_reordering(first: sympy.Basic, second: sympy.Basic | None) -> bool:
    """Return whether two statements read the same, as a - b and -b + a do."""
    return second is not None and format_expression(first) == format_expression(second)


class _Narrator:
    """Appends the lines of one inference to `lines`."""

    def __init__(self, derivation: Derivation, inference: Inference, lines: list[Line]) -> None:
        self.derivation = derivation
        self.inference = inference
        self.lines = lines
        self.abbreviations = get_abbreviations(derivation.claim)
        self.notation = {
            name: substituted(term, self.abbreviations) for name, term in inference.terms.items()
        }
        self.sources = {
            conjunct: source
            for statement, source in reversed(inference.premises)
            for conjunct in get_conjuncts(normalize_formula(statement))
        }

    def narrate(self, scope: _Scope) -> None:
        inference = self.inference
        if isinstance(inference.goal, sympy.Eq) and inference.goal.lhs == inference.goal.rhs and self.lines:
            return
        line_count = len(self.lines)
        self._prove(negate(inference.goal), inference.certificate, scope, inference.goal)
        if inference.is_inclusion:
            reason = "the first event implies the second"
            statement = substituted(inference.statement, self.abbreviations)
            support = self._get_support([normalize_formula(inference.goal)], scope)
            if self.lines[line_count:] and self.lines[-1].statement == self._display(inference.goal):
                support = self.lines.pop().support
            self._add(Line("conclusion", scope.depth, statement, reason, support), scope)
        elif inference.reason and self.lines[line_count:] and not self.lines[-1].reason:
            self.lines[-1] = self.lines[-1]._replace(reason=inference.reason)

    def _display(self, node: sympy.Basic) -> sympy.Basic:
        return substituted(node, self.notation)

    def _add(self, line: Line, scope: _Scope, shown: sympy.Basic | None = None) -> int:
        """Append the line, which shows its statement or else `shown`, and return its number."""
        self.lines.append(line)
        if (statement := line.statement if shown is None else shown) is not None:
            scope.known.update(dict.fromkeys(get_conjuncts(normalize_formula(statement)), (len(self.lines),)))
        return len(self.lines)

    def _conclude(self, goal: sympy.Basic, reason: str, support: tuple[Support, ...], scope: _Scope) -> None:
        statement, key = self._display(goal), self._display(normalize_formula(goal))
        if support == (len(self.lines),) and _is_reordering(statement, self.lines[-1].statement):
            scope.known[key] = support
        if key not in scope.known:
            self._add(Line("conclusion", scope.depth, statement, reason, support), scope)

    def _assume(
        self, kind: Literal["assumption", "case"], formula: sympy.Basic, scope: _Scope
    ) -> tuple[int, _Scope]:
        inner = scope.nest()
        return self._add(Line(kind, scope.depth, self._display(formula)), inner), inner

    def _get_support(self, formulas: list[sympy.Basic], scope: _Scope) -> tuple[Support, ...]:
        support: list[Support] = []
        for formula in formulas:
            shown, source = self._display(formula), self.sources.get(formula)
            if shown in scope.known:
                support += scope.known[shown]
            elif isinstance(source, LemmaInstance):
                support += [
                    source.lemma,
                    *(*self._get_step_lines(each, scope) for each in source.conditions if each),
                ]
            elif isinstance(source, Hypothesis) and isinstance(formula, AnyOf):
                support.append(source)
            elif not isinstance(source, Definition) and not self._get_reason([formula]):
                support.append(shown)
        return tuple(dict.fromkeys(support))

    def _get_step_lines(self, source: Earlier, scope: _Scope) -> list[Support]:
        statement = substituted(self.derivation.inferences[source.position].statement, self.abbreviations)
        return [*scope.known.get(each, ()) for each in get_conjuncts(normalize_formula(statement))]

    def _get_reason(self, formulas: list[sympy.Basic]) -> str:
        """Return the reasons for those of `formulas` that are facts, other than a plain bound on G."""
        sources = [self.sources.get(formula) for formula in formulas]
        names = [each.name for each in sources if isinstance(each, FactInstance) and each.name != "cdf-range"]
        return " and ".join(filter(None, dict.fromkeys(REASONS[name] for name in names)))

    def _prove(
        self, denial: sympy.Basic, node: Certificate, scope: _Scope, goal: sympy.Basic | None = None
    ) -> None:
        """Show the negation of `denial`, which `goal` may state in the author's form."""
        if self._display(negate(denial)) in scope.known or (goal is None and self._is_routine(node, denial)):
            return
        *assumptions, last = get_conjuncts(denial)
        if self._is_hypothesis(negate(denial)) or (self._is_hypothesis(negate(last)) and goal is not None):
            return
        goal = negate(denial) if goal is None else goal
        if not assumptions:
            self._follow(node, denial, goal, scope)
            return
        first, inner = self._assume(
            "assumption", AllOf(*assumptions) if assumptions[1:] else assumptions[0], scope
        )
        self._follow(node, last, negate(last), inner)
        self._conclude(goal, "", (first, *inner.known.get(self._display(negate(last)), ())), scope)

    def _is_hypothesis(self, formula: sympy.Basic) -> bool:
        return all(isinstance(self.sources.get(each), Hypothesis) for each in get_conjuncts(formula))

    def _is_routine(self, node: Certificate, denial: sympy.Basic) -> bool:
        """Return whether a side condition is plain from bounds on single terms, as 0 < 1 + alpha is."""
        used = [each for each in list_used_formulas(node) if each != denial]
        are_bounds = not self._get_reason(used) and all(
            isinstance(self.sources.get(each), Definition)
            or (is_bound(each) and not isinstance(each, sympy.Eq))
            for each in used
        )
        is_short = all(isinstance(leaf, Complement) or len(leaf.products) <= 3 for leaf in _get_leaves(node))
        return isinstance(denial, Relational) and are_bounds and is_short

    def _follow(
        self, node: Certificate, denial: sympy.Basic | None, goal: sympy.Basic, scope: _Scope
    ) -> None:
        """Narrate `node` up to `goal`, the negation of `denial`; if that is None, up to a contradiction."""
        if isinstance(node, Substitution):
            if node.equation == denial:
                self._prove_indirectly(node, denial, goal, scope)
            else:
                self._follow(
                    node.rest, denial, goal, replace(scope, substitutions=(*scope.substitutions, node))
                )
        elif isinstance(node, Cases | Split):
            self._follow_branches(node, denial, goal, scope)
        else:
            self._close(node, denial, goal, scope)

    def _prove_indirectly(
        self, node: Certificate, denial: sympy.Basic, goal: sympy.Basic, scope: _Scope
    ) -> None:
        first, inner = self._assume("assumption", denial, scope)
        self._follow(node, None, goal, inner)
        self._conclude(goal, "by contradiction", (first, len(self.lines)), scope)

    def _follow_branches(
        self, node: Cases | Split, denial: sympy.Basic | None, goal: sympy.Basic, scope: _Scope
    ) -> None:
        branches = _list_branches(node)
        if (
            isinstance(node, Split)
            and isinstance(node.literal, sympy.Eq)
            and isinstance(node.if_false, ZeroSum)
        ):
            # An equation that is only solved for one of its terms needs no line of its own.
            used = [
                each
                for each in list_used_formulas(node.if_false._replace(divisors=()))
                if each != branches[0][0]
            ]
            if denial not in used:
                scope.known[self._display(node.literal)] = self._get_support(used, scope)
                self._follow(node.if_true, denial, goal, scope)
                return
        if isinstance(node, Cases) and node.formula == denial:
            for case, branch in branches:
                self._prove(case, branch, scope, negate(case))
            self._conclude(goal, "", self._get_support([negate(case) for case, _ in branches], scope), scope)
            return
        source = self.sources.get(node.formula) if isinstance(node, Cases) else None
        reason = REASONS[source.name] if isinstance(source, FactInstance) else ""
        open_branches = [each for each in branches if denial in list_used_formulas(each[1])]
        if len(open_branches) > 1 and (reason or isinstance(source, LemmaInstance)):
            self._prove_indirectly(node, denial, goal, scope)
            return
        open_branches = open_branches or [max(reversed(branches), key=lambda each: len(_get_leaves(each[1])))]
        closed = [each for each in branches if each not in open_branches]
        exclusions = [*self._exclude(case, branch, scope) for case, branch in closed]
        if len(open_branches) > 1:
            self._follow_cases(open_branches, denial, goal, scope)
            return
        ((case, branch),) = open_branches
        if isinstance(node, Cases) and self._display(case) not in scope.known:
            cited = [] if isinstance(source, FactInstance) else [node.formula]
            self._conclude(
                case, reason, tuple(dict.fromkeys([*self._get_support(cited, scope), *exclusions])), scope
            )
        self._follow(branch, denial, goal, scope)

    def _exclude(self, case: sympy.Basic, branch: Certificate, scope: _Scope) -> tuple[Support, ...]:
        """Show that `case` cannot hold, and return the support for that."""
        used = [each for each in get_conjuncts(case) if each in list_used_formulas(branch)]
        if len(used) == 1:
            self._prove(used[0], branch, scope)
            return self._get_support([negate(used[0])], scope)
        self._follow(branch, None, case, self._assume("assumption", case, scope)[1])
        return (len(self.lines),)

    def _follow_cases(
        self, branches: list[Branch], denial: sympy.Basic | None, goal: sympy.Basic, scope: _Scope
    ) -> None:
        ends = []
        for case, branch in branches:
            self._follow(branch, denial, goal, self._assume("case", case, scope)[1])
            ends.append(len(self.lines))
        if denial is None:
            self.lines.append(Line("contradiction", scope.depth, None, "in every case", tuple(ends)))
        else:
            self._conclude(goal, "in every case", tuple(ends), scope)

    def _close(
        self, leaf: Complement | ZeroSum, denial: sympy.Basic | None, goal: sympy.Basic, scope: _Scope
    ) -> None:
        used = list_used_formulas(leaf._replace(divisors=()) if isinstance(leaf, ZeroSum) else leaf)
        support = self._get_support(
            [*(each for each in used if each != denial), *_list_equations(used, scope.substitutions)], scope
        )
        reason = self._get_reason([*used, *_list_equations(used, scope.substitutions)])
        nonlinear_sum = leaf if isinstance(leaf, ZeroSum) and not is_linear(leaf) else None
        if denial is None or denial not in used:
            statement = None if nonlinear_sum is None else self._display(state_contradiction(nonlinear_sum))
            self.lines.append(Line("contradiction", scope.depth, statement, reason, support))
            if denial is not None:
                scope.known[self._display(negate(denial))] = (len(self.lines),)
        elif isinstance(leaf, Complement) and support and all(isinstance(each, int) for each in support):
            scope.known[self._display(negate(denial))] = support
        elif nonlinear_sum is None or isinstance(denial, sympy.Ne):
            self._conclude(goal, reason, support, scope)
        elif (identity := solve_for_goal(nonlinear_sum, denial)) is not None:
            line = Line("conclusion", scope.depth, self._display(identity), reason, support)
            self._add(line, scope, self._display(goal))
        else:
            self._prove_indirectly(leaf, denial, goal, scope)


def _list_equations(
    formulas: list[sympy.Basic], substitutions: tuple[Substitution, ...]
) -> list[sympy.Basic]:
    """Return the equations of the substitutions that affect `formulas`."""
    variables = {*formula.free_symbols for formula in formulas}
    for _ in substitutions:
        variables |= {*each.value.free_symbols for each in substitutions if each.variable in variables}
    return [each.equation for each in substitutions if each.variable in variables]
