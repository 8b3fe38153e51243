"""What every learner does with a problem: sample it, choose among actions, and tally the choices.

As in `Model`, state s owns the pairs `first[s]` to `first[s + 1] - 1`. The end is one more state, S.
Indices are unsigned, which spares numba its test for negative ones.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import register_jitable

from greedify_numeric.model import Array, Model

# Kernels allocate nothing, and counting references to their arrays would take most of their time.
KERNEL_OPTIONS = {"_nrt": False, "error_model": "numpy"}
kernel = register_jitable(forceinline=True, **KERNEL_OPTIONS)

Episode: TypeAlias = tuple[float, int, bool]
"""The discounted return, the number of steps, and whether the episode was cut short."""
Stream: TypeAlias = Array
"""The state of a random number generator: one unsigned 64-bit integer."""


class World(NamedTuple):
    first: Array
    rewards: Array
    rows: Array
    """(K + 2,) where each pair's outcomes begin in the next two arrays. Row K is the start."""
    successors: Array
    cumulative: Array
    discount: float
    end: int
    max_steps: int


class Tally(NamedTuple):
    """The actions that a learner preferred: the greedy ones, or those that an actor drew."""

    counts: Array
    """(K,)"""
    latest: Array
    """(S,) the pair last preferred."""
    switches: Array
    """(S,) how often it changed."""


def world_of(model: Model, max_steps: int) -> World:
    outcomes = np.block([[model.transitions, model.ends[:, None]], [model.start, 0]])
    row, successors = outcomes.nonzero()
    return World(
        first=model.first.astype(np.uint32),
        rewards=model.rewards,
        rows=np.searchsorted(row, np.arange(len(outcomes) + 1)).astype(np.uint32),
        successors=successors.astype(np.uint32),
        cumulative=outcomes.cumsum(axis=1, out=outcomes)[row, successors],
        discount=model.discount,
        end=len(model.start),
        max_steps=max_steps,
    )


def empty_tally(world: World) -> Tally:
    return Tally(
        np.zeros(len(world.rewards), np.int64), world.first[:-1].copy(), np.zeros(world.end, np.int64)
    )


@kernel
def uniform(rng: Stream) -> float:
    """A number in [0, 1), by SplitMix64. A call into NumPy would add a third to a step's time."""
    z = rng[0] = rng[0] + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@kernel
def successor(world: World, pair: int, rng: Stream) -> int:
    low, high = np.int64(world.rows[pair]), world.rows[pair + 1] - 1
    if low < high:
        draw = uniform(rng)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if draw < world.cumulative[middle] else (middle + 1, high)
    return world.successors[np.uint64(low)]


@kernel
def start(world: World, rng: Stream) -> int:
    return successor(world, len(world.rewards), rng)


@kernel
def note(tally: Tally, state: int, pair: int) -> None:
    if tally.latest[state] != pair:
        tally.latest[state] = pair
        tally.switches[state] += 1
    tally.counts[pair] += 1


@kernel
def epsilon_greedy(world: World, tally: Tally, state: int, greedy: int, epsilon: float, rng: Stream) -> Any:
    """With chance ε any of the state's pairs, and otherwise the greedy one."""
    note(tally, state, greedy)
    count = np.int64(world.first[state + 1]) - world.first[state]
    draw = uniform(rng) if count > 1 else 1.0
    if draw < epsilon:
        return np.uint32(world.first[state] + min(int(draw / epsilon * count), count - 1))
    # This is `greedy`, but it seldom changes, so the processor runs ahead without waiting for the values.
    return tally.latest[state]
