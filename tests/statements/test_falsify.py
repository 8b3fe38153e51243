import logging

import numpy as np
import pytest
import sympy
from distributed import LocalCluster
from hypothesis import assume
from hypothesis import strategies as st

from greedify import InputError, falsify, load, statement, strategies

OWN = '''
import time, zlib
import greedify
from greedify import strategies
from hypothesis import strategies as st

print("loading")

def small(problem):
    """At most <b>two</b> states."""
    return len(problem.states) <= 2

@greedify.statement(strategies.problems(max_actions=1), hypotheses={"small": small}, kinds=repr)
def few_weights(problem):
    print("testing")
    assert problem.weight_count <= 3, "too many"

@greedify.statement(st.binary(min_size=8, max_size=8).map(zlib.crc32), kinds=lambda n: str(n % 7))
def rare(n):
    return n % 1000 != 399

@greedify.statement(st.integers())
def broken(n):
    return 1 / 0

@greedify.statement(st.integers())
def stuck(n):
    time.sleep(1000)
'''


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path


def test_a_users_statement_passes_and_fails_without_its_hypothesis(own, cli):
    run = cli("falsify", "own.py:few_weights", "--examples", 50, "--json", "--out", "c.yaml")
    assert (run.code, run.json["verdict"], run.json["counterexample"]) == (0, "not falsified", None)
    assert run.json["hypotheses"]["small"] == run.json["non_vacuous"] == sum(run.json["kinds"].values()) < 50
    assert not (own / "c.yaml").exists()
    run = cli("falsify", "own.py:few_weights", "--drop", "small", "--out", "c.yaml")
    assert run.code == 1 and "failure: too many" in run.out and "own function alone" in run.out
    assert len(load("c.yaml").states) == 4


def test_a_counterexample_without_a_problem_is_still_printed(own, cli):
    run = cli("falsify", "own.py:rare", "--examples", 5000, "--out", "c.yaml", "--json")
    assert run.code == 1 and "cannot write" in run.err
    assert int(run.json["counterexample"]["settings"]["case"]) % 1000 == 399


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["propositon-1"], "did you mean 'proposition-1'"),
        (["theorem-2", "--drop", "centered-features"], "did you mean 'centred-features'"),
        (["own.py"], "add :NAME"),
        (["own.py:rar"], "did you mean 'rare'"),
        (["own.py:small"], "decorator"),
        (["missing.py:x"], "cannot read missing.py"),
        (["own.py:broken"], "own.py, line 24: ZeroDivisionError"),
        (["own.py:rare", "--out", "own.py"], "it is an input"),
        (["lemma-1", "--timeout", "0"], "timeout"),
    ],
)
def test_bad_input(arguments, message, own, cli):
    run = cli("falsify", *arguments)
    assert run.code == 2 and message in run.err


def test_a_file_that_does_not_run(own):
    (own / "bad.py").write_text("x = 1\nimport nothing_of_the_kind\n")
    with pytest.raises(InputError, match=r"bad\.py, line 2: ModuleNotFoundError"):
        falsify("bad.py:x")


@pytest.mark.parametrize(
    "empty",
    [
        statement(st.integers(), hypotheses={"never": lambda n: False})(lambda n: False),
        statement(st.integers(), non_trivial=lambda n: n % 50 == 0)(lambda n: True),
        statement(st.integers())(lambda n: assume(False)),
        statement(st.integers().filter(lambda n: n != n))(lambda n: False),
        statement(st.integers().map(lambda n: n % 3))(lambda n: True),
    ],
)
def test_a_search_that_tested_little_is_not_a_pass(empty):
    result = falsify(empty, examples=100)
    assert (result.verdict, result.exit_code) == ("undecided", 3)


@pytest.mark.parametrize(
    "conclusion", [lambda n: [False], lambda n: (False for _ in "x"), lambda n: float("nan"), lambda n: "no"]
)
def test_an_answer_that_is_true_by_accident_is_refused(conclusion):
    with pytest.raises(InputError, match="must return True, False or None"):
        falsify(statement(st.integers())(conclusion))


@pytest.mark.parametrize(
    "conclusion",
    [lambda n: np.int64(n) < 7, lambda n: sympy.Integer(n) < 7, lambda n: n < 7 or pytest.fail("large")],
)
def test_other_libraries_ways_to_fail(conclusion):
    assert falsify(statement(st.integers(0, 99))(conclusion)).counterexample.settings == {"case": "7"}


def test_cases_that_are_not_a_strategy_are_refused():
    for cases in (strategies.problems, [1, 2]):
        with pytest.raises(InputError, match="cases is a strategy"):
            statement(cases)
    with pytest.raises(InputError, match="composite"):
        falsify(statement(st.data())(lambda data: True))


def test_a_plain_object_is_told_apart_and_shown_by_its_attributes():
    class Box:
        def __init__(self, content):
            self.content = content

    boxes = st.builds(Box, st.frozensets(st.integers(0, 99)))
    found = falsify(statement(boxes)(lambda box: len(box.content) < 2)).counterexample
    assert found.settings == {"content": ["0", "1"]}


def test_a_failure_that_is_not_confirmed_does_not_end_the_search():
    claim = statement(st.integers(0, 100), confirm=lambda n: n >= 50)(lambda n: False)
    assert falsify(claim).counterexample.settings == {"case": "50"}


def test_the_problem_is_found_within_a_case():
    claim = statement(st.tuples(st.fractions(0, 1), strategies.problems()))(lambda case: False)
    found = falsify(claim).counterexample
    assert found.problem.states == ("A",) and found.settings == {"case[0]": "0"}


def test_a_statement_that_changes_its_mind_is_refused():
    answers = iter([False])
    with pytest.raises(InputError, match="two answers"):
        falsify(statement(st.integers())(lambda n: next(answers, True)))


def test_an_interrupt_keeps_what_was_found():
    calls = iter([True, False])

    def conclusion(n):
        if (answer := next(calls, None)) is None:
            raise KeyboardInterrupt
        return answer

    result = falsify(statement(st.integers())(conclusion))
    assert result.examples == 2 and not result.counterexample.shrunk


def test_the_time_limit_holds_between_cases_and_within_one(own, cli):
    run = cli("falsify", "lemma-2", "--examples", 10**9, "--timeout", 0.3, "--json")
    assert run.code == 3 and "--timeout" in run.json["reason"]
    assert falsify("own.py:stuck", timeout=0.1).verdict == "undecided"


def test_the_seed_alone_decides_the_outcome(own):
    address = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    quiet = {
        "silence_logs": logging.CRITICAL,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    claim = statement(strategies.problems(max_actions=1), kinds=lambda p: str(len(p.to_yaml())))(
        lambda p: True
    )
    with LocalCluster(n_workers=1, threads_per_worker=2, **address, **quiet) as cluster:
        for given, examples in (("own.py:rare", 5000), (claim, 120)):
            alone = falsify(given, examples=examples, seed=2).to_dict()
            assert alone["examples"] > 100
            for way in ({"jobs": 2}, {"scheduler": cluster.scheduler_address}):
                assert falsify(given, examples=examples, seed=2, **way).to_dict() == alone
            assert falsify(given, examples=examples, seed=3).kinds != alone["kinds"]
