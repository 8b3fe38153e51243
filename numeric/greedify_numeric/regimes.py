"""How orbits of optimistic policy iteration and NAC(κ) end, judged in floats from their last steps."""

from __future__ import annotations

import numpy as np

from greedify_core import progress
from greedify_numeric.gibbs import Critic, Iterate, optimistic_policy_iteration, orbit
from greedify_numeric.model import Array

STILL = 1e-9
_RETURNING = 1.5
"""A path that is this much longer than its extent goes back and forth."""
_CHATTER = 0.1
_LONGEST_PERIOD = 64
_SLICE = 48


def regimes(critic: Critic, steps: Iterate, aims: Array, fading: float = 1e-5) -> Array:
    """One of convergent, oscillating, chattering, divergent, no-fit and undecided, for each proper orbit.

    The last quarter of the steps is compared with the quarter before it. `aims` holds the policy that an
    undamped update would reach from each step, so that a short step is not taken for convergence. An orbit
    converges when the policy and its aim stand still together, or are within `fading` of that and closing in.
    It chatters when the policy swings, yet the weights move by under a tenth as much as the evaluations.
    """
    quarter = max(len(steps.weights) // 4, 1)
    spans = slice(-quarter, None), slice(-2 * quarter, -quarter)
    late, early = (Iterate(*(part[span] for part in steps)) for span in spans)
    with np.errstate(all="ignore"):
        size, before = abs(late.weights).max(axis=(0, -1)), abs(early.weights).max(axis=(0, -1), initial=0)
        moving, swing = _extent(late.weights), _extent(late.policy)
        unrest, earlier = (_extent(np.concatenate([steps.policy[span], aims[span]])) for span in spans)
        path = abs(np.diff(late.weights, axis=0)).sum(axis=0).max(axis=-1)
        returning = (path > _RETURNING * moving) & (swing > fading)
        sustained = (abs(np.log(swing / _extent(early.policy))) < 0.005) | (swing > 0.99)
        missing = ~np.isfinite(late.estimate).all(axis=(0, -1))
        found = {
            # On-policy, a proper policy always has a fit, so a missing one has overflowed.
            "no-fit": missing & (not isinstance(critic.model.weighting, str)),
            "convergent": (unrest <= STILL) | ((unrest < fading) & (unrest < 0.9 * earlier)),
            "undecided": ~missing & (quarter < 4),
            "chattering": returning & (swing > 0.5) & (moving < _CHATTER * _extent(late.estimate)),
            "divergent": missing | (size > 1e6 * before),
            "oscillating": returning & (sustained | (np.minimum(swing, _extent(early.policy)) > 0.5)),
        }
    return np.select([*found.values()], [*found], "undecided")


def _extent(path: Array) -> Array:
    return (path.max(axis=0, initial=-np.inf) - path.min(axis=0, initial=np.inf)).max(axis=-1)


def period(steps: Iterate) -> int | None:
    """The least number of steps after which the weights and policy of one orbit have repeated, twice over."""
    for length in range(1, min(len(steps.weights) // 3, _LONGEST_PERIOD) + 1):
        tails = steps.weights[-3 * length :], steps.policy[-3 * length :]
        if all(abs(tail[length:] - tail[:-length]).max() <= STILL * abs(tail).max() for tail in tails):
            return length
    return None


def regime_map(critic: Critic, kappas: Array, taus: Array, steps: int) -> Array:
    """The regime at each κ (rows) and τ (columns), from weights near 0. Settled orbits stop early."""
    kappa, tau = (grid.ravel() for grid in np.meshgrid(kappas, taus, indexing="ij"))
    # From 0 itself, a symmetric problem would stay at an unstable fixed point.
    weights = 1e-2 * tau[:, None] * np.random.default_rng(0).normal(size=critic.size)
    found, running = np.full(len(kappa), "undecided", object), np.arange(len(kappa))
    for done in range(0, steps, _SLICE):
        progress.report("steps for the map of regimes", done, steps)
        iterates = optimistic_policy_iteration(critic, weights[running], kappa[running], tau[running])
        with np.errstate(all="ignore"):
            part = orbit(iterates, _SLICE)
            latest = regimes(critic, part, critic.policy(part.estimate, tau[running]))
        # A swing may belong to the start, so it must be seen twice.
        settled = (latest == "convergent") | ((latest == found[running]) & (latest != "undecided"))
        weights[running], found[running] = part.weights[-1], latest
        running = running[~settled]
        if not running.size:
            break
    return found.reshape(len(kappas), len(taus))
