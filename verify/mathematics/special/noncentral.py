"""Rigorous cdf and density of T = (Z + delta) / S, for Z standard normal and df S^2 chi-squared.

Arb has no noncentral t distribution.
"""

from collections.abc import Callable
from itertools import count

from flint import acb, arb, ctx, fmpq

from verify.mathematics.precision import arb_precision
from verify.mathematics.special.incomplete import (
    Parameter,
    enclose_beta_prefactor,
    enclose_incomplete_beta,
    enclose_log_gamma,
)

_HALF = fmpq(1, 2)
_MAX_PRECISION_FACTOR = 64


def cdf(df: Parameter, delta: arb, x: arb) -> arb:
    """Enclose P(T <= x). Cancellation would amplify the radii, so the series is summed at the midpoints."""
    delta_mid, x_mid = delta.mid(), x.mid()
    if x_mid.is_zero():
        value = (delta_mid / arb(2).sqrt()).erfc() / 2
    elif x_mid > 0 and _needs_integration(df, delta_mid, x_mid):
        value = 1 - cdf(df, -delta_mid, -x_mid)
    elif x_mid > 0:
        value = _compute_accurately(lambda: 1 - _sum_survival_series(df, delta_mid, x_mid))
    elif _needs_integration(df, delta_mid, x_mid):
        value = _compute_accurately(
            lambda: _integrate_over_chi(df, delta_mid, x_mid, lambda s, u: (u / arb(2).sqrt()).erfc() / 2)
        )
    else:
        value = _compute_accurately(lambda: _sum_survival_series(df, -delta_mid, -x_mid))
    return value * _enclose_propagation_factor(df, delta, x)


def pdf(df: Parameter, delta: arb, x: arb) -> arb:
    """Enclose the density of T at `x`."""
    value = _compute_accurately(lambda: _enclose_density(df, delta.mid(), x.mid()))
    return value * _enclose_propagation_factor(df, delta, x)


def _enclose_density(df: Parameter, delta: arb, x: arb) -> arb:
    if _needs_integration(df, delta, x):
        return _integrate_over_chi(
            df, abs(delta), -abs(x), lambda s, u: s * (-u * u / 2).exp() / (2 * arb.pi()).sqrt()
        )
    a = df / 2
    v_squared = df + x * x
    w = x * delta * (2 / v_squared).sqrt()
    gamma_ratio = (enclose_log_gamma(a + 1) - enclose_log_gamma(a + _HALF)).exp()
    even_part = _sum_kummer_series(a + _HALF, _HALF, w * w / 4)
    odd_part = w * gamma_ratio * _sum_kummer_series(a + 1, 1 + _HALF, w * w / 4)
    log_scale = (
        a * (df / v_squared).log() - delta * delta / 2 + enclose_log_gamma(a + _HALF) - enclose_log_gamma(a)
    )
    return log_scale.exp() / (arb.pi() * v_squared).sqrt() * (even_part + odd_part)


def _needs_integration(df: Parameter, delta: arb, x: arb) -> bool:
    """Where `delta` * `x` < 0, the series alternate and lose about `delta`^2 bits.

    The integral needs an integer `df`; for any other, the series run at a higher precision.
    """
    return delta * x < 0 and delta * delta > 2 * ctx.prec + 500 and arb(df).is_integer()


def _integrate_over_chi(df: Parameter, delta: arb, x: arb, function: Callable[[acb, acb], acb]) -> arb:
    """Enclose the mean of `function(S, delta - x S)`, for x < 0 < delta.

    `function` is entire and log-concave, and df is an integer, so the integrand f has both properties.
    Arb integrates it over a neighbourhood of a point p near its mode. Beyond an endpoint e, log-concavity
    gives f(s) <= f(e) exp(-d |s - e| / |e - p|), where d = log(f(p) / f(e)) > 0. So the integral over that
    tail is at most f(e) |e - p| / d.
    """
    half_df = df / 2
    curvature = df + x * x
    normalizer = 2 * (half_df * arb(half_df).log() - enclose_log_gamma(half_df)).exp()

    def evaluate_integrand(s: acb, analytic: bool = False) -> acb:
        return s ** int(float(df - 1)) * (-half_df * s * s).exp() * function(s, delta - x * s)

    def enclose_tail(endpoint: arb) -> arb:
        value = evaluate_integrand(acb(endpoint)).real
        log_decrease = (mode_value / value).log()
        return arb(0).union(value * abs(endpoint - mode) / log_decrease) if log_decrease > 0 else arb.nan()

    # The positive root of curvature s^2 + linear_coefficient s = df, in a form without cancellation.
    linear_coefficient = -delta * x
    discriminant = linear_coefficient * linear_coefficient + 4 * df * curvature
    mode = (2 * df / (linear_coefficient + discriminant.sqrt())).mid()
    mode_value = evaluate_integrand(acb(mode)).real
    normal_radius = 2 * (ctx.prec / curvature).sqrt()
    gamma_radius = mode * (2 * ctx.prec / df + 2 * arb(ctx.prec / df).sqrt())
    radius = normal_radius.min(gamma_radius)
    low, high = (mode - radius).mid(), (mode + radius).mid()
    tolerance = (mode_value * radius * arb((1, -ctx.prec))).mid()
    central_part = acb.integral(
        evaluate_integrand, low.max(arb(0)), high, abs_tol=tolerance, eval_limit=10**6
    )
    return normalizer * (central_part.real + enclose_tail(high) + (enclose_tail(low) if low > 0 else 0))


def _enclose_propagation_factor(df: Parameter, delta: arb, x: arb) -> arb:
    """Enclose the ratio of the density, or the cdf, anywhere in `delta` and `x` to that at their midpoints.

    The density is a constant times exp(-delta^2 / 2) v^-(df + 1) J(x delta / v), where v^2 = df + x^2
    and J(m) is the integral of u^df exp(m u - u^2 / 2) over u > 0. J'/J is the mean of u, which is
    at most |m| + sqrt(df + 1). With k = 2 |delta| + sqrt(df + 1), the log-density therefore has
    derivatives of magnitude at most k in delta and k^2 / v in x. The cdf inherits the first bound by
    integration, and the second as k^2 / v <= k^2 / sqrt(df) everywhere to the left of x.
    """
    k = 2 * abs(delta) + arb(df + 1).sqrt()
    return arb(0, (k * delta.rad() + k * k * x.rad() / arb(df).sqrt()).upper()).exp()


def _sum_kummer_series(a: Parameter, b: Parameter, x: arb) -> arb:
    """Enclose 1F1(a; b; x) for x >= 0. The term count is an estimate; Arb bounds the remainder."""
    point = float(x)
    term_count = 3 * point + 3 * (point * float(a)) ** 0.5 + ctx.prec
    return acb(x).hypgeom([acb(a)], [acb(b)], n=int(term_count)).real


def _compute_accurately(compute: Callable[[], arb]) -> arb:
    """Call `compute` at increasing precision, until it loses at most 8 bits of the working precision."""
    target_bits = bits = ctx.prec
    while True:
        with arb_precision(bits + 16):
            value = compute()
        accurate_bits = value.rel_accuracy_bits()
        if accurate_bits >= target_bits - 8 or bits > _MAX_PRECISION_FACTOR * target_bits:
            return value
        bits += target_bits - accurate_bits if accurate_bits > 2 else bits


def _sum_survival_series(df: Parameter, delta: arb, t: arb) -> arb:
    """Enclose P(T > t) for t > 0.

    It is the sum over k of c_k I(y; df / 2, (k + 1) / 2), with y = df / (df + t^2) and
    c_k = exp(-delta^2 / 2) (delta / sqrt 2)^k / (2 Gamma(k / 2 + 1)).
    """
    rate = delta * delta / 2
    even_part = _sum_terms_of_parity(df, t, rate, parity=0)
    odd_part = _sum_terms_of_parity(df, t, rate, parity=1) * delta * (2 / arb.pi()).sqrt()
    return (-rate).exp() * (even_part + odd_part) / 2


def _sum_terms_of_parity(df: Parameter, t: arb, rate: arb, parity: int) -> arb:
    """Enclose the sum of c_k / c_parity I(y; df / 2, (k + 1) / 2) over k = `parity` mod 2."""
    first_b = fmpq(parity + 1, 2)
    t_squared = t * t
    x, y = t_squared / (df + t_squared), df / (df + t_squared)
    incomplete_beta = enclose_incomplete_beta(df / 2, first_b, df / t_squared)
    increment = enclose_beta_prefactor(df / 2, first_b, y, x) / first_b  # I(y; a, b + 1) - I(y; a, b)
    a, b = arb(df / 2), arb(first_b)
    weight = arb(1)
    total = arb(0)
    tolerance = arb((1, -ctx.prec))
    for index in count():
        term = weight * incomplete_beta
        if index % 8 == 0:
            # I(y; a, b + 1) <= (1 + a / b) I(y; a, b), and `ratio` decreases in b. So each later term is at
            # most `ratio` times the previous one, and the remainder is at most term / (1 - ratio).
            ratio = rate / (b + _HALF) * (1 + a / b)
            if ratio < 1 and term / (1 - ratio) <= total * tolerance:
                return total + arb(0, (term / (1 - ratio)).upper())
            if not term.is_finite():
                break
        total += term
        weight *= rate / (b + _HALF)
        incomplete_beta += increment
        increment *= x * (a + b)
        b += 1
        increment /= b
    return arb.nan()
