"""coverage(tau) in statements, and lemmas about Pr that are cited in one case only."""

import math

import pytest
import sympy
from verify.proofs.section4_sharp import sharp_bound

import verify
from verify.claims import UNIFORM, G, Greatest, Pr, Section, Z, cite, equal, example
from verify.claims.tactics.strategy import prove_claim

SETTING = ["0 < alpha < 1", "tau >= 0"]
NORMAL = "location(normal)"


@pytest.mark.parametrize(
    ("statement", "given", "spending", "lemma"),
    [
        ("coverage(tau) > 1 - 2*alpha", SETTING, None, "corollary-1-strict"),
        ("coverage(tau) > 0.925", ["alpha == 0.05", "tau >= 0", "logconcave(g)"], None, "three-halves"),
        ("coverage(0) == 1/(1 + alpha)", SETTING[:1], "band-lower", "theorem-1a-equality"),
        ("coverage(tau) >= 1 - alpha", SETTING, "upper-limit", "guarantee"),
    ],
)
def test_a_proof_names_its_lemma(statement, given, spending, lemma):
    outcome = verify.prove(statement, given, spending=spending, timeout=60)
    ((id, verdict),) = outcome.cites
    assert (outcome.verdict, verdict, id.endswith(lemma)) == ("proved", "proved", True)


def test_a_false_bound_is_refuted_by_a_certified_value():
    outcome = verify.prove("coverage(tau) >= 1 - 5*alpha/4", SETTING, family=NORMAL, timeout=60)
    assert outcome.verdict == "refuted"
    assert float(outcome.witness.sides[0]) < float(verify.parse(outcome.witness.sides[1]))


@pytest.mark.parametrize(
    ("statement", "given", "spending"),
    [
        ("coverage(tau) >= 0", SETTING[:1], None),
        ("coverage(tau) >= 0", SETTING[1:], None),
        ("coverage(tau) >= (1 - alpha)/(1 + alpha)", SETTING, "posterior-equal-tails"),
        ("coverage(tau) == 1/(1 + alpha)", SETTING, None),
    ],
)
def test_a_lemma_is_not_used_outside_its_hypotheses(statement, given, spending):
    assert verify.prove(statement, given, spending=spending, timeout=60).verdict == "refuted"


def test_the_computed_coverage_attains_the_sharp_bound():
    coverage = verify.coverage("location(exponential)", math.log(10), alpha="0.1")
    assert coverage.value == pytest.approx(float(sharp_bound.subs(verify.formulas.alpha, 0.1)), abs=1e-14)


@pytest.mark.parametrize(
    ("statement", "spending", "message"),
    [
        ("coverage(tau) >= 0", "hpd", "no formula"),
        ("coverage(tau) >= 0", "2*alpha", "not a spending function"),
        ("coverage(tau) >= Z", None, "rename"),
        ("alpha > 0", "band-lower", "only to coverage"),
    ],
)
def test_invalid_input(statement, spending, message):
    with pytest.raises(verify.InputError, match=message):
        verify.prove(statement, SETTING, spending=spending)


def test_cases_must_cover_every_value_and_must_not_be_random():
    x, noise = sympy.symbols("x noise", real=True)
    section = Section("Cases")
    statement = Pr(Z * x > 0) <= Greatest(G(0), 1 - G(0))
    left = section.claim("left", "x < 0", statement, given=x < 0)
    right = section.claim("right", "x >= 0", statement, given=x >= 0)
    shifted = section.claim("shifted", "", equal(Pr(noise >= 0), 1), given=noise >= 0, random=[noise])
    lemmas = {claim.id: claim for claim in section.claims}

    def is_derived(id, goal, cites):
        claim = section.claim(id, "", goal, cites=cites, example=example(UNIFORM, x=0))
        return prove_claim(claim, lemmas, 60).conditional is not None

    assert is_derived("both", statement, [left, right])
    assert not is_derived("one", statement, [left])
    # At an outcome with Z >= 0, Pr(Z >= 0) need not be 1.
    goal = verify.claims.implies(Z >= 0, equal(Pr(Z >= 0), 1))
    assert not is_derived("random", goal, [cite(shifted, noise=Z)])
