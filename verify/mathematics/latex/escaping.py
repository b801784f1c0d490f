"""Escaping of names and text for LaTeX. No character of a user's text can start a command."""

import re
import unicodedata

GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "iota",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
    "pi",
    "rho",
    "sigma",
    "tau",
    "upsilon",
    "phi",
    "chi",
    "psi",
    "omega",
    "Gamma",
    "Delta",
    "Theta",
    "Lambda",
    "Xi",
    "Pi",
    "Sigma",
    "Upsilon",
    "Phi",
    "Psi",
    "Omega",
]
_MATH_ESCAPES = {
    **{character: "\\" + character for character in "_%&#${}"},
    "\\": r"\backslash",
    "~": r"\sim",
    "^": r"\wedge",
    "<": "<",
    ">": ">",
    "|": "|",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "±": r"\pm",
    "∞": r"\infty",
    "→": r"\to",
    "≈": r"\approx",
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
    **{
        unicodedata.lookup(
            f"GREEK {'SMALL' if n.islower() else 'CAPITAL'} LETTER {n.replace('mbd', 'md')}"
        ): "\\" + n
        for n in GREEK
    },
}
_TEXT_ESCAPES = {
    **{character: f"\\ensuremath{{{command}}}" for character, command in _MATH_ESCAPES.items()},
    **{character: "\\" + character for character in "_%&#${}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "[": "{[}",
    "`": "{`}",
    '"': r"\texttt{\char34}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "“": "``",
    "”": "''",
    "\N{LEFT SINGLE QUOTATION MARK}": "{`}",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_BREAK_INTERVAL = 14  # characters between breakpoints in a word longer than twice this


def escape_text(text: object) -> str:
    r"""Escape `text` for text mode. A character that TeX's standard fonts lack becomes its code point.

    >>> print(escape_text("50% of a_1 & É"))
    50\% of a\_1 \& \'{E}
    """
    printable = unicodedata.normalize(
        "NFC", "".join(character if character.isprintable() else " " for character in str(text))
    )
    return re.sub(r"\S+", lambda match: _escape_word(match[0]), printable)


def _escape_word(word: str) -> str:
    breakable = len(word) > 2 * _BREAK_INTERVAL or not word.isascii()
    escaped = ""
    for index, character in enumerate(word):
        if character == "-" and escaped.endswith("-"):
            escaped += "{}"  # prevents a ligature
        if breakable and index % _BREAK_INTERVAL == _BREAK_INTERVAL - 1:
            escaped += r"\allowbreak{}"
        escaped += _escape_character(character)
    return escaped


def _escape_character(character: str) -> str:
    if character in _TEXT_ESCAPES or character.isascii():
        return _TEXT_ESCAPES.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}]\\allowbreak{{}}"


def escape_in_math(text: object, font: str = "text") -> str:
    r"""Escape `text` for math mode. Special characters go outside `\text`, which MathJax reads verbatim.

    >>> print(escape_in_math("a_b"))
    \text{a}{\_}\text{b}
    """
    printable = "".join(
        character
        if (character.isascii() and character.isprintable()) or character in _MATH_ESCAPES
        else f"[U+{ord(character):04X}]"
        for character in str(text)
    )
    runs = re.findall(f"[{(special := re.escape(''.join(_MATH_ESCAPES)))}]|[^{special}]+", printable)
    return "".join(
        f"{{{_MATH_ESCAPES[run]}}}" if run in _MATH_ESCAPES else f"\\{font}{{{run}}}" for run in runs
    )


def typeset_symbol(name: str) -> str:
    r"""Typeset a variable's `name`, recognizing Greek letters and subscripts.

    >>> print(typeset_symbol("gamma1"), typeset_symbol("x_max"), typeset_symbol("rate"))
    \gamma_1 x_{\mathrm{max}} \mathit{rate}
    """
    match = re.fullmatch(r"([^\W\d_]+)(?:_([^\W_]+)|(\d+))?", name)
    if not match or ((match[2] or "").isdigit() and match[1] not in GREEK):  # a_1 must not look like a1
        return escape_in_math(name, "mathit")
    stem = _typeset_identifier(match[1], "mathit")
    subscript = _typeset_identifier(match[2] or match[3] or "", "mathrm")
    if not subscript:
        return stem
    return f"{stem}_{subscript}" if len(subscript) == 1 else f"{stem}_{{{subscript}}}"


def _typeset_identifier(name: str, font: str) -> str:
    if name in GREEK:
        return "\\" + name
    return name if name.isascii() and (len(name) < 2 or name.isdigit()) else escape_in_math(name, font)


def typeset_number(text: str) -> str:
    r"""Typeset decimal `text`, such as `format_decimal` returns.

    >>> print(typeset_number("1.50e-7"), typeset_number("1e+30"), typeset_number("-inf"))
    1.50 \times 10^{-7} 10^{30} -\infty
    """
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return text.replace("inf", r"\infty")
    power = f"10^{{{int(exponent)}}}"
    return mantissa[:-1] + power if mantissa in ("1", "-1") else rf"{mantissa} \times {power}"
