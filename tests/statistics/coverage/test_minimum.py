from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from scipy import stats

import verify
from verify.statistics.coverage.concave import ConcaveMissEvaluator
from verify.statistics.coverage.general import GeneralMissEvaluator
from verify.statistics.coverage.problem import CoverageProblem
from verify.verdict import Verdict


@pytest.mark.parametrize(
    ("family", "alpha", "spending", "expected", "tau"),
    [  # the first four are from separate code, and the rest from algebra
        ("location(normal)", 0.05, "equal-tails", 0.927380924383, 3.33678),
        ("scale(gamma(2))", 0.05, "equal-tails", 0.927380952381, 2.63135),
        ("location(gumbel)", 0.05, "equal-tails", 0.927186753089, 4.13357),
        ("location(cauchy)", 0.2, "equal-tails", 0.793895787141, 4.12593),
        ("location(normal)", 0.1, "band-lower", 9 / 11, 2 * stats.norm.isf(1 / 11)),
        ("location(normal)", 0.05, "min(alpha, alpha/2 + p/(2*(1 - p)))", 0.927380924383, 3.33678),
        ("location(cauchy)", 1e-6, "band-upper", 1 - 1e-6, np.inf),
        ("scale(gamma(2))", 0.1, "upper-limit", 0.9, np.inf),
        ("location(cauchy)", 0.1, "upper-limit", 0.9, np.inf),
        ("location(logistic)", 0.1, "posterior-equal-tails", 0, 0),
        ("location(student_t(2))", 0.001, "posterior-equal-tails", 0, 0),
    ],
)
def test_enclosures_are_valid_and_tight(family, alpha, spending, expected, tau):
    minimum = verify.minimum_coverage(family, alpha=alpha, spending=spending)
    lower, upper = map(Fraction, minimum.texts())
    assert lower - 1e-11 <= expected <= upper + 1e-11
    assert upper - lower <= Fraction(1, 10**8)
    assert minimum.tau == pytest.approx(tau, abs=0.01)
    assert minimum.verdict is Verdict.CERTIFIED


@pytest.mark.parametrize(
    ("family", "spending"),
    [
        ("location(student_t(3))", "equal-tails"),
        ("location(mixture([normal(-2, 0.3), normal(2, 1)]))", "equal-tails"),
        ("location(cauchy)", "alpha if t < 1.5 else alpha/2"),
        ("student(5)", "equal-tails"),
    ],
)
def test_no_point_of_a_curve_is_below_the_minimum(family, spending):
    minimum = verify.minimum_coverage(family, alpha=0.1, spending=spending)
    taus = [minimum.tau, *np.linspace(0, 3 * minimum.tau, 25), *minimum.tau * np.linspace(0.99, 1.01, 10)]
    curve = verify.coverage_curve(family, taus, alpha=0.1, spending=spending, digits=12)
    values = [point.value for point in curve.points]  # rounding to a float could leave a narrow enclosure
    assert minimum.lower <= min(values) <= values[0] <= minimum.upper + 1e-15
    assert minimum.verdict == "certified"


def test_a_narrow_local_minimum_is_found():
    """The spending function is 0 on a range of t of width 1e-4, which raises l. A grid would skip it."""
    baseline = verify.minimum_coverage("location(normal)", alpha=0.1, spending="upper-limit")
    modified = verify.minimum_coverage(
        "location(normal)", alpha=0.1, spending="0 if 50 < t < 50.0001 else alpha", budget=300
    )
    assert modified.upper < baseline.lower - 1e-5
    assert modified.tau == pytest.approx(50 - stats.norm.isf(0.1), abs=0.01)


def test_an_exhausted_budget_gives_a_valid_but_wide_enclosure():
    minimum = verify.minimum_coverage("location(cauchy)", alpha=0.2, budget=6)
    assert minimum.verdict == "undecided"
    assert minimum.lower < 0.793895787141 < minimum.upper


@pytest.mark.parametrize("start", [0.5, 3, 4.1, 12])
@pytest.mark.parametrize("width", [0.5, 0.01])
@pytest.mark.parametrize("is_general", [True, False])
def test_the_bound_on_a_range_of_tau_holds_inside_it(start, width, is_general):
    taus = np.linspace(start, start + width, 7)
    misses = 1 - np.array(verify.coverage_curve("location(cauchy)", taus, alpha=0.2).values)
    problem = CoverageProblem.parse("location(cauchy)", "equal-tails", "0.2")
    evaluator = GeneralMissEvaluator(problem, arb(1e-9)) if is_general else ConcaveMissEvaluator(problem)
    low, split_point, high = map(arb, taus[::3])
    evaluator.enclose_point(low)
    evaluator.enclose_point(high)
    for threshold in (0, misses.max() + width**2):  # the second is met by the endpoint values alone
        bound = float(evaluator.bound_range(low, split_point, high, None, arb(threshold)).upper)
        assert misses.max() - 1e-15 <= bound <= misses.max() + width**2
