"""The Poisson distribution."""

from sympy import S, Symbol, exp

from verify.errors import InputError
from verify.mathematics.nodes import GammaLower, GammaUpper, LogGamma, XLogY
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational
from verify.models.discrete import DiscreteDistribution
from verify.models.distribution import HALF_LINE, MAX_EVALUATED_SHAPE, Distribution, format_call
from verify.models.law import Law, x

mu = Symbol("mu", real=True)
LAW = Law(
    (mu,), pdf=exp(XLogY(x, mu) - mu - LogGamma(x + 1)), cdf=GammaUpper(x + 1, mu), sf=GammaLower(x + 1, mu)
)


def poisson(mean: NumberLike) -> Distribution:
    """Return the Poisson distribution, which is discrete.

    Parameters
    ----------
    mean : number or str
        From 0 to 1e12.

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
    >>> verify.distributions.poisson(3.5).ppf(0.5)
    3.0
    """
    mean = parse_rational(mean, "mean")
    if not 0 <= mean <= MAX_EVALUATED_SHAPE:
        raise InputError(f"mean must lie from 0 to {MAX_EVALUATED_SHAPE:,}, but is {format_rational(mean)}.")
    support = HALF_LINE if mean else (S.Zero, S.Zero)
    return DiscreteDistribution(format_call("poisson", mean), LAW, (mean,), support)
