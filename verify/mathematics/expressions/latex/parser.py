"""Parse a formula on its own, with no manuscript around it."""

from dataclasses import replace

from verify import limits
from verify.errors import InputError, format_value
from verify.mathematics.expressions.latex.layout import parse_layout
from verify.mathematics.expressions.latex.notation import infer_notation
from verify.mathematics.expressions.latex.statements import FormulaReader, strip_punctuation
from verify.mathematics.expressions.latex.tokens import UnreadableError, normalize_tokens, split_tokens
from verify.mathematics.expressions.syntax import SyntaxTree


def parse_latex(text: str) -> SyntaxTree:
    r"""Return the syntax tree of one LaTeX formula, with or without math delimiters.

    Raises
    ------
    InputError
        If any part of `text` cannot be read with certainty.
    """
    if len(text) > limits.MAX_TEXT_LENGTH:
        raise InputError(f"The expression is longer than the limit of {limits.MAX_TEXT_LENGTH:,} characters.")
    source = text.replace(r"}{\_}\mathit{", r"\_")  # as the LaTeX printer writes an underscore in a name
    try:
        tokens = [
            token for token in split_tokens(source) if token.text not in ("$", r"\[", r"\]", r"\(", r"\)")
        ]
        if any(token.text.startswith("%") for token in tokens):
            raise UnreadableError("% starts a comment, which would hide the rest")
        row = strip_punctuation(parse_layout(tuple(token.text for token in normalize_tokens(tokens))))
        notation = replace(infer_notation([row]), shadowed=frozenset(), prefers_products=True)
        reader = FormulaReader(notation, {})
        tree = reader.read_formula(row)
        for term, unknown in reader.unknowns.items():
            raise UnreadableError(f"in {term}, {unknown.reason}")
        if reader.declared_integers:
            raise UnreadableError("variables are real, so a set of integers is not supported")
    except UnreadableError as error:
        cause = "".join(character if character.isprintable() else " " for character in str(error))
        remedy = r"Add brackets or \cdot, or use the text notation"
        raise InputError(f"Cannot read {format_value(text)} as LaTeX: {cause[:200]}. {remedy}.") from None
    return tree
