"""Share independent tasks among cores or machines."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from greedify_core.conversion import to_whole
from greedify_core.errors import InputError, LimitError, quoted
from greedify_core.extras import import_extra

T = TypeVar("T")

PATIENCE_SECONDS = 10
"""How long a cluster may take to answer, or be without workers."""


def map_in_order(
    function: Callable[[Any], T],
    tasks: Iterable[Any],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    threads: bool = False,
) -> Generator[T, None, None]:
    """`function` of each task, in order whatever the number of workers.

    Tasks are drawn as workers come free, so there may be no end to them, and the caller may stop early.
    `threads` suits a function that releases the GIL. `scheduler` is the address of a Dask cluster, on
    which `jobs`, if given, bounds how many tasks are out at once.
    """
    if jobs is not None:
        jobs = to_whole(jobs, "jobs", 1)
    if scheduler is not None:
        return _on_cluster(function, tasks, jobs, scheduler)
    if jobs is None or jobs == 1:
        return (function(task) for task in tasks)
    return _on_cores(function, tasks, jobs, threads)


def _on_cores(
    function: Callable[[Any], T], tasks: Iterable[Any], jobs: int, threads: bool
) -> Generator[T, None, None]:
    from joblib import Parallel, delayed

    parallel = Parallel(n_jobs=jobs, backend="threading" if threads else "loky", return_as="generator")
    results = parallel(delayed(function)(task) for task in tasks)
    try:
        # `yield from` would close the results itself, and joblib warns of those left unused.
        for result in results:  # noqa: UP028
            yield result
    except BrokenExecutor as error:
        raise LimitError("a worker was killed, most likely for lack of memory; lower --jobs") from error
    finally:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()


def _on_cluster(
    function: Callable[[Any], T], tasks: Iterable[Any], jobs: int | None, address: str
) -> Generator[T, None, None]:
    # joblib's Dask backend waits for ever on a task that the cluster gives up, so this drives the client.
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        if not address:
            raise ValueError("the address is empty")
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {quoted(address)}: {error}; "
            "give the address that 'dask scheduler' prints, such as tcp://HOST:8786"
        ) from None
    remaining = iter(tasks)
    out: deque[Any] = deque()
    with client:
        try:
            while True:
                room = (jobs or 4 * _thread_count(client)) - len(out)
                # Dask would look inside a bare argument for tasks and keys of its own.
                out += (
                    client.submit(partial(function, t), pure=False) for t in islice(remaining, max(room, 0))
                )
                if not out:
                    return
                while not _finishes(out[0]):
                    _thread_count(client)
                yield out.popleft().result()
        except distributed.KilledWorker:
            raise LimitError(
                "a task killed each worker that ran it, most likely for lack of memory"
            ) from None
        except (CancelledError, OSError) as error:
            if client.status == "running" and isinstance(error, OSError):
                raise  # The task's own error.
            raise LimitError(f"the connection to the Dask scheduler at {quoted(address)} was lost") from None


def _finishes(future: Any) -> bool:
    try:
        future.exception(timeout=1)
    except TimeoutError:
        return False
    return True


def _thread_count(client: Any) -> int:
    """How many tasks the cluster runs at once, after a wait for its first worker."""
    try:
        if count := sum(client.nthreads().values()):
            return count
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError:
        raise LimitError(
            f"the Dask cluster had no worker for {PATIENCE_SECONDS} s; start one with 'dask worker ADDRESS'"
        ) from None
    return 1
