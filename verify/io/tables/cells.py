"""Parse the text of single cells: numbers, missing values and column names."""

import re
from collections.abc import Iterable

MISSING = re.compile(r"|n/?a|<na>|[-+]?nan(\(\w*\))?|null|none|missing|#n/?[av]|#[\w/]+[!?]|err:\d+", re.I)
PLAIN_NUMBER = re.compile(r"-?(?:[0-9]+(?:\.[0-9]+)?)(?:[eE][-+]?[0-9]+)?")
# Either a decimal with three fractional digits, or an integer with a thousands separator.
AMBIGUOUS_NUMBER = re.compile(r"[-+\u2212]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
FORMULA_PREFIX = re.compile(r"'*\s*[-=+@]")  # a spreadsheet formula, escaped or not

_DECIMAL_MARKS = (".", ",")
_INFINITY = re.compile(r"([-+\u2212]?)(?:inf|infinity|\u221e)", re.I)
_GROUP_SEPARATORS = " '\u00a0\u2009\u202f\u2019"
_NUMBER_BY_MARK = {
    mark: re.compile(
        rf"([-+\u2212]?)(?=[{mark}]?[0-9])([0-9]*|[1-9][0-9]{{0,2}}(?:[{other}{_GROUP_SEPARATORS}][0-9]{{3}})+)"
        rf"(?:[{mark}]([0-9]*))?(?:[eEdD]([-+\u2212]?)([0-9]+))?"  # Fortran writes D for E
    )
    for mark, other in (_DECIMAL_MARKS, _DECIMAL_MARKS[::-1])
}


def parse_number(cell: str, decimal_mark: str) -> str | None:
    """Return `cell` as plain decimal text, or None if it is not a number under `decimal_mark`.

    >>> parse_number("1.234,50", ","), parse_number("1.234,50", "."), parse_number("-Inf", ".")
    ('1234.50', None, '-inf')
    """
    if infinity := _INFINITY.fullmatch(cell):
        return _normalize_sign(infinity[1]) + "inf"
    if not (match := _NUMBER_BY_MARK[decimal_mark].fullmatch(cell)):
        return None
    sign, integer, fraction, exponent_sign, exponent = match.groups()
    text = _normalize_sign(sign) + ("".join(filter(str.isdigit, integer)) or "0")
    if fraction:
        text += f".{fraction}"
    return f"{text}e{_normalize_sign(exponent_sign)}{exponent}" if exponent else text


def is_number(cell: str) -> bool:
    return any(parse_number(cell, mark) for mark in _DECIMAL_MARKS)


def is_label(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a missing value."""
    return not (MISSING.fullmatch(cell) or is_number(cell))


def find_decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return each decimal mark that is the only valid one for some cell."""
    marks = set()
    for cell in cells:
        valid_marks = [mark for mark in _DECIMAL_MARKS if _NUMBER_BY_MARK[mark].fullmatch(cell)]
        if len(valid_marks) == 1:
            marks.add(valid_marks[0])
    return marks


def normalize_name(name: str) -> str:
    """Return the column name without case, spacing or punctuation. A numeric name is unchanged.

    >>> normalize_name(" Lower Reference "), normalize_name("lower.reference"), normalize_name("0.5")
    ('lowerreference', 'lowerreference', '0.5')
    """
    return name if PLAIN_NUMBER.fullmatch(name) else "".join(filter(str.isalnum, name.casefold()))


def _normalize_sign(sign: str) -> str:
    return "" if sign in ("", "+") else "-"
