"""Follow API or AVI exactly from a start, in a problem without parameters, and classify the orbit."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from greedify_core import progress
from greedify_symbolic.greedy import Choice, Greedy
from greedify_symbolic.iteration import Iteration, Step
from greedify_symbolic.model import Table
from greedify_symbolic.recurrence import annihilator, fate, limit, stays_positive
from greedify_symbolic.scalars import ONE, ZERO, dot

Theta = tuple[fmpq, ...]

_MOST_BITS = 100_000
"""An orbit that never settles gains digits with every step. Unless told its length, it stops here."""
_FIRST_PROOF_STEP = 8
_MULTIPLES = (1, 2, 3, 4, 6)
"""A longer period turns a negative rate, or a rotation of one of these orders, into a positive one."""


@dataclass(frozen=True)
class AviStep:
    theta: Theta
    choices: tuple[Choice, ...]

    @property
    def table(self) -> Table:
        return tuple(choice.actions[0] for choice in self.choices)


@dataclass(frozen=True)
class Ending:
    outcome: str
    """fixed, convergent, cycling, divergent or undecided; for API also improper or no-fit."""
    period: int | None = None
    """Of θ, or of the policy where θ diverges."""
    limit: tuple[Theta, ...] = ()
    """The points that θ reaches or approaches."""
    reached: bool = False


def api_orbit(iteration: Iteration, table: Table, most_steps: int) -> tuple[list[Step], Ending]:
    steps: list[Step] = []
    first_seen: dict[Table, int] = {}
    while len(steps) < most_steps:
        progress.report("steps", len(steps))
        first_seen[table] = len(steps)
        steps.append(step := iteration.api_step(table))
        if step.successor is None:
            return steps, Ending(step.outcome)
        if (table := step.successor) in first_seen:
            return steps, _repeating([step.theta or () for step in steps[first_seen[table] :]], reached=True)
    return steps, Ending("undecided")


def _is_too_long(theta: Theta) -> bool:
    return any(weight.height_bits() > _MOST_BITS for weight in theta)


def _repeating(points: Sequence[Theta], reached: bool) -> Ending:
    outcome = "cycling" if len(points) > 1 else "fixed" if reached else "convergent"
    return Ending(outcome, len(points), tuple(points), reached)


class Avi:
    def __init__(self, iteration: Iteration) -> None:
        self._iteration = iteration
        self._lookahead = iteration.study.lookahead(iteration.method.critic)
        self._maps: dict[Table, fmpq_mat] = {}

    def orbit(self, theta: Theta, most_steps: int, stop_when_known: bool) -> tuple[list[AviStep], Ending]:
        """The start and up to `most_steps` more, ending before the first repeat."""
        steps: list[AviStep] = []
        first_seen: dict[Theta, int] = {}
        ending, next_proof = None, _FIRST_PROOF_STEP
        while theta not in first_seen:
            if len(steps) > most_steps or (stop_when_known and (ending or _is_too_long(theta))):
                return steps, ending or Ending("undecided")
            progress.report("steps", len(steps))
            first_seen[theta] = len(steps)
            steps.append(
                AviStep(theta, tuple(Greedy(self._lookahead, theta, self._iteration.space).choices()))
            )
            theta = self._next(theta, steps[-1].table)
            if not ending and theta not in first_seen and len(steps) in (next_proof, most_steps + 1):
                ending, next_proof = (
                    self._foreseen(theta, [step.table for step in steps]),
                    next_proof * 3 // 2,
                )
        return steps, _repeating([step.theta for step in steps[first_seen[theta] :]], reached=True)

    def _next(self, theta: Theta, table: Table) -> Theta:
        if table not in self._maps:
            backup, width = self._iteration.backup(table), len(theta)
            gram, pull = (
                fmpq_mat([[row.get(j, ZERO) for j in range(columns)] for row in rows])
                for rows, columns in ((backup.gram, width), (backup.pull, width + 1))
            )
            self._maps[table] = gram.solve(pull)
        return tuple((self._maps[table] * fmpq_mat(len(theta) + 1, 1, [*theta, ONE])).entries())

    def _foreseen(self, theta: Theta, tables: Sequence[Table]) -> Ending | None:
        """Guess that the latest policies repeat for ever, and try to prove it."""
        recent = tables[len(tables) // 3 :]
        for period in range(1, len(recent) // 2 + 1):
            if recent[period:] == recent[:-period]:
                endings = (self._proved(theta, recent[-period:], times, len(tables)) for times in _MULTIPLES)
                return next(filter(None, endings), None)
        return None

    def _proved(self, theta: Theta, pattern: Sequence[Table], times: int, effort: int) -> Ending | None:
        tables = [*pattern] * times
        phases: list[list[Theta]] = [[] for _ in tables]
        for _ in range(len(theta) + 3):
            for points, table in zip(phases, tables):
                points.append((*theta, ONE))
                theta = self._next(theta, table)
        # Each phase is a linear image of the first, so one polynomial annihilates them all.
        polynomial = annihilator(phases[0])
        outcome = fate(polynomial)
        precision = 128 + 32 * polynomial.degree() + 16 * effort
        if outcome == "unknown" or not all(
            stays_positive(
                [side * dot(self._lookahead.planes[plane], z) for z in points], polynomial, strict, precision
            )
            for points, table in zip(phases, tables)
            for plane, side, strict in self._walls(table)
        ):
            return None
        if outcome == "diverges":
            return Ending("divergent", len(pattern))
        limits = [tuple(limit(terms, polynomial) for terms in zip(*points))[:-1] for points in phases]
        period = next(p for p in range(1, len(limits) + 1) if limits[p:] + limits[:p] == limits)
        if not any(polynomial.coeffs()[:-2]):
            return None  # The orbit lands on its limit within a few steps, and is then seen to repeat.
        return _repeating(limits[:period], reached=False)

    def _walls(self, table: Table) -> set[tuple[int, int, bool]]:
        return {
            (*self._lookahead.comparison(state, action, rival), relation == ">")
            for state, action in enumerate(table)
            for rival, relation in self._lookahead.rivals(state, action)
        }
