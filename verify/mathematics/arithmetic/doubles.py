"""NumPy doubles: fast, and used only as an initial estimate or with an error estimate.

Callers evaluate under `numpy.errstate(all="ignore")`, and treat NaN as a failure of double precision.
"""

import operator
from collections.abc import Callable

import numpy as np
import sympy
from numpy.typing import NDArray
from scipy import special

from verify.mathematics import nodes
from verify.mathematics.arithmetic.compiler import RELATIONS, NumericBackend, Value
from verify.mathematics.functions import LIBRARY_NAMES
from verify.mathematics.numbers import Doubles
from verify.mathematics.special import chi_mixtures

type Mask = NDArray[np.bool_] | np.bool_


def round_to_double(numerator: int, denominator: int) -> np.float64:
    """Return the double nearest to `numerator` / `denominator`, or an infinity on overflow."""
    try:
        return np.float64(numerator / denominator)
    except OverflowError:
        return np.float64(np.inf if numerator > 0 else -np.inf)


def _select_branch(
    condition: Mask | bool, then: Callable[[], Doubles], otherwise: Callable[[], Doubles]
) -> Doubles:
    if isinstance(condition, bool | np.bool_):
        return then() if condition else otherwise()
    return np.where(condition, then(), otherwise())


def select_where(condition: Mask, then: Doubles | float, otherwise: Doubles | float) -> Value:
    """`numpy.where` with a fast path for scalars, on which it costs as much as a special function."""
    if condition.ndim:
        return np.where(condition, then, otherwise)
    return then if condition else otherwise


def evaluate_piecewise(
    condition: Mask, if_true: Callable[[Doubles], Doubles], if_false: Callable[[Doubles], Doubles], x: Doubles
) -> Doubles:
    """Return `if_true(x)` where `condition` holds, else `if_false(x)`. Each receives only its elements."""
    if not condition.ndim:
        return if_true(x) if condition else if_false(x)
    true_count = np.count_nonzero(condition)
    if true_count in (0, condition.size):
        return if_true(x) if true_count else if_false(x)
    points = np.asarray(x)
    result = np.empty_like(points)
    complement = ~condition
    result[condition] = if_true(points[condition])
    result[complement] = if_false(points[complement])
    return result


def _compute_incomplete_beta(a: Doubles, b: Doubles, odds: Doubles) -> Doubles:
    return evaluate_piecewise(
        odds <= 9,  # for larger odds, 1 - x would lose digits
        lambda r: special.betainc(a, b, r / (1 + r)),
        lambda r: special.betaincc(b, a, 1 / (1 + r)),
        odds,
    )


def _invert_incomplete_beta(a: Doubles, b: Doubles, w: Doubles) -> Doubles:
    def to_odds(x: Doubles) -> Doubles:
        return x / (1 - x)

    return evaluate_piecewise(
        w <= special.betainc(a, b, 0.9),
        lambda v: to_odds(special.betaincinv(a, b, v)),
        lambda v: 1 / to_odds(special.betainccinv(b, a, v)),
        w,
    )


def _compute_student_cdf(df: Doubles | float, x: Doubles) -> Doubles:
    """SciPy's `stdtr`, except at df = 1, where it errs by up to 3e-9 near x = 0."""
    if np.ndim(df):
        return np.where(df == 1, _compute_student_cdf(1, x), special.stdtr(df, x))
    return np.arctan2(1, -x) / np.pi if df == 1 else special.stdtr(df, x)


def _compute_noncentral_cdf(df: float, delta: float, x: Doubles) -> Doubles:
    """Bypass SciPy's `nctdtr` where it treats `delta` as 0 and so has the error of `stdtr` at df = 1."""
    if df == 1 and abs(delta) < 1e-15:
        return _compute_student_cdf(df, x)
    return chi_mixtures.compute_noncentral_cdf(df, delta, x)


DOUBLES: NumericBackend[Doubles] = NumericBackend(
    name="double precision",
    rational=round_to_double,
    integer_power=operator.pow,
    select_branch=_select_branch,
    accepts_estimates=True,
    operations={
        **RELATIONS,
        sympy.pi: lambda: np.float64(np.pi),
        sympy.oo: lambda: np.float64(np.inf),
        -sympy.oo: lambda: np.float64(-np.inf),
        sympy.nan: lambda: np.float64(np.nan),
        sympy.zoo: lambda: np.float64(np.nan),
        sympy.Pow: np.power,
        sympy.sqrt: np.sqrt,
        sympy.exp: np.exp,
        sympy.log: np.log,
        sympy.cot: lambda x: 1 / np.tan(x),
        sympy.Abs: np.abs,
        sympy.sign: np.sign,
        nodes.AllOf: np.logical_and,
        nodes.AnyOf: np.logical_or,
        nodes.Negation: np.logical_not,
        nodes.Least: np.minimum,
        nodes.Greatest: np.maximum,
        **{node: getattr(np, name, None) or getattr(special, name) for node, name in LIBRARY_NAMES.items()},
        nodes.Expm1: np.expm1,
        nodes.Log1p: np.log1p,
        nodes.XLogY: special.xlogy,
        nodes.LogGamma: special.gammaln,
        nodes.Arccot: lambda x: np.arctan2(1, x),
        nodes.NormalCdf: special.ndtr,
        nodes.NormalQuantile: special.ndtri,
        nodes.GammaLower: special.gammainc,
        nodes.GammaUpper: special.gammaincc,
        nodes.GammaLowerInverse: special.gammaincinv,
        nodes.GammaUpperInverse: special.gammainccinv,
        nodes.BetaLower: _compute_incomplete_beta,
        nodes.BetaLowerInverse: _invert_incomplete_beta,
        nodes.StudentCdf: _compute_student_cdf,
        nodes.StudentQuantile: special.stdtrit,
        nodes.NoncentralCdf: _compute_noncentral_cdf,
        nodes.NoncentralPdf: chi_mixtures.integrate_over_chi,
        nodes.NoncentralQuantile: special.nctdtrit,
    },
)
