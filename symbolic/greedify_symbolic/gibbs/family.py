"""The policies that a Gibbs actor can reach, and coordinates for them.

Only the gaps between one state's preferences matter (Wagner's Lemma 1). A gap is affine in the weights w,
and the log-odds of its two actions is the gap over τ. Every Gibbs policy takes every action, so all of them
visit the same states, and only the gaps of those states change what the critic learns.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq, fmpq_mat

from greedify_core.errors import LimitError
from greedify_core.formula import Formula, Number
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.greedy import Lookahead
from greedify_symbolic.model import Model
from greedify_symbolic.scalars import ZERO, Vector, plain

MAX_ENTRIES = 1_000_000
"""Of a dense matrix of exact numbers or of balls."""


@dataclass(frozen=True)
class Gap:
    state: int
    action: int
    reference: int
    vector: Vector
    """The action's preference less the reference's. Its constant term follows the weights."""


@dataclass(frozen=True)
class Logits:
    """Coordinates z: the log-odds of as many gaps as are independent."""

    gaps: tuple[int, ...]
    rows: tuple[tuple[fmpq, ...], ...]
    """Each gap's log-odds, as a linear function of z and then 1/τ."""

    @cached_property
    def sides(self) -> list[int]:
        """Every gap, with the coordinates first."""
        return [*self.gaps, *sorted({*range(len(self.rows))} - {*self.gaps})]

    @property
    def others(self) -> list[tuple[fmpq, ...]]:
        return [self.rows[j] for j in self.sides[len(self.gaps) :]]


class Family:
    """States whose actions have the same gaps share them, in whatever order they list the actions."""

    def __init__(self, model: Model, method: GibbsMethod) -> None:
        self.model, self.method = model, method
        self.actor = Lookahead(model, method.actor)
        uniform = [dict.fromkeys(range(len(moves)), fmpq(1, len(moves))) for moves in model.moves]
        self.uniform = Evaluation(model, uniform)
        self.gaps: list[Gap] = []
        self.slots: dict[int, tuple[int | None, ...]] = {}
        """For each visited state and action, its gap. None is a preference equal to the reference's."""
        known: dict[tuple[str, ...], dict[str, int]] = {}
        for state in self.uniform.relevant:
            self.slots[state] = self._slots(state, known)
        if len(self.gaps) * self.actor.width > MAX_ENTRIES or len(self.gaps) ** 2 > 25 * MAX_ENTRIES:
            raise LimitError(
                f"{len(self.gaps):,} gaps between preferences, over {self.actor.width:,} weights, are past "
                "the limit of the Gibbs analysis; aggregate states, or iterate with trace --algorithm opi"
            )

    def _slots(self, state: int, known: dict[tuple[str, ...], dict[str, int]]) -> tuple[int | None, ...]:
        stated = self.model.problem.policy[state]
        actions = range(len(stated))
        # Where the problem's own policy has a parameter for an action, that action gets a gap.
        for reference in sorted(actions, key=lambda a: (parameter_name(stated[a]) is None, a)):
            vectors = [self.actor.advantage(state, action, reference) for action in actions]
            keys = [str(sorted(vector.items())) for vector in vectors]
            if (numbers := known.get(tuple(sorted(keys)))) is not None:
                return tuple(map(numbers.get, keys))
        numbers = known[tuple(sorted(keys))] = {}
        for action, (key, vector) in enumerate(zip(keys, vectors)):
            if vector and key not in numbers:
                numbers[key] = len(self.gaps)
                self.gaps.append(Gap(state, action, reference, vector))
        return tuple(map(numbers.get, keys))

    @cached_property
    def groups(self) -> list[Counter[int | None]]:
        """For each set of states that share their gaps, how many actions have each gap."""
        return [
            *{
                frozenset(slots): Counter(slots) for slots in self.slots.values() if {*slots} != {None}
            }.values()
        ]

    @property
    def has_numeric_gaps(self) -> bool:
        return all(isinstance(plain(x), fmpq) for gap in self.gaps for x in gap.vector.values())

    @cached_property
    def logits(self) -> Logits:
        """The longest gaps come first, so that the others are small multiples of them."""
        width, vectors = self.actor.width, [gap.vector for gap in self.gaps]
        lengths = [sum(plain(x) ** 2 for index, x in vector.items() if index < width) for vector in vectors]
        basis, rows = in_basis(dense(vectors, width), sorted(range(len(vectors)), key=lambda j: -lengths[j]))
        offsets = [plain(vector.get(width, ZERO)) for vector in vectors]
        rests = [own - sum(x * offsets[j] for x, j in zip(row, basis)) for own, row in zip(offsets, rows)]
        return Logits(tuple(basis), tuple((*row, rest) for row, rest in zip(rows, rests)))

    @property
    def has_few_dimensions(self) -> bool:
        """Whether a search of the whole space is likely to finish."""
        return len(self.logits.gaps) <= 4

    @cached_property
    def all_gaps(self) -> list[list[Vector]]:
        """Of every state, visited or not, from its first action."""
        moves = enumerate(self.model.moves)
        return [
            [self.actor.advantage(state, action, 0) for action in range(len(row))] for state, row in moves
        ]

    @cached_property
    def has_idle_directions(self) -> bool:
        """Whether some change of w moves the policy, but only in states that are never visited."""
        vectors = [vector for row in self.all_gaps for vector in row]
        return dense(vectors, self.actor.width).rank() > len(self.logits.gaps)


def parameter_name(number: Number) -> str | None:
    return number.args[0] if isinstance(number, Formula) and number.op == "parameter" else None


def dense(vectors: Sequence[Vector], width: int) -> fmpq_mat:
    matrix = fmpq_mat(len(vectors), width)
    for i, vector in enumerate(vectors):
        for j, entry in vector.items():
            if j < width:
                matrix[i, j] = plain(entry)
    return matrix


def in_basis(matrix: fmpq_mat, order: Sequence[int]) -> tuple[list[int], list[list[fmpq]]]:
    """The first independent rows in the given order, and every row as a combination of those before it."""
    rows = matrix.tolist()
    ordered = fmpq_mat(len(order), matrix.ncols(), [entry for i in order for entry in rows[i]])
    reduced, rank = ordered.transpose().rref()
    echelon = reduced.tolist()[:rank]
    position = {row: index for index, row in enumerate(order)}
    basis = [order[next(index for index, entry in enumerate(row) if entry)] for row in echelon]
    return basis, [[row[position[i]] for row in echelon] for i in range(len(rows))]
