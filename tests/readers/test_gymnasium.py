import sys
from fractions import Fraction as F

import gymnasium
import numpy as np
import pytest
from quantecon.markov import DiscreteDP

import greedify
from greedify import InputError, from_gymnasium


class Table(gymnasium.Env):
    def __init__(self, table):
        self.P = table


@pytest.mark.parametrize(
    ("name", "states", "value"), [("CliffWalking-v1", 48, -7.458), ("Taxi-v4", 500, -1.263)]
)
def test_a_terminated_transition_ends(name, states, value):
    problem = from_gymnasium(name, discount=0.9)
    out = greedify.to_arrays(problem, layout="quantecon")
    assert len(problem.states) == states
    assert out.start @ DiscreteDP(out.rewards, out.transitions, 0.9).solve().v == pytest.approx(
        value, abs=5e-4
    )


def test_frozen_lake_has_exact_thirds_and_no_holes():
    lake = from_gymnasium(gymnasium.make("FrozenLake-v1"), action_names=["left", "down", "right", "up"])
    states = lake.to_dict()["states"]
    assert set(map(str, range(16))) - states.keys() == {"5", "7", "11", "12", "15"}
    assert states["0"]["left"] == {"to": {"0": "2/3", "4": "1/3"}}
    assert states["14"]["right"] == {"to": {"14": "1/3", "10": "1/3", "end": "1/3"}, "reward": "1/3"}
    assert "time limit of 100 steps" in lake.notes[0]
    assert len(greedify.load("gymnasium:FrozenLake8x8-v1").states) == 53


def test_taxi_starts_where_its_distribution_says():
    assert [chance for _, chance in from_gymnasium("Taxi-v4").start] == [F(1, 300)] * 300


def test_repeated_successors_and_zero_and_tiny_probabilities():
    outcomes = [
        (0.5, 0, 2, False),
        (0.5 - 1e-9, np.int64(0), -4, False),
        (0.0, 9, 7, False),
        (1e-9, 0, 0, True),
    ]
    ((action,),) = from_gymnasium(Table([[outcomes]])).actions
    tiny = F(1, 10**9)
    assert (action.to, action.ends, action.reward) == (((0, 1 - tiny),), tiny, -1 + 4 * tiny)


def test_an_approximator_may_speak_of_terminal_states():
    def quadrant(state):
        return state // 8, state % 4 // 2

    labels = [2 * row + column for row, column in map(quadrant, range(16))]
    groups = [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]]
    expected = [["0", "1", "4"], ["2", "3", "6"], ["8", "9", "13"], ["10", "14"]]
    for aggregation in (quadrant, labels, np.array(labels), groups, np.array(groups)):
        assert from_gymnasium("FrozenLake-v1", aggregation=aggregation).to_dict()["aggregation"] == expected
    rows = np.array([[1, state / 3] for state in range(16)])
    for features in (rows, rows.astype(np.float32), lambda state: rows[state], dict(enumerate(rows))):
        assert from_gymnasium("FrozenLake-v1", features=features).to_dict()["features"]["8"] == ["1", "8/3"]
    assert from_gymnasium("FrozenLake-v1", policy=np.full(16, 2), action_names="LDRU").policy[-1] == (
        0,
        0,
        1,
        0,
    )
    assert from_gymnasium("FrozenLake-v1", policy=np.full((16, 4), 0.25)).policy[0] == (F(1, 4),) * 4


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ("FrozenLake", "did you mean 'FrozenLake-v1'"),
        ("this:Env-v0", "no environment"),
        ("CartPole-v1", "no table P"),
        (gymnasium.make("Taxi-v4", fickle_passenger=True), "fickle"),
        (
            gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs),
            "leaves out TransformReward",
        ),
        (Table({0: {0: [(0.5, 0, 0, False)]}}), r"P\[0\]\[0\]: the probabilities sum to 0.5"),
        (Table({0: {0: [(1.0, 3, 0, False)]}}), "'3' is not a state"),
        (Table({0: {0: [(1.0, 0, 0)]}}), "an outcome is"),
        (Table({1: {0: [(1.0, 0, 0, True)]}}), "no entry for state 0"),
        (Table(np.ones((2, 2, 2))), "an outcome is"),
        (Table(np.ones((2, 2))), "an outcome is"),
        (42, "not int"),
    ],
)
def test_what_the_table_cannot_tell_is_refused(env, cause):
    with pytest.raises(InputError, match=cause):
        from_gymnasium(env)
    assert "this" not in sys.modules


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(InputError, match=r"pip install .*gymnasium"):
        from_gymnasium("Taxi-v4")
