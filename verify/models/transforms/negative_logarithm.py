"""The transform Y = -log X, for positive X."""

from dataclasses import dataclass
from fractions import Fraction

import sympy
from flint import arb

from verify.models.law import Law, x
from verify.models.transforms.monotone import MonotoneTransform, build_decreasing_law


@dataclass(frozen=True)
class NegativeLog(MonotoneTransform):
    is_increasing = False

    @classmethod
    def build_law(cls, law: Law) -> Law:
        return build_decreasing_law(
            law, -sympy.log(x), sympy.exp(-x), law.log_concave_in_log_if, law.log_turn
        )

    def format_text(self, text: str) -> str:
        return f"-log {text}"

    def map_point(self, point: sympy.Expr) -> sympy.Expr:
        return sympy.oo if point == 0 else -sympy.log(point)

    def map_centre(self, centre: Fraction) -> None:
        return None

    def map_ball(self, point: arb) -> arb:
        return -point.log()

    def invert_ball(self, point: arb) -> arb:
        return (-point).exp()
