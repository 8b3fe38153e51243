"""A problem itself, as tables and as a diagram."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from greedify.analyses.result import ProblemSource, Result, problem_at
from greedify.report.blocks import Block, Line
from greedify_core.errors import LimitError
from greedify_core.problem import Problem

if TYPE_CHECKING:
    from greedify.plots.style import Picture, PictureFile


@dataclass(frozen=True, repr=False)
class Overview(Result):
    problem: Problem

    def report(self) -> list[Block]:
        from greedify.report.problem import problem_report

        return problem_report(self.problem)

    def to_dict(self) -> dict[str, Any]:
        return self.problem.to_dict()

    def plot(self, file: PictureFile = None, *, labels: bool | None = None) -> Picture:
        from greedify.plots.diagram import draw
        from greedify.plots.mdp import mdp_layout

        return draw(mdp_layout(self.problem, labels), file)

    def to_tikz(self, *, labels: bool | None = None) -> str:
        from greedify.plots.mdp import mdp_layout
        from greedify.plots.tikz import to_tikz

        return to_tikz(mdp_layout(self.problem, labels))

    def to_latex(self, *, document: bool = True) -> str:
        from greedify.report.latex import to_latex

        try:
            return to_latex(self.report(), document=document, picture=self.to_tikz())
        except LimitError as error:
            return to_latex([*self.report(), Line(f"No diagram: {error}.")], document=document)


def show(problem: ProblemSource, *, at: Mapping[Any, Any] | None = None) -> Overview:
    """The problem as it was read, with its defaults filled in."""
    return Overview(problem_at(problem, at))
