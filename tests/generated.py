"""Small problems with parameters in any place, rich in ties, loops and degenerate cases."""

from fractions import Fraction as F
from functools import lru_cache

import sympy
from hypothesis import strategies as st

from greedify import Problem

OPTIONS = st.fixed_dictionaries(
    {
        "td": st.sampled_from([None, None, 0, F(1, 2)]),
        "critic": st.sampled_from(["v", "v", "q"]),
        "epsilon": st.sampled_from([0, 0, 0, F(1, 4)]),
    }
)
GRID = [F(0), F(1, 4), F(1, 3), F(1, 2), F(5, 7), F(1)]


@st.composite
def problems(draw, in_model=(), in_policy=(), most_states=4):
    """Every parameter ranges over [0, 1]."""
    chance = draw(st.randoms(use_true_random=True))
    pick = chance.choice
    names = [f"s{index}" for index in range(chance.randint(2, most_states))]

    def perhaps(constants, forms, parameters, share=0.25):
        if parameters and chance.random() < share:
            return "(" + pick(forms).replace("#", pick(parameters)) + ")"
        return str(pick(constants))

    def distribution(outcomes, parameters, share=0.25):
        first, second = chance.sample(outcomes, 2)
        p = perhaps([1, 1, 1, "1/2", "1/3"], ["#", "#", "#/2", "#^2", "1/(1 + #)"], parameters, share)
        return {first: p, second: f"1 - {p}"}

    def action():
        reward = perhaps([-2, -1, 0, 0, 1, 2, 3], ["#", "4*# - 2", "1 - 3*#"], in_model)
        return {"to": distribution([*names, "end"], in_model), "reward": reward}

    def vector(width):
        return [perhaps([0, 0, 1, 1, 2, -1], ["#", "2*# - 1"], in_model, 0.08) for _ in range(width)]

    states = {name: {f"a{a}": action() for a in range(pick([1, 2, 2, 3]))} for name in names}
    width = chance.randint(1, 3)
    keys = {"action_features": {s: {a: vector(width) for a in actions} for s, actions in states.items()}}
    if chance.random() < 0.5:
        keys["features"] = {name: vector(width) for name in names}
    else:
        groups = [pick(range(width)) for _ in names]
        keys["aggregation"] = [
            [name for name, g in zip(names, groups) if g == group] for group in set(groups)
        ]
    return Problem(
        states,
        parameters={name: [0, 1] for name in dict.fromkeys([*in_model, *in_policy])},
        start=distribution(names, in_model, 0.1),
        discount=perhaps([1, 1, "1/2", "9/10"], ["#"], in_model),
        weighting=pick(["visits", "visits", "discounted", distribution(names, in_model)]),
        policy={
            s: distribution([*row], in_policy, 0.7) if len(row) > 1 else "a0" for s, row in states.items()
        },
        **keys,
    )


def value(text, point=None):
    """A value from JSON, at rational parameters, as a fraction."""
    if text is None or isinstance(text, list):
        return text and [value(entry, point) for entry in text]
    number = at(text, point or {})
    return F(number.p, number.q)


read = lru_cache(maxsize=1000)(sympy.sympify)


def at(text, point):
    return read(text).xreplace({sympy.Symbol(name): sympy.Rational(x) for name, x in point.items()})


def contains(interval, number):
    lo, hi, number = read(interval["lo"]), read(interval["hi"]), sympy.Rational(number)
    above = lo <= number if interval["lo_closed"] else lo < number
    return bool(above and (number <= hi if interval["hi_closed"] else number < hi))


def probes(intervals):
    """The grid, each rational end, and points just on either side of each end."""
    ends = [read(interval["lo"]) for interval in intervals]
    near = {F(str(end)) if end.is_Rational else F(str(end.evalf(20))) for end in ends}
    return sorted(x for x in {*GRID, *(x + d * F(1, 10**9) for x in near for d in (-1, 0, 1))} if 0 <= x <= 1)
