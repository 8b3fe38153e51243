"""Each algorithm's kernels, and its agent before the first episode. Weights start unit normal."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from greedify_core.errors import InputError, LimitError
from greedify_numeric.learners import action_values, dqn, network, policy_gradient
from greedify_numeric.learners.driver import Kernels
from greedify_numeric.learners.linear import Features, features_of
from greedify_numeric.learners.network import single
from greedify_numeric.learners.settings import Settings
from greedify_numeric.model import Model, to_float

_LARGEST_SINGLE = 1e12
"""Gradients are squared, and single precision ends near 1e38."""


@dataclass(frozen=True)
class Learner:
    kernels: Kernels
    variant: str
    new_agent: Callable[[Generator], Any]
    work: int
    """Roughly the multiplications in one step."""
    feature_scale: float
    """The smallest entry of a feature vector, or 1: weights must be that much larger than values."""


def learner_of(model: Model, settings: Settings) -> Learner:
    build, kernels = _LEARNERS[settings.algorithm]
    return build(model, settings, kernels)


def _action_values(model: Model, settings: Settings, kernels: Kernels) -> Learner:
    features = _pair_features(model)

    def new_agent(rng: Generator) -> action_values.ActionValues:
        weights = rng.standard_normal(model.problem.action_weight_count)
        return action_values.ActionValues(
            weights, features, float(settings.step), float(settings.epsilon or 0)
        )

    return _linear(model, kernels, new_agent, features)


def _actor(model: Model, settings: Settings, kernels: Kernels) -> Learner:
    problem = model.problem
    features, state_features = _pair_features(model), features_of(problem.features)
    state_features.columns[:] += problem.action_weight_count
    has_critic = kernels.episode is not policy_gradient.reinforce
    decays = model.discount ** np.arange(0 if has_critic else settings.max_steps)

    def new_agent(rng: Generator) -> policy_gradient.Actor:
        return policy_gradient.Actor(
            rng.standard_normal(problem.action_weight_count + has_critic * problem.weight_count),
            features,
            state_features,
            float(settings.step),
            chances=np.zeros(len(model.owner)),
            path=np.zeros((settings.max_steps, 2), np.uint32),
            decays=decays,
        )

    return _linear(model, kernels, new_agent, features, state_features)


def _network(model: Model, settings: Settings, kernels: Kernels) -> Learner:
    problem, hidden, size, capacity = model.problem, settings.hidden, settings.batch, settings.replay
    assert hidden and size and capacity
    if problem.inputs is None:
        raise InputError(
            "dqn needs the key 'inputs' in the problem, with a number or an interval for each state; "
            "'greedify gallery worst-case-dqn' prints an example"
        )
    intervals = np.array([*([to_float(end) for end in ends] for ends in problem.inputs), [0, 0]], float)
    if max(abs(intervals).max(), 1) * max(abs(model.rewards).max(), 1) > _LARGEST_SINGLE:
        raise LimitError("dqn works in single precision, with inputs times rewards up to 1e12; rescale them")
    names = {name: output for output, name in enumerate(problem.action_names)}
    outputs = np.array([names[action.name] for actions in problem.actions for action in actions], np.uint32)
    barred = np.full((len(names), len(intervals)), -np.inf, single)
    barred[outputs, model.owner] = 0
    count = network.weight_count(hidden, len(names))

    def new_agent(rng: Generator) -> dqn.Network:
        return dqn.Network(
            rng.standard_normal(count).astype(single),
            np.zeros(count, single),
            intervals,
            outputs,
            barred,
            (barred[:, :-1] == 0).all(axis=1),
            float(settings.step),
            float(settings.epsilon or 0),
            float(settings.l2 or 0),
            dqn.Replay(np.zeros((capacity, 5), single), np.zeros(1, np.int64), np.zeros((3, size), single)),
            one=network.empty_batch(hidden, len(names), 1),
            batch=network.empty_batch(hidden, len(names), 2 * size),
            targets=np.zeros(size, single),
            errors=np.zeros((len(names), size), single),
            gradient=np.zeros(count, single),
        )

    return Learner(kernels, "network", new_agent, work=count * (size + 32) // 8, feature_scale=1)


def _pair_features(model: Model) -> Features:
    return features_of([vector for vectors in model.problem.action_features for vector in vectors])


def _linear(
    model: Model, kernels: Kernels, new_agent: Callable[[Generator], Any], *all_of: Features
) -> Learner:
    return Learner(
        kernels,
        "_".join("table" if features.values is None else "sparse" for features in all_of),
        new_agent,
        work=4 + sum(len(features.columns) for features in all_of) // len(model.start),
        feature_scale=min(
            (abs(f.values[f.values != 0]).min(initial=1) for f in all_of if f.values is not None), default=1
        ),
    )


_GREEDY = (action_values.action_value, action_values.greedy_policy)
_CRITICISED = (policy_gradient.look_ahead, policy_gradient.softmax_policy)
_LEARNERS = {
    "q-learning": (_action_values, Kernels(action_values.q_learning, *_GREEDY)),
    "sarsa": (_action_values, Kernels(action_values.sarsa, *_GREEDY)),
    "ac-mc": (_actor, Kernels(policy_gradient.actor_critic_mc, *_CRITICISED)),
    "ac-td": (_actor, Kernels(policy_gradient.actor_critic_td, *_CRITICISED)),
    "reinforce": (
        _actor,
        Kernels(policy_gradient.reinforce, policy_gradient.chance, policy_gradient.softmax_policy),
    ),
    "dqn": (_network, Kernels(dqn.dqn, dqn.central_value, dqn.network_policy)),
}
