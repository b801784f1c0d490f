import pytest

from verify.mathematics.arithmetic.rounding import format_decimal


@pytest.mark.parametrize(
    ("number", "digits", "direction", "text"),
    [
        (0.99996, 4, 0, "1.000"),
        (0.99996, 4, -1, "0.9999"),
        (-1e-7, 2, 0, "-1.0e-7"),
        (123456.0, 3, 1, "1.24e+5"),
    ],
)
def test_format_decimal_rounds_in_the_given_direction(number, digits, direction, text):
    assert format_decimal(number, digits, direction) == text
