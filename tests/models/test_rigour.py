"""An error estimate cannot be used as a proved enclosure."""

from fractions import Fraction

import pytest
from flint import arb
from scipy import stats

import verify
from verify.mathematics.arithmetic.balls import BALLS, ESTIMATED_BALLS
from verify.mathematics.nodes import make_computed_node
from verify.models.derived.conditional import build_conditional_distribution
from verify.models.derived.laplace_sample import build_laplace_conditional
from verify.models.distribution import Distribution
from verify.models.law import Law, x
from verify.verdict import Verdict

GAUSSIAN = "density(exp(-x^2/2) * digamma(2))"  # Arb has no power series for digamma


@pytest.mark.parametrize(
    "build",
    [
        lambda: verify.distribution(GAUSSIAN),
        lambda: verify.location(GAUSSIAN).pivot,
        lambda: verify.scale("density(exp(-x) * digamma(2), lower=0)").pivot,
        lambda: verify.location(f"mixture([normal, mixture([cauchy, {GAUSSIAN}])])").pivot,
        lambda: build_conditional_distribution(verify.distribution(GAUSSIAN), [Fraction(0), Fraction(1)]),
        # Reusing the formulas under another name must not lose the verdict.
        lambda: Distribution("copy", verify.distribution(GAUSSIAN).law),
    ],
)
def test_rigorous_backend_rejects_quadrature(build):
    distribution = build()
    assert distribution.verdict is Verdict.CHECKED and not distribution.certified
    assert distribution.ball_functions.backend is ESTIMATED_BALLS
    with pytest.raises(TypeError, match="error estimate"):
        distribution.get_functions(BALLS)
    with pytest.raises(TypeError, match="error estimate"):
        BALLS.evaluate(distribution.get_formula("cdf"), {x: arb(1)})


def test_estimating_backend_evaluates_quadrature():
    cdf = verify.distribution(GAUSSIAN).get_formula("cdf")
    assert float(ESTIMATED_BALLS.evaluate(cdf, {x: arb(1)})) == pytest.approx(stats.norm.cdf(1), rel=1e-12)


def test_rigorous_computed_laws_are_certified():
    for distribution in (
        verify.distribution("mixture([normal, laplace])"),
        verify.distribution("density(exp(-x^4))"),
        build_conditional_distribution(verify.distribution("logistic"), [Fraction(-1), Fraction(1)]),
        build_laplace_conditional([Fraction(-1), Fraction(1)]),
    ):
        assert distribution.verdict is Verdict.CERTIFIED
        assert distribution.get_functions(BALLS).cdf(arb(0)).contains(arb(0.5))


def test_one_estimated_formula_makes_the_law_checked():
    exact = verify.distribution("logistic").law
    estimate = make_computed_node("sf", lambda _: lambda point: 1 / (1 + point.exp()), is_rigorous=False)
    assert Distribution("custom", Law((), exact.pdf, exact.cdf, estimate(x))).verdict is Verdict.CHECKED
