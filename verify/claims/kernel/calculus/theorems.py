"""The sealed result of a rule, and how a rule obtains its side conditions from an untrusted search."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass, field
from typing import Protocol

from verify.claims.kernel.calculus.regions import Region, Signs, get_domain_conditions
from verify.claims.kernel.calculus.terms import RuleError, Term
from verify.claims.records import Fact
from verify.errors import UndecidedError

_SEAL = sentinel("_SEAL")


@dataclass(frozen=True, eq=False)
class SignTheorem:
    """At every point of `region` where `term` is defined, its sign is one of `signs`.

    `reason` is empty for a step that a reader does not need. It is a format string for `details`.
    """

    region: Region
    term: Term
    signs: Signs
    _: KW_ONLY
    premises: tuple[SignTheorem, ...] = ()
    reason: str = ""
    details: Mapping[str, Term] = field(default_factory=dict)
    script: str | None = None  # that the solver found unsatisfiable
    facts: frozenset[Fact] = frozenset()  # in `script`
    uses_bisection: bool = False
    seal: InitVar[object] = None

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise TypeError("Only a rule of the kernel creates a SignTheorem.")


class SignProver(Protocol):
    """A search for theorems. The kernel does not trust it."""

    deadline: float  # on the clock of `time.monotonic`

    def prove_sign(self, region: Region, term: Term, signs: Signs) -> SignTheorem | None:
        """Return a theorem that `term` has one of `signs` on `region`, or None."""


class CalculusTimeoutError(UndecidedError):
    """The deadline has passed. Unlike RuleError, it ends the whole search."""


class UnprovedConditionError(RuleError):
    """The search found no proof of a side condition."""

    def __init__(self, message: str = "a side condition was not proved") -> None:
        super().__init__(message)


def check_deadline(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise CalculusTimeoutError("the calculus rules reached the timeout")


def iterate_derivation(theorems: list[SignTheorem]) -> Iterator[SignTheorem]:
    """Yield each of `theorems` after its premises, with none repeated."""
    visited: set[SignTheorem] = set()

    def visit_theorem(theorem: SignTheorem) -> Iterator[SignTheorem]:
        if theorem not in visited:
            visited.add(theorem)
            for premise in theorem.premises:
                yield from visit_theorem(premise)
            yield theorem

    for theorem in theorems:
        yield from visit_theorem(theorem)


class Premises:
    """The side conditions of one application of a rule. `prover` searches, and its answers are checked."""

    def __init__(self, prover: SignProver | None = None) -> None:
        self.prover = prover
        self.theorems: list[SignTheorem] = []

    def check_deadline(self) -> None:
        if self.prover:
            check_deadline(self.prover.deadline)

    def try_prove(self, region: Region, term: Term, signs: Signs) -> Signs | None:
        """Return the subset of `signs` that is proved for `term`, or None if there is no proof."""
        theorem = self.prover.prove_sign(region, term, signs) if self.prover else None
        if not isinstance(theorem, SignTheorem):
            return None
        if theorem.region != region or theorem.term != term or not theorem.signs <= signs:
            raise RuleError("a tactic proved something other than the side condition")
        self.theorems.append(theorem)
        return theorem.signs

    def require_sign(self, region: Region, term: Term, signs: Signs) -> Signs:
        """Return the subset of `signs` that is proved for `term`, or raise RuleError."""
        proved = self.try_prove(region, term, signs)
        if proved is None:
            raise UnprovedConditionError
        return proved

    def require_defined(self, region: Region, term: Term, given: Term | None = None) -> None:
        """Require that `term` is defined on `region`, at the points where `given` is."""
        known = {*get_domain_conditions(each) for each in (*region.conditions, given) if each is not None}
        for condition in get_domain_conditions(term):
            if condition not in known:
                self.require_sign(region, *condition)

    def _seal_theorem(
        self,
        region: Region,
        term: Term,
        signs: Signs,
        reason: str = "",
        details: Mapping[str, Term] | None = None,
        *,
        script: str | None = None,
        facts: frozenset[Fact] = frozenset(),
        uses_bisection: bool = False,
    ) -> SignTheorem:
        """Seal a conclusion. Only the rules in this package call it."""
        return SignTheorem(
            region,
            term,
            signs,
            premises=tuple(self.theorems),
            reason=reason,
            details=details or {},
            script=script,
            facts=facts,
            uses_bisection=uses_bisection,
            seal=_SEAL,
        )
