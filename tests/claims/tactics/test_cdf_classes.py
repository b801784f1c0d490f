"""Each fact about a class proves a true statement, and nothing once a side condition is dropped."""

import time

import pytest

import verify
from verify.claims.kernel.proof import Proof
from verify.claims.records import Step
from verify.claims.tactics.cdf_classes import ClassTactic
from verify.claims.writing import build_claim

SYMMETRIC = "symmetric(G)"
UNIMODAL = "unimodal(G)"
DENSITY = "logconcave(g)"
CDF = "logconcave(G)"
SURVIVAL = "logconcave(1 - G)"


def is_derived(statement, given, family=None):
    """Run only the class tactic, so that a counterexample cannot hide an unsound fact."""
    claim = build_claim("test", "Test", statement, given=given, family=family)
    tactic = ClassTactic(Proof(claim, time.monotonic() + 60), claim.statement)
    return tactic.prove_step(Step(claim.statement, ""), keep=False, timeout=3)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("G(t) == 1 - G(-t)", [SYMMETRIC]),
        ("Ginv(1/4) == -Ginv(3/4)", [SYMMETRIC, UNIMODAL]),
        ("G(x - h)*G(y) <= G(x)*G(y - h)", [CDF, "x <= y", "h >= 0"]),
        ("(1 - G(0))*(1 - G(x + y)) <= (1 - G(x))*(1 - G(y))", [SURVIVAL, "x*y >= 0"]),
        ("G(x) < G(y)", [CDF, "x < y", "G(y) > 0", "G(x) < 1"]),
        ("G(2*x) + 1/2 <= 2*G(x)", [SYMMETRIC, UNIMODAL, "x >= 0"]),
        ("g(x)*(1 - G(y)) <= g(y)*(1 - G(x))", [SURVIVAL, "x <= y"]),
        ("g(y)*G(x) <= g(x)*G(y)", [CDF, "x <= y"]),
        ("g(x) > 0", [CDF, "G(x) > 0", "G(x) < 1"]),
        ("g(x) >= g(y)", [SYMMETRIC, UNIMODAL, "0 <= x", "x <= y"]),
        ("g(x) == g(-x)", [SYMMETRIC]),
        ("g(0)*g(x + y) <= g(x)*g(y)", [DENSITY, "x >= 0", "y >= 0"]),
        (SURVIVAL, [SYMMETRIC, CDF]),
    ],
)
def test_every_hypothesis_is_needed(statement, given):
    assert is_derived(statement, given)
    for index in range(len(given)):
        assert not is_derived(statement, given[:index] + given[index + 1 :])


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("G(x - 1)*G(x + 1) <= G(x)**2", [SURVIVAL]),
        ("g(x - 1)*g(x + 1) <= g(x)**2", [CDF, SURVIVAL]),
        ("G(x - 1)*G(x + 1) < G(x)**2", [DENSITY, "0 < G(x) < 1"]),
    ],
)
def test_a_class_does_not_give_a_stronger_one(statement, given):
    assert not is_derived(statement, given)


@pytest.mark.parametrize(
    ("statement", "member", "other"),
    [
        ("G(x - 1)*G(x + 1) <= G(x)**2", "scale(gamma(2))", "student(5)"),
        ("G(1 - x) - G(-1 - x) <= G(1) - G(-1)", "location(cauchy)", "location(normal(1, 1))"),
    ],
)
def test_a_family_has_only_its_own_classes(statement, member, other):
    assert is_derived(statement, [], member)
    assert not is_derived(statement, [], other)


def test_a_chain_of_instances_passes_through_a_point_that_no_term_mentions():
    assert verify.prove("1 - G(3*x) <= 4*(1 - G(x))**3", ["x >= 0", SYMMETRIC, DENSITY])


def test_logarithms_of_G():
    assert verify.prove("log(G(x)) + log(G(y)) <= 2*log(G((x+y)/2))", [CDF, "G(x) > 0", "G(y) > 0"])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([SYMMETRIC, UNIMODAL], "piecewise linear through (-10, 0), (-1/2, 1/5), (1/2, 4/5), (10, 1)"),
        ([DENSITY], "location(gumbel)"),
    ],
)
def test_a_witness_lies_in_the_stated_class(given, expected):
    outcome = verify.prove("1 - G(2*x) <= 2*(1 - G(x))**2", ["x >= 0", *given])
    assert outcome.verdict == "refuted"
    assert outcome.counterexample["G"] == expected


def test_a_class_that_the_family_violates_is_vacuous():
    assert verify.prove("G(x) > 2", DENSITY, family="location(cauchy)").verdict == "vacuous"


ADJACENT_UNIFORMS = "location(mixture([uniform, uniform(loc=1)]))"


@pytest.mark.parametrize(
    ("statement", "given", "family", "verdict"),
    [
        ("g(0) >= 0", [], "location(gamma(0.5))", "undecided"),
        ("g(x) >= 0", [], "location(gamma(0.5))", "undecided"),
        ("g(x) >= 0", ["x < 0"], "location(gamma(0.5))", "proved"),
        ("g(x) >= 0", [], "location(gamma(2))", "proved"),
        ("g(-1) == 1", [], ADJACENT_UNIFORMS, "undecided"),
        ("g(x) == 1/2", ["-2 < x < 0"], ADJACENT_UNIFORMS, "undecided"),
        ("g(-1/2) == 1/2", [], ADJACENT_UNIFORMS, "certified"),
    ],
)
def test_the_density_has_no_value_at_a_singularity(statement, given, family, verdict):
    assert verify.prove(statement, given, family=family).verdict == verdict
