"""The certified minimum for binomial_count(1000), against SciPy's binom.pmf summed on a grid of tau."""

from collections.abc import Iterator
from time import process_time

import numpy as np
from scipy import stats

import verify

TRIAL_COUNT = 1000
GRID_SIZE = 10_000
ALPHA = 0.05


def compute_grid_minimum(low, high):
    counts = np.arange(TRIAL_COUNT + 1)[:, None]
    posterior = stats.beta(counts + 1, TRIAL_COUNT - counts + 1)
    taus = np.linspace(low, high, GRID_SIZE)
    is_covered = (posterior.ppf(ALPHA / 2) <= taus) & (taus <= posterior.isf(ALPHA / 2))
    return (stats.binom.pmf(counts, TRIAL_COUNT, taus) * is_covered).sum(axis=0).min()


def run_benchmarks() -> Iterator[tuple[str, str, float, float, float]]:
    options = {"alpha": ALPHA, "spending": "posterior-equal-tails"}
    verify.minimum_coverage("binomial_count(5)", tau_range=(0.1, 0.9), **options)  # compiles the formulas
    # Over every tau the minimum is 0, at tau = 0, which ends the search. The second range needs every jump.
    for low, high in ((0, 1), (0.001, 0.999)):
        start = process_time()
        minimum = verify.minimum_coverage(f"binomial_count({TRIAL_COUNT})", tau_range=(low, high), **options)
        our_time = process_time() - start
        start = process_time()
        grid_minimum = compute_grid_minimum(low, high)
        peer_time = process_time() - start
        assert minimum.verdict == "certified"
        assert minimum.lower <= grid_minimum < minimum.upper + 0.02  # a grid misses the limit at a jump
        yield (
            f"certified minimum, binomial_count({TRIAL_COUNT}), tau from {low} to {high}",
            f"SciPy binom.pmf at {GRID_SIZE:,} values of tau",
            our_time,
            peer_time,
            1,
        )
