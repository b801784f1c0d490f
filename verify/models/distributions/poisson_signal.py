"""The posterior of a Poisson signal over a known background, under a flat prior on signal >= 0."""

from sympy import Symbol, exp, sqrt

from verify import limits
from verify.errors import InputError
from verify.mathematics.nodes import (
    GammaLower,
    GammaLowerInverse,
    GammaUpper,
    GammaUpperInverse,
    IfElse,
    LogGamma,
    XLogY,
)
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational
from verify.models.distribution import HALF_LINE, Distribution, parse_count
from verify.models.law import Law, w, x

n, b = Symbol("n", real=True), Symbol("b", real=True)
# signal + b is a gamma(n + 1) variable conditioned to exceed b.
_mass_above = GammaUpper(n + 1, b)
_mass_below = GammaLower(n + 1, b)
_sf = GammaUpper(n + 1, x + b) / _mass_above
LAW = Law(
    (n, b),
    pdf=exp(XLogY(n, x + b) - x - b - LogGamma(n + 1)) / _mass_above,
    cdf=IfElse(b < n + 1, (GammaLower(n + 1, x + b) - _mass_below) / _mass_above, 1 - _sf),
    sf=_sf,
    ppf=IfElse(
        b < n + 1,
        GammaLowerInverse(n + 1, _mass_below + w * _mass_above),
        GammaUpperInverse(n + 1, (1 - w) * _mass_above),
    )
    - b,
    isf=GammaUpperInverse(n + 1, w * _mass_above) - b,
    log_concave_if=(n >= 0) & (b >= 0),
    turn=n - b,
    log_turn=(n + 1 - b + sqrt((n + 1 - b) ** 2 + 4 * b)) / 2,
)


def poisson_signal(count: NumberLike, background: NumberLike = 0) -> Distribution:
    """Return the posterior of a Poisson signal over a known background, under a flat prior on signal >= 0.

    Parameters
    ----------
    count : int
        The observed count, from 0 to 1e7.
    background : number or str, default 0
        The mean background count. Must be nonnegative.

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
    >>> verify.distributions.poisson_signal(6, background=2)
    poisson_signal(6, background=2)
    """
    count = parse_count(count, "count", limits.MAX_SHAPE)
    background = parse_rational(background, "background")
    if background < 0:
        raise InputError(f"background must be 0 or more, but is {format_rational(background)}.")
    text = f"poisson_signal({count}, background={format_rational(background)})"
    return Distribution(text, LAW, (count, background), HALF_LINE)
