"""The containment property of each interval operation, with mpmath as the reference at points."""

import operator
from functools import cache
from itertools import combinations, product
from math import inf

import mpmath
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.arithmetic.intervals import INTERVALS, UNDEFINED, WHOLE_LINE, RealInterval
from verify.mathematics.arithmetic.multiprecision import mpmath_precision
from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.density_backends import DENSITY_INTERVALS

x, y = verify.parse("x"), verify.parse("y")
parse_cached = cache(verify.parse)
REFERENCES = {
    "x + y": operator.add,
    "x - y": operator.sub,
    "x * y": operator.mul,
    "x / y": operator.truediv,
    "x ** y": operator.pow,
    "min(x, y)": min,
    "max(x, y)": max,
    "-x": lambda a, _: -a,
    "abs(x)": lambda a, _: abs(a),
    "x ** 2": lambda a, _: a**2,
    "x ** 3": lambda a, _: a**3,
    "x ** -2": lambda a, _: a**-2,
    "x ** -3": lambda a, _: a**-3,
    "sqrt(x)": lambda a, _: mpmath.sqrt(a),
    "exp(x)": lambda a, _: mpmath.exp(a),
    "log(x)": lambda a, _: mpmath.log(a),
}
FINITE_NUMBERS = st.sampled_from([0.0, 1.0, -1.0]) | st.floats(-50, 50).map(lambda value: round(value, 12))


@st.composite
def intervals_with_points(draw):
    point = draw(FINITE_NUMBERS)
    widths = st.sampled_from([0, abs(point), inf]) | st.floats(0, 50)
    return RealInterval(arb(point - draw(widths)), arb(point + draw(widths))), point


def evaluate_reference(text, a, b):
    """Return the value at 100 digits, or None if it is not a real number."""
    try:
        with mpmath_precision(100):
            value = REFERENCES[text](mpmath.mpf(a), mpmath.mpf(b))
    except ZeroDivisionError:
        return None
    return value if isinstance(value, mpmath.mpf) and mpmath.isfinite(value) else None


def contains(interval, value):
    return to_mpf(interval.low) <= value <= to_mpf(interval.high)


@pytest.mark.parametrize("text", REFERENCES)
@settings(max_examples=40, derandomize=True)
@given(intervals_with_points(), intervals_with_points())
def test_result_contains_value_or_is_undefined(text, first, second):
    expected = evaluate_reference(text, first[1], second[1])
    with arb_precision(64):
        actual = INTERVALS.evaluate(parse_cached(text), {x: first[0], y: second[0]})
    if actual.is_defined:
        assert expected is not None
        assert contains(actual, expected)
    else:
        assert any(symbol in text for symbol in ("/", "** y", "** -", "sqrt", "log"))


@pytest.mark.parametrize("text", REFERENCES)
@settings(max_examples=25, derandomize=True)
@given(intervals_with_points(), intervals_with_points())
def test_density_result_contains_each_defined_value(text, first, second):
    expected = evaluate_reference(text, first[1], second[1])
    with arb_precision(64):
        actual = DENSITY_INTERVALS.evaluate(parse_cached(text), {x: first[0], y: second[0]}).widen_undefined()
    assert actual.is_defined
    if expected is not None and (text != "x ** y" or first[1] > 0):  # a real power needs a positive base
        assert contains(actual, expected)


@settings(max_examples=40, derandomize=True)
@given(intervals_with_points(), intervals_with_points())
def test_hull_ball_and_sign_agree_with_points(first, second):
    (interval, point), (other_interval, other_point) = first, second
    with arb_precision(64):
        hull = interval.hull(other_interval)
        assert contains(hull, point) and contains(hull, other_point)
        assert interval.to_ball().contains(point)
        assert interval.sign() == 0 or interval.sign() * point > 0
        assert interval.is_negative() in (None, point < 0)


@pytest.mark.parametrize("text", REFERENCES)
@pytest.mark.parametrize("other", [WHOLE_LINE, RealInterval(arb(0)), RealInterval(arb(2))], ids=str)
def test_undefined_operand_gives_undefined_result(text, other):
    formula = verify.parse(text)
    assert not INTERVALS.evaluate(formula, {x: UNDEFINED, y: other}).is_defined
    if formula.has(y):
        assert not INTERVALS.evaluate(formula, {x: other, y: UNDEFINED}).is_defined


def test_unbounded_differs_from_undefined():
    zero_product = WHOLE_LINE * RealInterval(arb(0))
    assert (zero_product.low, zero_product.high) == (0, 0)
    unit_interval = {x: RealInterval(arb(0), arb(1))}
    assert not INTERVALS.evaluate(verify.parse("1/x"), unit_interval).is_defined
    reciprocal = DENSITY_INTERVALS.evaluate(verify.parse("1/x"), unit_interval)
    assert (float(reciprocal.low), float(reciprocal.high)) == (1, inf)


FORMULAS = [
    "x**2 - x",
    "x**3 / (1 + x**2)",
    "abs(x - 1) * exp(-x)",
    "min(x, 1 - x) * x",
    "-x if x < 0.5 else x*x",
]


@given(st.sampled_from(FORMULAS), st.floats(-5, 5), st.floats(0, 5), st.floats(0, 1))
def test_enclosure_of_formula_contains_every_value(text, low, width, fraction):
    formula = verify.parse(text)
    high = low + width
    point = min(low + fraction * width, high)
    with arb_precision(4000):
        value = BALLS.evaluate(formula, {x: arb(point)})
    with arb_precision(64):
        interval = INTERVALS.evaluate(formula, {x: RealInterval(arb(low), arb(high))})
        assert not (value < interval.low or value > interval.high or interval.low.is_nan())
        assert BALLS.evaluate(formula, {x: arb(low).union(arb(high))}).overlaps(value)


def test_product_is_hull_of_endpoint_products():
    for first, second in product(combinations([-inf, -3, -2, 0, 5, 7, inf], 2), repeat=2):
        products = [a * b if a and b else 0 for a in first for b in second]
        interval = RealInterval(*map(arb, first)) * RealInterval(*map(arb, second))
        assert (float(interval.low), float(interval.high)) == (min(products), max(products))


def test_unbounded_argument_gives_tight_endpoints():
    with arb_precision(64):
        interval = INTERVALS.evaluate(verify.parse("1/x + exp(-x)"), {x: RealInterval(arb(2), arb.pos_inf())})
    assert interval.low == 0
    assert 0.635 < interval.high < 0.636
