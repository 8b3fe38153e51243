"""Write a problem as arrays in the layouts of pymdptoolbox and QuantEcon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from greedify_core.errors import InputError, LimitError
from greedify_core.formats.arrays import require_layout
from greedify_core.formula import Number
from greedify_core.limits import MAX_DENSE_ENTRIES
from greedify_core.problem import END, Action, Problem, Sparse


@dataclass(frozen=True, eq=False)
class Arrays:
    """Floating-point arrays. If the problem can end, its last state is `end`, absorbing and worth 0."""

    transitions: Any
    rewards: Any
    discount: float
    start: Any
    features: Any
    state_names: tuple[str, ...]
    action_names: tuple[str, ...]
    s_indices: Any = None
    a_indices: Any = None


def to_arrays(problem: Problem, layout: str, sparse: bool = False) -> Arrays:
    require_layout(layout)
    if problem.model_parameters:
        names = problem.model_parameters
        raise InputError(f"arrays hold numbers only; fix {', '.join(names)}, as in --at {names[0]}=VALUE")
    names, end = problem.action_names, len(problem.states)
    table = [{action.name: action for action in actions} for actions in problem.actions]
    if any(action.ends != 0 for actions in problem.actions for action in actions):
        table.append({name: Action(name, (), Fraction(1), Fraction(0)) for name in names})
    count = len(table)
    if not sparse and count * count * len(names) > MAX_DENSE_ENTRIES:
        raise LimitError(
            f"dense arrays would be past the limit of {MAX_DENSE_ENTRIES:,} entries; "
            "use greedify.to_arrays(..., sparse=True)"
        )
    # pymdptoolbox cannot mark an action as unavailable. A copy of another one changes no optimal value.
    grid = [row.get(name) or next(iter(row.values())) for row in table for name in names]
    available = np.array([name in row for row in table for name in names])
    transitions = _matrix([(*a.to, (end, a.ends)) if a.ends != 0 else a.to for a in grid], count)
    rewards = np.array([_float(action.reward) for action in grid])
    features = _matrix([*problem.features, ()][:count], problem.weight_count)
    rest: dict[str, Any] = {
        "discount": _float(problem.discount),
        "start": _matrix([problem.start], count).toarray()[0],
        "features": features if sparse else features.toarray(),
        "state_names": (*problem.states, END)[:count],
        "action_names": names,
    }
    if layout == "pymdptoolbox":
        matrices = [transitions[action :: len(names)] for action in range(len(names))]
        stacked = matrices if sparse else np.array([matrix.toarray() for matrix in matrices])
        return Arrays(stacked, rewards.reshape(count, -1), **rest)
    if sparse:
        states, actions = np.divmod(np.flatnonzero(available), len(names))
        return Arrays(transitions[available], rewards[available], **rest, s_indices=states, a_indices=actions)
    marked = np.where(available, rewards, -np.inf)
    return Arrays(transitions.toarray().reshape(count, -1, count), marked.reshape(count, -1), **rest)


def _matrix(rows: Sequence[Sparse], width: int) -> Any:
    values = [_float(value) for row in rows for _, value in row]
    columns = [column for row in rows for column, _ in row]
    starts = np.cumsum([0, *map(len, rows)])
    return csr_matrix((values, columns, starts), shape=(len(rows), width), dtype=float).sorted_indices()


def _float(number: Number) -> float:
    assert isinstance(number, Fraction)
    try:
        return float(number)
    except OverflowError:
        raise InputError("a number of the problem is too large for floating point") from None
