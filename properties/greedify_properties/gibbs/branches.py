"""The curves of fixed points over a range of τ, by pseudo-arclength continuation.

A point is x = (asinh z, log τ), in which saturated branches are nearly straight. Each curve starts from a
certified fixed point at one of a few temperatures. What lies between those is numerical, not proved.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from flint import arb, ctx
from scipy.optimize import brentq

from greedify_core import progress
from greedify_numeric.model import Array
from greedify_symbolic.gibbs.charts import Chart
from greedify_symbolic.gibbs.conditions import Conditions
from greedify_symbolic.gibbs.direct import DirectResponse
from greedify_symbolic.gibbs.fixed_points import kappa_max, log_policy, middles, response_of
from greedify_symbolic.gibbs.response import ClosedResponse

_BITS = 256
_QUICK_COST = 20_000
"""Past this, linear algebra evaluates one point sooner than the closed form does."""
_STRIDE = 0.12
_SHORTEST_STRIDE = 1e-9
_MOST_STEPS = 3_000
_SHARPEST_TURN = 0.25
_COOLING = math.log(1e9)
"""How far below the range a branch is followed to find its limit."""


@dataclass(frozen=True)
class Sample:
    tau: float
    log_policy: Array
    kappa_max: float | None
    event: str | None = None
    """`level`, `fold`, `branching` (another curve crosses), `threshold` (kappa_max is 1) or `onset` (it
    falls to 0 as two eigenvalues cross together)."""


@dataclass
class Branch:
    samples: list[Sample] = field(default_factory=list)
    limits: list[Sample] = field(default_factory=list)
    """For each end at the lowest τ that goes on towards τ = 0, where it leads."""
    broken: bool = False
    """Whether it could not be followed to its ends."""


@dataclass(frozen=True)
class _Point:
    x: Array
    tangent: Array
    shortfall: Array
    """I − J, with J the Jacobian of the undamped update."""

    @property
    def height(self) -> float:
        return float(self.x[-1])


_TESTS: dict[str, Callable[[_Point], float]] = {
    "turn": lambda point: point.tangent[-1],
    "singular": lambda point: (
        np.linalg.slogdet(point.shortfall)[0] * np.linalg.svdvals(point.shortfall).min(initial=1)
    ),
    "onset": lambda point: np.linalg.eigvals(point.shortfall).real.min(initial=1),
    "threshold": lambda point: abs(1 - np.linalg.eigvals(point.shortfall)).max(initial=0) - 1,
}


class Continuation:
    def __init__(self, chart: Chart, conditions: Conditions | None) -> None:
        self.family, self.response = chart.family, response_of(chart, conditions)
        is_slow = isinstance(self.response, ClosedResponse) and self.response.cost > _QUICK_COST
        self.quick = DirectResponse(self.family) if is_slow else None

    def linearised(self, x: Array) -> tuple[Array, Array, Array] | None:
        """z − βu, its derivative by x, and I − J."""
        if not abs(x).max() < 300:
            return None
        *logits, beta = _balls(x)
        slopes = self.quick.slopes([*logits, beta]) if self.quick else None
        if slopes is None or not _are_sharp([*slopes.gaps.entries(), *slopes.jacobian.entries()], beta):
            slopes = self.response.slopes([*logits, beta])
        if slopes is None:
            return None
        gaps, jacobian = slopes.gaps * beta, middles(slopes.jacobian * beta)
        residual = np.array([float(z - gap) for z, gap in zip(logits, gaps.entries())])
        shortfall = np.eye(len(logits)) - jacobian[:, :-1]
        by_height = middles(gaps)[:, 0] + float(beta) * jacobian[:, -1]
        return residual, np.column_stack([shortfall * np.cosh(x[:-1]), by_height]), shortfall

    def corrected(self, x: Array, direction: Array) -> _Point | None:
        """Newton's method, within the plane through x that is normal to `direction`."""
        for _ in range(8):
            if (found := self.linearised(x)) is None:
                return None
            residual, derivative, shortfall = found
            sides = np.column_stack([np.append(residual, 0), np.eye(len(x))[-1]])
            try:
                step, tangent = np.linalg.solve(np.vstack([derivative, direction]), sides).T
            except np.linalg.LinAlgError:
                return None
            x = x - step
            if abs(step).max() < 1e-11:
                return _Point(x, tangent / np.linalg.norm(tangent), shortfall)
        return None

    def steps(self, point: _Point, longest: float) -> Iterator[tuple[_Point, float, _Point]]:
        """Each step's start, length and end. They stop where the curve is lost."""
        stride = _STRIDE / 4
        for count in range(_MOST_STEPS):
            progress.report("steps along a branch", count)
            predicted = point.x + stride * point.tangent
            ahead = self.corrected(predicted, point.tangent)
            if (
                ahead is not None
                and max(
                    np.linalg.norm(ahead.tangent - point.tangent),
                    np.linalg.norm(ahead.x - predicted) / stride,
                )
                < _SHARPEST_TURN
            ):
                yield point, stride, ahead
                point, stride = ahead, min(1.5 * stride, longest)
            elif (stride := stride / 2) < _SHORTEST_STRIDE:
                return

    def events(
        self, start: _Point, stride: float, end: _Point, levels: Sequence[float]
    ) -> list[tuple[float, _Point, str | None]]:
        """What one step passes, in order, and then its end."""
        known = {0.0: start, stride: end}

        def at(length: float) -> _Point:
            if length not in known:
                # Newton's method fails at a crossing of two curves, where the nearest known point serves.
                nearest = known[min(known, key=lambda other: abs(other - length))]
                known[length] = self.corrected(start.x + length * start.tangent, start.tangent) or nearest
            return known[length]

        def roots(test: Callable[[_Point], float], knots: Sequence[float]) -> list[float]:
            changes = [(a, b) for a, b in pairwise(knots) if test(at(a)) * test(at(b)) < 0]
            return [brentq(lambda length: test(at(length)), a, b, xtol=1e-13) for a, b in changes]

        turns, singular = (roots(_TESTS[name], [0.0, stride]) for name in ("turn", "singular"))
        found = [(length, "fold" if turns else "branching") for length in singular]
        if not singular:
            singular = roots(_TESTS["onset"], [0.0, stride])
            found += [(length, "onset") for length in singular]
        for length in roots(_TESTS["threshold"], [0.0, *singular, stride]):
            if abs((self.sample(at(length)).kappa_max or 0) - 1) < 1e-6:
                found.append((length, "threshold"))
        for level in levels:
            crossings = roots(lambda point, level=level: point.height - level, [0.0, *turns, stride])  # type: ignore[misc]
            found += [(length, "level") for length in crossings]
        return [*((length, at(length), event) for length, event in sorted(found)), (stride, end, None)]

    def sample(self, point: _Point, event: str | None = None) -> Sample:
        balls = _balls(point.x)
        weights = self.quick.weights(balls) if self.quick else None
        if weights is None or not _are_sharp(weights, balls[-1]):
            weights = self.response.weights(balls)
        assert weights is not None
        logs = np.array([*map(float, log_policy(self.family, balls, weights))])
        kappa = kappa_max(np.linalg.eigvals(point.shortfall), self.family.has_idle_directions)
        return Sample(
            math.exp(point.height), logs, 0.0 if event in ("fold", "branching", "onset") else kappa, event
        )

    def limit(self, point: _Point) -> Sample | None:
        """None if the curve turns back."""
        for _, _, ahead in self.steps(point, longest=2.0):
            if ahead.height > point.height:
                return None
            if ahead.height < point.height - _COOLING:
                return self.sample(ahead)
        return None


def follow_branches(
    chart: Chart, conditions: Conditions | None, seeds: Sequence[tuple[float, Sequence[Array]]]
) -> list[Branch]:
    """From rising temperatures, each with the logits of its fixed points."""
    levels = [math.log(tau) for tau, _ in seeds]
    left = [np.append(np.arcsinh(z), level) for level, (_, own) in zip(levels, seeds) for z in own]
    branches = []
    with ctx.workprec(_BITS):
        continuation = Continuation(chart, conditions)
        while left:
            x = left.pop()
            if start := continuation.corrected(x, np.eye(len(x))[-1]):
                branches.append(_branch(continuation, start, levels, left))
    return branches


def _branch(continuation: Continuation, seed: _Point, levels: Sequence[float], left: list[Array]) -> Branch:
    """Go both ways from a seed, and strike from `left` the other seeds that the curve passes."""
    branch = Branch([continuation.sample(seed, "level")])

    def is_closed_by(point: _Point) -> bool:
        """Follow the curve until it leaves the range, or returns to the seed."""
        steps = continuation.steps(point, _STRIDE)
        events = (event for step in steps for event in continuation.events(*step, levels))
        while not _is_leaving(point, levels):
            _, ahead, event = next(events, (0, None, None))
            if ahead is None:
                branch.broken = True
                return False
            point = ahead
            branch.samples.append(continuation.sample(point, event))
            if event == "level":
                left[:] = [x for x in left if abs(x - point.x).max() > 1e-6]
                if abs(seed.x - point.x).max() < 1e-6:
                    return True
        if point.tangent[-1] < 0 and (limit := continuation.limit(point)):
            branch.limits.append(limit)
        return False

    if not is_closed_by(_Point(seed.x, -seed.tangent, seed.shortfall)):
        branch.samples.reverse()
        is_closed_by(seed)
    return branch


def _is_leaving(point: _Point, levels: Sequence[float]) -> bool:
    return point.height > levels[-1] - 1e-9 if point.tangent[-1] > 0 else point.height < levels[0] + 1e-9


def _are_sharp(balls: Sequence[arb], beta: arb) -> bool:
    """Linear algebra loses its digits where saturation leaves a chain all but closed."""
    return all(ball.rad() * beta < 1e-25 for ball in balls)


def _balls(x: Array) -> list[arb]:
    return [*(arb(value).sinh().mid() for value in x[:-1]), arb(-x[-1]).exp().mid()]
