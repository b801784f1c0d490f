"""The meaning of coverage(tau): the probability of an event, and its enclosure for a concrete G."""

import sympy
from flint import arb

from verify import formulas as f
from verify.claims.language import Pr, Z, chain, parse_quantity, parse_term, resolve_definitions
from verify.claims.protocols import CoverageFamily
from verify.claims.records import Cdf
from verify.errors import UndecidedError
from verify.mathematics.expressions.parser import parse_formula, substituted
from verify.mathematics.nodes import AllOf, AnyOf, Coverage, G

# The lower end is 0 where s = alpha, and there is no upper end where s = 0.
_COVERS = AllOf(
    AnyOf(chain(f.s, ">=", f.alpha), chain(f.lower, "<=", f.tau)),
    AnyOf(chain(f.s, "<=", 0), chain(f.tau, "<=", f.upper)),
)
_SAMPLING = resolve_definitions(
    (name, parse_quantity(value))
    for name, value in {f.a1: f.tau - f.a2 * Z, f.t: f.statistic, f.p: G(-f.t)}.items()
)


def build_sampling_values(term: Coverage) -> dict[sympy.Symbol, sympy.Basic]:
    """Return tau, alpha, a2 = 1 and the spending s of `term`, with s as a function of the pivot Z."""
    tau, alpha, _ = term.args
    values = {f.tau: tau, f.alpha: alpha, f.a2: sympy.S.One}
    formula = f.spending_functions.get(term.spending)
    if formula is None:
        formula = parse_formula(term.spending, (f.alpha, f.p, f.t), "A spending function")
    return values | {f.s: substituted(substituted(parse_quantity(formula), _SAMPLING), values)}


def define_coverage(term: Coverage) -> Pr:
    """Return the probability that the interval of Lemma 2 contains tau. `term` must not contain Z."""
    return Pr(substituted(substituted(parse_term(_COVERS), _SAMPLING), build_sampling_values(term)))


def enclose_coverage(term: Coverage, cdf: Cdf) -> arb:
    """Return the enclosure of the constant `term` that `cdf` computes, or raise UndecidedError."""
    tau, alpha, _ = term.args
    if not (isinstance(cdf, CoverageFamily) and tau.is_Rational and alpha.is_Rational):
        raise UndecidedError("coverage is evaluated only for a named family, at rational tau and alpha")
    return cdf.enclose_coverage(tau, alpha, term.spending)
