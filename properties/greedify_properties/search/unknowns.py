"""Which rewards of a problem are unknown: those that hold parameters, or else all of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq_mat

from greedify_core.errors import InputError, LimitError, at_options, quoted
from greedify_core.formula import Number, parameters_in
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_properties.search.dynamics import MAX_REWARDS, matrix
from greedify_properties.search.logic import CONSTANT, Formula, atom
from greedify_symbolic.model import lift
from greedify_symbolic.scalars import ONE, Quotient, Ring, Vector, terms


class Unknowns:
    def __init__(self, problem: Problem) -> None:
        self._pairs = [
            (state, action) for state, row in zip(problem.states, problem.actions) for action in row
        ]
        if len(self._pairs) > MAX_REWARDS:
            raise LimitError(
                f"the problem has {len(self._pairs):,} rewards, past the limit of {MAX_REWARDS}; "
                "cut it down to the part that matters"
            )
        self._problem = problem = problem.replace(claims=None)
        self.structure = with_rewards(problem, [Fraction(0)] * len(self._pairs))
        if elsewhere := self.structure.model_parameters:
            options = at_options(elsewhere)
            raise InputError(f"only rewards can be unknown; fix the other parameters with {options}")
        self.declared = problem.model_parameters
        """The parameters in the rewards. Without any, each reward is an unknown."""
        self.names = self.declared or self._fresh_names()
        self.bounds = {name: problem.ranges[name] if self.declared else Range() for name in self.names}
        named = () if self.declared else zip(self.names, self._pairs)
        self.actions = {name: (state, action.name) for name, (state, action) in named}
        rows = self._affine_rewards() if self.declared else ({i: ONE} for i in range(len(self._pairs)))
        self.rewards: fmpq_mat = matrix(rows, len(self.names) + 1)

    def ranges(self) -> Iterator[Formula]:
        for unknown, bounds in enumerate(self.bounds.values()):
            for side, end, closed in ((1, bounds.lo, bounds.lo_closed), (-1, bounds.hi, bounds.hi_closed)):
                if end is not None:
                    form = {unknown: side * end.denominator, CONSTANT: -side * end.numerator}
                    yield atom(form, ">=" if closed else ">")

    def filled(self, values: Sequence[Fraction]) -> Problem:
        """The problem at some values of the unknowns, without its claims."""
        if self.declared:
            return self._problem.at(dict(zip(self.declared, values)))
        return with_rewards(self._problem, values)

    def _fresh_names(self) -> tuple[str, ...]:
        names = tuple(f"r_{state}_{action.name}" for state, action in self._pairs)
        if len(set(names)) == len(names) and all(name.isascii() and name.isidentifier() for name in names):
            return names
        return tuple(f"r{number}" for number in range(len(names)))

    def _affine_rewards(self) -> Iterator[Vector]:
        symbols = dict(zip(self.declared, Ring(self.declared).generators))
        for state, action in self._pairs:
            reward = lift(action.reward, symbols)
            if isinstance(reward, Quotient) or any(sum(powers) > 1 for powers, _ in terms(reward)):
                raise InputError(
                    f"the reward of {quoted(action.name)} in {quoted(state)} is not linear in the unknowns; "
                    f"fix one of {', '.join(sorted(parameters_in(action.reward)))} with --at"
                )
            yield {powers.index(1) if any(powers) else len(symbols): x for powers, x in terms(reward)}


def with_rewards(problem: Problem, rewards: Sequence[Number]) -> Problem:
    states: dict[str, Any] = problem.to_dict()["states"]
    for action, reward in zip((action for row in states.values() for action in row.values()), rewards):
        action["reward"] = reward
    return problem.replace(states=states)
