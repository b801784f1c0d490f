from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.numbers import format_rational, parse_rational
from verify.mathematics.precision import arb_precision


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2^3^2", 512),
        ("-2**2", -4),
        ("2**-1", Fraction(1, 2)),
        ("1 - 2 - 3", -4),
        ("8 / 2 / 2", 2),
        ("2 * 3^2", 18),
        ("0.1 + 0.2", Fraction(3, 10)),
        ("1e-60", Fraction(1, 10**60)),
    ],
)
def test_precedence_and_exact_decimals(text, value):
    assert verify.parse(text) == sympy.Rational(value)


def test_every_other_name_is_a_variable():
    assert {s.name for s in verify.parse("lambda + E + I + gamma + S + N").free_symbols} == {
        *["lambda", "E", "I", "gamma", "S", "N"]
    }


@pytest.mark.parametrize("text", ["x/x", "sqrt(x - 1)**2", "0*log(x)", "1/0 + x"])
def test_the_domain_is_not_simplified_away(text):
    with arb_precision(64):
        assert BALLS.evaluate(
            verify.parse(text), {verify.parse("x"): BALLS.evaluate(sympy.Abs(0, evaluate=False), {})}
        ).is_nan()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + * 2", "Column 5"),
        ("2 x", r"write \* for a product"),
        ("max(x = 1, 2)", "write == for equality"),
        ("Erf(x)", "did you mean erf"),
        ("integrate(x, x)", "where x is a variable"),
        ("logconcave(x)", "the classes of G are"),
        ("open('f')", "Column 6"),
        ("__import__(os)", "is not a function"),
        ("9**9**9**9", "limit"),
        ("((x**999)**999)**999", "limit"),
        ("1e999999999", "limit on exponents"),
        ("(" * 500 + "x" + ")" * 500, "limit of 40"),
        ("-" * 500 + "x", "limit of 40"),
        ("x+" * 30_000 + "x", "limit of 50,000"),
        ("(x > 0) + 1", "expected a number"),
        ("x and y", "expected a comparison"),
    ],
    ids=lambda value: value[:20],
)
def test_syntax_errors_name_their_cause(text, message):
    with pytest.raises(verify.InputError, match=message):
        verify.parse(text)


TOKENS = (
    "x p t alpha 0 1 2.5 1e9 pi + - * / ** ^ ( ) ( ) [ ] , = == < <= != and or not if else min( max( abs( "
    "sqrt( exp( log( G( Ginv( "
    "location( scale( student( normal normal( gamma( mixture([ weights= f( \x00 \u2212 é"
)
token_sequences = st.lists(st.sampled_from(TOKENS.split(" ")), max_size=12).map(" ".join)


@settings(max_examples=1500)
@given(
    token_sequences | st.text(max_size=20),
    st.sampled_from([verify.parse, verify.family, verify.distribution]),
)
def test_any_text_is_read_or_refused_with_printable_text(text, parse_text):
    try:
        assert parse_text(text) is not None
    except verify.InputError as error:
        assert str(error).replace("\n", "").isprintable()


arithmetic_expressions = st.recursive(
    st.sampled_from(["p", "t", "alpha", "0", "1", "2", "0.5", "pi"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner),
        st.builds("{}({})".format, st.sampled_from(["abs", "sqrt", "exp", "log", "-"]), inner),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds(
            "({} if {} {} {} else {})".format, inner, inner, st.sampled_from(["<", ">=", "=="]), inner, inner
        ),
    ),
    max_leaves=7,
)


@settings(max_examples=150)
@given(arithmetic_expressions)
def test_any_spending_function_gives_the_same_interval_in_doubles_or_is_refused(text):
    def compute_upper_endpoint(digits):
        try:
            return float(
                verify.interval("location(logistic)", 1.25, alpha=0.1, spending=text, digits=digits).upper
            )
        except verify.InputError, verify.UndecidedError:
            return None

    certified = compute_upper_endpoint(20)
    assert compute_upper_endpoint(None) == (certified and pytest.approx(certified, rel=1e-12))


@given(st.fractions())
def test_formatted_numbers_round_trip(number):
    assert parse_rational(format_rational(number), "x") == number


def test_numbers_longer_than_pythons_own_limit():
    text = "0." + "123456789" * 1000
    assert format_rational(parse_rational(text, "x")) == text
