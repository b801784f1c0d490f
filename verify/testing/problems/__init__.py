"""The functions that can be tested: one module for each kind of problem."""

from dataclasses import fields

from verify.errors import InputError, make_unknown_name_error
from verify.mathematics.numbers import NumberLike
from verify.models import catalog
from verify.models.distribution import Distribution
from verify.models.families import Family
from verify.statistics.intervals.spending import SpendingLike
from verify.testing.problems.base import Problem
from verify.testing.problems.counts import COUNT_PROBLEMS
from verify.testing.problems.coverage import PointwiseCoverageProblem
from verify.testing.problems.functions import FUNCTION_PROBLEMS
from verify.testing.problems.interval import IntervalProblem
from verify.testing.problems.posterior import PosteriorProblem

type ModelLike = Family | Distribution | str
type Setting = NumberLike | SpendingLike | None

KINDS: dict[str, type[Problem]] = {
    problem.kind: problem
    for problem in (
        IntervalProblem,
        PosteriorProblem,
        PointwiseCoverageProblem,
        *FUNCTION_PROBLEMS,
    )
}


def format_model(model: ModelLike) -> str:
    """Return the text of `model`, which may also be one of SciPy's distributions."""
    return str(model if isinstance(model, str | Family) else catalog.distribution(model)).strip()


def build_problem(family: ModelLike, kind: Setting = None, **settings: Setting) -> Problem:
    """Build and validate the problem of `kind`. A setting that is None takes its default."""
    kind = str(kind or "interval")
    if kind not in KINDS:
        raise make_unknown_name_error("kind", kind, KINDS)
    explicit = {name: str(value) for name, value in settings.items() if value is not None}
    known = [field.name for field in fields(KINDS[kind])][1:]
    if unknown := sorted(explicit.keys() - set(known)):
        accepted = ", ".join(known) or "no settings"
        raise InputError(f"{unknown[0]} does not apply to the kind {kind!r}, which takes {accepted}.")
    text = format_model(family)
    kinds = KINDS | COUNT_PROBLEMS if text.lower().startswith(catalog.COUNT_FAMILIES) else KINDS
    problem = kinds[kind](text, **explicit)
    problem.validate_settings()
    return problem
