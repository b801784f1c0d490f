"""A strict sign on a bounded region from Taylor models: by bisection, and next to a zero."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from flint import arb

from verify.claims.kernel.calculus.enclosures import (
    BITS,
    enclose_range,
    enclose_taylor_coefficients,
    enclose_term,
    get_ball_sign,
)
from verify.claims.kernel.calculus.limits import Approach, find_limit
from verify.claims.kernel.calculus.operations import differentiate_term
from verify.claims.kernel.calculus.regions import NEGATIVE, POSITIVE, ZERO_SIGN, Region, get_domain_conditions
from verify.claims.kernel.calculus.terms import ONE, Atom, RuleError, Term
from verify.claims.kernel.calculus.theorems import Premises, SignProver, SignTheorem
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.precision import arb_precision

type Box = dict[Atom, RealInterval]

_TAYLOR_DEGREE = 8
_PANEL_COUNT = 4  # on which a remainder is enclosed
_MAX_DEPTH = 48  # bisections of each variable


class UnverifiedBoxError(RuleError):
    """Bisection failed near `center`. If `is_false`, the term has the wrong sign there."""

    def __init__(self, center: dict[Atom, arb], is_false: bool = False) -> None:
        super().__init__("bisection did not separate the two sides")
        self.center = center
        self.is_false = is_false


def apply_bisection(
    prover: SignProver, region: Region, term: Term, sign: int, max_box_count: int
) -> SignTheorem:
    """Prove that `term` has the strict `sign` on a box around `region`, except where a condition is false."""
    premises = Premises(prover)
    variables = sorted(term.variables | region.variables)
    box = {variable: region.ranges[variable] for variable in variables if variable in region.variables}
    if not box or len(box) < len(variables) or not all(side.to_ball().is_finite() for side in box.values()):
        raise RuleError("the region is not bounded")
    oriented, signs = (term, POSITIVE) if sign > 0 else (-term, NEGATIVE)
    pending = deque([(0, box)])
    for _ in range(max_box_count):
        premises.check_deadline()
        depth, box = pending.popleft()
        with arb_precision(BITS):
            center = {variable: ((side.low + side.high) / 2).mid() for variable, side in box.items()}
            if not _is_positive(oriented, box, center) and not _is_outside(region, box):
                if enclose_term(oriented, dict(center)) < 0 and _is_inside(region, center):
                    raise UnverifiedBoxError(center, is_false=True)
                if depth >= _MAX_DEPTH * len(variables):
                    break
                variable = variables[depth % len(variables)]
                side = box[variable]
                middle = center[variable]
                pending += [
                    (depth + 1, box | {variable: half})
                    for half in (RealInterval(side.low, middle), RealInterval(middle, side.high))
                ]
        if not pending:
            return premises._seal_theorem(
                region, term, signs, "by bisection with Taylor models in Arb", uses_bisection=True
            )
    raise UnverifiedBoxError(center)


def apply_taylor_remainder(
    prover: SignProver, region: Region, term: Term, approach: Approach, order: int
) -> SignTheorem:
    """Near a zero of this `order` at the end of `approach`, `term` has the sign of Lagrange's remainder."""
    premises = Premises(prover)
    variable, point, side = approach
    if point is None or point.variables or order < 1 or not term.variables == region.variables == {variable}:
        raise RuleError("the end is not a constant")
    premises.require_defined(region, point)
    premises.require_sign(region, point - variable.term, frozenset({side}))
    with arb_precision(BITS):
        hull = region.ranges[variable].hull(RealInterval(enclose_term(point, {})))
        sign = find_coefficient_sign(term, variable, hull, order)
    if not sign:
        raise RuleError("the remainder was not shown to have one sign")
    # The term is analytic at the point, so this limit is 0 only if every lower coefficient is.
    limit = find_limit(premises, region, term * (variable.term - point) ** (1 - order), approach)
    premises.require_sign(region, ONE if limit.value is None else limit.value, ZERO_SIGN)
    reason = (
        f"the difference has a zero of order {order} at {{point}}, and that derivative has one sign in Arb"
    )
    signs = frozenset({sign * (-side) ** order})
    return premises._seal_theorem(region, term, signs, reason, {"point": point}, uses_bisection=True)


def find_coefficient_sign(term: Term, variable: Atom, interval: RealInterval, order: int) -> int:
    """Return the sign of a Taylor coefficient on all of `interval`, where `term` is then analytic; or 0."""
    width = interval.high - interval.low
    ends = [interval.low + width * index / _PANEL_COUNT for index in range(_PANEL_COUNT + 1)]
    signs = set()
    for left, right in pairwise(ends):
        coefficients = enclose_taylor_coefficients(term, variable, left.union(right), order + 1)
        if not coefficients or not (sign := get_ball_sign(coefficients[-1])):
            return 0
        signs.add(sign)
    return sum(signs)


def _is_inside(region: Region, point: dict[Atom, arb]) -> bool:
    return not _is_outside(region, {variable: RealInterval(value) for variable, value in point.items()})


def _is_outside(region: Region, box: Box) -> bool:
    ranges = dict(box)
    for term, signs in region.conditions.items():
        if (sign := enclose_range(term, ranges).sign()) and sign not in signs:
            return True
    return False


def _is_positive(term: Term, box: Box, center: dict[Atom, arb]) -> bool:
    if enclose_range(term, dict(box)).low > 0:
        return True
    balls = {variable: side.to_ball() for variable, side in box.items()}
    offsets = {variable: ball - center[variable] for variable, ball in balls.items()}
    if len(term.variables) == 1:
        (variable,) = term.variables
        at_center = enclose_taylor_coefficients(term, variable, center[variable], _TAYLOR_DEGREE)
        over_box = enclose_taylor_coefficients(term, variable, balls[variable], _TAYLOR_DEGREE + 1)
        return (
            at_center is not None
            and over_box is not None
            and _is_model_positive(at_center, over_box, offsets[variable])
        )
    for inner, signs in get_domain_conditions(term, is_analytic=True):
        if get_ball_sign(enclose_term(inner, balls)) not in signs:
            return False
    # Taylor's theorem of the second order, with the Hessian enclosed over the box.
    point = dict(center)
    total = enclose_term(term, point)
    for variable in term.variables:
        derivative = differentiate_term(term, variable)
        slope = enclose_term(derivative, point)
        for other in term.variables:
            slope += enclose_term(differentiate_term(derivative, other), balls) * offsets[other] / 2
        total += slope * offsets[variable]
    return total > 0


def _is_model_positive(at_center: Sequence[arb], over_box: Sequence[arb], offset: arb) -> bool:
    """Return whether a Taylor polynomial of some degree, with Lagrange's remainder, is positive."""
    radius = offset.abs_upper()
    total = at_center[0]
    for degree in range(1, _TAYLOR_DEGREE + 1):
        power = (radius**degree).union(arb(0) if degree % 2 == 0 else -(radius**degree))
        if total + over_box[degree] * power > 0:
            return True
        if degree < _TAYLOR_DEGREE:
            total += at_center[degree] * power
    return False
