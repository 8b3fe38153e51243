"""The report of `learn`: the prediction, where the runs were, and what else happened in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Span, Table
from greedify.report.framing import counted, listed
from greedify_numeric.learners.training import mean_and_error
from greedify_properties.prediction.outcomes import SETTLED, UNSETTLED

if TYPE_CHECKING:
    from greedify.analyses.learn import Learning
    from greedify_core.problem import Problem
    from greedify_properties.prediction.attractors import PredictedPolicy, Prediction, Value

_LONGEST_EXACT = 24
_STATES_SHOWN = 4
_OPTIONS = ("step", "epsilon", "hidden", "batch", "replay", "l2")


def learning_report(result: Learning) -> list[Block]:
    problem, settings = result.problem, result.settings
    options = ", ".join(f"{name} {x}" for name in _OPTIONS if (x := getattr(settings, name)) is not None)
    size = f"{counted(settings.runs, 'run')} of {counted(settings.episodes, 'episode')}"
    shown = result.shown_outcomes()
    attractors = [result.prediction.attractors[outcome] for outcome in shown if isinstance(outcome, int)]
    states = _telling_states(problem, [policy for attractor in attractors for policy in attractor.policies])
    return [
        Heading(result.title, top=True),
        *(Line(Marked(note, "warning")) for note in problem.notes),
        Line(f"{size}; {options}; seed {settings.seed}"),
        Heading("Prediction"),
        *map(Line, _remarks(result.prediction, len(attractors))),
        Heading(f"Where the runs were in their last {counted(settings.late_episodes, 'episode')}"),
        Table(
            ["outcome", "predicted policy", "predicted return", "runs", "their final return"],
            [row for outcome in shown for row in _rows(result, outcome, states)],
        ),
        *map(Line, _cautions(result)),
        Heading("Experiment"),
        *map(Line, _findings(result)),
    ]


def _remarks(prediction: Prediction, shown: int) -> Iterator[str]:
    if prediction.skipped:
        yield f"Skipped: {prediction.skipped}."
        return
    yield f"From {prediction.basis}."
    yield from prediction.notes
    if not prediction.complete:
        yield "The search for attractors was not exhaustive, so there may be others."
    elif not prediction.attractors:
        yield "It has no attractor."
    if hidden := len(prediction.attractors) - shown:
        yield f"The table leaves out {counted(hidden, 'attractor')} with no run; --json lists all."


def _rows(result: Learning, outcome: int | str, states: Sequence[str]) -> Iterator[list[Cell]]:
    """One for each policy of a cycle."""
    returns = result.runs.final_returns[[other == outcome for other in result.outcomes]]
    mean = mean_and_error(returns)[0]
    name, experiment = result.outcome_name(outcome), [str(len(returns)), f"{mean:.4g}" * bool(mean == mean)]
    if isinstance(outcome, str):
        yield [name, "", "", *experiment]
        return
    for policy in result.prediction.attractors[outcome].policies:
        value = policy.expected_return
        yield [name, _policy_spans(policy, states), _spans(value) if value else "improper", *experiment]
        name, experiment = "", ["", ""]


def _cautions(result: Learning) -> Iterator[str]:
    attractors, names = result.prediction.attractors, result.problem.states
    for outcome in result.shown_outcomes():
        if isinstance(outcome, int) and (tied := [names[state] for state in attractors[outcome].ties]):
            yield (
                f"At attractor {outcome + 1}, actions tie in {listed(tied, _STATES_SHOWN)}. "
                "The table takes the first, and a run may take any."
            )
    missed = result.shares[SETTLED] + result.shares[UNSETTLED]
    if attractors and missed > 1 / 2 and result.settings.hidden is None:
        yield "Most runs are at no attractor. Predictions need a small --step and many --episodes."


def _findings(result: Learning) -> Iterator[Cell]:
    runs, settings = result.runs, result.settings
    mean, error = mean_and_error(runs.final_returns)
    if not np.isnan(mean):
        kind = "last greedy policy" if settings.epsilon is not None else "last policy"
        spread = "" if np.isnan(error) else f" (standard error {error:.2g})"
        yield f"Mean return of the {kind}: {mean:.4g}{spread}."
    if improper := (np.isnan(runs.final_returns) & ~runs.diverged).sum():
        yield Marked(
            f"The last policy is improper in {counted(improper, 'run')}, and has no return.", "warning"
        )
    if runs.diverged.any():
        when, count = runs.episodes[runs.diverged].min(), counted(runs.diverged.sum(), "run")
        yield Marked(f"The weights diverged in {count}, the first by episode {when:,}.", "warning")
    switches = runs.late_switches[~runs.diverged]
    if settings.epsilon is not None and switches.any():
        every, state = settings.late_episodes / switches.mean(), result.problem.states[result.watched]
        pace = f"every {every:,.1f} episodes" if every >= 1 else f"{1 / every:,.1f} times an episode"
        yield f"Late on, the greedy action in {state} changed {pace}, on average."
    yield (
        f"{counted(runs.steps.sum(), 'step')} in all. "
        f"{runs.cut.sum():,} of {counted(runs.episodes.sum(), 'episode')} "
        f"cut short at {counted(settings.max_steps, 'step')}."
    )


def _telling_states(problem: Problem, policies: Sequence[PredictedPolicy]) -> list[str]:
    """First those in which the policies differ, and last those that look like an earlier one."""
    first_alike: dict[object, str] = {}
    rank = {}
    for state, features in zip(problem.states, problem.action_features):
        if rows := [policy.chances[state] for policy in policies if state in policy.chances]:
            choices = {tuple((action, x.approximate) for action, x in row.items()) for row in rows}
            rank[state] = (first_alike.setdefault(features, state) != state, len(choices) == 1)
    return sorted(rank, key=rank.__getitem__)


def _policy_spans(policy: PredictedPolicy, states: Sequence[str]) -> list[Span]:
    spans: list[Span] = []
    shown = [state for state in states if state in policy.chances][:_STATES_SHOWN]
    for state, chances in [(state, row) for state, row in policy.chances.items() if state in shown]:
        spans.append(f"{'; ' * bool(spans)}{state}: ")
        if len(chances) == 1:
            spans += chances
        for position, (action, chance) in enumerate(list(chances.items())[1:]):
            spans += [f"{', ' * bool(position)}{action} with chance ", *_spans(chance)]
    return [*spans, "; ..." * (len(policy.chances) > _STATES_SHOWN)] if spans else ["any"]


def _spans(value: Value) -> list[Span]:
    text = str(value.exact)
    if not value.exact.is_number or len(text) > _LONGEST_EXACT:
        return [f"about {value.approximate:.4g}"]
    return [Math.of(value.exact), *([] if text.lstrip("-").isdigit() else [f" ({value.approximate:.4g})"])]
