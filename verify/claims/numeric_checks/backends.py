"""The two numeric backends for sampling, each with G and Ginv bound to one family and memoized."""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial

import mpmath
import sympy
from flint import arb, ctx

from verify.claims.kernel.boxes import evaluate_truth
from verify.claims.kernel.domains import IsInteger
from verify.claims.kernel.exact import build_ball_backend
from verify.mathematics.arithmetic.compiler import RELATIONS, NumericBackend
from verify.mathematics.arithmetic.multiprecision import MPMATH
from verify.mathematics.arithmetic.rounding import from_mpf, to_mpf
from verify.mathematics.nodes import G, Ginv
from verify.mathematics.precision import arb_precision, digits_to_bits
lazy from verify.models.families import Family
lazy from verify.models.tabulated import uses_quadrature

GUARD_DIGITS = 30  # the far tails lose about half of these
_MAX_CACHE_SIZE = 2000

type _MpmathFunction = Callable[[mpmath.mpf], mpmath.mpf]


def has_closed_form(family: Family) -> bool:
    """Return whether G is certified, and cheap at any precision and in the far tails."""
    return family.pivot.certified and not uses_quadrature(family.pivot)


def _memoize_by_key[Number](
    function: Callable[[Number], Number], get_key: Callable[[Number], Hashable]
) -> Callable[[Number], Number]:
    """Claims share their sample points, and so most of their quantiles. The key includes the precision."""
    cache: dict[Hashable, Number] = {}

    def call_cached(x: Number) -> Number:
        if (key := get_key(x)) not in cache:
            if len(cache) > _MAX_CACHE_SIZE:
                cache.clear()
            cache[key] = function(x)
        return cache[key]

    return call_cached


def _get_ball_key(x: arb) -> Hashable:
    x = arb(x)
    return (ctx.prec, x.mid().man_exp(), x.rad().man_exp()) if x.is_finite() else str(x)


@lru_cache(maxsize=32)
def get_cached_ball_backend(family: Family) -> NumericBackend:
    """Return the kernel's ball backend for `family`, with G and Ginv memoized."""
    backend = build_ball_backend(family)
    return backend.with_functions(
        {node: _memoize_by_key(backend.operations[node], _get_ball_key) for node in (G, Ginv)}
    )


def _get_mpmath_functions(family: Family) -> tuple[_MpmathFunction, ...]:
    """Return G and Ginv. The noncentral cdf comes from Arb: mpmath's quadrature is 200 times as slow."""
    if family.kind != "normal_quantile":
        return family.pivot.mpmath_functions.cdf, family.pivot.mpmath_functions.ppf

    def evaluate_midpoint(function: Callable[[arb], arb], x: mpmath.mpf) -> mpmath.mpf:
        with arb_precision(mpmath.mp.prec + digits_to_bits(GUARD_DIGITS)):
            return +to_mpf(function(from_mpf(x)))

    operations = get_cached_ball_backend(family).operations
    return tuple(partial(evaluate_midpoint, operations[node]) for node in (G, Ginv))


def _has_representable_tails(family: Family, x: arb) -> bool:
    pivot = family.pivot.ball_functions
    return all(tail.is_zero() or tail > arb((1, -(1 << 40))) for tail in (pivot.cdf(x), pivot.sf(x)))


def _check_magnitude(x: mpmath.mpf) -> mpmath.mpf:
    if mpmath.mag(x) > 64:  # mpmath would store the exponent of exp(x) in full
        raise OverflowError
    return x


def _extend_with_nan(function: _MpmathFunction) -> _MpmathFunction:
    """Return `function` memoized, with NaN as its value at a non-finite argument."""
    return _memoize_by_key(
        lambda x: function(_check_magnitude(x)) if mpmath.isfinite(x) else mpmath.nan,
        lambda x: (mpmath.mp.prec, x),
    )


@lru_cache(maxsize=32)
def get_tolerant_backend(family: Family, digits: int) -> NumericBackend:
    """Return an mpmath backend in which numbers that agree to `digits` digits compare equal."""
    cdf, ppf = _get_mpmath_functions(family)

    def compare_with_tolerance(test: Callable[[mpmath.mpf, int], bool], a: mpmath.mpf, b: mpmath.mpf) -> bool:
        difference = a - b
        if not difference or not mpmath.isfinite(difference):
            return test(difference, 0)
        magnitude = max(mpmath.mag(a), mpmath.mag(b)) if a and b else -digits_to_bits(GUARD_DIGITS // 3)
        is_negligible = mpmath.mag(difference) < magnitude - digits_to_bits(digits)
        return test(0 if is_negligible else difference, 0)

    def evaluate_cdf(x: mpmath.mpf) -> mpmath.mpf:
        if has_closed_form(family) and mpmath.mag(x) > 5:  # a tail may decay like exp(-exp(x))
            with arb_precision(128):
                if not evaluate_truth(partial(_has_representable_tails, family), [from_mpf(x)]):
                    raise OverflowError
        return cdf(x)

    return MPMATH.with_functions(
        {
            **{relation: partial(compare_with_tolerance, test) for relation, test in RELATIONS.items()},
            sympy.exp: lambda x: mpmath.exp(_check_magnitude(x)),
            sympy.Pow: lambda x, y: x ** _check_magnitude(y),
            G: _extend_with_nan(evaluate_cdf),
            Ginv: _extend_with_nan(ppf),
            IsInteger: mpmath.isint,
        }
    )
