"""Regions: the points at which some terms are defined and have given signs."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from flint import fmpq

from verify.claims.kernel.calculus.enclosures import BITS, enclose_range, get_constant_sign
from verify.claims.kernel.calculus.operations import convert_formula, split_linear, substitute_atoms
from verify.claims.kernel.calculus.terms import ZERO, Atom, Kind, Term, is_nonnegative_power
from verify.mathematics.arithmetic.balls import INFINITY
from verify.mathematics.arithmetic.intervals import RealInterval
from verify.mathematics.functions import FunctionDeclaration
from verify.mathematics.precision import arb_precision

type Signs = frozenset[int]  # a subset of {-1, 0, 1}

NEGATIVE = frozenset({-1})
ZERO_SIGN = frozenset({0})
POSITIVE = frozenset({1})
NONPOSITIVE = frozenset({-1, 0})
NONZERO = frozenset({-1, 1})
NONNEGATIVE = frozenset({0, 1})
ANY_SIGN = frozenset({-1, 0, 1})
NO_SIGN: Signs = frozenset()  # what a term has on an empty region
SIGNS_BY_RELATION = {
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    "==": ZERO_SIGN,
    "!=": NONZERO,
    ">=": NONNEGATIVE,
    ">": POSITIVE,
}


def multiply_signs(left: Iterable[int], right: Iterable[int]) -> Signs:
    return frozenset(a * b for a in left for b in right)


def add_signs(left: Signs, right: Signs) -> Signs:
    """Return the signs that a sum can have, given those of its two summands."""
    return frozenset({*(ANY_SIGN if a * b < 0 else {a or b}) for a in left for b in right})


class Condition(NamedTuple):
    """The statement that `term` is defined, and has one of `signs`."""

    term: Term
    signs: Signs

    def normalize_scale(self) -> Condition:
        """Return the same condition with a leading coefficient of 1."""
        leading = self.term.leading_coefficient or fmpq(1)
        return (
            Condition(self.term * (1 / leading), multiply_signs(self.signs, [1 if leading > 0 else -1]))
            if leading != 1
            else self
        )


class Bound(NamedTuple):
    """`condition` is equivalent to: variable - `value` has one of `signs`."""

    value: Term
    signs: Signs
    condition: Term

    def limits_side(self, side: int) -> bool:
        """Return whether it is a lower bound, for `side` -1, or an upper bound, for `side` 1."""
        return side not in self.signs


class Region:
    """A conjunction of conditions. It is immutable, and hashable."""

    def __init__(self, conditions: Iterable[tuple[Term, Signs]] = ()) -> None:
        merged: dict[Term, Signs] = {}
        for condition in conditions:
            term, signs = Condition(*condition).normalize_scale()
            sign = None if term.variables else get_constant_sign(term)
            if sign is None:
                merged[term] = merged.get(term, ANY_SIGN) & signs
            elif sign not in signs:
                merged[ZERO] = NO_SIGN
        self.conditions = dict(sorted(merged.items(), key=lambda item: item[0].key))
        self._key = tuple((term.key, signs) for term, signs in self.conditions.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"Region({[(term, sorted(signs)) for term, signs in self.conditions.items()]})"

    @cached_property
    def variables(self) -> frozenset[Atom]:
        return frozenset({*term.variables for term in self.conditions})

    def assume_sign(self, term: Term, signs: Signs) -> Region:
        """Return the part of the region where `term` is defined and has one of `signs`."""
        return Region([*self.conditions.items(), (term, signs)])

    def discard_conditions(self, terms: Iterable[Term]) -> Region:
        """Return the larger region without the conditions on `terms`."""
        discarded = set(terms)
        return Region(item for item in self.conditions.items() if item[0] not in discarded)

    def substitute_variables(self, values: dict[Atom, Term]) -> Region:
        return Region((substitute_atoms(term, values), signs) for term, signs in self.conditions.items())

    def get_assumed_signs(self, term: Term) -> Signs:
        """Return the signs that a condition on a multiple of `term` allows it."""
        normalized, orientation = Condition(term, POSITIVE).normalize_scale()
        return multiply_signs(self.conditions.get(normalized, ANY_SIGN), orientation)

    def get_bounds(self, variable: Atom) -> list[Bound]:
        """Return the conditions that are linear in `variable`, with a coefficient of evident sign."""
        return _find_bounds(self, variable)

    def eliminate_variable(self, variable: Atom) -> Region:
        """Return a region, free of `variable`, that contains this one: Fourier-Motzkin elimination."""
        bounds = self.get_bounds(variable)
        implied = [
            (upper.value - lower.value, NONNEGATIVE if 0 in lower.signs & upper.signs else POSITIVE)
            for lower in bounds
            for upper in bounds
            if lower is not upper and lower.limits_side(-1) and upper.limits_side(1)
        ]
        return Region(
            [*(item for item in self.conditions.items() if variable not in item[0].variables), *implied]
        )

    @cached_property
    def ranges(self) -> dict[Atom, RealInterval]:
        """An interval for each variable, from propagating the bounds. `enclose_range` caches atoms in it."""
        ranges = dict.fromkeys(self.variables, RealInterval(-INFINITY, INFINITY))
        with arb_precision(BITS):
            for _ in range(min(len(ranges), 3)):
                for variable in sorted(self.variables):
                    for bound in self.get_bounds(variable):
                        value = enclose_range(bound.value, dict(ranges))
                        (low, high) = (ranges[variable].low, ranges[variable].high)
                        if bound.limits_side(-1) and low < value.low <= high:
                            low = value.low
                        if bound.limits_side(1) and low <= value.high < high:
                            high = value.high
                        ranges[variable] = RealInterval(low, high)
        return ranges

    def get_monomial_signs(self, term: Term) -> Signs:
        """Return the signs of `term` that follow from those of its atoms."""
        total = ZERO_SIGN
        for monomial, coefficient in term.items:
            product = POSITIVE if coefficient > 0 else NEGATIVE
            for atom, exponent in monomial:
                signs = POSITIVE if atom.is_positive else self.get_assumed_signs(atom.term)
                if is_nonnegative_power(atom, exponent):
                    signs = frozenset(map(abs, signs))
                product = multiply_signs(product, signs - ZERO_SIGN if exponent < 0 else signs)
            total = add_signs(total, product)
        return total


@lru_cache(maxsize=4096)
def _find_bounds(region: Region, variable: Atom) -> list[Bound]:
    bounds = []
    for term, signs in region.conditions.items():
        if variable not in term.variables or not (parts := split_linear(term, variable)):
            continue
        slope, intercept = parts
        # These signs rest on conditions that are free of `variable`, so they hold for all of its values.
        slope_signs = (
            region.get_monomial_signs(slope)
            if slope.variables
            else frozenset({get_constant_sign(slope) or 0})
        )
        if slope_signs in (POSITIVE, NEGATIVE):
            bounds.append(Bound(-intercept / slope, multiply_signs(signs, slope_signs), term))
    return bounds


@lru_cache(maxsize=4096)
def get_domain_conditions(term: Term, is_analytic: bool = False) -> tuple[Condition, ...]:
    """Return the conditions under which `term` is defined, and so continuous, or else analytic."""
    return tuple(
        dict.fromkeys(each for each in _iterate_conditions(term, is_analytic) if not each.term.is_positive)
    )


def _iterate_conditions(term: Term, is_analytic: bool) -> Iterator[Condition]:
    for atom in term.atoms:
        for argument in atom.arguments:
            yield from get_domain_conditions(argument, is_analytic)
        if atom.kind is Kind.LOG or (atom.kind is Kind.ABS and is_analytic):
            yield Condition(atom.argument, NONZERO)
        elif isinstance(atom.kind, FunctionDeclaration):
            for end, side in zip(atom.kind.interval, (1, -1), strict=True):
                if end.is_finite:
                    yield Condition((atom.argument - convert_formula(end)) * side, POSITIVE)
    for atom, exponent in (*monomial for monomial, _ in term.items):
        if exponent.denominator > 1 and atom.kind is not Kind.ABS:
            yield Condition(atom.term, POSITIVE if is_analytic or exponent < 0 else NONNEGATIVE)
        elif exponent < 0:
            yield Condition(atom.argument if atom.kind is Kind.ABS else atom.term, NONZERO)
