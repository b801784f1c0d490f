"""Examples B, C and G: samples whose location and scale are both unknown."""

from fractions import Fraction
from functools import partial
from typing import Unpack

from flint import fmpq
from sympy import Rational

from verify.data.docstrings import add_common_sections
from verify.data.moments import LazySample, combine_statistics, parse_lazy_samples, validate_nonzero_spread
from verify.data.observations import MatrixLike, SampleLike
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
from verify.data.samples import choose_origin
from verify.errors import InputError
from verify.mathematics.numbers import NumberLike, parse_rational
from verify.models import catalog, families
from verify.models.derived.location_scale import build_location_scale_pivot
from verify.models.distributions.f import f
from verify.models.distributions.gamma import gamma

MAX_RANGE_RATIO = 10**12  # range / interquartile range, for a non-normal sample


@add_common_sections
def normal_mean(observations: SampleLike, **options: Unpack[IntervalOptions]) -> DataInterval:
    """Compute a credible interval for the mean of a normal sample with unknown variance.

    Parameters
    ----------
    observations : array_like
        At least 2 values, not all equal: numbers, or strings, which are exact.

    Examples
    --------
    >>> normal_mean([0.4, -0.3, 0.9, 0.2], at_least=0, alpha=0.1, digits=6)
    Interval(lower=0, upper=0.748510)
    """
    return ValidatedRequest(options).compute_staged_interval(
        partial(_reduce_normal, LazySample(observations, 2), Fraction(0))
    )


@add_common_sections
def normal_quantile(
    observations: SampleLike, eta: NumberLike, **options: Unpack[IntervalOptions]
) -> DataInterval:
    """Compute a credible interval for mu + eta * sigma from a normal sample, with both unknown.

    Parameters
    ----------
    observations : array_like
        At least 2 values, not all equal: numbers, or strings, which are exact.
    eta : number
        The multiple of sigma that is added to mu.

    Examples
    --------
    >>> normal_quantile([0.4, -0.3, 0.9, 0.2], 1.28, at_least=0, alpha=0.1, digits=6)
    Interval(lower=0.520145, upper=2.36255)
    """
    return ValidatedRequest(options).compute_staged_interval(
        partial(_reduce_normal, LazySample(observations, 2), parse_rational(eta, "eta"))
    )


@add_common_sections
def normal_variance(observations: SampleLike, **options: Unpack[IntervalOptions]) -> DataInterval:
    """Compute a credible interval for the variance of a normal sample with unknown mean.

    Parameters
    ----------
    observations : array_like
        At least 2 values, not all equal: numbers, or strings, which are exact.

    Examples
    --------
    >>> normal_variance([0.4, -0.3, 0.9, 0.2], at_least=0.1, alpha=0.1, digits=6)
    Interval(lower=0.108144, upper=1.53658)
    """
    request = ValidatedRequest(options, LogLink())
    return request.compute_staged_interval(partial(_reduce_variance, LazySample(observations, 2)))


@add_common_sections
def variance_ratio(groups: MatrixLike, **options: Unpack[IntervalOptions]) -> DataInterval:
    """Compute a credible interval for the ratio of the between-group to the within-group variance.

    The model is balanced one-way with normal random effects. Unlike in the other models, no bound is
    required: `at_least` defaults to 0.

    Parameters
    ----------
    groups : sequence of array_like
        At least 2 groups of equal size, at least 2.

    Examples
    --------
    >>> variance_ratio([[1, 2, 3], [4, 6, 5], [2, 4, 4]], alpha=0.1, digits=6)
    Interval(lower=0.126817, upper=29.0515)
    """
    if options.get("at_least") is None:
        options["at_least"] = 0
    if parse_rational(options["at_least"], "The bound at_least") < 0:
        raise InputError("A ratio of variances is at least 0, so at_least must be 0 or more.")
    rows = parse_lazy_samples(groups)
    size = rows[0].size
    for index, row in enumerate(rows):
        if row.size != size:
            raise InputError(
                f"The groups must be of one size, but group 1 has {size} observations and group {index + 1} "
                f"has {row.size}."
            )
    if len(rows) < 2 or size < 2:
        raise InputError("A variance ratio needs at least 2 groups, with at least 2 observations in each.")
    request = ValidatedRequest(options, LogLink(1, size))
    return request.compute_staged_interval(partial(_reduce_variance_ratio, rows))


@add_common_sections
def location_scale(
    observations: SampleLike,
    noise: catalog.DistributionLike,
    *,
    eta: NumberLike = 0,
    **options: Unpack[IntervalOptions],
) -> DataInterval:
    """Compute a credible interval for mu + eta * sigma, where each observation is mu + sigma * noise.

    Parameters
    ----------
    observations : array_like
        At least 2 values, not all equal: numbers, or strings, which are exact.
    noise : Distribution or str
        The distribution of the noise, such as "logistic".
    eta : number
        The multiple of sigma that is added to mu. The default, 0, gives the location.

    Examples
    --------
    >>> location_scale([1.2, 0.4, 2.9], "normal(0, 2)", at_least=0, alpha=0.1, digits=6)
    Interval(lower=0.00917147, upper=2.99083)
    """
    request = ValidatedRequest(options)
    sample = LazySample(observations, 2)
    distribution = catalog.distribution(noise)
    eta = parse_rational(eta, "eta")
    if distribution.catalog_name == "normal":
        mean, sd = distribution.values or (0, 1)
        return request.compute_staged_interval(partial(_reduce_normal, sample, (eta - mean) / sd))
    values = sample.values
    ordered = sorted(values)
    quarter = len(values) // 4
    origin = choose_origin(ordered, distribution)
    width = validate_nonzero_spread(ordered[-1] - ordered[0])
    unit = ordered[-1 - quarter] - ordered[quarter] or width
    if width > MAX_RANGE_RATIO * unit:
        raise InputError(
            f"The sample spans more than the limit of {MAX_RANGE_RATIO:.0e} interquartile ranges; "
            "check its outliers."
        )
    pivot = build_location_scale_pivot(distribution, [(value - origin) / unit for value in values], eta)
    family = families.Family(f"location_scale({pivot.text})", "location", pivot, pivot.reflect())
    return request.compute_interval(Reduction(family, Rational(origin), Rational(unit)))


def _reduce_normal(sample: LazySample, eta: Fraction, *, exact: bool) -> Reduction:
    size, mean, squares = sample.compute_moments(exact=exact)
    variance = validate_nonzero_spread(squares) / (size - 1)
    if eta:
        return Reduction(families.normal_quantile(size, eta), to_expression(mean), make_square_root(variance))
    return Reduction(families.student(size - 1), to_expression(mean), make_square_root(variance / size))


def _reduce_variance(sample: LazySample, *, exact: bool) -> Reduction:
    size, _, squares = sample.compute_moments(exact=exact)
    half_df = Fraction(size - 1, 2)
    variance = validate_nonzero_spread(squares) / (size - 1)
    return Reduction(families.scale(gamma(half_df, half_df)), make_logarithm(variance))


def _reduce_variance_ratio(groups: list[LazySample], *, exact: bool) -> Reduction:
    sizes, means, squares = zip(*(group.compute_moments(exact=exact) for group in groups), strict=True)
    between_df = len(groups) - 1
    within_df = sum(sizes) - len(groups)
    within = validate_nonzero_spread(sum(squares, fmpq()), "The observations are equal within each group")
    between = sizes[0] * validate_nonzero_spread(
        combine_statistics(means).squares, "The groups' means are equal"
    )
    return Reduction(
        families.scale(f(between_df, within_df)), make_logarithm(between * within_df / (within * between_df))
    )
