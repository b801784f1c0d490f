"""Certified coverage for `student` with a named spending function, by Gauss-Legendre quadrature in Arb.

Let a2 be S times its true value, and let E(t) = t + z(t) be an endpoint for a2 = 1. Given S, Z is normal with
standard deviation 1 / S, and the set E(t) < tau / S ends where S = tau / E(t). Summing over those ends gives

    P(E(t) < tau / S) = -integral of Phi(-z S) f(S) dS along the curve S = tau / E(t),

where f is the density of S. The coverage is that probability for l, less that for u.

The variable of integration is x, with t = sqrt(df) sinh(x) and z = sqrt(df) sinh(y). In each case of a named
spending function G(z) is affine in p = G(-t), with a slope b, so y' = -b (cosh(y) / cosh(x))^df. This
bounds the integrand on a complex disc, and the bound limits the error of quadrature.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, lru_cache
from math import ceil, log, log2
from typing import NamedTuple

import sympy
from flint import acb, arb, ctx

from verify import formulas
from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import BALLS, HALF, INFINITY, NAN, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.compiler import Function
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.models.distribution import Distribution
from verify.statistics.coverage.budget import SPARE_BITS, BudgetExhaustedError, scale_budget
from verify.statistics.coverage.integer_student import MAX_DF, IntegerStudent
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.intervals.spending import SpendingFunction

type _Panel = tuple[int, int]  # (index, exponent): offsets of x from index to index + 1, times 2**exponent

_NODES_PER_UNIT = 50  # of the budget
_NODES_PER_PANEL = 2  # the cost of a panel's bound
_RADIUS_RATIOS = (1.5, 2.2)  # of a disc to the half-width of its panel
_MIN_TRIAL = arb(1 / 64)  # the first trial bound on the change of log(y') over a disc
_TRIAL_COUNT = 4
_MAX_TAIL_VARIATION = 0.4  # of y'; a larger one is usually worse than Gronwall's bound
_GUARD_BITS = 26  # of the working precision over the tolerance
_ROUNDING_BITS = 16  # of the precision of the nodes over the tolerance
_ELLIPSE_CONSTANT = 4.27  # at least 64 / 15


@dataclass(slots=True)
class _Disc:
    """The complex numbers within `radius` of the real `centre`. A disc is tighter than a box of Arb's."""

    centre: arb
    radius: arb

    @property
    def magnitude(self) -> arb:
        return abs(self.centre) + self.radius

    def __add__(self, other: _Disc) -> _Disc:
        return _Disc(self.centre + other.centre, self.radius + other.radius)

    def __mul__(self, other: _Disc) -> _Disc:
        return _Disc(
            self.centre * other.centre, self.magnitude * other.radius + self.radius * abs(other.centre)
        )

    def map_affine(self, intercept: arb, slope: arb) -> _Disc:
        return _Disc(intercept + slope * self.centre, abs(slope) * self.radius)


class _Point(NamedTuple):
    """A point of the curve, with `slope` = y' and `endpoint` = E."""

    x: arb
    y: arb
    slope: arb
    endpoint: arb


class _DiscBound(NamedTuple):
    """Bounds over a complex disc of x, which do not depend on tau."""

    rho: arb  # the parameter of the largest Bernstein ellipse inside the disc
    log_endpoint: arb  # log(E) at the centre
    log_radius: arb  # log(E) is within this of `log_endpoint`
    log_derivative: arb  # at least |E' / E|
    ratio: acb  # contains z / E


@dataclass(eq=False)
class _Branch:
    """An endpoint in one case of the spending function, on one or both sides of x = `origin`."""

    pivot: Distribution
    df: arb
    origin: arb
    coefficients: tuple[arb, arb, arb]  # b, G(z) at p = 0, and 1 - G(z) at p = 1
    is_lower: bool
    sides: tuple[int, ...]
    closed_form: IntegerStudent | None
    disc_cache: dict[_Panel, list[_DiscBound]] = field(default_factory=dict)
    node_cache: dict[tuple[_Panel, int], list[tuple[arb, arb, arb]]] = field(default_factory=dict)

    def compute_point(self, offset: arb) -> _Point:
        root_df = self.df.sqrt()
        x = self.origin + offset
        t = root_df * x.sinh()
        b = self.coefficients[0]
        z = self._compute_quantile(t)
        y = (z / root_df).asinh()
        return _Point(x, y, -b * (y.cosh() / x.cosh()) ** self.df, t + z)

    def _compute_quantile(self, t: arb) -> arb:
        """Return z, from whichever of its tails is the smaller."""
        b, below, above = self.coefficients
        if self.closed_form is not None:
            tail = self.closed_form.cdf(-abs(t))
            if tail.rel_accuracy_bits() > ctx.prec - _ROUNDING_BITS and not t.contains(0):
                p, q = (tail, 1 - tail) if t > 0 else (1 - tail, tail)
                level = below + b * p
                is_lower_tail = level < HALF
                if (z := self.closed_form.ppf(level if is_lower_tail else above + b * q)) is not None:
                    return z if is_lower_tail else -z
        functions = self.pivot.ball_functions
        p, q = functions.compute_tails(-t)
        return functions.invert_tails(below + b * p, above + b * q)

    def get_disc_bounds(self, panel: _Panel) -> list[_DiscBound]:
        if panel not in self.disc_cache:
            centre, half_width = _get_geometry(panel)
            point = self.compute_point(centre)
            if not (point.endpoint > 0 and point.slope.is_finite()):
                raise InsufficientPrecisionError("an endpoint is too near 0")
            with arb_precision(64 + max(0, -panel[1])):
                bounds = (self._bound_disc(point, half_width, arb(ratio)) for ratio in _RADIUS_RATIOS)
                self.disc_cache[panel] = [bound for bound in bounds if bound is not None]
        return self.disc_cache[panel]

    def bound_endpoint(self, panel: _Panel) -> arb:
        """Bound E on the real `panel`, or return infinity.

        The density of x is log-concave. So where 1 - G(z) = b G(t), both x + y and x - y increase with x.
        """
        if not self.coefficients[2].is_zero():
            return INFINITY
        centre, half_width = _get_geometry(panel)
        start, stop = (self.compute_point(centre + sign * half_width) for sign in (-1, 1))
        max_difference = abs(start.x - start.y).max(abs(stop.x - stop.y))
        return 2 * self.df.sqrt() * ((stop.x + stop.y) / 2).sinh() * (max_difference / 2).cosh()

    def get_nodes(self, panel: _Panel, node_count: int) -> list[tuple[arb, arb, arb]]:
        """Return 1 / E^2, z / (E sqrt(2)), and the weight times E' / E^(df + 1), at each node."""
        if (panel, node_count) not in self.node_cache:
            centre, half_width = _get_geometry(panel)
            root_df = self.df.sqrt()
            nodes = []
            for node, weight in _get_gauss_rule(node_count, ctx.prec):
                x, y, slope, endpoint = self.compute_point(centre + half_width * node)
                derivative = root_df * (x.cosh() + slope * y.cosh())
                factor = weight * half_width * derivative / endpoint ** (self.df + 1)
                nodes.append((1 / (endpoint * endpoint), (self.df / 2).sqrt() * y.sinh() / endpoint, factor))
            self.node_cache[panel, node_count] = nodes
        return self.node_cache[panel, node_count]

    def _bound_disc(self, point: _Point, half_width: arb, ratio: arb) -> _DiscBound | None:
        """Return None unless y and log(E) are shown to be analytic on the disc."""
        radius = half_width * ratio
        slope = self._enclose_tail_slope(point, radius)
        if slope is None and (slope := self._enclose_slope(point, radius)) is None:
            return None
        # E = 2 sqrt(df) sinh(m) cosh(n), with m = (x + y) / 2 and n = (x - y) / 2, which avoids cancellation.
        m_slope, n_slope = slope.map_affine(HALF, HALF), slope.map_affine(HALF, -HALF)
        m_term = m_slope * _enclose_coth((point.x + point.y) / 2, m_slope.magnitude * radius)
        n_term = n_slope * _enclose_tanh((point.x - point.y) / 2, n_slope.magnitude * radius)
        log_derivative = m_term + n_term
        if not log_derivative.magnitude.is_finite():
            return None
        log_radius = log_derivative.magnitude * radius
        y_radius = slope.magnitude * radius
        z = self.df.sqrt() * point.y.sinh()
        quotient_slope = slope * _enclose_coth(point.y, y_radius) + log_derivative.map_affine(ZERO, -ONE)
        if quotient_slope.magnitude * radius < log_radius + y_radius:
            quotient = z * _make_box(ZERO, quotient_slope.magnitude * radius).exp()
        else:  # z may vanish on the disc
            quotient = (
                self.df.sqrt() * _make_box(point.y, y_radius).sinh() * _make_box(ZERO, log_radius).exp()
            )
        rho = ratio + (ratio * ratio - 1).sqrt()
        return _DiscBound(
            rho, point.endpoint.log(), log_radius.upper(), log_derivative.magnitude, quotient / point.endpoint
        )

    def _enclose_slope(self, point: _Point, radius: arb) -> _Disc | None:
        """Enclose y' on the disc, which shows that y exists on all of it. Let k be y' at the centre.

        Suppose that d = log(y' / k) has |d| <= `trial` along a radius. As d' = df (y' tanh(y) - tanh(x)),
        |d|' <= defect + rate |d|, and Gronwall's inequality gives |d| <= defect (exp(rate s) - 1) / rate.
        If that is below `trial`, the supposition cannot first fail anywhere.
        """
        k = point.slope
        if k.is_zero():
            return _Disc(ZERO, ZERO)
        x_term = _enclose_tanh(point.x, radius).map_affine(ZERO, -ONE)
        trial = _MIN_TRIAL
        for _ in range(_TRIAL_COUNT):
            y_term = _enclose_tanh(point.y, abs(k) * radius * trial.exp()).map_affine(ZERO, k)
            defect = self.df * (y_term + x_term).magnitude
            rate = (self.df * y_term.magnitude * trial.expm1() / trial + _MIN_TRIAL / radius).upper()
            bound = defect * (rate * radius).expm1() / rate
            if bound < trial:
                return _Disc(k, abs(k) * bound.expm1())
            if not bound < ctx.prec:
                break
            trial = (bound * 1.25).upper()
        return None

    def _enclose_tail_slope(self, point: _Point, radius: arb) -> _Disc | None:
        """Enclose y' where 1 - G(z) = b G(t) and t is far below 0, since Gronwall's bound is weak there.

        Then y' = -R(y) / R(-x), where R(v) is df cosh(v)^df times the integral of cosh^-df beyond v.
        R(v) is the mean of (1 - e (1 - V) / (1 + e))^-df, for e = exp(-2v) and V ~ beta(df / 2, 1). By
        convexity in V, |R - 1| <= 2 / (df + 2) (exp(df |e| / (1 - 2 |e|)) - 1). If that gives |y'| < 2,
        then y stays within the twice `radius` that the bound supposes.
        """
        if not self.coefficients[2].is_zero():
            return None
        errors = []
        for real_part in (-point.x - radius, point.y - 2 * radius):
            if not real_part > HALF:
                return None
            errors.append(2 / (self.df + 2) * (self.df / ((2 * real_part).exp() - 2)).expm1())
        variation = (errors[0] + errors[1]) / (1 - errors[0])
        return _Disc(-ONE, variation) if errors[0] < 1 and variation < _MAX_TAIL_VARIATION else None


def _get_geometry(panel: _Panel) -> tuple[arb, arb]:
    """Return the centre and the half-width."""
    index, exponent = panel
    return arb((2 * index + 1, exponent - 1)), arb((1, exponent - 1))


def _make_box(centre: arb, radius: arb) -> acb:
    """Return a box that contains the complex disc."""
    error = arb(0, radius.abs_upper())
    return acb(centre + error, error)


def _enclose_tanh(centre: arb, radius: arb) -> _Disc:
    """Enclose tanh on a complex disc with a real `centre`. The radius is NaN if there may be a pole."""
    distance = abs(centre) - radius
    if radius < 1.5:  # tanh(c + d) - tanh(c) = (1 - tanh(c)^2) tanh(d) / (1 + tanh(c) tanh(d))
        value, step = centre.tanh(), radius.tan()  # |tanh(d)| <= tan(|d|)
        if abs(value) * step < HALF:
            return _Disc(value, (1 - value * value) * step / (1 - abs(value) * step))
    return _enclose_near_sign(centre, distance)


def _enclose_coth(centre: arb, radius: arb) -> _Disc:
    """Enclose coth on a complex disc with a real `centre`. The radius is NaN if there may be a pole."""
    return _enclose_near_sign(centre, abs(centre) - radius)


def _enclose_near_sign(centre: arb, distance: arb) -> _Disc:
    """Enclose tanh and coth where the real part has the sign of `centre`, and exceeds `distance` in size."""
    if not distance > 0:
        return _Disc(ZERO, NAN)
    # Both map that half-plane into the disc with the diameter from tanh(distance) to coth(distance).
    return _Disc(centre.sgn() / (2 * distance).tanh(), 1 / (2 * distance).sinh())


@lru_cache(maxsize=128)
def _get_gauss_rule(node_count: int, bits: int) -> list[tuple[arb, arb]]:
    """`bits` is the working precision, as part of the cache key."""
    return [arb.legendre_p_root(node_count, index, weight=True) for index in range(node_count)]


@cache
def _compile_coefficients(spending: SpendingFunction) -> list[tuple[Function, bool, tuple[int, ...]]]:
    """Return the arguments of each _Branch, with its coefficients as a function of alpha."""
    branches = []
    all_sides = [(-1, 1)] if len(spending.cases) == 1 else [(-1,), (1,)]  # the first case is t <= y0
    for case, sides in zip(spending.cases, all_sides, strict=True):
        for level, is_lower in ((formulas.lower_level, True), (formulas.upper_level, False)):
            if not (is_lower and case.remainder == 0):
                spent = case.spent.xreplace({formulas.q: 1 - formulas.p}).doit()
                affine = sympy.cancel(level.subs(formulas.s, spent))
                at_zero, at_one = (affine.subs(formulas.p, value) for value in (0, 1))
                coefficients = sympy.Tuple(*map(sympy.cancel, (at_one - at_zero, at_zero, 1 - at_one)))
                branches.append((BALLS.compile(coefficients, [formulas.alpha]), is_lower, sides))
    return branches


@lru_cache(maxsize=8)
def _build_branches(
    pivot: Distribution, spending: SpendingFunction, alpha: Fraction, bits: int
) -> list[_Branch]:
    """`bits` is the working precision, as part of the cache key. The branches cache their nodes."""
    df = to_arb(pivot.values[0])
    origin = ZERO
    if len(spending.cases) > 1:
        y0 = pivot.ball_functions.isf(BALLS.evaluate(formulas.threshold, {formulas.alpha: to_arb(alpha)}))
        origin = (y0 / df.sqrt()).asinh()
    exact_df = pivot.values[0]
    closed_form = IntegerStudent(int(exact_df)) if exact_df.is_integer() and exact_df <= MAX_DF else None
    branches = []
    for compute_coefficients, is_lower, sides in _compile_coefficients(spending):
        b, below, above = map(arb, compute_coefficients(to_arb(alpha)))
        branches.append(_Branch(pivot, df, origin, (b, below, above), is_lower, sides, closed_form))
    return branches


def enclose_student_coverage(problem: CoverageProblem, low: arb, high: arb, budget: int) -> arb:
    """Enclose P(l <= `low`) - P(u < `high`) at tau = `low`, to an absolute error near the working precision.

    This is the coverage if `low` = `high` > 0. Otherwise it bounds the probability of covering both.
    """
    pivot = problem.family.pivot
    tolerance_bits = max(ctx.prec - _GUARD_BITS, 8)
    # The exponent of f(S) cancels for a large df, and E cancels near 0, where a small tau needs it.
    df = pivot.values[0]
    log_y0 = float((1 + 1 / to_arb(problem.alpha)).log()) / float(df)  # at most, roughly
    log_tau = float((low if low > 0 else high).log())
    lost_bits = 3 * int(df / 16).bit_length() + (log_y0 + max(0, -log_tau)) / log(2)
    if lost_bits > SPARE_BITS:
        raise UndecidedError(
            "The coverage needs more than the limit of precision; use a less extreme df or tau."
        )
    with arb_precision(8 * ceil((tolerance_bits + _ROUNDING_BITS + lost_bits) / 8)):  # calls share nodes
        branches = _build_branches(pivot, problem.spending, problem.alpha, ctx.prec)
        lower_branches = [branch for branch in branches if branch.is_lower]
        upper_branches = [branch for branch in branches if not branch.is_lower]
        alpha = to_arb(problem.alpha)
        max_node_count = scale_budget(_NODES_PER_UNIT * budget)
        with suppress(BudgetExhaustedError):
            upper = _CurveIntegral(upper_branches, alpha, high, high - low, tolerance_bits, max_node_count)
            if not lower_branches:
                return ONE - upper.enclose_value()
            if low.is_zero():  # l is 0 where t <= y0, or nowhere
                return int(problem.has_breakpoint) / (1 + alpha) - upper.enclose_value()
            lower = _CurveIntegral(lower_branches, alpha, low, ZERO, tolerance_bits, max_node_count)
            return lower.enclose_value() - upper.enclose_value()
    if tolerance_bits < 16:
        raise BudgetExhaustedError(ZERO.union(ONE))
    with arb_precision(tolerance_bits // 2 + _GUARD_BITS):
        raise BudgetExhaustedError(enclose_student_coverage(problem, low, high, budget))


class _Rule(NamedTuple):
    branch: _Branch
    panel: _Panel
    node_count: int
    error: arb


class _CurveIntegral:
    """P(E(t) < `tau` / S) for the endpoint E with these `branches`, when the true tau is less by `shift`.

    Each panel has an error of at most `tolerance`. Raises BudgetExhaustedError if the panels need more than
    `max_node_count` nodes.
    """

    def __init__(
        self,
        branches: list[_Branch],
        alpha: arb,
        tau: arb,
        shift: arb,
        tolerance_bits: int,
        max_node_count: int,
    ) -> None:
        branch = branches[0]
        self.df = df = branch.df
        self.tau = tau
        self.shift = shift
        self.log_tau = tau.log()
        self.tolerance = arb((1, -tolerance_bits))
        self.max_node_count = tolerance_bits // 2 + 4
        self.log_normalizer = arb(2).log() + df / 2 * (df / 2).log() - (df / 2).lgamma()
        # Chernoff's bound on either tail of S beyond s is exp(df (log(s) - s^2 / 2 + 1 / 2)). Each end is cut
        # by a segment of constant t, and both its integral and the change of the event are bounded:
        # - For t < T, each is at most P(t < T), and t = tau / S - Z at the true tau.
        # - For t > T, either Z < -T / 2 or S < 2 tau / T. Also E(T) > T / 2, since G(z) > alpha^2 / 2.
        # - Just above y0, l <= t - y0, so the event changes only where S >= tau / (t - y0).
        depth = -self.tolerance.log() / df
        min_s = (-depth - HALF).exp().max(1 - (2 * depth).sqrt())
        max_s = 1 + (2 * depth).sqrt()
        with arb_precision(96):
            max_z = branch.pivot.ball_functions.isf(self.tolerance.min(alpha * alpha / 2).lower()).upper()
        self.min_endpoint = tau / max_s  # a smaller E can be replaced by 0, as it is just above y0
        root_df = df.sqrt()
        self.min_offset = ((((tau - shift) / max_s - max_z) / root_df).asinh() - branch.origin).lower()
        self.max_offset = ((2 * max_z.max(tau / min_s) / root_df).asinh() - branch.origin).upper()
        self.zero_offset = ((branch.origin.sinh() + tau / max_s / root_df).asinh() - branch.origin).lower()
        if not (self.zero_offset > 0 and self.min_offset.is_finite() and 0 < self.max_offset < INFINITY):
            raise InsufficientPrecisionError("the range of t could not be bounded")
        self.rules = self._choose_rules(branches, max_node_count)

    def _choose_rules(self, branches: list[_Branch], max_node_count: int) -> list[_Rule]:
        """Bisect each branch into panels."""
        rules = []
        for branch in branches:
            stack = list(self._iterate_root_panels(branch))
            starts_at_zero = branch.is_lower and branch.sides == (1,)
            start = self.min_offset.max(self.zero_offset) if starts_at_zero else self.min_offset
            while stack:
                index, exponent = panel = stack.pop()
                if arb((index + 1, exponent)) <= start or arb((index, exponent)) >= self.max_offset:
                    continue
                if rule := self._choose_rule(branch, panel):
                    rules.append(rule)
                    max_node_count -= rule.node_count
                else:
                    stack += [(2 * index, exponent - 1), (2 * index + 1, exponent - 1)]
                max_node_count -= _NODES_PER_PANEL
                if max_node_count < 0:
                    raise BudgetExhaustedError(ZERO.union(ONE))
        return rules

    def enclose_value(self) -> arb:
        tau = self.tau
        rate = -self.df * tau * tau / 2
        shift = self.shift / arb(2).sqrt()
        total = ZERO
        error = 8 * self.tolerance  # two ends, with at most four terms each
        for branch, panel, node_count, rule_error in self.rules:
            error += rule_error
            for inverse_square, ratio, factor in branch.get_nodes(panel, node_count):
                total += (tau * ratio - shift).erfc() * (rate * inverse_square).exp() * factor
        return total * (self.log_normalizer + self.df * self.log_tau).exp() / 2 + arb(0, error.upper())

    def _iterate_root_panels(self, branch: _Branch) -> Iterator[_Panel]:
        for side in branch.sides:
            extent = self.max_offset if side > 0 else -self.min_offset
            if extent > 0:
                yield min(side, 0), ceil(log2(float(extent)) + 1e-9)

    def _choose_rule(self, branch: _Branch, panel: _Panel) -> _Rule | None:
        """Return the rule with the fewest nodes that meets the tolerance, or None to bisect `panel`.

        If the integrand is at most M on the Bernstein ellipse rho, n >= 2 nodes have an error of at most
        64 / 15 M rho^(2 - 2n) / (rho^2 - 1) (Trefethen, Approximation Theory and Approximation Practice,
        Theorem 19.3).
        """
        rules = []
        for disc in branch.get_disc_bounds(panel):
            bound = (self._bound_integrand(disc) * _get_geometry(panel)[1]).upper()
            if 2 * bound < self.tolerance:
                return _Rule(branch, panel, 0, 2 * bound)
            scale = _ELLIPSE_CONSTANT * bound / (disc.rho * disc.rho - 1)
            estimate = 1 + float((scale / self.tolerance).log() / (2 * disc.rho.log()))
            if estimate < self.max_node_count:
                node_count = max(2, 2 * ceil(estimate / 2))  # even, so that more calls share their nodes
                rules.append(_Rule(branch, panel, node_count, scale / disc.rho ** (2 * node_count - 2)))
        if not rules and branch.bound_endpoint(panel) < self.min_endpoint:
            return _Rule(branch, panel, 0, 3 * self.tolerance)  # two segments, and the change of the event
        return min(rules, key=lambda rule: rule.node_count, default=None)

    def _bound_integrand(self, disc: _DiscBound) -> arb:
        """Bound |Phi(-z S) S f(S) E' / E| on `disc`, where log(S) = a + ib."""
        centre = self.log_tau - disc.log_endpoint
        low, high = (centre - disc.log_radius).lower(), (centre + disc.log_radius).upper()
        cosine = (2 * disc.log_radius).cos().lower() if disc.log_radius < 1.5 else -ONE
        # Re(log(S) - S^2 / 2) is at most a - exp(2a) `cosine` / 2, which is concave or increasing in a.
        peak = (-cosine.log() / 2).max(low).min(high) if cosine > 0 else high
        exponent = self.log_normalizer + self.df * (peak - (2 * peak).exp() * cosine / 2)
        score = self.tau * disc.ratio - self.shift
        # |Phi(-a - ib)| <= exp((b^2 - a^2) / 2) for a >= 0, and Phi(-v) = 1 - Phi(v).
        normal_bound = ((score.imag.abs_upper() ** 2 - score.real.abs_lower() ** 2) / 2).upper().exp()
        return exponent.upper().exp() * (normal_bound + int(not score.real > 0)) * disc.log_derivative
