"""What is asked of each display, and the results that come back."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.claims.manuscript.reading.displays import Chain
from verify.claims.manuscript.reading.sources import Location, SourceMap
from verify.mathematics.expressions.latex.layout import Row
from verify.mathematics.expressions.latex.notation import LatexDefinition, Notation
from verify.mathematics.expressions.syntax import SyntaxTree
from verify.verdict import Verdict
lazy from verify.models.families import Family

_UNKNOWN_LOCATION = Location("", 0)


class StatedHypothesis(NamedTuple):
    """A statement that links may assume: LaTeX atoms, or a tree in the text notation.

    `group` is shared by hypotheses that were stated together. A firm one is never replaced by a later one.
    One with a `row_index` is the reason for one row of a display, and holds for that row alone.
    """

    statement: Row | SyntaxTree
    text: str
    names: frozenset[str]
    group: int = 0
    is_firm: bool = False
    row_index: int | None = None


class Doubt(NamedTuple):
    """Why a counterexample may not show an error in the manuscript.

    Evidence of a slip, such as a small edit that makes the link provable, overrides it unless `is_final`.
    One that `concerns_identity` only doubts that the link holds for all values, so it does not apply to a
    row that is judged as a consequence of the row before it. One that `concerns_head` applies only to the
    first link of its chain.
    """

    reason: str
    is_final: bool = False
    concerns_head: bool = False
    concerns_identity: bool = False


class ChainScope(NamedTuple):
    """The part of the context that concerns one chain.

    `restated` are later equations for defined names, which may have been meant as new definitions. `cases`
    are the conditions under which the definitions were made. `premises` are earlier equations that the
    text states as true of particular values; `background` are others that it may rely on.
    """

    notation: Notation
    definitions: Mapping[str, LatexDefinition]
    restated: Mapping[str, LatexDefinition]
    hypotheses: tuple[StatedHypothesis, ...]
    cases: tuple[StatedHypothesis, ...]
    premises: tuple[StatedHypothesis, ...]
    background: tuple[StatedHypothesis, ...]
    doubts: Mapping[str, Doubt]  # by the name of the variable that each concerns
    integers: frozenset[str]
    quantified: frozenset[str]  # names after "for all" and the like
    once_bounded: frozenset[str]  # names with a hypothesis in this section or the last, in scope or not
    family: Family | None


class ChainTask(NamedTuple):
    """A chain whose links are judged from index `first_link`. `follows_row` if it may rearrange the last."""

    chain: Chain
    scope: ChainScope
    first_link: int
    follows_row: bool
    doubt: Doubt | None


@dataclass(frozen=True)
class LinkResult:
    """The verdict on one link: two sides and the relation between them.

    Attributes
    ----------
    text : str
        The link as LaTeX, with macros expanded.
    verdict : Verdict
    reason : str
        Why, in one clause.
    location : Location
        The file and line of the relation symbol.
    label : str or None
        The label of its row, or else of its display or theorem.
    hypotheses, definitions : tuple of str
        Those that the verdict rests on, as LaTeX.
    added : tuple of str
        What a conditional verdict had to assume.
    counterexample : dict or None
        The values that refute it.
    sides : tuple of str
        The values of both sides at the counterexample.
    suggestion : str or None
        A provable link that differs by one small edit, as LaTeX.
    position, display_position : int
        Offsets of the relation symbol and of the display, in the report's `sources`.
    """

    text: str
    verdict: Verdict
    reason: str
    location: Location = _UNKNOWN_LOCATION
    label: str | None = None
    hypotheses: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    counterexample: dict[str, str] | None = None
    sides: tuple[str, ...] = ()
    suggestion: str | None = None
    position: int = field(default=0, repr=False)
    display_position: int = field(default=0, repr=False)

    @property
    def file(self) -> str:
        """The file that holds the link."""
        return self.location.file

    @property
    def line(self) -> int:
        """The line of the relation symbol."""
        return self.location.line


@dataclass(frozen=True, repr=False)
class ManuscriptReport:
    """The results for the links of manuscripts, in reading order. It is true if `exit_status` is 0.

    Attributes
    ----------
    links : tuple of LinkResult
    sources : tuple of SourceMap
        The files of each manuscript.
    strict : bool
        Whether a conditional link is a failure.
    """

    links: tuple[LinkResult, ...]
    sources: tuple[SourceMap, ...]
    strict: bool = False

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items())
        return f"<ManuscriptReport: {counts or 'no links'}>"

    def __iter__(self) -> Iterator[LinkResult]:
        return iter(self.links)

    def __bool__(self) -> bool:
        return self.exit_status == 0

    @property
    def counts(self) -> dict[Verdict, int]:
        """The number of links with each verdict that occurs."""
        counts = Counter(link.verdict for link in self.links)
        return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}

    @property
    def warnings(self) -> tuple[str, ...]:
        """Problems in the source that did not stop the check, each with its file and line."""
        return tuple(*source.warnings for source in self.sources)

    @property
    def failures(self) -> tuple[LinkResult, ...]:
        """The links that are refuted or vacuous, or with `strict`, conditional."""
        failing = {Verdict.REFUTED, Verdict.VACUOUS, *([Verdict.CONDITIONAL] if self.strict else [])}
        return tuple(link for link in self.links if link.verdict in failing)

    @property
    def exit_status(self) -> int:
        """1 if there are failures; else 3 if a link is undecided or none was judged; else 0."""
        if self.failures:
            return 1
        verdicts = self.counts.keys()
        return 3 if Verdict.UNDECIDED in verdicts or verdicts <= {Verdict.SKIPPED} else 0
