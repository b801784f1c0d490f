"""Examples A and B with Remarks 2 and 3: one location or one scale, from an independent sample."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from typing import NamedTuple, Unpack

from flint import arb, fmpq
from sympy import Rational

from verify.data.docstrings import add_common_sections
from verify.data.moments import LazySample, Statistic
from verify.data.observations import Sample, SampleLike, make_observation_error, parse_sample, to_fmpq
from verify.data.reduction import (
    DataInterval,
    IntervalOptions,
    LogLink,
    Reduction,
    ValidatedRequest,
    make_constant,
    make_logarithm,
    make_square_root,
    to_expression,
)
from verify.errors import InputError
from verify.mathematics.arithmetic.balls import to_arb
from verify.mathematics.numbers import NumberLike, format_rational, parse_positive
from verify.models import catalog, families
from verify.models.derived.conditional import build_conditional_distribution
from verify.models.derived.laplace_sample import build_laplace_conditional
from verify.models.distribution import Distribution
from verify.models.distributions.beta import beta
from verify.models.distributions.exponential import exponential
from verify.models.distributions.gamma import gamma
from verify.models.distributions.normal import normal


@add_common_sections
def location(
    observations: SampleLike,
    noise: catalog.DistributionLike = "normal",
    *,
    sigma: NumberLike = 1,
    **options: Unpack[IntervalOptions],
) -> DataInterval:
    """Compute a credible interval for theta, where each observation is theta + sigma * noise.

    Parameters
    ----------
    observations : array_like
        The sample: numbers, or strings, which are exact.
    noise : Distribution or str
        The distribution of the noise, such as "laplace". The default is "normal".
    sigma : number, default 1
        The known positive scale of the noise.

    Examples
    --------
    >>> location([9.2, 10.4, 10.1], "laplace", at_most=10, alpha=0.1, digits=6)
    Interval(lower=8.94666, upper=10.0000)
    """
    request = ValidatedRequest(options)
    sample = LazySample(observations)
    distribution = catalog.distribution(noise)
    sigma = parse_positive(sigma, "sigma")
    if sample.size == 1:
        return request.compute_interval(
            Reduction(families.location(distribution), Rational(sample.values[0]), Rational(sigma))
        )
    if distribution.catalog_name == "normal":
        terms = [NormalTerm(sample, Fraction(1), distribution, sigma)]
        return request.compute_staged_interval(partial(reduce_normal_terms, terms))
    return request.compute_interval(
        reduce_location(sample.values, distribution, sigma, digits=request.digits)
    )


@add_common_sections
def scale(
    observations: SampleLike, noise: catalog.DistributionLike, **options: Unpack[IntervalOptions]
) -> DataInterval:
    """Compute a credible interval for theta > 0, where each observation is theta * noise.

    Parameters
    ----------
    observations : array_like
        The sample: numbers, or strings, which are exact.
    noise : Distribution or str
        The distribution of the noise, such as "gamma(2)". Its support must be positive.

    Examples
    --------
    >>> scale([1.2, 3.4, 0.7], "exponential", at_least=1, alpha=0.1, digits=6)
    Interval(lower=1.00000, upper=5.04463)
    """
    request = ValidatedRequest(options, LogLink())
    return request.compute_interval(
        reduce_scale(parse_sample(observations), catalog.distribution(noise), digits=request.digits)
    )


@add_common_sections
def pareto_shape(
    observations: SampleLike, *, minimum: NumberLike = 1, **options: Unpack[IntervalOptions]
) -> DataInterval:
    """Compute a credible interval for gamma in the Pareto density gamma m^gamma / x^(gamma + 1).

    Parameters
    ----------
    observations : array_like
        The sample: numbers, or strings, which are exact.
    minimum : number, default 1
        The known positive lower end m of the support.

    Examples
    --------
    >>> pareto_shape([1.2, 3.4, 1.7], at_least=1, alpha=0.1, digits=6)
    Interval(lower=1.00000, upper=3.01666)
    """
    request = ValidatedRequest(options, LogLink())
    values = parse_sample(observations)
    minimum = parse_positive(minimum, "minimum")
    for index, value in enumerate(values):
        if value < minimum:
            cause = (
                f"{format_rational(value)} is below the Pareto minimum {format_rational(minimum)}; "
                "check it, or set the minimum."
            )
            raise make_observation_error(cause, index)
    if max(values) == minimum:
        raise InputError(
            "Every observation equals the minimum, so the shape has no posterior; check the data."
        )
    # The logarithms are exponential with scale 1 / gamma.
    total = make_constant(lambda: _compute_log_sum(to_arb(value / minimum - 1).log1p() for value in values))
    return request.compute_interval(Reduction(families.scale(gamma(len(values))), total).multiply_by(-1))


def get_gamma_parameters(distribution: Distribution) -> tuple[Fraction, ...] | None:
    """Return the shape and rate of a gamma or exponential `distribution`, otherwise None."""
    return {"gamma": distribution.values, "exponential": (Fraction(1), Fraction(1))}.get(
        distribution.catalog_name
    )


def choose_origin(ordered: Sample, noise: Distribution) -> Fraction:
    """Choose the observation to subtract. A support end at 0 keeps its relative accuracy in doubles."""
    lower, upper = noise.support
    if lower.is_finite:
        return ordered[0]
    return ordered[-1 if upper.is_finite else len(ordered) // 2]


class NormalTerm(NamedTuple):
    """`coefficient` * theta, where each value of `sample` is theta + `sigma` * `noise`, which is normal."""

    sample: LazySample
    coefficient: Fraction
    noise: Distribution
    sigma: Fraction


def reduce_normal_terms(terms: Iterable[NormalTerm], *, exact: bool) -> Reduction:
    """Reduce the sum of `terms`."""
    estimate: Statistic = fmpq()
    variance = Fraction(0)
    for sample, coefficient, noise, sigma in terms:
        mean, sd = noise.values or (0, 1)
        estimate += to_fmpq(coefficient) * (sample.compute_moments(exact=exact).mean - to_fmpq(sigma * mean))
        variance += (coefficient * sigma * sd) ** 2 / sample.size
    return Reduction(families.location(normal()), to_expression(estimate), make_square_root(variance))


def reduce_location(
    values: Sample, noise: Distribution, sigma: Fraction, group: int | None = None, digits: int | None = None
) -> Reduction:
    """Reduce a non-normal sample by a sufficient statistic, or else by conditioning on the differences."""
    name = noise.catalog_name
    size = len(values)
    minimum, maximum = min(values), max(values)
    if name == "gumbel":  # exp(-noise) is exponential

        def enclose_estimate() -> arb:
            return -to_arb(sigma) * _compute_log_sum(
                to_arb((minimum - value) / sigma).exp() for value in values
            )

        return Reduction(
            families.scale(gamma(size)), Rational(minimum) + make_constant(enclose_estimate), -Rational(sigma)
        )
    if size == 1:
        return Reduction(families.location(noise), Rational(minimum), Rational(sigma))
    if (parameters := get_gamma_parameters(noise)) and parameters[0] == 1:
        return Reduction(
            families.location(exponential()), Rational(minimum), Rational(sigma / size / parameters[1])
        )
    if Rational((maximum - minimum) / sigma) >= noise.support[1] - noise.support[0]:
        raise _make_support_error(values, noise, group)
    if name == "uniform":
        return Reduction(families.location(noise), Rational(minimum), Rational(sigma - (maximum - minimum)))
    origin = choose_origin(sorted(values), noise)
    offsets = [(value - origin) / sigma for value in values]
    distribution = (
        build_laplace_conditional(offsets)
        if name == "laplace"
        else build_conditional_distribution(noise, offsets, digits=digits)
    )
    return Reduction(families.location(distribution), Rational(origin), Rational(sigma))


def reduce_scale(
    values: Sample, noise: Distribution, group: int | None = None, digits: int | None = None
) -> Reduction:
    """Reduce log(scale) by a sufficient statistic, or else by conditioning on the ratios."""
    family = families.scale(noise)
    name = noise.catalog_name
    size = len(values)
    maximum = max(values)
    for index, value in enumerate(values):
        if value <= 0:
            cause = (
                f"{format_rational(value)} is outside the support, as a scale model has positive values; "
                "check it."
            )
            raise make_observation_error(cause, index, group)
    if size == 1:
        return Reduction(family, make_logarithm(maximum))
    if parameters := get_gamma_parameters(noise):
        return Reduction(
            families.scale(gamma(size * parameters[0], parameters[1])), make_logarithm(Fraction(sum(values)))
        )
    if name == "weibull":  # the shape-th power is exponential
        (shape,) = noise.values
        correction = make_constant(
            lambda: (
                _compute_log_sum(to_arb(value / maximum) ** to_arb(shape) for value in values) / to_arb(shape)
            )
        )
        return Reduction(
            families.scale(gamma(size)), make_logarithm(maximum) + correction, Rational(1 / shape)
        )
    if name == "uniform" or (name == "beta" and noise.values[1] == 1):
        return Reduction(families.scale(beta(size * (noise.values or (1,))[0], 1)), make_logarithm(maximum))
    lower, upper = noise.support
    if lower * Rational(maximum / min(values)) >= upper:
        raise _make_support_error(values, noise, group)
    origin = maximum if upper.is_finite else sorted(values)[size // 2]
    distribution = build_conditional_distribution(
        noise, [value / origin for value in values], ratios=True, digits=digits
    )
    return Reduction(families.scale(distribution), make_logarithm(origin))


def _compute_log_sum(terms: Iterable[arb]) -> arb:
    return sum(terms, arb(0)).log()


def _make_support_error(values: Sample, noise: Distribution, group: int | None) -> InputError:
    minimum, maximum = min(values), max(values)
    cause = (
        f"{format_rational(maximum)} is too far from the smallest value, {format_rational(minimum)}, "
        f"for both to lie in the support of {noise.text}; check the data and the distribution."
    )
    return make_observation_error(cause, values.index(maximum), group)
