"""The normal distribution."""

import sympy

from verify.mathematics.nodes import NormalCdf, NormalQuantile
from verify.mathematics.numbers import NumberLike, parse_positive, parse_rational
from verify.models.distribution import Distribution, format_call
from verify.models.law import Law, w, x
from verify.models.transforms.shift_scale import ShiftScale

STANDARD_LAW = Law.build_symmetric(
    (),
    pdf=sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi),
    cdf=NormalCdf(x),
    ppf=NormalQuantile(w),
    log_concave_if=sympy.true,
    turn=sympy.S.Zero,
)


def normal(mean: NumberLike = 0, sd: NumberLike = 1) -> Distribution:
    """Return the normal distribution.

    Parameters
    ----------
    mean : number or str, default 0
        The mean.
    sd : number or str, default 1
        The standard deviation. Must be positive.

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
    >>> verify.distributions.normal(3, 0.5)
    normal(3, 0.5)
    """
    mean, sd = parse_rational(mean, "mean"), parse_positive(sd, "sd")
    if (mean, sd) == (0, 1):
        return Distribution("normal", STANDARD_LAW, centre=mean)
    transform = ShiftScale(mean, sd)
    text = format_call("normal", mean, sd)
    return Distribution(text, transform.transform_law(STANDARD_LAW), transform.values, centre=mean)
