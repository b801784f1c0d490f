"""Decide most rows of a long file from low-precision enclosures; the others need full references."""

from contextlib import suppress

import numpy as np

from verify.errors import InputError, UndecidedError
from verify.mathematics.numbers import FloatArray
from verify.testing.float_formats import FLOAT64
from verify.testing.problems.base import Problem
from verify.testing.tolerance import WRITING_ERROR, Tolerance, compute_width_limits


def screen_rows(
    problem: Problem, inputs: FloatArray, actual: FloatArray, tolerance: Tolerance
) -> tuple[list[float], FloatArray]:
    """Return each row's error ratio (NaN if its enclosures are inconclusive), and the midpoints."""
    with suppress(InputError, UndecidedError), np.errstate(all="ignore"):  # `check_output` reports the row
        if enclosures := problem.enclose_references(inputs):
            estimates, error_bound = enclosures
            error = np.where(np.isnan(actual), np.inf, abs(actual - estimates))
            allowed = tolerance.compute_allowed_errors(estimates)
            max_ratio = np.where(error + error_bound == 0, 0, (error + error_bound) / allowed).max(axis=1)
            exceeds_base = ((error - error_bound) / allowed).max(axis=1) > 1
            if tolerance.explicit:
                allowed = allowed + WRITING_ERROR * np.abs(estimates)
            elif exceeds_base.any():
                allowed[exceeds_base] += _bound_sensitivity(
                    problem, inputs[exceeds_base], estimates[exceeds_base], error_bound[exceeds_base]
                )
            min_ratio = ((error - error_bound) / allowed).max(axis=1)
            # The factor 2 covers the dependence of `allowed` on the estimate.
            error_ratio = np.where(
                max_ratio <= 1, max_ratio, np.where(exceeds_base & (min_ratio > 2), min_ratio, np.nan)
            )
            # `check_output` has additional rules for a possibly zero end, and narrow or empty intervals.
            error_ratio[((abs(estimates) <= error_bound) & (error_bound > 0)).any(axis=1)] = np.nan
            narrow = np.isfinite(compute_width_limits(estimates, FLOAT64)).any(axis=1)
            error_ratio[(error_ratio <= 1) & (narrow | (actual[:, 0] >= actual[:, 1]))] = np.nan
            return error_ratio.tolist(), estimates
    return [np.nan] * len(inputs), actual


def _bound_sensitivity(
    problem: Problem, inputs: FloatArray, estimates: FloatArray, error_bound: FloatArray
) -> FloatArray:
    """Return an upper bound on `compute_sensitivity` for each row."""
    total = np.zeros_like(estimates)
    for unit in np.eye(inputs.shape[1]):
        shifted = [
            problem.enclose_references(inputs + sign * FLOAT64.input_shift * unit * inputs)
            for sign in (-1, 1)
        ]
        total += error_bound + np.max(
            [abs(values - estimates) + shifted_bound for values, shifted_bound in filter(None, shifted)],
            axis=0,
        )
    return total
