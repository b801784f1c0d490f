"""The miss probability for a named spending function, where the number of roots is known in advance.

Log-concavity makes g(z) / g(z - tau) decrease in z, so w = G(z) is a concave function of p = G(z - tau).
Each miss condition compares w with a line in p that starts above that curve or ends on it, so it holds on
a half-line of z, whose endpoint is one certified root.

A Student or Cauchy pivot is not log-concave, and only the one-sided condition differs. An admissible spending
function misses below only where w < 1/2, and there g(z) > g(z - tau); its two-sided level above does not
decrease in p. So each has one root. The one-sided condition is F(z) = alpha sf(z - tau) - sf(z) > 0, and F'
has the sign of the quadratic df + (z - tau)^2 - k (df + z^2), where k = alpha^(2 / (df + 1)) < 1. So F rises
from alpha - 1 to a maximum, falls to a minimum, and rises to 0. It is positive nowhere, or between a near
root and a far root, which the maximum separates.
"""

from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import sympy
from flint import arb, ctx

from verify import formulas
from verify.mathematics.arithmetic.balls import BALLS, HALF, INFINITY, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.compiler import Function
from verify.mathematics.arithmetic.intervals import UNDEFINED, RealInterval
from verify.mathematics.roots import interval_newton
from verify.mathematics.roots.bracketing import BallFunction, choose_split_point
from verify.mathematics.roots.secant import estimate_root_by_secant
from verify.statistics.coverage.branch_and_bound import RangeBound, compute_lipschitz_bound
from verify.statistics.coverage.densities import DensityRange, MantissaExponent
from verify.statistics.coverage.events import get_named_levels
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.intervals.spending import SpendingFunction

type _TailName = Literal["cdf", "sf"]
type _Bracket = tuple[arb, arb]

_WHOLE_LINE = (-INFINITY, INFINITY)


class _MissBoundary(NamedTuple):
    """A miss condition, whose boundary is the root of tail(z) = intercept + slope * shifted_tail(z - tau)."""

    is_left: bool  # whether the condition holds to the left of the root
    tail: _TailName
    shifted_tail: _TailName
    coefficients: Function  # of alpha: the intercept and the slope
    is_far: bool = False  # the far root of the one-sided condition, beyond which tau is covered again


class _Root(NamedTuple):
    """The mass of the half-line that a boundary cuts off, and the root `z` if it was isolated."""

    mass: arb
    z: arb | None = None


def _build_boundary(level: sympy.Expr, is_left: bool) -> _MissBoundary:
    at_zero, at_one = (sympy.cancel(level.subs(formulas.p, value)) for value in (0, 1))
    tail: _TailName
    shifted_tail: _TailName
    if at_one == int(is_left):  # it meets the curve at w = p = 1, where only survival functions are accurate
        tail = shifted_tail = "sf"
        coefficients = sympy.Tuple(0, 1 - at_zero if is_left else at_zero)
    else:
        tail = "cdf" if is_left else "sf"
        shifted_tail = "cdf"
        coefficients = sympy.Tuple(at_zero, sympy.cancel(at_one - at_zero))
    return _MissBoundary(is_left, tail, shifted_tail, BALLS.compile(coefficients, [formulas.alpha]))


@lru_cache(maxsize=16)
def _build_boundaries(spending: SpendingFunction) -> list[_MissBoundary]:
    below, above = get_named_levels(spending)
    left_boundaries = [_build_boundary(level, is_left=True) for level in below]
    return left_boundaries + [_build_boundary(level, is_left=False) for level in above]


@lru_cache(maxsize=64)
def _evaluate_coefficients(
    spending: SpendingFunction, alpha: Fraction, precision: int
) -> dict[Function, tuple[arb, ...]]:
    """Return each boundary's intercept and slope. `precision` is the current one, as a cache key."""
    functions = (boundary.coefficients for boundary in _build_boundaries(spending))
    return {function: tuple(map(arb, function(to_arb(alpha)))) for function in functions}


def _invert_range(values: RealInterval) -> RealInterval:
    return RealInterval(ONE / values.high, ONE / values.low) if values.sign() else UNDEFINED


class ConcaveMissEvaluator:
    """A MissEvaluator without cells or state.

    The interval misses where a left condition holds, or where all the right conditions do.
    """

    split_count = 0

    def __init__(self, problem: CoverageProblem) -> None:
        pivot = problem.family.pivot
        self.balls = pivot.ball_functions
        self.doubles = pivot.double_functions
        self.densities = DensityRange(pivot)
        boundaries = _build_boundaries(problem.spending)
        self.left = [boundary for boundary in boundaries if boundary.is_left]
        self.right = [boundary for boundary in boundaries if not boundary.is_left]  # the one-sided first
        self.student_df = problem.student_df
        self.far = [self.right[0]._replace(is_far=True)] if self.student_df else []
        self.coefficients = _evaluate_coefficients(problem.spending, problem.alpha, ctx.prec)
        self.estimates: dict[_MissBoundary, arb] = {}  # of the next root; each is used once
        self.root_cache: dict[tuple[_MissBoundary, tuple[MantissaExponent, bool] | None], _Root] = {}

    def enclose_point(self, tau: arb) -> arb:
        right_mass = ONE
        for boundary in self._list_right_boundaries(tau):
            right_mass = right_mass.min(self._get_root(boundary, tau).mass)
        for boundary in self.far:
            right_mass = (right_mass - self._get_root(boundary, tau).mass).max(ZERO)
        return sum((self._get_root(boundary, tau).mass for boundary in self.left), right_mass)

    def bound_range(
        self, low: arb, split_point: arb, high: arb, state: None, threshold: arb
    ) -> RangeBound[None]:
        def bound_mass(boundary: _MissBoundary) -> arb:  # each is monotone in tau
            return self._get_root(boundary, low).mass.max(self._get_root(boundary, high).mass).upper()

        # Any one right condition gives an upper bound. The set between the two roots grows with tau.
        candidates = self._list_right_boundaries(low)
        right = min(candidates, key=bound_mass)
        far_mass = sum((self._get_root(boundary, high).mass for boundary in self.far), ZERO)
        bound = sum(map(bound_mass, self.left), (bound_mass(right) - far_mass).max(ZERO)).min(ONE).upper()
        if bound > threshold and low > 0 and high.is_finite():
            for boundary in candidates:
                smooth_bound = self._bound_by_slope(boundary, low, high)
                bound = smooth_bound if smooth_bound < bound else bound
        if bound <= threshold:
            return RangeBound(bound, None, None)
        if high - low < low / 8:  # the roots at the ends then give estimates, which saves a search in doubles
            for boundary in (*self.left, *candidates, *self.far):
                start, stop = self._get_root(boundary, low).z, self._get_root(boundary, high).z
                if start is not None and stop is not None:
                    self.estimates[boundary] = (start + stop) * HALF
        return RangeBound(bound, self.enclose_point(split_point), None)

    def _bound_by_slope(self, right: _MissBoundary, low: arb, high: arb) -> arb:
        """Bound the miss probability by the mean value theorem, which converges quadratically, or NaN."""
        slope = RealInterval(ZERO)
        low_value = high_value = ZERO
        for boundary in (*self.left, right, *self.far):
            start, stop = self._get_root(boundary, low), self._get_root(boundary, high)
            derivative = self._enclose_cdf_derivative(boundary, start, stop, low, high)
            slope += derivative if boundary.is_left or boundary.is_far else -derivative
            low_value += -start.mass if boundary.is_far else start.mass
            high_value += -stop.mass if boundary.is_far else stop.mass
        # The difference of two masses is that of a set only if the far root stays right of the other.
        is_ordered = right is self.right[0] or all(
            self._get_root(right, tau).mass > self._get_root(far, low).mass
            for far in self.far
            for tau in (low, high)
        )
        if not (slope.is_defined and is_ordered):
            return arb.nan()
        return compute_lipschitz_bound(high - low, low_value, high_value, slope).upper()

    def _enclose_cdf_derivative(
        self, boundary: _MissBoundary, start: _Root, stop: _Root, low: arb, high: arb
    ) -> RealInterval:
        """Enclose d G(root) / d tau. The root, and its distance from tau, are monotone in tau."""
        slope = self.coefficients[boundary.coefficients][1]
        if slope.is_zero():
            return RealInterval(ZERO)
        if start.z is None or stop.z is None:
            return UNDEFINED
        density = self.densities.enclose_range(RealInterval(start.z.min(stop.z), start.z.max(stop.z)))
        first, last = start.z - low, stop.z - high
        shifted = self.densities.enclose_range(RealInterval(first.min(last), first.max(last)))
        shifted *= RealInterval(slope if boundary.tail == boundary.shifted_tail else -slope)
        if shifted.sign():  # each density occurs once, so this form is the tighter
            return _invert_range(_invert_range(density) - _invert_range(shifted))
        return density * shifted / (shifted - density)

    def _list_right_boundaries(self, tau: arb) -> list[_MissBoundary]:
        *others, last = self.right  # for a large tau, `last` implies the other right conditions
        return [*(other for other in others if not self._implies_condition(last, other, tau)), last]

    def _implies_condition(self, premise: _MissBoundary, conclusion: _MissBoundary, tau: arb) -> bool:
        """For two right conditions: whether `conclusion` holds at the root of `premise`."""
        intercept, slope = self.coefficients[premise.coefficients]
        mass = self._get_root(premise, tau).mass
        shifted_mass = (mass - intercept) / slope
        if premise.shifted_tail != conclusion.shifted_tail:
            shifted_mass = ONE - shifted_mass
        intercept, slope = self.coefficients[conclusion.coefficients]
        return mass < intercept + slope * shifted_mass

    def _get_root(self, boundary: _MissBoundary, tau: arb) -> _Root:
        key = boundary, (tau.mid().man_exp(), tau.is_exact()) if tau.is_finite() else None
        if key not in self.root_cache:
            intercept, slope = self.coefficients[boundary.coefficients]
            if not tau.is_finite() or slope.is_zero():
                limit = intercept + slope if boundary.shifted_tail == "sf" else intercept
                root = _Root(ZERO if boundary.is_far else limit)
            elif self.student_df and boundary.shifted_tail == "sf":
                root = self._enclose_student_root(boundary, slope, tau)
            else:
                root = self._enclose_root(boundary, tau, _WHOLE_LINE)
            is_complement = boundary.is_left != (boundary.tail == "cdf")
            self.root_cache[key] = _Root(ONE - root.mass, root.z) if is_complement else root
        return self.root_cache[key]

    def _enclose_student_root(self, boundary: _MissBoundary, alpha: arb, tau: arb) -> _Root:
        """Enclose a root of the one-sided condition. Where it never holds, both masses are 0."""
        assert self.student_df is not None
        df = to_arb(self.student_df)
        gap = -(alpha.log() * 2 / (df + 1)).expm1()  # 1 - k
        discriminant = (1 - gap) * tau * tau - gap * gap * df
        if tau.is_zero() or discriminant < 0:
            return _Root(ZERO)
        far_point = (tau + discriminant.nonnegative_part().sqrt()) / gap
        peak = (tau * tau + gap * df) / (gap * far_point)
        if alpha * self.balls.sf(peak - tau) < self.balls.sf(peak):
            return _Root(ZERO)
        peak = peak.mid()
        if not alpha * self.balls.sf(peak - tau) > self.balls.sf(peak):
            return _Root(ZERO.union(ONE))
        return self._enclose_root(
            boundary, tau, (peak, far_point.upper()) if boundary.is_far else (-INFINITY, peak)
        )

    def _enclose_root(self, boundary: _MissBoundary, tau: arb, bracket: _Bracket) -> _Root:
        """Enclose the only root inside `bracket`, and `boundary.tail` there."""
        intercept, slope = self.coefficients[boundary.coefficients]
        tail = getattr(self.balls, boundary.tail)
        shifted_tail = getattr(self.balls, boundary.shifted_tail)
        density = self.balls.pdf
        is_cdf = boundary.tail == "cdf"
        signed_slope = slope if boundary.tail == boundary.shifted_tail else -slope
        last_point = last_mass = ZERO

        def compute_residual(z: arb) -> arb:  # negative left of the root, positive right of it
            nonlocal last_point, last_mass
            last_point = z
            last_mass = tail(z)
            residual = last_mass - intercept - slope * shifted_tail(z - tau)
            return residual if is_cdf or boundary.is_far else -residual

        def compute_derivative(z: arb) -> arb:
            derivative = density(z) - signed_slope * density(z - tau)
            return -derivative if boundary.is_far else derivative

        if (estimate := self.estimates.pop(boundary, None)) is None:
            start = float(bracket[1]) if boundary.is_far else None
            estimate = arb(self._estimate_root(boundary, float(intercept), float(slope), float(tau), start))
        if estimate.is_finite():
            root = interval_newton.refine_root(compute_residual, compute_derivative, estimate)
            if root is not None and bracket[0] < root < bracket[1]:
                # `last_point` is near the root, so the mean value theorem saves an evaluation of `tail`.
                increment = density(root.union(last_point)) * (root - last_point)
                mass = last_mass + increment if is_cdf else last_mass - increment
                if 0 < mass < 1:  # a root at the upper edge of the support is the curve's end, not a crossing
                    return _Root(mass, root)
        return self._enclose_root_by_bisection(tail, is_cdf, compute_residual, compute_derivative, bracket)

    def _enclose_root_by_bisection(
        self,
        tail: BallFunction,
        is_cdf: bool,
        residual: BallFunction,
        derivative: BallFunction,
        bracket: _Bracket,
    ) -> _Root:
        """The fallback for a root that doubles cannot locate, or beyond which the mass is negligible."""
        low, high = left, right = bracket  # `low` and `high` move only on a proved sign
        min_mass = arb((1, 8 - ctx.prec))
        if not right.is_finite() and residual(right := self.balls.isf(min_mass).lower()) < 0:
            return _Root(tail(right).union(ONE if is_cdf else ZERO))
        if not left.is_finite() and residual(left := self.balls.ppf(min_mass).upper()) > 0:
            return _Root(tail(left).union(ZERO if is_cdf else ONE))
        for step in range(2 * ctx.prec):
            midpoint = choose_split_point(left, right) if self.student_df else ((left + right) * HALF).mid()
            if step % 16 == 15:
                root = interval_newton.refine_root(residual, derivative, midpoint, ctx.prec)
                if root is not None and left < root < right:
                    return _Root(tail(root), root)
            value = residual(midpoint)
            if value < 0:
                low = left = midpoint
            elif value > 0:
                high = right = midpoint
            else:  # `value` contains 0, so contract both sides towards `midpoint`
                left, right = ((left + midpoint) * HALF).mid(), ((midpoint + right) * HALF).mid()
                if residual(left) < 0:
                    low = left
                if residual(right) > 0:
                    high = right
        return _Root(tail(low).union(tail(high)))

    def _estimate_root(
        self, boundary: _MissBoundary, intercept: float, slope: float, tau: float, start: float | None
    ) -> float:
        """Apply the secant method in doubles to the log ratio of the two sides; NaN on failure."""
        tail = getattr(self.doubles, boundary.tail)
        shifted_tail = getattr(self.doubles, boundary.shifted_tail)
        quantile = self.doubles.ppf if boundary.tail == "cdf" else self.doubles.isf

        def compute_log_ratio(z: float) -> float:
            return np.log(tail(z) / (intercept + slope * shifted_tail(z - tau)))

        tolerance = 1e-9 if ctx.prec > 72 else 1e-5  # one Newton step then reaches the working precision
        with np.errstate(all="ignore"):
            if start is None:
                first = np.float64(quantile(np.float64(intercept or slope)))
                level = intercept + slope * shifted_tail(first - tau)
                value = np.log((intercept or slope) / level)
                second = np.float64(quantile(level))
            else:  # the far root, which the iteration approaches from above
                first = np.float64(start)
                value = compute_log_ratio(first)
                second = np.float64(tau + quantile(tail(first) / slope))
            return float(
                estimate_root_by_secant(compute_log_ratio, first, value, second, step_tolerance=tolerance)
            )
