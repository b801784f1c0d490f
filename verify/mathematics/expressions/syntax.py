"""The grammar of expressions, distributions and families: text to a tree, with nothing executed.

Python's own parser would reserve `lambda` and give `^` the wrong precedence.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from verify import limits
from verify.errors import InputError, format_value

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_KEYWORDS = ("and", "or", "not", "if", "else")
_TOKEN_ALIASES = {
    "^": "**",
    "\N{MINUS SIGN}": "-",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{NOT EQUAL TO}": "!=",
}
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[^\W\d]\w*)"
    r"|(?P<symbol>\*\*|[<>=!]=|\S)"
)


class SyntaxTree(NamedTuple):
    """`kind` is number, name, call, keyword, list, tuple, if, not, negative, ** or series.

    A series is operands joined by operators of one precedence, such as `a - b + c` or `a < b <= c`.
    """

    kind: str
    text: str
    column: int
    children: tuple[SyntaxTree, ...] = ()
    operators: tuple[str, ...] = ()


def parse_syntax_tree(text: str) -> SyntaxTree:
    if len(text) > limits.MAX_TEXT_LENGTH:
        raise InputError(f"The expression is longer than the limit of {limits.MAX_TEXT_LENGTH:,} characters.")
    parser = _SyntaxParser(text)
    tree = parser.parse_conditional()
    if parser.next_token.kind != "end":
        raise parser.make_unexpected_token_error("an operator")
    return tree


def make_syntax_error(text: str, column: int, cause: str) -> InputError:
    """Return an error that shows `text` around the 1-based `column`, with a caret under it."""
    start = max(0, column - 40)
    excerpt = "".join(character if character.isprintable() else " " for character in text[start : start + 76])
    return InputError(f"Column {column}: {cause}\n  {excerpt}\n  {' ' * (column - 1 - start)}^")


class _SyntaxParser:
    """A recursive descent parser with one method for each precedence level, lowest first."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.depth = 0
        tokens = [self._make_token(match) for match in _TOKEN.finditer(text)]
        self.token_stack = [SyntaxTree("end", "", len(text) + 1), *reversed(tokens)]

    @staticmethod
    def _make_token(match: re.Match[str]) -> SyntaxTree:
        lexeme = _TOKEN_ALIASES.get(match[0], match[0])
        return SyntaxTree(
            "symbol" if lexeme in _KEYWORDS else str(match.lastgroup), lexeme, match.start() + 1
        )

    @property
    def next_token(self) -> SyntaxTree:
        return self.token_stack[-1]

    def accept_token(self, *symbols: str) -> SyntaxTree | None:
        return self.token_stack.pop() if self.next_token.text in symbols else None

    def expect_token(self, symbol: str) -> None:
        if not self.accept_token(symbol):
            raise self.make_unexpected_token_error(repr(symbol))

    def make_unexpected_token_error(self, expected: str) -> InputError:
        token = self.next_token
        actual = "the end" if token.kind == "end" else format_value(token.text)
        remedy = "; write decimals with a point" if token.text == "," else ""
        if token.kind in ("name", "number") or token.text == "(":
            remedy = "; write * for a product"
        return make_syntax_error(self.text, token.column, f"expected {expected} but found {actual}{remedy}.")

    def parse_nested(self, rule: Callable[[], SyntaxTree]) -> SyntaxTree:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            cause = f"the nesting is deeper than the limit of {limits.MAX_NESTING} levels."
            raise make_syntax_error(self.text, self.next_token.column, cause)
        tree = rule()
        self.depth -= 1
        return tree

    def parse_series(self, operand: Callable[[], SyntaxTree], *symbols: str) -> SyntaxTree:
        operands = [operand()]
        operators = []
        while operator := self.accept_token(*symbols):
            operators.append("==" if operator.text == "=" else operator.text)
            operands.append(operand())
        if not operators:
            return operands[0]
        return SyntaxTree("series", operators[0], operands[0].column, tuple(operands), tuple(operators))

    def parse_conditional(self) -> SyntaxTree:
        value = self.parse_series(self.parse_conjunction, "or")
        if not self.accept_token("if"):
            return value
        condition = self.parse_series(self.parse_conjunction, "or")
        self.expect_token("else")
        return SyntaxTree(
            "if", "if", value.column, (condition, value, self.parse_nested(self.parse_conditional))
        )

    def parse_conjunction(self) -> SyntaxTree:
        return self.parse_series(self.parse_negation, "and")

    def parse_negation(self) -> SyntaxTree:
        if lexeme := self.accept_token("not"):
            return SyntaxTree("not", "not", lexeme.column, (self.parse_nested(self.parse_negation),))
        return self.parse_series(self.parse_sum, *COMPARISONS, "=")

    def parse_sum(self) -> SyntaxTree:
        return self.parse_series(self.parse_product, "+", "-")

    def parse_product(self) -> SyntaxTree:
        return self.parse_series(self.parse_unary, "*", "/")

    def parse_unary(self) -> SyntaxTree:
        if sign := self.accept_token("+", "-"):
            operand = self.parse_nested(self.parse_unary)
            return operand if sign.text == "+" else SyntaxTree("negative", "-", sign.column, (operand,))
        base = self.parse_atom()
        if power := self.accept_token("**"):
            return SyntaxTree("**", "**", power.column, (base, self.parse_nested(self.parse_unary)))
        return base

    def parse_atom(self) -> SyntaxTree:
        if self.accept_token("("):
            inner = self.parse_nested(self.parse_conditional)
            if inner.kind == "name" and self.accept_token(","):  # the range of an integral
                return SyntaxTree("tuple", "(", inner.column, (inner, *self.parse_items(")")))
            self.expect_token(")")
            return inner
        if bracket := self.accept_token("["):
            return SyntaxTree("list", "[", bracket.column, self.parse_items("]"))
        if self.next_token.kind not in ("number", "name"):
            raise self.make_unexpected_token_error("a number, a name or '('")
        token = self.token_stack.pop()
        if token.kind == "name" and self.accept_token("("):
            return SyntaxTree("call", token.text, token.column, self.parse_items(")"))
        return token

    def parse_item(self) -> SyntaxTree:
        if self.next_token.kind != "name" or self.token_stack[-2].text != "=":
            return self.parse_conditional()
        name = self.token_stack.pop()
        self.expect_token("=")
        return SyntaxTree("keyword", name.text, name.column, (self.parse_conditional(),))

    def parse_items(self, closing: str) -> tuple[SyntaxTree, ...]:
        items = []
        while not self.accept_token(closing):
            items.append(self.parse_nested(self.parse_item))
            if not self.accept_token(",") and self.next_token.text != closing:
                raise self.make_unexpected_token_error(f"',' or {closing!r}")
        return tuple(items)
