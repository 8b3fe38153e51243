"""Run a sampled learner, and set the exact prediction beside it."""

from __future__ import annotations

import csv
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property
from io import StringIO
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from greedify.analyses.result import ProblemSource, Result, problem_at
from greedify.report.blocks import Block
from greedify.report.learn import learning_report
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.files import write_file
from greedify_core.formula import to_text
from greedify_core.problem import Problem
from greedify_numeric.learners.settings import Settings
from greedify_numeric.learners.training import Runs, mean_and_error, train
from greedify_numeric.model import Array, Model
from greedify_properties import prediction as exact
from greedify_properties.prediction.attractors import Attractor, Prediction, real_choices
from greedify_properties.prediction.outcomes import DIVERGED, SETTLED, UNSETTLED, outcomes

if TYPE_CHECKING:
    from greedify.plots.style import Picture, PictureFile

_ATTRACTORS_SHOWN = 12


def learn(
    problem: ProblemSource,
    algorithm: str = "q-learning",
    *,
    at: Mapping[Any, Any] | None = None,
    runs: int | None = None,
    episodes: int | None = None,
    max_steps: int | None = None,
    step: Any = None,
    epsilon: Any = None,
    hidden: int | None = None,
    batch: int | None = None,
    replay: int | None = None,
    l2: Any = None,
    points: int | None = None,
    watch: str | None = None,
    predict: bool = True,
    seed: int = 0,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Learning:
    """Run `q-learning`, `sarsa`, `ac-mc`, `ac-td`, `reinforce` or `dqn` from random weights, many times.

    By default there are 30 runs of 20,000 episodes, cut at 1,000 steps, with step and epsilon 1/20.
    `dqn` has step 1/100, epsilon 1/10, 2 `hidden` units, `batch` 32, `replay` 10,000 and `l2` 1/10,000.
    The curves have 200 `points`, and follow the state `watch`. All cores work unless `jobs` says otherwise.
    """
    counts = {"runs": runs, "episodes": episodes, "max_steps": max_steps, "points": points, "seed": seed}
    network = {"hidden": hidden, "batch": batch, "replay": replay, "l2": l2}
    settings = Settings.of(algorithm, step=step, epsilon=epsilon, **counts, **network)
    deadline, model = Deadline(timeout), Model.of(problem_at(problem, at))
    watched = _watched(model, watch)
    found = train(model, settings, watched, deadline=deadline, jobs=jobs, scheduler=scheduler)
    prediction = Prediction(skipped="it was not asked for")
    if predict:
        prediction = exact.predict(model.problem, settings, exact.last_tables(model, found), deadline)
    return Learning(model, settings, watched, found, prediction)


def _watched(model: Model, name: str | None) -> int:
    """The named state, or else the likeliest start that has a choice, or else the first state with one."""
    problem = model.problem
    if name is None:
        return max(real_choices(problem) or range(len(problem.states)), key=model.start.__getitem__)
    if str(name) not in problem.state_index:
        raise InputError(f"watch: unknown state {quoted(name)}; {suggestion(str(name), problem.states)}")
    return problem.state_index[str(name)]


@dataclass(frozen=True, repr=False, eq=False)
class Learning(Result):
    model: Model
    settings: Settings
    watched: int
    runs: Runs
    """The curves, weights and counts, as arrays by run."""
    prediction: Prediction

    @property
    def problem(self) -> Problem:
        return self.model.problem

    @property
    def title(self) -> str:
        return ": ".join(filter(None, [self.problem.name, self.settings.algorithm]))

    @property
    def final_returns(self) -> list[float | None]:
        """Each run's expected return under its last policy. None if that is improper or the run diverged."""
        return _listed(self.runs.final_returns)

    @property
    def final_policies(self) -> list[dict[str, dict[str, float]] | None]:
        return [None if np.isnan(policy[0]) else self.model.table(policy) for policy in self.runs.policies]

    @cached_property
    def outcomes(self) -> list[int | str]:
        """For each run, a position in `prediction.attractors`, or `settled`, `unsettled` or `diverged`."""
        return outcomes(self.model, self.runs, self.prediction.attractors)

    @property
    def shares(self) -> dict[int | str, float]:
        """The share of runs with each outcome."""
        counts, attractors = Counter(self.outcomes), range(len(self.prediction.attractors))
        return {key: counts[key] / self.settings.runs for key in (*attractors, SETTLED, UNSETTLED, DIVERGED)}

    @property
    def mean_curve(self) -> tuple[Array, Array]:
        """The mean sampled return of the runs that have not yet diverged, and its standard error."""
        return mean_and_error(self.runs.returns)

    @property
    def watched_actions(self) -> list[str]:
        return [action.name for action in self.problem.actions[self.watched]]

    @property
    def estimate_name(self) -> str:
        """What the curves of the watched state show."""
        if self.settings.epsilon is not None:
            return "action value"
        return "probability" if self.settings.algorithm == "reinforce" else "critic's look-ahead"

    def shown_outcomes(self) -> list[int | str]:
        """Those that some run has, and the first few attractors in any case."""
        first = range(_ATTRACTORS_SHOWN)
        return [outcome for outcome, share in self.shares.items() if share or outcome in first]

    def outcome_name(self, outcome: int | str) -> str:
        if isinstance(outcome, int):
            return f"{outcome + 1}. {self.prediction.attractors[outcome].kind}"
        elsewhere = outcome == SETTLED and self.prediction.attractors
        return "settled elsewhere" if elsewhere else outcome

    def report(self) -> list[Block]:
        return learning_report(self)

    def to_dict(self) -> dict[str, Any]:
        runs, prediction, shares = self.runs, self.prediction, self.shares
        settings = {k: to_text(v) if isinstance(v, Fraction) else v for k, v in asdict(self.settings).items()}
        mean, error = self.mean_curve
        return {
            "name": self.problem.name,
            **settings,
            "final_returns": self.final_returns,
            "final_policies": self.final_policies,
            "outcomes": self.outcomes,
            "shares": {word: shares[word] for word in (SETTLED, UNSETTLED, DIVERGED)},
            "diverged": runs.diverged.tolist(),
            "episodes_cut": runs.cut.tolist(),
            "steps": runs.steps.tolist(),
            "prediction": {
                "basis": prediction.basis or None,
                "complete": prediction.complete,
                "skipped": prediction.skipped,
                "notes": [*prediction.notes],
                "attractors": [
                    _attractor_dict(self.problem, a, shares[i]) for i, a in enumerate(prediction.attractors)
                ],
            },
            "curve": {
                "episodes": runs.checkpoints.tolist(),
                "mean_return": _listed(mean),
                "standard_error": _listed(error),
            },
        }

    def to_csv(self, file: str | PathLike[str] | None = None) -> str:
        """The curves, with a row for each run and point. They are saved to `file`, if given."""
        text, state = StringIO(), self.problem.states[self.watched]
        table = csv.writer(text, lineterminator="\n")
        table.writerow(
            ["run", "episode", "return", *(f"estimate({state}, {a})" for a in self.watched_actions)]
        )
        for run, (returns, estimates) in enumerate(zip(self.runs.returns, self.runs.estimates)):
            points = zip(self.runs.checkpoints.tolist(), returns.tolist(), estimates.tolist())
            table.writerows([run, episode, value, *row] for episode, value, row in points if value == value)
        if file is not None:
            write_file(file, text.getvalue())
        return text.getvalue()

    def plot(self, file: PictureFile = None) -> Picture:
        from greedify.plots.learn import draw

        return draw(self, file)


def _listed(values: Array) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]


def _attractor_dict(problem: Problem, attractor: Attractor, share: float) -> dict[str, Any]:
    policies = [
        {
            "policy": {s: {a: str(p.exact) for a, p in row.items()} for s, row in policy.chances.items()},
            "return": policy.expected_return and str(policy.expected_return.exact),
        }
        for policy in attractor.policies
    ]
    ties = [problem.states[state] for state in attractor.ties]
    return {"kind": attractor.kind, "policies": policies, "ties": ties, "share": share}
