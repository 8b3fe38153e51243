"""A network with one input, H sigmoid units and one output for each action name, in single precision.

Its weights lie end to end: H slopes, H biases, then for each output H weights and a bias. Every inner
loop runs along a batch, so that the compiler turns it into vector instructions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from greedify_numeric.learners.world import KERNEL_OPTIONS
from greedify_numeric.model import Array

single = np.float32

# Sums may be reordered. NaN and infinity keep their meaning, so divergence shows.
vector_kernel = register_jitable(forceinline=True, fastmath={"reassoc", "contract", "nsz"}, **KERNEL_OPTIONS)


class Batch(NamedTuple):
    """Room for one pass through the network. The last axis of each array is the batch."""

    inputs: Array
    units: Array
    """(H, size)"""
    outputs: Array
    """(A, size)"""


@vector_kernel
def weight_count(hidden: int, outputs: int) -> int:
    return 2 * hidden + outputs * (hidden + 1)


def empty_batch(hidden: int, outputs: int, size: int) -> Batch:
    return Batch(np.zeros(size, single), np.zeros((hidden, size), single), np.zeros((outputs, size), single))


@vector_kernel
def sigmoid(z: single) -> single:
    """1/(1 + e⁻ᶻ) within 4e-7, with eᶻ as the eighth power of the (3, 3) Padé approximant of e^(z/8).

    A call to `exp` would keep the loop around it from being vectorised.
    """
    t = min(max(z, single(-24)), single(24)) * single(1 / 8)
    even, odd = single(1) + t * t * single(1 / 10), t * (single(1 / 2) + t * t * single(1 / 120))
    up, down = even + odd, even - odd
    for _ in range(3):
        up, down = up * up, down * down
    return up / (up + down)


@vector_kernel
def forward(weights: Array, batch: Batch) -> None:
    inputs, units, outputs = batch
    hidden, size = units.shape
    for unit in range(hidden):
        slope, bias = weights[unit], weights[hidden + unit]
        for i in range(size):
            units[unit, i] = sigmoid(slope * inputs[i] + bias)
    for output in range(len(outputs)):
        row = weight_count(hidden, output)
        bias = weights[row + hidden]
        for i in range(size):
            outputs[output, i] = bias
        for unit in range(hidden):
            weight = weights[row + unit]
            for i in range(size):
                outputs[output, i] += weight * units[unit, i]


@vector_kernel
def backward(weights: Array, batch: Batch, errors: Array, gradient: Array) -> None:
    """The gradient of Σ errors · outputs, after `forward`. `errors` may cover only the batch's front."""
    inputs, units, _ = batch
    hidden, size = len(units), errors.shape[1]
    for index in range(2 * hidden):
        gradient[index] = 0
    for output in range(len(errors)):
        row = weight_count(hidden, output)
        for unit in range(hidden):
            by_output_bias = by_weight = by_bias = by_slope = single(0)
            for i in range(size):
                active = errors[output, i] * units[unit, i]
                steep = active * (single(1) - units[unit, i])
                by_output_bias += errors[output, i]
                by_weight += active
                by_bias += steep
                by_slope += steep * inputs[i]
            gradient[row + hidden], gradient[row + unit] = by_output_bias, by_weight
            gradient[unit] += weights[row + unit] * by_slope
            gradient[hidden + unit] += weights[row + unit] * by_bias
