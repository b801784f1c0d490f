import pytest
from matplotlib.mathtext import MathTextParser

import verify
from verify.claims import Section


@pytest.mark.parametrize(
    ("compute_result", "expected"),
    [
        (lambda: verify.interval("location(normal)", 0, alpha=0.05, digits=3), r"[0,\ 1.96]"),
        (lambda: verify.interval("location(normal)", 0, alpha=0.05), r"[0,\ 1.95996398454]"),
        (lambda: verify.interval("location(normal)", 0, alpha=0.05, spending="0", digits=3), r"\infty)"),
        (lambda: verify.posterior("beta(0.5, 0.5)", alpha=0.1, digits=2), r"[0,\ 0.42] \cup [0.58,\ 1.0]"),
        (lambda: verify.posterior("normal", level=1), r"\emptyset"),
        (lambda: verify.coverage("location(normal)", 0, alpha=0.25, digits=3), "C(0) = 0.800"),
        (lambda: verify.minimum_coverage("location(normal)", alpha=0.05), r"\in [0.92738"),
    ],
)
def test_results(compute_result, expected):
    latex = compute_result()._repr_latex_()
    assert expected in latex
    MathTextParser("path").parse(latex.replace(r"\displaystyle", ""))


def test_arrays_stay_plain():
    assert verify.interval("location(normal)", [0, 1], alpha=0.05)._repr_latex_() is None


def test_claims_and_outcomes():
    claim = Section("S").claim("c", "50% of $x_1", "y > 0", given="x > 1", where={"y": "x - 1"})
    latex = claim._repr_latex_()
    assert r"\text{50}{\%}\text{ of }{\$}\text{x}{\_}\text{1}" in latex
    assert r"y > 0 \\ & \text{given}\quad x > 1 \\ & \text{where}\quad y = x - 1" in latex
    assert r"x^2 > x \\ & \text{refuted" in verify.prove("x^2 > x")._repr_latex_()
