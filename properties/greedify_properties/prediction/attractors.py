"""What is predicted, and the search for it that all learners share."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.problem import Problem
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.graphs import reach
from greedify_symbolic.model import Model, Table, deterministic
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import ONE, Scalar


@dataclass(frozen=True)
class Value:
    exact: Exact
    """Its `str` is text that SymPy reads."""
    approximate: float

    @staticmethod
    def of(number: Scalar) -> Value:
        return Value(Exact(number), float(number))


@dataclass(frozen=True)
class PredictedPolicy:
    chances: dict[str, dict[str, Value]]
    """By state and action, in the states that it reaches and where the choice matters."""
    expected_return: Value | None
    """Without exploration. None if the policy is improper."""


class Habit(NamedTuple):
    """In the state, these actions together get this share of the choices."""

    state: int
    actions: Collection[int]
    share: float


@dataclass(frozen=True)
class Attractor:
    kind: Literal["fixed point", "mixed policy", "cycle"]
    policies: tuple[PredictedPolicy, ...]
    habits: tuple[Habit, ...]
    """How to know a run that is here."""

    @property
    def ties(self) -> list[int]:
        """The states in which a fixed point's action is only the first of several that are as good."""
        several = sorted(habit.state for habit in self.habits if len(habit.actions) > 1)
        return several if self.kind == "fixed point" else []


@dataclass(frozen=True)
class Prediction:
    basis: str = ""
    """What the attractors are attractors of."""
    attractors: tuple[Attractor, ...] = ()
    complete: bool = False
    notes: tuple[str, ...] = ()
    skipped: str | None = None
    """Why there is no prediction."""


@dataclass(frozen=True)
class Response:
    """What a learner makes of a deterministic policy."""

    best: Sequence[Sequence[int]]
    """For each state, the actions that it would move toward. The first is taken."""
    may_rest: bool = True
    """False where the policy only serves to lead the search on."""
    undetermined: Collection[int] = ()
    """The states whose choice rests on weights that the fit leaves open."""


Loop = list[tuple[Table, Response]]


def real_choices(problem: Problem) -> list[int]:
    """The states whose actions do not all do the same."""
    return [
        state
        for state, actions in enumerate(problem.actions)
        if len({(frozenset(action.to), action.reward) for action in actions}) > 1
    ]


def loops(
    respond: Callable[[Table], Response | None], starts: Iterable[Table], deadline: Deadline
) -> tuple[list[Loop], bool]:
    """The cycles that following responses from `starts` leads to, and whether there was time for all."""
    seen: set[Table] = set()
    found, longest = list[Loop](), 0.0
    for table in starts:
        path: Loop = []
        while table not in seen:
            # Stopping early keeps what was found, which the deadline itself would not.
            if deadline.remaining < 2 * longest + 0.3 and found:
                return found, False
            progress.report("policies evaluated for the prediction", len(seen))
            seen.add(table)
            before, response = time.monotonic(), respond(table)
            longest = max(longest, time.monotonic() - before)
            if response is None:
                break
            path.append((table, response))
            table = tuple(actions[0] for actions in response.best)
        tables = [visited for visited, _ in path]
        if table in tables and all(response.may_rest for _, response in path[tables.index(table) :]):
            found.append(path[tables.index(table) :])
    return found, True


def attractors_of(model: Model, found: Iterable[Loop]) -> tuple[Attractor, ...]:
    """Best first, and once each: policies that differ only where it does not matter count as the same."""
    choosing, distinct = set(real_choices(model.problem)), {}
    for loop in found:
        policies = {_behaviour(model, table, choosing): table for table, _ in loop}
        if frozenset(policies) in distinct:
            continue
        allowed = [set().union(*actions) for actions in zip(*(response.best for _, response in loop))]
        moves = [
            {s for action in actions for s in row[action].to} for row, actions in zip(model.moves, allowed)
        ]
        distinct[frozenset(policies)] = Attractor(
            "cycle" if len(policies) > 1 else "fixed point",
            tuple(
                _predicted(model, policies[behaviour], behaviour) for behaviour in _from_least([*policies])
            ),
            tuple(Habit(state, allowed[state], 1.0) for state in reach(moves, model.start) & choosing),
        )
    return ranked(attractor for _, attractor in sorted(distinct.items(), key=lambda item: sorted(item[0])))


def ranked(attractors: Iterable[Attractor]) -> tuple[Attractor, ...]:
    def key(attractor: Attractor) -> tuple[bool, float]:
        returns = [policy.expected_return for policy in attractor.policies]
        return attractor.kind == "cycle", min((-x.approximate for x in returns if x), default=float("inf"))

    return tuple(sorted(attractors, key=key))


_Behaviour = tuple[tuple[int, int], ...]


def _behaviour(model: Model, table: Table, choosing: set[int]) -> _Behaviour:
    reached = reach([moves[action].to for moves, action in zip(model.moves, table)], model.start)
    return tuple((state, table[state]) for state in sorted(reached & choosing))


def _from_least(cycle: list[_Behaviour]) -> list[_Behaviour]:
    first = cycle.index(min(cycle))
    return cycle[first:] + cycle[:first]


def _predicted(model: Model, table: Table, behaviour: _Behaviour) -> PredictedPolicy:
    problem, value = model.problem, Evaluation(model, deterministic(table)).expected_return
    chances = {problem.states[s]: {problem.actions[s][action].name: Value.of(ONE)} for s, action in behaviour}
    return PredictedPolicy(chances, None if value is None else Value.of(value))
