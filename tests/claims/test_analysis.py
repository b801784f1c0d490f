"""Statements of analysis, from text to verdict. Each is written `statement; hypothesis; ...; @family`."""

import pickle
import time

import pytest
import sympy

import verify
from verify.claims import Section, cite
from verify.errors import InputError
from verify.mathematics.expressions.printer import format_expression


def prove_case(case, **options):
    statement, *parts = case.split("; ")
    family = next((part[1:] for part in parts if part.startswith("@")), None)
    return verify.prove(
        statement, [part for part in parts if not part.startswith("@")], family=family, **options
    )


@pytest.mark.parametrize(
    "case",
    [
        "(1+u)*ln(1+u) - u >= u**2/(2+2*u/3); u >= 0",
        "cosh(x) <= e^(x**2/2)",
        "2*sin(x) + tan(x) > 3*x; 0 < x < pi/2",
        "1 - Phi(x) > phi(x)*(sqrt(4+x**2)-x)/2",
        "abs(Phi(x) - 1/(1+exp(-1.702*x))) < 0.01",
        "Phiinv(1-alpha) <= sqrt(2*log(1/alpha)); 0 < alpha < 1",
        "p*log(p/q) + (1-p)*log((1-p)/(1-q)) >= 2*(p-q)**2; 0 < p < 1; 0 < q < 1",
        "log(1-p+p*exp(h)) - p*h <= h**2/8; 0 <= p <= 1",
        "log(x) - 1/x < digamma(x) < log(x) - 1/(2*x); x > 0",
        "sin(tan(x)) < tan(sin(x)); 0 < x < 1/2",
        "x**x >= exp(-1/e); x > 0",
        "beta(a+1, b) = beta(a, b)*a/(a+b); a > 0; b > 0",
        "gamma(x)*gamma(x+1/2) == 2**(1-2*x)*sqrt(pi)*gamma(2*x); x > 0",
        "gamma(-1/2) == -2*sqrt(pi)",
        "atan(x) + atan(1/x) == pi/2; x > 0",
        "G(x) <= Phi(x); x >= 0; @student(5)",
        "G(x) == exp(-exp(-x))*(1+exp(-x)); @scale(gamma(2))",
        "x + Ginv(1-alpha*G(x)) <= y + Ginv(1-alpha*G(y)); 0 < alpha < 1; x < y; @location(normal)",
        "diff(G(x), x) == g(x); @location(laplace)",
        "sin(G(x)) <= G(x)",
        "g(x) == 0; x >= 0; @location(gamma(2))",
        "diff(x*abs(x), x) == 2*abs(x)",
        "diff(diff(x**3, x), x, 2*y) == 12*y",
        "limit((1+a/n)**n, n, oo) == exp(a)",
        "limit(x*(1-Phi(x))/phi(x), x, oo) == 1",
        "integrate(exp(s*z)*phi(z), (z, -oo, oo)) == exp(s**2/2)",
        "integrate(max(z-k, 0)*phi(z), (z, -oo, oo)) == phi(k) - k*(1-Phi(k))",
        "integrate(z**(a-1)*exp(-b*z), (z, 0, oo)) == gamma(a)/b**a; a > 0; b > 0",
        "integrate(z**(a-1)*(1-z)**(b-1), (z, 0, 1)) == beta(a, b); a > 0; b > 0",
        "integrate(exp(-z**4), (z, 0, x)) <= x; x >= 0",
        "integrate(exp(-a*z**3), (z, 0, 1)) <= 1; a >= 0",
    ],
)
def test_true_statements_hold(case):
    assert prove_case(case, timeout=60).verdict in ("proved", "certified")


@pytest.mark.parametrize(
    "case",
    [
        "exp(x) <= 1 + x + x**2; x <= 1.8",
        "1 - Phi(x) <= exp(-0.5001*x**2); x >= 0",
        "gamma(x) >= 0.886; x > 0",
        "x*log(x) > -1/e; x > 0",
        "p*log(p/q) + (1-p)*log((1-p)/(1-q)) >= 2.01*(p-q)**2; 0 < p < 1; 0 < q < 1",
        "G(m-x) - G(-m-x) <= G(m) - G(-m); m > 0; @location(gumbel)",
        "g(x) <= 1/2",
        "diff(Ginv(w), w) < 3; 0 < w < 1; @student(5)",
        "integrate(exp(s*z)*phi(z), (z, -oo, oo)) == exp(s**2)",
        "integrate(exp(-z**4), (z, 0, 1)) > 0.845",
    ],
)
def test_near_misses_are_refuted(case):
    outcome = prove_case(case, timeout=60)
    assert outcome.verdict == "refuted"
    assert not outcome.witness.undefined


@pytest.mark.parametrize(
    "case",
    [
        "gamma(x+1) == x*gamma(x)",
        "log(x*y) == log(x) + log(y); x*y > 0",
        "tan(x)*cos(x) == sin(x); 0 <= x <= pi/2",
        "diff(abs(x), x)**2 == 1",
        "diff(sqrt(x)**2, x) == 1; x >= 0",
        "limit(abs(x)/x, x, 0) == 1",
        "limit(sin(x), x, oo) <= 1",
        "limit(1/x**2, x, 0) > 0",
        "integrate(1/z**2, (z, -1, 1)) == -2",
        "integrate(z/(1+z**2), (z, -oo, oo)) == 0",
        "integrate(log(z), (z, -1, 1)) == -2",
    ],
)
def test_what_does_not_exist_is_undefined(case):
    outcome = prove_case(case, timeout=60)
    assert outcome.verdict == "refuted"
    assert outcome.witness.undefined


@pytest.mark.parametrize(
    "case",
    [
        "integrate(exp(-a*z**3)/z, (z, 0, 1)) >= 0; a >= 0",  # the comparison holds, but it diverges
        "integrate(z**(a-1)*exp(-z), (z, 0, oo)) == gamma(a); -1 < a < 0",
        "diff(1 if Ginv(w) > 0 else 0, w) == 0; 0 < w < 1; Ginv(w) < 0",  # a quantile may jump
        "diff(integrate(exp(-a*z**3), (z, 0, 1)), a) == 0",  # the integral depends on a
    ],
)
def test_a_false_statement_without_a_closed_form_is_not_proved(case):
    assert not prove_case(case, timeout=0.5)


def test_a_definition_depends_on_the_variable_of_a_derivative():
    assert verify.prove("diff(h, x) == 2*x", where={"h": "x**2"})
    with pytest.raises(InputError, match="both defined and"):
        verify.prove("diff(h, x) == 0", where={"h": "x**2", "x": "2*y"})


def test_a_cited_value_is_not_captured():
    section = Section("Capture")
    lemma = section.claim("slope", "Slope", "diff(a*x, x) == a")
    section.claim("square", "Square", "diff(x*x, x) == x", cites=cite(lemma, a="x"))
    assert [outcome.verdict for outcome in verify.check(section)] == ["proved", "refuted"]


def test_sympy_functions_and_operators_are_read():
    x = sympy.Symbol("x", real=True)
    assert verify.prove(sympy.Le(sympy.erf(x), 1 + sympy.sin(x) ** 2))
    assert verify.prove(sympy.Ge(sympy.Derivative(sympy.cosh(x), x, 2), 1, evaluate=False))
    assert verify.prove(sympy.Eq(sympy.Integral(sympy.exp(-x), (x, 0, sympy.oo)), 1, evaluate=False))
    assert verify.prove(sympy.Eq(sympy.Limit(abs(x) / x, x, 0, "-"), -1, evaluate=False))


@pytest.mark.parametrize("text", ["diff(x, x)", "limit(x, x, 0)", "integrate(x, (x, 0, 1))"])
def test_sympy_prints_the_calculus_nodes(text):
    for printer in (repr, sympy.latex, sympy.pretty):
        assert "x, x" in printer(verify.parse(f"1 + {text}")).replace(",x", ", x")


def test_the_steps_name_the_rules_and_survive_pickling():
    outcome = pickle.loads(pickle.dumps(verify.prove("log(1+x) >= x - x**2/2", "x >= 0")))
    assert format_expression(outcome.steps[0].statement) == "log(1 + x) + x**2/2 >= x"
    assert outcome.steps[0].reason.endswith("as x tends to 0, and its derivative x**2/(1 + x) is nonnegative")


def test_an_undecided_outcome_names_the_subgoal_and_a_remedy():
    outcome = verify.prove("sin(x) + sin(sqrt(2)*x) < 2", "x > 0", timeout=0.5)
    assert outcome.verdict == "undecided"
    assert "the subgoal" in outcome.reason
    assert "add it as a hypothesis" in outcome.reason


def test_a_derivative_that_blows_up_stops_near_the_timeout():
    statement = "diff(" * 15 + "tan(exp(sin(x)*atan(x))/(1 + x**2))" + ", x)" * 15 + " < 10**100"
    start = time.thread_time()
    assert verify.prove(statement, "0 < x < 1/10", timeout=0.5).verdict == "undecided"
    assert time.thread_time() - start < 3
