import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import verify
from verify.claims.kernel.exact import PointEvaluator, UndefinedTermError
from verify.claims.kernel.zeros import compute_separation_bound

ZEROS = [
    "sqrt(2) + sqrt(3) - sqrt(5 + 2*sqrt(6))",
    "(2 + sqrt(5))**(1/3) - (sqrt(5) - 2)**(1/3) - 1",
    "1/(sqrt(1e40 + 1) - 1e20) - sqrt(1e40 + 1) - 1e20",
    "(pi + 1)**2 - pi**2 - 2*pi - 1",
]


def compute_sign(text):
    point = PointEvaluator({})
    return point.compute_sign(point.evaluate_term(verify.parse(text)))


@pytest.mark.parametrize("zero", ZEROS)
def test_a_zero_is_distinguished_from_its_neighbours(zero):
    assert [compute_sign(f"{zero} + {shift}") for shift in ("-1e-400", "0", "1e-400")] == [-1, 0, 1]


def test_the_bound_allows_for_a_unit_that_is_nearly_as_small_as_it_can_be():
    unit = PointEvaluator({}).evaluate_term(verify.parse("(sqrt(2) - 1)**400"))
    assert 400 * mpmath.log(1 + mpmath.sqrt(2), 2) < compute_separation_bound(unit) < 2000


def test_a_root_of_a_polynomial_is_exact():
    x = sympy.Symbol("x", real=True)
    point = PointEvaluator({x: sympy.rootof(x**5 - 7 * x + 3, 1)})
    assert point.is_true(verify.parse("x**5 + 3 == 7*x != x**5 + 3 + 1e-300"))


def test_nothing_bounds_a_transcendental_number():
    assert (
        compute_separation_bound(verify.parse("pi - 3"))
        is compute_separation_bound(verify.parse("2**sqrt(2) - 3"))
        is None
    )


@given(
    st.recursive(
        st.sampled_from(["1", "2", "3", "(1/7)", "99", "(70/99)"]),
        lambda inner: (
            st.builds("({} {} {})".format, inner, st.sampled_from("+--*/"), inner)
            | st.builds("{}**({})".format, inner.map("({})".format), st.sampled_from(["1/2", "-1/2", "2/3"]))
        ),
        max_leaves=5,
    )
)
def test_no_number_lies_inside_its_bound(text):
    try:
        constant = PointEvaluator({}).evaluate_term(verify.parse(text))
    except UndefinedTermError:
        return
    magnitude = abs(constant.doit().evalf(300, chop=1e-250))
    assert (
        magnitude == 0 or mpmath.log(mpmath.mpf(magnitude), 2) >= -compute_separation_bound(constant) - 1e-9
    )
