"""LaTeX display of claims and outcomes. It is registered from here so that the kernel imports no LaTeX."""

from textwrap import wrap

from verify.claims.kernel.outcome import Outcome
from verify.claims.records import Claim, format_record_latex
lazy from verify.claims.certificates.argument import Line
lazy from verify.claims.certificates.explanation import LEADS, explain_proof, format_justification
lazy from verify.mathematics.latex.escaping import escape_in_math
lazy from verify.mathematics.latex.notebook import format_notebook_latex, format_statement_rows
lazy from verify.mathematics.latex.printer import typeset_expression

_LINE_WIDTH = 90


@format_record_latex.register
def _format_claim(claim: Claim) -> str:
    rows = format_statement_rows(claim.statement, claim.hypotheses, claim.definitions)
    return format_notebook_latex(escape_in_math(claim.title), *rows)


@format_record_latex.register
def _format_outcome(outcome: Outcome) -> str:
    claim = outcome.claim
    rows = format_statement_rows(claim.statement, claim.hypotheses, claim.definitions)
    verdict_lines = wrap(f"{outcome.verdict}: {outcome.reason}", _LINE_WIDTH)
    steps = [_format_line(*each) for each in enumerate(explain_proof(outcome).lines, 1)]
    return format_notebook_latex(
        *(rows or [escape_in_math(claim.title)]), *map(escape_in_math, verdict_lines), *steps
    )


def _format_line(number: int, line: Line) -> str:
    parts = [escape_in_math(f"{number}. "), r"\quad " * line.depth]
    if LEADS[line.kind]:
        parts.append(escape_in_math(f"{LEADS[line.kind]} "))
    if line.statement is not None:
        parts.append(typeset_expression(line.statement))
    justification = format_justification(
        line, typeset_expression, escape_in_math, lambda lemma: escape_in_math(lemma.id)
    )
    return "".join(parts) + (rf" \quad ({justification})" if justification else "")
