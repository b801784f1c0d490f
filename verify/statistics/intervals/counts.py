"""Credible intervals from a count: quantiles or the HPD set of a truncated gamma or beta posterior."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import ClassVar

import numpy as np
from flint import arb, ctx

from verify.errors import InputError, format_value
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import (
    FloatArray,
    NumberLike,
    format_rational,
    parse_probability,
    parse_rational,
    validate_plain_numbers,
)
from verify.mathematics.precision import InsufficientPrecisionError, compute_to_digits
from verify.models.counts import CountFamily
from verify.models.distribution import Distribution
from verify.models.families import Family
from verify.models.transforms.truncation import TruncatedDistribution
from verify.statistics.credible_sets.hpd import enclose_hpd_set
from verify.statistics.intervals.arrays.dispatch import NumbersLike
from verify.statistics.intervals.spending import SpendingFunction, SpendingLike, parse_spending

type Endpoint = Fraction | arb  # exact where possible, since a coverage jumps there

COUNT_SPENDINGS = ("hpd", "posterior-equal-tails", "upper-limit")
_DOUBLE_DIGITS = 17
_SPARE_BITS = 2_000


def parse_family_spending(family: Family, spending: SpendingLike | None) -> SpendingFunction:
    """Parse `spending`, which `family` must support. None selects the family's default."""
    function = parse_spending(family.default_spending if spending is None else spending)
    if isinstance(family, CountFamily) and function.text not in COUNT_SPENDINGS:
        raise InputError(
            f"The spending function {format_value(function.text)} needs a pivot, but {family} is a family "
            f"of counts; choose from {', '.join(COUNT_SPENDINGS)}."
        )
    return function


@dataclass(frozen=True)
class CredibleIntervals:
    """The credible interval for each count. Call its methods through `compute_to_digits`."""

    family: CountFamily
    spending: SpendingFunction
    alpha: Fraction
    tau_max: Fraction | None = None

    last_count: ClassVar[None] = None  # every count has an interval

    def __post_init__(self) -> None:
        if self.tau_max is not None and self.tau_max > self.family.max_tau:
            raise InputError(
                f"tau_max must be at most {self.family.max_tau:,} for {self.family}, "
                f"but is {format_rational(self.tau_max)}."
            )

    @property
    def is_monotone(self) -> bool:
        """Whether both endpoints are proved nondecreasing in the count, as posterior quantiles are."""
        return self.spending.text != "hpd"

    def enclose_endpoints(self, count: int) -> tuple[Endpoint, Endpoint]:
        return _enclose_cached_endpoints(self, count, ctx.prec)

    def compare_endpoint(self, count: int, index: int, tau: Fraction) -> int:
        """Return the sign of the lower (`index` 0) or upper (`index` 1) endpoint minus `tau`."""
        endpoints = self.enclose_endpoints(count)
        endpoint = endpoints[index]
        if isinstance(endpoint, Fraction):
            return (endpoint > tau) - (endpoint < tau)
        if not endpoint.overlaps(to_arb(tau)):
            return 1 if endpoint > to_arb(tau) else -1
        posterior = self.truncate_posterior(count)
        other = endpoints[1 - index]
        point = tau + self.family.background
        if isinstance(other, Fraction):
            left, right = sorted((point, other + self.family.background))
            is_equal = posterior.has_exact_mass(left, right, 1 - self.alpha)
        else:
            is_symmetric = posterior.distribution.centre is not None and self.tau_max is None
            mass = 1 - self.alpha / 2 if index else self.alpha / 2
            has_equal_tails = self.is_monotone or is_symmetric
            is_equal = has_equal_tails and posterior.has_exact_mass(posterior.exact_lower, point, mass)
        if not is_equal:
            raise InsufficientPrecisionError(f"tau is at an endpoint for the count {count}, or very near it")
        return 0

    def truncate_posterior(self, count: int) -> TruncatedDistribution[Distribution]:
        """Return the posterior of tau + background."""
        background = self.family.background
        upper = None if self.tau_max is None else background + self.tau_max
        return TruncatedDistribution(self.family.build_posterior(count), background, upper)


@lru_cache(maxsize=1 << 15)
def _enclose_cached_endpoints(
    intervals: CredibleIntervals, count: int, bits: int
) -> tuple[Endpoint, Endpoint]:
    family = intervals.family
    is_symmetric = (
        family.trial_count and intervals.tau_max is None and intervals.spending.text != "upper-limit"
    )
    if is_symmetric and 2 * count > (trial_count := family.trial_count or 0):
        reflected_lower, reflected_upper = intervals.enclose_endpoints(trial_count - count)
        return 1 - reflected_upper, 1 - reflected_lower
    posterior = intervals.truncate_posterior(count)
    alpha = intervals.alpha

    def enclose_quantile(probability: Fraction) -> arb:
        return posterior.invert_tails(to_arb(probability), to_arb(1 - probability))

    match intervals.spending.text:
        case "hpd":
            lower, upper = enclose_hpd_set(posterior, alpha).endpoints
        case "upper-limit":
            lower, upper = posterior.lower, enclose_quantile(1 - alpha)
        case _:
            lower, upper = enclose_quantile(alpha / 2), enclose_quantile(1 - alpha / 2)
    if not (lower.is_finite() and upper.is_finite()):
        raise InsufficientPrecisionError
    background = to_arb(family.background)
    return (
        Fraction(0) if lower is posterior.lower else lower - background,
        (intervals.tau_max or Fraction(1)) if upper is posterior.upper else upper - background,
    )


def to_ball(endpoint: Endpoint) -> arb:
    return endpoint if isinstance(endpoint, arb) else to_arb(endpoint)


def enclose_count_endpoints(
    family: CountFamily,
    spending: SpendingFunction,
    alpha: NumberLike,
    a1: NumberLike,
    a2: NumberLike,
    tau_max: Fraction | None,
) -> list[arb]:
    """Validate the arguments of `interval`, and enclose its endpoints at the working precision."""
    if parse_rational(a2, "a2") != 1:
        raise InputError(f"{family} takes only the count, as a1; leave a2 out.")
    intervals = CredibleIntervals(family, spending, parse_probability(alpha), tau_max)
    return list(map(to_ball, intervals.enclose_endpoints(family.parse_count(a1))))


def compute_double_count_endpoints(
    family: CountFamily,
    spending: SpendingFunction,
    alpha: NumbersLike,
    a1: NumbersLike,
    a2: NumbersLike,
    tau_max: Fraction | None,
) -> tuple[FloatArray, FloatArray] | tuple[float, float]:
    """Round certified endpoints to doubles. The arguments broadcast."""

    @lru_cache(maxsize=None, typed=True)  # an array of counts repeats few values
    def compute_endpoints(alpha: NumberLike, a1: NumberLike, a2: NumberLike) -> tuple[float, float]:
        lower, upper = compute_to_digits(
            lambda: enclose_count_endpoints(family, spending, alpha, a1, a2, tau_max),
            _DOUBLE_DIGITS,
            _SPARE_BITS,
        )
        return float(lower), float(upper)

    for name, value in (("alpha", alpha), ("a1", a1), ("a2", a2)):
        validate_plain_numbers(value, name)
    try:
        arrays = np.broadcast_arrays(*(np.array(value, dtype=object) for value in (alpha, a1, a2)))
    except ValueError:
        raise InputError("The shapes of a1, a2 and alpha do not broadcast together.") from None
    if any(np.ndim(element) for array in arrays for element in array.flat):
        raise InputError("a1, a2 or alpha is ragged; make it rectangular.")
    lower, upper = np.vectorize(compute_endpoints, otypes=[float, float])(*arrays)
    return (lower, upper) if lower.ndim else (float(lower), float(upper))
