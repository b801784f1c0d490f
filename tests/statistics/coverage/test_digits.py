"""Coverage, minima and lengths to many digits, against values from separate code and a second method."""

import mpmath
import numpy as np
import pytest
from flint import arb
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import verify
from verify.mathematics.precision import arb_precision
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.coverage.standard_error import integrate_coverage
from verify.statistics.coverage.student import enclose_student_coverage

EXPRESSIONS = {
    "equal-tails": "min(alpha, alpha/2 + p/(2*(1 - p)))",
    "band-upper": "min(alpha, alpha/(1 + alpha)/(1 - p))",
    "upper-limit": "alpha",
}


@pytest.mark.parametrize(
    ("family", "tau", "alpha", "spending", "expected", "verdict"),
    [
        ("student(5)", 2, 0.05, "equal-tails", "0.94443281156408869283", "certified"),
        ("student(12)", 3.5, 0.1, "equal-tails", "0.88536786757202168957", "certified"),
        ("student(5)", 2, 0.05, EXPRESSIONS["equal-tails"], "0.94443281156408869283", "checked"),
    ],
)
def test_student_coverage_matches_reference(family, tau, alpha, spending, expected, verdict):
    result = verify.coverage(family, tau, alpha=alpha, spending=spending, digits=20)
    assert (result.text(), result.verdict) == (expected, verdict)


@seed(1)
@settings(max_examples=6, deadline=None)
@given(
    st.sampled_from([0.7, 1, 2.5, 9, 300]),
    st.sampled_from([*EXPRESSIONS, "band-lower", "posterior-equal-tails"]),
    st.sampled_from([0.001, 0.1, 0.7]),
    st.floats(0.01, 30),
)
def test_a_coarse_student_enclosure_contains_the_value_in_doubles(df, spending, alpha, tau):
    """At a low precision the truncation error dominates, so this tests its bound."""
    problem = CoverageProblem.parse(f"student({df})", spending, alpha)
    with arb_precision(48):
        enclosure = enclose_student_coverage(problem, arb(tau), arb(tau), 10_000)
    assert enclosure.contains(integrate_coverage(problem, problem.build_endpoints(), tau, tau)[0])
    assert enclosure.rad() < 1e-4


@seed(2)
@settings(max_examples=10, deadline=None)
@given(
    st.sampled_from(["cauchy", "student_t(0.6)", "student_t(4)"]),
    st.sampled_from(list(EXPRESSIONS)),
    st.sampled_from([0.02, 0.3, 0.8]),
    st.floats(0.01, 50),
)
def test_the_roots_of_a_student_pivot_match_the_partition(noise, spending, alpha, tau):
    named, general = (
        verify.coverage(f"location({noise})", tau, alpha=alpha, spending=text).value
        for text in (spending, EXPRESSIONS[spending])
    )
    assert named == pytest.approx(general, abs=1e-15)


def test_hpd_coverage_matches_mpmath():
    """For X = theta + gamma(3) and a large theta, each endpoint equals theta at one error X - theta."""
    with mpmath.workdps(40):
        tau = mpmath.mpf(6)

        def compute_residuals(error, opposite):
            mass = abs(mpmath.gammainc(3, error, opposite, regularized=True))
            posterior_mass = mpmath.gammainc(3, 0, tau + error, regularized=True)
            return 2 * mpmath.log(error / opposite) - error + opposite, mass - posterior_mass * 9 / 10

        low, high = (mpmath.findroot(compute_residuals, start)[0] for start in ((0.5, 5), (5.4, 0.45)))
        expected = mpmath.gammainc(3, low, high, regularized=True)
        result = verify.coverage("location(gamma(3))", 6, alpha=0.1, spending="hpd", digits=30)
        assert abs(result.value - expected) < 1e-30
    assert result.verdict == "certified"


def test_a_smooth_minimum_has_the_requested_digits():
    minimum = verify.minimum_coverage("location(cauchy)", alpha=0.2, digits=25)
    options = {"alpha": 0.2, "spending": EXPRESSIONS["equal-tails"], "digits": 30}
    with mpmath.workdps(40):
        taus = [minimum.tau + offset for offset in (0, -1e-11, 1e-11)]
        values = [point.value for point in verify.coverage_curve("location(cauchy)", taus, **options).points]
        assert minimum.lower <= values[0] <= minimum.upper < minimum.lower + 1e-25 < min(values[1:])
    assert (minimum.digits, minimum.verdict) == (25, "certified")


def test_a_minimum_of_zero_is_exact():
    minimum = verify.minimum_coverage("student(4)", alpha=0.1, spending="posterior-equal-tails", digits=30)
    assert (minimum.lower, minimum.upper, minimum.verdict) == (0, 0, "certified")


def test_expected_length_matches_mpmath():
    """An upper limit under logistic noise is u = t + log(1 / (alpha q) - 1), where q = 1 / (1 + exp(-t))."""
    with mpmath.workdps(30):
        expected = mpmath.quad(
            lambda t: mpmath.log(10 + 9 * mpmath.exp(t)) / (2 * mpmath.cosh((t - 1) / 2)) ** 2,
            [-np.inf, -10, 0, 10, np.inf],
        )
        length = verify.expected_length("location(logistic)", 1, alpha=0.1, spending="upper-limit", digits=25)
        assert abs(length - expected) < 1e-24
