"""Problems with a known optimum among their Gibbs policies.

Whole-number features and θ = u·log 2 make the policy rational. ∇J is linear in the rewards, so they are
drawn from its null space, and kept if the exact Hessian is negative definite.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat
from hypothesis import reject
from hypothesis import strategies as st

from greedify_core.problem import Problem, Sparse
from greedify_numeric.model import Array
from greedify_properties.strategies import parts
from greedify_properties.strategies.dynamics import Shape, dynamics

_ATTEMPTS = 3


@dataclass(frozen=True)
class Optimum:
    problem: Problem
    """Its `policy` is the optimum."""
    exponents: tuple[int, ...]
    """The optimum's weights are these multiples of log 2."""


@st.composite
def gibbs_optima(
    draw: st.DrawFn,
    *,
    approximator: str | None = None,
    uniform: bool | None = None,
    max_states: int = 4,
    max_actions: int = 3,
    max_weights: int = 2,
    discount: Any = None,
    weighting: str = "discounted",
) -> Optimum:
    """Episodic problems, each with a strict local maximum of J among its Gibbs policies.

    `approximator` is `aggregation`, into at most `max_weights` groups, or `action_features`, of at most
    that length. `uniform` says whether the optimum is the uniform policy; None draws both. They shrink
    toward few states, two actions, one weight and no chance.
    """
    parts.require_at_least(2, max_states=max_states, max_actions=max_actions)
    parts.require_at_least(1, max_weights=max_weights)
    approximator = parts.one_of(draw, approximator, ("aggregation", "action_features"), "approximator")
    count = draw(st.integers(2, max_actions))
    shape = Shape((1 if approximator == "action_features" else 2, max_states), (count, count))
    keys: dict[str, Any] = {"discount": draw(parts.DISCOUNTS) if discount is None else discount}
    width = draw(st.integers(1, max_weights))
    if approximator == "aggregation":
        states, labels = dynamics(draw, shape, st.integers(0, width - 1))
        keys["aggregation"] = parts.grouped(labels)
    else:
        states, labels = dynamics(draw, shape, st.tuples(*[st.tuples(*[st.integers(-1, 2)] * width)] * count))
        keys["action_features"] = {state: dict(zip(states[state], labels[state])) for state in states}
    structure = Problem(states, **keys)
    if uniform is None:
        uniform = draw(st.integers(0, 5)) == 5
    exponents = tuple(
        0 if uniform else draw(st.integers(-1, 2)) for _ in range(structure.action_weight_count)
    )
    landscape = _Landscape(structure, exponents)
    if not landscape.directions or uniform != (set(landscape.policy) == {fmpq(1, count)}):
        reject()
    pairs = [(state, name) for state, actions in states.items() for name in actions]
    planted = _planted_rewards(draw, landscape, [states[state][name]["reward"] for state, name in pairs])
    policy: dict[str, dict[str, Fraction]] = {state: {} for state in states}
    for (state, name), reward, chance in zip(pairs, planted, landscape.policy):
        states[state][name]["reward"], policy[state][name] = _fraction(reward), _fraction(chance)
    matters = weighting != "discounted" or structure.discount != 1
    return Optimum(
        Problem(states, policy=policy, weighting=weighting if matters else None, **keys), exponents
    )


def _planted_rewards(draw: st.DrawFn, landscape: _Landscape, wanted: list[int]) -> Array:
    """The `wanted` rewards, with a few solved for and perhaps all negated. Failing that, others."""
    reduced, pivots = _echelon(landscape.gradient)
    for attempt in range(_ATTEMPTS):
        wanted = [draw(parts.REWARDS) for _ in wanted] if attempt else wanted
        rewards = np.array([fmpq(0 if k in pivots else reward) for k, reward in enumerate(wanted)])
        rewards[pivots] = -(reduced @ rewards)
        hessian = landscape.hessian(rewards)
        for sign in (1, -1):
            corners = (-sign * hessian[:n, :n] for n in range(1, len(hessian) + 1))
            if all(fmpq_mat(corner.tolist()).det() > 0 for corner in corners):
                return sign * rewards
    return reject()


class _Landscape:
    """The derivatives of J at one Gibbs policy, as linear maps of the rewards."""

    def __init__(self, problem: Problem, exponents: tuple[int, ...]) -> None:
        size = len(problem.states)
        owner = [state for state, actions in enumerate(problem.actions) for _ in actions]
        features = _dense([x for row in problem.action_features for x in row], len(exponents))
        self.members = _dense([((state, Fraction(1)),) for state in owner], size)
        odds = np.array([fmpq(2) ** int(power) for power in features @ exponents])
        self.policy = odds / (odds @ self.members)[owner]
        self.mean = self.members.T * self.policy
        onward = _dense([action.to for actions in problem.actions for action in actions], size)
        onward = onward * _exact(problem.discount)
        inverse = np.array(
            fmpq_mat((np.eye(size, dtype=object) - self.mean @ onward).tolist()).inv().tolist()
        )
        self.later = onward @ inverse @ self.mean
        """From a reward for each pair to the discounted sum of the rewards that follow each pair."""
        score = features - self.members @ (self.mean @ features)
        self.directions = _echelon(score)[1]
        """Weights that span every way in which the policy can change."""
        self.score = score[:, self.directions]
        self.weighted = self.score.T * (inverse[0] @ self.mean)
        self.gradient = self.weighted + self.weighted @ self.later

    def hessian(self, rewards: Array) -> Array:
        action_values = rewards + self.later @ rewards
        gains = self.score * (action_values - self.members @ (self.mean @ action_values))[:, None]
        half = self.weighted @ (gains / 2 + self.later @ gains)
        return half + half.T


def _echelon(matrix: Array) -> tuple[Array, list[int]]:
    """The non-zero rows of the reduced row echelon form, and their pivot columns."""
    reduced, rank = fmpq_mat(matrix.tolist()).rref()
    rows = np.array(reduced.tolist())[:rank]
    return rows, [int(np.flatnonzero(row)[0]) for row in rows]


def _dense(vectors: list[Sparse], width: int) -> Array:
    matrix = np.full((len(vectors), width), fmpq(0))
    for row, vector in zip(matrix, vectors):
        for column, value in vector:
            row[column] = _exact(value)
    return matrix


def _exact(number: Any) -> Any:
    return fmpq(number.numerator, number.denominator)


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))
