"""The one loop around every learner's episodes, compiled once and kept on disk."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from greedify_numeric.learners.world import KERNEL_OPTIONS, Episode, Stream, Tally, World, kernel
from greedify_numeric.model import Array

EPISODES, STEPS, CUT, POINTS, DIVERGED = range(5)


@dataclass(frozen=True)
class Kernels:
    episode: Callable[[World, Any, Tally, Stream], Episode]
    estimate: Callable[[World, Any, int, int], float]
    """What the curves show of one pair."""
    policy: Callable[[World, Any, Array], None]
    """Writes the final policy over zeros."""


class Schedule(NamedTuple):
    checkpoints: Array
    """The number of episodes at each point of the curves."""
    late: int
    """The tally counts from this episode on."""
    watched: int
    weight_limit: float
    """A run with a weight past this has diverged."""


class Record(NamedTuple):
    counters: Array
    """Indexed by the constants above."""
    returns: Array
    """The sum of the returns between two points."""
    estimates: Array
    """(points, actions of the watched state)"""
    policy: Array


@cache
def compiled(kernels: Kernels, variant: str) -> Callable[..., None]:
    """A function that continues a run to its end, or for about `budget` steps.

    `variant` names the types of the agent's arrays.
    """
    episode, estimate, policy = kernels.episode, kernels.estimate, kernels.policy

    def advance(
        world: World,
        schedule: Schedule,
        agent: Any,
        tally: Tally,
        record: Record,
        rng: Stream,
        budget: int,
    ) -> None:
        counters = record.counters
        while counters[POINTS] < len(schedule.checkpoints):
            point = counters[POINTS]
            while counters[EPISODES] < schedule.checkpoints[point]:
                if budget <= 0:
                    return
                if counters[EPISODES] == schedule.late:
                    _clear(tally)
                total, steps, cut = episode(world, agent, tally, rng)
                record.returns[point] += total
                counters[EPISODES] += 1
                counters[STEPS] += steps
                counters[CUT] += cut
                budget -= steps
            if not _bounded(agent.weights, schedule.weight_limit):
                counters[DIVERGED] = 1
                return
            for action in range(record.estimates.shape[1]):
                pair = world.first[schedule.watched] + action
                record.estimates[point, action] = estimate(world, agent, schedule.watched, pair)
            counters[POINTS] += 1
        policy(world, agent, record.policy)

    # numba names a cache file after the function, and would miss a change to a kernel in another module.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    advance.__qualname__ = f"{episode.__name__}_{variant}_{zlib.crc32(sources):x}"
    return njit(cache=True, nogil=True, **KERNEL_OPTIONS)(advance)


@kernel
def _clear(tally: Tally) -> None:
    for pair in range(len(tally.counts)):
        tally.counts[pair] = 0
    for state in range(len(tally.switches)):
        tally.switches[state] = 0


@kernel
def _bounded(weights: Array, limit: float) -> bool:
    within = True
    for weight in weights:
        within &= np.abs(weight) <= limit
    return within
