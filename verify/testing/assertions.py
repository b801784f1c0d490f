"""Check a Python function against the suites."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

from numpy.typing import DTypeLike

from verify.errors import InputError, format_value
from verify.mathematics.numbers import validate_plain_numbers
from verify.testing import suites
from verify.testing.baseline import Baseline, BaselineLike
from verify.testing.calls import Caller, CallOptions
from verify.testing.float_formats import parse_float_format
from verify.testing.outcomes import CaseResult, check_call
from verify.testing.problems import ModelLike, Setting, build_problem
from verify.testing.problems.base import Implementation, Inputs, Problem
from verify.testing.reports import ComparisonReport
from verify.testing.reproduction import Origin, find_importable_name
from verify.testing.tolerance import Tolerance


class CaseOptions(TypedDict, total=False):
    """The keywords of `cases`."""

    suite: str
    seed: int
    count: int | None
    inputs: Iterable[Sequence[float] | Mapping[str, float]] | None
    rtol: float | None
    atol: float | None
    ulps: float | None
    dtype: DTypeLike
    vectorized: bool
    timeout: float | None
    baseline: BaselineLike
    update_baseline: bool
    kind: str
    spending: Setting
    method: str
    center: Setting
    lower_bound: Setting
    upper_bound: Setting


@dataclass(frozen=True, repr=False)
class Case:
    """One test case, as `cases` and the `verify_case` fixture provide it.

    Attributes
    ----------
    problem : Problem
        The kind of function, the family and the settings.
    label : str
        The suite and the number of the case in it.
    inputs : tuple of float
        The arguments, followed by the free parameters.
    tolerance : Tolerance
        The allowed error.
    call_options : CallOptions
        Whether the function takes arrays, and its timeout.
    baseline : Baseline or None
        The known failures.
    rerun_command : str
        The pytest command that runs only this case; empty outside pytest.

    Examples
    --------
    >>> cases("normal", kind="cdf", inputs=[[1.5]])[0].inputs
    (1.5,)
    """

    problem: Problem
    label: str
    inputs: Inputs
    tolerance: Tolerance
    call_options: CallOptions
    baseline: Baseline | None
    rerun_command: str = ""

    def __repr__(self) -> str:
        return f"Case({self.label}: {dict(zip(self.problem.inputs, self.inputs, strict=True))})"

    def check(self, function: Implementation) -> None:
        """Assert that the output of `function` for this case is within the tolerance.

        Parameters
        ----------
        function : callable
            The implementation. It receives the inputs of a case as floats: by keyword if it has parameters
            of those names, otherwise by position.

        Raises
        ------
        AssertionError
            If the output is wrong, or `function` raises an exception.

        Examples
        --------
        >>> from statistics import NormalDist
        >>> cases("normal", kind="cdf")[0].check(NormalDist().cdf)
        """
        __tracebackhide__ = True
        assert_passed(run_cases(function, [self]), self.rerun_command)


def cases(
    family: ModelLike,
    *,
    suite: str = "ordinary",
    seed: int = 0,
    count: int | None = None,
    inputs: Iterable[Sequence[float] | Mapping[str, float]] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    ulps: float | None = None,
    dtype: DTypeLike = "float64",
    vectorized: bool = False,
    timeout: float | None = None,
    baseline: BaselineLike = None,
    update_baseline: bool = False,
    **settings: Setting,
) -> list[Case]:
    """Generate the cases of a suite, or build cases from `inputs`.

    Parameters
    ----------
    family : Family, Distribution or str
        The model, such as ``"location(normal)"``. The suites vary a parameter that is given by name,
        as in ``"gamma(shape)"``.
    suite : str, default "ordinary"
        A name from `suites_of`, or ``"all"``.
    seed : int, default 0
        Selects the cases. The same seed gives the same cases on every platform.
    count : int, optional
        The maximum number of cases in each suite. By default a random suite has 30, and a grid is complete.
    inputs : iterable of sequences or mappings, optional
        Explicit inputs, in place of a suite.
    rtol, atol, ulps : float, optional
        If any is given, the allowed error is ``atol + rtol * |reference| + ulps * ulp(reference)``.
        The default is a relative error of 1e-11 plus an allowance for conditioning.
    dtype : {"float64", "float32"}, default "float64"
        The format of the inputs, which also sets the default tolerance.
    vectorized : bool, default False
        Pass NumPy arrays, with one element for each case.
    timeout : float, optional
        The seconds after which a call fails. The calls then run in a child process.
    baseline : str or Path, optional
        A file of known failures, which do not fail the test.
    update_baseline : bool, default False
        Record the failures of this run in `baseline`.
    **settings
        `kind`: ``"interval"`` (default), ``"coverage"``, ``"posterior"``, or a distribution's method,
        from ``"pdf"`` to ``"isf"``. The first two take `spending`; a posterior takes `method`,
        `center`, `lower_bound` and `upper_bound`.

    Returns
    -------
    list of Case
        At least one case.

    Raises
    ------
    InputError
        If an argument is invalid.
    UndecidedError
        If a reference value cannot be computed within the limits.

    Examples
    --------
    >>> cases("location(normal)", count=1)
    [Case(ordinary-1: {'a1': 0.282, 'a2': 1.0, 'alpha': 0.2})]
    """
    problem = build_problem(family, **settings)
    float_format = parse_float_format(dtype)
    tolerance = Tolerance(rtol, atol, ulps, float_format)
    call_options = CallOptions(vectorized, timeout)
    baseline = Baseline.open_optional(baseline, update_baseline)
    if inputs is None:
        labelled_inputs = suites.generate_labelled_cases(problem, suite, seed, count, float_format)
    else:
        validate_plain_numbers(inputs, "inputs")
        labelled_inputs = (
            ("case", number, tuple(map(float_format.round_value, _parse_inputs(problem, case))))
            for number, case in enumerate(inputs, 1)
        )
    result = [
        Case(problem, f"{name}-{number}", values, tolerance, call_options, baseline)
        for name, number, values in labelled_inputs
    ]
    if not result:
        raise InputError("inputs is empty, so nothing would be checked; give a case, or leave it out.")
    return result


def measure(function: Implementation, family: ModelLike, **options: Unpack[CaseOptions]) -> ComparisonReport:
    """Run `function` on ``cases(family, **options)``, and report its errors.

    Parameters
    ----------
    function : callable
        The implementation. It receives the inputs of a case as floats: by keyword if it has parameters
        of those names, otherwise by position.
    family : Family, Distribution or str
        The model, such as ``"location(normal)"``. The suites vary a parameter that is given by name,
        as in ``"gamma(shape)"``.
    **options
        The keywords of `cases`, such as `kind`, `suite`, `count` and `rtol`.

    Returns
    -------
    ComparisonReport
        The result of each case. An exception in `function` is a failure of that case.

    Raises
    ------
    InputError
        If an argument is invalid.
    UndecidedError
        If a reference value cannot be computed within the limits.

    Examples
    --------
    >>> from statistics import NormalDist
    >>> measure(NormalDist().cdf, "normal", kind="sf", count=3).mistakes
    {'other-tail': 3}
    """
    return run_cases(function, cases(family, **options))


def assert_matches(function: Implementation, family: ModelLike, **options: Unpack[CaseOptions]) -> None:
    """Assert that `function` passes every case of ``cases(family, **options)``.

    Parameters
    ----------
    function : callable
        The implementation. It receives the inputs of a case as floats: by keyword if it has parameters
        of those names, otherwise by position.
    family : Family, Distribution or str
        The model, such as ``"location(normal)"``. The suites vary a parameter that is given by name,
        as in ``"gamma(shape)"``.
    **options
        The keywords of `cases`, such as `kind`, `suite`, `count` and `rtol`.

    Raises
    ------
    AssertionError
        If a case fails. The message is the text of the report.
    InputError
        If an argument is invalid.
    UndecidedError
        If a reference value cannot be computed within the limits.

    Examples
    --------
    >>> from statistics import NormalDist
    >>> assert_matches(NormalDist().inv_cdf, "normal", kind="quantile")
    """
    __tracebackhide__ = True
    assert_passed(measure(function, family, **options))


def assert_passed(report: ComparisonReport, rerun_command: str = "") -> None:
    """Raise AssertionError unless `report` passed, and warn if it has fixed cases."""
    __tracebackhide__ = True
    if not report:
        raise AssertionError(report.text() + (f"\n  rerun: {rerun_command}" if rerun_command else ""))
    if report.fixed:
        with warnings.catch_warnings(action="always"):  # a fix must not fail a run under `-W error`
            warnings.warn(report.describe_fixed(), stacklevel=3)


def run_cases(function: Implementation, case_list: Sequence[Case]) -> ComparisonReport:
    """Call `function` on cases that share their problem and options."""
    first = case_list[0]
    with Caller(function, first.problem, first.tolerance.float_format, first.call_options) as caller:
        outputs = caller.compute_outputs([case.inputs for case in case_list])
    outcomes = [
        check_call(case.problem, case.label, case.inputs, output, case.tolerance)
        for case, output in zip(case_list, outputs, strict=True)
    ]
    if first.baseline and first.baseline.is_updating:
        first.baseline.record_results(outcomes)
    return build_report(function, outcomes, first.tolerance, first.call_options, first.baseline)


def build_report(
    function: Implementation,
    outcomes: list[CaseResult],
    tolerance: Tolerance,
    call_options: CallOptions,
    baseline: Baseline | None = None,
) -> ComparisonReport:
    """Build a report whose reproduction lines refer to `function` by its importable name, if it has one."""
    origin = Origin(*find_importable_name(function, "function"), call_options)
    return ComparisonReport(outcomes, tolerance, origin=origin, baseline=baseline)


def _parse_inputs(problem: Problem, case: Sequence[float] | Mapping[str, float]) -> Inputs:
    try:
        values = [case[name] for name in problem.inputs] if isinstance(case, Mapping) else case
        validate_plain_numbers(values, "inputs")
        return tuple(float(value) for value, _ in zip(values, problem.inputs, strict=True))
    except InputError:
        raise
    except KeyError, TypeError, ValueError, OverflowError:
        names = ", ".join(problem.inputs)
        raise InputError(
            f"Each of the inputs must hold numbers for ({names}), but one is {format_value(case)}."
        ) from None
