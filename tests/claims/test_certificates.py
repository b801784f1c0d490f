from fractions import Fraction
from itertools import product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify.claims import Section
from verify.claims.certificates.checker import InvalidCertificateError, check_certificate
from verify.claims.certificates.derivation import build_derivation
from verify.claims.certificates.explanation import SOLVER_REASON, explain_proof
from verify.claims.certificates.facts import CLASS_FACTS, FACTS, FactInstance, get_template
from verify.claims.certificates.logic import normalize_formula
from verify.claims.certificates.oracle import Oracle
from verify.claims.certificates.records import Cases, Complement, Product, Substitution, ZeroSum
from verify.claims.certificates.search import find_certificate
from verify.errors import UndecidedError
from verify.mathematics.expressions.printer import format_expression
from verify.outputs.verdicts import format_proof

x = verify.parse("x")
ONE = sympy.S.One


def parse_formulas(*texts):
    return [normalize_formula(verify.parse(text)) for text in texts]


def build_sum(*terms, divisors=()):
    """Each term is a coefficient, then pairs of a literal's text and its exponent."""
    products = [
        Product(sympy.S(coefficient), tuple((*parse_formulas(text), n) for text, n in powers))
        for coefficient, *powers in terms
    ]
    return ZeroSum(tuple(products), tuple(parse_formulas(*divisors)))


def test_a_valid_sum_is_accepted():
    check_certificate(
        build_sum((1, ("x > 1", 1)), (1, ("x <= 0", 1)), (1,)), parse_formulas("x > 1", "x <= 0")
    )


@pytest.mark.parametrize(
    ("formulas", "certificate", "message"),
    [
        (["x > 0", "x < 1"], build_sum((1, ("x > 0", 1)), (1, ("x < 1", 1))), "sum to 0"),
        (["x > 0", "x < 1"], build_sum((1, ("x > 0", 1)), (1, ("x < 1", 1)), (-1,)), "not positive"),
        (["x >= 0", "x <= 0"], build_sum((1, ("x >= 0", 1)), (1, ("x <= 0", 1))), "No product is positive"),
        (["x > 0"], build_sum((1, ("x > 0", 1)), (1, ("x < 0", 1))), "not assumed"),
        (["x != 0", "x > 0"], build_sum((1, ("x != 0", 1)), (1, ("x > 0", 1))), "gives no sign"),
        (["x >= 0", "x <= 0"], build_sum((1, ("x >= 0", -1), ("x <= 0", 1)), (1,)), "division by 0"),
        (["x/x <= 0"], build_sum((1, ("x/x <= 0", 1)), (1,)), "denominator"),
        (
            ["x > 0 or x < 0", "x <= 0"],
            Cases(*parse_formulas("x > 0 or x < 0"), (Complement(*parse_formulas("x > 0")),)),
            "missing",
        ),
        (["x == 2*x", "x == 0"], Substitution(*parse_formulas("x == 2*x"), x, build_sum((1,))), "both sides"),
    ],
)
def test_a_certificate_for_satisfiable_formulas_is_rejected(formulas, certificate, message):
    with pytest.raises(InvalidCertificateError, match=message):
        check_certificate(certificate, parse_formulas(*formulas))


TERMS = st.sampled_from(["x", "y", "x*y", "x - y", "1", "0", "x**2", "1/(1 + x**2)", "y*(x + 1)"])
COMPARISONS = st.builds("{} {} {}".format, TERMS, st.sampled_from(["<", "<=", "==", "!=", ">"]), TERMS)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(COMPARISONS | st.builds("{} or {}".format, COMPARISONS, COMPARISONS), min_size=3, max_size=5))
def test_a_found_certificate_is_valid_and_no_point_meets_its_formulas(texts):
    formulas = parse_formulas(*texts)
    try:
        certificate = find_certificate(formulas, Oracle())
    except UndecidedError:
        return
    check_certificate(certificate, formulas)
    for point in product([Fraction(n, 2) for n in range(-4, 5)], repeat=2):
        assert not all(
            eval(text.replace("1/", "F(1)/"), dict(zip("xy", point, strict=True), F=Fraction))
            for text in texts
        )


@pytest.mark.parametrize("name", FACTS)
def test_the_kernel_proves_each_fact(name):
    classes = [class_name for class_name, fact_name in CLASS_FACTS.items() if fact_name == name]
    assert verify.prove(format_expression(get_template(name)[1]), classes).verdict == "proved"


def test_only_the_facts_that_are_used_are_kept():
    claim = Section("").claim("a", "", "G(x) <= G(x + y**2) + exp(x)*0", given="Ginv(1/2) < 3")
    (inference,) = build_derivation(claim, []).inferences
    assert [source.name for _, source in inference.premises if isinstance(source, FactInstance)] == [
        "cdf-monotone"
    ]


def test_a_difference_is_shown_as_factors_of_known_sign():
    outcome = verify.prove("1/(1 + alpha) > 1 - alpha", "alpha > 0")
    assert "== alpha**2/(1 + alpha) > 0" in " ".join(" ".join(format_proof(outcome)).split())
    assert r"\frac{\alpha^2}{1 + \alpha} > 0" in outcome._repr_latex_()


def test_a_proof_without_a_certificate_names_the_solver():
    explanation = explain_proof(verify.prove("x**4 + y**4 + z**4 + 1 >= 4*x*y*z"))
    assert explanation.needs_solver
    assert explanation.lines[-1].reason == SOLVER_REASON


def test_checking_searches_for_no_certificate(monkeypatch):
    monkeypatch.setattr(Oracle, "is_unsatisfiable", None)
    assert verify.check(only="lemma-2-order", families="location(normal)")
