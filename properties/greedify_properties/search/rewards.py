"""The rewards that give one structure a pathology: whether there are any, the smallest, and all of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_properties.search.conditions import Conditions
from greedify_properties.search.lattice import Points, scattered, smallest_first
from greedify_properties.search.logic import (
    CONSTANT,
    Atom,
    Case,
    Formula,
    Junction,
    Point,
    all_of,
    any_of,
    atom,
    eliminated,
    negation,
    reasons,
)
from greedify_properties.search.solver import BRIEF, FEWER_UNKNOWNS, Solver

MAX_CASES = 200
_SIZES = 10**6
"""The variables from here on bound the unknowns' absolute values."""


@dataclass(frozen=True)
class Region:
    """Within the unknowns' ranges: all the equations hold, and one of the cases, and none of the ties."""

    equations: Case
    cases: tuple[Case, ...]
    ties: tuple[Case, ...]


class Question:
    """`ranges` are conditions on the unknowns."""

    def __init__(self, conditions: Conditions, pathology: str, ranges: Sequence[Formula] = ()) -> None:
        self._conditions, self._count = conditions, conditions.level
        self._given = [*ranges, *conditions.equations]
        self._untied = all_of(map(negation, conditions.ties))
        self._name = pathology

    @cached_property
    def _pathology(self) -> Formula:
        return self._conditions.of(self._name)

    def first_among(self, chunks: Iterable[Points]) -> list[Fraction] | None:
        for points in chunks:
            allowed = points.where(all_of([*self._given, self._untied]))
            if found := allowed and allowed & self._conditions.among(points, self._name):
                return [*map(Fraction, points.first(found))]
        return None

    @cached_property
    def nearby_answer(self) -> list[Fraction] | None:
        """The smallest whole answer, if it is among the first few hundred thousand points."""
        return self.first_among(smallest_first(self._count, min(64, 1024 // self._conditions.policy_count)))

    @cached_property
    def scattered_answer(self) -> list[Fraction] | None:
        return self.first_among(scattered(self._count))

    def _posed(self, solver: Solver) -> Solver:
        solver.add(*self._given, self._untied, self._pathology)
        return solver

    def _values(self, point: Point) -> list[Fraction]:
        return [point.get(unknown, Fraction(0)) for unknown in range(self._count)]

    def answer(self, solver: Callable[[], Solver]) -> list[Fraction] | None:
        """Some values of the unknowns. None is a proof that there are none."""
        point = None if self._pathology is False else self._posed(solver()).point()
        return None if point is None else self._values(point)

    def whole_answers(self, known: Sequence[Fraction] | None, deadline: Deadline) -> Iterator[list[Fraction]]:
        """Ever smaller whole values, down to the least by largest size, then total size, then one by one.

        `known` is a whole answer, or one whose positive multiples are answers too.
        """
        solver, unknowns = self._posed(Solver(deadline, BRIEF, range(self._count))), range(self._count)
        if known is not None:
            scale = math.lcm(*(x.denominator for x in known))
            best = [x * scale for x in known]
        elif (point := solver.point()) is not None:
            best = self._values(point)
        else:
            return
        yield best
        solver.add(*(atom({_SIZES + i: 1, i: side}, ">=") for i in unknowns for side in (1, -1)))

        def sizes_within(groups: Sequence[Sequence[int]], bound: int) -> Formula:
            return all_of(atom({CONSTANT: bound} | {_SIZES + i: -1 for i in group}, ">=") for group in groups)

        singles = [[i] for i in unknowns]
        for groups in (singles, [[*unknowns]], *([single] for single in singles)):
            least = 0
            while least < (size := int(max(sum(abs(best[i]) for i in group) for group in groups))):
                bound = min(2 * least, (least + size) // 2)
                progress.report("smallest rewards: the size so far", size)
                if (point := solver.point(sizes_within(groups, bound))) is None:
                    least = bound + 1
                else:
                    yield (best := self._values(point))
            solver.add(sizes_within(groups, least))
        for i in unknowns:
            if best[i] < 0 and (point := solver.point(atom({i: 1}, ">"))) is not None:
                yield (best := self._values(point))
            solver.add(atom({i: 1, CONSTANT: -int(best[i])}, "=="))

    def region(self, deadline: Deadline) -> Region:
        solver, level = Solver(deadline, BRIEF), self._conditions.level
        solver.add(*self._given, self._pathology)
        cases: list[Case] = []
        while (point := solver.point()) is not None:
            if len(cases) == MAX_CASES:
                raise LimitError(f"it has more than {MAX_CASES} cases; {FEWER_UNKNOWNS}")
            progress.report("cases of the region", len(cases))
            # The marks meet no other variable, so their atoms say nothing of the unknowns.
            atoms = [x for x in reasons(self._pathology, point) if x.terms[-1][0] <= level]
            cases.append(_atoms(eliminated(atoms, [level])))
            solver.add(negation(all_of(cases[-1])))
        ties = [tie for tie in dict.fromkeys(map(_case, self._conditions.ties)) if tie]
        # The region is exact already. The rest only shortens it.
        with suppress(LimitError):
            cases = self._widened(cases, deadline)
            inside = Solver(deadline, BRIEF)
            inside.add(*self._given, any_of(map(all_of, cases)))
            ties = [tie for tie in ties if inside.allows(*tie)]
        return Region(_atoms(self._conditions.equations), tuple(cases), tuple(ties))

    def _widened(self, cases: Sequence[Case], deadline: Deadline) -> list[Case]:
        """The same union, in fewer and shorter cases."""
        outside, inside = Solver(deadline, BRIEF), Solver(deadline, BRIEF)
        outside.add(*self._given, self._untied, *(negation(all_of(case)) for case in cases))
        inside.add(*self._given, self._untied)

        def covered(case: Case, others: Sequence[Case]) -> bool:
            return not inside.allows(
                *case, *(negation(all_of(other)) for other in others if other is not case)
            )

        wide: list[Case] = []
        for number, case in enumerate(cases):
            progress.report("cases simplified", number, len(cases))
            if not covered(case, wide):
                for condition in sorted(case, key=lambda x: -sum(abs(c) for _, c in x.terms)):
                    fewer = tuple(x for x in case if x != condition)
                    case = case if outside.allows(*fewer) else fewer
                wide.append(tuple(sorted(case)))
        for case in tuple(wide):
            if covered(case, wide):
                wide.remove(case)
        return sorted(wide)


def _atoms(formulas: Sequence[Formula]) -> Case:
    return tuple(x for x in formulas if isinstance(x, Atom))


def _case(conjunction: Formula) -> Case:
    if isinstance(conjunction, Junction):
        return tuple(x for part in conjunction.parts for x in _case(part))
    return _atoms([conjunction])
