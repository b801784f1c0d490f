"""A claim's statement, its proof and its verdict."""

from collections.abc import Mapping

import sympy

from verify.claims.kernel.outcome import Outcome
from verify.claims.language import equal, get_variables
from verify.claims.records import Claim, Witness
from verify.errors import InputError
from verify.mathematics.expressions.parser import parse
from verify.mathematics.latex import escaping
from verify.outputs.latex.layout import (
    WIDTH,
    join_with_and,
    typeset_display,
    typeset_inline,
)
from verify.outputs.latex.names import describe_family
from verify.outputs.latex.proofs import typeset_proof_environment
from verify.outputs.latex.prose import typeset_prose
from verify.verdict import Verdict

type Notation = Mapping[sympy.Symbol, sympy.Basic]

ANONYMOUS_ID = "statement"  # of a claim that `verify.prove` made
# For a manuscript that does not define these environments itself.
_DECLARE_THEOREM = r"\ifdefined\theorem\else\newtheorem{theorem}{Theorem}\fi"
_DECLARE_PROOF = r"\ifdefined\proof\else\newenvironment{proof}{\par\emph{Proof.} }{\par}\fi"


def get_displayed_expressions(claim: Claim) -> list[sympy.Basic]:
    parts = (claim.statement, *claim.hypotheses, *(value for _, value in claim.definitions))
    return [part for part in parts if isinstance(part, sympy.Basic)]


def typeset_statement(claim: Claim, width: float = WIDTH, shared: Notation | None = None) -> str:
    """Typeset the hypotheses and statement of `claim`, omitting the definitions in `shared`."""
    if not isinstance(claim.statement, sympy.Basic):
        return ""
    shared = shared or {}
    sentences = []
    own = [
        typeset_inline(equal(name, value), width)
        for name, value in claim.definitions
        if shared.get(name) != value
    ]
    free = [
        name
        for name in get_variables(*get_displayed_expressions(claim))
        if name in shared and name not in dict(claim.definitions)
    ]
    if claim.family is not None:
        sentences.append(f"Let $G$ be the cdf of the pivot in {describe_family(claim.family)}.")
    if not claim.computed and claim.is_probabilistic:
        others = [typeset_inline(name) for name in claim.random]
        sentences.append(
            "Let $Z$ have the cdf $G$" + (f", and let {join_with_and(others)} be random." if others else ".")
        )
    if own:
        sentences.append(f"Put {join_with_and(own)}.")
    if free and not claim.computed:
        predicate = "are variables" if free[1:] else "is a variable"
        sentences.append(f"Here {join_with_and(map(typeset_inline, free))} {predicate}.")
    if claim.hypotheses:
        assumed = [typeset_inline(each, width) for each in claim.hypotheses]
        logical = any(r"\implies" in each or r"\iff" in each or r"\text" in each for each in assumed)
        sentences.append(f"Assume {'; '.join(assumed) if logical else join_with_and(assumed)}. Then")
    return "\n".join([*sentences, typeset_display(claim.statement, width, ".")])


def typeset_evidence(outcome: Outcome, width: float = WIDTH) -> str:
    """Typeset the counterexample, or else the reason for the verdict."""
    if outcome.verdict is Verdict.REFUTED and outcome.witness:
        return _typeset_counterexample(outcome.witness, outcome.claim, width)
    reason = f"{outcome.reason[:1].upper()}{outcome.reason[1:]}."
    return typeset_prose(reason.replace(f", for {outcome.claim.family}", ""))


def _typeset_counterexample(witness: Witness, claim: Claim, width: float) -> str:
    values = [_typeset_assignment(name, value, width) for name, value in witness.values]
    locations = [f"at {join_with_and(values)}"] if values else []
    if witness.cdf:
        is_polyline = witness.cdf.startswith("piecewise linear")
        cdf = escaping.escape_text(witness.cdf) if is_polyline else f"from {describe_family(witness.cdf)}"
        locations.append(f"with $G$ {cdf}")
    whole = witness.part is None or witness.part == claim.statement or claim.computed
    subject = "It" if whole else f"Its part {typeset_inline(witness.part, width)}"
    sides = [_typeset_value(side, width) for side in witness.sides]
    ending = f": the left side is {sides[0]} and the right is {sides[1]}" if sides else ""
    return (
        f"{subject} is {'undefined' if witness.undefined else 'false'} {', '.join(locations)}".strip()
        + f"{ending}."
    )


def _typeset_assignment(name: str, value: str, width: float) -> str:
    return (
        f"${escaping.typeset_symbol(name)} =$ {_typeset_value(value, width)}"
        if len(name) < 20
        else typeset_prose(f"{name} = {value}")
    )


def _typeset_value(text: str, width: float) -> str:
    """A witness's value is text: an expression, a decimal whose last digits matter, or words."""
    if text.startswith("[") and " +/- " in text:
        return " $\\pm$ ".join(_typeset_value(part, width) for part in text.strip("[]").split(" +/- "))
    if len(text) < 40 and text.lstrip("-")[:1].isdigit() and not text.strip("0123456789.e+-/"):
        return f"${text if '/' in text else escaping.typeset_number(text)}$"
    try:
        return typeset_inline(parse(text), width)
    except InputError:
        return escaping.escape_text(text)


def format_label(id: str) -> str:
    return f"claim:{id}"  # an id has only letters, digits, '.', '_' and '-'


def typeset_environment(
    name: str, claim: Claim, width: float, shared: Notation | None = None, has_label: bool = True
) -> str:
    """Typeset `claim` in the amsthm environment `name`."""
    label = rf"\label{{{format_label(claim.id)}}}" if has_label else ""
    title = typeset_prose(claim.title.rstrip("."))
    statement = typeset_statement(claim, width, shared)
    # A theorem's optional title cannot break across lines, so the title opens the body.
    heading = "" if claim.id == ANONYMOUS_ID else rf"{{\upshape\bfseries\boldmath {title}.}}"
    return "\n".join(filter(None, [rf"\begin{{{name}}}{label}", heading, statement, rf"\end{{{name}}}"]))


def typeset_titled_claim(claim: Claim, width: float = WIDTH) -> str:
    environment = typeset_environment("theorem", claim, width, has_label=claim.id != ANONYMOUS_ID)
    return f"{_DECLARE_THEOREM}\n{environment}"


def typeset_outcome(outcome: Outcome, width: float = WIDTH) -> str:
    """Typeset a theorem and its proof, or else the statement, the verdict and the evidence."""
    if outcome.verdict is Verdict.PROVED:
        proof = typeset_proof_environment(outcome, width, lambda lemma: typeset_id(lemma.id))
        return f"{typeset_titled_claim(outcome.claim, width)}\n{_DECLARE_PROOF}\n{proof}"
    verdict = rf"\emph{{{outcome.verdict.capitalize()}.}}"
    parts = [typeset_statement(outcome.claim, width), verdict, typeset_evidence(outcome, width)]
    return "\n".join(filter(None, parts))


def typeset_id(id: str) -> str:
    return rf"\texttt{{{escaping.escape_text(id)}}}"
