"""Certify a statement over a box by bisection in Arb."""

import time
from collections.abc import Callable

import sympy
from flint import arb, fmpq

from verify.claims.kernel.domains import conjoin
from verify.claims.kernel.exact import build_ball_backend
from verify.claims.language import chain
from verify.claims.records import Cdf
from verify.errors import UndecidedError
from verify.mathematics.precision import InsufficientPrecisionError, arb_precision

type RationalBox = dict[sympy.Symbol, tuple[sympy.Rational, sympy.Rational]]
_BITS = 128
_MAX_BISECTIONS = 40  # per axis
_MIN_BISECTIONS = 8  # per axis, before a sub-box on which the goal is false is returned


def build_box_condition(box: RationalBox) -> sympy.Basic:
    return conjoin(chain(low, "<=", name, "<=", high) for name, (low, high) in box.items())


def find_unverified_box(
    box: RationalBox, hypothesis: sympy.Basic, goal: sympy.Basic, cdf: Cdf, deadline: float
) -> RationalBox | None:
    """Return a sub-box on which `hypothesis` may hold and `goal` may fail, or None if there is none."""
    if not box or not hypothesis.free_symbols | goal.free_symbols <= box.keys():
        raise UndecidedError("the hypotheses do not bound every variable")
    evaluate_hypothesis, evaluate_goal = (
        build_ball_backend(cdf).compile(each, list(box)) for each in (hypothesis, goal)
    )
    pending = [(0, [(fmpq(low.p, low.q), fmpq(high.p, high.q)) for low, high in box.values()])]
    while pending:
        if time.monotonic() > deadline:
            raise UndecidedError("bisection ran out of time")
        depth, sub_box = pending.pop()
        with arb_precision(_BITS):
            balls = [arb(low).union(arb(high)) for low, high in sub_box]
            if evaluate_truth(evaluate_hypothesis, balls) is False or (
                truth := evaluate_truth(evaluate_goal, balls)
            ):
                continue
        if depth >= _MAX_BISECTIONS * len(box) or (truth is False and depth >= _MIN_BISECTIONS * len(box)):
            bounds = [
                (sympy.Rational(int(a.p), int(a.q)), sympy.Rational(int(b.p), int(b.q))) for a, b in sub_box
            ]
            return dict(zip(box, bounds, strict=True))
        axis = depth % len(box)
        low, high = sub_box[axis]
        middle = (low + high) / 2
        halves = [(middle, high), (low, middle)] if low != high else [(low, high)]
        pending += [(depth + 1, [*sub_box[:axis], half, *sub_box[axis + 1 :]]) for half in halves]
    return None


def evaluate_truth(statement: Callable[..., bool | None], balls: list[arb]) -> bool | None:
    """Return the truth value of the compiled `statement` on `balls`, or None if it is indeterminate."""
    try:
        return statement(*balls)
    except InsufficientPrecisionError, UndecidedError, ZeroDivisionError:  # a branch may divide by exact 0
        return None
