import copy
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quantecon.markov import DiscreteDP
from scipy import sparse

import greedify
from greedify import InputError, from_arrays, to_arrays
from greedify_core.formats.floats import exact

# Valid in both layouts, with different meanings.
CUBE = np.array([[[0.5, 0.5], [0.1, 0.9]], [[1.0, 0.0], [0.25, 0.75]]])
TABLE = np.array([[1.0, 2.0], [3.0, 4.0]])


def actions(problem):
    return problem.to_dict()["states"]


def one_row(row):
    transitions = np.eye(len(row), dtype=np.asarray(row).dtype)
    transitions[0] = row
    problem = from_arrays([transitions], np.ones(len(row)), layout="pymdptoolbox", start=0)
    return dict(problem.actions[0][0].to), problem.notes


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (0.3333333333333333, F(1, 3)),
        (0.33333333333333337, F(1, 3)),
        (0.1 + 0.2, F(3, 10)),
        (-22 / 7, F(-22, 7)),
        (1e-9, F(1, 10**9)),
        (1 - 1e-9, 1 - F(1, 10**9)),
        (1e-300, F(1, 10**300)),
        (0.123456789, F(123456789, 10**9)),
        (np.pi, F("3.141592653589793")),
        (np.float32(1 / 3), F(1, 3)),
        (np.float32(0.1), F(1, 10)),
        (np.int64(2**62), F(2**62)),
    ],
)
def test_the_number_that_a_float_stands_for(value, meant):
    assert exact(value) * 4 == meant * 4


@given(st.fractions(-100, 100, max_denominator=10_000))
def test_a_simple_fraction_survives_floating_point(fraction):
    assert exact(float(fraction)) == fraction


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_no_float_moves_by_more_than_rounding(value):
    assert abs(exact(value) - F(value)) <= abs(F(value)) / 2**49 + F(1, 2**1074)
    assert (exact(value) == 0) == (value == 0)


@pytest.mark.parametrize(
    ("row", "meant"),
    [
        ([0.9999, 1 - 0.9999], {0: F(9999, 10**4), 1: F(1, 10**4)}),
        ([1.0, 1e-20], {0: 1 - F(1, 10**20), 1: F(1, 10**20)}),
        ([0.9, 0.1, 1 - 0.9 - 0.1], {0: F(9, 10), 1: F(1, 10)}),
        (np.float32([1 / 3] * 3), dict.fromkeys(range(3), F(1, 3))),
        ([F(1, 7), F(6, 7)], {0: F(1, 7), 1: F(6, 7)}),
        ([False, True], {1: 1}),
    ],
)
def test_rounding_errors_are_undone_silently(row, meant):
    assert one_row(row) == (meant, ())


def test_a_row_cut_to_seven_places_is_rescaled_with_a_note():
    row, (note,) = one_row([0.3333333] * 3)
    assert row == dict.fromkeys(range(3), F(1, 3))
    assert "Rescaled 1 row" in note


def test_the_layout_decides_the_meaning():
    assert actions(from_arrays(CUBE, TABLE, layout="pymdptoolbox"))["0"]["1"] == {"to": "0", "reward": "2"}
    assert actions(from_arrays(CUBE, TABLE, layout="quantecon"))["0"]["1"] == {
        "to": {"0": "1/10", "1": "9/10"},
        "reward": "2",
    }
    with pytest.raises(TypeError, match="layout"):
        from_arrays(CUBE, TABLE)


def as_objects(matrices):
    array = np.empty(len(matrices), dtype=object)
    array[:] = [sparse.csr_matrix(matrix) for matrix in matrices]
    return array


FORMS = [
    np.array,
    np.ndarray.tolist,
    as_objects,
    lambda matrices: [sparse.lil_matrix(matrix) for matrix in matrices],
    lambda matrices: tuple(sparse.coo_array(matrix) for matrix in matrices),
    lambda matrices: [sparse.csr_matrix(matrices[0]), matrices[1]],
]


@pytest.mark.parametrize("form", FORMS)
def test_pymdptoolbox_rewards_in_each_shape(form):
    by_successor = np.array([[[2.0, 4.0], [10.0, 0.0]], [[1.0, np.nan], [0.0, -4.0]]])
    cases = [
        ([5, 6], [5, 5, 6, 6]),
        (TABLE, [1, 2, 3, 4]),
        (sparse.csr_matrix(TABLE), [1, 2, 3, 4]),
        (form(by_successor), [3, 1, 1, -3]),
    ]
    for rewards, expected in cases:
        problem = from_arrays(form(CUBE), rewards, layout="pymdptoolbox")
        assert [action.reward for row in problem.actions for action in row] == expected
        assert problem.actions[1][1].to == ((0, F(1, 4)), (1, F(3, 4)))


def test_an_unavailable_action_may_have_any_row():
    transitions, rewards = CUBE.copy(), TABLE.copy()
    transitions[1, 0], rewards[1, 0] = [np.nan, 7], -np.inf
    dense = from_arrays(transitions, rewards, layout="quantecon")
    assert list(actions(dense)["1"]) == ["1"]
    rows, indices = CUBE[[1, 0, 0], [1, 1, 0]], {"s_indices": [1, 0, 0], "a_indices": [1, 1, 0]}
    for form in (np.array, sparse.csr_matrix, sparse.coo_array):
        assert from_arrays(form(rows), [4, 2, 1], layout="quantecon", **indices) == dense


def test_only_zero_reward_absorbing_states_are_terminal():
    transitions = [[[0, 0.25, 0.25, 0.5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]]
    problem = from_arrays(transitions, [1, 0, 5, 0], layout="pymdptoolbox")
    assert actions(problem) == {
        "0": {"0": {"to": {"2": "1/4", "end": "3/4"}, "reward": "1"}},
        "2": {"0": {"to": "2", "reward": "5"}},
    }
    assert problem.to_dict()["start"] == {"0": "1/2", "2": "1/2"}
    started = from_arrays(
        transitions, [1, 0, 5, 0], layout="pymdptoolbox", start=np.array([2 / 3, 1 / 3, 0, 0])
    )
    assert (actions(started)["1"], started.start) == ({"0": {"to": "end"}}, ((0, F(2, 3)), (1, F(1, 3))))


def test_the_callers_arrays_are_not_changed():
    repeated = sparse.csr_matrix(([0.25, 0.5, 0.25, 0.0, 1.0], [1, 0, 1, 1, 0], [0, 3, 5]), shape=(2, 2))
    before, rewards = copy.deepcopy(repeated), np.ones(2)
    rewards.flags.writeable = False
    assert from_arrays([repeated], rewards, layout="pymdptoolbox").actions[0][0].to == (
        (0, F(1, 2)),
        (1, F(1, 2)),
    )
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(repeated, part), getattr(before, part))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"layout": "quantecom"}, "did you mean 'quantecon'"),
        ({"transitions": CUBE * 0.999}, "state '0', action '0': the probabilities sum to 0.999"),
        ({"transitions": CUBE + np.array([1, -1])}, "is negative"),
        ({"transitions": CUBE * np.nan}, "finite"),
        ({"transitions": CUBE * 1j}, "real numbers"),
        ({"transitions": [[[1, 0], [1]]]}, "differ in length"),
        ({"transitions": np.full((2, 2, 2), None)}, "expected a number"),
        ({"transitions": np.ones((3, 2, 2)) / 2}, r"shape \(S, A, S\)"),
        ({"transitions": None}, r"shape \(S, A, S\)"),
        ({"rewards": [1, 2]}, r"must have \(2, 2\)"),
        ({"rewards": TABLE * np.inf}, "reward: expected a finite number"),
        ({"rewards": TABLE * -np.inf}, "no available action"),
        (
            {"transitions": CUBE[0], "rewards": [1, 2], "s_indices": [0, 0], "a_indices": [1, 1]},
            "listed twice",
        ),
        (
            {"transitions": CUBE[0], "rewards": [1, 2], "s_indices": [0, 2], "a_indices": [0, 0]},
            "last state is 1",
        ),
        ({"transitions": CUBE[0], "rewards": [1, 2], "s_indices": [0, 1]}, "a_indices must hold"),
        ({"state_names": ["a", "a"]}, "named twice"),
        ({"action_names": ["a"]}, "1 names for 2 actions"),
        ({"features": np.ones((3, 1))}, "features: expected an entry for each of 2 states, not 3"),
        ({"gamma": 0.9}, "did you mean 'discount'"),
    ],
)
def test_bad_arrays(changes, cause):
    with pytest.raises(InputError, match=cause):
        from_arrays(**{"transitions": CUBE, "rewards": TABLE, "layout": "quantecon"} | changes)


def exact_optimal_values(problem):
    """Value iteration straight from the problem's fractions."""
    values = np.zeros(len(problem.states))
    rows = [[(float(a.reward), [(s, float(x)) for s, x in a.to]) for a in row] for row in problem.actions]
    for _ in range(120):
        values = [
            max(r + float(problem.discount) * sum(x * values[s] for s, x in to) for r, to in row)
            for row in rows
        ]
    return values


@pytest.mark.parametrize("seed", range(3))
def test_values_agree_with_quantecon(seed):
    rng = np.random.default_rng(seed)
    transitions, rewards = rng.dirichlet(np.full(7, 0.3), size=(7, 3)), rng.normal(size=(7, 3))
    rewards[:, 1:][rng.random((7, 2)) < 0.4] = -np.inf
    expected = DiscreteDP(rewards, transitions, 0.75).solve().v
    problem = from_arrays(transitions, rewards, layout="quantecon", discount=0.75)
    assert exact_optimal_values(problem) == pytest.approx(expected, abs=1e-11)
    for is_sparse in (False, True):
        out = to_arrays(problem, layout="quantecon", sparse=is_sparse)
        solved = DiscreteDP(out.rewards, out.transitions, out.discount, out.s_indices, out.a_indices).solve()
        assert solved.v == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_exported_arrays_read_back(is_sparse):
    problem = greedify.load("oscillating")
    out = to_arrays(problem, layout="quantecon", sparse=is_sparse)
    assert out.state_names == (*problem.states, "end")
    back = from_arrays(**vars(out), layout="quantecon")
    assert (back.actions, back.start, back.features) == (problem.actions, problem.start, problem.features)


def test_pymdptoolbox_gets_a_copy_in_place_of_a_missing_action():
    problem = greedify.loads("states: {a: {x: {to: b, reward: 2}}, b: {y: {to: a}, x: {to: b, reward: 1}}}")
    out = to_arrays(problem, layout="pymdptoolbox")
    assert out.transitions.tolist() == [[[0, 1], [0, 1]], [[0, 1], [1, 0]]]
    assert out.rewards.tolist() == [[2, 2], [1, 0]]
    matrices = to_arrays(problem, layout="pymdptoolbox", sparse=True).transitions
    assert [matrix.toarray().tolist() for matrix in matrices] == out.transitions.tolist()


def test_arrays_need_the_parameters_fixed():
    problem = greedify.loads("{states: {a: {x: {to: a, reward: c}}}, parameters: {c: real}}")
    with pytest.raises(InputError, match="--at c=VALUE"):
        to_arrays(problem, layout="quantecon")
    assert to_arrays(problem, layout="quantecon", at={"c": "1/4"}).rewards.tolist() == [[0.25]]


def test_action_features_attach_as_an_array():
    rewards = np.array([[1.0, -np.inf], [3.0, 4.0]])
    features = np.array([[[1, 0.1], [9, 9]], [[1 / 3, 0], [2, 5]]])
    problem = from_arrays(CUBE, rewards, layout="quantecon", discount=0.5, action_features=features)
    typed = {0: {0: [1, "1/10"]}, 1: {0: ["1/3", 0], 1: [2, 5]}}
    assert problem == problem.replace(action_features=typed)
    with pytest.raises(InputError, match="action_features: expected a row for each of 2 actions, not 1"):
        from_arrays(CUBE, rewards, layout="quantecon", action_features=features[:, :1])
