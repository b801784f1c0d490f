"""Elementary closed forms of the nodes in `verify.mathematics.nodes`, where they exist."""

from collections.abc import Callable

import sympy

from verify.mathematics import nodes

_MAX_TERMS = 12  # past this, a finite sum is no easier to read or to evaluate than its name


def to_closed_form(expression: sympy.Basic) -> sympy.Basic:
    """Replace each node of `expression` that has an elementary form by that form, and evaluate.

    >>> to_closed_form(nodes.StudentCdf(2, sympy.Rational(1, 2)))
    2/3
    """
    if not expression.args:
        return expression
    arguments = [to_closed_form(argument) for argument in expression.args]
    form = _CLOSED_FORMS[expression.func](*arguments) if expression.func in _CLOSED_FORMS else None
    return expression.func(*arguments) if form is None else form


def _is_small_integer(number: sympy.Expr) -> bool:
    return bool(number.is_Integer and number <= _MAX_TERMS)


def _complement_probability(probability: sympy.Expr | None) -> sympy.Expr | None:
    return None if probability is None else 1 - probability


def _expand_gamma_upper(a: sympy.Expr, x: sympy.Expr) -> sympy.Expr | None:
    return sympy.exp(-x) * sum(x**k / sympy.factorial(k) for k in range(a)) if _is_small_integer(a) else None


def _expand_beta_lower(a: sympy.Expr, b: sympy.Expr, odds: sympy.Expr) -> sympy.Expr | None:
    if a == b and odds == 1:
        return sympy.S.Half
    if _is_small_integer(b) and not (_is_small_integer(a) and a < b):  # the shorter of two sums
        terms = (sympy.rf(a, k) / sympy.factorial(k) / (1 + odds) ** k for k in range(b))
        return (odds / (1 + odds)) ** a * sum(terms)
    return _complement_probability(_expand_beta_lower(b, a, 1 / odds)) if _is_small_integer(a) else None


def _expand_student_cdf(df: sympy.Expr, x: sympy.Expr) -> sympy.Expr | None:
    if df == 1 or x == 0:
        return sympy.S.Half + sympy.atan(x) / sympy.pi
    if not _is_small_integer(df / 2):
        return None
    terms = (sympy.binomial(2 * k, k) * (df / (4 * (df + x**2))) ** k for k in range(df / 2))
    return (1 + x / sympy.sqrt(df + x**2) * sum(terms)) / 2


def _expand_student_quantile(df: sympy.Expr, w: sympy.Expr) -> sympy.Expr | None:
    if df == 1:
        return -sympy.cot(sympy.pi * w)
    return (2 * w - 1) / sympy.sqrt(2 * w * (1 - w)) if df == 2 else None


def _expand_beta_lower_inverse(a: sympy.Expr, b: sympy.Expr, w: sympy.Expr) -> sympy.Expr | None:
    if a == 1:
        return (1 - w) ** (-1 / b) - 1
    return 1 / (w ** (-1 / a) - 1) if b == 1 else None


_CLOSED_FORMS: dict[type[sympy.Basic], Callable[..., sympy.Basic | None]] = {
    nodes.AllOf: sympy.And,
    nodes.AnyOf: sympy.Or,
    nodes.Negation: sympy.Not,
    nodes.Least: sympy.Min,
    nodes.Greatest: sympy.Max,
    nodes.IfElse: lambda condition, then, otherwise: sympy.Piecewise((then, condition), (otherwise, True)),
    nodes.Expm1: lambda x: sympy.exp(x) - 1,
    nodes.Log1p: lambda x: sympy.log(1 + x),
    nodes.XLogY: lambda x, y: x * sympy.log(y) if x != 0 else sympy.S.Zero,
    nodes.LogGamma: lambda a: (
        sympy.log(sympy.gamma(a)) if _is_small_integer(2 * a) or _is_small_integer(a) else None
    ),
    nodes.Arccot: lambda x: sympy.pi / 2 - sympy.atan(x),
    nodes.NormalCdf: lambda x: sympy.S.Half if x == 0 else None,
    nodes.GammaUpper: _expand_gamma_upper,
    nodes.GammaLower: lambda a, x: _complement_probability(_expand_gamma_upper(a, x)),
    nodes.BetaLower: _expand_beta_lower,
    nodes.StudentCdf: _expand_student_cdf,
    nodes.GammaLowerInverse: lambda a, w: -sympy.log(1 - w) if a == 1 else None,
    nodes.GammaUpperInverse: lambda a, w: -sympy.log(w) if a == 1 else None,
    nodes.BetaLowerInverse: _expand_beta_lower_inverse,
    nodes.StudentQuantile: _expand_student_quantile,
}
