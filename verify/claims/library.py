"""Find claims: those of the paper, and those of a user's claim file, which is run as a program."""

import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from verify.claims.records import Claim
from verify.claims.writing import Section
from verify.errors import InputError, format_value

_PAPER_PACKAGE = "verify.proofs"

_MANUSCRIPT_SUFFIXES = (".tex", ".ltx", ".latex", ".md", ".markdown", ".rmd", ".qmd", ".ipynb")


def list_manuscripts(files: Sequence[str | Path | Section]) -> list[Path]:
    """Return `files` as paths if they are manuscripts, and otherwise nothing. Raise InputError for a mix."""
    paths = [Path(each) for each in files if isinstance(each, str | Path)]
    manuscripts = [path for path in paths if path.suffix.lower() in _MANUSCRIPT_SUFFIXES]
    if 0 < len(manuscripts) < len(files):
        raise InputError(
            "Manuscripts and claim files cannot be checked together; check each kind on its own."
        )
    return list(dict.fromkeys(manuscripts))


class ClaimFile(NamedTuple):
    """A claim file's contents, which are sent to workers that may not have access to the file."""

    name: str
    program: bytes

    @classmethod
    def read(cls, path: str | Path) -> ClaimFile:
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise InputError(
                f"Cannot read {format_value(path)}: {error.strerror}; give a claim file."
            ) from None


@cache
def load_paper_claims() -> tuple[Claim, ...]:
    """Return every claim in proofs/, in the order of the sections."""
    names = sorted(module.name for module in pkgutil.iter_modules(import_module(_PAPER_PACKAGE).__path__))
    sections = dict.fromkeys(*_get_sections(import_module(f"{_PAPER_PACKAGE}.{name}")) for name in names)
    return tuple(*section.claims for section in sorted(sections, key=_get_sort_key))


def _get_sections(module: ModuleType) -> list[Section]:
    return [value for value in vars(module).values() if isinstance(value, Section)]


def _get_sort_key(section: Section) -> tuple[bool, list[int], str]:
    """Sort numbered sections by number, and then the others by name."""
    return (
        not section.number[:1].isdigit(),
        [int(n) for n in re.findall(r"\d+", section.number)],
        section.number,
    )


@lru_cache(maxsize=16)
def load_file_claims(source: ClaimFile) -> tuple[Claim, ...]:
    """Execute `source`, and return the claims of the sections that it defines."""
    module = ModuleType(f"_verify_claim_file_{hash(source) & 0xFFFFFFFF}")
    module.__file__ = source.name
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    try:
        exec(compile(source.program, source.name, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{format_value(source.name)}{format_error_location(error, source.name)}") from None
    paper_claim_ids = {id(claim) for claim in load_paper_claims()} if _PAPER_PACKAGE in sys.modules else set()
    claims = [*section.claims for section in dict.fromkeys(_get_sections(module))]
    if not (claims := [claim for claim in claims if id(claim) not in paper_claim_ids]):
        raise InputError(
            f'{format_value(source.name)} has no claims; write section = Section("Title") and add some.'
        )
    return tuple(claims)


def format_error_location(error: BaseException, filename: str) -> str:
    """Return ", line N: cause" for an `error` raised in `filename`, without a traceback."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == filename]
    line = lines[-1] if lines else None
    if line is None and isinstance(error, SyntaxError):
        line = error.lineno
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    printable_cause = "".join(c if c.isprintable() or c == "\n" else " " for c in cause)
    return f", line {line}: {printable_cause}" if line else f": {printable_cause}"


def index_by_id(claims: Iterable[Claim]) -> dict[str, Claim]:
    """Return `claims` by id. Raise InputError if two share an id."""
    claims_by_id: dict[str, Claim] = {}
    for claim in claims:
        if claims_by_id.setdefault(claim.id, claim) is not claim:
            raise InputError(f"Two claims have the id {format_value(claim.id)}; rename one.")
    return claims_by_id
