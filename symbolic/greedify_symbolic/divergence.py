"""Whether expected TD(λ) and fitted value iteration diverge while they evaluate the problem's policy.

Each is affine in θ, so it is a linear system in (θ, 1), and a drift is a Jordan block like any other.
An algorithm diverges when θ is unbounded from some start.
"""

from __future__ import annotations

from fractions import Fraction
from typing import Literal, TypeAlias

from greedify_core.method import Method
from greedify_symbolic import stability
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.fit import Regression, scaled_td_errors, td_errors
from greedify_symbolic.graphs import reach, reverse
from greedify_symbolic.linear import solve
from greedify_symbolic.scalars import ONE, ZERO, Scalar, Vector, add_multiple, divide, rational
from greedify_symbolic.spaces.base import Space
from greedify_symbolic.study import Study

Fate: TypeAlias = stability.Fate | Literal["improper"]


def trace_decay(method: Method) -> Fraction:
    """The λ of expected TD, which is 0 unless `td` is given."""
    return method.td or Fraction(0)


def fate(study: Study, method: Method, algorithm: str) -> Fate:
    """Of one of `DIVERGING_ALGORITHMS`, on the piece that the study's space is visiting.

    Both step through an improper policy, except TD(1), whose target is the missing value itself.
    """
    space, flows = study.space, algorithm == "expected-td"
    td = trace_decay(method) if flows else Fraction(0)
    problem = study.problem
    on_policy = isinstance(problem.weighting, str)
    if on_policy and isinstance(problem.discount, Fraction) and problem.discount < 1:
        # Every policy is proper, which spares the cases of each parameter.
        return "converges"
    evaluation = study.evaluation(method.epsilon)
    if td == 1:
        return "converges" if evaluation.proper else "improper"
    if evaluation.proper and on_policy:
        # D(I − γP) is positive definite on the states with mass, and no other state is ever reached.
        return "converges"
    regression = Regression.of(evaluation, method.critic, space)
    if _averages_and_leaks(evaluation, regression, method.critic, space):
        return "converges"
    if flows:
        return stability.fate(expected_td(evaluation, regression, rational(td), space), space, flows=True)
    return stability.fate(fitted_value_iteration(evaluation, regression), space, flows=False)


def expected_td(evaluation: Evaluation, regression: Regression, td: Scalar, space: Space) -> list[Vector]:
    """A positive multiple of the matrix of θ̇ = XᵀD(I − γλP)⁻¹(r + γPXθ − Xθ), acting on (θ, 1)."""
    errors, factor = scaled_td_errors(evaluation, regression, td)
    side = -ONE if space.holds(factor * sum(evaluation.mass.values(), ZERO), ">") else ONE
    rows: list[Vector] = [{} for _ in range(regression.width + 1)]
    # `project` drops masses that cannot move the fixed point, but they do decide its stability.
    for sample, error in zip(regression.samples, errors):
        for index, feature in sample.features.items():
            add_multiple(rows[index], side * sample.mass * feature, error)
    return rows


def fitted_value_iteration(evaluation: Evaluation, regression: Regression) -> list[Vector]:
    """The matrix of θ ← the least-norm fit to r + γPXθ, acting on (θ, 1)."""
    width, features = regression.width, [sample.features for sample in regression.samples]
    errors = td_errors(evaluation, regression, ZERO)
    pull = regression.project(add_multiple(dict(x), -ONE, error) for x, error in zip(features, errors))
    gram = regression.pin_unseen(regression.project(features))
    solution = solve(gram, [[row.get(j, ZERO) for j in range(width + 1)] for row in pull])
    rows = [{j: divide(x, solution.bottom) for j, x in enumerate(tops) if x} for tops in solution.tops]
    return [*rows, {width: ONE}]


def _averages_and_leaks(evaluation: Evaluation, regression: Regression, critic: str, space: Space) -> bool:
    """Whether the features are an aggregation whose chain of groups dies out (Gordon's averagers)."""
    model, width = evaluation.model, regression.width
    vectors = model.features if critic == "v" else [x for row in model.action_features for x in row]
    if any([*vector.values()] != [ONE] for vector in vectors):
        return False
    if not model.undiscounted:
        return True
    leads_to: list[list[int]] = [[] for _ in range(width)]
    leaks = set(range(width)).difference(*(sample.features for sample in regression.samples))
    for sample, error in zip(regression.samples, td_errors(evaluation, regression, ZERO)):
        (group,) = sample.features
        slopes = {index: x for index, x in error.items() if index != width}
        leads_to[group] += [index for index, x in slopes.items() if not space.is_zero(x)]
        if not space.is_zero(sum(slopes.values(), ZERO)):
            leaks.add(group)
    return len(reach(reverse(leads_to), leaks)) == width
