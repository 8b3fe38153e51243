"""Q-learning and SARSA rest where the greedy policy's own fit, under ε-greedy visits, keeps it greedy."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_core.formula import to_text
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_properties.prediction.attractors import Prediction, Response, attractors_of, loops
from greedify_symbolic.greedy import Choice, Greedy
from greedify_symbolic.iteration import Iteration
from greedify_symbolic.model import Table
from greedify_symbolic.study import Study

MOST_WEIGHTS_LISTED = 24
"""With more weights than this, listing the greedy policies takes longer than a prediction may."""


def predict_value_learner(
    problem: Problem, algorithm: str, epsilon: Fraction, starts: Sequence[Table], deadline: Deadline
) -> Prediction:
    study = Study(problem)
    iteration = Iteration(study, Method(td=Fraction(0), critic="q", epsilon=epsilon))

    def sarsa(table: Table, may_rest: bool = True) -> Response | None:
        return _response(iteration.api_step(table).choices, may_rest)

    def q_learning(table: Table) -> Response | None:
        solutions = iteration.backup_fixed_points(table)
        if solutions is None or (solutions.free and iteration.expected_return(table) is None):
            return sarsa(table, may_rest=False)
        free = [*solutions.free, *iteration.backup(table).unseen]
        return _response(Greedy(study.lookahead("q"), solutions.point, study.space, free).choices())

    every = _greedy_policies(iteration)
    found, finished = loops(sarsa if algorithm == "sarsa" else q_learning, every or starts, deadline)
    notes = []
    if algorithm == "dqn":
        notes.append("This is for the problem's linear features. The network sees only the inputs.")
    attractors = attractors_of(study.model(), found)
    undetermined = {state for loop in found for _, response in loop for state in response.undetermined}
    if any(habit.state in undetermined for attractor in attractors for habit in attractor.habits):
        notes.append("Some weights are not determined. They are taken as 0 here, and are random in a run.")
    fit = "SARSA(0)" if algorithm == "sarsa" else "Q-learning"
    return Prediction(
        f"policy iteration on the fixed point of {fit}, with epsilon = {to_text(epsilon)}",
        attractors,
        complete=finished and bool(every),
        notes=tuple(notes),
    )


def _response(choices: Sequence[Choice], may_rest: bool = True) -> Response | None:
    best = [choice.actions for choice in choices]
    undetermined = [state for state, choice in enumerate(choices) if choice.by_least_norm]
    return Response(best, may_rest, undetermined) if best else None


def _greedy_policies(iteration: Iteration) -> list[Table]:
    """All of them, or none if they are too many."""
    rows = iteration.study.model().action_features
    if len({weight for row in rows if row[1:] for vector in row for weight in vector}) > MOST_WEIGHTS_LISTED:
        return []
    try:
        return [cell.table for cell in iteration.cells()]
    except LimitError:
        return []
