import pickle

import mpmath
import numpy as np
import pytest
import sympy
from flint import arb
from scipy import stats

import verify
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.arithmetic.multiprecision import MPMATH, mpmath_precision
from verify.mathematics.precision import arb_precision
from verify.models.distribution import HALF_LINE, Distribution
from verify.models.law import Law, x

SCIPY_EQUIVALENTS = {
    "normal": stats.norm(),
    "normal(3, 0.5)": stats.norm(3, 0.5),
    "laplace": stats.laplace(),
    "logistic": stats.logistic(),
    "cauchy": stats.cauchy(),
    "gumbel": stats.gumbel_r(),
    "exponential": stats.expon(),
    "uniform": stats.uniform(),
    "student_t(2.5)": stats.t(2.5),
    "gamma(4.5, rate=2)": stats.gamma(4.5, scale=0.5),
    "weibull(1.7)": stats.weibull_min(1.7),
    "f(3, 12)": stats.f(3, 12),
    "beta(0.5, 3)": stats.beta(0.5, 3),
    "inverse_gaussian(2, 3)": stats.invgauss(2 / 3, scale=3),
    "poisson_signal(3)": stats.gamma(4),
    "poisson_signal(0, background=5)": stats.expon(),
    "mixture([exponential, gamma(1)], weights=[1, 3])": stats.expon(),
}
UNCLAIMED_DISTRIBUTIONS = [
    "binomial(2, 0.5)",
    "cauchy",
    "chi_squared(3)",
    "density(exp(-x^2))",
    "inverse_gamma(2)",
    "loglogistic(2)",
    "lognormal",
    "mixture([normal])",
    "noncentral_t(3, 1)",
    "pareto(2)",
    "poisson(2)",
    "poisson_on_off(1, 1, 1)",
    "skew_normal(1)",
    "student_t(3)",
    "truncated(cauchy, lower=0)",
]


@pytest.mark.parametrize("text", SCIPY_EQUIVALENTS)
@pytest.mark.parametrize(
    ("backend", "convert"),
    [(BALLS, arb), (MPMATH, mpmath.mpf), (DOUBLES, np.float64)],
    ids=["arb", "mpmath", "numpy"],
)
def test_every_function_agrees_with_scipy(text, backend, convert):
    functions = verify.distribution(text).get_functions(backend)
    reference = SCIPY_EQUIVALENTS[text]
    with arb_precision(100), mpmath_precision(30), np.errstate(all="ignore"):
        for probability in (1e-4, 0.3, 0.9):
            for name, argument in [
                *((n, reference.ppf(probability)) for n in ("pdf", "cdf", "sf")),
                ("ppf", probability),
                ("isf", probability),
            ]:
                expected = getattr(reference, name)(argument)
                assert float(getattr(functions, name)(convert(argument))) == pytest.approx(
                    expected, rel=1e-9
                ), name
        for outside, cdf in zip(np.add(reference.support(), (-1, 1)), (0, 1), strict=True):
            if np.isfinite(outside):
                assert [float(f(convert(outside))) for f in (functions.pdf, functions.cdf, functions.sf)] == [
                    0,
                    cdf,
                    1 - cdf,
                ]


@pytest.mark.parametrize("text", SCIPY_EQUIVALENTS)
def test_cdf_of_a_wide_ball_encloses_its_range(text):
    functions = verify.distribution(text).get_functions(BALLS)
    reference = SCIPY_EQUIVALENTS[text]
    with arb_precision(64):
        for low, high in ((-1, 0.3), (0.2, 0.9), (0.5, 7)):
            wide = functions.cdf(arb(low).union(arb(high)))
            assert float(wide.lower()) == pytest.approx(reference.cdf(low), abs=1e-6)
            assert float(wide.upper()) == pytest.approx(reference.cdf(high), abs=1e-6)


def test_every_law_that_declares_log_concavity_has_a_claim():
    from verify.proofs.section4_shortcuts import DISTRIBUTIONS as CLAIMED_DISTRIBUTIONS

    from verify.models.catalog import DISTRIBUTIONS

    texts = [*CLAIMED_DISTRIBUTIONS, *UNCLAIMED_DISTRIBUTIONS]
    assert {text.partition("(")[0] for text in texts} == set(DISTRIBUTIONS)
    claimed_laws = [verify.distribution(text).law for text in CLAIMED_DISTRIBUTIONS]
    for text in UNCLAIMED_DISTRIBUTIONS:
        law = verify.distribution(text).law
        assert law in claimed_laws or not (law.log_concave_if or law.log_concave_in_log_if)


@pytest.mark.parametrize(
    "text", ["scale(f(3, 12))", "normal_quantile(10, -1)", "location(mixture([gumbel, normal]))"]
)
def test_families_round_trip_through_pickle_and_text(text):
    family = verify.family(text)
    assert pickle.loads(pickle.dumps(family)) == family == verify.family(repr(family))


@pytest.mark.parametrize("name", ["rayleigh", "exponential"])
def test_a_user_defined_law_pickles_by_value_whatever_its_name(name):
    tail = sympy.exp(-(x**2) / 2)
    custom = Distribution(name, Law((), pdf=x * tail, cdf=1 - tail, sf=tail), support=HALF_LINE)
    verify.interval(verify.scale(custom), 0, alpha=0.05)  # compiles it
    copy = pickle.loads(pickle.dumps(custom))
    assert (copy, copy.law.sf) == (custom, tail)


def test_objects_and_text_are_the_same_family():
    assert verify.scale(verify.distributions.gamma(4.5)) == verify.family("Scale( gamma(shape=9/2) )")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("locaton(normal)", "did you mean 'location'"),
        ("location(gama(2))", "did you mean 'gamma'"),
        ("normal", r"location\(...\)"),
        ("location(gamma)", r"write gamma\(shape, rate, loc="),
        ("location(gamma(-1))", "shape must be positive"),
        ("location(gamma(1e9))", "past the limit"),
        ("scale(normal)", "positive values"),
        ("normal_quantile(1, 0)", "whole number from 2"),
        ("location(mixture([normal], weights=[1, 2]))", "one number for each"),
    ],
)
def test_bad_families(text, message):
    with pytest.raises(verify.InputError, match=message):
        verify.family(text)
