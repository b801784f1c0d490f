"""Single certified intervals against hand-written mpmath, and how their time grows with the digits."""

import random
from statistics import geometric_mean

import mpmath
from mpmath import mpf
from pivots import PIVOTS, compute_mpmath_lower, compute_mpmath_upper, time_calls

import verify


def draw_inputs(pivot, count):
    """Return random values of a1, evenly spread over both sides of y0."""
    return [f"{pivot.centre - 1 + 6 * (k + random.random()) / count:.9f}" for k in range(-1, count)]


def compare_times(pivot, digits, count):
    def compute_peer_interval(a1):
        with mpmath.workdps(digits + 10):
            t = mpf(a1)
            alpha = mpf("0.05")
            p = pivot.cdf(-t)
            return compute_mpmath_lower(pivot, t, p, alpha), compute_mpmath_upper(pivot, t, p, alpha)

    values = draw_inputs(pivot, count)
    values[0] = values[-1] + "1"  # warm up on an interval with both ends
    our_results, our_time = time_calls(
        lambda a1: verify.interval(pivot.family, a1, alpha="0.05", digits=digits), values
    )
    peer_results, peer_time = time_calls(compute_peer_interval, values)
    for result, (lower, upper) in zip(our_results, peer_results, strict=True):
        assert abs(result.lower - lower) + abs(result.upper - upper) < upper * mpf(10) ** (1 - digits)
    return our_time, peer_time


def run_benchmarks():
    assert mpmath.libmp.BACKEND == "gmpy", "a fair peer needs gmpy2"
    pivots = {name: pivot for name, pivot in PIVOTS.items() if pivot.cdf}
    pairs = []
    for digits, count in ((50, 200), (1000, 12)):
        for name, pivot in pivots.items():
            pairs.append(compare_times(pivot, digits, count))
            yield f"interval, {name}, {digits} digits", "mpmath", *pairs[-1], 10
    yield "interval, geometric mean of those", "mpmath", *map(geometric_mean, zip(*pairs, strict=True)), 25
    for name, pivot in pivots.items():  # mpmath takes minutes at 10,000 digits, so these have no peer
        yield (
            f"interval, {name}, 10,000 digits",
            "ours at 100",
            time_interval(pivot, 10_000),
            time_interval(pivot, 100),
            None,
        )


def time_interval(pivot, digits):
    values = draw_inputs(pivot, 6)
    _, mean_time = time_calls(
        lambda a1: verify.interval(pivot.family, a1, alpha="0.05", digits=digits), values
    )
    return mean_time
