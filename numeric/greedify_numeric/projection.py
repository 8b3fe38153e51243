"""Weighted least squares, and the projected equations of TD, for weights of any sizes.

A nearly greedy policy gives some rows a weight of 1e-80, and they still decide the directions that the
heavy rows leave open. So the rank comes from the features alone, and each equation is written on the
scale of the heaviest row that it involves. Arrays may have leading batch axes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from greedify_numeric.model import Array

_NEGLIGIBLE = 1e-12
_SOLVED = 1e-8
ILL_CONDITIONED = 1e9


@dataclass(frozen=True)
class Fit:
    weights: Array
    """The solution of least norm, or NaN where there is none."""
    unique: Array
    condition: Array
    """Roughly the factor by which rounding errors grew."""

    @property
    def exists(self) -> Array:
        return np.asarray(np.isfinite(self.weights).all(axis=-1))

    @property
    def ill_conditioned(self) -> Array:
        return self.condition > ILL_CONDITIONED


def least_squares(features: Array, mass: Array, target: Array) -> Fit:
    """The θ of least norm that minimises Σ mass · (features·θ − target)²."""
    return projected_solution(features, mass, features, target)


def projected_solution(features: Array, mass: Array, design: Array, target: Array, unit: float = 0) -> Fit:
    """The θ of least norm with featuresᵀ · diag(mass) · (design·θ − target) = 0.

    `unit` is the size of the terms that the target was summed from, which may have cancelled to 1e-16.
    """
    # A weighting that overflowed gives no fit.
    weighed = np.asarray(np.isfinite(mass).all(axis=-1))
    mass = np.where(weighed[..., None], mass, 0)
    tests = np.swapaxes(_test_vectors(features, mass), -1, -2)
    used = tests.any(axis=-1)
    target = np.where(mass > 0, target, 0)[..., None]
    defined = np.asarray(weighed & np.isfinite(target).all(axis=(-1, -2)))
    target = np.where(defined[..., None, None], target, 0)
    # Rank is judged against the terms before they cancel, so that 1e-17 is not taken for a pivot.
    size = abs(tests) @ np.maximum(abs(features), abs(design)).max(axis=-1, keepdims=True)
    tests = tests / np.where(size > 0, size, 1)
    left, singular, right = np.linalg.svd((tests @ design).astype(float), full_matrices=False)
    kept = singular > _NEGLIGIBLE
    along = (np.swapaxes(left, -1, -2) @ (tests @ target))[..., 0]
    weights = ((along * kept / np.where(kept, singular, 1))[..., None, :] @ right)[..., 0, :]
    tolerance = abs(tests) @ (_SOLVED * abs(target) + _NEGLIGIBLE * unit)
    missed = (abs(along) * ~kept).max(axis=-1) > tolerance.max(axis=(-1, -2))
    least = np.where(np.arange(singular.shape[-1]) < used.sum(axis=-1, keepdims=True), singular, 1)
    return Fit(
        np.where((defined & ~missed)[..., None], weights, np.nan).astype(float),
        unique=kept.sum(axis=-1) == features.shape[-1],
        condition=1 / np.maximum(least.min(axis=-1), 1e-300),
    )


def _test_vectors(features: Array, mass: Array) -> Array:
    """Columns of size 1 or 0 with the span of diag(mass)·features, independent however the masses differ."""
    rows = features * (mass > 0)[..., None]
    if (np.count_nonzero(features, axis=-1) > 1).any():
        rows = _coordinates_by_weight(rows.astype(float), mass)
    tests = rows * mass[..., None]
    size = abs(tests).max(axis=-2, keepdims=True)
    return (tests / np.where(size > 0, size, 1)).astype(float)


def _coordinates_by_weight(rows: Array, mass: Array) -> Array:
    """Gram–Schmidt from the heaviest row down. A row has exact zeros along directions found after its own."""
    coordinates = np.zeros_like(rows)
    lengths = (rows**2).sum(axis=-1)
    floor = _NEGLIGIBLE**2 * lengths
    for column in range(rows.shape[-1]):
        heaviest = (mass * lengths).argmax(axis=-1)[..., None, None]
        direction = np.take_along_axis(rows, heaviest, axis=-2)
        norm = np.sqrt((direction**2).sum(axis=-1, keepdims=True))
        if not norm.any():
            break
        direction = direction / np.where(norm > 0, norm, 1)
        along = rows @ np.swapaxes(direction, -1, -2)
        coordinates[..., column] = along[..., 0]
        rows = rows - along * direction
        lengths = (rows**2).sum(axis=-1)
        alive = lengths > floor
        rows, lengths = rows * alive[..., None], lengths * alive
    return coordinates
