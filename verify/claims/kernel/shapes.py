"""Shape properties of a cdf. Each test answers only if it is certain."""

from contextlib import suppress
from functools import lru_cache
from itertools import dropwhile, pairwise

import sympy
from flint import arb

from verify.claims.protocols import Pivot
from verify.claims.records import Cdf, Polyline
from verify.errors import UndecidedError
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.nodes import CDF_CLASS_NAMES, Computed, Greatest, IfElse, Least
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision
from verify.verdict import Verdict

SYMMETRIC, UNIMODAL, LOG_CONCAVE_DENSITY, LOG_CONCAVE_CDF, LOG_CONCAVE_SURVIVAL = CDF_CLASS_NAMES
IMPLIED_BY_LOG_CONCAVE_DENSITY = (UNIMODAL, LOG_CONCAVE_CDF, LOG_CONCAVE_SURVIVAL)

_GRID_STEPS = (0.125, 2.0)  # each gives equally spaced points about 0, at which a class may be violated
_GRID_RADIUS = 10  # points on each side of 0
_PIECEWISE_NODES = (
    Computed,
    IfElse,
    Least,
    Greatest,
    sympy.Piecewise,
    sympy.Min,
    sympy.Max,
    sympy.Abs,
    sympy.sign,
)


def is_gapless(pivot: Pivot) -> bool:
    """Return whether G strictly increases inside its support, where a non-piecewise formula is analytic."""
    return not pivot.law.cdf.has(*_PIECEWISE_NODES) or bool(pivot.law.pdf.is_positive)


def is_strictly_log_concave(pivot: Pivot) -> bool:
    """Return whether the log-density has a negative second derivative on the whole line."""
    if any(bound.is_finite for bound in pivot.support) or pivot.law.pdf.has(*_PIECEWISE_NODES):
        return False
    score = pivot.get_formula("score")
    return any(score.diff(x).is_negative for x in score.free_symbols)


def decide_cdf_class(name: str, cdf: Cdf) -> bool | None:
    """Return whether `cdf` belongs to the class `name`, or None if that is not known."""
    if isinstance(cdf, Polyline):
        return _classify_polyline(cdf).get(name)
    if cdf is None or cdf.pivot.verdict is not Verdict.CERTIFIED:
        return None
    if name in list_proved_classes(cdf):
        return True
    return False if name in _find_violated_classes(cdf.pivot) else None


def list_proved_classes(cdf: Cdf) -> set[str]:
    """Return the names of the classes that `cdf` certainly belongs to."""
    if isinstance(cdf, Polyline):
        return {name for name, is_member in _classify_polyline(cdf).items() if is_member}
    if cdf is None or (pivot := cdf.pivot).verdict is not Verdict.CERTIFIED:
        return set()
    names = {SYMMETRIC} if pivot.centre == 0 else set()
    if pivot.log_concave:
        names |= {LOG_CONCAVE_DENSITY, *IMPLIED_BY_LOG_CONCAVE_DENSITY}
    # A density that is monotone on each side of `turn` could be U-shaped only on a bounded support.
    is_unbounded = not all(bound.is_finite for bound in pivot.support)
    if pivot.law.turn is not None and is_unbounded and not pivot.kinks:
        names.add(UNIMODAL)
    return names


def _classify_polyline(polyline: Polyline) -> dict[str, bool]:
    """Decide each class from the slopes between the knots, if they are rational."""
    knots = polyline.knots
    if not all(value.is_Rational for knot in knots for value in knot):
        return {}
    pieces = [(x0, x1, (y1 - y0) / (x1 - x0)) for (x0, y0), (x1, y1) in pairwise(knots) if x0 < x1]
    indices = [index for index, (_, _, slope) in enumerate(pieces) if slope]
    if not indices:
        return {}
    slopes = [slope for _, _, slope in pieces[indices[0] : indices[-1] + 1]]
    changes = [later - earlier for earlier, later in pairwise(slopes)]

    def evaluate_cdf(x: sympy.Rational) -> sympy.Rational:
        return sympy.Add(*(slope * (min(max(x, start), end) - start) for start, end, slope in pieces))

    return {
        SYMMETRIC: all(y + evaluate_cdf(-x) == 1 for x, y in knots),
        UNIMODAL: all(change <= 0 for change in dropwhile(lambda change: change >= 0, changes)),
        LOG_CONCAVE_DENSITY: not any(changes),
        LOG_CONCAVE_CDF: all(change <= 0 for change in changes),
        LOG_CONCAVE_SURVIVAL: all(change >= 0 for change in changes),
    }


@lru_cache(maxsize=64)
def _find_violated_classes(pivot: Pivot) -> frozenset[str]:
    """Return the classes whose defining inequality certainly fails on a grid."""
    names: set[str] = set()
    cdf = pivot.get_functions(BALLS).cdf
    for step in _GRID_STEPS:
        with suppress(InsufficientPrecisionError, UndecidedError), arb_precision(128):
            levels = [arb(cdf(arb(step * index))) for index in range(-_GRID_RADIUS, _GRID_RADIUS + 1)]
            masses = [later - earlier for earlier, later in pairwise(levels)]
            is_violated = {
                SYMMETRIC: any(a + b != 1 for a, b in zip(levels, reversed(levels), strict=True)),
                UNIMODAL: _has_local_minimum(masses),
                # The mass of a sliding window is log-concave if the density is.
                LOG_CONCAVE_DENSITY: _violates_log_concavity(masses),
                LOG_CONCAVE_CDF: _violates_log_concavity(levels),
                LOG_CONCAVE_SURVIVAL: _violates_log_concavity([1 - level for level in levels]),
            }
            names |= {name for name in is_violated if is_violated[name]}
    if names.intersection(IMPLIED_BY_LOG_CONCAVE_DENSITY):
        names.add(LOG_CONCAVE_DENSITY)
    return frozenset(names)


def _violates_log_concavity(values: list[arb]) -> bool:
    return any(a * c > b * b for a, b, c in zip(values, values[1:], values[2:], strict=False))


def _has_local_minimum(values: list[arb]) -> bool:
    return any(
        any(earlier > value for earlier in values[:index]) and any(later > value for later in values[index:])
        for index, value in enumerate(values)
    )
