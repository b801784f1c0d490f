"""The order in which the tactics are applied to a claim, and the division of its timeout."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain, permutations

import sympy
from sympy.core.relational import Relational

from verify.claims.kernel.domains import conjoin_domain_condition
from verify.claims.kernel.outcome import Outcome
from verify.claims.kernel.proof import Countermodel, Proof
from verify.claims.kernel.witnesses import describe_witness, find_false_link
from verify.claims.language import Pr, get_conjuncts
from verify.claims.records import Claim, Example, Step, Witness
from verify.claims.tactics import concrete_cdfs, examples, ranges
from verify.claims.tactics.calculus.driver import CalculusTactic, choose_first_solver_timeout
from verify.claims.tactics.cdf_classes import ClassTactic
from verify.errors import UndecidedError
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import CdfClass, Coverage, Negation
from verify.verdict import Verdict

_BRIEF_FACTS_TIMEOUT = 0.3  # seconds, between two turns of the calculus rules
_BRIEF_CALCULUS_TIMEOUT = 0.4  # seconds, before the search for a counterexample
_CLASS_TIMEOUT = 2  # seconds, for the facts about the classes of G
_MAX_REFINEMENTS = 12  # rounds of adding true function values that exclude a spurious countermodel

# A refuted outcome is falsy, so compare these with None.
type Refutation = Outcome | Witness  # of the claim, or of one intermediate step
type Refuter = Callable[[Example], Refutation | None]


def prove_claim(claim: Claim, lemmas: Mapping[str, Claim], timeout: float) -> Outcome:
    """Return the outcome of `claim` within `timeout` seconds. It is conditional on the `lemmas` it cites."""
    try:
        return _ProofSearch(Proof(claim, time.monotonic() + timeout), timeout).prove_claim(lemmas)
    except UndecidedError as error:
        return Outcome(claim, Verdict.UNDECIDED, str(error))


def _find_refutation(refuter: Refuter, candidates: Iterable[Example]) -> Refutation | None:
    return next((result for result in map(refuter, candidates) if result is not None), None)


class _ProofSearch:
    """Applies tactics to `proof`. A method that returns an `Outcome` ends the search with it."""

    def __init__(self, proof: Proof, timeout: float, is_probabilistic: bool = False) -> None:
        self.proof = proof
        self.claim = proof.claim
        self.timeout = timeout
        self.calculus = CalculusTactic(proof)
        self.needs_concrete_cdf = self.claim.contains_function(CdfClass, Coverage)
        self.is_probabilistic = is_probabilistic or self.claim.is_probabilistic

    def prove_claim(self, lemmas: Mapping[str, Claim]) -> Outcome:
        if (outcome := self.check_hypotheses()) is not None:
            return outcome
        for citation in self.claim.cites:
            if self.proof.assume_lemma(lemmas[citation.id], citation, self.timeout) is not None:
                return self.make_undecided(f"it cites {citation.id}, whose hypotheses do not follow")
        if (outcome := self.derive_statement()) is not None:
            return outcome
        return self.proof.issue_outcome()

    def make_undecided(self, reason: str, witness: Witness | None = None) -> Outcome:
        return Outcome(self.claim, Verdict.UNDECIDED, reason, witness=witness)

    def check_hypotheses(self) -> Outcome | None:
        """Try to show that the hypotheses are satisfiable, first with the claim's own example."""
        if example := self.claim.example:
            check = self.prove_instance if self.claim.is_probabilistic else self.proof.refute_at
            if (outcome := check(example)) is not None:
                return outcome
        return None if self.proof.is_satisfiable else self.search_satisfying_example()

    def prove_instance(self, example: Example) -> Outcome | None:
        """Prove what `example` shows about a probabilistic claim."""
        instance = self.proof.create_instance(example, is_refuting=self.claim.expect is Verdict.REFUTED)
        try:
            failure = _ProofSearch(instance, self.timeout, is_probabilistic=True).derive_statement()
            if failure is not None:
                return self.make_undecided(f"in its example, {failure.reason}")
            result = self.proof.accept_instance(instance, self.timeout)
        except UndecidedError as error:
            return self.make_undecided(f"in its example, {error}")
        if isinstance(result, Countermodel):
            return self.make_undecided("in its example, a value may be undefined")
        return result

    def search_satisfying_example(self) -> Outcome | None:
        """Search for a point that satisfies the hypotheses. Return the vacuous outcome if none exists."""
        proof = self.proof
        anchors: list[sympy.Basic] = []

        def check_examples(candidates: Iterable[Example]) -> bool:
            return any(map(proof.check_example, candidates))

        with suppress(UndecidedError):
            for iteration in range(_MAX_REFINEMENTS):
                result = proof.prove_vacuous(self.timeout / 4, anchors)
                if isinstance(result, Outcome):
                    return result
                if iteration == 0 and self.needs_concrete_cdf:
                    deadline = time.monotonic() + self.timeout / 4
                    if check_examples(concrete_cdfs.generate_examples(proof, sympy.true, deadline)):
                        return None
                if check_examples(concrete_cdfs.generate_from_model(proof, result, sympy.true)):
                    return None
                if iteration == 0 and check_examples(examples.generate_rational_examples(proof, sympy.true)):
                    return None
                if not (new_anchors := ranges.choose_anchors(proof, result)):
                    break
                anchors += new_anchors
        check_examples(examples.generate_rational_examples(proof, sympy.true, examples.SAMPLE_COUNT))
        return None

    def derive_statement(self) -> Outcome | None:
        """Derive the steps, and then each link of the statement. Return None if all were derived."""
        # A false step makes the claim undecided even if its statement is true, unless a link is refuted.
        failure = self.derive_steps()
        links = get_conjuncts(self.claim.statement)
        reason = "from the above" if self.claim.steps or self.claim.cites else "by real algebra"
        for number, link in enumerate(links, 1):
            if self.proof.has_derived(link):
                continue
            if failure is not None and time.monotonic() > self.proof.deadline:
                break
            time_share = 1 / min(len(links) - number + 1, 3)
            result = self.prove_step(
                Step(link, reason), self.proof.refute_at, keep=False, time_share=time_share
            )
            if isinstance(result, Outcome):
                return result
            if result is not None and failure is None:
                prefix = f"link {number}, {format_expression(link)}: " if len(links) > 1 else ""
                failure = self.make_undecided(f"{prefix}{result}")
        return failure

    def derive_steps(self) -> Outcome | None:
        """Derive the claim's steps in order. Return an undecided outcome for the first that fails."""
        for number, step in enumerate(self.claim.steps, 1):
            result = self.prove_step(step, partial(self.refute_step, step), keep=True)
            if isinstance(result, Witness):
                return self.make_undecided(f"step {number}: {describe_witness(result)}", result)
            if result is not None:
                return self.make_undecided(f"step {number}: {result}")
        return None

    def refute_step(self, step: Step, example: Example) -> Witness | None:
        if not self.proof.check_example(example):
            return None
        return find_false_link(self.claim, step.statement, example, self.proof.search)

    def prove_step(
        self, step: Step, refuter: Refuter, keep: bool, time_share: float = 0.5
    ) -> Refutation | str | None:
        """Return None if `step` is proved, else the result of `refuter`, else why it is undecided."""
        timeout = time_share * (self.proof.deadline - time.monotonic())
        step_deadline = time.monotonic() + timeout
        if self.is_probabilistic:
            return self.prove_by_inclusion(step, keep, timeout)
        goal = self.claim.expand_definitions(step.statement)
        if self.needs_concrete_cdf:
            result = self.prove_in_class(step, refuter, keep, timeout / 2)
            if not isinstance(result, str) or goal.has(Coverage):
                return result
        if not self.calculus.start_goal(goal):
            return self.prove_by_facts(step, refuter, keep, step_deadline - time.monotonic())

        if solver_timeout := choose_first_solver_timeout(self.claim, goal, timeout / 8):
            with suppress(UndecidedError):
                if self.proof.derive_step(step, solver_timeout, keep=keep) is None:
                    return None
        if self.calculus.prove_step(step, keep, min(timeout / 4, _BRIEF_CALCULUS_TIMEOUT)):
            return None
        negated_goal = Negation(conjoin_domain_condition(goal))
        candidates = chain(
            examples.generate_rational_examples(self.proof, negated_goal), self.calculus.generate_examples()
        )
        if (refutation := _find_refutation(refuter, candidates)) is not None:
            return refutation
        classes = ClassTactic(self.proof, goal)
        if not self.needs_concrete_cdf and classes.prove_step(step, keep, min(timeout / 4, _CLASS_TIMEOUT)):
            return None
        if solver_timeout:
            result = self.prove_by_facts(step, refuter, keep, min(timeout / 10, _BRIEF_FACTS_TIMEOUT))
            if not isinstance(result, str):
                return result
        # This turn resumes from the cached subgoals, and returns early if the search is exhausted.
        if self.calculus.prove_step(step, keep, (step_deadline - time.monotonic()) * 0.85):
            return None
        if (refutation := _find_refutation(refuter, self.calculus.generate_examples())) is not None:
            return refutation
        result = self.prove_by_facts(step, refuter, keep, step_deadline - time.monotonic())
        return self.calculus.describe_failure() if isinstance(result, str) else result

    def prove_in_class(
        self, step: Step, refuter: Refuter, keep: bool, timeout: float
    ) -> Refutation | str | None:
        """Apply the facts about classes of G, then search in the class. Return as `prove_step` does."""
        deadline = time.monotonic() + timeout
        goal = self.claim.expand_definitions(step.statement)
        classes = ClassTactic(self.proof, goal)
        if classes.prove_step(step, keep, min(timeout / 2, _CLASS_TIMEOUT)):
            return None
        negated_goal = Negation(conjoin_domain_condition(goal))
        candidates = concrete_cdfs.generate_examples(self.proof, negated_goal, deadline)
        if classes.countermodel:
            from_model = concrete_cdfs.generate_from_model(self.proof, classes.countermodel, negated_goal)
            candidates = chain(candidates, from_model)
        if (refutation := _find_refutation(refuter, candidates)) is not None:
            return refutation
        return "it does not follow from the known facts, and no counterexample was found; cite a bound"

    def prove_by_facts(
        self, step: Step, refuter: Refuter, keep: bool, timeout: float
    ) -> Refutation | str | None:
        """Apply the solver, bisection and the search for a counterexample. Return as `prove_step` does."""
        proof = self.proof
        goal = self.claim.expand_definitions(step.statement)
        step_deadline = time.monotonic() + timeout
        negated_goal = Negation(conjoin_domain_condition(goal))
        countermodel = None
        with suppress(UndecidedError):
            if (countermodel := self.proof.derive_step(step, timeout / 8, keep=keep)) is None:
                return None
        candidates = examples.generate_candidates(proof, countermodel, negated_goal)
        if (refutation := _find_refutation(refuter, candidates)) is not None:
            return refutation

        if countermodel is None or ranges.is_transcendental(proof):
            with suppress(UndecidedError):
                if not goal.free_symbols:
                    proof.certify_by_evaluation(step.statement)
                    return None
                result = proof.certify_by_bisection(
                    step.statement, ranges.find_bounding_box(proof), timeout / 3
                )
                if result is None:
                    return None
                if not isinstance(result, Countermodel):
                    candidates = examples.generate_near_box(proof, result)
                    if (refutation := _find_refutation(refuter, candidates)) is not None:
                        return refutation

        anchors: list[sympy.Basic] = []
        for _ in range(_MAX_REFINEMENTS):
            if countermodel:
                anchors += ranges.choose_anchors(proof, countermodel)
                if not anchors:
                    break
            try:
                countermodel = proof.derive_step(step, step_deadline - time.monotonic(), anchors, keep)
            except UndecidedError as error:
                return f"no counterexample was found, and {error}"
            if countermodel is None:
                return None
            candidates = examples.generate_from_model(proof, countermodel, negated_goal)
            if (refutation := _find_refutation(refuter, candidates)) is not None:
                return refutation
        return "it does not follow from the known facts, and no counterexample was found"

    def prove_by_inclusion(self, step: Step, keep: bool, timeout: float) -> str | None:
        """Derive `step` from inclusions between its events. Return None, or why it is undecided."""
        for link in get_conjuncts(step.statement):
            probabilities = sorted(self.claim.expand_definitions(link).atoms(Pr), key=format_expression)
            pairs = list(permutations(probabilities, 2))
            if isinstance(link, Relational) and link.rel_op not in ("==", "!=") and len(pairs) == 2:
                ordered = tuple(map(self.claim.expand_definitions, (link.lts, link.gts)))
                pairs = [ordered] if ordered in pairs else pairs
            for smaller, larger in pairs:
                with suppress(UndecidedError):
                    self.proof.derive_inclusion(smaller, larger, timeout / 2)
        try:
            countermodel = self.proof.derive_step(step, timeout, keep=keep)
        except UndecidedError as error:
            return str(error)
        if countermodel:
            return "it does not follow from the facts of probability; add steps that compare events"
        return None
