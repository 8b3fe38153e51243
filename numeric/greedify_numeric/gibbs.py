"""Gibbs policies, their critics, and the two iterations of Wagner's paper. Equation numbers are his.

Weights, κ and τ may have leading batch axes, which broadcast: κ of shape (m, 1) and τ of shape (n,) run
m·n orbits at once. An orbit that meets an improper policy, or an equation with no solution, turns NaN.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from greedify_core.errors import InputError, quoted, suggestion
from greedify_numeric.evaluation import Evaluation, look_ahead
from greedify_numeric.greedy import first_marked, greedy
from greedify_numeric.model import Array, Model, ModelSource, to_share
from greedify_numeric.projection import Fit, least_squares

CRITICS = ("advantage", "q", "lookahead")

Schedule: TypeAlias = float | Array | Callable[[int], float | Array]
"""A constant, or a function of the step k = 0, 1, ..."""

_WIDEST_GAP = 200.0


def gibbs_policy(model: Model, preferences: Array) -> Array:
    """Equation 1: π(a | s) ∝ exp(preference).

    No probability is ever 0, since a state that is rarely visited is still fitted. Below e⁻²⁰⁰ they
    keep only their order, and are long doubles so that their products do not underflow.
    """
    gap = model.max_by_state(preferences)[..., model.owner] - preferences
    if (gap * len(model.start) > 600).any():
        squeezed = _WIDEST_GAP * (1 + np.log(np.clip(gap / _WIDEST_GAP, 1, 1e20)))
        gap = np.minimum(gap, squeezed).astype(np.longdouble)
    odds = np.exp(-gap)
    return odds / model.sum_by_state(odds)[..., model.owner]


def centred(evaluation: Evaluation, by_pair: Array) -> Array:
    """(..., K, n) less each state's mean under the policy. Of the features, this is the score ∇ log π."""
    model, policy = evaluation.model, evaluation.policy
    # Measured from the likeliest action, the mean loses no digits when that action is nearly certain.
    likeliest = model.first[:-1] + first_marked(model, policy == model.max_by_state(policy)[..., model.owner])
    by_pair = np.broadcast_to(by_pair, (*policy.shape, by_pair.shape[-1]))
    offsets = by_pair - np.take_along_axis(by_pair, likeliest[..., model.owner, None], axis=-2)
    # An action that is never taken may have no value.
    return offsets - evaluation.average(np.where(policy[..., None] > 0, offsets, 0))[..., model.owner, :]


def fit_advantages(evaluation: Evaluation, td: float | None = None) -> Fit:
    """Equation 2, fitted under μ(s)π(a | s).

    TD(λ) fits it jointly with state values. The score has mean 0 in each state, so those are the plain
    TD(λ) fit, and the advantages are then fitted to the λ-return.
    """
    model = evaluation.model
    following = evaluation.values
    if td is not None and td != 1:
        theta = evaluation.fit_values(td).weights
        constant, slope = evaluation.lambda_return(td, model.features)
        following = td * constant + (((1 - td) * model.features + td * slope) @ theta[..., None])[..., 0]
    target = centred(evaluation, look_ahead(model, following)[..., None])[..., 0]
    score = centred(evaluation, model.action_features)
    return least_squares(score, evaluation.pair_weighting, target if evaluation.proper else target * np.nan)


def policy_gradient(evaluation: Evaluation, features: Array | None = None) -> Array:
    """∇J = Σ d(s) π(a | s) ∇log π(a | s) A(s, a) at a Gibbs policy, with d the discounted visits."""
    mass, score = _mass_and_score(evaluation, features)
    advantages = centred(evaluation, evaluation.action_values[..., None])[..., 0]
    return (np.where(mass == 0, 0, mass * advantages)[..., None, :] @ score)[..., 0, :].astype(float)


def fisher_matrix(evaluation: Evaluation, features: Array | None = None) -> Array:
    """F = Σ d(s) π(a | s) ∇log π ∇log πᵀ."""
    mass, score = _mass_and_score(evaluation, features)
    return (np.swapaxes(score, -1, -2) @ (mass[..., None] * score)).astype(float)


def policy_hessian(evaluation: Evaluation) -> Array:
    """∇²J = Σ d(s) π(a | s) (ψψᵀA + ψ∇qᵀ + ∇qψᵀ), with ψ = ∇log π."""
    model = evaluation.model
    mass, score = _mass_and_score(evaluation, None)
    gains = score * np.nan_to_num(centred(evaluation, evaluation.action_values[..., None]))
    slopes = model.discount * model.transitions @ evaluation.discounted_resolvent @ evaluation.average(gains)
    half = np.swapaxes(mass[..., None] * score, -1, -2) @ (gains / 2 + slopes)
    return (half + np.swapaxes(half, -1, -2)).astype(float)


def _mass_and_score(evaluation: Evaluation, features: Array | None) -> tuple[Array, Array]:
    model = evaluation.model
    score = centred(evaluation, model.action_features if features is None else features)
    return evaluation.discounted_visits[..., model.owner] * evaluation.policy, score


class Critic:
    """How weights make a policy, and how a policy is evaluated into weights.

    `epsilon` is exploration that is added to the policy being evaluated.
    """

    def __init__(self, model: ModelSource, name: str = "advantage", td: Any = None, epsilon: Any = 0) -> None:
        if name not in CRITICS:
            raise InputError(f"unknown critic {quoted(name)}; {suggestion(str(name), CRITICS)}")
        self.model, self.name = Model.of(model), name
        self.td, self.epsilon = None if td is None else to_share(td, "td"), to_share(epsilon, "epsilon")

    @property
    def size(self) -> int:
        """How many weights the critic has."""
        return self.features.shape[1] - (self.name == "lookahead")

    @cached_property
    def features(self) -> Array:
        """The actor's φ. A look-ahead r + γPXw is linear too: φ = (γPX, r), with a last weight of 1."""
        model = self.model
        if self.name != "lookahead":
            return model.action_features
        return np.column_stack([model.discount * model.transitions @ model.features, model.rewards])

    def for_actor(self, weights: Array) -> Array:
        """The critic's weights as weights of `features`."""
        return np.insert(weights, self.size, 1, axis=-1) if self.name == "lookahead" else weights

    def preferences(self, weights: Array) -> Array:
        return self.for_actor(weights) @ self.features.T

    def policy(self, weights: Array, tau: float | Array) -> Array:
        """Equations 1 and 5. It is greedy where τ = 0."""
        preferences, tau = self.preferences(np.asarray(weights, float)), np.asarray(tau)[..., None]
        soft = gibbs_policy(self.model, preferences / np.where(tau > 0, tau, np.inf))
        if (tau > 0).all():
            return soft
        return np.where((tau > 0) | np.isnan(soft), soft, greedy(self.model, preferences))

    def fit(self, policy: Array) -> Fit:
        """For one policy, or a batch that gives probability 0 to the same actions."""
        evaluation = Evaluation(self.model, self.model.explore(policy, self.epsilon))
        if self.name == "advantage":
            return fit_advantages(evaluation, self.td)
        return evaluation.fit_action_values(self.td) if self.name == "q" else evaluation.fit_values(self.td)

    def evaluate(self, policy: Array) -> Array:
        """ŵ for any batch of policies."""
        rows = policy.reshape(-1, policy.shape[-1])
        estimates = np.full((len(rows), self.size), np.nan)
        left = np.isfinite(rows).all(axis=-1)
        while left.any():
            alike = left & ((rows > 0) == (rows[left.argmax()] > 0)).all(axis=-1)
            with np.errstate(over="ignore", invalid="ignore"):
                estimates[alike] = self.fit(rows[alike]).weights
            left &= ~alike
        return estimates.reshape(*policy.shape[:-1], self.size)


class Iterate(NamedTuple):
    weights: Array
    """w_k in optimistic policy iteration, and θ_k in NAC(κ)."""
    policy: Array
    estimate: Array
    """ŵ_k, the critic's evaluation of that policy."""


def optimistic_policy_iteration(
    critic: Critic, start: Array, kappa: Schedule, tau: Schedule
) -> Iterator[Iterate]:
    """Equations 4 and 5: w ← w + κ_k(ŵ − w), then θ = w/τ_k. It starts from w₀ and θ₀ = w₀/τ₀."""
    weights = _spread(start, critic.size, _kappa(kappa, 0), _tau(tau, 0))
    for k in count():
        policy = critic.policy(weights, _tau(tau, max(k - 1, 0)))
        estimate = critic.evaluate(policy)
        yield Iterate(weights, policy.astype(float), estimate)
        weights = weights + _kappa(kappa, k)[..., None] * (estimate - weights)


def natural_actor_critic(critic: Critic, start: Array, kappa: Schedule, alpha: Schedule) -> Iterator[Iterate]:
    """NAC(κ), equation 8: θ ← θ + α_k ŵ − κ_k θ, from θ₀. κ = 0 is plain NAC.

    It matches optimistic policy iteration at α = κ/τ and θ₀ = `critic.for_actor(w₀)`/τ.
    """
    theta = _spread(start, critic.features.shape[1], _at(kappa, 0), _at(alpha, 0))
    for k in count():
        policy = gibbs_policy(critic.model, theta @ critic.features.T)
        estimate = critic.evaluate(policy)
        yield Iterate(theta, policy.astype(float), estimate)
        step = _checked(_at(alpha, k), lambda a: (a > 0) & (a < np.inf), "alpha must be positive and finite")
        forgetting = _checked(_at(kappa, k), lambda f: (f >= 0) & (f <= 1), "kappa must be in [0, 1]")
        theta = theta + step[..., None] * critic.for_actor(estimate) - forgetting[..., None] * theta


def orbit(iterates: Iterator[Iterate], length: int) -> Iterate:
    """The next `length` iterates, stacked along a new first axis."""
    return Iterate(*map(np.array, zip(*islice(iterates, length))))


def _spread(start: Array, size: int, *settings: Array) -> Array:
    start = np.asarray(start, float)
    if start.shape[-1:] != (size,):
        raise InputError(f"the start needs one number for each of the {size} weights")
    return np.broadcast_to(start, (*np.broadcast_shapes(start.shape[:-1], *map(np.shape, settings)), size))


def _at(schedule: Schedule, k: int) -> Array:
    return np.asarray(schedule(k) if callable(schedule) else schedule, float)


def _kappa(schedule: Schedule, k: int) -> Array:
    return _checked(_at(schedule, k), lambda kappa: (kappa > 0) & (kappa <= 1), "kappa must be in (0, 1]")


def _tau(schedule: Schedule, k: int) -> Array:
    return _checked(
        _at(schedule, k), lambda tau: (tau >= 0) & (tau < np.inf), "tau must be finite and at least 0"
    )


def _checked(values: Array, allowed: Callable[[Array], Array], rule: str) -> Array:
    if not (good := allowed(values)).all():
        raise InputError(f"{rule}, not {values[~good].flat[0]:g}")
    return values
