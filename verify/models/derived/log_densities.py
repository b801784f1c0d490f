"""Build the `LogDensityCurve` of any distribution."""

from contextlib import suppress
from functools import reduce
from itertools import product
from math import prod

import numpy as np
import sympy
from flint import arb

from verify.errors import InputError
from verify.mathematics.arithmetic.doubles import DOUBLES
from verify.mathematics.expressions.parser import substituted
from verify.mathematics.nodes import Computed, IfElse
from verify.mathematics.numbers import FloatArray
from verify.mathematics.precision import arb_precision
from verify.mathematics.quadrature.log_integral import LogFunction, make_double_range_error
from verify.models.derived.curves import LogDensityCurve, build_log_function
from verify.models.derived.features import Features
from verify.models.distribution import Distribution, TransformedDistribution
from verify.models.distributions.density import Density, density
from verify.models.distributions.mixture import Mixture
from verify.models.law import x
from verify.models.tabulated import CdfQuadratureCache, QuadratureDistribution
from verify.models.transforms.negative_logarithm import NegativeLog
from verify.models.transforms.reflection import Reflection

_MAX_TERMS = 16


@np.errstate(all="ignore")
def build_log_density_curve(distribution: Distribution, logarithm: bool = False) -> LogDensityCurve:
    """Return the normalised curve of X, or of log X if `logarithm`."""
    if isinstance(distribution, TransformedDistribution) and not logarithm:
        if isinstance(distribution.transform, Reflection):
            return build_log_density_curve(distribution.base).scale(sympy.S.NegativeOne)
        if isinstance(distribution.transform, NegativeLog):
            return build_log_density_curve(distribution.base, logarithm=True).scale(sympy.S.NegativeOne)
    variable = distribution.apply_negative_log().reflect() if logarithm else distribution
    breakpoints = (variable.support[0], *variable.kinks, variable.support[1])
    if isinstance(distribution, Mixture):
        terms = [
            (np.log(float(weight)), build_log_density_curve(term, logarithm))
            for weight, term in distribution.terms
        ]
        features = reduce(Features.__or__, (term.features for _, term in terms))
        return LogDensityCurve(
            lambda u: reduce(
                np.logaddexp, (log_weight + evaluate_log_density(term, u) for log_weight, term in terms)
            ),
            breakpoints,
            features,
        )
    if isinstance(distribution, Density):
        return _build_formula_curve(distribution, logarithm, breakpoints)
    quartiles = np.asarray(variable.double_functions.ppf(np.array([0.25, 0.5, 0.75])))
    features = Features.select([quartiles[1]], [np.diff(quartiles).max()])
    if not len(features.widths):
        raise make_double_range_error(quartiles[1])
    if not variable.law.pdf.has(Computed):
        values = dict(zip(variable.law.parameters, map(sympy.Rational, variable.values), strict=True))
        return LogDensityCurve(
            _compile_logarithm(substituted(variable.law.pdf, values)), breakpoints, features
        )

    pdf = variable.ball_functions.pdf
    log_error = 0.0
    if isinstance(distribution, QuadratureDistribution):
        features |= _extract_features(distribution.quadrature, logarithm)
        with arb_precision(64):
            log_error = float(pdf(arb(quartiles[1])).log().rad()) / 4
    return LogDensityCurve(build_log_function(pdf), breakpoints, features, log_error=log_error).interpolate()


def evaluate_log_density(curve: LogDensityCurve, points: FloatArray) -> FloatArray:
    """Return `curve.log` at `points`, and -inf outside the support."""
    values = np.full(points.shape, -np.inf)
    inside = (curve.double_breakpoints[0] <= points) & (points <= curve.double_breakpoints[-1])
    values[inside] = curve.log(points[inside])
    return values


def _build_formula_curve(
    distribution: Density, logarithm: bool, breakpoints: tuple[sympy.Expr, ...]
) -> LogDensityCurve:
    with arb_precision(96):
        log_total = float(distribution.quadrature.get_integral()[1].total.log())
    formula = sympy.Mul(substituted(distribution.expression, {x: sympy.exp(x)}), sympy.exp(x), evaluate=False)
    log = _compile_logarithm(formula if logarithm else distribution.expression)
    features = _extract_features(distribution.quadrature, logarithm)
    # A term with negligible mass has no quadrature panels, but can dominate a far tail of a derived law.
    terms = _expand_terms(distribution.expression)
    for term in terms if len(terms) > 1 else ():
        with suppress(InputError):  # a negative or non-integrable term is no component on its own
            component = density(term, *distribution.support)
            assert isinstance(component, Density)
            features |= _extract_features(component.quadrature, logarithm)
    return LogDensityCurve(lambda points: log(points) - log_total, breakpoints, features)


def _expand_terms(formula: sympy.Expr) -> list[sympy.Expr]:
    """Return the summands of `formula`, with products distributed unless that gives over `_MAX_TERMS`."""
    if formula.is_Add:
        return [term for summand in formula.args for term in _expand_terms(summand)]
    if formula.is_Mul:
        factors = [_expand_terms(factor) for factor in formula.args]
        if 1 < prod(map(len, factors)) <= _MAX_TERMS:
            return [sympy.Mul(*choice, evaluate=False) for choice in product(*factors)]
    return [formula]


def _extract_features(quadrature: CdfQuadratureCache, logarithm: bool) -> Features:
    """Return a feature for each panel of `quadrature`, since panels are as narrow as the features."""
    with arb_precision(64):
        panels = quadrature.get_integral()[1].bulk_panels
    panels = [panel for panel in panels if not panel.is_featureless] or panels
    left, right = np.array([(float(panel.left), float(panel.right)) for panel in panels]).T
    centres, widths = (left + right) / 2, (right - left) / 2
    return (
        Features.select(np.log(centres), widths / centres) if logarithm else Features.select(centres, widths)
    )


def _compile_logarithm(formula: sympy.Expr) -> LogFunction:
    """Compile log |`formula`|, factor by factor so that neither a product nor an exponential underflows."""
    evaluate = DOUBLES.compile(formula.args[0] if isinstance(formula, sympy.exp) else formula, (x,))
    if isinstance(formula, sympy.exp):
        return lambda u: evaluate(u) + np.zeros_like(u)
    terms = [_compile_logarithm(term) for term in formula.args] if formula.is_Add or formula.is_Mul else []
    if formula.is_Mul:
        return lambda u: reduce(np.add, (term(u) for term in terms))
    if formula.is_Pow and formula.exp != 0:
        base = _compile_logarithm(formula.base)
        exponent = DOUBLES.compile(formula.exp, (x,))
        return lambda u: exponent(u) * base(u)
    if isinstance(formula, IfElse):
        condition = DOUBLES.compile(formula.args[0], (x,))
        then, otherwise = map(_compile_logarithm, formula.args[1:])
        return lambda u: np.where(condition(u), then(u), otherwise(u))

    def compute_log(u: FloatArray) -> FloatArray:
        values = np.log(np.abs(evaluate(u))) + np.zeros_like(u)
        if terms and (is_extreme := ~(np.abs(values) < 700)).any():
            # One term dominates, or all are positive; if instead they cancel, the terms are not extreme.
            combined = reduce(np.logaddexp, (term(u[is_extreme]) for term in terms))
            values[is_extreme] = np.where(np.abs(combined) > 600, combined, values[is_extreme])
        return values

    return compute_log
