"""Tactics for transcendental statements: a box to bisect, and anchor constants for the solver."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import sympy
from sympy.core.relational import Relational

from verify.claims.kernel.boxes import RationalBox
from verify.claims.kernel.encoding import GraphPoint
from verify.claims.kernel.exact import compute_rational_bounds
from verify.claims.kernel.proof import Countermodel, Proof
from verify.claims.language import chain, get_conjuncts
from verify.errors import UndecidedError
from verify.mathematics.functions import FUNCTIONS
from verify.mathematics.nodes import Binder, G, Ginv, PivotDensity

type VariableBounds = dict[sympy.Symbol, tuple[sympy.Rational | None, sympy.Rational | None]]


def is_transcendental(proof: Proof) -> bool:
    """Return whether the claim contains a function, pi, a non-integer power or a named family's G."""
    powers = (*part.atoms(sympy.Pow) for part in proof.claim.parts)
    family_functions = (G, Ginv, PivotDensity) if proof.cdf else ()
    return proof.claim.contains_function(
        sympy.exp, sympy.log, sympy.pi, Binder, *FUNCTIONS, *family_functions
    ) or any(not p.exp.is_Integer for p in powers)


def extract_stated_bounds(proof: Proof) -> VariableBounds:
    """Return the bounds that hypotheses such as 0 < x <= pi put on single variables."""
    bounds: VariableBounds = {}
    for link in (*get_conjuncts(hypothesis) for hypothesis in proof.claim.parts[:-1]):
        if not isinstance(link, Relational) or link.rel_op == "!=":
            continue
        for lesser, greater in (
            (link.args, link.args[::-1]) if link.rel_op == "==" else [(link.lts, link.gts)]
        ):
            if greater.is_Symbol and (ends := _bound_constant(lesser, proof)):
                low, high = bounds.get(greater, (None, None))
                bounds[greater] = (ends[0] if low is None else max(low, ends[0]), high)
            if lesser.is_Symbol and (ends := _bound_constant(greater, proof)):
                low, high = bounds.get(lesser, (None, None))
                bounds[lesser] = (low, ends[1] if high is None else min(high, ends[1]))
    return bounds


def _bound_constant(term: sympy.Expr, proof: Proof) -> tuple[sympy.Rational, sympy.Rational] | None:
    if term.free_symbols:
        return None
    return (term, term) if term.is_Rational else compute_rational_bounds(term, proof.cdf)


def find_bounding_box(proof: Proof) -> RationalBox:
    """Return bounds on every variable: those stated, or else those that the solver confirms."""
    bounds = extract_stated_bounds(proof)

    def find_bound(name: sympy.Symbol, side: int) -> sympy.Rational:
        if (stated := bounds.get(name, (None, None))[side > 0]) is not None:
            return stated
        for magnitude in (0, 1, 10, 1000, 10**6):
            if not proof.find_model(chain(side * name, ">", magnitude), timeout=0.2):
                return sympy.Integer(side * magnitude)
        raise UndecidedError(f"the hypotheses do not bound {name}")

    return {name: (find_bound(name, -1), find_bound(name, 1)) for name in proof.claim.variables}


def choose_anchors(proof: Proof, countermodel: Countermodel) -> list[sympy.Basic]:
    """Return constants such as exp(3/2), near the arguments in `countermodel`, that may exclude it."""
    candidates = []
    with suppress(UndecidedError):
        candidates += list(
            _generate_anchors(countermodel, countermodel.encoder.exp_points, sympy.exp, sympy.log)
        )
        candidates += (
            list(_generate_anchors(countermodel, countermodel.encoder.cdf_points, G, Ginv))
            if proof.cdf
            else []
        )
    return [anchor for anchor in candidates if anchor not in countermodel.encoder.terms]


def _generate_anchors(
    countermodel: Countermodel, points: list[GraphPoint], function: type, inverse: type
) -> Iterator[sympy.Basic]:
    terms = countermodel.encoder.terms
    constants = {name for term, name in terms.items() if not term.free_symbols}
    for point in points:
        if (point.x if point.is_inverse else point.y) in constants:
            continue
        (value,) = countermodel.model.get_values([point.y if point.is_inverse else point.x])
        approximation = value if value.is_Rational else (compute_rational_bounds(value) or (sympy.S.Zero,))[0]
        for decimal_places in (1, 2, 4, 8, 16):
            rounded = sympy.Rational(
                Fraction(approximation.p, approximation.q).limit_denominator(10**decimal_places)
            )
            anchor = (inverse if point.is_inverse else function)(rounded, evaluate=False)
            if anchor not in terms and (rounded or anchor.func is G):
                yield anchor
                break
