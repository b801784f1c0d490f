import gc
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest
import sympy

import verify
from verify.claims import AnyOf, G, Pr, chain, implies
from verify.claims.kernel.solver import SmtSolver
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import Expm1
from verify.models import law
from verify.models.distribution import HALF_LINE, Distribution

X, Y = sympy.symbols("x y")
NORMAL = "location(normal)"
TAILS = "(1 - G(x - h))*(1 - G(x + h)) < (1 - G(x))*(1 - G(x))"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("(1-alpha)/(1+alpha) < 1 - 3*alpha/2", "0 < alpha < 1/3"),
        ("0.1 + 0.2 == 0.3", ()),
        ("gamma*E + lambda > 0", ["gamma > 0", "E > 0", "lambda >= 0"]),
        ("G(x) <= G(y)", "x <= y"),
        ("Ginv(G(x)) <= x", "0 < G(x) < 1"),
        ("Ginv(a) < Ginv(b)", "0 < a < b < 1"),
        ("x == 0 or x/x == 1", ()),
        ("(1/x if x != 0 else 0) * x >= 0", ()),
        ("x > 0", "1/x > 0"),
        ("sqrt(x*y) <= (x + y)/2", ["x >= 0", "y >= 0"]),
        ("x**2 >= 0", "x**2 == 2"),
        ("exp(x) > 2*x", ()),
        ("log(x*y) == log(x) + log(y)", ["x > 0", "y > 0"]),
        ("x*log(x) >= -0.37", "x > 0"),
        ("x**1001 < 1", "x < 1"),
        ("pi < 22/7", ()),
    ],
)
def test_proved(statement, given):
    assert verify.prove(statement, given).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "given", "point"),
    [
        ("(1-alpha)/(1+alpha) < 1 - 3*alpha/2", "0 < alpha < 1", {"alpha": "1/2"}),
        ("(x - 1/3)**2 > 1e-80", (), {"x": "1/3"}),
        ("x**2 != 2", "x > 0", {"x": "sqrt(2)"}),
        ("exp(x) > 1 + x", (), {"x": "0"}),
        ("x > 5", "exp(x) == 3", {"x": "log(3)"}),
        ("x != pi", (), {"x": "pi"}),
        ("x**1001 >= 0", (), {"x": "-1"}),
    ],
)
def test_refuted_at_a_simple_point(statement, given, point):
    outcome = verify.prove(statement, given)
    assert (outcome.verdict, outcome.counterexample) == ("refuted", point)


@pytest.mark.parametrize(
    "statement",
    [
        "x/x == 1",
        "0*(x/y) == 0",
        "sqrt(x)**2 == x",
        "exp(log(x)) == x",
        "1/0 == 1/0",
        "G(Ginv(w)) == w",
        "x**(1/3) == x**(1/3)",
        "x**y == x**y",
        "1/x == 1/x or x == 0",
    ],
)
def test_what_is_undefined_somewhere_is_refuted(statement):
    outcome = verify.prove(statement)
    assert outcome.verdict == "refuted"
    assert outcome.witness.undefined


def test_a_negative_base_with_an_integer_exponent_satisfies_a_hypothesis():
    assert verify.prove("x > 0", "x**y == 4").verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("G(t) == 1 - G(-t)", ()),
        ("G(x) < G(y)", "x < y"),
        ("G(x) > 0", ()),
        ("Ginv(G(x)) == x", "0 < G(x) < 1"),
        ("G(x) + G(y) <= 1 + G(x + y)", ()),
        ("G(7) - G(5) != 1/3", ()),
    ],
)
def test_what_fails_for_some_G_is_refuted_by_a_concrete_one(statement, given):
    assert verify.prove(statement, given).counterexample["G"].startswith("piecewise linear through (")


@pytest.mark.parametrize("given", [["x < 0", "x > 1"], "exp(x) < x", "G(x) > 1", "sqrt(-1 - x**2) >= 0"])
def test_contradictory_hypotheses_prove_nothing(given):
    assert verify.prove("x > 2", given).verdict == "vacuous"


def test_a_chain_names_its_first_false_link_and_both_sides():
    witness = verify.prove("0 < a <= a**2 < a**3", "0 < a < 1").witness
    assert (witness.link, format_expression(witness.part), witness.sides) == (2, "a <= a**2", ("1/2", "1/4"))


@pytest.mark.parametrize(
    ("statement", "given", "family", "verdict"),
    [
        ("G(t) == 1 - G(-t)", (), NORMAL, "proved"),
        ("G(t) == 1 - G(-t)", (), "location(gumbel)", "refuted"),
        ("G(x) < G(y)", "x < y", NORMAL, "proved"),
        ("G(x) < 1", (), "location(exponential)", "refuted"),
        ("G(x) == 1/(1 + exp(-x))", (), "location(logistic)", "proved"),
        ("1 - G(x) <= exp(-x**2/2)", "0 <= x <= 5", NORMAL, "certified"),
        ("G(x) <= 1/2 + 0.39*x", "0 <= x <= 3", NORMAL, "refuted"),
        ("exp(1) > 2.718281828459045235360287", (), None, "certified"),
        ("G(x) + G(y) > 1", "x + y > 0", NORMAL, "proved"),
        ("Ginv(1 - w) == -Ginv(w)", "0 < w < 1", "student(3)", "proved"),
        ("G(x) + G(y) < 1", "x + y < -1", "location(uniform)", "refuted"),
        ("G(x) < G(y)", "x < y", "location(laplace)", "proved"),
        (TAILS, "h > 0", NORMAL, "proved"),
        (TAILS, "h >= 0", NORMAL, "refuted"),
        (TAILS, "h > 0", "location(cauchy)", "refuted"),
        (TAILS, "h > 0", "location(exponential)", "refuted"),
        ("(1/0 if exp(x) < 0 else 1) * exp(x) < 3", "0 <= x <= 1", None, "proved"),
    ],
)
def test_beyond_algebra(statement, given, family, verdict):
    assert verify.prove(statement, given, family=family).verdict == verdict


def test_a_narrow_peak_is_not_certified():
    outcome = verify.prove("exp(-1e12*(x - 0.123)**2) < 1/2", "0 <= x <= 1")
    assert outcome.verdict == "refuted"


def test_timeout_gives_undecided():
    started = time.process_time()
    outcome = verify.prove("sin(x) + sin(sqrt(2)*x) < 2", "x > 0", timeout=0.3)
    assert outcome.verdict == "undecided"
    assert time.process_time() - started < 10


@pytest.mark.parametrize(
    "statement",
    [
        "((x + y + z + w + 1)**14)**14 >= 0",
        "min(" + ", ".join(f"x{i}" for i in range(1500)) + ") <= x0",
        "x <= 0 or " + " or ".join(f"1/x > {i}" for i in range(1500)),
    ],
    ids=["a large power", "a long min", "a long or"],
)
def test_large_statements(statement):
    assert verify.prove(statement, timeout=60).verdict == "proved"


def test_sympy_statements_keep_their_symbols_signs():
    x = sympy.Symbol("x", positive=True)
    y = sympy.Symbol("y")
    assert verify.prove(sympy.Max(x, y) + sympy.exp(y) > y / 2 + y / 2).verdict == "proved"
    assert verify.prove(x**3 + y**2 > x**3 / 2).verdict == "proved"
    assert verify.prove(y**3 > y**3 / 2).verdict == "refuted"
    assert verify.prove(sympy.log(x, 2, evaluate=False) > 0, x > 1).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("x + 1", "not a statement"),
        ("x > ", "Column 5"),
        ("x\N{SUPERSCRIPT TWO} >= 0", "write x\\^2"),
        ("\N{GREEK SMALL LETTER PI} > 3", "or pi"),
        ("open('notes.txt') == 1", "Column"),
        ("9**9**9**9 > 0", "limit"),
        ("(" * 100 + "x" + ")" * 100 + " > 0", "limit"),
        ("x + " * 20_000 + "1 > 0", "limit"),
        (False, "equal"),
        (X | (Y > 0), "not a statement"),
        (implies("x", "y > 0"), "not a statement"),
        (sympy.Eq(X > 0, Y > 0, evaluate=False), "a number is needed"),
        (G(X, Y) >= 0, "number of arguments"),
        (AnyOf(), "number of arguments"),
        (sympy.floor(sympy.Symbol("x")) <= 1, "not in the expression language"),
        (sympy.Symbol("n", integer=True) ** 2 >= sympy.Symbol("n", integer=True), "real variable"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input(statement, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.prove(statement)


def test_an_outcome_pickles_with_its_statement_as_written():
    outcome = verify.prove("x/x == 1 + 0*y")
    copy = pickle.loads(pickle.dumps(outcome))
    assert copy == outcome
    assert format_expression(copy.claim.statement) == format_expression(outcome.claim.statement) != "1 == 1"


def test_threads_agree_and_precisions_are_restored():
    statements = [f"exp(x) > {k}*x" for k in (1, 2, 3, 4)]
    before = mpmath.mp.prec, flint.ctx.prec
    with ThreadPoolExecutor(4) as pool:
        verdicts = [outcome.verdict for outcome in pool.map(lambda s: verify.prove(s, "x > 0"), statements)]
    assert verdicts == ["proved", "proved", "refuted", "refuted"]
    assert (mpmath.mp.prec, flint.ctx.prec) == before


@pytest.mark.parametrize(
    ("statement", "given", "verdict"),
    [
        (sympy.Implies(Y > 0, X + Y > 0), X > 0, "proved"),
        (sympy.Implies((X > 0) & (Y > 0), X * Y > 0), (), "proved"),
        (sympy.Equivalent(X > 0, Y > 0), sympy.Eq(X, Y), "proved"),
        (sympy.Implies(X > 0, (X > 1) | (Y > 1)), (), "refuted"),
        (sympy.Gt(sympy.Symbol("x", extended_positive=True), 0, evaluate=False), (), "proved"),
        (chain(sympy.exp(Pr(chain(0, "<", 1))), ">", 0), (), "proved"),
    ],
)
def test_sympy_statements_mean_what_they_say(statement, given, verdict):
    assert verify.prove(statement, given).verdict == verdict


def test_a_law_that_is_edited_under_the_same_name_is_not_cached():
    def create_family(rate):
        tail = sympy.exp(-rate * law.x)
        formulas = law.Law((), pdf=rate * tail, cdf=-Expm1(-rate * law.x), sf=tail)
        return verify.scale(Distribution("mine", formulas, support=HALF_LINE))

    assert [bool(verify.prove("G(0) > 1/4", family=create_family(rate))) for rate in (1, 2)] == [True, False]
    first, second = (verify.interval(create_family(rate), 3.0, alpha=0.05).upper for rate in (1, 2))
    assert second > first + 0.5


@pytest.mark.parametrize("statement", ["(x + 1)**2 > 0", "(x + 1)**2 > 5", "sin(x) < x"])
def test_a_finished_proof_frees_its_solver_without_the_garbage_collector(statement):
    def count_solvers():
        return sum(type(each) is SmtSolver for each in gc.get_objects())

    gc.disable()
    try:
        initial_count = count_solvers()
        verify.prove(statement, "x > 0")
        assert count_solvers() <= initial_count
    finally:
        gc.enable()
