"""How a report on a problem opens and closes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from greedify.analyses.conventions import conventions, unreachable
from greedify.analyses.parts import Skipped
from greedify.report.blocks import Block, Heading, Line, Marked
from greedify_core.method import Method
from greedify_core.problem import Problem


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}" if count else f"no {noun}"


def opening(problem: Problem) -> list[Block]:
    blocks: list[Block] = [Heading(problem.name or "Unnamed problem", top=True)]
    blocks += [Line(Marked(note, "warning")) for note in problem.notes]
    if lost := unreachable(problem):
        consequence = ", so without weight" if isinstance(problem.weighting, str) else ""
        blocks.append(
            Line([Marked("Note", "warning"), f": unreachable from the start{consequence}: {listed(lost)}"])
        )
    return blocks


def problem_file(problem: Problem) -> list[Block]:
    lines = problem.to_yaml().splitlines()
    return [Line(line.lstrip(), indent=1 + (len(line) - len(line.lstrip())) // 2) for line in lines]


def closing(problem: Problem, method: Method, skipped: Iterable[Skipped] = ()) -> list[Block]:
    return closing_with(conventions(problem, method), skipped)


def closing_with(assumed: Sequence[str], skipped: Iterable[Skipped] = ()) -> list[Block]:
    lines = [Line([Marked(f"Skipped {part.part}", "warning"), f": {part.reason}"]) for part in skipped]
    first, *rest = assumed
    notes = [Line(Marked(text, "quiet")) for text in (f"{first};", f"{'; '.join(rest)}.")]
    not_done: list[Block] = [Heading("Not done"), *lines] if lines else []
    return [*not_done, Heading("Conventions"), *notes]
