import math

import pytest

from verify.mathematics.roots.secant import estimate_root_by_secant


@pytest.mark.parametrize("tolerance", [{"value_tolerance": 1e-13}, {"step_tolerance": 1e-9}], ids=str)
def test_convergence_is_superlinear(tolerance):
    points = []

    def compute_residual(point):
        points.append(point)
        return math.exp(point) - 3

    assert estimate_root_by_secant(compute_residual, 0.0, -2.0, 1.0, **tolerance) == pytest.approx(
        math.log(3), 1e-12
    )
    assert len(points) <= 7


def test_first_point_is_returned_if_it_is_a_root():
    assert estimate_root_by_secant(math.sin, 0.0, 0.0, 3.0) == 0


def test_constant_function_does_not_divide_by_zero():
    assert estimate_root_by_secant(lambda _: 1.0, 0.0, 1.0, 2.0) == 2


def test_nan_is_propagated():
    assert math.isnan(estimate_root_by_secant(lambda _: math.nan, 0.0, 1.0, 2.0))
