"""Run calls in a child process, because only a process can be stopped while it is in compiled code."""

import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pickle import PicklingError

from verify.errors import InputError


class WorkerError(Exception):
    """The call exceeded its timeout, or the child process died."""


class Worker[Request, Response]:
    """Calls `function` in a child process, which is started on first use and again after a failure."""

    def __init__(self, function: Callable[[Request], Response], timeout: float) -> None:
        self._function = function
        self._timeout = timeout
        self._child: tuple[BaseProcess, Connection] | None = None

    def __call__(self, request: Request) -> Response:
        process, connection = self._child or self._start_child()
        try:
            connection.send(request)
            if connection.poll(self._timeout):
                return connection.recv()
            message = f"did not return within the timeout of {self._timeout:g} s"
        except EOFError, ConnectionError:
            process.join(self._timeout)
            message = f"terminated its process with exit code {process.exitcode}"
        self.stop_child()
        raise WorkerError(message)

    def _start_child(self) -> tuple[BaseProcess, Connection]:
        # A forked child inherits `function`, so that a lambda needs no pickling.
        can_fork = "fork" in multiprocessing.get_all_start_methods()
        context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
        connection, child_connection = multiprocessing.Pipe()
        process = context.Process(
            target=_serve_requests, args=(self._function, child_connection, connection), daemon=True
        )
        try:
            process.start()
        except PicklingError as error:
            raise InputError(
                f"On this platform, timeout requires a function that can be pickled ({error}); define it at "
                "the top level of a module."
            ) from None
        child_connection.close()
        self._child = process, connection
        connection.recv()  # start-up does not count towards the timeout
        return self._child

    def stop_child(self) -> None:
        if self._child:
            process, connection = self._child
            self._child = None
            process.kill()
            process.join()
            connection.close()


def _serve_requests[Request, Response](
    function: Callable[[Request], Response], connection: Connection, parent_connection: Connection
) -> None:
    parent_connection.close()  # so that `recv` raises EOFError if the parent is killed
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        connection.send(None)
        while True:
            connection.send(function(connection.recv()))
