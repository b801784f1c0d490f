"""Coverage for 0 <= tau <= tau_max, against simulation, which forms each interval from its quantiles."""

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st
from scipy import stats

import verify

DRAW_COUNT = 10_000


@seed(1)
@settings(max_examples=12, deadline=None)
@given(
    st.sampled_from(["location(normal)", "location(cauchy)", "scale(gamma(2))"]),
    st.sampled_from(["equal-tails", "posterior-equal-tails", "upper-limit", "hpd", "alpha/4"]),
    st.sampled_from([0, 0.25, 0.5, 0.875, 1]),
    st.sampled_from([0.5, 3, 10]),
)
@example("student(2)", "upper-limit", 0.75, 3)
@example("student(3)", "equal-tails", 0, 3)
def test_coverage_matches_simulation(family, spending, share, tau_max):
    options = {"alpha": 0.2, "spending": spending, "tau_max": tau_max}
    coverage = verify.coverage(family, share * tau_max, **options).value
    hits = verify.simulate_coverage(family, share * tau_max, draws=DRAW_COUNT, **options).hits
    assert stats.binomtest(hits, DRAW_COUNT, coverage).pvalue > 1e-5


def test_a_distant_second_bound_has_no_effect():
    result = verify.coverage("location(normal)", 3, alpha=0.05, tau_max=100, digits=20)
    assert (result.text(), result.verdict) == ("0.92978093909594772440", "certified")


def test_the_minimum_can_be_below_the_bound_of_theorem_1():
    options = {"alpha": 0.05, "tau_max": 1}
    minimum = verify.minimum_coverage("location(normal)", **options)
    values = verify.coverage_curve("location(normal)", np.linspace(0, 1, 11), **options).values
    assert minimum.lower <= min(values) <= minimum.upper < 0.95 / 1.05
    assert minimum.verdict == "certified"


def test_expected_length_matches_simulation():
    options = {"alpha": 0.1, "tau_max": 3}
    lower, upper = verify.interval(
        "location(normal)", np.random.default_rng(0).normal(1, 1, DRAW_COUNT), **options
    )
    length = verify.expected_length("location(normal)", 1, **options)
    assert length == pytest.approx(np.mean(upper - lower), abs=5 * stats.sem(upper - lower))


def test_the_minimum_for_a_random_a2_is_refused():
    with pytest.raises(verify.InputError, match="constant a2"):
        verify.minimum_coverage("student(5)", alpha=0.1, tau_max=3)
