"""Candidates for a point at which a goal of the calculus search is false."""

import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import floor, inf, log10

from flint import arb, fmpq

from verify.claims.kernel.calculus.enclosures import enclose_term, get_ball_sign
from verify.claims.kernel.calculus.terms import Atom, RuleError, Term, to_fraction, to_term
from verify.claims.kernel.calculus.theorems import check_deadline
from verify.claims.tactics.calculus.goals import Goal
from verify.claims.tactics.calculus.sampling import RegionSampler, SamplePoint, draw_points, is_in_region
from verify.mathematics.precision import arb_precision

_BITS = 320
_DRAW_COUNT = 160
_START_COUNT = 4
_STEP_COUNT = 120
_MAX_SUSPECTS = 12
_MAX_DIGITS = 40
_EXTREME_EXPONENTS = (-9, 6, -15, 10, -30, 20, -100, 50, 100, 200)


def find_sampled_violations(goal: Goal, sampler: RegionSampler) -> Iterator[dict[Atom, Term]]:
    """Yield a point of the search's own sample at which `goal` is false, if there is one."""
    signs = sampler.get_sign_sequence(goal.region, goal.term)
    pairs = zip(sampler.get_points(goal.region, goal.term.variables), signs, strict=True)
    yield from _simplify_first_violation(
        goal, [point for point, sign in pairs if sign not in (None, *goal.signs)]
    )


def find_violations(
    goal: Goal, suspects: list[dict[Atom, Term]], deadline: float
) -> Iterator[dict[Atom, Term]]:
    """Yield points near `suspects`, and from minimising the margin, at which `goal` may be false."""
    points = draw_points(goal.region, goal.variables, _DRAW_COUNT)
    for side, exponent in product((1, -1), _EXTREME_EXPONENTS) if len(goal.variables) == 1 else ():
        yield from _simplify_first_violation(
            goal, [dict.fromkeys(goal.variables, arb(side * 10.0**exponent))]
        )
    for suspect in suspects[:_MAX_SUSPECTS]:
        if suspect.keys() == goal.variables and not any(value.variables for value in suspect.values()):
            yield from _simplify_first_violation(goal, [_evaluate_suspect(suspect, {})])
            yield suspect
        points += [_evaluate_suspect(suspect, _copy_variables(goal, point)) for point in points[:3]]
    with arb_precision(_BITS):
        starts = sorted(
            points, key=lambda point: _measure_margin(goal, _copy_variables(goal, point), deadline)
        )
    generator = random.Random(0)
    for start in starts[:_START_COUNT] + starts[_START_COUNT :: len(starts) // _START_COUNT or 1]:
        if goal.variables:
            yield from _simplify_first_violation(goal, [_minimize_margin(goal, start, generator, deadline)])


def _copy_variables(goal: Goal, point: SamplePoint) -> SamplePoint:
    return {variable: point.get(variable, arb(0)).mid() for variable in sorted(goal.variables)}


def _evaluate_suspect(suspect: dict[Atom, Term], point: SamplePoint) -> SamplePoint:
    with arb_precision(_BITS):
        return point | {variable: enclose_term(value, dict(point)) for variable, value in suspect.items()}


def _measure_margin(goal: Goal, point: SamplePoint, deadline: float) -> float:
    """Return the term over the sum of the sizes of its summands, signed so that a violation is negative."""
    check_deadline(deadline)
    point = dict(point)
    if not is_in_region(goal.region, point):
        return inf
    values = [enclose_term(summand, point) for summand in goal.term.get_summands()]
    ratio = sum(values, arb(0)) / sum(map(abs, values), arb(0))
    if not get_ball_sign(ratio):
        return inf
    return float(ratio) * goal.orientation if goal.orientation else -abs(float(ratio))


def _minimize_margin(
    goal: Goal, start: SamplePoint, generator: random.Random, deadline: float
) -> SamplePoint:
    """Random descent, with steps whose size adapts to their success."""
    with arb_precision(_BITS):
        point = _copy_variables(goal, start)
        margin = _measure_margin(goal, point, deadline)
        step = 0.2
        for _ in range(_STEP_COUNT):
            if margin < 0 or step < 1e-9:
                break
            trial = {
                name: (value + (abs(value) + 0.01) * generator.gauss(0, step)).mid()
                for name, value in point.items()
            }
            if (trial_margin := _measure_margin(goal, trial, deadline)) < margin:
                point = trial
                margin = trial_margin
                step = min(2 * step, 1)
            else:
                step *= 0.8
        return point


def _is_violation(goal: Goal, point: SamplePoint) -> bool:
    point = _copy_variables(goal, point)
    sign = get_ball_sign(enclose_term(goal.term, point))
    return sign is not None and sign not in goal.signs and is_in_region(goal.region, point)


def _simplify_first_violation(goal: Goal, points: list[SamplePoint]) -> list[dict[Atom, Term]]:
    """Return the first violation among `points`, rounded to as few digits as keep it one."""
    with arb_precision(_BITS), suppress(RuleError):
        violations = [_copy_variables(goal, point) for point in points if _is_violation(goal, point)]
        if not violations:
            return []
        point = min(
            violations, key=lambda each: sum(abs(float((abs(x) + 1e-30).log())) for x in each.values())
        )
        for variable in sorted(goal.variables):
            while abs(point[variable]) > 2 and _is_violation(
                goal, trial := point | {variable: point[variable] / 2}
            ):
                point = trial
        values = {variable: to_fraction(value.fmpq()) for variable, value in point.items()}
        for variable, value in values.items():
            magnitude = floor(log10(abs(value.numerator) or 1) - log10(value.denominator))
            for rounded in (round(value, digits - magnitude) for digits in range(-1, _MAX_DIGITS)):
                trial = point | {variable: arb(fmpq(rounded.numerator, rounded.denominator))}
                if _is_violation(goal, trial):
                    point = trial
                    values[variable] = Fraction(rounded)
                    break
        return [{variable: to_term(value) for variable, value in values.items()}]
    return []
