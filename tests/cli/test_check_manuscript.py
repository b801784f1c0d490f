import shutil
import subprocess

import pytest

PAPER = r"""\documentclass{article}
\usepackage{amsmath}
\newcommand{\be}{\begin{equation}}
\begin{document}
Let $c = 2a$ and $a > 0$.
\begin{align}
c^2 &= 4a^2 \label{eq:square} \\
    &= (2a)^2 + 1 - 2 \label{eq:slip}
\end{align}
\input{part}
\end{document}
"""
PART = r"Also \be \frac{x}{x} = 1 \label{eq:quotient} \end{equation} and \[ \sum_i x_i = 1 \] % the end"


@pytest.fixture(autouse=True)
def paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper.tex").write_text(PAPER)
    (tmp_path / "part.tex").write_text(PART)


def test_the_report_has_a_compilers_format(run):
    result = run("check", "paper.tex")
    assert result.exit_code == 1
    assert result.stdout.splitlines() == [
        "paper.tex:8: refuted [eq:slip]: 4a^2 = (2a)^2 + 1 - 2",
        "    at a = 1",
        "    the left side is 4 and the right side is 3",
        "    given a > 0",
        "    provable after one edit: 4a^2 = (2a)^2 + 2 - 2",
        r"part.tex:1: conditional [eq:quotient]: \frac{x}{x} = 1",
        "    holds if x != 0",
        "4 links: 1 proved, 1 refuted, 1 conditional, 1 skipped. --verbose says why links were skipped.",
    ]
    assert r"\sum is not interpreted" in run("check", "paper.tex", "--verbose").stdout


def test_json_is_the_same_with_workers(run_json):
    report = run_json("check", "paper.tex")
    expected = {"file": "paper.tex", "line": 7, "label": "eq:square", "verdict": "proved"}
    assert report["claims"][0].items() >= expected.items()
    assert (report["claims"][0]["hypotheses"], report["claims"][0]["definitions"]) == (["a > 0"], ["c = 2a"])
    assert run_json("check", "paper.tex", "--jobs", 2) == report


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--only", "eq:square"], 0),
        (["--only", "eq:s*"], 1),
        (["--only", "eq:quotient"], 0),
        (["--only", "eq:quotient", "--strict"], 1),
        (["--only", "eq:sqare"], 2),
        (["--wide"], 2),
        (["claims.py"], 2),
    ],
)
def test_exit_status(run, arguments, status):
    assert run("check", "paper.tex", *arguments).exit_code == status


def test_nothing_judged_is_not_success(run, tmp_path):
    (tmp_path / "empty.md").write_text("$$ X \\sim N(0, 1) $$")
    assert run("check", "empty.md").exit_code == 3


@pytest.mark.parametrize("name", ["paper.tex", "part.tex"])
def test_annotate_never_changes_the_source(run, tmp_path, name):
    result = run("check", "paper.tex", "--annotate", name)
    assert result.exit_code == 2
    assert "overwrite" in result.stderr
    assert [(tmp_path / each).read_text() for each in ("paper.tex", "part.tex")] == [PAPER, PART]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_annotated_copy_compiles(run, tmp_path):
    assert run("check", "paper.tex", "--annotate", "copy.tex").exit_code == 1
    text = (tmp_path / "copy.tex").read_text()
    assert text.count(r"\verifynote{") == 3
    assert r"\textbf{refuted}, line~8" in text
    (tmp_path / "part.tex").unlink()
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=batchmode", "copy.tex"], check=True, timeout=60
    )
    assert "Overfull" not in (tmp_path / "copy.log").read_text(errors="replace")
