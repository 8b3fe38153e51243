"""Where API and AVI end up, and the pathologies that follow.

Every policy after the first is representable, so API is a function on the cells of θ, and its
attractors are that function's cycles. AVI is affine on each cell.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from greedify_core import progress
from greedify_core.claim import PATHOLOGIES
from greedify_core.errors import LimitError
from greedify_symbolic.cells import Cell
from greedify_symbolic.cones import Cone
from greedify_symbolic.greedy import Choice, Greedy
from greedify_symbolic.iteration import Iteration, Step
from greedify_symbolic.model import Table
from greedify_symbolic.scalars import Scalar

MAX_CELL_VISITS = 3_000_000

Loop: TypeAlias = tuple[Table, ...]


@dataclass(frozen=True)
class AviFixedPoint:
    table: Table
    theta: tuple[Scalar, ...]
    expected_return: Scalar | None
    unique: bool
    """False where it stands for a continuum of fixed points in its cell."""
    choices: tuple[Choice, ...] = field(compare=False)


@dataclass(frozen=True)
class Attractors:
    """Two compare equal when their attractors, dead ends and pathologies are the same."""

    fixed_points: tuple[Step, ...]
    cycles: tuple[tuple[Step, ...], ...]
    improper: tuple[Step, ...]
    no_fit: tuple[Step, ...]
    pathologies: tuple[str, ...]
    avi: tuple[AviFixedPoint, ...]
    by_least_norm: tuple[str, ...] = field(compare=False)
    """The pathologies that rest on choosing the least-norm fit."""
    best: Scalar | None = field(compare=False)
    worst: Scalar | None = field(compare=False)
    """The extreme returns of the representable policies."""
    steps: tuple[Step, ...] = field(compare=False)
    """Every representable policy."""


def attractors(iteration: Iteration) -> Attractors:
    steps, avi = {}, []
    for cell in _visited_cells(iteration):
        steps[cell.table] = iteration.api_step(cell.table)
        if point := avi_fixed_point(iteration, cell):
            avi.append(point)
    successors = {table: step.successor for table, step in steps.items()}
    loops = _cycles(successors)
    best, worst = (_extreme(steps, relation, iteration) for relation in "><")
    everything = [*steps.values()]

    def pathologies(loops: Sequence[Loop]) -> tuple[str, ...]:
        flow = Flow(iteration, successors, loops)
        return tuple(name for name in PATHOLOGIES if flow.shows(name, best, worst))

    found = pathologies(loops)
    sure = pathologies([loop for loop in loops if _is_firm([steps[table] for table in loop])])
    sure = tuple(name for name in sure if name != "worst-case" or _is_firm(everything))
    return Attractors(
        fixed_points=tuple(steps[loop[0]] for loop in loops if len(loop) == 1),
        cycles=tuple(tuple(steps[table] for table in loop) for loop in loops if len(loop) > 1),
        improper=tuple(step for step in everything if step.outcome == "improper"),
        no_fit=tuple(step for step in everything if step.outcome == "no-fit"),
        pathologies=found,
        avi=tuple(avi),
        by_least_norm=tuple(name for name in found if name not in sure),
        best=best,
        worst=worst,
        steps=tuple(everything),
    )


def fixed_point_count(iteration: Iteration) -> int:
    """Of API. Like `Flow`, it asks only for the signs that it needs, since each may split the parameters."""
    return sum(iteration.keeps(cell.table) for cell in _visited_cells(iteration))


@dataclass(frozen=True)
class Flow:
    """API as a function on the representable policies, and its cycles."""

    iteration: Iteration
    successors: Mapping[Table, Table | None]
    loops: Sequence[Loop]

    @staticmethod
    def of(iteration: Iteration) -> Flow:
        successors = {cell.table: iteration.successor(cell.table) for cell in _visited_cells(iteration)}
        return Flow(iteration, successors, _cycles(successors))

    def shows(self, pathology: str, best: Scalar | None = None, worst: Scalar | None = None) -> bool:
        """The extreme returns, if they are known, spare a comparison with every other."""
        if pathology == "oscillation":
            return any(len(loop) > 1 for loop in self.loops)
        if pathology == "multiple-fixed-points":
            return sum(len(loop) == 1 for loop in self.loops) > 1
        ends = [self.iteration.expected_return(table) for loop in self.loops for table in loop]
        if pathology == "worst-case" and (
            None in self.successors.values()
            or any(end is None or self._some("<", end, worst) for end in ends)
        ):
            return False
        return any(end is not None and self._some(">", end, best) for end in ends)

    def _some(self, relation: str, value: Scalar, extreme: Scalar | None) -> bool:
        """Whether some representable return stands in this relation to the value."""
        rivals = map(self.iteration.expected_return, self.successors) if extreme is None else [extreme]
        return any(x is not None and self.iteration.space.holds(x - value, relation) for x in rivals)


def _visited_cells(iteration: Iteration) -> Iterator[Cell]:
    cells = iteration.cells()
    iteration.cells_visited += len(cells)
    if iteration.cells_visited > MAX_CELL_VISITS:
        raise LimitError(
            f"the greedy cells, counted again in each piece of the range, pass {MAX_CELL_VISITS:,}; "
            "narrow the range, or fix the parameter with --at"
        )
    for count, cell in enumerate(cells):
        progress.report("policies evaluated", count, len(cells))
        yield cell


def _is_firm(steps: Sequence[Step]) -> bool:
    return not any(step.by_least_norm for step in steps)


def _cycles(successors: Mapping[Table, Table | None]) -> list[Loop]:
    """Each cycle starts from its least table, and they come in that order."""
    seen: set[Table] = set()
    loops = []
    for start in successors:
        path: list[Table] = []
        table: Table | None = start
        while table is not None and table not in seen:
            seen.add(table)
            path.append(table)
            table = successors[table]
        if table in path:
            loop = path[path.index(table) :]
            first = loop.index(min(loop))
            loops.append((*loop[first:], *loop[:first]))
    return sorted(loops)


def _extreme(steps: dict[Table, Step], relation: str, iteration: Iteration) -> Scalar | None:
    """The last piece's winner goes first, as a race between two losers would split the range for nothing."""
    space, first = iteration.space, steps.get(iteration.winners.get(relation, ()))
    runners = [
        step for step in ([first] if first else []) + [*steps.values()] if step.expected_return is not None
    ]
    if not runners:
        return None

    def beats(value: Scalar, rival: Scalar) -> bool:
        if not space.ranges:
            return space.holds(value - rival, relation)
        # The result holds both values, which keeps their ids taken.
        key = (relation, id(value), id(rival))
        return space.recall(key, lambda: (space.holds(value - rival, relation), value, rival))[0]

    leader = runners[0]
    for step in {id(step.expected_return): step for step in runners}.values():
        if beats(step.expected_return, leader.expected_return):
            leader = step
    iteration.winners[relation] = leader.table
    return leader.expected_return


def avi_fixed_point(iteration: Iteration, cell: Cell) -> AviFixedPoint | None:
    """The θ in a cell that AVI leaves unchanged: none, one, or a convex set, of which one is shown."""
    space, table = iteration.space, cell.table

    def greedy_at(theta: Sequence[Scalar]) -> Greedy:
        lookahead = iteration.study.lookahead(iteration.method.critic)
        return Greedy(lookahead, theta, space, iteration.backup(table).unseen)

    def work() -> AviFixedPoint | None:
        solutions = iteration.backup_fixed_points(table)
        if solutions is None:
            return None
        theta, unique = solutions.point, True
        greedy = greedy_at(theta)
        inside = all(greedy.takes(state, action) for state, action in enumerate(table))
        if solutions.free:
            # Asking for the cells again ties this result to the piece on which the cone is right.
            iteration.cells()
            cone: Cone | None = cell.cone
            for equation in iteration.backup(table).fixed_point_equations():
                cone = cone and cone.on(equation, space)
            if cone is None:
                return None
            theta, unique = theta if inside else cone.inside(), cone.is_point
        elif not inside:
            return None
        return AviFixedPoint(
            table, theta, iteration.expected_return(table), unique, tuple(greedy_at(theta).choices())
        )

    return space.recall(("avi", iteration.method, table), work)
