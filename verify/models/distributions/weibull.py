"""The Weibull distribution with scale 1."""

from sympy import S, Symbol, exp, log, true

from verify.mathematics.nodes import Expm1, IfElse, Log1p, XLogY
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import HALF_LINE, MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

k = Symbol("k", positive=True)
LAW = Law(
    (k,),
    pdf=k * exp(XLogY(k - 1, x) - x**k),
    cdf=-Expm1(-(x**k)),
    sf=exp(-(x**k)),
    ppf=(-Log1p(-w)) ** (1 / k),
    isf=(-log(w)) ** (1 / k),
    log_concave_if=k >= 1,
    log_concave_in_log_if=true,
    turn=IfElse(k > 1, (1 - 1 / k) ** (1 / k), 0),
    log_turn=S.One,
    shape_count=1,
)


def weibull(shape: NumberLike) -> Distribution:
    """Return the Weibull distribution with scale 1, whose survival function is exp(-x^shape).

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
    >>> verify.distributions.weibull(2)
    weibull(2)
    """
    shape = parse_shape(shape, "shape", MAX_EVALUATED_SHAPE)
    return Distribution(format_call("weibull", shape), LAW, (shape,), HALF_LINE)
