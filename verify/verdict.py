"""The rigour level that every result reports."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """How rigorous a result is. Each member equals its lowercase name; docs/verdicts.md defines them.

    Attributes
    ----------
    PROVED, CERTIFIED, CHECKED
        It holds: by proof, by exact or ball arithmetic, or by numeric agreement. The strongest is first.
    REFUTED, VACUOUS, UNDECIDED
        It has a counterexample, its hypotheses are contradictory, or no conclusion was reached.
    CONDITIONAL, SKIPPED
        For a link of a manuscript: it is proved under added conditions, or it was not interpreted.

    Examples
    --------
    >>> Verdict.CERTIFIED == "certified", Verdict.CERTIFIED.holds, Verdict.REFUTED.exit_status
    (True, True, 1)
    """

    PROVED = "proved"
    CERTIFIED = "certified"
    CHECKED = "checked"
    REFUTED = "refuted"
    VACUOUS = "vacuous"
    UNDECIDED = "undecided"
    CONDITIONAL = "conditional"
    SKIPPED = "skipped"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def holds(self) -> bool:
        """Whether it is proved, certified or checked."""
        return self in (Verdict.PROVED, Verdict.CERTIFIED, Verdict.CHECKED)

    @property
    def exit_status(self) -> int:
        """0 if it holds, 3 if it is undecided, and otherwise 1."""
        if self is Verdict.UNDECIDED:
            return 3
        return 0 if self.holds else 1


def get_weakest_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the weakest of `verdicts`, all of which must hold."""
    return max(verdicts, key=list(Verdict).index)
