"""Sparse feature vectors, one a row, against a vector of weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from greedify_core.problem import Sparse
from greedify_numeric.learners.world import kernel
from greedify_numeric.model import Array, to_float


class Features(NamedTuple):
    rows: Array
    """Where each vector's entries begin in the next two arrays."""
    columns: Array
    values: Array | None
    """None where every vector is one-hot, as in an aggregation. numba then compiles a table look-up."""


def features_of(vectors: Sequence[Sparse]) -> Features:
    entries = [entry for vector in vectors for entry in vector]
    one_hot = all(len(vector) == 1 and vector[0][1] == 1 for vector in vectors)
    return Features(
        rows=np.cumsum([0, *map(len, vectors)]).astype(np.uint32),
        columns=np.array([column for column, _ in entries], np.uint32),
        values=None if one_hot else np.array([to_float(value) for _, value in entries], float),
    )


@kernel
def dot(weights: Array, features: Features, row: int) -> float:
    return _dot(weights, features.rows, features.columns, features.values, row)


@kernel
def add(weights: Array, features: Features, row: int, amount: float) -> None:
    """weights += amount · features[row]."""
    _add(weights, features.rows, features.columns, features.values, row, amount)


# numba drops the branch on None only where it tests an argument.
@kernel
def _dot(weights: Array, rows: Array, columns: Array, values: Array | None, row: int) -> float:
    if values is None:
        return weights[columns[np.uint64(row)]]
    total = 0.0
    for entry in range(rows[row], rows[row + 1]):
        total += weights[columns[entry]] * values[entry]
    return total


@kernel
def _add(weights: Array, rows: Array, columns: Array, values: Array | None, row: int, amount: float) -> None:
    if values is None:
        weights[columns[np.uint64(row)]] += amount
    else:
        for entry in range(rows[row], rows[row + 1]):
            weights[columns[entry]] += amount * values[entry]
