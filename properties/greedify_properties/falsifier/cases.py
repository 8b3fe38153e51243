"""Turn whatever a strategy drew into something that can be saved, shown and sent between processes."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from greedify_core.problem import Problem


def take_apart(case: Any) -> tuple[Problem | None, dict[str, Any]]:
    """The first problem in a case, and its other parts as JSON data."""
    parts = _parts(case)
    for name, part in parts.items():
        problem, rest = take_apart(part) if _has_fields(part) else (part, {})
        if isinstance(problem, Problem):
            return problem, rest | {key: to_data(value) for key, value in parts.items() if key != name}
    return None, to_data(parts)


def _has_fields(value: Any) -> bool:
    return dataclasses.is_dataclass(value) or hasattr(value, "_asdict") or _prints_as_address(value)


def _prints_as_address(value: Any) -> bool:
    return type(value).__repr__ is object.__repr__ and hasattr(value, "__dict__")


def _parts(case: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(case):
        return {field.name: getattr(case, field.name) for field in dataclasses.fields(case)}
    if isinstance(case, Mapping) or hasattr(case, "_asdict"):
        return {
            str(key): value for key, value in (case if isinstance(case, Mapping) else case._asdict()).items()
        }
    if _prints_as_address(case):
        return vars(case)
    if isinstance(case, tuple):
        return {f"case[{position}]": value for position, value in enumerate(case)}
    return {"case": case}


def to_data(value: Any) -> Any:
    """Exact numbers become text, and floats stay numbers."""
    if isinstance(value, Problem):
        return value.to_dict()
    if type(value).__module__ == "numpy":
        value = value.tolist()
    if isinstance(value, Mapping) or _has_fields(value):
        return {key: to_data(entry) for key, entry in _parts(value).items()}
    if isinstance(value, list | tuple):
        return [to_data(entry) for entry in value]
    if isinstance(value, set | frozenset):
        return sorted(map(to_data, value), key=ascii)
    plain = value is None or isinstance(value, bool) or (isinstance(value, float) and math.isfinite(value))
    return value if plain else str(value)


def fingerprint(case: Any) -> bytes:
    return blake2b(ascii(to_data(case)).encode(), digest_size=8).digest()
