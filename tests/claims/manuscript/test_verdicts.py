"""Short manuscripts, each with the verdicts of its links in order."""

import pytest

LEMMA = r"\begin{lemma}\label{a} Let $x > 2$. \[ x^2 > 2x \] \end{lemma}"

DISPLAYS = [
    (r"\begin{equation} (a+b)^2 = a^2 + b^2 \end{equation}", "refuted"),
    (r"\begin{eqnarray*} (a+b)^2 &=& a^2 + 2ab \\ && {} + b^2 \\ &\ge& 4ab \end{eqnarray*}", "proved proved"),
    (r"\begin{multline} (a+b)^2 \\ = a^2 + \\ + 2ab \\ - (-b^2) \end{multline}", "proved"),
    (r"\begin{gather} a(b+1) = ab+a \\ -a(b+1) = -ab+a \end{gather}", "proved refuted"),
    (r"\begin{align} 2(a+b) &= 2\left(a \right. \\[2pt] &\quad \left. + b\right) \end{align}", "proved"),
    (r"\begin{align} x+x &= 2x & y+y &= 3y \end{align}", "proved refuted"),
    (r"\begin{align} x+x &= 2x \\ \intertext{and so} &= 3x - x \end{align}", "proved proved"),
    (
        r"\begin{align} x^2 &\le x && \text{since } 0 \le x \le 1 \\ "
        r"&= 2x - x && (\text{by algebra}) \end{align}",
        "proved proved",
    ),
    (r"$$ x^2 \ge x, \qquad x \ge 1. $$ $$ y^2 \ge y \quad (y \ge 1) $$", "proved proved"),
    (r"\[ x^2 \le x \quad \text{for all } x \in [0,1] \]", "proved"),
    (r"\begin{align} x^3 &\le x^2 \\ &\le x && \text{as } 0 \le x \le 1 \end{align}", "refuted proved"),
    (r"\[ x^2 < 1 \quad -1 < x < 1 \]", "proved"),
    (r"\[ x + x = 2x \quad\text{and}\quad x \cdot x = 2x \]", "proved refuted"),
    ("\\[ x + x = 2x % = 3x\n \\] % \\[ 1 = 2 \\]", "proved"),
    (r"\begin{verbatim} \[ 1 = 2 \] \end{verbatim} \iffalse \[ 1 = 2 \] \fi \verb|%| \[ 1 = 1 \]", "proved"),
    (r"\[ \frac{a}{b = 1 \] \[ 1 + 1 = 3 \]", "skipped refuted"),
    (r"\[ x \approx 1 = \foo = 2 = 3 \]", "skipped skipped skipped refuted"),
]
MACROS = [
    (r"\newcommand{\sq}[2][2]{(#2)^{#1}} \[ \sq{a+1} = \sq[1]{a^2+2a+1} \]", "proved"),
    (r"\def\be{\begin{equation}} \def\ee{\end{equation}} \def\h#1#2{#1/#2} \be \h xx = 2 \ee", "refuted"),
    (r"\DeclareMathOperator{\V}{Var} \[ \V(X) + \V(X) = 2\V(X) = \V(2X) \]", "proved skipped"),
    (r"\let\old\alpha \renewcommand{\alpha}{2\old} \[ \alpha = \old + \old \]", "proved"),
    (r"\def\c{1} {\def\c{2}} \[ \c + 0 = 1 \]", "proved"),
    (r"\DeclarePairedDelimiter\av{\lvert}{\rvert} \[ \av*{x} \ge x \]", "proved"),
    (r"\newcommand{\m}{\ifmmode 1\else 2\fi} \[ \m + 0 = 2 \]", "skipped"),
]
SCOPES = [
    (LEMMA + r"\begin{proof} \[ x^2 > 4 \] \end{proof} \[ x^2 > 4 \]", "proved proved refuted"),
    (
        LEMMA + r"\begin{lemma} y \end{lemma} \begin{proof}[Proof of \ref{a}] \[ x^2 > 4 \] \end{proof}",
        "proved proved",
    ),
    ("Assume $x > 2$. Then \\[ x^2 > 4. \\]\n\nNow \\[ x^2 > 4. \\]", "proved refuted"),
    (
        r"If $x > 0$, \[ |x| = x, \] and for $x < 0$, \[ |x| = -x, \] so \[ |x| = x. \]",
        "proved proved refuted",
    ),
    (r"We have \[ x^2 > x \] for all $x > 1$.", "proved"),
    (r"We have \[ c x = x + x, \] where $c = 2$.", "proved"),
    (r"Let $a$ and $b$ be positive. Then \[ a + b > b - a \]", "proved"),
    (r"If $x > 1$, then $x^2 > 4$, so \[ x^2 > 3 \]", "skipped"),
    (r"We can write \[ (a+b)^2 = a^2 + b^2 \] When $x > 1$ we have \[ x^2 > 2x \]", "refuted refuted"),
    (r"For $x > 0$, the tail satisfies \[ e^{-x} < \frac{1}{1+3x} \]", "refuted"),
    (r"Suppose, as before, that we have $x > 2$. \[ x^2 > 4 \]", "proved"),
    (
        "We write $c = 2a$ for the sum and $k = 3a$. For $x > 0$, $f(x) = x + k$.\n\n\\[ f(c) = 5a \\]",
        "proved",
    ),
    ("Throughout, $x > 2$.\n\nThen \\[ x^2 > 4 \\]", "proved"),
    ("% verify: assume x > 2\n\\section{A} \\[ x^2 > 4 \\] \\section{B} \\[ x^2 > 4 \\]", "proved proved"),
    (
        "\\section{A}\n% verify: assume x > 2\n\\subsection{a} \\[ x^2 > 4 \\] \\section{B} \\[ x^2 > 4 \\]",
        "proved refuted",
    ),
    (
        "\\begin{remark}\n% verify: assume alpha > 2\n\\[ \\alpha^2 > 4 \\] \\end{remark}"
        "\\[ \\alpha^2 > 4 \\]",
        "proved refuted",
    ),
    ("% verify: assume x > 2, x < 1\n\\[ x^2 > 4 \\]", "vacuous"),
    ("% verify: skip\n\\[ 1 = 2 \\] \\[ 1 = 2 \\]", "skipped refuted"),
    ("% verify: let f(x) = 2x\n\\[ f(3) = 6 \\]", "proved"),
    (
        "\\section{A} \\[ G(0) = 1/2 \\] \\section{B}\n"
        "% verify: family location(logistic)\n\\[ G(0) < 0.6 \\]",
        "refuted proved",
    ),
]
DEFINITIONS = [
    (r"\[ c = a + b \] \[ c = b + a \] \[ c = a - b \]", "proved refuted"),
    (
        r"Let $c = 1$. \[ 2c = 2 \] Let $c = 2$. \[ 2c = 4 \] \[ c := 3 \] \[ 2c = 6 \]",
        "proved proved proved",
    ),
    (r"\section{A} $c = 2a$ \[ c = a + a \] \section{B} \[ c = 3a \] \[ c - a = 2a \]", "proved proved"),
    ("If $c = 2$, \\[ c + c = 4 \\]\n\nLet $c > 0$. \\[ c^2 \\le 4 \\]", "proved refuted"),
    (r"\[ f(x) = x^2 \] \[ f(a+b) - f(a-b) = 4ab \] \[ f(2) = 5 \]", "proved refuted"),
    (r"Let $f(x) = x^3$. \[ f'(x) = 3x^2 \] \[ f''(2) = 12 \] \[ f'(2y) = 6y^2 \]", "proved proved refuted"),
    (r"Let $F(x) = \int_0^1 x t \, dt$. \[ F(t) = t/2 \]", "proved"),
    (r"Let $y = x^2$. \[ \frac{dy}{dx} = 2x \]", "proved"),
    (r"Let $\mu = E[X]$. \[ (a - \mu)^2 = a^2 + 2a\mu + \mu^2 \]", "refuted"),
    (r"Take $h = 2$. \[ h^2 = 2h \] Now let $h > 0$. \[ h^2 = 2h \]", "proved refuted"),
    (r"Let $f(x) = x$. \[ f(1) = 1 \] Let $f$ be a function. \[ f(1) = 1 \]", "proved skipped"),
    (r"Let $g(x) = 2x$. \[ g(1) = 2 \]", "proved"),
]
REARRANGEMENTS = [
    (r"\begin{align} 2x + 1 &= 7 \\ 2x &= 6 \\ x &= 3 \end{align}", "skipped proved proved"),
    (r"\begin{align} 2x + 1 &= 7 \\ 2x &= 8 \\ x &= 4 \end{align}", "skipped refuted proved"),
    (r"\begin{align} a + b &< c \\ a &< c - b \\ -a &< b - c \end{align}", "skipped proved refuted"),
    (r"\[ ax + b = 0 \implies x = -\frac{b}{a} \]", "skipped conditional"),
    (r"\[ x + 1 = 3 \iff x^2 + 5 = 9 \iff (x-1)^2 = 1 \]", "skipped conditional conditional"),
    (r"\begin{align} x + y &= 3 \\ x - y &= 1 \end{align}", "skipped skipped"),
    (r"\begin{align} (a+b)^2 &= a^2 + ab + b^2 \\ (a-b)^2 &= a^2 - 2ab + b^2 \end{align}", "refuted proved"),
]
CONDITIONS = [
    (r"\[ \frac{d}{dx} \log(1 - x) = \frac{1}{x - 1} \]", "conditional"),
    (
        r"\[ \int_0^\infty e^{-ax} dx = \frac{1}{a} \] \[ \int_1^\infty \frac{dx}{x} = 1 \]",
        "conditional refuted",
    ),
    (r"\[ E[2X] + 1 = 1 + E(X + X) = 1 + E[3X] \]", "proved skipped"),
    (r"\[ \sum_i (x_i + 1)^2 = \sum_i (x_i^2 + 2x_i + 1) = \sum_j (x_i + 1)^2 \]", "proved skipped"),
    (r"For $x > 0$, \[ \sum_x |x| = \sum_x x \]", "skipped"),
    (r"Let $c = 1/a$. \[ c + c = 2c \] \[ a c = 1 \]", "proved conditional"),
    (
        r"\[ \frac{x^2}{x} = x \] \[ \sqrt{x^2} = x \] \[ \log(ab) = \log a + \log b \]",
        "conditional conditional conditional",
    ),
    (r"For $x > -1$, \[ \sqrt{x^2} = x \]", "refuted"),
    (r"\[ \frac{1}{x} + \frac{1}{y} = \frac{1}{x+y} \]", "refuted"),
]
# Each is true as its author means it, although it is false for some real values of its letters.
NEVER_REFUTED = [
    r"\[ \mathbb{E}[X + Y] = \mathbb{E}[X] + \mathbb{E}[Y] \]",
    r"\[ \sum_{i=1}^n w_i = 1 \]",
    r"\[ f(x + y) = f(x) f(y) \]",
    r"\[ K(x - y) = K(y - x) \]",
    r"Let $A$ and $B$ be matrices. \[ (A + B)^2 = A^2 + AB + BA + B^2 \] \[ AB - BA = 2AB \]",
    r"\[ x^2 - 3x + 2 = 0 \]",
    r"\[ p + q = 1 \] \[ p^2 + pq = p(1 + q - q) \]",
    r"The fixed points solve \[ x^2 = x + 1 \]",
    r"We reject if \[ x^2 > 4 \]",
    r"\[ x^2 = 1 \implies x = 1 \text{ or } x = -1 \]",
    r"\[ (a + b)^2 \ne a^2 + b^2 \]",
    r"\[ \sqrt{2} = 1.414, \qquad 1.96 \cdot 0.51 = 1.00 \]",
    r"\[ i^2 = -1 \]",
    r"For $n > 0$, \[ n^2 \ge n \]",
    r"For large $x$, \[ x^2 > 100 x + 1 \]",
    r"There is a constant $C > 0$ such that \[ 2x^2 \le C x^2 \]",
    r"\[ e^x = 1 + x + O(x^2) \]",
    r"\[ 1 + 2 + \dots + n = \frac{n(n+1)}{2} \]",
    r"\[ \sqrt{(1-p)^2} = 1 - p \]",
    r"Let $u = x^2$. Then \[ du = 2x\,dx \]",
    r"\[ 10 \cdot 100 = 1,000 \]",
    r"\[ 0 \le x \le 1 \]",
    r"\[ F(x) = \begin{cases} 1 & a \le x \le b \\ 0 & \text{else} \end{cases} \] \[ F(b) = 2F(a) - 1 \]",
    r"Let $\epsilon > 0$ and $x > 0$. Then \[ |x_n - x| < \epsilon/2 \]",
    r"Let $k$ be the largest integer such that $k \le y$. Then \[ y - k < 1 + 0 \cdot k \] ",
    r"Hence \[ 2 \le |1 - x| + |1 + x| < 1, \] a contradiction.",
    r"Let $0 < \pi < 1$. \[ \pi(1 - \pi) \ge 0 \]",
    r"\[ \lim_{x \to 0} x \log x = 0 \]",
    r"\[ f(x) = 2x, \quad 0 \le x \le 1 \] \[ f(x) = 0, \quad x > 1 \] \[ \int_{-\infty}^1 f(x)\,dx = 1 \]",
    r"\[ f(x) = x^2 \] The density of another law is \[ f(x) = e^{-x} \] \[ f(0) = 1 \]",
    r"\[ 2^4 \equiv 1 \pmod 5 \] \[ 7 = 2 \pmod 5 \]",
    r"\[ X + X \overset{d}{=} \sqrt{2} X \]",
]


@pytest.mark.parametrize(
    ("text", "expected"), [*DISPLAYS, *MACROS, *SCOPES, *DEFINITIONS, *REARRANGEMENTS, *CONDITIONS]
)
def test_verdicts(list_verdicts, text, expected):
    assert list_verdicts(text).replace("certified", "proved") == expected


@pytest.mark.parametrize("text", NEVER_REFUTED)
def test_unstated_context_is_not_an_error(check_text, text):
    report = check_text(text, timeout=1)
    assert report.links
    assert not report.failures


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\[ (a-b)^2 = a^2 + 2ab + b^2 \]", "(a - b)^2 = a^2 - 2ab + b^2"),
        (r"\[ (a+b)^2 = a^2 + 3ab + b^2 \]", "(a + b)^2 = a^2 + 2ab + b^2"),
        (r"\[ a + b + |a - b| = 2\min\{a, b\} \]", r"a + b + |a - b| = 2\max\{a,b\}"),
        (r"\[ a^2 + b^2 \le 2ab \]", r"a^2 + b^2 \ge 2ab"),
        (r"\[ (a+b)^3 = a^3 + b^3 \]", None),
    ],
)
def test_suggestions(check_text, text, expected):
    (link,) = check_text(text)
    assert (link.verdict, link.suggestion) == ("refuted", expected)


def test_a_conditional_link_names_only_what_it_needs(check_text):
    (link,) = check_text(r"\[ y \sqrt{x^2} = y x \]")
    assert link.added == ("x > 0",)
