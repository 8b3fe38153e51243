"""The command and the function: outcomes, output, bad input and the sharing of work."""

import csv
import os
import runpy
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import greedify
from greedify import Problem
from greedify_core import progress
from greedify_numeric.learners import training

QUICK = ("--runs", 3, "--episodes", 50)


def arrays(problem="oscillating", algorithm="ac-td", **options):
    runs = greedify.learn(problem, algorithm, **{"runs": 5, "episodes": 300, "predict": False} | options).runs
    return {name: array.tolist() for name, array in vars(runs).items()}


def test_a_run_depends_only_on_the_seed_and_its_number():
    few, many = arrays(seed=1), arrays(seed=1, runs=70, jobs=2)
    assert few["weights"] == many["weights"][:5] != arrays(seed=2)["weights"]
    assert len({tuple(weights) for weights in many["weights"]}) == 70


@pytest.mark.parametrize("algorithm", ["sarsa", "ac-mc", "dqn"])
def test_results_do_not_depend_on_workers_or_turns(algorithm, monkeypatch):
    alone = arrays("multiple-dqn", algorithm, jobs=1)
    monkeypatch.setattr(training, "WORK_PER_TURN", 4_000)
    assert arrays("multiple-dqn", algorithm, jobs=3) == alone


def test_a_cluster_that_loses_a_worker_gives_the_same_results(monkeypatch, cluster):
    alone = arrays(jobs=1)
    monkeypatch.setattr(training, "WORK_PER_TURN", 3_000)
    victims = [next(iter(cluster.workers.values())).pid]
    with progress.listening(lambda *_: victims and os.kill(victims.pop(), 9)):
        assert arrays(scheduler=cluster.scheduler_address) == alone
    assert not victims


def test_a_second_process_does_not_compile():
    greedify.learn("multiple", runs=1, episodes=1, predict=False)
    script = (
        "import greedify\n"
        "from numba.core import event\n"
        "with event.install_recorder('numba:compile') as compiles:\n"
        "    greedify.learn('worst-case', runs=1, episodes=1, predict=False)\n"
        "print(len(compiles.buffer))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "0\n"


def test_memory_does_not_grow_with_the_episodes():
    def peak(episodes):
        tracemalloc.start()
        greedify.learn("multiple", runs=2, episodes=episodes, predict=False, jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1_000)
    assert peak(1_000_000) < peak(1_000) + 50_000


def test_progress_counts_up_to_every_episode():
    heard = []
    with progress.listening(lambda _, done, total: heard.append((done, total))):
        arrays(jobs=1)
    assert heard == [(done, 1500) for done in range(300, 1501, 300)]


def test_curves_hold_each_windows_mean_discounted_return():
    problem = Problem({"s": {"stay": {"to": "s", "reward": 1}}}, discount=0.5)
    result = greedify.learn(problem, runs=2, episodes=10, points=3, max_steps=3)
    assert result.runs.checkpoints.tolist() == [3, 6, 10]
    assert result.runs.returns.tolist() == [[1.75] * 3] * 2
    assert (result.runs.steps.tolist(), result.runs.cut.tolist()) == ([30, 30], [10, 10])
    assert result.final_returns == [2, 2]


def test_divergence_is_an_outcome(cli, tmp_path):
    # Each update multiplies the error by 1 − 0.05 · 10² = −4.
    path = tmp_path / "steep.yaml"
    Problem({"s": {"go": {"to": "end", "reward": 1}}}, features={"s": [10]}).save(path)
    run = cli("learn", path, *QUICK, "--json", "--plot", tmp_path / "p.png", "--csv", tmp_path / "c.csv")
    assert run.code == 0 and run.json["outcomes"] == ["diverged"] * 3
    assert run.json["final_returns"] == run.json["final_policies"] == [None] * 3
    assert "diverged in 3 runs" in cli("learn", path, "--runs", 3, "--points", 1).out


@pytest.mark.parametrize(("reward", "feature", "step"), [(1e20, 1, 0.5), (1, 1e-3, 5e5)])
def test_weights_that_must_be_large_have_not_diverged(reward, feature, step):
    problem = Problem({"s": {"go": {"to": "end", "reward": reward}}}, features={"s": [feature]})
    result = greedify.learn(problem, step=step, runs=1, episodes=100)
    assert not result.runs.diverged.any() and result.runs.weights[0] == pytest.approx(reward / feature)


def test_an_improper_last_policy_has_no_return(cli):
    data = cli("learn", "short-corridor", *QUICK, "--max-steps", 5, "--json").json
    assert data["final_returns"] == [None] * 3 and not any(data["diverged"]) and min(data["episodes_cut"]) > 0


def test_json_holds_exact_predictions_as_text(cli):
    data = cli("learn", "oscillating", "--algorithm", "ac-td", "--runs", 2, "--timeout", 300, "--json").json
    policy = {"A": {"left": "sqrt(2)/2", "right": "1 - sqrt(2)/2"}}
    policies = [{"policy": policy, "return": "2 - sqrt(2)"}]
    expected = {"kind": "mixed policy", "policies": policies, "ties": [], "share": 1}
    assert data["prediction"]["attractors"] == [expected]
    assert data["final_returns"] == pytest.approx([2 * run["A"]["right"] for run in data["final_policies"]])


def test_a_fixed_point_that_rests_on_a_tie_says_so():
    # Both actions lead to one shared weight at no cost, so their values are equal under every policy.
    result = greedify.learn("chattering", "sarsa", runs=2, episodes=100, timeout=300)
    assert [attractor["ties"] for attractor in result.to_dict()["prediction"]["attractors"]] == [["start"]]
    assert "actions tie in start" in repr(result)


def test_the_table_names_the_state_in_which_attractors_differ():
    states = {
        f"hall{n}": {"on": {"to": f"hall{n + 1}"}, "quit": {"to": "end", "reward": -9}} for n in range(5)
    }
    states["hall4"]["on"]["to"] = "A"
    problem = greedify.load("multiple")
    problem = problem.replace(states=states | problem.to_dict()["states"], start="hall0", claims=None)
    text = " ".join(repr(greedify.learn(problem, "ac-mc", runs=1, episodes=1, timeout=300)).split())
    assert "A: left" in text and "A: right" in text


def test_names_stay_text_in_every_output(cli, tmp_path):
    arms = {"$\\x{": {"to": "end", "reward": 1}, '_a,"b"': {"to": "end"}}
    Problem({"[red]50%": arms}, name="$<b>^").save(path := tmp_path / "odd.json")
    run = cli("learn", path, *QUICK, "--csv", tmp_path / "c.csv", "--plot", tmp_path / "p.svg")
    assert run.code == 0 and "[red]50%: $\\x{" in run.out
    header, *rows = csv.reader((tmp_path / "c.csv").read_text().splitlines())
    assert header == ["run", "episode", "return", "estimate([red]50%, $\\x{)", 'estimate([red]50%, _a,"b")']
    assert np.array(rows, float).shape == (150, 5)
    assert "50\\%" in cli("learn", path, *QUICK, "--latex").out


def test_a_parameter_outside_the_policy_asks_for_at(cli, tmp_path):
    path = tmp_path / "free.yaml"
    Problem({"s": {"go": {"to": "end", "reward": "r"}}}, parameters={"r": "real"}).save(path)
    run = cli("learn", path)
    assert run.code == 2 and "--at r=VALUE" in run.err
    assert cli("learn", path, *QUICK, "--at", "r=3/2", "--json").json["final_returns"] == [1.5] * 3


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--algorithm qlearning", 2, "did you mean 'q-learning'"),
        ("--algorithm dqn", 2, "'inputs'"),
        ("--algorithm ac-mc --epsilon 0.1", 2, "ac-mc has no epsilon"),
        ("--algorithm dqn --replay 8", 2, "at least one batch"),
        ("--hidden 4", 2, "a setting of dqn"),
        ("--epsilon 2", 2, "between 0 and 1"),
        ("--step 0", 2, "step must be a number above 0"),
        ("--step nan", 2, "step must be a number"),
        ("--runs 0", 2, "runs must be a whole number above 0"),
        ("--watch a", 2, "did you mean 'A'"),
        ("--plot curves.txt", 2, ".png"),
        ("--csv no/such/folder.csv", 2, "no folder"),
        ("--max-steps 10000000000", 3, "lower --max-steps"),
        ("--runs 100000 --points 20000", 3, "lower --runs or --points"),
        ("--episodes 1000000000000 --timeout 0.01 --jobs 1", 3, "raise --timeout"),
    ],
)
def test_refusals_name_the_cause(cli, arguments, code, message):
    run = cli("learn", "multiple", *arguments.split())
    assert (run.code, run.out) == (code, "") and message in run.err


def test_the_figures_script_runs(tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[2] / "docs" / "young_sutton_figures.py"
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path), "--shorten", "20000", "--jobs", "1"])
    runpy.run_path(str(script), run_name="__main__")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["young-sutton-2.png", "young-sutton-4.png"]
    assert capsys.readouterr().out.count("\n| ") == 3 + 5 + 6 + 3
