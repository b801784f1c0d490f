"""The suites that enumerate a grid, so that no range of a parameter or an argument is left out."""

import math
import random
from collections.abc import Callable, Iterator
from itertools import combinations, product
from typing import NamedTuple

from verify.testing.parameters import PARAMETERS, ParameterRange
from verify.testing.positions import Resolution, Window, list_windows
from verify.testing.problems.base import ArgumentRule, Inputs, Problem, make_constant_rule
from verify.testing.sampling import InputSampler, draw_point, round_to_digits

_MAX_HALF_DECADE_EXPONENT = 4  # beyond 10^±4, a parameter is sampled once in each decade
_CROSSED_SPECIAL_COUNT = 3  # the special values of each parameter that are crossed with those of another
_INTEGER_PARAMETER_VALUES = (2, 25)
_INTEGER_ARGUMENTS = (-40, -3, -1, 0, 1, 2, 7, 100, 2**32)  # the square of the last overflows an int64


class GridRow(NamedTuple):
    """One set of parameters, and the arguments to cross it with."""

    model_parameters: Inputs
    argument_rules: list[ArgumentRule]
    window: Window | None = None


class _GridBuilder:
    def __init__(self, problem: Problem, generator: random.Random) -> None:
        self.problem = problem
        self.generator = generator
        self.ranges = [PARAMETERS[name] for name in problem.model_parameters]

    def draw_parameters(self, overrides: dict[int, float]) -> Inputs:
        """Return ordinary values of the model's parameters, except at the indices in `overrides`."""
        values = self.problem.draw_model_parameters("ordinary", InputSampler(draw_point(self.generator)))
        return tuple(overrides.get(index, value) for index, value in enumerate(values))

    def make_row(self, resolution: Resolution, overrides: dict[int, float]) -> GridRow:
        rules = self.problem.list_argument_rules(resolution, self.generator)
        return GridRow(self.draw_parameters(overrides), rules)

    def generate_decades(self) -> Iterator[GridRow]:
        yield self.make_row("fine", {})
        for index, parameter in enumerate(self.ranges):
            for value in _list_decade_values(parameter, self.generator.random()):
                yield self.make_row("coarse", {index: value})

    def generate_extremes(self) -> Iterator[GridRow]:
        for index, parameter in enumerate(self.ranges):
            for value in _list_extreme_values(parameter):
                yield self.make_row("coarse", {index: value})
        for (index, first), (other_index, second) in combinations(enumerate(self.ranges), 2):
            pairs = list(product(_list_extreme_values(first), _list_extreme_values(second)))
            # Large values of similar size, such as a count and its background, cancel.
            for exponent in range(2, min(first.max_exponent, second.max_exponent) + 1):
                pairs += [(10.0**exponent, ratio * 10.0 ** (exponent - 2)) for ratio in (50, 99)]
                pairs.append((50 * 10.0 ** (exponent - 2), 10.0**exponent))
            for value, other_value in pairs:
                yield self.make_row("coarse", {index: value, other_index: other_value})

    def generate_special(self) -> Iterator[GridRow]:
        if not self.ranges:
            yield self.make_row("medium", {})
        for index, parameter in enumerate(self.ranges):
            for value in parameter.special_values:
                yield self.make_row("medium", {index: float(value)})
        for (index, first), (other_index, second) in combinations(enumerate(self.ranges), 2):
            for value, other_value in product(
                first.special_values[:_CROSSED_SPECIAL_COUNT], second.special_values[:_CROSSED_SPECIAL_COUNT]
            ):
                yield self.make_row("medium", {index: float(value), other_index: float(other_value)})

    def generate_truncation(self) -> Iterator[GridRow]:
        for window in list_windows():
            yield self.make_row("coarse", {})._replace(window=window)

    def generate_argument_types(self) -> Iterator[GridRow]:
        values = (*_INTEGER_ARGUMENTS, -math.inf, math.inf, math.nan)
        rules: list[ArgumentRule] = [*map(make_constant_rule, values)]
        yield GridRow(self.draw_parameters({}), rules)
        indices = [index for index, parameter in enumerate(self.ranges) if parameter.max_exponent > 0]
        for value in _INTEGER_PARAMETER_VALUES if indices else ():
            row = self.make_row("coarse", dict.fromkeys(indices, value))
            yield row._replace(argument_rules=rules + row.argument_rules)


GRID_SUITES: dict[str, Callable[[_GridBuilder], Iterator[GridRow]]] = {
    "decades": _GridBuilder.generate_decades,
    "extremes": _GridBuilder.generate_extremes,
    "special": _GridBuilder.generate_special,
    "truncation": _GridBuilder.generate_truncation,
    "argument-types": _GridBuilder.generate_argument_types,
}


def generate_grid_rows(problem: Problem, suite: str, generator: random.Random) -> Iterator[GridRow]:
    return GRID_SUITES[suite](_GridBuilder(problem, generator))


def _list_decade_values(parameter: ParameterRange, offset: float) -> list[float]:
    """List one value in each half decade or decade. Their common `offset` leaves no wider gap."""
    exponents = [
        (half_decade + 0.05 + 0.9 * offset) / 2
        for half_decade in range(2 * parameter.min_exponent, 2 * parameter.max_exponent)
        if abs(half_decade) < 2 * _MAX_HALF_DECADE_EXPONENT or half_decade % 2 == 0
    ]
    return _expand_magnitudes(parameter, [round_to_digits(10**exponent, 3) for exponent in exponents])


def _list_extreme_values(parameter: ParameterRange) -> list[float]:
    return _expand_magnitudes(parameter, [10.0**parameter.min_exponent, 10.0**parameter.max_exponent])


def _expand_magnitudes(parameter: ParameterRange, magnitudes: list[float]) -> list[float]:
    match parameter.domain:
        case "integer":
            return [float(round(magnitude)) for magnitude in magnitudes]
        case "real":
            return magnitudes + [-magnitude for magnitude in magnitudes]
        case "probability":
            return magnitudes + [round_to_digits(1 - magnitude, 15) for magnitude in magnitudes]
    return magnitudes
