import re
from fractions import Fraction

import pytest
import sympy

import verify
from verify.outputs.latex import latex
from verify.outputs.latex.prose import typeset_prose


def extract_cells(table):
    body = table.split(r"\midrule")[1].split(r"\bottomrule")[0]
    return [re.findall(r"\$(.*?)\$", row) for row in body.strip().splitlines()]


def test_named_formulas_are_in_the_papers_notation():
    assert (
        latex("upper") == r"u(x) = a_1(x) + a_2(x)\,G^{-1}\bigl(1 - \alpha(x)\bigl(1 - G(-t(x))\bigr)\bigr)"
    )
    assert latex("Equal_Tails") == latex("formula", "equal-tails")
    assert latex(verify.formulas.bound) == latex("bound") == r"\frac{1 - \alpha}{1 + \alpha}"


def test_intervals_are_rounded_outward():
    table = latex("intervals", "location(normal)", [0, 3], alpha=0.05, digits=4)
    # The ends are 1.959964, and 1.050881 and 4.949119 by SciPy's norm.ppf.
    assert extract_cells(table) == [["0.05", "0", "1", "0", "1.960"], ["0.05", "3", "1", "1.050", "4.950"]]


def test_a_table_says_what_is_not_certified():
    assert "not certified" in latex("intervals", "location(density(exp(-x^2) * digamma(2)))", 1, alpha=0.1)
    assert r"\infty" in latex("intervals", "location(normal)", 1, alpha=0.1, spending="0")


def test_minimum_coverage_is_enclosed():
    table = latex("coverage", "location(normal)", alpha=0.05, spending="band-lower", digits=5)
    low, high = map(Fraction, re.findall(r"[\d.]+", extract_cells(table)[1][2]))
    assert low < Fraction(19, 21) < high == low + Fraction(1, 10**5)  # band-lower attains the bound
    assert latex(verify.minimum_table("location(normal)", 0.05, "band-lower"), digits=5) == table


def test_a_proof_has_a_reason_on_each_line():
    assert r"= \frac{\alpha^2}{1 + \alpha} > 0" in latex(
        "proof", "1/(1 + alpha) > 1 - alpha", given="alpha > 0"
    )
    source = latex("proof", "lemma-2-order")
    assert r"\begin{theorem}\label{claim:lemma-2-order}" in source and "$G$ is nondecreasing" in source
    lines = [line for line in source.splitlines() if r"\makebox" in line]
    assert len(lines) > 5 and all(r"\quad (" in line for line in lines)


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("location(normal)", "the normal location model"),
        ("scale(gamma(2.5))", "the gamma scale model with shape 2.5"),
        ("location(beta(2, 5))", "the beta location model with $a =$ 2 and $b =$ 5"),
        ("student(5)", "Student's model with 5 degrees of freedom"),
    ],
)
def test_families_are_named_in_words(family, expected):
    assert f"For {expected} and" in latex("bounds", family)


def test_hpd_bounds_of_a_symmetric_pivot_are_those_of_equal_tails():
    assert latex("bounds", "student(5)", spending="hpd").replace("hpd", "equal-tails") == latex(
        "bounds", "student(5)"
    )


def test_a_refutation_gives_its_witness():
    parts = latex(verify.prove("0 <= x^2 < 1 - x + x^2", given="x > 0"))
    assert r"\emph{Refuted.}" in parts and "Its part $x^2 < 1 - x + x^2$ is false at $x =$" in parts


def test_claims_and_results():
    assert r"C \ge \frac{1 - \alpha}{1 + \alpha}" in latex("claim", "theorem-1b")
    assert latex(verify.interval("location(normal)", 0, alpha=0.05, digits=3)) == r"[0,\ 1.96]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a bound on tau, as in (8)", r"a bound on $\tau$, as in (8)"),
        ("Example G: 1 - 3 alpha / 2 holds", r"Example G: $1 - 3 \alpha / 2$ holds"),
        ("the beta(1, 2) law -- see A-G", "the beta(1, 2) law -{}- see A-G"),
        (r"x_1 & $y$ #2 {z} \relax", r"x\_1 \& \$y\$ \#2 \{z\} \textbackslash{}relax"),
        ("0<=x<=y", r"$0\le x\le y$"),
        ("x12!=y", r"$x_{12}\ne y$"),
        ("two\nlines\x1b", "two lines "),
    ],
)
def test_prose(text, expected):
    assert typeset_prose(text) == expected


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["band-lowr"], {}, "did you mean 'band-lower'"),
        (["1 +"], {}, "Column 4"),
        ([object()], {}, "give a formula"),
        (["bounds"], {}, "it takes family"),
        (["bounds", "location(gumbel)"], {"spending": "hpd"}, "only for a symmetric pivot"),
        (["claim", "theorem-1c"], {}, "Unknown claim"),
        (["proof", "theorem-1b", "x > 0"], {}, "its own hypotheses"),
        (["intervals", "student(3)", range(2000)], {"alpha": 0.1}, "1,000 rows"),
        (["intervals", "student(3)", 1], {"alpha": 0.1, "digits": 51}, "from 1 to 50"),
        ([sympy.S.One], {"alpha": 1}, "unexpected keyword"),
    ],
)
def test_bad_input(arguments, options, cause):
    with pytest.raises(verify.InputError, match=cause):
        latex(*arguments, **options)
