"""Coverage for a random a2, by quadrature in doubles with an error estimate."""

import numpy as np

from verify.mathematics.arithmetic.estimates import EPSILON
from verify.mathematics.numbers import FloatArray
from verify.mathematics.quadrature.gauss import ArrayFunction, integrate_adaptively
from verify.mathematics.special.chi_mixtures import integrate_over_chi
from verify.models.families import StandardError
from verify.statistics.coverage.breakpoints import find_breakpoints
from verify.statistics.coverage.problem import CoverageProblem, Endpoints

_NEGLIGIBLE_MASS = 1e-20  # mass in a unit of the variable of integration, whose range is under 2000
_MAX_SCORE = 8  # standard deviations of S, beyond which a limit on it has no effect


def integrate_coverage(
    problem: CoverageProblem, endpoints: Endpoints, tau: float, high: float, tolerance: float = 1e-13
) -> tuple[float, float]:
    """Return the probability at `tau` that the interval contains all of [`tau`, `high`], and its error.

    Given t, that is the event high / u <= S <= tau / l.
    """
    standard_error = problem.family.standard_error
    assert standard_error is not None

    def compute_covered_density(t: FloatArray) -> FloatArray:
        mass = compute_joint_density(standard_error, tau, t)
        significant = (
            mass * (1 + tau + abs(standard_error.shift) + np.abs(t)) > _NEGLIGIBLE_MASS
        )  # endpoints are slow in the tails
        lower, upper = endpoints(t[significant])
        max_s = np.where(lower > 0, tau / lower, np.inf)
        mass[significant] = compute_joint_density(
            standard_error, tau, t[significant], min_s=high / upper, max_s=max_s
        )
        return mass

    def standardize_limits(t: FloatArray) -> FloatArray:
        lower, upper = endpoints(t)
        limits = np.array([high / upper, np.where(lower > 0, tau / lower, np.inf)])
        return ((limits - 1) * np.sqrt(2 * float(standard_error.df))).clip(-_MAX_SCORE, _MAX_SCORE)

    value, error = integrate_over_t(problem, compute_covered_density, tau, tolerance, standardize_limits)
    # Rounding t and S perturbs the limits of a range of S that narrows as tau and df grow.
    rounding_error = EPSILON * (
        50
        + (tau + abs(standard_error.shift)) * float(standard_error.size) ** 0.5
        + float(standard_error.df) ** 0.5
    )
    return value, error + rounding_error * value + 2000 * _NEGLIGIBLE_MASS


def integrate_over_t(
    problem: CoverageProblem,
    integrand: ArrayFunction,
    tau: float,
    tolerance: float,
    standardize: ArrayFunction | None = None,
) -> tuple[float, float]:
    """Integrate over t = a1 / a2, after a sinh substitution that makes power tails decay exponentially.

    It is split at the spending function's breakpoints, and wherever a row of `standardize` changes quickly.
    """
    standard_error = problem.family.standard_error
    assert standard_error is not None
    centre = tau - float(standard_error.shift)
    df = float(standard_error.df)
    width = np.sqrt(1 / float(standard_error.size) + centre**2 / (2 * df))
    limit = min(4 + 37 / df, 600)
    with np.errstate(all="ignore"):
        points = np.array(find_breakpoints(problem.family.pivot, problem.spending, problem.alpha).points)
        # Where l leaves 0 it is near the distance from a breakpoint, so tau sets a small scale.
        offsets = tau * 8.0 ** np.arange(20 if points.size <= 8 else 0)
        knots = np.arcsinh((np.add.outer(points, [0, *offsets[offsets < width]]).ravel() - centre) / width)
        knots = np.unique(np.clip([-limit, *np.arange(-4, 5), limit, *knots], -limit, limit))
        # For a large df, S is nearly constant and the integrand is nearly a step function.
        for _ in range(int(np.log2(df) / 2) + 4 if standardize and df > 50 else 0):
            assert standardize is not None
            central_knots = knots[np.abs(knots) <= 3]
            steep = (
                np.abs(np.diff(standardize(centre + width * np.sinh(central_knots)))).max(axis=0) > _MAX_SCORE
            )
            if not steep.any():
                break
            knots = np.union1d(knots, (central_knots[:-1] + central_knots[1:])[steep] / 2)

        def compute_transformed_integrand(y: FloatArray) -> FloatArray:
            return integrand(centre + width * np.sinh(y)) * width * np.cosh(y)

        value, error = integrate_adaptively(compute_transformed_integrand, knots, tolerance)
    return value, error + np.exp(-df * (limit - 4))


def compute_joint_density(
    standard_error: StandardError,
    tau: float,
    t: FloatArray,
    weight: ArrayFunction | None = None,
    min_s: FloatArray | float = 0,
    max_s: FloatArray | float = np.inf,
) -> FloatArray:
    """Integrate `weight`(S) times the joint density of `t` and S over `min_s` <= S <= `max_s`."""
    root_size = float(standard_error.size) ** 0.5
    noncentrality = root_size * (tau - float(standard_error.shift))
    return root_size * integrate_over_chi(
        float(standard_error.df), noncentrality, root_size * t, weight, min_s, max_s
    )
