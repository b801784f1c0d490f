"""The exponential distribution with mean 1."""

from sympy import S, exp, log, true

from verify.mathematics.nodes import Expm1, Log1p
from verify.models.distribution import HALF_LINE, Distribution
from verify.models.law import Law, w, x

LAW = Law(
    (),
    pdf=exp(-x),
    cdf=-Expm1(-x),
    sf=exp(-x),
    ppf=-Log1p(-w),
    isf=-log(w),
    log_concave_if=true,
    log_concave_in_log_if=true,
    turn=S.Zero,
    log_turn=S.One,
)


def exponential() -> Distribution:
    """Return the exponential distribution with mean 1.

    Returns
    -------
    Distribution

    Examples
    --------
    >>> import verify
    >>> verify.distributions.exponential()
    exponential
    """
    return Distribution("exponential", LAW, support=HALF_LINE)
