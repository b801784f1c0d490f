"""A complete report of claims, which two runs of pdflatex compile."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from verify.claims.certificates.argument import Line
from verify.claims.kernel.outcome import Outcome
from verify.claims.language import Pr, equal, get_variables, resolve_definitions
from verify.claims.records import Claim
from verify.claims.runner import CheckReport
from verify.mathematics.nodes import G, Ginv
from verify.outputs.latex import claims
from verify.outputs.latex.layout import AlignedRow, join_with_and, typeset_aligned
from verify.outputs.latex.names import describe_family
from verify.outputs.latex.outline import build_outline
from verify.outputs.latex.proofs import typeset_lines, typeset_proof_environment
from verify.outputs.latex.prose import typeset_prose
from verify.outputs.latex.tables import typeset_tabular
from verify.verdict import Verdict

WIDTH = 45.0  # ems: A4 less its margins is 455 points
PREAMBLE = r"""\documentclass[10pt,a4paper]{article}
\usepackage{amsmath,amsthm,booktabs}
\usepackage[margin=2.5cm]{geometry}
\allowdisplaybreaks
\raggedright
\raggedbottom
\setlength{\parskip}{3pt}
\newtheoremstyle{claim}{14pt}{3pt}{}{}{\bfseries}{.}{.5em}{}
\theoremstyle{claim}
\newtheorem{claim}{Claim}
\newtheorem{erratum}{Erratum}"""
PAPER_TITLE = "Credible sets on restricted parameter spaces: what holds, and why"
_SOURCES = r"""This report checks \'E.~Marchand and W.~E.~Strawderman, ``On Bayesian credible sets, restricted
parameter spaces and frequentist coverage'', \emph{Electronic Journal of Statistics} 7 (2013) 1419--1431, and
E.~F.~Lock's lecture ``Interval Estimation'' (2021). Numbers in round brackets are the paper's equations.
The pivot $Z = (\tau - a_1)/a_2$ has the continuous cdf $G$, and $s$ stands for the spending $\alpha(x)$.
The interval is $[l, u]$, and $C$ is its coverage. Names such as ``Theorem 1(b)'' are the sources' own;
the claims and errata of this report have separate numbers."""
_ERRATA = """``As printed'' means as in text transcriptions of the sources, which were not compared with the
published files. The paper's main idea holds, and each slip has a correction that this report establishes."""
_CDF_FACTS = r"""Unless a model is named, $G$ is any continuous cdf, and $G^{-1}(w)$ for $0 < w < 1$ is the
least $x$ with $w \le G(x)$. So $G(G^{-1}(w)) = w$. In a claim about probabilities, $Z$ has the cdf $G$, so
that $G(Z)$ is uniform, and a statement about random quantities holds almost surely.

Proofs have numbered lines, and each gives its reason in brackets. A line such as $b - a = x\,y \ge 0$ is
an identity, whose right side has its sign from the sources that it names."""
_MEANINGS = {
    Verdict.PROVED: "Holds for all values that the hypotheses allow, and for every $G$ unless one is named.",
    Verdict.CERTIFIED: "Holds by rigorous ball arithmetic, at stated points or over a stated range.",
    Verdict.CHECKED: "Agrees to many digits at sampled points. This is evidence, and not a proof.",
    Verdict.REFUTED: "False or undefined at a witness, which was evaluated exactly or in balls.",
    Verdict.VACUOUS: "The hypotheses contradict each other.",
    Verdict.UNDECIDED: "None of these was reached within the budget.",
}
_SHARED_BY = 3  # claims that must use a definition for it to be given once


def typeset_report_document(report: CheckReport, title: str, about_paper: bool = False) -> str:
    parts = [
        PREAMBLE,
        r"\begin{document}",
        *_DocumentWriter(report, about_paper).write_body(title),
        r"\end{document}",
    ]
    return "\n\n".join(filter(None, parts))


class _DocumentWriter:
    def __init__(self, report: CheckReport, about_paper: bool) -> None:
        self.report = report
        self.about_paper = about_paper
        self.outcomes = {outcome.id: outcome for outcome in report}
        self.shared = _find_shared_notation(report)

    def write_body(self, title: str) -> Iterator[str]:
        outline = build_outline(self.report)
        yield rf"\begin{{center}}\LARGE {typeset_prose(title)}\end{{center}}"
        if self.about_paper:
            yield _SOURCES
        yield from self.write_summary()
        yield r"\tableofcontents\clearpage"  # so that the second run moves no page
        yield from self.write_notation()
        if outline.main:
            yield r"\section{Main results}"
            yield from map(self.write_entry, outline.main)
        if outline.errata:
            yield r"\section{Errata}" + "\n" + (_ERRATA if self.about_paper and self.report else "")
            yield from map(self.write_entry, outline.errata)
        yield from self.write_groups("Further results", outline.further)
        if outline.routine:
            yield r"\appendix"
        yield from self.write_groups("Routine lemmas", outline.routine)

    def write_notation(self) -> Iterator[str]:
        uses_cdf = any(
            outcome.claim.contains_function(G, Ginv, Pr) for outcome in self.report if outcome.steps
        )
        if uses_cdf or self.shared:
            yield r"\section{Notation}"
        if uses_cdf:
            yield _CDF_FACTS
        if self.shared:
            rows = [
                AlignedRow(equal(name, self.shared[name]))
                for name in resolve_definitions(self.shared.items())
            ]
            yield f"Unless a claim says otherwise,\n{typeset_aligned(rows, WIDTH, chained=False)}"

    def write_groups(self, heading: str, outcomes: Sequence[Outcome]) -> Iterator[str]:
        if outcomes:
            yield rf"\section{{{heading}}}"
        for name, group in groupby(outcomes, lambda outcome: outcome.claim.section_title):
            yield rf"\subsection{{{typeset_prose(name)}}}"
            yield from map(self.write_entry, group)

    def write_summary(self) -> Iterator[str]:
        counts = Counter(outcome.verdict for outcome in self.report)
        rows = [[rf"\textsc{{{v}}}", str(counts[v]), _MEANINGS[v]] for v in Verdict if counts[v]]
        yield r"\section*{Verdicts}"
        yield typeset_tabular(r"lrp{0.72\linewidth}", ["Verdict", "Claims", "Meaning"], rows)
        if failures := [self.format_reference(outcome.id) for outcome in self.report.failures]:
            yield rf"\textbf{{Not as expected: {join_with_and(failures)}.}}"
        else:
            yield (
                "Every claim got the verdict that was expected of it."
                + (" An erratum is expected to be refuted." if self.report.errata else "")
            )

    def write_entry(self, outcome: Outcome) -> str:
        claim = outcome.claim
        parts = [
            claims.typeset_environment(
                "erratum" if claim.corrected_by else "claim", claim, WIDTH, self.shared
            ),
            *self.write_justification(outcome),
            claim.note and rf"\par\emph{{Note.}} {typeset_prose(claim.note)}",
            claim.corrected_by and f"The correction is {self.format_reference(claim.corrected_by)}.",
            not outcome.as_expected and rf"\par\textbf{{It was expected to be {outcome.expected}.}}",
            rf"\par{{\footnotesize {claims.typeset_id(claim.id)}: \textsc{{{outcome.verdict}}}.",
            rf"{self.write_numeric_checks(outcome)}\par}}",
        ]
        return "\n".join(part for part in parts if part)

    def format_reference(self, id: str) -> str:
        if id not in self.outcomes:
            return claims.typeset_id(id)
        kind = "Erratum" if self.outcomes[id].claim.corrected_by else "Claim"
        return rf"{kind}~\ref{{{claims.format_label(id)}}}"

    def write_justification(self, outcome: Outcome) -> Iterator[str]:
        def format_lemma(lemma: Claim) -> str:
            return self.format_reference(lemma.id)

        if outcome.verdict.holds and outcome.steps and outcome.verdict is not Verdict.CHECKED:
            yield typeset_proof_environment(outcome, WIDTH, format_lemma)
            return
        yield claims.typeset_evidence(outcome, WIDTH)
        if outcome.verdict.holds and outcome.lemmas:
            yield f"It rests on {join_with_and(format_lemma(lemma.claim) for lemma in outcome.lemmas)}."
        if outcome.verdict is Verdict.REFUTED and outcome.claim.example and outcome.claim.example.steps:
            lines = [Line("conclusion", 0, *step) for step in outcome.claim.example.steps]
            yield f"There, {typeset_lines(lines, WIDTH, format_lemma)}"

    def write_numeric_checks(self, outcome: Outcome) -> str:
        if not outcome.points or not outcome.verdict.holds:
            return ""
        families = [describe_family(each.family) for each in outcome.families if each.family]
        subject = join_with_and(families) if 0 < len(families) < 4 else f"{len(families)} families"
        where = f" for {subject}" if families else ""
        count = f"{outcome.points:,} comparison" + ("s" if outcome.points > 1 else "")
        return f"{'This takes' if outcome.claim.computed else 'It also passes'} {count}{where}."


def _find_shared_notation(report: CheckReport) -> claims.Notation:
    """The definitions that most claims which mention their symbols agree on."""
    statements = [outcome.claim for outcome in report if not outcome.claim.computed]
    meanings = Counter(*claim.definitions for claim in statements)
    mentions = Counter(*get_variables(*claims.get_displayed_expressions(claim)) for claim in statements)
    return {
        name: value
        for (name, value), count in meanings.items()
        if count >= _SHARED_BY and 2 * count > mentions[name]
    }
