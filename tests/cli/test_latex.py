import pytest

CLAIMS = """
from verify.claims import Section
print("noise")
section = Section("Mine")
section.claim("square", "A square", "x^2 >= 0")
section.claim("cube", "A cube", "x^3 >= 0")
"""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["formula", "-alpha + 1"], r"1 - \alpha"),
        (["bounds", "location(normal)", "--alpha", "0.25"], r"y_0 &= -\Phi^{-1}(0.2)"),
        (["claim", "lemma-2-upper"], "the posterior mass above $u$"),
        (["proof", "x^2 > x", "--given", "x > 1"], r"\begin{proof}"),
        (["intervals", "student(4)", "--a1", "-1", "--a1", "2", "--alpha", "0.1"], r"\toprule"),
        (["coverage", "location(normal)", "--alpha", "0.05"], r"[0.927380,\ 0.927381]"),
        (["document", "--only", "y0"], r"\end{document}"),
    ],
)
def test_forms(run, run_json, arguments, expected):
    result = run("latex", *arguments)
    assert result.exit_code == 0 and expected in result.stdout
    assert run_json("latex", *arguments) == {"latex": result.stdout.removesuffix("\n")}


def test_a_claim_file_and_its_exit_status(run, tmp_path):
    (claims := tmp_path / "mine.py").write_text(CLAIMS)
    result = run("latex", "document", claims)
    assert result.exit_code == 1 and result.stdout.startswith(r"\documentclass")
    assert run("latex", "proof", "square", "--file", claims).exit_code == 0
    assert run("latex", "proof", "cube", "--file", claims).exit_code == 1


def test_a_failure_preserves_the_output_file(run, tmp_path):
    out = tmp_path / "bound.tex"
    assert run("latex", "formula", "x/2", "--out", out).stdout == ""
    assert run("latex", "formula", "x/", "--out", out).exit_code == 2
    assert run("latex", "document", tmp_path / "missing.py", "--out", out).exit_code == 2
    assert out.read_text() == "\\frac{x}{2}\n"
