"""The forms that look up a claim by its id, or check claims before typesetting them."""

from pathlib import Path
from typing import Any

from verify.claims import Section
from verify.claims.kernel.outcome import Outcome
from verify.claims.language import OneOrMany
from verify.claims.library import ClaimFile, index_by_id, load_file_claims, load_paper_claims
from verify.claims.prover import prove
from verify.claims.records import Claim
from verify.claims.runner import CheckReport, check_claims
from verify.errors import InputError, format_value, make_unknown_name_error
from verify.mathematics.expressions.parser import ExpressionLike
from verify.models.catalog import FamilyLike
from verify.outputs.latex import claims
from verify.outputs.latex.document import PAPER_TITLE, typeset_report_document


def _load_claims(file: str | Path | None) -> dict[str, Claim]:
    return index_by_id(load_paper_claims() if file is None else load_file_claims(ClaimFile.read(file)))


def typeset_claim(id: str, *, file: str | Path | None = None) -> str:
    """Typeset the title and statement of the claim `id`, from the paper or from `file`."""
    if id not in (claims_by_id := _load_claims(file)):
        raise make_unknown_name_error("claim", str(id), claims_by_id)
    return claims.typeset_titled_claim(claims_by_id[id])


def resolve_outcome(
    subject: ExpressionLike,
    given: OneOrMany[ExpressionLike] = (),
    *,
    file: str | Path | None = None,
    family: FamilyLike | None = None,
) -> Outcome:
    """Prove the statement `subject`, or check the claim with that id. An id contains no comparison."""
    if not isinstance(subject, str) or set(subject) & set("<>=≤≥≠"):
        if file is not None:
            raise InputError(
                f"{format_value(subject)} is a statement; with a file, give the id of one of its claims."
            )
        return prove(subject, given, family=family)
    if subject not in (claims_by_id := _load_claims(file)):
        raise make_unknown_name_error("claim", subject, claims_by_id)
    if given:
        raise InputError(f"The claim {format_value(subject)} has its own hypotheses; give none.")
    return check_claims(*([] if file is None else [file]), only=subject, families=family)[subject]


def typeset_proof(
    subject: ExpressionLike,
    given: OneOrMany[ExpressionLike] = (),
    *,
    file: str | Path | None = None,
    family: FamilyLike | None = None,
) -> str:
    """Typeset a statement or claim with its verdict, and its proof or counterexample."""
    return claims.typeset_outcome(resolve_outcome(subject, given, file=file, family=family))


def typeset_document(*files: str | Path | Section, title: str | None = None, **settings: Any) -> str:
    """Check the paper or `files`, and typeset the report. `settings` are passed to `verify.check`."""
    return typeset_report(check_claims(*files, **settings), title)


def typeset_report(result: CheckReport, title: str | None = None) -> str:
    """Typeset a result of `verify.check` as a complete document."""
    paper = _load_claims(None)
    about_paper = any(paper.get(outcome.id) == outcome.claim for outcome in result)
    return typeset_report_document(
        result, title or (PAPER_TITLE if about_paper else "Claims and their verdicts"), about_paper
    )
