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


def cells(lookahead: Lookahead, space: Space) -> list[Cell]:
    """In the order of their tables."""
    return _Search(lookahead, space).run()


class _Search:
    """A tree whose branches are the choices of each state in turn."""

    def __init__(self, lookahead: Lookahead, space: Space) -> None:
        self.lookahead, self.space = lookahead, space
        self.counts = [len(moves) for moves in lookahead.model.moves]
        self.deciding = [state for state, count in enumerate(self.counts) if count > 1]
        self.limit = min(MAX_CELLS, MAX_CELLS_TIMES_STATES // len(self.counts))
        self.root = _Part(Cone.whole(lookahead.width), {})
        self.walls: dict[tuple[int, int], Vector] = {}

    def run(self) -> list[Cell]:
        width, planes = self.lookahead.width, sum(comb(count, 2) for count in self.counts)
        if min(prod(self.counts), comb(planes + width, width)) > self.limit:
            self._refuse_if_hopeless()
        found: list[Cell] = []
        table = [0] * len(self.counts)
        pending = [(0, 0, self.root)]
        while pending:
            depth, action, part = pending.pop()
            if depth:
                table[self.deciding[depth - 1]] = action
            if depth < len(self.deciding):
                pending += [(depth + 1, *option) for option in self._options(part, self.deciding[depth])[::-1]]
                continue
            found.append(Cell(tuple(table), part.cone))
            progress.report("greedy cells", len(found))
            if len(found) > self.limit:
                raise self._too_large(f"more than {self.limit:,} greedy cells")
        return found

    def _refuse_if_hopeless(self) -> None:
        """Knuth's estimate of a tree's size: the product of the branching along random descents."""
        chance = random.Random(0)
        means = [fmean(self._descend(chance) for _ in range(_PROBES_IN_GROUP)) for _ in range(_PROBE_GROUPS)]
        if median(means) > 3 * self.limit:
            raise self._too_large(f"far more than {self.limit:,} greedy cells, by a sample of them")

    def _descend(self, chance: random.Random) -> int:
        part, size = self.root, 1
        for state in self.deciding:
            options = self._options(part, state)
            size *= len(options)
            if size > 100 * self.limit:
                break
            _, part = chance.choice(options)
        return size

    def _too_large(self, what: str) -> LimitError:
        return LimitError(
            f"the {self.lookahead.width} weights have {what}; "
            "use fewer weights (a coarser aggregation), or follow one run with greedify trace"
        )

    def _options(self, part: _Part, state: int) -> list[tuple[int, _Part]]:
        return [(a, taken) for a in range(self.counts[state]) if (taken := self._taking(part, state, a))]

    def _taking(self, part: _Part, state: int, action: int) -> _Part | None:
        for rival, relation in self.lookahead.rivals(state, action):
            key = number, side = self.lookahead.comparison(state, action, rival)
            allowed = SIGNS[relation if side > 0 else relation.replace(">", "<")]
            possible = part.known.get(number, ANY_SIGN)
            if possible <= allowed:
                continue
            if possible.isdisjoint(allowed):
                return None
            if key not in self.walls:
                self.walls[key] = wall_of(self.lookahead.planes[number], side, self.space)
            cone = part.cone.cut(self.walls[key], relation == ">", self.space)
            if cone is None:
                part.known[number] = possible - allowed
                return None
            if len(cone.rays) > MAX_CORNERS:
                raise self._too_large(f"a greedy cell with more than {MAX_CORNERS:,} corners")
            if cone is not part.cone:
                part = _Part(cone, dict(part.known))
            part.known[number] = possible & allowed
        return part
