"""Read comparisons, set membership, connectives and `cases`."""

import re
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise

from verify import limits
from verify.mathematics.expressions.latex import commands, trees
from verify.mathematics.expressions.latex.calculus import read_calculus
from verify.mathematics.expressions.latex.layout import (
    MathAtom,
    Row,
    format_row,
    list_tokens,
    split_row,
)
from verify.mathematics.expressions.latex.notation import (
    LatexDefinition,
    Notation,
    get_name,
    get_plain_name,
    is_number,
)
from verify.mathematics.expressions.latex.rows import Cursor
from verify.mathematics.expressions.latex.terms import TermReader, UninterpretedError
from verify.mathematics.expressions.latex.tokens import (
    UnreadableError,
    get_text_content,
)
from verify.mathematics.expressions.syntax import SyntaxTree

_WORDS = {"and": r"\land", "or": r"\lor", "not": r"\neg", "iff": r"\iff", "if": r"\if", "else": r"\else"}
_CASE_INTRODUCTION = re.compile(r"[,;]?\s*(?:if|for|when|whenever|where|on)")
_DEFAULT_CASE = re.compile(r"[,;]?\s*(?:otherwise|else|elsewhere|o\.?w)[.,;]?")
_CLASS_OF_G = re.compile(r" ?is (symmetric|unimodal|log-concave) ?")
_PUNCTUATION = (",", ".", ";", r"\quad")
_INFINITE_ENDS = ((r"\infty",), ("+", r"\infty"), ("-", r"\infty"))
_UNDEFINED = trees.build_quotient(trees.ONE, trees.ZERO)
# Each number set, with its lower bound and whether its elements are integers.
_NUMBER_SETS: dict[str, tuple[tuple[str, str] | None, bool]] = {
    "R": (None, False),
    **dict.fromkeys(("R^+", "R_+", "R_{>0}", "R^{>0}", "R_{++}"), ((">", "0"), False)),
    **dict.fromkeys((r"R_{\ge0}", "R_0^+"), ((">=", "0"), False)),
    "Z": (None, True),
    **dict.fromkeys(("N", "N^+", "N_+", "N^*", "Z^+", "Z_+", "Z_{>0}"), ((">=", "1"), True)),
    **dict.fromkeys(("N_0", r"Z_{\ge0}"), ((">=", "0"), True)),
}


def strip_punctuation(row: Row) -> Row:
    """Return `row` without the punctuation and spacing at its ends."""
    while row and row[-1].head in _PUNCTUATION:
        row = row[:-1]
    while row and row[0].head in (",", ";", r"\quad"):
        row = row[1:]
    return row


class FormulaReader(TermReader):
    """Reads terms and statements.

    Attributes
    ----------
    declared_integers : set
        Names that a statement puts in a set of integers.
    """

    def __init__(self, notation: Notation, definitions: Mapping[str, LatexDefinition]) -> None:
        super().__init__(notation, definitions)
        self.declared_integers: set[str] = set()

    def read_calculus(self, atom: MathAtom, cursor: Cursor) -> SyntaxTree | None:
        return read_calculus(self, atom, cursor)

    def read_formula(self, row: Row) -> SyntaxTree:
        """Return the tree of a statement if `row` has a relation, and otherwise of a term."""
        row = _replace_words(row)
        return self.read_statement(row) if _is_statement(row) else self.read_term(row)

    def read_term(self, row: Row) -> SyntaxTree:
        """Return the tree of a sum, or of `a if condition, else b`."""
        if not any(get_text_content(atom.head) or atom.head == r"\if" for atom in row):
            return super().read_term(tuple(atom for atom in row if atom.head != r"\quad"))
        *cases, default = split_row(_replace_words(row), r"\else")
        branches = [split_row(strip_punctuation(case), r"\if") for case in cases]
        if not branches or any(len(branch) != 2 for branch in branches):
            raise UnreadableError("words inside a formula are not interpreted")
        return self._join_cases(
            [(value, condition) for value, condition in branches], self.read_term(default)
        )

    def read_statement(self, row: Row) -> SyntaxTree:
        """Return the tree of comparisons joined by connectives or commas."""
        row = strip_punctuation(_replace_words(row))
        if len(parts := split_row(row, r"\iff")) > 1:
            sides = [self.read_statement(part) for part in parts]
            directions = [*(_build_implication(a, b), _build_implication(b, a)) for a, b in pairwise(sides)]
            return trees.join_statements("and", directions)
        if len(parts := split_row(row, r"\implies")) > 1:
            sides = [self.read_statement(part) for part in parts]
            return trees.join_statements("and", [_build_implication(a, b) for a, b in pairwise(sides)])
        for separator, connective in ((r"\lor", "or"), (r"\land", "and")):
            if len(parts := split_row(row, separator)) > 1:
                return trees.join_statements(connective, [self.read_statement(part) for part in parts])
        if row and row[0].head == r"\neg":
            return trees.build_negation(self.read_statement(row[1:]))
        if row and (match := _CLASS_OF_G.fullmatch(get_text_content(row[-1].head) or "")):
            return trees.build_call(match[1].replace("-", ""), self.read_term(row[:-1]))
        if len(row) == 1 and row[0].is_bracket and not row[0].has_scripts:
            return self.read_statement(row[0].rows[0])
        return trees.join_statements("and", [self._read_chain(chain) for chain in _split_list(row)])

    def _read_chain(self, row: Row) -> SyntaxTree:
        relations = [atom for atom in row if atom.head in commands.RELATIONS]
        sides = split_row(row, *commands.RELATIONS)
        if [atom.head for atom in relations] == [r"\in"]:
            return self._read_membership(*sides)
        for relation in relations:
            if relation.head not in commands.COMPARISONS or relation.has_scripts:
                raise UnreadableError(f"the relation {format_row((relation,))} is not interpreted")
        if not relations:
            raise UnreadableError(f"{format_row(row) or 'an empty formula'} is not a comparison")
        operators = [commands.COMPARISONS[atom.head] for atom in relations]
        if len(sides) > 1 and list_tokens(sides[-1]) in _INFINITE_ENDS[:2] and operators[-1] == "<":
            sides = sides[:-1]
            operators = operators[:-1]
        if len(sides) > 1 and list_tokens(sides[0]) == _INFINITE_ENDS[2] and operators[0] == "<":
            sides = sides[1:]
            operators = operators[1:]
        operands = [self.read_term(side) for side in sides]
        return trees.build_series(operands, operators) if operators else _state_defined(operands[0])

    def _read_membership(self, element: Row, container: Row) -> SyntaxTree:
        value = self.read_term(element)
        source = "".join(list_tokens(container))
        number_set = (
            _NUMBER_SETS.get(re.sub(r"^\\math(?:bb|bf|rm)\{(.)\}", r"\1", source))
            if "math" in source
            else None
        )
        if number_set:
            bound, is_integer = number_set
            self.declared_integers |= trees.list_variables(value) if is_integer else set()
            if bound is None:
                return _state_defined(value)
            return trees.build_series([value, trees.build_number(bound[1])], [bound[0]])
        bracket = container[0] if len(container) == 1 and not container[0].has_scripts else MathAtom("")
        items = split_row(bracket.rows[0], ",") if bracket.closing else []
        if bracket.head in ("(", "[") and bracket.closing in (")", "]") and len(items) == 2:
            lower = MathAtom("<" if bracket.head == "(" else r"\le")
            upper = MathAtom("<" if bracket.closing == ")" else r"\le")
            return self._read_chain((*items[0], lower, *element, upper, *items[1]))
        if bracket.head == r"\{" and r"\dots" not in source:
            options = [trees.build_series([value, self.read_term(item)], ["=="]) for item in items]
            return trees.join_statements("or", options)
        raise UnreadableError(f"the set {format_row(container)} is not interpreted")

    def read_cases(self, row: Row) -> SyntaxTree:
        branches: list[tuple[Row, Row]] = []
        default = _UNDEFINED
        try:
            for line in filter(None, split_row(row, "\\\\")):
                value, *columns = split_row(line, "&")
                condition = strip_punctuation(tuple(*column for column in columns))
                words = (get_text_content(condition[0].head) or "").strip() if condition else ""
                if _DEFAULT_CASE.fullmatch(words) and len(condition) == 1:
                    default = self.read_term(strip_punctuation(value))
                else:
                    branches.append(
                        (value, condition[1:] if _CASE_INTRODUCTION.fullmatch(words) else condition)
                    )
            return self._join_cases(branches, default)
        except UnreadableError as error:
            raise UninterpretedError(str(error)) from None

    def _join_cases(self, branches: list[tuple[Row, Row]], default: SyntaxTree) -> SyntaxTree:
        if len(branches) > limits.MAX_NESTING:
            raise UnreadableError(f"it has more than the limit of {limits.MAX_NESTING} cases")
        cases = [
            (self.read_statement(test), self.read_term(strip_punctuation(value))) for value, test in branches
        ]
        return reduce(
            lambda rest, case: trees.build_conditional(case[0], case[1], rest), reversed(cases), default
        )


def split_conjunction(row: Row) -> list[Row]:
    """Return the separate statements of the readable statement `row`, if only commas and "and" join them."""
    parts = split_row(strip_punctuation(_replace_words(row)), r"\land")
    if any(atom.head in (r"\lor", r"\neg", *commands.IMPLICATIONS) for part in parts for atom in part):
        return [row]
    return [*_split_list(strip_punctuation(part)) for part in parts]


def _split_list(row: Row) -> list[Row]:
    """Return the comparisons in a comma-separated list. `a, b > 0` and `0 < a, b < 1` bound both names."""
    items = [item for item in split_row(row, ",", ";", r"\quad") if item]
    chains: list[Row] = []
    prefix: Row = ()
    subjects: list[Row] = []
    for index, item in enumerate(items):
        sides = split_row(item, *commands.RELATIONS)
        next_sides = split_row(items[index + 1] if index + 1 < len(items) else (), *commands.RELATIONS)
        if len(sides) == 1 and _is_subject(item) and index + 1 < len(items):
            subjects.append(item)
        elif _opens_shared_bounds(sides, next_sides, item) and not subjects:
            prefix = item[:-1]
            subjects = [sides[1]]
        elif subjects and not _is_subject(sides[0]):
            raise UnreadableError(f"the list before {format_row(item)} is not interpreted")
        else:
            chains += [(*prefix, *subject, *item[len(sides[0]) :]) for subject in (*subjects, sides[0])]
            prefix = ()
            subjects = []
    return chains or [()]


def _is_subject(row: Row) -> bool:
    """Return whether `row` is a name, perhaps with an exponent, as the variances in a list are."""
    return len(row) == 1 and get_name(row[0]) is not None


def _opens_shared_bounds(sides: list[Row], next_sides: list[Row], item: Row) -> bool:
    if len(sides) != 2 or not get_plain_name(sides[1]) or not get_plain_name(next_sides[0]):
        return False
    is_constant = is_number(sides[0][1:] if sides[0] and sides[0][0].head == "-" else sides[0])
    return is_constant and item[-2].head in ("<", r"\le")


def _state_defined(value: SyntaxTree) -> SyntaxTree:
    return trees.build_series([value, value], ["=="])


def _build_implication(condition: SyntaxTree, consequence: SyntaxTree) -> SyntaxTree:
    return trees.join_statements("or", [trees.build_negation(condition), consequence])


def _replace_words(row: Row) -> Row:
    """Return `row` with the words and, or, not, if and else as commands."""
    words = [(get_text_content(atom.head) or "").strip(" ,") for atom in row]
    return tuple(
        MathAtom(_WORDS[word]) if word in _WORDS else atom for word, atom in zip(words, row, strict=True)
    )


def _is_statement(row: Row) -> bool:
    heads = {atom.head for atom in row}
    if len(row) == 1 and row[0].is_bracket:
        return _is_statement(_replace_words(row[0].rows[0]))
    if any(_CLASS_OF_G.fullmatch(get_text_content(head) or "") for head in heads):
        return True
    connectives = {r"\neg", r"\land", r"\lor", *commands.IMPLICATIONS}
    return r"\if" not in heads and bool(heads & (commands.RELATIONS | connectives))
