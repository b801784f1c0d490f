"""Formulas as sequences of tokens with estimated widths, for line breaking.

Brackets have fixed sizes, since no line can break between `\\left` and `\\right`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

CONDITIONAL, IMPLICATION, OR, AND, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(9)
_BRACKET_SIZES = ("", r"\big", r"\Big", r"\bigg", r"\Bigg")
_BRACKET_COST = 10
FALLBACK_BREAK_COST = 1000  # the cost of a break where there is no operator

# In ems, from Computer Modern, rounded up. Other letters and commands count as below.
_WIDTHS = {
    **dict.fromkeys(["{", "}", " ", r"\text", r"\mathit", r"\mathrm", r"\operatorname"], 0.0),
    r"\,": 0.17,
    **dict.fromkeys([*"()[]|,.ilt", r"\ "], 0.39),
    **dict.fromkeys("0123456789/cersoqzjp", 0.51),
    **dict.fromkeys([*"mwMWHNXKUVY", r"\infty", r"\quad"], 1.05),
    **dict.fromkeys([*"+-", r"\times", r"\Pr"], 1.23),
    **dict.fromkeys([*"=<>", r"\le", r"\ge", r"\ne", r"\cot"], 1.35),
    **dict.fromkeys([r"\log", r"\tan", r"\exp"], 1.7),
    **dict.fromkeys([r"\min", r"\max"], 2.0),
    **dict.fromkeys([r"\implies", r"\iff", r"\arctan"], 3.0),
}
SCRIPT_SCALE = 0.8  # the size of an exponent, or of a small fraction


class Token(NamedTuple):
    tex: str
    width: float
    break_cost: int | None = None  # of breaking the line before it; None forbids that
    line_prefix: str = ""  # written first if it starts a line


class Box(NamedTuple):
    tokens: tuple[Token, ...]
    precedence: int = ATOM
    bracket_size: int = 0  # of the brackets that would go around it

    @property
    def tex(self) -> str:
        text = ""
        for token in self.tokens:
            needs_space = token.tex[:1].isalnum() and re.search(r"\\[A-Za-z]+$|_\w$", text[-20:])
            text += f" {token.tex}" if needs_space else token.tex
        return text.strip()

    @property
    def width(self) -> float:
        return sum(token.width for token in self.tokens)


def estimate_width(tex: str) -> float:
    tex = tex.replace("^{-1}", "00")
    tokens = re.findall(r"\\[A-Za-z]+|\\.|[^_^]", tex)
    return sum(_WIDTHS.get(token, 0.84 if token.lstrip("\\")[:1].isupper() else 0.62) for token in tokens)


def make_leaf(tex: str, precedence: int = ATOM, width: float | None = None, bracket_size: int = 0) -> Box:
    return Box((Token(tex, estimate_width(tex) if width is None else width),), precedence, bracket_size)


def concatenate_boxes(boxes: Iterable[Box], precedence: int = ATOM) -> Box:
    parts = list(boxes)
    tokens = tuple(*box.tokens for box in parts)
    return Box(tokens, precedence, max(box.bracket_size for box in parts))


def make_operator(tex: str, break_cost: int, line_prefix: str = "") -> Box:
    """Return a box for an operator, before which a line may break at `break_cost`."""
    return Box((Token(tex, estimate_width(tex) + 0.7 * ("text" in tex), break_cost, line_prefix),))


def join_boxes(boxes: Iterable[Box], separator: Box, precedence: int) -> Box:
    return concatenate_boxes([*(separator, box) for box in boxes][1:], precedence)


def add_brackets(box: Box, opening: str = "(", closing: str = ")") -> Box:
    command = _BRACKET_SIZES[box.bracket_size]
    width = 0.39 + 0.11 * box.bracket_size
    inner = [
        token if token.break_cost is None else token._replace(break_cost=token.break_cost + _BRACKET_COST)
        for token in box.tokens
    ]
    left = Token(f"{command}l{opening}" if command else opening, width)
    right = Token(f"{command}r{closing}" if command else closing, width, FALLBACK_BREAK_COST)
    inner[0] = inner[0]._replace(break_cost=FALLBACK_BREAK_COST)
    return Box((left, *inner, right), ATOM, max(box.bracket_size, 1))


def break_lines(box: Box, width: float) -> list[Box]:
    """Split `box` into lines of at most `width` ems at the cheapest breakpoints, penalizing short lines."""
    lines: list[Box] = []
    remaining = list(box.tokens)
    while True:
        line_width = 0.0
        breakpoints = []
        for index, token in enumerate(remaining):
            if token.break_cost is not None and index:
                breakpoints.append((token.break_cost + 1.5 * (line_width < width / 3), -index))
            line_width += token.width
            if line_width > width and breakpoints:
                break
        else:
            return [*lines, Box(tuple(remaining))]
        break_index = -min(breakpoints)[1]
        lines.append(Box(tuple(remaining[:break_index])))
        remaining = [
            Token(remaining[break_index].line_prefix, estimate_width(remaining[break_index].line_prefix)),
            remaining[break_index]._replace(break_cost=None),
            *remaining[break_index + 1 :],
        ]
