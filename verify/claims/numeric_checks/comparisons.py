"""Check the comparisons that a computed claim yields. Overlapping balls never prove an equality."""

from collections.abc import Iterable
from fractions import Fraction
from math import isfinite
from numbers import Rational

import mpmath
import sympy
from flint import arb, fmpq, fmpz

from verify.claims.kernel.exact import PointEvaluator, UndefinedTermError, enclose_constant
from verify.claims.kernel.outcome import Outcome, issue_numeric_outcome
from verify.claims.kernel.witnesses import describe_witness
from verify.claims.language import parse_quantity
from verify.claims.records import Claim, Comparison, Operand, Witness
from verify.errors import InputError, UndecidedError, format_value
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.arithmetic.compiler import RELATIONS
from verify.mathematics.arithmetic.multiprecision import mpmath_precision
from verify.mathematics.arithmetic.rounding import from_mpf
from verify.mathematics.precision import arb_precision, digits_to_bits
from verify.verdict import Verdict
lazy from verify.models.families import Family

GUARD_DIGITS = 15  # added to the working precision of a claim's function
_DOUBLE_DIGITS = 12
_RELATION_TYPES = {relation_type.rel_op: relation_type for relation_type in RELATIONS}


def check_comparisons(claim: Claim, family: Family | None, digits: int) -> Outcome | None:
    """Run the computed `claim` for `family`. Return None if it yields no comparison."""
    digits = min(digits, claim.digits or digits)
    name = None if family is None else str(family)
    is_certified = family is None or family.pivot.certified
    agreement_digits = []
    count = 0
    suspected_failure = None
    with mpmath_precision(digits + GUARD_DIGITS), arb_precision(digits_to_bits(digits + GUARD_DIGITS)):
        for comparison in _compute_comparisons(claim, family, digits):
            count += 1
            truth, agreed_digits = _decide_comparison(comparison, digits, is_certified)
            if truth is False:
                witness = _build_witness(claim, comparison, name, digits)
                return issue_numeric_outcome(
                    claim, Verdict.REFUTED, describe_witness(witness), witness=witness, family=name
                )
            if not truth and not agreed_digits:
                suspected_failure = suspected_failure or _build_witness(claim, comparison, name, digits)
            if not truth:
                agreement_digits.append(agreed_digits)
    if suspected_failure:
        description = describe_witness(suspected_failure)
        reason = f"without rigorous enclosures, or with ones too wide, it seems that {description}"
        return Outcome(claim, Verdict.UNDECIDED, reason, family=name, points=count)
    if agreement_digits:
        reason = f"agrees to {min(agreement_digits)} digits"
        return issue_numeric_outcome(
            claim, Verdict.CHECKED, reason, family=name, points=count, digits=min(agreement_digits)
        )
    reason = "holds exactly or in ball arithmetic"
    return (
        issue_numeric_outcome(claim, Verdict.CERTIFIED, reason, family=name, points=count) if count else None
    )


def _compute_comparisons(claim: Claim, family: Family | None, digits: int) -> Iterable[Comparison]:
    assert claim.compute is not None
    results = claim.compute(family, digits)
    is_single = isinstance(results, Comparison) or not isinstance(results, Iterable)
    for each in [results] if is_single else results:
        if not isinstance(each, Comparison) or each.relation not in _RELATION_TYPES:
            raise InputError(
                f'{format_value(claim.id)} must yield Comparison(left, "<=", right), '
                f"not {format_value(each)}."
            )
        yield each


def _decide_comparison(comparison: Comparison, digits: int, is_certified: bool) -> tuple[bool | None, int]:
    """Return (the rigorous truth value, 0), or else (None, the digits to which it holds, or 0)."""
    sides = (comparison.left, comparison.right)
    relation_type = _RELATION_TYPES[comparison.relation]
    if is_certified and all(isinstance(side, Rational | sympy.Expr) and _is_rigorous(side) for side in sides):
        try:
            return PointEvaluator({}).is_true(relation_type(*map(parse_quantity, sides), evaluate=False)), 0
        except UndefinedTermError, UndecidedError, InputError:
            pass
    left, right = map(_enclose_operand, sides)
    truth = BALLS.operations[relation_type](left, right)
    if is_certified and truth is not None and all(map(_is_rigorous, sides)):
        return truth, 0
    digits = min(
        digits, comparison.digits or digits, *(_DOUBLE_DIGITS for s in sides if isinstance(s, float))
    )
    magnitude = arb(1) if left.is_zero() or right.is_zero() else abs(left).max(abs(right))
    is_close = magnitude.is_finite() and abs(left - right) <= magnitude * arb(10) ** -digits
    appears_true = RELATIONS[relation_type](0, 0) if is_close else truth
    return None, digits if appears_true else 0


def _is_rigorous(side: Operand) -> bool:
    if isinstance(side, sympy.Expr):
        return not side.has(sympy.Float)
    return isinstance(side, arb | fmpq | fmpz | Rational | tuple)


def _enclose_operand(side: Operand) -> arb:
    if isinstance(side, tuple):
        low, high = map(_enclose_operand, side)
        return low.union(high)
    if isinstance(side, Rational):
        return arb(fmpq(int(side.numerator), int(side.denominator)))
    if isinstance(side, sympy.Expr):
        return (
            enclose_constant(side)
            if _is_rigorous(side)
            else _enclose_operand(mpmath.mpf(side.evalf(mpmath.mp.dps)))
        )
    if isinstance(side, float) and isfinite(side):  # it may mean its binary value or its shortest decimal
        return arb(side).union(arb(str(side)))
    if isinstance(side, arb | fmpq | fmpz | float):
        return arb(side)
    if hasattr(side, "_mpf_"):
        return from_mpf(side)
    raise InputError(
        f"A side of a Comparison is a real number, a ball or a (low, high) pair, not {format_value(side)}."
    )


def _build_witness(claim: Claim, comparison: Comparison, family: str | None, digits: int) -> Witness:
    sides = tuple(_format_operand(side, digits + 3) for side in (comparison.left, comparison.right))
    names = sympy.symbols("left right", real=True)
    part = (
        claim.statement
        if claim.statement is not None
        else _RELATION_TYPES[comparison.relation](*names, evaluate=False)
    )
    return Witness(tuple((str(k), str(v)) for k, v in (comparison.at or {}).items()), family, part, sides)


def _format_operand(side: Operand, digits: int) -> str:
    if isinstance(side, int | Fraction) and max(abs(side.numerator), side.denominator) < 10**12:
        return str(side)
    ball = _enclose_operand(side)
    return ball.str(
        digits, radius=isinstance(side, tuple) or ball.rel_accuracy_bits() < digits_to_bits(digits)
    )
