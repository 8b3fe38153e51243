"""The report of an orbit of optimistic policy iteration or NAC(κ)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from greedify.analyses.gibbs_points import by_action
from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Span, Table
from greedify.report.derivation import NO_FIT
from greedify.report.framing import closing_with, opening
from greedify.report.gibbs import chance, figure

if TYPE_CHECKING:
    from greedify.analyses.gibbs_trace import GibbsTrace

TITLES = {"opi": "Optimistic policy iteration", "nac": "Natural actor-critic"}
LETTERS = {"kappa": "κ", "tau": "τ", "alpha": "α"}
_ROWS_AT_EACH_END, _MOST_COLUMNS, _MOST_WEIGHTS = 6, 4, 4


def gibbs_trace_report(trace: GibbsTrace) -> list[Block]:
    columns, count = liveliest(trace, _MOST_COLUMNS), len(trace.returns)
    rows: list[list[Cell]] = []
    for k in range(count):
        if k < _ROWS_AT_EACH_END or k >= count - _ROWS_AT_EACH_END:
            policy = by_action(trace.problem, trace.path.policy[k])
            chances = [figure(policy[state][action], 9) for state, action, _ in columns]
            rows.append([str(k), *chances, _vector(trace.path.weights[k]), figure(trace.returns[k])])
        elif k == _ROWS_AT_EACH_END:
            rows.append(["..."])
    weights = Math.symbol("w", "w") if trace.algorithm == "opi" else Math.symbol("θ", r"\theta")
    headers: list[Cell] = [
        "step",
        *(chance(state, action) for state, action, _ in columns),
        weights,
        "return",
    ]
    blocks = [*opening(trace.problem), Heading(TITLES[trace.algorithm]), Line(settings_text(trace))]
    blocks += [Table(headers, rows), Heading("Outcome"), Line(_outcome(trace))]
    if not trace.unique and trace.outcome not in NO_FIT:
        doubt = "the last policy leaves some weights unfitted, so they are 0; --epsilon explores"
        blocks.append(Line(Marked(doubt, "warning")))
    if trace.outcome not in NO_FIT:
        blocks.append(Line(Marked("judged in floating point from the last steps, not proved", "quiet")))
    return blocks + closing_with(trace.conventions)


def liveliest(trace: GibbsTrace, most: int) -> list[tuple[str, str, int]]:
    """The state, action and index of the probabilities that move most, without those that others imply."""
    found: dict[bytes, tuple[str, str, int]] = {}
    policies, index = trace.path.policy, 0
    for state, actions in zip(trace.problem.states, trace.problem.actions):
        for offset, action in enumerate(actions[:-1]):
            found.setdefault(
                policies[:, index + offset].round(12).tobytes(), (state, action.name, index + offset)
            )
        index += len(actions)
    moved = abs(np.diff(policies, axis=0)).sum(axis=0).round(6)
    return sorted(sorted(found.values(), key=lambda own: -moved[own[2]])[:most], key=lambda own: own[2])


def _vector(weights: Sequence[float]) -> str:
    entries = [figure(weight, 5) for weight in weights[:_MOST_WEIGHTS]]
    return f"({', '.join(entries)}{', ...' * (len(weights) > _MOST_WEIGHTS)})"


def settings_text(trace: GibbsTrace) -> str:
    return ", ".join(f"{LETTERS[own.name]} = {own.text}" for own in trace.settings.schedules)


def _outcome(trace: GibbsTrace) -> list[Span]:
    outcome = trace.outcome
    if outcome in NO_FIT:
        return [Marked(NO_FIT[outcome], "warning")]
    meaning = {
        "fixed": "the policy never moves. It may be unstable: try another --theta",
        "convergent": "the policy settles",
        "cycling": f"the policy repeats every {trace.period} steps",
        "oscillating": "the policy keeps swinging, with no period so far",
        "chattering": "the weights hardly move, yet the policy keeps switching",
        "divergent": "the weights grow without bound",
        "undecided": f"it has not settled after {len(trace.returns):,} steps; raise --steps",
    }[outcome]
    is_good = outcome in ("fixed", "convergent")
    return [
        Marked(outcome, "good" if is_good else "warning" if outcome == "undecided" else "bad"),
        f": {meaning}",
    ]
