"""Problems that strain a report or a picture."""

import random

from greedify import Problem

AWKWARD = Problem(
    {
        "<b>": {
            "[red]": {"to": {"a_1": "1/3", "50%": "2/3"}, "reward": "_step_size*lambda"},
            "$x$ & y": {"to": "end", "reward": 1},
        },
        "a_1": {"go": {"to": "é中\\(", "reward": 2}},
        "50%": {"go": {"to": "end", "reward": -1}},
        "é中\\(": {"_a": {"to": "end"}, "#b\x1b": {"to": "<b>", "reward": "-1/3"}},
    },
    name=r"$\frac{$ \undefined{a} ~^ ~* <i>",
    parameters={"lambda": [0, 1], "_step_size": "real"},
    policy={"<b>": {"[red]": "lambda", "$x$ & y": "1 - lambda"}, "é中\\(": "_a"},
    aggregation=[["a_1", "50%"]],
    discount="9/10",
)


def tangle(size, parameters=("p",), groups=3):
    """Every action has two random successors. The policy's chances are the parameters, in turn."""
    chance = random.Random(size)
    names = [f"state {index}" for index in range(size)]

    def action():
        first, second = chance.sample([*names, "end"], 2)
        return {"to": {first: "1/3", second: "2/3"}, "reward": chance.randint(-5, 5)}

    shares = [parameters[index % len(parameters)] for index in range(size)]
    return Problem(
        {name: {"this": action(), "that": action()} for name in names},
        name=f"{size} states",
        discount="9/10",
        parameters=dict.fromkeys(parameters, "(0, 1)"),
        policy={name: {"this": share, "that": f"1 - {share}"} for name, share in zip(names, shares)},
        aggregation=[names[first::groups] for first in range(groups)],
    )
