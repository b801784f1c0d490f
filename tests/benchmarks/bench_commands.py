"""Whole commands, each in a fresh process, against starting SymPy."""

import compileall
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import verify.proofs

MAX_MEMORY_MB = 500
# A child's peak memory starts at its parent's size, so a minimal launcher starts it.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_process(*arguments):
    """Return the seconds that a new Python process takes, and its peak memory in MB. It must exit with 0."""
    seconds, memory = map(
        float, subprocess.check_output([sys.executable, "-c", LAUNCHER, *arguments]).split()
    )
    return seconds, memory / (2**20 if sys.platform == "darwin" else 2**10)


def build_commands():
    """Return each command, with random input, and its maximum time as a multiple of `import sympy`."""
    x = f"{random.uniform(0, 4):.6f}"
    alpha = f"{random.uniform(0.04, 0.1):.6f}"
    return [
        (["check"], 20),
        (["interval", "location(normal)", "--a1", x, "--alpha", alpha], 3),
        (["prove", "(1-alpha)/(1+alpha) < 1-3*alpha/2", "--given", f"0 < alpha < {alpha}"], 3),
        (["posterior", "gamma(4.5)", "--alpha", alpha, "--method", "hpd"], None),
        (["coverage", "scale(gamma(4.5))", "--alpha", alpha, "--min"], None),
        (["spending", "equal-tails", "--alpha", alpha], None),
        (["latex", "bounds", "location(logistic)", "--alpha", alpha], None),
    ]


def run_benchmarks():
    for package in (verify, verify.proofs):  # as pip does, since SymPy's bytecode is there too
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    for index, (arguments, max_ratio) in enumerate(build_commands()):
        runs = [
            (
                measure_process("-m", "verify", *build_commands()[index][0]),
                measure_process("-c", "import sympy"),
            )
            for _ in range(3)
        ]
        (seconds, memory), (import_time, _) = map(min, zip(*runs, strict=True))
        assert memory < MAX_MEMORY_MB
        label = f"`verify {arguments[0]}` ({memory:.0f} MB)"
        yield label, "import sympy", seconds, import_time, max_ratio and 1 / max_ratio

    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "test_other.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
        runs = [
            [
                measure_process("-m", "pytest", directory, *options)[0]
                for options in ([], ["-p", "no:credible_verify"])
            ]
            for _ in range(7)
        ]
    yield "an unrelated pytest run", "without our plugin", *map(min, zip(*runs, strict=True)), None
