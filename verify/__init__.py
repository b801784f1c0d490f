"""Prove, certify and refute statements about credible intervals on a bounded parameter.

Each name is imported on first use, so that `verify --help` and the pytest plugin load no mathematics.
"""

lazy from verify import claims, data, distributions, formulas, testing
lazy from verify.claims.prover import prove
lazy from verify.claims.runner import check
lazy from verify.claims.spending import spending
lazy from verify.errors import InputError, UndecidedError
lazy from verify.mathematics.expressions.notations import parse
lazy from verify.models.catalog import distribution, family, location, scale
lazy from verify.models.families import normal_quantile, student
lazy from verify.outputs.coq.project import export_coq
lazy from verify.outputs.latex import latex
lazy from verify.outputs.plots.coverage import plot_coverage
lazy from verify.outputs.plots.posterior import plot_posterior
lazy from verify.statistics.coverage.events import miss_condition
lazy from verify.statistics.coverage.length import expected_length
lazy from verify.statistics.coverage.minimum import minimum_coverage
lazy from verify.statistics.coverage.pointwise import coverage
lazy from verify.statistics.coverage.simulation import simulate_coverage
lazy from verify.statistics.coverage.sweeps import coverage_curve, minimum_table
lazy from verify.statistics.credible_sets.posterior import posterior
lazy from verify.statistics.intervals.interval import Interval, interval

__all__ = [
    "InputError",
    "Interval",
    "UndecidedError",
    "check",
    "claims",
    "coverage",
    "coverage_curve",
    "data",
    "distribution",
    "distributions",
    "expected_length",
    "export_coq",
    "family",
    "formulas",
    "interval",
    "latex",
    "location",
    "minimum_coverage",
    "minimum_table",
    "miss_condition",
    "normal_quantile",
    "parse",
    "plot_coverage",
    "plot_posterior",
    "posterior",
    "prove",
    "scale",
    "simulate_coverage",
    "spending",
    "student",
    "testing",
]
