"""Exit status 1 is a verdict, so no failure of the environment may give it."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and POSIX signals")


def run_process(*arguments, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([sys.executable, *arguments], timeout=60, **streams | options)


def run_command_body(body, **options):
    """Run the real entry point, with `body` as the code of a command, which avoids importing SymPy."""
    program = (
        "import os, signal, sys, click, verify.cli, verify.cli.prove\n"
        f"def run_body(**options):\n    {body}\n"
        "verify.cli.prove.command.callback = run_body\n"
        "verify.cli.main(['prove', 'x'])"
    )
    return run_process("-c", program, **options)


@pytest.fixture
def closed_pipe():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb") as pipe:
        yield pipe


@pytest.fixture
def full_disk():
    with open("/dev/full", "wb") as file:
        yield file


WRITERS = {
    "help": lambda **options: run_process("-m", "verify", "--help", **options),
    "flushed": lambda **options: run_command_body("click.echo('proved')", **options),
    "buffered": lambda **options: run_command_body("print('refuted'); sys.exit(1)", **options),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_closed_pipe_exits_silently_with_141(closed_pipe, writer):
    result = WRITERS[writer](stdout=closed_pipe)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_is_a_one_line_error(full_disk, writer):
    result = WRITERS[writer](stdout=full_disk)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert b"No space left on device" in line


@pytest.mark.parametrize("argument", ["--help", "unknown-command", "--unknown-option"])
def test_an_unwritable_stderr_keeps_the_exit_status(full_disk, argument):
    assert run_process("-m", "verify", argument, stdout=full_disk, stderr=full_disk).returncode == 2


@pytest.mark.parametrize(
    ("body", "expected_status", "expected_message"),
    [("raise MemoryError", 3, b"Out of memory"), ("1 / 0", 70, b"Internal error"), ("sys.exit(1)", 1, b"")],
)
def test_only_a_verdict_exits_with_1(body, expected_status, expected_message):
    result = run_command_body(body)
    assert result.returncode == expected_status
    assert expected_message in result.stderr


def test_sigterm_during_a_write_keeps_the_file_and_removes_the_temporary_file(tmp_path):
    output_path = tmp_path / "out.txt"
    output_path.write_text("old")
    result = run_command_body(
        "from verify.io.atomic import write_atomically\n"
        "    with write_atomically('out.txt') as draft:\n"
        f"        draft.write_text('new'); signal.raise_signal({signal.SIGTERM:d})",
        cwd=tmp_path,
    )
    assert (result.returncode, result.stderr) == (143, b"Terminated.\n")
    assert (list(tmp_path.iterdir()), output_path.read_text()) == ([output_path], "old")


@pytest.mark.parametrize("statement", ["click.echo({!a})", "print({!a})"])
def test_characters_outside_the_output_encoding_are_escaped(statement):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = run_command_body(statement.format("\N{GREEK SMALL LETTER ALPHA} é"), env=environment)
    assert (result.returncode, result.stdout) == (0, b"\\u03b1 \xe9\n")
