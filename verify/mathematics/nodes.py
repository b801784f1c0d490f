"""SymPy nodes that are not simplified on construction.

SymPy's built-in functions rewrite their arguments: `erfc(-x)` becomes `2 - erfc(x)`, which cancels,
`And` reorders its operands, and `Min` compares constants in floating point.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import sympy
from sympy.logic.boolalg import BooleanFunction
from sympy.printing.printer import Printer

# Maps a `NumericBackend` to a function on its numbers. Backends depend on this module, so it is untyped here.
type FunctionFactory = Callable[..., Callable[..., Any]]


class Node(sympy.Function):
    """A real function that is never evaluated symbolically."""

    is_commutative = True

    def _eval_is_extended_real(self) -> bool:
        return True

    def _eval_evalf(self, prec: int) -> None:
        return None


class Computed(Node):
    """A function with no formula, such as a cdf by quadrature. Create one with `make_computed_node`."""

    get_functions: FunctionFactory
    is_rigorous: ClassVar[bool]  # whether its balls are proved enclosures, as opposed to error estimates


def make_computed_node(name: str, get_functions: FunctionFactory, *, is_rigorous: bool) -> type[Computed]:
    """Return a node class that each backend evaluates with the function `get_functions(backend)`."""
    return type(name, (Computed,), {"get_functions": staticmethod(get_functions), "is_rigorous": is_rigorous})


class G(Node):
    """The cdf of the pivot: an arbitrary continuous cdf, unless a claim names a family.

    Parameters
    ----------
    x : sympy.Expr
        A real argument.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> 1 - G(-x)
    1 - G(-x)
    """


class Ginv(Node):
    """The quantile function of G: the smallest x with `w` <= G(x).

    Parameters
    ----------
    w : sympy.Expr
        A probability in (0, 1). Elsewhere the function is undefined.

    Examples
    --------
    >>> w = sympy.symbols("w")
    >>> G(Ginv(w))
    G(Ginv(w))
    """


class Least(Node):
    """The minimum, without the floating-point comparisons of `sympy.Min`.

    Parameters
    ----------
    *args : sympy.Expr
        Real operands.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> Least(x, 1).args
    (x, 1)
    """


class Greatest(Node):
    """The maximum, without the floating-point comparisons of `sympy.Max`.

    Parameters
    ----------
    *args : sympy.Expr
        Real operands.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> Greatest(x, 0).args
    (x, 0)
    """


class IfElse(Node):
    """The conditional expression `then if condition else otherwise`.

    Parameters
    ----------
    condition : sympy.Basic
        A comparison, or a Boolean combination of comparisons.
    then, otherwise : sympy.Expr
        The values where `condition` is true and false.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> IfElse(x > 0, x**2, 0).diff(x)
    IfElse(x > 0, 2*x, 0)
    """

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        condition, then, otherwise = self.args
        return IfElse(condition, then.diff(symbol), otherwise.diff(symbol))


class AllOf(BooleanFunction):
    """A conjunction that keeps the order of its operands. A chained comparison is parsed as one.

    Parameters
    ----------
    *args : sympy.Basic
        Comparisons, or Boolean combinations of comparisons.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> AllOf(x > 0, x < 1).args
    (x > 0, x < 1)
    """


class AnyOf(BooleanFunction):
    """A disjunction that keeps the order of its operands.

    Parameters
    ----------
    *args : sympy.Basic
        Comparisons, or Boolean combinations of comparisons.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> AnyOf(x > 1, x < 0).args
    (x > 1, x < 0)
    """


class Negation(BooleanFunction):
    """A logical negation that does not rewrite its operand.

    Parameters
    ----------
    condition : sympy.Basic
        A comparison, or a Boolean combination of comparisons.

    Examples
    --------
    >>> x = sympy.symbols("x")
    >>> Negation(x > 0).args
    (x > 0,)
    """


class Expm1(Node):
    """exp(x) - 1."""


class Log1p(Node):
    """log(1 + x)."""


class XLogY(Node):
    """x log(y), and 0 where x is 0: the logarithm of y**x."""

    @classmethod
    def eval(cls, x: sympy.Expr, y: sympy.Expr) -> sympy.Expr | None:
        return x * y.args[0] if isinstance(y, sympy.exp) else None

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        x, y = self.args
        return sympy.log(y) if argindex == 1 else x / y


class LogGamma(Node):
    """log Gamma(a), for a > 0."""


def log_beta(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return LogGamma(a) + LogGamma(b) - LogGamma(a + b)


class Arccot(Node):
    """Arccot(x) is the arccotangent of x, in (0, pi)."""


class NormalCdf(Node):
    """Phi(x)."""


class NormalQuantile(Node):
    """The inverse of Phi."""


class GammaLower(Node):
    """GammaLower(a, x) is the regularised incomplete gamma function P(a, x)."""


class GammaUpper(Node):
    """GammaUpper(a, x) is 1 - P(a, x)."""


class GammaLowerInverse(Node):
    """GammaLowerInverse(a, w) is the x with P(a, x) = w."""


class GammaUpperInverse(Node):
    """GammaUpperInverse(a, w) is the x with 1 - P(a, x) = w."""


class BetaLower(Node):
    """BetaLower(a, b, r) is the regularised incomplete beta function I(x; a, b) at odds r = x / (1 - x).

    Odds keep both x and 1 - x to full relative accuracy.
    """


class BetaLowerInverse(Node):
    """BetaLowerInverse(a, b, w) is the odds r with BetaLower(a, b, r) = w."""


class StudentCdf(Node):
    """StudentCdf(df, x) is the cdf of Student's t."""


class StudentQuantile(Node):
    """StudentQuantile(df, w) is the inverse of StudentCdf."""


class NoncentralCdf(Node):
    """NoncentralCdf(df, delta, x) is the cdf of Student's t with noncentrality delta."""


class NoncentralPdf(Node):
    """NoncentralPdf(df, delta, x) is the density of Student's t with noncentrality delta."""

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        df, delta, x = self.args  # only x may vary
        scale = sympy.sqrt(1 + 2 / df)
        shifted_pdf = NoncentralPdf(df + 2, delta, scale * x)
        return (df * scale * shifted_pdf - (df + 1) * self) / x * x.diff(symbol)


class NoncentralQuantile(Node):
    """NoncentralQuantile(df, delta, w) is the inverse of NoncentralCdf."""


class Sin(Node):
    """sin(x)."""


class Cos(Node):
    """cos(x)."""


class Tan(Node):
    """tan(x)."""


class Atan(Node):
    """The arctangent of x, in (-pi/2, pi/2)."""


class Sinh(Node):
    """sinh(x)."""


class Cosh(Node):
    """cosh(x)."""


class Tanh(Node):
    """tanh(x)."""


class Erf(Node):
    """The error function."""


class Erfc(Node):
    """1 - erf(x)."""


class NormalPdf(Node):
    """phi(x), the standard normal density."""


class Gamma(Node):
    """The gamma function."""


class Digamma(Node):
    """The logarithmic derivative of the gamma function."""


class HurwitzZeta(Node):
    """HurwitzZeta(s, x) is the sum of (x + k)**-s over k >= 0. It gives the derivatives of digamma."""


class Beta(Node):
    """Beta(a, b) is the beta function, for a > 0 and b > 0."""


class PivotDensity(Node):
    """g(x), the density of G."""


class Binder(Node):
    """A node whose arguments are a body, the variable that is bound in the body, and then other terms."""

    @property
    def free_symbols(self) -> set[sympy.Basic]:
        body, variable, *others = self.args
        return (body.free_symbols - {variable}).union(*(term.free_symbols for term in others))

    def _print_as_call(self, printer: Printer) -> object:
        """SymPy's printers dispatch on the class name, and would take it for their own class of that name."""
        return printer._print(sympy.Function(type(self).__name__.lower())(*self.args))

    _sympystr = _latex = _pretty = _print_as_call


class Derivative(Binder):
    """Derivative(f, x, a) is the two-sided derivative of f with respect to x, at x = a."""


class Limit(Binder):
    """Limit(f, x, a) is the finite limit of f as x tends to a, from both sides if a is finite."""


class Integral(Binder):
    """Integral(f, x, a, b) is the absolutely convergent integral of f over x from a to b."""


class Coverage(Node):
    """Coverage(tau, alpha, Str(spending)) is the frequentist coverage at tau, for a2 = 1."""

    @property
    def spending(self) -> str:
        """The name or the formula of the spending function."""
        return str(self.args[2].name)


class CdfClass(BooleanFunction):
    """CdfClass(Str(name)) states that G belongs to the class `name`, one of CDF_CLASS_NAMES."""

    @property
    def class_name(self) -> str:
        return str(self.args[0].name)


CDF_CLASS_NAMES = ("symmetric(G)", "unimodal(G)", "logconcave(g)", "logconcave(G)", "logconcave(1 - G)")
