"""A family that gives the kernel certified values of coverage(tau)."""

from dataclasses import fields
from fractions import Fraction
from functools import lru_cache

import sympy
from flint import arb, ctx

from verify.claims.records import Cdf
from verify.errors import InputError, UndecidedError
from verify.mathematics.arithmetic.balls import to_arb
from verify.models.families import Family
from verify.statistics.coverage.pointwise import coverage
from verify.verdict import Verdict

_MAX_DIGITS = 60  # two values that agree further are left undecided
_GUARD_DIGITS = 12  # the kernel works at least this far beyond the digits that it shows


class FamilyWithCoverage(Family):
    """Implements `protocols.CoverageFamily`, and equals the family that it is created from."""

    @classmethod
    def from_family(cls, family: Cdf) -> FamilyWithCoverage:
        """Return `family`, which is a claim's named family, with the method `enclose_coverage`."""
        assert isinstance(family, Family)
        return cls(**{field.name: getattr(family, field.name) for field in fields(Family)})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Family) and _get_fields(self) == _get_fields(other)

    __hash__ = Family.__hash__

    def enclose_coverage(self, tau: sympy.Rational, alpha: sympy.Rational, spending: str, /) -> arb:
        """Return a proved enclosure of the coverage, or raise UndecidedError."""
        if self.standard_error is not None:
            raise UndecidedError(f"coverage(tau) is for a constant a2, and that of {self} is random")
        digits = min(max(ctx.dps - _GUARD_DIGITS, _GUARD_DIGITS), _MAX_DIGITS)
        value, radius = _compute_coverage(self, Fraction(tau), Fraction(alpha), spending, digits)
        return to_arb(value - radius).union(to_arb(value + radius))


def _get_fields(family: Family) -> tuple[object, ...]:
    return tuple(getattr(family, field.name) for field in fields(Family))


@lru_cache(maxsize=256)
def _compute_coverage(
    family: Family, tau: Fraction, alpha: Fraction, spending: str, digits: int
) -> tuple[Fraction, Fraction]:
    """Return the coverage and a bound on its error. That is at least one unit in its last digit."""
    try:
        result = coverage(family, tau, alpha=alpha, spending=spending, digits=digits)
    except InputError as error:
        raise UndecidedError(str(error)) from None
    if result.verdict is not Verdict.CERTIFIED or result.digits < digits:
        raise UndecidedError(f"the coverage of {family} is not certified to {digits} digits")
    value = Fraction(result.text())
    return value, value / 10 ** (digits - 1)
