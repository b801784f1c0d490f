"""The paper's credible intervals."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from verify.errors import InputError
from verify.mathematics.arithmetic.rounding import format_decimal, format_estimate, to_mpf
from verify.mathematics.latex.notebook import format_interval_latex, format_notebook_latex
from verify.mathematics.numbers import (
    NumberLike,
    parse_positive,
    parse_probability,
    parse_rational,
    validate_digits,
)
from verify.mathematics.precision import compute_to_digits
from verify.models import catalog
from verify.models.counts import CountFamily
from verify.statistics.intervals.arrays.direct import TOLERANCE
from verify.statistics.intervals.arrays.dispatch import NumbersLike, compute_double_endpoints
from verify.statistics.intervals.counts import (
    compute_double_count_endpoints,
    enclose_count_endpoints,
    parse_family_spending,
)
from verify.statistics.intervals.endpoints import enclose_endpoints, get_interval_verdict
from verify.statistics.intervals.spending import SpendingLike, parse_tau_max
from verify.verdict import Verdict

# These depend on the arguments of `interval`. A union would force every caller to narrow it.
type Endpoint = Any  # mpmath.mpf, float or FloatArray
type EndpointText = Any  # str, or an array of str


@dataclass(frozen=True, repr=False)
class Interval:
    """A credible interval. It unpacks as ``lower, upper``.

    Attributes
    ----------
    lower, upper : mpmath.mpf, float or numpy.ndarray
        The endpoints: mpmath numbers if `digits` was requested, otherwise doubles.
    digits : int or None
        The number of correct significant digits. If None, the error is below 1e-12 * `upper`.
    verdict : Verdict
        ``certified`` if ball arithmetic proved every digit; ``checked`` for doubles and for
        quadrature, whose errors are estimated.
    certified : bool
        Whether `verdict` is ``certified``.

    Examples
    --------
    >>> result = interval("location(normal)", 0.5, alpha=0.05, digits=6)
    >>> result, result.verdict
    (Interval(lower=0, upper=2.31746), 'certified')
    """

    lower: Endpoint
    upper: Endpoint
    digits: int | None = None
    verdict: Verdict = Verdict.CHECKED

    @property
    def certified(self) -> bool:
        """Whether ball arithmetic proved all `digits` digits."""
        return self.verdict is Verdict.CERTIFIED

    def __iter__(self) -> Iterator[Endpoint]:
        return iter((self.lower, self.upper))

    def __repr__(self) -> str:
        lower, upper = self.texts() if self.digits else map(str, self)
        note = ", not certified" if self.digits and not self.certified else ""
        return f"Interval(lower={lower}, upper={upper}{note})"

    def _repr_latex_(self) -> str | None:
        if getattr(self.lower, "ndim", 0):
            return None
        return format_notebook_latex(
            format_interval_latex(*self.texts()),
            note="not certified" if self.digits and not self.certified else "",
        )

    def texts(self) -> tuple[EndpointText, EndpointText]:
        """Format both ends as decimal text, right to one unit in the last place.

        Returns
        -------
        lower, upper : str, or arrays of str in the shape of the ends
            A double is accurate to 1e-12 of the upper end, so a small lower end has fewer digits.

        Examples
        --------
        >>> interval("location(normal)", 1.6683912, alpha=0.05).texts()
        ('3.18e-9', '3.33678239682')
        """
        if self.digits:
            return format_decimal(self.lower, self.digits), format_decimal(self.upper, self.digits)
        if np.ndim(self.lower):
            lower, upper = np.vectorize(_format_doubles, otypes=[object, object])(self.lower, self.upper)
            return lower.astype(str), upper.astype(str)
        return _format_doubles(self.lower, self.upper)


def _format_doubles(lower: float, upper: float) -> tuple[str, str]:
    # An interval with an infinite upper end comes from the certified path.
    error_bound = TOLERANCE * abs(upper if math.isfinite(upper) else lower)
    return format_estimate(lower, error_bound), format_estimate(upper, error_bound)


def interval(
    family: catalog.FamilyLike,
    a1: NumbersLike,
    a2: NumbersLike = 1,
    *,
    alpha: NumbersLike,
    spending: SpendingLike | None = None,
    digits: int | None = None,
    tau_max: NumberLike | None = None,
) -> Interval:
    """Compute the 1 - `alpha` credible interval for tau >= 0, under the flat prior on that range.

    Parameters
    ----------
    family : Family or str
        The model, such as ``"location(normal)"``, ``"scale(gamma(2))"`` or ``"student(5)"``;
        or a family of counts, such as ``"poisson_count(3)"``, for which `a1` is the count.
    a1 : number or array_like
        The estimate of tau: the pivot is (tau - `a1`) / `a2`. A string is exact.
    a2 : number or array_like, default 1
        The positive scale of the estimate, such as a standard error.
    alpha : number or array_like
        The posterior probability outside the interval, strictly between 0 and 1.
    spending : str or sympy.Expr, default "equal-tails", or "hpd" for a family of counts
        The posterior probability above the interval: ``"equal-tails"``, ``"band-lower"``,
        ``"band-upper"``, ``"posterior-equal-tails"``, ``"upper-limit"``, ``"hpd"``, or an
        expression in alpha, p and t.
    digits : int, optional
        The number of significant digits, for scalar arguments. If omitted, the endpoints are
        doubles, and `a1`, `a2` and `alpha` broadcast.
    tau_max : number, optional
        A second bound: the prior is flat on 0 <= tau <= `tau_max`. The paper's Theorem 1 does not
        apply then, and ``"band-lower"``, ``"band-upper"`` and expressions in p or t are refused.

    Returns
    -------
    Interval
        The endpoints and their verdict.

    Raises
    ------
    InputError
        If an argument is invalid, or the posterior has no mass on tau >= 0.
    UndecidedError
        If the digits cannot be computed within the precision limit.

    See Also
    --------
    verify.data : Intervals from observations, in their own units.

    Examples
    --------
    >>> interval("location(normal)", 0.5, alpha=0.05, digits=20)
    Interval(lower=0, upper=2.3174630173247675703)
    >>> interval("location(normal)", [0.5, 3], alpha=0.05).upper.round(3)
    array([2.317, 4.949])
    >>> interval("location(normal)", 4.5, alpha=0.05, tau_max=5, digits=6)
    Interval(lower=2.68258, upper=5.00000)
    """
    model = catalog.family(family)
    spending_function = parse_family_spending(model, spending)
    if isinstance(tau_max, list | tuple) or getattr(tau_max, "ndim", 0) > 0:
        raise InputError("tau_max must be a single number; call interval once for each value.")
    bound = parse_tau_max(tau_max, spending_function)
    if digits is None and isinstance(model, CountFamily):
        return Interval(*compute_double_count_endpoints(model, spending_function, alpha, a1, a2, bound))
    if digits is None:
        return Interval(*compute_double_endpoints(model, spending_function, alpha, a1, a2, bound))
    if any(isinstance(value, list | tuple) or getattr(value, "ndim", 0) for value in (a1, a2, alpha)):
        raise InputError("With digits, a1, a2 and alpha are single numbers; leave digits out for arrays.")
    arguments = parse_probability(alpha), parse_rational(a1, "a1"), parse_positive(a2, "a2")
    digits = validate_digits(digits)
    if isinstance(model, CountFamily):
        lower, upper = compute_to_digits(
            lambda: enclose_count_endpoints(model, spending_function, *arguments, bound), digits
        )
        return Interval(to_mpf(lower), to_mpf(upper), digits, Verdict.CERTIFIED)
    lower, upper = compute_to_digits(
        lambda: enclose_endpoints(model.pivot, spending_function, *arguments, bound), digits
    )
    return Interval(
        to_mpf(lower), to_mpf(upper), digits, get_interval_verdict(model.pivot, spending_function)
    )
