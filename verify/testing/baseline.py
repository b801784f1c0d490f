"""A file of known failures, so that only a regression fails a test. docs/testing.md gives the format."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from verify.errors import InputError, format_value
from verify.io.atomic import write_atomically
from verify.io.tables.reader import read_text
from verify.testing.outcomes import CaseResult

BASELINE_VERSION = 1
VERSION_KEY = "baseline_version"
ALLOWED_EXTRA_DIGITS = 1  # that a known failure may lose, because rounding differs between platforms
_UPDATE_REMEDY = (
    "update_baseline=True, `verify compare --update-baseline` or `pytest --verify-update-baseline`"
)

type _Key = tuple[tuple[tuple[str, str], ...], tuple[tuple[str, str], ...]]  # the problem, and the inputs


class Baseline:
    """The digits lost in each known failure, keyed by problem and inputs, which outlast a suite's labels.

    If `is_updating`, the file need not exist. If `is_buffered`, only `write_file` changes it.
    """

    def __init__(self, path: str | Path, is_updating: bool = False, is_buffered: bool = False) -> None:
        self.path = Path(path)
        self.is_updating = is_updating
        self._is_buffered = is_buffered
        self._digits_lost: dict[_Key, float] = {}
        if self.path.exists():
            self._digits_lost = _read_entries(self.path)
        elif not is_updating:
            raise InputError(
                f"The baseline {format_value(path)} does not exist; check the path, or create it with "
                f"{_UPDATE_REMEDY}."
            )

    @classmethod
    def open_optional(cls, baseline: BaselineLike, is_updating: bool) -> Self | None:
        if baseline is None and is_updating:
            raise InputError("Updating a baseline requires its path; give the option baseline too.")
        if baseline is None or isinstance(baseline, cls):
            return baseline
        if not isinstance(baseline, str | Path):
            raise InputError(f"baseline must be the path of a file, but is {format_value(baseline)}.")
        return cls(baseline, is_updating)

    def is_known_failure(self, result: CaseResult) -> bool:
        digits_lost = self._digits_lost.get(_make_key(result), -math.inf)
        return not result.passed and result.digits_lost <= digits_lost + ALLOWED_EXTRA_DIGITS

    def is_fixed(self, result: CaseResult) -> bool:
        return result.passed and _make_key(result) in self._digits_lost

    def record_results(self, results: Iterable[CaseResult]) -> None:
        """Add the failures and remove the passes. The entries of other cases are kept."""
        recorded: dict[_Key, float] = {}
        for result in results:
            key = _make_key(result)
            self._digits_lost.pop(key, None)
            if not result.passed:  # a file can have several rows with the same inputs
                recorded[key] = max(result.digits_lost, recorded.get(key, 0))
        self._digits_lost |= recorded
        if not self._is_buffered:
            self.write_file()

    def write_file(self) -> None:
        """Write one sorted line for each failure, so that a change gives a short diff."""
        entries = ",".join(
            "\n    " + json.dumps({"problem": dict(problem), "inputs": dict(inputs), "digits_lost": digits})
            for (problem, inputs), digits in sorted(self._digits_lost.items())
        )
        with write_atomically(self.path) as temporary_path:
            text = f'{{\n  "{VERSION_KEY}": {BASELINE_VERSION},\n  "failures": [{entries}\n  ]\n}}\n'
            temporary_path.write_text(text, encoding="utf-8")


type BaselineLike = Baseline | str | Path | None


def _make_key(result: CaseResult) -> _Key:
    problem = result.problem
    description = {"kind": problem.kind, "family": problem.family, "dtype": result.float_format.name}
    return _normalize_key(
        description | problem.settings, {name: repr(value) for name, value in result.named_inputs.items()}
    )


def _normalize_key(problem: dict[str, str], inputs: dict[str, str]) -> _Key:
    return (
        tuple(sorted((name, " ".join(text.split())) for name, text in problem.items())),
        tuple(sorted((name, text.strip()) for name, text in inputs.items())),
    )


def _read_entries(path: Path) -> dict[_Key, float]:
    source = format_value(path)
    text = read_text(path)
    try:
        content = json.loads(text)
        if (version := str(content[VERSION_KEY])) == str(BASELINE_VERSION):
            return {
                _normalize_key(entry["problem"], entry["inputs"]): float(entry["digits_lost"])
                for entry in content["failures"]
            }
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{source} is not a valid baseline ({cause}); restore it, or delete it and create it with "
            f"{_UPDATE_REMEDY}."
        ) from None
    raise InputError(
        f"{source} has {VERSION_KEY} {format_value(version)}, but this release reads version "
        f"{BASELINE_VERSION}; upgrade credible-verify."
    )
