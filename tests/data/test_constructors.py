"""The claims of proofs/section5_models.py check each constructor against likelihood times prior as well."""

import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import verify
from verify import data
from verify.verdict import Verdict

X, Y = np.array([1.2, 0.4, 2.9, 1.7, 0.8]), np.array([0.5, -0.3, 0.9])
GROUPS = np.array([[1, 2, 3], [400, 401, 403], [900, 902, 901], [-300, -299, -298]])
TAILS = np.array([0.025, 0.975])
NORMAL = "density(exp(-x^2/2))"
MATRIX = np.diag([1.0, 2, 3, 1, 2]) + 0.5
WEIGHTS = np.linalg.solve(MATRIX, np.ones(5))
LINE = stats.linregress(range(5), X)


@pytest.mark.parametrize(
    ("model", "arguments", "bound", "classical"),
    [
        (data.location, (X,), -1e3, stats.norm.ppf(TAILS, X.mean(), 5**-0.5)),
        (data.location, (X, "exponential"), -1e3, X.min() - stats.expon.isf(TAILS) / 5),
        (data.scale, (X, "exponential"), 1e-9, 2 * X.sum() / stats.chi2.isf(TAILS, 10)),
        (data.scale, (X, "uniform"), 1e-9, X.max() / (1 - TAILS) ** 0.2),
        (data.pareto_shape, (1 + X,), 1e-9, stats.chi2.ppf(TAILS, 10) / (2 * np.log1p(X).sum())),
        (data.normal_mean, (X,), -1e6, stats.ttest_1samp(X, 0).confidence_interval()),
        (data.normal_variance, (X,), 1e-9, 5 * X.var() / stats.chi2.isf(TAILS, 4)),
        (
            data.normal_quantile,
            (X, -1.5),
            -1e6,
            X.mean() + stats.sem(X) * stats.nct.ppf(TAILS, 4, -1.5 * 5**0.5),
        ),
        (data.location_scale, (X, NORMAL), -1e6, stats.ttest_1samp(X, 0).confidence_interval()),
        (
            data.variance_ratio,
            (GROUPS,),
            0,
            (stats.f_oneway(*GROUPS).statistic / stats.f.isf(TAILS, 3, 8) - 1) / 3,
        ),
        (
            data.contrast,
            ([[1, i] for i in range(5)], X, [0, 1]),
            -1e6,
            stats.t.ppf(TAILS, 3, LINE.slope, LINE.stderr),
        ),
        (
            data.dependent_location,
            (X, MATRIX),
            -1e3,
            stats.norm.ppf(TAILS, WEIGHTS @ X / WEIGHTS.sum(), WEIGHTS.sum() ** -0.5),
        ),
        (
            data.location_combination,
            ([X, Y], [1, -2]),
            -1e3,
            stats.norm.ppf(TAILS, X.mean() - 2 * Y.mean(), (1 / 5 + 4 / 3) ** 0.5),
        ),
        (data.location_combination, ([3, 1], [1, -1], "gumbel"), -1e3, stats.logistic.ppf(TAILS, 2)),
        (data.location_combination, ([3, 1], [1, -1], "exponential"), -1e3, stats.laplace.ppf(TAILS, 2)),
        (data.location_combination, ([3, 1], [2, 2], "gamma(3, 2)"), -1e3, 8 - stats.gamma.isf(TAILS, 6)),
        (data.common_scale_combination, ([X, Y], [1, -1]), -1e6, stats.ttest_ind(X, Y).confidence_interval()),
        (
            data.scale_product,
            ([X, [4, 7]], [-1, 1], "exponential"),
            1e-9,
            5.5 / X.mean() / stats.f.isf(TAILS, 4, 10),
        ),
    ],
)
def test_far_from_the_bound_it_is_the_classical_interval(model, arguments, bound, classical):
    result = model(*arguments, at_least=bound, alpha=0.05)
    np.testing.assert_allclose(list(result), classical, rtol=1e-10 if result.certified else 1e-8)


@pytest.mark.parametrize("bound", [{"at_least": 0.3}, {"at_most": 3.5}])
@pytest.mark.parametrize("digits", [8, 20])
@pytest.mark.parametrize(
    ("model", "closed_form_noise", "numerical_noise"),
    [
        (data.location, "normal(1, 2)", "density(exp(-(x-1)^2/8))"),
        (data.location, "laplace", "density(exp(-abs(x)))"),
        (data.location, "gumbel", "density(exp(-x-exp(-x)))"),
        (data.location, "gamma(1, 2)", "density(exp(-2*x), lower=0)"),
        (lambda *a, **k: data.location(*a, sigma=3, **k), "uniform", "beta(1, 1)"),
        (data.scale, "gamma(0.5, 3)", "density(x^-0.5*exp(-3*x), lower=0)"),
        (data.scale, "weibull(2)", "density(x*exp(-x^2), lower=0)"),
        (data.scale, "beta(2, 1)", "density(x, lower=0, upper=1)"),
    ],
)
def test_a_sufficient_statistic_agrees_with_conditioning(
    model, closed_form_noise, numerical_noise, digits, bound
):
    exact, numerical = (
        model(X, noise, alpha=0.05, digits=digits, **bound) for noise in (closed_form_noise, numerical_noise)
    )
    assert exact.texts() == numerical.texts()
    assert exact.certified and numerical.certified


@pytest.mark.parametrize(
    ("call", "closed_form_noise", "numerical_noise", "digits"),
    [
        (lambda noise, **k: data.location_combination([30, 1], [1, -3], noise, **k), "normal", NORMAL, 20),
        (
            lambda noise, **k: data.location_combination([50, 1], [1, -3], noise, **k),
            "cauchy",
            "student_t(1)",
            8,
        ),
        (
            lambda noise, **k: data.location_combination([9, 1, 2], [1, -2, 0.5], noise, **k),
            "normal",
            NORMAL,
            8,
        ),
        (
            lambda noise, **k: data.common_scale_combination([5], [2], noise, scale_estimate=0.8, df=4, **k),
            "normal",
            NORMAL,
            8,
        ),
        (
            lambda noise, **k: data.location_scale(X, noise, eta=-0.2, **k),
            "normal(1, 2)",
            "density(exp(-(x-1)^2/8))",
            8,
        ),
    ],
)
def test_nested_quadrature_agrees_with_the_closed_form(call, closed_form_noise, numerical_noise, digits):
    exact, numerical = (
        call(noise, at_least=-1, alpha=0.05, digits=digits) for noise in (closed_form_noise, numerical_noise)
    )
    assert exact.texts() == numerical.texts()


def test_jointly_student_estimates():
    result = data.location_combination(
        [3, 1], [1, -1], scale_matrix=[[2, 1], [1, 4]], df=5, at_least=-1e6, alpha=0.05
    )
    np.testing.assert_allclose(list(result), stats.t.ppf(TAILS, 5, 2, 2), rtol=1e-10)


def test_a_sample_far_below_its_bound():
    """There the logistic likelihood is exp(-n theta), to within exp(-50)."""
    sample = np.random.default_rng(1).logistic(size=300) - 60
    result = data.location(sample, "logistic", at_least=0, alpha=0.05)
    assert list(result) == pytest.approx([0, np.log(20) / 300], rel=1e-8)


def test_a_second_peak_of_the_likelihood_is_found():
    result = data.location([-1e6, -1e6 + 1, 1e6 - 1, 1e6], "cauchy", at_least=-1e12, alpha=0.05)
    assert result.lower == pytest.approx(-result.upper, rel=1e-8) and 1e6 < result.upper < 1e6 + 2


def test_a_pole_of_the_noise_far_from_the_data():
    """From two observations, mu + sigma = 1 + (1 - A) / (B - A) for the lesser and greater of two noises."""
    result = data.location_scale([1, 2], "beta(0.25, 1)", eta=1, at_least=0, alpha=0.1)

    def compute_tail_mass(end):
        ratio = 1 - 1 / (end - 1)  # (1 - B) / (1 - A) exceeds this
        return integrate.quad(lambda u: 2 * ((1 - ratio * (1 - u**4)) ** 0.25 - u), 0, 1, epsrel=1e-12)[0]

    assert [compute_tail_mass(end) for end in result] == pytest.approx([0.95, 0.05], rel=1e-7)


def test_hpd_ends_on_a_pole():
    result = data.location_scale([1, 2], "weibull(0.8)", at_least=0, alpha=0.1, spending="hpd", digits=4)
    assert 0 < result.lower < result.upper == 1


def test_a_normal_sample_plus_other_noise():
    """The normal term's weight is irrational, and the sum is an exponentially modified Gaussian."""
    result = data.location_combination([Y, 1], [1, 1], ["normal", "exponential"], at_least=-99, alpha=0.05)
    noise = stats.exponnorm(3**0.5, scale=3**-0.5)
    np.testing.assert_allclose(noise.sf(Y.mean() + 1 - np.array(list(result))), TAILS, rtol=1e-7)
    assert pickle.loads(pickle.dumps(result.family)) == result.family


def test_a_pole_past_the_range_of_doubles():
    """Of the posterior, 8e-4 lies within 1e-308 of the observation."""
    result = data.location([1, 1e9], "gamma(0.01)", at_least=-99, alpha=0.05)
    assert result.lower == pytest.approx(1 - stats.gamma(0.01, scale=0.5).isf(0.025), rel=1e-8)


def test_a_combination_has_a_budget(monkeypatch):
    monkeypatch.setattr("verify.models.derived.combinations.MAX_INNER_INTEGRALS", 10)
    with pytest.raises(verify.UndecidedError, match="budget"):
        data.location_combination([1, 2, 3], [1, 2, 3], "uniform", at_least=0, alpha=0.05)


def test_hpd_for_a_laplace_sample():
    exact, numerical = (
        data.location(Y, noise, at_least=-1, alpha=0.1, spending="hpd", digits=8)
        for noise in ("laplace", "density(exp(-abs(x)))")
    )
    assert exact.certified and exact.texts() == numerical.texts()


def test_digits_hold_in_the_users_units():
    result = data.location("1e-30", at_least=-1e9, sigma="1e-30", alpha=0.05, digits=30)
    with mpmath.workdps(40):
        assert abs(result.upper * 10**30 - 1 - mpmath.sqrt(2) * mpmath.erfinv(mpmath.mpf("0.95"))) < 1e-29


def test_the_reduction_gives_the_same_interval_and_pickles():
    result = pickle.loads(pickle.dumps(data.scale(X, "f(3, 5)", at_most=4, alpha=0.05)))
    tau = verify.interval(result.family, result.a1, result.a2, alpha=0.05, digits=8)
    assert list(result) == pytest.approx(
        [4 * np.exp(-float(tau.upper)), 4 * np.exp(-float(tau.lower))], rel=1e-7
    )


@pytest.mark.parametrize(
    ("noise", "expected"),
    [("normal", "certified"), (NORMAL, "certified"), ("density(exp(-x^2) * digamma(2))", "checked")],
)
def test_the_verdict_is_certified_only_for_an_enclosure(noise, expected):
    result = data.location(1, noise, at_least=0, alpha=0.05)
    assert result.verdict is Verdict(expected)
    assert result.certified == (expected == "certified")


def test_the_help_of_a_model_documents_the_common_options():
    for name in ("alpha", "at_least, at_most", "spending", "digits"):
        assert f"\n{name} : " in data.normal_mean.__doc__


def test_an_unbounded_end():
    assert data.scale(X, "exponential", at_most=9, alpha=0.05, spending="0").lower == 0
    assert data.normal_mean(X, at_least=0, alpha=0.05, spending="0").upper == np.inf


@given(
    st.lists(st.integers(-50, 50), min_size=2, max_size=8, unique=True),
    st.integers(-99, 99),
    st.integers(1, 9),
)
def test_the_interval_is_equivariant(sample, shift, factor):
    first = data.normal_quantile(sample, 0.5, at_least=Fraction(1, 3), alpha=0.1)
    transformed = [shift - factor * value for value in sample]
    second = data.normal_quantile(transformed, -0.5, at_most=shift - Fraction(factor, 3), alpha=0.1)
    assert list(second) == pytest.approx(
        [shift - factor * first.upper, shift - factor * first.lower], abs=1e-10
    )


@pytest.mark.parametrize(
    ("model", "arguments", "cause"),
    [
        (data.location, ([],), "empty"),
        (data.location, ([1, None],), "Observation 2: the value is missing"),
        (data.location, (np.array([1, 2, np.nan]),), "Observation 3: the value is missing"),
        (data.location, (np.ma.array([1, 2], mask=[0, 1]),), "Observation 2: the value is missing"),
        (data.location, ([[1, 2], [3, 4]],), "flat list"),
        (data.location, ([1, 3], "uniform"), "Observation 2: .* support"),
        (data.location, ([0.5, 0.7], "exponential"), "no posterior mass"),
        (data.location, ([2, 2, 3], "gamma(0.4)"), "improper"),
        (data.location_scale, ([1, 1, 1, 1, 2], "cauchy"), "improper"),
        (data.location_scale, ([1, 1, 2], "cauchy"), "improper"),
        (data.location_scale, ([1, 1, 2, 3], "gamma(0.5)"), "improper"),
        (data.location_scale, ([1, 2, 3], "beta(2, 0.5)"), "pole"),
        (data.location_scale, ([1, 2, 3], "density(abs(x)^-0.3 * exp(-x^2))"), "pole"),
        (data.location_scale, (range(301), "laplace"), "limit of 300"),
        (data.location, (X, "mixture([normal, cauchy], weights=12)"), "must be a list"),
        (data.scale, ([1, -2], "exponential"), "Observation 2: -2 is outside the support"),
        (data.scale, ([1, 2], "normal"), "positive values"),
        (data.pareto_shape, ([2, 0.5],), "Observation 2: .* minimum"),
        (data.normal_mean, ([1],), "at least 2"),
        (data.normal_variance, ([1, 1],), "all equal"),
        (data.variance_ratio, ([[1, 2], [1, 2, 3]],), "group 2 has 3"),
        (data.contrast, ([[1, 2]] * 5, X, [0, 1]), "singular: column 2"),
        (data.contrast, ([[1, 2], [1, None], [1, 3]], Y, [0, 1]), "Row 2, column 2 .* missing"),
        (data.dependent_location, ([1, 2], [[1, 2], [2, 1]]), "not positive definite"),
        (data.dependent_location, ([1, 2], [[1, 0], [0.5, 1]]), "symmetric"),
        (data.location_combination, ([1, 2], [0, 0]), "all 0"),
        (data.scale_product, ([[1], [2, 0]], [1, 1], "exponential"), "Observation 2 of sample 2"),
        (data.location_scale, (X, "mixture([normal, normal(9, 1)])"), "one peak"),
    ],
)
def test_bad_data(model, arguments, cause):
    with pytest.raises(verify.InputError, match=cause):
        model(*arguments, at_least=1, alpha=0.05)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({}, "one bound"),
        ({"at_least": 2, "at_most": 1}, "check their order"),
        ({"at_least": 0}, "positive"),
        ({"atleast": 1}, "at_least"),
    ],
)
def test_bad_bounds(keywords, cause):
    with pytest.raises(verify.InputError, match=cause):
        data.normal_variance(X, alpha=0.05, **keywords)


def test_digits_that_doubles_cannot_give_are_refused():
    with pytest.raises(verify.UndecidedError, match="fewer digits"):
        data.location_scale(X, "exponential", at_least=0, alpha=0.05, digits=20)
