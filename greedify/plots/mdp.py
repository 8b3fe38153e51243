"""The MDP as a graph, with one colour for the states that the approximator cannot tell apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from itertools import cycle

from greedify.plots.graph import Arrow, Engine, Layout, Node, laid_out, loosely_laid_out
from greedify.plots.style import GREY, TINTS, clipped
from greedify.report.blocks import Cell, Math, Span, plain_text, separated, spans_of
from greedify.report.problem import feature_vector, number, own_weights, weight
from greedify_core.errors import LimitError
from greedify_core.formula import Number
from greedify_core.problem import END, Problem

MAX_STATES, MAX_ARROWS = 200, 1_500
_MOST_LABELLED_BY_DEFAULT, _MOST_LABELLED = 80, 160
_WIDEST_BY_DEFAULT = 1_100
"""In points. Past this, labels are too small to read once the picture is fitted to a screen."""
_FEW_STATES = 5
"""Without labels, so few would show next to nothing."""
_LONGEST_FORMULA = 28


def mdp_layout(problem: Problem, labels: bool | None) -> Layout:
    if len(problem.states) > MAX_STATES:
        raise LimitError(
            f"a diagram is limited to {MAX_STATES} states, and there are {len(problem.states):,}"
        )
    count = sum(len(action.to) + (action.ends != 0) for actions in problem.actions for action in actions)
    if labels and count > _MOST_LABELLED:
        raise LimitError(f"labels are limited to {_MOST_LABELLED} transitions, and there are {count:,}")
    if labels or (labels is None and count <= _MOST_LABELLED_BY_DEFAULT):
        layout = _labelled(problem, "across")
        if layout.size[0] > _WIDEST_BY_DEFAULT:
            layout = min(layout, _labelled(problem, "down"), key=lambda option: max(option.size))
        if labels or len(problem.states) <= _FEW_STATES or max(layout.size) <= _WIDEST_BY_DEFAULT:
            return layout
    return _outline(problem)


def _labelled(problem: Problem, engine: Engine) -> Layout:
    """An action with several outcomes branches at a dot."""
    nodes = {"start": Node(["start"], "bare"), **_states(problem, ringed=set())}
    arrows = [Arrow("start", state, _chance(chance), GREY) for state, chance in problem.start]
    for state, actions in enumerate(problem.actions):
        # Several loops would cross each other's labels, so a state has one with them all.
        loops: list[list[Cell]] = []
        for index, action in enumerate(actions):
            given = problem.given_policy.get(state)
            share: list[Span] = [": ", _brief(number(given[index]))] if given else []
            lines: list[Cell] = [[clipped(action.name), *share]] if actions[1:] else []
            lines += [[Math.symbol("r = ", "r ="), _brief(number(action.reward))]] * (action.reward != 0)
            outcomes: list[tuple[Hashable, Number]] = [*action.to, *[(END, action.ends)] * (action.ends != 0)]
            if outcomes[1:]:
                nodes[state, index] = Node(shape="dot", fill="#000000")
                arrows.append(Arrow(state, (state, index), lines))
                arrows += [Arrow((state, index), head, _chance(p), GREY, dashed=True) for head, p in outcomes]
            elif outcomes[0][0] == state:
                loops.append(lines)
            else:
                arrows.append(Arrow(state, outcomes[0][0], lines))
        if loops:
            arrows.append(Arrow(state, state, [*map(_in_one_line, loops)] if loops[1:] else loops[0]))
    if any(arrow.head == END for arrow in arrows):
        nodes[END] = Node([END], "box", "#E8E8E8")
    return laid_out(nodes, arrows, engine, problem.name, _key(problem))


def _outline(problem: Problem) -> Layout:
    """One arrow from a state to each other state that it can lead to."""
    pairs = dict.fromkeys(
        (state, successor)
        for state, actions in enumerate(problem.actions)
        for action in actions
        for successor, _ in action.to
        if successor != state
    )
    if len(pairs) > MAX_ARROWS:
        raise LimitError(f"a diagram is limited to {MAX_ARROWS:,} arrows, and there are {len(pairs):,}")
    ending = {state for state, actions in enumerate(problem.actions) if any(x.ends != 0 for x in actions)}
    starts = ", ".join(problem.states[state] for state, _ in problem.start)
    caption = [
        f"Start: {clipped(starts, 40)}." + " A ringed state may end the episode." * bool(ending),
        "Actions, chances, rewards and self-loops are left out.",
    ]
    arrows = [Arrow(tail, head, colour=GREY) for tail, head in pairs]
    return loosely_laid_out(_states(problem, ending), arrows, problem.name, caption + _key(problem))


def _states(problem: Problem, ringed: set[int]) -> dict[Hashable, Node]:
    sharing = Counter(problem.features)
    fills = dict(zip((vector for vector, count in sharing.items() if count > 1), cycle(TINTS)))
    weights = own_weights(problem)
    nodes: dict[Hashable, Node] = {}
    for state, (name, vector) in enumerate(zip(problem.states, problem.features)):
        lines: list[Cell] = [clipped(name)]
        if weights is None:
            lines.append(_brief(feature_vector(vector, problem.weight_count)))
        elif fills:
            lines.append(weight(weights[state]))
        nodes[state] = Node(lines, "round", fills.get(vector, "#FFFFFF"), state in ringed)
    return nodes


def _key(problem: Problem) -> list[str]:
    if own_weights(problem) is None:
        return ["Under each state are its features."]
    return ["Under each state is its weight."] * (len(set(problem.features)) < len(problem.states))


def _in_one_line(lines: list[Cell]) -> Cell:
    return [span for line in separated(lines, ", ") for span in spans_of(line)]


def _chance(chance: Number) -> list[Span]:
    return [] if chance == 1 else [_brief(number(chance))]


def _brief(formula: Math) -> Span:
    return (
        formula if len(plain_text(formula)) <= _LONGEST_FORMULA else clipped(formula.text, _LONGEST_FORMULA)
    )
