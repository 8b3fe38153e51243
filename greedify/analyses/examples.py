"""What `find` hands over: problems that have passed `check`, and regions of rewards."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from greedify.analyses.attractors import Survey
from greedify.analyses.check import check
from greedify_core.deadline import Deadline
from greedify_core.errors import GreedifyError, LimitError
from greedify_core.formula import to_text
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_properties.search.logic import CONSTANT, Atom, Case
from greedify_properties.search.rewards import Region
from greedify_properties.search.synthesis import Goal, Synthesis
from greedify_properties.search.unknowns import Unknowns
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import ONE, ZERO, Ring, plain
from greedify_symbolic.where import Relation, Where


@dataclass(frozen=True)
class Example:
    problem: Problem
    values: Mapping[str, Fraction]
    """Of the unknowns."""
    settled: bool
    """Whether it is proved that they are the smallest whole numbers, or that no whole numbers will do."""
    survey: Survey
    """The attractors that `check` found."""

    @property
    def whole(self) -> bool:
        return all(value.denominator == 1 for value in self.values.values())

    def to_dict(self) -> dict[str, Any]:
        assert self.survey.outcomes
        return {
            "problem": self.problem.to_dict(),
            "values": {name: to_text(value) for name, value in self.values.items()},
            "smallest_whole": self.whole and self.settled,
            **self.survey.outcomes.to_dict(),
        }


def example(synthesis: Synthesis, answer: list[Fraction], name: str, deadline: Deadline) -> Example:
    """The smallest whole answer, as far as half the time allows."""
    settled, half = False, Deadline(deadline.seconds and max(deadline.remaining / 2, 1e-9))
    with suppress(LimitError):
        for smaller in synthesis.whole_answers(answer, half):
            answer = smaller
        settled = True
    goal, problem = synthesis.goal, synthesis.unknowns.filled(answer)
    method = goal.method
    options = {
        "td": method.td,
        "critic": None if method.critic == "v" else method.critic,
        "epsilon": method.epsilon or None,
    }
    claim = {"pathology": goal.pathology} | {key: x for key, x in options.items() if x is not None}
    problem = problem.replace(
        name=name, source=problem.source and f"Structure from {problem.source}", claims=[claim]
    )
    return Example(problem, dict(zip(synthesis.unknowns.names, answer)), settled, _checked(problem, goal))


def _checked(problem: Problem, goal: Goal) -> Survey:
    # Attractors ignore the policy, and a plain one spares the closed forms.
    policy = {state: actions[0].name for state, actions in zip(problem.states, problem.actions)}
    plainer = problem.replace(policy=policy, claims=None)
    result = check(plainer, **vars(goal.method))
    if result.api is None or result.pathologies is None:
        raise LimitError(f"check cannot confirm the rewards: {result.skipped[0].reason}")
    visited = [*result.api.fixed_points, *(x for cycle in result.api.cycles for x in cycle)]
    flawed = any((goal.demands.unique and not x.unique) or (goal.demands.no_ties and x.ties) for x in visited)
    if flawed or goal.pathology not in result.pathologies:
        raise GreedifyError(f"a result failed check; please report this as a fault:\n{problem.to_yaml()}")
    return result.survey


@dataclass(frozen=True, repr=False)
class RewardRegion:
    """Within the ranges, it is exactly where `equations` and `cases` hold, and `ties` does not."""

    ranges: Mapping[str, Range]
    actions: Mapping[str, tuple[str, str]]
    """The state and action of each unknown that the problem did not name."""
    equations: Where
    cases: Where
    ties: Where

    @staticmethod
    def of(region: Region, unknowns: Unknowns) -> RewardRegion:
        def where(cases: Sequence[Case]) -> Where:
            return Where(tuple(tuple(_relation(x, unknowns.names) for x in case) for case in cases))

        return RewardRegion(
            unknowns.bounds,
            unknowns.actions,
            where([region.equations]),
            where(region.cases),
            where(region.ties),
        )

    @property
    def condition(self) -> Any:
        """For SymPy, over a plain symbol for each unknown."""
        return self.equations.to_sympy() & self.cases.to_sympy() & ~self.ties.to_sympy()

    def to_dict(self) -> dict[str, Any]:
        parts = {"equations": self.equations.source, "cases": self.cases.source, "ties": self.ties.source}
        return {
            "unknowns": {name: str(bounds) for name, bounds in self.ranges.items()},
            "actions": {name: {"state": s, "action": a} for name, (s, a) in self.actions.items()},
            "condition": "And({equations}, {cases}, Not({ties}))".format(**parts),
            **parts,
        }

    def __repr__(self) -> str:
        return f"<{self.condition}>"


def _relation(condition: Atom, names: tuple[str, ...]) -> Relation:
    """Solved for its first unknown."""
    symbols = dict(enumerate(Ring(names).generators)) | {CONSTANT: ONE}
    first, slope = next(term for term in condition.terms if term[0] != CONSTANT)
    rest = sum((x * symbols[variable] for variable, x in condition.terms if variable != first), ZERO)
    relation = condition.relation if slope > 0 else condition.relation.replace(">", "<")
    return Relation(Exact(symbols[first], names), relation, Exact(plain(-rest / slope), names))
