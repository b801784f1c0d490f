"""A cited claim stays an assumption until the kernel discharges it against a sealed result."""

import pickle
from dataclasses import replace

import pytest

import verify
from verify.claims import Outcome, Section, Verdict, cite
from verify.claims.kernel.outcome import (
    apply_citations,
    combine_family_outcomes,
    discharge_assumption,
    issue_numeric_outcome,
)
from verify.claims.tactics.strategy import prove_claim
from verify.claims.tasks import SamplingTask


def create_claim(id, statement, **options):
    return Section("Test").claim(id, "A claim", statement, **options)


def prove_with_lemmas(claim, *lemmas):
    return prove_claim(claim, {lemma.id: lemma for lemma in lemmas}, 30)


@pytest.fixture(scope="module")
def conditional():
    lemma = create_claim("lemma", "x < x")
    return prove_with_lemmas(create_claim("goal", "x + 1 < x", cites=lemma), lemma)


def test_unproved_citation_is_an_assumption(conditional):
    assert conditional.verdict == "undecided"
    assert not conditional
    assert [claim.id for claim in conditional.conditional.assumptions] == ["lemma"]
    assert pickle.loads(pickle.dumps(conditional)) == conditional


def test_only_a_result_for_the_same_statement_discharges(conditional):
    refuted = prove_with_lemmas(create_claim("lemma", "x < x"))
    same_id = prove_with_lemmas(create_claim("lemma", "x <= x"))
    for lemmas in ([], [refuted], [same_id], [conditional]):
        assert apply_citations(conditional, lemmas).verdict == "undecided"


def test_conditional_outcome_is_sealed(conditional):
    with pytest.raises(TypeError, match="kernel"):
        replace(conditional, claim=create_claim("other", "1 < 0"))
    with pytest.raises(TypeError, match="kernel"):
        Outcome(conditional.claim, Verdict.UNDECIDED, "", conditional=conditional.conditional)


def test_claim_cannot_discharge_itself():
    claim = create_claim("circular", "x < x", cites="circular")
    outcome = prove_with_lemmas(claim, claim)
    assert discharge_assumption(outcome, outcome).verdict == "undecided"


@pytest.mark.parametrize("order", [1, -1])
def test_every_assumption_is_discharged_and_the_weakest_verdict_remains(order):
    lemmas = [
        create_claim("proved", "x**2 >= 0"),
        create_claim("certified", "e > 2.718281828459045235360287"),
    ]
    outcome = prove_with_lemmas(create_claim("goal", "x**2 + 1 > 0", cites=lemmas), *lemmas)
    first, second = map(prove_with_lemmas, lemmas[::order])
    outcome = discharge_assumption(outcome, first)
    assert outcome.verdict == "undecided"
    outcome = discharge_assumption(outcome, second)
    assert (outcome.verdict, outcome.conditional) == ("certified", None)


def test_sample_points_do_not_discharge():
    lemma = create_claim("lemma", "G(x) > 0")
    samples = SamplingTask(lemma, verify.family("location(normal)"), 15).run()
    assert samples.verdict.holds
    outcome = prove_with_lemmas(create_claim("goal", "2*G(x) > 0", cites=lemma), lemma)
    assert discharge_assumption(outcome, samples).verdict == "undecided"


def test_lemmas_are_the_sealed_outcomes_of_the_citations():
    section = Section("Test")
    base = section.claim("base", "A claim", "x**2 >= 0")
    lemma = section.claim("lemma", "A claim", "x**2 + 1 > 0", cites=base)
    section.claim("goal", "A claim", "y**2 + 2 > 0", cites=[cite(lemma, x="y"), lemma])
    report = verify.check(section)
    assert report["goal"].lemmas == (report["lemma"],)
    assert report["goal"].cites == (("lemma", "proved"),)
    assert report["goal"].lemmas[0].lemmas[0].obligations == report["base"].obligations != ()


@pytest.mark.parametrize(
    ("verdict", "family", "cause"),
    [
        (Verdict.PROVED, "student(5)", "cannot issue the verdict 'proved'"),
        (Verdict.VACUOUS, "student(5)", "cannot issue the verdict 'vacuous'"),
        (Verdict.REFUTED, "student(5)", "witness must be given"),
        (Verdict.CERTIFIED, None, "family is required"),
    ],
)
def test_numeric_checks_issue_only_numeric_verdicts(verdict, family, cause):
    with pytest.raises(ValueError, match=cause):
        issue_numeric_outcome(create_claim("false", "x < x"), verdict, "", family=family)


def test_evidence_for_another_claim_is_rejected():
    with pytest.raises(ValueError, match="outcomes of the claim 'false'"):
        combine_family_outcomes(create_claim("false", "x < x"), None, [verify.prove("x <= x")])
