"""Approximate policy and value iteration (API and AVI): Young & Sutton's Algorithms 1 and 2.

`critic`, `td` and `epsilon` mean what they do in `greedify check`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from greedify_core.errors import InputError, LimitError
from greedify_core.method import Method
from greedify_numeric.evaluation import Evaluation, look_ahead
from greedify_numeric.greedy import greedy
from greedify_numeric.model import Array, Model, ModelSource
from greedify_numeric.projection import Fit, least_squares

Outcome: TypeAlias = Literal["fixed", "convergent", "cycling", "divergent", "improper", "no-fit", "undecided"]

MAX_POLICIES = 100_000
_SETTLED, _APART, _RUNAWAY = 1e-13, 1e-7, 1e30


@dataclass(frozen=True)
class Run:
    outcome: Outcome
    """`undecided` means that the steps ran out."""
    thetas: Array
    """The weights at each step, from the start."""
    policies: Array
    """The policy that is greedy for each."""
    period: int | None
    """How many of the last steps repeat for ever."""
    ill_conditioned: bool
    """Whether some fit on the way may have lost most of its digits."""


class FixedPoint(NamedTuple):
    policy: Array
    theta: Array


class Approximator:
    """A model's state values x·θ, or action values φ·θ, and the step of each algorithm on them."""

    def __init__(self, model: ModelSource, *, critic: str = "v", td: Any = None, epsilon: Any = 0) -> None:
        method = Method().changed(td=td, critic=critic, epsilon=epsilon)
        self.model, self.on_states = Model.of(model), method.critic == "v"
        self.td, self.epsilon = None if method.td is None else float(method.td), float(method.epsilon)
        self.features = self.model.features if self.on_states else self.model.action_features

    def action_values(self, theta: Array) -> Array:
        fitted = theta @ self.features.T
        return look_ahead(self.model, fitted) if self.on_states else fitted

    def greedy(self, theta: Array) -> Array:
        return greedy(self.model, self.action_values(theta))

    def evaluate(self, policy: Array) -> Evaluation:
        return Evaluation(self.model, self.model.explore(policy, self.epsilon))

    def fit(self, evaluation: Evaluation) -> Fit:
        return evaluation.fit_values(self.td) if self.on_states else evaluation.fit_action_values(self.td)

    def project(self, evaluation: Evaluation, best: Array) -> Fit:
        """The fit to B*, given the `best` of each state's `action_values`."""
        if self.on_states:
            return least_squares(self.features, evaluation.weighting, best)
        return least_squares(self.features, evaluation.pair_weighting, look_ahead(self.model, best))

    def api_step(self, theta: Array) -> Fit:
        return self.fit(self.evaluate(self.greedy(theta)))

    def avi_step(self, theta: Array) -> Fit:
        best = self.model.max_by_state(self.action_values(theta))
        return self.project(self.evaluate(self.greedy(theta)), best)

    def avi_rest(self, policy: Array, evaluation: Evaluation) -> Array:
        """Where AVI would rest if `policy` stayed greedy: its step is then affine, θ ↦ Mθ + b.

        Of a continuum this is the point of least norm. It is NaN if there is none.
        """
        size = self.features.shape[1]
        probes = np.vstack([np.zeros(size), np.eye(size)])
        images = self.project(
            evaluation, self.model.sum_by_state(policy * self.action_values(probes))
        ).weights
        shift, gap = images[0], np.eye(size) - (images[1:] - images[0]).T
        theta = np.linalg.lstsq(np.where(abs(gap) < 1e-12, 0, gap), shift, rcond=1e-11)[0]
        return theta if np.allclose(gap @ theta, shift) else theta * np.nan

    def start(self, theta: Any) -> Array:
        size = self.features.shape[1]
        start = np.zeros(size) if theta is None else np.array(theta, float)
        if start.shape != (size,) or not np.isfinite(start).all():
            raise InputError(f"the start needs one finite number for each of the {size} weights")
        return start

    def run(self, outcome: Outcome, start: Array, fits: list[Fit], period: int | None = None) -> Run:
        thetas = np.array([start, *(fit.weights for fit in fits)])
        return Run(outcome, thetas, self.greedy(thetas), period, any(fit.ill_conditioned for fit in fits))


def approximate_policy_iteration(
    model: ModelSource, start: Any = None, *, max_steps: int = 1000, **method: Any
) -> Run:
    """θ ← the fit to the values of θ's greedy policy, from `start` (by default 0) until a policy returns."""
    approximator = Approximator(model, **method)
    theta = start = approximator.start(start)
    fits: list[Fit] = []
    seen: dict[bytes, int] = {}
    for step in range(max_steps):
        policy = approximator.greedy(theta)
        if period := step - seen.setdefault(policy.tobytes(), step):
            return approximator.run("fixed" if period == 1 else "cycling", start, fits, period)
        evaluation = approximator.evaluate(policy)
        fit = approximator.fit(evaluation)
        if not fit.exists:
            return approximator.run("no-fit" if evaluation.proper else "improper", start, fits)
        fits.append(fit)
        theta = fit.weights
    return approximator.run("undecided", start, fits)


def approximate_value_iteration(
    model: ModelSource, start: Any = None, *, max_steps: int = 2000, **method: Any
) -> Run:
    """θ ← the fit to B*v̂(θ) under the weighting of θ's greedy policy, until θ settles or repeats."""
    approximator = Approximator(model, **method)
    theta = landmark = start = approximator.start(start)
    unit = max(abs(start).max(), abs(approximator.model.rewards).max()) / (
        abs(approximator.features).max() or 1
    )
    fits: list[Fit] = []
    landmark_step = 0
    for step in range(1, max_steps + 1):
        fits.append(approximator.avi_step(theta))
        moved, theta = abs(fits[-1].weights - theta).max(), fits[-1].weights
        scale = max(abs(theta).max(), unit)
        if moved <= _SETTLED * scale:
            return approximator.run("fixed" if step == 1 else "convergent", start, fits, 1)
        if moved > _APART * scale and abs(theta - landmark).max() <= _SETTLED * scale:
            return approximator.run("cycling", start, fits, step - landmark_step)
        if scale > _RUNAWAY * max(unit, abs(start).max()):
            return approximator.run("divergent", start, fits)
        # Brent's method: a landmark that moves at each power of two meets a cycle of any length.
        if step.bit_count() == 1:
            landmark, landmark_step = theta, step
    return approximator.run("undecided", start, fits)


def deterministic_policies(model: ModelSource) -> Iterator[Array]:
    model = Model.of(model)
    counts = np.diff(model.first).tolist()
    if prod(counts) > MAX_POLICIES:
        raise LimitError(f"trying every policy is limited to {MAX_POLICIES:,} of them; use greedify.check")
    return map(model.deterministic, product(*map(range, counts)))


def api_fixed_points(model: ModelSource, **method: Any) -> list[FixedPoint]:
    """By trying every deterministic policy."""
    approximator = Approximator(model, **method)
    policies = deterministic_policies(approximator.model)
    return _greedy_for_themselves(
        approximator, ((p, approximator.fit(approximator.evaluate(p)).weights) for p in policies)
    )


def avi_fixed_points(model: ModelSource, **method: Any) -> list[FixedPoint]:
    """By trying every deterministic policy. Of a continuum, only the point of least norm is tried."""
    approximator = Approximator(model, **method)
    policies = deterministic_policies(approximator.model)
    return _greedy_for_themselves(
        approximator, ((p, approximator.avi_rest(p, approximator.evaluate(p))) for p in policies)
    )


def _greedy_for_themselves(
    approximator: Approximator, pairs: Iterator[tuple[Array, Array]]
) -> list[FixedPoint]:
    return [
        FixedPoint(policy, theta)
        for policy, theta in pairs
        if np.isfinite(theta).all() and (approximator.greedy(theta) == policy).all()
    ]
