"""Share independent tasks among cores or machines."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


def map_in_order(
    function: Callable[[Any], T],
    tasks: Iterable[Any],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[T]:
    """`function` of each task, in order whatever the number of workers. The caller may stop early."""
    if (jobs or 1) == 1 and scheduler is None:
        yield from map(function, tasks)
        return
    from joblib import Parallel, delayed

    yield from Parallel(n_jobs=jobs, return_as="generator")(delayed(function)(task) for task in tasks)
