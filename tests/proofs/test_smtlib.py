"""cvc5 gives a second opinion on exported claims."""

import random
from collections import Counter

import cvc5
import pytest

import greedify
from claimed_problems import about_parameters, draw
from greedify_core.errors import LimitError
from greedify_properties.prover import Prover

ANSWERS = {"proved": "unsat", "refuted": "sat"}
SQUARE = {"x": "[0, 1]", "y": "[0, 1]"}


def ask_cvc5(text):
    answers = []
    for script in text.split("\n(reset)\n"):
        solver = cvc5.Solver(cvc5.TermManager())
        solver.setOption("strict-parsing", "true")
        solver.setOption("tlimit-per", "20000")
        parser = cvc5.InputParser(solver)
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "claim")
        while not (command := parser.nextCommand()).isNull():
            answers += command.invoke(solver, parser.getSymbolManager()).split()
    return answers


@pytest.mark.parametrize(
    "name", ["multiple", "oscillating", "short-corridor", "two-state-family", "tsitsiklis-van-roy"]
)
def test_published_claims(name):
    assert ask_cvc5(greedify.to_smtlib(name)) == ["unsat"] * len(greedify.load(name).claims)


@pytest.mark.parametrize(
    ("ranges", "condition", "answer"),
    [
        (SQUARE, "(3*x - y - 1)^2 >= 0", "unsat"),
        (SQUARE, "(3*x - y - 1)^2 > 0", "sat"),
        (SQUARE, "(x - 1/3)^2 + (y - 1/7)^2 >= 1e-18", "sat"),
        (SQUARE, "x/x == 1", "sat"),
        (SQUARE, "0/x == 0", "sat"),
        (SQUARE, "x == 0 or 1/x >= 1", "sat"),
        ({"x": "(0, 1]"}, "x^-2 >= 1 and not (x^0 != 1)", "unsat"),
        ({"x": "[-1/2, 1)"}, "-x <= 1/2 and x != 1", "unsat"),
    ],
)
def test_boundaries_and_poles_count(ranges, condition, answer):
    assert ask_cvc5(greedify.to_smtlib(about_parameters(ranges, condition))) == [answer]


@pytest.mark.parametrize(("parameters", "count"), [(0, 12), (1, 12), (2, 5)])
def test_cvc5_agrees_on_generated_problems(parameters, count):
    seen = Counter()
    for seed in range(100, 100 + count):
        problem, options = draw(random.Random(seed), parameters, most_states=2)
        expected = [ANSWERS[claim.verdict] for claim in greedify.check(problem, **options).claims]
        assert ask_cvc5(greedify.to_smtlib(problem, **options)) == expected, seed
        seen.update(expected)
    assert min(seen["sat"], seen["unsat"]) >= 4


def test_the_solver_notices_a_missing_piece_or_policy(monkeypatch):
    cases = Prover.cases

    def all_but_the_last(*arguments):
        yield from [*cases(*arguments)][:-1]
        raise LimitError("there are too many cases")

    with monkeypatch.context() as patch:
        patch.setattr(Prover, "cases", all_but_the_last)
        text = greedify.to_smtlib("multiple", 1)
    assert (ask_cvc5(text), "; sat: no verdict, since there are too many cases" in text) == (["sat"], True)
    monkeypatch.setattr("greedify_properties.prover.smtlib.representable", lambda *_: [(0,) * 5])
    assert ask_cvc5(greedify.to_smtlib("multiple", 3)) == ["sat"]


def test_names_stay_text():
    state, action = "a|b\\ ;)", "x) (assert false"
    problem = greedify.Problem(
        {state: {action: {"to": "end", "reward": "ρ"}, '"\u2028': {"to": "end", "reward": "abs + true"}}},
        name="\n(assert false)",
        parameters=dict.fromkeys(["ρ", "abs", "true"], "[0, 1]"),
        policy={state: action},
        claims=[
            {"greedy": {"state": state, "action": action}},
            {"greedy": {"state": state, "action": action, "exactly_when": "ρ >= abs + true"}},
        ],
    )
    text = greedify.to_smtlib(problem)
    assert text.isascii()
    assert ask_cvc5(text) == ["sat", "unsat"]


def test_the_command(tmp_path, cli):
    out = tmp_path / "claim.smt2"
    assert cli("smtlib", "multiple", "--claim", 1, "--td", 0, "--out", out).code == 0
    assert ask_cvc5(out.read_text()) == ["sat"]
    assert ask_cvc5(cli("smtlib", "multiple", "--claim", 2, "--at", "rho=1/4").out) == ["unsat"]
    assert cli("smtlib", "multiple", "--json").json["text"] == greedify.to_smtlib("multiple")
    for arguments, message in ((["multiple", "--claim", 5], "from 1 to 4"), (["unvisited"], "no claims")):
        run = cli("smtlib", *arguments)
        assert (run.code, message in run.err) == (2, True)
