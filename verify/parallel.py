"""Run independent tasks serially, on a process pool, on any executor or on Dask, with results in order."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from numbers import Integral
lazy import hashlib
lazy from importlib.resources import files
lazy from multiprocessing import forkserver
lazy from pathlib import Path

lazy import cloudpickle
lazy import distributed

from verify import limits
from verify.errors import InputError, UndecidedError, format_value

CONNECT_TIMEOUT = 5  # seconds for a Dask scheduler to accept a connection
RESPONSE_TIMEOUT = 60  # seconds for a connected scheduler to answer a request
WORKER_TIMEOUT = 10  # seconds for which a Dask cluster may have no workers
_MAX_DEFAULT_JOBS = 4  # each worker takes up to 200 MB
_POLL_INTERVAL = 0.5  # seconds


def map_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    jobs: int = 1,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Yield `function(task)` for each of `tasks`. With workers, all three must be picklable."""
    if not isinstance(jobs, Integral) or not 1 <= jobs <= limits.MAX_JOBS:
        raise InputError(
            f"jobs must be a whole number from 1 to {limits.MAX_JOBS}, but is {format_value(jobs)}."
        )
    try:
        with open_executor(int(jobs)) if executor is None else nullcontext(executor) as active_executor:
            yield from (
                map(function, tasks) if active_executor is None else active_executor.map(function, tasks)
            )
    except BrokenExecutor:
        raise _make_dead_worker_error() from None


def count_default_jobs() -> int:
    """Return the number of workers for a command that may use every core."""
    return min(os.process_cpu_count() or 1, _MAX_DEFAULT_JOBS)


def preload_modules(names: Iterable[str]) -> None:
    """Start importing `names` for future workers, which then share that work. It is global to the process."""
    if multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_forkserver_preload(list(names))
        forkserver.ensure_running()


def open_executor(jobs: int, scheduler: str | None = None) -> AbstractContextManager[Executor | None]:
    """Open an executor on the Dask `scheduler` if given, else on `jobs` processes; None if `jobs` is 1."""
    if scheduler is not None:
        return _connect_to_dask(scheduler)
    return _open_process_pool(jobs) if jobs > 1 else nullcontext()


@contextmanager
def _open_process_pool(jobs: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(jobs, initializer=_initialize_worker)
    try:
        yield pool
    except BaseException:
        pool.terminate_workers()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _initialize_worker() -> None:
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # only the parent handles Ctrl-C, so workers print no tracebacks
    sys.stdout = sys.stderr  # output from a claim file must not mix with the parent's report
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A parent that is killed by a signal cannot terminate its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _make_dead_worker_error() -> UndecidedError:
    return UndecidedError(
        "A worker died before it finished. If memory ran out, use fewer jobs. In a script, put the call "
        'under `if __name__ == "__main__":`, because the workers import the script.'
    )


@contextmanager
def _connect_to_dask(address: str) -> Iterator[Executor]:
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except ImportError:
        raise InputError('--scheduler needs Dask: run pip install ".[dask]" in the clone.') from None
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answers at {format_value(address)}; check the address."
        ) from None
    # The client logs a traceback for each connection failure, which the executor reports as one error.
    logger = logging.getLogger("distributed.client")
    previous_level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        with client:
            yield _DaskExecutor(client, address)
    finally:
        logger.setLevel(previous_level)


class _DaskExecutor(Executor):
    """Supports `map` only. Unlike Dask's executor, it detects an empty cluster and a version mismatch."""

    def __init__(self, client: distributed.Client, address: str) -> None:
        self._client = client
        self._address = format_value(address)

    def map[Result](  # type: ignore[override]
        self, function: Callable[..., Result], tasks: Iterable[object]
    ) -> Iterator[Result]:
        expected_digest = compute_source_digest()
        pickled_function = cloudpickle.dumps(function)

        # A closure is pickled by value, so it also runs on a worker with another version, or with none.
        # Each task has the check, because workers can join at any time.
        def run_task(pickled_task: bytes) -> list[Result]:
            from pickle import loads

            try:
                from verify.parallel import compute_source_digest
            except ImportError, SyntaxError:
                return []
            if compute_source_digest() != expected_digest:
                return []
            return [loads(pickled_function)(loads(pickled_task))]

        pickled_tasks = [cloudpickle.dumps(task) for task in tasks]
        try:
            for future in self._client.map(run_task, pickled_tasks, pure=False):
                if not (results := self._wait_for_result(future)):
                    raise InputError(
                        f"A Dask worker at {self._address} has another version of credible-verify, or none; "
                        "install this version on every worker, and restart the workers."
                    )
                yield from results
        except distributed.KilledWorker:
            raise _make_dead_worker_error() from None
        except OSError, CancelledError, distributed.client.ClosedClientError:
            raise UndecidedError(
                f"The connection to the Dask scheduler at {self._address} was lost; "
                "restart the cluster, and run the command again."
            ) from None

    def _wait_for_result[Result](self, future: distributed.Future[Result]) -> Result:
        deadline = time.monotonic() + WORKER_TIMEOUT
        while True:
            try:
                return future.result(timeout=_POLL_INTERVAL)
            except TimeoutError:
                if future.done():
                    return future.result()
            if self._client.status != "running":
                raise ConnectionError
            if self._client.nthreads(callback_timeout=RESPONSE_TIMEOUT):
                deadline = time.monotonic() + WORKER_TIMEOUT
            elif time.monotonic() > deadline:
                raise UndecidedError(
                    f"The Dask cluster at {self._address} has had no workers for {WORKER_TIMEOUT} s; "
                    "start one with `dask worker ADDRESS`."
                )


@cache
def compute_source_digest() -> str:
    """Return the SHA-256 of the package's source, which differs between commits with one version number."""
    # A set, because verify.proofs is inside the directory of verify except in an editable install.
    paths = {path for name in ("verify", "verify.proofs") for path in Path(str(files(name))).rglob("*.py")}
    sources = sorted(path.read_text(encoding="utf-8") for path in paths)
    return hashlib.sha256("\0".join(sources).encode()).hexdigest()
