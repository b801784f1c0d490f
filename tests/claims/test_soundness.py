"""Random statements, checked by the prover and then by Python itself on Fractions."""

import re
import runpy
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.mathematics.expressions.printer import format_expression

VALUES = [Fraction(n, 4) for n in (-8, -4, -1, 0, 1, 2, 4, 6)]
CDFS = [[(0, 0), (1, 1)], [(-3, 0), (-1, "1/4"), ("1/2", "1/4"), (1, "3/4"), (5, 1)]]
UNDEFINED = (ZeroDivisionError, ValueError)


def build_terms(functions):
    def extend_terms(inner):
        return st.one_of(
            st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
            st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
            st.builds("{}({})".format, st.sampled_from(functions), inner),
            st.builds("({})**2".format, inner),
            st.builds("({} if {} < {} else {})".format, inner, inner, inner, inner),
        )

    return st.recursive(st.sampled_from(["x", "y", "x", "0", "1", "2"]), extend_terms, max_leaves=4)


def build_statements(functions):
    relation = st.sampled_from(["<", "<=", "<=", ">=", "==", "!="])
    link = st.builds("{} {} {}".format, build_terms(functions), relation, build_terms(functions))
    joined = st.builds("{} {} {}".format, link, st.sampled_from(["or", "or", "and", "or not"]), link)
    return st.one_of(link, joined)


def build_polyline(knots):
    knots = [(Fraction(x), Fraction(y)) for x, y in knots]

    def cdf(x):
        return sum((y1 - y0) * min(max((x - x0) / (x1 - x0), 0), 1) for (x0, y0), (x1, y1) in pairwise(knots))

    def ppf(w):
        if not 0 < w < 1:
            raise ValueError
        return next(
            x0 + (x1 - x0) * (w - y0) / (y1 - y0) for (x0, y0), (x1, y1) in pairwise(knots) if w <= y1
        )

    return {"G": cdf, "Ginv": ppf}


def evaluate_in_python(statement, names, number=Fraction):
    """Return the value of `statement`, or None where it is undefined."""
    try:
        return eval(re.sub(r"(?<!\*\*)\b(\d+)\b", r"N(\1)", statement), {"N": number, **names})
    except UNDEFINED:
        return None


@settings(max_examples=120)
@given(build_statements(["abs", "G", "Ginv"]), st.one_of(st.just("0 < 1"), build_statements(["abs", "G"])))
def test_verdicts_agree_with_exact_evaluation(statement, hypothesis):
    outcome = verify.prove(statement, hypothesis, timeout=2)
    if outcome.verdict == "refuted":
        point = outcome.counterexample
        if any("root" in value or "sqrt" in value or "**" in value for value in point.values()):
            return
        knots = re.findall(r"\((\S+), (\S+?)\)", point.pop("G", "(0, 0), (1, 1)"))
        names = {name: Fraction(value) for name, value in point.items()} | build_polyline(knots)
        assert evaluate_in_python(hypothesis, names)
        assert not evaluate_in_python(statement, names)
    elif outcome.verdict != "undecided":
        for x, y, knots in product(VALUES, VALUES, CDFS):
            names = {"x": x, "y": y} | build_polyline(knots)
            if evaluate_in_python(hypothesis, names):
                assert outcome.verdict != "vacuous"
                assert evaluate_in_python(statement, names)


def restrict_domain(function, is_in_domain):
    def call_in_domain(x):
        if not is_in_domain(x):
            raise ValueError
        return function(x)

    return call_in_domain


@settings(max_examples=60)
@given(build_terms(["exp", "log", "sqrt"]), build_terms(["exp", "log", "sqrt"]))
def test_inequalities_with_exp_and_log_agree_with_mpmath(left, right):
    outcome = verify.prove(f"{left} <= {right}", ["1/4 <= x <= 3/2", "1/4 <= y <= 3/2"], timeout=0.5)
    functions = {
        "exp": mpmath.exp,
        "log": restrict_domain(mpmath.log, lambda x: x > 0),
        "sqrt": restrict_domain(mpmath.sqrt, lambda x: x >= 0),
    }

    def compute_difference(**point):
        with mpmath.workdps(60):
            names = functions | {name: mpmath.mpf(value) for name, value in point.items()}
            return evaluate_in_python(f"{right} - {left}", names, mpmath.mpf)

    if outcome:
        assert all(compute_difference(x=x, y=y) > -1e-50 for x, y in product((0.25, 0.5, 1, 1.5), repeat=2))
    elif outcome.verdict == "refuted" and not outcome.witness.undefined:
        assert compute_difference(**outcome.counterexample) < 0


@given(build_statements(["abs", "G", "Ginv"]), st.sampled_from(VALUES), st.sampled_from(VALUES))
def test_printed_statements_mean_what_was_typed(statement, x, y):
    names = {"x": x, "y": y} | build_polyline(CDFS[1])
    assert evaluate_in_python(format_expression(verify.parse(statement)), names) == evaluate_in_python(
        statement, names
    )


@pytest.mark.parametrize("typed", ["-(a - b)**2 < -a/(b*c)", "a - (b - c) == (-2)**a", "2**(-a) != 1/(1/a)"])
def test_printing_keeps_brackets_that_matter(typed):
    for a, b, c in product(map(Fraction, (-1, 2, 3)), repeat=3):
        names = {"a": a, "b": b, "c": c}
        for side, printed in zip(re.split("<|==|!=", typed), verify.parse(typed).args, strict=True):
            assert evaluate_in_python(format_expression(printed), names) == evaluate_in_python(
                side.strip(), names
            )


def test_verdicts_on_the_whole_language_agree_with_mpmath():
    check_case = runpy.run_path(str(Path(__file__).with_name("soundness_sweep.py")))["check_case"]
    verdicts, contradictions = zip(*map(check_case, range(40)), strict=True)
    assert [each for each in contradictions if each] == []
    assert {"proved", "refuted"} <= set(verdicts)
