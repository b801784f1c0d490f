"""The two public exception types, and helpers for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input is invalid or exceeds a documented limit. The message gives the cause and the remedy.

    Examples
    --------
    >>> import verify
    >>> try:
    ...     verify.distribution("gamma(-1)")
    ... except verify.InputError as error:
    ...     print(isinstance(error, ValueError))
    True
    """


class UndecidedError(ArithmeticError):
    """The input is valid, but no reliable result was reached within the limits on precision and work.

    Examples
    --------
    >>> import verify
    >>> issubclass(verify.UndecidedError, ArithmeticError)
    True
    """


def make_unknown_name_error(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for an unknown `name` of this `kind`, which suggests a close one of `known`."""
    names = list(known)
    # A name that differs by a whole prefix or suffix, as lognormal does from normal, is not a misspelling.
    candidates = [candidate for candidate in names if abs(len(candidate) - len(name)) <= 2]
    matches = get_close_matches(name.lower(), candidates, n=1, cutoff=0.75) or [
        candidate for candidate in candidates if sorted(candidate.lower()) == sorted(name.lower())
    ]
    remedy = f"did you mean {matches[0]!r}?" if matches else f"choose from {', '.join(names[:40])}."
    return InputError(f"Unknown {kind} {format_value(name)}: {remedy}")


def format_value(value: object) -> str:
    """Format `value` for an error message: truncated to 60 characters, with control characters escaped."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def make_empty_posterior_error() -> InputError:
    """Return the error for data under which tau >= 0 has posterior probability 0."""
    return InputError(
        "These data leave no posterior mass on tau >= 0, as the model cannot produce them under "
        "the bound; check the data and the bound."
    )
