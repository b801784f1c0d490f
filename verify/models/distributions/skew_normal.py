"""Azzalini's skew-normal distribution."""

from fractions import Fraction

from sympy import Symbol, Tuple, exp, pi, sqrt

from verify import limits
from verify.errors import InputError
from verify.mathematics.nodes import NormalCdf
from verify.mathematics.numbers import NumberLike, parse_rational
from verify.mathematics.special.owen import enclose_skew_normal_cdf
from verify.models.ball_nodes import make_ball_node
from verify.models.distribution import Distribution, format_call
from verify.models.law import Law, x

SkewNormalCdf = make_ball_node("SkewNormalCdf", enclose_skew_normal_cdf)

a = Symbol("a", real=True)
LAW = Law(
    (a,),
    pdf=sqrt(2 / pi) * exp(-(x**2) / 2) * NormalCdf(a * x),
    cdf=SkewNormalCdf(a, x),
    sf=SkewNormalCdf(-a, -x),
    turn=Tuple(-1, 1),  # the density is a product of log-concave factors, so it has one mode
)


def skew_normal(shape: NumberLike) -> Distribution:
    """Return the skew-normal distribution, with density 2 phi(x) Phi(`shape` x).

    Parameters
    ----------
    shape : number or str
        At most 1e7 in magnitude.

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
    >>> verify.distributions.skew_normal(1).cdf(0)
    0.25
    """
    shape = parse_rational(shape, "shape")
    if abs(shape) > limits.MAX_SHAPE:
        raise InputError(f"shape is past the limit: its magnitude must be at most {limits.MAX_SHAPE:,}.")
    return Distribution(
        format_call("skew_normal", shape), LAW, (shape,), centre=None if shape else Fraction(0)
    )
