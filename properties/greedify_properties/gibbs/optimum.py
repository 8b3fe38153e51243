"""The best policy that a Gibbs actor can represent, by gradient ascent, and how far others are from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from greedify_numeric.evaluation import Evaluation
from greedify_numeric.gibbs import Critic, gibbs_policy
from greedify_numeric.model import Array, Model
from greedify_numeric.optimisation import gradient_ascent

_RANDOM_STARTS = 4
_SATURATED = 1e-5
_BATCH_ENTRIES = 2_000_000


@dataclass(frozen=True)
class Distance:
    regret: float
    """The optimum's return less the policy's."""
    policy: float
    """The largest difference in a probability, over the states that the optimum visits."""
    logits: float | None
    """The same in the log-odds of two actions. None if the optimum lies at infinite θ."""


@dataclass(frozen=True)
class Optimum:
    critic: Critic
    expected_return: float
    policies: list[Array]
    """All that were found with that return."""

    @staticmethod
    def of(critic: Critic, near: Iterable[Array] = ()) -> Optimum | None:
        """None where J rises without bound. The search also starts from the actor's weights in `near`."""
        features = critic.features
        random = np.random.default_rng(0).normal(size=(_RANDOM_STARTS, features.shape[1]))
        # A saturated start has no gradient.
        starts = [
            theta * 4 / max(4, abs(features @ theta).max()) for theta in (0 * random[0], *random, *near)
        ]
        with np.errstate(all="ignore"):
            found = [gradient_ascent(critic.model, start, features=features) for start in starts]
            returns = np.nan_to_num([float(one.evaluation.expected_return) for one in found], nan=-np.inf)
        best = returns.max()
        tied = [
            one for one, own in zip(found, returns) if own >= best - 1e-7 * abs(critic.model.rewards).max()
        ]
        policies = [one.evaluation.policy.astype(float) for one in tied if one.converged]
        return Optimum(critic, float(best), policies) if policies else None

    def distance(self, log_policy: Array) -> Distance:
        """To the nearest optimal policy."""
        regret = max(self.expected_return - return_of(self.critic, log_policy), 0.0)
        return min((self._to(policy, log_policy, regret) for policy in self.policies), key=lambda d: d.policy)

    def _to(self, optimal: Array, log_policy: Array, regret: float) -> Distance:
        model = self.critic.model
        visited = (Evaluation(model, optimal).discounted_visits > _SATURATED)[model.owner]
        apart = float(abs(np.exp(log_policy) - optimal)[visited].max(initial=0))
        if (optimal[visited] < _SATURATED).any():
            return Distance(regret, apart, None)
        shift = np.where(visited, log_policy - np.log(np.where(visited, optimal, 1)), 0)
        return Distance(regret, apart, float((model.max_by_state(shift) + model.max_by_state(-shift)).max()))


def return_of(critic: Critic, log_policy: Array) -> float:
    return float(Evaluation(critic.model, gibbs_policy(critic.model, log_policy)).expected_return)


def returns_of(model: Model, policies: Array) -> Array:
    """Of each row, in batches that take the same actions. NaN where a policy is improper."""
    returns, size = np.empty(len(policies)), max(_BATCH_ENTRIES // model.transitions.size, 1)
    _, kinds = np.unique(np.packbits(policies > 0, axis=1), axis=0, return_inverse=True)
    for kind in range(kinds.max() + 1):
        rows = np.flatnonzero(kinds == kind)
        for batch in np.split(rows, range(size, len(rows), size)):
            returns[batch] = Evaluation(model, policies[batch]).expected_return
    return returns
