"""The log-logistic, or Fisk, distribution with scale 1."""

from sympy import S, Symbol, exp

from verify.mathematics.nodes import IfElse, Log1p, XLogY
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import HALF_LINE, MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

k = Symbol("k", positive=True)
LAW = Law(
    (k,),
    pdf=k * exp(XLogY(k - 1, x) - 2 * Log1p(x**k)),
    cdf=1 / (1 + x**-k),
    sf=1 / (1 + x**k),
    ppf=(w / (1 - w)) ** (1 / k),
    isf=((1 - w) / w) ** (1 / k),
    turn=IfElse(k > 1, ((k - 1) / (k + 1)) ** (1 / k), 0),
    log_turn=S.One,
    shape_count=1,
)


def loglogistic(shape: NumberLike) -> Distribution:
    """Return the log-logistic distribution, whose survival function is 1 / (1 + x^shape) for x > 0.

    Parameters
    ----------
    shape : number or str
        From 1e-7 to 1e12.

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
    >>> verify.distributions.loglogistic(2).sf(2)
    0.2
    """
    shape = parse_shape(shape, "shape", MAX_EVALUATED_SHAPE)
    return Distribution(format_call("loglogistic", shape), LAW, (shape,), HALF_LINE)
