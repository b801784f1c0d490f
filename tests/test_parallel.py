import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import verify
from verify import parallel
from verify.parallel import map_tasks


def run_sweeps(**workers):
    return (
        verify.coverage_curve("student(4)", np.linspace(0, 4, 60), alpha=0.1, **workers),
        verify.minimum_table(["scale(gamma(2))", "location(normal)"], [0.1, 0.05], **workers),
        verify.simulate_coverage("location(gumbel)", 1, alpha=0.1, draws=600_000, seed=5, **workers),
    )


def test_results_do_not_depend_on_the_workers():
    with ThreadPoolExecutor(3) as threads:
        assert run_sweeps() == run_sweeps(jobs=2) == run_sweeps(executor=threads)


def test_dead_worker_raises():
    with pytest.raises(verify.UndecidedError, match="worker died"):
        list(map_tasks(os._exit, [1, 1], jobs=2))


@pytest.mark.parametrize("guard", ['if __name__ == "__main__":', "if True:"])
def test_script_with_workers_requires_main_guard(tmp_path, guard):
    call = 'verify.coverage_curve("location(normal)", [0], alpha=0.25, jobs=2)'
    (tmp_path / "script.py").write_text(f"import verify\n{guard}\n    print(float({call}.values[0]))")
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    if "__main__" in guard:
        assert float(run.stdout) == pytest.approx(1 / 1.25)
    else:
        assert 'put the call under `if __name__ == "__main__":`' in run.stderr.splitlines()[-1]


def test_worker_output_does_not_corrupt_json(tmp_path):
    (tmp_path / "custom_claims.py").write_text(
        "from verify.claims import Comparison, Section\n"
        "section = Section('Custom')\n"
        "@section.computed('a', 'A', families=())\n"
        "def print_and_compare(family, digits):\n"
        "    print('working', flush=True)\n"
        "    yield Comparison(1, '<', 2, {})\n"
    )
    command = [
        sys.executable,
        "-m",
        "verify",
        "check",
        tmp_path / "custom_claims.py",
        "--jobs",
        "2",
        "--json",
    ]
    assert json.loads(subprocess.run(command, capture_output=True).stdout)["ok"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_stops_the_workers_without_a_traceback():
    arguments = ["coverage", "location(cauchy)", "--alpha", "0.1", "--tau", "0:9:100000", "--jobs", "2"]
    process = subprocess.Popen(
        [sys.executable, "-m", "verify", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    time.sleep(5)
    os.killpg(process.pid, signal.SIGINT)
    # The pipe closes only once every worker has exited.
    assert (process.communicate(timeout=30)[1], process.returncode) == ("Interrupted.\n", 130)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("signal_name", ["SIGTERM", "SIGKILL"])
def test_workers_exit_when_their_parent_is_killed(tmp_path, signal_name):
    (tmp_path / "script.py").write_text(
        "import time\n"
        "from verify.parallel import map_tasks\n"
        "def run_task(duration):\n"
        "    print('started', flush=True)\n"
        "    time.sleep(duration)\n"
        "if __name__ == '__main__':\n"
        "    list(map_tasks(run_task, [60, 60], jobs=2))\n"
    )
    process = subprocess.Popen([sys.executable, tmp_path / "script.py"], stderr=subprocess.PIPE, text=True)
    assert process.stderr.readline().startswith("started")
    process.send_signal(signal.Signals[signal_name])
    process.communicate(timeout=20)  # the pipe closes only once every worker has exited
    assert process.returncode == -signal.Signals[signal_name]


def test_jobs_may_be_a_numpy_integer():
    assert list(map_tasks(abs, [-1, 2], jobs=np.int64(2))) == [1, 2]


@pytest.fixture
def cluster(monkeypatch):
    """A Dask cluster in this process, with one worker."""
    distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")
    monkeypatch.setattr(parallel, "WORKER_TIMEOUT", 0.1)
    settings = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with (
        # Closing a cluster whose scheduler has stopped waits for this timeout.
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "1s"}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster,
    ):
        yield cluster


def remove_workers(cluster):
    for worker in list(cluster.workers.values()):
        cluster.sync(worker.close)


def run_on_cluster(cluster, function, tasks):
    with parallel.open_executor(1, cluster.scheduler_address) as executor:
        return list(map_tasks(function, tasks, executor=executor))


def test_a_slow_task_is_not_a_worker_timeout(cluster):
    assert run_on_cluster(cluster, time.sleep, [1.2]) == [None]


def test_an_exception_in_a_dask_task_keeps_its_type(cluster):
    with pytest.raises(ValueError, match="invalid literal"):
        run_on_cluster(cluster, int, ["1", "x"])


def test_a_cluster_without_workers_times_out(cluster):
    remove_workers(cluster)
    with pytest.raises(verify.UndecidedError, match="no workers"):
        run_on_cluster(cluster, abs, [1])


def test_a_lost_scheduler_is_undecided(cluster, monkeypatch):
    remove_workers(cluster)
    monkeypatch.setattr(parallel, "WORKER_TIMEOUT", 30)
    timer = threading.Timer(0.2, cluster.sync, [cluster.scheduler.close])
    with parallel.open_executor(1, cluster.scheduler_address) as executor:
        timer.start()
        with pytest.raises(verify.UndecidedError, match="was lost"):
            list(map_tasks(abs, [1], executor=executor))
    timer.join()


def test_a_worker_with_another_version_is_refused(cluster, monkeypatch):
    with parallel.open_executor(1, cluster.scheduler_address) as executor:
        digests = iter(["client digest", "worker digest"])
        monkeypatch.setattr(parallel, "compute_source_digest", lambda: next(digests))
        with pytest.raises(verify.InputError, match="another version"):
            list(map_tasks(abs, [1], executor=executor))


def test_dask_gives_the_same_report(run_json):
    distributed = pytest.importorskip("distributed", reason="Dask is an optional extra")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster:
        for arguments in (
            ["coverage", "scale(gamma(2))", "--alpha", "0.1", "--tau", "0:3:60", "--simulate", "100"],
            [
                "check",
                "--only",
                "corollary-1-strict-families",
                "--family",
                "location(normal)",
                "--family",
                "student(3)",
            ],
        ):
            assert run_json(*arguments, "--scheduler", cluster.scheduler_address) == run_json(*arguments)


def test_unreachable_scheduler_is_an_input_error(run):
    pytest.importorskip("distributed", reason="Dask is an optional extra")
    with socket.socket() as unlistening_socket:  # a port of our own, on which nothing listens
        unlistening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}"
        result = run("coverage", "location(normal)", "--alpha", "0.1", "--tau", "1", "--scheduler", address)
    assert result.exit_code == 2
    assert "No Dask scheduler answers" in result.stderr
