"""The built-in problems: every problem file in this folder, by name."""

from __future__ import annotations

from pathlib import Path

from greedify_core.errors import InputError, quoted, suggestion

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.yaml"))


def text(name: str) -> str:
    if name not in names():
        raise InputError(f"the gallery has no problem {quoted(name)}; {suggestion(name, names())}")
    return (_FOLDER / f"{name}.yaml").read_text(encoding="utf-8")
