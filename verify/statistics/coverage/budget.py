"""The limit on the work for one result, and the error that reports the digits reached within it."""

from collections.abc import Callable, Sequence
from math import floor, log10

from flint import arb, ctx

from verify.errors import UndecidedError
from verify.mathematics.arithmetic.rounding import format_decimal, to_mpf
from verify.mathematics.numbers import validate_integer
from verify.mathematics.precision import compute_to_digits

BUDGET = 10_000  # ranges of tau; each method converts it to its own unit of work
MAX_BUDGET = 10**7
SPARE_BITS = 4000  # enough for 1000 decimal places
_REFERENCE_BITS = 512


class BudgetExhaustedError(ArithmeticError):
    """The budget ran out. `enclosure` contains the result, but is wider than the working precision."""

    def __init__(self, enclosure: arb) -> None:
        super().__init__()
        self.enclosure = enclosure


def validate_budget(budget: int) -> int:
    return validate_integer(budget, "budget", 1, MAX_BUDGET)


def scale_budget(evaluation_count: int) -> int:
    """Reduce `evaluation_count` at a high working precision, so that it also limits the running time."""
    return int(evaluation_count / max(1, ctx.prec / _REFERENCE_BITS) ** 1.5)


def count_correct_digits(enclosure: arb) -> int:
    """Return the number of significant digits of the midpoint that are correct to one unit in the last."""
    return max(0, floor((enclosure.rel_accuracy_bits() - 2) * log10(2))) if enclosure.is_finite() else 0


def compute_within_budget(compute: Callable[[], Sequence[arb]], digits: int, name: str) -> Sequence[arb]:
    """Call `compute_to_digits`. If the budget runs out, raise UndecidedError with the digits of `name`."""
    try:
        return compute_to_digits(compute, digits, SPARE_BITS)
    except BudgetExhaustedError as error:
        reached = count_correct_digits(error.enclosure)
        if reached >= digits:
            return [error.enclosure]
        value = f": {format_decimal(to_mpf(error.enclosure), reached)}" if reached else ""
        raise UndecidedError(
            f"The budget ran out with {reached} of the {digits} digits of {name}{value}. "
            "Raise --budget (budget= in Python), or ask for fewer digits."
        ) from None
