"""Highest posterior density sets."""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import exp, isnan, log, nan

import numpy as np
import sympy
from flint import arb

from verify import formulas
from verify.errors import InputError, UndecidedError, make_empty_posterior_error
from verify.mathematics.arithmetic.balls import BALLS, ZERO, ExactReal, to_arb
from verify.mathematics.precision import compute_to_digits
from verify.mathematics.roots.secant import estimate_root_by_secant
from verify.models.distribution import Distribution
from verify.models.tabulated import uses_quadrature
from verify.models.transforms.truncation import TruncatedDistribution
from verify.statistics.credible_sets.components import get_quadrature_samples, has_known_shape
from verify.statistics.credible_sets.level_sets import LevelSet, enclose_level_set_by_mass, verify_level_set
from verify.statistics.credible_sets.monotone_partition import (
    MAX_CELLS,
    Boundary,
    DensityCell,
    MonotonePartition,
)

_MAX_SAMPLE_CELLS = 300  # for the mode search on a density of unknown shape
_MIN_PLATEAU_MASS = 1e-3  # a flat maximum with less mass may be a smooth one, flattened by rounding
_from_pivot = BALLS.compile(formulas.from_pivot, (formulas.a1, formulas.a2, formulas.z))


def enclose_hpd_set(truncated: TruncatedDistribution[Distribution], alpha: Fraction) -> LevelSet:
    """Return the HPD set with mass 1 - `alpha`. Call it through `compute_to_digits`."""
    partition = MonotonePartition(truncated)
    trends = [cell.trend for cell in partition.cells]
    result = None
    if trends in ([1], [-1], [1, -1]) and partition.is_rigorous and not _has_jump(*partition.cells):
        result = _find_one_sided_set(partition, alpha) or _find_two_sided_set(partition, alpha)
    return result or enclose_level_set_by_mass(partition, alpha)


def _has_jump(*cells: DensityCell) -> bool:
    return any(not before.right_density.overlaps(after.left_density) for before, after in pairwise(cells))


def _find_one_sided_set(partition: MonotonePartition, alpha: Fraction) -> LevelSet | None:
    """For a unimodal density, return the interval from a bound if the density is lower at its other end."""
    truncated = partition.truncated
    cells = partition.cells
    for trend, density, bound in (
        (-1, cells[0].left_density, truncated.exact_lower),
        (1, cells[-1].right_density, truncated.exact_upper),
    ):
        is_monotone = cells[0].trend == cells[-1].trend == trend
        if is_monotone or density > 0:
            below = 1 - alpha if trend < 0 else alpha
            endpoint = truncated.invert_tails(to_arb(below), to_arb(1 - below))
            level = truncated.functions.pdf(endpoint)
            if (
                is_monotone
                or level < density
                or (level.overlaps(density) and _is_symmetric_about_centre(truncated, bound, alpha))
            ):
                return LevelSet(
                    [truncated.lower, endpoint] if trend < 0 else [endpoint, truncated.upper], level
                )
    return None


def _is_symmetric_about_centre(
    truncated: TruncatedDistribution[Distribution], bound: ExactReal, alpha: Fraction
) -> bool:
    """Return whether the interval from `bound` to its reflection has exactly the mass 1 - `alpha`."""
    if truncated.distribution.centre is None:
        return False
    left, right = sorted((bound, 2 * truncated.distribution.centre - bound))
    return truncated.has_exact_mass(left, right, 1 - alpha)


def _find_two_sided_set(partition: MonotonePartition, alpha: Fraction) -> LevelSet | None:
    """Estimate in doubles the log odds with which `alpha` divides between the tails, then verify."""
    truncated = partition.truncated
    functions = truncated.distribution.double_functions
    if not (functions.has_formula("ppf") and functions.has_formula("isf") and len(partition.cells) == 2):
        return None
    pdf, ppf, isf = map(functions.bind_formula, ("pdf", "ppf", "isf"))
    below, above = map(float, truncated.excluded_masses)
    tail_mass = float(to_arb(alpha) * truncated.total_mass)
    lower = upper = level = nan

    def compute_log_density_ratio(log_odds: float) -> float:
        nonlocal lower, upper, level  # the last evaluation is the estimate
        log_odds = min(max(log_odds, -700), 700)
        left = ppf(np.float64(below + tail_mass / (1 + exp(-log_odds))))
        right = isf(np.float64(above + tail_mass / (1 + exp(log_odds))))
        density = pdf(right)
        lower, upper, level = float(left), float(right), float(density)
        ratio = float(pdf(left) / density)
        return log(ratio) if 0 < ratio < np.inf else nan

    with np.errstate(all="ignore"):
        initial = compute_log_density_ratio(0.0)
        root = estimate_root_by_secant(
            compute_log_density_ratio, 0.0, initial, -initial, value_tolerance=1e-13, max_iterations=19
        )
    if isnan(root):
        return None
    boundaries = [Boundary(None, cell) for cell in partition.cells]
    return verify_level_set(partition, boundaries, [arb(lower), arb(upper)], arb(level), alpha, 30)


def truncate_pivot(
    pivot: Distribution, a1: ExactReal, a2: ExactReal, tau_max: ExactReal | None
) -> TruncatedDistribution[Distribution]:
    """Return the posterior of Z given that 0 <= `a1` + `a2` Z <= `tau_max`."""
    upper = None if tau_max is None else convert_to_pivot(tau_max, a1, a2)
    try:
        return TruncatedDistribution(pivot, convert_to_pivot(Fraction(0), a1, a2), upper)
    except InputError:
        if tau_max is None:
            raise make_empty_posterior_error() from None
        raise InputError(
            "These data leave no posterior mass between the two bounds, as the model cannot produce them "
            "there; check the data and the bounds."
        ) from None


def convert_to_pivot(tau: ExactReal, a1: ExactReal, a2: ExactReal) -> ExactReal:
    """Return (`tau` - `a1`) / `a2` exactly."""
    if isinstance(tau, Fraction) and isinstance(a1, Fraction) and isinstance(a2, Fraction):
        return (tau - a1) / a2
    return (sympy.S(tau) - sympy.S(a1)) / sympy.S(a2)


def enclose_hpd_endpoints(
    pivot: Distribution, alpha: Fraction, a1: ExactReal, a2: ExactReal, tau_max: ExactReal | None = None
) -> tuple[arb, arb]:
    """Enclose the HPD interval of tau = `a1` + `a2` Z given 0 <= tau <= `tau_max`, if that is not None.

    Call it through `compute_to_digits`.
    """
    enclose_mode(pivot)
    truncated = truncate_pivot(pivot, a1, a2, tau_max)
    endpoints, _, unique = enclose_hpd_set(truncated, alpha)
    if len(endpoints) > 2 or not unique:
        raise _make_not_unimodal_error(pivot)
    lower, upper = (_from_pivot(to_arb(a1), to_arb(a2), endpoint) for endpoint in endpoints)
    if endpoints[0] is truncated.lower and truncated.exact_lower == convert_to_pivot(Fraction(0), a1, a2):
        lower = ZERO
    is_on_bound = tau_max is not None and truncated.exact_upper == convert_to_pivot(tau_max, a1, a2)
    return lower, to_arb(tau_max) if is_on_bound and endpoints[1] is truncated.upper else upper


def is_exact_hpd_endpoint(
    truncated: TruncatedDistribution[Distribution], alpha: Fraction, point: sympy.Expr, *, upper: bool
) -> bool:
    """Return whether `point` is symbolically the lower endpoint of the HPD interval, or the `upper`.

    The other endpoint must be a bound of `truncated`, or the reflection of `point` about the centre.
    """
    lower_endpoint, upper_endpoint = enclose_hpd_set(truncated, alpha).endpoints
    centre = truncated.distribution.centre
    if lower_endpoint is truncated.lower:
        if upper:
            return truncated.has_exact_mass(truncated.exact_lower, point, 1 - alpha)
        return point == truncated.exact_lower
    if upper_endpoint is truncated.upper:
        if upper:
            return point == truncated.exact_upper
        return truncated.has_exact_mass(point, truncated.exact_upper, 1 - alpha)
    if centre is None:
        return False
    reflection = 2 * centre - point
    return truncated.has_exact_mass(*((reflection, point) if upper else (point, reflection)), 1 - alpha)


@lru_cache(maxsize=64)
def enclose_mode(pivot: Distribution) -> arb:
    """Return an enclosure of the mode of a unimodal `pivot`.

    At any working precision it has about 25 digits, or fewer if the peak is very flat. If `pivot` needs
    quadrature, it is only a rough estimate.
    """
    has_closed_form = pivot.certified and not uses_quadrature(pivot)
    if has_closed_form and not has_known_shape(pivot):
        raise UndecidedError(f"It is not known whether {pivot} is unimodal; use another spending function.")
    peaks = []

    def enclose_peak() -> list[arb]:
        peaks.append(_find_peak(MonotonePartition(TruncatedDistribution(pivot, None, None))))
        return []

    digits = 30 if has_closed_form else 8  # quadrature is far cheaper in doubles
    compute_to_digits(enclose_peak, digits, spare_bits=2000)
    return peaks[0]


def _find_peak(partition: MonotonePartition) -> arb:
    pivot = partition.truncated.distribution
    partition.subdivide(lambda _: False, MAX_CELLS if partition.is_rigorous else _MAX_SAMPLE_CELLS)
    cells = partition.cells
    densities = [*(cell.left_density, cell.right_density) for cell in cells]
    samples = map(partition.truncated.functions.pdf, get_quadrature_samples(pivot))
    if _has_local_minimum(densities) or _has_local_minimum(samples):
        raise _make_not_unimodal_error(pivot)
    max_density = max(densities, key=arb.mid)
    if any(
        cell.is_flat_at(max_density)
        and partition.truncated.compute_mass(cell.left, cell.right) > _MIN_PLATEAU_MASS
        for cell in cells
    ):
        raise _make_not_unimodal_error(pivot)
    if not partition.is_rigorous:  # rounding hides trends near the maximum, so take every cell near it
        top_cells = [
            cell
            for cell in cells
            if not max(cell.left_density.mid(), cell.right_density.mid()) < max_density * (1 - 1e-6)
        ]
        endpoints = [
            endpoint for cell in top_cells for endpoint in (cell.left, cell.right) if endpoint.is_finite()
        ]
        return endpoints[0].union(endpoints[-1])
    # Cells of unknown trend remain around the peak. Such a cell elsewhere could contain a second peak.
    unknown_indices = [index for index, cell in enumerate(cells) if cell.trend is None]
    rise_end = next((index for index, cell in enumerate(cells) if cell.trend in (-1, None)), len(cells))
    fall_start = max([rise_end, *(index + 1 for index in unknown_indices)])
    knots = [cells[0].left, *(cell.right for cell in cells)]
    if any(cell.trend == 1 for cell in cells[fall_start:]):
        raise _make_not_unimodal_error(pivot)
    peak = knots[rise_end].union(knots[fall_start])
    if not peak.is_finite() or (
        unknown_indices and not partition.truncated.functions.pdf(peak) > max_density * 0.9
    ):
        raise UndecidedError(f"It could not be decided whether {pivot} is unimodal.")
    return peak


def _has_local_minimum(densities: Iterable[arb]) -> bool:
    """Return whether `densities` certainly decrease and later increase."""
    has_decreased = False
    for before, after in pairwise(densities):
        has_decreased = has_decreased or after < before
        if has_decreased and after > before:
            return True
    return False


def _make_not_unimodal_error(pivot: Distribution) -> InputError:
    return InputError(
        f"The spending function hpd needs a pivot with a single peak, but {pivot} is flat or has several; "
        "use another spending function, or `verify posterior` for an HPD set in pieces."
    )
