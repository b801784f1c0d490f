"""A distribution truncated to an interval: in ball arithmetic, and as a law."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

import sympy
from flint import arb, ctx

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import HALF, ONE, ZERO, ExactReal, to_arb
from verify.mathematics.nodes import IfElse
from verify.mathematics.precision import InsufficientPrecisionError
from verify.mathematics.roots.bracketing import compute_log_ratio
from verify.mathematics.roots.interval_newton import enclose_root
from verify.models.functions import BallFunctions, Support
from verify.models.law import Law, x

type _Tails = tuple[arb, arb]  # the cdf and the survival function at one point

# Below this precision no symbolic equality test runs: raising the precision is cheaper and usually decides.
EXACT_FROM_BITS = 200


class Truncatable(Protocol):
    """What truncation needs of a `Distribution`."""

    @property
    def support(self) -> Support: ...

    @property
    def certified(self) -> bool: ...

    @property
    def ball_functions(self) -> BallFunctions: ...

    def evaluate_exactly(self, name: str, point: sympy.Expr) -> sympy.Expr: ...


class TruncatedDistribution[Base: Truncatable]:
    """The restriction of `distribution` to [`lower`, `upper`], at the working precision.

    Masses and densities are those of `distribution`; divide by `total_mass` to normalise them.
    A caller whose result is only checked passes `certified=False`: agreement then counts as equality.
    """

    def __init__(
        self, distribution: Base, lower: ExactReal | None, upper: ExactReal | None, *, certified: bool = True
    ) -> None:
        self.distribution = distribution
        self.certified = certified and distribution.certified
        self.functions = distribution.ball_functions
        start, end = self.functions.enclose_support()
        self.lower, self.exact_lower = _select_tighter_bound(start, distribution.support[0], lower, 1)
        self.upper, self.exact_upper = _select_tighter_bound(end, distribution.support[1], upper, -1)
        if self.lower >= self.upper:
            raise InputError(f"The bounds leave no part of the support of {distribution}; widen them.")
        self._lower_tails = (ZERO, ONE) if self.lower is start else self.functions.compute_tails(self.lower)
        self._upper_tails = (ONE, ZERO) if self.upper is end else self.functions.compute_tails(self.upper)
        self.excluded_masses = self._lower_tails[0], self._upper_tails[1]  # below `lower`, above `upper`
        self.total_mass = _subtract_tails(self._lower_tails, self._upper_tails)
        if self.total_mass.is_zero():
            raise InputError(f"{distribution} has no mass between the bounds; widen them.")
        if not self.total_mass > 0:
            raise InsufficientPrecisionError("the enclosure of the mass between the bounds contains 0")

    def split_mass(self, endpoints: Sequence[arb]) -> tuple[arb, arb]:
        """Return the masses inside and outside the intervals with `endpoints`, computed independently."""
        tails = [self._lower_tails, *map(self._compute_tails, endpoints), self._upper_tails]
        masses = [_subtract_tails(left, right) for left, right in pairwise(tails)]
        return sum(masses[1::2], ZERO), sum(masses[::2], ZERO)

    def compute_mass_residual(self, endpoints: Sequence[arb], alpha: Fraction) -> arb:
        """Return the mass of the intervals minus (1 - `alpha`) * `total_mass`."""
        minuend, subtrahend = self._compute_residual_terms(endpoints, alpha)
        return minuend - subtrahend

    def compute_log_residual(self, endpoints: Sequence[arb], alpha: Fraction) -> arb:
        """Return a log-scale residual with the sign of `compute_mass_residual`, for root searches."""
        return compute_log_ratio(*self._compute_residual_terms(endpoints, alpha))

    def _compute_residual_terms(self, endpoints: Sequence[arb], alpha: Fraction) -> tuple[arb, arb]:
        inside, outside = self.split_mass(endpoints)
        if 2 * alpha.numerator < alpha.denominator:  # the smaller mass avoids cancellation
            return to_arb(alpha) * self.total_mass, outside
        return inside, to_arb(1 - alpha) * self.total_mass

    def compute_mass(self, left: arb, right: arb) -> arb:
        return _subtract_tails(self._compute_tails(left), self._compute_tails(right))

    def invert_tails(self, below: arb, above: arb) -> arb:
        """Return the quantile with the fractions `below` and `above` of `total_mass` on its two sides."""
        below = self.excluded_masses[0] + below * self.total_mass
        above = self.excluded_masses[1] + above * self.total_mass
        with suppress(InsufficientPrecisionError):
            return self.functions.invert_tails(below, above)
        # Where the density is nearly 0 between two modes, even the initial estimate needs full precision.
        sign, tail, mass = (1, self.functions.cdf, below) if below < HALF else (-1, self.functions.sf, above)
        return enclose_root(
            lambda point: sign * compute_log_ratio(tail(point), mass),
            lambda point: sign * (tail(point) - mass),
            self.functions.pdf,
            self.lower,
            self.upper,
        )

    def _compute_tails(self, point: arb) -> _Tails:
        if point is self.lower:
            return self._lower_tails
        return self._upper_tails if point is self.upper else self.functions.compute_tails(point)

    def has_exact_mass(self, left: ExactReal, right: ExactReal, mass: ExactReal) -> bool:
        """Return whether [`left`, `right`] has the normalised `mass` symbolically; balls cannot show that."""
        return self._is_exact_sum(("cdf", right, 1), ("cdf", left, -1), expected=mass)

    def has_exact_density(self, point: ExactReal, level: ExactReal) -> bool:
        """Return whether the normalised density at `point` equals `level` symbolically."""
        return self._is_exact_sum(("pdf", point, 1), expected=level)

    def _is_exact_sum(self, *terms: tuple[str, ExactReal, ExactReal], expected: ExactReal) -> bool:
        """Return whether the terms (function name, point, coefficient) sum to `expected` * `total_mass`."""
        if ctx.prec < EXACT_FROM_BITS:
            return False
        if not self.certified:  # quadrature can show no more than agreement at this precision
            return True
        terms += (("cdf", self.exact_upper, -expected), ("cdf", self.exact_lower, expected))
        summands = (
            coefficient * self.distribution.evaluate_exactly(name, sympy.S(point))
            for name, point, coefficient in terms
        )
        return bool(sympy.expand(sympy.Add(*summands)) == 0)


def build_truncated_law(law: Law, lower: sympy.Expr | None, upper: sympy.Expr | None) -> Law:
    """Return `law` conditioned on [`lower`, `upper`]. A bound is inside the support, or None."""

    def build_mass(left: sympy.Expr | None, right: sympy.Expr | None) -> sympy.Expr:
        if left is None:
            return law.cdf.xreplace({x: right})
        if right is None:
            return law.sf.xreplace({x: left})
        below = law.cdf.xreplace({x: left})
        return IfElse(
            sympy.Lt(below, sympy.S.Half, evaluate=False),
            law.cdf.xreplace({x: right}) - below,
            law.sf.xreplace({x: left}) - law.sf.xreplace({x: right}),
        )

    # The bounds are parameters: SymPy would expand a power such as 2**1e7 of a constant.
    parameters = (*law.parameters, *(bound for bound in (lower, upper) if bound is not None))
    total = build_mass(lower, upper)
    return Law(
        parameters,
        law.pdf / total,
        build_mass(lower, x) / total,
        build_mass(x, upper) / total,
        log_concave_if=law.log_concave_if,
        log_concave_in_log_if=law.log_concave_in_log_if,
        turn=law.turn,
        log_turn=law.log_turn,
    )


def _select_tighter_bound(
    endpoint: arb, exact_endpoint: ExactReal, bound: ExactReal | None, direction: int
) -> tuple[arb, ExactReal]:
    """Return `bound` or the support's endpoint, whichever is farther in `direction`: enclosed and exact."""
    if bound is None:
        return endpoint, exact_endpoint
    enclosure = to_arb(bound)
    if direction * enclosure > direction * endpoint:
        return enclosure, bound
    if direction * enclosure <= direction * endpoint or sympy.S(bound) == exact_endpoint:
        return endpoint, exact_endpoint
    raise InsufficientPrecisionError("a bound cannot be separated from an endpoint of the support")


def _subtract_tails(left: _Tails, right: _Tails) -> arb:
    """Return the mass between two points, from the tail that avoids cancellation."""
    if left is right:
        return ZERO
    return right[0] - left[0] if left[0] < HALF else left[1] - right[1]
