"""Intervals that the user supplies for each count, as a table or a callable."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar, cast

from verify import limits
from verify.errors import InputError, format_value
from verify.io.tables.options import DEFAULT_OPTIONS, TableOptions
from verify.mathematics.numbers import NumberLike, parse_bound
from verify.models.counts import MAX_COUNT, CountFamily
from verify.models.distribution import parse_count
lazy from verify.io.tables.reader import read_table

type IntervalFunction = Callable[[int], Iterable[NumberLike]]
type IntervalsLike = IntervalFunction | str | os.PathLike[str] | UserIntervals

_COLUMNS = ("count", "lower", "upper")
_INFINITY = Fraction(10 ** (limits.MAX_EXPONENT + 10))  # above every number that parses


@dataclass(frozen=True, eq=False)
class UserIntervals:
    """A closed interval for each count, with exact endpoints.

    Attributes
    ----------
    name : str
        The path of the table, or the name of the callable.
    function : callable or None
        Gives the interval of a count that is not yet in `endpoints`. None for a table.
    """

    name: str
    function: IntervalFunction | None = None
    endpoints: dict[int, tuple[Fraction, Fraction]] = field(default_factory=dict, repr=False)

    is_monotone: ClassVar[bool] = False

    @property
    def last_count(self) -> int | None:
        """The largest count of a table."""
        return None if self.function else len(self.endpoints) - 1

    def enclose_endpoints(self, count: int) -> tuple[Fraction, Fraction]:
        if count not in self.endpoints:
            if self.function is None:
                raise self.make_omitted_count_error(count)
            self.endpoints[count] = _parse_interval(self.function(count), f"{self.name}({count})")
        return self.endpoints[count]

    def compare_endpoint(self, count: int, index: int, tau: Fraction) -> int:
        """Return the sign of the lower (`index` 0) or upper (`index` 1) endpoint minus `tau`."""
        endpoint = self.enclose_endpoints(count)[index]
        return (endpoint > tau) - (endpoint < tau)

    def has_infinite_endpoint(self, count: int) -> bool:
        return _INFINITY in map(abs, self.enclose_endpoints(count))

    def make_omitted_count_error(self, count: int) -> InputError:
        return InputError(f"{format_value(self.name)} omits the count {count}; add a row for it.")


def parse_intervals(value: IntervalsLike, family: CountFamily) -> UserIntervals:
    """Return the intervals of a callable or a table. A binomial table must have each count from 0 to n."""
    if isinstance(value, str | os.PathLike):
        value = read_intervals(os.fspath(value))
    elif callable(value):
        value = UserIntervals(getattr(value, "__name__", "intervals"), value)
    if not isinstance(value, UserIntervals):
        raise InputError(
            "intervals must be a function from a count to (lower, upper), or the path of a table, "
            f"but is {format_value(value)}."
        )
    if family.trial_count and value.last_count is not None:
        if value.last_count < family.trial_count:
            raise value.make_omitted_count_error(value.last_count + 1)
        if value.last_count > family.trial_count:
            raise InputError(
                f"{format_value(value.name)} has counts up to {value.last_count}, but those of {family} end "
                f"at {family.trial_count}; check n."
            )
    return value


def read_intervals(path: str, options: TableOptions = DEFAULT_OPTIONS) -> UserIntervals:
    """Read the columns count, lower and upper. The rows may be in any order, but must omit no count."""
    table = read_table(path, _COLUMNS, options)
    columns = [table.parse_numbers(name, finite=name == "count") for name in _COLUMNS]
    intervals = UserIntervals(path)
    for row_index, (text, *endpoints) in enumerate(zip(*columns, strict=True)):
        location = table.format_location(row_index, "count")
        count = int(parse_count(text, f"{location}: the count", MAX_COUNT))
        if count in intervals.endpoints:
            raise InputError(f"{location}: the count {count} is repeated; keep one row for each count.")
        if "nan" in endpoints:
            location = table.format_location(row_index, "lower" if endpoints[0] == "nan" else "upper")
            raise InputError(f"{location}: the value is missing; give a number, or inf for no limit.")
        row = f"{table.source}, row {table.line_numbers[row_index]}"
        intervals.endpoints[count] = _parse_interval(endpoints, row)
    for count in range(max(len(table), 1)):
        intervals.enclose_endpoints(count)  # raises if it is omitted
    return intervals


def _parse_interval(value: object, location: str) -> tuple[Fraction, Fraction]:
    try:
        first, second = cast("Iterable[object]", [value] if isinstance(value, str) else value)
    except TypeError, ValueError:
        raise InputError(f"{location} must be a pair (lower, upper), but is {format_value(value)}.") from None
    if first is None or second is None:
        raise InputError(f"{location} has the endpoint None; use a number, or inf for no limit.")
    lower = parse_bound(first, f"{location}: lower", "-")
    upper = parse_bound(second, f"{location}: upper", "")
    if lower is not None and upper is not None and lower > upper:
        raise InputError(
            f"{location}: lower must be at most upper, but they are {format_value(first)} and "
            f"{format_value(second)}."
        )
    return -_INFINITY if lower is None else lower, _INFINITY if upper is None else upper
