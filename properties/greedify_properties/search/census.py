"""Examine a class of structures from the smallest up, and keep count of what has been ruled out."""

from __future__ import annotations

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice

import z3
from flint import fmpq_mat

from greedify_core import progress
from greedify_core.conversion import to_whole
from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError, TimeLimitError
from greedify_core.problem import Problem
from greedify_core.workers import map_in_order
from greedify_properties.search.conditions import ABOUT_RETURNS, Conditions, Unmet
from greedify_properties.search.dynamics import Dynamics, matrix
from greedify_properties.search.rewards import Question
from greedify_properties.search.solver import THOROUGH, Solver
from greedify_properties.search.structures import Approximator, Family, Graph, Size
from greedify_properties.search.synthesis import Goal

_BATCH = 400


@dataclass
class Tally:
    """Of the structures of one size."""

    states: int
    actions: int
    structures: int = 0
    found: int = 0
    exhausted: bool = False


@dataclass
class Census:
    tallies: list[Tally] = field(default_factory=list)
    stopped: str | None = None
    """Why it ended before it had enough results or had exhausted the class."""


@dataclass(frozen=True)
class _Batch:
    size: Size
    structures: list[tuple[Graph, Approximator]]
    is_last: bool
    """Of its size."""
    seconds: float
    """The time that was left when it was made. Other machines have other clocks."""


def census(
    goal: Goal,
    family: Family,
    keep: Callable[[Problem], None],
    *,
    count: int,
    deadline: Deadline,
    jobs: int | None,
    scheduler: str | None,
) -> Census:
    """Pass `keep` the first `count` structures that have the pathology for some rewards."""
    count = to_whole(count, "--count", 1)
    taken, found = Census(), 0
    work = partial(_examine, goal, family, count)
    try:
        with closing(
            map_in_order(work, _batches(goal, family, deadline), jobs=jobs, scheduler=scheduler)
        ) as results:
            for batch, answers in results:
                with _uninterrupted(), progress.listening(lambda *_: None):
                    if not taken.tallies or taken.tallies[-1].exhausted:
                        taken.tallies.append(Tally(*batch.size))
                    tally = taken.tallies[-1]
                    for structure, answer in zip(batch.structures, answers):
                        if isinstance(answer, LimitError):
                            raise answer
                        if answer:
                            keep(family.problem(*structure))
                        tally.structures, tally.found, found = (
                            tally.structures + 1,
                            tally.found + answer,
                            found + answer,
                        )
                        if found == count:
                            return taken
                    tally.exhausted = batch.is_last
                progress.report(
                    f"structures with {tally.states} states and {tally.actions} actions", tally.structures
                )
    except KeyboardInterrupt:
        taken.stopped = "it was interrupted"
    except LimitError as error:
        taken.stopped = str(deadline.expired() if isinstance(error, TimeLimitError) else error)
    return taken


def _batches(goal: Goal, family: Family, deadline: Deadline) -> Iterator[_Batch]:
    # Ties go to the first action, and that can make a policy representable even where no fit ties.
    ordered = not goal.demands.no_ties or goal.pathology in ABOUT_RETURNS
    for size in family.sizes():
        structures, is_last = family.structures(size, ordered=ordered, scaled=not goal.demands.unique), False
        while not is_last:
            some = list(islice(structures, _BATCH))
            is_last = len(some) < _BATCH
            yield _Batch(size, some, is_last, max(deadline.remaining, 1e-9))


def _examine(goal: Goal, family: Family, count: int, batch: _Batch) -> tuple[_Batch, list[bool | LimitError]]:
    """Whether each structure has the pathology for some rewards, as far as the `count`th that has."""
    answers: list[bool | LimitError] = []
    deadline, actions = Deadline(batch.seconds if batch.seconds < math.inf else None), batch.size[1]
    rewards = matrix(({i: 1} for i in range(actions)), actions + 1)
    solver = partial(Solver, deadline, THOROUGH, context=z3.Context())
    try:
        for graph, structures in groupby(batch.structures, key=lambda structure: structure[0]):
            dynamics = Dynamics(family.problem(graph), rewards, goal.method, deadline)
            for _, columns in structures:
                try:
                    conditions = Conditions(dynamics, fmpq_mat(columns).transpose(), goal.demands, deadline)
                except Unmet:
                    answers.append(False)
                    continue
                with _uninterrupted():
                    answers.append(Question(conditions, goal.pathology).answer(solver) is not None)
                if answers.count(True) == count:
                    return batch, answers
    except LimitError as error:
        answers.append(error)
    return batch, answers


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the body ends. In z3's bindings it would be lost, or become another error."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    caught = []
    previous = signal.signal(signal.SIGINT, lambda *_: caught.append(True))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
        if caught:
            signal.raise_signal(signal.SIGINT)
