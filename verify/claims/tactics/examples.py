"""Candidates for a witness, simple ones first."""

import random
import time
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cmp_to_key
from itertools import groupby, product
from math import prod

import sympy
from flint import arb, fmpq
from sympy import Rational

from verify.claims.kernel.boxes import RationalBox, evaluate_truth
from verify.claims.kernel.domains import conjoin, conjoin_domain_condition
from verify.claims.kernel.exact import (
    PointEvaluator,
    UndefinedTermError,
    build_ball_backend,
    compute_rational_bounds,
)
from verify.claims.kernel.proof import Countermodel, Proof
from verify.claims.language import equal, get_variables
from verify.claims.records import UNIFORM, Example, Polyline
from verify.claims.tactics import ranges
from verify.errors import UndecidedError
from verify.mathematics.arithmetic.rounding import format_decimal
from verify.mathematics.nodes import G, Ginv, PivotDensity
from verify.mathematics.precision import arb_precision

_SMALL_RATIONALS = tuple(
    map(Rational, ("0", "1", "1/2", "-1", "2", "1/10", "-1/2", "1/4", "3/4", "3", "-2", "10"))
)
_CDF_WITH_PLATEAU = Polyline(
    tuple((Rational(x), Rational(y)) for x, y in ((-2, 0), (-1, "1/2"), (1, "1/2"), (3, 1)))
)
SAMPLE_COUNT = 2000
_EXPONENTS = (-1, 0, -2, -1, 1, -3, 2, -4, -6, 4, -12)  # later entries are enabled as sampling proceeds
_SIMPLIFY_TIMEOUT = 0.1


def generate_candidates(
    proof: Proof, countermodel: Countermodel | None, target: sympy.Basic
) -> Iterator[Example]:
    """Yield points that may satisfy the hypotheses and `target`."""
    yield from generate_rational_examples(proof, target)
    if countermodel:
        yield from generate_from_model(proof, countermodel, target)
    yield from generate_rational_examples(proof, target, SAMPLE_COUNT)


def _collect_variables(proof: Proof, target: sympy.Basic) -> list[sympy.Symbol]:
    return get_variables(*proof.claim.parts, target)


def _needs_cdf(proof: Proof, target: sympy.Basic) -> bool:
    return proof.cdf is None and (
        proof.claim.contains_function(G, Ginv, PivotDensity) or target.has(G, Ginv, PivotDensity)
    )


def generate_rational_examples(proof: Proof, target: sympy.Basic, sample_count: int = 0) -> Iterator[Example]:
    """Yield a grid of small rationals, or `sample_count` seeded random ones, unless balls exclude them."""
    names = _collect_variables(proof, target)
    needs_cdf = _needs_cdf(proof, target)
    condition = conjoin([*map(conjoin_domain_condition, proof.claim.parts[:-1]), target])
    if proof.claim.is_probabilistic:
        return
    evaluate_condition = build_ball_backend(proof.cdf).compile(condition, names)
    indeterminate_count = 0
    for values in (
        _generate_random_points(proof, names, sample_count)
        if sample_count
        else _generate_grid_points(proof, names)
    ):
        if time.monotonic() > proof.deadline:
            return
        with arb_precision(128):
            truth = evaluate_truth(evaluate_condition, [arb(fmpq(value.p, value.q)) for value in values])
        indeterminate_count += truth is None
        if truth or (truth is None and indeterminate_count <= 60):  # exact evaluation is far slower
            for cdf in (UNIFORM, _CDF_WITH_PLATEAU) if needs_cdf else (proof.cdf,):
                yield Example(tuple(zip(names, values, strict=True)), cdf)


def _generate_grid_points(proof: Proof, names: list[sympy.Symbol]) -> Iterator[tuple[Rational, ...]]:
    bounds = ranges.extract_stated_bounds(proof)
    axes = [_list_grid_values(*bounds.get(name, (None, None))) for name in names]
    for size in range(1, 13):
        if prod(min(size, len(axis)) for axis in axes) > 200:
            break
        for indices in product(*(range(min(size, len(axis))) for axis in axes)):
            if max(indices, default=0) == size - 1:
                yield tuple(axis[index] for axis, index in zip(axes, indices, strict=True))


def _generate_random_points(
    proof: Proof, names: list[sympy.Symbol], count: int
) -> Iterator[tuple[Rational, ...]]:
    bounds = ranges.extract_stated_bounds(proof)
    generator = random.Random(0)
    for index in range(count if names else 0):
        exponents = _EXPONENTS[: 2 + index // 60]
        yield tuple(_sample_rational(generator, exponents, *bounds.get(name, (None, None))) for name in names)


def _list_grid_values(low: Rational | None, high: Rational | None) -> list[Rational]:
    axis = [x for x in _SMALL_RATIONALS if (low is None or low <= x) and (high is None or x <= high)]
    middle = [] if low is None or high is None else [(low + high) / 2]
    return list(dict.fromkeys([*axis, *middle, *(end for end in (low, high) if end is not None)]))


def _sample_rational(
    generator: random.Random, exponents: tuple[int, ...], low: Rational | None, high: Rational | None
) -> Rational:
    size = generator.randint(1, generator.choice((9, 99))) * Rational(10) ** generator.choice(exponents)
    if low is not None and high is not None:
        fraction = size if size < 1 else Rational(generator.randint(0, 1000), 1000)
        return low + (high - low) * generator.choice((fraction, 1 - fraction))
    if low is not None:
        return low + size
    if high is not None:
        return high - size
    return generator.choice((size, -size))


def _approximate_by_rationals(value: sympy.Expr) -> list[Rational]:
    """Return rationals near `value`, simplest first."""
    approximation = value if value.is_Rational else (compute_rational_bounds(value) or (sympy.S.Zero,))[0]
    fraction = Fraction(approximation.p, approximation.q)
    options = [fraction.limit_denominator(10**decimals) for decimals in (0, 1, 2)]
    options += [
        Fraction(Decimal(format_decimal(fraction, digits, direction)))
        for digits in (1, 3, 8)
        for direction in (-1, 1)
    ]
    return list(dict.fromkeys(map(Rational, options)))


def generate_near_box(proof: Proof, box: RationalBox) -> Iterator[Example]:
    """Yield points in and near the small `box`, simplest first."""
    choices = [
        [*_approximate_by_rationals((low + high) / 2), low, high, (low + high) / 2]
        for low, high in box.values()
    ]
    for offset in range(max(map(len, choices)), 0, -1):
        values = [each[-min(offset, len(each))] for each in choices]
        yield Example(tuple(zip(box, values, strict=True)), proof.cdf)


def generate_from_model(
    proof: Proof, countermodel: Countermodel, target: sympy.Basic, simple: bool = True
) -> Iterator[Example]:
    """Yield counterexample candidates from the SMT model; if `simple`, first one with small rationals."""
    with suppress(UndecidedError, UndefinedTermError):
        if simple:
            yield _build_example(proof, _simplify_model(proof, countermodel, target), target)
    with suppress(UndecidedError, UndefinedTermError):
        yield (example := _build_example(proof, countermodel, target))
        if exact_values := _invert_model_values(proof, countermodel):
            yield example._replace(
                values=tuple((name, exact_values.get(name, value)) for name, value in example.values)
            )


def _invert_model_values(proof: Proof, countermodel: Countermodel) -> dict[sympy.Symbol, sympy.Expr]:
    """Return exact values that realize the model: x = log(y) where it has exp(x) = y, or pi for its pi."""
    inverses = {sympy.exp: sympy.log, sympy.log: sympy.exp} | ({G: Ginv} if proof.cdf else {})
    terms = [t for t in countermodel.encoder.terms if t.func in inverses or t.is_Symbol or t is sympy.pi]
    values = dict(
        zip(
            terms,
            countermodel.model.get_values([countermodel.encoder.terms[term] for term in terms]),
            strict=True,
        )
    )
    constants = {value: term for term, value in values.items() if not term.free_symbols}
    return {
        term: constants[value] for term, value in values.items() if term.is_Symbol and value in constants
    } | {
        term.args[0]: inverses[term.func](value, evaluate=False)
        for term, value in values.items()
        if term.func in inverses and term.args[0].is_Symbol
    }


def _simplify_model(proof: Proof, countermodel: Countermodel, target: sympy.Basic) -> Countermodel:
    """Return a model in which as many terms as possible, taken in order, are simple rationals."""
    constraints = [target]
    cdf_terms = [
        term for term in countermodel.encoder.terms if isinstance(term, G | Ginv) and proof.cdf is None
    ]
    for term in (_collect_variables(proof, target) + cdf_terms)[:12]:
        if term not in countermodel.encoder.terms:
            continue
        (value,) = countermodel.model.get_values([countermodel.encoder.terms[term]])
        for choice in dict.fromkeys([*_SMALL_RATIONALS[:3], *_approximate_by_rationals(value)]):
            with suppress(UndecidedError):
                simpler_model = (
                    countermodel
                    if choice == value
                    else proof.find_model(*constraints, equal(term, choice), timeout=_SIMPLIFY_TIMEOUT)
                )
                if simpler_model:
                    countermodel = simpler_model
                    constraints.append(equal(term, choice))
                    break
    return countermodel


def _build_example(proof: Proof, countermodel: Countermodel, target: sympy.Basic) -> Example:
    names = _collect_variables(proof, target)
    terms = countermodel.encoder.terms
    values = countermodel.model.get_values([terms.get(name, "0.0") for name in names])
    return Example(
        tuple(zip(names, values, strict=True)),
        _build_polyline(countermodel) if _needs_cdf(proof, target) else proof.cdf,
    )


def _build_polyline(countermodel: Countermodel) -> Polyline:
    """Return the cdf through the model's values of G. Linear interpolation preserves their quantiles."""
    point = PointEvaluator({})
    knots = {}
    for each in countermodel.encoder.cdf_points:
        x, y = countermodel.model.get_values([each.x, each.y])
        if not each.is_inverse or (point.compute_sign(y) > 0 and point.compare_constants(y, sympy.S.One) < 0):
            knots[x] = y
    if not knots:
        return UNIFORM
    order = cmp_to_key(point.compare_constants)
    abscissas = [next(equal_values) for _, equal_values in groupby(sorted(knots, key=order), order)]
    start = [(abscissas[0] - 1, sympy.S.Zero)] if knots[abscissas[0]] != 0 else []
    end = [(abscissas[-1] + 1, sympy.S.One)] if knots[abscissas[-1]] != 1 else []
    return Polyline((*start, *((x, knots[x]) for x in abscissas), *end))
