import random
import re
import shutil
import subprocess

import pytest

from verify import parse
from verify.claims import Comparison, Section, step
from verify.outputs.latex import latex
from verify.outputs.latex.formulas import NAMED
from verify.outputs.latex.layout import AlignedRow, typeset_aligned, typeset_display, typeset_inline
from verify.outputs.latex.prose import typeset_prose

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
SPECIAL_CHARACTERS = r"""50% of a_b & #1 $x$ {y} \input{z} ~ ^^M <|> "q" [r] É α ≤ 中"""  # noqa: RUF001


@pytest.fixture
def compile_latex(tmp_path):
    """Run pdflatex twice, and assert that its log has no error or overflow."""

    def run_pdflatex(source):
        (tmp_path / "paper.tex").write_text(source, encoding="ascii")
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
        subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
        log = (tmp_path / "paper.log").read_text(encoding="latin-1")
        assert not re.findall(r"^(?:!|Overfull|Missing character|.*Rerun).*\n.*\n.*", log, re.MULTILINE)
        assert result.returncode == 0
        return tmp_path / "paper.pdf"

    return run_pdflatex


def build_article(*parts):
    preamble = r"\documentclass{article}\usepackage{amsmath,booktabs}\allowdisplaybreaks\raggedright"
    return "\n\n".join([preamble, r"\begin{document}", *parts, r"\end{document}"])


def test_formulas_in_titles_compile(compile_latex):
    tokens = [*"xyGF2()[]*+-/<=,' ", "<=", ">=", "!=", "==", "^2", "**3", "alpha", "gamma", "pi", "a1", "0.5"]
    tokens += ["exp(", "min(", "Ginv(", "Pr(", "\N{ARABIC-INDIC DIGIT TWO}"]
    generator = random.Random(0)
    titles = ["".join(generator.choices(tokens, k=generator.randint(2, 5))) for _ in range(3000)]
    compile_latex(build_article(*map(typeset_prose, ["0<=x<=y", "x^2*", *titles])))


@pytest.mark.slow
def test_the_papers_report(compile_latex):
    source = latex("document", families="location(normal)")
    compile_latex(source)
    assert not re.findall(r"\\frac\{1\}\{1\}|(?<![\d.^])1 \\cdot|- -|-\\alpha \+ 1", source)
    for expected in (
        r"\section{Errata}",
        "theorem-1b-printed",
        "lecture-hpd",
        "transcriptions",
        "got the verdict",
    ):
        assert expected in source
    assert source.index("claim:theorem-1b}") < source.index(r"\section{Errata}") < source.index(r"\appendix")
    assert not re.findall(r"(?:location|scale)\(\w|alpha\\_", source)
    assert source.count("No short argument") <= source.count(r"\begin{proof}") / 10


def test_a_users_report_with_special_characters(compile_latex):
    section = Section(SPECIAL_CHARACTERS, "7%")
    name = "a_very_long_name_" * 9
    terms = " + ".join(f"x{index}^2" for index in range(40))
    fixed = section.claim(
        "a_b",
        SPECIAL_CHARACTERS,
        "x^2 >= 0",
        steps=[step("x*x >= 0", SPECIAL_CHARACTERS * 3)],
        note="W" * 300,
    )
    section.claim("w" * 100, "M" * 200, f"{name} > 0", corrected_by=fixed, note=SPECIAL_CHARACTERS)
    section.claim("long", "Long", f"({terms})/(1 + {terms}) >= 0", given=f"{terms} > 0.{'123' * 80}")
    section.claim("empty", "Empty", "x > 0", given="1 < x < 0")
    section.computed("sum", SPECIAL_CHARACTERS, families=())(
        lambda *_: Comparison(1, "<", 0, {SPECIAL_CHARACTERS: SPECIAL_CHARACTERS})
    )
    source = latex("document", section, title=SPECIAL_CHARACTERS)
    pdf = compile_latex(source)
    assert "Marchand" not in source and "Not as expected" in source
    if shutil.which("pdftotext"):
        text = subprocess.run(["pdftotext", pdf, "-"], capture_output=True, check=True).stdout.decode()
        assert r"& #1 $x$ {y} \input{z}" in text and "50% of" in text


def test_every_form_fits_a_plain_article(compile_latex):
    families = [
        "location(laplace)",
        "location(gumbel)",
        "scale(gamma(2))",
        "student(2)",
        "normal_quantile(5, 1)",
    ]
    compile_latex(
        build_article(
            *(rf"\[{latex(name)}\]" for name in NAMED if name != "definition2-upper"),
            *(
                latex("bounds", family, spending=s)
                for family in families
                for s in ("equal-tails", "band-lower")
            ),
            latex("intervals", "student(4)", [-1e9, 2], alpha=0.05),
            latex(
                "coverage", "location(normal)", alpha=0.1, spending=["equal-tails", "posterior-equal-tails"]
            ),
            *(
                latex("proof", id)
                for id in ("theorem-1b", "corollary-1-second-display", "equation-8-printed")
            ),
            latex("claim", "definition-2"),
        )
    )


def test_random_formulas_never_overflow(compile_latex):
    generator = random.Random(1)
    templates = [
        "{} + {}",
        "{} - {}",
        "({})*({})",
        "({})/({})",
        "({})^({})",
        "max({}, {})",
        "G({})",
        "sqrt({})",
    ]
    templates += ["exp({})", "abs({})", "Ginv({})", "log({})", "({} if {} < W else 2)"]

    def generate_formula(depth):
        if not depth:
            return generator.choice(["alpha", "W", "M1", "omega", "x_max", "rate", "Delta0", "m", "f", "y0"])
        return generator.choice(templates).format(
            generate_formula(depth - 1), generate_formula(generator.randrange(depth))
        )

    statements = [
        parse(f"{generate_formula(generator.randrange(6))} <= {generate_formula(generator.randrange(2, 7))}")
        for _ in range(60)
    ]
    statements[:2] = parse("G(" * 35 + "x" + ")" * 35 + " > 0"), parse("x^" * 35 + "x > 0")
    chains = [
        [AlignedRow(each, "by the signs of the factors") for each in statements[i : i + 3]]
        for i in range(0, 60, 3)
    ]
    compile_latex(
        build_article(
            *map(typeset_display, statements), *map(typeset_inline, statements), *map(typeset_aligned, chains)
        )
    )
