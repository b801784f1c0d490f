"""Write a copy of a LaTeX manuscript with verdicts in the margin of each display."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from verify.claims.manuscript.reading.sources import Source, SourceMap
from verify.claims.manuscript.records import LinkResult, ManuscriptReport
from verify.errors import InputError, format_value
from verify.io.atomic import write_atomically
from verify.verdict import Verdict

# The note hangs from the line before the display and takes no space, so no line or page break moves.
# Unlike \marginpar, it also works in minipages and floats. It is on one line, so line numbers are kept.
_DEFINITION = (
    r"\RequirePackage{color}\providecommand{\verifynote}[1]{\leavevmode\unskip"
    r"\vadjust{\vbox to 0pt{\kern 0.8\baselineskip"
    r"\rlap{\kern\hsize\kern 1em\parbox[t]{2.1cm}{\normalfont\sffamily\scriptsize\raggedright #1}}\vss}}}"
)
_BEGIN_DOCUMENT = re.compile(r"^(?:[^%\\\n]|\\.)*?(?=\\begin\s*\{document\})", re.MULTILINE)
_COLOURS = {
    **dict.fromkeys((Verdict.PROVED, Verdict.CERTIFIED), "0,0.45,0"),
    **dict.fromkeys((Verdict.REFUTED, Verdict.VACUOUS), "0.8,0,0"),
    Verdict.SKIPPED: "0.5,0.5,0.5",
}
_WARNING_COLOUR = "0.75,0.45,0"

type Replacement = tuple[int, int, str]  # the positions where it starts and ends, and the new text


def write_annotated_copy(report: ManuscriptReport, path: Path) -> None:
    r"""Write the manuscript of `report` to `path`, with its `\input` files inlined and its verdicts added.

    Raises
    ------
    InputError
        If `path` is one of the manuscript's own files, or the manuscript is not a whole LaTeX document.
    """
    (sources,) = report.sources
    if path.exists() and any(path.samefile(source.path) for source in sources.sources):
        raise InputError(
            f"--annotate would overwrite {format_value(path)}, a file of the manuscript; choose another name."
        )
    starts = [
        source.start + match.end()
        for source in sources.sources
        if (match := _BEGIN_DOCUMENT.search(source.text))
    ]
    if not starts:
        raise InputError(
            rf"--annotate needs a whole document, but {format_value(sources.path)} has no \begin{{document}}."
        )
    notes = [(starts[0], starts[0], _DEFINITION)]
    for position, links in groupby(report, lambda link: link.display_position):
        notes.append((position, position, rf"\verifynote{{{_format_note(list(links))}}}"))
    with write_atomically(path) as draft:
        draft.write_text(_build_text(sources, sources.sources[0], notes), encoding=sources.encoding)


def _build_text(sources: SourceMap, source: Source, notes: Sequence[Replacement]) -> str:
    span = range(source.start, source.start + len(source.text) + 1)
    replacements = [note for note in notes if note[0] in span]
    for start, end, included in sources.inclusions:
        command = source.text[start - source.start : end - source.start] if start in span else ""
        if command.startswith((r"\input", r"\include")):  # one that a macro issues stays as it is
            text = (
                re.split(r"(?m)^\\endinput\b", _build_text(sources, included, notes))[0].removesuffix("\n")
                + "\n"
            )
            replacements.append(
                (
                    start,
                    end,
                    rf"\clearpage {text}\clearpage " if command.startswith(r"\include") else f"{text}{{}}",
                )
            )
    pieces = []
    offset = 0
    for start, end, text in sorted(replacements):
        pieces += [source.text[offset : start - source.start], text]
        offset = end - source.start
    return "".join([*pieces, source.text[offset:]])


def _format_note(links: Sequence[LinkResult]) -> str:
    """Return one line for each verdict in a display, with the source lines of the links that fail."""
    counts = Counter(link.verdict for link in links)
    lines = []
    for verdict in sorted(counts, key=lambda each: each not in (Verdict.REFUTED, Verdict.VACUOUS)):
        words = f"{counts[verdict]} {verdict}" if len(links) > 1 else str(verdict)
        if verdict is Verdict.REFUTED:
            numbers = ", ".join(dict.fromkeys(str(link.line) for link in links if link.verdict is verdict))
            words = rf"\textbf{{refuted}}, line~{numbers}"
        lines.append(rf"\textcolor[rgb]{{{_COLOURS.get(verdict, _WARNING_COLOUR)}}}{{{words}}}")
    return r"\endgraf ".join(lines)
