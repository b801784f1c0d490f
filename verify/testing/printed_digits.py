"""Detect a table whose only fault is the rounding of its printed digits."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from verify.testing.outcomes import CaseResult
from verify.testing.sampling import WRITTEN_DIGITS
from verify.testing.tolerance import round_to_double

_MAX_DECIMALS = 300  # so that half a unit is a normal double


def explain_rounding(results: Sequence[CaseResult], cells: Iterable[str]) -> str:
    """Return a note that names the tolerance under which all `results` pass, or "" if it is not rounding.

    `cells` are the outputs as decimal text. Programs omit trailing zeros, so the precision of the table is
    that of its longest cells: a number of decimals, or of significant digits, whichever is coarser.
    """
    if all(result.passed for result in results) or any(result.error_message for result in results):
        return ""
    numbers = [Decimal(cell) for cell in cells if np.isfinite(float(cell)) and float(cell)]
    digit_count = max((len(number.as_tuple().digits) for number in numbers), default=WRITTEN_DIGITS)
    if digit_count >= WRITTEN_DIGITS:
        return ""
    decimal_count = min(max(-int(number.as_tuple().exponent) for number in numbers), _MAX_DECIMALS)
    actual = np.array([*result.actual for result in results])
    expected = np.array([*map(round_to_double, result.expected) for result in results])
    atol = float(f"5e{-decimal_count - 1}")
    rtol = float(f"5e{-digit_count}")
    with np.errstate(all="ignore"):
        errors = np.where(actual == expected, 0, abs(actual - expected))
        sizes = np.where(np.isfinite(expected), abs(expected), 0)
        half_units = rtol * 10 ** np.floor(np.log10(sizes))
    if not np.all(errors <= np.maximum(atol, half_units)):
        return ""
    if np.all(errors <= atol):
        precision = f"{decimal_count} decimals"
        options = f"--atol {atol:g}"
    else:
        precision = f"{digit_count} significant digits"
        options = f"--rtol {rtol:g}" if np.all(errors <= rtol * sizes) else f"--rtol {rtol:g} --atol {atol:g}"
    return (
        f"Every failure is within the rounding of the digits printed ({precision}); to allow that, "
        f"give {options}."
    )
