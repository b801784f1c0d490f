"""One claim as a Coq file: lemmas of real algebra, then the theorem in a Section over an abstract G."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import sympy

from verify.claims.certificates.derivation import (
    Definition,
    Derivation,
    Earlier,
    Hypothesis,
    Inference,
    LemmaInstance,
    Premise,
    get_random_symbols,
    is_random,
    list_classes,
    list_hypotheses,
)
from verify.claims.certificates.facts import CLASS_FACTS, FactInstance
from verify.claims.language import Z, get_conjuncts, resolve_definitions
from verify.claims.records import Claim
from verify.errors import UndecidedError
from verify.mathematics.nodes import AllOf, CdfClass
from verify.outputs.coq.algebra import format_lemma, list_lemma_variables
from verify.outputs.coq.sections import CDF_FACTS, declare_class, get_fact_identifier
from verify.outputs.coq.terms import FUNCTIONS, CoqPrinter, assign_identifiers, format_comment

LIBRARY = "Verified"  # the logical name of the exported directory
_PROVE_EVENT_BOUNDS = "ltac:(intro o'; generalize (interior o'); clear; cbv beta; lra)"


class Module(NamedTuple):
    """The name of a claim's file, and the declarations of its Section by name."""

    name: str
    declarations: Mapping[str, str]


def format_module(derivation: Derivation, modules: Mapping[str, Module]) -> str:
    """Return the file for a derivation. `modules` holds that of its claim, and of each that it cites."""
    claim = derivation.claim
    module = modules[claim.id]
    required = ["Prelude", *(modules[each.id].name for each in claim.cites if each.id in modules)]
    header = [
        format_comment(f"{claim.id}: {claim.title}"),
        format_comment("Only the Section at the end needs reading; Coq checks the rest."),
        "Require Import Reals Lra Psatz.",
        f"From {LIBRARY} Require {' '.join(dict.fromkeys(required))}.",
        "Open Scope R_scope.",
    ]
    lemmas = [format_lemma(f"algebra'{index}", each) for index, each in enumerate(derivation.inferences, 1)]
    writer = _TheoremWriter(derivation, modules)
    section = ["Section Claim.", *module.declarations.values(), "", *writer.write_theorem(), "End Claim."]
    return "\n\n".join(["\n".join(header), *lemmas, "\n".join(section), "Print Assumptions claim."]) + "\n"


def _list_parameters(claim: Claim) -> list[sympy.Symbol]:
    return [variable for variable in claim.variables if variable != Z or not claim.is_probabilistic]


class _TheoremWriter:
    def __init__(self, derivation: Derivation, modules: Mapping[str, Module]) -> None:
        self.derivation = derivation
        self.claim = derivation.claim
        self.modules = modules
        self.random = get_random_symbols(self.claim)
        self.expansions = resolve_definitions(self.claim.definitions)
        self.auxiliary = [
            variable
            for inference in derivation.inferences
            for variable in sorted(inference.statement.free_symbols - {*self.claim.variables}, key=str)
        ]
        self.identifiers = assign_identifiers([*self.claim.variables, *self.expansions, *self.auxiliary])
        names = {
            symbol: f"{name} o" if self._varies(self.expansions.get(symbol, symbol)) else name
            for symbol, name in self.identifiers.items()
        }
        self.plain_printer = CoqPrinter(names)
        abbreviations = {term: names[symbol] for symbol, term in self.expansions.items() if term.args}
        self.printer = CoqPrinter(names | abbreviations)

    def _varies(self, node: sympy.Basic) -> bool:
        return is_random(node, self.random)

    def _quantify(self, written: sympy.Basic, printer: CoqPrinter) -> str:
        if self._varies(self.claim.expand_definitions(written)):
            return f"(forall o, {printer.format(written)})"
        return printer.format_premise(written)

    def write_theorem(self) -> Iterator[str]:
        claim, printer = self.claim, self.plain_printer
        binders = [
            f"({self.identifiers[each]} : {'Omega -> R' if each in self.random else 'R'})"
            for each in _list_parameters(claim)
        ]
        classes = [f"\n  ({declare_class(name)})" for name in list_classes(claim)]
        yield " ".join(["Theorem claim", *binders]) + "".join(classes) + " :"
        definitions = dict(claim.definitions)
        for symbol, expansion in self.expansions.items():
            argument = " (o : Omega)" if self._varies(expansion) else ""
            yield f"  let {self.identifiers[symbol]}{argument} := {printer.format(definitions[symbol])} in"
        hypotheses = [each for each in claim.hypotheses if not isinstance(each, CdfClass)]
        domain_conditions = list_hypotheses(claim)[len(hypotheses) :]
        yield from (f"  {self._quantify(each, printer)} ->" for each in hypotheses)
        yield from (f"  {self._quantify(each, self.printer)} ->" for each in domain_conditions)
        yield f"  {self._quantify(claim.statement, printer)}."
        yield "Proof using All."
        yield from (f"  {line}" for line in self._write_proof())
        yield "Qed."

    def _write_proof(self) -> Iterator[str]:
        hypothesis_names = [f"H'{index + 1}" for index in range(len(list_hypotheses(self.claim)))]
        if introduced := [*(self.identifiers[symbol] for symbol in self.expansions), *hypothesis_names]:
            yield f"intros {' '.join(introduced)}."
        for variable in dict.fromkeys(self.auxiliary):
            yield f"pose ({self.identifiers[variable]} := 0)."
        if self.random:
            yield "pose (o := some_outcome)."
        for index, inference in enumerate(self.derivation.inferences):
            yield f"assert (S'{index + 1} : {self._quantify(inference.statement, self.printer)})."
            yield f"{{ {self._prove_inference(index, inference)} }}"
        statement = self.claim.parts[-1]
        sources = dict(zip(get_conjuncts(statement), self.derivation.conclusions, strict=True))
        proof = self._prove_conjunction(statement, sources)
        yield f"exact (fun o => {proof})." if self._varies(statement) else f"exact {proof}."

    def _prove_conjunction(self, statement: sympy.Basic, sources: Mapping[sympy.Basic, Earlier]) -> str:
        if not isinstance(statement, AllOf):
            return self._cite_step(sources[statement])
        proofs = [self._prove_conjunction(part, sources) for part in statement.args]
        return reduce(lambda rest, proof: f"(conj {proof} {rest})", reversed(proofs))

    def _prove_inference(self, index: int, inference: Inference) -> str:
        values = [inference.terms.get(variable, variable) for variable in list_lemma_variables(inference)]
        arguments = [
            *map(self.printer.format_argument, values),
            *map(self._prove_premise, inference.premises),
        ]
        proof = " ".join([f"algebra'{index + 1}", *arguments])
        if inference.is_inclusion:
            events = " ".join(map(self.printer.format_event, inference.statement.args))
            return f"exact (inclusion {events} (fun o => {proof}))."
        return f"exact (fun o => {proof})." if self._varies(inference.statement) else f"exact ({proof})."

    def _at_outcome(self, proof: str, statement: sympy.Basic) -> str:
        return f"({proof} o)" if self._varies(statement) else proof

    def _cite_step(self, source: Earlier) -> str:
        return self._at_outcome(
            f"S'{source.position + 1}", self.derivation.inferences[source.position].statement
        )

    def _prove_premise(self, premise: Premise) -> str:
        match source := premise.source:
            case Hypothesis(index):
                return self._at_outcome(f"H'{index + 1}", list_hypotheses(self.claim)[index])
            case Earlier():
                return self._cite_step(source)
            case Definition():
                return "eq_refl"
            case LemmaInstance():
                return self._cite_lemma(source)
            case FactInstance():
                return self._cite_fact(source)

    def _cite_lemma(self, instance: LemmaInstance) -> str:
        lemma, module = instance.lemma, self.modules[instance.lemma.id]
        random = get_random_symbols(lemma)
        values = dict(zip(lemma.variables, instance.values, strict=True))
        arguments = [
            f"(fun o => {self.printer.format(values[each])})"
            if each in random
            else self.printer.format_argument(values[each])
            for each in _list_parameters(lemma)
        ]
        arguments += [self._cite_class(CLASS_FACTS[name]) for name in list_classes(lemma)]
        open_names = {
            index: f"K'{index}" for index, source in enumerate(instance.conditions) if source is None
        }
        for index, source in enumerate(instance.conditions):
            if source is None:
                arguments.append(open_names[index])
                continue
            proof = " ".join([self._cite_step(source), *open_names.values()])
            arguments.append(
                f"(fun o => {proof})" if is_random(list_hypotheses(lemma)[index], random) else f"({proof})"
            )
        if is_random(lemma.parts[-1], random):
            arguments.append("o")
        binders = f"fun {' '.join(open_names.values())} => " if open_names else ""
        return f"({binders}{' '.join([f'{module.name}.claim', *module.declarations, *arguments])})"

    def _cite_class(self, fact_name: str) -> str:
        if fact_name not in map(CLASS_FACTS.get, list_classes(self.claim)):
            raise UndecidedError("it rests on a property of a named family or of the density")
        return get_fact_identifier(fact_name)

    def _cite_fact(self, fact: FactInstance) -> str:
        identifier = get_fact_identifier(fact.name)
        if fact.name == "congruence":
            return f"(@f_equal R R {FUNCTIONS[fact.arguments[0].func]} _ _)"
        if fact.name == "interior":
            return "(interior o)"
        if fact.name == "probability-range":
            return f"(probability_range {self.printer.format_event(fact.arguments[0])})"
        if fact.name.startswith(("pivot", "uniform")):  # without abbreviations, which `lra` does not unfold
            probability, *ends = fact.arguments
            event = self.plain_printer.format_event(probability)
            bounds = " ".join(map(self.plain_printer.format_argument, ends))
            return f"({identifier} {event} {bounds} {_PROVE_EVENT_BOUNDS})"
        arguments = " ".join(map(self.printer.format_argument, fact.arguments))
        if fact.name in CLASS_FACTS.values():
            return f"({self._cite_class(fact.name)} {arguments})"
        if fact.name == "quantile-monotone":
            return f"(Prelude.quantile_monotone quantile_inverse quantile_least {arguments})"
        return f"({'' if fact.name in CDF_FACTS else 'Prelude.'}{identifier} {arguments})"
