"""The transform Y = loc + scale X, for scale > 0."""

from dataclasses import dataclass, replace
from fractions import Fraction

import sympy
from flint import arb

from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import format_rational
from verify.models.law import Law, x
from verify.models.transforms.monotone import MonotoneTransform, map_turning_point


@dataclass(frozen=True)
class ShiftScale(MonotoneTransform):
    loc: Fraction
    scale: Fraction

    is_increasing = True

    @property
    def values(self) -> tuple[Fraction, ...]:
        return self.loc, self.scale

    @classmethod
    def build_law(cls, law: Law) -> Law:
        suffix = len(law.parameters) or ""  # keeps the new symbols distinct from those of `law`
        mu = sympy.Symbol(f"mu{suffix}", real=True)
        sigma = sympy.Symbol(f"sigma{suffix}", positive=True)
        pdf, cdf, sf = (formula.xreplace({x: (x - mu) / sigma}) for formula in (law.pdf, law.cdf, law.sf))
        ppf, isf = (None if formula is None else mu + sigma * formula for formula in (law.ppf, law.isf))
        turn = map_turning_point(mu + sigma * x, law.turn)
        parameters = (*law.parameters, mu, sigma)
        return Law(parameters, pdf / sigma, cdf, sf, ppf, isf, law.log_concave_if, turn=turn)

    def format_text(self, text: str) -> str:
        name, _, arguments = text.removesuffix(")").partition("(")
        if not name.isidentifier() or "loc=" in arguments or "scale=" in arguments:
            return f"{format_rational(self.loc)} + {format_rational(self.scale)} * {text}"
        parts = [arguments] if arguments else []
        if self.loc:
            parts.append(f"loc={format_rational(self.loc)}")
        if self.scale != 1:
            parts.append(f"scale={format_rational(self.scale)}")
        return f"{name}({', '.join(parts)})"

    def map_point(self, point: sympy.Expr) -> sympy.Expr:
        return sympy.Rational(self.loc) + sympy.Rational(self.scale) * point

    def map_centre(self, centre: Fraction) -> Fraction:
        return self.loc + self.scale * centre

    def map_ball(self, point: arb) -> arb:
        return to_arb(self.loc) + to_arb(self.scale) * point

    def invert_ball(self, point: arb) -> arb:
        return (point - to_arb(self.loc)) / to_arb(self.scale)


class Rescaling(ShiftScale):
    """The case `loc` = 0. It only shifts log X, so the shape of that density is preserved too."""

    @classmethod
    def build_law(cls, law: Law) -> Law:
        scaled = super().build_law(law)
        log_turn = map_turning_point(scaled.parameters[-1] * x, law.log_turn)
        return replace(scaled, log_concave_in_log_if=law.log_concave_in_log_if, log_turn=log_turn)
