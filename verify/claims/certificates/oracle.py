"""Ask z3 which formulas contradict each other. Its answers only guide the search for a certificate."""

import time
from collections.abc import Sequence

import sympy
import z3
from flint import fmpq_mpoly
from sympy.core.relational import Relational

from verify.claims.certificates.algebra import Algebra
from verify.claims.certificates.logic import get_difference
from verify.claims.kernel.solver import SmtSolver
from verify.errors import UndecidedError
from verify.mathematics.nodes import AllOf

TIMEOUT = 120  # seconds for one claim
MAX_QUERY_COUNT = 10_000
_QUERY_TIMEOUT = 1.5  # seconds of CPU time
_QUICK_TIMEOUT = 100  # milliseconds
_OPERATORS = {"<": "<", "<=": "<=", "==": "=", "!=": "distinct"}


class Oracle:
    """Answers at most `max_query_count` distinct questions, within TIMEOUT."""

    def __init__(self, max_query_count: int = MAX_QUERY_COUNT) -> None:
        self.max_query_count = max_query_count
        self.deadline = time.monotonic() + TIMEOUT
        self._solver = SmtSolver()
        self._quick_solver = z3.Then("simplify", "tseitin-cnf", "nlsat", ctx=z3.Context()).solver()
        self._quick_solver.set(timeout=_QUICK_TIMEOUT, ctrl_c=False)
        self._parsed: dict[str, z3.BoolRef] = {}
        self._assertions: dict[tuple[Algebra, sympy.Basic], str] = {}
        self._answers: dict[frozenset[str], bool] = {}

    def is_unsatisfiable(self, formulas: Sequence[sympy.Basic], algebra: Algebra) -> bool:
        """Return False also if z3 cannot tell. Raise UndecidedError once the budget is spent."""
        if time.monotonic() > self.deadline or len(self._answers) >= self.max_query_count:
            raise UndecidedError("the search for a certificate exhausted its budget")
        assertions = [f"(assert {self._encode(formula, algebra)})" for formula in formulas]
        key = frozenset(assertions)
        if key not in self._answers:
            declarations = "".join(f"(declare-const x{i} Real)" for i in range(len(algebra.variables)))
            self._answers[key] = self._solve(declarations, assertions)
        return self._answers[key]

    def _solve(self, declarations: str, assertions: list[str]) -> bool:
        """Try one reused tactic first: setting up the kernel's solver costs more than most queries."""
        context = self._quick_solver.ctx
        self._quick_solver.reset()
        for assertion in assertions:
            if assertion not in self._parsed:
                self._parsed[assertion] = z3.parse_smt2_string(declarations + assertion, ctx=context)[0]
            z3.Z3_solver_assert(context.ref(), self._quick_solver.solver, self._parsed[assertion].as_ast())
        if (answer := self._quick_solver.check()) != z3.unknown:
            return answer == z3.unsat
        try:
            return (
                self._solver.find_model(declarations + "".join(assertions), _QUERY_TIMEOUT, self.deadline)
                is None
            )
        except UndecidedError:
            return False

    def find_core(self, formulas: Sequence[sympy.Basic], algebra: Algebra) -> list[sympy.Basic]:
        """Return a minimal unsatisfiable subset that prefers early formulas, by QuickXplain."""

        def shrink(
            kept: list[sympy.Basic], candidates: list[sympy.Basic], has_grown: bool
        ) -> list[sympy.Basic]:
            if has_grown and self.is_unsatisfiable(kept, algebra):
                return []
            if len(candidates) == 1:
                return candidates
            middle = len(candidates) // 2
            late = shrink(kept + candidates[:middle], candidates[middle:], True)
            return shrink(kept + late, candidates[:middle], bool(late)) + late

        count = 8
        while not self.is_unsatisfiable(formulas[:count], algebra):
            if count >= len(formulas):
                raise UndecidedError("it needs facts or rules that certificates do not cover")
            count *= 2
        return shrink([], list(formulas[:count]), False)

    def _encode(self, formula: sympy.Basic, algebra: Algebra) -> str:
        if (algebra, formula) not in self._assertions:
            if isinstance(formula, Relational):
                text = _encode_literal(formula, algebra)
            else:
                operands = " ".join(self._encode(part, algebra) for part in formula.args)
                text = f"({'and' if isinstance(formula, AllOf) else 'or'} {operands})"
            self._assertions[algebra, formula] = text
        return self._assertions[algebra, formula]


def _encode_literal(literal: Relational, algebra: Algebra) -> str:
    """A literal says nothing where it divides by 0, so a core also shows that its divisors are not 0."""
    try:
        numerator, denominator = map(_encode_polynomial, algebra.to_quotient(get_difference(literal)))
        divisors = [algebra.to_quotient(divisor).numerator for divisor in algebra.get_divisors(literal)]
    except ZeroDivisionError:
        return "true"
    operator = _OPERATORS[literal.rel_op]
    comparison = f"({operator} 0.0 {numerator})"
    if divisors and operator.startswith("<"):
        comparison = f"(ite (< 0.0 {denominator}) {comparison} ({operator} {numerator} 0.0))"
    return f"(or {' '.join(f'(= 0.0 {_encode_polynomial(each)})' for each in divisors)} {comparison})"


def _encode_polynomial(polynomial: fmpq_mpoly) -> str:
    terms = []
    for powers, coefficient in polynomial.terms():
        factors = " ".join(*[f"x{index}"] * int(power) for index, power in enumerate(powers))
        terms.append(f"(* (/ {coefficient.p}.0 {coefficient.q}.0) {factors})")
    return f"(+ 0.0 {' '.join(terms)})"
