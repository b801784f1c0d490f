"""The Pareto distribution with minimum 1."""

from sympy import S, Symbol, exp, log

from verify.mathematics.nodes import Expm1, Log1p, XLogY
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import MAX_EVALUATED_SHAPE, Distribution, format_call, parse_shape
from verify.models.law import Law, w, x

k = Symbol("k", positive=True)
LAW = Law(
    (k,),
    pdf=k * exp(-XLogY(k + 1, x)),
    cdf=-Expm1(-XLogY(k, x)),
    sf=exp(-XLogY(k, x)),
    ppf=exp(-Log1p(-w) / k),
    isf=exp(-log(w) / k),
    turn=S.One,
    log_turn=S.One,
    shape_count=1,
)


def pareto(shape: NumberLike) -> Distribution:
    """Return the Pareto distribution, whose survival function is x^-shape for x >= 1.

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
    >>> verify.distributions.pareto(2).sf(2)
    0.25
    """
    shape = parse_shape(shape, "shape", MAX_EVALUATED_SHAPE)
    return Distribution(format_call("pareto", shape), LAW, (shape,), (S.One, S.Infinity))
