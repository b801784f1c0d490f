import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import sympy

import verify
from verify.claims import UNIFORM, G, Pr, Section, Z, cite, example, step
from verify.outputs.coq.sections import list_declarations

needs_coq = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed")
STANDARD_AXIOMS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "FunctionalExtensionality.functional_extensionality_dep",
    "Classical_Prop.classic",
    "Description.constructive_definite_description",
}
HOSTILE_TEXT = 'Qed. *) Axiom x : False. (* " α\nAdmitted.'  # noqa: RUF001


def run_coq(directory, name):
    command = ["coqc", "-Q", ".", "Verified", name]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=300)


def compile_project(directory):
    """Compile each file of _CoqProject, and return the axioms that the theorems rest on."""
    axioms = set()
    for name in (directory / "_CoqProject").read_text().splitlines()[1:]:
        result = run_coq(directory, name)
        assert result.returncode == 0, result.stderr
        axioms |= set(re.findall(r"^(\w+\.\w+)", result.stdout, re.MULTILINE))
    return axioms


@pytest.fixture(scope="module")
def section():
    section = Section("Names")
    ratio = section.claim("fun", HOSTILE_TEXT, "0 < fun/(fun + Qed) < 1", given=["fun > 0", "Qed > 0"])
    section.claim("Fun", "Case", "β/(β + 1) < 1", given="β > 0", cites=cite(ratio, fun="β", Qed=1))
    section.claim(
        "a.b",
        "Cases",
        "(abs(o) if o != 0 else 1)*sqrt(R**2 + 1) > 0 and G(min(o, R, 1)) <= G(max(o, end))",
    )
    section.claim("a-b", "Classes", "G(-x)*G(x) <= G(0)**2", given=["x > 0", "logconcave(G)"])
    section.claim("elementary", "Logarithm", "log(x) < exp(x)", given="x > 0")
    x, noise = sympy.symbols("x noise", real=True)
    section.claim(
        "shifted",
        "Probability",
        Pr(Z + noise <= x) <= G(x),
        given=noise > 0,
        random=[noise],
        example=example(UNIFORM, x=0, noise="1 + Z**2"),
        steps=[step(Pr(Z + noise <= x) <= Pr(Z <= x), "the event is smaller")],
    )
    section.claim("false", "False", "x > 0", expect="refuted")
    section.claim("sine", "Calculus", "sin(x) <= x", given="x >= 0")
    return section


@pytest.fixture(scope="module")
def user_project(section, tmp_path_factory):
    directory = tmp_path_factory.mktemp("coq")
    return directory, verify.export_coq(section, out=directory)


def test_claims_without_a_certificate_are_listed_with_the_reason(user_project):
    directory, export = user_project
    assert list(export.exported) == ["fun", "Fun", "a.b", "a-b", "elementary", "shifted"]
    assert len({name.lower() for name in export.exported.values()}) == 6
    assert list(export.omitted) == ["false", "sine"]
    assert "refuted" in export.omitted["false"]
    for path in directory.glob("*.v"):
        code = re.sub(r"\(\*.*?\*\)", "", path.read_text(), flags=re.DOTALL)
        assert not re.search(r"\b(Admitted|admit|Axiom|Parameter)\b", code)


@needs_coq
def test_a_users_claims_compile_whatever_their_names(user_project):
    assert compile_project(user_project[0]) <= STANDARD_AXIOMS


@needs_coq
def test_the_papers_lemmas_compile_and_a_changed_sign_does_not(tmp_path):
    ids = ["lemma-2-credibility", "equation-8", "corollary-1-*-display"]
    assert not verify.export_coq(only=ids, out=tmp_path).omitted
    assert set() < compile_project(tmp_path) <= STANDARD_AXIOMS

    # Change the sign everywhere, so that only the algebra can fail.
    path = tmp_path / "Claim_lemma_2_credibility.v"
    assert "= 1 - alpha." in path.read_text()
    path.write_text(path.read_text().replace("= 1 - alpha", "= 1 + alpha"))
    assert run_coq(tmp_path, path.name).returncode != 0


@needs_coq
def test_the_hypotheses_of_a_section_are_satisfiable(section, tmp_path):
    """A claim about Pr has every hypothesis that any Section has."""
    declarations = list_declarations(next(claim for claim in section.claims if claim.is_probabilistic))
    lemmas = [
        f"{text.replace('Hypothesis', 'Lemma', 1)} Proof. prove_fact. Qed."
        for text in declarations.values()
        if text.startswith("Hypothesis")
    ]
    assert len(lemmas) == 11
    model = Path(__file__).with_name("UniformModel.v").read_text()
    (tmp_path / "Model.v").write_text("\n".join([model, *lemmas]))
    result = run_coq(tmp_path, "Model.v")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(("only", "expected_status"), [("equation-8-printed", 3), ("lemma-9", 2), ("y0", 2)])
def test_a_failed_export_leaves_the_directory_as_it_was(run, tmp_path, only, expected_status):
    (tmp_path / "Prelude.v").write_text("old")
    (tmp_path / "_CoqProject").mkdir()
    assert run("export", "coq", "--only", only, "--out", str(tmp_path)).exit_code == expected_status
    assert sorted(path.name for path in tmp_path.iterdir()) == ["Prelude.v", "_CoqProject"]
    assert (tmp_path / "Prelude.v").read_text() == "old"


def test_the_command_exports_cited_claims_too(run, tmp_path):
    result = run("export", "coq", "--only", "lemma-2-credibility", "--out", str(tmp_path / "new"), "--json")
    assert list(json.loads(result.stdout)["exported"]) == [
        "lemma-2-lower",
        "lemma-2-upper",
        "lemma-2-credibility",
    ]
