"""Weighted fits in ball arithmetic, for masses of any sizes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import arb, arb_mat, fmpq_mat

from greedify_symbolic.gibbs.family import in_basis
from greedify_symbolic.gibbs.intervals import matrix, scaled


class Masses(NamedTuple):
    sizes: Sequence[arb]
    """Rough, and exact numbers so that they can be sorted."""
    relative: Callable[[int, int], arb]
    """The first sample's mass, over a positive number that depends on the second sample alone."""


class Samples:
    """The rows of a weighted fit. The fit of least norm lies in their span."""

    def __init__(self, features: fmpq_mat) -> None:
        self.exact, self.features = features, arb_mat(features)
        reduced, rank = features.rref()
        self.span = matrix(reduced.tolist()[:rank], features.ncols()).transpose()

    def tests(self, mass: Masses) -> arb_mat:
        """Rows with the span of featuresᵀ·diag(mass), each on the scale of its heaviest sample.

        A mass of 1e-300 may still decide a direction that the heavy samples leave open.
        """
        count = len(mass.sizes)
        basis, rows = in_basis(self.exact, sorted(range(count), key=mass.sizes.__getitem__, reverse=True))
        tests = arb_mat(len(basis), count)
        for j, heaviest in enumerate(basis):
            involved = [i for i, row in enumerate(rows) if row[j]]
            for i in involved:
                tests[j, i] = mass.relative(i, heaviest) * rows[i][j] if len(involved) > 1 else 1
        return tests


class Projection:
    """The w in the samples' span whose weighted errors are orthogonal to the features. Errors are affine."""

    def __init__(
        self, samples: Samples, mass: Masses, design: arb_mat, errors: Callable[[arb_mat], arb_mat]
    ) -> None:
        self._tests, self._span, self._errors = samples.tests(mass), samples.span, errors
        self._system = self._tests * design * samples.span
        rough = self._tests * errors(arb_mat(samples.span.nrows(), 1))
        first = samples.span * self._system.mid().solve(-rough.mid(), algorithm="approx").mid()
        self.weights = first - self._solved(errors(first))

    def _solved(self, by_sample: arb_mat) -> arb_mat:
        return self._span * self._system.solve(self._tests * by_sample, algorithm="precond")

    def slopes(self, of_log_mass: arb_mat, of_targets: arb_mat) -> arb_mat:
        return self._solved(of_targets - scaled(self._errors(self.weights).entries(), of_log_mass))
