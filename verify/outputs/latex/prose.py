"""Titles, notes and reasons: text in which short formulas such as `t <= y0` are set in math mode."""

import re

from verify.mathematics.latex import escaping
from verify.mathematics.latex.printer import FUNCTIONS, RELATIONS

_TOKEN_COMMANDS = {**RELATIONS, **FUNCTIONS, "*": r"\,", "gamma": r"\gamma", "min": r"\min", "max": r"\max"}
_GREEK = "|".join(escaping.GREEK)
_NAME = rf"(?:(?:{_GREEK}|[A-Za-z])\d*)(?![A-Za-z])"
_CALL = r"(?:Ginv|Pr|exp|log|min|max)(?=\()"
_TOKEN = re.compile(rf"{_CALL}|{_NAME}|(?:\*\*|\^)\d+|\d+(?:\.\d+)?|[<>=!]=|[-+*/<>=(),\[\]]", re.ASCII)
_OPERATOR = re.compile(r"[<>=!]=|[-+/<>=]")
# Alone, these are more likely words or labels: "a", "(8)", "1(b)", "beta(1, 2)", "A-G".
_WORDLIKE = re.compile(
    r"[aAI]|(?:beta|gamma|f)\(.*|beta|[Gg]amma(?:\(.*)?|[\d.,()\[\] ]*(?:\([a-z]\))?|[A-Z]-[A-Z]|\d+-\d+"
)
_MAX_WORD_LENGTH = 24  # characters of a word that is taken for a formula


def typeset_prose(text: object) -> str:
    r"""Typeset `text` for a paragraph. A word with any of `_ % & # $ \ { }` stays in text mode.

    >>> print(typeset_prose("Theorem 1(b): u >= u1 where t > y0, for 5% of a_1"))
    Theorem 1(b): $u \ge u_1$ where $t > y_0$, for 5\% of a\_1
    """
    parts: list[str] = []
    pending = str(text).split()
    is_label = False
    while pending:
        count = 0 if is_label else _count_formula_words(pending)
        phrase = " ".join(pending[: count or 1])
        pending = pending[count or 1 :]
        formula = phrase.rstrip(".,:;")
        if count and not _WORDLIKE.fullmatch(formula):
            parts.append(f"${_TOKEN.sub(_typeset_token, formula).strip()}${phrase[len(formula) :]}")
        else:
            parts.append(escaping.escape_text(phrase))
        is_label = phrase in ("Example", "Examples")
    return " ".join(parts)


def _count_formula_words(pending: list[str]) -> int:
    """Return how many leading words form a formula: operands joined by operators, brackets balanced."""
    depth = formula_length = 0
    for count, word in enumerate(pending[:40], 1):
        stripped = word.rstrip(".,:;")
        if not stripped or len(stripped) > _MAX_WORD_LENGTH or _TOKEN.sub("", stripped) or "--" in stripped:
            break
        operator = bool(_OPERATOR.fullmatch(stripped))
        factor = (
            formula_length
            and re.fullmatch(rf"(?![aAI]$){_NAME}", stripped)
            and not _WORDLIKE.fullmatch(" ".join(pending[:formula_length]))
        )
        if count > 1 and not (depth or operator or factor or _OPERATOR.fullmatch(pending[count - 2])):
            break
        depth += sum(map(stripped.count, "([")) - sum(map(stripped.count, ")]"))
        if not depth and (not operator or (count == 1 and stripped in RELATIONS)):
            formula_length = count
        if stripped != word and not depth:
            break
    return formula_length


def _typeset_token(token: re.Match[str]) -> str:
    text = token[0]
    if text == "*" and token.end() == len(token.string):
        has_exponent = re.search(r"(?:\*\*|\^)\d+\*$", token.string)  # TeX rejects a double superscript
        return "{}^{*}" if has_exponent else "^{*}"
    if text[0] in "*^" and text[-1].isdigit():
        return f"{{}}^{{{text.lstrip('*^')}}}"
    latex = _TOKEN_COMMANDS.get(text) or (escaping.typeset_symbol(text) if text[0].isalpha() else text)
    # A letter would extend the name of a command: \le and x must not become \lex.
    needs_space = re.search(r"\\[A-Za-z]+$", latex) and token.string[token.end() :][:1].isalpha()
    return f"{latex} " if needs_space else latex
