"""The rigorous cdf of the skew-normal distribution, Phi(x) - 2 T(x, a), where T is Owen's function.

The difference cancels in the short tail, so each tail is an integral of a positive function.
"""

from flint import acb, arb, ctx

from verify.mathematics.precision import arb_precision

_MIN_INTEGRATION_BITS = 32


def enclose_skew_normal_cdf(a: arb, x: arb) -> arb:
    """Enclose the integral of 2 phi(t) Phi(`a` t) over t <= `x`, for a narrow ball `x`."""
    if not x.is_finite():
        return (1 + x.sgn()) / 2 if x > 0 or x < 0 else arb.nan()
    scaled = x / arb(2).sqrt()
    if x * x * (1 + a * a) < 2:
        # From F(0) = arccot(a) / pi, with t = x u. The integrand is entire.
        def evaluate_density(u: acb, analytic: bool) -> acb:
            return (-scaled * scaled * u * u).exp() * (-a * scaled * u).erfc()

        integral = acb.integral(evaluate_density, 0, 1).real
        return arb.atan2(arb(1), a) / arb.pi() + scaled * integral / arb.pi().sqrt()
    if x > 0:
        return scaled.erf() + enclose_skew_normal_cdf(a, -x)
    if a < 0:
        # Arb overestimates the radius of erfc at a large inexact argument.
        normal_tail = (-scaled).lower().erfc().union((-scaled).upper().erfc())
        return normal_tail - _enclose_short_tail(-a, scaled * scaled)
    return _enclose_short_tail(a, scaled * scaled) if a >= 0 and x < 0 else arb.nan()


def _enclose_short_tail(a: arb, rate: arb) -> arb:
    """Enclose the integral of exp(-`rate` (1 + t^2)) / (pi (1 + t^2)) over t >= `a` >= 0."""
    if not rate > 0:
        return arb.nan()
    exponent = rate * (1 + a * a)
    lost_bits = int(float((exponent + 1).log_base(2)))  # exp(-exponent) loses these, so the integral may too
    with arb_precision(max(ctx.prec - lost_bits, _MIN_INTEGRATION_BITS)):
        integral = _integrate_scaled_tail(a, rate)
    return (-exponent).exp() * integral / (arb.pi() * (1 + a * a))


def _integrate_scaled_tail(a: arb, rate: arb) -> arb:
    """Enclose the integral over t >= `a` of that integrand divided by its value at `a`.

    With t = a + length * u, it is f(u) = exp(-q(u)) (1 + a^2) / (1 + t^2), for a convex quadratic q with
    q(0) = 0. For u >= 1, q(u) >= q(1) u, so that range contributes at most f(1) / q(1).
    """
    ratio = ctx.prec / rate
    length = (ratio / (a + (a * a + ratio).sqrt())).mid()  # solves q(1) = ctx.prec
    linear, quadratic = 2 * rate * a * length, rate * length * length

    def evaluate_integrand(u: acb, analytic: bool = False) -> acb:
        t = a + length * u
        return (-u * (linear + quadratic * u)).exp() * (1 + a * a) / (1 + t * t)

    remainder = arb(0).union(evaluate_integrand(acb(1)).real / (linear + quadratic))
    return length * (acb.integral(evaluate_integrand, 0, 1).real + remainder)
