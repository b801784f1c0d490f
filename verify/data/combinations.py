"""Examples D, E and F: a linear combination of locations, or a product of powers of scales.

Each parameter has its own sample, which may be a single number.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Unpack, cast

import sympy
from flint import fmpq
from sympy import Rational

from verify.data.docstrings import add_common_sections
from verify.data.linear import compute_dot_product, make_column, parse_scale_matrix, validate_coefficients
from verify.data.moments import LazySample, parse_lazy_samples, validate_nonzero_spread
from verify.data.observations import MatrixLike, SampleLike, convert_to_list, parse_vector, to_fmpq
from verify.data.reduction import (
    DataInterval,
    IntervalOptions,
    LogLink,
    Reduction,
    ValidatedRequest,
    make_logarithm,
    make_square_root,
    to_expression,
)
from verify.data.samples import (
    NormalTerm,
    get_gamma_parameters,
    reduce_location,
    reduce_normal_terms,
    reduce_scale,
)
from verify.errors import InputError
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import NumberLike, parse_positive
from verify.mathematics.precision import arb_precision
from verify.models import catalog, families
from verify.models.derived.combinations import build_combination
from verify.models.distribution import Distribution, parse_shape
from verify.models.distributions.f import f
from verify.models.distributions.gamma import gamma
from verify.models.distributions.laplace import laplace
from verify.models.distributions.normal import normal
from verify.models.distributions.student_t import student_t

type NoiseLike = catalog.DistributionLike | Sequence[catalog.DistributionLike]


@add_common_sections
def location_combination(
    samples: MatrixLike,
    coefficients: SampleLike,
    noise: NoiseLike = "normal",
    *,
    sigma: SampleLike = 1,
    scale_matrix: MatrixLike | None = None,
    df: NumberLike | None = None,
    **options: Unpack[IntervalOptions],
) -> DataInterval:
    """Compute a credible interval for sum(a_i * theta_i), where sample i is theta_i + sigma_i * noise_i.

    Parameters
    ----------
    samples : sequence of array_like
        One sample, or one number, for each parameter theta_i.
    coefficients : array_like
        The a_i, not all 0.
    noise : Distribution, str, or a list of them
        The distribution of the noise: one for all samples, or one for each. The default is "normal".
    sigma : number or array_like, default 1
        The known scale of the noise: one for all samples, or one for each.
    scale_matrix : array_like, optional
        In place of `noise` and `sigma`: the scale matrix of single, jointly normal estimates.
    df : number, optional
        With `scale_matrix`: the estimates are jointly Student with these degrees of freedom.

    Examples
    --------
    >>> location_combination([3, 1], [1, -1], at_least=0, alpha=0.1, digits=6)
    Interval(lower=0.0629701, upper=3.93703)
    """
    request = ValidatedRequest(options)
    groups = parse_lazy_samples(samples)
    weights = validate_coefficients(parse_vector(coefficients, "coefficients", len(groups)))
    distributions = _parse_noises(noise, len(groups))
    sigmas = [parse_positive(value, "sigma") for value in _broadcast_argument(sigma, "sigma", len(groups))]
    if scale_matrix is None:
        if df is not None:
            raise InputError("df goes with scale_matrix; for independent Student noise, write student_t(df).")
        return request.compute_staged_interval(
            partial(_reduce_locations, groups, weights, distributions, sigmas)
        )
    if any(distribution != normal() for distribution in distributions) or set(sigmas) != {1}:
        raise InputError("scale_matrix and df describe the noise in full, so leave out noise and sigma.")
    a = make_column(weights)
    estimates = make_column(_get_single_values(groups, "With a scale matrix"))
    multiplier = make_square_root(compute_dot_product(a, parse_scale_matrix(scale_matrix, len(groups)) * a))
    family = families.location(normal() if df is None else student_t(df))
    return request.compute_interval(
        Reduction(family, Rational(compute_dot_product(a, estimates)), multiplier)
    )


@add_common_sections
def common_scale_combination(
    samples: MatrixLike,
    coefficients: SampleLike,
    noise: NoiseLike = "normal",
    *,
    scale_estimate: NumberLike | None = None,
    df: NumberLike | None = None,
    scale_noise: catalog.DistributionLike | None = None,
    **options: Unpack[IntervalOptions],
) -> DataInterval:
    """Compute a credible interval for sum(a_i * theta_i), where sample i is theta_i + sigma * noise_i.

    sigma is unknown. Normal samples estimate it by their pooled variance. Otherwise each sample is one
    number, and `scale_estimate` is required, with one of `df` and `scale_noise`.

    Parameters
    ----------
    samples : sequence of array_like
        One sample, or one number, for each parameter theta_i.
    coefficients : array_like
        The a_i, not all 0.
    noise : Distribution, str, or a list of them
        The distribution of the noise: one for all samples, or one for each. The default is "normal".
    scale_estimate : number, optional
        An independent observation of sigma * W.
    df : number, optional
        States that df * W^2 is chi-squared with `df` degrees of freedom.
    scale_noise : Distribution or str, optional
        The distribution of W.

    Examples
    --------
    >>> common_scale_combination([[3, 4, 6], [1, 2]], [1, -1], at_least=0, alpha=0.1, digits=6)
    Interval(lower=0.482492, upper=5.18417)
    """
    request = ValidatedRequest(options)
    groups = parse_lazy_samples(samples)
    weights = validate_coefficients(parse_vector(coefficients, "coefficients", len(groups)))
    distributions = _parse_noises(noise, len(groups))
    all_normal = all(distribution == normal() for distribution in distributions)
    if scale_estimate is None and df is None and scale_noise is None and all_normal:
        return request.compute_staged_interval(partial(_reduce_pooled, groups, weights))
    if scale_estimate is None or (df is None) == (scale_noise is None):
        raise InputError(
            "Give scale_estimate with one of df and scale_noise, or normal samples with none of them."
        )
    values = _get_single_values(groups, "With a scale estimate")
    variance = parse_positive(scale_estimate, "scale_estimate") ** 2
    estimate = Rational(sum(a * value for a, value in zip(weights, values, strict=True)))
    if all_normal and scale_noise is None:
        assert df is not None
        factor = sum(a * a for a in weights)
        return request.compute_interval(
            Reduction(families.student(df), estimate, make_square_root(variance * factor))
        )
    # The noise is not centred, since its shift is a multiple of the unknown sigma.
    unit = max(map(abs, weights))
    terms = [
        (Rational(a / unit), families.location(distribution))
        for a, distribution in zip(weights, distributions, strict=True)
        if a
    ]
    if scale_noise is None:
        assert df is not None
        half_df = parse_shape(df, "df") / 2
        divisor = sympy.S.Half, families.scale(gamma(half_df, half_df))
    else:
        divisor = sympy.S.One, catalog.scale(scale_noise)
    family = families.location(build_combination(terms, divisor))
    return request.compute_interval(Reduction(family, estimate, make_square_root(variance * unit**2)))


@add_common_sections
def scale_product(
    samples: MatrixLike, powers: SampleLike, noise: NoiseLike, **options: Unpack[IntervalOptions]
) -> DataInterval:
    """Compute a credible interval for prod(theta_i ** a_i), where sample i is theta_i * noise_i.

    Parameters
    ----------
    samples : sequence of array_like
        One sample, or one number, for each parameter theta_i.
    powers : array_like
        The a_i, not all 0: (-1, 1) gives theta_2 / theta_1.
    noise : Distribution, str, or a list of them
        The distribution of the noise: one for all samples, or one for each.

    Examples
    --------
    >>> scale_product([[1.2, 0.4], [4, 7]], [-1, 1], "exponential", at_least=1, alpha=0.1, digits=6)
    Interval(lower=1.32541, upper=35.6611)
    """
    request = ValidatedRequest(options, LogLink())
    groups = [group.values for group in parse_lazy_samples(samples)]
    rows = zip(
        groups,
        _parse_noises(noise, len(groups)),
        validate_coefficients(parse_vector(powers, "powers", len(groups))),
        strict=True,
    )
    parts = [
        reduce_scale(group, distribution, index).multiply_by(a)
        for index, (group, distribution, a) in enumerate(rows)
        if a
    ]
    return request.compute_interval(_sum_reductions(parts))


def _reduce_locations(
    groups: list[LazySample],
    weights: list[Fraction],
    distributions: list[Distribution],
    sigmas: list[Fraction],
    *,
    exact: bool,
) -> Reduction:
    """Reduce a combination of locations, with all normal terms merged into one."""
    parts = []
    normal_terms = []
    for index, (group, a, distribution, sigma) in enumerate(
        zip(groups, weights, distributions, sigmas, strict=True)
    ):
        if a and distribution.catalog_name == "normal":
            normal_terms.append(NormalTerm(group, a, distribution, sigma))
        elif a:
            parts.append(reduce_location(group.values, distribution, sigma, index).multiply_by(a))
        else:
            group.compute_moments(exact=exact)  # an unused sample is validated too
    if normal_terms:
        parts.append(reduce_normal_terms(normal_terms, exact=exact or bool(parts)))
    return _sum_reductions(parts)


def _reduce_pooled(groups: list[LazySample], weights: list[Fraction], *, exact: bool) -> Reduction:
    """Reduce a combination of the means of normal samples with one unknown variance."""
    sizes, means, squares = zip(*(group.compute_moments(exact=exact) for group in groups), strict=True)
    df = sum(sizes) - len(groups)
    variance = validate_nonzero_spread(sum(squares, fmpq()), "No sample has two different observations") / df
    estimate = sum((to_fmpq(a) * mean for a, mean in zip(weights, means, strict=True)), fmpq())
    factor = to_fmpq(sum((a * a / size for a, size in zip(weights, sizes, strict=True)), Fraction(0)))
    return Reduction(families.student(df), to_expression(estimate), make_square_root(variance * factor))


def _sum_reductions(parts: list[Reduction]) -> Reduction:
    """Reduce a sum of independent parameters, merging each pair whose sum has a closed form."""
    merged: list[Reduction] = []
    for part in parts:
        for index, other in enumerate(merged):
            if total := _sum_in_closed_form(other, part):
                merged[index] = total
                break
        else:
            merged.append(part)
    if len(merged) == 1:
        return merged[0]
    with arb_precision(64):
        unit = sympy.S(2) ** max(int(float(abs(to_arb(part.multiplier)).log_base(2))) for part in merged)
    distribution = build_combination([(part.multiplier / unit, part.family) for part in merged])
    return Reduction(families.location(distribution), sympy.Add(*(part.estimate for part in merged)), unit)


def _sum_in_closed_form(first: Reduction, second: Reduction) -> Reduction | None:
    estimate = first.estimate + second.estimate
    first_noise, second_noise = first.family.base, second.family.base
    assert first_noise is not None and second_noise is not None
    if first.family.kind != second.family.kind:
        return None
    if first_noise.catalog_name == second_noise.catalog_name == "cauchy":
        return Reduction(first.family, estimate, abs(first.multiplier) + abs(second.multiplier))
    if not (left := get_gamma_parameters(first_noise)) or not (right := get_gamma_parameters(second_noise)):
        return None
    if first.family.kind == "scale":
        if first.multiplier != -second.multiplier:
            return None
        if first.multiplier.is_negative:  # equivalent, but the F family then matches the requested ratio
            return _sum_in_closed_form(second, first)
        means = make_logarithm(left[0] / left[1] * right[1] / right[0])  # F is a ratio of gammas of mean 1
        return Reduction(
            families.scale(f(2 * left[0], 2 * right[0])),
            estimate - first.multiplier * means,
            first.multiplier,
        )
    step, other_step = first.multiplier / Rational(left[1]), second.multiplier / Rational(right[1])
    if step == other_step:
        return Reduction(families.location(gamma(left[0] + right[0])), estimate, step)
    if step == -other_step and left[0] == right[0] == 1:
        return Reduction(families.location(laplace()), estimate, step)
    return None


def _broadcast_argument(raw: object, name: str, count: int) -> list[object]:
    items = convert_to_list(raw, name)
    if len(items) not in (1, count):
        raise InputError(
            f"{name} must be one for all, or one for each of the {count} samples, but has {len(items)}."
        )
    return items * (count // len(items))


def _parse_noises(noise: NoiseLike, count: int) -> list[Distribution]:
    return [
        catalog.distribution(cast(catalog.DistributionLike, item))
        for item in _broadcast_argument(noise, "noise", count)
    ]


def _get_single_values(groups: list[LazySample], condition: str) -> list[Fraction]:
    if any(group.size > 1 for group in groups):
        raise InputError(f"{condition}, each sample must be a single number.")
    return [group.values[0] for group in groups]
