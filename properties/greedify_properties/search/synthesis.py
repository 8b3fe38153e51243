"""Solve one problem's structure for its rewards."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import combinations

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_properties.search.conditions import Conditions, Demands, Unmet
from greedify_properties.search.dynamics import Dynamics
from greedify_properties.search.rewards import Question
from greedify_properties.search.solver import BRIEF, GLANCE, THOROUGH, Solver
from greedify_properties.search.unknowns import Unknowns


@dataclass(frozen=True)
class Goal:
    pathology: str
    method: Method
    demands: Demands


class Synthesis:
    def __init__(self, problem: Problem, goal: Goal, deadline: Deadline) -> None:
        self.unknowns, self.goal, self._deadline = Unknowns(problem), goal, deadline

    @cached_property
    def _dynamics(self) -> Dynamics:
        return Dynamics(self.unknowns.structure, self.unknowns.rewards, self.goal.method, self._deadline)

    def _asked(self, demands: Demands) -> Question:
        conditions = Conditions(self._dynamics, self._dynamics.own_features(), demands, self._deadline)
        return Question(conditions, self.goal.pathology, [*self.unknowns.ranges()])

    @cached_property
    def question(self) -> Question:
        return self._asked(self.goal.demands)

    def answer(self) -> list[Fraction] | None:
        """Some values of the unknowns. None, or `Unmet`, is a proof that there are none."""
        return self._answer(self.question, THOROUGH)

    def _answer(self, question: Question, effort: int) -> list[Fraction] | None:
        with suppress(LimitError):
            return question.answer(partial(Solver, self._deadline, GLANCE))
        guess = question.nearby_answer or question.scattered_answer
        return guess or question.answer(partial(Solver, self._deadline, effort))

    def whole_answers(self, answer: list[Fraction], deadline: Deadline) -> Iterator[list[Fraction]]:
        """Ever smaller ones. If they end without a `LimitError`, the last is the smallest."""
        question = self.question
        if question.nearby_answer:
            return iter([question.nearby_answer])
        # Where every reward is free, scaling them all changes no choice.
        known = question.scattered_answer or (None if self.unknowns.declared else answer)
        return question.whole_answers(known, deadline)

    def demands_in_the_way(self) -> tuple[str, ...]:
        """The fewest demands without which there would be an answer, if any."""
        held = [name for name, is_held in vars(self.goal.demands).items() if is_held]
        for dropped in (x for count in range(len(held)) for x in combinations(held, count + 1)):
            with suppress(Unmet, LimitError):
                question = self._asked(replace(self.goal.demands, **dict.fromkeys(dropped, False)))
                if self._answer(question, BRIEF) is not None:
                    return dropped
        return ()
