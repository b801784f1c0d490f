"""Growth with the size of a sample: 10,000 observations against 1,000."""

from collections.abc import Iterator
from time import process_time

import numpy as np

from verify import data

MODELS = {  # each sample is drawn at a parameter of 3
    "normal mean": lambda generator, n, **options: data.normal_mean(generator.normal(3, size=n), **options),
    "Weibull scale": lambda generator, n, **options: data.scale(
        3 * generator.weibull(2, n), "weibull(2)", **options
    ),
    "Laplace location": lambda generator, n, **options: data.location(
        generator.laplace(3, size=n), "laplace", **options
    ),
    "Cauchy location": lambda generator, n, **options: data.location(
        3 + generator.standard_cauchy(n), "cauchy", **options
    ),
    "F scale": lambda generator, n, **options: data.scale(3 * generator.f(3, 5, n), "f(3, 5)", **options),
    "Gumbel location, unknown scale": lambda generator, n, **options: data.location_scale(
        generator.gumbel(3, 2, n), "gumbel", **options
    ),
}


def run_benchmarks() -> Iterator[tuple[str, str, float, float, float]]:
    generator = np.random.default_rng()
    for name, model in MODELS.items():
        model(generator, 20, at_least=2, alpha=0.05)  # the first call imports
        small_time, large_time = (measure_minimum_time(model, generator, size) for size in (1_000, 10_000))
        yield f"{name}, 10,000 observations", "the same for 1,000", large_time, small_time, 1 / 10


def measure_minimum_time(model, generator, size):
    """Return the minimum CPU time of up to five runs, each on a new sample."""
    times = []
    while len(times) < 5 and sum(times) < 2:
        start = process_time()
        lower, upper = model(generator, size, at_least=2, alpha=0.05)
        times.append(process_time() - start)
        assert abs((lower + upper) / 2 - 3) < 2 * (upper - lower)
    return min(times)
