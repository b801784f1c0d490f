"""`verify compare` against making the references in mpmath. Run it alone to see how it scales."""

import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import mpmath
import numpy as np
from click.testing import CliRunner
from scipy import stats

from verify.cli import main

ROWS = 10_000


def compute_normal_interval(a1, a2, alpha, start):
    p = mpmath.ncdf(-a1 / a2)
    z = mpmath.sqrt(2) * mpmath.erfinv(1 - 2 * min(alpha * (1 - p), (p + alpha * (1 - p)) / 2))
    return max(0, a1 - a2 * z) if p < alpha / (1 + alpha) else 0, a1 + a2 * z


def compute_student_interval(a1, a2, alpha, start):
    def sf(x):
        tail = mpmath.betainc(2.5, 0.5, 0, 5 / (5 + x * x), regularized=True) / 2
        return tail if x > 0 else 1 - tail

    p = sf(a1 / a2)
    above = min(alpha * (1 - p), (p + alpha * (1 - p)) / 2)
    z = mpmath.findroot(lambda x: sf(x) - above, (start, start * (1 + 1e-12)))
    return a1 - a2 * z if p < alpha / (1 + alpha) else 0, a1 + a2 * z


def write_results(directory, distribution, row_count):
    """Write SciPy's results for random cases to a CSV file. Return its path and its rows."""
    generator = np.random.default_rng()
    a2 = generator.uniform(0.5, 2, row_count)
    alpha = generator.uniform(0.01, 0.2, row_count)
    a1 = a2 * generator.uniform(-3, 6, row_count)
    p, q = distribution.cdf(-a1 / a2), distribution.sf(-a1 / a2)
    z = distribution.isf(np.minimum(alpha * q, (p + alpha * q) / 2))
    table = np.column_stack([a1, a2, alpha, np.maximum(0, a1 - a2 * z), a1 + a2 * z])
    path = Path(directory, "results.csv")
    np.savetxt(path, table, fmt="%.17g", delimiter=",", header="a1,a2,alpha,lower,upper", comments="")
    return path, table.tolist()


def time_compare_command(family, distribution, row_count):
    with tempfile.TemporaryDirectory() as directory:
        path, table = write_results(directory, distribution, row_count)
        start = perf_counter()
        result = CliRunner().invoke(main, ["compare", str(path), "--family", family])
        seconds = perf_counter() - start
    assert result.exit_code == 0 and f"Compared {row_count:,} rows" in result.output, result.output
    return seconds, table


def run_benchmarks() -> Iterator[tuple[str, str, float, float, float]]:
    for family, distribution, peer in (
        ("location(normal)", stats.norm, compute_normal_interval),
        ("student(5)", stats.t(5), compute_student_interval),
    ):
        time_compare_command(family, distribution, 300)  # start-up
        our_time, table = time_compare_command(family, distribution, ROWS)
        start = perf_counter()
        with mpmath.workdps(27):  # 17 digits and ten to guard them
            references = [peer(*map(mpmath.mpf, row[:3]), (row[4] - row[0]) / row[1]) for row in table]
        peer_time = perf_counter() - start
        assert np.allclose(np.array(references, float), np.array(table)[:, 3:], rtol=1e-11, atol=1e-12)
        yield f"compare {ROWS:,} rows, {family}", "references in mpmath", our_time, peer_time, 10


if __name__ == "__main__":
    time_compare_command("location(normal)", stats.norm, 300)
    for size in (ROWS, 10 * ROWS):
        elapsed, _ = time_compare_command("location(normal)", stats.norm, size)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{size:>7,} rows: {elapsed:.2f} s, peak memory {peak:.0f} MB")
