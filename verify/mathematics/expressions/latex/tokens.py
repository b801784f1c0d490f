r"""Split TeX source into tokens, and reduce the many spellings of mathematics to one each.

After `normalize_tokens`, a token is one letter, digit or sign, a command, or one of the compound tokens
`\begin{name}`, `\end{name}`, `\text{words}`, `\mathrm{Word}`, `\mathit{word}` and `\operatorname{Word}`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

lazy from pylatexenc.latexencode import unicode_to_latex

from verify import limits
from verify.errors import InputError
from verify.mathematics.expressions.latex import commands

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[A-Za-z]+|%[^\n]*\n?[ \t]*|\s+|.", re.DOTALL)
_SIZE = re.compile(r"\\(?:left|right|middle|[bB]igg?[lrm]?)")
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9. -]*")
_AFTER_EMPTY_GROUP = frozenset({"+", "-", "&", *commands.PRODUCT_OPERATORS, *commands.RELATIONS})
_DEFINITION_MARK = re.compile(r"def|\\Delta|\\triangle")
_OTHER_RELATION_MARK = re.compile(r"[!?.]|\\cdot|[dDpPL]|law|dist|set|a\.s\.|H_.*")


class UnreadableError(InputError):
    """The LaTeX cannot be read with certainty. The message gives the reason."""


class TexToken(NamedTuple):
    """A piece of TeX source. `position` is its character offset."""

    text: str
    position: int


def split_tokens(source: str, start: int = 0) -> list[TexToken]:
    """Return the tokens of `source`, with positions counted from `start`. A comment is one token."""
    return [TexToken(match[0], start + match.start()) for match in _TOKEN.finditer(source)]


def join_tokens(texts: Iterable[str]) -> str:
    """Return TeX source for the token texts, with spaces around relations and signs."""
    pieces: list[str] = []
    for text in texts:
        previous = pieces[-1] if pieces else ""
        is_infix = previous not in ("", "{", "(", "[", "^", "_") and not previous.endswith(" ")
        if is_infix and (text in commands.RELATIONS or text in ("+", "-", r"\cdot")):
            pieces.append(f" {text} ")
        elif text[:1].isalnum() and re.fullmatch(r"\\[A-Za-z]+", previous):
            pieces.append(f" {text}")
        else:
            pieces.append(text)
    return "".join(pieces).strip()


def get_text_content(text: str) -> str | None:
    r"""Return the words of a `\text{...}` token, or None for any other token."""
    return text[6:-1] if text.startswith("\\text{") else None


def normalize_tokens(tokens: Sequence[TexToken]) -> list[TexToken]:
    """Return math-mode tokens in canonical spelling, without spacing, sizes and decorations.

    Raises
    ------
    UnreadableError
        If braces are unbalanced or nested past the limit.
    """
    return _merge_tokens(_Normalizer(tokens).read_all())


class _Normalizer:
    def __init__(self, tokens: Sequence[TexToken], depth: int = 0) -> None:
        if depth > limits.MAX_NESTING:
            raise UnreadableError(f"the nesting is deeper than the limit of {limits.MAX_NESTING} levels")
        self.pending = [token for token in reversed(tokens) if not token.text.startswith("%")]
        self.depth = depth
        self.output: list[TexToken] = []
        self.left_delimiters: list[tuple[str, int]] = []  # each open \left, with its index in `output`

    def read_all(self) -> list[TexToken]:
        while self.pending:
            token = self.pending.pop()
            texts = self.read_token(token)
            self.output += [TexToken(text, token.position) for text in texts]
        return self.output

    def peek_token(self) -> str:
        while self.pending and self.pending[-1].text.isspace():
            self.pending.pop()
        return self.pending[-1].text if self.pending else ""

    def accept_token(self, text: str) -> bool:
        if self.peek_token() != text:
            return False
        self.pending.pop()
        return True

    def read_until(self, opening: str, closing: str) -> list[TexToken]:
        content: list[TexToken] = []
        depth = 1
        while self.pending:
            token = self.pending.pop()
            depth += (token.text == opening) - (token.text == closing)
            if depth == 0:
                return content
            content.append(token)
        raise UnreadableError(f"unbalanced braces: a {opening} has no matching {closing}")

    def read_argument(self) -> list[TexToken]:
        if self.accept_token("{"):
            return self.read_until("{", "}")
        if not self.pending:
            raise UnreadableError("a command lacks its argument")
        text, position = self.pending.pop()
        if text.isalpha() and len(text) > 1:
            self.pending.append(TexToken(text[1:], position + 1))
            text = text[0]
        return [TexToken(text, position)]

    def read_argument_text(self) -> str:
        return "".join(token.text for token in self.read_argument())

    def skip_optional_argument(self) -> None:
        if self.accept_token("["):
            self.read_until("[", "]")

    def push_group(self, content: Sequence[TexToken], opening: str = "{", closing: str = "}") -> None:
        position = content[0].position if content else 0
        self.pending += [TexToken(closing, position), *reversed(content), TexToken(opening, position)]

    def read_token(self, token: TexToken) -> list[str]:
        text = commands.SYNONYMS.get(token.text, token.text)
        if not text.isascii():
            return self.transliterate_token(token)
        if text.isalpha():
            return [_format_word(text)] if _is_bare_word(text) else list(text)
        if text.isspace() or text in commands.IGNORED or text in commands.FONT_SWITCHES:
            return self.read_font_switch(text) if text in commands.FONT_SWITCHES else []
        if _SIZE.fullmatch(text):
            return self.read_delimiter(text)
        if text in commands.DISCARDED_WITH_ARGUMENT:
            self.accept_token("*")
            self.skip_optional_argument()
            self.read_argument()
            return [r"\quad"] if text == r"\hspace" else []
        if text in commands.TEXT_COMMANDS:
            return self.read_text(self.read_argument(), is_remark="intertext" in text)
        if text in (r"\mathrm", r"\operatorname", r"\mathit", r"\mathsf"):
            self.accept_token("*")
            return self.read_word(text, self.read_argument())
        return self.read_structure(text)

    def read_structure(self, text: str) -> list[str]:
        match text:
            case r"\begin" | r"\end":
                name = self.read_argument_text().strip().removesuffix("*")
                if text == r"\begin" and name in ("array", "alignedat", "subarray"):
                    self.skip_optional_argument()
                    self.read_argument()
                elif text == r"\begin" and name in ("aligned", "gathered"):
                    self.skip_row_option("[tbc]")
                return [f"{text}{{{'cases' if name == 'dcases' else name}}}"]
            case "\\\\":
                self.accept_token("*")
                self.skip_row_option(r"\s*-?[\d.]*\s*(?:pt|em|ex|mm|cm|in|\\[a-z]+)\s*")
            case r"\overset" | r"\stackrel" | r"\underset":
                return self.read_stacked(text)
            case r"\textcolor":
                self.read_argument()
                self.pending += reversed(self.read_argument())
                return []
            case r"\underbrace" | r"\overbrace":
                content = self.read_argument()
                if self.accept_token("_") or self.accept_token("^"):
                    self.read_argument()
                self.pending += reversed(content)
                return []
            case _ if text in commands.TRANSPARENT:
                self.pending += reversed(self.read_argument())
                return []
            case _ if text in commands.PAIRED_DELIMITERS:
                self.accept_token("*")
                self.push_group(self.read_argument(), *commands.PAIRED_DELIMITERS[text])
                return []
            case r"\eqref" | r"\ref" | r"\cref" | r"\Cref":
                self.read_argument()
                return [r"\text{ by reference }"]
        return [text]

    def skip_row_option(self, pattern: str) -> None:
        """Drop a following `[...]` only if its content matches `pattern`; otherwise it is mathematics."""
        upcoming = "".join(token.text for token in self.pending[:-12:-1])
        if re.match(rf"\s*\[{pattern}\]", upcoming):
            self.skip_optional_argument()

    def transliterate_token(self, token: TexToken) -> list[str]:
        source = unicode_to_latex(token.text, unknown_char_warning=False)
        replacement = [TexToken(each.text, token.position) for each in split_tokens(source)]
        if not source.isascii():
            return [token.text]
        self.pending += reversed(replacement)
        return []

    def read_font_switch(self, text: str) -> list[str]:
        r"""Rewrite `{\rm word}` as `\mathrm{word}`."""
        if not self.output or self.output[-1].text != "{":
            return [text]
        position = self.output[-1].position
        content = self.read_until("{", "}")
        self.pending.append(TexToken("}", position))
        self.push_group(content)
        self.pending.append(TexToken(commands.FONT_SWITCHES[text], position))
        return []

    def read_delimiter(self, size: str) -> list[str]:
        self.peek_token()
        delimiter = self.read_argument_text()
        delimiter = commands.SYNONYMS.get(delimiter, delimiter)
        delimiter = {"<": r"\langle", ">": r"\rangle"}.get(delimiter, delimiter)
        if size == r"\left":
            self.left_delimiters.append((delimiter, len(self.output)))
        if size == r"\right" and self.left_delimiters:
            opening, index = self.left_delimiters.pop()
            if opening == "." and delimiter in ("|", r"\rvert") and self.peek_token() in ("_", "^"):
                self.output.insert(index, TexToken("[", self.pending[-1].position))
                return ["]"]
            if opening == r"\{" and delimiter == "." and self.convert_to_cases(index):
                return []
        if delimiter not in ("|", r"\|"):
            return [] if delimiter == "." else [delimiter]
        stem = "vert" if delimiter == "|" else "Vert"
        if size == r"\left" or size.endswith("l"):
            return [rf"\l{stem}"]
        if size == r"\right" or size.endswith("r"):
            return [rf"\r{stem}"]
        return [r"\mid" if size == r"\middle" or size.endswith("m") else delimiter]

    def convert_to_cases(self, index: int) -> bool:
        r"""Rewrite `\left\{ \begin{array} ... \end{array} \right.`, which starts at `index`, as `cases`."""
        content = [token for token in self.output[index + 1 :] if token.text not in commands.SPACES]
        if not (content and content[0].text.startswith(r"\begin{") and content[-1].text.startswith(r"\end{")):
            return False
        opening = TexToken(r"\begin{cases}", content[0].position)
        self.output[index:] = [opening, *content[1:-1], TexToken(r"\end{cases}", content[-1].position)]
        return True

    def read_stacked(self, command: str) -> list[str]:
        mark = re.sub(r"\\(?:text\w*|math\w+|rm|tiny|scriptsize)|[{}\s]", "", self.read_argument_text())
        base = self.read_argument()
        texts = [token.text for token in _Normalizer(base, self.depth + 1).read_all()]
        if len(texts) != 1 or texts[0] not in commands.RELATIONS:
            return [command]
        if texts == ["="] and _DEFINITION_MARK.match(mark):
            return [":="]
        return [r"\doteq"] if _OTHER_RELATION_MARK.fullmatch(mark) else texts

    def read_word(self, command: str, content: list[TexToken]) -> list[str]:
        word = "".join(" " if token.text in commands.SPACES else token.text for token in content).strip()
        if command == r"\mathit" and re.fullmatch(r"[A-Za-z](?:[A-Za-z0-9]|\\_)+", word):
            return [f"\\mathit{{{word.replace('\\', '')}}}"]
        if word in commands.CONNECTIVES:
            return [f"\\text{{ {word} }}"]
        if not _WORD.fullmatch(word) or "-" in word:
            self.push_group(content)
            return [] if command != r"\operatorname" else [command]
        if word == "e" or (command == r"\mathit" and len(word) == 1):
            return [word]
        return [_format_word(word.replace(" ", ""), is_operator=command == r"\operatorname")]

    def read_text(self, content: list[TexToken], is_remark: bool) -> list[str]:
        r"""Return one `\text` token for each run of words, and the mathematics between dollar signs."""
        source = "".join(token.text for token in content)
        if not is_remark and re.fullmatch("[A-Za-z]+", source) and source not in commands.CONNECTIVES:
            return ["e" if source == "e" else _format_word(source)]
        texts = []
        for index, part in enumerate(re.split(r"\$|\\[()]", source)):
            if index % 2:
                texts += [token.text for token in _Normalizer(split_tokens(part), self.depth + 1).read_all()]
            elif part.strip() in ("", ",", ".", ";"):
                texts.append(part.strip() or r"\,")
            else:
                texts.append(f"\\text{{{' '.join(re.split(r'[\s~{}]+', part))}}}")
        return ["\\\\", r"\text{ }", *texts, "\\\\"] if is_remark else texts


def _is_bare_word(letters: str) -> bool:
    """Return whether italic `letters` are one name, such as Var or MSE, and not a product."""
    is_acronym = len(letters) > 2 and letters.isupper() and len(set(letters) & set("XYZ")) < 2
    is_known = letters in {*commands.OPERATOR_WORDS, *commands.FUNCTION_WORDS, *commands.FUNCTIONS}
    return len(letters) > 1 and (is_acronym or is_known)


def _format_word(word: str, is_operator: bool = False) -> str:
    if word in commands.FUNCTIONS or word == "lim":
        return f"\\{word}"
    return f"\\{'operatorname' if is_operator and word != 'd' else 'mathrm'}{{{word}}}"


def _merge_tokens(tokens: list[TexToken]) -> list[TexToken]:
    """Join two-character relations and digit groups, and drop the spacing that separates nothing."""
    merged: list[TexToken] = []
    for token in _drop_spacing(tokens):
        # An empty group before an operator or an & only adjusts the spacing.
        is_after_empty_group = [each.text for each in merged[-2:]] == [
            "{",
            "}",
        ] and token.text in _AFTER_EMPTY_GROUP
        if is_after_empty_group and not (merged[:-2] and merged[-3].text in ("^", "_")):
            del merged[-2:]
        pair = (merged[-1].text, token.text) if merged else None
        if pair in commands.DIGRAPHS:
            merged[-1] = TexToken(commands.DIGRAPHS[pair], token.position)
        else:
            merged.append(token)
    return merged


def _drop_spacing(tokens: list[TexToken]) -> Iterator[TexToken]:
    index = 0
    while index < len(tokens):
        token = tokens[index]
        follows_digit = index > 0 and tokens[index - 1].text.isdigit()
        upcoming = "".join(each.text for each in tokens[index : index + 7]) if follows_digit else ""
        if separator := re.match(r"(\{,\}|\\,)\d{3}(?!\d)", upcoming):
            index += 3 if separator[1] == "{,}" else 1
            continue
        end = index
        while end < len(tokens) and tokens[end].text in commands.SPACES:
            end += 1
        if end == index:
            yield token
        elif sum(commands.SPACES[each.text] for each in tokens[index:end]) >= commands.SEPARATING_WIDTH:
            yield TexToken(r"\quad", token.position)
        elif follows_digit and end < len(tokens) and tokens[end].text.isdigit():
            yield TexToken(r"\cdot", token.position)
        index = max(end, index + 1)
