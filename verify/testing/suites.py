"""Named, repeatable sets of cases."""

import random
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from verify import limits
from verify.errors import InputError, UndecidedError, format_value, make_unknown_name_error
from verify.mathematics.numbers import validate_integer
from verify.testing.float_formats import FloatFormat
from verify.testing.grids import GRID_SUITES, generate_grid_rows
from verify.testing.problems import ModelLike, Setting, build_problem
from verify.testing.problems.base import Inputs, Problem
from verify.testing.sampling import Point, generate_points

SUITES = ("ordinary", "tails", "threshold", "tiny-alpha", "shapes", "boundary", *GRID_SUITES)
DEFAULT_CASE_COUNT = 30  # per random suite
_MAX_FAILED_DRAWS = 40  # consecutive duplicate or invalid draws, beyond len(seen), that end a suite


def suites_of(family: ModelLike, **settings: Setting) -> tuple[str, ...]:
    """List the suites that apply to a problem.

    Parameters
    ----------
    family : Family, Distribution or str
        The model, such as ``"location(normal)"``. The suites vary a parameter that is given by name,
        as in ``"gamma(shape)"``.
    **settings
        `kind`: ``"interval"`` (default), ``"coverage"``, ``"posterior"``, or a distribution's method,
        from ``"pdf"`` to ``"isf"``. The first two take `spending`; a posterior takes `method`,
        `center`, `lower_bound` and `upper_bound`.

    Returns
    -------
    tuple of str
        The valid values of `suite` in `cases`, other than ``"all"``.

    Raises
    ------
    InputError
        If `family` or a setting is invalid.

    Examples
    --------
    >>> suites_of("location(normal)")
    ('ordinary', 'tails', 'threshold', 'tiny-alpha')
    """
    return build_problem(family, **settings).suites


def select_suites(problem: Problem, suite: str) -> tuple[str, ...]:
    if suite == "all":
        return problem.suites
    if suite not in SUITES:
        raise make_unknown_name_error("suite", str(suite), (*SUITES, "all"))
    if suite not in problem.suites:
        raise InputError(
            f"The {problem.kind} of {format_value(problem.family)} has no suite {suite!r}; choose from "
            f"{', '.join(problem.suites)}, or leave a parameter free, as in gamma(shape) or "
            "truncated(normal, low, high)."
        )
    return (suite,)


def generate_cases(
    problem: Problem, suite: str, seed: int, float_format: FloatFormat, is_shuffled: bool = False
) -> Iterator[tuple[Point | None, Inputs]]:
    """Yield the distinct cases of `suite` that have a reference. Those of a random suite have a point."""
    seed_text = f"{suite} {validate_integer(seed, 'seed', 0, 2**64)}"
    if suite in GRID_SUITES:
        generator = random.Random(seed_text)
        for inputs in _generate_grid_cases(problem, suite, generator, float_format, is_shuffled):
            yield None, inputs
    else:
        yield from _generate_random_cases(problem, suite, generate_points(seed_text), float_format)


def _generate_random_cases(
    problem: Problem, suite: str, points: Iterator[Point], float_format: FloatFormat
) -> Iterator[tuple[Point, Inputs]]:
    seen: set[Inputs] = set()
    failed_draw_count = 0
    last_error = None
    for point in points:
        failed_draw_count += 1
        try:
            inputs = problem.draw_case(suite, point, float_format)
        except (InputError, UndecidedError) as error:
            last_error = error
        else:
            if inputs not in seen:
                failed_draw_count = 0
                seen.add(inputs)
                yield point, inputs
        if failed_draw_count >= _MAX_FAILED_DRAWS + len(seen):
            break
    # The other suites can lie outside a model, as the negative means of `boundary` do for a Poisson law.
    if last_error and not seen and suite == "ordinary":
        raise last_error


def _generate_grid_cases(
    problem: Problem, suite: str, generator: random.Random, float_format: FloatFormat, is_shuffled: bool
) -> Iterator[Inputs]:
    candidates = []
    for row in generate_grid_rows(problem, suite, generator):
        with suppress(InputError, UndecidedError):
            parameters = problem.complete_parameters(row.model_parameters, row.window, float_format)
            problem.build_model(parameters)
            candidates += [(rule, parameters) for rule in row.argument_rules]
    if is_shuffled:
        candidates.sort(key=lambda _: generator.random())  # unlike `shuffle`, stable across Python versions
    seen: set[str] = set()  # as text, in which 1 differs from 1.0 and NaN equals itself
    for rule, parameters in candidates:
        try:
            inputs = problem.build_case(rule, parameters, float_format)
        except InputError, UndecidedError:
            continue
        if (text := repr(inputs)) not in seen:
            seen.add(text)
            yield inputs


def generate_labelled_cases(
    problem: Problem, suite: str, seed: int, count: int | None, float_format: FloatFormat
) -> Iterator[tuple[str, int, Inputs]]:
    """Yield (suite name, case number, inputs) for up to `count` cases of each selected suite."""
    names = select_suites(problem, suite)
    if count is not None:
        count = validate_integer(count, "count", 1, limits.MAX_ROWS // len(names))
    is_empty = True
    for name in names:
        suite_cases = generate_cases(problem, name, seed, float_format, is_shuffled=count is not None)
        max_count = count or (None if name in GRID_SUITES else DEFAULT_CASE_COUNT)
        for number, (_, inputs) in enumerate(islice(suite_cases, max_count), 1):
            is_empty = False
            yield name, number, inputs
    if is_empty:
        raise make_empty_suite_error(problem, suite)


def make_empty_suite_error(problem: Problem, suite: str) -> InputError:
    return InputError(
        f"No case of the suite {suite!r} has a reference for the {problem.kind} of "
        f"{format_value(problem.family)}; choose another suite."
    )
