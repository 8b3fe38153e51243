"""Check a problem's data, key by key, and fill in a `Problem`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Set
from fractions import Fraction
from numbers import Real
from types import MappingProxyType
from typing import Any

from greedify_core import validity
from greedify_core.claim import Claim
from greedify_core.claim_reader import read_claim
from greedify_core.conversion import to_fraction, to_number
from greedify_core.errors import InputLimitError, quoted, shortened, suggestion
from greedify_core.formula import Formula, Number, add, divisors, negate, to_text
from greedify_core.limits import MAX_ACTIONS, MAX_STATES
from greedify_core.parsing import KEYWORDS
from greedify_core.place import Place
from greedify_core.problem import END, Action, Problem, Sparse
from greedify_core.ranges import Range, to_range

KEYS = (
    *("name", "source", "notes", "start", "discount", "parameters", "states", "aggregation", "features"),
    *("action_features", "policy", "weighting", "inputs", "claims"),
)
WEIGHTINGS = ("visits", "discounted", "uniform")
_ZERO, _ONE = Fraction(0), Fraction(1)
_SPACED_NUMBERS = re.compile(r"[-+]?[0-9.][0-9./eE]*(\s+[-+]?[0-9.][0-9./eE]*)+")


def fill(problem: Problem, root: Place, is_valid: bool = False) -> None:
    """`is_valid` says that the numbers are already known to make sense throughout their ranges."""
    fields = {
        key: place
        for key, place in root.keys((*KEYS, "$schema"), required=["states"]).items()
        if not place.is_empty
    }
    if "states" not in fields:
        raise root.error("'states' is empty; indent the states under it")
    fields = {key: place for key, place in fields.items() if not _is_null(key, fields)}
    reader = _Reader(fields, is_valid)
    vars(problem).update(reader.attributes())
    claims = fields["claims"].items("claim") if "claims" in fields else []
    vars(problem)["claims"] = tuple(
        place.value if isinstance(place.value, Claim) else read_claim(place, problem) for place in claims
    )


def _is_null(key: str, fields: dict[str, Place]) -> bool:
    """`null` leaves a key out, as other programs mean it, unless it is the name of a state or a parameter."""
    value = fields[key].value
    if key == "states" or not (getattr(value, "is_plain", False) and value in ("null", "~")):
        return False
    names = fields.get({"start": "states", "discount": "parameters"}.get(key, ""))
    return not (names and isinstance(names.value, Mapping) and value in names.value)


class _Reader:
    def __init__(self, fields: dict[str, Place], is_valid: bool) -> None:
        self.fields, self.is_valid = fields, is_valid
        self.ranges = _read_ranges(fields["parameters"]) if "parameters" in fields else {}
        self.states = fields["states"].entries("state")
        if not self.states:
            raise fields["states"].error("a problem has at least one state")
        if len(self.states) > MAX_STATES:
            raise fields["states"].error(f"it is past the limit of {MAX_STATES:,} states", InputLimitError)
        if END in self.states:
            raise self.states[END].error(
                "'end' is the terminal state, which is not listed; remove or rename it"
            )
        self.index = {state: index for index, state in enumerate(self.states)}
        self.targets = self.index | {END: -1}
        self.checked: set[Formula] = set()
        # States may share one mapping of actions, as an alias does. It is read once.
        actions: dict[int, tuple[Action, ...]] = {}
        for place in self.states.values():
            if id(place.value) not in actions:
                actions[id(place.value)] = self.read_actions(place)
        self.actions = tuple(actions[id(place.value)] for place in self.states.values())
        self.action_names = [[action.name for action in actions] for actions in self.actions]

    def attributes(self) -> dict[str, Any]:
        def optional(key: str, read: Any, default: Any) -> Any:
            return read(self.fields[key]) if key in self.fields else default

        if "aggregation" in self.fields and "features" in self.fields:
            raise self.fields["features"].error("give 'aggregation' or 'features', not both")
        groups = optional("aggregation", self.read_groups, None)
        features, count = optional("features", self.read_features, None) or self.one_hot(groups or ())
        default_width = count * len({name for names in self.action_names for name in names})
        action_features, width = optional("action_features", self.read_action_features, (None, default_width))
        return {
            "name": optional("name", Place.text, ""),
            "source": optional("source", Place.text, ""),
            "notes": optional("notes", _read_notes, ()),
            "states": tuple(self.states),
            "actions": self.actions,
            "start": optional("start", self.read_start, ((0, _ONE),)),
            "discount": optional("discount", self.read_discount, _ONE),
            "declared_ranges": MappingProxyType(self.ranges),
            "aggregation": groups or None,
            "features": features,
            "weight_count": count,
            "given_action_features": action_features,
            "action_weight_count": width,
            "given_policy": MappingProxyType(optional("policy", self.read_policy, {})),
            "weighting": optional("weighting", self.read_weighting, "visits"),
            "inputs": optional("inputs", self.read_inputs, None),
        }

    def number(self, place: Place) -> Number:
        number = place.read(to_number)
        if not isinstance(number, Formula) or number in self.checked:
            return number
        for leaf in sorted(number.leaves, key=str):
            if leaf.op != "parameter":
                raise place.error(f"{quoted(leaf)} may appear in claims only")
            if leaf.args[0] not in self.ranges:
                raise place.error(_not_a_parameter(leaf.args[0], self.ranges))
        for divisor in divisors(number):
            self.refuse(place, divisor, "==", "'{}' divides by zero", number)
        self.checked.add(number)
        return number

    def refuse(self, place: Place, number: Number, relation: str, cause: str, shown: Number) -> None:
        """Raise `cause`, with `shown` in its braces, if `number relation 0` holds anywhere in the ranges."""
        if self.is_valid:
            return
        if (where := place.read(lambda _: validity.where(number, relation, self.ranges))) is not None:
            raise place.error(cause.format(shortened(to_text(shown))) + where)

    def not_negative(self, place: Place, what: str, number: Number) -> Number:
        if isinstance(number, Formula) or number.numerator < 0:
            self.refuse(place, number, "<", f"the {what} {{}} is negative", number)
        return number

    def distribution(self, place: Place, index: Mapping[str, int], kind: str) -> Sparse:
        if isinstance(place.value, list):
            raise place.error(f"expected one {kind} or {{{kind}: probability, ...}}, not a list")
        if not isinstance(place.value, Mapping):
            return ((index[place.choice(index, kind)], _ONE),)
        entries = place.entries(kind, index)
        chances = [self.number(entry) for entry in entries.values()]
        if not self.is_valid:
            place.read(lambda _: validity.require_sum_of_one(add(*chances)))
        pairs = zip(entries.items(), chances)
        return tuple((index[name], self.not_negative(at, "probability", x)) for (name, at), x in pairs if x)

    def read_start(self, place: Place) -> Sparse:
        if _says_uniform(place) and "uniform" not in self.index:
            return tuple((state, Fraction(1, len(self.index))) for state in self.index.values())
        return self.distribution(place, self.index, "state")

    def read_actions(self, place: Place) -> tuple[Action, ...]:
        entries = {} if place.is_empty else place.entries("action")
        if not entries:
            raise place.error("a state needs an action, such as 'stop: {to: end}'")
        if len(entries) > MAX_ACTIONS:
            raise place.error(f"the state is past the limit of {MAX_ACTIONS:,} actions", InputLimitError)
        return tuple(self.read_action(name, entry) for name, entry in entries.items())

    def read_action(self, name: str, place: Place) -> Action:
        if isinstance(place.value, str) and ":" not in place.value:
            raise place.error("an action is written 'name: {to: STATE, reward: NUMBER}'")
        fields = place.keys(("to", "reward"), required=["to"])
        outcomes = dict(self.distribution(fields["to"], self.targets, "state"))
        ends = outcomes.pop(self.targets[END], _ZERO)
        reward = self.number(fields["reward"]) if "reward" in fields else _ZERO
        return Action(name, tuple(outcomes.items()), ends, reward)

    def read_discount(self, place: Place) -> Number:
        discount = self.not_negative(place, "discount", self.number(place))
        self.refuse(place, add(_ONE, negate(discount)), "<", "the discount {} is above 1", discount)
        return discount

    def read_groups(self, place: Place) -> tuple[tuple[int, ...], ...]:
        seen: set[str] = set()
        groups = []
        for group in place.items("group"):
            members = []
            if isinstance(group.value, Set):
                group.value = sorted(group.value, key=lambda state: self.index.get(str(state), -1))
            for member in group.items("entry"):
                state = member.choice(self.index, "state")
                if state in seen:
                    raise member.error(
                        f"the state {quoted(state)} is listed twice; it can have only one weight"
                    )
                seen.add(state)
                members.append(self.index[state])
            if not members:
                raise group.error("the group is empty")
            groups.append(tuple(members))
        return tuple(groups)

    def one_hot(self, groups: tuple[tuple[int, ...], ...]) -> tuple[tuple[Sparse, ...], int]:
        weight = {state: position for position, group in enumerate(groups) for state in group}
        unlisted = [state for state in self.index.values() if state not in weight]
        weight |= {state: position for position, state in enumerate(unlisted, start=len(groups))}
        return tuple(((weight[state], _ONE),) for state in self.index.values()), len(groups) + len(unlisted)

    def read_features(self, place: Place) -> tuple[tuple[Sparse, ...], int]:
        vectors, width = self.vectors(_complete(place, "state", self.index))
        return tuple(vectors), width

    def read_action_features(self, place: Place) -> tuple[tuple[tuple[Sparse, ...], ...], int]:
        rows = zip(_complete(place, "state", self.index), self.action_names)
        vectors, width = self.vectors(
            [entry for row, names in rows for entry in _complete(row, "action", names)]
        )
        remaining = iter(vectors)
        return tuple(tuple(next(remaining) for _ in names) for names in self.action_names), width

    def vectors(self, places: list[Place]) -> tuple[list[Sparse], int]:
        rows = [[place] if isinstance(place.value, str | Real) else place.items("entry") for place in places]
        for place, row in zip(places, rows):
            if not row:
                raise place.error("the vector is empty")
            # NumPy prints a vector as [1 -1], which would pass for one entry, 1 - 1.
            if isinstance(row[0].value, str) and _SPACED_NUMBERS.fullmatch(row[0].value):
                raise place.error(f"{quoted(row[0].value)} needs commas between its entries, as in [1, -1]")
            if len(row) != len(rows[0]):
                raise place.error(
                    f"this vector has length {len(row)}, but the first has length {len(rows[0])}"
                )
        return [tuple((i, x) for i, x in enumerate(map(self.number, row)) if x != 0) for row in rows], len(
            rows[0]
        )

    def read_policy(self, place: Place) -> dict[int, tuple[Number, ...]]:
        if _says_uniform(place):
            return {state: (Fraction(1, len(row)),) * len(row) for state, row in enumerate(self.actions)}
        policy = {}
        for state, entry in place.entries("state", self.index).items():
            index = {name: position for position, name in enumerate(self.action_names[self.index[state]])}
            chances = dict(self.distribution(entry, index, "action"))
            policy[self.index[state]] = tuple(chances.get(position, _ZERO) for position in index.values())
        return policy

    def read_weighting(self, place: Place) -> str | Sparse:
        if _says_uniform(place):
            return tuple((state, _ONE) for state in self.index.values())
        if not isinstance(place.value, Mapping):
            return place.choice(WEIGHTINGS, "weighting")
        entries = place.entries("state", self.index)
        weights = {
            self.index[s]: self.not_negative(at, "weight", self.number(at)) for s, at in entries.items()
        }
        self.refuse(place, place.read(lambda _: add(*weights.values())), "==", "every weight is zero", _ZERO)
        return tuple((state, weight) for state, weight in weights.items() if weight != 0)

    def read_inputs(self, place: Place) -> tuple[tuple[Fraction, Fraction], ...]:
        intervals = []
        for entry in _complete(place, "state", self.index):
            ends = entry.items("end") if isinstance(entry.value, list | tuple) else [entry, entry]
            values = [end.read(lambda value: to_fraction(value, "an input")) for end in ends]
            if len(values) != 2 or values[0] > values[1]:
                raise entry.error("an input is a number, or an interval [lower, upper]")
            intervals.append((values[0], values[1]))
        return tuple(intervals)


def _says_uniform(place: Place) -> bool:
    return isinstance(place.value, str) and place.value == "uniform"


def _not_a_parameter(name: str, ranges: Mapping[str, Range]) -> str:
    if name.lower() in ("nan", "inf", "infinity", "null", "none", "true", "false"):
        return f"expected a finite number, not {quoted(name)}"
    if not name.isidentifier():
        return f"{quoted(name)} is not a name; write powers and fractions as p^2 and 1/2"
    hint = f", or {suggestion(name, ranges)}" if ranges else ""
    return f"unknown parameter {quoted(name)}; declare it under 'parameters'{hint}"


def _read_notes(place: Place) -> tuple[str, ...]:
    return tuple(note.text() for note in ([place] if isinstance(place.value, str) else place.items("note")))


def _read_ranges(place: Place) -> dict[str, Range]:
    entries = place.entries("parameter")
    for name, entry in entries.items():
        if not (re.fullmatch(r"[^\W\d]\w*", name) and name.isidentifier()) or name in KEYWORDS:
            raise entry.error(
                f"a parameter's name is one word that starts with a letter, and none of {KEYWORDS}"
            )
    return {name: entry.read(to_range) for name, entry in entries.items()}


def _complete(place: Place, kind: str, names: Any) -> list[Place]:
    """A mapping's values in the order of `names`, every one of which must be a key."""
    entries = place.entries(kind, names)
    for name in names:
        if name not in entries:
            raise place.error(f"the {kind} {quoted(name)} is missing")
    return [entries[name] for name in names]
