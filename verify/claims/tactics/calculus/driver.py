"""The calculus search as a tactic: its rounds, its candidate counterexamples, and why it failed."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import sympy

from verify.claims.kernel.calculus.formatting import ExpressionWriter, format_region
from verify.claims.kernel.calculus.regions import Region
from verify.claims.kernel.calculus.terms import RuleError, make_variable
from verify.claims.kernel.calculus.theorems import CalculusTimeoutError, UnprovedConditionError
from verify.claims.kernel.proof import Proof
from verify.claims.language import get_variables
from verify.claims.records import Claim, Example, Step
from verify.claims.tactics.calculus.counterexamples import find_sampled_violations, find_violations
from verify.claims.tactics.calculus.goals import Goal
from verify.claims.tactics.calculus.search import BUDGETS, SignSearch
from verify.errors import UndecidedError
from verify.mathematics import nodes
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.functions import FUNCTIONS

_PIVOT_FUNCTIONS = (nodes.G, nodes.Ginv, nodes.PivotDensity)
_MIN_IDENTITY_VARIABLES = 5  # with as many, the normal form proves an algebraic identity sooner than z3
_BRIEF_SOLVER_TIMEOUT = 0.03  # seconds, where the solver sees functions only through a few facts
_EVALUATION_TIMEOUT = 1.0  # seconds for evaluating the candidate counterexamples of one turn
_MAX_SUBGOAL_LENGTH = 300  # characters in a message


def _is_transcendental(node: sympy.Basic) -> bool:
    has_general_power = any(not power.exp.is_Rational for power in node.atoms(sympy.Pow))
    return has_general_power or node.has(sympy.exp, sympy.log, sympy.pi, nodes.Binder, *FUNCTIONS)


def choose_first_solver_timeout(claim: Claim, goal: sympy.Basic, timeout: float) -> float:
    """Return how many of `timeout` seconds the solver gets on `goal` before the calculus rules."""
    is_identity = isinstance(goal, sympy.Eq)
    if claim.steps or claim.cites:
        return timeout
    if goal.has(nodes.G, nodes.Ginv):
        return min(timeout, _BRIEF_SOLVER_TIMEOUT)
    if is_identity or goal.has(nodes.Binder, *FUNCTIONS):
        return 0
    return min(timeout, _BRIEF_SOLVER_TIMEOUT) if _is_transcendental(goal) else timeout


class CalculusTactic:
    """Proves the steps of `proof` one at a time, in turns of limited duration."""

    def __init__(self, proof: Proof) -> None:
        self.proof = proof
        self.search = proof.search = SignSearch(proof.solver, proof.deadline)
        self._round_index = 0
        self._error: UndecidedError | None = None
        self._failed_goal: Goal | None = None

    def start_goal(self, goal: sympy.Basic) -> bool:
        """Forget the previous goal, and return whether the calculus rules may help with `goal`."""
        self._round_index = 0
        self._failed_goal = self.search.open_subgoal = None
        self.search.suspects.clear()
        parts = (*self.proof.claim.parts[:-1], goal)
        is_identity = isinstance(goal, sympy.Eq)
        if not (goal.free_symbols or is_identity or goal.has(nodes.Binder)):
            return False  # evaluation decides it
        if any(map(_is_transcendental, parts)):
            return True
        if any(part.has(*_PIVOT_FUNCTIONS) for part in parts):
            return self.proof.cdf is not None
        has_roots = any(not power.exp.is_Integer for power in goal.atoms(sympy.Pow))
        return has_roots or (
            is_identity
            and len(goal.free_symbols) >= _MIN_IDENTITY_VARIABLES
            and not self.proof.claim.section_title
        )

    def prove_step(self, step: Step, keep: bool, timeout: float) -> bool:
        """Resume the rounds for at most `timeout` seconds, and return whether `step` was proved."""
        search = self.search
        search.deadline = min(self.proof.deadline, time.monotonic() + timeout)
        try:
            while self._round_index < len(BUDGETS):
                search.budget = BUDGETS[self._round_index]
                cutoff_count = search.cutoff_count
                search.failed_goals.clear()
                try:
                    self.proof.derive_by_calculus(step, keep)
                    return True
                except RuleError as error:
                    self._error = error.with_traceback(None)
                except RecursionError:
                    self._error = RuleError("an expression is nested too deeply")
                finally:
                    self._failed_goal = search.failed_goals[-1] if search.failed_goals else self._failed_goal
                self._round_index += 1 if search.cutoff_count > cutoff_count else len(BUDGETS)
        except CalculusTimeoutError as error:
            self._error = error.with_traceback(None)
        finally:
            search.budget = BUDGETS[0]
            search.deadline = min(self.proof.deadline, time.monotonic() + _EVALUATION_TIMEOUT)
        return False

    def generate_examples(self) -> Iterator[Example]:
        """Yield points at which the goal that the last turn left unproved may be false."""
        if (goal := self._failed_goal) is None:
            return
        symbols = get_variables(*self.proof.claim.parts)
        writer = ExpressionWriter(Region(), is_numeric=True)
        with suppress(RuleError, CalculusTimeoutError):
            for point in chain(
                find_sampled_violations(goal, self.search.sampler),
                find_violations(goal, self.search.suspects, self.search.deadline),
            ):
                values = (point.get(make_variable(symbol.name)) for symbol in symbols)
                numbers = (sympy.S.One if value is None else writer.convert_term(value) for value in values)
                yield Example(tuple(zip(symbols, numbers, strict=True)), self.proof.cdf)

    def describe_failure(self) -> str:
        """Return what is missing from the proof, and what the user can try."""
        is_timeout = isinstance(self._error, CalculusTimeoutError)
        is_unproved = isinstance(self._error, UnprovedConditionError)
        goal = self.search.open_subgoal or self._failed_goal
        observed = goal and self.search.sampler.get_cached_signs(goal.region, goal.term)
        is_plausible = goal and observed and observed <= goal.signs
        if goal is None or not is_plausible or not (is_timeout or is_unproved):
            remedy = (
                "raise the timeout"
                if is_timeout
                else "write that part in closed form, or split the statement"
            )
            cause = "the calculus rules found no proof" if is_unproved else self._error
            return f"no counterexample was found, and {cause}; {remedy}"
        subgoal = format_expression(ExpressionWriter(goal.region).convert_condition(goal.term, goal.signs))
        if len(subgoal) > _MAX_SUBGOAL_LENGTH:
            subgoal = f"{subgoal[:_MAX_SUBGOAL_LENGTH]}..."
        conditions = format_region(goal.region, Region())
        remedies = ["add it as a hypothesis or a step"]
        if unbounded := _list_unbounded_variables(goal):
            remedies.append(f"bound {', '.join(unbounded)}, so that bisection applies")
        if is_timeout:
            remedies.append("raise the timeout")
        return (
            f"no counterexample was found, and the subgoal {subgoal} was not proved"
            f"{f' where {conditions}' if conditions else ''}; {', or '.join(remedies)}"
        )


def _list_unbounded_variables(goal: Goal) -> list[str]:
    ranges = goal.region.ranges
    unbounded = (
        each
        for each in sorted(goal.term.variables)
        if each not in ranges or not ranges[each].to_ball().is_finite()
    )
    return [variable.name.partition("\0")[0] for variable in unbounded] if goal.orientation else []
