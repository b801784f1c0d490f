"""Lemma 2 in doubles, with an error estimate that selects the results to keep."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import cast

import numpy as np
import sympy
from numpy.typing import NDArray

from verify import formulas
from verify.mathematics import nodes
from verify.mathematics.arithmetic.doubles import DOUBLES, evaluate_piecewise, select_where
from verify.mathematics.arithmetic.estimates import EPSILON, ESTIMATES, Estimate
from verify.mathematics.numbers import Doubles, FloatArray
from verify.models.families import Family
from verify.models.tabulated import uses_quadrature
from verify.statistics.intervals.endpoints import END_VARIABLES, MASS_VARIABLES, MASSES
from verify.statistics.intervals.spending import SpendingFunction

type Mask = NDArray[np.bool_] | np.bool_
type ArrayResult = tuple[FloatArray, FloatArray, NDArray[np.bool_]]

TOLERANCE = 1e-12
MIN_MAGNITUDE = 1e-200  # below this, terms underflow: SciPy's incomplete beta fails from 1e-243
_MAX_SHAPE = 20_000  # above this, SciPy's incomplete gamma truncates its series early
_MAX_PARAMETER = 1e20  # above this or below its reciprocal, an intermediate term may overflow
_ITERATIVE_NODES = (
    nodes.GammaLowerInverse,
    nodes.GammaUpperInverse,
    nodes.BetaLowerInverse,
    nodes.StudentQuantile,
    nodes.NoncentralQuantile,
)
# On scalars abs is faster than np.abs, but its stub loses the type Doubles.
_abs = cast(Callable[[Doubles], Doubles], abs)
_compute_masses = DOUBLES.compile(MASSES, MASS_VARIABLES)
_convert_from_pivot = DOUBLES.compile(formulas.from_pivot, END_VARIABLES)


class DirectEvaluator:
    """Evaluates the endpoints of one family and spending function with SciPy's special functions."""

    tau_max: Fraction | None = None

    def __init__(self, family: Family, spending: SpendingFunction) -> None:
        pivot, law = family.pivot, family.pivot.law
        self.pivot = pivot
        self.spending = spending
        self.functions = pivot.double_functions
        self.is_applicable = pivot.certified and not uses_quadrature(pivot) and law.ppf is not None
        self.is_iterative = self.is_applicable and sympy.S(law.ppf).has(*_ITERATIVE_NODES)
        shape_sum = float(sum(map(abs, pivot.values))) if self.is_iterative else 0.0
        if family.kind == "student":
            shape_sum = 0.0  # its tail is computed from the small argument, however large df is
        parameters_in_range = all(
            1 / _MAX_PARAMETER < abs(value) < _MAX_PARAMETER for value in pivot.values if value
        )
        self.is_applicable = self.is_applicable and shape_sum <= _MAX_SHAPE and parameters_in_range
        self.is_expensive = not self.is_applicable or family.kind == "normal_quantile"
        # The array size from which building an interpolant is faster than direct evaluation.
        if self.is_expensive:
            self.min_interpolation_size = 200
        else:
            self.min_interpolation_size = 2000 if self.is_iterative else 30_000
        if self.is_applicable:
            self.is_symmetric = (
                pivot.centre == 0
                and spending.formula is not None
                and all(case.is_balanced or case.remainder == 0 for case in spending.cases)
            )
            # The magnitude of the terms added to z, whose rounding error does not shrink with z.
            self.offset = _abs(self.functions.ppf(np.float64(0.5))) + (family.kind == "scale") + MIN_MAGNITUDE
            # Above this, exp(z) or z * z leaves the range of normal doubles.
            self.max_z = np.float64(650 if family.kind == "scale" else 1e140)
            self.has_light_tail = self.functions.cdf(-self.max_z) == 0
            self.tail_relative_error = EPSILON * (16 + 4 * shape_sum)

    def locate_kink(self, alpha: Doubles) -> Doubles:
        """Return the t up to which l = 0. The ends are not smooth there."""
        return -self.functions.ppf(alpha / (1 + alpha))

    def compute_endpoints(self, alpha: Doubles, a1: FloatArray, a2: Doubles) -> ArrayResult:
        """Return l, u, and a mask of the elements whose estimated error is within TOLERANCE."""
        if not self.is_applicable:
            return np.zeros(a1.size), np.zeros(a1.size), np.zeros(a1.size, bool)
        if a1.size == 1 and self.spending.is_named:  # scalars are several times faster than 1-element arrays
            lower, upper, accurate = self.evaluate_formulas(alpha.flat[0], a1[0], a2.flat[0])
            return np.array([lower]), np.array([upper]), np.array([accurate])
        return cast(ArrayResult, self.evaluate_formulas(alpha, a1, a2))

    def evaluate_formulas(self, alpha: Doubles, a1: Doubles, a2: Doubles) -> tuple[Doubles, Doubles, Mask]:
        t = a1 / a2
        p, q = self.compute_tails(-t)
        masses = self.compute_masses(alpha, p, q, t)
        has_lower = masses[2] != 0  # where l > 0
        lower_z, z, error = self.compute_quantiles(masses[:3], masses[3:], has_lower)
        lower = select_where(has_lower, np.maximum(_convert_from_pivot(a1, a2, lower_z), 0), 0.0)
        error += 2 * EPSILON * (_abs(t) + self.offset)
        in_range = (-t if self.has_light_tail else _abs(t)) < self.max_z
        return (
            lower,
            _convert_from_pivot(a1, a2, z),
            in_range & (error < TOLERANCE * (t + z)) & (a2 > MIN_MAGNITUDE),
        )

    def compute_tails(self, z: Doubles) -> tuple[Doubles, Doubles]:
        """Return G(z) and 1 - G(z), subtracting only where that loses at most 3 bits."""
        p = self.functions.cdf(z)
        q = 1 - p
        near_one = p > 0.875
        if not z.ndim:
            return p, self.functions.sf(z) if near_one else q
        if np.count_nonzero(near_one):
            q[near_one] = self.functions.sf(z[near_one])  # type: ignore[index, call-overload]  # z.ndim > 0
        return p, q

    def compute_quantiles(
        self, lower_end: Sequence[Doubles], upper_end: Sequence[Doubles], has_lower: Mask
    ) -> tuple[Doubles, Doubles, Doubles]:
        """Return the quantile of l (valid where `has_lower`), that of u, and the larger error estimate."""
        if self.is_symmetric or not np.count_nonzero(has_lower):
            z, error = self.compute_quantile(*upper_end)
            return -z, z, error
        if not has_lower.ndim:
            lower_z, lower_error = self.compute_quantile(*lower_end)
            z, error = self.compute_quantile(*upper_end)
            return lower_z, z, np.maximum(error, lower_error)
        # One call for both endpoints, since call overhead dominates for a small array.
        size = has_lower.size
        lower_z = np.zeros(size)
        pairs = cast("Iterable[tuple[FloatArray, FloatArray]]", zip(upper_end, lower_end, strict=True))
        stacked = (np.concatenate((upper, lower[has_lower])) for upper, lower in pairs)
        all_z, errors = cast("tuple[FloatArray, FloatArray]", self.compute_quantile(*stacked))
        lower_z[has_lower] = all_z[size:]
        max_error = errors[:size]
        max_error[has_lower] = np.maximum(max_error[has_lower], errors[size:])
        return lower_z, all_z[:size], max_error

    def compute_masses(self, alpha: Doubles, p: Doubles, q: Doubles, t: Doubles) -> tuple[Doubles, ...]:
        """Return (mass below, mass above, error) for l and then for u. The error for l is 0 iff l = 0."""
        rounding_error = 0 if self.functions.unbounded else self.estimate_rounding_error(p, t)
        spent, rest, spent_error, rest_error = self.evaluate_spending(alpha, p, q, t, rounding_error)
        below_lower, above_lower, below_upper, above_upper = _compute_masses(p, q, spent, rest)
        lower_error, upper_error = rest_error * q, spent_error * q
        if not self.functions.unbounded:
            # Outside this band, a named spending function is constant.
            in_band = p - rounding_error < alpha
            lower_error += rounding_error * (in_band | (rest_error > 0))
            upper_error += rounding_error * select_where(in_band, 1, alpha)
        return below_lower, above_lower, lower_error, below_upper, above_upper, upper_error

    def estimate_rounding_error(self, p: Doubles, t: Doubles) -> Doubles:
        """Return the change in p and q from rounding t, which may exceed them near an end of the support."""
        step = 2 * EPSILON * (_abs(t) + self.offset)
        left, right = (
            evaluate_piecewise(p > 0.5, self.functions.sf, self.functions.cdf, z)
            for z in (-t - step, step - t)
        )
        return _abs(right - left)

    def evaluate_spending(
        self, alpha: Doubles, p: Doubles, q: Doubles, t: Doubles, rounding_error: Doubles | int
    ) -> tuple[Doubles, Doubles, Doubles, Doubles]:
        """Return s, alpha - s and their error bounds. The last is 0 only where s = alpha exactly."""
        if self.spending.is_named:  # these are continuous, and only alpha - s cancels
            first, *others = self.spending.cases
            condition, amounts = first.get_functions(DOUBLES)
            spent, rest = amounts(alpha, p, q, t)
            in_first_case = np.ones(t.shape, bool)
            for other in others:
                in_first_case = condition(alpha, p, q, t)
                other_spent, other_rest = other.get_functions(DOUBLES)[1](alpha, p, q, t)
                spent, rest = (
                    select_where(in_first_case, spent, other_spent),
                    select_where(in_first_case, rest, other_rest),
                )
            mass_error = (~in_first_case | (first.remainder is not sympy.S.Zero)) * (2 * EPSILON * alpha)
            return spent, rest, EPSILON * spent, mass_error
        mass_estimates = [
            Estimate(mass, mass * self.estimate_relative_error(mass) + rounding_error + MIN_MAGNITUDE)
            for mass in (p, q)
        ]
        values = Estimate(alpha), *mass_estimates, Estimate(t, EPSILON * _abs(t))
        results = np.full((4, t.size), np.nan)
        for case in self.spending.cases:
            condition, amounts = case.get_functions(ESTIMATES)
            spent, rest = amounts(*values)
            valid = (condition(*values) == 1) & (spent.value > spent.error) & (rest.value >= rest.error)
            for row, value in zip(results, (spent.value, rest.value, spent.error, rest.error), strict=True):
                np.copyto(row, value, where=valid)
        return results[0], results[1], results[2], results[3]

    def estimate_relative_error(self, mass: Doubles) -> Doubles:
        """Return the relative error of a tail `mass`: as exp of a rounded logarithm, it grows with -log."""
        return self.tail_relative_error - 3 * EPSILON * np.log(mass + 1e-300)

    def compute_quantile(
        self, below: Doubles, above: Doubles, mass_error: Doubles
    ) -> tuple[Doubles, Doubles]:
        """Return the z with masses `below` and `above`, and its error estimate given `mass_error`."""
        in_upper_tail = above < below
        mass = np.minimum(below, above)
        z = evaluate_piecewise(in_upper_tail, self.functions.isf, self.functions.ppf, mass)
        density = self.functions.pdf(z)
        error = (2 * mass * self.estimate_relative_error(mass) + mass_error) / density
        if self.is_iterative:  # SciPy's inverses sometimes stop early, or fail silently
            residual = evaluate_piecewise(in_upper_tail, self.functions.sf, self.functions.cdf, z) - mass
            z = z + select_where(in_upper_tail, residual, -residual) / density
            error += residual / mass * residual / density * 1e3
        size = _abs(z)
        error += 2 * EPSILON * size
        return z, select_where(
            (mass > MIN_MAGNITUDE) & (density < np.inf) & (size < self.max_z), error, np.nan
        )
