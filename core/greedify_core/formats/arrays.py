"""Read arrays in the layouts of pymdptoolbox and QuantEcon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.formats.floats import Rounding, exact, expectation
from greedify_core.formats.imported import ARRAY_TOLERANCE, Imported, Step, at, names_for, require_transitions
from greedify_core.problem import Problem

LAYOUTS = ("pymdptoolbox", "quantecon")


class _Pair(NamedTuple):
    state: int
    action: int
    chances: dict[int, Any]
    reward: Any
    """A number, or the non-zero rewards by successor."""


def from_arrays(
    transitions: Any,
    rewards: Any,
    *,
    layout: str,
    s_indices: Any = None,
    a_indices: Any = None,
    state_names: Iterable[Any] | None = None,
    action_names: Iterable[Any] | None = None,
    **keys: Any,
) -> Problem:
    """A problem from dense or sparse arrays. `keys` are those of a problem file, such as `discount`.

    | layout         | transitions                              | rewards                   |
    |----------------|------------------------------------------|---------------------------|
    | `pymdptoolbox` | (A, S, S), or a list of A matrices       | (S,), (S, A) or (A, S, S) |
    | `quantecon`    | (S, A, S)                                | (S, A)                    |
    | `quantecon`    | (L, S), with `s_indices` and `a_indices` | (L,)                      |

    A reward of -inf marks an action as unavailable. `start` may also be a vector, `aggregation` a label
    for each state, and `features` a row for each state.
    """
    require_layout(layout)
    given = _array(transitions, "transitions"), _array(rewards, "rewards")
    if layout == "pymdptoolbox":
        if s_indices is not None or a_indices is not None:
            raise InputError("s_indices and a_indices belong to the quantecon layout")
        count, width, pairs = _by_action(*given)
    elif s_indices is None and a_indices is None:
        count, width, pairs = _by_state(*given)
    else:
        count, width, pairs = _by_pair(*given, s_indices, a_indices)
    states, actions = names_for("state", state_names, count), names_for("action", action_names, width)
    rounding = Rounding(ARRAY_TOLERANCE)
    steps: list[dict[str, Step]] = [{} for _ in states]
    for pair in _available(pairs):
        with at(f"state {quoted(states[pair.state])}, action {quoted(actions[pair.action])}"):
            if actions[pair.action] in steps[pair.state]:
                raise InputError("the pair is listed twice")
            steps[pair.state][actions[pair.action]] = _step(pair, rounding)
    if not all(steps):
        raise InputError(f"state {quoted(states[steps.index({})])} has no available action")
    return Imported(states, actions, steps, rounding).problem(keys)


def require_layout(layout: Any) -> None:
    if layout not in LAYOUTS:
        raise InputError(f"unknown layout {quoted(layout)}; {suggestion(str(layout), LAYOUTS)}")


def _available(pairs: Iterable[_Pair]) -> list[_Pair]:
    kept, transitions = [], 0
    for pair in pairs:
        if pair.reward != -np.inf:
            kept.append(pair)
            require_transitions(transitions := transitions + len(pair.chances))
    return kept


def _step(pair: _Pair, rounding: Rounding) -> Step:
    to = rounding.distribution(pair.chances)
    with at("reward"):
        if isinstance(pair.reward, dict):
            return Step(to, expectation((chance, pair.reward.get(state, 0)) for state, chance in to.items()))
        return Step(to, exact(pair.reward))


def _by_action(transitions: Any, rewards: Any) -> tuple[int, int, Iterator[_Pair]]:
    shape = _shape(transitions)
    if len(shape) != 3 or shape[1] != shape[2]:
        raise InputError(f"in the pymdptoolbox layout, transitions has the shape (A, S, S), not {shape}")
    width, count, _ = shape
    if _shape(rewards) not in (shapes := ((count,), (count, width), shape)):
        raise InputError(f"rewards has the shape {_shape(rewards)}, but must have one of {shapes}")

    def rewards_of(action: int) -> Any:
        if _shape(rewards) == shape:
            return _rows(rewards[action])
        return _dense(rewards) if rewards.ndim == 1 else _dense(rewards)[:, action]

    columns = (zip(range(count), _rows(transitions[a]), rewards_of(a)) for a in range(width))
    return count, width, (_Pair(s, a, row, r) for a, column in enumerate(columns) for s, row, r in column)


def _by_state(transitions: Any, rewards: Any) -> tuple[int, int, Iterator[_Pair]]:
    shape = _shape(transitions)
    if len(shape) != 3 or shape[0] != shape[2]:
        raise InputError(
            "in the quantecon layout, transitions has the shape (S, A, S), "
            f"or (L, S) with s_indices and a_indices, not {shape}"
        )
    if _shape(rewards) != shape[:2]:
        raise InputError(f"rewards has the shape {_shape(rewards)}, but must have {shape[:2]}")
    table = _dense(rewards)
    rows = (enumerate(_rows(transitions[state])) for state in range(shape[0]))
    return shape[0], shape[1], (_Pair(s, a, row, table[s, a]) for s, of in enumerate(rows) for a, row in of)


def _by_pair(transitions: Any, rewards: Any, *indices: Any) -> tuple[int, int, Iterator[_Pair]]:
    shape = _shape(transitions)
    if len(shape) != 2 or _shape(rewards) != shape[:1]:
        raise InputError(
            "with s_indices and a_indices, transitions and rewards have the shapes (L, S) and (L,), "
            f"not {shape} and {_shape(rewards)}"
        )
    states, actions = map(np.asarray, indices)
    for name, values in (("s_indices", states), ("a_indices", actions)):
        if values.shape != shape[:1] or values.dtype.kind not in "iu" or (values < 0).any():
            raise InputError(f"{name} must hold a whole number, counted from 0, for each of {shape[0]} rows")
    if (states >= shape[1]).any():
        raise InputError(f"s_indices holds {states.max()}, but the last state is {shape[1] - 1}")
    order = np.lexsort((actions, states))
    rows = _rows((sparse.csr_array(transitions) if sparse.issparse(transitions) else transitions)[order])
    pairs = map(_Pair, states[order].tolist(), actions[order].tolist(), rows, _dense(rewards)[order])
    return shape[1], int(actions.max(initial=0)) + 1, pairs


def _array(given: Any, what: str) -> Any:
    """A NumPy array, a sparse array, or a list of matrices of one shape."""
    if sparse.issparse(given):
        return given.tocsr() if given.ndim == 2 else given
    is_list = isinstance(given, list | tuple) or (
        getattr(given, "dtype", None) == np.dtype(object) and given.ndim
    )
    if is_list and any(sparse.issparse(part) or getattr(part, "ndim", 0) == 2 for part in given):
        parts = [_array(part, what) for part in given]
        if len({_shape(part) for part in parts}) > 1:
            raise InputError(f"the matrices of {what} differ in shape")
        return parts
    try:
        array = np.asarray(given)
    except ValueError:
        raise InputError(f"the rows of {what} differ in length") from None
    if array.dtype.kind not in "biufO":
        raise InputError(f"{what} must hold real numbers, not {array.dtype.name}")
    return array.astype(np.int8) if array.dtype.kind == "b" else array


def _shape(array: Any) -> tuple[int, ...]:
    return (len(array), *_shape(array[0])) if isinstance(array, list) else tuple(array.shape)


def _dense(array: Any) -> Any:
    return array.toarray() if sparse.issparse(array) else array


def _rows(matrix: Any) -> Iterator[dict[int, Any]]:
    """The non-zero entries of each row."""
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=True, dtype=np.int8 if matrix.dtype.kind == "b" else None)
        matrix.sum_duplicates()
        spans = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
        rows = ((matrix.indices[span], matrix.data[span]) for span in spans)
    else:
        rows = ((np.flatnonzero(row != 0), row[row != 0]) for row in matrix)
    for columns, values in rows:
        # A shorter float keeps its type, which tells how far it may have been rounded.
        yield dict(zip(columns.tolist(), values.tolist() if values.itemsize == 8 else values))
