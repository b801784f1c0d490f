"""A Gumbel sample with unknown location and scale, against the nested integral that any noise can use."""

from collections.abc import Iterator
from time import process_time

import numpy as np

from verify import data

OPTIONS = {"at_least": 2, "alpha": 0.05}


def run_benchmarks() -> Iterator[tuple[str, str, float, float, float]]:
    generator = np.random.default_rng()
    data.location_scale(generator.gumbel(3, 2, 20), "gumbel", **OPTIONS)  # the first call imports
    sample = generator.gumbel(3, 2, 10_000)
    times, results = [], []
    # A rescaled noise is not recognised as Gumbel, and has the same interval for the location.
    for noise in ("gumbel", "gumbel(scale=2)"):
        start = process_time()
        results.append(list(data.location_scale(sample, noise, **OPTIONS)))
        times.append(process_time() - start)
    np.testing.assert_allclose(*results, rtol=1e-7)
    yield "Gumbel `location_scale`, 10,000 observations", "the general nested integral", *times, 10
