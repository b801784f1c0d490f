"""A proof as numbered lines, each with its reason."""

from collections.abc import Callable, Sequence

from verify.claims.certificates.argument import Line
from verify.claims.certificates.explanation import LEADS, explain_proof, format_justification
from verify.claims.kernel.outcome import Outcome
from verify.claims.records import Claim
from verify.outputs.latex.layout import join_with_and, typeset_inline
from verify.outputs.latex.prose import typeset_prose

type ReferenceFormatter = Callable[[Claim], str]

_INDENT = 1.2  # ems for each enclosing assumption
_LABEL_WIDTH = 2.2


def typeset_proof_environment(outcome: Outcome, width: float, format_reference: ReferenceFormatter) -> str:
    """Typeset the proof of an outcome that holds, and say so if the solver alone decided a line."""
    explanation = explain_proof(outcome)
    parts = [r"\begin{proof}", typeset_lines(explanation.lines, width, format_reference)]
    if explanation.needs_solver:
        sources = [format_reference(lemma.claim) for lemma in outcome.lemmas]
        sources.append(
            "the facts about $G$ and the elementary functions" if outcome.facts else "real algebra"
        )
        parts.append(f"No short argument was found. The SMT solver z3 used {join_with_and(sources)}.")
    return "\n".join([*parts, r"\end{proof}"])


def typeset_lines(lines: Sequence[Line], width: float, format_reference: ReferenceFormatter) -> str:
    if len(lines) == 1:
        return _typeset_line(lines[0], width, format_reference)
    paragraphs = [r"\leavevmode\par\nobreak{\raggedright\lineskiplimit=3pt\lineskip=4pt"]
    for number, line in enumerate(lines, 1):
        indent = _LABEL_WIDTH + _INDENT * line.depth
        label = rf"\noindent\hangindent={indent + 1:.1f}em\makebox[{indent:.1f}em][l]{{{number}.}}"
        paragraphs.append(rf"{label}{_typeset_line(line, width - indent - 1, format_reference)}\par")
    return "\n".join([*paragraphs, "}"])


def _typeset_line(line: Line, width: float, format_reference: ReferenceFormatter) -> str:
    lead = LEADS[line.kind]
    statement = "" if line.statement is None else typeset_inline(line.statement, width, is_tall=True)
    separator = ": " if line.kind == "contradiction" and statement else " "
    justification = format_justification(
        line, lambda node: typeset_inline(node, width), _typeset_words, format_reference
    )
    text = separator.join(filter(None, (lead, statement)))
    return rf"{text} \quad ({justification})." if justification else f"{text}."


def _typeset_words(text: str) -> str:
    """Typeset prose and keep the spaces around it."""
    return text.replace(text.strip(), typeset_prose(text), 1)
