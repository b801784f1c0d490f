"""The gamma distribution."""

from sympy import exp, log, symbols, true

from verify.mathematics.nodes import (
    GammaLower,
    GammaLowerInverse,
    GammaUpper,
    GammaUpperInverse,
    LogGamma,
    XLogY,
)
from verify.mathematics.numbers import NumberLike, parse_positive
from verify.models.distribution import HALF_LINE, MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

k, b = symbols("k b", positive=True)
LAW = Law(
    (k, b),
    pdf=exp(XLogY(k - 1, x) - b * x + k * log(b) - LogGamma(k)),
    cdf=GammaLower(k, b * x),
    sf=GammaUpper(k, b * x),
    ppf=GammaLowerInverse(k, w) / b,
    isf=GammaUpperInverse(k, w) / b,
    log_concave_if=k >= 1,
    log_concave_in_log_if=true,
    turn=(k - 1) / b,
    log_turn=k / b,
    shape_count=1,
)


def gamma(shape: NumberLike, rate: NumberLike = 1) -> Distribution:
    """Return the gamma distribution, with density proportional to x^(shape-1) exp(-rate x) for x > 0.

    Parameters
    ----------
    shape : number or str
        From 1e-7 to 1e12.
    rate : number or str, default 1
        The reciprocal of the scale. Must be positive.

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
    >>> verify.distributions.gamma("9/2", rate=2)
    gamma(4.5, 2)
    """
    shape, rate = parse_shape(shape, "shape", MAX_EVALUATED_SHAPE), parse_positive(rate, "rate")
    text = format_call("gamma", shape) if rate == 1 else format_call("gamma", shape, rate)
    return Distribution(text, LAW, (shape, rate), HALF_LINE)
