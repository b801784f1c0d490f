"""Enclosures must contain values that come from closed forms or from mpmath."""

from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.arithmetic.rounding import from_mpf
from verify.mathematics.expressions.parser import parse_formula
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.asymptotics import bound_integral_at_zero
from verify.mathematics.quadrature.enclosures import AnalyticIntegrand
from verify.mathematics.quadrature.integral import CumulativeIntegral
from verify.models.derived.conditional import build_conditional_distribution
from verify.models.law import x


def parse_term(text):
    return {"oo": sympy.oo, "-oo": -sympy.oo}.get(text) or parse_formula(text, (x,), "A formula")


@pytest.mark.parametrize("bits", [16, 80])  # at 16 bits the remainders, not rounding, set the radius
@pytest.mark.parametrize(
    ("formula", "lower", "upper", "total"),
    [
        ("1/(1+x^2)", "-oo", "oo", "pi"),
        ("exp(-x-exp(-x))", "-oo", "oo", "1"),
        ("exp(-abs(x-0.1))", "-oo", "oo", "2"),
        ("x^-0.9*(1-x)^-0.9", "0", "1", "beta(0.1, 0.1)"),
        ("x^3/(exp(x)-1)", "0", "oo", "pi^4/15"),
        ("1/cosh(pi*x/2)", "-oo", "oo", "2"),
        ("exp(-log(x)^2/2)/x", "0", "oo", "sqrt(2*pi)"),
        ("1/sqrt(2-x^2)", "-sqrt(2)", "sqrt(2)", "pi"),
        ("max(0, 1-abs(x))", "-oo", "oo", "1"),
        ("erfc(x)", "0", "oo", "1/sqrt(pi)"),
        ("-log(x)", "0", "1", "1"),
        ("exp(-x^2) + 1e9*exp(-(1e9*(x - 1e6))^2)", "-oo", "oo", "2*sqrt(pi)"),
        ("1 if max(0, x^3 - 2) > 0 else 3", "0", "2", "2 + 2*2^(1/3)"),
        ("x^sqrt(4)*exp(-x^2)", "-oo", "oo", "sqrt(pi)/2"),
    ],
)
def test_the_total_is_enclosed(formula, lower, upper, total, bits):
    with arb_precision(bits):
        integrand = AnalyticIntegrand(parse_term(formula), x, (parse_term(lower), parse_term(upper)))
        actual = CumulativeIntegral(integrand, bits).total
    with arb_precision(300):
        assert actual.contains(to_arb(parse_term(total)))
    assert actual.rel_accuracy_bits() > bits - 10


@settings(max_examples=25)
@given(st.fractions(-30, 30, max_denominator=64), st.booleans())
def test_both_tails_are_enclosed(point, is_upper):
    with arb_precision(40):
        integral = CumulativeIntegral(
            AnalyticIntegrand(parse_term("1/(1+(x-0.3)^2)"), x, (-sympy.oo, sympy.oo)), 40
        )
        position = to_arb(point**3).mid()
        actual = integral.integrate_tail(position, is_upper)
    with arb_precision(300):
        assert actual.contains(arb.pi() / 2 + (-1 if is_upper else 1) * (position - fmpq(3, 10)).atan())
    assert actual.rel_accuracy_bits() > 28


@pytest.mark.parametrize(
    "formula",
    [
        "log(1/x)^2",
        "exp(-1/x^2 + 5/x)/x^9",
        "x^-2/(1 + exp(1/x))",
        "sin(x)/x^1.5",
        "(1 - cos(x))/x^2.5",
        "log(1 + x)/x^1.7",
        "Phi(-1/x)/x^3",
        "x^x",
        "min(1/sqrt(x), 9)",
    ],
)
def test_an_asymptotic_bound_exceeds_the_integral(formula):
    function = MPMATH.compile(parse_term(formula), (x,))
    with mpmath.workdps(30):
        expected = mpmath.quad(function, [1e-8, 1e-6, 1e-4, 1e-2, 1 / 32, 1 / 16])
    with arb_precision(64):
        actual = bound_integral_at_zero(parse_term(formula), x, arb(1 / 16))
    assert actual.is_finite() and actual > from_mpf(expected)


@pytest.mark.parametrize(
    "formula", ["1/x", "1/(x*log(1/x))", "exp(1/x)", "(1 - exp(-x))/x^2", "1/sin(1/x)^2"]
)
def test_a_divergent_integral_has_no_bound(formula):
    with arb_precision(64):
        assert not bound_integral_at_zero(parse_term(formula), x, arb(1 / 16)).is_finite()


@pytest.mark.parametrize("size", [3, 20])
def test_a_sample_agrees_with_its_sufficient_statistic(size):
    """Given the ratios r, a gamma(2) observation is gamma(2 n) with the rate sum(r)."""
    ratios = [Fraction(index + 3, 7) for index in range(size)]
    actual = build_conditional_distribution(verify.distribution("gamma(2)"), ratios, ratios=True)
    assert actual.certified
    with arb_precision(80):
        tails = [actual.ball_functions.sf(arb(point)) for point in (0.5, 2, 9)]
    with arb_precision(300):
        for tail, point in zip(tails, (0.5, 2, 9), strict=True):
            assert tail.contains((to_arb(sum(ratios)) * point).gamma_upper(2 * size, regularized=1))
            assert tail.rel_accuracy_bits() > 60


def test_a_large_sample_is_certified_on_request(monkeypatch):
    monkeypatch.setattr("verify.models.derived.conditional.MAX_ALWAYS_CERTIFIED_VALUES", 2)
    arguments = verify.distribution("cauchy"), [Fraction(0), Fraction(1), Fraction(5)]
    estimated, certified = (build_conditional_distribution(*arguments, digits=digits) for digits in (8, 20))
    assert certified.certified and not estimated.certified and certified != estimated
