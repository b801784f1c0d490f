"""The logistic distribution."""

from fractions import Fraction

from sympy import S, exp, log, true

from verify.models.distribution import Distribution
from verify.models.law import Law, w, x

LAW = Law.build_symmetric(
    (),
    pdf=1 / (2 + exp(x) + exp(-x)),
    cdf=1 / (1 + exp(-x)),
    ppf=log(w / (1 - w)),
    log_concave_if=true,
    turn=S.Zero,
)


def logistic() -> Distribution:
    """Return the standard logistic distribution, with cdf 1 / (1 + exp(-x)).

    Returns
    -------
    Distribution

    Examples
    --------
    >>> import verify
    >>> verify.distributions.logistic()
    logistic
    """
    return Distribution("logistic", LAW, centre=Fraction(0))
