"""Adaptive tanh-sinh quadrature in Arb, at any precision. Heuristic: the radius is an error estimate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from flint import arb, ctx

from verify.mathematics.arithmetic.balls import HALF, INFINITY, ZERO

type Integrand = Callable[[arb], arb]

_MIN_LEVEL = 3  # coarser rules may agree by chance
_MAX_ABSCISSA = 12  # its node is within 1e-111000 of an endpoint


@lru_cache(maxsize=8192)
def _get_node(index: int, level: int, bits: int) -> tuple[arb, arb]:
    """Return a node's distance from an endpoint of [0, 1], and its weight. `bits` is the precision."""
    abscissa = arb((index, -level))
    distance = 1 / (1 + (arb.pi() * abscissa.sinh()).exp())
    return distance.mid(), (arb.pi() * abscissa.cosh() * distance * (1 - distance)).mid()


@dataclass(eq=False)
class _TanhSinhPanel:
    """The rule of step 2**-`level` on [`low`, `high`]. `error` is its difference from the previous rule."""

    integrand: Integrand
    low: arb
    high: arb
    level: int = -1
    value: arb = ZERO
    error: arb = INFINITY

    def refine_rule(self, tolerance: arb) -> int:
        """Halve the step, and return the number of evaluations."""
        self.level += 1
        width = self.high - self.low
        total = ZERO if self.level else self.integrand((self.low + width / 2).mid()) * arb.pi() / 4
        evaluation_count = 0
        for endpoint, direction in ((self.low, width), (self.high, -width)):
            for index in count(1, 2 if self.level else 1):
                distance, weight = _get_node(index, self.level, ctx.prec)
                point = (endpoint + direction * distance).mid()
                if point == endpoint:  # a singularity must be at 0, where nodes keep their accuracy
                    break
                term = self.integrand(point) * weight
                total += term
                evaluation_count += 1
                if distance < tolerance and term.abs_upper() <= tolerance * total.abs_upper() / 256:
                    break
                if index >> self.level >= _MAX_ABSCISSA or not term.is_finite():
                    total = arb.nan()
                    break
        value = self.value * HALF + total * width * arb((1, -self.level))
        self.error = abs(value.mid() - self.value.mid()).upper() if self.level >= _MIN_LEVEL else INFINITY
        self.value = value
        return evaluation_count


def integrate_tanh_sinh(
    pieces: Iterable[tuple[Integrand, arb, arb]], tolerance: arb, budget: int
) -> tuple[arb, bool]:
    """Estimate the sum of the integrals (integrand, low, high) to the relative `tolerance`.

    A panel that converges slowly is bisected. Return the estimate with its
    error, and whether it converged within about `budget` evaluations.
    """
    panels = [_TanhSinhPanel(*piece) for piece in pieces]
    max_level = ctx.prec.bit_length()
    while True:
        value = sum((panel.value for panel in panels), ZERO)
        if not value.is_finite():
            return value, True
        error = sum((panel.error for panel in panels), ZERO)
        converged = error <= tolerance * abs(value.mid())
        if converged or budget <= 0:
            return value + arb(0, (error + tolerance * abs(value)).upper()), converged
        panel = max(panels, key=lambda panel: panel.error)
        if panel.level < max_level:
            budget -= panel.refine_rule(tolerance) + 1
        else:
            midpoint = ((panel.low + panel.high) * HALF).mid()
            panels.remove(panel)
            panels += [
                _TanhSinhPanel(panel.integrand, panel.low, midpoint),
                _TanhSinhPanel(panel.integrand, midpoint, panel.high),
            ]
