"""Select the claims that can be exported, and write their Coq project."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from verify.claims.certificates.derivation import build_derivation
from verify.claims.kernel.outcome import Outcome
from verify.claims.runner import check_claims
from verify.claims.writing import Section
from verify.errors import InputError, UndecidedError, format_value
from verify.io.atomic import write_atomically
from verify.outputs.coq.sections import list_declarations
from verify.outputs.coq.theorems import LIBRARY, Module, format_module
from verify.verdict import Verdict


@dataclass(frozen=True)
class CoqExport:
    """What `export_coq` wrote.

    Attributes
    ----------
    exported : dict of str to str
        The file name of each exported claim, by id, with cited claims first.
    omitted : dict of str to str
        The reason for each claim that was left out, by id.
    """

    exported: dict[str, str]
    omitted: dict[str, str]


def export_coq(*files: str | Path | Section, out: str | Path, only: str | Iterable[str] = ()) -> CoqExport:
    """Write proved claims as Coq theorems, with a `_CoqProject`. This does not need Coq.

    Parameters
    ----------
    *files : str, Path or Section
        Claim files, which are run, or sections. By default, the claims of the paper.
    out : str or Path
        The output directory, which is created if it does not exist. Other files in it are kept.
    only : str or iterable of str, optional
        Claim ids, with * as a wildcard. The claims that they cite are exported too.

    Returns
    -------
    CoqExport
        The claims that were exported, and the reason for each that was not.

    Raises
    ------
    InputError
        If a claim file or an id is invalid, or `out` cannot be written.
    UndecidedError
        If no claim can be exported. Nothing is written then.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     export_coq(only="lemma-2-upper", out=directory).exported
    {'lemma-2-upper': 'Claim_lemma_2_upper.v'}
    """
    builder = _ProjectBuilder()
    for outcome in check_claims(*files, only=only, families="location(normal)"):
        builder.add_claim(outcome)
    if not builder.modules:
        reasons = "; ".join(f"{id}: {reason}" for id, reason in list(builder.omitted.items())[:3])
        raise UndecidedError(f"No claim can be exported ({reasons}).")
    _write_files(Path(out), dict(builder.generate_files()))
    return CoqExport({id: f"{module.name}.v" for id, module in builder.modules.items()}, builder.omitted)


class _ProjectBuilder:
    def __init__(self) -> None:
        self.modules: dict[str, Module] = {}
        self.omitted: dict[str, str] = {}
        self.sources = {
            "Prelude.v": resources.files(__package__).joinpath("Prelude.v").read_text(encoding="ascii")
        }

    def add_claim(self, outcome: Outcome) -> None:
        claim = outcome.claim
        if claim.id in self.modules or claim.id in self.omitted:
            return
        if claim.computed or outcome.verdict is not Verdict.PROVED:
            self.omitted[claim.id] = f"it is {outcome.verdict}, not proved"
            return
        for lemma in outcome.lemmas:
            self.add_claim(lemma)
        lemmas = [lemma.claim for lemma in outcome.lemmas if lemma.id in self.modules]
        declarations = list_declarations(claim)
        for lemma_claim in lemmas:
            declarations |= self.modules[lemma_claim.id].declarations
        module = Module(self._choose_name(claim.id), declarations)
        try:
            text = format_module(build_derivation(claim, lemmas), self.modules | {claim.id: module})
        except UndecidedError as error:
            self.omitted[claim.id] = str(error)
            return
        self.modules[claim.id] = module
        self.sources[f"{module.name}.v"] = text

    def _choose_name(self, id: str) -> str:
        """Return a module name that differs from all others, on a file system that ignores case too."""
        name = "Claim_" + re.sub(r"[^A-Za-z0-9]", "_", id)
        while name.lower() in {module.name.lower() for module in self.modules.values()}:
            name += "_"
        return name

    def generate_files(self) -> Iterator[tuple[str, str]]:
        yield from self.sources.items()
        yield "_CoqProject", "\n".join([f"-Q . {LIBRARY}", *self.sources, ""])


def _write_files(directory: Path, texts: dict[str, str]) -> None:
    """Write every file to a temporary path first, so that a failure leaves `directory` as it was."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot create {format_value(directory)}: {error.strerror}; choose another path."
        ) from None
    if blocked := [name for name in texts if (directory / name).is_dir()]:
        raise InputError(
            f"{format_value(directory / blocked[0])} is a directory; choose another output directory."
        )
    with ExitStack() as stack:
        for name, text in texts.items():
            stack.enter_context(write_atomically(directory / name)).write_text(text, encoding="ascii")
