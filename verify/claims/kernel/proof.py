"""A proof in progress. A statement is added to the context only after it is shown defined, and then true.

In a claim about probabilities, the random symbols stand for one arbitrary outcome outside a null set:
a hypothesis or a step that mentions them holds almost surely.

A rule returns a `Countermodel` if its goal does not follow, and raises `UndecidedError` on a timeout or a
size limit. In both cases the goal is not added, so a caller that ignores the result cannot conclude.
"""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy

from verify.claims.kernel import facts
from verify.claims.kernel.boxes import RationalBox, build_box_condition, find_unverified_box
from verify.claims.kernel.calculus.formatting import convert_to_steps
from verify.claims.kernel.calculus.integrals import CalculusSearch
from verify.claims.kernel.calculus.statements import prove_statement
from verify.claims.kernel.domains import build_domain_condition, conjoin, conjoin_domain_condition
from verify.claims.kernel.encoding import Inclusion, SmtEncoder
from verify.claims.kernel.exact import PointEvaluator, find_density_singularities, get_certified_pivot
from verify.claims.kernel.outcome import Evidence, Outcome, _add_assumptions, _issue_outcome
from verify.claims.kernel.solver import SmtModel, SmtSolver
from verify.claims.kernel.witnesses import describe_witness, find_false_link, satisfies_conditions
from verify.claims.language import Pr, Z, chain, get_conjuncts, implies, resolve_definitions
from verify.claims.records import Citation, Claim, Example, Fact, Obligation, Step, Witness
from verify.errors import InputError, UndecidedError, format_value
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import CdfClass, Coverage, G, Ginv, Negation, PivotDensity
from verify.verdict import Verdict


@dataclass(frozen=True)
class Countermodel:
    """A model of the negated goal. It may be spurious: its values of exp, G or Pr need not be true."""

    encoder: SmtEncoder
    model: SmtModel


class _InstanceOrigin(NamedTuple):
    parent: Proof
    example: Example
    is_refuting: bool


class Proof:
    """The inference rules for `claim`. `deadline` is a `time.monotonic` value; timeouts are in seconds."""

    def __init__(self, claim: Claim, deadline: float, solver: SmtSolver | None = None) -> None:
        self.claim = claim
        self.deadline = deadline
        self.cdf = claim.family  # None stands for every G
        self.search: CalculusSearch | None = None  # set by a tactic; the calculus rules check its answers
        self.solver = solver or SmtSolver()
        self._random = {Z, *claim.random} if claim.is_probabilistic else set()
        if claim.contains_function(Coverage) and Z not in claim.variables:
            self._random.add(Z)  # coverage(tau) is a probability, so lemmas about Pr apply
        self._hypotheses = tuple(conjoin_domain_condition(part) for part in claim.parts[:-1])
        self._context = list(self._hypotheses)
        self._kept_steps: list[sympy.Basic] = []
        self._assumptions: list[Claim] = []
        self._inclusions: list[Inclusion] = []
        self._steps: list[Step] = []
        self._facts: set[Fact] = set()
        self._obligations: list[Obligation] = []
        self._verdict = Verdict.PROVED
        self._is_satisfiable = not claim.hypotheses
        self._derived: set[sympy.Basic] = set()
        self._origin: _InstanceOrigin | None = None

    def find_model(
        self, *conditions: sympy.Basic, timeout: float, anchors: Iterable[sympy.Basic] = ()
    ) -> Countermodel | None:
        """Return a model of the hypotheses and `conditions`, for tactics. The proof is not changed."""
        return self._run_solver([*self._hypotheses, *conditions], timeout, anchors)[1]

    def _run_solver(
        self,
        statements: list[sympy.Basic],
        timeout: float,
        anchors: Iterable[sympy.Basic],
        inclusions: Iterable[Inclusion] = (),
    ) -> tuple[SmtEncoder, Countermodel | None]:
        encoder = SmtEncoder(statements, self.cdf, self._random, inclusions, anchors)
        model = self.solver.find_model(encoder.text, timeout, self.deadline)
        return encoder, None if model is None else Countermodel(encoder, model)

    def _find_countermodel(
        self, goal: sympy.Basic, purpose: str, timeout: float, anchors: Iterable[sympy.Basic] = ()
    ) -> Countermodel | None:
        """Return None, and record the obligation, if the context entails `goal`. Callers must test this."""
        if goal is sympy.true:
            return None
        statements = [*self._context, Negation(goal)]
        encoder, countermodel = self._run_solver(statements, timeout, anchors, self._inclusions)
        if countermodel is None:
            self._facts |= encoder.facts
            self._obligations.append(Obligation(purpose, encoder.text))
        return countermodel

    def derive_step(
        self, step: Step, timeout: float, anchors: Iterable[sympy.Basic] = (), keep: bool = True
    ) -> Countermodel | None:
        """Prove `step` and return None, or return a countermodel. If `keep`, later steps may use it."""
        goal = self.claim.expand_definitions(step.statement)
        text = format_expression(step.statement)
        domain = conjoin([build_domain_condition(goal), *self._list_density_conditions(goal)])
        for label, condition in (("defined", domain), ("true", goal)):
            if countermodel := self._find_countermodel(condition, f"{label}: {text}", timeout, anchors):
                return countermodel
        self._record_step(step, goal, keep)
        return None

    def _list_density_conditions(self, goal: sympy.Basic) -> list[sympy.Basic]:
        """Return the conditions that no argument of g is a singularity of the family's density."""
        return [
            chain(term.args[0], "!=", point)
            for term in sympy.ordered(goal.atoms(PivotDensity))
            for point in find_density_singularities(self.cdf)
        ]

    def _record_step(self, step: Step, goal: sympy.Basic, keep: bool) -> None:
        self._steps.append(step)
        self._derived.update(get_conjuncts(goal))
        if keep:
            self._context.append(goal)
            self._kept_steps.append(goal)

    def derive_by_calculus(self, step: Step, keep: bool) -> None:
        """Prove `step` by the calculus rules, from the hypotheses and kept steps, or raise UndecidedError."""
        if self.search is None:
            raise UndecidedError("the calculus rules need a search")
        goal = self.claim.expand_definitions(step.statement)
        hypotheses = [*get_conjuncts(part) for part in (*self.claim.parts[:-1], *self._kept_steps)]
        theorems, assumed = prove_statement(self.search, hypotheses, goal, get_certified_pivot(self.cdf))
        steps = convert_to_steps(theorems, assumed)
        self._steps += steps
        self._facts |= {facts.CALCULUS, *(*theorem.facts for theorem in theorems)}
        purpose = f"a side condition of {format_expression(step.statement)}"
        self._obligations += [Obligation(purpose, theorem.script) for theorem in theorems if theorem.script]
        if any(theorem.uses_bisection for theorem in theorems):
            self._verdict = Verdict.CERTIFIED
        reason = "by the steps above" if steps else "by direct simplification"
        self._record_step(Step(step.statement, reason), goal, keep)

    def certify_by_evaluation(self, statement: sympy.Basic) -> None:
        """Certify `statement`, which has no variables, or raise UndecidedError."""
        goal = self.claim.expand_definitions(statement)
        if not satisfies_conditions([goal], Example((), self.cdf)):
            raise UndecidedError("exact and ball evaluation do not show that it is true")
        self._verdict = Verdict.CERTIFIED
        self._record_step(Step(statement, "exactly or in Arb"), goal, keep=False)

    def certify_by_bisection(
        self, statement: sympy.Basic, box: RationalBox, timeout: float
    ) -> Countermodel | RationalBox | None:
        """Certify `statement` in ball arithmetic over `box`, and return None.

        Return a countermodel if the hypotheses do not imply `box`, or the sub-box where bisection failed.
        """
        goal = self.claim.expand_definitions(statement)
        region = build_box_condition(box)
        region_text = format_expression(region)
        if countermodel := self._find_countermodel(region, f"the hypotheses imply {region_text}", timeout):
            return countermodel
        deadline = min(self.deadline, time.monotonic() + timeout)
        hypothesis = conjoin(self._hypotheses)
        unverified = find_unverified_box(box, hypothesis, conjoin_domain_condition(goal), self.cdf, deadline)
        if unverified is not None:
            return unverified
        self._verdict = Verdict.CERTIFIED
        self._record_step(Step(statement, f"by bisection in Arb over {region_text}"), goal, keep=False)
        return None

    def derive_inclusion(self, smaller: Pr, larger: Pr, timeout: float) -> Countermodel | None:
        """Add `smaller` <= `larger` by proving that the first event implies the second."""
        first, second = (self.claim.expand_definitions(each) for each in (smaller, larger))
        goal = implies(conjoin_domain_condition(first.args[0]), conjoin_domain_condition(second.args[0]))
        purpose = f"{format_expression(smaller.args[0])} implies {format_expression(larger.args[0])}"
        if countermodel := self._find_countermodel(goal, purpose, timeout):
            return countermodel
        self._inclusions.append((first, second))
        return None

    def assume_lemma(self, lemma: Claim, citation: Citation, timeout: float) -> Countermodel | None:
        """Add `lemma` to the context. The outcome carries it as an assumption until `discharge_assumption`.

        It is used only in the case where its hypotheses about constants hold. Return a countermodel if
        those about random quantities do not follow in that case.
        """
        if lemma.computed:
            return None
        if lemma.family not in (None, self.cdf):
            raise UndecidedError(f"it cites {lemma.id}, which is only about {lemma.family}")
        if unknown_symbols := {name for name, _ in citation.values} - set(lemma.variables):
            raise InputError(
                f"{format_value(lemma.id)} has no variable {format_value(unknown_symbols.pop())} "
                "to give a value to."
            )
        values = {
            name: self.claim.expand_definitions(dict(citation.values).get(name, name))
            for name in lemma.variables
        }
        *hypotheses, conclusion = (substituted(part, values) for part in lemma.parts)
        condition = conjoin(
            [*map(build_domain_condition, values.values()), *map(conjoin_domain_condition, hypotheses)]
        )
        conclusion = conjoin_domain_condition(conclusion)  # a claim that holds is defined too
        if lemma not in self._assumptions:
            self._assumptions.append(lemma)
        if not lemma.is_probabilistic:
            self._context.append(implies(condition, conclusion))
            return None
        # Its hypotheses must hold at almost every outcome, not only at the current one.
        if not self._random or not _preserves_constants(values, {Z, *lemma.random}, self._random):
            raise UndecidedError(f"it cites {lemma.id} with a random value for a constant, or without Pr")
        case = conjoin(each for each in get_conjuncts(condition) if not each.free_symbols & self._random)
        if case != condition:
            purpose = f"the hypotheses of {lemma.id}"
            if countermodel := self._find_countermodel(implies(case, condition), purpose, timeout):
                return countermodel
        self._context.append(implies(case, conclusion))
        return None

    def check_example(self, example: Example) -> bool:
        """Return whether the hypotheses evaluate to true at `example`; if so, mark them satisfiable."""
        is_pointwise = not any(part.has(Pr, *self._random) for part in self._hypotheses)
        is_satisfied = (
            is_pointwise
            and self._allows_cdf(example)
            and satisfies_conditions(self.claim.parts[:-1], example, self.search)
        )
        self._is_satisfiable |= is_satisfied
        return is_satisfied

    def _allows_cdf(self, example: Example) -> bool:
        return self.cdf is None or example.cdf == self.cdf

    def refute_at(self, example: Example) -> Outcome | None:
        """Return a refuted outcome if the hypotheses hold at `example` and the statement does not."""
        if not self.check_example(example) or self.claim.contains_function(Pr, *self._random):
            return None
        if not (witness := find_false_link(self.claim, self.claim.statement, example, self.search)):
            return None
        return _issue_outcome(self.claim, Verdict.REFUTED, describe_witness(witness), witness=witness)

    def create_instance(self, example: Example, is_refuting: bool) -> Proof:
        """Start a subproof that the hypotheses hold at `example`, and if `is_refuting`, the claim fails.

        An example with random variables cannot be evaluated, so it needs a proof.
        """
        claim = self.claim
        definitions = resolve_definitions([*claim.definitions, *example.values])
        values = {name: definitions.get(name, name) for name in claim.variables}
        is_complete = all(value.free_symbols <= {Z} for value in values.values()) and example.cdf is not None
        redefined = dict(example.values).keys() & dict(claim.definitions).keys()
        if redefined or not (
            is_complete and self._allows_cdf(example) and _preserves_constants(values, self._random, {Z})
        ):
            raise InputError(
                f"The example of {format_value(claim.id)} needs a concrete G, a number for each constant, "
                "and a formula in Z for each other random quantity."
            )
        PointEvaluator({}, example.cdf)  # rejects a Polyline that is not a cdf
        negated_statement = [Negation(claim.statement)] if is_refuting else []
        instance_claim = replace(
            claim,
            statement=conjoin([*claim.hypotheses, *negated_statement]),
            hypotheses=(),
            definitions=(*claim.definitions, *example.values),
            steps=example.steps,
            family=example.cdf,
        )
        instance = Proof(instance_claim, self.deadline, self.solver)
        instance._random = {Z}
        instance._origin = _InstanceOrigin(self, example, is_refuting)
        return instance

    def accept_instance(self, instance: Proof, timeout: float) -> Outcome | Countermodel | None:
        """Mark the hypotheses satisfiable from the completed `instance`.

        Return the refuted outcome if it is refuting, or a countermodel if one of its values may be undefined.
        """
        if instance._origin is None or instance._origin.parent is not self or not instance._is_complete():
            raise UndecidedError("the proof of its example is incomplete or belongs to another claim")
        if instance._assumptions:
            raise UndecidedError("its example depends on an undischarged assumption")
        _, example, is_refuting = instance._origin
        domains = conjoin(
            build_domain_condition(instance.claim.expand_definitions(name)) for name, _ in example.values
        )
        if countermodel := instance._find_countermodel(domains, "its values are defined", timeout):
            return countermodel
        self._is_satisfiable = True
        if not is_refuting:
            self._obligations += [
                Obligation(f"in the example, {purpose}", smtlib) for purpose, smtlib in instance._obligations
            ]
            return None
        values = tuple((format_expression(name), format_expression(value)) for name, value in example.values)
        witness = Witness(values, str(example.cdf), self.claim.statement)
        evidence = instance._collect_evidence()
        evidence["witness"] = witness
        return _issue_outcome(self.claim, Verdict.REFUTED, describe_witness(witness), **evidence)

    def prove_vacuous(self, timeout: float, anchors: Iterable[sympy.Basic] = ()) -> Outcome | Countermodel:
        """Return a vacuous outcome, or a model of the hypotheses. Cited claims are not used."""
        encoder, countermodel = self._run_solver(list(self._hypotheses), timeout, anchors)
        if countermodel:
            return countermodel
        obligation = Obligation("the hypotheses cannot hold", encoder.text)
        reason = "the hypotheses contradict each other"
        return _issue_outcome(self.claim, Verdict.VACUOUS, reason, obligations=(obligation,))

    @property
    def is_satisfiable(self) -> bool:
        """Whether the hypotheses have been shown to hold at an example."""
        return self._is_satisfiable

    def has_derived(self, statement: sympy.Basic) -> bool:
        """Return whether every conjunct of `statement` has been derived."""
        return self._derived >= set(get_conjuncts(self.claim.expand_definitions(statement)))

    def _is_complete(self) -> bool:
        return self._is_satisfiable and self.has_derived(self.claim.statement)

    def _collect_evidence(self) -> Evidence:
        used_facts = tuple(fact for fact in facts.INSTANCES if fact in self._facts)
        return {"steps": tuple(self._steps), "facts": used_facts, "obligations": tuple(self._obligations)}

    def issue_outcome(self) -> Outcome:
        """Return the sealed outcome, or raise UndecidedError if the proof is incomplete."""
        claim = self.claim
        if not self._is_complete():
            remedy = "; give the claim an example" if self._random else ""
            raise UndecidedError(f"the hypotheses were not shown to be satisfiable{remedy}")
        if not claim.variables:
            reason = "holds as it stands"
        elif claim.hypotheses:
            reason = "holds for all values that the hypotheses allow"
        else:
            reason = "holds for all values"
        if claim.contains_function(G, Ginv, PivotDensity, Pr, CdfClass, Coverage):
            reason += f", for {claim.family or 'every G'}"
            if claim.family is None and any(part.has(CdfClass) for part in claim.parts[:-1]):
                reason += " in the stated class"
            if claim.family is None and claim.contains_function(PivotDensity):
                reason += " with a finite density"
        outcome = _issue_outcome(claim, self._verdict, reason, **self._collect_evidence())
        return _add_assumptions(outcome, self._assumptions)


def _preserves_constants(
    values: Mapping[sympy.Symbol, sympy.Basic],
    random_before: set[sympy.Symbol],
    random_after: set[sympy.Symbol],
) -> bool:
    """Return whether the substitution `values` fixes Z and maps no constant to a random value."""
    constants = (value for name, value in values.items() if name not in random_before)
    return values.get(Z, Z) == Z and not any(value.free_symbols & random_after for value in constants)
