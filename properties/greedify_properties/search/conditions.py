"""Each pathology of API as a condition on the unknown rewards.

Every policy's θ* is linear in the unknowns, so each step of API holds on a polyhedron of them. The conditions
also hold helper variables, which stand for "there is": a level of return, and a mark for each policy.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from flint import fmpq_mat

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_properties.search.dynamics import Dynamics, Fit, Policy, echelon, identity, matrix
from greedify_properties.search.lattice import Points
from greedify_properties.search.logic import (
    CONSTANT,
    Form,
    Formula,
    all_of,
    any_of,
    atom,
    combined,
    eliminated,
    negation,
)
from greedify_symbolic.scalars import Vector

MAX_RANKED = 100
"""Comparing marks takes z3 an inequality for each pair of policies."""
ABOUT_RETURNS = ("suboptimal", "worst-case")
"""The pathologies that depend on which policies are representable."""


@dataclass(frozen=True)
class Demands:
    """What must hold at the fit of every deterministic policy that has a value."""

    unique: bool = True
    exact: bool = True
    no_ties: bool = True


class Unmet(Exception):
    """No rewards meet the demands. The message says why."""


class Conditions:
    """The unknowns are the variables from 0. Then come the level, the marks and the weights."""

    def __init__(self, dynamics: Dynamics, features: fmpq_mat, demands: Demands, deadline: Deadline) -> None:
        self._dynamics, self._policies, self._deadline = dynamics, dynamics.policies, deadline
        self.policy_count = len(dynamics.policies)
        self._demands, self.level = demands, dynamics.rewards.ncols() - 1
        fits = {c: self._fit(policy, features) for c, policy in self._each() if policy.chain}
        self.equations, self._reduce = self._exactness([*fits.values()] if demands.exact else [])
        self._by_weights, self._by_unknowns = dynamics.advantages(features)
        self._fitted = {c: all_of(atom(x, "==") for x in self._forms(fit.gaps)) for c, fit in fits.items()}
        self._advantages = {
            c: self._compared(self._forms(self._by_weights * fit.theta + self._by_unknowns))
            for c, fit in fits.items()
        }
        self.ties: list[Formula] = [*self._ties()] if demands.no_ties else []
        """Each is a polyhedron on which the best actions of a state tie."""
        if True in self.ties:
            raise Unmet("whatever the rewards allowed, some fit leaves a tie")

    def of(self, pathology: str) -> Formula:
        """It means the pathology where the `equations` hold and none of the `ties` does."""
        if pathology == "worst-case":
            return self._worst_case()
        if pathology == "suboptimal":
            low = (all_of([self._marked(c), negation(self._reaches(c, ">="))]) for c in self._returns)
            return all_of([self._marks_recur(), any_of(low), self._some_representable(">=")])
        fixed = {c: steps.get(c, False) for c, steps in self._steps.items()}
        if pathology == "oscillation":
            moving = any_of(all_of([self._marked(c), negation(stays)]) for c, stays in fixed.items())
            return all_of([self._marks_recur(), moving])
        stays = [*fixed.values()]
        return any_of(all_of([one, any_of(stays[:number])]) for number, one in enumerate(stays))

    def among(self, points: Points, pathology: str) -> int:
        """The points at which `of` holds. There the cycles are known, so no helper variables are needed."""
        if pathology == "multiple-fixed-points":
            return points.where(self.of(pathology))
        steps = {c: {d: points.where(x) for d, x in self._steps[c].items()} for c, _ in self._each()}
        before, cyclic = dict[int, int](), dict.fromkeys(steps, points.all)
        while cyclic != before:
            before, cyclic = cyclic, dict.fromkeys(steps, 0)
            for c, ways in steps.items():
                for d, way in ways.items() if before[c] else ():
                    cyclic[d] |= before[c] & way
        if pathology == "oscillation":
            return _union(cyclic[c] & ~ways.get(c, 0) for c, ways in steps.items())
        representable = [*map(points.where, self._representable)]

        def cycles_pass(side: int) -> int:
            """Where some return on a cycle is above (1) or below (-1) a representable one."""
            return _union(
                cyclic[c] & representable[d] & points.where(self._above(*(c, d)[::side]))
                for c, _ in self._each()
                for d in self._returns
                if c in self._returns and cyclic[c] & representable[d]
            )

        if pathology == "suboptimal":
            return cycles_pass(-1)
        stuck = _union(representable[c] & ~_union(ways.values()) for c, ways in steps.items())
        valueless = _union(cyclic[c] for c in steps if c not in self._returns)
        return cycles_pass(-1) & ~(cycles_pass(1) | stuck | valueless)

    def _above(self, c: int, d: int) -> Formula:
        high, low = self._returns[c], self._returns[d]
        return atom(combined((-low[self.level], high.items()), (high[self.level], low.items())), ">")

    def _each(self) -> Iterator[tuple[int, Policy]]:
        for pair in enumerate(self._policies):
            if self._deadline.remaining <= 0:
                raise self._deadline.expired()
            yield pair

    def _fit(self, policy: Policy, features: fmpq_mat) -> Fit:
        assert policy.chain
        fit = policy.chain.fit(features)
        if self._demands.unique and not fit.unique:
            problem = self._dynamics.problem
            choices = [
                f"{problem.states[s]}: {problem.actions[s][a].name}" for s, a in policy.choices.items()
            ]
            raise Unmet(f"the fit is not unique under the policy {', '.join(choices) or 'that it has'}")
        return fit

    def _exactness(self, fits: Sequence[Fit]) -> tuple[list[Formula], fmpq_mat]:
        """The equations, each solved for an unknown, and the matrix that substitutes them."""
        width, rows = self.level + 1, list[Vector]()
        for fit in fits:
            rows = echelon(matrix([*rows, *echelon(fit.errors), *echelon(fit.gaps)], width))
        pivots = {min(row): row for row in rows}
        if self.level in pivots:
            raise Unmet("no values of the unknowns make every fit exact")
        solved = matrix((pivots.get(unknown, {}) for unknown in range(width)), width)
        return [atom(form, "==") for form in self._whole(matrix(rows, width))[0]], identity(width) - solved

    def _whole(self, rows: fmpq_mat, variables: Sequence[int] = ()) -> tuple[list[Form], int]:
        """The rows as whole forms, in the unknowns or other variables, and the factor that made them so."""
        tops, bottom = rows.numer_denom()
        variables = variables or [*range(self.level), CONSTANT]
        return [{v: int(x) for v, x in zip(variables, row) if x} for row in tops.tolist()], int(bottom)

    def _forms(self, rows: fmpq_mat) -> list[Form]:
        return self._whole(rows * self._reduce)[0]

    def _compared(self, forms: Sequence[Form]) -> dict[tuple[int, int, int], Form]:
        """The advantage of each action over each other one of its state."""
        found = dict(zip(self._dynamics.comparisons, forms))
        return found | {(s, b, a): combined((-1, form.items())) for (s, a, b), form in found.items()}

    def _wins(
        self, advantages: Mapping[tuple[int, int, int], Form], state: int, action: int, over_later: str
    ) -> list[Formula]:
        rivals = (b for b in range(len(self._dynamics.model.moves[state])) if b != action)
        return [atom(advantages[state, action, b], ">" if b < action else over_later) for b in rivals]

    def _ties(self) -> Iterator[Formula]:
        for c, advantages in self._advantages.items():
            for state, a, b in self._dynamics.comparisons:
                others = (x for x in range(len(self._dynamics.model.moves[state])) if x not in (a, b))
                best = (atom(advantages[state, a, other], ">=") for other in others)
                yield all_of([self._fitted[c], atom(advantages[state, a, b], "=="), *best])

    @cached_property
    def _steps(self) -> dict[int, dict[int, Formula]]:
        """Where API goes from one policy to another, if it ever does."""
        relation = ">" if self._demands.no_ties else ">="
        steps: dict[int, dict[int, Formula]] = {}
        chosen = {pair for policy in self._policies for pair in policy.choices.items()}
        for c, _ in self._each():
            steps[c] = {}
            if c in self._advantages:
                wins = {pair: all_of(self._wins(self._advantages[c], *pair, relation)) for pair in chosen}
                for d, policy in enumerate(self._policies):
                    if step := all_of([self._fitted[c], *(wins[pair] for pair in policy.choices.items())]):
                        steps[c][d] = step
        return steps

    @cached_property
    def _representable(self) -> list[Formula]:
        """Where some θ makes each policy greedy."""
        first = self.level + 1 + len(self._policies)
        weights = range(first, first + self._by_weights.ncols())
        slopes, a = self._whole(self._by_weights, weights)
        heights, b = self._whole(self._by_unknowns * self._reduce)
        advantages = self._compared(
            [combined((b, x.items()), (a, y.items())) for x, y in zip(slopes, heights)]
        )
        return [
            all_of(
                eliminated(
                    (x for pair in p.choices.items() for x in self._wins(advantages, *pair, ">=")), weights
                )
            )
            for _, p in self._each()
        ]

    @cached_property
    def _returns(self) -> dict[int, Form]:
        """How far each return that exists is above the level."""
        found: dict[int, Form] = {}
        for c, policy in enumerate(self._policies):
            if policy.expected_return is not None:
                (form,), factor = self._whole(policy.expected_return * self._reduce)
                found[c] = {**form, self.level: -factor}
        return found

    def _reaches(self, c: int, relation: str) -> Formula:
        return atom(self._returns[c], relation)

    def _some_representable(self, relation: str) -> Formula:
        return any_of(all_of([self._representable[c], self._reaches(c, relation)]) for c in self._returns)

    def _marked(self, c: int) -> Formula:
        return atom({self.level + 1 + c: 1}, ">")

    def _marks_recur(self) -> Formula:
        """Each marked policy follows a marked one. As each has one successor, they all lie on cycles."""
        marked = [*map(self._marked, self._steps)]
        ways_in = (
            [all_of([marked[c], steps.get(d, False)]) for c, steps in self._steps.items()]
            for d, _ in self._each()
        )
        return all_of(any_of([negation(mark), *ways]) for mark, ways in zip(marked, ways_in))

    def _worst_case(self) -> Formula:
        """No step raises the mark, and one from above the level lowers it. So cycles lie at the level."""

        def falls(c: int, d: int, relation: str) -> Formula:
            return atom(combined((1, [(self.level + 1 + c, 1)]), (-1, [(self.level + 1 + d, 1)])), relation)

        if self.policy_count > MAX_RANKED:
            raise LimitError(
                f"worst-case is solved for at most {MAX_RANKED} policies; leave fewer choices of action"
            )
        demands = [self._some_representable(">")]
        for c, _ in self._each():
            low = c in self._returns and negation(self._reaches(c, ">"))
            onward = any_of(
                all_of([step, any_of([falls(c, d, ">"), all_of([low, falls(c, d, ">=")])])])
                for d, step in self._steps[c].items()
            )
            no_worse = c not in self._returns or self._reaches(c, ">=")
            demands.append(any_of([all_of([no_worse, onward]), negation(self._representable[c])]))
        return all_of(demands)


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)
