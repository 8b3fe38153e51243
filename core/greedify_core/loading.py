"""Load a problem from a file, from text, from the gallery or from Gymnasium."""

from __future__ import annotations

import os
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from greedify_core import gallery
from greedify_core.document import read_document
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.files import read_file
from greedify_core.problem import Problem

if TYPE_CHECKING:
    from greedify_core.formats.imported import Imported

_GYMNASIUM = "gymnasium:"
_CASSANDRA_SUFFIXES = (".pomdp", ".mdp")


def loads(text: str | bytes, origin: str = "<text>") -> Problem:
    """A problem from the text of a file, which errors call `origin`.

    The text is YAML or JSON, unless `origin` ends in `.pomdp` or `.mdp`.
    """
    return _finished(_read(text, origin), {}, None)


def load(source: str | PathLike[str] | Problem, **changes: Any) -> Problem:
    """A problem from a path, a gallery name or `gymnasium:ID`, with any keys such as `discount` changed.

    A file wins over a gallery problem of the same name.
    """
    return load_with(source, changes, None)


def load_with(
    source: str | PathLike[str] | Problem, changes: Mapping[str, Any], origin: str | None
) -> Problem:
    """Errors in the changes name `origin`."""
    return _finished(_open(source), changes, origin)


def _finished(model: Problem | Imported, changes: Mapping[str, Any], origin: str | None) -> Problem:
    if isinstance(model, Problem):
        return model.changed(changes, origin) if changes else model
    return model.problem(changes, origin)


def _open(source: str | PathLike[str] | Problem) -> Problem | Imported:
    if isinstance(source, Problem):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(f"expected a Problem, a path or a gallery name, not {type(source).__name__}")
    name = os.fspath(source)
    if not os.path.isfile(name) and name in gallery.names():
        return _read(gallery.text(name), name)
    if os.path.exists(name):
        return _read(read_file(name), name)
    if name.startswith(_GYMNASIUM):
        from greedify_core.formats.environments import read_environment

        return read_environment(name.removeprefix(_GYMNASIUM))
    if "\n" in name:
        raise InputError(f"there is no file {quoted(name)}; greedify.loads reads a problem from text")
    hint = "" if "." in name or os.sep in name else f"; {suggestion(name, gallery.names())}"
    raise InputError(f"{name}: there is no such file or gallery problem{hint}")


def _read(text: str | bytes, origin: str) -> Problem | Imported:
    if origin.lower().removesuffix(".gz").removesuffix(".txt").endswith(_CASSANDRA_SUFFIXES):
        from greedify_core.formats.pomdp import read_pomdp

        return read_pomdp(text, origin)
    return Problem.from_dict(read_document(text, origin), origin)
