import datetime
from collections import deque
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import verify
from verify import testing
from verify.data.observations import parse_matrix, parse_sample
from verify.mathematics.numbers import convert_to_doubles, parse_rational, validate_integer

NORMAL = "location(normal)"


class Column(np.ndarray):
    """Like astropy's Column: the array has a unit, and its elements do not."""

    unit = "Jy"


class Quantity(float):
    """Like Pint's Quantity, it names the attribute `units`."""

    units = "mJy"


NOT_PLAIN = [
    (np.array([1.0, 2.0]).view(Column), "unit 'Jy'"),
    ([1.0, np.array(2.0).view(Column)], "unit 'Jy'"),
    ([1.0, Quantity(500)], "unit 'mJy'"),
    (np.ma.array([1.0, 999], mask=[0, 1]), "masked|missing"),
    ([1.0, np.ma.masked], "masked|missing"),
    (deque([1.0, np.ma.array(999.0, mask=True)]), "masked|missing"),
    (np.array([1, 2], "timedelta64[ns]"), "timedelta"),
    (np.array([1, 2], "datetime64[ns]"), "date"),
    ([1, np.timedelta64(2, "ns")], "timedelta"),
    ([1, datetime.timedelta(2)], "timedelta"),
    (pd.Series(pd.to_timedelta([1, 2], unit="s")), "timedelta"),
]


@pytest.mark.parametrize(("values", "message"), NOT_PLAIN)
@pytest.mark.parametrize(
    "call",
    [
        lambda values: verify.interval(NORMAL, values, alpha=0.05),
        lambda values: verify.interval(NORMAL, 1, [[values]], alpha=0.05),
        lambda values: parse_sample(values),
        lambda values: parse_matrix([values], "design", 1),
        lambda values: testing.cases("gamma(shape)", kind="cdf", inputs=[values]),
    ],
)
def test_units_masks_and_timedeltas_are_rejected_by_every_entry_point(call, values, message):
    with pytest.raises(verify.InputError, match=message):
        call(values)


@pytest.mark.parametrize("value", [Quantity(5), np.timedelta64(5, "ns"), np.ma.array(5, mask=True)])
def test_scalars_are_validated(value):
    for keywords in ({"a1": value}, {"a1": value, "digits": 5}, {"a1": 1, "digits": value}):
        with pytest.raises(verify.InputError, match=r"unit|timedelta|masked"):
            verify.interval(NORMAL, alpha=0.05, **keywords)


def test_an_empty_mask_and_a_column_named_unit_are_accepted():
    assert convert_to_doubles([np.ma.array([1, 2], mask=False)], "a1").tolist() == [[1, 2]]
    assert parse_matrix(pd.DataFrame({"unit": [1, 2], "units": [3, 4]}), "design", 2) == [[1, 2], [3, 4]]


def test_a_self_referencing_list_is_rejected():
    values = []
    values.append(values)
    with pytest.raises(verify.InputError, match="nested"):
        convert_to_doubles(values, "a1")


@pytest.mark.parametrize(
    ("value", "expected"), [(np.float32(0.1), "0.10000000149011612"), (np.float16(0.1), "0.0999755859375")]
)
def test_a_narrow_float_means_the_same_number_by_every_entry_point(value, expected):
    assert parse_rational(value, "a1") == parse_rational(np.array(value), "a1") == Fraction(expected)
    for values in ([value], [value, "2"], [value, Fraction(2)], np.array([value]), pd.Series([value])):
        assert parse_sample(values)[0] == Fraction(expected)
        assert convert_to_doubles(values, "a1")[0] == float(expected)


def test_numpy_integers_are_accepted_as_counts():
    result = verify.interval(NORMAL, 0.5, alpha=0.05, digits=np.int64(20))
    assert repr(result) == "Interval(lower=0, upper=2.3174630173247675703)"
    assert "[1.2156307, 7.6567808]" in repr(verify.posterior("gamma(4.5)", alpha=0.1, digits=np.uint8(8)))
    assert type(validate_integer(np.int32(2), "jobs", 1, 8)) is int
