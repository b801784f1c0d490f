"""A depth-first search for a proof of a sign, pruned by samples and repeated with wider limits."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from math import inf

from verify.claims.kernel.calculus import algebraic_rules as rules
from verify.claims.kernel.calculus.abstraction import SolverTimeoutError
from verify.claims.kernel.calculus.bisection import UnverifiedBoxError
from verify.claims.kernel.calculus.operations import PLACEHOLDER_VARIABLE, is_zero, substitute_atoms
from verify.claims.kernel.calculus.regions import NONZERO, ZERO_SIGN, Region, Signs
from verify.claims.kernel.calculus.terms import Atom, Kind, RuleError, Term, factor_term
from verify.claims.kernel.calculus.theorems import SignTheorem, check_deadline
from verify.claims.kernel.solver import SmtSolver
from verify.claims.tactics.calculus import differentiation, simplification
from verify.claims.tactics.calculus.goals import Attempt, Attempts, Goal
from verify.claims.tactics.calculus.integration import find_antiderivative
from verify.claims.tactics.calculus.roots import find_roots
from verify.claims.tactics.calculus.sampling import RegionSampler

# The budget of each round. An attempt that makes its goal simpler costs about 1, and any other costs more.
BUDGETS = (5, 8, 11, 14, 18, 24, 32)
_MAX_RECURSION = 60  # nested goals, each of which takes several Python frames
_MAX_SMALL_MONOMIALS = 10
_MAX_ALGEBRAIC_COST = 8
_MAX_SIMPLE_COST = 32
_HIGH_ZERO_ORDER = 4  # from it, Taylor's theorem is tried before repeated differentiation
_OPTIONAL_GOAL_DIVISOR = 5  # of the budget
_MAX_REPORTED_COST = 1.0
_SHORT_PROOF_BUDGET = 1.5


class SignSearch:
    """Proves signs of terms with the kernel's rules. Results are cached across rounds."""

    def __init__(self, solver: SmtSolver, deadline: float) -> None:
        self.solver = solver
        self.deadline = deadline
        search = weakref.proxy(self)  # a reference cycle would keep the solver's large context alive
        self.sampler = RegionSampler(lambda: check_deadline(search.deadline))
        self.suspects: list[dict[Atom, Term]] = []
        self.failed_goals: list[Goal] = []  # those that the translation asked for, in order
        self.open_subgoal: Goal | None = None  # the first near the root that is neither refuted nor proved
        self.budget: float = BUDGETS[0]
        self.cutoff_count = 0  # how often the limits of a round stopped the search
        self._theorems: dict[tuple[Region, Term], list[SignTheorem]] = {}
        self._failures: dict[Goal, float] = {}  # the largest failed budget; infinity if none can succeed
        self._antiderivatives: dict[Term, Term | None] = {}
        self._spent_budget = 0.0
        self._left_sides: dict[Term, Term] = {}
        self._stack: list[Goal] = []

    def propose_antiderivative(self, region: Region, term: Term, variable: Atom) -> Term | None:
        key = substitute_atoms(term, {variable: PLACEHOLDER_VARIABLE.term})
        if key not in self._antiderivatives:
            result = find_antiderivative(region, term, variable, self.deadline)
            check_deadline(self.deadline)
            self._antiderivatives[key] = result and substitute_atoms(
                result, {variable: PLACEHOLDER_VARIABLE.term}
            )
        result = self._antiderivatives[key]
        return result and substitute_atoms(result, {PLACEHOLDER_VARIABLE: variable.term})

    @contextmanager
    def limit_effort(self) -> Iterator[None]:
        budget = self.budget
        self.budget = budget / _OPTIONAL_GOAL_DIVISOR
        try:
            yield
        finally:
            self.budget = budget

    def note_sides(self, left: Term, right: Term) -> None:
        if len(factor_term(left)[1]) > 1 or len(factor_term(right)[1]) > 1:
            self._left_sides[left - right] = left

    def scale_timeout(self, timeout: float) -> float:
        """Return the solver's `timeout` of the first round, scaled up for the current one."""
        return timeout * max(1, (self.budget + self._spent_budget) / BUDGETS[0])

    def propose_roots(self, term: Term, variable: Atom) -> list[Term]:
        return find_roots(term, variable)

    def prove_sign(self, region: Region, term: Term, signs: Signs) -> SignTheorem | None:
        """Return a theorem that `term` has one of `signs` on `region`, or None."""
        check_deadline(self.deadline)
        goal = Goal(region, term, signs)
        if (region, term) not in self._theorems:
            self._theorems[region, term] = [rules.apply_enclosure(region, term)]
        for theorem in self._theorems[region, term]:
            if theorem.signs <= signs:
                return theorem
        if not self._stack:
            self.failed_goals.append(goal)
        failed_budget = self._failures.get(goal, -inf)
        if failed_budget == inf:
            return None
        if goal in self._stack or len(self._stack) > _MAX_RECURSION or self.budget <= failed_budget:
            self.cutoff_count += 1
            return None
        cutoff_count = self.cutoff_count
        self._stack.append(goal)
        try:
            result = self._run_attempts(goal)
        finally:
            self._stack.pop()
        if result is None:
            check_deadline(self.deadline)  # an interrupted search must not be cached as a failure
            self._failures[goal] = inf if cutoff_count == self.cutoff_count else self.budget
            return None
        if not self._stack:
            self.failed_goals.pop()
        self._theorems[region, term].append(result)
        return result

    def _run_attempts(self, goal: Goal) -> SignTheorem | None:
        try:
            for attempt in self._generate_attempts(goal):
                try:
                    theorem = attempt()
                except RuleError as error:
                    if isinstance(error, UnverifiedBoxError) and error.is_false:
                        return None
                    self.cutoff_count += isinstance(error, SolverTimeoutError)
                    continue
                if theorem is not None and theorem.signs <= goal.signs:
                    return theorem
        except RuleError:
            pass  # a term is past a size limit
        return None

    def charge_attempt(self, cost: float, attempt: Attempt) -> Attempt:
        """Return `attempt`, such that it runs only if the budget covers `cost`, and with what is left."""

        def run_charged() -> SignTheorem | None:
            budget = self.budget
            if cost > budget:
                self.cutoff_count += 1
                return None
            self.budget -= cost
            self._spent_budget += cost
            try:
                return attempt()
            finally:
                self.budget = budget
                self._spent_budget -= cost

        return run_charged

    def _generate_attempts(self, goal: Goal) -> Attempts:
        region, term, signs = goal
        if 0 in signs and is_zero(term):
            yield partial(rules.apply_normal_form, region, term)
        if equation := simplification.find_determined_variable(region):
            yield partial(rules.apply_equation, self, *goal, equation[0])
            self.suspects.append(dict([equation]))
            return
        observed = self.sampler.observe_signs(region, term)
        if not observed <= signs:
            return
        if not self.sampler.get_points(region):
            yield from simplification.generate_contradictions(self, goal)
        elif 0 not in signs and not observed and is_zero(term):
            return
        if unused := simplification.find_unused_variables(goal):
            yield partial(rules.apply_weakening, self, *goal, (), unused)
            return
        if signs == NONZERO and len(observed) == 1:
            yield partial(self.prove_sign, region, term, observed)
        if term.rational is None:
            yield from self._generate_term_attempts(goal)
            if term in self._left_sides:  # the normal form hides that the sides are products
                yield self.charge_attempt(
                    2, partial(rules.apply_logarithm, self, *goal, self._left_sides[term])
                )
        else:
            yield from simplification.generate_linearizations(self, goal)

    def _generate_term_attempts(self, goal: Goal) -> Attempts:
        has_nonlinear_region = bool(simplification.get_nonlinear_conditions(goal.region))
        if has_nonlinear_region and simplification.is_algebraic(goal.term):
            yield from simplification.generate_solver_calls(self, goal)
        yield from simplification.generate_linearizations(self, goal)
        is_large = len(goal.term) > _MAX_SMALL_MONOMIALS or simplification.get_quantiles(goal.term)
        if is_large and not has_nonlinear_region and differentiation.is_compact(goal):
            yield from differentiation.generate_bisections(self, goal)  # before algebra expands it further
        for atom in goal.term.nested_atoms:
            if atom.kind is Kind.ABS:
                yield from simplification.generate_absolute_value_removals(self, goal, atom)
                return
        yield from simplification.generate_rewritings(self, goal)
        yield from simplification.generate_quantile_substitutions(self, goal)
        if not simplification.is_irreducible(goal.term):
            yield from simplification.generate_factorizations(self, goal)
            if has_nonlinear_region or len(goal.variables) > 1:
                yield from simplification.generate_solver_calls(self, goal)
            return
        functions = [atom for atom in goal.term.nested_atoms if simplification.is_transcendental(atom)]
        is_univariate = len(goal.variables) == 1 and not has_nonlinear_region
        is_polynomial = not functions or goal.term.atoms == functions[-1:]  # in variables, or in one atom
        if is_polynomial or simplification.is_periodic(goal.term) or not (is_univariate and goal.orientation):
            yield from simplification.generate_solver_calls(self, goal)
        if goal.orientation:
            yield from simplification.generate_sums(self, goal)
        yield from simplification.generate_exponentials(self, goal)
        yield from simplification.generate_conjugates(self, goal)
        if goal.term.variables or goal.signs == ZERO_SIGN:
            yield from self._generate_calculus_attempts(goal, is_univariate)
        if (
            self.open_subgoal is None
            and goal.term.variables
            and goal.orientation
            and self._spent_budget <= _MAX_REPORTED_COST
        ):
            self.open_subgoal = goal

    def _generate_calculus_attempts(self, goal: Goal, is_univariate: bool) -> Attempts:
        is_inequality = bool(goal.orientation)
        root = (
            simplification.find_linear_selector(self, goal.region, goal.term)
            if is_univariate and is_inequality
            else None
        )
        if root is not None:  # a touching point inside the range
            yield partial(simplification.split_cases, self, goal, root)
            return
        boundary = differentiation.find_open_selector(goal)
        if differentiation.is_compact(goal):
            if boundary is None:
                yield from self._generate_short_proofs(goal)
            yield from differentiation.generate_bisections(self, goal)
        if boundary is not None:
            if is_inequality and not is_univariate:
                yield from differentiation.generate_bisections(self, goal, is_brief=True)
            yield partial(simplification.split_cases, self, goal, boundary)
        elif elimination := differentiation.find_linear_elimination(self, goal):
            yield elimination
        elif goal.signs != NONZERO:
            yield from self._generate_open_range_attempts(goal, is_univariate and is_inequality)
        if is_inequality and not is_univariate:
            yield from differentiation.generate_bisections(self, goal)

    def _generate_short_proofs(self, goal: Goal) -> Attempts:
        """A short proof without bisection is more informative, and has the stronger verdict."""
        if differentiation.estimate_cost(goal.term) <= _MAX_SIMPLE_COST and self.budget > _SHORT_PROOF_BUDGET:
            candidates = differentiation.list_candidates(self, goal)
            for attempt in islice(differentiation.generate_derivative_attempts(self, goal, candidates), 1):
                yield self.charge_attempt(self.budget - _SHORT_PROOF_BUDGET, attempt)

    def _generate_open_range_attempts(self, goal: Goal, is_univariate_inequality: bool) -> Attempts:
        minuends = simplification.find_minuends(self, goal)
        logarithms = [partial(rules.apply_logarithm, self, *goal, minuend) for minuend in minuends]
        candidates = differentiation.list_candidates(self, goal)
        # A derivative that leaves an algebraic condition gives the shortest proof.
        is_nearly_algebraic = bool(candidates) and candidates[0].cost <= _MAX_ALGEBRAIC_COST
        if logarithms and simplification.is_difference_of_products(goal.term) and not is_nearly_algebraic:
            yield self.charge_attempt(0.5, logarithms.pop(0))
        series_atoms = differentiation.get_series_atoms(goal.term)[:1] if goal.orientation else []
        if is_univariate_inequality:
            yield from differentiation.generate_tail_cuts(self, goal, is_blind=False)
            for atom in series_atoms:
                yield from differentiation.generate_expansions(self, goal, atom)
            if series_atoms or simplification.is_periodic(goal.term):
                yield from differentiation.generate_tail_cuts(self, goal, is_blind=True)
            if not is_nearly_algebraic:
                yield from (
                    self.charge_attempt(0.5, each)
                    for each in differentiation.generate_touching_attempts(self, goal, _HIGH_ZERO_ORDER)
                )
        yield from differentiation.generate_derivative_attempts(self, goal, candidates)
        if is_univariate_inequality:
            yield from (
                self.charge_attempt(1, each)
                for each in differentiation.generate_touching_attempts(self, goal, 1)
            )
        for atom in () if is_univariate_inequality else series_atoms:
            yield from (
                self.charge_attempt(1, each) for each in differentiation.generate_expansions(self, goal, atom)
            )
        yield from (self.charge_attempt(3, attempt) for attempt in logarithms)
