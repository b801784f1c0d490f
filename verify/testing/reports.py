"""The results of a comparison, as text, JSON, a plot and JUnit XML."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

lazy from matplotlib.figure import Figure

from verify.io.atomic import write_atomically
from verify.mathematics.arithmetic.rounding import format_decimal
from verify.testing.baseline import Baseline
from verify.testing.digit_map import DigitMap, build_digit_map, format_digit_map
from verify.testing.float_formats import FLOAT64
from verify.testing.mistakes import MISTAKES, count_mistakes, has_float32_outputs
from verify.testing.outcomes import CaseResult, check_output
from verify.testing.reproduction import Origin, format_reproduction
from verify.testing.tolerance import Tolerance
lazy from verify.outputs.plots.errors import plot_errors  # matplotlib is slow to import

DEFAULT_SHOWN_COUNT = 5  # failures shown in full
MAX_EXAMINED_COUNT = 40  # failures that are matched against the known mistakes
_MIN_MAPPED_COUNT = 200  # with fewer results, the text has no map of digits lost


@dataclass(frozen=True, repr=False)
class ComparisonReport:
    """The results of `measure`, `search` or `compare`. Its truth value is `passed`.

    Attributes
    ----------
    outcomes : sequence of CaseResult
        One result for each case or row, in order.
    tolerance : Tolerance
        The allowed error.
    unit : str
        ``"case"`` or ``"row"``.
    notes : tuple of str
        Assumptions made in reading a file.
    origin : Origin or None
        The implementation, for the reproduction lines; None for a file.
    baseline : Baseline or None
        The known failures.

    Examples
    --------
    >>> from verify.testing import measure
    >>> report = measure(lambda x: 0.4, "normal", kind="cdf", inputs=[[0]])
    >>> report.passed, len(report.failures)
    (False, 1)
    """

    outcomes: Sequence[CaseResult]
    tolerance: Tolerance
    unit: str = "case"
    notes: tuple[str, ...] = ()
    origin: Origin | None = None
    baseline: Baseline | None = None

    def __repr__(self) -> str:
        return self.text()

    def __bool__(self) -> bool:
        return self.passed

    @cached_property
    def failures(self) -> list[CaseResult]:
        """The results that did not pass."""
        return [outcome for outcome in self.outcomes if not outcome.passed]

    @cached_property
    def regressions(self) -> list[CaseResult]:
        """The failures that are not in the baseline, or are worse than it records. Without one, all."""
        baseline = self.baseline
        return [failure for failure in self.failures if not (baseline and baseline.is_known_failure(failure))]

    @cached_property
    def fixed(self) -> list[CaseResult]:
        """The results that passed, and that the baseline lists as failures."""
        return list(filter(self.baseline.is_fixed, self.outcomes)) if self.baseline else []

    @property
    def passed(self) -> bool:
        """Whether there is at least one result and no regression."""
        return bool(self.outcomes) and not self.regressions

    @cached_property
    def digit_map(self) -> DigitMap:
        """The most digits that a failure loses, by free parameter, then by its decade, then by kind."""
        return build_digit_map(self.outcomes)

    def describe_fixed(self) -> str:
        """Return a sentence that names the cases in `fixed`."""
        labels = [f"{outcome.problem.kind} {outcome.label}" for outcome in self.fixed]
        listed = ", ".join(labels[:DEFAULT_SHOWN_COUNT]) + (", ..." if labels[DEFAULT_SHOWN_COUNT:] else "")
        return f"Fixed since the baseline: {len(labels):,} ({listed}); update it, so that they stay fixed."

    def _format_tables(self) -> list[str]:
        """Return the lines between the counts and the mistakes."""
        is_mapped = self.regressions and len(self.outcomes) >= _MIN_MAPPED_COUNT
        return format_digit_map(self.digit_map) if is_mapped else []

    def get_worst_failures(self, count: int = DEFAULT_SHOWN_COUNT) -> list[CaseResult]:
        """Return the `count` regressions of largest `error_ratio`, with full-precision references."""
        return list(
            map(
                self._refine_reference,
                heapq.nlargest(count, self.regressions, key=lambda outcome: outcome.error_ratio),
            )
        )

    def _refine_reference(self, outcome: CaseResult) -> CaseResult:
        """Replace the midpoint of a 64-bit enclosure with a full-precision reference."""
        if outcome.digits:
            return outcome
        return check_output(
            outcome.problem, outcome.label, outcome.inputs, outcome.actual, self.tolerance, written=True
        )

    @cached_property
    def _examined_failures(self) -> list[CaseResult]:
        return self.regressions[:: math.ceil(len(self.regressions) / MAX_EXAMINED_COUNT) or 1]

    @cached_property
    def mistakes(self) -> dict[str, int]:
        """The number of examined failures that each known mistake explains, by name."""
        return count_mistakes(self._examined_failures, has_float32_outputs(self.outcomes))

    def text(self, worst: int = DEFAULT_SHOWN_COUNT) -> str:
        """Format the counts, the likely mistakes and the worst failures.

        Parameters
        ----------
        worst : int, default 5
            The maximum number of failures to include, largest error first.

        Returns
        -------
        str
            The text that `verify compare` prints.

        Examples
        --------
        >>> from verify.testing import measure
        >>> report = measure(lambda x: 0.4, "normal", kind="cdf", inputs=[[0]])
        >>> report.text(worst=0)
        'Compared 1 case: 0 passed, 1 failed.'
        """
        total = len(self.outcomes)
        failed = len(self.failures)
        unit = self.unit if total == 1 else f"{self.unit}s"
        lines = [f"Compared {total:,} {unit}: {total - failed:,} passed, {failed:,} failed.", *self.notes]
        if self.baseline:
            regression_count = len(self.regressions)
            lines.append(
                f"Failures in the baseline: {failed - regression_count:,}. Regressions: {regression_count:,}."
            )
        if self.fixed:
            lines.append(self.describe_fixed())
        lines += self._format_tables()
        for name, count in self.mistakes.items():
            lines.append(
                f"Likely mistake ({count} of {len(self._examined_failures)} failures examined): "
                f"{MISTAKES[name]}."
            )
        for outcome in self.get_worst_failures(worst):
            lines += ["", self._format_failure(outcome)]
        return "\n".join(lines)

    def _format_failure(self, outcome: CaseResult) -> str:
        inputs = ", ".join(f"{name}={value!r}" for name, value in outcome.named_inputs.items())
        lines = [f"{outcome.label}: {inputs}"]
        if outcome.error_message:
            lines.append(f"  {outcome.error_message}")
        for name, actual, expected in _format_values(outcome):
            prefix = "" if outcome.error_message else f"got {actual}, "
            lines.append(f"  {name}: {prefix}expected {expected}")
        error_ratio = (
            f", {outcome.error_ratio:.2g} times the tolerance" if math.isfinite(outcome.error_ratio) else ""
        )
        lines.append(f"  digits lost: {outcome.digits_lost:g} of {outcome.float_format.digits}{error_ratio}")
        if not outcome.certified:
            lines.append("  this reference is not certified")
        lines.append(f"  reproduce: {format_reproduction(outcome, self.tolerance, self.origin)}")
        return "\n".join(lines)

    def as_json(self, worst: int = DEFAULT_SHOWN_COUNT) -> dict[str, object]:
        """Serialize the report.

        Parameters
        ----------
        worst : int, default 5
            The maximum number of failures to include, largest error first.

        Returns
        -------
        dict
            The object that `verify compare --json` prints.

        Examples
        --------
        >>> from verify.testing import measure
        >>> report = measure(lambda x: 0.4, "normal", kind="cdf", inputs=[[0]])
        >>> report.as_json()["failed"]
        1
        """
        return {
            "passed": self.passed,
            "compared": len(self.outcomes),
            "failed": len(self.failures),
            "regressions": len(self.regressions),
            "fixed": [outcome.label for outcome in self.fixed],
            "digit_map": self.digit_map,
            "certified": sum(outcome.certified for outcome in self.outcomes),
            "notes": list(self.notes),
            "mistakes": [
                {
                    "name": name,
                    "description": MISTAKES[name],
                    "matches": count,
                    "examined": len(self._examined_failures),
                }
                for name, count in self.mistakes.items()
            ],
            "worst": [
                {
                    "where": outcome.label,
                    "kind": outcome.problem.kind,
                    "family": outcome.problem.family,
                    "inputs": {name: repr(value) for name, value in outcome.named_inputs.items()},
                    "got": {name: actual for name, actual, _ in _format_values(outcome)},
                    "expected": {name: expected for name, _, expected in _format_values(outcome)},
                    "digits_lost": str(outcome.digits_lost),
                    "fault": outcome.error_message,
                }
                for outcome in self.get_worst_failures(worst)
            ],
        }

    def plot(self, path: str | Path | None = None) -> Figure:
        """Plot the relative error of each case.

        Parameters
        ----------
        path : str or Path, optional
            The file to save the figure to.

        Returns
        -------
        matplotlib.figure.Figure
            The figure.

        Raises
        ------
        InputError
            If `path` cannot be written.

        Examples
        --------
        >>> from verify.testing import measure
        >>> report = measure(lambda x: 0.4, "normal", kind="cdf", inputs=[[0]])
        >>> len(report.plot().axes)
        1
        """
        names, abscissas = zip(
            *(outcome.problem.get_abscissa(outcome.inputs) for outcome in self.outcomes), strict=True
        )
        errors = [max(outcome.relative_errors) for outcome in self.outcomes]
        return plot_errors(
            path,
            ", ".join(dict.fromkeys(names)),
            abscissas,
            errors,
            [outcome.passed for outcome in self.outcomes],
        )

    def write_junit(self, path: str | Path) -> None:
        """Write the report as JUnit XML, with one test case for each result.

        Parameters
        ----------
        path : str or Path
            The output file, which is replaced atomically.

        Raises
        ------
        InputError
            If `path` cannot be written.

        Examples
        --------
        >>> from verify.testing import measure
        >>> report = measure(lambda x: 0.4, "normal", kind="cdf", inputs=[[0]])
        >>> from tempfile import TemporaryDirectory
        >>> with TemporaryDirectory() as directory:
        ...     report.write_junit(Path(directory, "report.xml"))
        """
        root = ElementTree.Element("testsuites")
        counts = {"tests": str(len(self.outcomes)), "failures": str(len(self.regressions)), "errors": "0"}
        suite = ElementTree.SubElement(root, "testsuite", {"name": "verify compare", **counts})
        for outcome in self.outcomes:
            case = ElementTree.SubElement(
                suite, "testcase", classname=outcome.problem.kind, name=outcome.label
            )
            if self.baseline and self.baseline.is_known_failure(outcome):
                ElementTree.SubElement(case, "skipped", message="a known failure, in the baseline")
            elif not outcome.passed:
                outcome = self._refine_reference(outcome)
                message = outcome.error_message or f"{outcome.digits_lost:g} digits lost"
                ElementTree.SubElement(case, "failure", message=message).text = self._format_failure(outcome)
        ElementTree.SubElement(suite, "system-out").text = self.text(worst=0)
        with write_atomically(path) as temporary_path:
            ElementTree.ElementTree(root).write(temporary_path, encoding="utf-8", xml_declaration=True)


def _format_values(outcome: CaseResult) -> list[tuple[str, str, str]]:
    """Return the name, the actual text and the expected text of each output."""
    names = outcome.problem.get_output_names(len(outcome.expected))
    actual_texts = [*map(repr, outcome.actual)]
    actual_texts += ["nothing"] * len(names)
    return list(
        zip(
            names,
            actual_texts,
            (format_decimal(value, outcome.digits or FLOAT64.digits) for value in outcome.expected),
            strict=False,
        )
    )
