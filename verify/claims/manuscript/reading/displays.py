"""Split a display into chains of relations, and set its side remarks apart."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.mathematics.expressions.latex import commands
from verify.mathematics.expressions.latex.layout import Row, parse_layout
from verify.mathematics.expressions.latex.notation import get_plain_name, is_number
from verify.mathematics.expressions.latex.statements import strip_punctuation
from verify.mathematics.expressions.latex.tokens import (
    TexToken,
    UnreadableError,
    get_text_content,
    join_tokens,
    normalize_tokens,
)

_LAYOUT_ENVIRONMENT = re.compile(
    r"\\(?:begin|end)\{(?:split|aligned|alignedat|gathered|multlined|array|align|equation|gather|eqnarray)\}"
)
_OPERATORS = ("+", "-", r"\pm", *commands.PRODUCT_OPERATORS)
_PUNCTUATION = (",", ";", ".")
_QUANTIFIERS = {r"\forall": " for all ", r"\exists": " there exists ", r"\land": " and ", r"\lor": " or "}
_CONSEQUENCE = re.compile(
    r"\W*(?:and )?(?:so|hence|thus|therefore|then|whence|implies|i\.e\.|giving)(?: that)?\W*"
)
_REMARK = re.compile(
    r"\b(?:for|if|when|whenever|where|with|provided|given|as|since|because|assuming|using)\b"
    rf"|^\W*(?:\(|and\b|or\b|by\b|iff\b|a\.s|almost)|^{_CONSEQUENCE.pattern}$"
)
_EQUIVALENCE = re.compile(r"\biff\b|if and only if|equivalent")


@dataclass
class Side:
    """The tokens between two relations. `problem` says why they cannot be read, if that is known."""

    tokens: list[str] = field(default_factory=list)
    problem: str | None = None

    def parse_row(self) -> Row:
        """Return the layout, or raise UnreadableError."""
        if self.problem or not self.tokens:
            raise UnreadableError(self.problem or "a side is missing")
        return strip_punctuation(parse_layout(tuple(self.tokens)))

    def try_parse(self) -> Row:
        """Return the layout, or an empty row if there is none."""
        try:
            return self.parse_row()
        except UnreadableError:
            return ()


@dataclass
class Chain:
    r"""Sides joined by relations, as in a = b <= c.

    `arrow` is the implication that leads to it, and `words` is the text before it. `is_alternative` is set
    where "or" joins it to a neighbour. `remarks` are the chains that qualify it, such as `x > 0` after \quad.
    """

    sides: list[Side]
    relations: list[TexToken]
    row_index: int
    relation_rows: list[int] = field(default_factory=list)  # the row index of each relation
    arrow: str | None = None
    words: str = ""
    is_alternative: bool = False
    remarks: list[Chain] = field(default_factory=list)

    @property
    def tokens(self) -> list[str]:
        rest = zip(self.relations, self.sides[1:], strict=True)
        return [*self.sides[0].tokens, *(text for sign, side in rest for text in (sign.text, *side.tokens))]

    @property
    def text(self) -> str:
        return join_tokens(self.tokens)

    def is_range(self) -> bool:
        """Return whether it only bounds names by names or constants, as 0 < x <= n and i = 1, ..., n do."""
        if {r"\dots", r"\in"} & set(self.tokens):
            return _is_name_list(self.sides[0].tokens)
        if any(relation.text not in ("<", ">", r"\le", r"\ge", r"\ne") for relation in self.relations):
            return False
        rows = [side.try_parse() for side in self.sides]
        has_name = [_is_name_list(side.tokens) for side in self.sides]
        return any(has_name) and all(
            is_name or _is_bound(row) for is_name, row in zip(has_name, rows, strict=True)
        )


class _Segment(NamedTuple):
    """A formula within a row, with the separators before it."""

    tokens: list[TexToken]
    words: str
    arrow: str | None
    is_aligned: bool  # an & or \quad comes before its first token


def _is_name_list(texts: list[str]) -> bool:
    row = Side(texts).try_parse()
    names = [atom for atom in row if atom.head != ","]
    if len(names) == 1 and len(row) == 1 and row[0].head == r"\lvert":
        return get_plain_name(row[0].rows[0]) is not None
    return len(row) == 2 * len(names) - 1 and all(get_plain_name((atom,)) for atom in names)


def _is_bound(row: Row) -> bool:
    if row and row[0].head in ("+", "-"):
        row = row[1:]
    if len(row) == 1 and row[0].head == r"\frac":
        return all(map(is_number, row[0].rows))
    parts = "".join(atom.head for atom in row)
    return is_number(row) or bool(get_plain_name(row)) or bool(re.fullmatch(r"\\infty|\d+/\d+", parts))


def find_labels(tokens: Sequence[TexToken]) -> list[tuple[int, str]]:
    """Return each label of a display, with the position at which its row ends."""
    row_ends = [*sorted(token.position for token in tokens if token.text == "\\\\"), 2**62]
    labels = []
    for index, token in enumerate(tokens):
        if token.text == r"\label":
            source = "".join(each.text for each in tokens[index + 1 : index + 100])
            if match := re.match(r"\s*\{([^{}]*)\}", source):
                labels.append((row_ends[bisect_left(row_ends, token.position)], match[1]))
    return labels


def split_display(tokens: Sequence[TexToken], is_one_formula: bool = False) -> list[Chain]:
    """Return the chains of a display. With `is_one_formula`, as in `multline`, line breaks mean nothing.

    Raises
    ------
    UnreadableError
        If the tokens cannot be normalised.
    """
    normalized = normalize_tokens(tokens)
    if any(token.text in (r"\pmod", r"\mod") for token in normalized):
        raise UnreadableError("congruences are not interpreted")
    builder = _ChainBuilder(is_one_formula)
    for row_index, row in enumerate(_split_rows(normalized)):
        builder.add_row(row_index, list(_split_segments(row)))
    return builder.collect_chains()


def _get_depth_change(text: str) -> int:
    if text == "{" or text in commands.BRACKETS or text.startswith(r"\begin{"):
        return 1
    return -(text == "}" or text in commands.BRACKETS.values() or text.startswith(r"\end{"))


def _split_rows(tokens: list[TexToken]) -> Iterator[list[TexToken]]:
    """Yield the rows. A bracket may span rows, unless the next row starts a link, as after a typo."""
    row: list[TexToken] = []
    brace_depth = bracket_depth = 0
    for index, token in enumerate(tokens):
        text = token.text
        if (
            brace_depth == 0
            and _LAYOUT_ENVIRONMENT.fullmatch(text)
            and not (bracket_depth and "array" in text)
        ):
            continue
        if text == "\\\\" and brace_depth == 0:
            if bracket_depth <= 0 or _starts_link(tokens, index + 1):
                yield row
                row = []
                bracket_depth = 0
        elif text in ("{", "}") or text.startswith((r"\begin{", r"\end{")):
            brace_depth += _get_depth_change(text)
            row.append(token)
        elif brace_depth or bracket_depth <= 0 or text != "&":
            bracket_depth += 0 if brace_depth else _get_depth_change(text)
            row.append(token)
    yield row


def _starts_link(tokens: list[TexToken], index: int) -> bool:
    while index < len(tokens) and tokens[index].text not in ("&", "\\\\", *commands.RELATIONS):
        index += 1
    return any(token.text in commands.RELATIONS for token in tokens[index : index + 2])


def _split_segments(row: list[TexToken]) -> Iterator[_Segment]:
    """Yield the formulas of a row, split at text, arrows, punctuation, columns and wide spaces."""
    row = _unwrap_remarks(row)
    tokens: list[TexToken] = []
    words = ""
    arrow = None
    is_aligned = has_relation = False
    depth = 0
    for index, token in enumerate(row):
        text = token.text
        content = _QUANTIFIERS.get(text, get_text_content(text))
        is_separator = content is not None or text in commands.IMPLICATIONS or text == ":"
        if depth <= 0 and text in ("&", r"\quad"):
            is_aligned |= not tokens
            if not (tokens and _is_column_break(row, index, has_relation)):
                continue
            is_separator = True
        elif text in (",", ";"):
            is_separator = has_relation and _precedes_new_formula(row, index + 1, tokens)
        if depth > 0 or not is_separator:
            depth += _get_depth_change(text)
            has_relation |= depth <= 0 and text in commands.RELATIONS
            tokens.append(token)
            continue
        if tokens:
            if text in (",", ";"):
                tokens.append(token)
            elif content and not _REMARK.search(content) and row[index - 1].text not in _PUNCTUATION:
                tokens.append(token)  # a unit or a word that is part of the formula
                continue
            yield _Segment(tokens, words, arrow, is_aligned)
            tokens = []
            words = ""
            arrow = None
            has_relation = False
        words += content or ""
        arrow = text if text in commands.IMPLICATIONS else arrow
    if tokens or words or arrow:
        yield _Segment(tokens, words, arrow, is_aligned)


def _unwrap_remarks(row: list[TexToken]) -> list[TexToken]:
    r"""Rewrite a closing `(x > 0)` or `(\text{by symmetry})` as a remark introduced by text."""
    end = len(row)
    while end and row[end - 1].text in (*_PUNCTUATION, r"\quad", "&"):
        end -= 1
    if not end or row[end - 1].text not in (")", "]"):
        return row
    depth = 0
    is_remark = False
    for start in reversed(range(end)):
        text = row[start].text
        depth -= _get_depth_change(text)
        is_remark |= depth == 1 and (text in commands.RELATIONS or get_text_content(text) is not None)
        if depth == 0:
            is_apart = start > 0 and row[start - 1].text in ("&", r"\quad", ",")
            is_tag = re.fullmatch(r"[\d.*]+", "".join(token.text for token in row[start + 1 : end - 1]))
            if is_apart and (is_remark or is_tag):
                return [
                    *row[:start],
                    TexToken(r"\text{ where }", row[start].position),
                    *row[start + 1 : end - 1],
                ]
            break
    return row


def _is_column_break(row: list[TexToken], index: int, has_relation: bool) -> bool:
    """Return whether the run of & and wide spaces that ends at `index` separates two formulas."""
    following = row[index + 1].text if index + 1 < len(row) else "&"
    start = index
    while row[start - 1].text in ("&", r"\quad"):
        start -= 1
    previous = row[start - 1].text
    if following in ("&", r"\quad") or previous in commands.RELATIONS or previous in _OPERATORS:
        return False
    ampersand_count = sum(token.text == "&" for token in row[start : index + 1])
    if following in commands.RELATIONS:
        return has_relation and ampersand_count > 1
    if following in _OPERATORS:  # only a minus sign can start a formula, as in -1 < x < 1
        return (
            following == "-"
            and has_relation
            and any(token.text in commands.RELATIONS for token in row[index:])
        )
    return (
        has_relation or get_text_content(following) is not None or (ampersand_count == 0 and previous != ",")
    )


def _precedes_new_formula(row: list[TexToken], index: int, tokens: list[TexToken]) -> bool:
    """Return whether a comma ends a formula. In `i = 1, ..., n` and `0 < a, b < 1` it does not."""
    following = [token.text for token in row[index : index + 200]]
    if not following or following[0] in ("&", r"\quad") or get_text_content(following[0]) is not None:
        return True
    if re.fullmatch(r"-?\d+ (?:<|\\le) \S+", join_tokens(token.text for token in tokens[:8])):
        return False
    if (
        tokens[-1].text.isdigit()
        and following[0].isdigit()
        and row[index].position == row[index - 1].position + 1
    ):
        return False
    depth = 0
    for text in following:
        depth += _get_depth_change(text)
        if depth == 0 and text in (r"\quad", r"\dots", *commands.RELATIONS, *commands.IMPLICATIONS):
            return text not in (r"\quad", r"\dots")
        if depth == 0 and text == "," and (following[0].isdigit() or tokens[-1].text == r"\dots"):
            return False
    return False


class _ChainBuilder:
    def __init__(self, is_one_formula: bool) -> None:
        self.is_one_formula = is_one_formula
        self.chains: list[Chain] = []
        self.open_chain: Chain | None = None  # the chain that the next row may continue
        self.arrow: str | None = None  # ends a row, and so leads to the next

    def collect_chains(self) -> list[Chain]:
        for chain in [*(each, *each.remarks) for each in self.chains]:
            for side in chain.sides:
                while side.tokens and side.tokens[-1] in _PUNCTUATION:
                    side.tokens.pop()
        return [chain for chain in self.chains if chain.relations]

    def add_row(self, row_index: int, segments: list[_Segment]) -> None:
        current: Chain | None = None
        is_ambiguous = is_in_remark = False
        for index, segment in enumerate(segments):
            arrow = segment.arrow or self.arrow
            if _CONSEQUENCE.fullmatch(segment.words) or _EQUIVALENCE.search(segment.words):
                arrow = r"\implies"
            self.arrow = None if segment.tokens else arrow
            if not segment.tokens:
                continue
            chain = _build_chain(segment.tokens, row_index)
            chain.arrow = arrow
            chain.words = segment.words
            owner = current or self.open_chain
            may_continue = not chain.sides[0].tokens or not (segment.words or arrow)
            if index == 0 and may_continue and self.continue_chain(chain, segment.is_aligned):
                current = self.open_chain
            elif owner and owner.relations and self.is_remark(chain, current is not None, is_in_remark):
                owner.remarks.append(chain)
                is_in_remark = bool(chain.words) or is_in_remark
            else:
                if current and not chain.relations and not chain.words and not arrow:
                    current.sides[-1].problem = "what follows the space may be part of this side"
                if current and not current.relations and not chain.words and not arrow:
                    chain.sides[0].problem = _describe_prefix(current)
                if owner and re.fullmatch(r"\W*or\W*", chain.words):
                    owner.is_alternative = chain.is_alternative = True
                is_ambiguous |= bool(current and current.relations and chain.relations and not arrow)
                self.chains.append(chain)
                current = chain
        if current:
            self.open_chain = None if is_ambiguous else current

    def is_remark(self, chain: Chain, is_same_row: bool, is_in_remark: bool) -> bool:
        if is_in_remark or (chain.words and not chain.relations):
            return True
        if chain.arrow or not (is_same_row or chain.words):
            return False
        is_conjunction = re.fullmatch(r"\W*(?:and|or|but|while)?\W*", chain.words) is not None
        return chain.is_range() if is_conjunction else not _CONSEQUENCE.fullmatch(chain.words)

    def continue_chain(self, chain: Chain, is_aligned: bool) -> bool:
        """Append a row to the open chain if it continues that chain, and return whether it does."""
        previous = self.open_chain
        if previous is None:
            return False
        last = previous.sides[-1]
        first = chain.sides[0]
        is_finished = bool(last.tokens) and last.tokens[-1] in _PUNCTUATION
        if not first.tokens:
            while last.tokens and last.tokens[-1] in _PUNCTUATION:
                last.tokens.pop()
            if not last.tokens and previous.relations:  # the relation is repeated after the line break
                del previous.relations[-1], previous.relation_rows[-1], previous.sides[-1]
        elif not last.tokens or last.tokens[-1] in _OPERATORS:
            if last.tokens and first.tokens[0] in _OPERATORS:
                if last.tokens[-1] == "-" or (last.tokens[-1] != first.tokens[0] and first.tokens[0] != "-"):
                    last.problem = "two operators meet at a line break"
                elif first.tokens[0] != "-":
                    last.tokens.pop()
        elif first.tokens[0] in _OPERATORS and not is_finished:
            starts_equation = first.tokens[0] == "-" and chain.relations and previous.relations
            if starts_equation and not (is_aligned or self.is_one_formula):
                return False
        elif is_finished or (chain.relations and previous.relations and not self.is_one_formula):
            return False
        elif not self.is_one_formula:
            if not chain.relations and previous.relations and is_aligned:
                last.problem = first.problem = "a row may continue the row above it, or start a new formula"
            return False
        previous.sides[-1].tokens += first.tokens
        previous.sides += chain.sides[1:]
        previous.relations += chain.relations
        previous.relation_rows += chain.relation_rows
        return True


def _describe_prefix(prefix: Chain) -> str | None:
    """Return a problem unless `prefix`, which stands before a formula in its row, is a tag such as (a)."""
    is_tag = re.fullmatch(r"\(?\w{1,3}\)|[A-Z](?:_\w)?", "".join(prefix.tokens))
    return None if is_tag else "what precedes the space may be part of this side"


def _build_chain(tokens: list[TexToken], row_index: int) -> Chain:
    chain = Chain([Side()], [], row_index)
    depth = 0
    for token in tokens:
        if depth <= 0 and token.text in commands.RELATIONS:
            chain.relations.append(token)
            chain.relation_rows.append(row_index)
            chain.sides.append(Side())
        else:
            depth += _get_depth_change(token.text)
            chain.sides[-1].tokens.append(token.text)
    return chain
