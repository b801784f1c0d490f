"""What `_repr_latex_` returns, for Jupyter."""

from collections.abc import Iterable

import sympy

from verify.mathematics.latex.escaping import escape_in_math, typeset_number
from verify.mathematics.latex.printer import typeset_expression


def format_notebook_latex(*rows: str, note: str = "") -> str:
    """Return one display with a formula in each row, and `note` after the last."""
    lines = list(rows)
    if note:
        lines[-1] += rf"\quad {escape_in_math(f'({note})')}"
    body = lines[0] if len(lines) == 1 else r"\begin{aligned} & " + r" \\ & ".join(lines) + r" \end{aligned}"
    return rf"$\displaystyle {body}$"


def format_interval_latex(lower: str, upper: str) -> str:
    """Typeset an interval from the decimal text of its endpoints."""
    opening = "(" if "inf" in lower else "["
    closing = ")" if "inf" in upper else "]"
    return rf"{opening}{typeset_number(lower)},\ {typeset_number(upper)}{closing}"


def format_statement_rows(
    statement: sympy.Basic | None,
    hypotheses: Iterable[sympy.Basic],
    definitions: Iterable[tuple[sympy.Symbol, sympy.Basic]],
) -> list[str]:
    rows = [typeset_expression(statement)] if isinstance(statement, sympy.Basic) else []
    equations = [sympy.Eq(name, value, evaluate=False) for name, value in definitions]
    for label, parts in (("given", list(hypotheses)), ("where", equations)):
        if parts:
            rows.append(rf"\text{{{label}}}\quad " + r";\quad ".join(map(typeset_expression, parts)))
    return rows
