"""Seeded families of problems. Each has two actions a state, four clusters, and a policy per cluster."""

import random
from fractions import Fraction

import greedify

CLUSTERS = 4


def _chances(rng, successors):
    """Tenths that sum to 1."""
    successors = list(dict.fromkeys(successors))
    cuts = sorted(rng.sample(range(1, 10), len(successors) - 1))
    return {s: Fraction(b - a, 10) for s, a, b in zip(successors, [0, *cuts], [*cuts, 10])}


def _name(index, size):
    return f"s{index}" if index < size else "end"


def no_loops(size, rng):
    """Layers of about √size states. Each action leads to two states of the next layer."""
    width = round(size**0.5)

    def successors(i):
        first = (i // width + 1) * width
        return _chances(rng, [_name(j, size) for j in (i + width, rng.randrange(first, first + width))])

    tables = [{action: successors(i) for action in "ab"} for i in range(size)]
    return tables, {f"s{i}": Fraction(1, width) for i in range(width)}


def loops(size, rng):
    """Action a leads to the next state or a random one, and b to two random ones or the end."""

    def anywhere():
        return f"s{rng.randrange(size)}"

    return [
        {
            "a": _chances(rng, [_name(i + 1, size), anywhere()]),
            "b": _chances(rng, [anywhere(), anywhere() if rng.random() < 0.7 else "end"]),
        }
        for i in range(size)
    ], "s0"


def corridor(size, rng):
    """Left and right, with the actions switched in some states."""
    steps = [[{_name(max(i - 1, 0), size): 1}, {_name(i + 1, size): 1}] for i in range(size)]
    return [dict(zip("ab", pair[:: rng.choice([1, 1, -1])])) for pair in steps], "s0"


def grid(size, rng):
    """Action a goes right and b down; one time in ten either slips the opposite way. The far corner ends."""
    side = round(size**0.5)

    def move(i, down, right):
        ahead, back = (
            min(max(i // side + k * down, 0), side - 1) * side + min(max(i % side + k * right, 0), side - 1)
            for k in (1, -1)
        )
        return {_name(ahead, side**2 - 1): Fraction(9, 10), f"s{back}": Fraction(1, 10)}

    return [{"a": move(i, 0, 1), "b": move(i, 1, 0)} for i in range(side**2 - 1)], "s0"


FAMILIES = {"no loops": no_loops, "loops": loops, "corridor": corridor, "grid": grid}


def make(family, size, parameters=1, seed=0, place="policy"):
    """`place` is where the first parameter stands: in the policy, the transitions or the discount."""
    if family == "FrozenLake":
        return frozen_lake(size, parameters)
    rng = random.Random(seed)
    tables, start = FAMILIES[family](size, rng)
    names = [f"p{k}" for k in range(parameters)]
    in_policy = (names if place == "policy" else names[1:]) or ["1/3"]
    states, policy = {}, {}
    for i, table in enumerate(tables):
        if place == "transitions" and len(table["a"]) == 2:
            table["a"] = dict(zip(table["a"], ["p0", "1 - p0"]))
        states[f"s{i}"] = {action: {"to": to, "reward": rng.randint(-5, 5)} for action, to in table.items()}
        chance = in_policy[i % CLUSTERS % len(in_policy)]
        policy[f"s{i}"] = {"a": chance, "b": f"1 - {chance}"}
    return greedify.Problem(
        states,
        name=f"{family} ({len(states)}, {parameters})",
        start=start,
        discount="p0" if place == "discount" else 1,
        parameters=dict.fromkeys(names, "(0, 1)"),
        aggregation=[list(states)[k::CLUSTERS] for k in range(min(CLUSTERS, len(states)))],
        policy=policy,
    )


def frozen_lake(size=64, parameters=0):
    """Quadrants as clusters. The policy goes down or right, with one chance in each half if there are two."""
    side = round(size**0.5)
    problem = greedify.from_gymnasium(
        {4: "FrozenLake-v1", 8: "FrozenLake8x8-v1"}[side],
        aggregation=lambda s: 2 * (2 * (s // side) // side) + 2 * (s % side) // side,
    )
    if not parameters:
        return problem
    policy = {}
    for cluster, members in enumerate(problem.aggregation):
        chance = f"p{cluster % parameters}"
        for state in members:
            _, down, right, _ = (action.name for action in problem.actions[state])
            policy[problem.states[state]] = {down: chance, right: f"1 - {chance}"}
    return problem.replace(policy=policy, parameters={f"p{k}": "(0, 1)" for k in range(parameters)})
