"""One step of approximate policy iteration (API) and of approximate value iteration (AVI), from a policy."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from greedify_core.method import Method
from greedify_symbolic.cells import Cell, cells
from greedify_symbolic.elimination import Solutions, solve_any
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import Fit, Outcome, Regression, fit
from greedify_symbolic.graphs import reach
from greedify_symbolic.greedy import Choice, Greedy
from greedify_symbolic.model import Model, Table, deterministic, exploring
from greedify_symbolic.scalars import ONE, Scalar, Vector, add_multiple
from greedify_symbolic.spaces.base import T
from greedify_symbolic.study import Study


@dataclass(frozen=True)
class Step:
    """A policy, what API fits to it, and the greedy policy that follows."""

    table: Table
    outcome: Outcome
    theta: tuple[Scalar, ...] | None
    expected_return: Scalar | None
    successor: Table | None
    unique: bool = field(compare=False)
    choices: tuple[Choice, ...] = field(compare=False)

    @property
    def by_least_norm(self) -> bool:
        return any(choice.by_least_norm for choice in self.choices)


@dataclass(frozen=True)
class Backup:
    """On the cell of one policy, AVI's next weights θ′ solve gram·θ′ = pull·(θ, 1)."""

    gram: list[Vector]
    pull: list[Vector]
    unseen: tuple[Vector, ...]

    def fixed_point_equations(self) -> list[Vector]:
        return [add_multiple(dict(left), -ONE, right) for left, right in zip(self.gram, self.pull)]


class Iteration:
    """Like a `Study`, it answers for the piece that the study's space is visiting."""

    def __init__(self, study: Study, method: Method) -> None:
        self.study, self.method, self.space = study, method, study.space
        # Evaluations are large, and those of one policy are wanted close together.
        self._evaluate = lru_cache(maxsize=2)(_evaluate)
        self.cells_visited = 0
        self.winners: dict[str, Table] = {}
        """The policies whose returns were the best (>) and the worst (<) on the last piece."""

    def cells(self) -> list[Cell]:
        critic = self.method.critic
        return self.space.recall(("cells", critic), lambda: cells(self.study.lookahead(critic), self.space))

    def _evaluation(self, table: Table, epsilon: Fraction) -> Evaluation:
        return self._evaluate(self.study.model(), table, epsilon)

    def _recall(self, name: Hashable, table: Table, epsilon: Fraction, work: Callable[[], T]) -> T:
        """Policies that differ only in states that they never reach share their results."""
        return self.space.recall((name, bool(epsilon), table if epsilon else self._reached_part(table)), work)

    def _reached_part(self, table: Table) -> Table:
        def work() -> Table:
            model = self.study.model()
            reached = reach([moves[action].to for moves, action in zip(model.moves, table)], model.judged)
            return tuple(action if state in reached else -1 for state, action in enumerate(table))

        return self.space.recall(("reached", table), work)

    def expected_return(self, table: Table) -> Scalar | None:
        """Of the policy itself, without exploration."""
        return self._recall(
            "return", table, Fraction(0), lambda: self._evaluation(table, Fraction(0)).expected_return
        )

    def _fitted(self, table: Table) -> tuple[Fit, Greedy | None]:
        method = self.method

        def work() -> tuple[Fit, Greedy | None]:
            found = fit(self._evaluation(table, method.epsilon), method, self.space)
            return found, self.study.greedy_at(found, method.critic)

        return self._recall(("fitted", method), table, method.epsilon, work)

    def successor(self, table: Table) -> Table | None:
        """That of `api_step`, for fewer signs."""

        def work() -> Table | None:
            _, greedy = self._fitted(table)
            return greedy.table() if greedy else None

        return self._recall(("successor", self.method), table, self.method.epsilon, work)

    def keeps(self, table: Table) -> bool:
        """Whether the policy is its own successor, for fewer signs still."""

        def work() -> bool:
            _, greedy = self._fitted(table)
            return greedy is not None and all(greedy.takes(*choice) for choice in enumerate(table))

        return self.space.recall(("keeps", self.method, table), work)

    def api_step(self, table: Table) -> Step:
        return self.space.recall(("step", self.method, table), lambda: self._api_step(table))

    def _api_step(self, table: Table) -> Step:
        method, epsilon = self.method, self.method.epsilon

        def responded() -> tuple[Fit, tuple[Choice, ...]]:
            found, greedy = self._fitted(table)
            return found, tuple(greedy.choices()) if greedy else ()

        found, choices = self._recall(("response", method), table, epsilon, responded)
        successor = tuple(choice.actions[0] for choice in choices) or None
        value = self.expected_return(table)
        return Step(table, found.outcome, found.theta, value, successor, found.unique, choices)

    def backup(self, table: Table) -> Backup:
        """The fit of B*v̂(θ), or of the Q-iteration target, under the weighting of θ's greedy policy."""
        method = self.method
        return self._recall(("backup", method), table, method.epsilon, lambda: self._backup(table))

    def _backup(self, table: Table) -> Backup:
        model, critic = self.study.model(), self.method.critic
        regression = Regression.of(self._evaluation(table, self.method.epsilon), critic, self.space)
        ahead = model.features if critic == "v" else [row[a] for row, a in zip(model.action_features, table)]
        moves = (
            model.moves[s.state][table[s.state] if s.action is None else s.action] for s in regression.samples
        )
        targets = (model.expected_next(move.to, ahead) | {regression.width: move.reward} for move in moves)
        gram = regression.pin_unseen(regression.project(sample.features for sample in regression.samples))
        return Backup(gram, regression.project(targets), regression.unseen)

    def backup_fixed_points(self, table: Table) -> Solutions | None:
        """What the policy's backup leaves unchanged, inside its cell or not."""

        def work() -> Solutions | None:
            return solve_any(self.backup(table).fixed_point_equations(), self.space)

        return self._recall(("stationary", self.method), table, self.method.epsilon, work)


def _evaluate(model: Model, table: Table, epsilon: Fraction) -> Evaluation:
    return Evaluation(model, exploring(model.problem, deterministic(table), epsilon))
