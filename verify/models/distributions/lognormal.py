"""The log-normal distribution."""

from sympy import Symbol, exp, log, pi, sqrt

from verify.mathematics.nodes import NormalCdf, NormalQuantile
from verify.mathematics.numbers import NumberLike, parse_positive, parse_rational
from verify.models.distribution import HALF_LINE, Distribution, format_call
from verify.models.law import Law, w, x

m, s = Symbol("m", real=True), Symbol("s", positive=True)
_score = (log(x) - m) / s
LAW = Law(
    (m, s),
    pdf=exp(-(_score**2) / 2) / (x * s * sqrt(2 * pi)),
    cdf=NormalCdf(_score),
    sf=NormalCdf(-_score),
    ppf=exp(m + s * NormalQuantile(w)),
    isf=exp(m - s * NormalQuantile(w)),
    turn=exp(m - s**2),
    log_turn=exp(m),
    vanishes_at_zero=True,
)


def lognormal(meanlog: NumberLike = 0, sdlog: NumberLike = 1) -> Distribution:
    """Return the distribution of exp(Y), for a normal Y.

    Parameters
    ----------
    meanlog : number or str, default 0
        The mean of Y.
    sdlog : number or str, default 1
        The standard deviation of Y. Must be positive.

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
    >>> verify.distributions.lognormal(0, 2).cdf(1)
    0.5
    """
    values = parse_rational(meanlog, "meanlog"), parse_positive(sdlog, "sdlog")
    return Distribution(format_call("lognormal", *values), LAW, values, HALF_LINE)
