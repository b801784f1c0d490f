"""Rigorous regularised incomplete gamma and beta functions, for shapes up to 1e12.

Arb's implementations lose every digit at large shapes, where they select an algorithm with cancellation
or too few terms. A series of positive terms has no cancellation, so this module selects the series and
its length in doubles. The remainder is always bounded, so a poor selection only widens the enclosure.
Where every series is long, it integrates the density instead.
"""

from collections.abc import Callable
from functools import lru_cache
from math import expm1, inf, lgamma, log, log1p, sqrt

from flint import acb, arb, ctx, fmpq

from verify.mathematics.precision import arb_precision

type Parameter = arb | fmpq  # a rational parameter stays exact
type _ComplexFunction = Callable[[acb], acb]

_NATS_PER_BIT = log(2)
_MAX_RECURRENCE_STEPS = 200  # beyond this, a series is faster at every precision
_MAX_DIRECT_TERMS = 5_000  # Arb sums this many terms in the time that Python sums an asymptotic series
_MAX_SHORT_TERMS = 400  # up to this length, Arb's own selection is usually accurate, and twice as fast
_MAX_DOUBLE_SHAPE = 10**13  # above this, doubles cannot estimate the length of a series
_MAX_ARB_SHAPE = 10**7  # above this, Arb's upper incomplete gamma can fail for x < 2a


def enclose_log_gamma(a: Parameter) -> arb:
    """Enclose log Gamma(a), for a > 0."""
    if isinstance(a, fmpq):
        return _enclose_rational_log_gamma(int(a.p), int(a.q), ctx.prec)
    return arb(a).lgamma()


@lru_cache(maxsize=256)
def _enclose_rational_log_gamma(numerator: int, denominator: int, bits: int) -> arb:
    if numerator < 1000 * denominator and bits > 1000:  # Arb has a much faster algorithm for rationals
        return arb.gamma_fmpq(fmpq(numerator, denominator)).log()
    return arb(fmpq(numerator, denominator)).lgamma()


def enclose_incomplete_gamma(a: Parameter, x: arb, upper: bool) -> arb:
    """Enclose P(a, x), or Q(a, x) = 1 - P(a, x) if `upper`, for x > 0."""
    if a > _MAX_DOUBLE_SHAPE and 2 * x < a:  # each term is under half the previous one
        tail = _enclose_gamma_lower(a, x, ctx.prec + 8)
        return 1 - tail if upper else tail
    shape = float(a)
    point = _clamp_to_double(x)
    # Chernoff's bound for x > a: Q(a, x) <= exp(-tail_exponent). So 1 - P loses about that many nats.
    tail_exponent = point - shape - shape * log(point / shape) if point > shape else 0.0
    if shape > 10_000 and _needs_integration(shape, point):
        return _integrate_gamma_tail(a, x, upper)
    if tail_exponent > 16 + ctx.prec / 8:
        tail = _enclose_gamma_upper(a, x)
        return tail if upper else 1 - tail
    with arb_precision(ctx.prec + (_count_lost_bits(tail_exponent) if upper else 0)):
        term_count = _estimate_term_count(
            lambda n: n * log(point) - lgamma(shape + 1 + n) + lgamma(shape + 1),
            lambda n: log(point / (shape + 1 + n)),
            max(point - shape, 0) + sqrt(shape),
        )
        tail = _enclose_gamma_lower(a, x, term_count)
        return 1 - tail if upper else tail


def _enclose_gamma_lower(a: Parameter, x: arb, term_count: int) -> arb:
    return (a * x.log() - x - enclose_log_gamma(a)).exp() / a * _sum_gamma_series(a, x, term_count)


def _needs_integration(shape: float, point: float) -> bool:
    """Return whether the series for P, whose term n is about (x / a)^n exp(-n^2 / 2a), is too long to sum."""
    if point >= 2 * shape:
        return False
    if shape > _MAX_ARB_SHAPE and point > shape:
        return True
    term_count = _count_break_even_terms()
    decay_rate = max(log(shape) - log(point), 0) + term_count / (2 * shape)
    return term_count * decay_rate < ctx.prec * _NATS_PER_BIT


def _count_break_even_terms() -> float:
    """Return the length of a series, summed in Python, that takes as long as an integral."""
    return ctx.prec * max(30, ctx.prec / 8)


def _integrate_gamma_tail(a: Parameter, x: arb, upper: bool) -> arb:
    """Integrate over d = log(t / x), where the log-density is a d - x (exp(d) - 1) plus a constant."""
    is_above = bool(x > a)
    with arb_precision(ctx.prec + _count_lost_bits(log(float(a)) + 11)):
        shape = arb(a)
        integral = _integrate_log_concave(
            lambda d: shape * d - x * d.expm1(),
            lambda d: shape - x * d.exp(),
            lambda d: -x * d.exp(),
            is_above,
        )
        tail = (a * x.log() - x - enclose_log_gamma(a)).exp() * integral
        return tail if upper == is_above else 1 - tail


def _integrate_beta_tail(a: Parameter, b: Parameter, odds: arb) -> arb:
    """Integrate over the log odds minus log(`odds`), where the log-density is concave."""
    if odds > 1:  # keeps y at least 1/2, so that 1 - x does not cancel
        return _integrate_beta_side(b, a, 1 / odds, upper=True)
    return _integrate_beta_side(a, b, odds, upper=False)


def _integrate_beta_side(a: Parameter, b: Parameter, odds: arb, upper: bool) -> arb:
    is_above = bool(odds * b > a)
    with arb_precision(ctx.prec + _count_lost_bits(log(float(a + b)) + 11)):
        x, y = odds / (1 + odds), 1 / (1 + odds)
        shape, total = arb(a), arb(a + b)

        def enclose_curvature(d: acb) -> acb:
            scaled = x * d.exp()
            # A positive real part excludes the branch cut of the logarithm.
            return -total * y * scaled / (y + scaled) ** 2 if (y + scaled).real > 0 else acb(arb.nan())

        integral = _integrate_log_concave(
            lambda d: shape * d - total * (x * d.expm1()).log1p(),
            lambda d: shape - total / (1 + (-d).exp() / odds),
            enclose_curvature,
            is_above,
        )
        tail = enclose_beta_prefactor(a, b, x, y) * integral
        return tail if upper == is_above else 1 - tail


def _integrate_log_concave(
    logarithm: _ComplexFunction, slope: _ComplexFunction, curvature: _ComplexFunction, is_positive_side: bool
) -> arb:
    """Enclose the integral of exp(h) over d > 0, or d < 0. h is `logarithm`: concave, with h(0) = 0.

    `slope` is h', and `curvature` is h'', which must be NaN on a ball where h is not analytic. Beyond an
    endpoint e, h lies below its tangent, so that range contributes at most exp(h(e)) / |h'(e)|.
    """
    sign = 1 if is_positive_side else -1
    scale = 1 / (abs(slope(acb(0))) + abs(curvature(acb(0))).sqrt())
    endpoint = sign * scale.mid()
    while logarithm(acb(endpoint)).real > -ctx.prec * _NATS_PER_BIT:
        endpoint = (endpoint * 1.25).mid()

    def evaluate_integrand(u: acb, analytic: bool) -> acb:
        d = u * endpoint
        if not analytic and u.rel_accuracy_bits() > ctx.prec // 2:
            return logarithm(d).exp()
        # The terms of h cancel, so a wide ball needs Taylor's theorem at its midpoint.
        centre = d.mid()
        offset = d - centre
        return (logarithm(centre) + offset * (slope(centre) + offset * curvature(d) / 2)).exp()

    decay_rate = -sign * slope(acb(endpoint)).real
    if not decay_rate > 0:
        return arb.nan()
    remainder = arb(0).union(logarithm(acb(endpoint)).real.exp() / decay_rate)
    tolerance = arb((1, 24 - ctx.prec))
    integral = acb.integral(evaluate_integrand, 0, 1, rel_tol=tolerance, abs_tol=tolerance / ctx.prec)
    return abs(endpoint) * integral.real + remainder


def _sum_gamma_series(a: Parameter, x: arb, term_count: int) -> arb:
    """Enclose the sum over n >= 0 of x^n / ((a + 1) ... (a + n))."""
    # Arb's real 1F1 and 2F1 fall back on quadrature, which can take minutes; the complex ones do not.
    # For x above about half the precision, Arb selects an asymptotic series that is slow here.
    is_short = term_count < _MAX_SHORT_TERMS and 2 * x < ctx.prec
    if is_short and _is_accurate(total := acb(x).hypgeom_1f1(1, arb(a + 1)).real, x):
        return total
    if x < 2 * term_count:  # Arb bounds the remainder only for n >= 2x
        return acb(x).hypgeom([1], [acb(a + 1)], n=max(term_count, int(2.5 * float(x)) + 2)).real
    denominator = arb(a + term_count)
    ratio = x / denominator
    # From n = term_count on, each term is at most `ratio` times the previous one. So the remainder,
    # divided by its first term, is in [1, 1 / (1 - ratio)]. Horner's rule starts from that interval.
    total = arb(1).union(1 / (1 - ratio)) if ratio < 1 else arb.nan()
    for _ in range(term_count):
        total = total * x / denominator + 1
        denominator -= 1
    return total


def _enclose_gamma_upper(a: Parameter, x: arb) -> arb:
    max_argument = arb((1, ctx.prec + 64))
    if x > max_argument:  # exp(-x) has no correct digit, but 0 <= Q(a, x) <= Q(a, max_argument)
        return arb(0).union(max_argument.gamma_upper(arb(a), 1))
    if not x.is_exact() and x > 1 << 24:  # Arb takes 0.3 s for an inexact x near 2^(prec / 2); Q is monotone
        return x.lower().gamma_upper(arb(a), 1).union(x.upper().gamma_upper(arb(a), 1))
    return x.gamma_upper(arb(a), 1)


def enclose_incomplete_beta(a: Parameter, b: Parameter, odds: arb) -> arb:
    """Enclose I(x; a, b) at x = `odds` / (1 + `odds`), for `odds` > 0.

    It sums the shorter of the series for I(x; a, b) and for its complement I(y; b, a), with y = 1 - x.
    """
    a_float, b_float = float(a), float(b)
    odds_float = _clamp_to_double(odds)
    log_x, log_y = -log1p(1 / odds_float), -log1p(odds_float)
    # Chernoff's bound for x below the mean m = a / (a + b): I(x; a, b) <= (x / m)^a (y / (1 - m))^b,
    # which is exp(-tail_exponent). So 1 - I(y; b, a) loses about that many nats.
    tail_exponent = 0.0
    if odds_float * b_float < a_float:
        log_mean, log_complement = -log1p(b_float / a_float), -log1p(a_float / b_float)
        tail_exponent = a_float * (log_mean - log_x) + b_float * (log_complement - log_y)
    is_short = a_float + b_float < min(ctx.prec / 6, _MAX_RECURRENCE_STEPS)
    # The recurrence subtracts, so it is used only where that and the radius of `odds` cost few bits.
    if is_short and tail_exponent < 9 and odds.rel_accuracy_bits() > ctx.prec - 12 and _is_elementary(a, b):
        return _enclose_elementary_beta(round(2 * a_float), round(2 * b_float), odds)
    direct_terms = _estimate_beta_term_count(a_float, b_float, log_x)
    if direct_terms > _MAX_DIRECT_TERMS and _is_asymptotic(a_float, b_float, odds_float):
        return _sum_beta_asymptotic_series(a, b, odds)
    if tail_exponent and odds_float < 1:
        complement_terms = inf
    else:
        complement_terms = _estimate_beta_term_count(b_float, a_float, log_y)
    are_both_long = min(direct_terms, complement_terms) > _MAX_DIRECT_TERMS
    if are_both_long and not tail_exponent and _is_asymptotic(b_float, a_float, 1 / odds_float):
        return 1 - _sum_beta_asymptotic_series(b, a, 1 / odds)
    complement_cost = complement_terms * (1 + tail_exponent / 12)
    if min(direct_terms, complement_cost) > 12 * _count_break_even_terms() and min(a_float, b_float) >= 1:
        return _integrate_beta_tail(a, b, odds)
    if direct_terms <= complement_cost:
        return _sum_beta_series(a, b, odds / (1 + odds), 1 / (1 + odds), direct_terms)
    if not (lost_bits := _count_lost_bits(tail_exponent)):
        return 1 - _sum_beta_series(b, a, 1 / (1 + odds), odds / (1 + odds), complement_terms)
    # The subtraction would amplify the radius of `odds`, so the mean value theorem propagates it.
    derivative = enclose_beta_prefactor(a, b, odds / (1 + odds), 1 / (1 + odds)) / odds
    centre = odds.mid()
    with arb_precision(ctx.prec + lost_bits):
        term_count = _estimate_beta_term_count(b_float, a_float, log_y)
        tail = 1 - _sum_beta_series(b, a, 1 / (1 + centre), centre / (1 + centre), term_count)
    return tail + derivative * arb(0, odds.rad())


def _is_elementary(a: Parameter, b: Parameter) -> bool:
    return isinstance(a, fmpq) and isinstance(b, fmpq) and a.q <= 2 and b.q <= 2


def _enclose_elementary_beta(twice_a: int, twice_b: int, odds: arb) -> arb:
    """Enclose I(x; a, b) where 2a and 2b are integers, as for whole degrees of freedom.

    With T = x^a y^b / B(a, b), I(x; a, b + 1) = I(x; a, b) + T / b and I(x; a + 1, b) = I(x; a, b) - T / a.
    The recurrence starts from a and b in {1/2, 1}. `term` is 2T.
    """
    y = 1 / (1 + odds)
    x = odds * y
    first_a = 2 - twice_a % 2
    first_b = 2 - twice_b % 2
    if first_b == 2:
        total = x if first_a == 2 else x.sqrt()
        term = first_a * total * y
    elif first_a == 2:
        root = y.sqrt()
        total = x / (1 + root)
        term = x * root
    else:
        root = odds.sqrt()
        factor = 2 / arb.pi()
        total = factor * root.atan()
        term = factor * root * y
    for index in range(first_b, twice_b, 2):
        term /= index
        total += term
        term *= y * (first_a + index)
    for index in range(first_a, twice_a, 2):
        term /= index
        total -= term
        term *= x * (index + twice_b)
    return total


def enclose_beta_prefactor(a: Parameter, b: Parameter, x: arb, y: arb) -> arb:
    """Enclose x^a y^b / B(a, b)."""
    return (
        a * x.log() + b * y.log() + enclose_log_gamma(a + b) - enclose_log_gamma(a) - enclose_log_gamma(b)
    ).exp()


def _sum_beta_series(a: Parameter, b: Parameter, x: arb, y: arb, term_count: float) -> arb:
    """Enclose I(x; a, b) = x^a y^b / (a B(a, b)) 2F1(a + b, 1; a + 1; x). Arb bounds the remainder."""
    # For larger x or shapes, Arb transforms the series, which is far slower.
    is_short = term_count < _MAX_SHORT_TERMS and x < 0.75 and a + b < 64
    if not (is_short and _is_accurate(series := acb(x).hypgeom_2f1(arb(a + b), 1, arb(a + 1)).real, x)):
        series = acb(x).hypgeom([acb(a + b), 1], [acb(a + 1)], n=int(term_count)).real
    return enclose_beta_prefactor(a, b, x, y) / a * series


def _is_accurate(value: arb, argument: arb) -> bool:
    return value.rel_accuracy_bits() > min(argument.rel_accuracy_bits(), ctx.prec) - 12


def _is_asymptotic(a: float, b: float, odds: float) -> bool:
    """Return whether the asymptotic series reaches the working precision, with little cancellation."""
    return b <= 100 and a / odds > ctx.prec + 4 * b


def _sum_beta_asymptotic_series(a: Parameter, b: Parameter, odds: arb) -> arb:
    """Enclose I(x; a, b) for x near 1, where a / `odds` is far larger than b and the precision.

    By Pfaff's transformation, the sum is E[(1 + odds T)^(b - 1)] for T ~ beta(1, a). For n >= b - 1 and
    u >= 0, (1 + u)^(b - 1 - n) <= 1, so Lagrange's remainder after n terms is at most the first term omitted.
    """
    total = arb(0)
    term = arb(1)
    tolerance = arb((1, -ctx.prec))
    for index in range(2 * ctx.prec + int(float(b)) + 2):
        if b <= index and abs(term) < tolerance:
            break
        total += term
        term *= odds * (b - 1 - index) / (a + 1 + index)
    total += arb(0, term.abs_upper())
    return enclose_beta_prefactor(a, b, odds / (1 + odds), 1 / (1 + odds)) / a * (1 + odds) * total


def _estimate_beta_term_count(a: float, b: float, log_x: float) -> float:
    if log_x > -1e-12:
        return inf
    if b <= 1:
        # Term n is at most x^n, so the remainder is at most x^n / (1 - x), and 1 - x is about -log x
        # near x = 1. Arb's bound on the remainder needs (1 - b) / n < 1 - x.
        log_remainder_factor = -log(-log_x) if log_x > -1 else 0.0
        return (ctx.prec * _NATS_PER_BIT + 8 + log_remainder_factor) / -log_x + 2
    log_normalizer = lgamma(a + b) - lgamma(a + 1)
    return _estimate_term_count(
        lambda n: n * log_x + lgamma(a + b + n) - lgamma(a + 1 + n) - log_normalizer,
        lambda n: log_x + log1p((b - 1) / (a + 1 + n)),
        max((b - 1) / expm1(-log_x) - a, 0),
    )


def _estimate_term_count(
    log_term: Callable[[float], float], log_ratio: Callable[[float], float], peak_index: float
) -> int:
    """Return an n > `peak_index` with `log_term(n)` below the working precision, for a log-concave series.

    `log_ratio` approximates the derivative of `log_term`. A concave function lies below its tangents,
    so each Newton iterate is at least the smallest such n.
    """
    target = ctx.prec * _NATS_PER_BIT + 8
    count = 2 * peak_index + ctx.prec / 4
    for _ in range(3):
        count = max(count - (log_term(count) + target) / log_ratio(count), peak_index + 1)
    return int(count) + 2


def _count_lost_bits(nats: float) -> int:
    """Convert `nats` to bits, in multiples of 32 (22 nats), to reuse cached log-gamma values."""
    return 32 * round(nats / 22)


def _clamp_to_double(x: arb) -> float:
    return min(max(float(x), 1e-300), 1e300)
