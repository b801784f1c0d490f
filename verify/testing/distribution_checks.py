"""Check every method of another library's distribution."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Unpack
lazy from unittest import SkipTest

from verify.errors import InputError, format_value, make_unknown_name_error
from verify.testing.assertions import CaseOptions, assert_passed, cases, run_cases
from verify.testing.baseline import Baseline
from verify.testing.digit_map import format_table
from verify.testing.methods import METHOD_NAMES, BoundMethod, find_methods
from verify.testing.outcomes import CaseResult
from verify.testing.problems import ModelLike, build_problem
from verify.testing.reports import DEFAULT_SHOWN_COUNT, ComparisonReport
from verify.testing.reproduction import Origin, find_importable_name
from verify.testing.sampling import generate_points

_NOT_IMPLEMENTED = "raised NotImplementedError"


@dataclass(frozen=True, repr=False)
class DistributionReport(ComparisonReport):
    """The results of `check_distribution`: a `ComparisonReport` of all the methods together.

    Attributes
    ----------
    methods : mapping of str to ComparisonReport
        The report of each method, by SciPy's classic name.

    Examples
    --------
    >>> from statistics import NormalDist
    >>> list(check_distribution(NormalDist(), "normal", suite="ordinary").methods)
    ['pdf', 'cdf', 'ppf']
    """

    methods: Mapping[str, ComparisonReport] = field(default_factory=dict)

    def get_worst_failures(self, count: int = DEFAULT_SHOWN_COUNT) -> list[CaseResult]:
        """Return `count` regressions: the worst of each method, then the second worst, and so on."""
        ranked = [*enumerate(report.get_worst_failures(count)) for report in self.methods.values()]
        return [failure for _, failure in sorted(ranked, key=lambda pair: pair[0])[:count]]

    def _format_tables(self) -> list[str]:
        rows = [["method", "cases", "failed"]]
        rows += [
            [name, f"{len(report.outcomes):,}", f"{len(report.failures):,}"]
            for name, report in self.methods.items()
        ]
        return ["", *format_table(rows), *super()._format_tables()]

    def _format_failure(self, outcome: CaseResult) -> str:
        return f"{outcome.problem.kind}, {super()._format_failure(outcome)}"


@dataclass(frozen=True)
class MethodCheck:
    """One method with its options, as the `verify_method` fixture provides it."""

    kind: str
    method: BoundMethod
    family: ModelLike
    options: CaseOptions
    rerun_command: str = ""

    def measure_errors(self) -> ComparisonReport | None:
        """Run the cases. Return None if the method only raises NotImplementedError, as PyTorch's stubs do."""
        options: CaseOptions = {"suite": "all", **self.options, "kind": self.kind}
        case_list = cases(self.family, **options)
        probe = run_cases(self.method, [replace(case, baseline=None) for case in case_list[:1]])
        if probe.outcomes[0].error_message.startswith(_NOT_IMPLEMENTED):
            return None
        name = find_importable_name(self.method.implementation, "distribution")
        origin = Origin(*name, case_list[0].call_options, is_distribution=True)
        return replace(run_cases(self.method, case_list), origin=origin)

    def check(self) -> None:
        """Raise AssertionError unless the method passes. If it is not implemented, skip the test."""
        __tracebackhide__ = True
        if (report := self.measure_errors()) is None:
            raise SkipTest(f"{self.method.name} raises NotImplementedError.")
        assert_passed(report, self.rerun_command)


def list_method_checks(
    distribution: object,
    family: ModelLike,
    methods: Iterable[str] | None = None,
    **options: Unpack[CaseOptions],
) -> list[MethodCheck]:
    """Validate the arguments of `check_distribution`, and list the checks that it runs."""
    if "kind" in options:
        raise InputError('kind does not apply to a whole distribution; use methods, as in methods=["cdf"].')
    problem = build_problem(family, "cdf")
    inputs = problem.draw_case("ordinary", next(generate_points("")))
    parameters = dict(zip(problem.parameters, inputs[1:], strict=True))
    available = find_methods(distribution, parameters, problem.build_model(inputs).is_discrete)
    kinds = list(available) if methods is None else [*([methods] if isinstance(methods, str) else methods)]
    for kind in kinds:
        if kind not in METHOD_NAMES:
            raise make_unknown_name_error("method", str(kind), METHOD_NAMES)
        if kind not in available:
            raise InputError(
                f"{format_value(distribution)} has no {kind}; choose from {', '.join(available)}."
            )
    return [MethodCheck(kind, available[kind], family, options) for kind in kinds]


def check_distribution(
    distribution: object,
    family: ModelLike,
    *,
    methods: Iterable[str] | None = None,
    **options: Unpack[CaseOptions],
) -> DistributionReport:
    """Run every suite on every method that `distribution` has, under SciPy's or PyTorch's names.

    Parameters
    ----------
    distribution : object
        An object whose methods take the free parameters after their argument, as `scipy.stats.gamma`'s do;
        or a class or function that builds a distribution from the free parameters.
    family : Distribution or str
        The same law, with names for the parameters to vary, such as ``"gamma(shape)"``.
    methods : iterable of str, optional
        Those to check, from ``"pdf"`` to ``"isf"``. By default, all that `distribution` implements.
    **options
        The keywords of `cases`, other than `kind`. `suite` is ``"all"`` by default.

    Returns
    -------
    DistributionReport
        It is true if every case passed, so a test must assert it.

    Raises
    ------
    InputError
        If an argument is invalid, or `distribution` implements none of the methods.
    UndecidedError
        If a reference value cannot be computed within the limits.

    Examples
    --------
    >>> from scipy import stats
    >>> check_distribution(stats.gamma, "gamma(shape)", suite="ordinary").passed
    True
    """
    baseline = Baseline.open_optional(options.get("baseline"), options.get("update_baseline", False))
    options["baseline"] = baseline
    checks = list_method_checks(distribution, family, methods, **options)
    reports = {check.kind: report for check in checks if (report := check.measure_errors()) is not None}
    if not reports:
        raise InputError(
            f"{format_value(distribution)} implements none of the methods, so nothing was checked."
        )
    stubs = [check.method.name for check in checks if check.kind not in reports]
    first = next(iter(reports.values()))
    return DistributionReport(
        [*report.outcomes for report in reports.values()],
        first.tolerance,
        notes=(f"Not implemented, and not checked: {', '.join(stubs)}.",) if stubs else (),
        origin=first.origin,
        baseline=baseline,
        methods=reports,
    )
