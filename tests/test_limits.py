"""Input over each limit is rejected with a message that names it, under limits on memory and CPU time."""

import json
import os
import re
import subprocess
import sys

import pytest

INTERVAL = ["interval", "location(normal)", "--alpha", "0.05"]
OVER_LIMIT_COMMANDS = [
    [*INTERVAL, "--a1", "1", "--digits", "10001"],
    [*INTERVAL, "--a1", "1e999999999999"],
    [*INTERVAL, "--a1", "9" * 60_000],
    [*INTERVAL, "--a1", "1", "--spending", "alpha*" + "*".join(f"min(p, 1/{k})" for k in range(2, 40))],
    ["interval", "student(1e-7)", "--a1", "1", "--alpha", "0.05"],
    ["interval", "scale(gamma(1e300))", "--a1", "1", "--alpha", "0.05"],
    ["interval", "normal_quantile(1e6, 9)", "--a1", "1", "--alpha", "0.05"],
    [
        "interval",
        "location(" + "mixture([" * 300 + "normal" + "])" * 300 + ")",
        "--a1",
        "1",
        "--alpha",
        "0.05",
    ],
    ["posterior", "poisson_signal(1e12)", "--alpha", "0.05"],
    ["prove", "9**9**9**9 > 0"],
    ["prove", "((x + 1)**9999)**9999 > 0"],
    ["prove", "(" * 5000 + "x" + ")" * 5000 + " > 0"],
    ["prove", "x + " * 20_000 + "x > 0"],
    ["coverage", "location(normal)", "--alpha", "0.05", "--tau", "0:1:1e12"],
    ["coverage", "location(normal)", "--alpha", "0.05", "--tau", "1", "--simulate", str(10**15)],
    ["vectors", "location(normal)", "--count", str(10**9)],
]
RESOURCE_LIMITED_SCRIPT = """
import json, resource, sys
from click.testing import CliRunner
from verify.cli import main

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
results = [CliRunner().invoke(main, arguments) for arguments in json.load(sys.stdin)]
json.dump([(result.exit_code, result.stderr) for result in results], sys.stdout)
"""


def test_input_over_a_limit_is_rejected_within_resource_limits():
    pytest.importorskip("resource", reason="resource limits need POSIX")
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves memory
    output = subprocess.check_output(
        [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT],
        input=json.dumps(OVER_LIMIT_COMMANDS),
        text=True,
        env=environment,
    )
    for arguments, (exit_code, message) in zip(OVER_LIMIT_COMMANDS, json.loads(output), strict=True):
        assert exit_code == 2, str(arguments)[:200]
        assert re.search(r"limit|range|to \d", message), message
