"""The greedy step, every policy that it can give, and where API and AVI end up."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

from greedify_core.method import Method
from greedify_core.signs import BY_RELATION, NOT_NEGATIVE, POSITIVE, ZERO, Signs
from greedify_properties.checker.case import CONSTANT, ONE, Case, Constraint, Vector, at, combination, lemma
from greedify_properties.checker.evaluation import (
    Table,
    action_features,
    backup,
    expected_return,
    fit,
    model,
    normal_equations,
    reach,
    require_span,
    samples,
    weight_count,
)
from greedify_properties.checker.reading import Value


class Api(NamedTuple):
    successors: dict[Table, Table | str]
    """For each representable policy, the next one, or why there is none."""
    cycles: list[list[Table]]
    """A fixed point is a cycle of one."""


@lemma
def conditions(case: Case, critic: str) -> list[list[list[Constraint]]]:
    """For each state and action, where in θ it is taken: a tie goes to the action listed first."""
    world = model(case)
    if critic == "q":
        estimates = action_features(case)
    else:
        estimates = [
            [backup(move, world.discount, world.features) for move in moves] for moves in world.moves
        ]
    return [
        [
            [
                (combination([(ONE, own), (-ONE, other)]), POSITIVE if rival < action else NOT_NEGATIVE)
                for rival, other in enumerate(row)
                if rival != action
            ]
            for action, own in enumerate(row)
        ]
        for row in estimates
    ]


@lemma
def margins(case: Case, state: int, method: Method) -> list[list[tuple[Value, Signs]]]:
    """Each action's conditions at the fit of the problem's own policy, which the caller knows to exist."""
    theta: Any = fit(case, None, method)
    return [[(at(gap, theta), signs) for gap, signs in own] for own in conditions(case, method.critic)[state]]


@lemma
def leaders(case: Case, critic: str) -> list[int]:
    """For each state, the first whose conditions are written alike, and which therefore chooses alike."""
    first: dict[object, int] = {}
    return [
        first.setdefault(tuple(frozenset(gap.items()) for action in row for gap, _ in action), state)
        for state, row in enumerate(conditions(case, critic))
    ]


@lemma
def representable(case: Case, method: Method) -> list[Table]:
    """Every choice is tried in every state. A branch ends in Farkas multipliers, or in a θ of its cell."""
    taken, leader, width = (
        conditions(case, method.critic),
        leaders(case, method.critic),
        weight_count(case, method),
    )
    states, cells = sorted(set(leader)), []
    pending: list[tuple[Table, list[Constraint]]] = [((), [])]
    while pending:
        choices, constraints = pending.pop()
        if len(choices) == len(states):
            if case.feasible("cell", constraints, width) is not None:
                chosen = dict(zip(states, choices))
                cells.append(tuple(chosen[state] for state in leader))
            continue
        rule, multipliers = case.step("cell", ["branch", "farkas"], constraints, width)
        if rule == "farkas":
            case.require_farkas(constraints, multipliers)
        else:
            options = [*enumerate(taken[states[len(choices)]])]
            pending += [((*choices, action), constraints + more) for action, more in reversed(options)]
    return cells


def reached_part(case: Case, table: Table, epsilon: Fraction) -> Table:
    """One name for the policies that differ only in states that they never reach, and so evaluate alike."""
    if epsilon:
        return table
    world = model(case)
    successors = [moves[action].to for moves, action in zip(world.moves, table)]
    reached = reach(successors, [*world.start, *world.fixed_weights])
    return tuple(action if state in reached else 0 for state, action in enumerate(table))


def return_of(case: Case, table: Table) -> Value | None:
    return expected_return(case, reached_part(case, table, Fraction(0)), Fraction(0))


@lemma
def api_step(case: Case, table: Table, method: Method) -> Table | str:
    theta = fit(case, table, method)
    if isinstance(theta, str):
        return theta
    taken, leader = conditions(case, method.critic), leaders(case, method.critic)
    chosen = {}
    for state in sorted(set(leader)):
        chosen[state] = next((a for a, wanted in enumerate(taken[state]) if case.meets(theta, wanted)), 0)
    return tuple(chosen[state] for state in leader)


@lemma
def reached_parts(case: Case, method: Method) -> dict[Table, Table]:
    return {table: reached_part(case, table, method.epsilon) for table in representable(case, method)}


@lemma
def api(case: Case, method: Method) -> Api:
    successors = {table: api_step(case, part, method) for table, part in reached_parts(case, method).items()}
    cycles, seen = [], set()
    for start in successors:
        table: Table | str = start
        path = []
        while isinstance(table, tuple) and table in successors and table not in seen:
            seen.add(table)
            path.append(table)
            table = successors[table]
        if table in path:
            cycle = path[path.index(table) :]
            first = cycle.index(min(cycle))
            cycles.append(cycle[first:] + cycle[:first])
    return Api(successors, sorted(cycles))


@lemma
def returns(case: Case, method: Method) -> list[Value]:
    """Those of the representable policies that have one."""
    found = (return_of(case, table) for table in representable(case, method))
    return [value for value in dict.fromkeys(found) if value is not None]


@lemma
def some_return(case: Case, signs: Signs, table: Table, method: Method) -> bool | None:
    """Whether some return, less this policy's, has one of the signs. None if the policy has no return."""
    own = return_of(case, table)
    return None if own is None else any(case.holds(other - own, signs) for other in returns(case, method))


def has_pathology(case: Case, name: str, method: Method) -> bool:
    successors, cycles = api(case, method)
    if name == "oscillation":
        return any(len(cycle) > 1 for cycle in cycles)
    if name == "multiple-fixed-points":
        return sum(len(cycle) == 1 for cycle in cycles) > 1
    ends = [table for cycle in cycles for table in cycle]
    if name == "worst-case" and (
        any(isinstance(successor, str) for successor in successors.values())
        or any(some_return(case, BY_RELATION["<"], end, method) is not False for end in ends)
    ):
        return False
    return any(some_return(case, POSITIVE, end, method) for end in ends)


@lemma
def avi_equations(case: Case, table: Table, method: Method) -> tuple[list[Constraint], list[Vector]]:
    """What a θ in the policy's cell must meet to be its own backup's fit, and the span that must hold it."""
    world, weighted, width = model(case), samples(case, table, method), weight_count(case, method)
    ahead = (
        world.features if method.critic == "v" else [row[a] for row, a in zip(action_features(case), table)]
    )
    moves = (world.moves[s.state][table[s.state] if s.action is None else s.action] for s in weighted)
    equations = normal_equations(weighted, (backup(move, world.discount, ahead) for move in moves), width)
    return [(equation, ZERO) for equation in equations], [sample.features for sample in weighted]


def _unseen(case: Case, span: list[Vector], width: int) -> list[Constraint]:
    """A fit of least norm is orthogonal to each direction that no sample sees."""
    directions: dict[int, Vector] = {}
    for key, value in case.step("unseen directions", ["directions"], span, width)[1].items():
        directions.setdefault(key // width, {})[key % width] = value
    for direction in directions.values():
        case.require_solution(((features, ZERO) for features in span), direction, width)
    return [(direction, ZERO) for direction in directions.values()]


@lemma
def avi_fixed_point(case: Case, table: Table, method: Method) -> tuple[Vector, bool] | None:
    """A fixed point in the policy's cell, and whether it is the only one there."""
    equations, span = avi_equations(case, reached_part(case, table, method.epsilon), method)
    taken, width = conditions(case, method.critic), weight_count(case, method)
    states = sorted(set(leaders(case, method.critic)))
    constraints = equations + _unseen(case, span, width)
    constraints += [constraint for state in states for constraint in taken[state][table[state]]]
    if (theta := case.feasible("AVI fixed point", constraints, width)) is None:
        return None
    require_span(case, theta, span, width)
    for weight, side in ((weight, side) for weight in range(width) for side in (ONE, -ONE)):
        beyond = {weight: side, CONSTANT: -side * theta.get(weight, 0)}
        if (
            other := case.feasible("other fixed point", [*constraints, (beyond, POSITIVE)], width)
        ) is not None:
            require_span(case, other, span, width)
            return theta, False
    return theta, True


@lemma
def avi(case: Case, method: Method) -> dict[Table, tuple[Vector, bool]]:
    points = {table: avi_fixed_point(case, table, method) for table in representable(case, method)}
    return {table: point for table, point in points.items() if point}
