"""What a Gibbs actor learns from one policy: the critic's weights, ∇J, F and the natural gradient.

The policy's entries are any scalars, so the same code gives closed forms and exact values at a rational
policy. Under π(· | s), Cov(f, g) is Σ π(a)π(b)(f(a) − f(b))(g(a) − g(b)) over the pairs a < b. A fit of
centred features is therefore a fit of their differences, and those do not depend on the policy.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import Any

from greedify_core.conversion import to_fraction
from greedify_core.errors import InputError
from greedify_core.problem import Problem
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import Fit, Regression, Sample, fit
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.graphs import reach
from greedify_symbolic.greedy import Lookahead
from greedify_symbolic.scalars import ONE, ZERO, Scalar, Vector, add_multiple, divide, dot, rational
from greedify_symbolic.spaces.base import Space
from greedify_symbolic.study import Study


class ActorCritic:
    """Each quantity is computed when first asked for. Derivatives are by θ, and need a proper policy."""

    def __init__(self, evaluation: Evaluation, method: GibbsMethod, space: Space) -> None:
        self.evaluation, self.method, self.space = evaluation, method, space
        self.actor = Lookahead(evaluation.model, method.actor)

    @staticmethod
    def at(
        problem: Problem, policy: Sequence[Sequence[Any]], critic: str = "advantage", td: Any = None
    ) -> ActorCritic:
        """At exact probabilities, one row for each state, on a problem without free parameters."""
        if problem.model_parameters:
            raise InputError(f"fix the parameters {', '.join(problem.model_parameters)} first")
        rows = [[to_fraction(chance, "a probability") for chance in row] for row in policy]
        fits = [*map(len, rows)] == [*map(len, problem.actions)]
        if not fits or any(sum(row) != 1 or min(row) < 0 for row in rows):
            raise InputError("a policy gives each state a probability for each action, and they sum to 1")
        study = Study(problem)
        chances = [{action: rational(p) for action, p in enumerate(row) if p} for row in rows]
        return ActorCritic(Evaluation(study.model(), chances), GibbsMethod.of(critic, td), study.space)

    @cached_property
    def weights(self) -> Fit:
        """w(π): Wagner's equation 2 or 3, or the state values that a look-ahead uses."""
        if self.method.critic != "advantage":
            return self.value_fit
        if not self.evaluation.proper:
            return Fit("improper")
        if not self.method.bootstraps:
            return self._fit_advantages(self.evaluation.mass, *self._values)
        # The score has mean 0 in each state, so the state values of the joint fit are the plain TD(λ) fit.
        if self.value_fit.theta is None:
            return self.value_fit
        return self._fit_advantages(self.evaluation.mass, *self._lambda_returns(self.value_fit.theta))

    @cached_property
    def value_fit(self) -> Fit:
        return fit(self.evaluation, self.method.of_values, self.space)

    @cached_property
    def gradient(self) -> tuple[Scalar, ...]:
        """∇J = Σ d(s) Cov(φ, q), with d the discounted visits."""
        (visits, bottom), (values, value_bottom) = self._visits, self._values
        total: Vector = {}
        for sample, gain in self._comparisons(visits, values, value_bottom):
            add_multiple(total, sample.mass * gain, sample.features)
        return self._dense(total, bottom * value_bottom)

    @cached_property
    def fisher(self) -> tuple[tuple[Scalar, ...], ...]:
        """F = Σ d(s) Cov(φ, φ)."""
        visits, bottom = self._visits
        rows: list[Vector] = [{} for _ in range(self.actor.width)]
        for sample, _ in self._comparisons(visits, *self._values):
            for index, entry in sample.features.items():
                add_multiple(rows[index], sample.mass * entry, sample.features)
        return tuple(self._dense(row, bottom) for row in rows)

    @cached_property
    def natural_gradient(self) -> tuple[Scalar, ...]:
        """F⁺∇J, which is the fit of the advantages under d."""
        found = self._fit_advantages(self._visits[0], *self._values)
        assert found.theta is not None
        return found.theta

    @cached_property
    def _values(self) -> tuple[Vector, Scalar]:
        sums = self.evaluation.relevant_values
        return {state: tops[0] for state, tops in sums.tops.items()}, sums.bottom

    @cached_property
    def _visits(self) -> tuple[Vector, Scalar]:
        evaluation, model = self.evaluation, self.evaluation.model
        states = model.start if self.space.is_zero(model.discount) else reach(evaluation.moves, model.start)
        return evaluation.visits(sorted(states), model.start, model.discount)

    def _lambda_returns(self, theta: Sequence[Scalar]) -> tuple[Vector, Scalar]:
        """What a λ-return counts for arriving in each state: (I − γλP)⁻¹((1 − λ)Xθ + λr)."""
        evaluation, model = self.evaluation, self.evaluation.model
        td = rational(self.method.td or Fraction(0))
        states = evaluation.relevant
        gains = [[(1 - td) * dot(model.features[s], theta) + td * evaluation.reward(s)] for s in states]
        sums = evaluation.sum_ahead(states, model.discount * td, gains)
        return {state: tops[0] for state, tops in sums.tops.items()}, sums.bottom

    def _comparisons(
        self, mass: Mapping[int, Scalar], values: Vector, bottom: Scalar
    ) -> list[tuple[Sample, Scalar]]:
        """For each two actions of a state, their difference in features, and in value times `bottom`."""
        model, found = self.evaluation.model, []
        for state, weight in mass.items():
            row, worth = self.evaluation.policy[state], {}
            for action in row:
                move = model.moves[state][action]
                ahead = sum((chance * values[successor] for successor, chance in move.to.items()), ZERO)
                worth[action] = move.reward * bottom + model.discount * ahead
            for a, b in combinations(row, 2):
                difference = self.actor.advantage(state, a, b)
                difference.pop(self.actor.width, None)
                found.append((Sample(state, a, difference, weight * row[a] * row[b]), worth[a] - worth[b]))
        return found

    def _fit_advantages(self, mass: Mapping[int, Scalar], values: Vector, bottom: Scalar = ONE) -> Fit:
        found = self._comparisons(mass, values, bottom)
        firsts = {state: next(iter(self.evaluation.policy[state])) for state in mass}
        # Differences from each state's first action span the rest. If all can be met, no mass matters.
        for chosen in ([pair for pair in found if pair[0].action == firsts[pair[0].state]], found):
            regression = Regression([sample for sample, _ in chosen], self.actor.width, self.space)
            if regression.interpolates:
                break
        return regression.least_squares([gain for _, gain in chosen], bottom)

    def _dense(self, vector: Vector, bottom: Scalar) -> tuple[Scalar, ...]:
        return tuple(divide(vector.get(index, ZERO), bottom) for index in range(self.actor.width))
