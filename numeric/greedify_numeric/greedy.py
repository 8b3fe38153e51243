"""The greedy step."""

from __future__ import annotations

import numpy as np

from greedify_numeric.model import Array, Model

TIE = 1e-12
"""Actions tie when they differ by less than this share of the largest reward or action value."""


def best_actions(model: Model, action_values: Array) -> Array:
    """(..., K) whether each action is best in its state, to rounding. NaN is worse than any number."""
    known = np.isfinite(action_values)
    scale = abs(np.where(known, action_values, 0)).max(axis=-1, keepdims=True) + abs(model.rewards).max()
    values = np.where(known, action_values, -np.inf)
    return values >= model.max_by_state(values)[..., model.owner] - TIE * scale


def first_marked(model: Model, marked: Array) -> Array:
    """(..., S) the number of each state's first marked action."""
    count = len(model.owner)
    return (
        np.minimum.reduceat(np.where(marked, np.arange(count), count), model.first[:-1], -1)
        - model.first[:-1]
    )


def greedy(model: Model, action_values: Array) -> Array:
    """The deterministic policy that takes each state's best action, and of those the first listed."""
    return model.deterministic(first_marked(model, best_actions(model, action_values)))
