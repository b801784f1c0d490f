"""The transform Y = -X."""

from dataclasses import dataclass
from fractions import Fraction

import sympy
from flint import arb

from verify.models.law import Law, x
from verify.models.transforms.monotone import MonotoneTransform, build_decreasing_law


@dataclass(frozen=True)
class Reflection(MonotoneTransform):
    is_increasing = False

    @classmethod
    def build_law(cls, law: Law) -> Law:
        return build_decreasing_law(law, -x, -x, law.log_concave_if, law.turn)

    def format_text(self, text: str) -> str:
        return f"-{text}"

    def map_point(self, point: sympy.Expr) -> sympy.Expr:
        return -point

    def map_centre(self, centre: Fraction) -> Fraction:
        return -centre

    def map_ball(self, point: arb) -> arb:
        return -point

    def invert_ball(self, point: arb) -> arb:
        return -point
