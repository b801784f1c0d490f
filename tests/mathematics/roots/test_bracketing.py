import pytest
from flint import arb
from hypothesis import given
from hypothesis import strategies as st

from verify.mathematics.arithmetic.balls import INFINITY
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.mathematics.roots.bracketing import choose_split_point, estimate_root


def test_search_without_a_sign_change_raises():
    with arb_precision(64), pytest.raises(InsufficientPrecisionError):
        estimate_root(lambda x: arb(1), -INFINITY, INFINITY)


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2, unique=True).map(sorted))
def test_split_point_is_strictly_between_endpoints(endpoints):
    with arb_precision(128):
        left, right = map(arb, endpoints)
        assert left < choose_split_point(left, right) < right
