"""Solvers that seek one point: the optimal policy, an optimal Gibbs policy, and a Gibbs fixed point."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from greedify_core.errors import InputError
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.gibbs import Critic, gibbs_policy, policy_gradient
from greedify_numeric.greedy import best_actions, first_marked
from greedify_numeric.model import Array, Model, ModelSource


@dataclass(frozen=True)
class Solution:
    evaluation: Evaluation
    """Of the last policy: `.policy`, `.values`, `.expected_return`."""
    converged: bool
    weights: Array | None = None


def optimal_policy(model: ModelSource, *, max_steps: int = 1000) -> Solution:
    """Howard's policy iteration on the true values. With discount 1, the best of the policies that end.

    It does not converge if some state can reach a loop that pays without bound.
    """
    model = Model.of(model)
    evaluation = Evaluation(model, _ending_policy(model))
    for _ in range(max_steps):
        best = best_actions(model, evaluation.action_values)
        # A tie keeps the current action, which a loop that pays nothing must not replace.
        keep = model.sum_by_state(best * evaluation.policy) > 0
        if keep.all():
            return Solution(evaluation, converged=True)
        policy = np.where(
            keep[model.owner], evaluation.policy, model.deterministic(first_marked(model, best))
        )
        improved = Evaluation(model, policy)
        if (improved.has_value < evaluation.has_value).any():
            break
        evaluation = improved
    return Solution(evaluation, converged=False)


def _ending_policy(model: Model) -> Array:
    """A policy that surely ends from every state from which some policy does."""
    edges, hopeful = model.transitions > 0, np.ones(len(model.start), bool)
    while True:
        safe = ~edges[:, ~hopeful].any(axis=1)
        choices, done = np.zeros(len(hopeful), int), np.zeros_like(hopeful)
        nearer = safe & (model.ends > 0)
        while (new := model.max_by_state(nearer) & ~done).any():
            choices[new] = first_marked(model, nearer)[new]
            done |= new
            nearer = safe & (edges @ new)
        if (done == hopeful).all():
            return model.deterministic(choices)
        hopeful = done


def gradient_ascent(
    model: ModelSource, start: Any = None, *, features: Array | None = None, max_steps: int = 500
) -> Solution:
    """Follow the policy gradient, by BFGS, to a point where J is stationary. That is seldom a saddle.

    Where J rises until it leaves the floats, the result is the best point met, and has not `converged`.
    """
    from scipy.optimize import minimize

    model = Model.of(model)
    unit = abs(model.rewards).max() or 1
    actor = model.action_features if features is None else features
    highest, best = -np.inf, np.zeros(actor.shape[1]) if start is None else np.asarray(start, float)

    def at(theta: Array) -> Evaluation:
        return Evaluation(model, gibbs_policy(model, actor @ theta))

    def loss(theta: Array) -> tuple[float, Array]:
        nonlocal highest, best
        if not np.isfinite(actor @ theta).all():
            raise FloatingPointError
        evaluation = at(theta)
        value, gradient = float(evaluation.expected_return), policy_gradient(evaluation, actor)
        if not np.isfinite([value, *gradient]).all():
            raise FloatingPointError
        if value > highest:
            highest, best = value, theta
        return -value / unit, -gradient / unit

    try:
        found = minimize(loss, best, jac=True, method="BFGS", options={"maxiter": max_steps, "gtol": 1e-9})
    except FloatingPointError:
        return Solution(at(best), False, best)
    return Solution(at(found.x), bool(abs(found.jac).max() < 1e-6), found.x)


def gibbs_fixed_point(critic: Critic, tau: float, start: Any = None) -> Solution:
    """Solve ŵ(π(w/τ)) = w near `start`, by Powell's method. It finds unstable fixed points too."""
    from scipy.optimize import root

    if not tau > 0:
        raise InputError(f"tau must be positive, not {tau}")
    start = np.zeros(critic.size) if start is None else start
    found = root(lambda weights: critic.evaluate(critic.policy(weights, tau)) - weights, start, tol=1e-12)
    converged = bool(abs(found.fun).max() <= 1e-9 * (tau + abs(found.x).max()))
    weights = found.x if np.isfinite(found.x).all() else np.asarray(start, float)
    return Solution(Evaluation(critic.model, critic.policy(weights, tau)), converged, weights)
