"""How orbits of optimistic policy iteration end, judged in floating point from their last steps."""

from __future__ import annotations

import numpy as np

from greedify_numeric.gibbs import Critic, Iterate, optimistic_policy_iteration, orbit
from greedify_numeric.model import Array

_STILL = 1e-9
_RETURNING = 1.5
"""A path that is this much longer than its extent goes back and forth."""
_CHATTER = 0.1
_SLICE = 80


def regimes(steps: Iterate) -> Array:
    """One of convergent, oscillating, chattering, divergent, no-fit and undecided, for each orbit.

    The last quarter of the steps is compared with the quarter before it. An orbit chatters when its policy
    swings, yet its weights move by under a tenth as much as the critic's evaluations.
    """
    quarter = max(len(steps.weights) // 4, 1)
    late, early = (Iterate(*(part[span] for part in steps)) for span in _last_quarters(quarter))
    with np.errstate(all="ignore"):
        size, before = abs(late.weights).max(axis=(0, -1)), abs(early.weights).max(axis=(0, -1), initial=0)
        moving, swing = _extent(late.weights), _extent(late.policy)
        still = (moving <= _STILL * abs(steps.weights).max(axis=(0, -1))) & (swing <= 1e3 * _STILL)
        path = abs(np.diff(late.weights, axis=0)).sum(axis=0).max(axis=-1)
        returning = (path > _RETURNING * moving) & (swing > 1e3 * _STILL)
        settled = abs(np.log(swing / _extent(early.policy))) < 0.01
        return np.select(
            [
                ~np.isfinite(steps.estimate[0]).all(axis=-1),
                ~np.isfinite(late.estimate).all(axis=(0, -1)),
                np.full(size.shape, quarter < 2),
                still,
                returning & (swing > 0.5) & (moving < _CHATTER * _extent(late.estimate)),
                size > 1e6 * before,
                returning & (settled | (swing > 0.5)),
            ],
            ["no-fit", "no-fit", "undecided", "convergent", "chattering", "divergent", "oscillating"],
            "undecided",
        )


def _last_quarters(quarter: int) -> tuple[slice, slice]:
    return slice(-quarter, None), slice(-2 * quarter, -quarter)


def _extent(path: Array) -> Array:
    return (path.max(axis=0, initial=-np.inf) - path.min(axis=0, initial=np.inf)).max(axis=-1)


def regime_map(critic: Critic, kappas: Array, taus: Array, steps: int) -> Array:
    """The regime at each κ (rows) and τ (columns), from weights near 0. Settled orbits stop early."""
    kappa, tau = (grid.ravel() for grid in np.meshgrid(kappas, taus, indexing="ij"))
    # From 0 itself, a symmetric problem would stay at an unstable fixed point.
    weights = 1e-2 * tau[:, None] * np.random.default_rng(0).normal(size=critic.size)
    found, running = np.full(len(kappa), "undecided", object), np.arange(len(kappa))
    for _ in range(max(steps // _SLICE, 1)):
        iterates = optimistic_policy_iteration(critic, weights[running], kappa[running], tau[running])
        part = orbit(iterates, _SLICE)
        weights[running], found[running] = part.weights[-1], regimes(part)
        running = running[np.isin(found[running], ["undecided"])]
        if not running.size:
            break
    return found.reshape(len(kappas), len(taus))
