"""Where a sampled learner should end up, by the exact analysis of its expected updates.

A prediction holds in the limit of small steps and many episodes. It proves nothing about any one run.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import Any

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError, TimeLimitError
from greedify_core.problem import END, Problem
from greedify_numeric.learners.settings import Settings
from greedify_numeric.learners.training import Runs
from greedify_numeric.model import Model
from greedify_properties.prediction.actors import predict_actor
from greedify_properties.prediction.attractors import Prediction
from greedify_properties.prediction.value_learners import predict_value_learner
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.graphs import components
from greedify_symbolic.model import Table, deterministic, exploring
from greedify_symbolic.study import Study

USUAL_SECONDS = 5
_MOST_STARTS = 100


def predict(
    problem: Problem, settings: Settings, starts: Sequence[Table] = (), deadline: Deadline | None = None
) -> Prediction:
    """Where the policies are too many to list, the prediction holds the attractors that `starts` lead to."""
    limit = deadline if deadline and deadline.seconds else Deadline(USUAL_SECONDS)

    def work() -> Prediction:
        sampled = problem.replace(weighting=None, policy=None, claims=None, parameters=None)
        uniform = exploring(sampled, deterministic((0,) * len(problem.states)), Fraction(1))
        wandering = Evaluation(Study(sampled).model(), uniform)
        if not wandering.proper:
            return Prediction(skipped="every policy that explores may run for ever; lower the discount")
        if wandering.runs_for_ever and len(components(wandering.moves, wandering.relevant)) > 1:
            sampled = _with_restarts(sampled, settings.max_steps)
        if settings.epsilon is None:
            found = predict_actor(sampled, settings.algorithm, starts, limit)
        else:
            found = predict_value_learner(sampled, settings.algorithm, settings.epsilon, starts, limit)
        if problem.weighting == "visits":
            return found
        note = "A learner weights states by its own visits, so the problem's weighting is not used."
        return replace(found, notes=(*found.notes, note))

    try:
        return limit.run(work)
    except TimeLimitError:
        return Prediction(skipped=f"it takes more than {limit.seconds:g} s; allow more with --timeout")
    except LimitError as error:
        return Prediction(skipped=str(error))


def _with_restarts(problem: Problem, max_steps: int) -> Problem:
    """The same values, where each step may end the episode and the discount is raised to make up for it.

    A long-run share of time gives no weight to the states on the way in, yet a learner meets them after
    every cut.
    """
    discount: Any = problem.discount
    goes_on = max(discount, 1 - Fraction(1, max(max_steps, 2)))

    def shortened(to: Sequence[tuple[int, Any]]) -> dict[str, Fraction]:
        chances = {problem.states[successor]: goes_on * chance for successor, chance in to}
        return chances | {END: 1 - sum(chances.values(), Fraction(0))}

    states = {
        state: {action.name: {"to": shortened(action.to), "reward": action.reward} for action in actions}
        for state, actions in zip(problem.states, problem.actions)
    }
    return problem.replace(states=states, discount=discount / goes_on)


def last_tables(model: Model, runs: Runs) -> list[Table]:
    """The likeliest actions of the runs' last policies, the commonest table first."""
    bounds = list(pairwise(model.first))
    policies = runs.policies[~runs.diverged][:_MOST_STARTS]
    tables = Counter(tuple(int(policy[low:high].argmax()) for low, high in bounds) for policy in policies)
    return [table for table, _ in tables.most_common()]
