"""Claims over several parameters: each verdict follows from the algebra beside it, and is certified."""

import os
import random
import signal
from collections import Counter
from fractions import Fraction as F

import pytest
import sympy
import z3
from flint import fmpq, fmpq_poly

import greedify
from claimed_problems import about_parameters, draw
from greedify_core.method import Method
from greedify_properties.truth import Truth
from greedify_symbolic import effort, feasibility
from greedify_symbolic.algebraic import real_roots
from greedify_symbolic.study import Study
from judging import certified, is_true, points

SQUARE = {"x": "[0, 1]", "y": "[0, 1]"}
PLANE = {"x": "real", "y": "real"}
QUADRANT = {"x": "(0, inf)", "y": "(0, inf)"}
CUBE = SQUARE | {"z": "[0, 1]"}

TRUE = [
    (SQUARE, "(3*x - y - 1)^2 >= 0"),
    (SQUARE, "9*x^2 - 6*x*y + y^2 - 6*x + 2*y + 1 >= 0"),
    (SQUARE, "(x - 1/3)^2 + (y - 1/7)^2 + 1e-18 > 0"),
    (SQUARE, "x*y*(1 - x)*(1 - y) <= 1/16"),
    (SQUARE, "x^2 + y^2 >= 2*x*y"),
    (SQUARE, "x + y - x*y <= 1"),
    (SQUARE, "x >= y or x^2 < y"),
    ({"x": "(0, 1]", "y": "[0, 1]"}, "x + y > 0"),
    ({"x": "[0, 1)", "y": "[0, 1]"}, "1/(1 - x*y) >= 1"),
    (QUADRANT, "x/y + y/x >= 2"),
    (QUADRANT, "(x + y)^3 <= 4*(x^3 + y^3)"),
    (PLANE, "x^2 - x*y + y^2 >= 0"),
    (PLANE, "(x*y - 1)^2 + x^2 > 0"),
    (CUBE, "x^2 + y^2 + z^2 >= x*y + y*z + z*x"),
]
FALSE = [
    (SQUARE, "(3*x - y - 1)^2 > 0"),
    (SQUARE, "(3*x - y - 1)^2 >= 1e-18"),
    (SQUARE, "(x - 1/3)^2 + (y - 1/7)^2 >= 1e-18"),
    (SQUARE, "x + y > 0"),
    (SQUARE, "x*y < 1"),
    (SQUARE, "1/(1 - x*y) >= 1"),
    (SQUARE, "(x - y)/(x - y) == 1"),
    (SQUARE, "(2*x^2 - 1)^2 + (3*y^2 - 1)^2 > 0"),
    (QUADRANT, "x/y + y/x > 2"),
    (QUADRANT, "x*y < 1e30"),
    (PLANE, "(x*y - 1)^2 + x^2 > 1e-12"),
    (CUBE, "x^2 + y^2 + z^2 > x*y + y*z + z*x"),
]


@pytest.mark.parametrize(("ranges", "condition"), TRUE)
def test_a_true_claim_is_proved_and_verified(ranges, condition):
    problem = about_parameters(ranges, condition)
    checked, proof = certified(problem)
    assert (checked.claims[0].verdict, greedify.verify(problem, proof).verdict) == ("proved", "proved")


@pytest.mark.parametrize(("ranges", "condition"), FALSE)
def test_a_false_claim_has_an_exact_witness(ranges, condition):
    problem = about_parameters(ranges, condition)
    checked, proof = certified(problem)
    assert (checked.claims[0].verdict, greedify.verify(problem, proof).verdict) == ("refuted", "refuted")
    witness = checked.claims[0].witness
    if all(value.is_Rational for value in witness.values()):
        point = {name: F(str(value)) for name, value in witness.items()}
        assert not is_true(problem, 0, point, Method())
    else:
        assert [sympy.expand(witness[name] ** 2) for name in "xy"] == [sympy.Rational(1, n) for n in (2, 3)]


def test_a_claim_fails_where_its_closed_form_is_exceptional():
    """B is visited unless x·y = 0. Then its weight is 0, not 2."""
    states = {"A": {"go": {"to": {"B": "x*y", "end": "1 - x*y"}}}, "B": {"go": {"to": "end", "reward": 2}}}
    claims = [{"theta": ["2*x*y", 2]}, {"theta": ["2*x*y", 2], "exactly_when": "x > 0 and y > 0"}]
    everywhere, inside = greedify.check(greedify.Problem(states, parameters=SQUARE, claims=claims)).claims
    assert (everywhere.verdict, inside.verdict) == ("refuted", "proved")
    assert everywhere.witness["x"] * everywhere.witness["y"] == 0


def test_generated_verdicts_and_witnesses_agree_with_the_reference():
    seen = Counter()
    for seed in range(10):
        problem, options = draw(random.Random(seed), 2, most_states=2)
        method = Method().changed(**options)
        for number, claim in enumerate(greedify.check(problem, **options).claims):
            if claim.verdict == "proved":
                assert all(is_true(problem, number, point, method) for point in points(problem)[::3])
            elif all(value.is_Rational for value in claim.witness.values()):
                witness = {name: F(str(value)) for name, value in claim.witness.items()}
                assert not is_true(problem, number, witness, method)
            seen[claim.verdict] += 1
    assert min(seen["proved"], seen["refuted"]) >= 8


@pytest.mark.parametrize("x", [fmpq(1, 2), *real_roots(fmpq_poly([-1, 0, 2]), fmpq(0), fmpq(1))])
def test_a_witness_that_fails_on_the_original_problem_refutes_nothing(x, monkeypatch):
    """A planted fault proposes a point at which the claim is true."""
    monkeypatch.setattr(feasibility, "find_point", lambda *_: (x, fmpq(1, 2)))
    (claim,) = greedify.check(about_parameters(SQUARE, "x + y + x*y*(x - y) < 3/2")).claims
    assert (claim.verdict, claim.witness) == ("undecided", None)
    assert "re-evaluation" in claim.reason


def test_a_time_out_is_undecided(tmp_path, cli):
    names = "abcdefgh"
    square = " + ".join(f"({a}^5*{b}^3 - {c}^4 + 1/7)^2" for a, b, c in zip(names, names[1:], names[2:]))
    about_parameters(dict.fromkeys(names, "real"), f"{square} >= 0").save(tmp_path / "hard.yaml")
    run = cli("check", tmp_path / "hard.yaml", "--timeout", "0.5", "--json")
    assert (run.code, run.json["claims"][0]["verdict"]) == (3, "undecided")
    assert "--timeout" in run.json["claims"][0]["reason"]


@pytest.mark.parametrize(
    "claim",
    [
        {"pathology": "oscillation", "exactly_when": "a < 0 and b <= 0"},
        {"pathology": "multiple-fixed-points", "exactly_when": "a >= 0 and b > 0"},
        {"fixed_points": 2, "exactly_when": "a >= 0 and b > 0"},
    ],
)
def test_a_claim_about_attractors_splits_the_parameters_only_where_it_must(claim):
    """Left fits B and C as a + c and c, so it stays if a ≥ 0. Right fits d and b + d, and stays if b > 0.

    The returns a + c and b + d, and the ties, have no bearing.
    """
    moves = {"B": ("D", "a"), "C": ("E", "b"), "D": ("end", "c"), "E": ("end", "d")}
    problem = greedify.Problem(
        states={"A": {"left": {"to": "B"}, "right": {"to": "C"}}}
        | {state: {"go": {"to": to, "reward": reward}} for state, (to, reward) in moves.items()},
        aggregation=[["A"], ["B", "E"], ["C", "D"]],
        parameters=dict.fromkeys("abcd", "real"),
        claims=[claim],
    )
    study = Study(problem, "abcd")
    pieces = study.space.sweep(lambda: Truth(study, Method()).failure(problem.claims[0]))
    assert [failure for _, failure in pieces] == [None] * 4


def test_spent_effort_leaves_only_hard_signs_open():
    """By the inequality of means, the first holds with equality at (1, 1). The second is plain."""
    problem = about_parameters(PLANE, "x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2")
    with effort.limited(0):
        assert greedify.check(problem).claims[0].verdict == "undecided"
        assert greedify.check(about_parameters(SQUARE, "x + y <= 2")).claims[0].verdict == "proved"
    assert greedify.check(problem).claims[0].verdict == "proved"


def test_a_crash_of_z3_leaves_the_claim_undecided(monkeypatch):
    here = os.getpid()

    def crash(_):
        assert os.getpid() != here
        os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(z3.Solver, "check", crash)
    result = greedify.check(about_parameters(PLANE, "x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2"))
    assert (result.claims[0].verdict, result.exit_code) == ("undecided", 3)


def test_a_claim_is_refuted_where_its_closed_form_is_out_of_reach():
    """Every step pays 1 and the process never ends, so J = 10 under each policy of the 40 parameters."""
    states = {
        f"s{i}": {f"a{k}": {"to": f"s{(i + k) % 10}", "reward": 1} for k in range(5)} for i in range(10)
    }
    features = {name: [i] for i, name in enumerate(states)}
    result = greedify.check(
        greedify.Problem(states, features=features, discount="9/10", claims=[{"holds": "J < 10"}])
    )
    assert (result.claims[0].verdict, len(result.claims[0].witness)) == ("refuted", 40)
    assert result.claims[0].to_dict()["evidence"] == {"J": "10"}
