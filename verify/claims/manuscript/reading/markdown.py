"""Translate Markdown, and the Markdown cells of a notebook, into the tokens of an equivalent TeX file."""

import json
import re
from collections.abc import Iterator

from verify.claims.manuscript.reading.sources import Source, SourceMap
from verify.errors import InputError, format_value
from verify.mathematics.expressions.latex.tokens import TexToken, split_tokens

HEADING = r"\heading "  # followed by the level; the space keeps it apart from every TeX command
_THEOREM = "Theorem|Lemma|Proposition|Corollary|Claim"
_ELEMENT = re.compile(
    r"(?P<front_matter>\A---[ \t]*\n(?:[ \t]*\n)*[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*$)"
    r"|^[ \t>]*(?P<fence>`{3,}|~{3,})(?P<language>[^\n`]*)\n(?P<code>.*?)(?:^[ \t>]*(?P=fence)|\Z)"
    r"|<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|^ {0,3}(?P<heading>#{1,6})[ \t][^\n]*"
    r"|(?:\A|(?<=\n\n))\w[^\n]*\n(?P<underline>={3,}|-{3,})[ \t]*$"
    rf"|^[ \t>]*(?:\*\*?|__?)(?P<theorem>{_THEOREM}|Proof)\b"
    r"|\$\$(?P<display>(?:(?!\n[ \t]*\n[ \t]*(?:#|[A-Z][a-z]+ )).)*?)\$\$"
    r"|(?<!\\)\\\\?\[(?P<bracketed>(?:(?!\n[ \t]*\n).)*?)\\\\?\]"
    r"|(?P<environment>\\begin\{(?P<name>[a-z]{1,12}\*?)\}(?:(?!\\begin\{(?P=name)\}).)*?\\end\{(?P=name)\})"
    r"|(?<!\\)\\\\?\((?P<parenthesized>[^\n]{0,2000}?)\\\\?\)"
    r"|\$`(?P<quoted_inline>[^`\n]+)`\$"
    r"|(?P<unclosed>\$\$)"
    r"|\$(?P<inline>(?:[^$\\\n]|\\.|\n(?![ \t]*\n))+)\$(?!\d)"
    r"|(?P<ticks>`+)[^\n]{1,2000}?(?P=ticks)|\\\$|\]\([^()\s]*\)",
    re.DOTALL | re.MULTILINE,
)
_PROSE = re.compile(r"[^\W\d_]+|\s+|[.,;:?!()-]")
_MARKDOWN_ESCAPES = {r"\_": "_", r"\'": "'", r"\*": "*"}
_ENTITIES = {"&lt;": "<   ", "&gt;": ">   ", "&amp;": "&    "}  # padded, so that positions are kept


def read_notebook(sources: SourceMap) -> list[TexToken]:
    """Return the tokens of the Markdown cells of the notebook at `sources.path`."""
    text = sources.read_text(sources.path)
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError(
            f"{format_value(sources.path)} is not a Jupyter notebook in format 4; save it again."
        ) from None
    tokens = []
    for number, (cell_type, source_text) in enumerate(cells, 1):
        if cell_type == "markdown":
            source = sources.add_source(sources.path, source_text, number)
            tokens += [*translate_markdown(source), TexToken("\n\n", source.start)]
    return tokens


def translate_markdown(source: Source) -> Iterator[TexToken]:
    """Yield TeX tokens for `source`. Prose keeps only its words and punctuation, and code is left out."""
    offset = 0
    for match in _ELEMENT.finditer(source.text):
        yield from _translate_prose(source, offset, match.start())
        yield from _translate_element(match, source.start)
        offset = match.end()
    yield from _translate_prose(source, offset, len(source.text))


def _translate_prose(source: Source, start: int, end: int) -> Iterator[TexToken]:
    return (
        TexToken(match[0], source.start + match.start()) for match in _PROSE.finditer(source.text, start, end)
    )


def _translate_element(match: re.Match[str], start: int) -> Iterator[TexToken]:
    position = start + match.start()
    if match["heading"] or match["underline"]:
        level = len(match["heading"]) if match["heading"] else 1 + match["underline"].startswith("-")
        yield TexToken(f"{HEADING}{level}", position)
    elif match["theorem"]:
        yield TexToken(f"{HEADING}{'proof' if match['theorem'] == 'Proof' else 'theorem'}", position)
    elif match["comment"]:
        for line in re.finditer(r"[^\n]+", match["comment"]):
            yield TexToken(f"% {line[0]}", start + match.start("comment") + line.start())
    elif match["unclosed"]:
        yield from (TexToken(r"\[", position), TexToken("\n\n", position))
    elif match["environment"]:
        yield from _translate_math(match, "environment", start)
    is_math_block = (match["language"] or "").strip() in ("math", "{math}")
    groups = (
        "display",
        "bracketed",
        "inline",
        "quoted_inline",
        "parenthesized",
        *(["code"] if is_math_block else []),
    )
    for group in groups:
        if match[group] is not None:
            opening, closing = (r"\[", r"\]") if group in ("display", "bracketed", "code") else (r"\(", r"\)")
            yield from (
                TexToken(opening, position),
                *_translate_math(match, group, start),
                TexToken(closing, position),
            )


def _translate_math(match: re.Match[str], group: str, start: int) -> Iterator[TexToken]:
    text = re.sub("|".join(_ENTITIES), lambda entity: _ENTITIES[entity[0]], match[group])
    line_start = match.string.rfind("\n", 0, match.start()) + 1
    if match.string[line_start : match.start() + 1].lstrip().startswith(">"):  # a block quote
        text = re.sub(r"(?<=\n)[ \t]*>", lambda mark: " " * len(mark[0]), text)
    for token in split_tokens(text, start + match.start(group)):
        yield TexToken(
            " " if token.text.isspace() else _MARKDOWN_ESCAPES.get(token.text, token.text), token.position
        )
