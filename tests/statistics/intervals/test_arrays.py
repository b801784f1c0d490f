import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import verify

CASES = [
    ("location(normal)", 1, 8),
    ("location(laplace)", 1, 5),
    ("location(cauchy)", 0, 1e3),
    ("location(gumbel)", 5, 1.5),
    ("location(exponential)", 9, 1.5),
    ("student(2.5)", 1, 50),
    ("scale(gamma(0.05))", 0, 50),
    ("scale(gamma(300))", 5.8, 0.1),
    ("scale(f(3, 12))", 1, 5),
    ("scale(inverse_gaussian(1, 2))", 2, 1),
    ("normal_quantile(6, 1.3)", 0, 2),
    ("normal_quantile(6, -1.3)", 1, 2),
]


def assert_close(family, result, a1, a2, alpha, spending, indices):
    for i in indices:
        lower, upper = verify.interval(family, a1[i], a2[i], alpha=alpha, spending=spending, digits=17)
        assert max(abs(result.lower[i] - lower), abs(result.upper[i] - upper)) <= 1e-12 * upper


@pytest.mark.parametrize(("family", "centre", "spread"), CASES)
@pytest.mark.parametrize(
    ("spending", "alpha"), [("equal-tails", 0.05), ("band-upper", 0.01), ("upper-limit", 1e-8)]
)
@pytest.mark.parametrize("size", [1, 12, 40_000], ids=["single", "direct", "table"])
def test_doubles_agree_with_certified_values(family, centre, spread, spending, alpha, size):
    random = np.random.default_rng(size)
    a2 = random.uniform(0.5, 2, size)
    t = random.normal(centre, spread, size)
    result = verify.interval(family, t * a2, a2, alpha=alpha, spending=spending)
    nearest_y0 = np.where(result.lower > 0, result.lower, np.inf).argmin()
    indices = {*range(min(size, 8)), t.argmin(), t.argmax(), nearest_y0}
    assert_close(family, result, t * a2, a2, alpha, spending, indices)


@pytest.mark.parametrize(
    "spending", ["alpha if t <= 1.5 else 0.01", "alpha * ((1 + p) - 1)", "alpha * exp(-t^2)"]
)
def test_a_users_formula_is_accurate_where_doubles_cancel_or_tie(spending):
    a1, a2 = np.array([0.3, 0.45, 1.05, 6.5, 1e-9, -3]), np.array([0.2, 0.3, 0.7, 1, 1, 1])
    result = verify.interval("location(normal)", a1, a2, alpha=0.05, spending=spending)
    assert_close("location(normal)", result, a1, a2, 0.05, spending, range(a1.size))


@pytest.mark.parametrize(("family", "a1"), [("scale(f(70, 0.05))", 836.0), ("student(0.02)", 1e200)])
def test_a_heavy_tail_is_not_lost_to_overflow(family, a1):
    result = verify.interval(family, [a1], alpha=0.04)
    assert_close(family, result, [a1], [1], 0.04, "equal-tails", [0])


@pytest.mark.parametrize(
    ("family", "a1", "alpha"),
    [
        ("scale(weibull(0.824807))", -5.67568, 1.41036e-261),
        ("scale(weibull(0.0045))", 0.2, 0.07),
        ("scale(gamma(0.01, rate=1e-40))", -640.0, 0.05),
        ("scale(f(2337.1, 76.898))", 0.24255, 7e-258),
        ("scale(uniform)", -1.6e-31, 1.9e-90),
        ("scale(beta(0.03, 0.012))", -2.3e-10, 0.15),
    ],
)
def test_no_digit_is_lost_to_a_subnormal_term_or_next_to_an_edge(family, a1, alpha):
    for array in ([a1], [a1, a1]):  # one element uses the scalar code path
        result = verify.interval(family, array, alpha=alpha)
        assert_close(family, result, array, [1], alpha, "equal-tails", [0])


def test_ends_outside_the_doubles_round_to_zero_or_infinity():
    assert verify.interval("location(gumbel)", [-750, -1e8], alpha=0.05).upper.tolist() == [0, 0]
    assert verify.interval("student(0.5)", 1, alpha=1e-300).upper == np.inf


@pytest.mark.parametrize("df", [1, 2, 3, 4, 6])
@pytest.mark.parametrize(("spending", "alpha"), [("equal-tails", 0.05), ("upper-limit", 1 - 1e-9)])
def test_student_is_accurate_near_zero_where_scipy_has_special_cases(df, spending, alpha):
    a1 = np.outer([-1, 1], [1e-14, 1e-10, 1e-8, 1e-6, 1e-4, 1e-2]).ravel()
    result = verify.interval(f"student({df})", a1, alpha=alpha, spending=spending)
    assert_close(f"student({df})", result, a1, np.ones(a1.size), alpha, spending, range(a1.size))


def test_student_with_one_degree_of_freedom_matches_the_cauchy_closed_form():
    t = np.random.default_rng(0).normal(0, 1e-7, 5000)
    expected = t + 1 / np.tan(0.05 * (np.pi / 2 + np.arctan(t)))
    assert verify.interval("student(1)", t, alpha=0.05).upper == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("eta", [0, 1e-17, -6e-16, 8e-16])
def test_a_normal_quantile_of_two_observations_is_cauchy_where_eta_vanishes(eta):
    t = np.array([-1e-8, -3e-9, 3e-9, 1e-8])
    expected = t + 2**-0.5 / np.tan(0.05 * (np.pi / 2 + np.arctan(2**0.5 * t)))
    actual = verify.interval(f"normal_quantile(2, {eta})", t, alpha=0.05).upper
    assert actual == pytest.approx(expected, rel=1e-12)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(-16, 2), st.integers(-20, 20))
@example(-8.2, 0)
@example(0, -320)
def test_texts_of_doubles_are_right_to_the_last_digit(log_distance, exponent):
    a2 = 10.0**exponent
    a1 = a2 * (1.6683911939470793 + 10**log_distance)
    actual, expected = (verify.interval("location(normal)", a1, a2, alpha=0.05, digits=n) for n in (None, 30))
    for text, reference in zip(actual.texts(), expected.texts(), strict=True):
        unit = Decimal(a2) / 10**11 if text == "0" else Decimal(10) ** Decimal(text).as_tuple().exponent
        assert abs(Decimal(text) - Decimal(reference)) <= unit


def test_texts_of_arrays_keep_the_shape():
    lower, upper = verify.interval("location(normal)", [[0.5], [1.6683912]], alpha=0.05).texts()
    assert lower.tolist() == [["0"], ["3.18e-9"]]
    assert upper.tolist() == [["2.31746301732"], ["3.33678239682"]]
    assert verify.interval("location(normal)", [], alpha=0.05).texts()[0].shape == (0,)
    assert verify.interval("location(normal)", [9], alpha=0.05, spending="0").texts()[1].tolist() == ["inf"]


def test_broadcasting():
    result = verify.interval("location(normal)", [[1], [5]], [1, 2, 3], alpha=[[0.1], [0.01]])
    assert result.upper.shape == (2, 3)
    assert result.upper[1, 1] == verify.interval("location(normal)", 5, 2, alpha=0.01).upper
    assert verify.interval("location(normal)", [], alpha=0.1).lower.shape == (0,)


@pytest.mark.parametrize(
    ("a1", "a2", "message"),
    [
        ([1, np.nan], 1, r"a1\[1\] must be a finite"),
        ([1, 2], [1, -1], r"a2\[1\] must be positive"),
        ([1, 2], [1, 2, 3], "do not broadcast"),
        ([[1], [2, 3]], 1, "ragged"),
        ([1j], 1, "finite number"),
        (np.ma.array([1, 2], mask=[0, 1]), 1, "masked"),
    ],
)
def test_bad_arrays(a1, a2, message):
    with pytest.raises(verify.InputError, match=message):
        verify.interval("location(normal)", a1, a2, alpha=0.05)


def test_memory_stays_within_ten_times_the_input():
    a1 = np.random.default_rng(0).normal(2, 2, 10**6)
    tracemalloc.start()
    verify.interval("scale(gamma(3))", a1, alpha=0.05)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * a1.nbytes
