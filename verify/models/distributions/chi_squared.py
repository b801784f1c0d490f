"""The chi-squared distribution."""

from fractions import Fraction

from verify.mathematics.numbers import NumberLike
from verify.models.distribution import HALF_LINE, MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.distributions.gamma import LAW


def chi_squared(df: NumberLike) -> Distribution:
    """Return the chi-squared distribution, which is gamma(`df` / 2, rate=1/2).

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
    >>> verify.distributions.chi_squared(2).pdf(0)
    0.5
    """
    df = parse_shape(df, "df", MAX_EVALUATED_SHAPE)
    return Distribution(format_call("chi_squared", df), LAW, (df / 2, Fraction(1, 2)), HALF_LINE)
