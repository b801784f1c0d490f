"""Each rule is given a false goal that it would prove without one side condition, and a true one."""

import time

import pytest
import sympy

import verify
from verify.claims.kernel.calculus import algebraic_rules, analytic_rules
from verify.claims.kernel.calculus.abstraction import apply_solver
from verify.claims.kernel.calculus.bisection import apply_bisection, apply_taylor_remainder
from verify.claims.kernel.calculus.integrals import IntegrationRange, apply_fundamental_theorem
from verify.claims.kernel.calculus.limits import Approach, find_limit
from verify.claims.kernel.calculus.operations import convert_formula
from verify.claims.kernel.calculus.regions import (
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    SIGNS_BY_RELATION,
    ZERO_SIGN,
    Region,
)
from verify.claims.kernel.calculus.terms import ONE, ZERO, Kind, RuleError, make_variable
from verify.claims.kernel.calculus.theorems import Premises, SignTheorem
from verify.claims.kernel.solver import SmtSolver
from verify.claims.tactics.calculus.search import SignSearch

x = make_variable("x")
y = make_variable("y")


def parse_term(text):
    return convert_formula(verify.parse(text))


def parse_region(*texts):
    relations = map(verify.parse, texts)
    return Region(
        (convert_formula(sympy.Add(each.lhs, -each.rhs, evaluate=False)), SIGNS_BY_RELATION[each.rel_op])
        for each in relations
    )


@pytest.fixture
def search():
    return SignSearch(SmtSolver(), time.monotonic() + 60)


def is_proved(rule, search, conditions, text, signs, *arguments):
    try:
        return rule(search, parse_region(*conditions), parse_term(text), signs, *arguments).signs <= signs
    except RuleError:
        return False


@pytest.mark.parametrize(
    ("text", "conditions", "anchor", "expected"),
    [
        ("1/(1 - x) - 1", ["x > 0", "x < 1"], "0", True),
        ("1/(1 - x) - 1", ["x > 0", "x < 2", "x != 1"], "0", False),  # a pole inside the range
        ("1/(1 - x) - 1", ["x > 1"], "0", False),  # a pole between the range and the anchor
        ("x - 1", ["x > 0"], "1", False),  # the anchor is inside the range
        ("atan(1/x) + x/2", ["x > 0"], "0", False),  # true, but it first decreases
        ("x + log(x)", ["x > 0"], "0", False),  # the limit at the anchor is -oo
        ("x - x*y", ["x > 0", "y <= 1"], "0", False),  # the derivative vanishes identically at y = 1
        ("x - sin(x)", ["x > 0"], "0", True),  # the derivative has only isolated zeros
    ],
)
def test_monotonicity(search, text, conditions, anchor, expected):
    approach = Approach(x, parse_term(anchor), -1)
    assert (
        is_proved(analytic_rules.apply_monotonicity, search, conditions, text, POSITIVE, approach) == expected
    )


def test_monotonicity_needs_a_positive_divisor(search):
    rule = analytic_rules.apply_monotonicity
    approach = Approach(x, ZERO, -1)
    assert is_proved(rule, search, ["x > 0"], "x*exp(-x)", POSITIVE, approach, parse_term("exp(-x)"))
    assert not is_proved(rule, search, ["x > 0"], "-x*exp(-x)", POSITIVE, approach, parse_term("-exp(-x)"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 - x**2", True),
        ("abs(x) - 1", False),  # a kink: the second derivative is 0 wherever it exists
        ("1 - 1/x**2", False),  # a pole
        ("1/2 - x**2", False),  # negative at the ends
    ],
)
def test_concavity(search, text, expected):
    rule = analytic_rules.apply_concavity
    conditions = ["x > -1", "x < 1"]
    assert is_proved(rule, search, conditions, text, NONNEGATIVE, x, -ONE, ONE) == expected


@pytest.mark.parametrize(
    ("text", "conditions", "expected"),
    [
        ("exp(x) - 1 - x + 1/10**9", ["x >= -1", "x <= 1"], True),
        ("exp(x) - 1 - x", ["x >= -1", "x <= 1"], False),  # a touching point
        ("abs(x - 1/3) - 1/10**9", ["x >= 0", "x <= 1"], False),  # a kink
        ("1 + 1/(10**12*(x - 1/3))", ["x >= 0", "x <= 1"], False),  # a pole
        ("abs(x - y) - 1/10**9", ["x >= 0", "x <= 1", "y >= 1/3", "y <= 1/2"], False),
        ("10**9 - x", ["x >= 0"], False),  # unbounded
    ],
)
def test_bisection(search, text, conditions, expected):
    def run_bisection(search, region, term, signs):
        return apply_bisection(search, region, term, 1, 300)

    assert is_proved(run_bisection, search, conditions, text, POSITIVE) == expected


@pytest.mark.parametrize(
    ("text", "upper", "order", "expected"),
    [
        ("x - sin(x)", "1", 3, True),
        ("x**3 - x**2/1000", "1", 3, False),  # a lower coefficient is not 0
        ("x**3 - x**4", "2", 3, False),  # the remainder changes sign
        ("x**3 - sqrt(x)**7", "2", 3, False),  # not analytic at the end
        ("x**3/(1 - x)", "2", 3, False),  # a pole
    ],
)
def test_taylor_remainder(search, text, upper, order, expected):
    def apply_at_zero(search, region, term, signs):
        return apply_taylor_remainder(search, region, term, Approach(x, ZERO, -1), order)

    assert is_proved(apply_at_zero, search, ["x > 0", f"x < {upper}"], text, POSITIVE) == expected


def test_an_enveloping_series_needs_a_positive_argument(search):
    (atom,) = parse_term("atan(x)").atoms
    arguments = "atan(x) - pi/2 + 1/x", POSITIVE, atom, 0, 1, y
    assert is_proved(analytic_rules.apply_expansion, search, ["x > 0"], *arguments)
    assert not is_proved(
        analytic_rules.apply_expansion, search, ["x < 0"], "atan(x) - pi/2", POSITIVE, *arguments[2:]
    )
    assert not is_proved(
        analytic_rules.apply_expansion, search, ["x > 0", "y > 1"], "-atan(x)", *arguments[1:]
    )


def test_a_recurrence_shifts_only_upwards(search):
    (atom,) = parse_term("digamma(x)").atoms
    rule = analytic_rules.apply_recurrence
    conditions = ["x > 0", "x < 1"]
    assert is_proved(rule, search, conditions, "digamma(x)", NEGATIVE, atom, 1)
    assert not is_proved(rule, search, conditions, "digamma(x)", NEGATIVE, atom, -1)


def test_logarithms_need_positive_sides(search):
    assert is_proved(
        algebraic_rules.apply_logarithm, search, ["x > 1"], "x**2 - x", POSITIVE, parse_term("x**2")
    )
    assert not is_proved(
        algebraic_rules.apply_logarithm, search, ["x > 1"], "x - x**2", POSITIVE, parse_term("-x**2")
    )


def test_a_multiplier_must_be_positive(search):
    assert is_proved(algebraic_rules.apply_scaling, search, ["x > 0"], "x", POSITIVE, x.term)
    assert not is_proved(algebraic_rules.apply_scaling, search, ["x < 0"], "x", POSITIVE, x.term)


def test_a_function_of_both_sides_must_be_monotone(search):
    increasing, periodic = (parse_term(text).atoms[0] for text in ("atan(x)", "sin(x)"))
    rule = algebraic_rules.apply_monotone_function
    conditions = ["x > -6", "x < -4"]
    assert is_proved(rule, search, conditions, "x", NEGATIVE, x.term, increasing)
    assert not is_proved(rule, search, conditions, "x", POSITIVE, x.term, periodic)


def test_cases_must_be_exhaustive_and_their_selector_defined(search):
    rule = algebraic_rules.apply_cases
    assert is_proved(rule, search, ["x != 0"], "x**2", POSITIVE, x.term, [POSITIVE, NEGATIVE])
    assert not is_proved(rule, search, [], "x**2", POSITIVE, x.term, [POSITIVE, NEGATIVE])
    assert not is_proved(rule, search, [], "x**2", POSITIVE, parse_term("1/x"), [NONNEGATIVE, NEGATIVE])


def test_an_absolute_value_needs_the_sign_of_its_argument(search):
    (atom,) = parse_term("abs(x)").atoms
    assert atom.kind is Kind.ABS
    assert is_proved(
        algebraic_rules.apply_absolute_value, search, ["x >= 0"], "abs(x) - x", ZERO_SIGN, atom, 1
    )
    assert not is_proved(algebraic_rules.apply_absolute_value, search, [], "abs(x) - x", ZERO_SIGN, atom, 1)


def test_a_change_of_variable_must_be_inverted(search):
    rule = algebraic_rules.apply_change_of_variable
    arguments = (x, y, parse_term("log(x)"), parse_term("exp(y)"))
    assert is_proved(rule, search, ["x > 1"], "x", POSITIVE, *arguments)
    assert not is_proved(rule, search, ["x != 0"], "x", POSITIVE, *arguments)


def test_rewritings_and_summands_must_equal_the_term(search):
    assert not is_proved(algebraic_rules.apply_rewriting, search, [], "x", POSITIVE, ONE)
    with pytest.raises(RuleError):
        algebraic_rules.apply_sum(search, Region(), x.term, [(ONE, POSITIVE)])


def test_the_solver_knows_the_range_of_sine_only_weakly(search):
    assert is_proved(apply_solver, search, [], "1 - sin(x)", NONNEGATIVE, search.solver, 5)
    assert not is_proved(apply_solver, search, [], "1 - sin(x)", POSITIVE, search.solver, 5)


@pytest.mark.parametrize(
    ("integrand", "antiderivative", "lower", "upper", "expected"),
    [
        ("1/x**2", "-1/x", "1", None, "1"),
        ("1/x**2", "1/x", "1", None, None),  # not an antiderivative
        ("1/x**2", "-1/x", "-1", "1", None),  # a pole
        ("1/(1 + x**2)", "-atan(1/x)", "-1", "1", None),  # the antiderivative jumps
        ("1/x", "log(x)", "1", None, None),  # divergent
        ("cos(x)/x - sin(x)/x**2", "sin(x)/x", "1", None, None),  # convergent, but not absolutely
    ],
)
def test_the_fundamental_theorem(search, integrand, antiderivative, lower, upper, expected):
    limits = IntegrationRange(x, parse_term(lower), upper and parse_term(upper))
    try:
        value = apply_fundamental_theorem(
            Premises(search), Region(), parse_term(integrand), limits, parse_term(antiderivative)
        )
    except RuleError:
        value = None
    assert value == (expected and parse_term(expected))


@pytest.mark.parametrize("text", ["sin(x)", "x*sin(x)", "exp(x*y)", "x**y", "sin(x)/(2 + cos(x))"])
def test_no_limit_is_found_where_none_exists_or_it_depends_on_a_sign(search, text):
    with pytest.raises(RuleError):
        find_limit(Premises(search), Region(), parse_term(text), Approach(x, None, 1))


def test_a_theorem_cannot_be_forged_or_used_for_another_goal(search):
    with pytest.raises(TypeError, match="kernel"):
        SignTheorem(Region(), x.term, POSITIVE)
    search.prove_sign = lambda *_: algebraic_rules.apply_enclosure(parse_region("x > 0"), x.term)
    with pytest.raises(RuleError, match="other than"):
        Premises(search).require_sign(Region(), x.term, POSITIVE)
