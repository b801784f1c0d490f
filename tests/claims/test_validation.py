"""A statement is read with its meaning intact, or rejected."""

import pytest
import sympy

import verify
from verify.claims import AnyOf, G, IfElse, Section, chain, cite, equal, example, implies, step
from verify.mathematics.latex.printer import typeset_expression

x, y, alpha, p, t = sympy.symbols("x y alpha p t", real=True)
positive_x = sympy.Symbol("x", positive=True)
ENTRY_POINTS = {
    "statement": verify.prove,
    "hypothesis": lambda statement: verify.prove("z >= z", statement),
    "claim": lambda statement: Section("S").claim("c", "C", statement),
    "claim hypothesis": lambda statement: Section("S").claim("c", "C", "z >= z", given=iter([statement])),
    "definition": lambda statement: Section("S").claim(
        "c", "C", "z > 0", where={"z": IfElse(statement, 1, 2)}
    ),
    "step": lambda statement: step(statement, "reason"),
    "citation": lambda statement: cite("c", z=IfElse(statement, 1, 2)),
    "example": lambda statement: example(z=IfElse(statement, 1, 2)),
    "spending hypothesis": lambda statement: verify.spending("alpha", given=statement),
}


@pytest.mark.parametrize("entry_point", ENTRY_POINTS)
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (1.1 * x * 1.1 > 1.21 * x, "Float.*Rational"),
        (x + 1e-17 * x <= y, "Float"),
        (G(0.1) <= x, "Float"),
        (x >= sympy.Float("0.1", 30), "Float"),
        ((x**2 + x <= 0) | (1 / x**2 > 0), "order of guards"),
        (sympy.Implies((x > 0) & (sympy.log(x) > 0), x > 1), "order of guards"),
        (positive_x > 0, "evaluated to True"),
        (AnyOf(positive_x < 0, y > 0), "evaluated to False"),
        (implies(x == 0, x >= 0), "evaluated to False"),
        (equal(positive_x, x), "Two SymPy symbols"),
        (sympy.Symbol("e") ** x >= 1 + x, "name of a constant"),
        (sympy.Lt(x, sympy.oo, evaluate=False), "infinity"),
        (sympy.Ne(sympy.Symbol("x", integer=False), 0, evaluate=False), "plain real"),
        (sympy.Ne(sympy.Symbol("x", prime=False), 2, evaluate=False), "plain real"),
        (sympy.Ne(sympy.Symbol("x", rational=False), 2, evaluate=False), "plain real"),
    ],
    ids=str,
)
def test_lossy_sympy_input_is_rejected(entry_point, statement, cause):
    with pytest.raises(verify.InputError, match=cause):
        ENTRY_POINTS[entry_point](statement)


@pytest.mark.parametrize(
    ("assumptions", "expected_signs"),
    [
        ({}, {-1, 0, 1}),
        ({"zero": False}, {-1, 1}),
        ({"zero": True}, {0}),
        ({"positive": False}, {-1, 0}),
        ({"negative": False}, {0, 1}),
        ({"nonnegative": False}, {-1}),
        ({"nonpositive": False}, {1}),
        ({"negative": False, "zero": False}, {1}),
        ({"extended_positive": True}, {1}),
    ],
    ids=str,
)
def test_declared_assumptions_become_hypotheses(assumptions, expected_signs):
    symbol = sympy.Symbol("x", **assumptions)
    verdicts = {sign: verify.prove(chain(symbol, "!=", sign)).verdict for sign in (-1, 0, 1)}
    assert verdicts == {sign: "refuted" if sign in expected_signs else "proved" for sign in verdicts}


def test_unambiguous_sympy_logic_is_accepted():
    assert verify.prove(AnyOf(x**2 + x <= 0, 1 / x**2 > 0)).verdict == "proved"
    assert verify.prove(x > 1, (x > 0) & (1 / x < 1)).verdict == "proved"
    assert verify.prove((x > sympy.sqrt(2)) | (x < 2)).verdict == "proved"
    assert verify.prove(sympy.Piecewise((1 / x, x > 0), (1, True)) > 0).verdict == "proved"
    assert verify.prove(chain(x, ">=", 0.1), "x >= 1/10").verdict == "proved"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (alpha + 1e-17 * alpha, "Float"),
        (alpha * sympy.Symbol("t", positive=True), "assumptions of the symbol 't'"),
        (sympy.Piecewise((alpha, (p**2 + p <= 0) | (1 / p > 2)), (0, True)), "order of guards"),
    ],
    ids=str,
)
def test_lossy_spending_function_is_rejected(formula, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.spending(formula)


def test_spending_function_may_declare_alpha_positive():
    assert verify.spending(sympy.Symbol("alpha", positive=True) / 2, alpha="0.1").is_spending_function


@pytest.mark.parametrize(
    ("statement", "given", "expected"),
    [
        ("1 + x <= e^x", (), "proved"),
        ("1 + x < e**x", (), "refuted"),
        ("2.718 < e < 2.719", (), "proved"),
        ("log(x) > 1", "x > e", "proved"),
        ("log(x) == 1", "x == e", "proved"),
        ("e^-x * e^x == 1", (), "proved"),
    ],
)
def test_e_is_a_constant(statement, given, expected):
    assert verify.prove(statement, given).verdict == expected


@pytest.mark.parametrize("given", ["e > 0", "0 < e < x", "x > 0 and e^2 < 1", "e == x + 1"])
def test_hypothesis_on_e_is_rejected(given):
    with pytest.raises(verify.InputError, match="rename the variable"):
        verify.prove("x + e > x", given)


def test_e_cannot_be_defined():
    with pytest.raises(verify.InputError, match="'e' is a constant"):
        Section("S").claim("c", "C", "e > 0", where={"e": "x**2"})


@pytest.mark.parametrize("statement", ["x < oo", "-inf < x", "1/oo == 0"])
def test_infinity_is_not_a_variable(statement):
    with pytest.raises(verify.InputError, match="infinity"):
        verify.prove(statement)


def test_constants_are_typeset():
    assert typeset_expression(verify.parse("-oo < e + e^x < inf")) == r"-\infty < e + e^{x} < \infty"
