"""A place in a problem's data. It reads the value there, and names itself in every error."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from greedify_core.conversion import kind_of
from greedify_core.errors import InputError, quoted, suggestion

T = TypeVar("T")

_USUAL_WORDS = {
    **dict.fromkeys(("gamma", "γ", "beta"), "discount"),
    **dict.fromkeys(("next", "next_state", "goto", "target"), "to"),
    **dict.fromkeys(("initial", "initial_state"), "start"),
    **dict.fromkeys(("actions", "transitions"), "states"),
    **dict.fromkeys(("clusters", "groups"), "aggregation"),
    **dict.fromkeys(("description", "comment"), "notes"),
    "r": "reward",
}


@dataclass(slots=True)
class Place:
    value: Any
    origin: str | None = None
    parent: Place | None = None
    kind: str = ""
    key: Any = None
    """A name in a mapping, or a position in a list."""
    line: int | None = None

    @property
    def label(self) -> str:
        if not self.kind:
            return ""
        if isinstance(self.key, int):
            return f"{self.kind} {self.key}"
        return self.key if self.kind == "key" else f"{self.kind} {quoted(self.key)}"

    def error(self, cause: str, kind: type[InputError] = InputError) -> InputError:
        labels, place = [], self
        while place.parent is not None:
            labels.append(place.label)
            place = place.parent
        location = f"{self.origin}, line {self.line}" if self.origin and self.line else self.origin
        path = ", ".join(filter(None, reversed(labels)))
        return kind(": ".join(filter(None, (location, path, cause))))

    @property
    def is_empty(self) -> bool:
        return self.value is None or (isinstance(self.value, str) and not self.value)

    def read(self, convert: Callable[[Any], T]) -> T:
        if self.is_empty:
            raise self.error("the value is missing")
        try:
            return convert(self.value)
        except InputError as error:
            raise self.error(str(error), type(error)) from None

    def text(self) -> str:
        if isinstance(self.value, str | numbers.Integral) or getattr(self.value, "is_Symbol", False):
            return str(self.value)
        if isinstance(self.value, tuple) and self.value:
            return f"({', '.join(replace(self, value=part).text() for part in self.value)})"
        raise self.error(f"expected a name or text, not {kind_of(self.value)}; quote it if it has brackets")

    def choice(self, known: Collection[str], kind: str) -> str:
        name = self.text()
        if name not in known:
            meant = _USUAL_WORDS.get(name, "") if kind == "key" else ""
            raise self.error(
                f"unknown {kind} {quoted(name)}; {suggestion(meant if meant in known else name, known)}"
            )
        return name

    def entries(self, kind: str, known: Collection[str] | None = None) -> dict[str, Place]:
        """The values of a mapping, whose keys are each a `kind`, and among `known` if that is given."""
        if not isinstance(self.value, (dict, Mapping)):
            hint = (
                "; a colon needs a space after it"
                if isinstance(self.value, str) and ":" in self.value
                else ""
            )
            shape = (
                "lines of the form 'key: value'" if kind == "key" else f"a mapping with each {kind} as a key"
            )
            raise self.error(f"expected {shape}, not {kind_of(self.value)}{hint}")
        entries: dict[str, Place] = {}
        for key, value in self.value.items():
            line = getattr(key, "line", self.line)
            name = str(key) if isinstance(key, str) else Place(key, self.origin, self, line=line).text()
            if not name or name in entries or (known is not None and name not in known):
                named = Place(name, self.origin, self, line=line)
                if name and known is not None:
                    named.choice(known, kind)
                raise named.error(f"the {kind} {quoted(name)} is {'repeated' if name else 'unnamed'}")
            entries[name] = Place(value, self.origin, self, kind, name, line)
        return entries

    def keys(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, Place]:
        entries = self.entries("key", known)
        for key in required:
            if key not in entries:
                raise self.error(f"the key {quoted(key)} is missing")
        return entries

    def items(self, kind: str) -> list[Place]:
        values = self.value
        if hasattr(values, "free_symbols") and hasattr(values, "shape"):
            values = list(values)
        if not (isinstance(values, list | tuple | range) or getattr(values, "ndim", 0) > 0):
            raise self.error(
                f"expected a list, in square brackets or with '- ' before each {kind}, not {kind_of(values)}"
            )
        return [
            Place(value, self.origin, self, kind, index, getattr(value, "line", self.line))
            for index, value in enumerate(values, start=1)
        ]
