"""The greedy regions of a derivation, by the names of states and actions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from greedify.analyses.values import Span
from greedify_core import progress
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.greedy_regions import choice_here, partition
from greedify_symbolic.study import Study
from greedify_symbolic.where import Where


@dataclass(frozen=True, repr=False)
class GreedyRegion(Span):
    """With one parameter: an interval on which a state's greedy actions stay the same."""

    actions: tuple[str, ...]
    """All that tie, of which the first is taken. There are none where `outcome` is improper or no-fit."""
    outcome: str
    least_norm: tuple[Span, ...]
    """Where in the interval the choice rests on taking the least-norm fit."""

    def to_dict(self) -> dict[str, Any]:
        least_norm = [span.to_dict() for span in self.least_norm]
        return super().to_dict() | {
            "actions": [*self.actions],
            "outcome": self.outcome,
            "least_norm": least_norm,
        }

    def __repr__(self) -> str:
        return f"<{' = '.join(self.actions) or self.outcome}: {self.interval.where()}>"


@dataclass(frozen=True)
class GreedyChoice:
    """Without parameters: a state's greedy actions."""

    actions: tuple[str, ...]
    outcome: str
    least_norm: bool

    def to_dict(self) -> dict[str, Any]:
        return {"actions": [*self.actions], "outcome": self.outcome, "least_norm": self.least_norm}


@dataclass(frozen=True, repr=False)
class GreedyCondition:
    """With several parameters: when an action is taken, wherever the formula for θ* holds."""

    action: str
    where: Where
    least_norm: bool

    @property
    def condition(self) -> Any:
        return self.where.to_sympy()

    def to_dict(self) -> dict[str, Any]:
        inequalities = [relation.source for clause in self.where.clauses for relation in clause]
        return {
            "action": self.action,
            "condition": self.where.source,
            "inequalities": inequalities if self.where.clauses else ["false"],
            "least_norm": self.least_norm,
        }

    def __repr__(self) -> str:
        return f"<{self.action}: {self.where}>"


GreedyTable = Mapping[str, Sequence[GreedyRegion | GreedyChoice | GreedyCondition]]


def greedy_choices(study: Study, method: Method) -> GreedyTable:
    table = {}
    for index, state in enumerate(study.problem.states):
        choice, outcome = choice_here(study, method, index)
        table[state] = [
            GreedyChoice(_names(study.problem, index, choice.actions), outcome, choice.by_least_norm)
        ]
    return table


def greedy_regions(study: Study, method: Method) -> GreedyTable:
    problem, table = study.problem, {}
    for index, state in enumerate(problem.states):
        progress.report("greedy regions, by state", index, len(problem.states))
        table[state] = [
            GreedyRegion(
                x.interval, _names(problem, index, x.actions), x.outcome, tuple(map(Span, x.by_least_norm))
            )
            for x in partition(study, method, index)
        ]
    return table


def greedy_conditions(problem: Problem, conditions: Sequence[Sequence[tuple[Where, bool]]]) -> GreedyTable:
    return {
        state: [GreedyCondition(action.name, *condition) for action, condition in zip(actions, row)]
        for state, actions, row in zip(problem.states, problem.actions, conditions)
    }


def greedy_to_dict(table: GreedyTable | None) -> dict[str, Any] | None:
    return (
        None if table is None else {state: [x.to_dict() for x in entries] for state, entries in table.items()}
    )


def _names(problem: Problem, state: int, actions: Sequence[int]) -> tuple[str, ...]:
    return tuple(problem.actions[state][action].name for action in actions)
