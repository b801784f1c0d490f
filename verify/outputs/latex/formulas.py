"""The paper's formulas by name, in its own notation."""

import re
from difflib import get_close_matches

import sympy

from verify import formulas as f
from verify.claims.language import chain, equal
from verify.errors import InputError, format_value, make_unknown_name_error
from verify.mathematics.expressions.parser import parse, substituted
from verify.mathematics.latex.printer import typeset_expression
from verify.mathematics.nodes import G

l, u, y0, delta0, coverage, cdf, survival = sympy.symbols("l u y0 Delta0 C cdf survival", real=True)
NOTATION = {
    f.a1: "a_1(x)",
    f.a2: "a_2(x)",
    f.t: "t(x)",
    f.s: r"\alpha(x)",
    l: "l(x)",
    u: "u(x)",
    delta0: r"\Delta_0(x)",
    coverage: r"C(\theta)",
    cdf: r"P_{\pi_H}(\tau(\theta) \le y \mid x)",
    survival: r"P_{\pi_0}(\tau(\theta) \ge y \mid x)",
}
BAND = chain(f.band_lower, "<=", f.s, "<=", f.band_upper)
NAMED = {
    "posterior-cdf": equal(cdf, f.posterior_cdf),
    "posterior-survival": equal(survival, f.posterior_survival),
    "statistic": equal(f.t, f.statistic),
    "y0": equal(y0, f.y0),
    "delta0": equal(delta0, f.delta0),
    "lower": equal(l, f.lower),
    "upper": equal(u, f.upper),
    "definition2-lower": equal(l, f.definition2_lower),
    "definition2-upper": equal(u, f.definition2_upper),
    "band": BAND,
    "bound": f.bound,
    "coverage-at-zero": equal(coverage, f.coverage_at_zero),
    **{name: equal(f.s, spending_formula) for name, spending_formula in f.spending_functions.items()},
}


def typeset_formula(expression: str | sympy.Basic) -> str:
    r"""Typeset a named formula of the paper, or any expression as text or SymPy, without delimiters.

    >>> print(typeset_formula("y0"))
    y_0 = -G^{-1}\biggl(\frac{\alpha}{1 + \alpha}\biggr)
    """
    if isinstance(expression, sympy.Basic):
        return typeset_expression(expression)
    if not isinstance(expression, str):
        raise InputError(
            f"Cannot write {format_value(expression)} as LaTeX; give a formula, a claim or a result."
        )
    name = expression.strip().lower().replace("_", "-")
    if name in NAMED:
        return typeset_expression(substituted(NAMED[name], {f.p: G(-f.t)}), NOTATION)
    if re.fullmatch(r"[\w-]{5,40}", name) and get_close_matches(name, NAMED, cutoff=0.85):
        raise make_unknown_name_error("formula", expression, NAMED)
    return typeset_expression(parse(expression))
