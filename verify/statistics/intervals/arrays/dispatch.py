"""Choose the method for each element: interpolation, else SciPy's functions, else ball arithmetic."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from verify.errors import InputError
from verify.mathematics.arithmetic.doubles import round_to_double
from verify.mathematics.numbers import (
    Doubles,
    FloatArray,
    NumberLike,
    convert_to_doubles,
    parse_positive,
    parse_probability,
    parse_rational,
)
from verify.models.families import Family
from verify.statistics.credible_sets.hpd import enclose_mode
from verify.statistics.intervals.arrays.direct import MIN_MAGNITUDE, DirectEvaluator
from verify.statistics.intervals.arrays.fallback import compute_certified_doubles
from verify.statistics.intervals.arrays.interpolation import PiecewisePolynomial
from verify.statistics.intervals.arrays.truncated import HpdEvaluator, TruncatedEvaluator
from verify.statistics.intervals.spending import SpendingFunction, parse_spending

type NumbersLike = NumberLike | Sequence[NumbersLike] | ArrayLike
type Endpoints = tuple[FloatArray, FloatArray]
type ChunkFunction = Callable[[Doubles, FloatArray, Doubles], Endpoints]  # of alpha, a1 and a2

_CHUNK_SIZE = 1 << 14  # elements; keeps temporaries in the CPU cache and bounds memory use


def compute_double_endpoints(
    family: Family,
    spending: SpendingFunction,
    alpha: NumbersLike,
    a1: NumbersLike,
    a2: NumbersLike,
    tau_max: Fraction | None = None,
) -> Endpoints | tuple[float, float]:
    """Compute l and u, each with an error below 1e-12 * u. The arguments broadcast."""
    with np.errstate(all="ignore"):
        arguments = alpha, a1, a2
        if all(map(_is_scalar, arguments)) and not all(map(_is_machine_number, arguments)):
            # A string or a fraction may be outside the range of doubles.
            return compute_certified_doubles(family.pivot, spending, *arguments, tau_max)
        alphas, estimates, scales = _validate_arrays(alpha, a1, a2)
        try:
            shape = np.broadcast(alphas, estimates, scales).shape
        except ValueError:
            shapes = ", ".join(str(array.shape) for array in (estimates, scales, alphas))
            raise InputError(
                f"a1, a2 and alpha have shapes {shapes}, which do not broadcast together."
            ) from None
        if estimates.shape != shape:
            estimates = np.broadcast_to(estimates, shape)
        lower, upper = _compute_flat_endpoints(
            _get_evaluator(family, spending, tau_max),
            _flatten_array(alphas, shape),
            estimates.ravel(),
            _flatten_array(scales, shape),
        )
    return (lower.reshape(shape), upper.reshape(shape)) if shape else (float(lower[0]), float(upper[0]))


def _flatten_array(array: FloatArray, shape: tuple[int, ...]) -> Doubles:
    """Broadcast `array` to `shape` and flatten it, or return its only element as a scalar."""
    return array.reshape(())[()] if array.size == 1 else np.broadcast_to(array, shape).ravel()


def _is_scalar(value: object) -> bool:
    return not isinstance(value, np.ndarray) and (np.isscalar(value) or hasattr(value, "as_integer_ratio"))


def _is_machine_number(value: object) -> bool:
    return isinstance(value, float | int | np.number)


def _validate_arrays(*arguments: NumbersLike) -> list[FloatArray]:
    """Convert alpha, a1 and a2 to doubles. The error for an invalid element names its index."""
    arrays = []
    for value, name, parse, low, high in zip(
        arguments,
        ("alpha", "a1", "a2"),
        (parse_probability, parse_rational, parse_positive),
        (0, -np.inf, 0),
        (1, np.inf, np.inf),
        strict=True,
    ):
        array = convert_to_doubles(value, name, parse)
        minimum, maximum = (
            (array.item(),) * 2 if array.size == 1 else (array.min(initial=high), array.max(initial=low))
        )
        if array.size and not (low < minimum and maximum < high):
            index = np.argwhere(~((low < array) & (array < high)))[0].tolist()
            parse(array[tuple(index)], f"{name}{index or ''}")
        arrays.append(array)
    return arrays


@lru_cache(maxsize=256)
def _get_evaluator(family: Family, spending: SpendingFunction, tau_max: Fraction | None) -> DirectEvaluator:
    with np.errstate(all="ignore"):
        if spending.formula is None:
            enclose_mode(family.pivot)  # raises unless the pivot is unimodal
            if family.pivot.centre is None or family.pivot.law.ppf is None:
                return HpdEvaluator(family, spending, tau_max)
            spending = parse_spending("equal-tails")  # the HPD interval of a symmetric unimodal pivot
        if tau_max is None:
            return DirectEvaluator(family, spending)
        return TruncatedEvaluator(family, spending, tau_max)


def _compute_flat_endpoints(
    evaluator: DirectEvaluator, alpha: Doubles, a1: FloatArray, a2: Doubles
) -> Endpoints:
    # With two bounds, the ends are a function of t alone only if a2 is fixed.
    is_function_of_t = not alpha.ndim and (evaluator.tau_max is None or (not a2.ndim and a2 == 1))
    if a1.size >= evaluator.min_interpolation_size and is_function_of_t and evaluator.spending.is_named:
        return _build_interpolated_function(evaluator, alpha)(a1, a2)
    return _map_chunks(partial(_evaluate_directly, evaluator), alpha, a1, a2)


def build_endpoint_function(
    family: Family, spending: SpendingFunction, alpha: Fraction, tau_max: Fraction | None = None
) -> Callable[[FloatArray], Endpoints]:
    """Return (l, u) as a function of t at a2 = 1. For an expensive family, calls share one interpolant."""
    evaluator = _get_evaluator(family, spending, tau_max)
    if spending.is_named and evaluator.is_expensive and float(alpha) > 1e-300:
        return partial(_build_interpolated_function(evaluator, np.float64(alpha)), a2=np.float64(1))
    return lambda t: cast(Endpoints, compute_double_endpoints(family, spending, alpha, t, 1.0, tau_max))


def _build_interpolated_function(evaluator: DirectEvaluator, alpha: Doubles) -> Callable[..., Endpoints]:
    pivot = evaluator.functions
    evaluate = partial(_evaluate_directly, evaluator)
    tau_max = np.inf if evaluator.tau_max is None else round_to_double(*evaluator.tau_max.as_integer_ratio())
    with np.errstate(all="ignore"):
        y0 = evaluator.locate_kink(alpha)
        unit = (pivot.isf(np.float64(0.25)) - pivot.ppf(np.float64(0.25))) / 2
    interpolant = PiecewisePolynomial(
        lambda t: _map_chunks(evaluate, alpha, t, np.float64(1)),
        np.float64(y0),
        np.float64(unit),
        (-pivot.support_bounds[1], tau_max - pivot.support_bounds[0]),
    )

    def interpolate_chunk(alpha: Doubles, a1: FloatArray, a2: Doubles) -> Endpoints:
        lower, upper = (a2 * end for end in interpolant(a1 / a2))
        if evaluator.tau_max is not None:
            np.minimum(upper, tau_max, out=upper)
        missing = np.flatnonzero(np.isnan(upper) | (a2 <= MIN_MAGNITUDE))
        if missing.size:
            lower[missing], upper[missing] = evaluate(alpha, a1[missing], _select_elements(a2, missing))
        return lower, upper

    def compute_endpoints(a1: FloatArray, a2: Doubles) -> Endpoints:
        with np.errstate(all="ignore"):
            interpolant.refine_panels(a1 / a2)
            return _map_chunks(interpolate_chunk, alpha, a1, a2)

    return compute_endpoints


def _evaluate_directly(evaluator: DirectEvaluator, alpha: Doubles, a1: FloatArray, a2: Doubles) -> Endpoints:
    lower, upper, accurate = evaluator.compute_endpoints(alpha, a1, a2)
    if not accurate.all():
        for i in np.flatnonzero(~accurate):
            lower[i], upper[i] = compute_certified_doubles(
                evaluator.pivot,
                evaluator.spending,
                _select_elements(alpha, i),
                a1[i],
                _select_elements(a2, i),
                evaluator.tau_max,
            )
    return lower, upper


def _map_chunks(function: ChunkFunction, alpha: Doubles, a1: FloatArray, a2: Doubles) -> Endpoints:
    if 0 < a1.size <= _CHUNK_SIZE:
        return function(alpha, a1, a2)
    lower, upper = np.empty(a1.size), np.empty(a1.size)
    for start in range(0, a1.size, _CHUNK_SIZE):
        part = slice(start, start + _CHUNK_SIZE)
        lower[part], upper[part] = function(
            _select_elements(alpha, part), a1[part], _select_elements(a2, part)
        )
    return lower, upper


def _select_elements(value: Doubles, index: slice | np.intp | NDArray[np.intp]) -> Doubles:
    return value[index] if isinstance(value, np.ndarray) else value
