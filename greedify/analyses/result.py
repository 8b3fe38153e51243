"""What every result can do: print, display in a notebook, and export as JSON or LaTeX."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeAlias

from greedify.report.abridged import abridged
from greedify.report.blocks import Block
from greedify_core.errors import InputError, at_options
from greedify_core.loading import load
from greedify_core.problem import Problem

ProblemSource: TypeAlias = Problem | str | PathLike[str]

DONE, REFUTED, UNDECIDED = 0, 1, 3


def problem_at(source: ProblemSource, at: Mapping[Any, Any] | None) -> Problem:
    return load(source).at(at)


def require_numbers(problem: Problem, who: str) -> None:
    if problem.model_parameters:
        options = at_options(problem.model_parameters)
        raise InputError(f"{who} a value for each parameter outside the policy; give {options}")


class Result(ABC):
    """Subclasses are frozen dataclasses with `repr=False`, so that they show as their report."""

    @abstractmethod
    def report(self) -> list[Block]:
        """The result for people to read."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: exact values are text that SymPy reads, and approximate ones are numbers."""

    @property
    def exit_code(self) -> int:
        return DONE

    def to_latex(self, *, document: bool = True) -> str:
        """A document that compiles as it is, or with `document=False` a fragment for your own."""
        from greedify.report.latex import to_latex

        return to_latex(self.report(), document=document)

    def _repr_html_(self) -> str:
        from greedify.report.html import to_html

        return to_html(abridged(self.report()))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        from greedify.report.terminal import to_text

        printer.text(to_text(abridged(self.report())))

    def __repr__(self) -> str:
        from greedify.report.terminal import to_text

        return to_text(self.report())
