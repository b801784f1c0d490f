"""The beta distribution."""

from fractions import Fraction

from sympy import Eq, exp, symbols

from verify.mathematics.nodes import BetaLower, BetaLowerInverse, IfElse, XLogY, log_beta
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import (
    MAX_EVALUATED_SHAPE,
    UNIT_INTERVAL,
    Distribution,
    format_call,
    parse_shape,
)
from verify.models.law import Law, w, x

m, n = symbols("m n", positive=True)
LAW = Law(
    (m, n),
    pdf=exp(XLogY(m - 1, x) + XLogY(n - 1, 1 - x) - log_beta(m, n)),
    cdf=BetaLower(m, n, x / (1 - x)),
    sf=BetaLower(n, m, (1 - x) / x),
    ppf=1 / (1 + 1 / BetaLowerInverse(m, n, w)),
    isf=1 / (1 + BetaLowerInverse(n, m, w)),
    log_concave_if=(m >= 1) & (n >= 1),
    log_concave_in_log_if=n >= 1,
    turn=IfElse(Eq(m + n, 2), 0, (m - 1) / (m + n - 2)),
    log_turn=IfElse(n > 1, m / (m + n - 1), 1),
    shape_count=2,
)


def beta(a: NumberLike, b: NumberLike) -> Distribution:
    """Return the beta distribution, with density proportional to x^(a-1) (1-x)^(b-1) on (0, 1).

    Parameters
    ----------
    a, b : number or str
        The shape parameters. From 1e-7 to 1e12.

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
    >>> verify.distributions.beta(2, 3)
    beta(2, 3)
    """
    a, b = parse_shape(a, "a", MAX_EVALUATED_SHAPE), parse_shape(b, "b", MAX_EVALUATED_SHAPE)
    return Distribution(
        format_call("beta", a, b), LAW, (a, b), UNIT_INTERVAL, Fraction(1, 2) if a == b else None
    )
