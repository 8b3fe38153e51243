"""The fixed points of a Gibbs actor over a range of τ, and the map of what iteration does at each κ and τ."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from greedify.analyses.gibbs_points import Optimal, Point, Solver
from greedify_core.errors import LimitError
from greedify_numeric.gibbs import Critic
from greedify_numeric.model import Array
from greedify_numeric.regimes import regime_map
from greedify_properties.gibbs.branches import Sample, follow_branches

LEVELS = 7
_LANDMARKS = ("folds", "branchings", "onsets", "thresholds", "limits")
_LEAST_KAPPA = 0.02
_MAP_STEPS = 960
_MAP_WORK = 1e5
"""Roughly the entries of all the policies' matrices in one step of a map of regimes."""
_FEWEST_CELLS, _MOST_CELLS = 6, 36


@dataclass(frozen=True)
class Branch:
    points: tuple[Point, ...]
    """In order along the curve. Their `tau` and `kappa_max` make the curve κ*(τ)."""
    events: dict[int, str]
    """Which points are a `fold`, `branching`, `onset` or `threshold`, or on a `level` that was searched."""
    limits: tuple[Point, ...]
    """Where its ends lead as τ → 0."""
    broken: bool

    def marked(self, event: str) -> list[Point]:
        return [self.points[index] for index, own in self.events.items() if own == event]


@dataclass(frozen=True)
class Branches:
    lo: float
    hi: float
    branches: tuple[Branch, ...]
    seeds_complete: bool
    """Whether every fixed point was found at each of the levels from which branches were followed."""
    optimum: Optimal | None

    def _marked(self, event: str) -> list[Point]:
        return sorted((p for branch in self.branches for p in branch.marked(event)), key=lambda p: p.tau)

    @property
    def folds(self) -> list[Point]:
        """Where two fixed points meet and vanish."""
        return self._marked("fold")

    @property
    def branchings(self) -> list[Point]:
        """Where two branches cross."""
        return self._marked("branching")

    @property
    def onsets(self) -> list[Point]:
        """Where a branch turns unstable at every κ, as two eigenvalues cross together."""
        return self._marked("onset")

    @property
    def thresholds(self) -> list[Point]:
        """Where κ* = 1, so that undamped iteration gains or loses stability."""
        return self._marked("threshold")

    @property
    def limits(self) -> list[Point]:
        return [limit for branch in self.branches for limit in branch.limits]

    def to_dict(self) -> dict[str, Any]:
        def listed(points: Iterable[Point]) -> list[dict[str, Any]]:
            return [point.to_dict() for point in points]

        return {
            "lo": self.lo,
            "hi": self.hi,
            "seeds_complete": self.seeds_complete,
            **{name: listed(getattr(self, name)) for name in _LANDMARKS},
            "branches": [{"broken": own.broken, "points": listed(own.points)} for own in self.branches],
        }


def sweep(solver: Solver, lo: Fraction, hi: Fraction) -> Branches:
    levels = _levels(lo, hi)
    searched = [solver.certified(tau, share=1 / LEVELS) for tau in levels]
    seeds = [(float(tau), [point.logits for point in found]) for tau, (found, _) in zip(levels, searched)]
    optimum = solver.optimum(searched[0][0], float(lo))

    def points(samples: Sequence[Sample]) -> tuple[Point, ...]:
        return tuple(solver.point(own.tau, own.log_policy, own.kappa_max, optimum) for own in samples)

    branches = tuple(
        Branch(
            points(own.samples),
            {index: sample.event for index, sample in enumerate(own.samples) if sample.event},
            points(own.limits),
            own.broken,
        )
        for own in follow_branches(solver.derivation.chart, solver.conditions, seeds)
    )
    complete = all(proved for _, proved in searched)
    return Branches(float(lo), float(hi), branches, complete, solver.optimal(optimum))


def _levels(lo: Fraction, hi: Fraction) -> list[Fraction]:
    """Evenly spread in log τ, and rounded for the sake of the report."""
    spread = np.geomspace(float(lo), float(hi), LEVELS)[1:-1]
    digits = max(2, 2 - math.floor(math.log10(math.log(hi / lo))))
    return sorted({lo, hi, *(Fraction(f"{tau:.{digits}g}") for tau in spread)})


class RegimeGrid(NamedTuple):
    kappas: Array
    taus: Array
    """The edges of the cells, like `kappas`. Each cell has the regime at its middle."""
    regimes: Array


def regime_grid(critic: Critic, lo: float, hi: float) -> RegimeGrid:
    """A larger problem gets a coarser grid."""
    cost = len(critic.model.owner) * (len(critic.model.start) + critic.size)
    if cost > _MAP_WORK:
        raise LimitError(
            "the problem is too large for a map of regimes; trace --algorithm opi follows one orbit"
        )
    side = int(np.clip(math.sqrt(_MAP_WORK / cost), _FEWEST_CELLS, _MOST_CELLS))
    kappas, taus = np.geomspace(_LEAST_KAPPA, 1, 2 * side + 1), np.geomspace(lo, hi, 2 * side + 1)
    return RegimeGrid(kappas[::2], taus[::2], regime_map(critic, kappas[1::2], taus[1::2], _MAP_STEPS))
