"""The exact engine and the floating-point solvers are independent witnesses, and must agree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from hypothesis import strategies as st

from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_numeric import gibbs, iteration
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.greedy import best_actions
from greedify_numeric.iteration import Approximator
from greedify_numeric.projection import Fit
from greedify_properties.statements import exact
from greedify_properties.statements.statement import require, statement
from greedify_properties.strategies.general import action_features, policies, problems
from greedify_symbolic.study import Study

Comparison = tuple[str, Iterable[Any], Any]
"""A name, the exact scalars with None where there is no value, and the floats with NaN there."""


@dataclass(frozen=True)
class Case:
    problem: Problem
    critic: str
    td: Fraction | None
    epsilon: Fraction

    @property
    def method(self) -> Method:
        return Method(self.td, self.critic, self.epsilon)

    @cached_property
    def solver(self) -> Approximator:
        return Approximator(self.problem, **vars(self.method))

    @cached_property
    def evaluation(self) -> Evaluation:
        return self.solver.evaluate(self.solver.model.policy)

    @cached_property
    def fit(self) -> Fit:
        return self.solver.fit(self.evaluation)


@st.composite
def _cases(draw: st.DrawFn) -> Case:
    problem = draw(problems(kind=None, max_states=4, max_actions=2, ties=draw(st.integers(0, 4)) == 4))
    weights = st.dictionaries(st.sampled_from(problem.states), st.integers(1, 3), min_size=1)
    problem = problem.replace(
        policy=draw(policies(problem, positive=draw(st.booleans()))),
        start=draw(
            st.sampled_from(["A", "A", dict.fromkeys(problem.states, Fraction(1, len(problem.states)))])
        ),
        weighting=draw(st.sampled_from(["visits", "discounted"]) | weights),
        action_features=draw(st.none() | action_features(problem)),
    )
    return Case(
        problem,
        critic=draw(st.sampled_from(["v", "q"])),
        td=draw(st.sampled_from([None, Fraction(0), Fraction(1, 3)])),
        epsilon=draw(st.sampled_from([Fraction(0), Fraction(0), Fraction(1, 5)])),
    )


def _at_the_policy(case: Case) -> Iterator[Comparison]:
    study, floats = Study(case.problem), case.evaluation
    evaluation, fit = study.evaluation(case.epsilon), study.fit(case.method)
    yield "the values", evaluation.values, floats.values
    yield "the weighting", evaluation.weighting, floats.weighting
    yield "the return", [evaluation.expected_return], [floats.expected_return if floats.proper else np.nan]
    yield "the fit", fit.theta or [None] * len(case.fit.weights), case.fit.weights
    if greedy := study.greedy_at(fit, case.critic):
        require(fit.unique == case.fit.unique, "they differ on whether the fit is unique")
        rows = zip(greedy.choices(), case.problem.actions)
        tied = [action in choice.actions for choice, actions in rows for action in range(len(actions))]
        best = best_actions(floats.model, case.solver.action_values(case.fit.weights))
        require(tied == best.tolist(), "they differ on the greedy actions")


def _attractors(case: Case) -> Iterator[Comparison]:
    found, model, method = (
        exact.attractors_of(case.problem, case.method),
        case.solver.model,
        vars(case.method),
    )
    continua = [point.table for point in found.avi if not point.unique]
    for name, points, solver in (
        ("API", found.fixed_points, iteration.api_fixed_points),
        ("AVI", found.avi, iteration.avi_fixed_points),
    ):
        floats = {
            tuple(np.flatnonzero(policy) - model.first[:-1]): theta
            for policy, theta in solver(model, **method)
        }
        tables = {point.table for point in points}
        # The float solver tries one point of AVI's line of rest, which may lie outside the policy's cell.
        require(
            floats.keys() == tables if name == "API" else floats.keys() <= tables,
            f"they differ on {name}'s fixed points",
        )
        for point in points:
            assert point.theta is not None
            theta = np.array(exact.fractions(point.theta), float)
            step = case.solver.api_step if name == "API" else case.solver.avi_step
            yield f"a step of {name} from its fixed point", point.theta, step(theta).weights
            if point.table in floats and (name == "API" or point.table not in continua):
                yield f"a fixed point of {name}", point.theta, floats[point.table]
    for cycle in found.cycles:
        run = iteration.approximate_policy_iteration(model, exact.fractions(cycle[-1].theta or ()), **method)
        yield "a cycle of API", [x for step in cycle for x in step.theta or ()], run.thetas[1:].ravel()


def _gibbs(case: Case) -> Iterator[Comparison]:
    floats, solver = (
        Evaluation(case.solver.model),
        gibbs.Critic(case.solver.model, "advantage", case.solver.td),
    )
    truth = exact.actor_critic(case.problem, "advantage", case.td)
    yield "the advantage critic", truth.weights.theta or [None] * solver.size, solver.evaluate(floats.policy)
    if floats.proper and floats.policy.all():
        yield "the policy gradient", truth.gradient, gibbs.policy_gradient(floats)
        yield "the Fisher matrix", chain(*truth.fisher), gibbs.fisher_matrix(floats).ravel()


def _well_conditioned(case: Case) -> bool:
    """The floating-point fit does not report that it lost most of its digits."""
    return not (case.fit.exists and case.fit.ill_conditioned and case.fit.unique)


def _kinds(case: Case) -> Iterator[str]:
    yield f"critic: {case.critic}, " + ("Monte Carlo" if case.td is None else "TD")
    yield f"weighting: {case.problem.weighting if isinstance(case.problem.weighting, str) else 'fixed'}"
    if case.evaluation.endless.any():
        yield "may run for ever"
    if not case.fit.exists:
        yield "no fit" if case.evaluation.proper else "improper"
    elif not case.fit.unique:
        yield "least-norm fit"
    if case.epsilon:
        yield "exploring"


def _disagreement(case: Case) -> dict[str, Any]:
    for compare in (_at_the_policy, _attractors, _gibbs):
        try:
            for name, scalars, floats in compare(case):
                truth = [None if scalar is None else exact.fractions([scalar])[0] for scalar in scalars]
                rounded = np.array([np.nan if value is None else float(value) for value in truth])
                if rounded.shape != np.shape(floats) or not np.allclose(
                    floats, rounded, 1e-8, 1e-9, equal_nan=True
                ):
                    return {"fails": f"they differ on {name}", "exact": truth, "numeric": floats}
        except AssertionError as error:
            return {"fails": str(error)}
    return {}


@statement(
    _cases(),
    name="exact-equals-numeric",
    hypotheses={"well-conditioned": _well_conditioned},
    non_trivial=lambda case: case.solver.model.rewards.any(),
    kinds=_kinds,
    confirm=_disagreement,
    min_share=0.5,
)
def exact_equals_numeric(case: Case) -> bool:
    """The exact and the floating-point solvers agree on values, weightings, fits, greedy actions, attractors
    and the Gibbs critics.
    """
    return not _disagreement(case)
