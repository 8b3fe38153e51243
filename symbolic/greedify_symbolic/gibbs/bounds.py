"""Bounds on the critic's gaps that hold at every Gibbs policy, without a closed form.

A weighted least-squares fit is a weighted mean of the fits that interpolate on a basis of the samples
(Jacobi's theorem), so no weights can magnify a target by more than the worst basis does.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from math import comb

from flint import arb, fmpq, fmpq_mat

from greedify_symbolic.gibbs.family import Family, dense, in_basis
from greedify_symbolic.gibbs.intervals import EVERYTHING, Box, Interval
from greedify_symbolic.graphs import components
from greedify_symbolic.scalars import ONE, ZERO, Vector, plain, rational

_MOST_BASES = 20_000


def gap_bounds(family: Family) -> Box:
    """For each side of a cell. They are infinite where this argument gives none."""
    model, method, actor = family.model, family.method, family.actor
    gaps, mass = [family.gaps[j].vector for j in family.logits.sides], family.uniform.mass
    if method.critic == "advantage":
        pairs = ((s, a, b) for s in mass for a, b in combinations(range(len(model.moves[s])), 2))
        gains = _magnifications([actor.advantage(*pair) for pair in pairs], gaps, actor.width)
    else:
        gains = _magnifications(_value_features(family, list(mass)), gaps, actor.width)
    targets = _largest_return(family)
    if gains is None or targets is None:
        return (EVERYTHING,) * len(gaps)
    targets *= 2 if method.critic == "advantage" else 1
    offsets = [arb(plain(gap.get(actor.width, ZERO))) for gap in gaps]
    return tuple(
        Interval((offset - gain * targets).lower(), (offset + gain * targets).upper())
        for offset, gain in zip(offsets, gains)
    )


def _value_features(family: Family, states: Sequence[int]) -> list[Vector]:
    model = family.model
    if family.method.values == "q":
        return [vector for state in states for vector in model.action_features[state]]
    return [model.features[state] for state in states]


def _largest_return(family: Family) -> arb | None:
    """A bound B on every λ-return. With estimates of at most χB, it solves B ≤ (R + γ(1 − λ)χB)·horizon."""
    model, method, states = family.model, family.method, family.uniform.relevant
    td = ONE if method.td is None else rational(method.td)
    horizon = _longest_horizon(family, model.discount * td)
    gains: list[fmpq] | None = [ZERO]
    if method.bootstraps:
        samples, width = _value_features(family, list(family.uniform.mass)), model.weight_count(method.values)
        gains = _magnifications(samples, _value_features(family, states), width)
    if horizon is None or gains is None:
        return None
    feedback = horizon * model.discount * (1 - td) * max(gains)
    reward = max(abs(move.reward) for state in states for move in model.moves[state])
    return horizon * reward / (1 - feedback) if feedback < 1 else None


def _longest_horizon(family: Family, decay: fmpq) -> arb | None:
    """A bound on Σ decayᵗ·Pr(still running at t) under any policy, from the most that survives n steps."""
    if decay < 1:
        return arb(1 / (1 - decay))
    moves, states = family.model.moves, family.uniform.relevant
    surviving, total, best = dict.fromkeys(states, arb(1)), arb(0), None
    for _ in range(2 * len(states)):
        total += max(surviving.values())
        surviving = {
            state: max(
                sum((p * surviving[s] for s, p in move.to.items()), arb(0)).upper() for move in moves[state]
            )
            for state in states
        }
        if (most := max(surviving.values())) < 1:
            bound = (total / (1 - most)).upper()
            best = bound if best is None else min(best, bound)
    return best


def _magnifications(samples: Sequence[Vector], outputs: Sequence[Vector], width: int) -> list[fmpq] | None:
    """For each output, a bound on its fitted value when no target exceeds 1 in size."""
    rows = [*{str(row): row for row in dense(samples, width).tolist() if any(row)}.values()]
    features = fmpq_mat(len(rows), width, [entry for row in rows for entry in row])
    basis, coordinates = in_basis(features, range(len(rows)))
    if not basis:
        return [ZERO] * len(outputs)
    chosen = fmpq_mat([rows[i] for i in basis])
    # The fit of least norm, as a function of its values on the basis.
    wanted = (dense(outputs, width) * chosen.transpose() * (chosen * chosen.transpose()).inv()).tolist()
    supports = [[j for j, entry in enumerate(row) if entry] for row in coordinates]
    linked = [{k for support in supports if j in support for k in support} for j in range(len(basis))]
    totals = [ZERO] * len(outputs)
    for block in components(linked):
        own = [[row[j] for j in block] for row, support in zip(coordinates, supports) if support[0] in block]
        if comb(len(own), len(block)) > _MOST_BASES:
            return None
        part = fmpq_mat(len(outputs), len(block), [row[j] for row in wanted for j in block])
        worst = [ZERO] * len(outputs)
        for square in map(fmpq_mat, map(list, combinations(own, len(block)))):
            if square.det():
                sums = (sum(map(abs, row)) for row in (part * square.inv()).tolist())
                worst = [*map(max, worst, sums)]
        totals = [total + most for total, most in zip(totals, worst)]
    return totals
