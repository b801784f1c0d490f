import numpy as np
import pytest
from flint import arb

from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.chebyshev import ChebyshevInterpolator, get_ball_interpolator


@pytest.mark.parametrize("include_endpoints", [False, True])
def test_interpolant_in_doubles_reproduces_exp(include_endpoints):
    interpolator = ChebyshevInterpolator(21, include_endpoints=include_endpoints)
    points = np.linspace(-1, 1, 101)
    actual = interpolator.evaluate_basis(points) @ interpolator.fit(np.exp(interpolator.nodes))
    np.testing.assert_allclose(actual, np.exp(points), rtol=2e-14)


def test_interpolant_in_balls_integrates_exp():
    interpolator = get_ball_interpolator(100)
    with arb_precision(200):
        antiderivative = interpolator.fit([node.exp() for node in interpolator.nodes]).antiderivative
        assert abs(antiderivative(arb(1)) - antiderivative(arb(-1)) - 2 * arb(1).sinh()) < 2.0**-100
