"""Files, Markdown, notebooks and bad input."""

import json
import pickle
from pathlib import Path

import pytest

import verify
from verify import InputError

EXAMPLE = Path(__file__).parents[3] / "examples" / "credible-sets.tex"
MARKDOWN = r"""---
title: "$$ 1 = 2 $$"
---
# Costs of $5 and $6, or 50% {

<!-- verify: assume x > 1 -->

```python
print("$$ 1 = 2 $$")
```

Not `$$ 1 = 2 $$`, but for $y\_0 > 2$,

$$
\begin{aligned}
x y_0 &> 2 x \\

  &> 3
\end{aligned}
$$

**Theorem:** Let $z > 1$.

**Proof:** Indeed

> $$ z^2
> > z $$

# Another section

```math
x^2 > x
```
"""


def list_lines(report):
    return [(link.line, link.verdict) for link in report]


def test_markdown(check_text):
    expected = [(16, "proved"), (18, "refuted"), (27, "proved"), (32, "refuted")]
    assert list_lines(check_text(MARKDOWN, "notes.md")) == expected


def test_windows_line_ends_and_a_byte_order_mark(tmp_path, check_text):
    path = tmp_path / "windows.md"
    path.write_bytes(MARKDOWN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert list_lines(verify.check(path)) == list_lines(check_text(MARKDOWN, "notes.md"))


def test_notebook(check_text):
    cells = [
        {"cell_type": "markdown", "source": ["$\\newcommand{\\two}{2}$ Let $c = \\two a$."]},
        {"cell_type": "code", "source": ["'$$ 1 = 2 $$'"]},
        {"cell_type": "markdown", "source": ["Then\n", "$$ c - a = \\two a $$"]},
    ]
    (link,) = check_text(json.dumps({"cells": cells}), "notes.ipynb")
    assert (link.location.cell, link.line, link.verdict) == (3, 2, "refuted")


def test_input_files_keep_their_own_lines(tmp_path, check_text):
    (tmp_path / "parts").mkdir()
    (tmp_path / "macros.tex").write_text(r"\newcommand{\two}{2}")
    (tmp_path / "parts" / "one.tex").write_text("\n\\[ 1 + 1\n = \\two + 1 \\]")
    report = check_text("\\input macros\n\\include{parts/one}\\input{absent}\n\\[ \\two = 2 \\]")
    assert [(Path(link.file).name, link.line) for link in report] == [("one.tex", 3), ("paper.tex", 3)]
    assert "paper.tex:2" in report.warnings[0]
    assert "absent" in report.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\\def\\a{\\a}\n\\[ \\a = 1 \\]", r"paper.tex:2: the macro \\a is recursive"),
        ("\\newcommand{\\a}{\\b\\b}\\newcommand{\\b}{x\\a}\n\n\\a", "paper.tex:3: .* recursive"),
        ("\\def\\a#1{#1#1}\n\\a\\a", "paper.tex:2: .* recursive"),
        ("\n\\newcommand{\\a}{\\frac{1}{2}\n\\[ 1 = 1 \\]", "paper.tex:2: unbalanced braces"),
        ("\n\\input{paper}", "paper.tex:2: .* cycle"),
        ("\\input{../outside}", "paper.tex:1: .* outside the manuscript's directory"),
        ("% verify: asume x > 0", "paper.tex:1: unknown directive"),
        ("\n% verify: assume x >", "paper.tex:2: cannot read the directive"),
        ("% verify: let x = x + 1", "paper.tex:1: cannot read the directive"),
        ("% verify: family normall", "paper.tex:1: cannot read the directive"),
    ],
)
def test_bad_input_is_refused_with_its_line(check_text, text, message):
    with pytest.raises(InputError, match=message):
        check_text(text)


def test_a_symbolic_link_does_not_lead_outside(tmp_path):
    (tmp_path / "paper").mkdir()
    (tmp_path / "outside.tex").write_text(r"\[ 1 = 1 \]")
    (tmp_path / "paper" / "inside.tex").symlink_to(tmp_path / "outside.tex")
    (tmp_path / "paper" / "main.tex").write_text(r"\input{inside}")
    with pytest.raises(InputError, match="outside"):
        verify.check(tmp_path / "paper" / "main.tex")


def test_another_encoding_must_be_named(tmp_path):
    path = tmp_path / "paper.tex"
    path.write_bytes("Lévy: \\[ 1 + 1 = 2 \\]".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        verify.check(path)
    assert verify.check(path, encoding="cp1252")


@pytest.mark.parametrize(
    "broken", [r"\[ \frac{a}{b = 1 \]", r"\[ a} = 1 \]", r"\[ a = 1", r"$ a = 1", r"\begin{align} a = 1"]
)
def test_a_broken_formula_does_not_stop_the_next(check_text, broken):
    report = check_text(f"\n{broken}\n\n\\begin{{equation}} 1 + 1 = 3 \\end{{equation}}")
    assert list_lines(report)[-1] == (4, "refuted")
    assert "paper.tex:2: " in report.warnings[0]


def test_definitions_that_double_at_each_step_are_refused(check_text):
    definitions = "".join(f"$a_{{{index + 1}}} = a_{{{index}}} + a_{{{index}}}$, " for index in range(13))
    (link,) = check_text(definitions + r"\[ a_{13} > 0 \]")
    assert link.verdict == "skipped"
    assert "limit" in link.reason


def test_the_example_shows_the_errata():
    report = verify.check(EXAMPLE)
    errata = ["example-1", "definition-2", "band-8", "remark-1", "remark-3", "example-e", "example-f"]
    assert list(dict.fromkeys(link.label for link in report.failures)) == errata
    assert r"\max" in report.failures[0].suggestion
    assert report.counts["proved"] == 7
    assert pickle.loads(pickle.dumps(report.links)) == report.links
