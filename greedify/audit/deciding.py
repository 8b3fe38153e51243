"""Three ways to decide a statement: as claims, as facts about the engine's quantities, or by sampling."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from flint import fmpq

from greedify.audit.entry import Finding
from greedify_core import gallery
from greedify_core.loading import loads
from greedify_core.method import Method
from greedify_core.problem import END, Problem
from greedify_properties.claims import decide
from greedify_properties.truth import parameters_of
from greedify_symbolic.algebraic import minimal
from greedify_symbolic.iteration import Iteration
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import ZERO, Scalar, to_fraction
from greedify_symbolic.spaces.base import Space
from greedify_symbolic.study import Studies, Study

EXAMPLES = 100
_MOST_FACTS_SHOWN, _LONGEST_FACT = 6, 60


def published(name: str) -> Problem:
    """From the gallery, even where a file in the current folder has the same name."""
    return loads(gallery.text(name), name).replace(name=name, claims=None)


def paying(problem: Problem, rewards: dict[tuple[str, str], str], **changes: Any) -> Problem:
    states = problem.to_dict()["states"]
    for (state, action), reward in rewards.items():
        states[state][action]["reward"] = reward
    return problem.replace(states=states, **changes)


def claimed(problem: Problem, *claims: Mapping[str, Any]) -> Finding:
    """Claims as a problem file writes them, decided as `check` does."""
    problem = problem.replace(claims=[*claims])
    studies = Studies(problem)
    for claim in problem.claims:
        decision = decide(claim, studies, Method())
        if decision.verdict == "refuted":
            point = {name: Exact(value) for name, value in (decision.witness or {}).items()}
            return _refuted(problem, point, f"it is false that {claim}")
        if decision.verdict != "proved":
            return Finding("undecided", (f"{problem.name}: {claim}: {decision.reason}",))
    subject = _subject(problem, set().union(*(parameters_of(claim, problem) for claim in problem.claims)))
    return Finding("proved", (f"{subject}: {'; '.join(map(str, problem.claims))}",))


def symbols(**ranges: str) -> Problem:
    """A problem that only carries parameters, for claims of plain algebra."""
    return Problem({"s": {"stop": {"to": END}}}, name="algebra", parameters=ranges)


class Fact(NamedTuple):
    """What a statement requires: `value relation bound`."""

    name: str
    value: Scalar
    relation: str = "=="
    bound: Scalar = ZERO


@dataclass(frozen=True)
class Here:
    """A problem on one region of its parameters, or at one point. `here["p"]` is a parameter's value."""

    study: Study
    point: Mapping[str, fmpq]

    def __getitem__(self, name: str) -> Scalar:
        return self.point[name] if name in self.point else self.space.parameter(name)

    @property
    def space(self) -> Space:
        return self.study.space

    @cached_property
    def iteration(self) -> Iteration:
        return Iteration(self.study, Method())


Facts: TypeAlias = Callable[[Here], Iterable[Fact]]


def throughout(problem: Problem, facts: Facts) -> Finding:
    """Decide the facts at every value of the declared parameters.

    `facts` may branch on any sign that it asks of the space, which then visits each branch.
    """
    here = Here(Study(problem, problem.declared_ranges), {})
    regions = []
    for piece, (required, broken) in here.space.sweep(lambda: _judged(here, facts)):
        point = {name: minimal(value) for name, value in piece.point().items()} if broken else {}
        if broken and all(isinstance(value, fmpq) for value in point.values()):
            return _confirmed(problem, facts, point)
        regions.append((piece, required, broken))
    subject = _subject(problem, problem.declared_ranges)
    if any(broken for _, _, broken in regions):
        return Finding("undecided", (f"{subject}: it fails, but only at irrational values",))
    # A statement that asks nothing anywhere has not been checked.
    if not (count := sum(len(required) for _, required, _ in regions)):
        return Finding("undecided", (f"{subject}: no case meets the statement's premise",))
    piece, required, _ = regions[0]
    shown = [f"{fact.name} = {piece.exact(fact.value)}" for fact in required]
    if len(regions) == 1 and count <= _MOST_FACTS_SHOWN and max(map(len, shown)) <= _LONGEST_FACT:
        return Finding("proved", (f"{subject}: {'; '.join(shown)}",))
    checks = f"{count} exact comparison{'s' * (count > 1)}"
    return Finding("proved", (f"{subject}: {checks}" + f" over {len(regions)} regions" * (len(regions) > 1),))


def _judged(here: Here, facts: Facts) -> tuple[list[Fact], list[Fact]]:
    required = [*facts(here)]
    return required, [f for f in required if not here.space.holds(f.value - f.bound, f.relation)]


def _confirmed(problem: Problem, facts: Facts, point: Mapping[str, fmpq]) -> Finding:
    """Solve the problem afresh at the witness, with no parameters left in the arithmetic."""
    fixed = problem.at({name: to_fraction(value) for name, value in point.items()})
    _, broken = _judged(Here(Study(fixed), point), facts)
    if not broken:
        return Finding("undecided", ("a witness failed its re-evaluation; please report this as a fault",))
    name, value, relation, bound = broken[0]
    wanted = Exact(bound) if relation == "==" else f"{relation} {Exact(bound)}"
    failure = f"{name} is {Exact(value)}, not {wanted}"
    found = _refuted(problem, {key: Exact(number) for key, number in point.items()}, failure)
    return replace(found, witness={**(found.witness or {}), name: Exact(value).source})


def _refuted(problem: Problem, point: Mapping[str, Exact], failure: str) -> Finding:
    place = ", ".join(f"{name} = {value}" for name, value in point.items())
    line = f"{problem.name}, at {place}: {failure}" if point else f"{problem.name}: {failure}"
    return Finding("refuted", (line,), {name: value.source for name, value in point.items()})


def _subject(problem: Problem, parameters: Iterable[str]) -> str:
    names = [name for name in problem.ranges if name in set(parameters)]
    return f"{problem.name}, for all {', '.join(names)}" if names else problem.name


def sampled(statement: str) -> Finding:
    """A short run of `falsify`, which never proves."""
    from greedify_properties.falsifier import search

    outcome = search(statement, examples=EXAMPLES)
    counts = (
        f"falsify {statement}: {outcome.tally.examples} examples, {outcome.tally.non_vacuous} non-vacuous"
    )
    return Finding(outcome.verdict, (counts, *filter(None, [outcome.reason])))
