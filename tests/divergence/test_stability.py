"""Systems built from Jordan blocks whose fate is plain, and hidden by a change of basis."""

import random
from collections import Counter

import pytest
from flint import fmpq, fmpq_mat

from greedify_symbolic.spaces import space_of
from greedify_symbolic.stability import fate

HALF = fmpq(1, 2)
FATES = ["converges", "circles", "diverges"]


def turn(a, b):
    """With eigenvalues a ± bi."""
    return [[a, -b], [b, a]]


def doubled(block):
    """The same eigenvalues, in Jordan blocks of size two."""
    size = len(block)
    above = [[*row, *(int(i == j) for j in range(size))] for i, row in enumerate(block)]
    return above + [[0] * size + row for row in block]


def blocks(flows):
    if flows:
        inside, resting, outside = [[[-1]], [[-HALF]], turn(-1, 2)], [[0]], [[[HALF]], turn(fmpq(1, 99), 1)]
        edge = [turn(0, 1), turn(0, 2), [[0, -2], [1, 0]]]
    else:
        inside, resting, outside = [[[0]], [[-HALF]], turn(HALF, HALF)], [[1]], [[[-2]], turn(1, fmpq(1, 99))]
        edge = [[[-1]], turn(0, 1), turn(fmpq(3, 5), fmpq(4, 5)), [[0, -1], [1, 1]]]
    return {
        "converges": [*inside, *map(doubled, inside), resting, resting],
        "circles": edge,
        "diverges": [*outside, *map(doubled, [resting, *edge])],
    }


def hidden(parts, chance):
    size = sum(map(len, parts))
    matrix, corner = fmpq_mat(size, size), 0
    for block in parts:
        for i, row in enumerate(block):
            for j, x in enumerate(row):
                matrix[corner + i, corner + j] = x
        corner += len(block)
    basis = fmpq_mat(size, size)
    while not basis.det():
        basis = fmpq_mat(size, size, [chance.choice([-1, 0, 0, 1, 2]) for _ in range(size**2)])
    return [{j: x for j, x in enumerate(row) if x} for row in (basis * matrix * basis.inv()).tolist()]


@pytest.mark.parametrize("flows", [True, False])
def test_the_worst_block_decides(flows):
    chance, by_fate, seen = random.Random(0), blocks(flows), Counter()
    for _ in range(400):
        kinds = chance.choices(FATES, [4, 3, 1], k=chance.randint(1, 4))
        matrix = hidden([chance.choice(by_fate[kind]) for kind in kinds], chance)
        worst = max(kinds, key=FATES.index)
        assert fate(matrix, space_of({}), flows=flows) == worst
        seen[worst] += 1
    assert min(seen[kind] for kind in FATES) > 40
