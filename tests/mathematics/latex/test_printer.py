import math
import re

import pytest
import sympy
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st

from verify import InputError, parse
from verify.mathematics.latex.boxes import break_lines
from verify.mathematics.latex.printer import LatexPrinter, typeset_expression


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-alpha + 1", r"1 - \alpha"),
        ("1*x - -y + 0", "x + y"),
        ("x/1 * (1/1)", "x"),
        ("x/x", r"\frac{x}{x}"),
        ("-(a + b)", "-(a + b)"),
        ("a - (b - c)", "a - (b - c)"),
        ("(-x)^2 - x^2", "(-x)^2 - x^2"),
        ("(x^a)^b", "(x^a)^b"),
        ("2*3^x", r"2 \cdot 3^x"),
        ("0.05*x + 1/3", r"0.05x + \frac{1}{3}"),
        ("1.5e-30", r"1.5 \times 10^{-30}"),
        ("exp(-t/2)", "e^{-t/2}"),
        ("exp(e)", r"\exp(e)"),
        ("x^(a/(2*b))", "x^{a/(2b)}"),
        ("p/(2 - 2*p)", r"\frac{p}{2(1 - p)}"),
        ("a1*Ginv(gamma2)", r"a_1\,G^{-1}(\gamma_2)"),
        ("a_1 + lambda", r"\mathit{a}{\_}\mathit{1} + \lambda"),
        ("rate*time", r"\mathit{rate}\,\mathit{time}"),
        ("0 < x <= min(1, y)", r"0 < x \le \min\{1,\, y\}"),
        ("not x < 0 or y != 1", r"x < 0 \implies y \ne 1"),
        ("(x < 0 or y < 0) and z < 0", r"(x < 0 \mathrel{\text{ or }} y < 0) \mathrel{\text{ and }} z < 0"),
    ],
)
def test_conventional_notation(text, expected):
    assert typeset_expression(parse(text)) == expected


def test_sympy_expressions():
    x = sympy.Symbol("x")
    assert typeset_expression(1 - x) == "1 - x"
    assert typeset_expression(sympy.Float(0.25) * x - sympy.oo) == r"\frac{x}{4} - \infty"
    assert r"\text{otherwise}" in typeset_expression(sympy.Piecewise((x, x > 0), (0, True)))


VALUES = {"x": 0.7, "y": 1.9, "alpha": 0.3}
FUNCTIONS = {"sqrt": math.sqrt, "exp": math.exp, "abs": abs, "min": min, "pow": pow}


def evaluate_latex(tex):
    """The value of LaTeX by the usual conventions, with no help from the printer's code."""
    tex = re.sub(r"\\[bB]igg?[lr]|\\,|\\operatorname", "", tex).replace("{pow}", r"\pow ")
    for old, new in (
        (r"\lvert", r"\abs("),
        (r"\rvert", ")"),
        (r"\{", "("),
        (r"\}", ")"),
        ("{", "("),
        ("}", ")"),
    ):
        tex = tex.replace(old, new)
    tokens = [*re.findall(r"\\[a-z]+|(?<=\^)\d|[\d.]+|\S", tex), ""]

    def parse_sum():
        value = 0 if tokens[0] == "-" else parse_product()
        while tokens[0] in ("+", "-"):
            value += {"+": 1, "-": -1}[tokens.pop(0)] * parse_product()
        return value

    def parse_product():
        value = parse_power()
        while tokens[0] not in ("+", "-", ")", ",", ""):
            sign = tokens.pop(0) if tokens[0] in ("/", r"\cdot", r"\times") else ""
            value = value / parse_power() if sign == "/" else value * parse_power()
        return value

    def parse_power():
        base = parse_atom()
        return base ** parse_atom() if tokens[0] == "^" and tokens.pop(0) else base

    def parse_group():
        values = [parse_sum()]
        while tokens.pop(0) == ",":
            values.append(parse_sum())
        return values

    def parse_atom():
        name = tokens.pop(0).lstrip("\\")
        if name == "(":
            return parse_group()[0]
        if name == "frac":
            return parse_atom() / parse_atom()
        if name in FUNCTIONS:
            tokens.pop(0)
            return FUNCTIONS[name](*parse_group())
        return {**VALUES, "e": math.e}.get(name) or float(name)

    return parse_sum()


TEMPLATES = [
    "{} + {}",
    "{} - {}",
    "{}*{}",
    "{}/{}",
    "({})*({})",
    "({})/({})",
    "({}) - ({})",
    "-({})",
    "min({}, {})",
]
TEMPLATES += ["abs({})**({})", "({})**2", "({})**-1", "({})**-2", "exp({})", "sqrt(abs({}))", "2**({})"]
texts = st.recursive(
    st.sampled_from([*VALUES, "0", "1", "2", "4", "0.05", "(1/3)", "(-1)"]),
    lambda inner: st.builds(str.format, st.sampled_from(TEMPLATES), inner, inner),
    max_leaves=10,
)


@settings(max_examples=300)
@given(texts, st.sampled_from([math.inf, 4]), st.booleans(), st.booleans())
def test_latex_has_the_value_of_the_input(text, max_width, inline, evaluated):
    try:
        expected = eval(text, {**FUNCTIONS, **VALUES})
    except ArithmeticError:
        expected = math.inf
    assume(abs(expected) < 1e6)
    try:
        node = parse(text).doit() if evaluated else parse(text)
    except InputError as error:  # such as x**(2**20)
        assert "expansion exceeds the limit" in str(error)
        reject()
    assume(not node.has(sympy.zoo, sympy.nan, sympy.re, sympy.im))
    box = LatexPrinter(max_width=max_width, inline=inline).typeset_node(node)
    assume(r"\mathrm" not in box.tex and r"\mathit" not in box.tex)
    assert evaluate_latex(box.tex) == pytest.approx(expected, abs=1e-7)
    assert evaluate_latex(" ".join(line.tex for line in break_lines(box, 8))) == pytest.approx(
        expected, abs=1e-7
    )
    assert not re.search(r"\\frac\{1\}\{1\}|(?<![\d.^])1 \\cdot|[-+] ?-", box.tex)
