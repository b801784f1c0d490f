"""A distribution conditioned on an interval."""

from verify.errors import InputError
from verify.mathematics.numbers import NumberLike
from verify.models.distribution import Distribution


def truncated(
    dist: Distribution, lower: NumberLike | None = None, upper: NumberLike | None = None
) -> Distribution:
    """Return `dist.truncate(lower, upper)`. This is the form that the text of a distribution uses.

    Parameters
    ----------
    dist : Distribution
        The distribution before truncation.
    lower, upper : number or str, optional
        The bounds. Unbounded by default.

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
    >>> verify.distributions.truncated(verify.distributions.normal(), lower=0)
    truncated(normal, lower=0)
    """
    if not isinstance(dist, Distribution):
        raise InputError("truncated takes a distribution first, as in truncated(normal, lower=0).")
    return dist.truncate(lower, upper)
