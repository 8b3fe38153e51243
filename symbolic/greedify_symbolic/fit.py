"""The fitted weights θ*: the Monte Carlo fit, and the fixed point of TD(λ) or SARSA(λ).

Each state, or each pair of state and action, is a sample with features x and a mass. Its error is an
affine function of θ, and θ* solves Σ mass · x · error(θ) = 0. An affine function of `width` weights is
a vector that keeps its constant term at index `width`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from greedify_core.method import Method
from greedify_symbolic import budget
from greedify_symbolic.elimination import null_space, solve_any, solve_regular
from greedify_symbolic.evaluation import Evaluation, mixture
from greedify_symbolic.scalars import ONE, ZERO, Poly, Scalar, Vector, add_multiple, divide, rational
from greedify_symbolic.spaces.base import Space

Outcome = Literal["fit", "improper", "no-fit"]


@dataclass(frozen=True)
class Fit:
    outcome: Outcome
    theta: tuple[Scalar, ...] | None = None
    """The solution of least norm."""
    free: tuple[Vector, ...] = ()
    """A basis of the directions in which θ fits as well."""

    @property
    def unique(self) -> bool:
        return self.theta is not None and not self.free


@dataclass(frozen=True)
class Sample:
    state: int
    action: int | None
    features: Vector
    mass: Scalar


class Regression:
    """The samples that have mass, and the directions of θ that none of them sees."""

    def __init__(self, samples: Sequence[Sample], width: int, space: Space) -> None:
        self.samples, self.width = samples, width
        self.unseen = null_space((sample.features for sample in samples), width, space)
        self.interpolates = width - len(self.unseen) == len(samples)
        """Whether any targets are met exactly, so that the masses do not matter."""

    @staticmethod
    def of(evaluation: Evaluation, critic: str, space: Space) -> Regression:
        model, masses = evaluation.model, evaluation.mass.items()
        if critic == "v":
            samples = [Sample(state, None, model.features[state], mass) for state, mass in masses]
        else:
            samples = [
                Sample(state, action, model.action_features[state][action], mass * chance)
                for state, mass in masses
                for action, chance in evaluation.policy[state].items()
            ]
        return Regression(samples, model.weight_count(critic), space)

    def project(self, errors: Iterable[Vector]) -> list[Vector]:
        """Σ mass · x · error, as one affine function for each weight."""
        equations: list[Vector] = [{} for _ in range(self.width)]
        for sample, error in zip(self.samples, errors):
            for index, feature in sample.features.items():
                weight = (
                    feature if self.interpolates else sample.mass if feature == 1 else sample.mass * feature
                )
                add_multiple(equations[index], weight, error)
        return equations

    def pin_unseen(self, equations: list[Vector]) -> list[Vector]:
        """Add NNᵀ for the unseen directions N. They are orthogonal to the rest, so this adds Nᵀθ = 0."""
        for direction in self.unseen:
            for index, entry in direction.items():
                add_multiple(equations[index], entry, direction)
        return equations

    def least_squares(self, targets: Iterable[Scalar], bottom: Poly = ONE) -> Fit:
        """The fit to each sample's target over `bottom`."""
        errors = (sample.features | {self.width: -target} for sample, target in zip(self.samples, targets))
        scaled = solve_regular(self.pin_unseen(self.project(errors)))
        return Fit("fit", tuple(divide(weight, bottom) for weight in scaled), self.unseen)


def fit(evaluation: Evaluation, method: Method, space: Space) -> Fit:
    with budget.task():
        return _fit(evaluation, method, space)


def _fit(evaluation: Evaluation, method: Method, space: Space) -> Fit:
    if not evaluation.proper:
        return Fit("improper")
    regression = Regression.of(evaluation, method.critic, space)
    on_policy = evaluation.model.fixed_weights is None
    sees_all = on_policy or len(evaluation.mass) == len(evaluation.relevant)
    if not method.bootstraps or (regression.interpolates and sees_all):
        return monte_carlo(evaluation, regression)
    assert method.td is not None
    equations = regression.project(td_errors(evaluation, regression, rational(method.td)))
    if on_policy:
        # D(I − γP) is positive definite on the states with mass, so only unseen directions are free.
        return Fit("fit", solve_regular(regression.pin_unseen(equations)), regression.unseen)
    solutions = solve_any(equations, space)
    return Fit("no-fit") if solutions is None else Fit("fit", solutions.point, solutions.free)


def monte_carlo(evaluation: Evaluation, regression: Regression) -> Fit:
    """The least-squares fit to v, or to q = r + γ Σ p v."""
    model, values = evaluation.model, evaluation.relevant_values

    def target(sample: Sample) -> Scalar:
        if sample.action is None:
            return values.tops[sample.state][0]
        move = model.moves[sample.state][sample.action]
        ahead = sum((chance * values.tops[successor][0] for successor, chance in move.to.items()), ZERO)
        return move.reward * values.bottom + model.discount * ahead

    return regression.least_squares(map(target, regression.samples), values.bottom)


def td_errors(evaluation: Evaluation, regression: Regression, td: Scalar) -> list[Vector]:
    return scaled_td_errors(evaluation, regression, td)[0]


def scaled_td_errors(evaluation: Evaluation, regression: Regression, td: Scalar) -> tuple[list[Vector], Poly]:
    """Each sample's estimate minus its λ-return, times a common factor that is not 0, and that factor.

    For states that is (I − γλP)⁻¹(Xθ − r − γPXθ). A pair adds its own first step to that of its successors,
    whose features are then the policy's mean of φ.
    """
    model, width, states = evaluation.model, regression.width, evaluation.relevant
    by_pair = regression.samples[0].action is not None
    features = {
        s: mixture(evaluation.policy[s], model.action_features[s]) if by_pair else model.features[s]
        for s in states
    }

    def one_step(own: Vector, to: Vector, reward: Scalar) -> Vector:
        return add_multiple(own | {width: -reward}, -ONE, model.expected_next(to, features))

    errors = {s: one_step(features[s], evaluation.moves[s], evaluation.reward(s)) for s in states}
    bottom = ONE
    if td:
        columns = sorted(set().union(*errors.values()))
        gains = [[errors[state].get(column, ZERO) for column in columns] for state in states]
        sums = evaluation.sum_ahead(states, model.discount * td, gains)
        errors, bottom = {s: dict(zip(columns, tops)) for s, tops in sums.tops.items()}, sums.bottom

    def error(sample: Sample) -> Vector:
        if sample.action is None:
            return errors[sample.state]
        move = model.moves[sample.state][sample.action]
        first = add_multiple({}, bottom, one_step(sample.features, move.to, move.reward))
        return add_multiple(first, td, model.expected_next(move.to, errors)) if td else first

    return [*map(error, regression.samples)], bottom
