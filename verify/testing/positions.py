"""Positions in a distribution that mean the same for all parameters: in a tail, or next to the median."""

import math
import random
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from flint import arb

from verify.errors import InputError
from verify.models.distribution import Distribution
from verify.testing.sampling import compute_quantile, round_to_digits

type Resolution = Literal["coarse", "medium", "fine"]
type Window = tuple[Position, Position]  # a lower and an upper truncation bound

MAX_DOUBLE_DEPTH = 307  # decades of tail mass that normal doubles can hold
_SIGNS = (-1, 1)
_STRATUM_BOUNDS = (0.5, 2, 6, 16, 37, 100, MAX_DOUBLE_DEPTH)  # of the coarse tail depths
_LOGARITHMIC_DEPTHS = (330, 600, 3000)  # at which only a logarithm can represent the mass
_ROUND_TRIP_DIGITS = 17


class Position(NamedTuple):
    """The point with tail mass 10^-`decades`, or at a distance of 10^-`decades` from the median.

    Beyond MAX_DOUBLE_DEPTH, the tail mass is nominal.
    """

    region: Literal["tail", "centre"]
    sign: int  # -1 below the median, 1 above it
    decades: float

    def to_probability(self) -> float:
        """Return the position in the uniform distribution on [0, 1]."""
        size = 10.0**-self.decades
        if self.region == "centre":
            return _round_near(0.5 + self.sign * size / 2, size)
        return _round_near(size if self.sign < 0 else 1 - size, size)

    def to_point(self, distribution: Distribution) -> float:
        """Return the position in `distribution`. The unit of distance is that to the nearer quartile."""
        return _locate_position(self, distribution)


MEDIAN = Position("centre", 1, math.inf)


def list_positions(resolution: Resolution, generator: random.Random) -> list[Position]:
    """List positions on both sides, at a spacing that `resolution` sets and an offset from `generator`."""
    offset = generator.random()
    if resolution == "coarse":
        depths = [low + offset * (high - low) for low, high in pairwise(_STRATUM_BOUNDS)]
        depths.append(_LOGARITHMIC_DEPTHS[1])
        distances = [4 * offset, 4 + 8 * offset]
    else:
        step, far_step = (0.5, 10) if resolution == "fine" else (1, 50)
        distances = _list_multiples(0, 17, step, offset)
        depths = _list_multiples(0.31, 17, step if resolution == "fine" else 2, offset)
        depths += [*_list_multiples(17, MAX_DOUBLE_DEPTH, far_step, offset), 36, MAX_DOUBLE_DEPTH]
        depths += _LOGARITHMIC_DEPTHS
    return [
        MEDIAN,
        *(Position("centre", sign, decades) for decades in distances for sign in _SIGNS),
        *(Position("tail", sign, decades) for decades in depths for sign in _SIGNS),
    ]


def make_central_window(lower_depth: float, upper_depth: float) -> Window:
    return Position("tail", -1, lower_depth), Position("tail", 1, upper_depth)


def list_windows() -> list[Window]:
    """List truncation windows: wide, narrow at the median, and wide or narrow within one tail."""
    windows = [make_central_window(depth, depth) for depth in (0.5, 3, 20)]
    windows += [(Position("centre", -1, decades), Position("centre", 1, decades)) for decades in (2, 5, 9)]
    windows += [(MEDIAN, Position("tail", 1, 5)), (Position("tail", -1, 5), MEDIAN)]
    for depth in (1, 3, 8, 17, 40, 150, 330):
        for outer_depth in (depth + 0.1, 2 * depth):
            windows.append((Position("tail", 1, depth), Position("tail", 1, outer_depth)))
            windows.append((Position("tail", -1, outer_depth), Position("tail", -1, depth)))
    return windows


def _list_multiples(start: float, stop: float, step: float, offset: float) -> list[float]:
    return [start + (index + offset) * step for index in range(int((stop - start) / step))]


@lru_cache(maxsize=8192)  # six of a distribution's functions share their points
def _locate_position(position: Position, distribution: Distribution) -> float:
    median, spread = _compute_median_and_spread(distribution)
    if position.region == "centre":
        distance = spread * 10.0**-position.decades
        if distribution.is_discrete:
            return median + position.sign * math.ceil(distance)
        return _round_near(median + position.sign * distance, distance)
    point = _compute_tail_point(distribution, position, median)
    if not math.isfinite(point):
        raise InputError(f"The quantile of {distribution} at 10^-{position.decades:g} exceeds the doubles.")
    if distribution.is_discrete:
        return point
    distances = (abs(point - float(other)) for other in (median, *distribution.support))
    return _round_near(point, min(distances) / position.decades)


def _compute_tail_point(distribution: Distribution, position: Position, median: float) -> float:
    is_upper = position.sign > 0
    if position.decades <= MAX_DOUBLE_DEPTH:
        return compute_quantile(distribution, lambda: arb(10) ** -position.decades, is_upper)
    # A quantile with no estimate in doubles can take seconds, and any point this far out serves as well.
    # So the distance from the end of the support, or else from the median, is extrapolated geometrically.
    end = float(distribution.support[is_upper])
    origin = end if math.isfinite(end) else median
    inner, outer = (position._replace(decades=depth).to_point(distribution) - origin for depth in (150, 300))
    if not (inner and outer):
        return origin
    point = origin + float(outer * (arb(outer) / inner) ** (position.decades / 150 - 2))
    return float(round(point)) if distribution.is_discrete and math.isfinite(point) else point


@lru_cache(maxsize=1024)
def _compute_median_and_spread(distribution: Distribution) -> tuple[float, float]:
    quartiles = [compute_quantile(distribution, lambda: arb(0.25), upper) for upper in (False, True)]
    if distribution.centre is None:
        median = compute_quantile(distribution, lambda: arb(0.5))
    else:
        median = float(distribution.centre)
    if not math.isfinite(median):
        raise InputError(f"The median of {distribution} exceeds the doubles.")
    return median, min(abs(quartile - median) for quartile in quartiles)


def _round_near(value: float, distance: float) -> float:
    """Round `value` to the fewest digits that resolve `distance` to 3 digits."""
    if not (value and 0 < distance < math.inf):
        return value
    digits = 3 + math.ceil(math.log10(abs(value)) - math.log10(distance))
    return round_to_digits(value, min(max(digits, 3), _ROUND_TRIP_DIGITS))
