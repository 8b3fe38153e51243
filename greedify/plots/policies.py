"""API as a graph: from each representable policy, an arrow to the policy that is greedy for its fit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from greedify.analyses.attractors import Iterate
from greedify.analyses.check import Check
from greedify.plots.axis import brief
from greedify.plots.graph import Arrow, Layout, Node, laid_out, loosely_laid_out
from greedify.plots.style import COLOURS, GREY, TINTS, clipped
from greedify.report.attractors import policy_writer
from greedify.report.framing import counted
from greedify_core.errors import LimitError
from greedify_symbolic.iteration import Step
from greedify_symbolic.model import Table
from greedify_symbolic.printing import Exact

MAX_ATTRACTING = 200
_MOST_BOXES = 16
_FILLS = {"": "#FFFFFF", "fixed point": TINTS[0], "cycle": TINTS[4], "improper": TINTS[6], "no-fit": TINTS[6]}


def policy_layout(check: Check) -> Layout:
    """Where there are many policies, those that lead to the same place are counted together."""
    steps = {step.table: step for step in check.survey.steps}
    kinds = _attracting(steps)
    reached = {step.successor for step in steps.values() if step.successor is not None}
    box_of = _boxes(steps, kinds, reached)
    single = [table for table, box in box_of.items() if box == table]
    if len(single) > MAX_ATTRACTING:
        raise LimitError(
            f"a picture is limited to {MAX_ATTRACTING} policies in attractors, not {len(single):,}"
        )
    iterates = {table: Iterate.of(check.problem, steps[table], Exact) for table in single}
    write = policy_writer(check.problem, [*iterates.values()])
    nodes: dict[Hashable, Node] = {}
    arrows = []
    for table, iterate in iterates.items():
        kind, successor = kinds.get(table, ""), steps[table].successor
        lines = [*[kind] * bool(kind), *_lines(write(iterate), iterate)]
        nodes[table] = Node(lines, "box", _FILLS[kind], ringed=kind in ("fixed point", "cycle"))
        if successor is not None:
            colour = COLOURS[5] if kind == "cycle" else "#000000"
            arrows.append(Arrow(table, box_of[successor], colour=colour, dashed=bool(iterate.least_norm)))
    for kind, count in Counter(box for box in box_of.values() if isinstance(box, str)).items():
        nodes[kind] = Node([counted(count, f"{kind} policy", f"{kind} policies")], "box", _FILLS[kind])
    for box, count in Counter(_first_box(box_of, x, steps) for x in steps if x not in box_of).items():
        nodes["others", box] = Node([counted(count, "other policy", "other policies")], "bare")
        arrows.append(Arrow(("others", box), box, colour=GREY))
    caption = ["An arrow leads to the policy that is greedy for the fit."]
    caption += ["A dashed one rests on the least-norm fit."] * any(arrow.dashed for arrow in arrows)
    caption += ["A grey one may take several steps."] * (not reached <= box_of.keys())
    if len(single) > _MOST_BOXES:
        return loosely_laid_out(nodes, arrows, check.problem.name, caption)
    return laid_out(nodes, arrows, "across", check.problem.name, caption)


def _boxes(
    steps: Mapping[Table, Step], kinds: Mapping[Table, str], reached: set[Table]
) -> dict[Table, Hashable]:
    """The most detail that fits: every policy, those that follow another, or those where API ends up.

    Past the first, the policies at which API stops share a box by their outcome.
    """
    if len(steps) <= _MOST_BOXES:
        return {table: table for table in steps}
    boxes = {
        x: x if step.successor else step.outcome for x, step in steps.items() if x in kinds or x in reached
    }
    fits = len({*boxes.values()}) <= _MOST_BOXES
    return {table: box for table, box in boxes.items() if fits or table in kinds}


def _attracting(steps: Mapping[Table, Step]) -> dict[Table, str]:
    """The policies that API comes back to or stops at, each with its kind."""
    recurring = {*steps}
    while (image := {steps[table].successor or table for table in recurring}) != recurring:
        recurring = image
    kinds = {table: steps[table].successor for table in steps if table in recurring}
    return {
        table: steps[table].outcome if after is None else "fixed point" if after == table else "cycle"
        for table, after in kinds.items()
    }


def _first_box(box_of: Mapping[Table, Hashable], table: Table, steps: Mapping[Table, Step]) -> Hashable:
    while table not in box_of:
        table = steps[table].successor or table
    return box_of[table]


def _lines(policy: str, iterate: Iterate) -> Sequence[str]:
    choices = [clipped(choice, 30) for choice in policy.split(", ")]
    across = 2 if max(map(len, choices)) < 16 else 1
    lines = [", ".join(choices[first : first + across]) for first in range(0, len(choices), across)]
    if iterate.exact_return is not None:
        value = brief(iterate.exact_return)
        lines.append(f"J ≈ {value[1:]}" if value.startswith("≈") else f"J = {value}")
    return lines
