"""Names, and what a text's usage shows about each: variable, function, matrix or built-in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.layout import MathAtom, Row, list_tokens, split_row, walk_rows

_WORD = re.compile(r"\\(?:mathrm|mathit|operatorname|text)\{([\w.]+)\}")
_DECORATIONS = {"*": "star", "+": "plus", "-": "minus", r"\circ": "circ"}
_ARITHMETIC = frozenset(
    {"+", "-", r"\frac", r"\sqrt", r"\in", *commands.COMPARISONS, *commands.PRODUCT_OPERATORS}
)


@dataclass(frozen=True)
class Notation:
    """How a text uses its names.

    `variables` occur in arithmetic with no bracket after them. `functions` occur before a bracket that
    holds one symbol or a list, where nobody writes a product. `shadowed` are built-in names (e, pi, phi, g)
    that the text uses for something else. With `prefers_products`, any other name before a bracket is a
    factor.
    """

    variables: frozenset[str] = frozenset()
    functions: frozenset[str] = frozenset()
    matrices: frozenset[str] = frozenset()
    shadowed: frozenset[str] = frozenset()
    prefers_products: bool = False


class LatexDefinition(NamedTuple):
    """`name = body`, or `name(parameters) = body`. `text` is the whole definition as TeX."""

    name: str
    parameters: tuple[str, ...]
    body: Row
    text: str

    @property
    def key(self) -> str:
        """The key in a mapping of definitions, where a name may be both a variable and a function."""
        return get_function_key(self.name, self.parameters) if self.parameters else self.name


def get_function_key(name: str, arguments: Iterable[str]) -> str:
    """Return the key of a function. As is usual for densities, p(x) and p(y) are different functions."""
    return f"{name}({','.join(arguments)})" if name in ("p", "q", "pi", "upright_p") else f"{name}()"


def get_name(atom: MathAtom) -> str | None:
    r"""Return the identifier of a letter or word with its accent and subscript, or None for other atoms.

    `\hat\beta_1` is hat_beta1. A superscript belongs to the name only if it is a decoration, as in x^*.
    """
    subscript = atom.subscript
    if atom.head in commands.ACCENTS | commands.FONTS:
        if len(atom.rows[0]) != 1 or (inner := atom.rows[0][0]).superscript or inner.prime_count:
            return None
        if inner.subscript and subscript:
            return None
        subscript = subscript or inner.subscript
        stem = get_name(replace(inner, subscript=None))
        stem = stem and f"{atom.head[1:]}_{stem}"
    elif word := _WORD.fullmatch(atom.head):
        stem = word[1] if len(word[1]) > 1 else f"upright_{word[1]}"
    else:
        is_letter = atom.head in commands.LETTERS or (atom.head.isalpha() and len(atom.head) == 1)
        stem = atom.head.removeprefix("\\") if is_letter else None
    if stem is None:
        return None
    if subscript:
        index = _format_index(subscript)
        index = index if index.isalnum() else f"({index})"
        stem += index if index.isdigit() else f"_{index}"
    if decoration := get_decoration(atom):
        stem += f"_{decoration}"
    return stem


def _format_index(row: Row) -> str:
    return "".join(_WORD.sub(r"\1", text).removeprefix("\\") for text in list_tokens(row))


def get_decoration(atom: MathAtom) -> str | None:
    """Return the label that a superscript gives, as in x^* or x^{(1)}, or None if it may be an exponent."""
    script = atom.superscript
    if not script:
        return None
    if all(each.head in _DECORATIONS for each in script):
        return "_".join(_DECORATIONS[each.head] for each in script)
    if len(script) > 1 or script[0].has_scripts:
        return None
    if script[0].head == "(" and is_simple(script[0].rows[0]):
        return f"({_format_index(script[0].rows[0])})"
    word = _WORD.fullmatch(script[0].head)
    return f"sup_{word[1]}" if word and word[1] != "T" and "mathit" not in word[0] else None


def get_plain_name(row: Row) -> str | None:
    """Return the name that `row` consists of, with no exponent or prime; otherwise None."""
    if len(row) != 1 or row[0].prime_count or (row[0].superscript and not get_decoration(row[0])):
        return None
    return get_name(row[0])


def is_number(row: Row) -> bool:
    """Return whether `row` is an unsigned decimal literal."""
    return bool(re.fullmatch(r"\d+(?:\.\d+)?|\.\d+", "".join(list_tokens(row))))


def is_simple(row: Row) -> bool:
    """Return whether `row` is one name or one number."""
    return get_plain_name(row) is not None or is_number(row)


def split_arguments(bracket: MathAtom) -> list[Row]:
    """Return the arguments in `bracket`. A lone bar separates them too, as in f(x | theta)."""
    row = bracket.rows[0]
    is_conditional = sum(atom.head == "|" for atom in row) == 1
    return split_row(row, ",", ";", r"\mid", *(["|"] if is_conditional else []))


def is_argument_list(bracket: MathAtom) -> bool:
    """Return whether `bracket` would be redundant or meaningless around a factor."""
    arguments = split_arguments(bracket)
    return len(arguments) > 1 or (is_simple(arguments[0]) and not bracket.has_scripts)


def is_operator_name(atom: MathAtom) -> bool:
    """Return whether `atom` names an expectation, a probability or a similar operator, in upright type."""
    if atom.head in commands.FONTS:
        return "".join(list_tokens(atom.rows[0])) in ("E", "P", "V", "I", "1")
    word = _WORD.fullmatch(atom.head)
    return bool(word and word[1] in commands.OPERATOR_WORDS)


def is_transposed(atom: MathAtom, variables: frozenset[str] = frozenset()) -> bool:
    """Return whether `atom` has a transposition sign. An italic T is an exponent if it is in `variables`."""
    script = list_tokens(atom.superscript or ())
    if script == ("T",):
        return "T" not in variables and atom.head not in ("e", r"\int", r"\sum", r"\prod", "]")
    return bool({r"\top", r"\mathrm{T}", r"\dagger"} & set(script[-1:]))


def is_matrix_atom(atom: MathAtom, variables: frozenset[str] = frozenset()) -> bool:
    """Return whether the typography of `atom` marks a matrix or a vector."""
    if atom.head == r"\mathbf":
        return not is_operator_name(atom)
    is_table = re.fullmatch(r"\\begin\{(?:\w*matrix|array)\}", atom.head) is not None
    is_trace = get_name(atom) in ("tr", "Tr", "diag", "vec", "rank")
    return is_table or is_trace or atom.head in commands.MATRIX_MARKS or is_transposed(atom, variables)


def list_names(row: Row) -> set[str]:
    """Return every name in `row`, at any depth outside subscripts."""
    return {name for inner in walk_rows(row) for atom in inner if (name := get_name(atom))}


def infer_notation(formulas: Iterable[Row]) -> Notation:
    """Return the notation that `formulas` show."""
    formulas = list(formulas)
    variables: set[str] = set()
    functions: set[str] = set()
    shadowed: set[str] = set()
    for formula in formulas:
        rows = list(walk_rows(formula))
        heads = {atom.head for row in rows for atom in row}
        is_arithmetic = bool(heads & _ARITHMETIC) and r"\sim" not in heads and ":" not in heads
        for row in rows:
            shadowed |= _find_shadowed_constants(row)
            for atom, following in pairwise((*row, MathAtom(""))):
                if (name := get_name(atom)) is None:
                    continue
                if following.is_bracket:
                    if is_argument_list(following) and not is_number(atom.superscript or ()):
                        functions.add(name)
                elif is_arithmetic and not atom.prime_count and not _may_be_prefix(name, following):
                    variables.add(name)
    shadowed |= variables & {"phi", "varphi", "psi", "g"}
    matrices = _find_matrices(formulas, frozenset(variables))
    return Notation(frozenset(variables), frozenset(functions), matrices, frozenset(shadowed))


def _may_be_prefix(name: str, following: MathAtom) -> bool:
    """Return whether `name` may be the first half of dx, Delta x or EX."""
    return name in ("d", "Delta", "delta", "E", *commands.FUNCTION_WORDS) and get_name(following) is not None


def _find_shadowed_constants(row: Row) -> set[str]:
    """Return e and pi where `row` bounds or defines them, or writes 1 - pi as for a probability."""
    shadowed = set()
    sides = split_row(row, ",", r"\in", ":=", *commands.COMPARISONS)
    heads = {atom.head for atom in row}
    if list_tokens(row) == ("1", "-", r"\pi"):
        shadowed.add("pi")
    for name in {get_plain_name(side) for side in sides} & {"e", "pi"} if len(sides) > 1 else ():
        is_subject = get_plain_name(sides[0]) == name and bool(heads & {r"\in", ":="})
        is_bounded = all(
            get_plain_name(side) == name or list_tokens(side) in (("0",), ("1",)) for side in sides
        )
        if name and (is_subject or is_bounded):
            shadowed.add(name)
    return shadowed


def _find_matrices(formulas: list[Row], variables: frozenset[str]) -> frozenset[str]:
    """Return the transposed names, and the capital letters of formulas that have a matrix."""
    matrices: set[str] = set()
    for formula in formulas:
        marked = [atom for row in walk_rows(formula) for atom in row if is_matrix_atom(atom, variables)]
        if marked:
            matrices |= {name for name in list_names(formula) if is_capital(name)}
            matrices |= {name for atom in marked if (name := get_name(atom))}
            # In (x - A b)^T, at least the names that are whole terms are vectors.
            terms = [*split_row(atom.rows[0], "+", "-") for atom in marked if atom.head == "("]
            matrices |= {name for term in terms if (name := get_plain_name(term[-1:]))}
    return frozenset(matrices - {"Gamma", "Phi", "G"})


def is_capital(name: str) -> bool:
    """Return whether `name` is one capital letter, Latin or Greek, with any accent and subscript."""
    return re.fullmatch(r"(?:(?:hat|tilde|bar)_)?[A-Z](?:[a-z]{1,6})?(?:[\d_].*)?", name) is not None
