"""A model as another tool numbers it, and the `Problem` that it becomes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

from greedify_core.errors import InputError, InputLimitError, quoted
from greedify_core.formats.floats import Rounding, unrounded
from greedify_core.formula import total
from greedify_core.limits import MAX_ACTIONS, MAX_STATES, MAX_TRANSITIONS
from greedify_core.problem import END, Problem, merged

ENDED = -1
ARRAY_TOLERANCE = Fraction(1, 10**6)

_KEYED_BY_STATE = ("features", "action_features", "policy", "weighting", "inputs")
_SHARED_BY_PAIRS = ("aggregation", "features", "action_features", "policy", "inputs")


class Step(NamedTuple):
    to: Mapping[int, Fraction]
    """The chance of each successor, `ENDED` among them."""
    reward: Fraction


@dataclass
class Imported:
    states: Sequence[str]
    actions: Sequence[str]
    steps: Sequence[Mapping[str, Step]]
    """By state, then by the action's name."""
    rounding: Rounding
    start: Mapping[int, Fraction] | None = None
    keys: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    pairs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Where the tool's states were paired with observations: what each of them became."""

    @cached_property
    def terminal(self) -> frozenset[int]:
        return frozenset(
            state
            for state, steps in enumerate(self.steps)
            if all(step.reward == 0 and step.to.keys() == {state} for step in steps.values())
        )

    def problem(self, keys: Mapping[str, Any], origin: str | None = None) -> Problem:
        """With more keys of a problem file, which may speak of terminal states too."""
        keys = merged(self.keys, {key: self._for_pairs(key, value) for key, value in keys.items()})
        notes, start = list(self.notes), self._start(keys.pop("start", None))
        if start is None:
            live = [name for s, name in enumerate(self.states) if s not in self.terminal] or self.states
            start = dict.fromkeys(live, Fraction(1, len(live)))
            notes.append("No start was given, so it is uniform over the states that are not terminal.")
        started = set(map(str, start)) if isinstance(start, Mapping) else {str(start)}
        dropped = {self.states[state] for state in self.terminal} - started
        # Pairs of a state and an observation share their steps, and go on sharing them when written.
        shared = {id(steps): steps for steps in self.steps}
        written = {key: self._actions(steps) for key, steps in shared.items()}
        states = {name: written[id(row)] for name, row in zip(self.states, self.steps) if name not in dropped}
        own = keys.pop("notes", [])
        notes += [*self.terminal_notes(), *self.rounding.notes(), *(own if _is_list(own) else [own])]
        data = {"states": states, "start": start, "notes": notes}
        attached = {key: self._attached(key, value, dropped) for key, value in keys.items()}
        return Problem.from_dict(merged(data, attached), origin)

    def terminal_notes(self) -> list[str]:
        listed = ", ".join(self.states[state] for state in sorted(self.terminal)[:12])
        more = ", ..." * (len(self.terminal) > 12)
        return [f"Zero-reward absorbing states are terminal: {listed}{more}."] if listed else []

    def distribution(self, chances: Any) -> dict[int, Fraction]:
        return self.rounding.distribution(dict(enumerate(_one_each(chances, len(self.states)))))

    def _for_pairs(self, key: str, value: Any) -> Any:
        """What is said of one of the tool's states is said of all its pairs."""
        if not self.pairs or key not in _SHARED_BY_PAIRS:
            return value
        if isinstance(value, Mapping):
            return {pair: entry for s, entry in value.items() for pair in self.pairs.get(str(s), [s])}
        if key == "aggregation" and _is_list(value) and all(map(_is_list, value)):
            groups = ([pair for s in group for pair in self.pairs.get(str(s), [s])] for group in value)
            return [kept for kept, group in zip(groups, value) if kept or not len(group)]
        if not _is_by_number(value):
            return value
        with at(key):
            entries = _one_each(value, len(self.pairs))
        return [entry for entry, pairs in zip(entries, self.pairs.values()) for _ in pairs]

    def _actions(self, steps: Mapping[str, Step]) -> dict[str, Any]:
        actions = {}
        for name, (chances, reward) in steps.items():
            to = {self.states[s]: x for s, x in chances.items() if s != ENDED and s not in self.terminal}
            if len(to) < len(chances):
                to[END] = 1 - total(to.values())
            actions[name] = {"to": to, "reward": reward}
        return actions

    def _start(self, given: Any) -> Any:
        if given is None:
            chances = self.start
        elif _is_list(given):
            with at("start"):
                chances = self.distribution(given)
        else:
            return given
        return chances and {self.states[state]: chance for state, chance in chances.items()}

    def _attached(self, key: str, value: Any, dropped: Collection[str]) -> Any:
        with at(key):
            if key == "discount" and not _is_list(value):
                return unrounded(value)
            if key == "aggregation":
                return self._groups(value, dropped)
            if key not in _KEYED_BY_STATE:
                return value
            if _is_by_number(value):
                entries = _one_each(value, len(self.states))
                if key == "policy":
                    entries = map(self._choice, entries)
                elif key == "action_features":
                    entries = map(self._by_action, entries, self.steps)
                value = dict(zip(self.states, entries))
            if isinstance(value, Mapping):
                return {s: _exact_floats(entry) for s, entry in value.items() if str(s) not in dropped}
            return value

    def _choice(self, entry: Any) -> Any:
        """A policy's entry, from the number of an action or a chance for each."""
        if not _is_list(entry):
            number = entry if entry in self.actions else _whole(entry)
            is_position = isinstance(number, Integral) and 0 <= int(number) < len(self.actions)
            return self.actions[int(number)] if is_position else entry
        if len(entry) != len(self.actions):
            raise InputError(
                f"expected a probability for each of {len(self.actions)} actions, not {len(entry)}"
            )
        return self.rounding.distribution(dict(zip(self.actions, entry))) if any(entry) else {}

    def _by_action(self, entry: Any, available: Collection[str]) -> Any:
        """A state's action features, from a row for each action."""
        if not _is_list(entry):
            return entry
        if len(entry) != len(self.actions):
            raise InputError(f"expected a row for each of {len(self.actions)} actions, not {len(entry)}")
        return {action: _exact_floats(row) for action, row in zip(self.actions, entry) if action in available}

    def _groups(self, value: Any, dropped: Collection[str]) -> Any:
        if callable(value) or (_is_list(value) and len(value) and not any(map(_is_list, value))):
            by_label: dict[Any, list[str]] = {}
            for state, label in zip(self.states, _one_each(value, len(self.states))):
                by_label.setdefault(tuple(label) if _is_list(label) else label, []).append(state)
            value = [by_label[label] for label in _in_order(by_label)]
        if not (_is_list(value) and all(map(_is_list, value))):
            return value
        groups = ([state for state in group if str(state) not in dropped] for group in value)
        return [kept for kept, group in zip(groups, value) if kept or not len(group)]


def _one_each(values: Any, count: int) -> Any:
    if callable(values):
        return [values(state) for state in range(count)]
    values = values.toarray() if hasattr(values, "toarray") else values
    if len(values) != count:
        raise InputError(f"expected an entry for each of {count} states, not {len(values)}")
    return values


def _is_by_number(value: Any) -> bool:
    return callable(value) or _is_list(value) or hasattr(value, "toarray")


def _whole(value: Any) -> Any:
    """A whole number from a file or the command line, where everything is text."""
    return int(value) if isinstance(value, str) and re.fullmatch("-?[0-9]{1,18}", value) else value


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _exact_floats(value: Any) -> Any:
    if _is_list(value):
        return [_exact_floats(entry) for entry in value]
    return unrounded(value)


def _in_order(labels: Collection[Any]) -> list[Any]:
    try:
        return sorted(labels, key=_whole)
    except TypeError:
        return list(labels)


@contextmanager
def at(place: str) -> Iterator[None]:
    """Name the place in any error from the body."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def names_for(kind: str, given: Iterable[Any] | None, count: int) -> list[str]:
    """The caller's names for the states or actions, or else their numbers."""
    limit = MAX_ACTIONS if kind == "action" else MAX_STATES
    if not count:
        raise InputError(f"the model has 0 {kind}s; it needs one")
    if count > limit:
        raise InputLimitError(f"the model has {count:,} {kind}s, and the limit is {limit:,}")
    names = [str(name) for name in (range(count) if given is None else given)]
    if len(names) != count:
        raise InputError(f"{kind}_names has {len(names)} names for {count} {kind}s")
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise InputError(f"the {kind} {quoted(name)} is named twice")
    if kind == "state" and END in names:
        names[names.index(END)] = unused(END, names)
    return names


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def require_transitions(count: int) -> None:
    if count > MAX_TRANSITIONS:
        raise InputLimitError(f"the model is past the limit of {MAX_TRANSITIONS:,} non-zero transitions")
