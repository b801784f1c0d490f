import numpy as np
import pytest
from scipy import stats

from verify import testing

NORMAL = "location(normal)"
SKEWED = "scale(gamma(2.5))"


@pytest.mark.parametrize("family", [NORMAL, "student(5)", SKEWED, "location(gumbel)"])
@pytest.mark.parametrize(
    "mistake", ["min-for-max", "no-truncation", "posterior-equal-tails", "credibility-as-alpha"]
)
def test_each_mistake_is_named_and_no_other(family, mistake, make_implementation):
    assert testing.measure(make_implementation(family, mistake), family, count=10).mistakes == {mistake: 10}


@pytest.mark.parametrize(
    ("mistake", "names"),
    [("reflected-cdf", {"reflected-cdf"}), ("as-printed", {"reflected-cdf", "min-for-max"})],
)
def test_the_misprinted_cdf_shows_without_symmetry(mistake, names, make_implementation):
    report = testing.measure(make_implementation(SKEWED, mistake), SKEWED, count=10)
    assert report.mistakes == dict.fromkeys(names, 10)
    assert "G(t) for 1 - G(-t)" in report.text()


def test_the_misprinted_cdf_is_named_under_another_spending_function(pivots):
    G = pivots[SKEWED]
    report = testing.measure(
        lambda a1, a2, alpha: (0, a1 + a2 * G.isf(alpha * G.cdf(a1 / a2))),
        SKEWED,
        spending="upper-limit",
        count=10,
    )
    assert report.mistakes == {"reflected-cdf": 10}


@pytest.mark.parametrize("family", [NORMAL, SKEWED])
@pytest.mark.parametrize("suite", ["tails", "tiny-alpha"])
def test_cancellation_is_named(family, suite, make_implementation):
    report = testing.measure(make_implementation(family, "cancellation"), family, suite=suite)
    assert report.mistakes["cancellation"] >= 5
    assert sum(report.mistakes.values()) == len(report.failures)


def test_cancellation_in_the_retained_mass_is_named():
    def compute_upper_limit(a1, a2, alpha):
        return 0, a1 + a2 * stats.norm.isf(alpha * (1 - stats.norm.cdf(-a1 / a2)))

    inputs = [(-6, 1, 1e-6), (-7, 1, 1e-6), (-9, 1, 1e-6)]
    assert testing.measure(compute_upper_limit, NORMAL, inputs=inputs).mistakes == {"cancellation": 3}


def test_underflow_is_not_diagnosed_as_cancellation(make_implementation):
    assert list(testing.measure(make_implementation(NORMAL), NORMAL, suite="tails").mistakes) == ["underflow"]


@pytest.mark.parametrize("factor", [1 + 1e-8, 1.01, 3])
def test_an_unknown_mistake_gets_no_name(factor, make_implementation):
    correct_implementation = make_implementation(SKEWED)
    report = testing.measure(lambda *case: np.multiply(correct_implementation(*case), factor), SKEWED)
    assert len(report.failures) == 30
    assert not report.mistakes


@pytest.mark.parametrize(
    ("function", "family", "options", "mistake"),
    [
        (stats.norm.sf, "normal", {"kind": "cdf"}, "other-tail"),
        (lambda x: 1 - stats.norm.cdf(x), "normal", {"kind": "sf", "suite": "tails"}, "cancellation"),
        (lambda w: stats.norm.ppf(1 - w), "normal", {"kind": "isf", "suite": "tails"}, "cancellation"),
        (
            lambda a: stats.gamma.interval(1 - a, 4.5),
            "gamma(4.5)",
            {"kind": "posterior"},
            "posterior-equal-tails",
        ),
        (stats.norm.interval, "normal", {"kind": "posterior"}, "credibility-as-alpha"),
        (
            lambda a: stats.norm.interval(1 - a),
            "normal",
            {"kind": "posterior", "lower_bound": -1},
            "no-truncation",
        ),
        (lambda tau, alpha: 1 - alpha, NORMAL, {"kind": "coverage"}, "no-truncation"),
    ],
)
def test_mistakes_of_the_other_kinds(function, family, options, mistake):
    assert list(testing.measure(function, family, count=8, **options).mistakes) == [mistake]
