"""Points of a region. The signs of a term there rule out false subgoals before any proof is tried."""

import random
from collections.abc import Callable, Iterator

from flint import arb

from verify.claims.kernel.calculus.enclosures import BITS, enclose_term, get_ball_sign
from verify.claims.kernel.calculus.regions import ZERO_SIGN, Region, Signs
from verify.claims.kernel.calculus.terms import Atom, Term
from verify.mathematics.precision import arb_precision

type SamplePoint = dict[Atom, arb]  # the variables, and every atom that has been evaluated

SAMPLE_COUNT = 40
_ATTEMPTS_PER_SAMPLE = 8
# Irregular values, so that a sample seldom lands on a root.
_OFFSETS = (
    1.1e-6,
    1.1e-3,
    0.017,
    0.07,
    0.16,
    0.29,
    0.43,
    0.61,
    0.83,
    1.09,
    1.41,
    1.83,
    2.4,
    3.1,
    4.3,
    6.1,
    9.7,
    17,
    43,
    230,
    11_000,
)
_HALF_FRACTIONS = (1.1e-6, 1.1e-3, 0.013, 0.047, 0.097, 0.157, 0.223, 0.293, 0.367, 0.431, 0.487)


class RegionSampler:
    """Seeded samples of regions, cached with the values of the atoms at them."""

    def __init__(self, check_deadline: Callable[[], None]) -> None:
        self._check_deadline = check_deadline
        self._points: dict[tuple[Region, frozenset[Atom]], list[SamplePoint]] = {}
        self._signs: dict[tuple[Region, Term], list[int | None]] = {}

    def get_points(self, region: Region, variables: frozenset[Atom] = frozenset()) -> list[SamplePoint]:
        """Return points of `region` with values for `variables` too. For one variable they are sorted."""
        key = region, variables | region.variables
        if key not in self._points:
            self._points[key] = draw_points(*key, SAMPLE_COUNT)
        return self._points[key]

    def get_sign_sequence(self, region: Region, term: Term) -> list[int | None]:
        """Return the sign of `term` at each point, or None where its enclosure does not show one."""
        if (region, term) not in self._signs:
            points = self.get_points(region, term.variables)
            with arb_precision(BITS):
                self._signs[region, term] = [self._find_sign(term, point) for point in points]
        return self._signs[region, term]

    def _find_sign(self, term: Term, point: SamplePoint) -> int | None:
        self._check_deadline()
        return get_ball_sign(enclose_term(term, point))

    def get_cached_signs(self, region: Region, term: Term) -> Signs:
        """Return the signs that `term` has been seen to take on `region`, without sampling it now."""
        return frozenset(sign for sign in self._signs.get((region, term), ()) if sign is not None)

    def observe_signs(self, region: Region, term: Term) -> Signs:
        """Return the signs that `term` is seen to take on `region`."""
        self.get_sign_sequence(region, term)
        return self.get_cached_signs(region, term)

    def get_orientation(self, region: Region, term: Term) -> int:
        """Return the one nonzero sign that `term` is seen to take, or 0 if there are none or two."""
        return sum(self.observe_signs(region, term))


def draw_points(region: Region, variables: frozenset[Atom], count: int) -> list[SamplePoint]:
    """Return about `count` points of `region`, or fewer if most draws miss it."""
    with arb_precision(BITS):
        if not variables:
            candidates: Iterator[SamplePoint] = iter([{}])
        elif len(variables) == 1 and count <= SAMPLE_COUNT:
            (variable,) = variables
            candidates = ({variable: value} for value in _make_grid(*_get_range(region, variable, {})))
        else:
            candidates = _draw_candidates(region, sorted(variables), count * _ATTEMPTS_PER_SAMPLE)
        points = []
        for point in candidates:
            if is_in_region(region, point):
                points.append(point)
            if len(points) >= count and len(variables) > 1:
                break
        return points


def is_in_region(region: Region, point: SamplePoint) -> bool:
    """Return whether `point` meets each condition, as far as enclosures tell."""
    for term, signs in region.conditions.items():
        value = enclose_term(term, point)
        if not (
            value.is_finite() and value.contains(0) if signs == ZERO_SIGN else get_ball_sign(value) in signs
        ):
            return False
    return True


def _get_range(region: Region, variable: Atom, point: SamplePoint) -> tuple[arb | None, arb | None]:
    lower = upper = None
    for bound in region.get_bounds(variable):
        value = enclose_term(bound.value, point)
        if bound.limits_side(-1) and (lower is None or value > lower):
            lower = value
        if bound.limits_side(1) and (upper is None or value < upper):
            upper = value
    return lower, upper


def _make_grid(lower: arb | None, upper: arb | None) -> list[arb]:
    if lower is None:
        left = [(upper or 0) - arb(offset) for offset in reversed(_OFFSETS)]
        return left if upper is not None else [*left, *map(arb, _OFFSETS)]
    if upper is None:
        return [lower + offset * abs(lower).max(arb(4)) / 4 for offset in _OFFSETS]
    fractions = [*_HALF_FRACTIONS, *(1 - fraction for fraction in reversed(_HALF_FRACTIONS))]
    return [lower + (upper - lower) * fraction for fraction in fractions]


def _draw_candidates(region: Region, variables: list[Atom], count: int) -> Iterator[SamplePoint]:
    projections = [region]  # the bounds of each variable there depend only on the earlier variables
    for variable in reversed(variables[1:]):
        projections.insert(0, projections[0].eliminate_variable(variable))
    generator = random.Random(0)
    for _ in range(count):
        point: SamplePoint = {}
        for variable, projection in zip(variables, projections, strict=True):
            point[variable] = _draw_value(generator, *_get_range(projection, variable, point))
        yield point


def _draw_value(generator: random.Random, lower: arb | None, upper: arb | None) -> arb:
    is_extreme = generator.random() < 0.3
    if lower is not None and upper is not None:
        fraction = arb(10 ** generator.uniform(-4, -1) if is_extreme else generator.random())
        return lower + (upper - lower) * (fraction if generator.random() < 0.5 else 1 - fraction)
    offset = arb(10 ** (generator.uniform(-3, 2.5) if is_extreme else generator.uniform(-0.8, 0.7)))
    if lower is not None:
        return lower + offset
    return upper - offset if upper is not None else offset * generator.choice((-1, 1))
