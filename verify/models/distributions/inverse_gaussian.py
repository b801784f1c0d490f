"""The inverse Gaussian, or Wald, distribution."""

from sympy import exp, pi, sqrt, symbols, true

from verify.mathematics.nodes import NormalCdf
from verify.mathematics.numbers import NumberLike, parse_positive
from verify.models.distribution import HALF_LINE, Distribution, format_call
from verify.models.law import Law, x

mu, k = symbols("mu k", positive=True)
_score = sqrt(k / x) * (x / mu - 1)
_reflection = exp(2 * k / mu) * NormalCdf(-sqrt(k / x) * (x / mu + 1))
LAW = Law(
    (mu, k),
    pdf=sqrt(k / (2 * pi * x**3)) * exp(-(_score**2) / 2),
    cdf=NormalCdf(_score) + _reflection,
    sf=NormalCdf(-_score) - _reflection,
    log_concave_in_log_if=true,
    turn=2 * k / (3 + sqrt(9 + 4 * k**2 / mu**2)),
    log_turn=2 * k / (1 + sqrt(1 + 4 * k**2 / mu**2)),
    vanishes_at_zero=True,
)


def inverse_gaussian(mean: NumberLike = 1, shape: NumberLike = 1) -> Distribution:
    """Return the inverse Gaussian, or Wald, distribution.

    Parameters
    ----------
    mean : number or str, default 1
        Must be positive.
    shape : number or str, default 1
        Must be positive. The variance is mean^3 / shape.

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
    >>> verify.distributions.inverse_gaussian(2, 3)
    inverse_gaussian(2, 3)
    """
    values = parse_positive(mean, "mean"), parse_positive(shape, "shape")
    return Distribution(format_call("inverse_gaussian", *values), LAW, values, HALF_LINE)
