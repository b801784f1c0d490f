"""The base class of strictly monotone maps of a random variable."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import ClassVar

import sympy
from flint import arb

from verify.models.law import Law, x


class MonotoneTransform(ABC):
    """A map Y = h(X). `Distribution.apply_transform` returns the distribution of Y."""

    is_increasing: ClassVar[bool]

    @property
    def values(self) -> tuple[Fraction, ...]:
        """The values of the parameters that `build_law` appends to those of its argument."""
        return ()

    def transform_law(self, law: Law) -> Law:
        """Return the law of Y, cached on `law` so that its formulas are compiled once."""
        if type(self) not in law.transform_cache:
            law.transform_cache[type(self)] = self.build_law(law)
        return law.transform_cache[type(self)]

    @classmethod
    @abstractmethod
    def build_law(cls, law: Law) -> Law:
        """Return the law of Y, with the parameters of h as symbols."""

    @abstractmethod
    def format_text(self, text: str) -> str:
        """Return the text of Y's distribution, given that of X's."""

    @abstractmethod
    def map_point(self, point: sympy.Expr) -> sympy.Expr:
        """Return h(`point`) exactly. `point` may be an endpoint of the support."""

    @abstractmethod
    def map_centre(self, centre: Fraction) -> Fraction | None:
        """Return the centre of symmetry of Y, or None if h does not preserve symmetry."""

    @abstractmethod
    def map_ball(self, point: arb) -> arb:
        """Return an enclosure of h(`point`)."""

    @abstractmethod
    def invert_ball(self, point: arb) -> arb:
        """Return an enclosure of the preimage of `point` under h."""


def build_decreasing_law(
    law: Law, forward: sympy.Expr, inverse: sympy.Expr, log_concave_if: sympy.Basic, turn: sympy.Basic | None
) -> Law:
    """Return the law of `forward`(X) for a decreasing `forward`, which swaps the tails."""
    pdf, sf, cdf = (formula.xreplace({x: inverse}) for formula in (law.pdf, law.cdf, law.sf))
    isf, ppf = (None if formula is None else forward.xreplace({x: formula}) for formula in (law.ppf, law.isf))
    pdf = sympy.powsimp(-inverse.diff(x) * pdf, combine="exp")
    return Law(law.parameters, pdf, cdf, sf, ppf, isf, log_concave_if, turn=map_turning_point(forward, turn))


def map_turning_point(forward: sympy.Expr, turn: sympy.Basic | None) -> sympy.Basic | None:
    """Apply `forward` to a `Law.turn`: a point, a bracketing pair, or None."""
    if isinstance(turn, sympy.Tuple):
        return sympy.Tuple(*(map_turning_point(forward, endpoint) for endpoint in turn))
    return None if turn is None else forward.xreplace({x: turn})
