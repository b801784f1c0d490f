"""The variables and hypotheses of the Coq `Section` in which a theorem is stated."""

from verify.claims.certificates.facts import CLASS_FACTS, get_template
from verify.claims.language import Pr
from verify.claims.records import Claim
from verify.errors import UndecidedError
from verify.mathematics.nodes import G, Ginv
from verify.outputs.coq.terms import CoqPrinter, assign_identifiers

CDF_FACTS = ("cdf-range", "cdf-monotone", "quantile-inverse", "quantile-least")

# Omega holds the outcomes outside a null set, so "almost surely" reads "forall o".
_PROBABILITY_VARIABLES = {
    "Omega": "Type",
    "some_outcome": "Omega",
    "Pr": "(Omega -> Prop) -> R",
    "Z": "Omega -> R",
}
_PROBABILITY_FACTS = {
    "probability_range": "forall E, 0 <= Pr E <= 1",
    "inclusion": "forall E F : Omega -> Prop, (forall o, E o -> F o) -> Pr E <= Pr F",
    "interior": "forall o, 0 < G (Z o) < 1",
    "pivot_law": "forall (E : Omega -> Prop) a b,\n"
    "  (forall o, (a < Z o < b -> E o) /\\ (E o -> a <= Z o <= b)) -> a <= b -> Pr E = G b - G a",
    "pivot_lower_tail": "forall (E : Omega -> Prop) b,\n"
    "  (forall o, (Z o < b -> E o) /\\ (E o -> Z o <= b)) -> Pr E = G b",
    "pivot_upper_tail": "forall (E : Omega -> Prop) a,\n"
    "  (forall o, (a < Z o -> E o) /\\ (E o -> a <= Z o)) -> Pr E = 1 - G a",
    "uniform_law": "forall (E : Omega -> Prop) a b,\n"
    "  (forall o, (a < G (Z o) < b -> E o) /\\ (E o -> a <= G (Z o) <= b)) ->\n"
    "  0 <= a /\\ a <= b /\\ b <= 1 -> Pr E = b - a",
}


def get_fact_identifier(name: str) -> str:
    return name.replace("-", "_")


def list_declarations(claim: Claim) -> dict[str, str]:
    """Return the declaration of each variable and hypothesis that `claim` needs, by name and in order."""
    declarations: dict[str, str] = {}
    statements = [*claim.parts, *(claim.expand_definitions(step.statement) for step in claim.steps)]
    if any(statement.has(G, Ginv, Pr) for statement in statements):
        declarations |= {name: f"Variable {name} : R -> R." for name in ("G", "Ginv")}
        declarations |= {
            get_fact_identifier(name): f"Hypothesis {_declare_fact(name)}." for name in CDF_FACTS
        }
    if claim.is_probabilistic:
        declarations |= {name: f"Variable {name} : {kind}." for name, kind in _PROBABILITY_VARIABLES.items()}
        declarations |= {name: f"Hypothesis {name} : {fact}." for name, fact in _PROBABILITY_FACTS.items()}
    return declarations


def declare_class(class_name: str) -> str:
    """Return the binder of a theorem's hypothesis that G belongs to a class."""
    if class_name not in CLASS_FACTS:
        raise UndecidedError(f"the export has no definition of {class_name}")
    return _declare_fact(CLASS_FACTS[class_name])


def _declare_fact(name: str) -> str:
    variables, statement = get_template(name)
    identifiers = assign_identifiers(variables)
    text = CoqPrinter(identifiers).format(statement)
    return f"{get_fact_identifier(name)} : forall {' '.join(identifiers.values())}, {text}"
