"""Find counterexamples: the rewards that give a problem a pathology, or the smallest problem that has it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from os import PathLike
from typing import Any

from greedify.analyses.examples import Example, RewardRegion, example
from greedify.analyses.parts import Skipped, attempt
from greedify.analyses.result import DONE, UNDECIDED, ProblemSource, Result, problem_at
from greedify.report.blocks import Block
from greedify.report.framing import counted
from greedify_core.claim import PATHOLOGIES
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.formula import to_text
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_properties.search.census import Tally, census
from greedify_properties.search.conditions import Demands, Unmet
from greedify_properties.search.structures import Family
from greedify_properties.search.synthesis import Goal, Synthesis

_DENOMINATOR, _WEIGHTS = 2, 2


@dataclass(frozen=True, repr=False)
class Finding(Result):
    goal: Goal
    examples: tuple[Example, ...]
    """Each has passed `check`."""
    stopped: str | None
    """Why the work ended early."""

    @property
    def problem(self) -> Problem | None:
        """The first example, with a claim of the pathology."""
        return self.examples[0].problem if self.examples else None

    @property
    def verdict(self) -> str:
        """`found`, `none` (which is proved) or `undecided`."""
        return "found" if self.examples else "undecided" if self.stopped else "none"

    @property
    def exit_code(self) -> int:
        return UNDECIDED if self.stopped else DONE

    def save(self, path: str | PathLike[str]) -> None:
        if self.problem is None:
            raise InputError(f"cannot write {path}: no problem was found")
        self.problem.save(path)

    def to_dict(self) -> dict[str, Any]:
        method = self.goal.method
        return {
            "pathology": self.goal.pathology,
            "verdict": self.verdict,
            "stopped": self.stopped,
            "td": None if method.td is None else to_text(method.td),
            "critic": method.critic,
            "epsilon": to_text(method.epsilon),
            "demands": asdict(self.goal.demands),
            "problem": self.problem and self.problem.to_dict(),
            "examples": [found.to_dict() for found in self.examples],
        }


@dataclass(frozen=True, repr=False)
class Rewards(Finding):
    """For the structure of one problem."""

    structure: Problem
    region: RewardRegion | None = None
    skipped: tuple[Skipped, ...] = ()
    reason: str | None = None
    """Why there are none."""
    in_the_way: tuple[str, ...] = ()
    """Where there are none, the fewest demands without which there would be some."""

    def report(self) -> list[Block]:
        from greedify.report.find import rewards_report

        return rewards_report(self)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "region": self.region and self.region.to_dict(),
            "reason": self.reason,
            "in_the_way": [*self.in_the_way],
            "skipped": [part.to_dict() for part in self.skipped],
        }


@dataclass(frozen=True, repr=False)
class Search(Finding):
    """Over a class of structures."""

    family: Family
    searched: tuple[Tally, ...]

    @property
    def smallest(self) -> bool:
        """Whether `problem` is proved to have the fewest states in its class, and then the fewest actions."""
        return bool(self.examples) and self.family.min_states == 1

    def report(self) -> list[Block]:
        from greedify.report.find import search_report

        return search_report(self)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "smallest": self.smallest,
            "class": asdict(self.family) | {"discount": to_text(self.family.discount)},
            "searched": [*map(asdict, self.searched)],
        }


def find(
    problem: ProblemSource | None = None,
    *,
    pathology: str,
    non_unique: bool = False,
    inexact: bool = False,
    ties: bool = False,
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    critic: str = "v",
    epsilon: Any = None,
    discount: Any = None,
    chance: bool = False,
    denominator: int | None = None,
    features: bool = False,
    weights: int | None = None,
    largest_feature: int | None = None,
    loops: bool = False,
    min_states: int | None = None,
    max_states: int | None = None,
    max_actions: int | None = None,
    count: int | None = None,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Rewards | Search:
    """Solve for the rewards that give `problem` a pathology, or search for the smallest problem that has it.

    >>> len(find(pathology="oscillation", chance=True).problem.states)
    3

    No policy's fit may be `non_unique` or `inexact`, or have `ties`, unless that keyword allows it. Those
    from `discount` to `count` shape a search. `denominator` implies `chance`, and `weights` or
    `largest_feature` `features`.
    """
    if pathology not in PATHOLOGIES:
        raise InputError(f"unknown pathology {quoted(pathology)}; {suggestion(str(pathology), PATHOLOGIES)}")
    method, deadline = Method().changed(td=td, critic=critic, epsilon=epsilon), Deadline(timeout)
    goal = Goal(pathology, method, Demands(not non_unique, not inexact, not ties))
    options = {
        "discount": discount,
        "denominator": _DENOMINATOR if chance and denominator is None else denominator,
        "weights": _WEIGHTS if weights is None and (features or largest_feature is not None) else weights,
        "largest_feature": largest_feature,
        "loops": bool(loops) or None,
        "min_states": min_states,
        "max_states": max_states,
        "max_actions": max_actions,
    }
    shape = {name: value for name, value in options.items() if value is not None}
    if problem is not None:
        if shape or count is not None:
            raise InputError(
                "a PROBLEM has its own structure and discount; "
                "leave out the PROBLEM, or the options that shape a search"
            )
        return _rewards(problem_at(problem, at), goal, deadline)
    if at or method.critic != "v" or method.epsilon:
        raise InputError(
            "--at, --critic q and --epsilon need a PROBLEM; a search fits greedy policies' state values"
        )
    return _search(goal, Family.of(**shape), 1 if count is None else count, deadline, jobs, scheduler)


def _search(
    goal: Goal, family: Family, count: int, deadline: Deadline, jobs: int | None, scheduler: str | None
) -> Search:
    examples: list[Example] = []

    def keep(structure: Problem) -> None:
        # These are small, and one that was found in time should not be lost to the limit.
        synthesis = Synthesis(structure, goal, Deadline())
        answer = synthesis.answer()
        assert answer is not None
        name = f"{goal.pathology.capitalize()} in {counted(len(structure.states), 'state')}"
        examples.append(example(synthesis, answer, name, Deadline()))

    taken = census(goal, family, keep, count=count, deadline=deadline, jobs=jobs, scheduler=scheduler)
    return Search(goal, (*examples,), taken.stopped, family, (*taken.tallies,))


def _rewards(problem: Problem, goal: Goal, deadline: Deadline) -> Rewards:
    synthesis, empty = Synthesis(problem, goal, deadline), Rewards(goal, (), None, problem)

    def smallest() -> Example:
        if (answer := synthesis.answer()) is None:
            raise Unmet(f"the linear conditions for {goal.pathology} have no solution")
        name = f"{problem.name or 'Problem'}, with rewards for {goal.pathology}"
        return example(synthesis, answer, name, deadline)

    def whole_region() -> RewardRegion:
        return RewardRegion.of(synthesis.question.region(deadline), synthesis.unknowns)

    try:
        found = attempt("rewards", smallest, deadline)
    except Unmet as unmet:
        hint = attempt("hint", synthesis.demands_in_the_way, deadline)
        return replace(empty, reason=str(unmet), in_the_way=() if isinstance(hint, Skipped) else hint)
    if isinstance(found, Skipped):
        return replace(empty, stopped=found.reason)
    region = attempt("region", whole_region, deadline)
    if isinstance(region, Skipped):
        return replace(empty, examples=(found,), skipped=(region,))
    return replace(empty, examples=(found,), region=region)
