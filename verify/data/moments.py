"""The sufficient statistics of normal models: exact, or enclosed quickly for a large sample of doubles."""

import math
from collections.abc import Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, cast

from flint import arb, fmpq

from verify.data.enclosures import enclose_moments
from verify.data.observations import (
    EXACT_CONTEXT,
    Sample,
    convert_to_list,
    get_machine_array,
    parse_exact_values,
    to_fmpq,
    validate_sample_size,
)
from verify.errors import InputError
from verify.mathematics.precision import InsufficientPrecisionError

type Statistic = fmpq | arb


class Moments(NamedTuple):
    size: int
    mean: Statistic
    squares: Statistic  # the sum of squared deviations from the mean


class LazySample:
    """A sample of at least `min_size` values. Large arrays of doubles are parsed exactly only on demand.

    `group` is its index among several samples.
    """

    def __init__(self, raw: object, min_size: int = 1, group: int | None = None) -> None:
        self._raw = raw
        self._group = group
        self._doubles = get_machine_array(raw, 1)
        self.size = len(self._exact_values if self._doubles is None else self._doubles)
        validate_sample_size(self.size, min_size)

    @cached_property
    def _exact_values(self) -> list[Decimal] | Sample:
        return parse_exact_values(self._raw, self._group)

    @cached_property
    def values(self) -> Sample:
        return list(map(Fraction, self._exact_values))

    def compute_moments(self, *, exact: bool) -> Moments:
        """Return the moments. Unless `exact`, they may be enclosures."""
        if not exact and self._doubles is not None:
            return Moments(self.size, *enclose_moments(self._doubles))
        values = self._exact_values
        if isinstance(values[0], Fraction):
            return combine_statistics(list(map(to_fmpq, values)))
        with localcontext(EXACT_CONTEXT):
            total = sum(values, Decimal(0))
            square_total = cast(Decimal, math.sumprod(values, values))  # type: ignore[arg-type]  # any numbers
        return _centre_sums(self.size, to_fmpq(total), to_fmpq(square_total))


def parse_lazy_samples(raw: object) -> list[LazySample]:
    return [
        LazySample(item, group=group)
        for group, item in enumerate(convert_to_list(raw, "The list of samples"))
    ]


def combine_statistics(values: Sequence[Statistic]) -> Moments:
    """Return the moments of `values`, which may be enclosures."""
    shifted = [value - values[0] for value in values[1:]]  # the radius of a square grows with its size
    moments = _centre_sums(
        len(values), sum(shifted, fmpq()), sum((value * value for value in shifted), fmpq())
    )
    return moments._replace(mean=moments.mean + values[0])


def _centre_sums(size: int, total: Statistic, square_total: Statistic) -> Moments:
    return Moments(size, total / size, square_total - total * total / size)


def validate_nonzero_spread[Spread: (Fraction, Statistic)](
    spread: Spread, description: str = "The observations are all equal"
) -> Spread:
    if spread > 0:
        return spread
    if isinstance(spread, arb):
        raise InsufficientPrecisionError("the enclosure of the spread contains 0")
    raise InputError(f"{description}, so the scale cannot be estimated; check the data, or give more digits.")
