"""The inverse gamma distribution."""

from sympy import exp, log, symbols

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
    pdf=exp(k * log(b) - XLogY(k + 1, x) - b / x - LogGamma(k)),
    cdf=GammaUpper(k, b / x),
    sf=GammaLower(k, b / x),
    ppf=b / GammaUpperInverse(k, w),
    isf=b / GammaLowerInverse(k, w),
    turn=b / (k + 1),
    log_turn=b / k,
    vanishes_at_zero=True,
    shape_count=1,
)


def inverse_gamma(shape: NumberLike, scale: NumberLike = 1) -> Distribution:
    """Return the distribution of `scale` / Y, where Y is gamma(`shape`).

    Parameters
    ----------
    shape : number or str
        From 1e-7 to 1e12.
    scale : number or str, default 1
        Must be positive.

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
    >>> verify.distributions.inverse_gamma(3, scale=2)
    inverse_gamma(3, 2)
    """
    shape, scale = parse_shape(shape, "shape", MAX_EVALUATED_SHAPE), parse_positive(scale, "scale")
    text = format_call("inverse_gamma", shape) if scale == 1 else format_call("inverse_gamma", shape, scale)
    return Distribution(text, LAW, (shape, scale), HALF_LINE)
