"""Example G for Gumbel noise, whose likelihood depends on the sample through one function of the scale.

With w = exp(v) = 1 / sigma and M(v) the mean of exp(-y_i w), the variable A = n M(v) exp(z w - eta) is
gamma(n) given v, and v has density proportional to exp((n - 1) v - n w mean(y)) / M(v)**n.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
from flint import arb, ctx, fmpq

from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.lazy_interpolant import LazyInterpolant
from verify.mathematics.quadrature.log_integral import LOG_RELATIVE_ERROR, LogFunction
from verify.mathematics.quadrature.panels import Integrand
from verify.mathematics.special.incomplete import enclose_incomplete_gamma
from verify.models.derived.curves import EPSILON
from verify.models.derived.expectations import Expectation, ExpectationQuadrature, FunctionName
from verify.models.derived.features import Features
from verify.models.distribution import REAL_LINE

_MIN_INTERPOLATED_VALUES = 100  # for fewer, the sum is faster than its interpolant
_MAX_LOG_VARIABLE = 40
_LOG_SCALE_EDGES = np.arange(-300, 300, 0.5)


class GumbelLikelihood:
    """The log-likelihood in doubles, in constant time once log M is interpolated."""

    def __init__(self, values: FloatArray, weights: FloatArray, eta: float) -> None:
        self.size = weights.sum()
        self.minimum = values[0]
        self.excesses = values - values[0]
        self.probabilities = weights / self.size
        self.mean = values @ self.probabilities
        self.eta = eta
        self.log_error = self.size * 2 * EPSILON
        self._compute_log_mean: LogFunction = self._sum_terms
        if len(values) >= _MIN_INTERPOLATED_VALUES:
            self._compute_log_mean = LazyInterpolant(self._sum_terms, _LOG_SCALE_EDGES, 8 * EPSILON)
            self.log_error = self.size * LOG_RELATIVE_ERROR

    def _sum_terms(self, points: FloatArray) -> FloatArray:
        """Return log M + w min(y), which is between -log n and 0."""
        return np.log([np.exp(-self.excesses * w) @ self.probabilities for w in np.exp(points)])

    def compute_log_joint(self, z: float, v: FloatArray) -> FloatArray:
        """Return the log-density of (`z`, `v`), up to a constant."""
        w = np.exp(v)
        exponent = (z - self.minimum) * w - self.eta + self._compute_log_mean(v)
        return self.size * (v + (z - self.mean) * w - self.eta - np.exp(exponent))

    def compute_log_marginal(self, v: FloatArray) -> FloatArray:
        """Return the log-density of `v`, up to a constant."""
        return (self.size - 1) * v - self.size * (
            (self.mean - self.minimum) * np.exp(v) + self._compute_log_mean(v)
        )


class GumbelQuadrature(ExpectationQuadrature):
    """The law of z = mu + eta sigma, given v."""

    def __init__(
        self,
        double_integrand: Integrand,
        likelihood: GumbelLikelihood,
        counts: Sequence[tuple[Fraction, int]],
        eta: Fraction,
    ) -> None:
        super().__init__(double_integrand)
        self.likelihood = likelihood
        self.counts = counts
        self.eta = eta
        self.size = sum(count for _, count in counts)
        # Every integral samples v at the same nodes.
        self._get_scale_terms = lru_cache(maxsize=1 << 16)(self._compute_scale_terms)
        self._get_total = lru_cache(maxsize=16)(self._integrate_marginal)

    @cached_property
    def _excesses(self) -> list[tuple[fmpq, int]]:
        return [
            (fmpq(*(value - self.counts[0][0]).as_integer_ratio()), count) for value, count in self.counts
        ]

    @cached_property
    @np.errstate(all="ignore")
    def _features(self) -> Features:
        width = self.size**-0.5
        mode = 0.0
        for radius in (40, 2, 0.1):
            grid = np.linspace(mode - radius, mode + radius, 81)
            mode = grid[np.nanargmax(self.likelihood.compute_log_marginal(grid))]
        return Features.select([mode], [width])

    def _compute_scale_terms(self, mantissa: int, exponent: int, bits: int) -> tuple[arb, arb, arb]:
        """Return w, the sum of exp(-(y_i - min(y)) w), and the density of v. `bits` is a cache key."""
        v = arb((mantissa, exponent))
        w = v.exp()
        total = sum(((-excess * w).exp() * count for excess, count in self._excesses), arb(0))
        excess_sum = sum(excess * count for excess, count in self._excesses)
        return w, total, ((self.size - 1) * v - excess_sum * w).exp() / total**self.size

    def _integrate_marginal(self, bits: int) -> arb:
        """`bits` is the working precision, as the cache key."""
        return Expectation(
            lambda v: self._get_scale_terms(*v.mid().man_exp(), ctx.prec)[2], REAL_LINE, self._features
        ).integrate_all()

    def compute_expectation(self, name: FunctionName, point: arb) -> arb:
        shape = fmpq(self.size)

        def evaluate_integrand(v: arb) -> arb:
            w, total, density = self._get_scale_terms(*v.mid().man_exp(), ctx.prec)
            log_variable = total.log() + (point - to_arb(self.counts[0][0])) * w - to_arb(self.eta)
            # Past this bound the tails are 0 and 1 far beyond any precision, and exp would lose every bit.
            log_variable = log_variable.min(arb(_MAX_LOG_VARIABLE))
            if name == "pdf":
                return density * w * (shape * log_variable - log_variable.exp() - arb(shape).lgamma()).exp()
            return density * enclose_incomplete_gamma(shape, log_variable.exp().mid(), upper=name == "sf")

        return Expectation(evaluate_integrand, REAL_LINE, self._features).integrate_all() / self._get_total(
            ctx.prec
        )
