"""The files of a manuscript, and the file and line of each token."""

import re
from bisect import bisect_right
from pathlib import Path
from typing import NamedTuple

from verify.errors import InputError, format_value

MAX_MANUSCRIPT_CHARACTERS = 10_000_000  # a manuscript with all its \input files


class Location(NamedTuple):
    """A line of a file. In a notebook, `line` counts from the start of `cell`. Both count from 1."""

    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        return (
            f"{self.file}:{self.line}" if self.cell is None else f"{self.file}:cell {self.cell}:{self.line}"
        )


class Source(NamedTuple):
    """The text of a file or a notebook cell. Its tokens have positions from `start`."""

    path: Path
    text: str
    start: int
    line_offsets: list[int]
    cell: int | None = None


class Inclusion(NamedTuple):
    r"""An `\input` or `\include` command, from position `start` up to `end`, and the source that it reads."""

    start: int
    end: int
    source: Source


class SourceMap:
    """Gives every character of a manuscript one position, and collects warnings."""

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self.path = path
        self.encoding = encoding
        self.sources: list[Source] = []
        self.inclusions: list[Inclusion] = []
        self.warnings: list[str] = []
        self._size = 0

    def read_text(self, path: Path) -> str:
        """Return the decoded text of the file at `path`."""
        try:
            with path.open(encoding=self.encoding) as file:
                text = file.read(MAX_MANUSCRIPT_CHARACTERS + 1)
        except OSError as error:
            raise InputError(f"Cannot read {format_value(path)}: {error.strerror}; check the path.") from None
        except LookupError:
            raise InputError(
                f"Unknown encoding {format_value(self.encoding)}; try cp1252 or utf-16."
            ) from None
        except UnicodeError:
            remedy = "save it as UTF-8, or name its encoding with --encoding, such as cp1252"
            raise InputError(f"{format_value(path)} is not valid {self.encoding}; {remedy}.") from None
        if self._size + len(text) > MAX_MANUSCRIPT_CHARACTERS:
            limit = f"the limit of {MAX_MANUSCRIPT_CHARACTERS:,} characters"
            raise InputError(f"With {format_value(path)}, the manuscript is past {limit}; check it in parts.")
        if "\0" in text:
            raise InputError(
                f"{format_value(path)} has NUL characters; if it is UTF-16, pass --encoding utf-16."
            )
        return text.removeprefix("\ufeff")

    def add_source(self, path: Path, text: str, cell: int | None = None) -> Source:
        """Register `text`, and return it with its first position."""
        line_offsets = [0, *(match.end() for match in re.finditer("\n", text))]
        self.sources.append(Source(path, text, self._size, line_offsets, cell))
        self._size += len(text) + 1
        return self.sources[-1]

    def get_source(self, position: int) -> Source:
        """Return the source that holds `position`."""
        return self.sources[bisect_right(self.sources, position, key=lambda source: source.start) - 1]

    def get_location(self, position: int) -> Location:
        """Return the file and line of `position`."""
        source = self.get_source(position)
        return Location(
            str(source.path), bisect_right(source.line_offsets, position - source.start), source.cell
        )

    def build_error(self, position: int, message: str) -> InputError:
        """Return an error whose message starts with the file and line of `position`."""
        return InputError(f"{self.get_location(position)}: {message}")

    def add_warning(self, position: int, message: str) -> None:
        """Record a problem that does not stop the check."""
        self.warnings.append(f"{self.get_location(position)}: {message}")
