"""Search for the input with the largest error, and shrink it to simple numbers."""

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from numpy.typing import DTypeLike

from verify import limits
from verify.errors import InputError, UndecidedError
from verify.mathematics.numbers import validate_integer
from verify.testing import suites
from verify.testing.assertions import build_report
from verify.testing.calls import Caller, CallOptions
from verify.testing.float_formats import parse_float_format
from verify.testing.outcomes import CaseResult, check_call
from verify.testing.problems import ModelLike, Setting, build_problem
from verify.testing.problems.base import Implementation, Inputs, Problem
from verify.testing.reports import ComparisonReport
from verify.testing.sampling import WRITTEN_DIGITS, Point, round_to_digits
from verify.testing.tolerance import Tolerance

_SIMPLEST_VALUES = {"alpha": (0.05,), "a2": (1.0,), "sd": (1.0,), "rate": (1.0,)}


class _CachedRunner:
    """Calls the function at most once for each input. `len(seen)` is the number of calls."""

    def __init__(self, caller: Caller, problem: Problem, tolerance: Tolerance) -> None:
        self.caller = caller
        self.problem = problem
        self.tolerance = tolerance
        self.seen: dict[Inputs, CaseResult] = {}

    def __call__(self, inputs: Inputs) -> CaseResult:
        inputs = tuple(map(self.tolerance.float_format.round_value, inputs))
        if inputs not in self.seen:
            self.problem.compute_values(inputs)  # raises before the call if there is no reference
            (output,) = self.caller.compute_outputs([inputs])
            self.seen[inputs] = check_call(self.problem, "worst", inputs, output, self.tolerance)
        return self.seen[inputs]


def search(
    function: Implementation,
    family: ModelLike,
    *,
    budget: int = 300,
    suite: str = "all",
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    ulps: float | None = None,
    dtype: DTypeLike = "float64",
    vectorized: bool = False,
    timeout: float | None = None,
    **settings: Setting,
) -> ComparisonReport:
    """Search for the input at which `function` has its largest error, and simplify it.

    Parameters
    ----------
    function : callable
        The implementation. It receives the inputs of a case as floats: by keyword if it has parameters
        of those names, otherwise by position.
    family : Family, Distribution or str
        The model, such as ``"location(normal)"``. The suites vary a parameter that is given by name,
        as in ``"gamma(shape)"``.
    budget : int, default 300
        The maximum number of calls to `function`.
    suite : str, default "all"
        Restricts the search to the range of one suite.
    seed : int, default 0
        The seed of the search.
    rtol, atol, ulps : float, optional
        If any is given, the allowed error is ``atol + rtol * |reference| + ulps * ulp(reference)``.
        The default is a relative error of 1e-11 plus an allowance for conditioning.
    dtype, vectorized, timeout : optional
        As in `cases`.
    **settings
        `kind`: ``"interval"`` (default), ``"coverage"``, ``"posterior"``, or a distribution's method,
        from ``"pdf"`` to ``"isf"``. The first two take `spending`; a posterior takes `method`,
        `center`, `lower_bound` and `upper_bound`.

    Returns
    -------
    ComparisonReport
        A report with one result: the worst input found.

    Raises
    ------
    InputError
        If an argument is invalid.
    UndecidedError
        If a reference value cannot be computed within the limits.

    Examples
    --------
    >>> search(lambda x: 0.5, "normal", kind="cdf", budget=10).passed
    False
    """
    problem = build_problem(family, **settings)
    budget = validate_integer(budget, "budget", 1, limits.MAX_ROWS)
    tolerance = Tolerance(rtol, atol, ulps, parse_float_format(dtype))
    call_options = CallOptions(vectorized, timeout)
    # Half of `budget` samples the suites, a quarter is for hill climbing, and the rest for shrinking.
    samples = list(islice(_interleave_suites(problem, suite, seed, tolerance), math.ceil(budget / 2)))
    if not samples:
        raise suites.make_empty_suite_error(problem, suite)
    with Caller(function, problem, tolerance.float_format, call_options) as caller:
        runner = _CachedRunner(caller, problem, tolerance)
        name, point, inputs = max(samples, key=lambda case: runner(case[2]).error_ratio)
        worst = runner(inputs)
        if point:
            worst = _maximize_error(runner, name, point, worst, budget // 4, random.Random(seed))
        if not worst.passed:
            worst = _shrink_inputs(runner, worst, budget)
    return build_report(function, [worst], tolerance, call_options)


def _interleave_suites(
    problem: Problem, suite: str, seed: int, tolerance: Tolerance
) -> Iterator[tuple[str, Point | None, Inputs]]:
    names = suites.select_suites(problem, suite)
    cases = (
        suites.generate_cases(problem, name, seed, tolerance.float_format, is_shuffled=True) for name in names
    )
    for batch in zip_longest(*cases):
        yield from ((name, case[0], case[1]) for name, case in zip(names, batch, strict=True) if case)


def _maximize_error(
    runner: _CachedRunner, suite: str, point: Point, worst: CaseResult, steps: int, generator: random.Random
) -> CaseResult:
    """Maximize `error_ratio` by random hill climbing from `point`."""
    for _ in range(steps):
        if worst.error_ratio == math.inf:
            break
        step_size = 10 ** generator.uniform(-2.5, -0.5)
        perturbed = tuple(min(max(generator.gauss(value, step_size), 0), 1 - 1e-9) for value in point)
        with suppress(InputError, UndecidedError):
            outcome = runner(runner.problem.draw_case(suite, perturbed, runner.tolerance.float_format))
            if outcome.error_ratio > worst.error_ratio:
                point = perturbed
                worst = outcome
    return worst


def _shrink_inputs(runner: _CachedRunner, worst: CaseResult, budget: int) -> CaseResult:
    """Accept simpler inputs while they fail and lose at least `worst.digits_lost` - 1 digits."""
    min_digits_lost = worst.digits_lost - 1
    candidates = _generate_simpler_inputs(runner.problem, worst.inputs)
    while len(runner.seen) < budget and (inputs := next(candidates, None)):
        with suppress(InputError, UndecidedError):
            if not (outcome := runner(inputs)).passed and outcome.digits_lost >= min_digits_lost:
                worst = outcome
                candidates = _generate_simpler_inputs(runner.problem, inputs)
    return worst


def _generate_simpler_inputs(problem: Problem, inputs: Inputs) -> Iterator[Inputs]:
    """Yield inputs that are smaller in a fixed order, so that shrinking terminates."""

    def compute_complexity(name: str, value: float) -> tuple[bool, int, float]:
        digits = next((n for n in range(1, 18) if round_to_digits(value, n) == value), 17)
        return value not in _SIMPLEST_VALUES.get(name, ()), digits, abs(math.log(abs(value))) if value else -1

    yield from (candidate for candidate in problem.generate_equivalent_inputs(inputs) if candidate != inputs)
    for index, (name, value) in enumerate(zip(problem.inputs, inputs, strict=True)):
        # Magnitudes closer to 1 show where the failure starts.
        closer_to_one = [math.copysign(abs(value) ** power, value) for power in (0.25, 0.5, 0.75, 0.9)]
        shorter = [round_to_digits(value, digits) for digits in range(1, WRITTEN_DIGITS + 1)]
        for replacement in (
            *_SIMPLEST_VALUES.get(name, ()),
            *(round_to_digits(candidate, 1) for candidate in closer_to_one),
            *shorter,
        ):
            if compute_complexity(name, replacement) < compute_complexity(name, value):
                yield (*inputs[:index], replacement, *inputs[index + 1 :])
