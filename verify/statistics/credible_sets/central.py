"""Equal-tail and centred intervals."""

from fractions import Fraction

from flint import arb

from verify.mathematics.arithmetic.balls import INFINITY, ZERO, to_arb
from verify.mathematics.precision import InsufficientPrecisionError
from verify.mathematics.roots.interval_newton import enclose_root
from verify.models.distribution import Distribution
from verify.models.transforms.truncation import TruncatedDistribution


def enclose_equal_tail_interval(truncated: TruncatedDistribution[Distribution], alpha: Fraction) -> list[arb]:
    return [_enclose_quantile(truncated, alpha / 2), _enclose_quantile(truncated, 1 - alpha / 2)]


def _enclose_quantile(truncated: TruncatedDistribution[Distribution], probability: Fraction) -> arb:
    if truncated.lower < 0 < truncated.upper:
        residual = truncated.compute_mass(truncated.lower, ZERO) - to_arb(probability) * truncated.total_mass
        if residual.contains(0) and truncated.has_exact_mass(truncated.exact_lower, Fraction(0), probability):
            return ZERO
    return truncated.invert_tails(to_arb(probability), to_arb(1 - probability))


def enclose_centred_interval(
    truncated: TruncatedDistribution[Distribution], alpha: Fraction, centre: Fraction
) -> list[arb]:
    """Return the endpoints of [`centre` - m, `centre` + m], clipped to the bounds, with mass 1 - `alpha`."""
    centre_ball = to_arb(centre)
    excluded_mass, included_mass = to_arb(alpha), to_arb(1 - alpha)

    def compute_endpoints(radius: arb) -> list[arb]:
        left, right = centre_ball - radius, centre_ball + radius
        return [
            left if left > truncated.lower else truncated.lower,
            right if right < truncated.upper else truncated.upper,
        ]

    # Balls cannot show that an endpoint equals 0 or a bound, so test that symbolically.
    for endpoint in (Fraction(0), truncated.exact_lower, truncated.exact_upper):
        if to_arb(endpoint).is_finite() and truncated.lower < centre_ball < truncated.upper:
            exact_endpoints = min(endpoint, 2 * centre - endpoint), max(endpoint, 2 * centre - endpoint)
            left, right = map(to_arb, exact_endpoints)
            is_inside = (
                truncated.exact_lower <= exact_endpoints[0] and exact_endpoints[1] <= truncated.exact_upper
            )
            if is_inside and truncated.compute_mass_residual([left, right], alpha).contains(0):
                if truncated.has_exact_mass(*exact_endpoints, 1 - alpha):
                    return [left, right]
                raise InsufficientPrecisionError("an endpoint is at 0 or on a bound, or very near it")

    if truncated.lower.is_finite():
        upper = truncated.invert_tails(included_mass, excluded_mass)
        if 2 * centre_ball - upper < truncated.lower:
            return [truncated.lower, upper]
    if truncated.upper.is_finite():
        lower = truncated.invert_tails(excluded_mass, included_mass)
        if 2 * centre_ball - lower > truncated.upper:
            return [lower, truncated.upper]

    pdf = truncated.functions.pdf
    radius = enclose_root(
        lambda distance: truncated.compute_log_residual(compute_endpoints(distance), alpha),
        lambda distance: truncated.compute_mass_residual(compute_endpoints(distance), alpha),
        lambda distance: pdf(centre_ball - distance) + pdf(centre_ball + distance),
        ZERO,
        INFINITY,
    )
    if not (truncated.lower < centre_ball - radius and centre_ball + radius < truncated.upper):
        raise InsufficientPrecisionError("an endpoint is on a bound, or very near it")
    return compute_endpoints(radius)
