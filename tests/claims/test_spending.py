import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy

import verify

ALPHA = verify.formulas.alpha


@pytest.mark.parametrize("name", ["equal-tails", "band-lower", "band-upper"])
def test_the_papers_functions_are_admissible_with_its_bound(name):
    assessment = verify.spending(name)
    assert assessment.admissible
    assert sympy.cancel(assessment.guarantee - (1 - ALPHA) / (1 + ALPHA)) == 0


# Each is 1 - sup A - sup B worked by hand at alpha = 1/20, where c = 1/21.
@pytest.mark.parametrize(
    ("expression", "guarantee"),
    [
        ("alpha", "19/20"),  # B is nowhere
        ("alpha/2", "0"),  # B tends to 1
        ("alpha if p >= alpha/4 else alpha*(1 - alpha/4)/(1 - p)", "1501/1600"),  # A = 79/1600, B = 1/80
        ("alpha if p >= 0.01 else alpha/2", "3663/4000"),  # A = 0.0495, B tends to 0.03475
        ("alpha if p >= 0.01 else alpha/(1 + t**2)", "1781/2000"),  # A = 0.05, B tends to 0.0595
        ("alpha if p >= 0.01 else alpha/(1 + exp(-t))", "1781/2000"),  # the same, as t falls
    ],
)
def test_guarantees(expression, guarantee):
    assessment = verify.spending(expression, "0.05")
    assert (assessment.is_spending_function, assessment.admissible) == (True, False)
    assert assessment.coverage.verdict == "proved"
    assert abs(Fraction(assessment.coverage.text) - Fraction(guarantee)) <= Fraction(1, 10**15)


def test_an_irrational_guarantee_to_many_digits():
    assessment = verify.spending("min(alpha, alpha/2 + 100*p**2)", "0.05", digits=300)
    with mpmath.workdps(320):
        p = mpmath.sqrt(
            mpmath.mpf(1) / 4000
        )  # A is largest where the cases meet, and B where it is stationary
        B = mpmath.findroot(
            lambda v: mpmath.diff(lambda w: w + (mpmath.mpf(1) / 40 - 100 * w**2) * (1 - w), v), 0.005
        )
        exact = 1 - (1 - p) / 20 - (B + (mpmath.mpf(1) / 40 - 100 * B**2) * (1 - B))
        assert abs(assessment.guarantee - exact) < mpmath.mpf(10) ** -300


def test_a_formula_for_every_alpha():
    assessment = verify.spending("alpha if p >= alpha/4 else alpha*(1 - alpha/4)/(1 - p)")
    assert sympy.expand(assessment.guarantee - (1 - ALPHA * (1 - ALPHA / 4) - ALPHA / 4)) == 0
    assert pickle.loads(pickle.dumps(assessment)) == assessment


def test_missing_the_band_by_a_tiny_margin_is_inadmissible():
    assessment = verify.spending(
        "alpha if p >= alpha/(1+alpha) else alpha/(1+alpha)/(1-p) * (1 + 1e-40*(alpha/(1+alpha) - p))"
    )
    assert assessment.admissible is False
    assert f"s is 0.{'3' * 39}" in assessment.reason


def test_admissible_at_one_alpha_only():
    expression = "min(alpha, 1/40 + p/(2*(1-p)))"
    assert verify.spending(expression, "0.05").admissible
    assert verify.spending(expression).admissible is False


@pytest.mark.parametrize("expression", ["2*alpha", "alpha*t", "alpha*p/p"])
def test_a_function_out_of_range_guarantees_nothing(expression):
    assessment = verify.spending(expression, "0.05")
    assert (assessment.is_spending_function, assessment.admissible, assessment.guarantee) == (
        False,
        False,
        None,
    )
    assert assessment.counterexample


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hpd"], "depends on the family"),
        (["x"], "x"),
        (["alpha", 1], "between 0 and 1"),
        (["alpha if t <= y0 else 0"], r"p >= alpha/\(1\+alpha\) for t <= y0"),
        (["alpha*G(-t)"], r"write p for G\(-t\)"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.spending(*arguments)


def test_check_takes_the_same_expression():
    options = {"only": "spending-*", "families": "scale(exponential)"}
    good = verify.check(spending="min(alpha, alpha/2 + p/(2*(1-p)))", **options)
    assert [each.verdict for each in good] == ["proved"] * 4
    bad = verify.check(spending="alpha/2", **options)
    assert [each.verdict for each in bad] == ["proved", "proved", "refuted"]


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("alpha", "at alpha = 1/10, p = 0, s is 1/10, but the band (8) runs from 1/110 to 1/11"),
        ("alpha/2", "s is 1/20, but as p >= alpha/(1 + alpha), both edges of the band are 1/10"),
        ("2*alpha", "at alpha = 1/10, p = 0, s is 1/5, but it must lie from 0 to 1/10"),
        ("alpha*p/p", "1/p is undefined at p = 0"),
    ],
)
def test_a_failure_is_given_in_numbers(expression, reason):
    assert verify.spending(expression, "0.1").reason.endswith(reason)


def test_a_range_of_alpha():
    expression = "alpha if p >= alpha else 2*alpha**2"
    assert verify.spending(expression).is_spending_function is False
    assessment = verify.spending(expression, given="alpha <= 1/4")
    A = ALPHA * (1 - ALPHA)  # A and B are both largest at p = alpha
    B = ALPHA + (ALPHA - 2 * ALPHA**2) * (1 - ALPHA)
    assert sympy.expand(assessment.guarantee - (1 - A - B)) == 0
    assert pickle.loads(pickle.dumps(assessment)) == assessment


def test_a_formula_is_not_extended_beyond_the_alphas_where_it_holds():
    """Past alpha = 1/3, A is largest at p = 0 and no longer at p = alpha."""
    assessment = verify.spending("alpha if p >= alpha else 2*alpha**2", given="alpha <= 1/2")
    at = sympy.Rational(2, 5)
    A = 2 * at**2
    B = at + (at - 2 * at**2) * (1 - at)
    assert assessment.guarantee is None or assessment.guarantee.subs(ALPHA, at) == 1 - A - B


@pytest.mark.parametrize(
    ("alpha", "given", "cause"),
    [
        (None, "p > 1/2", "only alpha"),
        (None, "G(alpha) > 0", "only alpha"),
        (None, "alpha > 1", "No alpha"),
        ("0.5", "alpha < 1/3", "does not meet"),
    ],
)
def test_a_bad_range(alpha, given, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.spending("alpha/2", alpha, given=given)


def test_a_formula_gives_a_number():
    formula = verify.spending("alpha if p >= alpha else 0").guarantee  # max(0, (1 - alpha)(1 - 2 alpha))
    assert [float(formula.subs(ALPHA, level)) for level in (0.25, 0.75)] == [0.375, 0]


def test_a_peak_that_the_search_misses_gives_no_guarantee():
    """Near t = 0.123 it spends alpha/2, so B tends to 0.03475; everywhere else B is about 0.01."""
    expression = "alpha if p >= 0.01 else alpha*(1 - exp(-1e12*(t - 0.123)**2)/2)"
    assessment = verify.spending(expression, "0.05", digits=5, timeout=2)
    assert assessment.coverage.text in (None, "0.91525")


def test_it_is_typeset_in_a_notebook():
    assert r"\frac{1 - \alpha}{1 + \alpha}" in verify.spending("equal-tails")._repr_latex_()
    assert "0.950" in verify.spending("alpha", "0.05", digits=3)._repr_latex_()
    assert "must lie from" in verify.spending("2*alpha")._repr_latex_()


THRESHOLD_RULE = "alpha if p >= k else alpha*(1-k)/(1-p)"


def test_a_guarantee_is_a_formula_in_the_parameters():
    alpha, k = sympy.symbols("alpha k", real=True)
    assessment = verify.spending(THRESHOLD_RULE, given="0 < k < alpha")
    # A = alpha (1 - k) for every p < k, and B approaches k.
    assert sympy.expand(assessment.guarantee - (1 - alpha * (1 - k) - k)) == 0
    assert (assessment.admissible, sorted(assessment.counterexample)) == (False, ["alpha", "k", "p"])
    fixed = verify.spending(THRESHOLD_RULE, alpha="0.05", given="0 < k < alpha")
    assert fixed.guarantee.subs(k, sympy.Rational(1, 80)) == sympy.Rational("0.938125")


@pytest.mark.parametrize(
    ("expression", "given", "message"),
    [
        (THRESHOLD_RULE, [], "restrict it with given"),
        (THRESHOLD_RULE, ["k > 2", "k < 1"], "No values of alpha and the parameters"),
        (THRESHOLD_RULE, ["p < k"], "may restrict only alpha and parameters"),
        ("equal-tails", ["k > 0"], "does not use"),
    ],
)
def test_invalid_parameters_are_refused(expression, given, message):
    with pytest.raises(verify.InputError, match=message):
        verify.spending(expression, given=given)
