"""Problems in which every deterministic policy has an exact and unique fit, as Proposition 1 assumes.

Random problems almost never do, so these are built to.
"""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from greedify_core.problem import END, Problem
from greedify_properties.strategies import parts
from greedify_properties.strategies.parts import States

CONSTRUCTIONS = ("tours", "branches")


@st.composite
def exact_fit_problems(
    draw: st.DrawFn,
    *,
    construction: str | None = None,
    approximator: str | None = None,
    max_weights: int = 4,
    max_policies: int = 12,
) -> Problem:
    """Problems that meet Proposition 1's hypothesis, with a choice and with shared weights.

    - `tours`: a tree of decisions in which every path meets each weight's states once, in its own order.
      A policy sees as many states as there are weights, so any rewards and any loops back are fitted.
    - `branches`: one decision among chains with loops, which have more states than weights. Each chain's
      values are drawn from the span of the features, and its rewards are solved from them.

    `approximator` is `aggregation` or `features`. The problem's name is its construction. They shrink
    toward two actions, no chance, no rewards and discount 1.
    """
    parts.require_at_least(2, max_weights=max_weights, max_policies=max_policies)
    construction = parts.one_of(draw, construction, CONSTRUCTIONS, "construction")
    aggregated = (
        parts.one_of(draw, approximator, ("aggregation", "features"), "approximator") == "aggregation"
    )
    builder = _Builder(draw, draw(st.integers(min(3, max_weights), max_weights)), aggregated, max_policies)
    if construction == "tours":
        builder.tour(0, list(range(1, builder.width)), [])
    else:
        builder.branches()
    return builder.problem(construction)


class _Builder:
    def __init__(self, draw: st.DrawFn, width: int, aggregated: bool, max_policies: int) -> None:
        self.draw, self.width, self.aggregated, self.room = draw, width, aggregated, max_policies
        self.discount = draw(parts.DISCOUNTS)
        self.states: States = {}
        self.features: dict[str, list[int]] = {}

    def add_state(self, weight: int) -> str:
        name = parts.state_name(len(self.states))
        self.states[name] = {}
        one_hot = [int(column == weight) for column in range(self.width)]
        self.features[name] = (
            one_hot if self.aggregated else parts.triangular_row(self.draw, weight, self.width)
        )
        return name

    def action_count(self, least: int) -> int:
        count = self.draw(st.integers(least, min(3, self.room)))
        self.room //= count
        return count

    def successors(self, onward: str, others: list[str]) -> dict[str, Fraction]:
        extra = [self.draw(st.sampled_from(others))] if self.draw(st.integers(0, 3)) == 3 else []
        return parts.distribution(self.draw, [onward, *extra])

    def tour(self, weight: int, left: list[int], path: list[str]) -> str:
        state = self.add_state(weight)
        count = self.action_count(1 if path else 2) if left else 1
        # Actions that lead to different weights are the ones that the fit decides between.
        turn = self.draw(st.integers(0, max(len(left) - 1, 0)))
        for number in range(count):
            onward = END
            if left:
                following = left[(turn + number) % len(left)]
                onward = self.tour(following, [w for w in left if w != following], [*path, state])
            self.states[state][parts.action_name(number)] = {
                "to": self.successors(onward, [END, state, *path]),
                "reward": self.draw(parts.REWARDS if count == 1 else st.integers(-1, 1)),
            }
        return state

    def branches(self) -> None:
        root = self.add_state(0)
        for number in range(self.action_count(2)):
            shared = range(1, self.width)
            repeats = self.draw(st.lists(st.sampled_from(shared), min_size=1, max_size=2))
            order = [*shared[number % len(shared) :], *shared[: number % len(shared)], *repeats]
            chain = [self.add_state(weight) for weight in order]
            for state in chain:
                self.features[state][0] = 0
            theta = [0, *(self.draw(parts.REWARDS) for _ in shared)]
            value = {state: sum(x * w for x, w in zip(self.features[state], theta)) for state in chain} | {
                END: 0
            }
            for state, onward in zip(chain, [*chain[1:], END]):
                to = self.successors(onward, [END, *chain])
                following = sum(chance * value[target] for target, chance in to.items())
                self.states[state]["a"] = {"to": to, "reward": value[state] - self.discount * following}
            self.states[root][parts.action_name(number)] = {
                "to": chain[0],
                "reward": self.draw(st.integers(-1, 1)),
            }

    def problem(self, name: str) -> Problem:
        approximator: dict[str, Any] = {"features": self.features}
        if self.aggregated:
            groups = [[state for state, x in self.features.items() if x[w]] for w in range(self.width)]
            approximator = {"aggregation": groups}
        weighting = self.draw(st.sampled_from(["visits", "discounted"])) if self.discount < 1 else None
        return Problem(self.states, name=name, discount=self.discount, weighting=weighting, **approximator)
