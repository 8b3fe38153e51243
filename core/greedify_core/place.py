"""A place in a problem's data. It reads the value there, and names itself in every error."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from greedify_core.conversion import kind_of
from greedify_core.errors import InputError, quoted, suggestion

T = TypeVar("T")


@dataclass(slots=True)
class Place:
    value: Any
    origin: str | None = None
    parent: Place | None = None
    label: str = ""
    line: int | None = None

    def error(self, cause: str) -> InputError:
        labels, place = [], self
        while place.parent is not None:
            labels.append(place.label)
            place = place.parent
        location = f"{self.origin}, line {self.line}" if self.origin and self.line else self.origin
        path = ", ".join(filter(None, reversed(labels)))
        return InputError(": ".join(filter(None, (location, path, cause))))

    def child(self, value: Any, label: str, key: Any = None) -> Place:
        return Place(
            value, self.origin, self, label, getattr(value if key is None else key, "line", self.line)
        )

    @property
    def is_empty(self) -> bool:
        return self.value is None or (isinstance(self.value, str) and not self.value)

    def read(self, convert: Callable[[Any], T]) -> T:
        if self.is_empty:
            raise self.error("the value is missing")
        try:
            return convert(self.value)
        except InputError as error:
            raise self.error(str(error)) from None

    def text(self) -> str:
        if isinstance(self.value, str | numbers.Integral) or getattr(self.value, "is_Symbol", False):
            return str(self.value)
        raise self.error(f"expected a name or text, not {kind_of(self.value)}; quote it if it has brackets")

    def choice(self, known: Collection[str], kind: str) -> str:
        name = self.text()
        if name not in known:
            raise self.error(f"unknown {kind} {quoted(name)}; {suggestion(name, known)}")
        return name

    def entries(self, kind: str, known: Collection[str] | None = None) -> dict[str, Place]:
        """The values of a mapping, whose keys are each a `kind`, and among `known` if that is given."""
        if not isinstance(self.value, Mapping):
            hint = (
                "; a colon needs a space after it"
                if isinstance(self.value, str) and ":" in self.value
                else ""
            )
            raise self.error(f"expected a mapping with each {kind} as a key, not {kind_of(self.value)}{hint}")
        entries: dict[str, Place] = {}
        for key, value in self.value.items():
            named = self.child(key, "")
            name = named.text() if known is None else named.choice(known, kind)
            if not name or name in entries:
                raise named.error(f"the {kind} {quoted(name)} is {'repeated' if name else 'unnamed'}")
            entries[name] = self.child(value, name if kind == "key" else f"{kind} {quoted(name)}", key)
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
        if not (isinstance(values, list | tuple) or getattr(values, "ndim", 0) > 0):
            raise self.error(f"expected a list in square brackets, not {kind_of(values)}")
        return [self.child(value, f"{kind} {index}") for index, value in enumerate(values, start=1)]
