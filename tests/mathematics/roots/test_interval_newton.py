from math import nan

from flint import arb
from hypothesis import given
from hypothesis import strategies as st

from verify.mathematics.arithmetic.balls import INFINITY, ZERO
from verify.mathematics.precision import arb_precision
from verify.mathematics.roots.bracketing import compute_log_ratio
from verify.mathematics.roots.interval_newton import enclose_root, invert_tail, refine_root


@given(st.integers(-5000, 5000))
def test_root_is_enclosed_at_any_scale(exponent):
    with arb_precision(400):
        target = arb(10) ** (3 * exponent)
        root = enclose_root(
            lambda x: compute_log_ratio(x**3, target),
            lambda x: x**3 - target,
            lambda x: 3 * x * x,
            ZERO,
            INFINITY,
        )
        assert root.overlaps(arb(10) ** exponent) and root.rel_accuracy_bits() > 370


@given(st.integers(1, 10_000), st.booleans())
def test_exponential_quantile_is_enclosed_without_an_estimate(exponent, upper):
    def compute_tail(x):
        return (-x).exp() if upper else -(-x).expm1()

    with arb_precision(400):
        mass = arb(10) ** -exponent
        expected = -mass.log() if upper else -(-mass).log1p()
        actual = invert_tail(compute_tail, lambda x: (-x).exp(), mass, (ZERO, INFINITY), upper, nan)
        assert actual.overlaps(expected) and actual.rel_accuracy_bits() > 360


def test_function_without_a_root_is_not_certified():
    with arb_precision(64):
        assert refine_root(lambda x: x * x + arb(1e-60), lambda x: 2 * x, arb(1e-25)) is None
