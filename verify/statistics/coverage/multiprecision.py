"""Expected lengths, and coverage for a random a2, to any digits by quadrature with an error estimate."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from flint import arb, ctx

from verify import formulas
from verify.mathematics.arithmetic.balls import BALLS, HALF, INFINITY, ONE, ZERO, to_arb
from verify.mathematics.precision import GUARD_BITS, InsufficientPrecisionError, arb_precision
from verify.mathematics.quadrature.tanh_sinh import Integrand, integrate_tanh_sinh
from verify.models.families import StandardError
from verify.statistics.coverage.breakpoints import find_breakpoints
from verify.statistics.coverage.budget import BudgetExhaustedError, scale_budget
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.intervals.endpoints import enclose_endpoints

type _Piece = tuple[Integrand, arb, arb]

_EVALUATIONS_PER_UNIT = 3  # of the budget
_MAX_RECURRENCE_ORDER = 1000
_PRECISION_FACTORS = (1, 2, 4, 16, 64)  # of the working precision, for a node far in a tail
_SCAN_MASSES = 10.0 ** -np.array([0.3, 0.6, 1, 1.5, 2, 3, 4, 6, 9, 13, 20])  # of each tail, to find knots


def estimate_coverage(problem: CoverageProblem, tau: arb, budget: int) -> arb:
    """Estimate the coverage for a random a2. Given t, it is the event tau / u <= S <= tau / l."""

    def compute_limits(t: arb) -> tuple[arb, arb, arb]:
        lower, upper = _compute_endpoints(problem, lambda: _to_fraction(t))
        return ONE, tau / upper if upper.is_finite() else ZERO, tau / lower if lower > 0 else INFINITY

    return _integrate_pieces(list(_split_over_t(problem, tau, 0, compute_limits)), budget)


def estimate_length(problem: CoverageProblem, tau: Fraction, budget: int) -> arb:
    """Estimate the expected length at `tau`, which must be finite."""

    def compute_length(get_t: Callable[[], Fraction]) -> arb:
        lower, upper = _compute_endpoints(problem, get_t)
        return upper - lower

    if problem.family.standard_error:
        pieces = _split_over_t(
            problem, to_arb(tau), 1, lambda t: (compute_length(lambda: _to_fraction(t)), ZERO, INFINITY)
        )
        return _integrate_pieces(list(pieces), budget)
    functions = problem.family.pivot.ball_functions

    def compute_t(quantile: Integrand, mass: arb) -> Fraction:
        z = quantile(mass)
        if not (z.is_finite() and z < functions.enclose_support()[1]):
            raise InsufficientPrecisionError("a node is too near the edge of the support")
        return tau - _to_fraction(z)

    def compute_integrand(quantile: Integrand, mass: arb) -> arb:
        return compute_length(partial(compute_t, quantile, mass))

    # The variable is the mass of each tail of Z, so that the infinite end, and any singularity, is at 0.
    points = [to_arb(tau) - knot for knot in _find_knots(problem, ctx.prec)]
    points += map(to_arb, problem.family.pivot.kinks)
    halves: list[_Piece] = []
    for quantile, tail in ((functions.ppf, functions.cdf), (functions.isf, functions.sf)):
        masses = sorted(mass.mid() for mass in map(tail, points) if 0 < mass < HALF)
        halves += [(partial(compute_integrand, quantile), *ends) for ends in pairwise([ZERO, *masses, HALF])]
    return _integrate_pieces(halves, budget)


def _get_tolerance() -> arb:
    return arb((1, GUARD_BITS - 4 - ctx.prec))


def _integrate_pieces(pieces: list[_Piece], budget: int) -> arb:
    evaluation_count = scale_budget(_EVALUATIONS_PER_UNIT * budget)
    value, converged = integrate_tanh_sinh(pieces, _get_tolerance(), evaluation_count)
    if not converged:
        raise BudgetExhaustedError(value)
    return value


def _to_fraction(ball: arb) -> Fraction:
    mantissa, exponent = ball.mid().man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _compute_endpoints(problem: CoverageProblem, get_t: Callable[[], Fraction]) -> tuple[arb, arb]:
    """Return l and u for a2 = 1, at a precision that makes u - l accurate. `get_t` runs at that precision."""
    tolerance = _get_tolerance() / 16
    for factor in _PRECISION_FACTORS:
        with arb_precision(factor * ctx.prec), suppress(InsufficientPrecisionError):
            lower, upper = enclose_endpoints(
                problem.family.pivot, problem.spending, problem.alpha, get_t(), Fraction(1), problem.tau_max
            )
            if upper == INFINITY or lower.rad() + upper.rad() < tolerance * (upper - lower):
                return lower.mid(), upper.mid()
    raise InsufficientPrecisionError("an interval far in a tail could not be computed")


@lru_cache(maxsize=16)
def _find_knots(problem: CoverageProblem, bits: int) -> list[arb]:
    """Return the values of t at which l or u is not analytic, or varies quickly. `bits` is the precision.

    A knot that this misses slows the quadrature, which then bisects around it.
    """
    pivot = problem.family.pivot
    spending = problem.spending
    kinks = [to_arb(kink) for kink in (*pivot.support, *pivot.kinks) if kink.is_finite]
    needs_endpoints = bool(kinks) or spending.formula is None or problem.tau_max is not None
    if spending.is_named and not needs_endpoints:
        threshold = BALLS.evaluate(formulas.threshold, {formulas.alpha: to_arb(problem.alpha)})
        return [-pivot.ball_functions.ppf(threshold).mid()]

    def classify_point(t: arb) -> list[bool]:
        """Return conditions whose values change at each knot."""
        conditions = []
        if not spending.is_named:
            values = (to_arb(problem.alpha), *pivot.ball_functions.compute_tails(-t), t)
            conditions = [bool(case.get_functions(BALLS)[0](*values)) for case in spending.cases]
        if needs_endpoints:
            lower, upper = _compute_endpoints(problem, lambda: _to_fraction(t))
            margin = _get_tolerance() * (abs(t) + upper.min(abs(t) + 1))
            conditions += [lower > 0, problem.tau_max is not None and upper < to_arb(problem.tau_max)]
            for z in (-t, lower - t, upper - t):
                conditions += [abs(z - kink) < margin for kink in kinks] + [
                    z > kink + margin for kink in kinks
                ]
        return conditions

    doubles = pivot.double_functions
    breakpoints = [t for t in find_breakpoints(pivot, spending, problem.alpha).points if abs(t) < 1e15]
    with np.errstate(all="ignore"):
        grid = -np.concatenate([doubles.ppf(_SCAN_MASSES), doubles.isf(_SCAN_MASSES)])
    grid = np.concatenate([grid, grid + float(problem.tau_max or 0), [-float(kink) for kink in kinks]])
    grid = np.append(grid, breakpoints)
    grid = np.unique([grid - 1e-13 * (1 + abs(grid)), grid + 1e-13 * (1 + abs(grid))])
    points = [
        (arb(t), classify_point(arb(t)))
        for t in grid[np.isfinite(grid) & (grid > -doubles.support_bounds[1])]
    ]
    knots = [] if spending.is_named else [arb(t) for t in breakpoints]
    stack = list(pairwise(points))
    while stack:
        (low, low_class), (high, high_class) = stack.pop()
        if low_class != high_class:
            midpoint = ((low + high) * HALF).mid()
            if high - low < _get_tolerance() * (1 + abs(midpoint)) / 256:
                knots = [knot for knot in knots if abs(knot - midpoint) > 1e-14 * (1 + abs(knot))] + [
                    midpoint
                ]
            else:
                middle = midpoint, classify_point(midpoint)
                stack += [((low, low_class), middle), (middle, (high, high_class))]
    return sorted(knots)


def _split_over_t(
    problem: CoverageProblem, tau: arb, power: int, compute_limits: Callable[[arb], tuple[arb, arb, arb]]
) -> Iterator[_Piece]:
    """Yield the pieces of the mean of weight(t) S^`power`, over min_s(t) <= S <= max_s(t).

    `compute_limits` returns the weight, min_s and max_s. The variable is asinh of the standardized t, or
    beyond the outermost knots, the exponential of minus its distance from them.
    """
    standard_error = problem.family.standard_error
    assert standard_error is not None
    centre = (tau - to_arb(standard_error.shift)).mid()
    width = (1 / to_arb(standard_error.size) + centre * centre / to_arb(2 * standard_error.df)).sqrt().mid()
    negligible = arb((1, -ctx.prec - 16))

    def compute_integrand(y: arb) -> arb:
        t = (centre + width * y.sinh()).mid()
        density = _JointDensity(standard_error, tau, t, power)
        jacobian = width * y.cosh()
        if (size := density.peak * jacobian * (1 + abs(t)) ** power) < negligible:
            return ZERO.union(size)  # the endpoints are slow to compute in the tails
        weight, min_s, max_s = compute_limits(t)
        return weight * jacobian * density.integrate_range(min_s, max_s)

    knots = [((knot - centre) / width).asinh().mid() for knot in _find_knots(problem, ctx.prec)]
    knots = sorted([*knots, arb(-2), arb(2)])
    yield from ((compute_integrand, low, high) for low, high in pairwise(knots))
    yield (lambda v: compute_integrand(knots[0] + v.log()) / v), ZERO, ONE
    yield (lambda v: compute_integrand(knots[-1] - v.log()) / v), ZERO, ONE


class _JointDensity:
    """S^`power` times the joint density of `t` and S, as a function of S. It is log-concave."""

    def __init__(self, standard_error: StandardError, tau: arb, t: arb, power: int) -> None:
        df = to_arb(standard_error.df)
        root_size = to_arb(standard_error.size).sqrt()
        x = root_size * t
        delta = root_size * (tau - to_arb(standard_error.shift))
        self.exponent = df + power
        self.curvature = df + x * x
        centre = delta * x / self.curvature
        product = self.exponent / self.curvature
        root = (centre * centre + 4 * product).sqrt()
        self.mode = (centre + root) / 2 if centre > 0 else 2 * product / (root - centre)
        log_normalizer = (2 / arb.pi()).log() / 2 + df / 2 * (df / 2).log() - (df / 2).lgamma()
        score = x * self.mode - delta
        log_peak = self.exponent * self.mode.log() - (df * self.mode * self.mode + score * score) / 2
        self.peak = root_size * self.mode * (log_normalizer + log_peak).exp()  # per unit of S / mode

    def integrate_range(self, min_s: arb, max_s: arb) -> arb:
        """Integrate over v = S / mode, where the logarithm is exponent (log(v) - v + 1) - rate (v - 1)^2."""
        exponent = self.exponent.mid()
        rate = (self.curvature * self.mode * self.mode / 2).mid()
        depth = arb(0.7 * ctx.prec)
        left_radius = (depth / (rate + exponent / 2)).sqrt()
        right_radius = (depth / rate).sqrt().min(2 * depth / exponent + (2 * depth / exponent).sqrt())
        low = (min_s / self.mode).max(1 - left_radius).max((-depth / (exponent + 1) - 1).exp()).mid()
        high = (max_s / self.mode if max_s.is_finite() else INFINITY).min(1 + right_radius).mid()
        if not low < high:
            return ZERO
        if (order := exponent.unique_fmpz()) is not None and order <= _MAX_RECURRENCE_ORDER:
            moment = _enclose_normal_moment(int(order), rate, low, high)
            if moment.rad() < _get_tolerance() * moment / 4:
                return self.peak * moment

        def compute_integrand(v: arb) -> arb:
            offset = v - 1
            return (exponent * (v.log() - offset) - rate * offset * offset).exp()

        edges = [low, ONE, high] if low < 1 < high else [low, high]
        pieces = [(compute_integrand, start, stop) for start, stop in pairwise(edges)]
        return self.peak * integrate_tanh_sinh(pieces, _get_tolerance() / 4, 100 * ctx.prec)[0]


def _enclose_normal_moment(order: int, rate: arb, low: arb, high: arb) -> arb:
    """Enclose the integral of v^`order` exp(-`order` (v - 1) - `rate` (v - 1)^2), by parts. It may cancel."""
    with arb_precision(2 * ctx.prec + 2 * order):
        centre = 1 - order / (2 * rate)
        start, stop = (rate.sqrt() * (v - centre) for v in (low, high))
        previous = ZERO
        moment = (arb.pi() / rate).sqrt() * (start.erfc() - stop.erfc()) / 2
        low_term, high_term = (-start * start).exp(), (-stop * stop).exp()
        for index in range(order):
            previous, moment = (
                moment,
                centre * moment + (index * previous + low_term - high_term) / (2 * rate),
            )
            low_term *= low
            high_term *= high
        return moment * (order * order / (4 * rate)).exp()
