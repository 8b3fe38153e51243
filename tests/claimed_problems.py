"""Small random problems with claims, full of ties, dead ends, unvisited states and zero probabilities."""

import greedify
from greedify_core.claim import DIVERGING_ALGORITHMS, PATHOLOGIES

RANGES = ["[0, 1]", "[0, 1]", "(0, 1)", "[0, 1)", "[1/4, 1]"]


def about_parameters(ranges, condition):
    """A problem whose one claim speaks of its parameters alone."""
    return greedify.Problem({"s": {"go": {"to": "end"}}}, parameters=ranges, claims=[{"holds": condition}])


def draw(rng, parameters, most_states=4):
    """A problem, and the options to check it under."""
    names = ["p", "q", "r"][:parameters]
    states = [f"s{number}" for number in range(rng.randint(1, most_states))]

    def chance(often):
        return rng.choice(names) if names and rng.random() < often else rng.choice(["1/2", "1/3", "1", "1"])

    def number(often):
        return (
            rng.choice(names + [f"2*{name}^2 - 1" for name in names])
            if names and rng.random() < often
            else rng.randint(-2, 2)
        )

    def action():
        first, second = rng.sample([*states, "end"], 2)
        share = chance(0.1)
        return {"to": {first: share, second: f"1 - {share}"}, "reward": number(0.1)}

    table = {state: {name: action() for name in "ab"[: rng.choice([1, 2, 2])]} for state in states}
    width = rng.randint(1, 2)
    condition = rng.choice([None, *(f"{name} {rng.choice(['<', '>=', '=='])} 1/2" for name in names)])
    scope = {rng.choice(["when", "exactly_when"]): condition} if condition else {}
    value = rng.choice(["J", "theta[0]", "v[s0]", f"v[{states[-1]}]"])
    problem = greedify.Problem(
        table,
        parameters={name: rng.choice(RANGES) for name in names},
        discount=rng.choice([1, 1, "1/2", "9/10", chance(0.5)]),
        features={state: [number(0.05) for _ in range(width)] for state in states}
        if rng.random() < 0.7
        else None,
        policy={s: {"a": (share := chance(0.8)), "b": f"1 - {share}"} for s in states if len(table[s]) == 2},
        weighting=rng.choice(["visits", "visits", "discounted", {rng.choice(states): 1, states[0]: 2}]),
        claims=[
            {"greedy": {"state": "s0", "action": "a"}} | scope,
            {"holds": f"{value} {rng.choice(['<', '>=', '!='])} {number(0.5)}"} | scope,
            {"fixed_points": rng.randint(0, 2)},
            {"pathology": rng.choice(PATHOLOGIES)},
            {"diverges": rng.choice(DIVERGING_ALGORITHMS), "exactly_when": rng.choice(["always", "never"])},
        ],
    )
    options = {"td": rng.choice([None, None, "0", "1/2"]), "epsilon": rng.choice([None, None, "1/5"])}
    return problem, options | {"critic": rng.choice("vvq" if problem.action_weight_count <= 4 else "v")}
