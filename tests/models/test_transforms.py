import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import verify
from verify.models.transforms.negative_logarithm import NegativeLog
from verify.models.transforms.reflection import Reflection
from verify.models.transforms.shift_scale import ShiftScale
from verify.models.transforms.truncation import TruncatedDistribution

SHIFT_SCALE = ShiftScale(Fraction(3), Fraction(1, 2))


@pytest.mark.parametrize(
    ("text", "transforms", "reference"),
    [
        ("gumbel", [Reflection()], stats.gumbel_l()),
        ("exponential", [NegativeLog()], stats.gumbel_r()),
        ("gamma(2)", [NegativeLog(), Reflection()], stats.loggamma(2)),
        ("beta(2, 3)", [SHIFT_SCALE], stats.beta(2, 3, loc=3, scale=0.5)),
        ("normal(2, 4)", [SHIFT_SCALE, SHIFT_SCALE], stats.norm(5, 1)),
        ("density(exp(-x), lower=0)", [SHIFT_SCALE], stats.expon(3, 0.5)),
    ],
)
def test_transformed_distribution_matches_scipy_after_pickling(text, transforms, reference):
    distribution = verify.distribution(text)
    for transform in transforms:
        distribution = distribution.apply_transform(transform)
    copy = pickle.loads(pickle.dumps(distribution))
    assert copy == distribution
    assert (copy.untransformed, copy.transforms) == (verify.distribution(text), tuple(transforms))
    assert copy.double_functions.support_bounds == reference.support()
    probabilities = np.array([0.01, 0.4, 0.9])
    for name in ("pdf", "cdf", "sf", "ppf", "isf"):
        arguments = probabilities if name in ("ppf", "isf") else reference.ppf(probabilities)
        actual = getattr(copy.double_functions, name)(arguments)
        np.testing.assert_allclose(actual, getattr(reference, name)(arguments), rtol=1e-10)


@settings(max_examples=20)
@given(st.sampled_from([Reflection(), NegativeLog(), SHIFT_SCALE]), st.integers(1, 1000))
def test_ball_maps_agree_with_the_exact_map(transform, numerator):
    point = arb(numerator / 8)
    image = transform.map_ball(point)
    assert float(image) == pytest.approx(float(transform.map_point(sympy.Rational(numerator, 8))))
    assert transform.invert_ball(image).contains(point)


def test_transform_distributes_over_nested_mixture_components():
    pivot = verify.location("mixture([gumbel, mixture([normal, exponential], weights=[1, 3])])").pivot
    actual = [(str(weight), component.text) for weight, component in pivot.components]
    assert actual == [("1/2", "-gumbel"), ("1/8", "normal"), ("3/8", "-exponential")]


def test_truncation_matches_scipy():
    truncated = TruncatedDistribution(verify.distribution("normal"), Fraction(-1), Fraction(2))
    assert float(truncated.total_mass) == pytest.approx(stats.norm.cdf(2) - stats.norm.cdf(-1))
    assert float(truncated.invert_tails(arb(0.25), arb(0.75))) == pytest.approx(
        stats.truncnorm.ppf(0.25, -1, 2)
    )


def test_catalog_distribution_unpickles_with_the_shared_law():
    distribution = verify.distributions.gamma(2)
    assert pickle.loads(pickle.dumps(distribution)).law is distribution.law
