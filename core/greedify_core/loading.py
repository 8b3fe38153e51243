"""Load a problem from a file, from text or from the gallery."""

from __future__ import annotations

import os
from os import PathLike

from greedify_core import gallery
from greedify_core.document import read_document
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.files import read_file
from greedify_core.problem import Problem


def loads(text: str | bytes, origin: str = "<text>") -> Problem:
    """A problem from the text of a YAML or JSON file. Errors name `origin`."""
    return Problem.from_dict(read_document(text, origin), origin)


def load(source: str | PathLike[str] | Problem) -> Problem:
    """A problem from a path or a gallery name. A file wins over a gallery problem of the same name."""
    if isinstance(source, Problem):
        return source
    if not isinstance(source, str | PathLike):
        raise InputError(f"expected a Problem, a path or a gallery name, not {type(source).__name__}")
    name = os.fspath(source)
    if not os.path.isfile(name) and name in gallery.names():
        return loads(gallery.text(name), name)
    if not os.path.exists(name):
        hint = "" if "." in name or os.sep in name else f"; {suggestion(name, gallery.names())}"
        if "\n" in name:
            raise InputError(f"there is no file {quoted(name)}; greedify.loads reads a problem from text")
        raise InputError(f"{name}: there is no such file or gallery problem{hint}")
    return loads(read_file(name), name)
