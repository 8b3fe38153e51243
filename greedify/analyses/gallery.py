"""The built-in problems."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from greedify.analyses.result import Result
from greedify.report.blocks import Block, Table
from greedify_core import gallery as files
from greedify_core.loading import loads
from greedify_core.problem import Problem


class Gallery(Result, Mapping[str, Problem]):
    """The built-in problems by name."""

    def __getitem__(self, name: str) -> Problem:
        if name not in files.names():
            raise KeyError(name)
        return gallery(name)

    def __iter__(self) -> Iterator[str]:
        return iter(files.names())

    def __len__(self) -> int:
        return len(files.names())

    def report(self) -> list[Block]:
        rows = [[name, problem.name, problem.source] for name, problem in self.items()]
        return [Table(["name", "problem", "source"], rows)]

    def to_dict(self) -> dict[str, Any]:
        return {"problems": [{"name": name, "title": p.name, "source": p.source} for name, p in self.items()]}


def gallery(name: str | None = None) -> Any:
    """Every built-in problem by name, or the one named."""
    return Gallery() if name is None else loads(files.text(name), name)
