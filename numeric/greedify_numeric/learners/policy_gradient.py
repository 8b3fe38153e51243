"""Actor-critics and REINFORCE: π(a | s) is a softmax of u·φ(s, a), and the critic is v̂(s) = θ·x(s).

The actor's step at time t carries γᵗ, so that with true values it follows the gradient of the return J.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from greedify_numeric.learners.linear import Features, add, dot
from greedify_numeric.learners.world import (
    Episode,
    Stream,
    Tally,
    World,
    kernel,
    note,
    start,
    successor,
    uniform,
)
from greedify_numeric.model import Array


class Actor(NamedTuple):
    weights: Array
    """u, then θ if there is a critic."""
    features: Features
    state_features: Features
    """x(s), with columns that point at θ."""
    step: float
    chances: Array
    """(K,) room for π."""
    path: Array
    """(max_steps, 2) room for an episode's states and pairs."""
    decays: Array
    """γᵗ."""


@kernel
def actor_critic_td(world: World, agent: Actor, tally: Tally, rng: Stream) -> Episode:
    """With δ = r + γv̂(s′) − v̂(s): u += α γᵗ δ ∇log π(a | s) and θ += α δ x(s)."""
    state, total, decay = start(world, rng), 0.0, 1.0
    for time in range(world.max_steps):
        pair = _act(world, agent, tally, state, rng)
        following = successor(world, pair, rng)
        error = _td_error(world, agent, state, pair, following)
        _reinforce_pair(world, agent, state, pair, decay * error)
        add(agent.weights, agent.state_features, state, agent.step * error)
        state, total, decay = following, total + decay * world.rewards[pair], decay * world.discount
        if state == world.end:
            return total, time + 1, False
    return total, world.max_steps, True


@kernel
def actor_critic_mc(world: World, agent: Actor, tally: Tally, rng: Stream) -> Episode:
    """The actor of `actor_critic_td`. After the episode, last step first, θ += α (G − v̂(s)) x(s).

    Where the episode is cut short, v̂ stands for the rest of the return G.
    """
    state, total, decay, steps = start(world, rng), 0.0, 1.0, 0
    while state != world.end and steps < world.max_steps:
        pair = _act(world, agent, tally, state, rng)
        following = successor(world, pair, rng)
        _reinforce_pair(world, agent, state, pair, decay * _td_error(world, agent, state, pair, following))
        agent.path[steps, 0], agent.path[steps, 1] = state, pair
        state, total, decay = following, total + decay * world.rewards[pair], decay * world.discount
        steps += 1
    to_come = _value(world, agent, state)
    for time in range(steps - 1, -1, -1):
        visited, pair = agent.path[time, 0], agent.path[time, 1]
        to_come = world.rewards[pair] + world.discount * to_come
        add(
            agent.weights,
            agent.state_features,
            visited,
            agent.step * (to_come - _value(world, agent, visited)),
        )
    return total, steps, state != world.end


@kernel
def reinforce(world: World, agent: Actor, tally: Tally, rng: Stream) -> Episode:
    """After the episode, last step first, u += α γᵗ G ∇log π(a | s), with G the return from that step."""
    state, steps = start(world, rng), 0
    while state != world.end and steps < world.max_steps:
        pair = _act(world, agent, tally, state, rng)
        agent.path[steps, 0], agent.path[steps, 1] = state, pair
        state, steps = successor(world, pair, rng), steps + 1
    to_come = 0.0
    for time in range(steps - 1, -1, -1):
        visited, pair = agent.path[time, 0], agent.path[time, 1]
        to_come = world.rewards[pair] + world.discount * to_come
        _softmax(world, agent, visited, agent.chances)
        _reinforce_pair(world, agent, visited, pair, agent.decays[time] * to_come)
    return to_come, steps, state != world.end


@kernel
def look_ahead(world: World, agent: Actor, state: int, pair: int) -> float:
    """r(s, a) + γ Σ p(s′ | s, a) v̂(s′)."""
    ahead = passed = 0.0
    for outcome in range(world.rows[pair], world.rows[pair + 1]):
        ahead += (world.cumulative[outcome] - passed) * _value(world, agent, world.successors[outcome])
        passed = world.cumulative[outcome]
    return world.rewards[pair] + world.discount * ahead


@kernel
def chance(world: World, agent: Actor, state: int, pair: int) -> float:
    _softmax(world, agent, state, agent.chances)
    return agent.chances[pair]


@kernel
def softmax_policy(world: World, agent: Actor, policy: Array) -> None:
    for state in range(world.end):
        _softmax(world, agent, state, policy)


@kernel
def _softmax(world: World, agent: Actor, state: int, chances: Array) -> None:
    low, high = world.first[state], world.first[state + 1]
    highest, total = -math.inf, 0.0
    for pair in range(low, high):
        chances[pair] = dot(agent.weights, agent.features, pair)
        highest = max(highest, chances[pair])
    for pair in range(low, high):
        chances[pair] = 1.0 if chances[pair] == highest else math.exp(chances[pair] - highest)
        total += chances[pair]
    for pair in range(low, high):
        chances[pair] /= total


@kernel
def _act(world: World, agent: Actor, tally: Tally, state: int, rng: Stream) -> int:
    _softmax(world, agent, state, agent.chances)
    pair, last = world.first[state] + 0, world.first[state + 1] - 1
    draw = uniform(rng) if pair < last else 0.0
    while pair < last and draw >= agent.chances[pair]:
        pair, draw = pair + 1, draw - agent.chances[pair]
    note(tally, state, pair)
    return pair


@kernel
def _reinforce_pair(world: World, agent: Actor, state: int, taken: int, signal: float) -> None:
    """u += α · signal · (φ(s, a) − Σ π φ), with π as `_softmax` left it."""
    for pair in range(world.first[state], world.first[state + 1]):
        add(
            agent.weights, agent.features, pair, agent.step * signal * ((pair == taken) - agent.chances[pair])
        )


@kernel
def _value(world: World, agent: Actor, state: int) -> float:
    return 0.0 if state == world.end else dot(agent.weights, agent.state_features, state)


@kernel
def _td_error(world: World, agent: Actor, state: int, pair: int, following: int) -> float:
    return (
        world.rewards[pair] + world.discount * _value(world, agent, following) - _value(world, agent, state)
    )
