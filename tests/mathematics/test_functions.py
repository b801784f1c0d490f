"""Every fact that a function's declaration states, against mpmath's own functions."""

import mpmath
import numpy as np
import pytest
import sympy
from flint import acb, arb
from mpmath import mp, mpf

import verify
from verify.mathematics import nodes
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.arithmetic.estimates import ESTIMATES, Estimate
from verify.mathematics.arithmetic.intervals import INTERVALS, RealInterval
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.functions import FUNCTIONS, FUNCTIONS_BY_NAME
from verify.mathematics.latex.printer import typeset_expression
from verify.mathematics.quadrature.density_backends import ANALYTIC, DENSITY_INTERVALS

x = sympy.Symbol("x", positive=True)
REAL_X = sympy.Symbol("x", real=True)


def compute_student_cdf(df, t):
    tail = mp.betainc(df / 2, 0.5, 0, df / (df + t * t), regularized=True) / 2
    return tail if t < 0 else 1 - tail


REFERENCES = {node: getattr(mpmath, each.name, None) for node, each in FUNCTIONS.items() if each.name} | {
    nodes.NormalCdf: mp.ncdf,
    nodes.NormalPdf: mp.npdf,
    nodes.NormalQuantile: lambda w: mp.sqrt(2) * mp.erfinv(2 * w - 1),
    nodes.HurwitzZeta: mp.zeta,
    nodes.Arccot: lambda t: mp.atan2(1, t),
    nodes.StudentCdf: compute_student_cdf,
    nodes.GammaLower: lambda a, t: mp.gammainc(a, 0, t, regularized=True),
    nodes.GammaUpper: lambda a, t: mp.gammainc(a, t, regularized=True),
    nodes.BetaLower: lambda a, b, r: mp.betainc(a, b, 0, r / (1 + r), regularized=True),
}
PARAMETERS = {1: [""], 2: ["2", "5", "5/2", "7/3"], 3: ["2 3", "3 1/2", "5/2 1/3"]}
CASES = [
    pytest.param(FUNCTIONS[node], tuple(map(sympy.Rational, text.split())), id=f"{node.__name__} {text}")
    for node in REFERENCES
    for text in PARAMETERS[FUNCTIONS[node].argument_count]
]


@pytest.fixture(autouse=True)
def set_precision():
    with mp.workdps(40):
        yield


def list_points(function):
    lower, upper = map(float, function.interval)
    return [mpf(point) for point in (-2.5, -0.375, 0.0625, 0.75, 1.4375, 6.5) if lower < point < upper]


def is_close(actual, expected, tolerance=1e-25):
    return abs(actual - expected) <= tolerance * (1e-3 + abs(expected))


@pytest.mark.parametrize(("function", "parameters"), CASES)
def test_the_declared_facts_hold(function, parameters):
    def reference(point):
        return REFERENCES[function.node](*(mpf(each.p) / each.q for each in parameters), point)

    def evaluate(formula, point):
        formula = formula.replace(sympy.Abs, lambda inner: sympy.Abs(inner, evaluate=False))
        return MPMATH.evaluate(formula, {REAL_X: point, x: point})

    points = list_points(function)
    for point in points:
        value = reference(point)
        assert evaluate(function.bounds[0], 0) <= value <= evaluate(function.bounds[1], 0)
        if function.definition and (definition := function.definition(*parameters, REAL_X)) is not None:
            assert is_close(evaluate(definition, point), value)
        if function.derivative:
            assert is_close(
                evaluate(function.derivative(*parameters, REAL_X), point), mp.diff(reference, point)
            )
        if function.reflection is not None:
            assert is_close(reference(-point) + value, function.reflection)
        if function.recurrence:
            assert is_close(
                reference(point + 1) - value, evaluate(function.recurrence(*parameters, x), point)
            )
        for expansion in filter(None, (function.expansion_at_infinity, function.expansion_at_zero)):
            for order in (0, 1, 4) if point > 0 else ():
                *leading, last = (evaluate(sympy.S(term), point) for term in expansion(order, *parameters, x))
                assert 0 < (value - sum(leading)) / last < 1 if last else is_close(sum(leading), value)
    if function.direction:
        assert [reference(point) for point in points][:: function.direction] == sorted(map(reference, points))
    if function.minimum_bracket:
        assert (
            mp.diff(reference, function.minimum_bracket[0])
            < 0
            < mp.diff(reference, function.minimum_bracket[1])
        )


@pytest.mark.parametrize("name", FUNCTIONS_BY_NAME)
def test_each_backend_evaluates_each_function(name):
    function = FUNCTIONS_BY_NAME[name]
    parameters = [3] * (function.argument_count - 1)
    expression = verify.parse(f"{name}({', '.join([*map(str, parameters), 'x'])})")
    assert verify.parse(format_expression(expression)) == expression
    for point in list_points(function):
        expected, double = REFERENCES[function.node](*parameters, point), float(point)
        assert is_close(MPMATH.evaluate(expression, {REAL_X: point}), expected)
        assert is_close(DOUBLES.evaluate(expression, {REAL_X: np.float64(double)}), expected, 1e-13)
        assert is_close(float(BALLS.evaluate(expression, {REAL_X: arb(double)})), expected, 1e-13)
        estimate = ESTIMATES.evaluate(expression, {REAL_X: Estimate(np.float64(double))})
        assert abs(float(estimate.value) - expected) <= float(estimate.error) < 1e-9
        if name != "Phiinv":
            assert is_close(float(ANALYTIC.evaluate(expression, {REAL_X: acb(double)}).real), expected, 1e-9)
        for backend in (INTERVALS, DENSITY_INTERVALS):
            interval = backend.evaluate(
                expression, {REAL_X: RealInterval(arb(double - 0.05), arb(double + 0.05))}
            )
            assert interval.low <= float(expected) <= interval.high


@pytest.mark.parametrize("text", ["log1p(x)", "loggamma(x)", "digamma(x)", "gamma(x)", "tan(x)", "Phiinv(x)"])
def test_an_interval_that_leaves_the_domain_is_undefined(text):
    assert not INTERVALS.evaluate(verify.parse(text), {REAL_X: RealInterval(arb(-1), arb(2))}).is_defined


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gamma(gamma) + erf(x)", r"\Gamma(\gamma) + \operatorname{erf}(x)"),
        ("integrate(g(z), (z, -oo, x))", r"\int_{-\infty}^{x} g(z) \, d{z}"),
        ("2*limit(x + 1, x, 0)", r"2\bigl(\lim_{x \to 0} (x + 1)\bigr)"),
    ],
)
def test_latex(text, expected):
    assert typeset_expression(verify.parse(text)) == expected


@pytest.mark.parametrize(
    ("option", "text", "equivalent"),
    [
        ("family", "location(density(phi(x)*Phi(2*x)))", "location(density(exp(-x^2/2)*erfc(-sqrt(2)*x)))"),
        ("family", "location(density(1/cosh(x/2)^2))", "location(logistic)"),
        ("spending", "alpha*(1 + tanh(t))/2", "alpha/(1 + exp(-2*t))"),
    ],
)
def test_a_density_and_a_spending_function_take_the_functions(option, text, equivalent):
    def compute_interval(value):
        options = {"family": "location(normal)", option: value}
        return verify.interval(options.pop("family"), 1, alpha="0.05", digits=8, **options).texts()

    assert compute_interval(text) == compute_interval(equivalent)
