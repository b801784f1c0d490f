"""Distributions on the integers."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NoReturn

import sympy
from flint import arb, fmpq

from verify.errors import InputError
from verify.mathematics.arithmetic.balls import BALLS, NAN, ONE, ZERO, to_arb
from verify.mathematics.arithmetic.compiler import NumericBackend
from verify.mathematics.precision import InsufficientPrecisionError
from verify.models.distribution import Distribution
from verify.models.evaluation import QUANTILE_NAMES, Point, enclose_mass
from verify.models.functions import BallFunctions, Support
from verify.models.transforms.monotone import MonotoneTransform


@dataclass(frozen=True, repr=False, eq=False)
class DiscreteDistribution(Distribution):
    """A law whose formulas hold at the integers from 0 to `max_count`, conditioned on `support`."""

    max_count: Point = math.inf

    is_discrete = True

    def get_functions(self, backend: NumericBackend) -> NoReturn:
        self.raise_discrete_error()

    def apply_transform(self, transform: MonotoneTransform) -> NoReturn:
        self.raise_discrete_error()

    def raise_discrete_error(self) -> NoReturn:
        raise InputError(
            f"{self.text} is discrete, but a continuous distribution is needed here. For the posterior of a "
            "count, use poisson_signal or beta; for its intervals, poisson_count or binomial_count."
        )

    def restrict_support(self, text: str, support: Support) -> Distribution:
        lower, upper = sympy.ceiling(support[0]), sympy.floor(support[1])
        if lower > upper:
            raise InputError(f"The bounds leave no part of the support of {self}; widen them.")
        return replace(self, text=text, support=(lower, upper))

    def compute_exact_mass(self, first: int, last: int) -> Fraction | None:
        """Return P(`first` <= X <= `last`) before truncation, or None if it is irrational or too long."""
        return None

    def has_exact_value(self, name: str, point: Fraction, value: Fraction) -> bool:
        lower, upper = self._bounds
        if name != "cdf" or isinstance(upper, float):
            return False
        mass = self.compute_exact_mass(int(lower), int(point))
        total = self.compute_exact_mass(int(lower), int(upper))
        return mass is not None and total is not None and mass == value * total

    def enclose_log_formula(self, name: str, point: Fraction) -> arb:
        return NAN

    def enclose_in_support(self, name: str, point: Fraction) -> arb:
        lower, upper = self._bounds
        if name in QUANTILE_NAMES:
            return arb(self._search_quantile(name, point))
        count = Fraction(math.floor(point))
        if name == "pdf" and count != point:
            return ZERO
        if lower == upper:
            return ONE
        if name == "pdf":
            mass = self._enclose_untruncated(name, count)
        else:
            left, right = (lower - 1, count) if name == "cdf" else (count, upper)
            mass = enclose_mass(self._enclose_untruncated, left, right)
        return mass / enclose_mass(self._enclose_untruncated, lower - 1, upper)

    @property
    def _bounds(self) -> tuple[Fraction, Point]:
        lower, upper = self.rational_support
        assert lower is not None
        return lower, math.inf if upper is None else upper

    @cached_property
    def _formulas(self) -> BallFunctions:
        return BallFunctions(BALLS, self.law, self.values, self.support)

    def _enclose_untruncated(self, name: str, count: Point) -> arb:
        if name != "pdf" and not 0 <= count < self.max_count:
            return ONE if (name == "sf") == (count < 0) else ZERO
        return arb(self._formulas.bind_formula(name)(fmpq(int(count))))  # type: ignore[arg-type]

    def _search_quantile(self, name: str, probability: Fraction) -> int:
        """Return the least count with cdf >= `probability` for "ppf", or sf <= `probability` for "isf"."""
        target = to_arb(probability)

        def is_reached(count: int) -> bool:
            tail = self.enclose_function("cdf" if name == "ppf" else "sf", Fraction(count))
            if not tail.overlaps(target):
                return (tail > target) == (name == "ppf")
            if self.has_exact_value(
                "cdf", Fraction(count), probability if name == "ppf" else 1 - probability
            ):
                return True
            raise InsufficientPrecisionError("the probability is at a jump of the cdf, or very near it")

        low = int(self._bounds[0]) - 1
        step = 1
        while not is_reached(low + step):
            low += step
            step *= 2
        while step > 1:
            step //= 2
            if not is_reached(low + step):
                low += step
        return low + 1
