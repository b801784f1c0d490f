"""The noncentral t distribution."""

from fractions import Fraction

from sympy import Symbol, Tuple, sqrt

from verify import limits
from verify.errors import InputError
from verify.mathematics.nodes import NoncentralCdf, NoncentralPdf, NoncentralQuantile
from verify.mathematics.numbers import NumberLike, parse_rational
from verify.models.distribution import Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

MAX_FRACTIONAL_DF_NONCENTRALITY = 50  # the series for the far tail loses noncentrality^2 bits

nu, delta = Symbol("nu", positive=True), Symbol("delta", real=True)
LAW = Law(
    (nu, delta),
    pdf=NoncentralPdf(nu, delta, x),
    cdf=NoncentralCdf(nu, delta, x),
    sf=NoncentralCdf(nu, -delta, -x),
    ppf=NoncentralQuantile(nu, delta, w),
    isf=-NoncentralQuantile(nu, -delta, w),
    turn=Tuple(delta * sqrt(nu / (nu + 3)), delta),
)


def noncentral_t(df: NumberLike, noncentrality: NumberLike) -> Distribution:
    """Return the distribution of (Z + `noncentrality`) / S, for Z standard normal and `df` S^2 chi-squared.

    Parameters
    ----------
    df : number or str
        The degrees of freedom. From 1e-7 to 1e7.
    noncentrality : number or str
        At most 400 in magnitude, or 50 if `df` is not an integer.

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
    >>> verify.distributions.noncentral_t(7.5, 2.25)
    noncentral_t(7.5, 2.25)
    """
    df, noncentrality = parse_shape(df, "df"), parse_rational(noncentrality, "noncentrality")
    if abs(noncentrality) > (
        limits.MAX_NONCENTRALITY if df.is_integer() else MAX_FRACTIONAL_DF_NONCENTRALITY
    ):
        raise InputError(
            f"noncentrality is past the limit: its magnitude must be at most {limits.MAX_NONCENTRALITY}, "
            f"or {MAX_FRACTIONAL_DF_NONCENTRALITY} if df is not an integer."
        )
    text = format_call("noncentral_t", df, noncentrality)
    return Distribution(text, LAW, (df, noncentrality), centre=None if noncentrality else Fraction(0))
