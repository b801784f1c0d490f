"""The Gumbel distribution of maxima."""

from sympy import S, exp, log, true

from verify.mathematics.nodes import Expm1, Log1p
from verify.models.distribution import Distribution
from verify.models.law import Law, w, x

LAW = Law(
    (),
    pdf=exp(-x - exp(-x)),
    cdf=exp(-exp(-x)),
    sf=-Expm1(-exp(-x)),
    ppf=-log(-log(w)),
    isf=-log(-Log1p(-w)),
    log_concave_if=true,
    turn=S.Zero,
)


def gumbel() -> Distribution:
    """Return the standard Gumbel distribution of maxima, with cdf exp(-exp(-x)).

    Returns
    -------
    Distribution

    Examples
    --------
    >>> import verify
    >>> verify.distributions.gumbel()
    gumbel
    """
    return Distribution("gumbel", LAW)
