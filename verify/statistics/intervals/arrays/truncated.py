"""Intervals in doubles for a pivot that is truncated at two bounds, and HPD intervals."""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy import special
lazy from scipy.optimize import brentq  # slow to import, and only hpd needs it
lazy from scipy.optimize.elementwise import find_root

from verify.mathematics.arithmetic.doubles import DOUBLES, evaluate_piecewise, round_to_double
from verify.mathematics.arithmetic.estimates import EPSILON
from verify.mathematics.numbers import Doubles, FloatArray
from verify.models.families import Family
from verify.statistics.intervals.arrays.direct import MIN_MAGNITUDE, TOLERANCE, ArrayResult, DirectEvaluator
from verify.statistics.intervals.spending import SpendingFunction
from verify.statistics.intervals.two_bounds import (
    BOUNDED_MASS_VARIABLES,
    BOUNDED_MASSES,
    EQUAL_TAILS,
    EQUAL_TAILS_VARIABLES,
)

_MIN_HPD_SIZE = 8  # for fewer elements, ball arithmetic is faster than a vectorised root search
_MAX_LOG_ODDS = 60.0  # of the division of alpha between the two tails
_LOG_ODDS_STEP = 0.01  # for a finite difference
_ONE_SIDED_MARGIN = 1e-9  # a smaller log density ratio does not determine that an end is on a bound
_compute_masses = DOUBLES.compile(BOUNDED_MASSES, BOUNDED_MASS_VARIABLES)
_compute_equal_tails = DOUBLES.compile(EQUAL_TAILS, EQUAL_TAILS_VARIABLES)


@dataclass(frozen=True)
class Truncation:
    """The range of Z, and the pivot's masses below it, above it and inside it (rows), with their errors."""

    bounds: FloatArray
    masses: FloatArray
    errors: FloatArray

    def select_elements(self, index: NDArray[np.intp]) -> Truncation:
        return Truncation(self.bounds[:, index], self.masses[:, index], self.errors[:, index])


class SpendingEstimate(NamedTuple):
    """s, alpha - s, and the errors that they add to the pivot's masses and to the ends in units of a2."""

    spent: FloatArray
    rest: FloatArray
    mass_error: FloatArray | float
    end_error: FloatArray | float = 0.0


class TruncatedEvaluator(DirectEvaluator):
    """Evaluates the endpoints for 0 <= tau <= `tau_max`."""

    def __init__(self, family: Family, spending: SpendingFunction, tau_max: Fraction | None) -> None:
        super().__init__(family, spending)
        self.tau_max = tau_max
        self.max_end = np.inf if tau_max is None else round_to_double(*tau_max.as_integer_ratio())

    def compute_endpoints(self, alpha: Doubles, a1: FloatArray, a2: Doubles) -> ArrayResult:
        if not self.is_applicable:
            return super().compute_endpoints(alpha, a1, a2)
        t = a1 / a2
        truncation = self.truncate_pivot(t, (self.max_end - a1) / a2)
        amounts = self.estimate_spending(np.broadcast_to(alpha, t.shape), truncation)
        z, errors = self.compute_end_quantiles(truncation, amounts)
        lower, upper = np.clip(a1 + a2 * z, 0, self.max_end)
        is_on_bound = np.array([amounts.rest == 0, amounts.spent == 0])
        is_on_bound &= z == np.array([-t, (self.max_end - a1) / a2])
        if self.spending.formula is not None:  # where s = alpha, l = 0 even outside the support
            is_on_bound[0] = amounts.rest == 0
        lower[is_on_bound[0]] = 0
        upper[is_on_bound[1]] = self.max_end
        error = errors.max(axis=0) + amounts.end_error + 2 * EPSILON * (np.abs(t) + self.offset)
        in_range = (truncation.masses[2] > MIN_MAGNITUDE) & (upper < np.inf) & (a2 > MIN_MAGNITUDE)
        return lower, upper, in_range & (a2 * error < TOLERANCE * upper)

    def truncate_pivot(self, t: FloatArray, z_max: FloatArray) -> Truncation:
        step = 2 * EPSILON * (np.abs(t) + self.offset)
        (p, q), (p_error, q_error) = self.estimate_tails(-t, step)
        if self.tau_max is None:
            tails = np.array([np.ones(t.size), np.zeros(t.size)])
            tail_errors = np.zeros(tails.shape)
        else:
            tails, tail_errors = self.estimate_tails(z_max, step + 2 * EPSILON * np.abs(z_max))
        below_max, p_max = tails
        below_error, p_max_error = tail_errors
        mass = np.where(p < p_max, below_max - p, q - p_max)
        mass_error = np.where(p < p_max, below_error + p_error, q_error + p_max_error)
        return Truncation(
            np.clip([-t, z_max], *self.functions.support_bounds),
            np.array([p, p_max, mass]),
            np.array([p_error, p_max_error, mass_error]),
        )

    def estimate_tails(self, z: FloatArray, step: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the cdf and the survival function at `z` (rows), and their errors if `z` errs by `step`."""
        tails = np.array([self.functions.cdf(z), self.functions.sf(z)])
        rounding_error: Doubles
        if self.functions.unbounded:
            rounding_error = self.functions.pdf(z) * step
        else:  # the density may have a pole or a jump within `step`
            left, right = (
                evaluate_piecewise(tails[0] > 0.5, self.functions.sf, self.functions.cdf, point)
                for point in (z - step, z + step)
            )
            rounding_error = np.abs(right - left)
        in_range = (np.abs(z) < self.max_z) | (self.has_light_tail & (z < 0))
        return tails, np.where(in_range, tails * self.estimate_relative_error(tails) + rounding_error, np.nan)

    def estimate_spending(self, alpha: FloatArray, truncation: Truncation) -> SpendingEstimate:
        p, p_max, mass = truncation.masses
        if self.spending.text != "equal-tails":  # a function of alpha alone
            spent, rest, spent_error, rest_error = (
                np.broadcast_to(values, alpha.shape)
                for values in self.evaluate_spending(alpha, p, mass, p, 0)
            )
            if self.spending.formula == 0:
                return SpendingEstimate(0 * alpha, alpha, 0.0)
            return SpendingEstimate(spent, rest, np.maximum(spent_error, rest_error) * mass)
        error = truncation.errors[0] + truncation.errors[1] + alpha * (truncation.errors[2] + EPSILON * mass)
        is_clipped = np.abs(p - p_max) > alpha * mass + 2 * error
        spent, rest = _compute_equal_tails(alpha, p, p_max, mass)
        return SpendingEstimate(spent, rest, np.where(is_clipped, 0, error))

    def compute_end_quantiles(
        self, truncation: Truncation, amounts: SpendingEstimate
    ) -> tuple[FloatArray, FloatArray]:
        """Return Z at l and at u (rows), and their error estimates."""
        masses = np.array(_compute_masses(*truncation.masses, amounts.spent, amounts.rest))
        errors = np.array(_compute_masses(*truncation.errors, amounts.spent, amounts.rest))
        below, above = masses[::2], masses[1::2]
        mass_errors = np.where(above < below, errors[1::2], errors[::2]) + amounts.mass_error
        # An end that is on a bound only within rounding error needs the error of its quantile.
        is_on_bound = np.array([amounts.rest == 0, amounts.spent == 0])
        is_free = ~is_on_bound | (amounts.mass_error != 0) & (self.spending.text == "equal-tails")
        z = truncation.bounds.copy()
        z_errors = np.zeros(z.shape)
        z[is_free], z_errors[is_free] = self.compute_quantile(
            below[is_free], above[is_free], mass_errors[is_free]
        )
        return np.where(is_on_bound, truncation.bounds, z), z_errors


class HpdEvaluator(TruncatedEvaluator):
    """Evaluates the HPD interval of a unimodal pivot, with one bound or two.

    The unknown is the log odds log((alpha - s) / s). The log of the density at l over that at u changes
    sign once as it increases, and the ends have equal densities unless one of them is on a bound.
    """

    def __init__(self, family: Family, spending: SpendingFunction, tau_max: Fraction | None) -> None:
        super().__init__(family, spending, tau_max)
        self.min_interpolation_size = min(self.min_interpolation_size, 2000)

    def locate_kink(self, alpha: Doubles) -> Doubles:
        def compare_densities(log_odds: float) -> float:
            lower = self.functions.ppf(special.expit(log_odds))
            upper = self.functions.isf(alpha * special.expit(-log_odds))
            return float(np.arctan(np.log(self.functions.pdf(lower) / self.functions.pdf(upper))))

        if self.is_applicable and compare_densities(-_MAX_LOG_ODDS) < 0 < compare_densities(10):
            root = brentq(compare_densities, -_MAX_LOG_ODDS, 10, xtol=1e-15, disp=False)
            return -self.functions.ppf(special.expit(root))
        return super().locate_kink(alpha)

    def compute_endpoints(self, alpha: Doubles, a1: FloatArray, a2: Doubles) -> ArrayResult:
        if a1.size < _MIN_HPD_SIZE:
            return np.zeros(a1.size), np.zeros(a1.size), np.zeros(a1.size, bool)
        return super().compute_endpoints(alpha, a1, a2)

    def estimate_spending(self, alpha: FloatArray, truncation: Truncation) -> SpendingEstimate:
        log_odds = np.full(alpha.size, np.nan)
        end_error = np.zeros(alpha.size)
        for sign in (-1, 1):
            log_ratio = self.compute_log_ratio(np.full(alpha.size, sign * np.inf), alpha, truncation)[0]
            log_odds[sign * log_ratio < -_ONE_SIDED_MARGIN] = sign * np.inf
        index = np.flatnonzero(np.isnan(log_odds) & (truncation.masses[2] > MIN_MAGNITUDE))
        if index.size:
            log_odds[index], end_error[index] = self.solve_log_odds(
                alpha[index], truncation.select_elements(index)
            )
        return _split_alpha(alpha, log_odds)._replace(end_error=end_error)

    def solve_log_odds(self, alpha: FloatArray, truncation: Truncation) -> tuple[FloatArray, FloatArray]:
        """Return the log odds at which the ends have equal densities, and the error that it adds to them."""

        def compute_residual(log_odds: FloatArray, level: FloatArray, *masses: FloatArray) -> FloatArray:
            tails = np.array(_compute_masses(*masses, *_split_alpha(level, log_odds)[:2]))
            below, above = tails[::2], tails[1::2]
            z = evaluate_piecewise(
                above < below, self.functions.isf, self.functions.ppf, np.minimum(below, above)
            )
            lower_density, upper_density = cast(FloatArray, self.functions.pdf(z))
            return np.clip(np.log(lower_density / upper_density), -1e3, 1e3)

        log_odds = find_root(
            compute_residual,
            (-_MAX_LOG_ODDS, _MAX_LOG_ODDS),
            args=(alpha, *truncation.masses),
            tolerances={"xatol": 1e-14, "fatol": 8 * EPSILON},
            maxiter=50,
        ).x
        residual, z, z_error = self.compute_log_ratio(log_odds, alpha, truncation)
        (before, z_before, _), (after, z_after, _) = (
            self.compute_log_ratio(log_odds + step, alpha, truncation)
            for step in (-_LOG_ODDS_STEP, _LOG_ODDS_STEP)
        )
        log_density = np.abs(np.log(cast(FloatArray, self.functions.pdf(z))[0]))
        noise = 2 * (self.tail_relative_error + 3 * EPSILON * log_density)
        # A residual moves the ends by at most `sensitivity` times itself. An error in one quantile
        # changes the residual, and so moves the other end by about as much.
        sensitivity = np.abs(z_after - z_before).max(axis=0) / np.minimum(after, -before) / 2
        error = sensitivity * (np.abs(residual) + noise) + z_error.max(axis=0)
        return log_odds, np.where(np.minimum(after, -before) > 1e3 * noise, error, np.nan)

    def compute_log_ratio(
        self, log_odds: FloatArray, alpha: FloatArray, truncation: Truncation
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the log of the density at l over that at u, then `compute_end_quantiles`."""
        z, errors = self.compute_end_quantiles(truncation, _split_alpha(alpha, log_odds))
        lower_density, upper_density = np.where(np.isinf(z), 0, self.functions.pdf(z))
        return np.log(lower_density / upper_density), z, errors


def _split_alpha(alpha: FloatArray, log_odds: FloatArray) -> SpendingEstimate:
    return SpendingEstimate(alpha * special.expit(-log_odds), alpha * special.expit(log_odds), 0.0)
