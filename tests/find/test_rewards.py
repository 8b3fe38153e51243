"""The rewards for one structure, against a brute-force reference."""

import json
import random
from collections import Counter
from fractions import Fraction as F
from itertools import product

import pytest
import sympy

from generated import read
from greedify import InputError, LimitError, Problem, check, find, load, loads
from greedify_core.claim import PATHOLOGIES
from greedify_core.deadline import Deadline
from greedify_core.errors import GreedifyError
from greedify_properties.search import rewards, synthesis
from greedify_properties.search.conditions import Unmet
from greedify_properties.search.lattice import Points, smallest_first
from greedify_properties.search.logic import CONSTANT, atom
from greedify_properties.search.unknowns import with_rewards
from reference import Reference, dot

FREE = {"non_unique": True, "inexact": True, "ties": True}


def structure(chance, unknown_rewards=()):
    pick, names = chance.choice, [f"s{i}" for i in range(chance.randint(2, 4))]
    loops, width = chance.random() < 0.4, chance.randint(1, 2)

    def action(state):
        targets = [*(names if loops else names[state + 1 :]), "end"]
        first, second = pick(targets), pick(targets)
        to = first if first == second or chance.random() < 0.5 else {first: "1/3", second: "2/3"}
        return {"to": to, "reward": pick(unknown_rewards or [0])}

    def vector():
        return [pick([0, 1, 1, 2, -1]) for _ in range(width)]

    counts = [pick([2, 2, 3]), *(pick([1, 1, 2]) for _ in names[1:])]
    states = {name: {f"a{a}": action(s) for a in range(counts[s])} for s, name in enumerate(names)}
    features = {"features": {s: vector() for s in names}}
    return Problem(
        states,
        parameters={"x": "real", "y": "[-2, 3)"} if unknown_rewards else None,
        discount=pick([1, 1, "1/2"]),
        weighting=pick(["visits", "visits", "discounted", dict.fromkeys(chance.sample(names, 2), 1)]),
        action_features={s: {a: vector() for a in row} for s, row in states.items()},
        **pick([features, features, {"aggregation": [chance.sample(names, 2)]}]),
    )


def pathologies(problem, method, non_unique=False, inexact=False, ties=False):
    """By the reference. There are none unless every policy meets the demands."""
    reference = Reference(problem, **method)
    for table in product(*(range(len(row)) for row in problem.actions)):
        policy = reference.explored(reference.policy_of(table))
        outcome, theta, is_unique = reference.fit(policy)
        if outcome == "improper":
            continue
        if not (non_unique or is_unique) or (
            not inexact and (theta is None or misses(reference, policy, theta))
        ):
            return set()
        if not ties and theta is not None and any(best[1:] for best in reference.greedy(theta)):
            return set()
    return reference.api()[2]


def misses(reference, policy, theta):
    values = [value or 0 for value in reference.values(policy)]
    if reference.critic == "q":
        values = [
            reference.reward[p] + reference.discount * dot(reference.to[p], values) for p in reference.pairs
        ]
    *_, features, mass = reference.samples(policy)
    return any(m and dot(x, theta) != value for x, m, value in zip(features, mass, values))


def inside(found, values):
    if found.region is None:
        return False
    point = {sympy.Symbol(name): sympy.Rational(x) for name, x in zip(found.region.ranges, values)}
    return bool(read(found.region.to_dict()["condition"]).xreplace(point))


def among(problem, found, values):
    """By the other route, which tries whole points."""
    try:
        question = synthesis.Synthesis(problem, found.goal, Deadline()).question
    except Unmet:
        return False
    return question.first_among([Points([values])]) is not None


def options(chance):
    method = {
        "td": chance.choice([None, None, 0, F(1, 2)]),
        "critic": chance.choice("vvvq"),
        "epsilon": chance.choice([0, 0, 0, F(1, 4)]),
    }
    return method, {name: value != (chance.random() < 0.25) for name, value in FREE.items()}


@pytest.mark.parametrize("free", [True, False])
def test_the_region_is_exactly_where_the_reference_sees_the_pathology(free):
    chance, seen = random.Random(free), Counter()
    for _ in range(24 if free else 14):
        problem = structure(chance, () if free else [0, 1, "x", "y", "x", "y", "1 - 2*x", "x + y/2"])
        if sum(map(len, problem.actions)) > 6 if free else len(problem.model_parameters) < 2:
            continue
        method, demands = options(chance)
        found = {name: find(problem, pathology=name, **method, **demands) for name in PATHOLOGIES}
        assert not any(x.stopped or x.skipped for x in found.values())
        size = sum(map(len, problem.actions)) if free else 2
        known = [[*x.examples[0].values.values()] for x in found.values() if x.examples]
        near = [[min(max(x + chance.choice([-1, 0, 0, 1]), -2), 2) for x in point] for point in known]
        for values in [*known, *near, *([chance.randint(-2, 2) for _ in range(size)] for _ in range(3))]:
            fixed = with_rewards(problem, [*map(F, values)]) if free else problem.at(dict(zip("xy", values)))
            expected = pathologies(fixed, method, **demands)
            assert {name for name, x in found.items() if inside(x, values)} == expected, fixed.to_yaml()
            if all(x == int(x) for x in values):
                assert {name for name, x in found.items() if among(problem, x, values)} == expected
            seen.update(expected or ["none"])
    assert min(seen[name] for name in [*PATHOLOGIES, "none"]) >= 3, seen


def size(point):
    return max(map(abs, point)), sum(map(abs, point)), [*map(abs, point)], [x < 0 for x in point]


@pytest.mark.parametrize(("dimension", "largest"), [(1, 50), (2, 20), (3, 5), (5, 2)])
def test_whole_points_come_in_order_of_size(dimension, largest):
    grid = sorted(product(range(-largest, largest + 1), repeat=dimension), key=size)
    points = next(smallest_first(dimension, 1))
    assert [tuple(points.first(1 << i)) for i in range(len(grid))] == grid


FORK = Problem(
    {"A": {"left": {"to": {"B": "1/2", "end": "1/2"}}, "right": {"to": "C"}}}
    | {name: {"go": {"to": "end"}} for name in "BC"},
    aggregation=[["A"], ["B", "C"]],
)


@pytest.mark.parametrize("pathology", PATHOLOGIES)
def test_no_whole_rewards_are_smaller(pathology, monkeypatch):
    (example,) = find(FORK, pathology=pathology).examples
    grid = sorted(product(map(F, range(-3, 4)), repeat=4), key=size)
    first = next(point for point in grid if pathology in pathologies(with_rewards(FORK, point), {}))
    assert example.settled and tuple(example.values.values()) == first
    for shortcut in ("nearby_answer", "scattered_answer"):
        monkeypatch.setattr(rewards.Question, shortcut, None)
        assert find(FORK, pathology=pathology).examples[0].values == example.values


def test_signs_are_exact_where_floats_cancel():
    points, huge = Points([[1, 1], [1, 0], [0, 1], [0, 0], [-1, -1]]), 10**400
    assert points.where(atom({0: huge + 1, 1: -huge}, ">")) == 0b00011
    assert points.where(atom({0: huge, 1: 1 - huge, CONSTANT: -1}, "==")) == 0b00001


def test_an_exact_fit_becomes_equations():
    """The states A and C share a weight, as do B and D, at discount 1/2."""
    states = {"A": {"left": {"to": "B"}, "right": {"to": "C", "reward": "e"}}, "B": {"go": {"to": "end"}}}
    states |= {"C": {"go": {"to": "D", "reward": "c"}}, "D": {"go": {"to": "end", "reward": "8*e"}}}
    keys = {"aggregation": [["A", "C"], ["B", "D"]], "discount": "1/2"}
    problem, (c, e) = Problem(states, parameters={"c": "real", "e": "real"}, **keys), sympy.symbols("c e")
    assert find(problem, pathology="oscillation").region.condition == sympy.Eq(c, -2 * e) & (e > 0)
    found = find(problem, pathology="multiple-fixed-points")
    assert found.examples[0].values == {"c": 2, "e": -1}


def two_states(bounds):
    """With features 1 and 2, it oscillates exactly when e > 1."""
    states = {"A": {"on": {"to": "B", "reward": -1}, "off": {"to": "end", "reward": "e"}}}
    states["B"] = {"go": {"to": "end", "reward": 2}}
    return Problem(states, features={"A": [1], "B": [2]}, parameters={"e": bounds})


def test_ranges_bound_the_unknowns():
    assert find(two_states("real"), pathology="oscillation").examples[0].values == {"e": 2}
    assert find(two_states("[0, 1]"), pathology="oscillation").verdict == "none"
    narrow = find(two_states("(0, 2)"), pathology="oscillation")
    assert 1 < narrow.examples[0].values["e"] < 2 and "no whole numbers will do" in repr(narrow)


def test_a_tabular_problem_oscillates_only_by_its_unvisited_weights(cli):
    tabular = load("oscillating").replace(aggregation=None, claims=None)
    found = find(tabular, pathology="oscillation")
    assert (found.verdict, found.problem, found.in_the_way) == ("none", None, ("unique",))
    assert "not unique under the policy A: left" in repr(found) and "With --non-unique there" in repr(found)
    assert (
        "oscillation"
        in check(find(tabular, pathology="oscillation", non_unique=True).problem).to_dict()["least_norm"]
    )


def test_the_command_saves_a_problem_that_proves_its_own_claim(cli, tmp_path):
    out = tmp_path / "found.yaml"
    run = cli(
        "find",
        "two-state-cycle",
        "--pathology",
        "oscillation",
        "--td",
        0,
        "--inexact",
        "--out",
        out,
        "--json",
    )
    assert run.code == 0 and Problem.from_dict(run.json["problem"]) == load(out)
    assert [claim["verdict"] for claim in cli("check", out, "--json").json["claims"]] == ["proved"]
    before = out.read_text()
    assert cli("find", out, "--pathology", "suboptimal", "--out", out).code == 2
    none = cli("find", "unvisited", "--pathology", "oscillation", "--out", out, "--json")
    assert (none.code, none.json["problem"], out.read_text()) == (0, None, before)


def test_odd_names_stay_text_and_the_unknowns_are_numbered():
    problem = loads(json.dumps(FORK.to_dict()).replace('"B"', '"<b> 50%"'))
    found = find(problem, pathology="oscillation")
    assert found.to_dict()["region"]["actions"]["r2"] == {"state": "<b> 50%", "action": "go"}
    assert "&lt;b&gt; 50%" in found._repr_html_() and r"50\%" in found.to_latex()


def test_a_result_that_fails_check_is_never_returned(monkeypatch):
    monkeypatch.setattr(synthesis.Synthesis, "whole_answers", lambda *_: iter([[F(0)] * 4]))
    with pytest.raises(GreedifyError, match="failed check"):
        find(FORK, pathology="oscillation")


def test_a_solver_that_gives_up_proves_nothing(monkeypatch):
    monkeypatch.setattr(synthesis, "THOROUGH", 1)
    monkeypatch.setattr(synthesis, "GLANCE", 1)
    found = find(two_states("(0, 2)"), pathology="oscillation")
    assert (found.verdict, found.exit_code) == ("undecided", 3)
    assert find(FORK, pathology="oscillation", timeout=1e-6).verdict == "undecided"


def test_a_generous_time_limit_changes_nothing():
    for problem in (FORK, "unvisited"):
        patient = find(problem, pathology="oscillation", timeout=600)
        assert patient.to_dict() == find(problem, pathology="oscillation").to_dict()


def test_a_region_past_its_limit_leaves_the_example(monkeypatch):
    monkeypatch.setattr(rewards, "MAX_CASES", 0)
    found = find(FORK, pathology="oscillation")
    assert (found.verdict, found.region, found.skipped[0].part) == ("found", None, "region")


def test_too_many_policies_are_refused(cli):
    states = {i: {a: {"to": i + 1 if i < 39 else "end"} for a in "ab"} for i in range(40)}
    found = find(Problem(states), pathology="oscillation")
    assert found.verdict == "undecided" and "deterministic policies" in found.stopped
    with pytest.raises(LimitError, match="past the limit"):
        find(Problem({i: {"go": {"to": "end"}} for i in range(200)}), pathology="oscillation")


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ("two-state-family", {}, "--at p=VALUE --at gamma=VALUE"),
        (with_rewards(two_states("real"), ["e^2", 0, 0]), {}, "not linear"),
        (with_rewards(two_states("(0, 1)"), ["1/e", 0, 0]), {}, "not linear"),
        ("multiple", {"discount": "1/2"}, "its own structure"),
        ("multiple", {"pathology": "oscilation"}, "did you mean 'oscillation'"),
    ],
)
def test_bad_input_names_its_cause(problem, options, message):
    with pytest.raises(InputError, match=message):
        find(problem, **{"pathology": "oscillation"} | options)
