"""The representable policies: the cells of θ on which the greedy table is the same, thin ones included."""

from __future__ import annotations

from dataclasses import dataclass

from greedify_core import progress
from greedify_core.errors import LimitError
from greedify_symbolic.cones import Cone
from greedify_symbolic.greedy import Lookahead
from greedify_symbolic.model import Table
from greedify_symbolic.scalars import ONE, add_multiple
from greedify_symbolic.spaces.base import ANY_SIGN, SIGNS, Signs, Space

MAX_CELLS = 30_000
MAX_EFFORT = 5_000_000
"""How many rays may be compared with a plane, in all."""
_REMEDY = "use fewer weights (a coarser aggregation), or follow one run with greedify trace"


@dataclass(frozen=True)
class Cell:
    table: Table
    cone: Cone


@dataclass(frozen=True)
class _Part:
    cone: Cone
    known: dict[int, Signs]
    """The signs that each plane may still have here. It saves cutting again."""


def cells(lookahead: Lookahead, space: Space) -> list[Cell]:
    """In the order of their tables."""
    try:
        return _Search(lookahead, space).run()
    except LimitError as error:
        raise LimitError(f"{error}; {_REMEDY}") from None


class _Search:
    def __init__(self, lookahead: Lookahead, space: Space) -> None:
        self.lookahead, self.space, self.effort = lookahead, space, 0

    def run(self) -> list[Cell]:
        moves = self.lookahead.model.moves
        found: list[Cell] = []
        table = [0] * len(moves)
        # Each entry is a part of θ, the choice that led to it, and how many independent choices came before.
        pending = [(_Part(Cone.whole(self.lookahead.width), {}), -1, 0, 0)]
        while pending:
            part, state, action, doublings = pending.pop()
            table[state] = action
            state += 1
            if state == len(moves):
                found.append(Cell(tuple(table), part.cone))
                progress.report("greedy cells", len(found))
            else:
                options = [
                    (a, new) for a in range(len(moves[state])) if (new := self._taking(part, state, a))
                ]
                doublings += len(options) > 1 and len(options[0][1].cone.lines) < len(part.cone.lines)
                pending += [(new, state, action, doublings) for action, new in reversed(options)]
            if len(found) > MAX_CELLS or 2**doublings > MAX_CELLS or self.effort > MAX_EFFORT:
                raise LimitError(
                    f"the {self.lookahead.width} weights have too many greedy cells to list "
                    f"(the limit is {MAX_CELLS:,}, and less where cells have many corners)"
                )
        return found

    def _taking(self, part: _Part, state: int, action: int) -> _Part | None:
        for rival, relation in self.lookahead.rivals(state, action):
            number, side = self.lookahead.comparison(state, action, rival)
            allowed = SIGNS[relation if side > 0 else relation.replace(">", "<")]
            possible = part.known.get(number, ANY_SIGN)
            if possible <= allowed:
                continue
            if possible.isdisjoint(allowed):
                return None
            self.effort += len(part.cone.rays) + len(part.cone.lines)
            plane = self.lookahead.planes[number]
            cone = part.cone.cut(
                plane if side > 0 else add_multiple({}, -ONE, plane), relation == ">", self.space
            )
            if cone is None:
                part.known[number] = possible - allowed
                return None
            if cone is not part.cone:
                part = _Part(cone, dict(part.known))
            part.known[number] = possible & allowed
        return part
