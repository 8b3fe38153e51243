"""What each deterministic policy is worth, and what is fitted to it, as linear maps of the unknown rewards.

A map is a matrix with a column for each unknown, and a last one for the constant. The critic's samples are
the states, or the pairs of state and action. These matrices share no solver with `check`, which confirms
every result.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from flint import fmpq_mat

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.model import Model, deterministic, exploring
from greedify_symbolic.scalars import ONE, Vector, rational
from greedify_symbolic.spaces import space_of

MAX_POLICIES = 256
MAX_REWARDS = 150


def matrix(rows: Iterable[Vector], width: int) -> fmpq_mat:
    rows = list(rows)
    dense = fmpq_mat(len(rows), width)
    for i, row in enumerate(rows):
        for j, x in row.items():
            dense[i, j] = x
    return dense


def identity(size: int) -> fmpq_mat:
    return matrix(({i: ONE} for i in range(size)), size)


def echelon(dense: fmpq_mat) -> list[Vector]:
    """The rows of the reduced echelon form that are not 0."""
    reduced, rank = dense.rref()
    return [{j: x for j, x in enumerate(row) if x} for row in reduced.tolist()[:rank]]


@dataclass(frozen=True)
class Fit:
    theta: fmpq_mat
    """The solution of least norm, where there is one."""
    unique: bool
    gaps: fmpq_mat
    """There is a solution where these are 0."""
    errors: fmpq_mat
    """The fit is exact where these are 0."""


@dataclass(frozen=True)
class Chain:
    """A proper policy as the critic sees it. With W = D(I − γλP)⁻¹, θ* solves XᵀW(I − γP)Xθ = XᵀWr."""

    left: fmpq_mat
    right: fmpq_mat
    weighted: fmpq_mat
    """It picks the samples that have weight."""
    values: fmpq_mat
    """Of those samples."""

    def fit(self, features: fmpq_mat) -> Fit:
        transposed = features.transpose()
        system, pull = transposed * self.left * features, transposed * self.right
        if unique := bool(system.det()):
            theta = system.solve(pull)
        else:
            # The least solution is a combination of the system's rows.
            rows = matrix(echelon(system), system.ncols()).transpose()
            images = (system * rows).transpose()
            theta = rows * (images * images.transpose()).solve(images * pull)
        return Fit(theta, unique, system * theta - pull, self.weighted * features * theta - self.values)


@dataclass(frozen=True)
class Policy:
    """It stands for all the policies that differ from it only in states that it never reaches."""

    choices: Mapping[int, int]
    """In the states that it reaches and that have a choice."""
    expected_return: fmpq_mat | None
    chain: Chain | None
    """None if it is improper."""


class Dynamics:
    """`rewards` maps the unknowns to each action's reward, in place of the problem's own."""

    def __init__(self, problem: Problem, rewards: fmpq_mat, method: Method, deadline: Deadline) -> None:
        self.problem, self.rewards, self.method = problem, rewards, method
        self.model = model = Model(problem, space_of({}))
        self.pairs = [(s, a) for s, moves in enumerate(model.moves) for a in range(len(moves))]
        self._numbers = {pair: number for number, pair in enumerate(self.pairs)}
        self._size = len(model.moves)
        self._to = matrix((model.moves[s][a].to for s, a in self.pairs), self._size)
        self.comparisons = [(s, a, b) for s, a in self.pairs for b in range(a + 1, len(model.moves[s]))]
        self._differences = matrix(
            ({self._numbers[s, a]: ONE, self._numbers[s, b]: -ONE} for s, a, b in self.comparisons),
            len(self.pairs),
        )
        choices = list(islice(self._choices(), MAX_POLICIES + 1))
        if len(choices) > MAX_POLICIES:
            raise LimitError(
                f"more than {MAX_POLICIES} deterministic policies differ in the states that they reach; "
                "leave fewer choices of action"
            )
        self.policies: list[Policy] = []
        for chosen in choices:
            if deadline.remaining <= 0:
                raise deadline.expired()
            self.policies.append(self._policy(chosen))

    def own_features(self) -> fmpq_mat:
        model, critic = self.model, self.method.critic
        rows = model.features if critic == "v" else [x for row in model.action_features for x in row]
        return matrix(rows, model.weight_count(critic))

    def advantages(self, features: fmpq_mat) -> tuple[fmpq_mat, fmpq_mat]:
        """For each comparison, how much better the first action looks: its parts in θ and in the unknowns."""
        if self.method.critic == "q":
            return self._differences * features, 0 * self._differences * self.rewards
        return self.model.discount * self._differences * self._to * features, self._differences * self.rewards

    def _choices(self) -> Iterator[dict[int, int]]:
        moves = self.model.moves
        pending: list[tuple[dict[int, int], list[int]]] = [({}, self.model.judged)]
        while pending:
            chosen, frontier = pending.pop()
            if not (frontier := [state for state in frontier if state not in chosen]):
                yield {state: action for state, action in chosen.items() if moves[state][1:]}
                continue
            state, *rest = frontier
            for action in reversed(range(len(moves[state]))):
                taken = moves[state] if self.method.epsilon else [moves[state][action]]
                pending.append((chosen | {state: action}, [*rest, *(s for move in taken for s in move.to)]))

    def _policy(self, choices: Mapping[int, int]) -> Policy:
        table = deterministic(tuple(choices.get(state, 0) for state in range(self._size)))
        greedy = Evaluation(self.model, table)
        epsilon, expected_return = self.method.epsilon, None
        if greedy.proper:
            taking = self._taking(greedy)
            flow = identity(self._size) - self.model.discount * taking * self._to
            expected_return = matrix([self.model.start], self._size) * flow.solve(taking * self.rewards)
        evaluated = Evaluation(self.model, exploring(self.problem, table, epsilon)) if epsilon else greedy
        return Policy(choices, expected_return, self._chain(evaluated) if evaluated.proper else None)

    def _taking(self, evaluation: Evaluation) -> fmpq_mat:
        """The chance of each pair in each state. A state that is never reached takes none."""
        rows: list[Vector] = [{} for _ in range(self._size)]
        for state in evaluation.relevant:
            rows[state] = {self._numbers[state, a]: chance for a, chance in evaluation.policy[state].items()}
        return matrix(rows, len(self.pairs))

    def _chain(self, evaluation: Evaluation) -> Chain:
        taking, mass = self._taking(evaluation), evaluation.mass
        if self.method.critic == "v":
            moves, rewards = taking * self._to, taking * self.rewards
        else:
            moves, rewards = self._to * taking, self.rewards
            mass = {
                self._numbers[s, a]: x * p for s, x in mass.items() for a, p in evaluation.policy[s].items()
            }
        size, ahead = moves.nrows(), self.model.discount * moves
        unit, weights = identity(size), matrix(({i: mass.get(i, 0)} for i in range(size)), size)
        values = (unit - ahead).solve(rewards)
        left = weights
        if self.method.bootstraps:
            assert self.method.td is not None
            left = weights * (unit - rational(self.method.td) * ahead).solve(unit - ahead)
        weighted = matrix(({sample: ONE} for sample in mass), size)
        return Chain(left, left * values, weighted, weighted * values)
