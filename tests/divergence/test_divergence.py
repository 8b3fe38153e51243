"""The exact conditions, against published results and against floating point on generated problems."""

import random
from collections import Counter
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from scipy.linalg import expm

from greedify import Problem, check, load
from greedify.analyses.divergence import divergence
from greedify_core.method import Method
from greedify_symbolic.study import Studies
from reference import Reference

TD, FITTED = "expected-td", "fitted-value-iteration"
gamma, epsilon = sympy.symbols("gamma epsilon")


def generated(chance, parameters=()):
    pick, names = chance.choice, [f"s{i}" for i in range(chance.randint(2, 3))]
    width = chance.randint(1, 2)

    def action():
        first, second = chance.sample([*names, *names[1:], "end"], 2)
        p = pick(["1", "1", "1/2", *parameters[1:]])
        return {"to": first if first == second else {first: p, second: f"1 - {p}"}, "reward": pick([0, 0, 1])}

    def vector():
        return [pick([0, 1, 1, 2, 3, -1, -2]) for _ in range(width)]

    states = {name: {f"a{a}": action() for a in range(pick([1, 2]))} for name in names}
    keys = {"features": {s: vector() for s in names}}
    if chance.random() < 0.2:
        keys = {"aggregation": [chance.sample(names, 2)]}
    weights = {names[0]: 5} | {s: pick([0, 1, 1]) for s in names[1:]}
    return Problem(
        states,
        parameters={name: [0, 1] for name in parameters},
        discount=parameters[0] if parameters else pick(["1", "9/10", "9/10"]),
        weighting=pick([weights, weights, weights, "visits", "discounted"]),
        action_features={s: {a: vector() for a in row} for s, row in states.items()},
        policy={
            s: pick(["a0", {"a0": "1/3", "a1": "2/3"}]) if row.get("a1") else "a0"
            for s, row in states.items()
        },
        **keys,
    )


def systems(problem, options):
    """One unit of time of each algorithm, as a matrix that acts on (θ, 1)."""
    reference = Reference(problem, **options)
    moves, rewards, x, mass = (
        np.array(part, float) for part in reference.samples(reference.explored(problem.policy))
    )
    discount, width = float(problem.discount), x.shape[1]
    targets = np.column_stack([discount * moves @ x, rewards])
    traces = (x.T * mass) @ np.linalg.inv(np.eye(len(x)) - discount * float(options["td"]) * moves)
    flow = np.vstack([traces @ (targets - np.pad(x, [(0, 0), (0, 1)])), np.zeros(width + 1)])
    root = np.sqrt(mass)[:, None]
    fitted = np.vstack([np.linalg.pinv(root * x) @ (root * targets), np.eye(width + 1)[-1]])
    return {TD: expm(flow), FITTED: fitted}


def by_floats(matrix):
    """Eigenvalues settle most cases, and a million steps settle those on the boundary."""
    if max(abs(np.linalg.eigvals(matrix))) > 1.001:
        return "diverges"
    with np.errstate(all="ignore"):
        late = np.linalg.matrix_power(matrix, 2**20)
    if not abs(late).max() < 1e3:
        return "diverges"
    return "converges" if np.allclose(matrix @ late, late, atol=1e-6) else "circles"


def holds(condition, point):
    return bool(condition.xreplace({sympy.Symbol(name): sympy.Rational(x) for name, x in point.items()}))


@pytest.mark.parametrize(("parameters", "count"), [((), 300), (("g",), 60), (("g", "p"), 60)])
def test_fates_agree_with_floating_point(parameters, count):
    chance, seen = random.Random(len(parameters)), Counter()
    for _ in range(count):
        problem = generated(chance, parameters)
        options = {
            "td": chance.choice([0, 0, F(1, 3)]),
            "critic": chance.choice("vvq"),
            "epsilon": chance.choice([0, 0, F(1, 4)]),
        }
        found = divergence(Studies(problem), Method().changed(**options))
        for _ in range(4 * len(parameters) or 1):
            point = {
                name: chance.choice([F(0), F(1, 2), F(5, 6), F(19, 20), F(1), F(1)]) for name in parameters
            }
            for algorithm, matrix in systems(problem.at(point), options).items():
                fates = [name for name, x in found[algorithm].where.items() if holds(x.to_sympy(), point)]
                assert fates == [by_floats(matrix)], (problem.to_yaml(), options, point, algorithm)
                seen[algorithm, fates[0]] += 1
    assert min(seen[algorithm, fate] for algorithm in (TD, FITTED) for fate in ("diverges", "converges")) > 10


@pytest.mark.parametrize(
    "name",
    ["baird", "chattering", "tsitsiklis-van-roy", "two-state-family", "short-corridor", "two-state-cycle"],
)
def test_the_published_claims_are_proved(name):
    result = check(name)
    assert result.problem.source and {claim.verdict for claim in result.claims} == {"proved"}


def test_bairds_star(cli):
    found = check("baird").divergence
    assert found[TD].diverges == (gamma > sympy.Rational(15, 17))
    assert found[FITTED].converges == sympy.true
    assert "Expected TD(0) diverges exactly when gamma > 15/17" in cli("check", "baird").out
    data = cli("check", "baird", "--json").json["divergence"][TD]
    assert sympy.sympify(data["circles"]) == sympy.Eq(gamma, sympy.Rational(15, 17))


def test_the_bound_of_tsitsiklis_and_van_roy_is_solved_for_the_discount():
    condition = check("tsitsiklis-van-roy").divergence[FITTED].diverges
    assert (condition.lhs, condition.rel_op) == (gamma, ">")
    assert sympy.cancel(condition.rhs - 5 / (6 - 4 * epsilon)) == 0


@pytest.mark.parametrize("bound", ["gamma >= 15/17", "gamma > 8/9", "gamma > 7/8"])
def test_a_wrong_bound_is_refuted_where_it_differs(bound):
    (claim,) = check(load("baird").replace(claims=[{"diverges": TD, "exactly_when": bound}])).claims
    at = claim.witness["gamma"]
    assert claim.verdict == "refuted"
    assert sympy.sympify(bound, {"gamma": at}) != (at > sympy.Rational(15, 17))


def test_on_policy_weighting_cures_bairds_star():
    found = check(load("baird").replace(weighting="visits", claims=None)).divergence
    assert found[TD].converges == found[FITTED].converges == sympy.true


def test_an_endless_reward_is_a_drift_and_td_1_has_no_target():
    problem = Problem(
        {"s": {"go": {"to": {"s": "p", "end": "1 - p"}, "reward": 1}}}, parameters={"p": [0, 1]}
    )
    endless = sympy.Eq(sympy.Symbol("p"), 1)
    assert [x.diverges for x in check(problem).divergence.values()] == [endless, endless]
    assert check(problem, td=1).divergence[TD].improper == endless
    (claim,) = check(problem.replace(claims=[{"diverges": TD, "exactly_when": "never", "td": 1}])).claims
    assert (claim.verdict, claim.witness) == ("refuted", {"p": 1})


def test_an_on_policy_problem_with_choices_says_nothing_of_divergence(cli):
    assert cli("check", "worst-case", "--json").json["divergence"] is None
    assert "Divergence" not in cli("check", "worst-case").out


def test_too_many_cases_skip_only_this_part():
    names = [f"p{i}" for i in range(7)]
    states = {name: {"go": {"to": {name: name, "end": f"1 - {name}"}, "reward": 1}} for name in names}
    problem = Problem(states, parameters={name: [0, 1] for name in names}, claims=[{"holds": "p0 <= 1"}])
    result = check(problem)
    assert result.divergence is None and result.claims[0].verdict == "proved"
    assert "--at" in next(part.reason for part in result.skipped if part.part == "divergence")
