"""Remark 2 for Laplace noise, where the conditional law is exponential between observations."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import accumulate, pairwise

import sympy
from flint import arb, ctx, fmpq

from verify.mathematics.arithmetic.balls import NAN
from verify.models.derived.curves import append_digest
from verify.models.distribution import REAL_LINE, DerivedDistribution, Distribution
from verify.models.tabulated import build_computed_law


def build_laplace_conditional(offsets: Sequence[Fraction]) -> Distribution:
    """Return the certified distribution of e with density proportional to exp(-sum |d_i + e|)."""
    pieces = _PiecewiseExponential(sorted(fmpq(-offset.numerator, offset.denominator) for offset in offsets))
    knots = [sympy.Rational(int(knot.p), int(knot.q)) for knot in pieces.knots]
    law = build_computed_law(
        REAL_LINE,
        is_rigorous=True,
        pdf=pieces.pdf,
        slope=pieces.slope,
        cdf=partial(pieces.compute_tail, False),
        sf=partial(pieces.compute_tail, True),
    )
    arguments = (tuple(offsets),)
    return DerivedDistribution(
        append_digest(f"laplace given the differences of {len(knots)} observations", arguments),
        replace(law, turn=knots[len(knots) // 2]),
        kinks=tuple(dict.fromkeys(knots)),
        factory=build_laplace_conditional,
        arguments=arguments,
    )


class _PiecewiseExponential:
    """On piece j, which has j knots to its left, the log-density has slope n - 2 j."""

    def __init__(self, knots: list[fmpq]) -> None:
        self.knots = knots
        self.knot_count = len(knots)
        increments = ((self.knot_count - 2 * j) * (b - a) for j, (a, b) in enumerate(pairwise(knots), 1))
        log_densities = list(accumulate(increments, initial=fmpq(0)))
        self.log_densities = [
            log_density - log_densities[self.knot_count // 2] for log_density in log_densities
        ]
        self.get_tail_masses = lru_cache(maxsize=8)(self._compute_tail_masses)

    def _compute_tail_masses(self, bits: int) -> tuple[list[arb], list[arb]]:
        """Return the masses below and above each knot. `bits` is the working precision, as the cache key."""
        inner_masses = [
            self._integrate_from_knot(j - 1, j, arb(self.knots[j] - self.knots[j - 1]))
            for j in range(1, self.knot_count)
        ]
        first, last = (arb(self.log_densities[j]).exp() / self.knot_count for j in (0, -1))
        return list(accumulate([first, *inner_masses, last])), list(
            accumulate([last, *reversed(inner_masses)])
        )[::-1]

    def _integrate_from_knot(self, knot: int, piece: int, step: arb) -> arb:
        """Return the signed integral from knot `knot` over `step`, within `piece`."""
        slope = self.knot_count - 2 * piece
        return arb(self.log_densities[knot]).exp() * ((slope * step).expm1() / slope if slope else step)

    def _find_piece(self, point: arb) -> int:
        mantissa, exponent = point.man_exp()
        return bisect_right(self.knots, fmpq(mantissa) * fmpq(2) ** int(exponent))

    def _evaluate_unnormalised(self, point: arb) -> arb:
        piece = self._find_piece(point)
        knot = max(piece - 1, 0)
        return (self.log_densities[knot] + (self.knot_count - 2 * piece) * (point - self.knots[knot])).exp()

    def pdf(self, point: arb) -> arb:
        if not point.is_finite():
            return NAN
        left, right = point.lower(), point.upper()
        value = self._evaluate_unnormalised(left).union(self._evaluate_unnormalised(right))
        if not (right < self.knots[self.knot_count // 2] or left > self.knots[self.knot_count // 2]):
            value = value.union(arb(1))  # the value at the median, which is the mode
        return value / self.get_tail_masses(ctx.prec)[0][-1]

    def slope(self, point: arb) -> arb:
        if not point.is_finite():
            return NAN
        first, last = (
            arb(self.knot_count - 2 * self._find_piece(end)) for end in (point.lower(), point.upper())
        )
        return first.union(last) * self.pdf(point)

    def compute_tail(self, is_upper: bool, point: arb) -> arb:
        if not point.is_finite():
            return NAN
        below_knots, above_knots = self.get_tail_masses(ctx.prec)

        def compute_mass(end: arb) -> arb:
            piece = self._find_piece(end)
            if piece == (self.knot_count if is_upper else 0):
                return self._evaluate_unnormalised(end) / self.knot_count
            if is_upper:
                return above_knots[piece] - self._integrate_from_knot(piece, piece, end - self.knots[piece])
            return below_knots[piece - 1] + self._integrate_from_knot(
                piece - 1, piece, end - self.knots[piece - 1]
            )

        return compute_mass(point.lower()).union(compute_mass(point.upper())) / below_knots[-1]
