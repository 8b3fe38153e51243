"""Weights near fixed points, found in floating point for ball arithmetic to certify."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations, islice, takewhile

import numpy as np

from greedify_numeric.gibbs import Critic, optimistic_policy_iteration
from greedify_numeric.model import Array
from greedify_numeric.optimisation import gibbs_fixed_point

_STARTS = 24
_STEPS = 60
_MOST_BETWEEN = 200


def guesses(critic: Critic, tau: float, has_time: Callable[[], bool]) -> Iterator[Array]:
    """No two have the same policy. Damped iteration nears the stable ones, and the others lie between."""
    found: dict[bytes, Array] = {}

    def solved(start: Array) -> Iterator[Array]:
        if not has_time():
            return
        solution = gibbs_fixed_point(critic, tau, start)
        key = solution.evaluation.policy.astype(float).round(6).tobytes()
        if solution.converged and solution.weights is not None and key not in found:
            found[key] = solution.weights
            yield solution.weights

    starts = _starts(critic)
    for start in _damped(critic, tau, starts):
        yield from solved(start)
    if not found:
        hottest = abs(critic.preferences(starts)).max(initial=tau)
        yield from solved(_cooled(critic, tau, hottest, has_time))
    between = [(one + other) / 2 for one, other in islice(combinations(found.values(), 2), _MOST_BETWEEN)]
    for start in [*between, np.zeros(critic.size), *starts]:
        yield from solved(start)


def _starts(critic: Critic) -> Array:
    """Every fixed point is the evaluation of some policy."""
    directions = np.random.default_rng(0).normal(size=(_STARTS, critic.size))
    size = abs(critic.features).max() or 1
    weights = critic.evaluate(critic.policy(directions * np.geomspace(0.1, 10, _STARTS)[:, None], size))
    return weights[np.isfinite(weights).all(axis=-1)]


def _damped(critic: Critic, tau: float, starts: Array) -> Array:
    iterates = optimistic_policy_iteration(critic, starts, lambda k: 4 / (k + 5), tau)
    last = next(islice(iterates, _STEPS, None))
    _, distinct = np.unique(last.policy.round(2), axis=0, return_index=True)
    weights = last.weights[distinct]
    return weights[np.isfinite(weights).all(axis=-1)]


def _cooled(critic: Critic, tau: float, hottest: float, has_time: Callable[[], bool]) -> Array:
    """Follow one fixed point down from a temperature at which the policy is nearly uniform."""
    weights = np.zeros(critic.size)
    temperatures = np.geomspace(4 * hottest, tau, 2 + int(2 * np.log2(4 * hottest / tau)))
    for warmer in takewhile(lambda _: has_time(), temperatures):
        solution = gibbs_fixed_point(critic, warmer, weights)
        weights = weights if solution.weights is None else solution.weights
    return weights
