"""Where the expected update of a softmax actor vanishes, once its critic has settled.

The states with the same action features form a group, and share one distribution. With d the discounted
visits, the actor moves a group toward the action with the highest score Σ d(s) q̂(s, a), where q̂ is the
critic's look-ahead, or for REINFORCE the true action value.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, product
from typing import TypeAlias

from greedify_core.deadline import Deadline
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_properties.prediction.attractors import (
    Attractor,
    PredictedPolicy,
    Prediction,
    Response,
    Value,
    attractors_of,
    loops,
    ranked,
    real_choices,
)
from greedify_symbolic.elimination import null_space
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import fit
from greedify_symbolic.graphs import reach
from greedify_symbolic.model import Model, Policy, Table, deterministic, exploring
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import ONE, ZERO, Scalar, add_multiple, divide, dot, evaluated, parts, rational
from greedify_symbolic.spaces.line import Interval, Line, merged

MOST_POLICIES_LISTED = 1_024

Group: TypeAlias = dict[int, list[int]]
"""For each of its states, the action numbers in the order that the group shares."""

_BASES = {
    "ac-mc": "the actor's expected update, with the Monte Carlo fit as its critic",
    "ac-td": "the actor's expected update, with the TD(0) fixed point as its critic",
    "reinforce": "gradient ascent on the return",
}
_FITS = {"ac-mc": Method(), "ac-td": Method(td=Fraction(0)), "reinforce": None}


def predict_actor(
    problem: Problem, algorithm: str, starts: Sequence[Table], deadline: Deadline
) -> Prediction:
    actor = _Actor(problem, _FITS[algorithm])
    sizes = [len(next(iter(group.values()))) for group in actor.groups]
    if not Evaluation(
        actor.model, exploring(problem, deterministic(actor.table([0] * len(sizes))), Fraction(1))
    ).proper:
        return Prediction(
            skipped="every softmax policy may run for ever, and has no value; lower the discount"
        )
    if not actor.groups_are_free():
        return Prediction(
            skipped="the action features tie the actor's probabilities together; use an aggregation, or "
            "features that are linearly independent"
        )
    if sizes == [2]:
        return _along_one_probability(actor, _BASES[algorithm])
    listed = math.prod(sizes) <= MOST_POLICIES_LISTED
    picks = chain(map(actor.picks, starts), product(*map(range, sizes)) if listed else ())
    found, finished = loops(actor.respond, map(actor.table, picks), deadline)
    return Prediction(
        _BASES[algorithm],
        attractors_of(actor.model, (loop for loop in found if len(loop) == 1)),
        complete=listed and finished,
        notes=("Only deterministic policies were examined; the actor may also rest at a mixed one.",)
        * bool(sizes),
    )


class _Actor:
    """Its space has one parameter in (0, 1): the only free probability, or else a rate of exploration."""

    def __init__(self, problem: Problem, method: Method | None) -> None:
        self.method, self.space = method, Line({"p": Range(Fraction(0), Fraction(1))})
        self.model = model = Model(problem, self.space)
        reachable = reach([{s for move in moves for s in move.to} for moves in model.moves], model.start)
        groups: dict[tuple[object, ...], Group] = {}
        for state in sorted(reachable.intersection(real_choices(problem))):
            vectors = [sorted(vector) for vector in problem.action_features[state]]
            order = sorted(range(len(vectors)), key=vectors.__getitem__)
            groups.setdefault(tuple(tuple(vectors[action]) for action in order), {})[state] = order
        self.groups = [*groups.values()]

    def groups_are_free(self) -> bool:
        """Whether the weights can give every group any distribution."""
        gaps, width = [], self.model.weight_count("q")
        for group in self.groups:
            first, *others = self.model.action_features[next(iter(group))]
            gaps += [add_multiple(dict(vector), -ONE, first) for vector in others]
        return width - len(null_space(gaps, width, self.space)) == len(gaps)

    def table(self, picks: Sequence[int]) -> Table:
        chosen = {
            state: order[pick] for group, pick in zip(self.groups, picks) for state, order in group.items()
        }
        return tuple(chosen.get(state, 0) for state in range(len(self.model.moves)))

    def picks(self, table: Table) -> list[int]:
        return [order.index(table[state]) for state, order in (next(iter(g.items())) for g in self.groups)]

    def policy(self, distributions: Sequence[Sequence[Scalar]]) -> Policy:
        policy = [{0: ONE} for _ in self.model.moves]
        for group, chances in zip(self.groups, distributions):
            for state, order in group.items():
                policy[state] = dict(zip(order, chances))
        return policy

    def scores(self, evaluation: Evaluation) -> list[list[Scalar]]:
        """By group and action, as means over the group's states."""
        model, states = self.model, evaluation.relevant
        if self.method is None:
            values = {state: evaluation.value(state) for state in states}
        else:
            theta = fit(evaluation, self.method, self.space).theta
            assert theta is not None
            values = {state: dot(model.features[state], theta) for state in states}
        visits = evaluation.visits(states, model.start, model.discount)[0]

        def score(group: Group, pick: int) -> Scalar:
            total = ZERO
            for state, order in group.items():
                move = model.moves[state][order[pick]]
                ahead = sum((chance * values[successor] for successor, chance in move.to.items()), ZERO)
                total = total + visits[state] * (move.reward + model.discount * ahead)
            return divide(total, sum((visits[state] for state in group), ZERO)) if total else ZERO

        return [
            [score(group, pick) for pick in range(len(next(iter(group.values()))))] for group in self.groups
        ]

    def respond(self, table: Table) -> Response:
        """A softmax never stops exploring, so the table is judged as its exploration tends to 0."""

        def work() -> Response:
            rate, distributions = self.space.parameter("p"), []
            for group, pick in zip(self.groups, self.picks(table)):
                size = len(next(iter(group.values())))
                distributions.append([rate / size + (1 - rate) * int(a == pick) for a in range(size)])
            best: list[Sequence[int]] = [[0] for _ in table]
            scores = self.scores(Evaluation(self.model, self.policy(distributions)))
            for group, row in zip(self.groups, scores):
                leader = 0
                for pick, score in enumerate(row):
                    leader = pick if self.space.holds(score - row[leader], ">") else leader
                level = [
                    a for a, score in enumerate(row) if not evaluated(parts(score - row[leader])[0], [ZERO])
                ]
                best_picks = [leader, *level]
                for state, order in group.items():
                    best[state] = [order[pick] for pick in best_picks]
            return Response(best)

        return self.space.generic(work)


def _along_one_probability(actor: _Actor, basis: str) -> Prediction:
    """The actor's one probability p moves with the sign of the gap between its two scores."""

    def work() -> tuple[int, Scalar]:
        p = actor.space.parameter("p")
        evaluation = Evaluation(actor.model, actor.policy([[1 - p, p]]))
        ((first, second),) = actor.scores(evaluation)
        return actor.space.sign(second - first), evaluation.expected_return

    stretches = merged(actor.space.sweep(work), key=lambda result: result[0])
    signs = [stretch.result[0] for stretch in stretches]
    if signs == [0]:
        return Prediction(
            basis, complete=True, notes=("The two actions tie under every policy, so runs only drift.",)
        )
    ends = [actor.table([pick]) for pick, pulled in enumerate([signs[0] < 0, signs[-1] > 0]) if pulled]
    pure = attractors_of(actor.model, ([(table, Response([[action] for action in table]))] for table in ends))
    mixed = [
        _mixed(actor, *stretches[index].pieces[0])
        for index in range(1, len(signs) - 1)
        if signs[index - 1 : index + 2] == [1, 0, -1]
    ]
    return Prediction(basis, ranked([*pure, *mixed]), complete=True)


def _mixed(actor: _Actor, tie: Interval, result: tuple[int, Scalar]) -> Attractor:
    problem, (group,), root = actor.model.problem, actor.groups, tie.point()["p"]

    def at_tie(formula: Scalar) -> Value:
        # Past square roots the value stays a formula, which is written around the root itself.
        exact = Exact(formula, (str(Exact(root)),)).at(root)
        return Value(exact, float(evaluated(formula, [rational(Fraction(float(root)))])))

    (p,) = actor.space.ring.generators
    chances = [at_tie(1 - p), at_tie(p)]
    policy = PredictedPolicy(
        {
            problem.states[state]: {
                a.name: chances[order.index(i)] for i, a in enumerate(problem.actions[state])
            }
            for state, order in group.items()
        },
        at_tie(result[1]),
    )
    return Attractor("mixed policy", (policy,), {s: ({order[1]}, float(root)) for s, order in group.items()})
