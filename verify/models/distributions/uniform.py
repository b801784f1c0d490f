"""The uniform distribution on [0, 1]."""

from fractions import Fraction

from sympy import S, true

from verify.models.distribution import UNIT_INTERVAL, Distribution
from verify.models.law import Law, w, x

LAW = Law(
    (),
    pdf=S.One,
    cdf=x,
    sf=1 - x,
    ppf=w,
    isf=1 - w,
    log_concave_if=true,
    log_concave_in_log_if=true,
    turn=S.Zero,
    log_turn=S.One,
)


def uniform() -> Distribution:
    """Return the uniform distribution on [0, 1].

    Returns
    -------
    Distribution

    Examples
    --------
    >>> import verify
    >>> verify.distributions.uniform()
    uniform
    """
    return Distribution("uniform", LAW, support=UNIT_INTERVAL, centre=Fraction(1, 2))
