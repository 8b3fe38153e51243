"""A problem as plain float arrays.

States may differ in their actions, so the K state-action pairs are laid end to end: state s owns
pairs `first[s]` to `first[s + 1] - 1`. A policy is a vector of K probabilities.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from greedify_core.conversion import to_fraction
from greedify_core.errors import InputError, LimitError, at_options
from greedify_core.formula import Formula, Number, parameters_in
from greedify_core.loading import load
from greedify_core.problem import Problem, Sparse

Array: TypeAlias = np.ndarray[Any, Any]

MAX_ENTRIES = 50_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Build one with `Model.of`, from a problem, a path or a gallery name."""

    problem: Problem
    first: Array
    """(S + 1,) where each state's pairs begin."""
    owner: Array
    """(K,) the state of each pair."""
    transitions: Array
    """(K, S). A row and its entry of `ends` sum to 1."""
    ends: Array
    rewards: Array
    start: Array
    discount: float
    weighting: str | Array
    """`visits`, `discounted`, or fixed weights that sum to 1."""

    @staticmethod
    def of(problem: ModelSource, at: Mapping[Any, Any] | None = None) -> Model:
        """Only parameters of the policy may stay free, and `policy` then needs them."""
        if isinstance(problem, Model):
            return Model.of(problem.problem, at) if at else problem
        problem = load(problem).at(at)
        _require_fixed(problem.model_parameters, "floating point needs")
        size, counts = len(problem.states), [len(actions) for actions in problem.actions]
        pairs = [action for actions in problem.actions for action in actions]
        weighting: str | Array
        if isinstance(problem.weighting, str):
            weighting = problem.weighting
        else:
            weights = _dense([problem.weighting], size)[0]
            weighting = weights / weights.sum()
        return Model(
            problem,
            first=np.cumsum([0, *counts]),
            owner=np.repeat(np.arange(size), counts),
            transitions=_dense([action.to for action in pairs], size),
            ends=np.array([to_float(action.ends) for action in pairs]),
            rewards=np.array([to_float(action.reward) for action in pairs]),
            start=_dense([problem.start], size)[0],
            discount=to_float(problem.discount),
            weighting=weighting,
        )

    @cached_property
    def features(self) -> Array:
        """(S, n) the vectors x(s)."""
        return _dense(self.problem.features, self.problem.weight_count)

    @cached_property
    def action_features(self) -> Array:
        """(K, m) the vectors φ(s, a)."""
        vectors = [vector for row in self.problem.action_features for vector in row]
        return _dense(vectors, self.problem.action_weight_count)

    @cached_property
    def policy(self) -> Array:
        """The problem's own policy."""
        chances = [chance for row in self.problem.policy for chance in row]
        free = set().union(*map(parameters_in, chances))
        _require_fixed([name for name in self.problem.ranges if name in free], "the policy needs")
        return np.array([to_float(chance) for chance in chances])

    @cached_property
    def uniform(self) -> Array:
        """The policy that takes all of a state's actions equally often."""
        return 1 / np.diff(self.first)[self.owner]

    def deterministic(self, choices: Sequence[int] | Array) -> Array:
        """The policy that takes each state's action number `choices[..., s]`."""
        chosen = self.first[:-1] + np.asarray(choices)
        return (chosen[..., self.owner] == np.arange(len(self.owner))).astype(float)

    def explore(self, policy: Array, epsilon: float) -> Array:
        """The policy with `epsilon` spread evenly over all actions."""
        return (1 - epsilon) * policy + epsilon * self.uniform if epsilon else policy

    def sum_by_state(self, by_pair: Array, axis: int = -1) -> Array:
        return np.add.reduceat(by_pair, self.first[:-1], axis)

    def max_by_state(self, by_pair: Array) -> Array:
        return np.maximum.reduceat(by_pair, self.first[:-1], -1)

    def table(self, by_pair: Array) -> dict[str, dict[str, float]]:
        """A policy, or any vector over the pairs, by the names of states and actions."""
        entries = iter(map(float, by_pair))
        rows = zip(self.problem.states, self.problem.actions)
        return {state: {action.name: next(entries) for action in actions} for state, actions in rows}


ModelSource: TypeAlias = Model | Problem | str | PathLike[str]


def to_float(number: Number) -> float:
    assert not isinstance(number, Formula)
    try:
        value = number.numerator / number.denominator
    except OverflowError:
        value = math.inf
    if number and not 1e-150 < abs(value) < 1e150:
        raise LimitError("floating point is limited to numbers between 1e-150 and 1e150; rescale the problem")
    return value


def to_share(value: Any, what: str) -> float:
    """An option such as λ, from a float or from any exact number."""
    share = value if isinstance(value, float) else float(to_fraction(value, what))
    if not 0 <= share <= 1:
        raise InputError(f"{what} must be between 0 and 1, not {value}")
    return share


def _require_fixed(names: Sequence[str], who: str) -> None:
    if names:
        options = at_options(names, 4)
        raise InputError(f"{who} a value for every parameter; give {options}")


def _dense(vectors: Sequence[Sparse], width: int) -> Array:
    if len(vectors) * width > MAX_ENTRIES:
        raise LimitError(
            f"a table of {len(vectors):,} by {width:,} numbers is past the floating-point solvers' limit of "
            f"{MAX_ENTRIES:,}; use fewer states or features"
        )
    matrix = np.zeros((len(vectors), width))
    for row, vector in zip(matrix, vectors):
        for column, value in vector:
            row[column] = to_float(value)
    return matrix
