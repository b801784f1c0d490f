"""Arrays of intervals in doubles against scipy.stats."""

import numpy as np
from pivots import PIVOTS, compute_scipy_interval, time_calls

import verify

MILLION_ROW_TARGETS = {"normal": 2, "Student": 5, "gamma": 5, "F": 5, "noncentral Student": 50}


def compare_times(pivot, size, repeats):
    generator = np.random.default_rng()
    arrays = [generator.normal(pivot.centre + 1.5, 1.5, size) for _ in range(repeats + 1)]
    peer_size = min(size, 10_000) if pivot.cdf is None else size  # the slowest peer is timed on a part
    our_results, our_time = time_calls(lambda a1: verify.interval(pivot.family, a1, alpha=0.05), arrays)
    peer_results, peer_time = time_calls(
        lambda a1: compute_scipy_interval(pivot, a1[:peer_size], 0.05), arrays
    )
    for a1, result, peer_endpoints in zip(arrays[1:], our_results, peer_results, strict=True):
        reliable = a1[:peer_size] > pivot.centre - 1  # further down, the peer's 1 - G cancels
        for endpoint, expected in zip(result, peer_endpoints, strict=True):
            np.testing.assert_allclose(
                endpoint[:peer_size][reliable], expected[reliable], rtol=1e-7, atol=1e-7
            )
    return our_time, peer_time * size / peer_size


def run_benchmarks():
    for name, pivot in PIVOTS.items():
        for size, repeats in ((1, 400), (100, 40), (10_000, 4), (1_000_000, 2)):
            target = MILLION_ROW_TARGETS[name] if size > 10_000 else 1
            yield f"array of {size:,}, {name}", "scipy.stats", *compare_times(pivot, size, repeats), target
