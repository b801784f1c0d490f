"""Accept a formula in either notation: text or LaTeX."""

import re
from collections.abc import Sequence

import sympy

from verify.mathematics.expressions import parser
from verify.mathematics.expressions.parser import ExpressionLike, build_expression, substituted
lazy from verify.mathematics.expressions.latex.parser import parse_latex


def is_latex(source: object) -> bool:
    """Return whether `source` is a string of LaTeX, and not of the text notation."""
    return isinstance(source, str) and any(character in source for character in "\\{$")


def parse(text: str) -> sympy.Basic:
    r"""Parse a numeric expression or a statement, simplifying nothing but rational constants.

    Parameters
    ----------
    text : str
        Text in the expression language, or LaTeX if it contains a backslash, a brace or a dollar sign.
        Every name but the constants and functions is a real variable.

    Returns
    -------
    sympy.Basic
        The unevaluated tree. Decimals become exact rationals.

    Raises
    ------
    InputError
        If `text` has a syntax error, is ambiguous, or exceeds the limit on length, nesting or expanded size.

    Examples
    --------
    >>> parse("0.1 + 0.2 <= lambda^2")
    3/10 <= lambda**2
    >>> parse(r"\frac{x}{x}") == parse("x/x")
    True
    """
    return build_expression(parse_latex(text), text) if is_latex(text) else parser.parse(text)


def convert_latex(sources: Sequence[ExpressionLike]) -> list[ExpressionLike]:
    """Return `sources`, the parts of one claim, with those in LaTeX parsed.

    LaTeX's y_0 is named y0, unless another part calls it y_0.
    """
    if not any(map(is_latex, sources)):
        return list(sources)
    others = " ".join(str(source) for source in sources if not is_latex(source))
    spellings = {
        sympy.Symbol(stem + index, real=True): sympy.Symbol(f"{stem}_{index}", real=True)
        for stem, index in re.findall(r"\b([^\W\d_]+)_(\d+)\b", others)
    }
    return [substituted(parse(str(source)), spellings) if is_latex(source) else source for source in sources]
