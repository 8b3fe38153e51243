"""`check --certificate` and then `verify`, on honest certificates."""

import ast
import json
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import greedify
from claimed_problems import about_parameters, draw
from greedify_core import gallery
from greedify_core.method import Method
from greedify_properties import checker
from judging import certified, judge

SAVED = Path(__file__).parent / "saved"
NAMES = sorted(path.stem for path in Path(gallery.__file__).parent.glob("*.yaml"))


@pytest.mark.parametrize("name", NAMES)
def test_every_gallery_problem_verifies(name):
    checked, proof = certified(name)
    verified = greedify.verify(name, proof)
    assert (verified.verdict, verified.exit_code) == ("proved", 0)
    assert [part.verdict for part in verified.claims] == ["proved"] * len(checked.claims)
    assert verified.findings[0].verdict == "proved"


@pytest.mark.parametrize(("parameters", "count", "most_states"), [(0, 40, 4), (1, 20, 3), (2, 6, 2)])
def test_generated_problems_verify_and_what_is_stated_is_true(parameters, count, most_states):
    seen = Counter()
    for seed in range(count):
        problem, options = draw(random.Random(seed), parameters, most_states)
        checked, proof = certified(problem, **options)
        verified = greedify.verify(problem, proof, **options)
        assert [part.verdict for part in verified.claims] == [claim.verdict for claim in checked.claims]
        assert verified.exit_code == checked.exit_code
        seen += judge(problem, verified, Method().changed(**options))
        if checked.api:
            (piece,) = verified.findings[2].pieces
            assert piece["result"]["pathologies"] == checked.pathologies
        text = json.dumps(proof["findings"])
        seen.update(kind for kind in ('"theta": "improper"', '"for": "share"') if kind in text)
        seen.update(f"{name} {value}" for name, value in options.items() if value)
    assert min(seen[kind] for kind in ("closed forms", "attractors", "proved", "refuted")) >= 5
    assert seen["greedy"] >= 5
    if parameters < 2:
        kinds = [
            "greedy",
            '"theta": "improper"',
            '"for": "share"',
            "critic q",
            "td 0",
            "td 1/2",
            "epsilon 1/5",
        ]
        assert all(seen[kind] for kind in kinds), seen


def test_no_fit_least_norm_and_a_continuum_of_fixed_points():
    """A leads to B, which has features (2, 2) against A's (1, 1). At γ = 1/2, TD(0) asks for 0·θ = 1."""
    problem = greedify.Problem(
        {"A": {"go": {"to": "B", "reward": "r"}}, "B": {"go": {"to": "end"}}},
        parameters={"r": "real"},
        discount="1/2",
        features={"A": [1, 1], "B": [2, 2]},
        weighting={"A": 1},
    )
    verified = greedify.verify(problem, certified(problem, td=0)[1])
    forms, _, attractors = ([piece["result"] for piece in part.pieces] for part in verified.findings)
    assert [result["theta"] for result in forms] == ["no-fit", ["0", "0"], "no-fit"]
    assert [[x["unique"] for x in result["avi"]["fixed_points"]] for result in attractors] == [
        [],
        [False],
        [],
    ]
    assert verified.exit_code == 0


def test_a_feature_that_vanishes_at_an_irrational_point():
    """Staying costs nothing, so AVI leaves θ alone. Where the feature is 0, least norm allows only θ = 0."""
    states = {"s": {"stay": {"to": "s"}, "leave": {"to": "end", "reward": -2}}}
    problem = greedify.Problem(states, parameters={"p": "(0, 1)"}, features={"s": ["2*p^2 - 1"]})
    pieces = greedify.verify(problem, certified(problem)[1]).findings[2].pieces
    assert [piece["result"]["avi"]["fixed_points"][0]["unique"] for piece in pieces] == [False, True, False]


TWO_STEPS = {state: {"go": {"to": to}} for state, to in zip("abcd", ["c", "d", "end", "end"])}


@pytest.mark.parametrize(
    ("algorithm", "c", "d", "diverging"),
    [
        # With a and b as unit vectors, fitted iteration has the rows c and d, and TD those less I.
        ("fitted-value-iteration", [0, "k"], ["-k", 0], "k^2 > 1"),
        ("fitted-value-iteration", [-1, "k"], [0, -1], "k != 0"),
        ("fitted-value-iteration", ["k", 1], [0, "k"], "k^2 >= 1"),
        ("expected-td", ["1 + k", 1], [-1, "1 + k"], "k > 0"),
        ("expected-td", [1, "k"], [-1, 1], "k <= 0"),
    ],
)
def test_divergence_at_the_boundary(algorithm, c, d, diverging):
    problem = greedify.Problem(
        TWO_STEPS,
        parameters={"k": "real"},
        features={"a": [1, 0], "b": [0, 1], "c": c, "d": d},
        weighting={"a": 1, "b": 1},
        claims=[{"diverges": algorithm, "exactly_when": diverging}, {"diverges": algorithm}],
    )
    verified = greedify.verify(problem, certified(problem)[1])
    assert [part.verdict for part in verified.claims] == ["proved", "refuted"]


def test_a_certificate_cannot_choose_what_a_claim_means():
    """The claim is true only with TD(0), which gives A and B the weight 1, and only for r = 1."""
    problem = greedify.Problem(
        {"A": {"go": {"to": "B", "reward": "r"}}, "B": {"go": {"to": "end"}}},
        parameters={"r": [0, 1]},
        aggregation=[["A", "B"]],
        claims=[{"theta": [1]}],
    )
    options = {"td": 0, "at": {"r": 1}}
    _, proof = certified(problem, **options)
    assert greedify.verify(problem, proof, **options).exit_code == 0
    for given, missing in (({"td": 0}, "--at r=1"), ({"at": {"r": 1}}, "--td 0"), ({}, "--td 0 --at r=1")):
        verified = greedify.verify(problem, proof, **given)
        assert (verified.exit_code, verified.claims[0].verdict) == (3, "undecided")
        assert missing in verified.claims[0].detail
    for other in ({"td": "1/2"}, {"at": {"r": 0}}, {"critic": "q"}, {"epsilon": "1/2"}):
        assert greedify.verify(problem, proof, **other).verdict == "rejected"


def test_a_step_that_only_z3_settled_is_never_a_success(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("greedify_symbolic.feasibility.search.Search.run", lambda *_: None)
    problem, proof = tmp_path / "problem.yaml", tmp_path / "proof.json"
    about_parameters({"x": "real", "y": "real"}, "x^2 - x*y + y^2 >= 0").save(problem)
    checked, verified = cli("check", problem, "--certificate", proof), cli("verify", problem, proof)
    assert (checked.code, verified.code) == (0, 3)
    assert "only z3 settled" in checked.out
    assert "only z3 settled" in verified.out


def test_many_parameters_get_the_generic_closed_forms():
    names = [f"s{i}" for i in range(5)]
    states = {
        s: {"on": {"to": t, "reward": 1}, "off": {"to": "end"}} for s, t in zip(names, [*names[1:], "end"])
    }
    problem = greedify.Problem(states)
    verified = greedify.verify(problem, certified(problem)[1])
    assert (verified.exit_code, verified.findings[0].detail) == (0, "only where stated")
    (piece,) = verified.findings[0].pieces
    last = [*problem.ranges][-1]
    assert piece["result"]["values"]["s4"] in (last, f"-{last} + 1")
    assert f"{last} != 0" in piece["where"]


def test_a_saved_certificate_of_version_1_still_verifies():
    verified = greedify.verify(SAVED / "problem.yaml", SAVED / "version-1.json")
    assert [part.verdict for part in verified.findings] == ["proved"] * 3
    assert [part.verdict for part in verified.claims] == ["proved"] * 5 + ["refuted"] * 2


def test_the_checker_imports_only_the_core_and_the_standard_library():
    """import-linter's contract lists what is barred. This lists what is allowed."""
    imported = {
        node.module if isinstance(node, ast.ImportFrom) else alias.name
        for path in Path(checker.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    others = {name.split(".")[0] for name in imported if not name.startswith(checker.__name__)}
    assert others - sys.stdlib_module_names == {"greedify_core"}


def test_verify_needs_none_of_the_mathematical_libraries():
    barred = ["flint", "sympy", "z3", "numpy", "scipy", "mpmath", "greedify_symbolic", "greedify_numeric"]
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({barred})); from greedify.cli import main; main()"
    )
    arguments = ["verify", SAVED / "problem.yaml", SAVED / "version-1.json"]
    run = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "")
    assert "the certificate shows that a claim is false" in run.stdout


def test_the_commands(tmp_path, cli):
    proof = tmp_path / "proof.json"
    assert cli("check", "multiple", "--certificate", proof).code == 0
    assert "at 1/4: A left or right" in cli("verify", "multiple", proof).out
    assert cli("verify", "multiple", proof, "--json", "--timeout", "60").json["verdict"] == "proved"
    other = cli("verify", "worst-case", proof, "--json")
    assert (other.code, other.json["verdict"]) == (1, "rejected")
    assert cli("verify", "multiple", tmp_path / "absent.json").code == 2
    assert cli("check", "multiple", "--certificate", tmp_path).code == 2
