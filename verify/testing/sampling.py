"""Map points of the unit cube to inputs. Suites use a low-discrepancy sequence; the search perturbs it."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np
from flint import arb

from verify.mathematics.arithmetic.rounding import to_mpf
from verify.mathematics.numbers import parse_rational
from verify.mathematics.precision import compute_to_digits
from verify.models.distribution import Distribution, RestrictedDistribution
from verify.models.tabulated import uses_quadrature

type Point = tuple[float, ...]
WRITTEN_DIGITS = 15  # significant digits that R and spreadsheets write
MAX_QUADRATURE_DEPTH = 30  # decades of tail mass; beyond it, a reference by quadrature takes seconds
_INCREMENTS = [math.sqrt(prime) for prime in (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53)]


def draw_point(generator: random.Random) -> Point:
    return tuple(generator.random() for _ in _INCREMENTS)


def generate_points(seed: str) -> Iterator[Point]:
    """Yield Richtmyer's low-discrepancy sequence, from a start determined by `seed`."""
    starts = draw_point(random.Random(seed))
    for index in count():
        yield tuple((start + index * step) % 1 for start, step in zip(starts, _INCREMENTS, strict=True))


def round_to_digits(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


class InputSampler:
    """Random choices, each of which consumes one coordinate of `point`."""

    def __init__(self, point: Point) -> None:
        self._point = point
        self._index = 0
        self.max_depth = math.inf  # upper limit on -log10 of a sampled probability

    def draw_fraction(self) -> float:
        self._index += 1
        return self._point[self._index % len(self._point)]

    def draw_choice[Option](self, options: Sequence[Option]) -> Option:
        return options[int(self.draw_fraction() * len(options))]

    def draw_uniform(self, minimum: float, maximum: float) -> float:
        return round_to_digits(minimum + (maximum - minimum) * self.draw_fraction(), 3)

    def draw_log_uniform(self, minimum: float, maximum: float) -> float:
        """Return a log-uniform value in [`minimum`, `maximum`], to 3 digits."""
        return round_to_digits(minimum * (maximum / minimum) ** self.draw_fraction(), 3)

    def draw_integer(self, minimum: int, maximum: int) -> float:
        return float(round(self.draw_log_uniform(minimum, maximum)))

    def draw_small_probability(self, minimum: float, maximum: float) -> float:
        """Return 10^-k with k log-uniform in [`minimum`, `maximum`], since most code fails at small k."""
        return round_to_digits(
            10 ** -self.draw_log_uniform(min(minimum, self.max_depth / 2), min(maximum, self.max_depth)), 2
        )

    def draw_alpha(self, suite: str) -> float:
        return (
            self.draw_small_probability(4, 300)
            if suite == "tiny-alpha"
            else self.draw_choice((0.01, 0.05, 0.1, 0.2, 0.32))
        )


def needs_quadrature(distribution: Distribution) -> bool:
    return not distribution.certified or uses_quadrature(distribution)


def compute_quantile(distribution: Distribution, mass: Callable[[], arb], upper: bool = False) -> float:
    """Compute the quantile in ball arithmetic, so that suites do not depend on the platform or SciPy."""
    name = "isf" if upper else "ppf"

    def enclose_quantile() -> list[arb]:
        if distribution.is_discrete or isinstance(distribution, RestrictedDistribution):
            probability = parse_rational(to_mpf(mass()), "The probability")
            return [distribution.enclose_function(name, probability)]
        return [getattr(distribution.ball_functions, name)(mass())]

    return float(compute_to_digits(enclose_quantile, 17, spare_bits=1000)[0])


def compute_tail_point(distribution: Distribution, decades: float, upper: bool, scale: float = 1) -> float:
    """Return `scale` times the quantile of tail mass 10^-`decades`, with digits enough to keep that mass."""
    point = scale * compute_quantile(distribution, lambda: arb(10) ** -decades, upper)
    step = abs(point - scale * compute_quantile(distribution, lambda: arb(10) ** -(decades * 1.01), upper))
    digits = math.log10(abs(point) / step) + 2 if 0 < step < math.inf and point else WRITTEN_DIGITS
    return round_to_digits(point, min(max(int(digits), 3), WRITTEN_DIGITS))


def compute_central_point(distribution: Distribution, below: float, scale: float = 1) -> float:
    return compute_tail_point(distribution, -math.log10(min(below, 1 - below)), below > 0.5, scale)


def _compute_tail_depth(distribution: Distribution, upper: bool, max_magnitude: float) -> float:
    """Return -log10 of the smallest tail mass at a double of magnitude at most `max_magnitude`."""
    edge = float(distribution.support[upper])
    direction = -1 if upper else 1
    last_point = (
        edge + direction * max(abs(edge) * 1e-13, 1e-300)
        if math.isfinite(edge)
        else -direction * max_magnitude
    )
    name = "sf" if upper else "cdf"
    if distribution.is_discrete or isinstance(distribution, RestrictedDistribution):
        return math.inf  # their quantiles reach the ends of the support
    with np.errstate(all="ignore"):
        tail_mass = getattr(distribution.double_functions, name)(np.float64(last_point))
    return max(int(-math.log10(tail_mass)), 1) if tail_mass > 0 else math.inf


def draw_tail_point(
    distribution: Distribution,
    sampler: InputSampler,
    max_depth: float,
    max_magnitude: float,
    scale: float = 1,
) -> float:
    """Draw a point in either tail, with tail mass >= 10^-`max_depth` and magnitude <= `max_magnitude`."""
    upper = sampler.draw_choice((False, True))
    max_depth = min(
        max_depth,
        MAX_QUADRATURE_DEPTH
        if needs_quadrature(distribution)
        else _compute_tail_depth(distribution, upper, max_magnitude),
    )
    # Two thirds of the points have a tail mass within the range of doubles.
    split = min(max_depth, 300)
    depth_range = sampler.draw_choice(
        [(min(3, split), split)] * 2 + [(split if max_depth > split else split / 2, max_depth)]
    )
    return compute_tail_point(distribution, sampler.draw_log_uniform(*depth_range), upper, scale)
