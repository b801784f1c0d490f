"""Evaluate a statement for one family at given points: in mpmath, and independently in Arb."""

from collections.abc import Callable, Iterable

import mpmath
import sympy
from flint import arb, fmpq

from verify.claims.kernel.boxes import evaluate_truth
from verify.claims.kernel.domains import conjoin, conjoin_domain_condition
from verify.claims.kernel.outcome import Outcome, issue_numeric_outcome
from verify.claims.kernel.witnesses import describe_witness, find_false_link, satisfies_conditions
from verify.claims.numeric_checks.backends import (
    GUARD_DIGITS,
    get_cached_ball_backend,
    get_tolerant_backend,
    has_closed_form,
)
from verify.claims.records import Claim, Example
from verify.mathematics.arithmetic.multiprecision import mpmath_precision
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import AllOf, AnyOf, Negation
from verify.mathematics.precision import arb_precision, digits_to_bits
from verify.verdict import Verdict
lazy from verify.models.families import Family

_CANCELLATION_GUARD_DIGITS = 400
_UNCERTIFIED_DIGITS = 15  # for a family whose G is computed by quadrature
_MIN_DIGITS = 15  # with fewer, G at the points in the tails would compare equal to 0 or 1

type SamplePoint = dict[sympy.Symbol, sympy.Rational]
type Predicate = Callable[..., bool | None]


class Sampler:
    """One claim, compiled for one family."""

    def __init__(self, claim: Claim, family: Family, digits: int) -> None:
        self.claim = claim
        self.family = family
        self.variables = claim.variables
        self.digits = max(digits, _MIN_DIGITS) if has_closed_form(family) else _UNCERTIFIED_DIGITS
        self.mpmath_backend = get_tolerant_backend(family, self.digits)
        self.ball_backend = get_cached_ball_backend(family)
        self.hypothesis = conjoin(map(conjoin_domain_condition, claim.parts[:-1]))
        self.mpmath_hypothesis = self._compile_short_circuit(self.hypothesis)

    def _compile_short_circuit(self, statement: sympy.Basic) -> Predicate:
        """Compile for mpmath, which raises on an undefined term, so each guard must be evaluated first."""
        if not isinstance(statement, AllOf | AnyOf | Negation):
            return self.mpmath_backend.compile(statement, self.variables)
        operands = list(map(self._compile_short_circuit, statement.args))
        if isinstance(statement, Negation):
            return lambda *values: not operands[0](*values)
        combine = any if isinstance(statement, AnyOf) else all
        return lambda *values: combine(operand(*values) for operand in operands)

    def _evaluate_in_mpmath(
        self, predicate: Predicate, point: SamplePoint, guard_digits: int = GUARD_DIGITS
    ) -> bool | None:
        with mpmath_precision(self.digits + guard_digits):
            try:
                return predicate(*(mpmath.mpf(point[name].p) / point[name].q for name in self.variables))
            except OverflowError:
                return None
            except ZeroDivisionError, TypeError:  # TypeError comes from comparing a complex number
                return False

    def _evaluate_in_balls(self, predicate: Predicate, point: SamplePoint) -> bool | None:
        with arb_precision(digits_to_bits(self.digits + GUARD_DIGITS)):
            return evaluate_truth(
                predicate, [arb(fmpq(point[name].p, point[name].q)) for name in self.variables]
            )

    def satisfies_hypotheses(self, point: SamplePoint) -> bool:
        """Return whether the hypotheses hold at `point` in mpmath, which is not rigorous."""
        return bool(self._evaluate_in_mpmath(self.mpmath_hypothesis, point))

    def check_points(self, points: Iterable[SamplePoint]) -> Outcome | None:
        """Return the outcome at `points`, or None if none satisfies the hypotheses."""
        claim = self.claim
        name = str(self.family)
        goal = conjoin_domain_condition(claim.parts[-1])
        mpmath_goal = self._compile_short_circuit(goal)
        ball_goal = self.ball_backend.compile(goal, self.variables)
        certified_count = 0
        passed_count = 0
        suspected_failures = []
        for point in filter(self.satisfies_hypotheses, points):
            rigorous = self._evaluate_in_balls(ball_goal, point)
            approximate = self._evaluate_in_mpmath(mpmath_goal, point)
            if rigorous is None and approximate is False:  # the statement's own terms may cancel
                guard_digits = _CANCELLATION_GUARD_DIGITS if has_closed_form(self.family) else GUARD_DIGITS
                approximate = self._evaluate_in_mpmath(mpmath_goal, point, guard_digits)
            if rigorous or (rigorous is None and approximate is not False):
                certified_count += bool(rigorous)
                passed_count += bool(rigorous or approximate)
                continue
            example = Example(tuple((symbol, point[symbol]) for symbol in self.variables), self.family)
            if satisfies_conditions(claim.parts[:-1], example) and (
                witness := find_false_link(claim, claim.statement, example)
            ):
                reason = describe_witness(witness)
                return issue_numeric_outcome(claim, Verdict.REFUTED, reason, witness=witness, family=name)
            ball_hypothesis = self.ball_backend.compile(self.hypothesis, self.variables)
            if self._evaluate_in_balls(ball_hypothesis, point) is not False:
                suspected_failures.append(example)
        if suspected_failures:
            location = ", ".join(
                f"{format_expression(symbol)} = {format_expression(value)}"
                for symbol, value in suspected_failures[0].values
            )
            reason = f"it seems false at {location or 'its one point'}, where ball arithmetic is inconclusive"
            return Outcome(claim, Verdict.UNDECIDED, reason, family=name, points=passed_count)
        if not passed_count:
            return None
        if certified_count == passed_count:
            reason = "holds in ball arithmetic"
            return issue_numeric_outcome(claim, Verdict.CERTIFIED, reason, family=name, points=passed_count)
        reason = f"agrees to {self.digits} digits"
        if certified_count:
            reason += f"; Arb certifies {certified_count} of them"
        return issue_numeric_outcome(
            claim, Verdict.CHECKED, reason, family=name, points=passed_count, digits=self.digits
        )
