"""The structures of a class, in order of size, and each once up to symmetry.

A move is a sorted tuple of equally likely successors, in which the number of states stands for the end. A
graph lists each state's moves, and an approximator lists each weight's feature in every state.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, combinations_with_replacement, permutations, product
from string import ascii_uppercase
from typing import Any, TypeAlias

from greedify_core.conversion import to_fraction, to_whole
from greedify_core.errors import InputError, LimitError
from greedify_core.formula import to_text
from greedify_core.problem import END, Problem

Move: TypeAlias = tuple[int, ...]
Graph: TypeAlias = tuple[tuple[Move, ...], ...]
Column: TypeAlias = tuple[int, ...]
Approximator: TypeAlias = tuple[Column, ...]
Size: TypeAlias = tuple[int, int]
"""How many states, and how many actions in all."""

_LIMITS = {"max_states": 8, "max_actions": 4, "denominator": 10, "weights": 8}
_MOST_COLUMNS = 2_000_000
_ACTION_NAMES = {
    1: ["go"],
    2: ["left", "right"],
    3: ["left", "middle", "right"],
    4: ["up", "left", "right", "down"],
}


@dataclass(frozen=True)
class Family:
    """The start is one state, from which all can be reached. No two actions of a state move alike."""

    discount: Fraction = Fraction(1)
    min_states: int = 1
    max_states: int = 6
    max_actions: int = 2
    loops: bool = False
    denominator: int = 1
    """Every probability is a multiple of its inverse."""
    weights: int | None = None
    """The most weights of linear features. None means any aggregation."""
    largest_feature: int = 2

    @staticmethod
    def of(discount: Any = 1, **options: Any) -> Family:
        """From options as a user typed them."""
        if not 0 <= (discount := to_fraction(discount, "discount")) <= 1:
            raise InputError(f"discount must be between 0 and 1, not {to_text(discount)}")
        least = to_whole(options.get("min_states", Family.min_states), "--min-states", 1)
        options.setdefault("max_states", max(least, Family.max_states))
        return Family(discount, **options)

    def __post_init__(self) -> None:
        least = {"min_states": 1, "max_states": self.min_states, "max_actions": 2, "denominator": 1}
        for name, bound in (least | {"weights": 1, "largest_feature": 1}).items():
            if (value := getattr(self, name)) is None and name == "weights":
                continue
            option = "--" + name.replace("_", "-")
            # A NumPy integer would overflow in the count of features, and is not JSON.
            object.__setattr__(self, name, to_whole(value, option, bound))
            if value > _LIMITS.get(name, math.inf):
                raise LimitError(f"{option} is past its limit of {_LIMITS[name]}")
        if self.weights and (2 * self.largest_feature + 1) ** self.max_states > _MOST_COLUMNS:
            raise LimitError(
                f"a weight has more than {_MOST_COLUMNS:,} possible features; "
                "lower --largest-feature or --max-states"
            )

    def sizes(self) -> list[Size]:
        """A structure with no choice of action has no pathology."""
        counts = range(self.min_states, self.max_states + 1)
        return [(n, actions) for n in counts for actions in range(n + 1, n * self.max_actions + 1)]

    def structures(self, size: Size, *, ordered: bool, scaled: bool) -> Iterator[tuple[Graph, Approximator]]:
        """Renumbering states, and reordering or negating weights, gives nothing new.

        Nor does reordering a state's actions unless `ordered`, or scaling a weight unless `scaled`.
        """
        for graph in self._graphs((), *size, ordered):
            symmetries = []
            for order in self._numberings(graph, [0]):
                image = _renumbered(graph, order, ordered)
                if image < graph:
                    break
                symmetries += [order] * (image == graph)
            else:
                for columns in self._approximators(len(graph), scaled):
                    images = (
                        _normal([column[s] for s in order] for column in columns) for order in symmetries[1:]
                    )
                    if all(image >= _normal(columns) for image in images):
                        yield graph, columns

    def _graphs(self, begun: Graph, states: int, actions: int, ordered: bool) -> Iterator[Graph]:
        """Each state follows an earlier one, and without loops it leads only to later ones."""
        state = len(begun)
        if state == states:
            yield begun
        elif not state or any(state in move for moves in begun for move in moves):
            later = states - state - 1
            moves = _moves(0 if self.loops else state + 1, states, self.denominator)
            for count in range(
                max(1, actions - later * self.max_actions), min(self.max_actions, actions - later) + 1
            ):
                for chosen in (permutations if ordered else combinations)(moves, count):
                    yield from self._graphs((*begun, chosen), states, actions - count, ordered)

    def _numberings(self, graph: Graph, order: list[int]) -> Iterator[list[int]]:
        """The orders of the states that `_graphs` would give, beginning with the graph's own."""
        if len(order) == len(graph):
            yield order
        for state in (state for state in range(len(graph)) if state not in order):
            earlier = [s in order for s, moves in enumerate(graph) if any(state in move for move in moves)]
            if (any if self.loops else all)(earlier):
                yield from self._numberings(graph, [*order, state])

    def _approximators(self, states: int, scaled: bool) -> Iterable[Approximator]:
        if self.weights is None:
            return _aggregations(states)
        columns = _columns(states, self.largest_feature, scaled)
        choose = combinations_with_replacement if scaled else combinations
        return (chosen for count in range(1, self.weights + 1) for chosen in choose(columns, count))

    def problem(self, graph: Graph, columns: Approximator | None = None) -> Problem:
        """With every reward 0."""
        names = [*ascii_uppercase[: len(graph)], END]
        states = {
            name: {
                action: {"to": {names[s]: Fraction(move.count(s), len(move)) for s in move}}
                for action, move in zip(_ACTION_NAMES[len(moves)], moves)
            }
            for name, moves in zip(names, graph)
        }
        keys: dict[str, Any] = {}
        if columns and self.weights:
            keys["features"] = dict(zip(names, map(list, zip(*columns))))
        elif columns:
            keys["aggregation"] = [[name for name, x in zip(names, column) if x] for column in columns]
        return Problem(states, discount=self.discount, **keys)


def _renumbered(graph: Graph, order: Sequence[int], ordered: bool) -> Graph:
    new = {state: number for number, state in enumerate([*order, len(graph)])}
    rows = ([tuple(sorted(new[s] for s in move)) for move in graph[state]] for state in order)
    return tuple(tuple(row if ordered else sorted(row)) for row in rows)


def _normal(columns: Iterable[Sequence[int]]) -> list[Column]:
    return sorted(max(tuple(column), tuple(-x for x in column)) for column in columns)


@lru_cache(maxsize=16)
def _moves(first: int, end: int, denominator: int) -> list[Move]:
    return [*combinations_with_replacement(range(first, end + 1), denominator)]


@lru_cache(maxsize=1)
def _aggregations(states: int) -> list[Approximator]:
    labellings = [[0]]
    for _ in range(states - 1):
        labellings = [[*labels, label] for labels in labellings for label in range(max(labels) + 2)]
    return [
        tuple(tuple(int(x == g) for x in labels) for g in range(max(labels) + 1)) for labels in labellings
    ]


@lru_cache(maxsize=1)
def _columns(states: int, largest: int, scaled: bool) -> list[Column]:
    """The plainest come first."""
    columns = (x for x in product(range(-largest, largest + 1), repeat=states) if x > (0,) * states)
    kept = (x for x in columns if scaled or math.gcd(*x) == 1)
    return sorted(kept, key=lambda column: (min(column) < 0, sum(map(abs, column))))
