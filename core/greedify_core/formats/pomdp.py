"""Read Cassandra's `.pomdp` format. The observations become the aggregation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from fractions import Fraction
from pathlib import PurePath
from typing import Any

from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.formats.floats import Rounding, exact, expectation
from greedify_core.formats.imported import ENDED, Imported, Step, at, names_for, require_transitions, unused
from greedify_core.formats.pomdp_syntax import Entry, read_entries
from greedify_core.formats.pomdp_tables import Axis, Chances, Rewards, Row, numbers, uniform

_TOLERANCE = Fraction(1, 10**5)
_STARTS = ("start", "start include", "start exclude")
_HEADERS = ("discount", "values", "states", "actions", "observations", *_STARTS)
_TABLES = ("T", "O", "R")
_UNOBSERVED = -1

_Distributions = Sequence[Sequence[Mapping[int, Fraction]]]
"""By state, then by action."""


def read_pomdp(content: str | bytes, origin: str) -> Imported:
    file = _File(read_entries(content, origin), origin)
    with at(origin):
        require_transitions(sum(map(len, file.tables["T"].rows.values())))
    transitions = list(file.tables["T"].distributions(file.rounding, origin))
    seen = list(file.tables["O"].distributions(file.rounding, origin)) if file.observations else []
    with at(origin):
        steps = [
            {
                name: Step(to, file.sign * _reward(file.tables["R"], state, action, to, seen))
                for action, (name, to) in enumerate(zip(file.actions.names, rows))
            }
            for state, rows in enumerate(transitions)
        ]
        keys = {"name": PurePath(origin).name, "discount": file.discount}
        model = Imported(file.states.names, file.actions.names, steps, file.rounding, file.start, keys)
        if file.sign < 0:
            model.notes.append("The file gives costs; each reward is minus the cost.")
        if not file.observations:
            return model
        if all(len(rows[0]) == 1 and _same_for_all_actions(rows) for rows in seen):
            model.keys["aggregation"] = [next(iter(rows[0])) for rows in seen]
            return model
        return _paired(model, seen, file.observations.names)


class _File:
    def __init__(self, entries: list[Entry], origin: str) -> None:
        self.origin, self.rounding = origin, Rounding(_TOLERANCE)
        self.headers: dict[str, Entry] = {}
        for entry in entries:
            if entry.key not in _TABLES:
                with self.at(entry):
                    self.declare(entry)
        if not entries:
            raise InputError(f"{origin}: the file is empty")
        for key in ("discount", "states", "actions"):
            if key not in self.headers:
                raise InputError(f"{origin}: the entry '{key}:' is missing")
        self.discount = self.header("discount", _discount)
        self.sign = self.header("values", _sign, 1)
        self.states = self.header("states", lambda words: Axis("state", words))
        self.actions = self.header("actions", lambda words: Axis("action", words))
        self.observations = self.header("observations", lambda words: Axis("observation", words))
        self.start = self.header("start", self.read_start, uniform(range(len(self.states))))
        axes = [self.actions, self.states, self.states]
        self.tables: dict[str, Any] = {
            "T": Chances("T", self.actions, self.states, self.states, self.start),
            "R": Rewards([*axes, self.observations] if self.observations else axes),
        }
        if self.observations:
            self.tables["O"] = Chances("O", self.actions, self.states, self.observations, None)
        for entry in entries:
            if entry.key in _TABLES:
                with self.at(entry):
                    if entry.key not in self.tables:
                        raise InputError("O needs the entry 'observations:', which is missing")
                    self.tables[entry.key].enter(entry)

    def at(self, entry: Entry) -> AbstractContextManager[None]:
        return at(f"{self.origin}, line {entry.line}")

    def declare(self, entry: Entry) -> None:
        if entry.key == "OO":
            raise InputError(
                "'OO:' is a non-standard entry, for observations that depend on the state left; "
                "make that state part of the next one, and use 'O:'"
            )
        if entry.key not in _HEADERS:
            hint = suggestion(entry.key, (*_HEADERS, *_TABLES))
            raise InputError(f"unknown entry {quoted(entry.key + ':')}, or a missing colon before it; {hint}")
        if len(entry.fields) > 1:
            raise InputError(f"'{entry.key}:' needs a value, with no further colon")
        first = self.headers.setdefault("start" if entry.key in _STARTS else entry.key, entry)
        if first is not entry:
            raise InputError(f"'{first.key}:' is repeated from line {first.line}; remove one")

    def header(self, key: str, read: Any, default: Any = None) -> Any:
        if (entry := self.headers.get(key)) is None:
            return default
        with self.at(entry), at(entry.key):
            return read(entry.fields + entry.values)

    def read_start(self, words: list[str]) -> Row:
        key, states = self.headers["start"].key, self.states
        if key == "start":
            if words == ["uniform"]:
                return uniform(range(len(states)))
            is_one_state = len(words) == 1 and (len(states) > 1 or words != ["1"]) and words[0].isdigit()
            if not is_one_state and words[0][0] in "0123456789.+-":
                return self.rounding.distribution(dict(enumerate(numbers(words, [states]))))
        listed = {state for word in set(words) for state in states.span(word)}
        chosen = [state for state in range(len(states)) if (state in listed) != (key == "start exclude")]
        if not chosen:
            raise InputError("every state is excluded")
        return uniform(chosen)


def _discount(words: list[str]) -> Fraction:
    (value,) = numbers(words, ())
    if not 0 <= value <= 1:
        raise InputError(f"{words[0]} is not between 0 and 1")
    return exact(value)


def _sign(words: list[str]) -> int:
    if words not in (["reward"], ["rewards"], ["cost"], ["costs"]):
        raise InputError(f"expected 'reward' or 'cost', not {quoted(' '.join(words))}")
    return -1 if words[0].startswith("cost") else 1


def _reward(
    table: Rewards, state: int, action: int, to: Mapping[int, Fraction], seen: _Distributions
) -> Fraction:
    if table.depends_on(3):
        return expectation(
            (chance * likelihood, table(action, state, successor, observation))
            for successor, chance in to.items()
            for observation, likelihood in seen[successor][action].items()
        )
    if table.depends_on(2):
        return expectation((chance, table(action, state, successor, 0)) for successor, chance in to.items())
    return exact(table(action, state, 0, 0))


def _same_for_all_actions(rows: Sequence[Mapping[int, Fraction]]) -> bool:
    return all(row == rows[0] for row in rows)


def _paired(model: Imported, seen: _Distributions, observations: Sequence[str]) -> Imported:
    """The same process, on the pairs of a state and the observation made on arriving there."""
    assert model.start is not None
    observed_at_start = all(map(_same_for_all_actions, seen))
    start = {
        (state, observation): chance * likelihood
        for state, chance in model.start.items()
        for observation, likelihood in (seen[state][0] if observed_at_start else {_UNOBSERVED: 1}).items()
    }
    arrivals = {
        (successor, action)
        for steps in model.steps
        for action, step in enumerate(steps.values())
        for successor in step.to.keys() - model.terminal
    }
    pairs = sorted({*start, *((state, o) for state, action in arrivals for o in seen[state][action])})
    labels = [*observations, unused("start", observations)]
    with at("with its states paired with observations"):
        names = names_for("state", [f"{model.states[s]}/{labels[o]}" for s, o in pairs], len(pairs))
        size = [
            sum(len(seen[to][a]) for a, step in enumerate(row.values()) for to in step.to)
            for row in model.steps
        ]
        require_transitions(sum(size[state] for state, _ in pairs))
    became: dict[str, list[str]] = {state: [] for state in model.states}
    for (state, _), name in zip(pairs, names):
        became[model.states[state]].append(name)
    index = {pair: position for position, pair in enumerate(pairs)}

    def paired(action: int, step: Step) -> Step:
        to = {
            index[successor, observation]: chance * likelihood
            for successor, chance in step.to.items()
            if successor not in model.terminal
            for observation, likelihood in seen[successor][action].items()
        }
        ends = sum(chance for successor, chance in step.to.items() if successor in model.terminal)
        return Step(to | ({ENDED: Fraction(ends)} if ends else {}), step.reward)

    steps = {
        state: {name: paired(action, step) for action, (name, step) in enumerate(model.steps[state].items())}
        for state in {state for state, _ in pairs}
    }
    first = (
        "drawn like any other"
        if observed_at_start
        else f"{quoted(labels[-1])}, since none precedes an action"
    )
    note = f"Each state is a pair, state/observation. The first observation is {first}."
    return Imported(
        names,
        model.actions,
        [steps[state] for state, _ in pairs],
        model.rounding,
        {index[pair]: chance for pair, chance in start.items()},
        model.keys | {"aggregation": [observation % len(labels) for _, observation in pairs]},
        [*model.notes, note, *model.terminal_notes()],
        became,
    )
