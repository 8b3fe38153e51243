"""DQN as in section 6 of Young & Sutton: replay, RMSProp and L2, with no target network."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from greedify_numeric.learners.network import Batch, backward, forward, single, vector_kernel
from greedify_numeric.learners.world import (
    Episode,
    Stream,
    Tally,
    World,
    epsilon_greedy,
    kernel,
    start,
    successor,
    uniform,
)
from greedify_numeric.model import Array

RMSPROP_DECAY = 0.99
RMSPROP_FLOOR = 1e-8
POLICY_GRID = 1024
"""How many evenly spaced inputs stand for an interval when the final policy is read off."""


class Replay(NamedTuple):
    transitions: Array
    """(capacity, 5): input, output, reward, next input, next state. The oldest is overwritten."""
    seen: Array
    """(1,) how many were ever stored."""
    drawn: Array
    """(3, batch) room for the drawn outputs, rewards and next states."""


class Network(NamedTuple):
    weights: Array
    mean_squares: Array
    intervals: Array
    """(S + 1, 2)"""
    outputs: Array
    """(K,) the output that values each pair."""
    barred: Array
    """(A, S + 1): −∞ where a state lacks the action, and 0 elsewhere."""
    universal: Array
    """(A,) whether every state has the action."""
    step: float
    epsilon: float
    l2: float
    replay: Replay
    one: Batch
    batch: Batch
    """The drawn inputs, then their next inputs."""
    targets: Array
    errors: Array
    gradient: Array


@kernel
def dqn(world: World, agent: Network, tally: Tally, rng: Stream) -> Episode:
    """Act ε-greedily, store the transition, and take one RMSProp step on a batch drawn from the replay."""
    state, total, decay = start(world, rng), 0.0, 1.0
    observed = _observe(agent, state, rng)
    for time in range(world.max_steps):
        pair = epsilon_greedy(world, tally, state, _greedy(world, agent, state, observed), agent.epsilon, rng)
        state = successor(world, pair, rng)
        before, observed = observed, _observe(agent, state, rng)
        _store(agent.replay, before, agent.outputs[pair], world.rewards[pair], observed, state)
        if agent.replay.seen[0] >= len(agent.targets):
            _draw(agent.replay, agent.batch.inputs, rng)
            loss_gradient(world, agent)
            rmsprop(agent.weights, agent.mean_squares, agent.gradient, agent.step)
        total, decay = total + decay * world.rewards[pair], decay * world.discount
        if state == world.end:
            return total, time + 1, False
    return total, world.max_steps, True


@vector_kernel
def loss_gradient(world: World, agent: Network) -> None:
    """Of ½ mean (q̂(x, a) − y)² + ½ L2 ‖w‖², holding y = r + γ max q̂(x′, ·) fixed."""
    drawn, targets, values = agent.replay.drawn, agent.targets, agent.batch.outputs
    size, discount, end = len(targets), single(world.discount), single(world.end)
    forward(agent.weights, agent.batch)
    for i in range(size):
        targets[i] = -math.inf
    for output in range(len(values)):
        if not agent.universal[output]:
            for i in range(size):
                values[output, np.uint64(size + i)] += agent.barred[output, np.uint32(drawn[2, i])]
        for i in range(size):
            targets[i] = max(targets[i], values[output, np.uint64(size + i)])
    for i in range(size):
        targets[i] = drawn[1, i] + (single(0) if drawn[2, i] == end else discount * targets[i])
    for output in range(len(values)):
        for i in range(size):
            error = (values[output, i] - targets[i]) * single(1 / size)
            agent.errors[output, i] = error if drawn[0, i] == single(output) else single(0)
    backward(agent.weights, agent.batch, agent.errors, agent.gradient)
    for index in range(len(agent.weights)):
        agent.gradient[index] += single(agent.l2) * agent.weights[index]


@vector_kernel
def rmsprop(weights: Array, mean_squares: Array, gradient: Array, step: float) -> None:
    """m = 0.99 m + 0.01 g², then w −= α g / (√m + 1e-8)."""
    for index in range(len(weights)):
        slope = gradient[index]
        square = single(RMSPROP_DECAY) * mean_squares[index] + single(1 - RMSPROP_DECAY) * slope * slope
        mean_squares[index] = square
        weights[index] -= single(step) * slope / (np.sqrt(square) + single(RMSPROP_FLOOR))


@kernel
def central_value(world: World, agent: Network, state: int, pair: int) -> float:
    """q̂ in the middle of the state's interval."""
    agent.one.inputs[0] = _within(agent, state, 0.5)
    forward(agent.weights, agent.one)
    return agent.one.outputs[agent.outputs[pair], 0]


@kernel
def network_policy(world: World, agent: Network, policy: Array) -> None:
    """Each action's share of its state's interval: the greedy policy is random where the input is."""
    for state in range(world.end):
        for point in range(POLICY_GRID):
            observed = _within(agent, state, (point + 0.5) / POLICY_GRID)
            policy[_greedy(world, agent, state, observed)] += 1 / POLICY_GRID


@kernel
def _within(agent: Network, state: int, share: float) -> float:
    return agent.intervals[state, 0] + share * (agent.intervals[state, 1] - agent.intervals[state, 0])


@kernel
def _observe(agent: Network, state: int, rng: Stream) -> float:
    return _within(agent, state, uniform(rng))


@kernel
def _greedy(world: World, agent: Network, state: int, observed: float) -> int:
    agent.one.inputs[0] = observed
    forward(agent.weights, agent.one)
    best, values = world.first[state] + 0, agent.one.outputs
    for pair in range(best + 1, world.first[state + 1]):
        if values[agent.outputs[pair], 0] > values[agent.outputs[best], 0]:
            best = pair
    return best


@kernel
def _store(replay: Replay, before: float, output: int, reward: float, after: float, state: int) -> None:
    row = replay.transitions[replay.seen[0] % len(replay.transitions)]
    row[0], row[1], row[2], row[3], row[4] = before, output, reward, after, state
    replay.seen[0] += 1


@kernel
def _draw(replay: Replay, inputs: Array, rng: Stream) -> None:
    """Uniformly, with replacement."""
    stored, size = min(replay.seen[0], len(replay.transitions)), replay.drawn.shape[1]
    for i in range(size):
        row = replay.transitions[np.uint32(uniform(rng) * stored)]
        inputs[i], inputs[np.uint64(size + i)] = row[0], row[3]
        replay.drawn[0, i], replay.drawn[1, i], replay.drawn[2, i] = row[1], row[2], row[4]
