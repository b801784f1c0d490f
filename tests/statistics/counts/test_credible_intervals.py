"""Intervals and coverage for counts, against SciPy, mpmath and simulation."""

from fractions import Fraction
from functools import cache

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import verify

SPENDINGS = ("hpd", "posterior-equal-tails", "upper-limit")
SHAPES = {"flat": 1, "jeffreys": 0.5}
MODELS = [("poisson", 2.5, "flat"), ("poisson", 0, "jeffreys"), ("poisson", 1.5, "jeffreys")]
MODELS += [("binomial", 12, "flat"), ("binomial", 9, "jeffreys")]


def format_family(model):
    return "{}_count({}, prior={})".format(*model)


def compute_scipy_interval(model, count, alpha, spending, tau_max=np.inf):
    kind, parameter, prior = model
    shape = SHAPES[prior]
    if kind == "poisson":
        law, arguments, offset = stats.gamma, (count + shape,), parameter
    else:
        law, arguments, offset = stats.beta, (count + shape, parameter - count + shape), 0
    start, stop = law.sf([offset, offset + tau_max], *arguments)

    def compute_endpoints(below):
        masses = stop + (start - stop) * np.array([1 - below, alpha - below])
        return np.maximum(law.isf(masses, *arguments), offset)

    def compute_density_gap(below):
        return np.diff(law.pdf(compute_endpoints(below), *arguments))[0]

    if spending != "hpd":
        below = 0 if spending == "upper-limit" else alpha / 2
    elif compute_density_gap(1e-14) <= 0:
        below = 0
    elif compute_density_gap(alpha - 1e-14) >= 0:
        below = alpha
    else:
        below = optimize.brentq(compute_density_gap, 1e-14, alpha - 1e-14, xtol=1e-15)
    lower, upper = compute_endpoints(below) - offset
    return lower if below else 0, upper


@cache
def compute_scipy_intervals(model, spending):
    counts = range(45 if model[0] == "poisson" else model[1] + 1)
    return np.array([compute_scipy_interval(model, count, 0.1, spending) for count in counts])


def compute_scipy_coverage(model, spending, taus):
    lower, upper = compute_scipy_intervals(model, spending).T[..., None]
    counts = np.arange(len(lower))[:, None]
    if model[0] == "poisson":
        masses = stats.poisson.pmf(counts, taus + model[1])
    else:
        masses = stats.binom.pmf(counts, model[1], taus)
    return (masses * ((lower <= taus) & (taus <= upper))).sum(axis=0)


@pytest.mark.parametrize(
    ("family", "tau", "alpha", "spending", "expected"),
    [
        ("poisson_count(3)", "1.5", "0.1", None, "0.95974268751796228977"),
        ("poisson_count(0.5)", "4", "0.05", "hpd", "0.97179827056237913962"),
        ("binomial_count(40, prior=jeffreys)", "0.06", "0.05", SPENDINGS[1], "0.96909437412047671214"),
    ],
)
def test_reference_coverage(family, tau, alpha, spending, expected):
    result = verify.coverage(family, tau, alpha=alpha, spending=spending, digits=20)
    assert (result.text(), result.verdict) == (expected, "certified")


@pytest.mark.parametrize("spending", SPENDINGS)
@pytest.mark.parametrize("model", MODELS, ids=format_family)
def test_agrees_with_scipy_and_simulation(model, spending):
    family = format_family(model)
    options = {"alpha": 0.1, "spending": spending}
    intervals = compute_scipy_intervals(model, spending)
    result = verify.interval(family, np.arange(len(intervals)), **options)
    np.testing.assert_allclose(np.transpose(list(result)), intervals, rtol=1e-9)

    taus = np.array([0, 0.013, 0.37, 0.82]) * (8 if model[0] == "poisson" else 1)
    curve = verify.coverage_curve(family, taus, **options)
    np.testing.assert_allclose(curve.values, compute_scipy_coverage(model, spending, taus), rtol=1e-11)
    simulation = verify.simulate_coverage(family, taus[2], draws=20_000, **options)
    assert abs(simulation.value - curve.values[2]) < 4 * np.sqrt(0.25 / simulation.draws)

    low, high = (0.3, 8) if model[0] == "poisson" else (0.05, 0.95)
    probes = np.concatenate([np.linspace(low, high, 500), *(intervals.ravel() + h for h in (-1e-9, 1e-9))])
    expected = compute_scipy_coverage(model, spending, probes[(low <= probes) & (probes <= high)]).min()
    minimum = verify.minimum_coverage(family, tau_range=(low, high), **options)
    assert minimum.verdict == "certified"
    assert float(minimum.lower) == pytest.approx(expected, abs=1e-7)
    location = np.array([minimum.tau + (1e-9 if minimum.side == "right" else -1e-9)])
    assert compute_scipy_coverage(model, spending, location)[0] == pytest.approx(expected, abs=1e-7)


@settings(max_examples=20)
@given(st.sampled_from(MODELS), st.integers(0, 9), st.sampled_from(SPENDINGS), st.floats(0.01, 0.5))
def test_a_second_bound_truncates_the_posterior(model, count, spending, alpha):
    tau_max = 4 if model[0] == "poisson" else 0.6
    actual = verify.interval(format_family(model), count, alpha=alpha, spending=spending, tau_max=tau_max)
    assert tuple(actual) == pytest.approx(compute_scipy_interval(model, count, alpha, spending, tau_max))


def test_the_minimum_has_the_requested_digits():
    """With no background, the Jeffreys limit for 0 counts is erfinv(1 - alpha)^2, and it alone misses."""
    minimum = verify.minimum_coverage(
        "poisson_count(0, prior=jeffreys)", alpha="0.05", spending="upper-limit", digits=40, tau_range=(0, 5)
    )
    with mpmath.workdps(60):
        limit = mpmath.erfinv(mpmath.mpf("0.95")) ** 2
        assert minimum.lower <= -mpmath.expm1(-limit) <= minimum.upper < minimum.lower + 1e-40
        assert abs(minimum.tau - limit) < 1e-40
    assert (minimum.digits, minimum.side) == (40, "right")


@pytest.mark.parametrize("background", [0, 3])
def test_the_flat_upper_limit_has_the_infimum_one_minus_alpha(background):
    arguments = {"family": f"poisson_count({background})", "alpha": 0.1, "spending": "upper-limit"}
    proved = verify.minimum_coverage(**arguments)
    searched = verify.minimum_coverage(**arguments, tau_range=(0, 30))
    assert proved.tau_range is None
    assert float(proved.lower) == pytest.approx(float(searched.lower), abs=1e-12)


def test_a_poisson_minimum_states_its_range():
    minimum = verify.minimum_coverage("poisson_count(3)", alpha=0.1)
    assert minimum.tau_range == (0, 100)
    assert "for tau in [0, 100]" in repr(minimum)


def test_equal_tails_never_cover_zero():
    minimum = verify.minimum_coverage("poisson_count(3)", alpha=0.1, spending="posterior-equal-tails")
    assert (minimum.lower, minimum.upper, minimum.tau, minimum.tau_range) == (0, 0, 0, None)


def test_an_exact_endpoint_is_covered():
    """The upper limit for 0 successes in 1 trial is 1 - sqrt(alpha)."""
    taus = [Fraction(4, 5), Fraction(4, 5) + Fraction(1, 10**30)]
    curve = verify.coverage_curve("binomial_count(1)", taus, alpha=0.04, spending="upper-limit")
    assert curve.values == [1, 0.8]


def test_two_intervals_with_a_common_endpoint():
    """The intervals are [0, 1/2] and [1/2, 1]."""
    assert verify.minimum_coverage("binomial_count(1)", alpha=0.25).texts(3) == ("0.500", "0.500")


def test_expected_length():
    lower, upper = compute_scipy_intervals(MODELS[3], "hpd").T
    expected = stats.binom.pmf(np.arange(13), 12, 0.3) @ (upper - lower)
    assert verify.expected_length("binomial_count(12)", 0.3, alpha=0.1) == pytest.approx(expected)


def test_the_plot_has_every_jump_and_no_theorem_bound():
    curve = verify.coverage_curve("binomial_count(12)", [0, 1], alpha=0.1)
    figure = verify.plot_coverage([curve])
    endpoints = compute_scipy_intervals(MODELS[3], "hpd").ravel()
    positions = [segment[0, 0] for segment in figure.axes[0].collections[0].get_segments()]
    np.testing.assert_allclose(positions, np.sort(endpoints)[1:-1], rtol=1e-9)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["hpd", "1 - alpha"]


def test_latex_tables_omit_the_theorem_bound():
    table = verify.latex("coverage", "binomial_count(12)", alpha=0.1)
    assert "hpd" in table
    assert r"\frac" not in table
    assert "0.818181" not in verify.latex(verify.minimum_table(["location(normal)"], [0.1], tau_max=3))
    assert "$0$ & $0$ & $2.30259$" in verify.latex("intervals", "poisson_count(3)", 0, alpha=0.1)  # log(10)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[4]], ids=format_family)
def test_the_test_kit_accepts_scipy_and_rejects_another_prior(model):
    def build_implementation(model):
        return lambda a1, a2, alpha: compute_scipy_interval(model, a1, alpha, "posterior-equal-tails")

    options = {"spending": "posterior-equal-tails", "suite": "ordinary", "count": 5, "rtol": 1e-8}
    verify.testing.assert_matches(build_implementation(model), format_family(model), **options)
    other = (*model[:2], "flat" if model[2] == "jeffreys" else "jeffreys")
    with pytest.raises(AssertionError):
        verify.testing.assert_matches(build_implementation(other), format_family(model), **options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("interval poisson_count(3) --alpha 0.1 --a1 -1", "whole number"),
        ("interval poisson_count(3) --alpha 0.1 --a1 2.5", "whole number"),
        ("interval binomial_count(4) --alpha 0.1 --a1 5", "from 0 to 4"),
        ("interval binomial_count(4) --alpha 0.1 --a1 1 --a2 2", "leave a2 out"),
        ("interval binomial_count(0) --alpha 0.1 --a1 0", "n must be"),
        ("interval poisson_count(-1) --alpha 0.1 --a1 0", "background must"),
        ("interval poisson_count(1,prior=jefreys) --alpha 0.1 --a1 0", "did you mean 'jeffreys'"),
        ("coverage poisson_count(3) --alpha 0.1 --min --spending equal-tails", "needs a pivot"),
        ("coverage binomial_count(4) --alpha 0.1 --tau 1.5", "from 0 to 1"),
        ("coverage binomial_count(100000) --alpha 0.1 --min", "past the limit"),
        ("coverage poisson(3) --alpha 0.1 --min", "use poisson_count"),
        ("prove G(1)>0 --family poisson_count(3)", "Theorem 1 does not apply"),
        ("check --family poisson_count(3) --only lemma-2-*", "Theorem 1 does not apply"),
        ("latex bounds binomial_count(4)", "Theorem 1 does not apply"),
    ],
)
def test_bad_input(run, arguments, cause):
    result = run(*arguments.split())
    assert result.exit_code == 2
    assert cause in result.stderr
