"""Q-learning and SARSA(0), ε-greedy on q̂(s, a) = w·φ(s, a). A tie goes to the action listed first."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from greedify_numeric.learners.linear import Features, add, dot
from greedify_numeric.learners.world import (
    Episode,
    Stream,
    Tally,
    World,
    epsilon_greedy,
    kernel,
    start,
    successor,
)
from greedify_numeric.model import Array


class ActionValues(NamedTuple):
    weights: Array
    features: Features
    step: float
    epsilon: float


@kernel
def q_learning(world: World, agent: ActionValues, tally: Tally, rng: Stream) -> Episode:
    """w += α (r + γ max q̂(s′, ·) − q̂(s, a)) φ(s, a)."""
    state, total, decay = start(world, rng), 0.0, 1.0
    for time in range(world.max_steps):
        pair = _act(world, agent, tally, state, rng)
        state = successor(world, pair, rng)
        total, decay = total + decay * world.rewards[pair], decay * world.discount
        if state == world.end:
            _move_toward(agent, pair, world.rewards[pair])
            return total, time + 1, False
        _move_toward(agent, pair, world.rewards[pair] + world.discount * _greedy(world, agent, state)[1])
    return total, world.max_steps, True


@kernel
def sarsa(world: World, agent: ActionValues, tally: Tally, rng: Stream) -> Episode:
    """w += α (r + γ q̂(s′, a′) − q̂(s, a)) φ(s, a), where a′ is the action taken next."""
    pair, total, decay = _act(world, agent, tally, start(world, rng), rng), 0.0, 1.0
    for time in range(world.max_steps):
        state = successor(world, pair, rng)
        total, decay = total + decay * world.rewards[pair], decay * world.discount
        if state == world.end:
            _move_toward(agent, pair, world.rewards[pair])
            return total, time + 1, False
        following = _act(world, agent, tally, state, rng)
        ahead = dot(agent.weights, agent.features, following)
        _move_toward(agent, pair, world.rewards[pair] + world.discount * ahead)
        pair = following
    return total, world.max_steps, True


@kernel
def action_value(world: World, agent: ActionValues, state: int, pair: int) -> float:
    return dot(agent.weights, agent.features, pair)


@kernel
def greedy_policy(world: World, agent: ActionValues, policy: Array) -> None:
    for state in range(world.end):
        policy[_greedy(world, agent, state)[0]] = 1


@kernel
def _greedy(world: World, agent: ActionValues, state: int) -> tuple[int, float]:
    best = world.first[state]
    highest = dot(agent.weights, agent.features, best)
    for pair in range(best + 1, world.first[state + 1]):
        value = dot(agent.weights, agent.features, pair)
        if value > highest:
            best, highest = np.uint32(pair), value
    return best, highest


@kernel
def _act(world: World, agent: ActionValues, tally: Tally, state: int, rng: Stream) -> int:
    return epsilon_greedy(world, tally, state, _greedy(world, agent, state)[0], agent.epsilon, rng)


@kernel
def _move_toward(agent: ActionValues, pair: int, target: float) -> None:
    error = target - dot(agent.weights, agent.features, pair)
    add(agent.weights, agent.features, pair, agent.step * error)
