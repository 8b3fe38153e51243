"""The fixed-point conditions τθ = w(π_θ), and what they are made of, in closed form.

With free parameters, a closed form holds for almost all their values. Without, it holds at every Gibbs
policy, unless fixed weights let a TD equation turn singular: `Conditions.singular` is 0 there.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from greedify_core.problem import Problem
from greedify_symbolic.elimination import inner
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import Fit, Regression, td_errors
from greedify_symbolic.gibbs.charts import chart_of, policy_in
from greedify_symbolic.gibbs.critics import ActorCritic
from greedify_symbolic.gibbs.family import Family
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.linear import determinant
from greedify_symbolic.model import Model
from greedify_symbolic.scalars import ONE, Poly, Scalar, dot, rational
from greedify_symbolic.spaces import space_of
from greedify_symbolic.study import Study


@dataclass(frozen=True)
class Conditions:
    """For each variable of the chart, τ·log(odds) = gap."""

    policy: dict[int, tuple[Scalar, ...]]
    """Of the states that are visited."""
    fit: Fit
    odds: tuple[Scalar, ...]
    gaps: tuple[Scalar, ...]
    singular: Poly


@dataclass(frozen=True)
class Gradients:
    expected_return: Scalar
    gradient: tuple[Scalar, ...]
    fisher: tuple[tuple[Scalar, ...], ...]
    natural_gradient: tuple[Scalar, ...]


class Derivation:
    """The scalars of its closed forms range over `names`: the chart's variables, then the parameters."""

    def __init__(self, problem: Problem, method: GibbsMethod) -> None:
        self.problem, self.method = problem, method
        study = Study(problem, problem.model_parameters)
        self.family = study.space.generic(lambda: Family(study.model(), method))
        self.chart = chart_of(self.family)
        self._ranges = dict.fromkeys(self.chart.names, self.chart.range) | study.space.ranges
        self.names = tuple(self._ranges)

    @cached_property
    def _critic(self) -> ActorCritic:
        space = space_of(self._ranges)

        def work() -> ActorCritic:
            policy = policy_in(self.chart, [*map(space.parameter, self.chart.names)])
            return ActorCritic(Evaluation(Model(self.problem, space), policy), self.method, space)

        return space.generic(work)

    def conditions(self) -> Conditions:
        return self._critic.space.generic(self._conditions)

    def gradients(self) -> Gradients:
        critic = self._critic
        return critic.space.generic(
            lambda: Gradients(
                critic.evaluation.expected_return, critic.gradient, critic.fisher, critic.natural_gradient
            )
        )

    def _conditions(self) -> Conditions:
        critic, chart = self._critic, self.chart
        policy = {state: tuple(critic.evaluation.policy[state].values()) for state in self.family.slots}
        if critic.weights.theta is None:
            return Conditions(policy, critic.weights, (), (), ONE)
        vectors = chart.vectors
        if self.problem.model_parameters and not self.family.has_numeric_gaps:
            # The family's own scalars range over the parameters alone.
            vectors = [critic.actor.advantage(g.state, g.action, g.reference) for g in self.family.gaps]
        gaps = tuple(dot(vector, [*critic.weights.theta, ONE]) for vector in vectors)
        odds = chart.odds([*map(critic.space.parameter, chart.names)])
        return Conditions(policy, critic.weights, tuple(odds), gaps, td_determinant(critic))


def td_determinant(critic: ActorCritic) -> Poly:
    """It is 0 where the TD equation has less rank than the weighted states' features."""
    evaluation, method = critic.evaluation, critic.method
    if evaluation.model.fixed_weights is None or method.td is None or not method.bootstraps:
        return ONE
    regression = Regression.of(evaluation, method.values, critic.space)
    equations = regression.project(td_errors(evaluation, regression, rational(method.td)))
    rows = [{j: x for j, x in equation.items() if j < regression.width} for equation in equations]
    if any(inner(row, direction) for row in rows for direction in regression.unseen):
        # Successors use weights that no weighted state does. The solution of least norm is Mᵀ(MMᵀ)⁻¹b.
        rows = [{j: x for j, other in enumerate(rows) if (x := inner(row, other))} for row in rows]
    return determinant(regression.pin_unseen(rows))
