"""States, actions and transitions, drawn so that they shrink well.

Each state is one list element that holds all that belongs to it, and names its successors by how far ahead
they are. Hypothesis can then delete a state or an action and leave the rest meaning what it did.
"""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from hypothesis import strategies as st

from greedify_core.problem import END
from greedify_properties.strategies import parts
from greedify_properties.strategies.parts import States


class Shape(NamedTuple):
    states: tuple[int, int]
    actions: tuple[int, int]
    """The least and the most."""
    kind: str = "episodic"
    loops: bool = True
    stochastic: bool = True


@lru_cache
def _actions(shape: Shape) -> st.SearchStrategy[list[Any]]:
    """A jump of 0 goes to the next state, and −1 stays."""
    farthest = shape.states[1] - 1
    onward = st.integers(0, farthest)
    anywhere = st.integers(-farthest - 1, farthest) if shape.loops else onward
    # An episode ends because each action has a chance to move onward.
    first = onward if shape.kind == "episodic" else anywhere
    others = st.lists(st.tuples(anywhere, st.integers(1, 3)), max_size=2 if shape.stochastic else 0)
    return st.lists(
        st.tuples(first, others, parts.REWARDS), min_size=shape.actions[0], max_size=shape.actions[1]
    )


def dynamics(draw: st.DrawFn, shape: Shape, label: st.SearchStrategy[Any]) -> tuple[States, dict[str, Any]]:
    """States that some policy reaches, and a `label` for each, such as its features."""
    drawn = draw(
        st.lists(st.tuples(_actions(shape), label), min_size=shape.states[0], max_size=shape.states[1])
    )
    names = [*map(parts.state_name, range(len(drawn))), END]

    def target(number: int, jump: int) -> str:
        place = number + 1 + jump
        return names[place % len(drawn) if shape.kind == "continuing" else min(max(place, 0), len(drawn))]

    states: States = {}
    reached = {END}
    for number, (actions, _) in enumerate(drawn):
        rows = [
            [(target(number, jump), odds) for jump, odds in [(first, 1), *others]]
            for first, others, _ in actions
        ]
        if names[number + 1] not in reached | {name for row in rows for name, _ in row}:
            rows[-1][0] = (names[number + 1], 1)
        reached |= {name for row in rows for name, _ in row}
        states[names[number]] = {
            parts.action_name(position): {"to": _chances(row), "reward": reward}
            for position, (row, (_, _, reward)) in enumerate(zip(rows, actions))
        }
    return states, {name: own for name, (_, own) in zip(names, drawn)}


def _chances(row: list[tuple[str, int]]) -> dict[str, Fraction]:
    odds = Counter(name for name, share in row for _ in range(share))
    return {name: Fraction(share, odds.total()) for name, share in odds.items()}
