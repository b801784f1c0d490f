"""Tests of other numeric implementations against reference values.

Each name is imported on first use, so that importing one submodule does not load the others.
"""

lazy from verify.testing.assertions import Case, assert_matches, cases, measure
lazy from verify.testing.distribution_checks import DistributionReport, check_distribution
lazy from verify.testing.outcomes import CaseResult
lazy from verify.testing.reports import ComparisonReport
lazy from verify.testing.results import compare
lazy from verify.testing.suites import suites_of
lazy from verify.testing.worst_case import search

__all__ = [
    "Case",
    "CaseResult",
    "ComparisonReport",
    "DistributionReport",
    "assert_matches",
    "cases",
    "check_distribution",
    "compare",
    "measure",
    "search",
    "suites_of",
]
