"""Policy evaluation: values, return, weighting, and the Monte Carlo and TD(λ) fits.

Notation: P and r are the moves and rewards under the policy, γ the discount, X the state features,
Φ the action features, and D the weighting as a diagonal matrix. What does not exist is NaN.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from greedify_core.errors import InputError
from greedify_numeric.chains import cesaro_limit, fundamental, reach
from greedify_numeric.model import Array, Model, ModelSource, to_share
from greedify_numeric.projection import Fit, projected_solution


class Evaluation:
    """One policy (K,), or a batch (..., K) of policies that give probability 0 to the same actions.

    The default is the problem's own policy. Each quantity is computed when it is first asked for.
    """

    def __init__(self, model: ModelSource, policy: Array | None = None) -> None:
        model = Model.of(model)
        policy = model.policy if policy is None else np.asarray(policy)
        if policy.shape[-1:] != model.owner.shape:
            raise InputError(f"a policy has one probability for each of the {len(model.owner)} actions")
        if policy.dtype.kind != "f":
            policy = policy.astype(float)
        taken = policy.reshape(-1, len(model.owner)) > 0
        if (taken != taken[0]).any():
            raise InputError("the policies of one batch must give probability 0 to the same actions")
        if (policy < 0).any() or not (abs(model.sum_by_state(policy) - 1) < 1e-6).all():
            raise InputError("in each state, a policy's probabilities are at least 0 and sum to 1")
        self.model, self.policy, self._taken = model, policy, taken[0]
        self.moves = self.average(model.transitions)
        self.rewards = model.sum_by_state(policy * model.rewards)
        self.ends = model.sum_by_state(policy * model.ends)

    def average(self, by_pair: Array) -> Array:
        """(..., K, n) to (..., S, n): each state's mean row under the policy."""
        return self.model.sum_by_state(self.policy[..., None] * by_pair, axis=-2)

    @cached_property
    def edges(self) -> Array:
        return self.model.sum_by_state(self._taken[:, None] * self.model.transitions, axis=0) > 0

    @cached_property
    def reachable(self) -> Array:
        """The states that the policy visits from the start."""
        return reach(self.edges, self.model.start > 0)

    @cached_property
    def _trapped(self) -> Array:
        return ~reach(self.edges.T, self.model.sum_by_state(self._taken * self.model.ends) > 0)

    @cached_property
    def endless(self) -> Array:
        """The states from which the policy may run for ever."""
        return reach(self.edges.T, self._trapped)

    @cached_property
    def has_value(self) -> Array:
        return ~self.endless if self.model.discount == 1 else np.ones(len(self.model.start), bool)

    @cached_property
    def proper(self) -> bool:
        """Whether the start, and every state with a fixed weight, has a value."""
        weighting = self.model.weighting
        judged = self.model.start if isinstance(weighting, str) else self.model.start + weighting
        return bool(self.has_value[judged > 0].all())

    def resolvent(self, decay: float) -> Array:
        """(I − decay·P)⁻¹. With decay 1, the rows of endless states mean nothing."""
        moves, leak = decay * self.moves, (1 - decay) + decay * self.ends
        if decay == 1 and self.endless.any():
            moves, leak = moves * ~self.endless[:, None], np.where(self.endless, 1, leak)
        return fundamental(moves, leak)

    @cached_property
    def discounted_resolvent(self) -> Array:
        return self.resolvent(self.model.discount)

    @cached_property
    def values(self) -> Array:
        """v = (I − γP)⁻¹ r."""
        values = (self.discounted_resolvent @ self.rewards[..., None])[..., 0]
        return np.where(self.has_value, values, np.nan)

    @cached_property
    def action_values(self) -> Array:
        return look_ahead(self.model, self.values)

    @cached_property
    def expected_return(self) -> Array:
        """J, the mean value of the start."""
        return np.where(self.model.start > 0, self.values, 0) @ self.model.start

    @cached_property
    def discounted_visits(self) -> Array:
        """Σₜ γᵗ Pr(Sₜ = s), not normalised."""
        if not self.has_value[self.model.start > 0].all():
            return np.full_like(self.rewards, np.nan)
        return self.model.start @ self.discounted_resolvent

    @cached_property
    def weighting(self) -> Array:
        """μ, which sums to 1. It exists for improper policies too."""
        model = self.model
        if not isinstance(model.weighting, str):
            return np.broadcast_to(model.weighting, self.rewards.shape)
        if model.weighting == "discounted" and model.discount < 1:
            mass = self.discounted_visits
        elif self.endless[model.start > 0].any():
            mass = cesaro_limit(self.moves, self.ends, model.start, self.edges, self._trapped)
        else:
            mass = self.discounted_visits if model.discount == 1 else model.start @ self.resolvent(1)
        return mass / mass.sum(axis=-1, keepdims=True)

    @cached_property
    def pair_weighting(self) -> Array:
        """μ(s)π(a | s)."""
        return self.weighting[..., self.model.owner] * self.policy

    def lambda_return(self, td: float | None, averaged_features: Array) -> tuple[Array, Array]:
        """(c, B) such that the λ-return from each state is c + Bθ, when a state is worth features·θ.

        c = (I − γλP)⁻¹r and B = γ(1 − λ)(I − γλP)⁻¹P·features. Monte Carlo (None) is λ = 1.
        """
        if td is None or td == 1:
            return self.values, np.zeros(averaged_features.shape[-2:])
        td, discount = to_share(td, "td"), self.model.discount
        traces = self.resolvent(discount * td)
        constant = np.where(self.has_value, (traces @ self.rewards[..., None])[..., 0], np.nan)
        return constant, discount * (1 - td) * traces @ (self.moves @ averaged_features)

    def fit_values(self, td: float | None = None) -> Fit:
        """θ*: XᵀD(c + Bθ − Xθ) = 0. That is the least-squares fit to v, or the TD(λ) fixed point."""
        features = self.model.features
        constant, slope = self.lambda_return(td, features)
        return self._solved(features, self.weighting, features - slope, constant)

    def fit_action_values(self, td: float | None = None) -> Fit:
        """w*: the least-squares fit of Φw to q under μ(s)π(a | s), or the SARSA(λ) fixed point."""
        model, features = self.model, self.model.action_features
        td, averaged = None if td is None else to_share(td, "td"), self.average(features)
        constant, slope = self.lambda_return(td, averaged)
        design = features
        if td is not None:
            design = features - model.discount * model.transitions @ ((1 - td) * averaged + td * slope)
        target = look_ahead(model, constant if td is None else td * constant)
        return self._solved(features, self.pair_weighting, design, target)

    def _solved(self, features: Array, mass: Array, design: Array, target: Array) -> Fit:
        target = target if self.proper else target * np.nan
        return projected_solution(features, mass, design, target, abs(self.model.rewards).max())


def look_ahead(model: Model, values: Array) -> Array:
    """r(s, a) + γ Σ p(s′ | s, a) values(s′). It is NaN for the actions that may reach a NaN."""
    missing = np.isnan(values)
    if not missing.any():
        return model.rewards + model.discount * (values @ model.transitions.T)
    known = look_ahead(model, np.where(missing, 0, values))
    return np.where(missing @ model.transitions.T > 0, np.nan, known)
