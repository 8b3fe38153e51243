"""The fixed points of a Gibbs actor at one temperature, each certified, and their local stability."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import inf, prod
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mpoly

from greedify_symbolic.gibbs.charts import Chart
from greedify_symbolic.gibbs.conditions import Conditions
from greedify_symbolic.gibbs.critics import ActorCritic
from greedify_symbolic.gibbs.direct import DirectResponse
from greedify_symbolic.gibbs.family import Family
from greedify_symbolic.gibbs.intervals import Interval, column, matrix, outward
from greedify_symbolic.gibbs.response import ClosedResponse, Response
from greedify_symbolic.gibbs.search import Root, Search
from greedify_symbolic.scalars import ONE, Vector, dot, parts, plain
from greedify_symbolic.spaces import space_of

Floats: TypeAlias = np.ndarray[Any, Any]
Guesses: TypeAlias = Callable[[], Iterable[Floats]]
"""Weights that may lie near fixed points. They are asked for only if the search does not finish."""

_MOST_BITS = 8_000
_MOST_TERMS, _MOST_COST = 100_000, 5_000_000
"""Past this, one box takes a closed form about a second."""
_TERMS_A_SECOND = 3_500
"""With more terms than this for each of its seconds, a search spends them on setting the closed form up."""


@dataclass(frozen=True)
class Certified:
    """Arrays over the pairs of state and action, laid end to end, unless they say otherwise."""

    logits: Floats
    weights: Floats
    log_policy: Floats
    policy: Floats
    enclosure: Floats
    """Two floats between which each probability is proved to lie."""
    jacobian: Floats
    """Of the undamped update z ← βu(z)."""
    eigenvalues: Floats
    kappa_max: float | None


def response_of(chart: Chart, conditions: Conditions | None, seconds: float = inf) -> Response:
    """At the current precision, for a search of that many seconds."""
    affordable = min(_MOST_TERMS, _TERMS_A_SECOND * max(seconds, 0.5))
    if conditions is not None and chart.names and _dense_size(conditions) <= affordable:
        closed = ClosedResponse(chart, conditions)
        if closed.cost <= _MOST_COST:
            return closed
    return DirectResponse(chart.family)


def _dense_size(conditions: Conditions) -> int:
    """Roughly the terms that the weights have in the odds, where no polynomial stays sparse."""
    polynomials = (part for weight in conditions.fit.theta or () for part in parts(weight))
    degrees = [part.degrees() for part in polynomials if isinstance(part, fmpq_mpoly)]
    return prod(1 + max(0, *map(int, own)) for own in zip(*degrees))


def fixed_points(
    chart: Chart,
    conditions: Conditions | None,
    tau: fmpq,
    seconds: float,
    guesses: Guesses = tuple,
    clock: Callable[[], float] = time.process_time,
) -> tuple[list[Certified], bool]:
    """Those found in about that many seconds, and whether it is proved that there are no others."""
    family, end = chart.family, clock() + seconds
    bits = precision(family, tau)
    with ctx.workprec(bits):
        search = Search(response_of(chart, conditions, seconds), 1 / arb(tau))
        if not family.logits.gaps:
            return [_described(family, search, Root((), []))], True
        _settle_uniform(family, search, tau)
        search.subdivide(lambda: clock() < end - seconds * 7 / 8)
        missed = []
        for weights in () if search.complete else guesses():
            gaps = (_value(family.gaps[j].vector, [*map(arb, weights)]) for j in family.logits.gaps)
            if clock() > end and search.roots:
                break
            if not search.polish(guess := [gap * search.beta for gap in gaps]):
                missed.append(guess)
        search.subdivide(lambda: clock() < end)
        found = [_described(family, search, root) for root in search.roots]
    for guess in () if isinstance(search.response, ClosedResponse) or search.complete else missed:
        # Saturation can leave a chain all but closed, and its matrix singular to as many digits.
        with ctx.workprec(min(2 * bits + int(8 * max(abs(float(z)) for z in guess)), _MOST_BITS)):
            search.response, search.beta = DirectResponse(family), 1 / arb(tau)
            if clock() < end + seconds / 5 or not found:
                search.polish(guess)
            found += [_described(family, search, root) for root in search.roots[len(found) :]]
    return sorted(found, key=lambda point: tuple(point.logits)), search.complete


def precision(family: Family, tau: fmpq) -> int:
    """Numbers with more digits can lie nearer to a tangency, or on more different scales."""
    rewards = (move.reward for moves in family.model.moves for move in moves)
    return 160 + 4 * min(max(number.height_bits() for number in (tau, *rewards)), 500)


def _settle_uniform(family: Family, search: Search, tau: fmpq) -> None:
    """Symmetry makes the uniform policy a fixed point at every τ, so a round τ may be an exact tangency."""
    origin = [arb(0)] * len(family.logits.gaps)
    slopes = search.response.slopes([*origin, search.beta])
    if slopes is None or not all(gap.contains(0) for gap in slopes.gaps.entries()):
        return
    theta = ActorCritic(family.uniform, family.method, space_of({})).weights.theta
    if theta is None or any(dot(gap.vector, [*theta, ONE]) for gap in family.gaps) or search.polish(origin):
        return
    region = search.response.around_uniform(tau) if isinstance(search.response, ClosedResponse) else None
    if region is None:
        region = (Interval(arb(-1 / 8), arb(1 / 8)),) * len(origin)
        search.unsettled.append(region)
    search.roots.append(Root(tuple(Interval(zero, zero) for zero in origin), [region], regular=False))


def _value(gap: Vector, weights: Sequence[arb]) -> arb:
    point = [*weights, arb(1)]
    return sum((point[index] * plain(entry) for index, entry in gap.items()), arb(0))


def _described(family: Family, search: Search, root: Root) -> Certified:
    point = [*(side.ball for side in root.enclosure), search.beta]
    weights, slopes = search.response.weights(point), search.response.slopes(point)
    assert weights is not None and slopes is not None
    logs = log_policy(family, point, weights)
    jacobian = middles(slopes.jacobian * search.beta)[:, :-1]
    # Near a fold, 1 − λ is smaller than a float can tell from 1.
    steps = arb_mat(len(point) - 1, len(point), 1) - slopes.jacobian * search.beta
    shortfalls = np.linalg.eigvals(middles(steps)[:, :-1])
    return Certified(
        logits=np.array([float(ball) for ball in point[:-1]]),
        weights=np.array([0.0 if ball.contains(0) else float(ball) for ball in weights]),
        log_policy=np.array([*map(float, logs)]),
        policy=np.array([float(log.exp()) for log in logs]),
        enclosure=np.clip([outward(log.exp()) for log in logs], 0, 1),
        jacobian=jacobian,
        eigenvalues=1 - shortfalls,
        kappa_max=kappa_max(shortfalls, family.has_idle_directions) if root.regular else 0.0,
    )


def log_policy(family: Family, point: Sequence[arb], weights: Sequence[arb]) -> list[arb]:
    """At a fixed point. The weights decide in the states that are never visited."""
    logs, log_odds = [], (matrix(family.logits.rows, len(point)) * column(point)).entries()
    for state, gaps in enumerate(family.all_gaps):
        if state in family.slots:
            preferences = [arb(0) if j is None else log_odds[j] for j in family.slots[state]]
        else:
            preferences = [point[-1] * _value(gap, weights) for gap in gaps]
        highest = max(preference.mid() for preference in preferences)
        total = sum(((preference - highest).exp() for preference in preferences), arb(0))
        logs += [preference - highest - total.log() for preference in preferences]
    return logs


def middles(balls: arb_mat) -> Floats:
    """A ball that holds 0 becomes 0: the eigenvalues of a triangular matrix are sensitive to any noise."""
    entries = [0.0 if ball.contains(0) else float(ball) for ball in balls.entries()]
    return np.array(entries).reshape(balls.nrows(), balls.ncols())


def kappa_max(shortfalls: Floats, has_idle_directions: bool) -> float | None:
    """The least 2(1 − Re λ)/|1 − λ|², from each 1 − λ. None if no direction changes any probability.

    A direction that moves the policy only where it never goes has λ = 0.
    """
    if has_idle_directions:
        shortfalls = np.append(shortfalls, 1)
    if not shortfalls.size:
        return None
    return 0.0 if (shortfalls.real <= 0).any() else float((2 / shortfalls).real.min())
