"""Infer the notation of a section from its formulas and its prose."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from verify.claims.manuscript.reading.displays import Chain, Side
from verify.claims.manuscript.reading.document import ManuscriptSection, Prose, list_inline_formulas
from verify.claims.manuscript.reading.prose import list_mentions
from verify.mathematics.expressions.latex.layout import Row, list_tokens, split_row
from verify.mathematics.expressions.latex.notation import (
    Notation,
    get_name,
    get_plain_name,
    infer_notation,
    is_capital,
    list_names,
)
from verify.mathematics.expressions.latex.tokens import TexToken, UnreadableError, normalize_tokens

_MATRIX_WORDS = frozenset({"matrix", "matrices", "vector", "vectors"})
_VECTOR_SPACE = re.compile(r"\\mathbb\{[RC]\}\^(?![+*])(?!\{[>+\\])")


def parse_inline(tokens: Sequence[TexToken]) -> Row:
    """Return the layout of an inline formula, or an empty row if it has none."""
    return _parse_texts(tuple(token.text for token in tokens))


@lru_cache(maxsize=4096)
def _parse_texts(texts: tuple[str, ...]) -> Row:
    try:
        return Side(
            [token.text for token in normalize_tokens([TexToken(text, 0) for text in texts])]
        ).try_parse()
    except UnreadableError:
        return ()


def infer_section_notation(
    section: ManuscriptSection, chains: Iterable[Chain], outer: Notation, topics: set[str]
) -> Notation:
    """Return the notation of `section`, which has the displayed `chains` and lies within `outer`.

    `topics` are those of `find_topics` for the whole manuscript.
    """
    inline = [row for tokens in list_inline_formulas(section) if (row := parse_inline(tokens))]
    displayed = [*_list_layouts(chain) for chain in chains]
    notation = infer_notation([*inline, *displayed])
    shadowed = set(notation.shadowed)
    if "normal" not in topics:
        shadowed |= {get_plain_name(row) for row in inline} & {"phi", "varphi", "Phi"}  # type: ignore[arg-type]
    shadowed |= {name for name, topic in (("g", "cdf"), ("psi", "digamma")) if topic not in topics}
    matrices = notation.matrices | _find_declared_matrices(section, inline)
    if matrices:
        matrices |= _find_matrix_equations(displayed, matrices)
    return replace(
        notation,
        variables=notation.variables | outer.variables,
        functions=notation.functions | outer.functions,
        matrices=matrices | outer.matrices,
        shadowed=frozenset(shadowed) | (outer.shadowed & {"e", "pi"}),
    )


def find_topics(texts: Iterable[str]) -> set[str]:
    """Return which of the normal distribution, the digamma function and the cdf G the sources mention."""
    patterns = {
        "normal": r"[nN]ormal\b|Gaussian|\\Phi\b|Mills",
        "digamma": "[dD]igamma",
        "cdf": r"(?<![A-Za-z])G\s*(?:\(|\\left|\\big|\^|'|\$)|verify:\s*family",
    }
    return {topic for text in texts for topic, pattern in patterns.items() if re.search(pattern, text)}


def _list_layouts(chain: Chain) -> list[Row]:
    """Return the layout of the whole chain, or if it has none, of each side that has one."""
    rows = [*_list_layouts(remark) for remark in chain.remarks]
    whole = Side(chain.tokens).try_parse()
    return [*rows, *([whole] if whole else filter(None, (side.try_parse() for side in chain.sides)))]


def _find_declared_matrices(section: ManuscriptSection, inline: list[Row]) -> set[str]:
    """Return the names that the prose calls matrices or vectors, or puts in a vector space."""
    names: set[str | None] = set()
    for row in inline:
        subject, *spaces = split_row(row, r"\in")
        if spaces and _VECTOR_SPACE.match("".join(list_tokens(spaces[0]))):
            names |= {get_plain_name(item) for item in split_row(subject, ",")}
    for prose in (block for block in section.blocks if isinstance(block, Prose)):
        if not re.search("matri|vector", prose.text):
            continue
        for mention in list_mentions(prose):
            row = parse_inline(prose.formulas[mention.formula_index])
            if row and r"\times" not in list_tokens(row[:3]):
                subjects = {get_name(item[0]) for item in split_row(row, ",") if item}
                is_described = bool(mention.adjectives & _MATRIX_WORDS)
                names |= {
                    name
                    for name in subjects
                    if is_described or (name and is_capital(name) and "matri" in prose.text)
                }
    return {name for name in names if name}


def _find_matrix_equations(formulas: list[Row], matrices: frozenset[str]) -> set[str]:
    """Return the capital letters that share a formula with a matrix."""
    related = [names for names in map(list_names, formulas) if names & matrices]
    return {name for names in related for name in names if is_capital(name)} - {"G", "Gamma", "Phi"}
