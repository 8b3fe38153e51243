"""Write a problem in the forms that other tools read."""

from __future__ import annotations

import io
from collections.abc import Mapping
from os import PathLike
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from greedify.analyses.result import ProblemSource, problem_at
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.files import write_file
from greedify_core.formats import prism
from greedify_core.problem import Problem
from greedify_core.writer import to_json

if TYPE_CHECKING:
    from greedify_core.formats.array_writer import Arrays

_TEXT_WRITERS = {
    "yaml": Problem.to_yaml,
    "json": to_json,
    "prism": lambda problem: prism.to_prism(problem, "mdp"),
    "prism-dtmc": lambda problem: prism.to_prism(problem, "dtmc"),
    "tikz": Problem.to_tikz,
}
FORMATS = (*_TEXT_WRITERS, "pymdptoolbox", "quantecon")
_FORMAT_BY_SUFFIX = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".json": "json",
    ".prism": "prism",
    ".nm": "prism",
    ".pm": "prism-dtmc",
    ".tikz": "tikz",
}


def to_arrays(
    problem: ProblemSource, *, layout: str, sparse: bool = False, at: Mapping[Any, Any] | None = None
) -> Arrays:
    """Floating-point arrays in the layout of `pymdptoolbox` or `quantecon`."""
    from greedify_core.formats import array_writer

    return array_writer.to_arrays(problem_at(problem, at), layout, sparse)


def to_prism(problem: ProblemSource, *, model: str = "mdp", at: Mapping[Any, Any] | None = None) -> str:
    """The decision process (`mdp`) or its policy's chain (`dtmc`), in the PRISM language."""
    return prism.to_prism(problem_at(problem, at), model)


def export(
    problem: ProblemSource,
    out: str | PathLike[str] | None = None,
    *,
    to: str | None = None,
    at: Mapping[Any, Any] | None = None,
) -> str | None:
    """Write the problem to the file `out`, or else return its text. By default `to` follows the suffix."""
    to = format_for(out, to)
    fixed = problem_at(problem, at)
    if out is None:
        return _TEXT_WRITERS[to](fixed)
    write_file(out, _TEXT_WRITERS[to](fixed) if to in _TEXT_WRITERS else _npz(to_arrays(fixed, layout=to)))
    return None


def format_for(out: str | PathLike[str] | None, to: str | None) -> str:
    if to is None:
        to = "yaml" if out is None else _FORMAT_BY_SUFFIX.get(PurePath(out).suffix.lower())
    if to is None:
        raise InputError(f"the name {out} does not tell the format; choose --to from {', '.join(FORMATS)}")
    if to not in FORMATS:
        raise InputError(f"unknown format {quoted(to)}; {suggestion(str(to), FORMATS)}")
    if out is None and to not in _TEXT_WRITERS:
        raise InputError("arrays go to a file; add --out FILE.npz")
    return to


def _npz(arrays: Arrays) -> bytes:
    import numpy as np

    content = io.BytesIO()
    np.savez_compressed(content, **{name: value for name, value in vars(arrays).items() if value is not None})
    return content.getvalue()
