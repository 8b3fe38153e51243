"""Large problems: what is computed, what is skipped, and how long work is stopped."""

import multiprocessing
import random
import signal
import subprocess
import sys
from fractions import Fraction as F

import gymnasium
import numpy as np
import pytest
import sympy

import greedify
from reference import Reference


def looping(size, groups, reward=0):
    chance, names = random.Random(size), [f"s{index}" for index in range(size)]

    def action():
        first, second = chance.sample(names, 2)
        return {"to": {first: "1/2", second: "3/10", "end": "1/5"}, "reward": chance.randint(-5, 5)}

    states = {name: {"a": action(), "b": action()} for name in names}
    states["s0"]["a"]["reward"] = reward
    return greedify.Problem(
        states,
        aggregation=[names[group::groups] for group in range(groups)],
        parameters={"p": [0, 1], "c": "real"},
        policy={name: {"a": "p", "b": "1 - p"} for name in names},
    )


def chain(problem):
    """P and r under the problem's policy, in floats."""
    moves, rewards = np.zeros([len(problem.states)] * 2), np.zeros(len(problem.states))
    for state, (actions, chances) in enumerate(zip(problem.actions, problem.policy)):
        for action, taken in zip(actions, chances):
            rewards[state] += taken * action.reward
            for successor, chance in action.to:
                moves[state, successor] += taken * chance
    return moves, rewards


def skipped(result):
    return {part.part: part.reason for part in result.skipped}


def test_thirty_states_with_loops():
    problem = looping(30, 3)
    result = greedify.check(problem)
    fixed = problem.at(p="2/7")
    moves, rewards = chain(fixed)
    resolvent = np.linalg.inv(np.eye(30) - moves)
    values, visits = resolvent @ rewards, resolvent[0]
    means = [np.average(values[group::3], weights=visits[group::3]) for group in range(3)]
    theta = result.derivation.theta.xreplace({problem.parameters[0]: sympy.Rational(2, 7)})
    assert [*map(float, theta)] == pytest.approx(means, rel=1e-11)
    assert not result.skipped


def test_frozen_lake_with_four_clusters():
    lake = greedify.from_gymnasium(
        gymnasium.make("FrozenLake8x8-v1"), discount=0.99, aggregation=lambda s: (s // 32, s % 8 // 4)
    )
    result = greedify.check(lake)
    assert (result.exit_code, result.representable.count) == (0, 223)
    assert "--at" in skipped(result)["closed forms"]
    reference = Reference(lake)
    assert result.api.fixed_points or result.api.cycles
    for cycle in [*([point] for point in result.api.fixed_points), *result.api.cycles]:
        table = tuple(map(int, cycle[0].policy.values()))
        assert reference.table([F(x.p, x.q) for x in cycle[-1].theta]) == table


def test_taxi_at_one_policy():
    taxi = greedify.from_gymnasium(gymnasium.make("Taxi-v4"), discount=0.9, policy="uniform")
    moves, rewards = chain(taxi)
    values = [*map(float, greedify.derive(taxi).values.values())]
    assert values == pytest.approx(np.linalg.solve(np.eye(500) - 0.9 * moves, rewards))


def test_fifty_weights_skip_the_attractors_alone():
    result = greedify.check(looping(50, 50), at={"p": "1/2"})
    assert [*skipped(result)] == ["attractors"]
    assert "fewer weights" in skipped(result)["attractors"]
    assert (result.exit_code, len(result.derivation.theta)) == (3, 50)


def test_thousands_of_default_parameters_are_refused(cli):
    run = cli("derive", "gymnasium:Taxi-v4")
    assert (run.code, "give a policy" in run.err) == (3, True)


def test_a_time_limit_leaves_a_claim_undecided():
    slow = looping(60, 4, reward="c").replace(claims=[{"pathology": "worst-case"}])
    result = greedify.check(slow, timeout=1)
    assert (result.claims[-1].verdict, result.exit_code) == ("undecided", 3)
    assert "--timeout" in result.claims[-1].reason
    assert "--timeout" in skipped(result)["attractors"]


def pathologies_in_time(name):
    return greedify.check(name, timeout=60).pathologies


def test_a_time_limit_works_in_the_workers_of_a_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(pathologies_in_time, ["worst-case"]) == [["suboptimal", "worst-case"]]


@pytest.mark.parametrize("options", [[], ["--timeout", "100"]])
def test_long_work_shows_progress_and_stops_on_an_interrupt(tmp_path, options):
    looping(60, 4, reward="c").save(tmp_path / "slow.yaml")
    command = [sys.executable, "-m", "greedify", "check", tmp_path / "slow.yaml", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        progress = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert progress.partition(":")[0] in ("greedy cells", "policies evaluated", "pieces of the range of c")
    assert process.returncode in (-signal.SIGINT, 128 + signal.SIGINT)
    assert (out, "Traceback" in err) == ("", False)
