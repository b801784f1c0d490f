"""Coverage against the direct way in mpmath: solve l = tau and u = tau, each through a quantile."""

import random
import time

import mpmath
import numpy as np
from mpmath import mpf
from pivots import PIVOTS, compute_mpmath_lower, compute_mpmath_upper, compute_scipy_interval, time_calls
from scipy import optimize, special

import verify


def compute_peer_coverage(pivot, tau, alpha="0.05"):
    with mpmath.workdps(35), np.errstate(all="ignore"):
        tau = mpf(tau)
        alpha = mpf(alpha)
        edges = []
        for index, endpoint in enumerate((compute_mpmath_lower, compute_mpmath_upper)):
            start = optimize.brentq(
                lambda t, index=index: compute_scipy_interval(pivot, t, float(alpha))[index] - float(tau),
                pivot.centre - 2,
                40,
            )
            root = mpmath.findroot(
                lambda t, endpoint=endpoint: endpoint(pivot, t, pivot.cdf(-t), alpha) - tau,
                (start, start + 1e-9),
            )
            edges.append(pivot.cdf(tau - root))
        return edges[1] - edges[0]


def compute_peer_student_coverage(df, tau, alpha="0.05"):
    """Integrate over w = G(Z) the chi-squared probability of a miss, with quantiles by `findroot`."""
    with mpmath.workdps(30):
        df, tau, alpha = mpf(df), mpf(tau), mpf(alpha)
        threshold = alpha / (1 + alpha)

        def compute_isf(mass):
            if mass > 0.5:
                return -compute_isf(1 - mass)
            if not 0 < mass < 0.5:
                return mpmath.inf if mass <= 0 else mpf(0)
            start = -special.stdtrit(float(df), float(mass))

            def compute_residual(x):
                if abs(x) < 0.01:
                    mass_inside = mpmath.betainc(0.5, df / 2, 0, x * x / (df + x * x), regularized=True)
                    return 1 - mpmath.sign(x) * mass_inside - 2 * mass
                return mpmath.log(
                    mpmath.betainc(df / 2, 0.5, 0, df / (df + x * x), regularized=True) / 2 / mass
                )

            return mpmath.findroot(compute_residual, (start, start + 1e-9 * (1 + start)), verify=False)

        def compute_probability_below(z, shift):
            """Return P(tau / S < shift) given Z = z."""
            limit = (df + z * z) * (tau / shift) ** 2 / 2 if shift > 0 else mpmath.inf
            return mpmath.gammainc((df + 1) / 2, limit, regularized=True)

        def compute_two_sided_miss(w):
            z = compute_isf(w)
            t = compute_isf((2 * w - alpha) / (1 - alpha))
            return compute_probability_below(z, t - z) + compute_probability_below(z, t + z)

        def compute_one_sided_cover(w):
            z = compute_isf(w)
            return compute_probability_below(z, z - compute_isf(w / alpha))

        two_sided = mpmath.quad(compute_two_sided_miss, [alpha / 2, threshold])
        return 1 - alpha - two_sided + mpmath.quad(compute_one_sided_cover, [0, alpha / 2, threshold])


def draw_decimals(low, high, count):
    return [f"{random.uniform(low, high):.9f}" for _ in range(count + 1)]


def compare_times(name, pivot):
    taus = draw_decimals(2.5, 6, 60)
    our_results, our_time = time_calls(
        lambda tau: verify.coverage(pivot.family, tau, alpha="0.05", digits=25).value, taus
    )
    peer_results, point_time = time_calls(lambda tau: compute_peer_coverage(pivot, tau), taus)
    assert all(abs(a - b) < 1e-24 for a, b in zip(our_results, peer_results, strict=True))
    yield f"coverage at a tau, {name}, 25 digits", "mpmath", our_time, point_time, 40

    alphas = draw_decimals(0.04, 0.1, 4)
    minima, our_time = time_calls(lambda alpha: verify.minimum_coverage(pivot.family, alpha=alpha), alphas)
    minimum = minima[-1]
    assert minimum.verdict == "certified"
    assert minimum.lower <= compute_peer_coverage(pivot, minimum.tau, alphas[-1]) <= minimum.upper + 1e-12
    yield f"certified minimum, {name}", "2 mpmath points", our_time, 2 * point_time, 1

    if name == "normal":
        # A search by partition, which assumes nothing about the roots, takes as long as this many points.
        for alpha, point_count in ((0.5, 110), (0.8, 1200)):
            minima, our_time = time_calls(
                lambda a: verify.minimum_coverage("location(cauchy)", alpha=a),
                draw_decimals(alpha - 1e-5, alpha + 1e-5, 2),
            )
            assert all(result.verdict == "certified" for result in minima)
            peer = f"{point_count} mpmath points"
            yield f"certified minimum, Cauchy, alpha = {alpha}", peer, our_time, point_count * point_time, 10


def compare_student_times():
    # A fresh alpha shares no node with an earlier call.
    cases = list(zip((5, 5, 12), draw_decimals(1, 4, 2), draw_decimals(0.04, 0.1, 2), strict=True))
    our_results, our_time = time_calls(
        lambda case: verify.coverage(f"student({case[0]})", case[1], alpha=case[2], digits=25).value, cases
    )
    peer_results, peer_time = time_calls(lambda case: compute_peer_student_coverage(*case), cases)
    assert all(abs(a - b) < 1e-24 for a, b in zip(our_results, peer_results, strict=True))
    yield "certified Student coverage, 25 digits", "mpmath quad", our_time, peer_time, 20


def time_curve(taus, jobs):
    start = time.perf_counter()
    curve = verify.coverage_curve("scale(f(3, 12))", taus, alpha="0.05", digits=25, jobs=jobs)
    return curve.points, time.perf_counter() - start


def run_benchmarks():
    for name in ("normal", "gamma", "F"):
        yield from compare_times(name, PIVOTS[name])
    yield from compare_student_times()
    for size in (10_000, 50_000):
        taus = draw_decimals(0, 8, size - 1)
        (parallel_points, parallel_time) = time_curve(taus, 2)
        (serial_points, serial_time) = time_curve(taus, 1)
        assert serial_points == parallel_points
        yield f"curve of {size:,} points on two workers", "one worker", parallel_time, serial_time, 1.7
