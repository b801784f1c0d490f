"""LaTeX for manuscripts, from the same expressions that are proved and computed."""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import Any

from verify.errors import InputError

# The module of each form. They are imported on demand, as a formula needs neither the solver nor SciPy.
FORMS = {
    "formula": "formulas",
    "bounds": "bounds",
    "claim": "checked",
    "proof": "checked",
    "intervals": "tables",
    "coverage": "tables",
    "document": "checked",
}


def latex(subject: object, /, *arguments: object, **options: object) -> str:
    r"""Return the LaTeX of a formula, a claim or a result, or of a form of `verify latex`.

    Parameters
    ----------
    subject : object
        An expression (text or SymPy), the name of a formula of the paper, a family, a claim, a result,
        or a form: "formula", "bounds", "claim", "proof", "intervals", "coverage" or "document".
    *arguments
        The positional arguments of the form, as on the command line.
    **options
        The options of the form, such as `alpha`, `spending` and `digits`.

    Returns
    -------
    str
        LaTeX source. A formula has no delimiters. Displays need amsmath, and tables booktabs.

    Raises
    ------
    InputError
        If `subject` cannot be typeset, or the arguments do not match its form.
    UndecidedError
        If a number in a table cannot be computed to `digits` digits.

    Examples
    --------
    >>> print(latex("bound"), latex("x^2 <= abs(x)"))
    \frac{1 - \alpha}{1 + \alpha} x^2 \le \lvert x\rvert
    >>> print(latex("intervals", "location(normal)", [0, 2], alpha=0.05))  # doctest: +ELLIPSIS
    \begin{tabular}...
    """
    if isinstance(subject, str) and subject in FORMS:
        return _call_writer(
            subject, _import_writer(FORMS[subject], f"typeset_{subject}"), *arguments, **options
        )
    if isinstance(subject, str):
        writer = _import_writer("formulas", "typeset_formula")
    else:
        writer = _import_writer("results", "select_writer")(subject)
    return _call_writer("this", writer, subject, *arguments, **options)


def _import_writer(module: str, name: str) -> Callable[..., Any]:
    return getattr(import_module(f"{__name__}.{module}"), name)


def _call_writer(name: str, writer: Callable[..., str], /, *arguments: object, **options: object) -> str:
    try:
        signature(writer).bind(*arguments, **options)
    except TypeError as error:
        usage = ", ".join(signature(writer).parameters)
        raise InputError(f"Cannot write {name} as LaTeX: {error}; it takes {usage}.") from None
    return writer(*arguments, **options)
