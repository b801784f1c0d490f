import os
import subprocess
import sys

import pytest

NORMAL = ("--family", "location(normal)")
FILE = """
from verify.claims import Section
print("noise")
section = Section("Mine \\x1b[31m[bold]")
lemma = section.claim("lemma", "A [red]square", "x**2 > 0", given="x != 0")
section.claim("printed", "Without the condition", "x**2 > 0", corrected_by=lemma)
section.claim("wrong", "Too much", "x**2 > x", given="x > 0", cites=lemma)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mine.py").write_text(FILE)
    return tmp_path / "mine.py"


def test_the_report_sets_errata_apart_from_failures(run, file):
    result = run("check", file)
    claims, errata, failures, summary = result.stdout.split("\n\n")
    assert "A [red]square" in claims and "given x != 0" in claims and "cites lemma (proved)" in claims
    assert "[printed]" in errata and "[wrong]" not in errata
    assert "expected proved, but x**2 > x is false at x = 1" in failures
    assert summary == "3 claims: 1 proved, 1 refuted, 1 erratum confirmed; 1 not as expected.\n"
    assert "\x1b" not in result.stdout
    assert result.exit_code == 1


def test_json_is_not_corrupted_by_what_a_file_prints(run_json, file):
    claims = run_json("check", file)["claims"]
    assert [(each["id"], each["verdict"], each["expected"]) for each in claims] == [
        ("lemma", "proved", "proved"),
        ("printed", "refuted", "refuted"),
        ("wrong", "refuted", "proved"),
    ]


def test_only_shows_what_a_verdict_rests_on(run):
    result = run("check", "--only", "theorem-1b", *NORMAL)
    labels = [line.split()[0] for line in result.stdout.splitlines() if line[2:3].strip() and line[0] == " "]
    assert labels == ["statement", "given", "where", "random", "cites", "steps", "facts", "verdict"]
    assert result.exit_code == 0


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(file):
    reader, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(
        [sys.executable, "-m", "verify", "check", file],
        stderr=terminal,
        stdout=subprocess.PIPE,
        env=environment,
        timeout=60,
    )
    os.close(terminal)
    assert b"Checking" in os.read(reader, 65536)
    os.close(reader)


def test_check_runs_on_dask(run_json, file):
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    options = {
        "n_workers": 1,
        "processes": False,
        "dashboard_address": None,
        "protocol": "tcp",
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**options) as cluster:
        assert run_json("check", file, "--scheduler", cluster.scheduler_address) == run_json("check", file)


@pytest.mark.parametrize(
    ("arguments", "status", "expected_text"),
    [
        (["prove", "-x**2 <= 0"], 0, "proved"),
        (["prove", "-h < 0", "--given", "h > 0"], 0, "proved"),
        (["prove", "diff(h, x) = 2*x", "--let", "h = x^2"], 0, "proved"),
        (["prove", "h > 0", "--let", "h"], 2, "NAME = EXPRESSION"),
        (["prove", "x > 0"], 1, "false at x = 0"),
        (["prove", "x > 0", "--given", "x < x"], 1, "vacuous"),
        (
            ["prove", "sin(x) + sin(sqrt(2)*x) < 2", "--given", "x > 0", "--timeout", "0.2"],
            3,
            "undecided",
        ),
        (["prove", "x >> 0"], 2, "Column 4"),
        (["prove", "x > 0", "--timeout", "nan"], 2, "timeout"),
        (["spending", "equal-tails"], 0, "(1 - alpha)/(1 + alpha) (proved)"),
        (["spending", "alpha/2", "--alpha", "0.05"], 1, "admissible         no"),
        (["prove", "-h"], 0, "Usage:"),
        (["prove", "x > 0", "-h"], 0, "Usage:"),
        (["spending", "-h"], 0, "Usage:"),
        (["spending", "-(-alpha)", "--alpha", "0.1"], 1, "from 1/110 to 1/11"),
        (["spending", "min(alpha, 1/40 + p/(2*(1-p)))", "--given", "alpha == 0.05"], 0, "given "),
        (["spending", "2*alpha"], 1, "spending function  no"),
        (["spending", "equal-tail"], 2, "did you mean 'equal-tails'"),
        (["check", "--only", "theorem1b"], 2, "did you mean 'theorem-1b'"),
        (["check", "--family", "location(norml)"], 2, "did you mean 'normal'"),
        (["check", "missing.py"], 2, "Cannot read"),
    ],
)
def test_exit_status(run, arguments, status, expected_text):
    result = run(*arguments)
    assert result.exit_code == status
    assert expected_text in result.output


def test_obligations_are_exported_and_names_stay_text(run, tmp_path):
    import z3

    assert (
        run(
            "prove",
            "assert/\N{GREEK SMALL LETTER ALPHA} > 0",
            "--given",
            "assert * \N{GREEK SMALL LETTER ALPHA} > 0",
            "--smtlib",
            tmp_path / "out",
        ).exit_code
        == 0
    )
    files = list((tmp_path / "out").iterdir())
    assert len(files) >= 2
    for path in files:
        solver = z3.Solver()
        solver.from_file(str(path))
        assert solver.check() == z3.unsat
