"""Where in the parameters' ranges expected TD and fitted value iteration diverge."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from greedify_core.claim import DIVERGING_ALGORITHMS
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic import budget, effort
from greedify_symbolic.divergence import Fate, fate
from greedify_symbolic.study import Studies
from greedify_symbolic.unions import conditions
from greedify_symbolic.where import Where

FATES: tuple[Fate, ...] = ("diverges", "circles", "improper", "converges")
_BUDGET = 4 * budget.BRIEF
"""A default policy gets less, once there are more than two parameters."""


@dataclass(frozen=True, repr=False)
class Stability:
    """The fates of one algorithm. They divide the parameters' ranges, and each is a SymPy condition."""

    where: Mapping[str, Where]

    @property
    def diverges(self) -> Any:
        """θ is unbounded from some start."""
        return self.where["diverges"].to_sympy()

    @property
    def circles(self) -> Any:
        """θ is bounded from every start, but from some it has no limit."""
        return self.where["circles"].to_sympy()

    @property
    def converges(self) -> Any:
        """θ has a limit from every start."""
        return self.where["converges"].to_sympy()

    @property
    def improper(self) -> Any:
        """The update is that of TD(1), and the values that it aims at do not exist."""
        return self.where["improper"].to_sympy()

    def to_dict(self) -> dict[str, str]:
        return {name: where.source for name, where in self.where.items()}

    def __repr__(self) -> str:
        return f"<{'; '.join(f'{name}: {where}' for name, where in self.where.items() if where.clauses)}>"


def is_in_question(problem: Problem) -> bool:
    """On-policy, a proper policy never diverges. That is worth saying only of a problem with no choices."""
    return not isinstance(problem.weighting, str) or all(len(actions) == 1 for actions in problem.actions)


def divergence(studies: Studies, method: Method) -> dict[str, Stability]:
    """By the algorithm's name in a claim."""
    problem = studies.problem
    study = studies.over(problem.used_parameters)
    seconds = budget.BRIEF if len(problem.ranges) > max(len(problem.declared_ranges), 2) else _BUDGET
    with budget.limited(seconds), effort.limited(seconds):
        found = {x: conditions(study.space, partial(fate, study, method, x)) for x in DIVERGING_ALGORITHMS}
    return {
        algorithm: Stability({name: where.get(name, Where.any_of([])) for name in FATES})
        for algorithm, where in found.items()
    }
