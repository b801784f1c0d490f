"""A link as a question for the prover: its statement, and the hypotheses that bear on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy

from verify.claims.kernel.outcome import Outcome
from verify.claims.manuscript.records import ChainScope, StatedHypothesis
from verify.claims.prover import prove
from verify.claims.records import Claim
from verify.errors import InputError
from verify.mathematics.expressions.latex import commands, trees
from verify.mathematics.expressions.latex.layout import Row, list_tokens
from verify.mathematics.expressions.latex.notation import LatexDefinition
from verify.mathematics.expressions.latex.statements import FormulaReader
from verify.mathematics.expressions.latex.terms import UnknownTerm
from verify.mathematics.expressions.latex.tokens import UnreadableError, join_tokens
from verify.mathematics.expressions.parser import build_expression
from verify.mathematics.expressions.syntax import SyntaxTree
from verify.verdict import Verdict
lazy from verify.models.families import Family


class Formula(NamedTuple):
    """An interpreted statement. `unknowns` are the terms that stand for unknown reals, by name."""

    statement: sympy.Basic
    tree: SyntaxTree
    text: str
    unknowns: dict[str, UnknownTerm]
    definitions: tuple[LatexDefinition, ...]
    integers: frozenset[str]
    hypothesis: StatedHypothesis | None = None

    @property
    def variables(self) -> set[str]:
        return {symbol.name for symbol in self.statement.free_symbols}

    @property
    def names(self) -> set[str]:
        """The variables, with the defined names and G, through which it is related to other formulas."""
        calls = {node.text for node in trees.walk_tree(self.tree) if node.kind == "call"}
        uses_cdf = bool(calls & {"G", "Ginv", "g", "symmetric", "unimodal", "logconcave"})
        return self.variables | {each.name for each in self.definitions} | ({"G"} if uses_cdf else set())


def _build_formula(tree: SyntaxTree, text: str, reader: FormulaReader) -> Formula:
    try:
        statement = build_expression(tree, "")
    except InputError as error:
        raise UnreadableError(
            str(error).splitlines()[0].partition(": ")[2].rstrip(".") or str(error)
        ) from None
    definitions = tuple(reader.used_definitions.values())
    return Formula(statement, tree, text, reader.unknowns, definitions, frozenset(reader.integers))


def interpret_link(
    left: Row, relation: str, right: Row, scope: ChainScope, integration_variable: str | None = None
) -> Formula:
    """Return the link as a formula, or raise UnreadableError."""
    reader = FormulaReader(scope.notation, scope.definitions)
    reader.integration_variable = integration_variable
    sides = [reader.read_term(left), reader.read_term(right)]
    text = join_tokens([*list_tokens(left), relation, *list_tokens(right)])
    return _build_formula(trees.build_series(sides, [commands.COMPARISONS[relation]]), text, reader)


def equate_unknowns(first: str, second: str) -> Formula:
    """Return the statement that the unknown terms named `first` and `second` are equal."""
    tree = trees.build_series([trees.build_name(first), trees.build_name(second)], ["=="])
    return Formula(build_expression(tree, ""), tree, f"{first} = {second}", {}, (), frozenset())


def interpret_hypotheses(hypotheses: Iterable[StatedHypothesis], scope: ChainScope) -> list[Formula]:
    """Return the `hypotheses` that can be read, as formulas."""
    formulas = []
    for hypothesis in hypotheses:
        reader = FormulaReader(scope.notation, scope.definitions)
        try:
            statement = hypothesis.statement
            tree = statement if isinstance(statement, SyntaxTree) else reader.read_statement(statement)
            formulas.append(_build_formula(tree, hypothesis.text, reader)._replace(hypothesis=hypothesis))
        except UnreadableError:
            continue
    return formulas


def select_related(formulas: Sequence[Formula], names: set[str]) -> tuple[Formula, ...]:
    """Return the `formulas` that share a name with `names`, directly or through one another."""
    reached = set(names)
    remaining = {index: formula.names for index, formula in enumerate(formulas)}
    while related := [index for index, each in remaining.items() if each & reached]:
        reached |= {*remaining.pop(index) for index in related}
    return tuple(formula for index, formula in enumerate(formulas) if index not in remaining)


@dataclass(frozen=True)
class Question:
    """Does `link` hold under `hypotheses` from the text and the `added` conditions?"""

    link: Formula
    hypotheses: tuple[Formula, ...]
    family: Family | None
    timeout: float
    added: tuple[sympy.Basic, ...] = ()

    def run_prover(self, *extra: sympy.Basic) -> Outcome:
        """Return the prover's outcome, with the conditions `extra` assumed too."""
        given = [*(each.statement for each in self.hypotheses), *self.added, *extra]
        family = self.family if any("G" in each.names for each in (self.link, *self.hypotheses)) else None
        try:
            return prove(self.link.statement, given, family=family, timeout=self.timeout)
        except Exception as error:  # a failure on one link must not hide the verdicts of the others
            cause = str(error) if isinstance(error, InputError) else f"the prover failed with {error!r}"
            return Outcome(Claim("link", "Link"), Verdict.UNDECIDED, cause)

    def add_conditions(self, conditions: Iterable[sympy.Basic]) -> Question:
        return replace(self, added=(*self.added, *conditions))

    def add_hypotheses(self, formulas: Iterable[Formula]) -> Question:
        return replace(self, hypotheses=(*self.hypotheses, *formulas))

    def are_consistent(self, formulas: Sequence[Formula]) -> bool:
        """Return False if `formulas` are proved to contradict each other."""
        return (
            replace(self, link=formulas[0], hypotheses=tuple(formulas)).run_prover().verdict
            is not Verdict.VACUOUS
        )

    def replace_conflicts(self) -> Question:
        """Drop each hypothesis that a later group contradicts, unless it is firm."""
        kept = [each for each in self.hypotheses if _get_group(each) is None]
        groups: dict[int, list[Formula]] = {}
        for formula in self.hypotheses:
            if (group := _get_group(formula)) is not None:
                groups.setdefault(group, []).append(formula)
        *earlier, latest = groups.values() or [[]]
        kept += latest
        for formula in reversed([*group for group in earlier]):
            if self.are_consistent([formula, *kept]):
                kept.append(formula)
        return replace(
            self, hypotheses=tuple(each for each in self.hypotheses if any(each is other for other in kept))
        )


def _get_group(formula: Formula) -> int | None:
    hypothesis = formula.hypothesis
    return None if hypothesis is None or hypothesis.is_firm else hypothesis.group
