"""Gymnasium environments that list their transitions in a table `P`, as the toy-text ones do."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sized
from fractions import Fraction
from typing import Any

from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.extras import import_extra
from greedify_core.formats.floats import Rounding, expectation
from greedify_core.formats.imported import (
    ARRAY_TOLERANCE,
    ENDED,
    Imported,
    Step,
    at,
    names_for,
    require_transitions,
)
from greedify_core.problem import Problem


def from_gymnasium(
    env: Any,
    *,
    state_names: Iterable[Any] | None = None,
    action_names: Iterable[Any] | None = None,
    **keys: Any,
) -> Problem:
    """A problem from an environment or its id. `keys` are those of a problem file, such as `discount`.

    `aggregation` may also be a label for each state, and `features` a row for each state. Either may be
    a function of the state's number.
    """
    return read_environment(env, state_names, action_names).problem(keys)


def read_environment(
    env: Any, state_names: Iterable[Any] | None = None, action_names: Iterable[Any] | None = None
) -> Imported:
    gymnasium = import_extra("gymnasium", "gymnasium", "reading a Gymnasium environment")
    env = _made(env, gymnasium) if isinstance(env, str) else env
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"expected a Gymnasium environment or its id, not {type(env).__name__}")
    name = env.spec.id if env.spec else type(env.unwrapped).__name__
    with at(name):
        _require_true_table(env, gymnasium)
        rows = [_by_number(row, "action") for row in _numbered_states(env.unwrapped.P)]
        states = names_for("state", state_names, len(rows))
        actions = names_for("action", action_names, 1 + max(max(row, default=0) for row in rows))
        listed = [outcomes for row in rows for outcomes in row.values()]
        if not all(
            isinstance(x, Collection) and all(isinstance(y, Sized) and len(y) == 4 for y in x) for x in listed
        ):
            raise InputError("an outcome is (probability, successor, reward, terminated)")
        require_transitions(sum(map(len, listed)))
        rounding = Rounding(ARRAY_TOLERANCE)
        steps: list[dict[str, Step]] = [{} for _ in rows]
        for state, row in enumerate(rows):
            for action, outcomes in row.items():
                with at(f"P[{state}][{action}]"):
                    steps[state][actions[action]] = _step(outcomes, len(rows), rounding)
            if _is_absorbing(state, row.values()):
                steps[state] = dict.fromkeys(steps[state], Step({state: Fraction(1)}, Fraction(0)))
        model = Imported(states, actions, steps, rounding, keys={"name": name, "source": "Gymnasium"})
        if (start := getattr(env.unwrapped, "initial_state_distrib", None)) is not None:
            with at("initial_state_distrib"):
                model.start = model.distribution(start)
    if env.spec and env.spec.max_episode_steps:
        model.notes.append(f"The time limit of {env.spec.max_episode_steps} steps is not part of the model.")
    return model


def _made(name: str, gymnasium: Any) -> Any:
    # Only registered ids: `make` would import the module that an id such as "module:Name" gives.
    if name not in gymnasium.registry:
        hint = suggestion(name, gymnasium.registry)
        raise InputError(f"Gymnasium has no environment {quoted(name)}; {hint}")
    try:
        return gymnasium.make(name)
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(f"Gymnasium cannot make {name}: {error}") from None


def _require_true_table(env: Any, gymnasium: Any) -> None:
    if not hasattr(env.unwrapped, "P"):
        raise InputError("it has no table P of transitions; only tabular environments can be read")
    if getattr(env.unwrapped, "fickle_passenger", False):
        raise InputError("its table P leaves out the fickle passenger; make it with fickle_passenger=False")
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.RewardWrapper | gymnasium.ActionWrapper):
            raise InputError(
                f"its table P leaves out {type(env).__name__}; pass env.unwrapped to ignore that"
            )
        env = env.env


def _by_number(table: Any, kind: str) -> dict[int, Any]:
    try:
        pairs = table.items() if hasattr(table, "items") else enumerate(table)
        numbered = {number.__index__(): entry for number, entry in pairs}
    except (AttributeError, TypeError):
        numbered = {}
    if not numbered or min(numbered) < 0:
        raise InputError(f"P[state][action] must list outcomes, with the {kind}s numbered from 0")
    return dict(sorted(numbered.items()))


def _numbered_states(table: Any) -> list[Any]:
    rows = _by_number(table, "state")
    for state in range(len(rows)):
        if state not in rows:
            raise InputError(f"P has no entry for state {state}")
    return list(rows.values())


def _is_absorbing(state: int, rows: Iterable[Any]) -> bool:
    """A table writes a terminal state as one that stays put for nothing, flagged `terminated` or not."""
    return all(not chance or (to == state and not reward) for row in rows for chance, to, reward, _ in row)


def _step(outcomes: Any, count: int, rounding: Rounding) -> Step:
    chances = rounding.distribution({position: outcome[0] for position, outcome in enumerate(outcomes)})
    reward = expectation((chance, outcomes[position][2]) for position, chance in chances.items())
    to: dict[int, Fraction] = {}
    for position, chance in chances.items():
        _, successor, _, terminated = outcomes[position]
        if not (terminated or successor in range(count)):
            raise InputError(f"the successor {quoted(successor)} is not a state")
        target = ENDED if terminated else int(successor)
        to[target] = to.get(target, 0) + chance
    return Step(to, reward)
