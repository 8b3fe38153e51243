import itertools
import logging
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest
from distributed import LocalCluster

from greedify_core import workers
from greedify_core.errors import InputError, LimitError
from greedify_core.workers import map_in_order

WAYS = [{}, {"jobs": 2}, {"jobs": 2, "threads": True}]


def local_cluster(**options):
    return LocalCluster(
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        threads_per_worker=1,
        silence_logs=logging.CRITICAL,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0", "allowed_failures": 1},
        **options,
    )


@pytest.fixture(scope="module")
def address():
    with local_cluster(n_workers=2) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("way", WAYS)
def test_results_keep_their_order(way):
    assert list(map_in_order(lambda n: n * n, range(40), **way)) == [n * n for n in range(40)]
    assert list(map_in_order(abs, [], **way)) == []


def test_threads_share_this_process_and_run_at_once():
    both = threading.Barrier(2, timeout=30)
    assert sorted(map_in_order(lambda _: both.wait(), range(2), jobs=2, threads=True)) == [0, 1]


@pytest.mark.parametrize("way", WAYS)
def test_an_error_in_a_task_reaches_the_caller(way):
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda n: 1 / n, [2, 1, 0], **way))


def test_stopping_early_prints_nothing():
    script = (
        "import itertools\n"
        "from greedify_core.workers import map_in_order\n"
        "for threads in (False, True):\n"
        "    for n in map_in_order(abs, itertools.count(), jobs=2, threads=threads):\n"
        "        if n == 5: break\n"
        "    print(n)\n"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=100)
    assert (done.stdout, done.stderr) == ("5\n5\n", "")


def test_a_killed_local_worker_is_a_limit():
    with pytest.raises(LimitError, match="worker was killed"):
        list(map_in_order(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(2), jobs=2))


@pytest.mark.parametrize("jobs", [0, -1, 1.5, "2"])
def test_jobs_is_a_positive_whole_number(jobs):
    with pytest.raises(InputError, match="jobs must be"):
        map_in_order(abs, [1], jobs=jobs)


def test_a_cluster_does_the_work_and_leaves_tasks_as_they_are(address):
    tasks = [(abs, -n) for n in range(12)]
    results = list(map_in_order(lambda task: (task, os.getpid()), tasks, scheduler=address))
    assert [task for task, _ in results] == tasks
    assert os.getpid() not in {pid for _, pid in results}


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_cluster_may_be_left_early_or_by_an_error(address):
    endless = map_in_order(abs, itertools.count(), scheduler=address, jobs=3)
    assert list(itertools.islice(endless, 5)) == [0, 1, 2, 3, 4]
    endless.close()
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda n: 1 / n, [1, 0], scheduler=address))


def test_results_survive_a_killed_worker(address, tmp_path):
    mark = tmp_path / "killed"

    def square(n):
        if n == 7 and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return n * n

    assert list(map_in_order(square, range(30), scheduler=address)) == [n * n for n in range(30)]
    assert mark.exists()


def test_a_task_that_kills_every_worker_is_a_limit(address):
    with pytest.raises(LimitError, match="killed each worker"):
        list(map_in_order(lambda _: os.kill(os.getpid(), signal.SIGKILL), [0], scheduler=address))


def test_a_cluster_without_workers_is_a_limit(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 2)
    with local_cluster(n_workers=0) as cluster, pytest.raises(LimitError, match="no worker"):
        list(map_in_order(abs, [1], scheduler=cluster.scheduler_address))


def test_a_lost_scheduler_is_a_limit(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 2)
    with local_cluster(n_workers=1, processes=False, protocol="tcp") as cluster:
        results = map_in_order(abs, itertools.count(), scheduler=cluster.scheduler_address)
        assert next(results) == 0
    with pytest.raises(LimitError, match="was lost"):
        list(results)


def test_an_unreachable_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        port = silent.getsockname()[1]
        for address in (
            f"tcp://127.0.0.1:{port}",
            f"nonsense://127.0.0.1:{port}",
            "tcp://127.0.0.1:port",
            "",
        ):
            with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
                list(map_in_order(abs, [1], scheduler=address))


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"dask extra: .*pip install .*'distributed>="):
        list(map_in_order(abs, [1], scheduler="unused"))
