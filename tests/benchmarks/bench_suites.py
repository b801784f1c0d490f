"""The test of a whole distribution, in a fresh process, against starting SymPy."""

from bench_commands import measure_process

PROGRAM = """
import scipy.stats
from verify import testing
report = testing.check_distribution(scipy.stats.gamma, "gamma(shape)")
assert len(report.methods) == 8 and len(report.outcomes) > 10_000
print(report)
"""


def run_benchmarks():
    our_time = min(measure_process("-c", PROGRAM)[0] for _ in range(2))
    import_time = min(measure_process("-c", "import sympy")[0] for _ in range(3))
    yield "test all of SciPy's gamma", "import sympy", our_time, import_time, 1 / 25
