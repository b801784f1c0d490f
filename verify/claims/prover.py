"""Prove or refute one statement."""

from dataclasses import replace

from sympy.core.symbol import Str

from verify.claims.kernel.outcome import Outcome
from verify.claims.language import DefinitionsLike, OneOrMany, parse_quantity
from verify.claims.records import Claim
from verify.claims.tactics.strategy import prove_claim
from verify.claims.validation import validate_input
from verify.claims.writing import build_claim, ensure_tuple
from verify.errors import InputError
from verify.mathematics.expressions.notations import convert_latex
from verify.mathematics.expressions.parser import ExpressionLike, substituted
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import Coverage
from verify.mathematics.numbers import NumberLike, parse_positive, validate_digits
lazy from verify.claims.tactics.library_lemmas import prove_with_library
lazy from verify.models.catalog import FamilyLike
lazy from verify.statistics.intervals.spending import SpendingLike, parse_spending

DEFAULT_TIMEOUT = 10
MAX_TIMEOUT = 86_400  # seconds


def parse_timeout(timeout: NumberLike) -> float:
    """Return `timeout` in seconds. Raise InputError unless it is positive and at most MAX_TIMEOUT."""
    seconds = parse_positive(timeout, "timeout")
    if seconds > MAX_TIMEOUT:
        raise InputError(f"timeout is past the limit of {MAX_TIMEOUT:,} seconds.")
    return float(seconds)


def prove(
    statement: ExpressionLike,
    given: OneOrMany[ExpressionLike] = (),
    *,
    where: DefinitionsLike | None = None,
    family: FamilyLike | None = None,
    spending: SpendingLike | None = None,
    timeout: NumberLike = DEFAULT_TIMEOUT,
    digits: int = 15,
) -> Outcome:
    """Prove or refute a statement for all real values that satisfy the hypotheses.

    Parameters
    ----------
    statement : str or sympy.Basic
        A comparison, or a chain or logical combination of comparisons. Text that contains a backslash,
        a brace or a dollar sign is read as LaTeX, here and in `given` and `where`.
    given : str, sympy.Basic or an iterable of them, optional
        The hypotheses.
    where : mapping, optional
        Abbreviations: a name, and the expression that replaces it. They may use each other.
    family : str or Family, optional
        The family whose pivot has the cdf G. By default G is any continuous cdf.
    spending : str or sympy.Expr, optional
        The spending function of `coverage(tau)`: a name, or an expression in alpha, p and t. By default
        ``equal-tails``.
    timeout : float, default 10
        The seconds after which the verdict is undecided.
    digits : int, default 15
        The minimum number of digits of each side at a counterexample.

    Returns
    -------
    Outcome
        The `verdict`, its `reason` and any `counterexample`. It is true if the statement holds.

    Raises
    ------
    InputError
        If an argument is invalid, or a statement is not in the expression language.

    Examples
    --------
    >>> prove("(1-alpha)/(1+alpha) < 1 - 3*alpha/2", given="0 < alpha < 1/3").verdict
    'proved'
    >>> prove("(1-alpha)/(1+alpha) < 1 - 3*alpha/2", given="0 < alpha < 1").counterexample
    {'alpha': '1/2'}
    """
    where = dict(where or {})
    statement, *parts = convert_latex([statement, *where.keys(), *where.values(), *ensure_tuple(given)])
    where = dict(zip(parts[: len(where)], parts[len(where) : 2 * len(where)], strict=True))
    given = tuple(parts[2 * len(where) :])
    validate_input([statement, *where.values()], given)
    claim = build_claim(
        "statement",
        "Statement",
        statement,
        given=given,
        where=where,
        family=family,
        digits=validate_digits(digits),
    )
    if spending is not None:
        claim = _set_spending(claim, spending)
    if claim.contains_function(Coverage):
        return prove_with_library(claim, parse_timeout(timeout))
    return prove_claim(claim, {}, parse_timeout(timeout))


def _set_spending(claim: Claim, spending: SpendingLike) -> Claim:
    """Return `claim` with `spending` as the spending function of each coverage(tau)."""
    if not claim.contains_function(Coverage):
        raise InputError("spending applies only to coverage(tau), which the statement lacks; omit it.")
    function = parse_spending(spending)
    if function.formula is None:
        raise InputError(f"{function.text} has no formula for the prover; use verify coverage.")
    text = function.text if function.is_named else format_expression(parse_quantity(function.formula))
    replacements = {Str("equal-tails"): Str(text)}
    return replace(
        claim,
        statement=substituted(claim.statement, replacements),
        hypotheses=tuple(substituted(each, replacements) for each in claim.hypotheses),
        definitions=tuple((name, substituted(value, replacements)) for name, value in claim.definitions),
    )
