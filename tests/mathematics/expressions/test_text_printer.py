import math

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from verify import parse
from verify.mathematics.expressions.printer import format_expression

x = sympy.Symbol("x", real=True)
FUNCTIONS = {"exp": math.exp, "log": math.log, "sqrt": math.sqrt}
TEMPLATES = ["{} + {}", "{} - {}", "{}*{}", "{}/{}", "({})*({})", "({})/({})", "({}) - ({})", "-({})"]
TEMPLATES += ["({})**2", "({})**-1", "log({})", "sqrt({})", "min({}, {})", "({} if 0 < x < 2 else {})"]
texts = st.recursive(
    st.sampled_from(["x", "0", "1", "2", "0.5"]),
    lambda inner: st.builds(str.format, st.sampled_from(TEMPLATES), inner, inner),
    max_leaves=6,
)


def evaluate_in_python(text, value):
    try:
        return eval(text, {**FUNCTIONS, "x": value})
    except ZeroDivisionError, ValueError:
        return math.nan


@settings(max_examples=200)
@given(texts)
def test_the_text_has_the_value_and_domain_of_the_input(text):
    formatted = format_expression(parse(format_expression(parse(text))))
    for value in (-1.0, 0.0, 1.0, 4.0):
        expected = evaluate_in_python(text, value)
        assert evaluate_in_python(formatted, value) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (parse("exp(-x^2/2)"), "exp(-x**2/2)"),
        (parse("x/x + 0*log(x)"), "x/x + 0*log(x)"),
        (sympy.E * x, "exp(1)*x"),
        (sympy.Max(0, x), "max(0, x)"),
        (sympy.Piecewise((x, (x > 0) & (x < 1)), (0, True)), "x if x > 0 and x < 1 else 0"),
        (sympy.Piecewise((x, x > 0)), "x if x > 0 else 0/0"),
        (x / sympy.Integer(10) ** 5000, "1e-5000*x"),
    ],
    ids=range(7),
)
def test_text_is_in_the_expression_language(expression, expected):
    assert format_expression(expression) == expected
    assert format_expression(parse(expected)) == expected
