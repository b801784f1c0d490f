"""Parse normalised tokens into atoms, as TeX lays them out. No meaning is assigned here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

import lark
from lark.lexer import Lexer

from verify import limits
from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.tokens import UnreadableError, join_tokens

MAX_FORMULA_TOKENS = 5_000  # symbols on one side of a LaTeX relation
_GRAMMAR = """
row: (nucleus | scripted)*
scripted: nucleus (SCRIPT argument | PRIME)+
?nucleus: argument | bracket | environment
?argument: symbol | group | command | root
symbol: SYMBOL
group: _BEGIN_GROUP row _END_GROUP
command: BINARY argument argument | UNARY argument
root: _ROOT bracket? argument
bracket: OPEN row CLOSE
environment: BEGIN row END
%declare SYMBOL SCRIPT PRIME _BEGIN_GROUP _END_GROUP BINARY UNARY _ROOT OPEN CLOSE BEGIN END
"""
_TERMINALS = {
    **dict.fromkeys(commands.BRACKETS, "OPEN"),
    **dict.fromkeys(commands.BRACKETS.values(), "CLOSE"),
    **dict.fromkeys(commands.ACCENTS | commands.FONTS, "UNARY"),
    **dict.fromkeys((r"\frac", r"\binom"), "BINARY"),
    **dict.fromkeys("^_", "SCRIPT"),
    "'": "PRIME",
    "{": "_BEGIN_GROUP",
    "}": "_END_GROUP",
    r"\sqrt": "_ROOT",
}
_INFIX_COMMANDS = {r"\over": r"\frac", r"\choose": r"\binom"}

type Row = tuple[MathAtom, ...]


@dataclass(frozen=True)
class MathAtom:
    r"""A symbol, bracket, command or environment, with its scripts.

    `head` is the symbol, the opening bracket, the command or `\begin{name}`. `rows` are the contents.
    """

    head: str
    rows: tuple[Row, ...] = ()
    closing: str = ""
    subscript: Row | None = None
    superscript: Row | None = None
    prime_count: int = 0

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """The tokens in canonical form, so that equal layouts have equal tokens."""
        if self.closing:
            texts = [self.head, *list_tokens(self.rows[0]), self.closing]
        elif self.head == r"\sqrt" and len(self.rows) == 2:
            texts = [self.head, "[", *list_tokens(self.rows[1]), "]", "{", *list_tokens(self.rows[0]), "}"]
        else:
            texts = [self.head, *(text for row in self.rows for text in ("{", *list_tokens(row), "}"))]
        texts += ["'"] * self.prime_count
        for mark, script in (("_", self.subscript), ("^", self.superscript)):
            if script is not None:
                content = list_tokens(script)
                texts += [mark, *content] if len(content) == 1 else [mark, "{", *content, "}"]
        return tuple(texts)

    @property
    def has_scripts(self) -> bool:
        return self.subscript is not None or self.superscript is not None or self.prime_count > 0

    @property
    def is_bracket(self) -> bool:
        """Whether this is a matched pair of round, square or curly brackets."""
        return self.head in ("(", "[", r"\{") and self.closing == commands.BRACKETS[self.head]


def list_tokens(row: Row) -> tuple[str, ...]:
    """Return the canonical tokens of `row`."""
    return tuple(*atom.tokens for atom in row)


def format_row(row: Row) -> str:
    """Return `row` as TeX source."""
    return join_tokens(list_tokens(row))


def split_row(row: Row, *separators: str) -> list[Row]:
    """Return the parts of `row` between atoms whose head is one of `separators`."""
    parts: list[list[MathAtom]] = [[]]
    for atom in row:
        if atom.head in separators:
            parts.append([])
        else:
            parts[-1].append(atom)
    return [tuple(part) for part in parts]


def walk_rows(row: Row) -> Iterator[Row]:
    """Yield `row` and every row nested in it, except subscripts, which are parts of names."""
    yield row
    for atom in row:
        for inner in (*atom.rows, atom.superscript or ()):
            if inner:
                yield from walk_rows(inner)


@lru_cache(maxsize=4096)
def parse_layout(texts: tuple[str, ...]) -> Row:
    """Return the atoms of normalised token `texts`.

    Raises
    ------
    UnreadableError
        If brackets, braces or scripts are malformed, or a limit is exceeded.
    """
    if len(texts) > MAX_FORMULA_TOKENS:
        raise UnreadableError(f"the formula is longer than the limit of {MAX_FORMULA_TOKENS:,} symbols")
    try:
        return _build_parser().parse(texts)  # type: ignore[arg-type, return-value]
    except lark.UnexpectedToken as error:
        found = "the end" if error.token.type == "$END" else error.token.value
        raise UnreadableError(f"unbalanced brackets or a missing argument before {found}") from None
    except RecursionError:
        raise UnreadableError(
            f"the nesting is deeper than the limit of {limits.MAX_NESTING} levels"
        ) from None


@cache
def _build_parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="row", parser="lalr", lexer=_TokenLexer, transformer=_AtomBuilder())


class _TokenLexer(Lexer):
    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, texts: tuple[str, ...]) -> Iterator[lark.Token]:  # type: ignore[override]
        for text in texts:
            default = "BEGIN" if text.startswith(r"\begin{") else "SYMBOL"
            yield lark.Token("END" if text.startswith(r"\end{") else _TERMINALS.get(text, default), text)


def _unwrap_group(atom: MathAtom) -> Row:
    return atom.rows[0] if atom.head == "{" and not atom.has_scripts else (atom,)


def _check_depth(atom: MathAtom) -> MathAtom:
    if _measure_depth(atom) > limits.MAX_NESTING:
        raise UnreadableError(f"the nesting is deeper than the limit of {limits.MAX_NESTING} levels")
    return atom


def _measure_depth(atom: MathAtom) -> int:
    rows = (*atom.rows, atom.subscript or (), atom.superscript or ())
    return 1 + max((_measure_depth(inner) for row in rows for inner in row), default=0)


@lark.v_args(inline=True)
class _AtomBuilder(lark.Transformer[lark.Token, Row]):
    """One method for each rule of the grammar."""

    def row(self, *atoms: MathAtom) -> Row:
        for index, atom in enumerate(atoms):
            if atom.head in _INFIX_COMMANDS:
                rows = (self.row(*atoms[:index]), self.row(*atoms[index + 1 :]))
                return (MathAtom(_INFIX_COMMANDS[atom.head], rows),)
        # Braces print nothing, so a reader sees their content as part of the row.
        return tuple(*_unwrap_group(atom) for atom in atoms)

    def symbol(self, token: lark.Token) -> MathAtom:
        return MathAtom(str(token))

    def group(self, row: Row) -> MathAtom:
        return _check_depth(MathAtom("{", (row,), "}"))

    def command(self, token: lark.Token, *arguments: MathAtom) -> MathAtom:
        return _check_depth(MathAtom(str(token), tuple(map(_unwrap_group, arguments))))

    def root(self, *arguments: MathAtom) -> MathAtom:
        *degree, radicand = arguments
        if degree and degree[0].head != "[":
            raise UnreadableError(r"\sqrt before a bracket has no clear extent")
        return _check_depth(MathAtom(r"\sqrt", (_unwrap_group(radicand), *(each.rows[0] for each in degree))))

    def bracket(self, opening: lark.Token, row: Row, closing: lark.Token) -> MathAtom:
        return _check_depth(MathAtom(str(opening), (row,), str(closing)))

    environment = bracket

    def scripted(self, atom: MathAtom, *parts: lark.Token | MathAtom) -> MathAtom:
        if atom.head == "{" and len(atom.rows[0]) == 1:
            inner = atom.rows[0][0]
            marks = {str(part) for part in parts if not isinstance(part, MathAtom)}
            if inner.superscript is None and (inner.subscript is None or "_" not in marks):
                atom = inner
        pending = iter(parts)
        for mark in pending:
            script = None if mark == "'" else _unwrap_group(next(pending))  # type: ignore[arg-type]
            if script is None or (mark == "^" and script and {each.head for each in script} == {r"\prime"}):
                atom = replace(atom, prime_count=atom.prime_count + len(script or "'"))
            elif (atom.subscript if mark == "_" else atom.superscript) is not None:
                raise UnreadableError("a symbol has two subscripts or two superscripts")
            else:
                atom = replace(atom, subscript=script) if mark == "_" else replace(atom, superscript=script)
        return _check_depth(atom)
