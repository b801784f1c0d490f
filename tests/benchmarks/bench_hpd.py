"""HPD intervals: one at 30 digits against mpmath's findroot, and an array against a loop over brentq."""

import math
import random
from collections.abc import Iterator
from time import perf_counter, process_time

import mpmath
import numpy as np
from scipy import optimize, special

import verify

DIGITS = 30
CASE_COUNT = 40
SHAPE = 4.5


def solve_with_findroot(shape: str, alpha: str) -> mpmath.matrix:
    """Equal densities and the right mass, from SciPy's shortest of 200 intervals, with ten guard digits."""
    tails = float(alpha) * special.expit([k / 10 for k in range(-180, 20)])
    lows, highs = (
        special.gammaincinv(float(shape), tails),
        special.gammainccinv(float(shape), float(alpha) - tails),
    )
    shortest_index = (highs - lows).argmin()
    with mpmath.workdps(DIGITS + 10):
        k = mpmath.mpf(shape)
        mass = 1 - mpmath.mpf(alpha)
        return mpmath.findroot(
            lambda a, b: (
                (k - 1) * mpmath.log(b / a) - (b - a),
                mpmath.gammainc(k, a, b, regularized=True) - mass,
            ),
            (lows[shortest_index], highs[shortest_index]),
        )


def solve_with_brentq(t: float, alpha: float) -> tuple[float, float]:
    """The pivot is -log X for a gamma X. Solve for the part of alpha below the interval."""
    mass = special.gammainc(SHAPE, math.exp(t))

    def compute_points(rest: float) -> tuple[float, float]:
        return special.gammaincinv(SHAPE, (1 - rest) * mass), special.gammaincinv(
            SHAPE, (alpha - rest) * mass
        )

    def compare_densities(rest: float) -> float:
        left, right = compute_points(rest)
        return SHAPE * math.log(left / right) - (left - right)

    smallest = alpha * 1e-12
    rest = (
        0
        if compare_densities(smallest) >= 0
        else optimize.brentq(compare_densities, smallest, alpha - smallest)
    )
    left, right = compute_points(rest)
    return t - math.log(left) if rest else 0.0, t - math.log(right)


def compare_arrays(size: int, peer_size: int) -> tuple[float, float]:
    generator = np.random.default_rng()
    family = f"scale(gamma({SHAPE}))"
    verify.interval(family, generator.normal(3, 1, 10), alpha=0.1, spending="hpd")  # the first call imports
    a1 = generator.normal(3, 1.5, size)
    start = process_time()
    result = verify.interval(family, a1, alpha=0.05, spending="hpd")
    middle = process_time()
    expected = [solve_with_brentq(t, 0.05) for t in a1[:peer_size].tolist()]
    peer_time = (process_time() - middle) * size / peer_size
    np.testing.assert_allclose(np.transpose(list(result))[:peer_size], expected, atol=1e-8)
    return middle - start, peer_time


def run_benchmarks() -> Iterator[tuple[str, str, float, float, float]]:
    yield "100,000 HPD intervals, gamma scale", "a loop over brentq", *compare_arrays(100_000, 10_000), 50
    cases = [
        (f"{random.uniform(2, 30):.3f}", f"{random.uniform(0.01, 0.3):.3f}") for _ in range(CASE_COUNT + 1)
    ]
    our_time = peer_time = 0.0
    for index, (shape, alpha) in enumerate(cases):
        start = perf_counter()
        result = verify.posterior(f"gamma({shape})", alpha=alpha, digits=DIGITS)
        middle = perf_counter()
        expected = solve_with_findroot(shape, alpha)
        if index:  # the first call imports
            our_time = our_time + middle - start
            peer_time = peer_time + perf_counter() - middle
        assert all(abs(a - b) < b * 10.0**-DIGITS for a, b in zip(result.intervals[0], expected, strict=True))
    yield (
        "HPD interval of a gamma, 30 digits",
        "mpmath findroot",
        our_time / CASE_COUNT,
        peer_time / CASE_COUNT,
        10,
    )
