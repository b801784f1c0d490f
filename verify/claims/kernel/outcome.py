"""The sealed record of a verdict, and how verdicts combine."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, InitVar, dataclass, replace
from typing import NamedTuple, TypedDict, Unpack

from verify.claims.pickling import UnevaluatedPickleMixin
from verify.claims.records import Claim, Fact, Obligation, Step, Witness, format_record_latex
from verify.verdict import Verdict, get_weakest_verdict

_SEAL = sentinel("_SEAL")


class Conditional(NamedTuple):
    """The verdict that an outcome gets once each of `assumptions` is discharged."""

    assumptions: tuple[Claim, ...]
    verdict: Verdict
    reason: str


class Evidence(TypedDict, total=False):
    """The optional fields of an `Outcome`."""

    steps: tuple[Step, ...]
    facts: tuple[Fact, ...]
    obligations: tuple[Obligation, ...]
    witness: Witness | None
    lemmas: tuple[Outcome, ...]
    families: tuple[Outcome, ...]
    family: str | None
    points: int
    digits: int | None
    conditional: Conditional | None


class _OutcomeChanges(Evidence, total=False):
    verdict: Verdict
    reason: str


@dataclass(frozen=True, repr=False)
class Outcome(UnevaluatedPickleMixin):
    """A claim's verdict and its evidence. It is true if the verdict holds.

    `verify.prove` and `verify.check` return these. Only the kernel can construct one that is not undecided.

    Attributes
    ----------
    claim : Claim
        The claim that was checked.
    verdict : Verdict
        The result.
    reason : str
        A one-line explanation.
    steps : tuple of Step
        The statements that the kernel derived, in order.
    facts : tuple of Fact
        Every textbook fact that the solver was given.
    obligations : tuple of Obligation
        The SMT-LIB scripts that the solver found unsatisfiable.
    witness : Witness or None
        The point at which the statement, or one of its steps, is false or undefined.
    lemmas : tuple of Outcome
        The sealed outcomes of the claims that it cites.
    families : tuple of Outcome
        The results of the numeric checks, one for each family.
    family : str or None
        In an element of `families`, the name of the family.
    points : int
        The number of sample points or comparisons.
    digits : int or None
        The digits of agreement of numbers that were only checked.
    conditional : Conditional or None
        The undischarged assumptions. While this is set, the verdict is undecided.
    seal : object
        The kernel's private token. It is not stored.

    Examples
    --------
    >>> from verify import prove
    >>> outcome = prove("x**2 > 0")
    >>> outcome.verdict, outcome.counterexample
    ('refuted', {'x': '0'})
    """

    claim: Claim
    verdict: Verdict
    reason: str
    _: KW_ONLY
    steps: tuple[Step, ...] = ()
    facts: tuple[Fact, ...] = ()
    obligations: tuple[Obligation, ...] = ()
    witness: Witness | None = None
    lemmas: tuple[Outcome, ...] = ()
    families: tuple[Outcome, ...] = ()
    family: str | None = None
    points: int = 0
    digits: int | None = None
    conditional: Conditional | None = None
    seal: InitVar[object] = None

    def __post_init__(self, seal: object) -> None:
        if (self.verdict is not Verdict.UNDECIDED or self.conditional) and seal is not _SEAL:
            raise TypeError("Only the kernel issues a verdict; call verify.prove or verify.check.")
        if self.claim.compute is not None:  # a function from a claim file would not pickle
            object.__setattr__(self, "claim", replace(self.claim, compute=None))

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.reason}>"

    def _repr_latex_(self) -> str | None:
        return format_record_latex(self)

    def __bool__(self) -> bool:
        return self.verdict.holds

    @property
    def id(self) -> str:
        """The id of the claim."""
        return self.claim.id

    @property
    def cites(self) -> tuple[tuple[str, Verdict], ...]:
        """The id and verdict of each of `lemmas`."""
        return tuple((lemma.id, lemma.verdict) for lemma in self.lemmas)

    @property
    def counterexample(self) -> dict[str, str] | None:
        """The formatted values at `witness` by variable name, and under "G" its cdf; or None."""
        if self.witness is None:
            return None
        return dict(self.witness.values) | ({"G": self.witness.cdf} if self.witness.cdf else {})

    @property
    def expected(self) -> Verdict:
        """`claim.expect`; by default proved or certified, or checked for a computed claim."""
        if self.claim.expect is not None:
            return self.claim.expect
        if self.verdict is Verdict.CERTIFIED:
            return Verdict.CERTIFIED
        return Verdict.CHECKED if self.claim.computed else Verdict.PROVED

    @property
    def as_expected(self) -> bool:
        """Whether the verdict is `expected`, or holds and is stronger."""
        if self.verdict.holds and self.expected.holds:
            return get_weakest_verdict([self.verdict, self.expected]) is self.expected
        return self.verdict is self.expected


def _issue_outcome(claim: Claim, verdict: Verdict, reason: str, **evidence: Unpack[Evidence]) -> Outcome:
    return Outcome(claim, verdict, reason, seal=_SEAL, **evidence)


def _amend_outcome(outcome: Outcome, **changes: Unpack[_OutcomeChanges]) -> Outcome:
    return replace(outcome, seal=_SEAL, **changes)


def issue_numeric_outcome(
    claim: Claim,
    verdict: Verdict,
    reason: str,
    *,
    family: str | None,
    points: int = 0,
    digits: int | None = None,
    witness: Witness | None = None,
) -> Outcome:
    """Seal the result of a numeric check. This is the only way to issue a verdict without a `Proof`.

    Parameters
    ----------
    claim, verdict, reason, family, points, digits, witness
        The fields of the `Outcome`. `verdict` must be certified, checked or refuted.

    Returns
    -------
    Outcome
        Unless `claim` is computed, it describes one family's sample points, and discharges no assumption.

    Raises
    ------
    ValueError
        If `verdict` is any other, if `witness` is not given exactly when it is refuted, or if `family` is
        None and `claim` is not computed.
    """
    if verdict not in (Verdict.CERTIFIED, Verdict.CHECKED, Verdict.REFUTED):
        raise ValueError(f"A numeric check cannot issue the verdict {verdict!r}.")
    if (verdict is Verdict.REFUTED) != (witness is not None):
        raise ValueError(f"witness must be given exactly when verdict is 'refuted'; verdict is {verdict!r}.")
    if family is None and not claim.computed:
        raise ValueError(f"family is required, because the claim {claim.id!r} is not computed.")
    return _issue_outcome(
        claim, verdict, reason, family=family, points=points, digits=digits, witness=witness
    )


def _add_lemma(outcome: Outcome, lemma: Outcome) -> Outcome:
    if (lemma.id, lemma.verdict) in outcome.cites:
        return outcome
    return _amend_outcome(outcome, lemmas=(*outcome.lemmas, lemma))


def _add_assumptions(outcome: Outcome, assumptions: Sequence[Claim]) -> Outcome:
    if not assumptions:
        return outcome
    conditional = Conditional(tuple(assumptions), outcome.verdict, outcome.reason)
    reason = f"it assumes {', '.join(claim.id for claim in assumptions)}, not yet shown to hold"
    return _amend_outcome(outcome, verdict=Verdict.UNDECIDED, reason=reason, conditional=conditional)


def _is_same_claim(first: Claim, second: Claim) -> bool:
    """Compare what is asserted, because an id can be reused for another statement."""
    if first.computed or second.computed:
        return (first.computed, first.id) == (second.computed, second.id)
    return (first.parts, first.family, first.random) == (second.parts, second.family, second.random)


def discharge_assumption(outcome: Outcome, lemma: Outcome) -> Outcome:
    """Remove from `outcome` the assumption that `lemma` establishes. No other rule removes one.

    Parameters
    ----------
    outcome : Outcome
        A result that may be conditional.
    lemma : Outcome
        It discharges nothing unless it holds, unconditionally and not just at one family's sample points.

    Returns
    -------
    Outcome
        With no assumption left, its verdict is the weakest of the proof's and the lemmas'.
    """
    if outcome.conditional is None or not lemma.verdict.holds or lemma.family is not None:
        return outcome
    assumptions, verdict, reason = outcome.conditional
    remaining = [claim for claim in assumptions if not _is_same_claim(claim, lemma.claim)]
    if len(remaining) == len(assumptions):
        return outcome
    discharged = _amend_outcome(_add_lemma(outcome, lemma), verdict=verdict, reason=reason, conditional=None)
    return _add_assumptions(_limit_verdict(discharged, lemma), remaining)


def _limit_verdict(outcome: Outcome, lemma: Outcome) -> Outcome:
    """Weaken the verdict of `outcome` to that of `lemma`, or to undecided if `lemma` does not hold."""
    reason = f"it cites {lemma.id}, which is {lemma.verdict}"
    if not lemma.verdict.holds:
        return _amend_outcome(outcome, verdict=Verdict.UNDECIDED, reason=reason)
    if outcome.verdict.holds and get_weakest_verdict([outcome.verdict, lemma.verdict]) is not outcome.verdict:
        return _amend_outcome(outcome, verdict=lemma.verdict, reason=reason)
    return outcome


def combine_family_outcomes(
    claim: Claim, proof: Outcome | None, numeric_outcomes: Sequence[Outcome]
) -> Outcome:
    """Combine `proof`, if any, with `numeric_outcomes`. A failure of either decides the verdict."""
    if not all(_is_same_claim(claim, each.claim) for each in (proof, *numeric_outcomes) if each is not None):
        raise ValueError(f"proof and numeric_outcomes must be outcomes of the claim {claim.id!r}.")
    digits = min((each.digits for each in numeric_outcomes if each.digits), default=None)
    totals: Evidence = {
        "families": tuple(numeric_outcomes),
        "points": sum(each.points for each in numeric_outcomes),
        "digits": digits,
    }
    if proof is not None and proof.verdict in (Verdict.REFUTED, Verdict.VACUOUS):
        return _amend_outcome(proof, **totals)
    base = Outcome(claim, Verdict.UNDECIDED, "it made no comparison") if proof is None else proof
    for verdict in (Verdict.REFUTED, Verdict.UNDECIDED):
        for failure in (each for each in numeric_outcomes if each.verdict is verdict):
            reason = f"{failure.family}: {failure.reason}" if failure.family else failure.reason
            combined = _amend_outcome(base, **totals)
            return _amend_outcome(
                combined, verdict=verdict, reason=reason, witness=failure.witness, conditional=None
            )
    if base.verdict.holds or base.conditional or base.witness or not numeric_outcomes:
        return _amend_outcome(base, **totals)
    if not claim.computed:  # points, however rigorous, are only evidence for a statement about all of them
        return _amend_outcome(
            base, verdict=Verdict.CHECKED, reason=f"holds at sampled points; {base.reason}", **totals
        )
    verdict = get_weakest_verdict(each.verdict for each in numeric_outcomes)
    reason = next(
        each.reason for each in numeric_outcomes if each.verdict is verdict and each.digits == digits
    )
    return _amend_outcome(base, verdict=verdict, reason=reason, **totals)


def apply_citations(outcome: Outcome, lemmas: Sequence[Outcome]) -> Outcome:
    """Record and discharge `lemmas`, and weaken the verdict to their weakest. A refutation is unaffected."""
    for lemma in lemmas:
        outcome = _add_lemma(outcome, lemma)
        if outcome.verdict.holds or outcome.conditional:
            outcome = _limit_verdict(discharge_assumption(outcome, lemma), lemma)
    return outcome
