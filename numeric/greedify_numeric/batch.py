"""Evaluate very many small problems at once.

LAPACK spends most of its time on a 6 × 6 system getting started. Here the problems run along the last
axis, so that each step of the elimination is one NumPy operation on a few thousand of them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from greedify_core.errors import InputError
from greedify_numeric.model import Array
from greedify_numeric.projection import least_squares

_BLOCK_ENTRIES = 150_000
_ROUNDING = 1e-12
_SMALLEST_PIVOT = 1e-6


@dataclass(frozen=True)
class Batch:
    values: Array
    weighting: Array
    """Visits, discounted as the values are, and normalised."""
    expected_return: Array
    theta: Array
    """The Monte Carlo fit, of least norm."""
    proper: Array
    """False where the discount is 1 and some state may never end. That problem's numbers are NaN."""
    unique: Array
    ill_conditioned: Array


def evaluate_batch(moves: Any, rewards: Any, start: Any, features: Any, discount: float = 1.0) -> Batch:
    """Evaluate B chains, each a problem under its policy.

    `moves` is (B, S, S), and what a row lacks of 1 is the chance of ending. `rewards` and `start` are
    (B, S) and `features` is (B, S, n); any of these three may leave out B.
    """
    moves, rewards, start, features = _checked(moves, rewards, start, features, discount)
    count, size, width = features.shape
    values, weighting, theta = np.empty((size, count)), np.empty((size, count)), np.empty((width, count))
    returns, stay, pivot = np.empty((3, count))
    length = max(min(_BLOCK_ENTRIES // size**2, count), 16)
    # Every block is laid out in the same scratch arrays.
    squares, columns = np.empty((2, size, size, length)), np.empty((2, size, width, length))
    with np.errstate(all="ignore"):
        for first in range(0, count, length):
            block = slice(first, first + length)
            (p, scratch), (x, weighted) = squares[..., : count - first], columns[..., : count - first]
            v, d = values[:, block], weighting[:, block]
            for across, given in ((p, moves), (v, rewards), (d, start), (x, features)):
                across[...] = np.moveaxis(given[block], 0, -1)
            stay[block] = _solve_chains(p, discount, v, d, scratch)
            returns[block] = np.einsum("sb,sb->b", start[block].T, v)
            d /= d.sum(axis=0)
            theta[:, block], pivot[block] = _normal_equations(x, np.multiply(x, d[:, None], out=weighted), v)
    proper = stay < np.inf
    for array in (values, weighting, theta, returns):
        array[..., ~proper] = np.nan
    unique, ill_conditioned = proper.copy(), proper & (stay > 1e9)
    if (hard := proper & ~(pivot > _SMALLEST_PIVOT)).any():
        fit = least_squares(features[hard], weighting.T[hard], values.T[hard])
        theta.T[hard], unique[hard] = fit.weights, fit.unique
        ill_conditioned[hard] |= fit.ill_conditioned
    return Batch(values.T, weighting.T, returns, theta.T, proper, unique, ill_conditioned)


def _solve_chains(moves: Array, discount: float, values: Array, visits: Array, scratch: Array) -> Array:
    """Turn rewards into values and starts into visits, in place, by one elimination that never subtracts.

    Returns the longest expected stay in one state, which is infinite where there is no way out.
    """
    leak = 1 - moves.sum(axis=1)
    if not (moves.min() >= 0 and leak.min() > -1e-9):
        raise InputError("each row of moves holds probabilities that sum to at most 1")
    leak[leak < _ROUNDING] = 0
    if discount < 1:
        moves *= discount
        leak = (1 - discount) + discount * leak
    size, stays = len(moves), np.empty_like(leak)
    for k in range(size):
        row, column = moves[k, k + 1 :], moves[k + 1 :, k]
        stays[k] = 1 / (leak[k] + row.sum(axis=0))
        row *= stays[k]
        values[k] *= stays[k]
        moves[k + 1 :, k + 1 :] += np.multiply(column[:, None], row, out=scratch[k + 1 :, k + 1 :])
        leak[k + 1 :] += column * (leak[k] * stays[k])
        values[k + 1 :] += column * values[k]
        visits[k + 1 :] += row * visits[k]
    for k in reversed(range(size)):
        values[k] += np.einsum("sb,sb->b", moves[k, k + 1 :], values[k + 1 :])
        visits[k] += np.einsum("sb,sb->b", moves[k + 1 :, k], visits[k + 1 :])
        visits[k] *= stays[k]
    return stays.max(axis=0)


def _normal_equations(features: Array, weighted: Array, target: Array) -> tuple[Array, Array]:
    """θ, and the least share of a diagonal entry that survived as a pivot."""
    gram, theta = np.einsum("sib,sjb->ijb", weighted, features), np.einsum("sib,sb->ib", weighted, target)
    diagonal = np.arange(len(theta))
    before = gram[diagonal, diagonal]
    for k in diagonal:
        gram[k, k + 1 :] /= gram[k, k]
        theta[k] /= gram[k, k]
        gram[k + 1 :, k + 1 :] -= gram[k + 1 :, k, None] * gram[k, k + 1 :]
        theta[k + 1 :] -= gram[k + 1 :, k] * theta[k]
    for k in diagonal[::-1]:
        theta[:k] -= gram[:k, k] * theta[k]
    return theta, (gram[diagonal, diagonal] / before).min(axis=0)


def _checked(moves: Any, rewards: Any, start: Any, features: Any, discount: float) -> list[Array]:
    moves, features = np.asarray(moves, float), np.asarray(features, float)
    if moves.ndim != 3 or not 0 < moves.shape[1] == moves.shape[2]:
        raise InputError(f"moves must have the shape (problems, states, states), not {moves.shape}")
    if not 0 <= discount <= 1:
        raise InputError(f"discount must be between 0 and 1, not {discount}")
    rows, start = moves.shape[:2], np.asarray(start, float)
    arrays = [moves]
    for name, given, shape in (
        ("rewards", np.asarray(rewards, float), rows),
        ("start", start, rows),
        ("features", features, (*rows, *(features.shape[-1:] or [1]))),
    ):
        if given.shape not in (shape, shape[1:]):
            raise InputError(f"{name} must have the shape {shape} or {shape[1:]}, not {given.shape}")
        if not np.isfinite(given.sum()):
            raise InputError(f"{name} must be finite")
        arrays.append(np.broadcast_to(given, shape))
    if start.min(initial=0) < 0 or not (abs(np.einsum("...s->...", start) - 1) < 1e-6).all():
        raise InputError("start holds probabilities that sum to 1")
    return arrays
