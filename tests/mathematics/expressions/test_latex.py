"""The LaTeX parser against the text parser."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import verify
from verify import InputError
from verify.claims.kernel.exact import PointEvaluator, UndefinedTermError
from verify.errors import UndecidedError
from verify.mathematics.expressions.notations import parse

SPELLINGS = [
    (r"2\alpha x y", "2*alpha*x*y"),
    (r"\alpha(1-\alpha)", "alpha*(1-alpha)"),
    (r"\frac12 + \tfrac{a}{b} + \dfrac ab + {a \over b}", "1/2 + a/b + a/b + a/b"),
    (r"\frac{x}{x}", "x/x"),
    (r"\left( a + \bigl[ b \bigr] \right) \cdot \Big\{ c - 1 \Big\}", "(a + b)*(c - 1)"),
    (r"$|x| + \lvert y\rvert + \left| z \right| + \abs{w}$", "abs(x) + abs(y) + abs(z) + abs(w)"),
    (r"$||x| - |y|| + |a||b|$", "abs(abs(x) - abs(y)) + abs(a)*abs(b)"),
    (
        r"y_0 + x_i + x_{\mathrm{max}} + \hat\beta_1 + \widehat{\beta_1}",
        "y0 + x_i + x_max + hat_beta1 + hat_beta1",
    ),
    (r"\sigma^2_1 + \sigma_1^2 + {\sigma_1}^2 + x^*", "sigma1^2 + sigma1^2 + sigma1^2 + x_star"),
    (r"G^{-1}\!\left(\frac{\alpha}{1+\alpha}\right) + G(-t)", "Ginv(alpha/(1+alpha)) + G(-t)"),
    (r"\sin^2 x + \cos(x)^2 + \sin 2x + \sin x \cos x", "sin(x)^2 + cos(x)^2 + sin(2*x) + sin(x)*cos(x)"),
    (r"\log x^2 + \ln \frac{a}{b} + \log_2 x", "log(x^2) + log(a/b) + log(x)/log(2)"),
    (
        r"e^{-x^2/2} + \mathrm{e}^x + \exp[-bx] + \mathrm{exp}\{x\}",
        "exp(-(x^2/2)) + exp(x) + exp(-(b*x)) + exp(x)",
    ),
    (r"\sqrt{2\pi} + \sqrt[3]{x} + \sqrt x", "sqrt(2*pi) + x^(1/3) + sqrt(x)"),
    (r"\min\{a, b\} + \max\left(0, x\right) + (x)^+", "min(a, b) + max(0, x) + max(x, 0)"),
    (r"\Gamma(a) \gamma \Phi^{-1}(p) \phi(x)", "gamma(a)*gamma*Phiinv(p)*phi(x)"),
    (r"\frac{d}{dx} x^2 + \frac{\mathrm{d} e^x}{\mathrm{d}x}", "diff(x^2, x) + diff(exp(x), x)"),
    (r"\frac{\partial^2}{\partial x^2} (x y)", "diff(diff(x*y, x), x)"),
    (r"\Phi'(x)", "diff(Phi(x), x)"),
    (r"2\int_0^\infty t + 1 \,\mathrm{d}t + 1", "2*integrate(t + 1, (t, 0, oo)) + 1"),
    (r"\int_1^x \frac{dt}{t}", "integrate(1/t, (t, 1, x))"),
    (r"\lim_{n\to\infty} \frac{1}{n} + 1", "limit(1/n, n, oo) + 1"),
    (r"2t \Big|_{t=a}^{b} + 1", "(2*b - 2*a) + 1"),
    (r"\left[ t^2 \right]_{t=a}^{b}", "b^2 - a^2"),
    (r"\begin{cases} x, & \text{if } x > 0, \\ 0 & \text{otherwise}. \end{cases}", "x if x > 0 else 0"),
    (r"\left\{\begin{array}{ll} 1 & x \ge 0 \\ 0 & \mbox{else} \end{array}\right.", "1 if x >= 0 else 0"),
    (r"0 < \alpha \leqslant 1 \; .", "0 < alpha <= 1"),
    (r"x \in (0, 1]", "0 < x <= 1"),
    (r"a, b \geq 0", "a >= 0 and b >= 0"),
    (r"$0 < a, b < 1$", "0 < a < 1 and 0 < b < 1"),
    (r"x \neq 0 \text{ or } y \not= 1", "x != 0 or y != 1"),
    (r"G \text{ is symmetric}", "symmetric(G)"),
    (r"x > 1 \implies x > 0", "not x > 1 or x > 0"),
    (r"1{,}000 + 2\,500 + 0.25", "3500.25"),
    (r"\underbrace{a + b}_{c} \overset{(1)}{=} \boxed{b + a}", "a + b == b + a"),
    ("$α ≤ μ$", "alpha <= mu"),  # noqa: RUF001
]


@pytest.mark.parametrize(("latex", "text"), SPELLINGS)
def test_latex_gives_the_tree_of_the_text_notation(latex, text):
    assert parse(latex) == parse(text)


@pytest.mark.parametrize(
    ("latex", "reason"),
    [
        (r"$1/2x$", "slash"),
        (r"\log x y", "extent"),
        (r"\log(x)^2", "extent"),
        (r"\sin x / x", "extent"),
        (r"2\frac12", "mixed number"),
        (r"$|x - 2|y| - 1|$", "two ways"),
        (r"$f(x)$", "not a defined function"),
        (r"\mathrm{E}[X]", "not interpreted"),
        (r"\sum_i x_i", "not interpreted"),
        (r"A^\top B", "matrices"),
        (r"\frac{dy}{dx}", "may depend on x"),
        (r"\frac{d}{dx} x \cdot x", "extent"),
        (r"x \approx 1", "approx"),
        (r"x \pm 1", "pm"),
        (r"n \in \mathbb{N}", "integers"),
        (r"\frac{a}{b", "unbalanced"),
        (r"\unknown{x}", "unknown"),
        ("{" * 100 + "x" + "}" * 100 + r"\cdot" + "(" * 100 + "x" + ")" * 100, "nesting"),
        (r"\sin" * 500 + " x", "nesting"),
    ],
)
def test_ambiguous_latex_is_refused_with_the_reason(latex, reason):
    with pytest.raises(InputError, match=reason):
        parse(latex)


def test_prove_reads_latex_beside_text():
    statement = r"\frac{1-\alpha}{1+\alpha} < 1 - \frac{3\alpha}{2}"
    assert verify.prove(statement, given=r"\alpha \in (0, \tfrac13)").verdict == "proved"
    assert verify.prove(statement, given="0 < alpha < 1").verdict == "refuted"


@pytest.mark.parametrize("name", ["y0", "y_0"])
def test_a_subscript_matches_either_text_spelling(name):
    assert verify.prove(r"\sqrt{y_0^2} = y_0", given=f"{name} > 0").verdict == "proved"


NAMES = ("x", "y", "alpha", "y0", "x_1", "rate", "d", "g", "phi", "E")
FUNCTIONS = (
    "abs",
    "sqrt",
    "exp",
    "log",
    "sin",
    "atan",
    "tanh",
    "Phi",
    "phi",
    "erf",
    "gamma",
    "loggamma",
    "digamma",
)


def extend_expressions(inner):
    templates = [
        "({} + {})",
        "({} - {})",
        "({} * {})",
        "({} / {})",
        "({})**({})",
        "min({}, {})",
        "max({}, {})",
    ]
    return st.one_of(
        st.builds(str.format, st.sampled_from([*templates, "({0} if {1} < x else 2)"]), inner, inner),
        st.builds("{}({})".format, st.sampled_from(FUNCTIONS), inner),
        st.builds(
            "({})**({})".format, inner, st.sampled_from(["2", "-1", "-2", "1/2", "-1/2", "1/3", "0", "1"])
        ),
        st.builds("(-{})".format, inner),
    )


EXPRESSIONS = st.recursive(
    st.sampled_from([*NAMES, "0", "1", "2", "12", "0.25", "(1/3)", "1e-9", "pi", "e"]),
    extend_expressions,
    max_leaves=6,
)


@pytest.mark.parametrize(
    "text",
    [
        "g*(x + 1)",
        "phi*(x + 1)",
        "d/(d*x)",
        "x_max**rate",
        "diff(x**2, x, 2)",
        "integrate(x + 1, (x, 0, oo))",
    ],
)
def test_written_latex_parses_back_to_the_same_tree(text):
    assert parse(f"${verify.latex(text)}$") == parse(text)


def evaluate_exactly(expression, values):
    """Return the value to 12 digits, or "undefined"."""
    point = PointEvaluator({sympy.Symbol(name, real=True): value for name, value in values.items()})
    try:
        return point.format_digits(point.evaluate_term(expression), 12)
    except UndefinedTermError:
        return "undefined"


@settings(max_examples=150)
@given(EXPRESSIONS, st.lists(st.sampled_from(["0", "1", "-1", "2", "1/2", "-3/2"]), min_size=10, max_size=10))
def test_written_latex_parses_back_with_the_same_value_and_domain(text, numbers):
    values = dict(zip(NAMES, map(sympy.Rational, numbers), strict=True))
    try:
        original = parse(text)
        expected = evaluate_exactly(original, values)
    except InputError, UndecidedError:
        return  # past a size limit
    latex = str(verify.latex(text))
    assert evaluate_exactly(parse(f"${latex}$"), values) == expected, latex
