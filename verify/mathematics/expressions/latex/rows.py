"""Find the structure that a row of atoms leaves implicit: its terms, bars and differentials."""

from collections.abc import Iterator
from dataclasses import replace

from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.layout import MathAtom, Row
from verify.mathematics.expressions.latex.notation import get_plain_name
from verify.mathematics.expressions.latex.tokens import UnreadableError

SIGNS = ("+", "-")
_DIFFERENTIALS = ("d", r"\mathrm{d}", r"\partial")


class Cursor:
    """A position in a row of atoms."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.index = 0

    def peek_atom(self, offset: int = 0) -> MathAtom:
        index = self.index + offset
        return self.row[index] if index < len(self.row) else MathAtom("")

    def read_atom(self) -> MathAtom:
        atom = self.peek_atom()
        self.index += 1
        return atom

    @property
    def is_at_factor(self) -> bool:
        """Whether the next atom starts a factor, and is not an operator or the end."""
        head = self.peek_atom().head
        return bool(head) and head not in SIGNS and head not in commands.PRODUCT_OPERATORS

    def read_rest(self) -> Row:
        start = self.index
        self.index = len(self.row)
        return self.row[start:]


def split_terms(row: Row) -> Iterator[tuple[str, Row]]:
    """Yield each term of a sum with its sign. A sign after an operator belongs to the next factor."""
    sign = "+"
    start = 0
    integral_count = 0  # integrals whose differential is still to come; their integrands may be sums
    for index, atom in enumerate(row):
        if atom.head == r"\int":
            integral_count += find_differential(row[index + 1 :]) is not None
        elif integral_count and get_differential(row[index : index + 2]):
            integral_count -= 1
        if atom.head not in SIGNS or integral_count:
            continue
        if index == 0:
            sign = atom.head
            start = 1
        elif index > start and row[index - 1].head not in commands.PRODUCT_OPERATORS:
            yield sign, row[start:index]
            sign = atom.head
            start = index + 1
    yield sign, row[start:]


def get_differential(row: Row) -> str | None:
    """Return x if `row` is exactly dx."""
    is_differential = len(row) == 2 and row[0].head in _DIFFERENTIALS and not row[0].has_scripts
    return get_plain_name(row[1:]) if is_differential else None


def find_differential(row: Row) -> int | None:
    """Return the index of the differential that closes an integral whose integrand starts `row`."""
    depth = 0
    for index, atom in enumerate(row):
        if atom.head == r"\int":
            depth += 1
        elif atom.head == r"\frac" and get_differential(atom.rows[0][-2:]) and index == 0:
            return None
        elif get_differential(row[index : index + 2]):
            if depth == 0:
                return index
            depth -= 1
    return None


def bracket_evaluation(row: Row) -> Row:
    """Rewrite F |_a^b as [F]_a^b, if F is the first term and so the extent of the bar is clear."""
    for index, atom in enumerate(row):
        if atom.head == "|" and atom.subscript and index:
            return (replace(atom, head="[", rows=(row[:index],), closing="]"), *row[index + 1 :])
        if atom.head in ("|", r"\int") or (index and atom.head in SIGNS):
            break
    return row


def pair_bars(row: Row) -> Row:
    """Return `row` with each pair of plain bars as one bracket atom."""
    if not any(atom.head in ("|", r"\|") for atom in row):
        return row
    levels: list[tuple[str, list[MathAtom]]] = [("", [])]
    for atom in row:
        bar, content = levels[-1]
        if atom.head not in ("|", r"\|"):
            content.append(atom)
        elif atom.head == bar and content and _ends_operand(content[-1]):
            levels.pop()
            outer = levels[-1][1]
            if outer and outer[-1].head != r"\lvert" and content[0].head in SIGNS and _has_bars(outer):
                raise UnreadableError(r"the bars can be paired in two ways; use \lvert and \rvert")
            stem = "vert" if bar == "|" else "Vert"
            outer.append(replace(atom, head=rf"\l{stem}", rows=(tuple(content),), closing=rf"\r{stem}"))
        elif atom.has_scripts:
            raise UnreadableError("an evaluation bar has no clear extent")
        else:
            levels.append((atom.head, []))
    if len(levels) > 1:
        raise UnreadableError("a bar has no partner")
    return tuple(levels[0][1])


def _has_bars(atoms: list[MathAtom]) -> bool:
    return _ends_operand(atoms[-1]) and any(atom.head == r"\lvert" for atom in atoms)


def _ends_operand(atom: MathAtom) -> bool:
    is_operator = atom.head in SIGNS or atom.head in commands.PRODUCT_OPERATORS
    return not is_operator and atom.head[1:] not in commands.FUNCTIONS
