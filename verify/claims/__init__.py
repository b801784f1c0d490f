"""Claims, the kernel that checks them and the tactics that search for evidence.

These names are all that a claim file needs, beside `verify.formulas`; docs/claims.md shows how.
"""

from verify.claims import notebook  # noqa: F401 (registers the LaTeX display)
from verify.claims.evaluation import enclose, evaluate
from verify.claims.kernel.outcome import Outcome
from verify.claims.language import Pr, Z, chain, equal, iff, implies
from verify.claims.records import UNIFORM, Claim, Comparison, Polyline
from verify.claims.writing import Section, cite, example, step
from verify.mathematics.arithmetic.balls import BALLS
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import AllOf, AnyOf, G, Ginv, Greatest, IfElse, Least, Negation
from verify.verdict import Verdict
lazy from verify.models.distribution import Distribution
lazy from verify.models.families import Family

__all__ = [
    "BALLS",
    "MPMATH",
    "UNIFORM",
    "AllOf",
    "AnyOf",
    "Claim",
    "Comparison",
    "Distribution",
    "Family",
    "G",
    "Ginv",
    "Greatest",
    "IfElse",
    "Least",
    "Negation",
    "Outcome",
    "Polyline",
    "Pr",
    "Section",
    "Verdict",
    "Z",
    "chain",
    "cite",
    "enclose",
    "equal",
    "evaluate",
    "example",
    "iff",
    "implies",
    "step",
    "substituted",
]
