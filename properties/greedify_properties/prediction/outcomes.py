"""Which attractor each run is at, judged by the actions that it preferred in its late episodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from greedify_numeric.learners.training import Runs
from greedify_numeric.model import Array, Model
from greedify_properties.prediction.attractors import Attractor, real_choices

TOLERANCE = 0.1
"""How far, in any state, the share of a run's choices may be from the attractor's."""
RARE = 0.01
"""A state is left out if it has less than this share of the visits to the most visited one."""

SETTLED, UNSETTLED, DIVERGED = "settled", "unsettled", "diverged"


def outcomes(model: Model, runs: Runs, attractors: Sequence[Attractor]) -> list[int | str]:
    """For each run, the position of its attractor, or else one of the three words above."""
    choosing = real_choices(model.problem)
    return [
        DIVERGED if diverged else _outcome(model, counts, choosing, attractors)
        for counts, diverged in zip(runs.late_counts, runs.diverged)
    ]


def _outcome(model: Model, counts: Array, choosing: list[int], attractors: Sequence[Attractor]) -> int | str:
    visits = model.sum_by_state(counts)
    shares = counts / np.maximum(visits, 1)[model.owner]
    judged = visits >= max(1, RARE * visits[choosing].max(initial=0))
    steadiness = model.max_by_state(shares)[choosing][judged[choosing]].min(initial=1)

    def distance(attractor: Attractor) -> float:
        gaps = (
            abs(sum(shares[model.first[state] + action] for action in actions) - share)
            for state, actions, share in attractor.habits
            if judged[state]
        )
        return max(gaps, default=0.0)

    near = [
        (attractor.kind == "cycle", gap, position)
        for position, attractor in enumerate(attractors)
        if (gap := distance(attractor)) <= TOLERANCE and (steadiness < 1 or attractor.kind != "cycle")
    ]
    return min(near)[2] if near else SETTLED if steadiness >= 1 - TOLERANCE else UNSETTLED
