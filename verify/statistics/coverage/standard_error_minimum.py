"""Bounds on the miss probability over ranges of tau for a random a2, where it is analytic in log(tau)."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import numpy as np
from flint import arb, arb_poly, fmpq, fmpz_poly

from verify.mathematics.arithmetic.balls import HALF, INFINITY, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.intervals import INTERVALS, RealInterval
from verify.mathematics.precision import GUARD_BITS, arb_precision
from verify.statistics.coverage import general
from verify.statistics.coverage.branch_and_bound import RangeBound
from verify.statistics.coverage.breakpoints import choose_midpoint, find_breakpoints
from verify.statistics.coverage.budget import BUDGET, BudgetExhaustedError
from verify.statistics.coverage.multiprecision import estimate_coverage
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.coverage.standard_error import integrate_coverage
from verify.statistics.coverage.student import enclose_student_coverage

_MAX_DEGREE = 32
_COARSE_BITS = 38  # of absolute accuracy, which suffice for the default tolerance; doubles reach them
_COARSE_ERROR = arb((1, 6 - _COARSE_BITS))  # of an interpolant through such values
_COARSE_COST = 60  # of one quadrature, in splits of a cell
_NESTED_COST = 2000  # of one nested quadrature in Arb
_MAX_TAU = 1e9  # for quadrature in doubles
_MAX_VARIATION = 1024  # times the error of an interpolant, on a range where a finer one may replace it


@dataclass(frozen=True)
class Interpolant:
    """The miss probability is within `error` of `polynomial` at (log(tau) - `centre`) / `radius`."""

    polynomial: arb_poly
    centre: arb
    radius: arb
    error: arb

    def enclose_point(self, tau: arb) -> arb:
        return self.polynomial((tau.log() - self.centre) / self.radius) + arb(0, self.error)

    def bound_range(self, low: arb, high: arb) -> arb:
        """Bound the miss probability by the Taylor coefficients about the middle of the range."""
        start, stop = ((tau.log() - self.centre) / self.radius for tau in (low, high))
        constant, *others = self.polynomial(arb_poly([(start + stop) / 2, (stop - start) / 2])).coeffs() or [
            ZERO
        ]
        return (constant + sum(map(abs, others), self.error)).upper()


class StandardErrorMissEvaluator:
    """A MissEvaluator whose state is a Chebyshev interpolant. It is rigorous if its quadrature is."""

    def __init__(self, problem: CoverageProblem, tolerance: arb) -> None:
        standard_error = problem.family.standard_error
        assert standard_error is not None
        self.problem = problem
        self.tolerance = tolerance
        self.df = to_arb(standard_error.df)
        self.shift = to_arb(standard_error.shift)
        self.root_size = to_arb(standard_error.size).sqrt()
        self.split_count = 0
        if not problem.is_named_student:
            self.endpoints = problem.build_endpoints()
            self._check_spending_range()

    def _check_spending_range(self) -> None:
        """Raise InputError for a case outside [0, alpha], even if it lies where no quadrature is needed."""
        problem = self.problem
        points = find_breakpoints(problem.family.pivot, problem.spending, problem.alpha).points
        if not problem.spending.is_named and (points := tuple(t for t in points if abs(t) < 1e12)):
            edges = (points[0] - 1, *points, points[-1] + 1)
            self.endpoints(np.array([choose_midpoint(low, high) for low, high in pairwise(edges)]))

    def enclose_point(self, tau: arb) -> arb:
        if tau.is_zero():  # t is then -Z, whatever a2 is
            return ONE - general.enclose_coverage(self.problem, Fraction(0))
        if tau > _MAX_TAU:
            return self._enclose_by_pivot(tau, tau).to_ball()
        return self._integrate_miss(tau, tau, _COARSE_BITS)

    def bound_range(
        self, low: arb, split_point: arb, high: arb, state: Interpolant | None, threshold: arb
    ) -> RangeBound[Interpolant | None]:
        bound = ONE if state else self._enclose_by_pivot(low, high).high.min(ONE)
        # Changing tau changes the distribution of the data by at most this in total variation.
        distance = (high - low) * self.root_size / (2 * arb.pi()).sqrt()
        if bound > threshold and state is None and distance < threshold:
            bound = bound.min(self._integrate_miss(low, high, _COARSE_BITS) + distance).upper()
        if bound <= threshold or low.is_zero() or not high.is_finite():
            return RangeBound(bound, None, None)
        if state is not None and (bound := state.bound_range(low, high)) <= threshold:
            return RangeBound(bound, None, state)
        value = state.enclose_point(split_point) if state else self.enclose_point(split_point)
        if state is None:
            state = self._fit_interpolant(low, high, ((threshold - value).lower() / 8).max(_COARSE_ERROR))
        elif not value <= threshold and state.error > self.tolerance / 4:  # splitting alone cannot succeed
            if state.error > 2 * _COARSE_ERROR:
                state = self._fit_interpolant(low, high, _COARSE_ERROR) or state
            elif bound - value < _MAX_VARIATION * state.error:
                error = (state.error * state.error).max(self.tolerance / 8)
                state = self._fit_interpolant(low, high, error) or state
        if state is None:
            return RangeBound(bound, value, None)
        return RangeBound(min(bound, state.bound_range(low, high)), state.enclose_point(split_point), state)

    def _integrate_miss(self, low: arb, high: arb, bits: int) -> arb:
        """Enclose the miss probability to about `bits` if `low` = `high`.

        Otherwise, the upper end bounds the probability at `low` of missing any tau up to `high`.
        """
        problem = self.problem
        if not problem.is_named_student and bits <= _COARSE_BITS:
            self.split_count += _COARSE_COST
            value, error = integrate_coverage(problem, self.endpoints, float(low), float(high), 1e-11)
            return 1 - arb(value, error + 1e-15)
        try:
            if problem.is_named_student:
                self.split_count += _COARSE_COST * (bits // _COARSE_BITS) ** 2
                with arb_precision(bits + GUARD_BITS):
                    coverage = enclose_student_coverage(problem, low, high, BUDGET)
            else:
                self.split_count += _NESTED_COST * (bits // _COARSE_BITS) ** 2
                with arb_precision(bits + GUARD_BITS):
                    coverage = estimate_coverage(problem, low, BUDGET)
        except BudgetExhaustedError as exhausted:
            coverage = exhausted.enclosure
        return ONE - coverage

    def _enclose_by_pivot(self, low: arb, high: arb) -> RealInterval:
        """Bound the masses outside both endpoints over all probable t, as G(Z) is uniform at every tau."""
        problem = self.problem
        tail_mass = (self.tolerance / 256).lower()  # of the normal estimate and of S, at each end
        deviation = (-2 * tail_mass.log()).sqrt()
        # Chernoff's bound on either tail of S beyond s is exp(df (log(s) - s^2 / 2 + 1 / 2)).
        min_s = (tail_mass.log() / self.df - HALF).exp().max(1 - deviation / self.df.sqrt())
        scale = RealInterval(min_s, 1 + deviation / self.df.sqrt())
        offset = RealInterval(
            -self.shift - deviation / self.root_size, -self.shift + deviation / self.root_size
        )
        t = (RealInterval(low, high) + offset) / scale
        cdf = problem.family.pivot.ball_functions.cdf
        one = RealInterval(ONE)
        p = (
            RealInterval(cdf(-t.high) if t.high < INFINITY else ZERO, cdf(-t.low))
            .max(RealInterval(ZERO))
            .min(one)
        )
        alpha = RealInterval(to_arb(problem.alpha))
        if problem.spending.formula is None:  # hpd misses only where the denser mass exceeds (1 - alpha) q
            return RealInterval(ZERO, (alpha + p).high + 4 * tail_mass)
        below = above = None
        for case in problem.spending.cases:
            condition, amounts = case.get_functions(INTERVALS)
            if condition(alpha, p, one - p, t) is not False:
                spent, rest = (
                    amount.widen_undefined().max(RealInterval(ZERO)).min(alpha)
                    for amount in amounts(alpha, p, one - p, t)
                )
                case_above = spent * (one - p)
                case_below = rest if rest.high.is_zero() else rest * (one - p) + RealInterval(ZERO, p.high)
                above = case_above.hull(above or case_above)
                below = case_below.hull(below or case_below)
        assert below is not None
        assert above is not None
        return below + above + RealInterval(arb(0, (4 * tail_mass).upper()))

    def _fit_interpolant(self, low: arb, high: arb, max_error: arb) -> Interpolant | None:
        """Interpolate at Chebyshev points, or return None if `max_error` needs too high a degree."""
        centre = ((high * low).log() / 2).mid()
        radius = (high.log() - centre).max(centre - low.log()).upper()
        degree, error = self._choose_degree(radius, max_error / 2)
        if degree > _MAX_DEGREE:
            return None
        is_coarse = max_error >= _COARSE_ERROR
        bits = _COARSE_BITS if is_coarse else 8 * math.ceil(1 - float(max_error.log()) / math.log(256))
        cosines = [arb.cos_pi_fmpq(fmpq(index, degree)) for index in range(2 * degree)]
        taus = [(centre + radius * cosine).exp() for cosine in cosines[: degree + 1]]
        values = [self._integrate_miss(tau, tau, bits) for tau in taus]
        lebesgue_constant = 1 + 2 / arb.pi() * arb(degree + 1).log()
        error += lebesgue_constant * max(value.rad() for value in values)
        if not error.is_finite():
            return None
        weights = [value.mid() / (1 + (index in (0, degree))) for index, value in enumerate(values)]
        polynomial = arb_poly()
        for order in range(degree + 1):
            total = sum(
                weight * cosines[index * order % (2 * degree)] for index, weight in enumerate(weights)
            )
            polynomial += _get_chebyshev_polynomial(order) * (total * (1 + (0 < order < degree)) / degree)
        return Interpolant(polynomial, centre, radius, error.upper())

    def _choose_degree(self, radius: arb, max_error: arb) -> tuple[int, arb]:
        """Return a degree, and the error of interpolation on a range of log(tau) of half-width `radius`.

        The interval covers when (a1 / tau - 1, a2 / tau) lies in a set that does not depend on tau, and that
        pair is a scale family in tau. At log(tau) + iy, the modulus of its density integrates to
        M = cos(2y)^(-(df + 1) / 2) exp(size shift^2 sin(y)^2 / (2 cos(2y))), so |C - 1/2| <= M / 2 for any
        spending function. On the Bernstein ellipse of parameter rho, the error is then at most
        2 M rho^-degree / (rho - 1) (Trefethen, Approximation Theory and Approximation Practice, Theorem 8.2).
        """
        candidates = []
        for y in (arb(0.76) * arb(0.75) ** index for index in range(28)):
            cosine = (2 * y).cos()
            log_modulus = (
                (self.root_size * self.shift * y.sin()) ** 2 / (2 * cosine) if self.shift != 0 else ZERO
            )
            log_modulus -= (self.df + 1) / 2 * cosine.log()
            log_rho = (y / radius).asinh()
            log_scale = log_modulus + (2 / log_rho.expm1()).log()
            degree = max(2, math.ceil(float((log_scale - max_error.log()) / log_rho)))
            candidates.append((degree, (log_scale - degree * log_rho).exp().upper()))
        return min(candidates)


@lru_cache(maxsize=_MAX_DEGREE + 1)
def _get_chebyshev_polynomial(order: int) -> arb_poly:
    return arb_poly(fmpz_poly.chebyshev_t(order))
