"""Fisher's F distribution."""

from sympy import S, exp, log, symbols, true

from verify.mathematics.nodes import BetaLower, BetaLowerInverse, Log1p, XLogY, log_beta
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import HALF_LINE, MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

m, n = symbols("m n", positive=True)
LAW = Law(
    (m, n),
    pdf=exp(
        XLogY(m / 2 - 1, x) - (m + n) / 2 * Log1p(m * x / n) + m / 2 * log(m / n) - log_beta(m / 2, n / 2)
    ),
    cdf=BetaLower(m / 2, n / 2, m * x / n),
    sf=BetaLower(n / 2, m / 2, n / (m * x)),
    ppf=n / m * BetaLowerInverse(m / 2, n / 2, w),
    isf=n / m / BetaLowerInverse(n / 2, m / 2, w),
    log_concave_in_log_if=true,
    turn=(m - 2) * n / (m * (n + 2)),
    log_turn=S.One,
    shape_count=2,
)


def f(df1: NumberLike, df2: NumberLike) -> Distribution:
    """Return Fisher's F distribution.

    Parameters
    ----------
    df1, df2 : number or str
        The numerator and denominator degrees of freedom. From 1e-7 to 1e12.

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
    >>> verify.distributions.f(3, 12)
    f(3, 12)
    """
    values = parse_shape(df1, "df1", MAX_EVALUATED_SHAPE), parse_shape(df2, "df2", MAX_EVALUATED_SHAPE)
    return Distribution(format_call("f", *values), LAW, values, HALF_LINE)
