"""Nodes for special functions that only have an implementation in Arb."""

from collections.abc import Callable

import mpmath
import numpy as np
from flint import arb

from verify.mathematics.arithmetic.compiler import Function, NumericBackend
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.arithmetic.rounding import from_mpf, to_mpf
from verify.mathematics.nodes import Computed, make_computed_node
from verify.mathematics.numbers import Doubles
from verify.mathematics.precision import arb_precision

_GUARD_BITS = 40


def make_ball_node(name: str, enclose: Callable[..., arb]) -> type[Computed]:
    """Return a rigorous node for `enclose`. The floating-point backends round its midpoint."""

    def enclose_balls(*arguments: arb | float) -> arb:
        return enclose(*map(arb, arguments))

    def compute_double(*arguments: float) -> float:
        with arb_precision(53 + _GUARD_BITS):
            return float(enclose_balls(*arguments))

    def compute_doubles(*arguments: Doubles) -> Doubles:
        return np.vectorize(compute_double, otypes=[float])(*arguments)[()]

    def compute_mpf(*arguments: mpmath.mpf) -> mpmath.mpf:
        with arb_precision(mpmath.mp.prec + _GUARD_BITS):
            return +to_mpf(enclose(*map(from_mpf, arguments)))

    def get_function(backend: NumericBackend) -> Function:
        return {DOUBLES: compute_doubles, MPMATH: compute_mpf}.get(backend, enclose_balls)

    return make_computed_node(name, get_function, is_rigorous=True)
