"""Problems built and changed from Python."""

import copy
import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

import greedify
from greedify import InputError, Problem
from greedify_core.formula import value_at

P = sympy.Symbol("p", positive=True)


def paying(reward):
    return Problem({"s": {"go": {"to": "end", "reward": reward}}}, parameters={P: sympy.Interval(0, 1)})


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (0.1, F(1, 10)),
        (np.float32(0.1), F(1, 10)),
        (np.float64(1e-9), F(1, 10**9)),
        (Decimal("0.1"), F(1, 10)),
        (sympy.Rational(1, 3), F(1, 3)),
        (sympy.Float("0.1"), F(1, 10)),
        ((1 - P) ** 2 / (1 + P), F(1, 6)),
    ],
)
def test_numbers_are_exact(given, value):
    reward = value_at(paying(given).actions[0][0].reward, {"p": F(1, 2)})
    assert (type(reward), reward) == (F, value)


@pytest.mark.parametrize("given", [np.int64(2**62), F(np.int64(2**62))])
def test_numpy_integers_do_not_overflow(given):
    assert paying(given).actions[0][0].reward * 4 == 2**64


@pytest.mark.parametrize(
    "given", [float("nan"), np.inf, sympy.oo, sympy.sqrt(2), sympy.sin(P), sympy.pi, 1j, True, [1]]
)
def test_what_is_no_exact_number_is_refused(given):
    with pytest.raises(InputError, match="state 's', action 'go', reward"):
        paying(given)


def test_text_given_as_a_value_is_not_run(tmp_path):
    with pytest.raises(InputError):
        paying(P).at(p=f"__import__('os').mkdir('{tmp_path}/ran')")
    assert not list(tmp_path.iterdir())


def test_numbers_and_tuples_name_states():
    states = {(0, 0): {0: {"to": (0, 1)}}, (0, 1): {0: {"to": {np.int64(7): 1}}}, 7: {0: {"to": "end"}}}
    problem = Problem(states, aggregation=[{7, (0, 0)}])
    assert (problem.states, problem.aggregation) == (("(0, 0)", "(0, 1)", "7"), ((0, 2),))


def test_a_problem_cannot_be_changed_through_itself_or_its_data():
    states = {"s": {"go": {"to": "end", "reward": 1}}}
    problem = Problem(states)
    states["s"]["go"]["reward"] = 2
    problem.to_dict()["states"].clear()
    with pytest.raises(AttributeError, match="immutable"):
        problem.discount = 0
    assert problem.to_dict()["states"] == {"s": {"go": {"to": "end", "reward": "1"}}}


def test_features_replace_an_aggregation_and_claims_are_checked_again():
    problem = greedify.load("worst-case")
    features = {state: [1, n] for n, state in enumerate(problem.states)}
    with pytest.raises(InputError, match="lists 3 weights"):
        problem.replace(features=features)
    changed = problem.replace(features=features, claims=None)
    assert (changed.aggregation, changed.weight_count, changed.actions) == (None, 2, problem.actions)


def test_at_keeps_to_the_range():
    corridor = greedify.load("short-corridor")
    assert corridor.at(p=0.25).policy[0] == (F(3, 4), F(1, 4))
    with pytest.raises(InputError, match=r"outside its range \(0, 1\)"):
        corridor.at(p=1)
    with pytest.raises(InputError, match="unknown parameter 'q'"):
        corridor.at(q=1)


def test_the_default_policy_is_shared_and_can_be_fixed_in_part():
    actions = {f"a{n}": {"to": "end"} for n in range(30)}
    problem = Problem({"x": actions, "y": actions, "z": actions}, aggregation=[["x", "y"]])
    assert len(problem.ranges) == 2 * 29
    fixed = problem.at(p_x_a0="1/5")
    chances = [value_at(chance, dict.fromkeys(fixed.ranges, F(1, 2))) for chance in fixed.policy[1]]
    assert (chances[:3], sum(chances)) == ([F(1, 5), F(2, 5), F(1, 5)], 1)


def test_a_problem_pickles_even_where_a_claim_divides_by_zero():
    problem = paying(P + 10**5000).replace(claims=[{"holds": "J/p > 0"}])
    for original in (problem, problem.at(p=0)):
        for twin in (pickle.loads(pickle.dumps(original)), copy.deepcopy(original)):
            assert (twin, twin.actions, twin.claims) == (original, original.actions, original.claims)


def test_loading_the_gallery_imports_no_heavy_library():
    code = (
        "import sys, greedify; greedify.load('worst-case').at(rho=1);"
        "print(sorted({'sympy', 'numpy', 'z3', 'flint'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
