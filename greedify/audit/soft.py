"""What statements about Gibbs policies require, on examples whose policy has one degree of freedom.

Such a policy is fixed by the odds of the start's second action against its first. It is a fixed point at
τ exactly when τ·log(odds) is the critic's preference for that action.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sympy

from greedify.analyses.gibbs import gibbs
from greedify.audit.deciding import Fact, Facts, Here, claimed, symbols, throughout
from greedify.audit.entry import Finding, together
from greedify_core.problem import Problem
from greedify_symbolic.evaluation import mixture
from greedify_symbolic.gibbs.critics import ActorCritic
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.scalars import ONE, ZERO, Scalar, divide, dot

_PREFERENCE = "the critic's preference"


def _actor_critic(here: Here, critic: str, td: int | None = None) -> ActorCritic:
    return ActorCritic(here.study.evaluation(), GibbsMethod.of(critic, td), here.space)


def _preference(learner: ActorCritic, weights: Sequence[Scalar] | None) -> Scalar:
    assert weights is not None
    return dot(learner.actor.advantage(0, 1, 0), [*weights, ONE])


def _is_stationary(learner: ActorCritic) -> bool:
    return all(map(learner.space.is_zero, learner.gradient))


def gradient_favours_the_second_action(here: Here) -> Iterator[Fact]:
    if len(here.study.evaluation().policy[0]) > 1:
        learner = _actor_critic(here, "advantage")
        yield Fact("∇J toward right", _preference(learner, learner.gradient), ">")


def _bias(learner: ActorCritic) -> list[Scalar]:
    """Fŵ − ∇J."""
    weights = learner.weights.theta or ()
    return [
        dot(dict(enumerate(row)), weights) - slope for row, slope in zip(learner.fisher, learner.gradient)
    ]


def is_natural_gradient(critic: str) -> Facts:
    return lambda here: (
        Fact(f"(Fŵ − ∇J)[{i}]", gap) for i, gap in enumerate(_bias(_actor_critic(here, critic)))
    )


def bias_of_the_q_critic(here: Here) -> Iterator[Fact]:
    learner, model = _actor_critic(here, "q"), here.study.model()
    evaluation, weights = learner.evaluation, learner.weights.theta or ()
    visits, bottom = evaluation.visits(evaluation.relevant, model.start, model.discount)
    means = {state: mixture(evaluation.policy[state], model.action_features[state]) for state in visits}
    for index, bias in enumerate(_bias(learner)):
        terms = (
            visits[s] * mean.get(index, ZERO) * (evaluation.value(s) - dot(mean, weights))
            for s, mean in means.items()
        )
        yield Fact(f"(Fŵ − ∇J)[{index}]", bias, "==", divide(sum(terms, ZERO), bottom))


def indifferent_when_stationary(critic: str) -> Facts:
    def facts(here: Here) -> Iterator[Fact]:
        if _is_stationary(learner := _actor_critic(here, critic)):
            yield Fact(_PREFERENCE, _preference(learner, learner.weights.theta))

    return facts


def no_rest_when_stationary(critic: str, td: int | None = None) -> Facts:
    """No τ > 0 fits a non-uniform policy unless the preference has the sign of log(odds)."""

    def facts(here: Here) -> Iterator[Fact]:
        learner = _actor_critic(here, critic, td)
        chances = learner.evaluation.policy[0]
        if _is_stationary(learner) and (side := here.space.sign(chances[1] - chances[0])):
            yield Fact(_PREFERENCE, _preference(learner, learner.weights.theta), "<=" if side > 0 else ">=")

    return facts


def no_optimum_rests(problem: Problem, critic: str, td: int | None = None) -> Finding:
    """A stationary policy that is a fixed point refutes this only once it is proved to be the best."""
    found = throughout(problem, no_rest_when_stationary(critic, td))
    if found.witness is None:
        return found
    fixed = problem.at({name: found.witness[name] for name in problem.declared_ranges})
    truth = ActorCritic.at(fixed, fixed.policy, critic, td).evaluation
    value = truth.expected_return
    best = claimed(problem, {"holds": f"J <= {value}"})
    if best.verdict != "proved":
        return Finding("undecided", (f"{problem.name}: a stationary fixed point is not known to be optimal",))
    first, second = (sympy.Rational(str(truth.policy[0][action])) for action in (0, 1))
    tau = sympy.Rational(found.witness[_PREFERENCE]) / sympy.log(second / first)
    chances = ", ".join(map(str, truth.policy[0].values()))
    line = f"{problem.name}: the policy ({chances}) has ∇J = 0 and J = {value}, and rests at τ = {tau}"
    witness = {name: found.witness[name] for name in problem.declared_ranges} | {"tau": str(tau)}
    return Finding("refuted", (line, *best.evidence), witness)


def about_the_condition(problem: Problem, critic: str, *claims: Mapping[str, str]) -> Finding:
    """Claims on the condition τ·logit(p) = gap(p) that `gibbs` derives, for all tau > 0 and kappa in (0, 1].

    They write `{gap}`, and `{slope}` for the derivative of the gap by logit(p).
    """
    derived = gibbs(problem, critic=critic)
    if not derived.conditions:
        return Finding("undecided", (f"{problem.name}: the condition was not derived",))
    (chance,), (condition,) = derived.variables, derived.conditions
    slope = sympy.factor(chance * (1 - chance) * condition.rhs.diff(chance))
    algebra = symbols(**{chance.name: "(0, 1)"}, tau="(0, inf)", kappa="(0, 1]")
    written: list[dict[str, Any]] = [
        {key: text.format(gap=f"({condition.rhs})", slope=f"({slope})") for key, text in claim.items()}
        for claim in claims
    ]
    line = f"{problem.name}, {critic} critic: {condition.lhs} = {condition.rhs}"
    return together(Finding("proved", (line,)), claimed(algebra, *written))


def count_fixed_points(problem: Problem, critic: str, tau: str, count: int) -> Finding:
    found = gibbs(problem, critic=critic, tau=tau)
    line = f"{problem.name}, τ = {tau}: {len(found.fixed_points or ())} fixed points, by interval arithmetic"
    if not found.complete:
        return Finding("undecided", (f"{line}, and perhaps more",))
    return Finding("proved" if len(found.fixed_points or ()) == count else "refuted", (line,))
