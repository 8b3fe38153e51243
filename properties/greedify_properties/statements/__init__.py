"""The built-in statements, and how a statement is found by name."""

from __future__ import annotations

import sys
import traceback
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.files import read_file
from greedify_properties.statements.statement import Statement

BUILT_IN = {
    "proposition-1": "proposition",
    "theorem-1": "equivalence",
    "theorem-2": "optimality",
    "theorem-3": "optimality",
    "lemma-1": "lemmas",
    "lemma-2": "lemmas",
    "exact-equals-numeric": "agreement",
}


@dataclass(frozen=True)
class InFile:
    """It carries the file's text, so that a worker on another machine needs no copy."""

    path: Path
    text: bytes
    name: str


Source: TypeAlias = str | InFile | Statement


def locate(given: str | Statement) -> Source:
    """From a statement, a built-in name or `FILE.py:NAME`."""
    if isinstance(given, Statement):
        return given
    if not isinstance(given, str):
        raise InputError(
            f"expected a statement or its name, not {type(given).__name__}; see greedify.statement"
        )
    if given in BUILT_IN:
        return given
    file, _, name = given.rpartition(":")
    if given.endswith(".py"):
        file, name = given, ""
    if not file.endswith(".py"):
        hint = suggestion(given, BUILT_IN)
        raise InputError(f"unknown statement {quoted(given)} (your own is written FILE.py:NAME); {hint}")
    return InFile(Path(file), read_file(file), name)


def resolve(source: Source) -> Statement:
    if isinstance(source, str):
        return getattr(import_module(f"{__name__}.{BUILT_IN[source]}"), source.replace("-", "_"))
    return _run_file(source) if isinstance(source, InFile) else source


@lru_cache(maxsize=1)
def _run_file(source: InFile) -> Statement:
    module = sys.modules["greedify_statements"] = ModuleType("greedify_statements")
    module.__file__ = str(source.path)
    # As when Python runs a script, the file can import its neighbours.
    if (folder := str(source.path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        exec(compile(source.text, source.path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise users_error(error, str(source.path)) from error
    found = {name: value for name, value in vars(module).items() if isinstance(value, Statement)}
    found = {value.name: value for value in found.values()} | found
    if source.name in found:
        return found[source.name]
    if source.name in vars(module):
        raise InputError(
            f"{source.path}: {quoted(source.name)} needs the decorator @greedify.statement(CASES)"
        )
    wanted = (
        f"there is no statement {quoted(source.name)}" if source.name else "add :NAME to pick a statement"
    )
    raise InputError(f"{source.path}: {wanted}; {suggestion(source.name, found)}")


def users_error(error: BaseException, file: str) -> InputError:
    """An exception in a user's code, at the last line of their file that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f"{file}, line {lines[-1]}" if lines else file
    return InputError(f"{place}: {type(error).__name__}: {error}")
