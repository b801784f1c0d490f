"""Enclose the supremum, over p and t, of a mass that a spending function leaves outside its interval."""

import time
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import NamedTuple

import sympy
from flint import arb, fmpq

from verify import formulas as f
from verify.claims.kernel.boxes import evaluate_truth
from verify.claims.kernel.exact import build_ball_backend, enclose_constant, to_rational
from verify.claims.kernel.outcome import Outcome
from verify.claims.kernel.proof import Proof
from verify.claims.language import chain, get_variables, implies
from verify.claims.records import Claim
from verify.claims.tactics.strategy import prove_claim
from verify.claims.writing import build_claim
from verify.errors import UndecidedError
from verify.formulas import p, s, t
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.precision import arb_precision, digits_to_bits
from verify.statistics.intervals.spending import SpendingFunction
from verify.verdict import Verdict

_FALLBACK_MARGINS = (sympy.Rational(1, 10**7), sympy.Rational(1, 1000))
# By the claim `guarantee`: A is the pivot's mass above u, and B its mass below l where s < alpha.
MASSES = (
    (substituted(f.above_upper, {f.q: 1 - p}), sympy.true),
    (substituted(f.lower_level, {f.q: 1 - p}), chain(s, "<", f.alpha)),
)


@dataclass(frozen=True)
class SpendingProblem:
    """A spending function at one alpha, or at all that satisfy `given`. p and t range independently."""

    spending_function: SpendingFunction
    alpha: sympy.Rational | None
    deadline: float
    given: tuple[sympy.Basic, ...] = ()

    @property
    def parameters(self) -> list[sympy.Symbol]:
        """The free parameters of the spending function: the variables of `given` other than alpha."""
        return [symbol for symbol in get_variables(*self.given) if symbol != f.alpha]

    def create_claim(
        self, statement: sympy.Basic, given: sympy.Basic | None = None, **where: sympy.Expr
    ) -> Claim:
        """Return `statement` as a claim about s. `given` replaces the hypothesis 0 <= p < 1."""
        hypotheses = [*self.given, chain(0, "<=", p, "<", 1) if given is None else given]
        if self.alpha is None:
            hypotheses.insert(0, chain(0, "<", f.alpha, "<", 1))
        definitions = {s: self.spending_function.formula, **where} | (
            {} if self.alpha is None else {f.alpha: self.alpha}
        )
        return build_claim(
            "spending", self.spending_function.text, statement, given=hypotheses, where=definitions
        )

    def prove_statement(
        self,
        statement: sympy.Basic,
        timeout: float = 2,
        given: sympy.Basic | None = None,
        **where: sympy.Expr,
    ) -> Outcome:
        return prove_claim(
            self.create_claim(statement, given, **where), {}, min(timeout, self.deadline - time.monotonic())
        )


class Supremum(NamedTuple):
    """Bounds on a supremum, and how rigorous they are."""

    low: Fraction
    high: Fraction
    verdict: Verdict


def enclose_supremum(
    problem: SpendingProblem,
    mass: sympy.Expr,
    where: sympy.Basic,
    closed_form: sympy.Expr | None,
    decimal_places: int,
) -> Supremum:
    """Enclose the supremum of `mass` where `where` holds, which is 0 if it never does.

    It is enclosed to `decimal_places` where that can be shown, and otherwise more widely.
    """
    tolerance = sympy.Rational(1, 10**decimal_places)

    def build_upper_bound(level: sympy.Rational) -> sympy.Basic:
        return implies(where, chain(mass, "<=", level))

    with arb_precision(digits_to_bits(decimal_places) + 64):
        if closed_form is not None:
            ball = enclose_constant(closed_form)
            return Supremum(
                Fraction(to_rational(ball.lower())), Fraction(to_rational(ball.upper())), Verdict.PROVED
            )
    claim = problem.create_claim(build_upper_bound(tolerance))
    if not claim.contains_function(sympy.exp, sympy.log, *FUNCTIONS):
        with suppress(UndecidedError):
            low, high = _bisect_supremum(problem, claim, mass, where, tolerance)
            # The search is not trusted: the kernel proves `high`, and refutes `low` with a witness.
            upper_outcome = problem.prove_statement(build_upper_bound(high), 5)
            if upper_outcome and (
                low == 0 or problem.prove_statement(build_upper_bound(low), 5).verdict is Verdict.REFUTED
            ):
                return Supremum(Fraction(low), Fraction(high), upper_outcome.verdict)
    low = _search_lower_bound(
        problem, claim.expand_definitions(mass), claim.expand_definitions(where), decimal_places
    )
    # A search can miss a narrow peak, so the kernel must prove the upper bound.
    for margin in (tolerance, *(each for each in _FALLBACK_MARGINS if each > tolerance)):
        if upper_outcome := problem.prove_statement(build_upper_bound(low + margin), 3):
            return Supremum(Fraction(low), Fraction(low + margin), upper_outcome.verdict)
    return Supremum(Fraction(low), Fraction(1), Verdict.CERTIFIED)


def _bisect_supremum(
    problem: SpendingProblem, claim: Claim, mass: sympy.Expr, where: sympy.Basic, tolerance: sympy.Rational
) -> tuple[sympy.Rational, sympy.Rational]:
    proof = Proof(claim, problem.deadline)
    low = sympy.S.Zero
    high = sympy.S.One
    mass = claim.expand_definitions(mass)
    where = claim.expand_definitions(where)
    while high - low > tolerance:
        middle = (low + high) / 2
        if proof.find_model(where, chain(mass, ">", middle), timeout=2):
            low = middle
        else:
            high = middle
    return low, high


def _search_lower_bound(
    problem: SpendingProblem, mass: sympy.Expr, where: sympy.Basic, decimal_places: int
) -> sympy.Rational:
    """Return a rigorous lower bound on the supremum, by compass search from the best points of a grid."""
    evaluate_mass, evaluate_condition = (
        build_ball_backend(None).compile(each, (p, t)) for each in (mass, where)
    )
    assert problem.alpha is not None
    epsilon = fmpq(1, 10 ** (decimal_places + 3))
    c = fmpq(problem.alpha.p, problem.alpha.p + problem.alpha.q)  # alpha / (1 + alpha)

    def evaluate_lower_bound(point: tuple[fmpq, fmpq]) -> arb:
        if time.monotonic() > problem.deadline:
            raise UndecidedError("the search for its worst case ran out of time")
        balls = [arb(each) for each in point]
        mass_value = arb(0)
        with suppress(ZeroDivisionError):  # in a branch that balls cannot rule out
            mass_value = (
                arb(evaluate_mass(*balls))
                if 0 <= point[0] < 1 and evaluate_truth(evaluate_condition, balls)
                else mass_value
            )
        return mass_value.lower() if mass_value > 0 else arb(0)

    p_values = [
        *(fmpq(k, 32) for k in range(32)),
        *(c * k / 8 for k in range(1, 8)),
        c - epsilon,
        c + epsilon,
        epsilon,
        1 - epsilon,
    ]
    t_magnitudes: list[fmpq | int] = (
        [0, epsilon, 1 / epsilon, *(fmpq(2) ** k for k in range(-3, 11))]
        if mass.has(t) or where.has(t)
        else [0]
    )
    best = arb(0)
    with arb_precision(3 * digits_to_bits(decimal_places) + 64):
        grid = product(
            p_values, dict.fromkeys(fmpq(sign * magnitude) for magnitude in t_magnitudes for sign in (1, -1))
        )
        for point in sorted(grid, key=evaluate_lower_bound)[-3:]:
            step_size = fmpq(1, 32)
            current_value = evaluate_lower_bound(point)
            while step_size > epsilon:
                t_step = step_size * (1 + abs(point[1])).floor() if len(t_magnitudes) > 1 else 0
                neighbours = [
                    (point[0] + i * step_size, point[1] + j * t_step) for i in (-1, 0, 1) for j in (-1, 0, 1)
                ]
                neighbour_value = evaluate_lower_bound(neighbour := max(neighbours, key=evaluate_lower_bound))
                if neighbour_value > current_value + epsilon:
                    point = neighbour
                    current_value = neighbour_value
                else:
                    step_size /= 2
            best = best.max(current_value)
        return sympy.Rational(
            int((best * 10 ** (decimal_places + 2)).lower().floor().unique_fmpz()), 10 ** (decimal_places + 2)
        )
