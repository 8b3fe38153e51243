"""The report of an exact orbit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from greedify.report.attractors import THETA, policy_writer, remarks
from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Span, Table, separated
from greedify.report.derivation import NO_FIT
from greedify.report.exact import BRIEF
from greedify.report.framing import closing, counted, opening

if TYPE_CHECKING:
    from greedify.analyses.trace import Trace

_ROWS_AT_EACH_END = 12


def trace_report(trace: Trace) -> list[Block]:
    policy = policy_writer(trace.problem, trace.steps)
    rows: list[list[Cell]] = []
    for number, step in enumerate(trace.steps):
        if number < _ROWS_AT_EACH_END or number >= len(trace.steps) - _ROWS_AT_EACH_END:
            notes = Marked("; ".join(remarks(step)), "warning")
            rows.append(
                [
                    str(number),
                    policy(step),
                    BRIEF.vector(step.exact_theta),
                    BRIEF.value(step.exact_return),
                    notes,
                ]
            )
        elif number == _ROWS_AT_EACH_END:
            rows.append(["..."])
    title = {"api": "Approximate policy iteration", "avi": "Approximate value iteration"}[trace.algorithm]
    table = [Table(["step", "policy", THETA, "return", ""], rows)] if rows else []
    blocks = [*opening(trace.problem), Heading(title), *table, Heading("Outcome"), Line(_outcome(trace))]
    return blocks + closing(trace.problem, trace.method)


def _outcome(trace: Trace) -> list[Span]:
    outcome, period = trace.outcome, trace.period or 0
    if outcome in NO_FIT:
        return [Marked(NO_FIT[outcome], "warning")]
    if outcome == "undecided":
        return [
            Marked(outcome, "warning"),
            f": nothing is proved after {len(trace.steps)} steps; raise --steps",
        ]
    if outcome == "divergent":
        policy = "stays the same" if period == 1 else f"repeats every {period} steps"
        return [Marked(outcome, "bad"), ": ", THETA, f" grows without bound, while the policy {policy}"]
    verb = "reaches" if trace.ending.reached else "approaches"
    shape = f" a cycle of {counted(period, 'point')}:" if period > 1 else ""
    points = separated(map(BRIEF.vector, trace.exact_limit[:_ROWS_AT_EACH_END]), ", ")
    ending = [", ..."] * (period > _ROWS_AT_EACH_END)
    return [
        Marked(outcome, "bad" if period > 1 else "good"),
        ": ",
        THETA,
        f" {verb}{shape} ",
        *points,
        *ending,
    ]
