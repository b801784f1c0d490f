"""Candidates for a witness of a claim about a class of G, or about coverage(tau)."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, product

import sympy
from sympy import Rational

from verify import formulas as f
from verify.claims.kernel.domains import conjoin, conjoin_domain_condition
from verify.claims.kernel.exact import PointEvaluator, is_family
from verify.claims.kernel.proof import Countermodel, Proof
from verify.claims.kernel.shapes import SYMMETRIC, decide_cdf_class
from verify.claims.language import get_conjuncts
from verify.claims.records import Cdf, Example, Polyline
from verify.claims.tactics import examples, ranges
from verify.errors import InputError, UndecidedError
from verify.mathematics.nodes import CdfClass, Coverage, Ginv
lazy from verify.claims.coverage_family import FamilyWithCoverage
lazy from verify.models import catalog

# Each class and its complement is represented, at several locations and scales.
_FAMILIES = (
    *(f"location({name})" for name in ("normal", "uniform(loc=-1, scale=2)", "exponential", "laplace")),
    "location(mixture([normal(100, 20), normal], [9, 91]))",  # close to Theorem 1's bound at alpha = 0.1
    *("location(cauchy)", "scale(exponential)", "location(gumbel)", "scale(uniform)", "location(gamma(0.5))"),
    *(f"location(normal({parameters}))" for parameters in ("0, 0.01", "0, 100", "3, 1", "-3, 1")),
    "location(mixture([normal(-3, 1), normal(3, 1)]))",
)
_POLYLINES = tuple(
    Polyline(tuple((Rational(x), Rational(y)) for x, y in knots))
    for knots in (
        ((-1, 0), (1, 1)),
        ((-1, 0), (0, "9/10"), (10, 1)),
        ((-10, 0), (0, "1/10"), (1, 1)),
        ((-10, 0), ("-1/2", "1/5"), ("1/2", "4/5"), (10, 1)),
        ((-3, 0), (-2, "1/2"), (2, "1/2"), (3, 1)),
    )
)
_SAMPLE_COUNT = 300  # random points for each G
_MAX_EXAMPLES = 12  # for each G and each generator, as balls have filtered them
_ALPHAS = tuple(map(Rational, ("1/10", "1/2", "1/100", "9/10", "1e-6")))
_TAUS = tuple(map(Rational, ("0", "1", "3", "1/2", "2", "5", "1/10", "12")))
_KINK_DIGITS = (2, 8)
_MAX_BASE_POINTS = 3


def generate_examples(proof: Proof, target: sympy.Basic, deadline: float) -> Iterator[Example]:
    """Yield points, each with a concrete G in the stated classes, that may satisfy `target`."""
    has_coverage = proof.claim.contains_function(Coverage)
    if has_coverage:
        cdfs = (cdf for cdf in _generate_cdfs(proof) if is_family(cdf))
        candidates = (each for cdf in cdfs for each in _generate_coverage_examples(proof, cdf))
    else:
        candidates = (
            each
            for count in (0, _SAMPLE_COUNT)
            for cdf in _generate_cdfs(proof)
            if time.monotonic() < deadline
            for each in islice(_generate_points(proof, cdf, target, count), _MAX_EXAMPLES)
        )
    for candidate in candidates:
        if time.monotonic() > deadline:
            return
        yield candidate


def _list_assumed_classes(proof: Proof) -> list[CdfClass]:
    hypotheses = (*get_conjuncts(part) for part in proof.claim.parts[:-1])
    return [each for each in hypotheses if isinstance(each, CdfClass)]


def _generate_cdfs(proof: Proof) -> Iterator[Cdf]:
    if proof.cdf is not None:
        yield proof.cdf
        return
    names = [each.class_name for each in _list_assumed_classes(proof)]
    cdfs: Iterator[Cdf] = chain(_POLYLINES, map(catalog.family, _FAMILIES))
    for cdf in cdfs:
        if all(decide_cdf_class(name, cdf) for name in names):
            yield cdf


def _generate_points(proof: Proof, cdf: Cdf, target: sympy.Basic, sample_count: int) -> Iterator[Example]:
    specialized = Proof(replace(proof.claim, family=cdf), proof.deadline, proof.solver)
    return examples.generate_rational_examples(specialized, target, sample_count)


def _generate_coverage_examples(proof: Proof, cdf: Cdf) -> Iterator[Example]:
    """Vary alpha and tau from points that may satisfy the hypotheses, with the kink of C(tau) first."""
    family = FamilyWithCoverage.from_family(cdf)
    term = min({*part.atoms(Coverage) for part in proof.claim.parts}, key=sympy.default_sort_key)
    tau, alpha, _ = term.args
    hypotheses = [each for each in proof.claim.parts[:-1] if not each.has(Coverage)]
    condition = conjoin(map(conjoin_domain_condition, hypotheses))
    stated_bounds = ranges.extract_stated_bounds(proof)
    bases = [dict(each.values) for each in _generate_points(proof, cdf, condition, 0)]
    bases = bases or [dict(each.values) for each in _generate_points(proof, cdf, condition, _SAMPLE_COUNT)]

    def list_values(symbol: sympy.Expr, defaults: tuple[Rational, ...]) -> list[sympy.Expr]:
        if not symbol.is_Symbol:
            return [symbol]
        ends = [end for end in stated_bounds.get(symbol, ()) if end is not None]
        middle = [sum(ends) / 2] if len(ends) == 2 else []
        return list(dict.fromkeys([*defaults, *ends, *middle]))

    seen = set()
    for base, level in product(bases[:_MAX_BASE_POINTS], list_values(alpha, _ALPHAS)):
        for distance in list_values(tau, (*_approximate_kink(cdf, level), *_TAUS)):
            changes = {name: value for name, value in ((alpha, level), (tau, distance)) if name.is_Symbol}
            if (values := tuple((base | changes).items())) not in seen:
                seen.add(values)
                yield Example(values, family)
    yield from (Example(tuple(base.items()), family) for base in bases[:_MAX_EXAMPLES])


def _approximate_kink(cdf: Cdf, alpha: sympy.Expr) -> list[Rational]:
    """Return rationals near Ginv(1 - c) - Ginv(c), where the coverage is often least."""
    with suppress(UndecidedError, ArithmeticError):
        point = PointEvaluator({f.alpha: alpha}, cdf)
        kink = point.evaluate_term(Ginv(1 - f.threshold) - Ginv(f.threshold))
        return [Rational(point.format_digits(kink, digits)) for digits in _KINK_DIGITS]
    return []


def generate_from_model(proof: Proof, countermodel: Countermodel, target: sympy.Basic) -> Iterator[Example]:
    """Yield the countermodel's piecewise linear G. If G must be symmetric, its left half is mirrored."""
    is_symmetric = any(each.class_name == SYMMETRIC for each in _list_assumed_classes(proof))
    for example in examples.generate_from_model(proof, countermodel, target, simple=False):
        if not (is_symmetric and isinstance(example.cdf, Polyline)):
            yield example
            continue
        knots = example.cdf.knots
        if not all(value.is_Rational for knot in knots for value in knot):
            continue
        interior = [(-abs(x), min(y, 1 - y)) for x, y in knots if x != 0 and 0 < y < 1]
        ends = [(-abs(x), y * 0) for x, y in knots if y in (0, 1)]
        start = max([end for end in ends if all(end[0] < x for x, _ in interior)] or [(min(ends)[0] - 1, 0)])
        half = sorted({start, *interior})
        polyline = Polyline(
            tuple((Rational(x), Rational(y)) for x, y in (*half, *((-x, 1 - y) for x, y in reversed(half))))
        )
        with suppress(InputError):
            PointEvaluator({}, polyline)  # rejects knots that are not those of a cdf
            yield example._replace(cdf=polyline)
