import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import verify
from verify.verdict import Verdict

# Written as expressions, the named functions use the general method instead of the log-concave one.
SPENDING_EXPRESSIONS = {
    "equal-tails": "min(alpha, alpha/2 + p/(2*(1 - p)))",
    "band-lower": "min(alpha, ((1 - alpha)*p + alpha^2/(1 + alpha))/(1 - p))",
    "band-upper": "alpha if p >= alpha/(1 + alpha) else alpha/(1 + alpha)/(1 - p)",
    "posterior-equal-tails": "alpha/2",
    "upper-limit": "1*alpha",
}
LOG_CONCAVE_FAMILIES = [
    "location(normal)",
    "location(gumbel)",
    "location(exponential)",
    "location(uniform)",
    "scale(gamma(2))",
]


@pytest.mark.parametrize(
    ("family", "tau", "alpha", "spending", "expected"),
    [  # from separate code
        ("location(normal)", 1, 0.05, "equal-tails", "0.9735202007591096418319498"),
        ("location(gumbel)", 4, 0.05, "band-lower", "0.9050989109874603075079139"),
        ("location(exponential)", 2.5, 0.05, "band-upper", "0.9513327820734485856699124"),
        ("scale(f(3, 12))", 3, 0.05, "equal-tails", "0.9332780352081356448214091"),
        ("location(cauchy)", 12, 0.1, "equal-tails", "0.8970646002413148599152400"),  # two pieces
        ("scale(gamma(2.5))", 1.198294, 0.05, "equal-tails", "0.97499997817367"),  # a root from infinity
        ("student(2)", 4, 0.1, "equal-tails", "0.885170007"),
    ],
)
def test_known_values(family, tau, alpha, spending, expected):
    assert (
        verify.coverage(family, tau, alpha=alpha, spending=spending, digits=len(expected) - 2).text()
        == expected
    )


@given(
    st.sampled_from(LOG_CONCAVE_FAMILIES),
    st.sampled_from(list(SPENDING_EXPRESSIONS)),
    st.decimals("0.01", 7, places=2),
    st.sampled_from([0.3, 0.02]),
)
def test_the_two_certified_methods_agree(family, name, tau, alpha):
    named, expression = (
        verify.coverage(family, tau, alpha=alpha, spending=s, digits=12)
        for s in (name, SPENDING_EXPRESSIONS[name])
    )
    assert abs(named.value - expression.value) <= 1e-12 * named.value
    assert named.verdict == expression.verdict == "certified"
    assert named.verdict is Verdict.CERTIFIED


def test_many_digits_agree_with_a_closed_form():
    """For the exponential at tau = 1, only the upper end misses, and it is linear in exp(z)."""
    with mpmath.workdps(320):
        a = mpmath.mpf("0.05")
        e = mpmath.exp(-1)
        low, high = a / 2 / (1 - (1 - a) / 2 * e), (1 - a) / (1 - a * e)
        result = verify.coverage("location(exponential)", 1, alpha="0.05", digits=300)
        assert abs(result.value - (high - low)) < mpmath.mpf(10) ** -300


def test_coverage_at_zero():
    assert verify.coverage("location(normal)", 0, alpha=0.1, spending="posterior-equal-tails").text() == "0"
    assert verify.coverage("student(3)", 0, alpha=0.25, digits=30).text() == "0.8" + "0" * 29


@pytest.mark.parametrize(("df", "tau"), [(1, 3), (2.5, 0.01), (40, 3.5)])
def test_student_against_an_integral_over_the_standard_error(df, tau):
    def compute_conditional_coverage(s):
        def solve_lower_endpoint(endpoint):
            return optimize.brentq(
                lambda t: (
                    verify.interval(
                        f"student({df})", t, alpha=0.1, spending=SPENDING_EXPRESSIONS["equal-tails"]
                    ).lower
                    - endpoint
                ),
                0,
                endpoint + 99,
                xtol=1e-13,
            )

        def compute_upper_residual(t):
            return verify.interval(f"student({df})", t, alpha=0.1).upper - tau / s

        # u decreases and then increases in t, so tau can exceed it only between two roots.
        argmin = optimize.minimize_scalar(compute_upper_residual, bounds=(-50, 5), options={"xatol": 1e-10}).x
        missed = 0
        if compute_upper_residual(argmin) < 0:
            roots = [
                optimize.brentq(compute_upper_residual, argmin, far, xtol=1e-13)
                for far in (-1e3 * (1 + tau / s), 9 + tau / s)
            ]
            missed = np.diff(stats.norm.cdf(s * np.array(roots) - tau))[0]
        return (stats.norm.cdf(s * solve_lower_endpoint(tau / s) - tau) - missed) * stats.chi.pdf(
            s, df, scale=df**-0.5
        )

    expected, error = integrate.quad(
        compute_conditional_coverage, 0, 7, epsabs=1e-5, points=[tau / 8, 1], limit=12, full_output=1
    )[:2]
    assert verify.coverage(f"student({df})", tau, alpha=0.1).value == pytest.approx(
        expected, abs=min(error, 1e-4)
    )


@pytest.mark.parametrize(
    ("family", "spending"),
    [
        *((family, "equal-tails") for family in LOG_CONCAVE_FAMILIES),
        ("location(laplace)", "band-lower"),
        ("location(logistic)", "band-upper"),
        ("location(cauchy)", "alpha if t < 2 else alpha*p"),
        ("location(mixture([normal(-3, 1), gumbel]))", "equal-tails"),
        ("location(density(exp(-x^4)))", "equal-tails"),
        ("scale(exponential)", "upper-limit"),
        ("scale(weibull(2))", "posterior-equal-tails"),
        ("scale(f(3, 12))", "equal-tails"),
        ("scale(gamma(0.005))", "equal-tails"),
        ("scale(gamma(2))", "hpd"),
        ("scale(inverse_gaussian)", "equal-tails"),
        ("student(1)", "equal-tails"),
        ("student(4.5)", "band-lower"),
        ("student(100)", "alpha if t < 2 else alpha/3"),
        ("normal_quantile(5, 1)", "equal-tails"),
        ("normal_quantile(40, -1)", "band-upper"),
    ],
)
def test_simulation_agrees(family, spending):
    options = {"alpha": 0.2, "spending": spending}
    exact = verify.coverage(family, 1.7, **options)
    simulation = verify.simulate_coverage(family, 1.7, draws=60_000, **options)
    assert stats.binomtest(simulation.hits, simulation.draws, exact.value).pvalue > 1e-3
    interval = stats.binomtest(simulation.hits, simulation.draws).proportion_ci(0.99)
    assert (simulation.lower, simulation.upper) == pytest.approx(tuple(interval))


def test_a_coverage_that_may_be_zero_shows_no_significant_digit():
    """However low x is, the lower end stays above -log(1 - alpha / 2), which is above this tau."""
    result = verify.coverage(
        "location(logistic)", 0.01, alpha=0.1, spending="posterior-equal-tails", digits=9
    )
    assert (result.value, result.digits, result.text()) == (0, 0, "0e-1000")


def test_a_simulation_that_rounding_would_decide_is_refused():
    with pytest.raises(verify.UndecidedError, match="within rounding"):
        verify.simulate_coverage("location(gamma(0.05))", 1, alpha=0.05, draws=2000)


def test_hpd_undercovers_for_a_skewed_model():
    """The HPD interval ends at x, and covers tau when X - tau <= -log(1 - (1 - alpha)(1 - exp(-X)))."""
    expected = 1 - 0.1 / (1 - 0.9 * np.exp(-0.01))
    result = verify.coverage("location(exponential)", 0.01, alpha=0.1, spending="hpd")
    assert (result.value, result.verdict) == (pytest.approx(expected, abs=1e-14), "certified")
    assert verify.coverage("location(exponential)", 0, alpha=0.1, spending="hpd").value == 0


@pytest.mark.parametrize(
    "spending",
    ["alpha * (1 + p)", "alpha - p", "2*alpha if 1 < t < 1.001 else alpha", "alpha*sqrt(t)/(1+t^2)"],
)
def test_an_out_of_range_spending_function_is_reported_with_its_t(spending):
    with pytest.raises(verify.InputError, match=r"within \[0, alpha\].* t = "):
        verify.coverage("location(normal)", 1, alpha=0.1, spending=spending)


def test_expected_length():
    assert verify.expected_length("location(normal)", 30, alpha=0.05) == pytest.approx(
        2 * stats.norm.isf(0.025)
    )
    classical = 2 * stats.t.isf(0.025, 30) * stats.chi.mean(30, scale=30**-0.5)
    assert verify.expected_length("student(30)", 300, alpha=0.05) == pytest.approx(classical)
    t = 1 - stats.t.ppf((np.arange(200_000) + 0.5) / 200_000, 5)
    lower, upper = verify.interval("location(student_t(5))", t, alpha=0.1)
    assert verify.expected_length("location(student_t(5))", 1, alpha=0.1) == pytest.approx(
        np.mean(upper - lower), rel=1e-4
    )


@pytest.mark.parametrize(
    ("family", "spending"), [("location(cauchy)", "equal-tails"), ("location(normal)", "0")]
)
def test_infinite_length(family, spending):
    assert verify.expected_length(family, 1, alpha=0.1, spending=spending) == np.inf


def test_a_doubly_exponential_tail_does_not_limit_the_digits():
    """Theorem 1(a) gives 1 / (1 + alpha) = 10/11 at tau = 0."""
    result = verify.coverage("location(gumbel)", 0, alpha="0.1", digits=200)
    assert result.text() == "0." + "90" * 99 + "91"
