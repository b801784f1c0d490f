"""The docstring sections that all models share."""

from collections.abc import Callable

_COMMON_SECTIONS = """\
**options
    `alpha` and at least one of `at_least` and `at_most` are required; see below.

Other Parameters
----------------
alpha : number
    The posterior probability outside the interval, strictly between 0 and 1: 0.05 for 95%.
at_least, at_most : number
    The known lower and upper bounds on the parameter, in the units of the result. With both,
    the paper's Theorem 1 does not apply, and a spending function that uses p or t is refused.
spending : str or sympy.Expr, default "equal-tails"
    The posterior probability on the far side of the interval from the bound (with two
    bounds, above the interval): "equal-tails", "band-lower", "band-upper",
    "posterior-equal-tails", "upper-limit", "hpd", or an expression in alpha, p and t.
digits : int, optional
    The number of significant digits, returned as mpmath numbers. By default the endpoints are
    floats, with 15 digits from a closed form and up to 8 from quadrature. For 1,000 or more
    normal observations, the error is below 1e-12 of the larger endpoint's magnitude.

Returns
-------
DataInterval
    `lower` and `upper` in the units of the parameter, and the `verdict`: certified for a closed
    form, checked for quadrature.

Raises
------
InputError
    If the data or an option is invalid. For one observation, it is a `BadObservation`.
UndecidedError
    If the requested digits cannot be computed.

"""


def add_common_sections[**P, Result](model: Callable[P, Result]) -> Callable[P, Result]:
    """Insert the shared sections between the Parameters and the Examples of the docstring of `model`."""
    if model.__doc__:  # None under python -OO
        model.__doc__ = model.__doc__.replace("\nExamples\n", _COMMON_SECTIONS + "Examples\n")
    return model
