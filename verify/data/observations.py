"""Parse samples, vectors and matrices to exact rationals."""

from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, InvalidOperation
from fractions import Fraction
from typing import TypeGuard

import numpy as np
from flint import fmpq
from numpy.typing import ArrayLike

from verify import limits
from verify.errors import InputError
from verify.mathematics.numbers import FloatArray, NumberLike, parse_rational, validate_plain_numbers

type Sample = list[Fraction]
type SampleLike = NumberLike | Iterable[NumberLike] | ArrayLike
type MatrixLike = Iterable[SampleLike] | ArrayLike

EXACT_CONTEXT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)  # sums and products do not round
MIN_ENCLOSED_SIZE = 1000  # values; for fewer, exact arithmetic takes about as long as the interval itself

_MACHINE_TYPES = frozenset({float, int, np.float64})
_MISSING = {"", "none", "nan", "na", "<na>", "n/a", "nat", "null", "--"}  # the last is NumPy's masked value


class BadObservation(InputError):
    """The `InputError` for one invalid observation.

    Attributes
    ----------
    location : str
        The position of the observation, as text.
    cause : str
        What is wrong with it, and the remedy.
    index : int
        Its zero-based index in the sample.
    group : int or None
        The zero-based index of the sample, if there are several.

    Examples
    --------
    >>> from verify.data import normal_mean
    >>> try:
    ...     normal_mean([1.2, None, 0.7], at_least=0, alpha=0.05)
    ... except BadObservation as error:
    ...     print(error.index, error.cause)
    1 the value is missing; fill it in or remove it.
    """

    def __init__(self, location: str, cause: str, index: int, group: int | None = None) -> None:
        super().__init__(location, cause, index, group)
        self.location = location
        self.cause = cause
        self.index = index
        self.group = group

    def __str__(self) -> str:
        return f"{self.location}: {self.cause}"


def make_observation_error(cause: str, index: int, group: int | None = None) -> BadObservation:
    location = f"Observation {index + 1}" + ("" if group is None else f" of sample {group + 1}")
    return BadObservation(location, cause, index, group)


def is_list(raw: object) -> TypeGuard[Iterable[object]]:
    return isinstance(raw, Iterable) and not isinstance(raw, str | bytes) and getattr(raw, "ndim", 1) > 0


def _has_plain_items(array: object) -> bool:
    """Return whether `tolist` converts the elements of `array` exactly to Python's floats or integers."""
    dtype = getattr(array, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind in "fiu" and dtype.itemsize <= 8


def convert_to_list(raw: object, name: str) -> list[object]:
    """Return the items of a list or an array, or the rows of a data frame. A scalar gives one item."""
    if isinstance(raw, Mapping | Set):
        raise InputError(f"{name} must be a list or an array, as a dict or a set loses order or repeats.")
    if not isinstance(raw, list | tuple):  # their items are validated one by one, with an index
        validate_plain_numbers(raw, name, allow_masked=np.ma.isMA(raw))
    if getattr(raw, "ndim", 0) > 1 and not np.ma.isMA(raw):
        raw = np.asarray(raw)  # iterating over a data frame would yield its column names
    if getattr(raw, "ndim", 0) == 1 and not np.ma.isMA(raw) and _has_plain_items(raw):
        items = np.asarray(raw).tolist()
    else:
        items = list(raw) if is_list(raw) else [raw]
    if not items:
        raise InputError(f"{name} is empty; give at least one value.")
    if len(items) > limits.MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {limits.MAX_ROWS:,} values.")
    return items


def _parse_observation(raw: object) -> Fraction:
    try:
        return parse_rational(raw, "the value")
    except InputError:
        if is_list(raw):
            raise InputError("expected a number, but found a list; give one flat list.") from None
        if str(raw).strip().lower() in _MISSING:
            raise InputError("the value is missing; fill it in or remove it.") from None
        raise


def get_machine_array(
    raw: object, dimension_count: int, min_size: int = MIN_ENCLOSED_SIZE
) -> FloatArray | None:
    """Return `raw` as doubles if it holds at least `min_size` machine numbers and nothing else, or None.

    It raises no error: the exact parser names the cause. The doubles may be infinite or NaN.
    """
    if isinstance(raw, list | tuple):
        rows = [raw] if dimension_count == 1 else raw
        if not all(type(row) in (list, tuple) and _MACHINE_TYPES.issuperset(map(type, row)) for row in rows):
            return None
        if len(set(map(len, rows))) != 1 or len(rows) * len(rows[0]) < min_size:
            return None
    elif not hasattr(raw, "__array__") or (np.ma.isMA(raw) and np.ma.is_masked(raw)):
        return None
    else:
        try:
            validate_plain_numbers(raw, "The data")
        except InputError:
            return None
    array = np.asarray(raw)
    is_machine_array = _has_plain_items(array) and array.ndim == dimension_count
    if not (is_machine_array and array.size >= min_size and len(array) <= limits.MAX_ROWS):
        return None
    return array.astype(np.float64, copy=False)


def parse_decimals(items: Sequence[object]) -> list[Decimal] | None:
    """Return `items` as `parse_rational` reads them, but faster, or None unless all are decimals."""
    types = set(map(type, items))
    if not types <= {*_MACHINE_TYPES, str}:
        return None
    try:
        texts = list(map(repr if types == {float} else str, items))
        if str in types and max(map(len, texts)) > limits.MAX_TEXT_LENGTH:
            return None
        decimals = list(map(Decimal, texts))
    except ValueError, InvalidOperation:
        return None
    is_in_range = types == {float} or max(map(abs, map(Decimal.adjusted, decimals))) <= limits.MAX_EXPONENT
    return decimals if is_in_range and all(map(Decimal.is_finite, decimals)) else None


def parse_exact_values(raw: object, group: int | None = None) -> list[Decimal] | Sample:
    """Parse a sample, as decimals where possible. `group` is its index among several samples."""
    items = convert_to_list(raw, "The sample" if group is None else f"Sample {group + 1}")
    if decimals := parse_decimals(items):
        return decimals
    values = []
    for index, item in enumerate(items):
        try:
            values.append(_parse_observation(item))
        except InputError as error:
            raise make_observation_error(str(error), index, group) from None
    return values


def validate_sample_size(size: int, min_size: int) -> None:
    if size < min_size:
        raise InputError(f"This model needs at least {min_size} observations, but has {size}.")


def parse_sample(raw: object, min_size: int = 1, group: int | None = None) -> Sample:
    """Parse a sample of at least `min_size` observations. `group` is its index among several samples."""
    values = list(map(Fraction, parse_exact_values(raw, group)))
    validate_sample_size(len(values), min_size)
    return values


def parse_vector(raw: object, name: str, length: int) -> list[Fraction]:
    values = [
        parse_rational(item, f"Entry {index + 1} of {name}")
        for index, item in enumerate(convert_to_list(raw, name))
    ]
    if len(values) != length:
        raise InputError(f"{name} must have {length} entries, but has {len(values)}.")
    return values


def parse_matrix(raw: object, name: str, row_count: int) -> list[list[Decimal] | Sample]:
    """Parse a matrix, given by rows, and return its columns, each as decimals where possible."""
    if type(raw) is np.ndarray and raw.ndim == 2 and raw.size and _has_plain_items(raw):
        _validate_row_count(len(raw), name, row_count)
        columns: Iterable[Sequence[object]] = (column.tolist() for column in raw.T)
    else:
        rows = [
            convert_to_list(row, f"Row {i + 1} of {name}") for i, row in enumerate(convert_to_list(raw, name))
        ]
        _validate_row_count(len(rows), name, row_count)
        for i, row in enumerate(rows):
            if len(row) != len(rows[0]):
                raise InputError(
                    f"Row {i + 1} of {name} has {len(row)} entries, but row 1 has {len(rows[0])}."
                )
        columns = zip(*rows, strict=True)
    parsed = []
    for j, column in enumerate(columns):
        try:
            parsed.append(parse_exact_values(column))
        except BadObservation as error:
            raise InputError(f"Row {error.index + 1}, column {j + 1} of {name}: {error.cause}") from None
    return parsed


def _validate_row_count(actual: int, name: str, expected: int) -> None:
    if actual != expected:
        raise InputError(f"{name} must have {expected} rows, one for each observation, but has {actual}.")


def to_fmpq(value: Fraction | Decimal) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
