"""Formulas in displays and paragraphs, broken so that no line overflows."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sympy
from sympy.core.relational import Relational

from verify.claims.language import get_conjuncts
from verify.mathematics.latex.boxes import SUM, Box, break_lines, concatenate_boxes, estimate_width, make_leaf
from verify.mathematics.latex.printer import LatexPrinter
from verify.mathematics.latex.terms import match_equivalence

WIDTH = 34.0  # ems: the text of a 10-point article, a little under 345 points
_PADDING = 2.6  # ems: between the formulas and their reasons, and the indent of a continued line


class AlignedRow(NamedTuple):
    """A statement and its reason, which is LaTeX already."""

    statement: sympy.Basic
    reason: str = ""


def typeset_inline(node: sympy.Basic, width: float = WIDTH, is_tall: bool = False) -> str:
    """Typeset `node` as several inline formulas, since TeX breaks a single one only at operators.

    If `is_tall`, fractions have the size that they have in a display.
    """
    lines = break_lines(LatexPrinter(max_width=width / 2, inline=not is_tall).typeset_node(node), 0.7 * width)
    style = r"\displaystyle " if is_tall else ""
    return " ".join(f"${style}{'{}' if index else ''}{line.tex}$" for index, line in enumerate(lines))


def join_with_and(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def typeset_display(node: sympy.Basic, width: float = WIDTH, end: str = "") -> str:
    """Typeset `node` as a display at most `width` ems wide, followed by the punctuation `end`."""
    first, *others = break_lines(
        concatenate_boxes([LatexPrinter(max_width=width - 6).typeset_node(node), make_leaf(end)]), width - 2
    )
    if not others:
        return f"\\[\n  {first.tex}\n\\]"
    return _wrap_in_align([f"&{first.tex}", *(rf"&\quad {line.tex}" for line in others)])


def typeset_aligned(
    rows: Iterable[AlignedRow],
    width: float = WIDTH,
    names: Mapping[sympy.Basic, str] | None = None,
    chained: bool = True,
) -> str:
    """Typeset `rows` aligned at their relations, each beside its reason.

    If `chained`, a left side that equals the previous row's right side is omitted.
    """
    rows = list(rows)
    reason_width = max(
        0.9 * estimate_width(row.reason.replace("$", "")) + 0.34 * row.reason.count(" ") for row in rows
    )
    free_width = (
        width
        - _PADDING
        - 1.3 * max(LatexPrinter(names or {}).typeset_node(row.statement).width for row in rows)
    )
    reason_column_width = min(reason_width, max(0.29 * width, free_width))
    formula_width = width - reason_column_width - _PADDING
    printer = LatexPrinter(names or {}, max_width=0.8 * formula_width - 2)
    lines: list[tuple[Box | None, Box, str]] = []
    previous_rhs = None
    for row in rows:
        reason = row.reason
        for link in _split_chain(row.statement, printer, formula_width):
            conjuncts = get_conjuncts(link)
            first = conjuncts[0]
            final = conjuncts[-1]
            if isinstance(first, Relational) and not match_equivalence(link):
                left_side = printer.typeset_operand(first.lhs, SUM)
                right = Box(printer.typeset_node(link).tokens[len(left_side.tokens) :])
                is_continuation = chained and first.lhs == previous_rhs and not first.lhs.is_Atom
                lines.append((None if is_continuation else left_side, right, reason))
            else:
                lines.append((None, printer.typeset_node(link), reason))
            previous_rhs = final.rhs if isinstance(final, Relational) else None
            reason = "likewise" if reason else ""

    left_width = _choose_left_width(lines, formula_width)
    output_lines = []
    for left, right, reason in lines:
        has_left_cell = left is not None and left.width <= left_width
        parts = break_lines(
            right if has_left_cell or left is None else concatenate_boxes([left, right]),
            formula_width - left_width,
        )
        cells = [
            f"{left.tex if left and has_left_cell else ''} &{parts[0].tex}",
            *(rf"&\quad {part.tex}" for part in parts[1:]),
        ]
        if reason:
            fits = reason_width <= reason_column_width
            cells[-1] += (
                rf" && \text{{{reason}}}"
                if fits
                else rf" && \parbox[t]{{{reason_column_width:.1f}em}}{{\raggedright {reason}}}"
            )
        output_lines += cells
    return _wrap_in_align(output_lines)


def _choose_left_width(lines: list[tuple[Box | None, Box, str]], formula_width: float) -> float:
    """Return the largest width of the column of left sides that forces no line break."""

    def fits_without_break(left_width: float) -> bool:
        right_widths = (
            right.width + (left.width if left and left.width > left_width else 0) for left, right, _ in lines
        )
        return left_width <= formula_width / 4 or left_width + max(right_widths) <= formula_width

    return max(filter(fits_without_break, (left.width for left, _, _ in lines if left)), default=0)


def _split_chain(statement: sympy.Basic, printer: LatexPrinter, formula_width: float) -> list[sympy.Basic]:
    """Return the conjuncts of `statement`, or the statement alone if it is a short chain or equivalence."""
    parts = get_conjuncts(statement)
    is_single_line = match_equivalence(statement) or (
        all(isinstance(part, Relational) for part in parts)
        and printer.typeset_node(statement).width < 0.6 * formula_width
    )
    return [statement] if is_single_line else parts


def _wrap_in_align(lines: list[str]) -> str:
    return (
        "\\begin{align*}\n  "
        + " \\\\\n  ".join(line.strip().replace("&-", r"&\mathopen{}-") for line in lines)
        + "\n\\end{align*}"
    )
