"""The range and admissibility conditions on a spending function, and explanations of their failures."""

import sympy

from verify import formulas as f
from verify.claims.kernel.exact import PointEvaluator
from verify.claims.kernel.outcome import Outcome
from verify.claims.kernel.witnesses import describe_witness, format_distinctly
from verify.claims.language import chain, equal, implies
from verify.errors import UndecidedError
from verify.formulas import alpha, p, s
from verify.mathematics.expressions.printer import format_expression
from verify.mathematics.nodes import AllOf

_IS_ABOVE_THRESHOLD = chain(p, ">=", f.threshold)
IN_RANGE = chain(0, "<=", s, "<=", alpha)
ADMISSIBLE = AllOf(
    implies(_IS_ABOVE_THRESHOLD, equal(s, alpha)),
    implies(chain(p, "<", f.threshold), chain(f.band_lower, "<=", s, "<=", f.band_upper)),
)


def explain_outcome(outcome: Outcome) -> str:
    """Return the reason for an `outcome` of IN_RANGE or ADMISSIBLE, with the values if it is refuted."""
    witness = outcome.witness
    claim = outcome.claim
    if witness is None:
        return outcome.reason
    if witness.undefined:
        return describe_witness(witness._replace(link=None))
    point = PointEvaluator(dict(witness.point))
    try:
        if claim.statement == IN_RANGE:
            bounds = (sympy.S.Zero, alpha)
            requirement = "it must lie from {} to {}"
        elif point.is_true(claim.expand_definitions(_IS_ABOVE_THRESHOLD)):
            bounds = (alpha, alpha)
            requirement = "as p >= alpha/(1 + alpha), both edges of the band are {}"
        else:
            bounds = (f.band_lower, f.band_upper)
            requirement = "the band (8) runs from {} to {}"
        spending_text, *bound_texts = format_distinctly(
            point, [point.evaluate_term(claim.expand_definitions(each)) for each in (s, *bounds)]
        )
    except UndecidedError:
        return outcome.reason
    values = {"alpha": format_expression(claim.expand_definitions(alpha))} | dict(witness.values)
    location = ", ".join(f"{name} = {value}" for name, value in values.items())
    return f"at {location}, s is {spending_text}, but {requirement.format(*bound_texts)}"
