"""The command line: one thin module per command, each with a click `command`.

A module imports the mathematics lazily, so that `--help` is fast.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from io import TextIOWrapper
from types import FrameType
from typing import Any, NoReturn
lazy import traceback

import click

from verify.errors import InputError, UndecidedError, make_unknown_name_error

COMMANDS = (
    "check",
    "interval",
    "posterior",
    "coverage",
    "evaluate",
    "prove",
    "spending",
    "latex",
    "export",
    "vectors",
    "compare",
)


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            raise make_unknown_name_error("command", cmd_name, COMMANDS)
        return import_module(f"verify.cli.{cmd_name}").command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _report_errors():  # --help and --version print here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _report_errors():
            return super().invoke(ctx)

    def __call__(self, *args: Any, **kwargs: Any) -> object:
        """The entry point of the process, which owns the signal handlers and the standard streams."""
        signal.signal(signal.SIGTERM, _raise_terminated)
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return self.main(*args, **kwargs)
        except OSError:  # click could not write a usage error to standard error
            sys.exit(2)
        except Exception:  # Python's own exit status would be 1, which means refuted
            _exit_with_message(
                f"{traceback.format_exc()}Internal error: this is a bug in verify, and not a verdict.", 70
            )
        finally:
            _discard_unwritable_output()


class _Terminated(KeyboardInterrupt):
    """SIGTERM unwinds the stack as Ctrl-C does, which stops workers and removes temporary files."""


def _raise_terminated(signal_number: int, frame: FrameType | None) -> NoReturn:
    raise _Terminated


@contextmanager
def _report_errors() -> Iterator[None]:
    """Give each failure its exit status. Click would give most of them 1, which means refuted."""
    try:
        try:
            yield
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except InputError as error:
        _exit_with_message(f"Error: {error}", 2)
    except UndecidedError as error:
        _exit_with_message(f"Undecided: {error}", 3)
    except MemoryError:
        _exit_with_message("Undecided: Out of memory; use a smaller input, fewer digits or fewer jobs.", 3)
    except BrokenPipeError:
        sys.exit(141)  # silent, as for a process that SIGPIPE ends
    except (OSError, EOFError) as error:
        _exit_with_message(
            f"Error: Input or output failed: {error}; check the disk space and the permissions.", 2
        )
    except _Terminated:
        _exit_with_message("Terminated.", 143)
    except KeyboardInterrupt:
        _exit_with_message("Interrupted.", 130)


def _exit_with_message(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        click.echo(message, err=True)
    sys.exit(status)


def _discard_unwritable_output() -> None:
    """Python flushes both streams at exit, and a failure there would replace the exit status with 120."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group("verify", cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="credible-verify", prog_name="verify")
def main() -> None:
    """Prove, certify and refute statements about credible intervals on a bounded parameter.

    Exit status: 0 holds; 1 refuted, vacuous, inadmissible or mismatched; 2 bad input or a failed write;
    3 undecided.

    \b
    Example:
      verify check
    """
