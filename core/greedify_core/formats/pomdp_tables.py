"""The tables that the entries of a `.pomdp` file fill in. A later entry replaces an earlier one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

from greedify_core.errors import InputError, InputLimitError, quoted, suggestion
from greedify_core.formats.floats import Rounding
from greedify_core.formats.imported import names_for
from greedify_core.formats.pomdp_syntax import Entry
from greedify_core.limits import MAX_TABLE_WRITES

Row = dict[int, Any]


class Axis:
    """The states, the actions or the observations."""

    def __init__(self, kind: str, words: Sequence[str]) -> None:
        self.kind = kind
        counted = len(words) == 1 and re.fullmatch("[0-9]{1,18}", words[0])
        self.names = names_for(kind, None, int(words[0])) if counted else names_for(kind, words, len(words))
        self.index = {name: position for position, name in enumerate(self.names if counted else words)}
        self.takes_numbers = counted or not any(word.isdigit() for word in words)
        if "*" in self.index:
            raise InputError(f"'*' stands for every {kind}, so it cannot name one")

    def __len__(self) -> int:
        return len(self.names)

    def find(self, word: str) -> int | None:
        """The position of a name or a number; None for `*`."""
        if word == "*" or word in self.index:
            return self.index.get(word)
        if not (self.takes_numbers and re.fullmatch("[0-9]{1,18}", word)):
            raise InputError(f"unknown {self.kind} {quoted(word)}; {suggestion(word, self.index)}")
        if int(word) >= len(self):
            raise InputError(f"there is no {self.kind} {word}: they count from 0 to {len(self) - 1}")
        return int(word)

    def span(self, word: str) -> Sequence[int]:
        position = self.find(word)
        return range(len(self)) if position is None else (position,)


@lru_cache(maxsize=4096)
def number(word: str) -> Any:
    """The format's numbers are doubles, and programs write them with rounding errors."""
    if re.fullmatch(r"[-+]?[0-9]{1,99}/[1-9][0-9]{0,99}", word):
        return Fraction(word)
    if not re.fullmatch(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", word):
        hint = "; a decimal takes a point, and only spaces separate numbers" if "," in word else ""
        raise InputError(f"expected a number, not {quoted(word)}{hint}")
    value = float(word)
    if abs(value) == float("inf") or (not value and re.match("[^eE]*[1-9]", word)):
        raise InputError(f"{quoted(word)} is past the limits of a double")
    return value


def numbers(words: Sequence[str], axes: Sequence[Axis]) -> list[Any]:
    """One number for each combination of the axes."""
    values, expected = list(map(number, words)), 1
    for axis in axes:
        expected *= len(axis)
    if len(values) != expected:
        each = f", one for each {' and '.join(axis.kind for axis in axes)}" if axes else ""
        raise InputError(f"expected {expected} number{'s' * (expected > 1)}{each}, but found {len(values)}")
    return values


def uniform(positions: Sequence[int]) -> Row:
    return dict.fromkeys(positions, Fraction(1, len(positions)))


class Chances:
    """T or O: a distribution over `outcomes` for each action and state."""

    def __init__(self, key: str, actions: Axis, states: Axis, outcomes: Axis, reset: Row | None) -> None:
        self.key, self.axes, self.reset = key, (actions, states, outcomes), reset
        self.rows: dict[tuple[int, int], Row] = {}
        self.lines: dict[tuple[int, int], int] = {}
        self.writes = 0

    def enter(self, entry: Entry) -> None:
        if len(entry.fields) > 3:
            raise InputError(f"{self.key} takes 3 names at most, and no colon before its numbers")
        actions, states, *outcomes = (axis.span(x) for axis, x in zip(self.axes, _padded(entry.fields, 2)))
        rows = self._rows(entry, outcomes[0] if outcomes else None)
        is_partial = bool(outcomes) and entry.fields[2] != "*"
        for action, state in product(actions, states):
            row = rows[state if len(rows) > 1 else 0]
            self.writes += 1 + len(row)
            if self.writes > MAX_TABLE_WRITES:
                raise InputLimitError(
                    f"with wildcards spelt out, it is past the limit of {MAX_TABLE_WRITES:,} entries"
                )
            if is_partial:
                cells = self.rows.setdefault((action, state), {})
                cells.update(row)
                if not any(row.values()):
                    del cells[outcomes[0][0]]
            else:
                self.rows[action, state] = dict(row)
            self.lines[action, state] = entry.line

    def _rows(self, entry: Entry, outcomes: Sequence[int] | None) -> list[Row]:
        """One row for all of the entry's states, or one for each."""
        width = len(self.axes[2])
        if outcomes is not None:
            (value,) = numbers(entry.values, ())
            return [dict.fromkeys(outcomes, value) if value or entry.fields[2] != "*" else {}]
        if entry.values == ["uniform"]:
            return [uniform(range(width))]
        if entry.values == ["reset"] and self.reset is not None:
            return [self.reset]
        if entry.values == ["identity"] and width == len(self.axes[1]):
            return [{state: 1} for state in range(width)]
        values = numbers(entry.values, self.axes[len(entry.fields) :])
        rows = (values[first : first + width] for first in range(0, len(values), width))
        return [{column: value for column, value in enumerate(row) if value} for row in rows]

    def distributions(self, rounding: Rounding, origin: str) -> Iterator[list[dict[int, Fraction]]]:
        """For each state, the distribution under each action."""
        actions, states, _ = self.axes
        for state, state_name in enumerate(states.names):
            by_action = []
            for action, action_name in enumerate(actions.names):
                row = f"{self.key} for action {quoted(action_name)} and state {quoted(state_name)}"
                if (action, state) not in self.rows:
                    raise InputError(f"{origin}: no entry gives {row}")
                cells = dict(sorted(self.rows[action, state].items()))
                try:
                    by_action.append(rounding.distribution(cells))
                except InputError as error:
                    place = f"{origin}, line {self.lines[action, state]}: {row}"
                    raise InputError(f"{place}: {error}{self._left_over(cells)}") from None
            yield by_action

    def _left_over(self, cells: Row) -> str:
        """The usual cause of a sum above 1: a cell that the author expected a later entry to clear."""
        certain = [self.axes[2].names[column] for column, chance in cells.items() if chance == 1]
        if not certain or len(cells) == 1:
            return ""
        names = " and ".join(map(quoted, certain[:3]))
        return f"; it is 1 for {names}: an entry replaces only the cells that it names, so set the rest to 0"


class Rewards:
    """R by action, state, successor and, if there is one, observation. Wildcards are kept, not spelt out."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axes = axes
        self.rules: dict[tuple[int | None, ...], tuple[int, Any]] = {}
        self.masks: set[tuple[bool, ...]] = set()
        self.entries = 0

    def enter(self, entry: Entry) -> None:
        fields = entry.fields[:3] if len(self.axes) == 3 and entry.fields[3:] == ["*"] else entry.fields
        if len(fields) > len(self.axes):
            raise InputError(f"R takes {len(self.axes)} names at most, and no colon before its numbers")
        given = tuple(axis.find(word) for axis, word in zip(self.axes, fields))
        free = self.axes[len(given) :]
        values = numbers(entry.values, free)
        self.entries += 1
        self.masks.add((*(position is not None for position in given), *(True for _ in free)))
        for rest, value in zip(product(*(range(len(axis)) for axis in free)), values):
            self.rules[given + rest] = (self.entries, value)

    def depends_on(self, axis: int) -> bool:
        return axis < len(self.axes) and any(mask[axis] for mask in self.masks)

    def __call__(self, *positions: int) -> Any:
        patterns = (tuple(x if fixed else None for x, fixed in zip(positions, mask)) for mask in self.masks)
        return max((self.rules.get(pattern, (0, 0)) for pattern in patterns), default=(0, 0))[1]


def _padded(fields: list[str], least: int) -> list[str]:
    return fields + ["*"] * (least - len(fields))
