"""Floating-point arithmetic in mpmath: evidence that is independent of Arb, never a proof."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import mpmath
import sympy
from mpmath import mpf

from verify.mathematics import nodes
from verify.mathematics.arithmetic.compiler import RELATIONS, NumericBackend
from verify.mathematics.functions import LIBRARY_NAMES
from verify.mathematics.precision import PRECISION_LOCK


@contextmanager
def mpmath_precision(digits: int) -> Iterator[None]:
    """Set mpmath's precision to `digits` while holding PRECISION_LOCK, and restore it on exit."""
    with PRECISION_LOCK, mpmath.workdps(digits):
        yield


def _sum_hypergeometric_series(upper: list[mpf], lower: list[mpf], x: mpf) -> mpf:
    """Sum the series directly, because mpmath's transformations fail at large parameters."""
    return mpmath.mp.hypsum(
        len(upper), len(lower), "R" * len(upper + lower), upper + lower, x, maxterms=10**7
    )


def _compute_gamma_lower(a: mpf, x: mpf) -> mpf:
    return 1 - _compute_gamma_upper(a, x) if x > a + 1 else _sum_gamma_series(a, x)


def _sum_gamma_series(a: mpf, x: mpf) -> mpf:
    return mpmath.exp(_compute_x_log_y(a, x) - x - mpmath.loggamma(a + 1)) * _sum_hypergeometric_series(
        [mpf(1)], [a + 1], x
    )


def _compute_gamma_upper(a: mpf, x: mpf) -> mpf:
    if x <= a + 1:
        return 1 - _compute_gamma_lower(a, x)
    tail_exponent = x - a - a * mpmath.log(x / a)  # the tail is about exp(-tail_exponent)
    if (
        a > 1000 and tail_exponent < 4 * mpmath.mp.prec
    ):  # here mpmath's own asymptotic series fails to converge
        with mpmath.extraprec(int(2 * tail_exponent) + 64):
            return 1 - _sum_gamma_series(a, x)
    return mpmath.gammainc(a, x, mpmath.inf, regularized=True)


def _compute_incomplete_beta(a: mpf, b: mpf, odds: mpf) -> mpf:
    return 1 - _sum_beta_series(b, a, 1 / odds) if odds * (b + 1) > a + 1 else _sum_beta_series(a, b, odds)


def _sum_beta_series(a: mpf, b: mpf, odds: mpf) -> mpf:
    x = odds / (1 + odds)
    log_beta = mpmath.loggamma(a) + mpmath.loggamma(b) - mpmath.loggamma(a + b)
    prefactor = mpmath.exp(_compute_x_log_y(a, x) - b * mpmath.log1p(odds) - log_beta)
    return prefactor / a * _sum_hypergeometric_series([a + b, mpf(1)], [a + 1], x)


def _compute_student_cdf(df: mpf, x: mpf) -> mpf:
    tail = _compute_incomplete_beta(df / 2, mpf(0.5), df / x**2) / 2 if x else mpf(0.5)
    return tail if x < 0 else 1 - tail


def _integrate_over_chi(df: mpf, delta: mpf, x: mpf, function: Callable[[mpf], mpf]) -> mpf:
    """Return the mean of `function(S)`, where df S^2 is chi-squared."""
    constant = mpmath.log(2) + df / 2 * mpmath.log(df / 2) - mpmath.loggamma(df / 2)
    curvature = df + x * x
    peak = (x * delta + mpmath.sqrt((x * delta) ** 2 + 4 * df * curvature)) / (2 * curvature)
    modes = ((peak, curvature**-0.5), (1, df**-0.5))
    breakpoints = {max(mode + k * width, 0) for mode, width in modes for k in (-8, 0, 8)}

    def evaluate_integrand(s: mpf) -> mpf:
        return mpmath.exp(constant + _compute_x_log_y(df - 1, s) - df * s * s / 2) * function(s)

    magnitude = evaluate_integrand(peak) * peak + evaluate_integrand(1)  # quad's tolerance is absolute
    return magnitude * mpmath.quad(
        lambda s: evaluate_integrand(s) / magnitude, sorted({0, *breakpoints, mpmath.inf})
    )


def _compute_normal_quantile(w: mpf) -> mpf:
    if w > 0.5:
        return -_compute_normal_quantile(1 - w)
    # erfinv(2w - 1) loses the digits of a small w, so solve in logarithms.
    x = -mpmath.sqrt(-2 * mpmath.log(2 * w))
    while True:
        with mpmath.extraprec(20 + 2 * max(mpmath.mag(x), 0)):
            tail = mpmath.ncdf(x)
            step = mpmath.log(tail / w) * tail / mpmath.npdf(x)
        x -= step
        if not abs(step) > 4 * mpmath.eps * (1 + abs(x)):
            return x


def _compute_x_log_y(x: mpf, y: mpf) -> mpf:
    return x * mpmath.log(y) if x else mpf(0)


MPMATH: NumericBackend[mpf] = NumericBackend(
    name="mpmath",
    rational=lambda numerator, denominator: mpf(numerator) / denominator,
    integer_power=operator.pow,
    select_branch=lambda condition, then, otherwise: then() if condition else otherwise(),
    accepts_estimates=True,
    operations={
        **RELATIONS,
        sympy.pi: lambda: +mpmath.pi,
        sympy.oo: lambda: mpmath.inf,
        -sympy.oo: lambda: -mpmath.inf,
        sympy.nan: lambda: mpmath.nan,
        sympy.zoo: lambda: mpmath.nan,
        sympy.Pow: operator.pow,
        sympy.sqrt: mpmath.sqrt,
        sympy.exp: mpmath.exp,
        sympy.log: mpmath.log,
        sympy.cot: mpmath.cot,
        sympy.Abs: abs,
        sympy.sign: mpmath.sign,
        nodes.AllOf: operator.and_,
        nodes.AnyOf: operator.or_,
        nodes.Negation: operator.not_,
        nodes.Least: min,
        nodes.Greatest: max,
        **{node: getattr(mpmath, name) for node, name in LIBRARY_NAMES.items()},
        nodes.Expm1: mpmath.expm1,
        nodes.Log1p: mpmath.log1p,
        nodes.XLogY: _compute_x_log_y,
        nodes.LogGamma: mpmath.loggamma,
        nodes.Arccot: lambda x: mpmath.atan2(1, x),
        nodes.NormalCdf: mpmath.ncdf,
        nodes.NormalQuantile: _compute_normal_quantile,
        nodes.GammaLower: _compute_gamma_lower,
        nodes.GammaUpper: _compute_gamma_upper,
        nodes.BetaLower: _compute_incomplete_beta,
        nodes.StudentCdf: _compute_student_cdf,
        nodes.NoncentralCdf: lambda df, delta, x: _integrate_over_chi(
            df, delta, x, lambda s: mpmath.ncdf(x * s - delta)
        ),
        nodes.NoncentralPdf: lambda df, delta, x: _integrate_over_chi(
            df, delta, x, lambda s: s * mpmath.npdf(x * s - delta)
        ),
    },
)
