import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from flint import ctx
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import verify

SWEEP = runpy.run_path(Path(__file__).parents[2] / "sweep.py")
FAMILIES = ["location(normal)", "location(cauchy)", "location(gumbel)", "scale(gamma(2.5))", "student(3)"]
SPENDINGS = ["equal-tails", "band-lower", "band-upper", "posterior-equal-tails", "upper-limit"]
alphas = st.sampled_from(["0.3", "0.05", "1e-9"])
estimates = st.decimals(-4, 12, places=3)


@pytest.mark.parametrize("start", range(0, 400, 100))
def test_a_slice_of_the_sweep(start):
    outcomes = [SWEEP["run_case"](seed)[0] for seed in range(start, start + 100)]
    assert set(outcomes) <= {"right", "refused at the limit on exponents"}
    assert outcomes.count("right") >= 95


@pytest.mark.parametrize(
    ("ends", "expected"),
    [
        (("1.0509", "4.9491"), True),
        (("1.0511", "4.9491"), False),
        (("1.0509", "4.9489"), False),
        (("0", "4.9491"), False),
    ],
)
def test_the_sweep_detects_a_wrong_digit(ends, expected):
    assert (
        SWEEP["are_endpoints_correct"]("location(normal)", [], "3", "1", "0.05", "equal-tails", ends, 5)
        == expected
    )


@pytest.mark.parametrize(
    ("form", "values", "a1", "alpha", "digits"),
    [
        ("location(normal)", [], "-1e8", "0.05", 40),
        ("location(normal)", [], "1.66839119394707934", "0.05", 40),  # 2e-17 past y0
        ("location(normal)", [], "17", "1e-60", 1000),
        ("location(gumbel)", [], "-750", "0.05", 40),
        ("scale(gamma({}))", ["0.01"], "3", "0.05", 50),
        ("scale(gamma({}))", ["10000"], "-1e8", "0.05", 50),
        ("scale(gamma({}))", ["10000"], "9.3", "0.05", 300),
        ("scale(f({}, {}))", ["5", "161"], "6", "1e-30", 300),
        ("student({})", ["10000"], "40", "1e-60", 50),
        ("normal_quantile({}, {})", ["10", "-1"], "3", "0.05", 10),
    ],
)
def test_hard_cases_meet_the_definition(form, values, a1, alpha, digits):
    result = verify.interval(form.format(*values), a1, alpha=alpha, digits=digits)
    with mpmath.workdps(digits + (10 if "quantile" in form else 400)):
        assert SWEEP["are_endpoints_correct"](
            form, values, a1, "1", alpha, "equal-tails", result.texts(), digits
        )


@given(estimates, alphas, st.sampled_from(SPENDINGS))
def test_the_posterior_mass_is_one_minus_alpha(a1, alpha, spending):
    lower, upper = verify.interval("student(3)", float(a1), 2, alpha=float(alpha), spending=spending)
    distribution = stats.t(3, float(a1), 2)
    outside = (distribution.cdf(lower) - distribution.cdf(0) + distribution.sf(upper)) / distribution.sf(0)
    assert outside == pytest.approx(float(alpha), rel=1e-5)


@given(st.sampled_from(FAMILIES), estimates, alphas, st.sampled_from(SPENDINGS))
def test_more_digits_and_another_scale_agree(family, a1, alpha, spending):
    coarse = verify.interval(family, a1, alpha=alpha, spending=spending, digits=20)
    fine = verify.interval(family, 1000 * a1, 1000, alpha=alpha, spending=spending, digits=40)
    with mpmath.workdps(60):
        assert all(abs(1000 * short - long) <= long * 1e-20 for short, long in zip(coarse, fine, strict=True))


@given(estimates, st.integers(-5, 5))
def test_a_shift_of_the_noise_is_a_shift_of_the_data(a1, shift):
    shifted = verify.interval(f"location(normal({shift}, 1))", a1 + shift, alpha=0.05, digits=25)
    plain = verify.interval("location(normal)", a1, alpha=0.05, digits=25)
    assert all(abs(a - b) <= b * 1e-25 for a, b in zip(shifted, plain, strict=True))


@pytest.mark.parametrize(
    ("family", "a1", "alpha", "spending", "upper"),
    [
        ("location(cauchy)", 1, Fraction(1, 3), "equal-tails", "2.0000"),  # exactly at y0
        ("student(2)", 0.5, 0.5, "band-upper", "1.0000"),
        ("location(uniform)", 0.95, Fraction(1, 19), "equal-tails", "0.90000"),
        ("location(logistic)", 0, 0.1, "alpha if p >= 1/2 else 0", "2.9444"),  # log(19)
        ("location(uniform)", 1.1, 0.1, "alpha if t <= 1.1 else 0", "1.0000"),
    ],
)
def test_data_on_the_boundary_between_cases(family, a1, alpha, spending, upper):
    assert verify.interval(family, a1, alpha=alpha, spending=spending, digits=5).texts() == ("0", upper)


def test_spending_nothing_above_reaches_the_end_of_the_support():
    assert verify.interval("location(normal)", 1, alpha=0.05, spending="0", digits=5).texts()[1] == "inf"
    assert (
        verify.interval("location(exponential)", 3, alpha=0.05, spending="0", digits=5).texts()[1] == "3.0000"
    )


@pytest.mark.parametrize(
    ("family", "digits", "expected"),
    [
        ("location(normal)", 8, "certified"),
        ("location(normal)", None, "checked"),
        ("location(density(exp(-x^2)))", 8, "certified"),
        ("location(density(exp(-x^2) * digamma(2)))", 8, "checked"),
    ],
)
def test_the_verdict_is_certified_only_for_a_closed_form_with_digits(family, digits, expected):
    result = verify.interval(family, 1, alpha=0.05, digits=digits)
    assert (result.verdict, result.certified) == (expected, expected == "certified")


def test_hpd_has_equal_densities_at_its_ends():
    lower, upper = verify.interval("scale(gamma(2))", 4, alpha=0.1, spending="hpd")
    distribution = stats.loggamma(2)
    assert distribution.pdf(4 - lower) == pytest.approx(distribution.pdf(4 - upper), rel=1e-11)
    assert (distribution.cdf(4 - lower) - distribution.cdf(4 - upper)) / distribution.cdf(4) == pytest.approx(
        0.9, rel=1e-11
    )


@pytest.mark.parametrize("digits", [None, 15])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": 1.5}, "between 0 and 1"),
        ({"a2": 0}, "a2 must be positive"),
        ({"a1": float("nan")}, "finite number"),
        ({"a1": "1,5"}, "decimals with a point"),
        ({"a1": None}, "finite number"),
        ({"a1": "1e99999"}, "limit on exponents"),
        ({"family": "location(exponential)", "a1": -1}, "no posterior mass"),
        ({"family": "location(exponential)", "a1": 0}, "no posterior mass"),
        ({"spending": "equal-tail"}, "did you mean 'equal-tails'"),
        ({"spending": "2 * alpha"}, "is 0.1 at alpha = 0.05"),
        ({"spending": "alpha * log(t - 2)"}, "undefined"),
        ({"spending": "alpha * x"}, "may use only"),
    ],
)
def test_bad_input(change, message, digits):
    with pytest.raises(verify.InputError, match=message):
        verify.interval(**{"family": "location(normal)", "a1": 1, "alpha": 0.05, "digits": digits} | change)


def compute_results():
    return (
        verify.interval("scale(gamma(2.5))", 3, alpha=0.05, digits=60),
        verify.interval("student(3)", 3.0, alpha=0.05),
        verify.coverage("location(cauchy)", 12, alpha=0.1, digits=20),
        verify.coverage("student(4)", 2, alpha=0.1),
        verify.minimum_coverage("location(gumbel)", alpha=0.1),
        verify.expected_length("location(normal)", 1, alpha=0.1),
        verify.posterior("gamma(4.5)", alpha=0.1, digits=30).intervals,
        verify.prove("exp(x) > x", given="0 < x < 3").verdict,
    )


def test_the_callers_settings_are_neither_used_nor_changed():
    expected = compute_results()
    with mpmath.workdps(3), ctx.workprec(11), np.errstate(all="raise"):
        assert compute_results() == expected
        with suppress(verify.InputError):
            verify.interval("location(exponential)", -1, alpha=0.05, digits=500)
        assert (mpmath.mp.dps, ctx.prec, set(np.geterr().values())) == (3, 11, {"raise"})


def test_threads_and_pickles_give_the_same_results():
    expected = compute_results()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: compute_results(), range(8))) == [expected] * 8
    assert pickle.loads(pickle.dumps(expected)) == expected


@pytest.mark.parametrize(("df1", "df2"), [(1, 1), (2, 2), (1, 6), (7, 2), (3, 12), (9, 5)])
def test_whole_degrees_of_freedom(df1, df2):
    """Their incomplete beta function is a finite recurrence, whose start depends on the parities."""
    options = {"alpha": "0.1", "spending": "posterior-equal-tails", "digits": 40}
    result = verify.interval(f"scale(f({df1}, {df2}))", "0.5", **options)
    with mpmath.workdps(60):
        odds = [mpmath.exp(mpmath.mpf("0.5") - tau) * df1 / df2 for tau in (0, *result)]
        total, *tails = (mpmath.betainc(df1 / 2, df2 / 2, 0, value / (1 + value)) for value in odds)
        assert max(abs(20 * tails[0] / total - 19), abs(20 * tails[1] / total - 1)) < 1e-37
