"""The elementary and special functions, each declared once.

The parser, the printers, the numeric backends and the prover all read these declarations. The kernel
trusts them, so each is a textbook statement, and a test compares it with mpmath.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, islice

import sympy
from flint import acb, arb
from sympy import Rational, S, bernoulli, binomial, exp, factorial, factorial2, log, oo, pi, rf, sqrt
from sympy.core.function import ArgumentIndexError

from verify.mathematics import nodes
from verify.mathematics.nodes import (
    Atan,
    Cos,
    Digamma,
    HurwitzZeta,
    IfElse,
    LogGamma,
    NormalCdf,
    NormalPdf,
    Sin,
)

type Formula = Callable[..., sympy.Expr]
type Expansion = Callable[..., list[sympy.Expr]]
type OpenInterval = tuple[sympy.Expr, sympy.Expr]

_MAX_CLOSED_FORM_TERMS = 16
_NAN = acb(arb.nan())


@dataclass(frozen=True, eq=False)
class FunctionDeclaration:
    """A real function of its last argument. Any earlier arguments are parameters.

    Attributes
    ----------
    node
        The SymPy node.
    name, latex
        Its spelling in the expression language, and in LaTeX. A function without `name` cannot be typed.
    argument_count
        The number of arguments, parameters included.
    interval
        An open interval on which it is analytic. The facts below hold there.
    domain
        Where it is defined, if that is not `interval`.
    definition
        The same function in terms of others, or None for parameters that have no closed form.
    derivative
        Its derivative with respect to the last argument.
    bounds
        Bounds on its values. If it is monotone, they are its limits at the ends of `interval`.
    direction
        1 if it is strictly increasing, -1 if it is strictly decreasing, otherwise 0.
    reflection
        The constant f(x) + f(-x).
    recurrence
        f(x + 1) - f(x).
    inverse
        The node of its inverse function, which has the same parameters.
    expansion_at_infinity, expansion_at_zero
        Given `order` and the arguments, the terms of an enveloping series: for every x > 0, the function
        is the sum of all terms but the last, plus the last times a number strictly between 0 and 1.
    minimum_bracket
        Two points such that it decreases up to the first, and increases from the second.
    sympy_function
        SymPy's own function of the same meaning, which is accepted as input.
    library_name
        The name of its implementation in Arb, in mpmath, and in NumPy or `scipy.special`. Without one, a
        backend uses its own implementation, or `definition`.
    complex_ball
        Its implementation on a complex ball, which returns NaN unless it is analytic there.
    """

    node: type[nodes.Node]
    name: str | None = None
    latex: str | None = None
    argument_count: int = 1
    interval: OpenInterval = (-oo, oo)
    domain: Callable[..., sympy.Basic] | None = None
    definition: Callable[..., sympy.Expr | None] | None = None
    derivative: Formula | None = None
    bounds: OpenInterval = (-oo, oo)
    direction: int = 0
    reflection: int | None = None
    recurrence: Formula | None = None
    inverse: type[nodes.Node] | None = None
    expansion_at_infinity: Expansion | None = None
    expansion_at_zero: Expansion | None = None
    minimum_bracket: tuple[float, float] | None = None
    sympy_function: type[sympy.Function] | None = None
    library_name: str | None = None
    complex_ball: Callable[[acb], acb] | None = None

    def get_domain_condition(self, *arguments: sympy.Expr) -> sympy.Basic:
        """Return the statement that the function is defined at `arguments`."""
        if self.domain is not None:
            return self.domain(*arguments)
        lower, upper = self.interval
        conditions = [_build_greater(arguments[-1], lower)] if lower.is_finite else []
        if upper.is_finite:
            conditions.append(sympy.Lt(arguments[-1], upper, evaluate=False))
        if len(conditions) > 1:
            return nodes.AllOf(*conditions)
        return conditions[0] if conditions else sympy.true

    def get_partial_derivative(self, arguments: tuple[sympy.Expr, ...], index: int) -> sympy.Expr:
        """Return the partial derivative in the argument at `index`, for SymPy's `diff`."""
        if self.derivative and index == len(arguments) - 1:
            return self.derivative(*arguments)
        symbols = [sympy.Dummy(real=True) for _ in arguments]
        if not self.definition or (formula := self.definition(*symbols)) is None:
            raise ArgumentIndexError(self.node(*arguments), index + 1)
        return formula.diff(symbols[index]).xreplace(dict(zip(symbols, arguments, strict=True)))


def _build_greater(left: sympy.Expr, right: sympy.Expr = S.Zero) -> sympy.Basic:
    return sympy.Gt(left, right, evaluate=False)


def _build_nonzero(value: sympy.Expr) -> sympy.Basic:
    return sympy.Ne(value, 0, evaluate=False)


def _exclude_gamma_poles(x: sympy.Expr) -> sympy.Basic:
    return nodes.AnyOf(_build_greater(x), _build_nonzero(Sin(sympy.Mul(pi, x, evaluate=False))))


def _expand_normal_cdf(order: int, x: sympy.Expr) -> list[sympy.Expr]:
    """DLMF 7.12.1: the series of the Mills ratio."""
    terms = (-((-1) ** k) * factorial2(2 * k - 1) * NormalPdf(x) / x ** (2 * k + 1) for k in count())
    return [S.One, *islice(terms, order + 1)]


def _expand_log_gamma(order: int, x: sympy.Expr) -> list[sympy.Expr]:
    """DLMF 5.11.1: Stirling's series."""
    terms = (bernoulli(2 * k) / (2 * k * (2 * k - 1) * x ** (2 * k - 1)) for k in count(1))
    return [(x - S.Half) * log(x) - x + log(2 * pi) / 2, *islice(terms, order + 1)]


def _expand_digamma(order: int, x: sympy.Expr) -> list[sympy.Expr]:
    """DLMF 5.11.2."""
    terms = (-bernoulli(2 * k) / (2 * k * x ** (2 * k)) for k in count(1))
    return [log(x) - 1 / (2 * x), *islice(terms, order + 1)]


def _expand_hurwitz_zeta(order: int, s: sympy.Expr, x: sympy.Expr) -> list[sympy.Expr]:
    """DLMF 25.11.43."""
    terms = (bernoulli(2 * k) * rf(s, 2 * k - 1) / factorial(2 * k) * x ** (1 - s - 2 * k) for k in count(1))
    return [x ** (1 - s) / (s - 1) + x**-s / 2, *islice(terms, order + 1)]


def _expand_gamma_upper(order: int, a: sympy.Expr, x: sympy.Expr) -> list[sympy.Expr]:
    """DLMF 8.11.2, which envelops from the term of index a - 1 onwards."""
    terms = (sympy.ff(a - 1, k) * x ** (a - 1 - k) * exp(-x - LogGamma(a)) for k in count())
    return list(islice(terms, order + 1 + int(a)))


def _integrate_binomial_series(order: int, a: sympy.Expr, b: sympy.Expr, r: sympy.Expr) -> list[sympy.Expr]:
    """Return the series of BetaLower(a, b, r): the integral of that of r**(a - 1) * (1 + r)**(-a - b)."""
    scale = exp(-nodes.log_beta(a, b))
    return [scale * binomial(-a - b, k) * r ** (a + k) / (a + k) for k in range(order + 1)]


def _define_student_cdf(df: sympy.Expr, x: sympy.Expr) -> sympy.Expr | None:
    """Abramowitz and Stegun 26.7.3 and 26.7.4."""
    if not df.is_Integer or df > 2 * _MAX_CLOSED_FORM_TERMS:
        return None
    parity = int(df) % 2
    ratio = df / (df + x**2)
    series = sum(
        factorial2(2 * k - 1 + parity) / factorial2(2 * k + parity) * ratio**k for k in range(int(df) // 2)
    )
    if parity:
        return S.Half + (Atan(x / sqrt(df)) + x * ratio * series / sqrt(df)) / pi
    return S.Half + x * series / (2 * sqrt(df + x**2))


def _define_gamma_upper(a: sympy.Expr, x: sympy.Expr) -> sympy.Expr | None:
    """DLMF 8.4.10, and 8.8.6 from 8.4.6."""
    if not (2 * a).is_Integer or a > _MAX_CLOSED_FORM_TERMS:
        return None
    start = S.Zero if a.is_Integer else nodes.Erfc(sqrt(x))
    return start + exp(-x) * sum(x ** (a - k) / sympy.gamma(a - k + 1) for k in range(1, int(a) + 1))


def _define_beta_lower(a: sympy.Expr, b: sympy.Expr, r: sympy.Expr) -> sympy.Expr | None:
    """DLMF 8.17.20 and 8.17.21, summed where a parameter is an integer."""
    if b.is_Integer and b <= _MAX_CLOSED_FORM_TERMS:
        return (r / (1 + r)) ** a * sum(rf(a, k) / factorial(k) / (1 + r) ** k for k in range(int(b)))
    if a.is_Integer and a <= _MAX_CLOSED_FORM_TERMS:
        return 1 - (1 + r) ** -b * sum(rf(b, k) / factorial(k) * (r / (1 + r)) ** k for k in range(int(a)))
    return None


_POSITIVE_LINE = (S.Zero, oo)
_UNIT_INTERVAL = (S.Zero, S.One)
_DECLARATIONS = (
    FunctionDeclaration(
        nodes.Log1p,
        "log1p",
        interval=(-S.One, oo),
        definition=lambda x: log(1 + x),
        derivative=lambda x: 1 / (1 + x),
        direction=1,
    ),
    FunctionDeclaration(
        nodes.Expm1,
        "expm1",
        definition=lambda x: exp(x) - 1,
        derivative=exp,
        bounds=(-S.One, oo),
        direction=1,
    ),
    FunctionDeclaration(
        Sin,
        "sin",
        r"\sin",
        derivative=Cos,
        bounds=(-S.One, S.One),
        reflection=0,
        sympy_function=sympy.sin,
        library_name="sin",
        complex_ball=acb.sin,
    ),
    FunctionDeclaration(
        Cos,
        "cos",
        r"\cos",
        derivative=lambda x: -Sin(x),
        bounds=(-S.One, S.One),
        sympy_function=sympy.cos,
        library_name="cos",
        complex_ball=acb.cos,
    ),
    FunctionDeclaration(
        nodes.Tan,
        "tan",
        r"\tan",
        interval=(-pi / 2, pi / 2),
        domain=lambda x: _build_nonzero(Cos(x)),
        definition=lambda x: Sin(x) / Cos(x),
        derivative=lambda x: Cos(x) ** -2,
        sympy_function=sympy.tan,
        library_name="tan",
    ),
    FunctionDeclaration(
        Atan,
        "atan",
        r"\arctan",
        derivative=lambda x: 1 / (1 + x**2),
        bounds=(-pi / 2, pi / 2),
        direction=1,
        reflection=0,
        expansion_at_infinity=lambda order, x: [
            pi / 2,
            *(-Rational((-1) ** k, 2 * k + 1) / x ** (2 * k + 1) for k in range(order + 1)),
        ],
        sympy_function=sympy.atan,
        library_name="atan",
        complex_ball=lambda z: z.atan() if abs(z.imag) < 1 or not z.real.contains(0) else _NAN,
    ),
    FunctionDeclaration(
        nodes.Sinh,
        "sinh",
        r"\sinh",
        definition=lambda x: (exp(x) - exp(-x)) / 2,
        derivative=nodes.Cosh,
        direction=1,
        reflection=0,
        sympy_function=sympy.sinh,
        library_name="sinh",
    ),
    FunctionDeclaration(
        nodes.Cosh,
        "cosh",
        r"\cosh",
        definition=lambda x: (exp(x) + exp(-x)) / 2,
        derivative=nodes.Sinh,
        bounds=(S.One, oo),
        sympy_function=sympy.cosh,
        library_name="cosh",
    ),
    FunctionDeclaration(
        nodes.Tanh,
        "tanh",
        r"\tanh",
        definition=lambda x: 1 - 2 / (exp(2 * x) + 1),
        derivative=lambda x: nodes.Cosh(x) ** -2,
        bounds=(-S.One, S.One),
        direction=1,
        reflection=0,
        sympy_function=sympy.tanh,
        library_name="tanh",
    ),
    FunctionDeclaration(
        nodes.Erf,
        "erf",
        definition=lambda x: 2 * NormalCdf(sqrt(2) * x) - 1,
        derivative=lambda x: 2 * exp(-(x**2)) / sqrt(pi),
        bounds=(-S.One, S.One),
        direction=1,
        reflection=0,
        sympy_function=sympy.erf,
        library_name="erf",
    ),
    FunctionDeclaration(
        nodes.Erfc,
        "erfc",
        definition=lambda x: 2 * NormalCdf(-sqrt(2) * x),
        derivative=lambda x: -2 * exp(-(x**2)) / sqrt(pi),
        bounds=(S.Zero, S(2)),
        direction=-1,
        reflection=2,
        sympy_function=sympy.erfc,
        library_name="erfc",
    ),
    FunctionDeclaration(
        NormalCdf,
        "Phi",
        r"\Phi",
        derivative=NormalPdf,
        bounds=_UNIT_INTERVAL,
        direction=1,
        reflection=1,
        inverse=nodes.NormalQuantile,
        expansion_at_infinity=_expand_normal_cdf,
        complex_ball=lambda z: (-z / arb(2).sqrt()).erfc() / 2,
    ),
    FunctionDeclaration(
        NormalPdf,
        "phi",
        r"\phi",
        definition=lambda x: exp(-(x**2) / 2) / sqrt(2 * pi),
        derivative=lambda x: -x * NormalPdf(x),
        bounds=(S.Zero, S.Half),
    ),
    FunctionDeclaration(
        nodes.NormalQuantile,
        "Phiinv",
        r"\Phi^{-1}",
        interval=_UNIT_INTERVAL,
        derivative=lambda w: 1 / NormalPdf(nodes.NormalQuantile(w)),
        direction=1,
        inverse=NormalCdf,
        complex_ball=lambda _: _NAN,  # Arb has no complex inverse error function
    ),
    FunctionDeclaration(
        nodes.Gamma,
        "gamma",
        r"\Gamma",
        interval=_POSITIVE_LINE,
        domain=_exclude_gamma_poles,
        definition=lambda x: IfElse(
            _build_greater(x), exp(LogGamma(x)), pi * exp(-LogGamma(1 - x)) / Sin(pi * x)
        ),
        derivative=lambda x: nodes.Gamma(x) * Digamma(x),
        bounds=_POSITIVE_LINE,
        sympy_function=sympy.gamma,
        library_name="gamma",
    ),
    FunctionDeclaration(
        LogGamma,
        "loggamma",
        r"\log\Gamma",
        interval=_POSITIVE_LINE,
        derivative=Digamma,
        bounds=(-Rational(1, 8), oo),
        recurrence=log,
        expansion_at_infinity=_expand_log_gamma,
        minimum_bracket=(1.46, 1.47),
        sympy_function=sympy.loggamma,
        complex_ball=lambda z: z.lgamma() if z.real > 0 else _NAN,
    ),
    FunctionDeclaration(
        Digamma,
        "digamma",
        r"\psi",
        interval=_POSITIVE_LINE,
        domain=_exclude_gamma_poles,
        derivative=lambda x: HurwitzZeta(2, x),
        direction=1,
        recurrence=lambda x: 1 / x,
        expansion_at_infinity=_expand_digamma,
        library_name="digamma",
        complex_ball=acb.digamma,
    ),
    FunctionDeclaration(
        nodes.Beta,
        "beta",
        r"\mathrm{B}",
        argument_count=2,
        interval=_POSITIVE_LINE,
        domain=lambda a, b: nodes.AllOf(_build_greater(a), _build_greater(b)),
        definition=lambda a, b: exp(nodes.log_beta(a, b)),
        bounds=_POSITIVE_LINE,
        sympy_function=sympy.beta,
    ),
    # The rest arise in derivatives, and in the formulas of distributions.
    FunctionDeclaration(
        HurwitzZeta,
        latex=r"\zeta",
        argument_count=2,
        interval=_POSITIVE_LINE,
        derivative=lambda s, x: -s * HurwitzZeta(s + 1, x),
        bounds=_POSITIVE_LINE,
        direction=-1,
        recurrence=lambda s, x: -(x**-s),
        expansion_at_infinity=_expand_hurwitz_zeta,
        library_name="zeta",
    ),
    FunctionDeclaration(nodes.Arccot, definition=lambda x: pi / 2 - Atan(x)),
    FunctionDeclaration(
        nodes.StudentCdf,
        argument_count=2,
        definition=_define_student_cdf,
        derivative=lambda df, x: (
            exp(-nodes.log_beta(df / 2, S.Half)) * (1 + x**2 / df) ** (-(df + 1) / 2) / sqrt(df)
        ),
        bounds=_UNIT_INTERVAL,
        direction=1,
        reflection=1,
        inverse=nodes.StudentQuantile,
        expansion_at_infinity=lambda order, df, x: [
            S.One,
            *(-term / 2 for term in _integrate_binomial_series(order, df / 2, S.Half, df / x**2)),
        ],
    ),
    FunctionDeclaration(
        nodes.GammaLower,
        argument_count=2,
        interval=_POSITIVE_LINE,
        definition=lambda a, x: 1 - nodes.GammaUpper(a, x),
    ),
    FunctionDeclaration(
        nodes.GammaUpper,
        argument_count=2,
        interval=_POSITIVE_LINE,
        definition=_define_gamma_upper,
        derivative=lambda a, x: -(x ** (a - 1)) * exp(-x - LogGamma(a)),
        bounds=_UNIT_INTERVAL,
        direction=-1,
        inverse=nodes.GammaUpperInverse,
        expansion_at_infinity=_expand_gamma_upper,
        expansion_at_zero=lambda order, a, x: [
            S.One,
            *(
                -((-1) ** k) * x ** (a + k) * exp(-LogGamma(a)) / (factorial(k) * (a + k))
                for k in range(order + 1)
            ),
        ],
    ),
    FunctionDeclaration(
        nodes.BetaLower,
        argument_count=3,
        interval=_POSITIVE_LINE,
        definition=_define_beta_lower,
        derivative=lambda a, b, r: exp(-nodes.log_beta(a, b)) * r ** (a - 1) * (1 + r) ** (-a - b),
        bounds=_UNIT_INTERVAL,
        direction=1,
        inverse=nodes.BetaLowerInverse,
        expansion_at_infinity=lambda order, a, b, r: [
            S.One,
            *(-term for term in _integrate_binomial_series(order, b, a, 1 / r)),
        ],
        expansion_at_zero=_integrate_binomial_series,
    ),
    FunctionDeclaration(
        nodes.GammaLowerInverse,
        argument_count=2,
        interval=_UNIT_INTERVAL,
        definition=lambda a, w: nodes.GammaUpperInverse(a, 1 - w),
    ),
)


def _declare_inverse(forward: FunctionDeclaration) -> FunctionDeclaration:
    """Return the declaration of the inverse of `forward`, from the inverse function theorem."""
    node, derivative = forward.inverse, forward.derivative
    assert node is not None and derivative is not None
    return FunctionDeclaration(
        node,
        argument_count=forward.argument_count,
        interval=forward.bounds,
        derivative=lambda *arguments: 1 / derivative(*arguments[:-1], node(*arguments)),
        bounds=forward.interval,
        direction=forward.direction,
        inverse=forward.node,
    )


FUNCTIONS: dict[type, FunctionDeclaration] = {declaration.node: declaration for declaration in _DECLARATIONS}
FUNCTIONS |= {
    declaration.inverse: _declare_inverse(declaration)
    for declaration in _DECLARATIONS
    if declaration.inverse and declaration.inverse not in FUNCTIONS
}
FUNCTIONS_BY_NAME = {declaration.name: declaration for declaration in _DECLARATIONS if declaration.name}
FUNCTIONS_BY_SYMPY_FUNCTION = {each.sympy_function: each for each in _DECLARATIONS if each.sympy_function}
LIBRARY_NAMES = {each.node: each.library_name for each in _DECLARATIONS if each.library_name}


def _differentiate_node(node: nodes.Node, argindex: int = 1) -> sympy.Expr:
    return FUNCTIONS[node.func].get_partial_derivative(node.args, argindex - 1)


for _declaration in FUNCTIONS.values():
    _declaration.node.fdiff = _differentiate_node  # SymPy's `diff` calls it
