"""The methods in doubles, against simulation and against values derived without them."""

import numpy as np
import pytest
from flint import arb
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import verify
from verify.statistics.coverage.problem import CoverageProblem
from verify.statistics.coverage.standard_error_minimum import StandardErrorMissEvaluator

DRAW_COUNT = 40_000
ALPHAS = st.sampled_from([0.02, 0.1, 0.3, 0.5, 0.68, 0.9, 0.95])
TAUS = st.sampled_from([0.05, 0.4, 1.3, 3.0, 5.0])
SPENDINGS = ["equal-tails", "band-lower", "upper-limit", "alpha if t < 2 else alpha/3"]
NOISES = {"location(gumbel)": stats.gumbel_r(), "location(gamma(3))": stats.gamma(3)}


def assert_matches_hits(coverage, hit_count):
    assert stats.binomtest(int(hit_count), DRAW_COUNT, coverage).pvalue > 1e-5


def simulate_hpd_hits(noise, tau, alpha):
    """Count the x at which less than 1 - alpha of the posterior is denser than tau, from SciPy alone."""
    errors = noise.rvs(DRAW_COUNT, random_state=1)
    grid = noise.ppf((np.arange(50_000) + 0.5) / 50_000)
    density = noise.pdf(grid)
    mode_index = density.argmax()
    level = noise.pdf(errors)
    left = np.interp(level, density[: mode_index + 1], grid[: mode_index + 1])
    right = np.interp(level, density[mode_index:][::-1], grid[mode_index:][::-1])
    x = tau + errors  # theta >= 0 means that the error is at most x
    denser_mass = noise.cdf(np.minimum(right, x)) - noise.cdf(left)
    return np.count_nonzero(denser_mass <= (1 - alpha) * noise.cdf(x))


@seed(1)
@settings(max_examples=8, deadline=None)
@given(st.sampled_from(list(NOISES)), ALPHAS, TAUS)
def test_hpd_coverage_matches_simulation(family, alpha, tau):
    coverage = verify.coverage(family, tau, alpha=alpha, spending="hpd")
    assert_matches_hits(coverage.value, simulate_hpd_hits(NOISES[family], tau, alpha))


@pytest.mark.parametrize(("family", "alpha"), [("location(gumbel)", 0.68), ("location(gamma(3))", 0.95)])
def test_hpd_minimum_matches_simulation(family, alpha):
    minimum = verify.minimum_coverage(family, alpha=alpha, spending="hpd")
    assert minimum.verdict == "checked"
    assert_matches_hits(float(minimum.upper), simulate_hpd_hits(NOISES[family], minimum.tau, alpha))
    taus = [*np.geomspace(1e-3, 30, 20), *minimum.tau * np.linspace(0.99, 1.01, 10)]
    assert minimum.lower <= min(verify.coverage_curve(family, taus, alpha=alpha, spending="hpd").values)


@seed(2)
@settings(max_examples=3, deadline=None)
@given(st.sampled_from(["student(4)", "student(40)"]), st.sampled_from(SPENDINGS), ALPHAS, TAUS)
@example("student(4)", "equal-tails", 0.95, 0.4)
def test_student_coverage_and_minimum_match_simulation(family, spending, alpha, tau):
    options = {"alpha": alpha, "spending": spending}
    minimum = verify.minimum_coverage(family, **options)
    coverage = verify.coverage(family, tau, **options).value
    assert minimum.verdict == ("checked" if " if " in spending else "certified")
    assert minimum.lower <= coverage
    for point, expected in ((tau, coverage), (min(minimum.tau, 1e4), float(minimum.upper))):
        assert_matches_hits(
            expected, verify.simulate_coverage(family, point, draws=DRAW_COUNT, **options).hits
        )


@seed(3)
@settings(max_examples=20, deadline=None)
@given(
    st.sampled_from(["student(3)", "location(logistic)", "location(student_t(5))"]),
    st.sampled_from(SPENDINGS),
    ALPHAS,
    TAUS | st.just(1e5),
)
def test_expected_length_matches_simulation(family, spending, alpha, tau):
    generator = np.random.default_rng(4)
    draw_count = 5000
    if family == "student(3)":
        noise = generator.standard_normal(draw_count)
        a2 = np.sqrt(generator.chisquare(3, draw_count) / 3)
    else:
        noise = (
            generator.logistic(size=draw_count)
            if "logistic" in family
            else generator.standard_t(5, draw_count)
        )
        a2 = 1
    lower, upper = verify.interval(family, tau + noise, a2, alpha=alpha, spending=spending)
    length = verify.expected_length(family, tau, alpha=alpha, spending=spending)
    assert length == pytest.approx(np.mean(upper - lower), abs=5 * stats.sem(upper - lower) + 1e-6 * length)


def test_hpd_coverage_of_a_narrow_interval():
    assert verify.coverage("scale(gamma(2))", 50, alpha=0.9, spending="hpd").value == pytest.approx(0.1)


def test_a_minimum_at_a_distant_breakpoint_is_found():
    options = {"alpha": 0.05, "spending": "alpha if t < 60 else alpha/2"}
    minimum = verify.minimum_coverage("student(200)", **options)
    simulation = verify.simulate_coverage("student(200)", minimum.tau, draws=200_000, **options)
    assert simulation.lower < minimum.lower < minimum.upper < simulation.upper < 0.94
    assert minimum.verdict == "checked"


def test_an_exhausted_budget_is_undecided():
    for family, spending in (("student(5)", "equal-tails"), ("scale(gamma(2))", "hpd")):
        assert verify.minimum_coverage(family, alpha=0.1, spending=spending, budget=1).verdict == "undecided"


def compute_coverage_loss(spending):
    baseline, modified = (
        verify.coverage("student(7)", 0.01, alpha=0.1, spending=s) for s in ("alpha", spending)
    )
    return baseline.value - modified.value


def test_a_narrow_case_changes_the_coverage():
    """In the window l is about 1.1, so it misses tau = 0.01, which the upper limit always covers there."""
    expected = stats.nct.pdf(3.00005, 7, 0.01) * 1e-4
    assert compute_coverage_loss("alpha/2 if 3 < t < 3.0001 else alpha") == pytest.approx(expected, rel=1e-4)


def test_a_narrow_smooth_peak_changes_the_coverage():
    """Given S = s, l exceeds tau on a window around t = 3 whose width has a closed form."""

    def compute_missed_density(s):
        rest = (stats.t.cdf(0.01 / s - 3, 7) - stats.t.cdf(-3, 7)) / stats.t.cdf(3, 7)
        width = 2 * np.sqrt(max(0.1 / rest - 2, 0) / 1e10)
        return width * s * stats.norm.pdf(3 * s - 0.01) * stats.chi.pdf(s, 7, scale=7**-0.5)

    expected = integrate.quad(compute_missed_density, 0.02, 4, epsabs=1e-10)[0]
    assert compute_coverage_loss("alpha*(1 - 1/(2 + 1e10*(t - 3)^2))") == pytest.approx(expected, rel=1e-3)


def test_a_distant_case_out_of_range_is_refused():
    with pytest.raises(verify.InputError, match=r"within \[0, alpha\]"):
        verify.minimum_coverage("student(30)", alpha=0.1, spending="2*alpha if t > 1000 else alpha")


def test_length_far_from_the_bound_is_classical():
    length = verify.expected_length("location(student_t(5))", 1e5, alpha=0.05)
    assert length == pytest.approx(2 * stats.t.isf(0.025, 5))


@pytest.mark.parametrize("family", ["location(normal)", "student(7)"])
def test_an_improbable_unbounded_interval_makes_the_length_infinite(family):
    assert verify.expected_length(family, 1, alpha=0.1, spending="0 if 60 < t < 60.001 else alpha") == np.inf


@pytest.mark.parametrize(
    ("family", "tau", "spending"),
    [
        ("student(200)", 1, "alpha/(1 + exp(t))"),  # it diverges, but only for t beyond the quadrature
        ("location(normal)", 1e14, "equal-tails"),
        ("location(normal)", "1e200", "upper-limit"),
    ],
)
def test_a_length_beyond_doubles_is_undecided(family, tau, spending):
    with pytest.raises(verify.UndecidedError):
        verify.expected_length(family, tau, alpha=0.1, spending=spending)


@pytest.mark.parametrize(("low", "high"), [(0.01, 0.1), (1.5, 1.7), (2.4, 2.8), (20, 500)])
def test_the_bound_on_a_range_of_tau_holds_for_a_random_a2(low, high):
    options = {"alpha": 0.1, "spending": "alpha if t < 2 else alpha/3"}
    evaluator = StandardErrorMissEvaluator(CoverageProblem.parse("student(5)", **options), arb(1e-9))
    miss = 1 - min(verify.coverage_curve("student(5)", np.linspace(low, high, 15), **options).values)
    bound = evaluator.bound_range(arb(low), arb((low + high) / 2), arb(high), None, arb(miss)).upper
    assert miss <= bound < miss + 0.1
