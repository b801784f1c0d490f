"""Student's t distribution."""

from fractions import Fraction

from sympy import S, Symbol, exp, pi, sqrt

from verify.mathematics.nodes import Log1p, LogGamma, StudentCdf, StudentQuantile
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

nu = Symbol("nu", positive=True)
LAW = Law.build_symmetric(
    (nu,),
    pdf=exp(LogGamma((nu + 1) / 2) - LogGamma(nu / 2) - (nu + 1) / 2 * Log1p(x**2 / nu)) / sqrt(pi * nu),
    cdf=StudentCdf(nu, x),
    ppf=StudentQuantile(nu, w),
    turn=S.Zero,
    shape_count=1,
)


def student_t(df: NumberLike) -> Distribution:
    """Return Student's t distribution.

    Parameters
    ----------
    df : number or str
        The degrees of freedom. From 1e-7 to 1e12.

    Returns
    -------
    Distribution

    Raises
    ------
    InputError
        If a parameter is not a number in its range.

    Examples
    --------
    >>> import verify
    >>> verify.distributions.student_t(5)
    student_t(5)
    """
    df = parse_shape(df, "df", MAX_EVALUATED_SHAPE)
    return Distribution(format_call("student_t", df), LAW, (df,), centre=Fraction(0))
