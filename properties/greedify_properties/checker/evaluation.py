"""What v, μ, J and θ* are, as linear equations, and why those equations have one solution.

P and r are the moves and rewards under a policy, and γ is the discount. A `table` is a deterministic
policy, and None is the problem's own. Probabilities that are zero on the piece are left out.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from greedify_core.method import Method
from greedify_core.problem import Sparse
from greedify_core.signs import NOT_NEGATIVE, POSITIVE, ZERO
from greedify_properties.checker.case import CONSTANT, ONE, Case, Vector, at, combination, lemma
from greedify_properties.checker.reading import Value

Table: TypeAlias = tuple[int, ...]


class Move(NamedTuple):
    to: Vector
    may_end: bool
    reward: Value


class Model(NamedTuple):
    moves: list[list[Move]]
    features: list[Vector]
    start: Vector
    discount: Value
    is_undiscounted: bool
    fixed_weights: Vector


class Chain(NamedTuple):
    policy: list[Vector]
    moves: list[Move]
    relevant: list[int]
    """The states that the start, or a state with a fixed weight, leads to."""
    trapped: set[int]
    """The states from which the policy never ends."""
    valueless: set[int]
    is_proper: bool


class Sample(NamedTuple):
    """A state or a pair of state and action, with its weight in the fit."""

    state: int
    action: int | None
    features: Vector
    mass: Value


def reach(successors: Sequence[Iterable[int]], sources: Iterable[int]) -> set[int]:
    seen = set(sources)
    for state in (queue := list(seen)):
        queue += (new := set(successors[state]) - seen)
        seen |= new
    return seen


def _vector(case: Case, entries: Sparse) -> Vector:
    return {key: case.number(number) for key, number in entries}


def _support(case: Case, entries: Sparse) -> Vector:
    """The reader has refused negative probabilities and weights, but it may have taken z3's word."""
    support = {key: value for key, value in _vector(case, entries).items() if not case.holds(value, ZERO)}
    case.require(
        all(case.holds(x, POSITIVE) for x in support.values()), "a probability or weight is negative"
    )
    return support


@lemma
def model(case: Case) -> Model:
    problem, discount = case.problem, case.number(case.problem.discount)
    moves = [
        [Move(_support(case, a.to), bool(_support(case, ((0, a.ends),))), case.number(a.reward)) for a in row]
        for row in problem.actions
    ]
    weights = {} if isinstance(problem.weighting, str) else _support(case, problem.weighting)
    features = [_vector(case, vector) for vector in problem.features]
    is_undiscounted = case.holds(discount - 1, ZERO)
    case.require(weights or isinstance(problem.weighting, str), "every weight is zero")
    case.require(
        all(case.holds(x, NOT_NEGATIVE) for x in (discount, 1 - discount)), "the discount is invalid"
    )
    return Model(moves, features, _support(case, problem.start), discount, is_undiscounted, weights)


@lemma
def action_features(case: Case) -> list[list[Vector]]:
    return [[_vector(case, vector) for vector in row] for row in case.problem.action_features]


def weight_count(case: Case, method: Method) -> int:
    return case.problem.action_weight_count if method.critic == "q" else case.problem.weight_count


@lemma
def chain(case: Case, table: Table | None, epsilon: Fraction) -> Chain:
    world, policy, moves = model(case), [], []
    sources: list[list[int]] = [[] for _ in world.moves]
    for state, options in enumerate(world.moves):
        row = {table[state]: ONE} if table else _support(case, tuple(enumerate(case.problem.policy[state])))
        if epsilon:
            row = combination(
                [(1 - epsilon, row), (epsilon / len(options), dict.fromkeys(range(len(options)), ONE))]
            )
        to = combination((chance, options[action].to) for action, chance in row.items())
        reward = sum(chance * options[action].reward for action, chance in row.items())
        policy.append(row)
        moves.append(Move(to, any(options[action].may_end for action in row), reward))
        for successor in to:
            sources[successor].append(state)
    trapped = set(range(len(moves))) - reach(sources, (s for s, move in enumerate(moves) if move.may_end))
    valueless = reach(sources, trapped) if world.is_undiscounted else set()
    relevant = reach([move.to for move in moves], [*world.start, *world.fixed_weights])
    return Chain(policy, moves, sorted(relevant), trapped, valueless, relevant.isdisjoint(valueless))


def _resolvent(case: Case, purpose: str, rows: Mapping[int, Vector], decay: Value, gains: Vector) -> Vector:
    """x = gains + decay·rows·x. Every caller's chain decays or leaves, so there is one solution."""
    position = {state: number for number, state in enumerate(rows)}
    equations = [
        combination(
            [
                (ONE, {position[state]: -ONE, CONSTANT: gains.get(state, 0)}),
                (decay, {position[other]: chance for other, chance in row.items() if other in position}),
            ]
        )
        for state, row in rows.items()
    ]
    solution = case.solve(purpose, equations, len(rows))
    return {state: solution.get(number, Fraction(0)) for state, number in position.items()}


def _visits(
    case: Case, moves: list[Move], states: Iterable[int], entries: Vector, decay: Value = ONE
) -> Vector:
    """The decayed visits to some states, until the chain first leaves them."""
    columns: dict[int, Vector] = {state: {} for state in sorted(states)}
    for state in columns:
        for successor in moves[state].to.keys() & columns.keys():
            columns[successor][state] = moves[state].to[successor]
    return _resolvent(case, "visits", columns, decay, entries)


@lemma
def values(case: Case, table: Table | None, epsilon: Fraction) -> Vector:
    """v = r + γPv, where it exists. A table needs only its relevant states."""
    run = chain(case, table, epsilon)
    states = [s for s in (run.relevant if table else range(len(run.moves))) if s not in run.valueless]
    rewards = {state: run.moves[state].reward for state in states}
    return _resolvent(case, "values", {s: run.moves[s].to for s in states}, model(case).discount, rewards)


@lemma
def expected_return(case: Case, table: Table | None, epsilon: Fraction) -> Value | None:
    if not chain(case, table, epsilon).is_proper:
        return None
    return quotients(case, "return", [at(model(case).start, values(case, table, epsilon))], ONE)[0]


def quotients(case: Case, purpose: str, tops: Sequence[Value], bottom: Value) -> list[Value]:
    """In the certificate's own form, which is cancelled. The bottom is known not to be zero."""
    found = case.solve(purpose, [{key: bottom, CONSTANT: -top} for key, top in enumerate(tops)], len(tops))
    return [found.get(key, Fraction(0)) for key in range(len(tops))]


@lemma
def mass(case: Case, table: Table | None, epsilon: Fraction) -> Vector:
    """μ times a positive factor, on exactly the states where it is positive."""
    world, run = model(case), chain(case, table, epsilon)
    if not isinstance(case.problem.weighting, str):
        return world.fixed_weights
    if case.problem.weighting == "discounted" and not world.is_undiscounted:
        if case.holds(world.discount, ZERO):
            return world.start
        return _visits(case, run.moves, run.relevant, world.start, world.discount)
    if run.trapped.isdisjoint(run.relevant):
        return _visits(case, run.moves, run.relevant, world.start)
    # The Cesàro limit: a closed class splits its chance by the visits between returns to one state.
    successors = [move.to for move in run.moves]
    ahead = {state: reach(successors, [state]) for state in run.relevant if state in run.trapped}
    classes = {
        min(seen): seen for state, seen in ahead.items() if all(state in ahead[other] for other in seen)
    }
    transient = _visits(case, run.moves, set(run.relevant).difference(*classes.values()), world.start)
    entries = combination([(ONE, world.start), *((count, successors[s]) for s, count in transient.items())])
    shares = []
    for anchor, members in sorted(classes.items()):
        tour = {anchor: ONE} | _visits(case, run.moves, members - {anchor}, successors[anchor])
        chance = at(dict.fromkeys(sorted(members), ONE), entries)
        shares.append((quotients(case, "share", [chance], sum(tour.values()))[0], tour))
    return combination(shares)


def samples(case: Case, table: Table | None, method: Method) -> list[Sample]:
    masses = mass(case, table, method.epsilon).items()
    if method.critic == "v":
        features = model(case).features
        return [Sample(state, None, features[state], weight) for state, weight in masses]
    policy, by_pair = chain(case, table, method.epsilon).policy, action_features(case)
    return [
        Sample(s, a, by_pair[s][a], weight * chance)
        for s, weight in masses
        for a, chance in policy[s].items()
    ]


def backup(move: Move, discount: Value, worth: Mapping[int, Vector] | Sequence[Vector]) -> Vector:
    """r + γ Σ p(s′) worth(s′), where each worth is affine in θ."""
    return combination(
        [(ONE, {CONSTANT: move.reward}), *((discount * p, worth[s]) for s, p in move.to.items())]
    )


def normal_equations(weighted: Sequence[Sample], targets: Iterable[Vector], width: int) -> list[Vector]:
    """Σ mass · x · (x·θ − target(θ)) = 0."""
    terms: list[list[tuple[Value, Vector]]] = [[] for _ in range(width)]
    for sample, target in zip(weighted, targets):
        error = combination([(sample.mass, combination([(ONE, sample.features), (-ONE, target)]))])
        for weight, feature in sample.features.items():
            terms[weight].append((feature, error))
    return [*map(combination, terms)]


def require_span(case: Case, theta: Vector, vectors: Sequence[Vector], width: int) -> None:
    """θ is a combination of the vectors, and so has no part in any direction that they do not see."""
    equations = [{CONSTANT: -theta.get(weight, 0)} for weight in range(width)]
    for number, vector in enumerate(vectors):
        for weight in vector.keys() - {CONSTANT}:
            equations[weight][number] = vector[weight]
    case.solve("least norm", equations, len(vectors))


def _worth(case: Case, table: Table | None, method: Method) -> Mapping[int, Vector]:
    """What the λ-return counts on arriving in a state: U = (1 − λ) x·θ + λ(r + γPU). Monte Carlo is λ = 1."""
    if method.td is None or method.td == 1:
        return {state: {CONSTANT: value} for state, value in values(case, table, method.epsilon).items()}
    world, run = model(case), chain(case, table, method.epsilon)
    own = {state: world.features[state] for state in run.relevant}
    if method.critic == "q":
        own = {
            s: combination((p, action_features(case)[s][a]) for a, p in run.policy[s].items()) for s in own
        }
    if not method.td:
        return own
    gains = {
        s: combination([(1 - method.td, own[s]), (method.td, {CONSTANT: run.moves[s].reward})]) for s in own
    }
    rows, decay = {state: run.moves[state].to for state in own}, method.td * world.discount
    columns = {
        key: _resolvent(case, "λ-return", rows, decay, {state: gains[state].get(key, 0) for state in own})
        for key in sorted(set().union(*gains.values()))
    }
    return {state: {key: column[state] for key, column in columns.items()} for state in own}


def fit_equations(case: Case, table: Table | None, method: Method) -> list[Vector]:
    world, run = model(case), chain(case, table, method.epsilon)
    weighted, worth = samples(case, table, method), _worth(case, table, method)
    moves = (run.moves[s.state] if s.action is None else world.moves[s.state][s.action] for s in weighted)
    targets = (backup(move, world.discount, worth) for move in moves)
    return normal_equations(weighted, targets, weight_count(case, method))


@lemma
def fit(case: Case, table: Table | None, method: Method) -> Vector | str:
    """θ*, or why there is none. The solution of least norm is the one in the equations' row space."""
    if not chain(case, table, method.epsilon).is_proper:
        return "improper"
    equations, width = fit_equations(case, table, method), weight_count(case, method)
    if method.bootstraps and not isinstance(case.problem.weighting, str):
        purpose, span = "off-policy fit", equations
    else:
        # The matrix is positive definite on the span of the samples' features, which is its row space.
        purpose, span = "fit", [sample.features for sample in samples(case, table, method)]
    theta = case.feasible(purpose, [(equation, ZERO) for equation in equations], width, span)
    if theta is None:
        return "no-fit"
    require_span(case, theta, span, width)
    return theta
