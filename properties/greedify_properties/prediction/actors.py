"""Where the expected update of a softmax actor vanishes, once its critic has settled.

That update is Σ d(s) Σ ∇π(a | s) q̂(s, a), with d the discounted visits and q̂ the critic's look-ahead, or
for REINFORCE the true action value. Two kinds of actor are solved: one whose weights matter only along
one direction, and one that gives each group of states a free distribution.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, product
from typing import TypeAlias

from flint import fmpq

from greedify_core.deadline import Deadline
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_core.ranges import Range
from greedify_properties.prediction.attractors import (
    Attractor,
    Habit,
    PredictedPolicy,
    Prediction,
    Response,
    Value,
    attractors_of,
    loops,
    ranked,
    real_choices,
)
from greedify_symbolic.algebraic import Real
from greedify_symbolic.elimination import inner, null_space
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import fit
from greedify_symbolic.graphs import reach
from greedify_symbolic.model import Model, Table
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import (
    ONE,
    ZERO,
    Scalar,
    Vector,
    add_multiple,
    divide,
    dot,
    evaluated,
    parts,
    rational,
)
from greedify_symbolic.spaces.line import Line, merged

MOST_POLICIES_LISTED = 1_024
HIGHEST_POWER = 100

Rows: TypeAlias = dict[int, list[Scalar]]
"""A number for each action, in each state where the choice matters."""
Group: TypeAlias = dict[int, list[int]]
"""States with the same action features, each with its action numbers in the order that they share."""

_CRITICS = {
    "ac-mc": (Method(), "the actor's expected update, with the Monte Carlo fit as its critic"),
    "ac-td": (
        Method(td=Fraction(0)),
        "the actor's expected update, with the TD(0) fixed point as its critic",
    ),
    "reinforce": (None, "gradient ascent on the return"),
}


def predict_actor(
    problem: Problem, algorithm: str, starts: Sequence[Table], deadline: Deadline
) -> Prediction:
    actor = _Actor(problem, *_CRITICS[algorithm])
    if powers := _powers(actor):
        return _along_one_direction(actor, powers)
    groups = _groups(actor)
    if actor.rank == sum(len(_order(group)) - 1 for group in groups):
        return _at_corners(actor, groups, starts, deadline)
    return Prediction(
        skipped="the action features tie the actor's probabilities together; "
        "use an aggregation whose states have the same actions"
    )


class _Actor:
    """It works with one parameter p in (0, 1)."""

    def __init__(self, problem: Problem, critic: Method | None, basis: str) -> None:
        self.critic, self.basis, self.space = critic, basis, Line({"p": Range(Fraction(0), Fraction(1))})
        self.model = model = Model(problem, self.space)
        reachable = reach([{s for move in moves for s in move.to} for moves in model.moves], model.start)
        rows = {state: model.action_features[state] for state in real_choices(problem) if state in reachable}
        self.gaps = {
            s: [add_multiple(dict(vector), -ONE, row[0]) for vector in row] for s, row in rows.items()
        }
        """φ(s, a) less that of the first action, where the choice matters."""
        width = model.weight_count("q")
        self.rank = width - len(null_space(chain(*self.gaps.values()), width, self.space))

    def table(self, actions: dict[int, int]) -> Table:
        return tuple(actions.get(state, 0) for state in range(len(self.model.moves)))

    def evaluate(self, chances: Rows) -> tuple[Evaluation, Vector, Rows]:
        """The evaluation of a policy that takes every action, with d up to a common factor, and q̂."""
        model = self.model
        evaluation = Evaluation(
            model, [dict(enumerate(chances.get(s, [ONE]))) for s in range(len(model.moves))]
        )
        if self.critic is None:
            values = {state: evaluation.value(state) for state in evaluation.relevant}
        else:
            theta = fit(evaluation, self.critic, self.space).theta
            assert theta is not None
            values = {state: dot(model.features[state], theta) for state in evaluation.relevant}
        tops, bottom = evaluation.visits(evaluation.relevant, model.start, model.discount)
        side = self.space.sign(bottom)
        ahead = {
            s: [m.reward + model.discount * inner(m.to, values) for m in model.moves[s]] for s in chances
        }
        return evaluation, {state: side * tops[state] for state in chances}, ahead


def _powers(actor: _Actor) -> dict[int, list[int]] | None:
    """Whole numbers k with π(a | s) ∝ (p/(1 − p))^k(s, a), if one number p describes the whole actor."""
    if actor.rank != 1:
        return None
    column = min(min(gap) for gap in chain(*actor.gaps.values()) if gap)
    rows = {state: [gap.get(column, ZERO) for gap in gaps] for state, gaps in actor.gaps.items()}
    entries = [*chain(*rows.values())]
    unit = rational(Fraction(math.gcd(*(int(x.p) for x in entries)), math.lcm(*(int(x.q) for x in entries))))
    powers = {state: [int((x - min(row)) / unit) for x in row] for state, row in rows.items()}
    usable = all(len(set(row)) == len(row) and max(row) <= HIGHEST_POWER for row in powers.values())
    return powers if usable else None


def _along_one_direction(actor: _Actor, powers: dict[int, list[int]]) -> Prediction:
    """p moves with the sign of Σ d(s) Σ π (k − Σ π k) q̂, and rests where that falls through 0."""

    def work() -> tuple[int, Rows, Scalar]:
        p, chances = actor.space.parameter("p"), {}
        for state, row in powers.items():
            odds = [p**power * (1 - p) ** (max(row) - power) for power in row]
            chances[state] = [divide(share, sum(odds, ZERO)) for share in odds]
        evaluation, visits, ahead = actor.evaluate(chances)
        drift = ZERO
        for state, row in powers.items():
            mean = sum((chance * fmpq(power) for chance, power in zip(chances[state], row)), ZERO)
            terms = (
                chance * (fmpq(power) - mean) * q
                for chance, power, q in zip(chances[state], row, ahead[state])
            )
            drift = drift + visits[state] * sum(terms, ZERO)
        return actor.space.sign(drift), chances, evaluation.expected_return

    stretches = merged(actor.space.sweep(work), key=lambda result: result[0])
    signs = [stretch.result[0] for stretch in stretches]
    if signs == [0]:
        note = "The expected update is 0 under every policy, so runs only drift."
        return Prediction(actor.basis, complete=True, notes=(note,))
    ends = [
        actor.table({state: row.index(extreme(row)) for state, row in powers.items()})
        for extreme, pulls in [(min, signs[0] < 0), (max, signs[-1] > 0)]
        if pulls
    ]
    pure = attractors_of(actor.model, ([(table, Response([[action] for action in table]))] for table in ends))
    mixed = [
        _mixed(actor.model.problem, stretch.interval.point()["p"], *stretch.result[1:])
        for index, stretch in enumerate(stretches[1:])
        if signs[index : index + 3] == [1, 0, -1]
    ]
    return Prediction(actor.basis, ranked([*pure, *mixed]), complete=True)


def _mixed(problem: Problem, root: Real, chances: Rows, expected_return: Scalar) -> Attractor:
    names, nearby = (str(Exact(root)),), [rational(Fraction(float(root)))]

    def value(formula: Scalar) -> Value:
        # Past square roots a value stays a formula, which is then written around the root itself.
        return Value(Exact(formula, names).at(root), float(evaluated(formula, nearby)))

    rows = {state: [*map(value, row)] for state, row in chances.items()}
    named = {
        problem.states[s]: {a.name: x for a, x in zip(problem.actions[s], row)} for s, row in rows.items()
    }
    habits = [Habit(s, {a}, chance.approximate) for s, row in rows.items() for a, chance in enumerate(row)]
    return Attractor("mixed policy", (PredictedPolicy(named, value(expected_return)),), tuple(habits))


def _groups(actor: _Actor) -> list[Group]:
    groups: dict[tuple[object, ...], Group] = {}
    for state in actor.gaps:
        vectors = [tuple(sorted(vector.items())) for vector in actor.model.action_features[state]]
        groups.setdefault(tuple(sorted(vectors)), {})[state] = sorted(
            range(len(vectors)), key=vectors.__getitem__
        )
    return [*groups.values()]


def _order(group: Group) -> list[int]:
    """That of the group's first state."""
    return next(iter(group.values()))


def _at_corners(
    actor: _Actor, groups: list[Group], starts: Sequence[Table], deadline: Deadline
) -> Prediction:
    """Each group moves toward the action with the highest mean q̂.

    A softmax never stops exploring, so a deterministic policy is judged as its exploration p tends to 0.
    """
    space, sizes = actor.space, [len(_order(group)) for group in groups]

    def table(picks: Sequence[int]) -> Table:
        return actor.table(
            {s: order[pick] for group, pick in zip(groups, picks) for s, order in group.items()}
        )

    def respond(taken: Table) -> Response:
        p = space.parameter("p")
        chances = {
            state: [p / len(gaps) + (1 - p) * int(action == taken[state]) for action in range(len(gaps))]
            for state, gaps in actor.gaps.items()
        }
        _, visits, ahead = actor.evaluate(chances)
        best: list[Sequence[int]] = [[0] for _ in taken]
        for group, size in zip(groups, sizes):
            total = sum((visits[state] for state in group), ZERO) or ONE
            sums = (
                sum((visits[s] * ahead[s][order[pick]] for s, order in group.items()), ZERO)
                for pick in range(size)
            )
            picks = _leaders([divide(score, total) for score in sums], space)
            for state, order in group.items():
                best[state] = [order[pick] for pick in picks]
        return Response(best)

    listed = math.prod(sizes) <= MOST_POLICIES_LISTED
    picked = ([_order(group).index(start[next(iter(group))]) for group in groups] for start in starts)
    tables = map(table, chain(picked, product(*map(range, sizes)) if listed else ()))
    found, finished = loops(lambda taken: space.generic(lambda: respond(taken)), tables, deadline)
    note = (
        f"{'All' if listed and finished else 'Some'} deterministic policies were examined, and no mixed one."
    )
    corners = attractors_of(actor.model, (loop for loop in found if len(loop) == 1))
    return Prediction(actor.basis, corners, complete=not groups, notes=(note,) * bool(groups))


def _leaders(scores: Sequence[Scalar], space: Line) -> list[int]:
    """The highest score for small p, and then all that have the same limit."""
    leader = 0
    for pick, score in enumerate(scores):
        if space.holds(score - scores[leader], ">"):
            leader = pick
    return [leader, *(a for a, x in enumerate(scores) if not evaluated(parts(x - scores[leader])[0], [ZERO]))]
