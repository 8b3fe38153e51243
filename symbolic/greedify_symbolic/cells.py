"""The representable policies: the cells of θ on which the greedy table is the same, thin ones included."""

from __future__ import annotations

import random
from dataclasses import dataclass
from math import comb, prod
from statistics import fmean, median

from greedify_core import progress
from greedify_core.errors import LimitError
from greedify_symbolic.cones import Cone, wall_of
from greedify_symbolic.greedy import Lookahead
from greedify_symbolic.model import Table
from greedify_symbolic.scalars import Vector
from greedify_symbolic.spaces.base import ANY_SIGN, SIGNS, Signs, Space

MAX_CELLS = 50_000
MAX_CELLS_TIMES_STATES = 2_500_000
MAX_CORNERS = 1_000
_PROBE_GROUPS, _PROBES_IN_GROUP = 5, 8


@dataclass(frozen=True, slots=True)
class Cell:
    table: Table
    cone: Cone


@dataclass(frozen=True, slots=True)
class _Part:
    cone: Cone
    known: dict[int, Signs]
    """The signs that each plane may still have here. It saves cutting again."""


@dataclass(frozen=True, slots=True)
class _Fork:
    """The choices that a part forces on the next states, and the options of the first state that has some."""

    origin: _Part
    forced: Table
    options: list[tuple[int, _Part]]
    cone: Cone


def cells(lookahead: Lookahead, space: Space) -> list[Cell]:
    """In the order of their tables."""
    return space.recall(("cell search", lookahead), lambda: _Search(lookahead, space)).run()


class _Search:
    """A tree whose branches are the choices of each state in turn."""

    def __init__(self, lookahead: Lookahead, space: Space) -> None:
        self.lookahead, self.space = lookahead, space
        self.counts = [len(moves) for moves in lookahead.model.moves]
        self.limit = min(MAX_CELLS, MAX_CELLS_TIMES_STATES // len(self.counts))
        self.root = _Part(Cone.whole(lookahead.width), {})
        width, planes = lookahead.width, sum(comb(count, 2) for count in self.counts)
        self.may_be_hopeless = min(prod(self.counts), comb(planes + width, width)) > self.limit

    def run(self) -> list[Cell]:
        if self.may_be_hopeless:
            self._refuse_if_hopeless()
            self.may_be_hopeless = False
        found: list[Cell] = []
        pending: list[tuple[Table, _Part]] = [((), self.root)]
        while pending:
            chosen, part = pending.pop()
            fork = self._recalled_fork(part, len(chosen))
            chosen += fork.forced
            if fork.options:
                pending += [((*chosen, action), taken) for action, taken in reversed(fork.options)]
                continue
            found.append(Cell(chosen, fork.cone))
            progress.report("greedy cells", len(found))
            if len(found) > self.limit:
                raise self._too_large(f"more than {self.limit:,} greedy cells")
        return found

    def _recalled_fork(self, part: _Part, first: int) -> _Fork:
        """Along one parameter, few forks change between pieces. Each keeps its origin's id taken."""
        if len(self.space.ranges) != 1:
            return self._fork(part, first)
        return self.space.recall(("fork", id(part), first), lambda: self._fork(part, first))

    def _fork(self, origin: _Part, first: int) -> _Fork:
        # What is learnt here may not hold on all the pieces that share the origin.
        part, forced = _Part(origin.cone, dict(origin.known)), list[int]()
        for state in range(first, len(self.counts)):
            options = self._options(part, state) if self.counts[state] > 1 else [(0, part)]
            if options[1:]:
                return _Fork(origin, tuple(forced), options, part.cone)
            ((action, part),) = options
            forced.append(action)
        return _Fork(origin, tuple(forced), [], part.cone)

    def _refuse_if_hopeless(self) -> None:
        """Knuth's estimate of a tree's size: the product of the branching along random descents."""
        chance = random.Random(0)
        means = [fmean(self._descend(chance) for _ in range(_PROBES_IN_GROUP)) for _ in range(_PROBE_GROUPS)]
        if median(means) > 3 * self.limit:
            raise self._too_large(f"far more than {self.limit:,} greedy cells, by a sample of them")

    def _descend(self, chance: random.Random) -> int:
        fork, state, size = self._fork(self.root, 0), 0, 1
        while fork.options and size <= 100 * self.limit:
            state, size = state + len(fork.forced) + 1, size * len(fork.options)
            fork = self._fork(chance.choice(fork.options)[1], state)
        return size

    def _too_large(self, what: str) -> LimitError:
        return LimitError(
            f"the {self.lookahead.width} weights have {what}; "
            "use fewer weights (a coarser aggregation), or follow one run with greedify trace"
        )

    def _options(self, part: _Part, state: int) -> list[tuple[int, _Part]]:
        return [(a, taken) for a in range(self.counts[state]) if (taken := self._taking(part, state, a))]

    def _wall(self, number: int, side: int) -> Vector:
        plane = self.lookahead.planes[number]
        return self.space.recall(("wall", self, number, side), lambda: wall_of(plane, side, self.space))

    def _taking(self, part: _Part, state: int, action: int) -> _Part | None:
        for rival, relation in self.lookahead.rivals(state, action):
            number, side = self.lookahead.comparison(state, action, rival)
            allowed = SIGNS[relation if side > 0 else relation.replace(">", "<")]
            possible = part.known.get(number, ANY_SIGN)
            if possible <= allowed:
                continue
            if possible.isdisjoint(allowed):
                return None
            cone = part.cone.cut(self._wall(number, side), relation == ">", self.space)
            if cone is None:
                part.known[number] = possible - allowed
                return None
            if len(cone.rays) > MAX_CORNERS:
                raise self._too_large(f"a greedy cell with more than {MAX_CORNERS:,} corners")
            if cone is not part.cone:
                part = _Part(cone, dict(part.known))
            part.known[number] = possible & allowed
        return part
