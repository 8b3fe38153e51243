import numpy as np
import pytest
from pytest import approx

from greedify import InputError
from greedify_numeric.batch import evaluate_batch


@pytest.mark.parametrize(("size", "discount", "shared"), [(1, 1, True), (6, 1, False), (40, 0.9, True)])
def test_a_batch_agrees_with_lapack(size, discount, shared):
    rng, count = np.random.default_rng(size), 100
    moves = rng.dirichlet(np.ones(size + 1), (count, size))[..., :size]
    rewards, start = rng.normal(size=(count, size)), rng.dirichlet(np.ones(size))
    features = rng.normal(size=(size, 3) if shared else (count, size, 3))
    before = moves.copy()
    batch = evaluate_batch(moves, rewards, start, features, discount)
    inverse = np.linalg.inv(np.eye(size) - discount * moves)
    values, visits = (inverse @ rewards[..., None])[..., 0], start @ inverse
    root = np.sqrt(visits)[..., None]
    assert batch.values == approx(values) and batch.expected_return == approx(values @ start)
    assert batch.weighting == approx(visits / visits.sum(axis=1, keepdims=True))
    assert batch.theta == approx((np.linalg.pinv(root * features) @ (root * values[..., None]))[..., 0])
    assert (batch.unique == (size >= 3)).all() and (moves == before).all()


def test_each_problem_reports_its_own_trouble():
    fine, unvisited, endless = [[0, 1], [0, 0]], [[0, 0], [0, 0]], [[0.7, 0.3], [0.9, 0.1]]
    batch = evaluate_batch([fine, unvisited, endless, [[0, 1], [0, 1 - 1e-11]]], [1, 2], [1, 0], np.eye(2))
    assert batch.theta[:2].tolist() == [[3, 2], [1, 0]] and np.isnan(batch.theta[2]).all()
    assert batch.proper.tolist() == [True, True, False, True]
    assert batch.unique.tolist() == [True, False, False, True]
    assert batch.ill_conditioned.tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"moves": [[[2]]]}, "at most 1"),
        ({"moves": [[[np.nan]]]}, "at most 1"),
        ({"moves": [[0]]}, "shape"),
        ({"rewards": [1, 2]}, "rewards"),
        ({"start": [0.5]}, "sum to 1"),
        ({"discount": 2}, "discount"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        evaluate_batch(**{"moves": [[[0]]], "rewards": [1], "start": [1], "features": [[1]]} | change)
