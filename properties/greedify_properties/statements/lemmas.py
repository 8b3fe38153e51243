"""Wagner's Lemmas 1 and 2, on the Gibbs distribution itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from greedify_core.problem import END, Problem
from greedify_numeric import gibbs
from greedify_numeric.model import Model
from greedify_properties.statements import exact
from greedify_properties.statements.statement import statement
from greedify_properties.strategies import parts
from greedify_properties.strategies.general import action_features, problems


@dataclass(frozen=True)
class Shift:
    """Weights θ and a shift c, as multiples of log 2."""

    problem: Problem
    theta: tuple[int, ...]
    shift: tuple[int, ...]

    def preferences(self, weights: Sequence[int]) -> list[list[Any]]:
        return exact.preferences(self.problem, weights)

    @property
    def even(self) -> bool:
        return all(len(set(row)) == 1 for row in self.preferences(self.shift))

    @property
    def moved(self) -> list[int]:
        return [a + b for a, b in zip(self.theta, self.shift)]


@st.composite
def _shifts(draw: st.DrawFn) -> Shift:
    problem = draw(
        problems(min_actions=2, max_states=3, approximator="tabular", stochastic=False, discount=1)
    )
    table = draw(action_features(problem, max_weights=2))
    width = len(table["A"]["a"])
    shift = [draw(st.integers(-1, 1)) for _ in range(width)]
    # A last feature makes up the difference, so that the shift is even in this state however the others vary.
    for row in table.values():
        level, repaired = draw(parts.ENTRIES), draw(st.integers(0, 3)) > 0
        for vector in row.values():
            vector.append(level - repaired * sum(c * x for c, x in zip(shift, vector)))
    theta = tuple(draw(st.integers(-1, 1)) for _ in range(width + 1))
    return Shift(problem.replace(action_features=table), theta, (*shift, 1))


def _normalised(odds: Sequence[Any]) -> list[Fraction]:
    return [Fraction(share) / sum(odds) for share in odds]


def _shift_breaks_it_exactly(case: Shift) -> bool:
    before, after = (
        [_normalised([Fraction(2) ** power for power in row]) for row in case.preferences(weights)]
        for weights in (case.theta, case.moved)
    )
    return (before == after) != case.even


@statement(
    _shifts(),
    name="lemma-1",
    kinds=lambda case: "even shift" if case.even else "uneven shift",
    confirm=_shift_breaks_it_exactly,
    min_share=0.9,
)
def lemma_1(case: Shift) -> bool:
    """Adding c to θ leaves the Gibbs policy as it is exactly when all of a state's actions share one c·φ."""
    model = Model.of(case.problem)
    before, after = gibbs.gibbs_policy(
        model, np.log(2) * np.array([case.theta, case.moved]) @ model.action_features.T
    )
    return np.allclose(before, after, rtol=1e-9, atol=0) == case.even


@dataclass(frozen=True)
class Cooling:
    problem: Problem
    alpha: int

    @property
    def chances(self) -> Sequence[Any]:
        return self.problem.policy[0]

    @property
    def semi_uniform(self) -> bool:
        return len(set(self.chances) - {0}) == 1


@st.composite
def _coolings(draw: st.DrawFn, dropped: frozenset[str]) -> Cooling:
    odds = draw(
        st.lists(st.integers(0, 1), min_size=1, max_size=7)
        | st.lists(st.integers(0, 9), min_size=1, max_size=5)
    )
    odds.insert(draw(st.integers(0, len(odds))), 1)
    policy = {parts.action_name(number): chance for number, chance in enumerate(_normalised(odds))}
    problem = Problem({"A": {name: {"to": END} for name in policy}}, policy={"A": policy})
    return Cooling(problem, draw(st.integers(1 if dropped else 2, 5)))


def _cooled(case: Cooling) -> bool:
    """The temperature changes: α ≠ 1."""
    return case.alpha != 1


@statement(
    _coolings,
    name="lemma-2",
    hypotheses={"cooled": _cooled},
    kinds=lambda case: "semi-uniform" if case.semi_uniform else "not semi-uniform",
    confirm=lambda case: (
        (_normalised([p**case.alpha for p in case.chances]) == [*case.chances]) != case.semi_uniform
    ),
    min_share=0.9,
    notes=["The printed lemma uses infinitesimals; this is its exact form."],
)
def lemma_2(case: Cooling) -> bool:
    """Dividing the temperature by α leaves a Gibbs distribution as it is exactly when it is semi-uniform."""
    model = Model.of(case.problem)
    with np.errstate(divide="ignore"):
        cooled = gibbs.gibbs_policy(model, case.alpha * np.log(model.policy))
    return np.allclose(cooled, model.policy, rtol=0, atol=1e-9) == case.semi_uniform
