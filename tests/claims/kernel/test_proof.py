"""The kernel rejects the input of a faulty tactic or an incorrect claim."""

import time
from dataclasses import replace

import pytest
import sympy

import verify
from verify.claims import (
    UNIFORM,
    G,
    Outcome,
    Polyline,
    Pr,
    Section,
    Verdict,
    Z,
    chain,
    cite,
    equal,
    example,
    step,
)
from verify.claims.kernel.facts import INSTANCES
from verify.claims.kernel.proof import Countermodel, Proof
from verify.claims.writing import build_claim

x, v = sympy.symbols("x v", real=True)


def create_proof(statement, **options):
    return Proof(build_claim("claim", "A claim", statement, **options), time.monotonic() + 30)


def check_verdict(statement, **options):
    section = Section("Test")
    section.claim("claim", "A claim", statement, **options)
    return verify.check(section)["claim"].verdict


def test_only_the_kernel_issues_verdicts():
    refuted = verify.prove("x > 0")
    with pytest.raises(TypeError, match="kernel"):
        Outcome(refuted.claim, Verdict.PROVED, "trust me")
    with pytest.raises(TypeError, match="kernel"):
        replace(refuted, verdict=Verdict.PROVED)


def test_no_fact_mentions_the_paper():
    assert not any(word in fact.text for fact in INSTANCES for word in ("alpha", "spending", "tau", "y0"))


def test_no_conclusion_without_every_link():
    proof = create_proof("x**2 >= 0 and x > 0")
    proof.derive_step(step("x**2 >= 0", "a square"), 5)
    with pytest.raises(verify.UndecidedError):
        proof.issue_outcome()


def test_no_conclusion_until_the_hypotheses_are_met():
    proof = create_proof("x > 2", given=["x < 0", "x > 1"])
    proof.derive_step(step("x > 2", "anything follows"), 5)
    assert not proof.check_example(example(x=-1))
    with pytest.raises(verify.UndecidedError):
        proof.issue_outcome()


@pytest.mark.parametrize("point", [example(x=-1), example(x=2), example(y=0), example(x="1/0")])
def test_a_false_witness_refutes_nothing(point):
    assert create_proof("x > 1", given="x > 0").refute_at(point) is None


def test_a_witness_needs_the_right_G():
    assert create_proof("G(0) == 1/2").refute_at(example()) is None
    assert create_proof("G(0) == 1/2", family="location(normal)").refute_at(example(UNIFORM)) is None
    with pytest.raises(verify.InputError, match="Polyline"):
        create_proof("G(x) <= 1").refute_at(example(Polyline(((0, 0), (1, 2), (2, 1))), x=1))


def test_bisection_must_cover_the_hypotheses():
    proof = create_proof("exp(x) < 3", given="0 <= x <= 2")
    result = proof.certify_by_bisection(proof.claim.statement, {x: (sympy.S.Zero, sympy.S.One)}, 5)
    assert isinstance(result, Countermodel)
    assert not proof.has_derived(proof.claim.statement)


@pytest.mark.parametrize("statement", ["x > 0", "x/x == x/x"])
def test_a_step_with_a_countermodel_is_not_derived(statement):
    proof = create_proof(statement)
    assert isinstance(proof.derive_step(step(statement, "false or undefined at 0"), 5), Countermodel)
    with pytest.raises(verify.UndecidedError):
        proof.issue_outcome()


def test_an_inclusion_with_a_countermodel_is_not_added():
    proof = create_proof(Pr(Z * Z <= 4) <= Pr(Z * Z <= 1))
    assert isinstance(proof.derive_inclusion(*proof.claim.statement.args, 5), Countermodel)
    assert isinstance(proof.derive_step(step(proof.claim.statement, ""), 5), Countermodel)


def test_the_laws_of_the_pivot():
    assert check_verdict(equal(Pr(x >= Z), G(x))) == "proved"
    assert check_verdict(equal(Pr(G(Z) > x), 1 - x), given="0 <= x <= 1") == "proved"
    assert check_verdict(equal(Pr(G(Z) > x), 1 - x)) == "undecided"
    assert check_verdict(Pr(Z <= 0) <= Pr(Z <= 1)) == "proved"
    assert check_verdict(Pr(Z <= 1) <= Pr(Z <= 0)) == "undecided"


def test_a_random_bound_is_not_a_constant():
    assert check_verdict(equal(Pr(v >= Z), G(v)), random=[v]) == "undecided"
    assert check_verdict(equal(Pr(chain(Z, "<=", Z + 1)), G(Z + 1))) == "undecided"


def test_a_lemma_about_a_constant_is_not_cited_for_a_random_quantity():
    section = Section("Test")
    lemma = section.claim("lemma", "The cdf", equal(Pr(x >= Z), G(x)))
    section.claim("misuse", "Z is at most Z + 1", equal(Pr(v >= Z), G(v)), random=[v], cites=cite(lemma, x=v))
    assert "random value for a constant" in verify.check(section)["misuse"].reason


def test_a_hypothesis_that_holds_only_sometimes_is_not_met():
    """G(Z) > 1/2 can hold at an outcome, but for no G does it hold almost surely."""
    options = {"given": G(Z) > sympy.S.Half, "steps": [step(Pr(G(Z) > sympy.S.Half) >= Pr(G(Z) > 0), "")]}
    assert check_verdict(Pr(Z > 0) > 2, **options) == "undecided"
    assert check_verdict(Pr(Z > 0) > 2, example=example(UNIFORM), **options) == "undecided"


def test_a_true_claim_about_probability_is_not_refuted_by_an_example():
    assert (
        check_verdict(equal(Pr(x >= Z), G(x)), example=example(UNIFORM, x="1/2"), expect="refuted")
        == "undecided"
    )


def test_an_example_may_use_its_own_G():
    assert create_proof("G(x) != 1/3").refute_at(example(UNIFORM, x="Ginv(1/3)")).verdict == "refuted"


@pytest.mark.parametrize("abscissa", ["1/0", "G(1)", "x"])
def test_a_polyline_has_numbers_for_knots(abscissa):
    with pytest.raises(verify.InputError, match="Polyline"):
        check_verdict(Pr(x >= Z) <= 1, example=example(Polyline(((0, 0), (abscissa, 1))), x=0))


def test_an_undefined_value_is_no_witness():
    options = {"random": [v], "expect": "refuted", "given": "1 > 0 or v > 0"}
    assert check_verdict(Pr(Z <= 0) > 1, example=example(UNIFORM, v="1/2"), **options) == "refuted"
    assert check_verdict(Pr(Z <= 0) > 1, example=example(UNIFORM, v="1/0"), **options) == "undecided"
