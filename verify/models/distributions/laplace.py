"""The Laplace, or double exponential, distribution."""

from fractions import Fraction

from sympy import S, exp, log, true

from verify.mathematics.nodes import IfElse
from verify.models.distribution import Distribution
from verify.models.law import Law, w, x

LAW = Law.build_symmetric(
    (),
    pdf=exp(-abs(x)) / 2,
    cdf=IfElse(x <= 0, exp(x) / 2, 1 - exp(-x) / 2),
    ppf=IfElse(w <= S.Half, log(2 * w), -log(2 * (1 - w))),
    log_concave_if=true,
    turn=S.Zero,
)


def laplace() -> Distribution:
    """Return the standard Laplace distribution, with density exp(-abs(x)) / 2.

    Returns
    -------
    Distribution

    Examples
    --------
    >>> import verify
    >>> verify.distributions.laplace()
    laplace
    """
    return Distribution("laplace", LAW, centre=Fraction(0), kinks=(S.Zero,))
