"""Families whose observation is a count. They have no pivot, so the paper's Theorem 1 does not apply."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import ceil, floor, log, sqrt
from typing import ClassVar, NoReturn

from flint import arb, fmpq

from verify import limits
from verify.errors import InputError, make_unknown_name_error
from verify.mathematics.arithmetic.balls import ONE, ZERO, to_arb
from verify.mathematics.numbers import NumberLike, format_rational, parse_rational
from verify.mathematics.special.incomplete import enclose_incomplete_beta, enclose_incomplete_gamma
from verify.models.distribution import Distribution, parse_count
from verify.models.distributions.beta import beta
from verify.models.distributions.gamma import gamma
from verify.models.families import Family

MAX_COUNT = limits.MAX_SHAPE
MAX_MEAN = 10**6  # of the background and of the signal, so that every probable count is within MAX_COUNT
PRIOR_SHAPES = {"flat": Fraction(1), "jeffreys": Fraction(1, 2)}


@dataclass(frozen=True, repr=False, kw_only=True)
class CountFamily(Family):
    """A model of a count X, whose likelihood ratio is increasing in X.

    Attributes
    ----------
    prior : str
        A key of PRIOR_SHAPES.
    background : Fraction
        `build_posterior` gives the distribution of tau + `background`.
    trial_count : int or None
        The largest possible count, or None if there is none.
    """

    pivot: Distribution = field(init=False, compare=False)  # never set: see __getattr__
    prior: str
    background: Fraction = Fraction(0)
    trial_count: int | None = None

    default_spending: ClassVar[str] = "hpd"
    max_tau: ClassVar[int]

    def __getattr__(self, name: str) -> NoReturn:
        if name == "pivot":
            self.raise_pivot_error()
        raise AttributeError(name)

    def raise_pivot_error(self) -> NoReturn:
        raise InputError(
            f"{self.text} is a family of counts: it has no pivot, so G is undefined and Theorem 1 does not "
            "apply. Use it with interval or coverage, or choose a family such as location(normal)."
        )

    def parse_count(self, value: NumberLike, name: str = "The count a1") -> int:
        return int(parse_count(value, name, self.trial_count or MAX_COUNT))

    def build_posterior(self, count: int) -> Distribution:
        """Return the posterior of tau + `background`, before it is truncated to tau >= 0."""
        raise NotImplementedError

    def enclose_tail(self, count: int, tau: arb, upper: bool) -> arb:
        """Enclose P(X >= `count`) if `upper`, and otherwise P(X < `count`)."""
        raise NotImplementedError

    def enclose_tail_slope(self, count: int, tau: arb) -> arb:
        """Enclose the derivative of P(X >= `count`) with respect to tau."""
        raise NotImplementedError

    def enclose_mass(self, counts: range, tau: arb) -> arb:
        """Enclose the probability of the consecutive `counts`."""
        if not counts:
            return ZERO
        if counts.stop <= self.compute_mean(float(tau)):  # subtract the smaller tails
            return self.enclose_tail(counts.stop, tau, False) - self.enclose_tail(counts.start, tau, False)
        return self.enclose_tail(counts.start, tau, True) - self.enclose_tail(counts.stop, tau, True)

    def compute_mean(self, tau: float) -> float:
        return (self.trial_count or 1) * tau + float(self.background)

    def estimate_probable_counts(self, low: float, high: float, bits: int) -> range:
        """Return counts with a probability above about 1 - 2^-`bits` at each tau from `low` to `high`."""
        nats = bits * log(2)
        # Bernstein's inequality, in which the mean bounds the variance.
        min_mean, max_mean = self.compute_mean(low), self.compute_mean(high)
        first = floor(min_mean - sqrt(2 * nats * min_mean))
        last = ceil(max_mean + nats / 3 + sqrt(nats * nats / 9 + 2 * nats * max_mean))
        return range(max(first, 0), min(last, self.trial_count or MAX_COUNT) + 1)


class PoissonCount(CountFamily):
    max_tau = MAX_MEAN

    def build_posterior(self, count: int) -> Distribution:
        return gamma(count + PRIOR_SHAPES[self.prior])

    def enclose_tail(self, count: int, tau: arb, upper: bool) -> arb:
        mean = tau + to_arb(self.background)
        if count == 0 or mean.is_zero():
            return ONE if upper == (count == 0) else ZERO
        return enclose_incomplete_gamma(fmpq(count), mean, not upper)

    def enclose_tail_slope(self, count: int, tau: arb) -> arb:
        mean = tau + to_arb(self.background)
        return mean ** (count - 1) * (-mean).exp() / arb.fac_ui(count - 1) if count else ZERO


class BinomialCount(CountFamily):
    trial_count: int
    max_tau = 1

    def build_posterior(self, count: int) -> Distribution:
        shape = PRIOR_SHAPES[self.prior]
        return beta(count + shape, self.trial_count - count + shape)

    def enclose_tail(self, count: int, tau: arb, upper: bool) -> arb:
        if count > self.trial_count or (count and tau.is_zero()):
            return ZERO if upper else ONE
        if count == 0 or tau == 1:
            return ONE if upper else ZERO
        shapes = fmpq(count), fmpq(self.trial_count - count + 1)
        if upper:
            return enclose_incomplete_beta(*shapes, tau / (1 - tau))
        return enclose_incomplete_beta(*shapes[::-1], (1 - tau) / tau)

    def enclose_tail_slope(self, count: int, tau: arb) -> arb:
        n = self.trial_count
        if not 0 < count <= n:
            return ZERO
        return count * arb.bin_uiui(n, count) * tau ** (count - 1) * (1 - tau) ** (n - count)


def poisson_count(background: NumberLike = 0, prior: str = "flat") -> CountFamily:
    """Return the family of a Poisson count a1 with mean tau + `background`, for a signal tau >= 0.

    Parameters
    ----------
    background : number or str, default 0
        The known mean of the background count, from 0 to 1e6.
    prior : {"flat", "jeffreys"}, default "flat"
        The prior density of tau: constant, or proportional to (tau + `background`)^(-1/2).

    Returns
    -------
    CountFamily

    Raises
    ------
    InputError
        If `background` is not a number in that range, or `prior` is unknown.

    Examples
    --------
    >>> poisson_count(3, prior="jeffreys")
    poisson_count(3, prior=jeffreys)
    """
    mean = parse_rational(background, "background")
    if not 0 <= mean <= MAX_MEAN:
        raise InputError(f"background must lie from 0 to {MAX_MEAN:,}, but is {format_rational(mean)}.")
    prior = _parse_prior(prior)
    return PoissonCount(
        _format_call("poisson_count", mean, prior), "poisson_count", prior=prior, background=mean
    )


def binomial_count(n: NumberLike, prior: str = "flat") -> CountFamily:
    """Return the family of the number a1 of successes in `n` trials, each with probability tau.

    Parameters
    ----------
    n : int
        The number of trials, from 1 to 1e7.
    prior : {"flat", "jeffreys"}, default "flat"
        The prior of tau: beta(1, 1) or beta(1/2, 1/2).

    Returns
    -------
    CountFamily

    Raises
    ------
    InputError
        If `n` is not an integer in that range, or `prior` is unknown.

    Examples
    --------
    >>> binomial_count(40)
    binomial_count(40)
    """
    size = parse_rational(n, "n")
    if size.denominator != 1 or not 1 <= size <= MAX_COUNT:
        raise InputError(f"n must be a whole number from 1 to {MAX_COUNT:,}, but is {format_rational(size)}.")
    prior = _parse_prior(prior)
    text = _format_call("binomial_count", size, prior)
    return BinomialCount(text, "binomial_count", prior=prior, trial_count=int(size))


def _parse_prior(value: object) -> str:
    name = str(value).strip().lower()
    if name not in PRIOR_SHAPES:
        raise make_unknown_name_error("prior", str(value), PRIOR_SHAPES)
    return name


def _format_call(name: str, value: Fraction, prior: str) -> str:
    return f"{name}({format_rational(value)}{'' if prior == 'flat' else f', prior={prior}'})"
