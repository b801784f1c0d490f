"""The Cauchy distribution."""

from fractions import Fraction

from sympy import S, cot, pi

from verify.mathematics.nodes import Arccot
from verify.models.distribution import Distribution
from verify.models.law import Law, w, x

LAW = Law.build_symmetric((), pdf=1 / (pi * (1 + x**2)), cdf=Arccot(-x) / pi, ppf=-cot(pi * w), turn=S.Zero)


def cauchy() -> Distribution:
    """Return the standard Cauchy distribution, with density 1 / (pi (1 + x^2)).

    Returns
    -------
    Distribution

    Examples
    --------
    >>> import verify
    >>> verify.distributions.cauchy()
    cauchy
    """
    return Distribution("cauchy", LAW, centre=Fraction(0))
