"""Markov chains that may end. Arrays may have leading batch axes, if all share their zero entries.

Nothing here subtracts, so even a visit count of 1e-100 or 1e100 is right to nearly every digit.
"""

from __future__ import annotations

import numpy as np

from greedify_numeric.model import Array


def reach(edges: Array, sources: Array) -> Array:
    """Which states can be reached from the `sources`, along a square Boolean matrix of edges."""
    seen, frontier = sources.copy(), sources
    while frontier.any():
        frontier = edges[frontier].any(axis=0) & ~seen
        seen |= frontier
    return seen


def fundamental(moves: Array, leak: Array) -> Array:
    """(I − moves)⁻¹, where `leak` is what each row of `moves` lacks of 1.

    This is the elimination of Grassmann, Taksar and Heyman, by halves: a pivot is the sum of the ways
    to leave a state, and never 1 minus the chance of staying.
    """
    size = leak.shape[-1]
    if size <= 1:
        return 1 / leak[..., None]
    a, b = slice(size // 2), slice(size // 2, size)
    top = fundamental(moves[..., a, a], leak[..., a] + moves[..., a, b].sum(axis=-1))
    down, up = top @ moves[..., a, b], moves[..., b, a] @ top
    bottom = fundamental(
        moves[..., b, b] + moves[..., b, a] @ down, leak[..., b] + (up @ leak[..., a, None])[..., 0]
    )
    inverse = np.empty_like(moves)
    inverse[..., b, b] = bottom
    inverse[..., a, b] = down @ bottom
    inverse[..., b, a] = bottom @ up
    inverse[..., a, a] = top + inverse[..., a, b] @ up
    return inverse


def cesaro_limit(moves: Array, leak: Array, start: Array, edges: Array, trapped: Array) -> Array:
    """The long-run share of time in each state, times the chance of never ending.

    Each closed class of `trapped` states gets the chance of entering it, shared in proportion to the
    visits between two returns to one of its states.
    """
    anchors = _one_state_per_closed_class(edges, trapped)
    into_anchors = moves[..., anchors]
    cut = moves.copy()
    cut[..., anchors] = 0
    visits = fundamental(cut, leak + into_anchors.sum(axis=-1))
    entered = (start @ visits)[..., None, :] @ into_anchors
    tours = visits[..., anchors, :]
    return (entered @ (tours / tours.sum(axis=-1, keepdims=True)))[..., 0, :]


def _one_state_per_closed_class(edges: Array, trapped: Array) -> list[int]:
    anchors, left = [], trapped.copy()
    while left.any():
        candidates = left
        while candidates.any():
            state = len(left) - 1 - int(candidates[::-1].argmax())
            only = np.arange(len(left)) == state
            leads_here = reach(edges.T, only)
            candidates = reach(edges, only) & ~leads_here
        anchors.append(state)
        left &= ~leads_here
    return anchors
