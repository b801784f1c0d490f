"""A product of many copies of one positive, smooth factor, as a single node with rigorous bounds.

Ball arithmetic overestimates a product of n factors on a range of radius r by about exp(n r). The second
order Taylor form of its logarithm reduces that to exp(n r**3), and needs only one evaluation of the second
derivative for each group of nearby factors.
"""

import operator
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import accumulate, pairwise

import numpy as np
import sympy
from flint import acb, arb, arb_series, ctx, fmpq

from verify.mathematics.arithmetic.balls import BALLS, NAN, ONE, ZERO
from verify.mathematics.arithmetic.compiler import Function, NumericBackend
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.nodes import Computed, make_computed_node
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.asymptotics import AsymptoticForm
from verify.mathematics.quadrature.density_backends import ANALYTIC


def make_product_node(
    factor: sympy.Expr,
    variables: tuple[sympy.Symbol, sympy.Symbol],
    counts: Sequence[tuple[fmpq, int]],
    *,
    is_multiplicative: bool,
) -> type[Computed]:
    """Return the function of x that is the product of `factor`**count over the (d, count) in `counts`.

    `variables` is (x, d), and `counts` is sorted. `factor` is a positive function without branches of
    x + d, or of x * d if `is_multiplicative`.
    """
    return make_computed_node(
        "product", _SampleProduct(factor, variables, counts, is_multiplicative).get_function, is_rigorous=True
    )


def _expand_logarithm(factor: sympy.Expr) -> sympy.Expr:
    """Return log(`factor`) as a sum. It is NaN, never wrong, where a base is negative."""
    if isinstance(factor, sympy.exp):
        return factor.args[0]
    if factor.is_Mul:
        return sympy.Add(*map(_expand_logarithm, factor.args))
    return factor.exp * _expand_logarithm(factor.base) if factor.is_Pow else sympy.log(factor, evaluate=False)


class _SampleProduct:
    def __init__(
        self,
        factor: sympy.Expr,
        variables: tuple[sympy.Symbol, sympy.Symbol],
        counts: Sequence[tuple[fmpq, int]],
        is_multiplicative: bool,
    ) -> None:
        self.factor = factor
        self.variables = variables
        self.counts = counts
        self.is_multiplicative = is_multiplicative
        self.cumulative_counts = list(accumulate((count for _, count in counts), initial=0))
        positions = np.array([float(offset) for offset, _ in counts])
        self.positions = np.log(positions) if is_multiplicative else positions
        self.logarithm = _expand_logarithm(factor)
        slope = self.logarithm.diff(variables[0])
        self.evaluate_log = BALLS.compile(self.logarithm, variables)
        self.evaluate_slope = BALLS.compile(slope, variables)
        self.evaluate_curvature = ANALYTIC.compile(slope.diff(variables[0]), variables)
        self.sum_at_point = lru_cache(maxsize=8)(self._sum_at_point)

    def get_function(self, backend: NumericBackend) -> Function:
        evaluate_factor = backend.compile(self.factor, self.variables)
        evaluate_log = backend.compile(self.logarithm, self.variables)

        def evaluate_product(
            point: arb | acb | arb_series | RealInterval | AsymptoticForm,
        ) -> arb | acb | arb_series | RealInterval | AsymptoticForm:
            match point:
                case AsymptoticForm():
                    offset = point.build_term(RealInterval(arb(self.counts[0][0]), arb(self.counts[-1][0])))
                    return evaluate_factor(point, offset).raise_to_integer(self.cumulative_counts[-1])
                case RealInterval():
                    return self._enclose_range(evaluate_factor, point)
                case acb():
                    return self._enclose_logarithm(point).exp()
                case arb_series():
                    terms = (
                        evaluate_log(point, arb_series([offset])) * count for offset, count in self.counts
                    )
                    return reduce(operator.add, terms).exp()
            return reduce(
                operator.mul, (evaluate_factor(point, arb(offset)) ** count for offset, count in self.counts)
            )

        return evaluate_product

    def _group_offsets(self, points: arb) -> Iterator[tuple[arb, arb, int]]:
        """Yield the first offset, the last offset and the count of groups that are narrower than `points`."""
        width = float(points.rad() / abs(points.mid()) if self.is_multiplicative else points.rad())
        width = min(width, 1) if self.is_multiplicative else width
        width = max(width, 1e-100)
        is_new = np.diff(np.floor(self.positions / width)) != 0
        starts = [0, *(np.flatnonzero(is_new) + 1).tolist(), len(self.counts)]
        for start, stop in pairwise(starts):
            count = self.cumulative_counts[stop] - self.cumulative_counts[start]
            yield arb(self.counts[start][0]), arb(self.counts[stop - 1][0]), count

    def _sum_at_point(self, mantissa: int, exponent: int, bits: int) -> tuple[arb, arb]:
        """Return the logarithm of the product and its derivative at `mantissa` * 2**`exponent`."""
        point = arb((mantissa, exponent))
        value = slope = ZERO
        with arb_precision(bits):
            for offset, count in self.counts:
                ball = arb(offset)
                value += count * self.evaluate_log(point, ball)
                slope += count * self.evaluate_slope(point, ball)
        return value, slope

    def _enclose_logarithm(self, box: acb) -> acb:
        """Enclose the analytic continuation of the logarithm, by Taylor's theorem on the convex `box`."""
        if not box.is_finite():
            return acb(NAN)
        centre = box.real.mid()
        step = box - centre
        curvature = acb(0)
        if not step.is_zero():
            span = acb(box.real, box.imag.union(ZERO))
            for first, last, count in self._group_offsets(box.real):
                curvature += count * self.evaluate_curvature(span, acb(first.union(last)))
                if not curvature.is_finite():
                    return acb(NAN)
        value, slope = self.sum_at_point(*centre.man_exp(), ctx.prec)
        return value + step * (slope + step * curvature / 2)

    def _enclose_range(self, evaluate_factor: Function, points: RealInterval) -> RealInterval:
        ball = points.to_ball()
        enclosure = RealInterval(ONE)
        for first, last, count in self._group_offsets(ball):
            enclosure *= evaluate_factor(points, RealInterval(first, last)).widen_undefined() ** count
        if enclosure.low > 0 and (logarithm := self._enclose_logarithm(acb(ball)).real).is_finite():
            return RealInterval(enclosure.low, min(enclosure.high, logarithm.upper().exp().upper()))
        return enclosure
