import importlib
import math
import signal
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import pytest
from verify.proofs.section4_theorem import theorem_1b
from verify.proofs.section5_models import METHOD

import verify
from verify.claims import Section
from verify.claims.kernel.facts import INSTANCES
from verify.claims.library import load_paper_claims
from verify.claims.runner import FAMILIES
from verify.claims.tactics.strategy import prove_claim
from verify.outputs.verdicts_json import write_obligations

MODULES = ("2_posterior", "2_quadrature", "3_intervals", "3_misprints", "4_band", "4_theorem")
IDS = [
    claim.id
    for name in MODULES
    for claim in importlib.import_module(f"verify.proofs.section{name}").section.claims
]


@pytest.fixture(scope="module")
def report():
    return verify.check(only=IDS, digits=50)


def test_every_claim_gets_its_verdict(report):
    assert not report.failures
    assert sum(item.reason.endswith("for every G") for item in report) > 40
    assert all(
        item.verdict == "proved" for item in report if not item.claim.computed and not item.claim.corrected_by
    )


def test_identities_are_checked_and_inequalities_certified_for_every_family(report):
    assert [(item.verdict, item.digits, item.points) for item in report["definition-2"].families] == [
        ("checked", 50, 6)
    ] * len(FAMILIES)
    assert [item.verdict for item in report["equation-8"].families] == ["certified"] * len(FAMILIES)
    assert (len(report["credibility-quadrature"].families), report["credibility-quadrature"].digits) == (
        11,
        50,
    )


def test_theorem_1_depends_on_facts_of_probability(report):
    names = {fact.name for fact in report["theorem-1b"].facts}
    assert {"inclusion", "pivot-law", "quantile"} <= names <= {fact.name for fact in INSTANCES}


def test_the_witnesses_can_be_recomputed(report):
    def get_left_side(id):
        return float(report[id].witness.sides[0])

    # At t = 0 the printed u is the pivot's quantile at 0.725, and the posterior doubles the mass above 0.
    assert (
        get_left_side("example-1-printed")
        == get_left_side("definition-2-printed-min")
        == pytest.approx(2 * (0.725 - 0.5))
    )
    # For an exponential scale G(z) = exp(-exp(-z)). The printed ends are at levels (1 - 0.9 G(1)) / 2 and
    # 1 - 0.1 G(1), and the posterior has mass 1 - G(-1).
    G1 = math.exp(-math.exp(-1))
    posterior_mass = 1 - math.exp(-math.e)
    assert get_left_side("definition-2-printed-symmetry") == pytest.approx(
        (1 - 0.1 * G1 - (1 - 0.9 * G1) / 2) / posterior_mass
    )
    assert get_left_side("equation-8-printed") == pytest.approx((0.45 + 0.01 / 1.1) / 0.5)
    assert all(corrected.verdict == "proved" for _, corrected in report.errata)
    assert len(report.errata) == 7


def test_no_step_equates_a_variable_with_itself(report):
    steps = [step.statement for outcome in report for step in outcome.steps]
    assert not [item for item in steps if item.is_Equality and item.lhs.is_Symbol and item.lhs == item.rhs]


def test_claims_keep_their_verdicts_at_many_digits():
    """The models of section 5 take two minutes at 300 digits, so `.ci/run` checks them."""
    ids = [claim.id for claim in load_paper_claims() if claim.computed and claim.note != METHOD]
    report = verify.check(only=[*IDS, *ids], families="location(laplace)", digits=300)
    assert [outcome.id for outcome in report if outcome.verdict == "undecided"] == []
    assert report


def test_a_thousand_digits():
    outcome = verify.check(only="lemma-2-upper", families="scale(gamma(2))", digits=1000)["lemma-2-upper"]
    assert (outcome.verdict, outcome.digits) == ("proved", 1000)


@pytest.mark.parametrize("dropped_index", [3, 4], ids=["alpha up to y0", "the band"])
def test_theorem_1b_needs_each_condition(dropped_index):
    section = Section("Test")
    hypotheses = theorem_1b.hypotheses
    section.claims.append(
        replace(
            theorem_1b, id="weaker", hypotheses=hypotheses[:dropped_index] + hypotheses[dropped_index + 1 :]
        )
    )
    assert verify.check(section, families="location(normal)")["weaker"].verdict == "undecided"


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer of processor time")
def test_cvc5_rechecks_every_obligation(tmp_path):
    pytest.importorskip("cvc5", reason="cvc5 is not installed")
    claims = {claim.id: claim for claim in load_paper_claims()}
    write_obligations(
        [prove_claim(claim, claims, 60) for claim in claims.values() if not claim.computed], tmp_path
    )
    (tmp_path / "control.smt2").write_text(
        "(set-logic QF_NRA)(declare-const x Real)(assert (> x 0.0))(check-sat)"
    )
    command = [sys.executable, Path(__file__).with_name("recheck_with_cvc5.py"), tmp_path, "0.4"]
    answers = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(answers) == len(list(tmp_path.iterdir())) > 200
    undecided = [line.split()[1] for line in answers if line.startswith("unknown ")]
    assert [line for line in answers if not line.startswith(("unsat ", "unknown "))] == ["sat control.smt2"]
    if undecided:
        warnings.warn(f"Of {len(answers) - 1} obligations, cvc5 could not decide {undecided}", stacklevel=1)
    assert len(undecided) < len(answers) / 10
