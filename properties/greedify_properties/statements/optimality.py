"""Wagner's Theorems 2 and 3: Gibbs policy iteration does not rest at, or near, an optimum."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from hypothesis import strategies as st

from greedify_numeric import gibbs, optimisation
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.model import Array, Model
from greedify_properties.statements import exact
from greedify_properties.statements.statement import require, statement
from greedify_properties.strategies.optima import Optimum, gibbs_optima

_SMALL = 1e-8


@dataclass(frozen=True)
class Case(Optimum):
    critic: str
    td: Fraction | None

    @cached_property
    def solver(self) -> gibbs.Critic:
        return gibbs.Critic(Model.of(self.problem), self.critic, None if self.td is None else float(self.td))

    @cached_property
    def theta(self) -> Array:
        return np.log(2) * np.array(self.exponents)

    def at(self, theta: Array) -> Evaluation:
        return Evaluation(self.solver.model, self.solver.policy(theta, 1.0))

    @cached_property
    def optimum(self) -> Evaluation:
        return self.at(self.theta)

    @cached_property
    def score(self) -> Array:
        return gibbs.centred(self.optimum, self.solver.features)

    @cached_property
    def dimension(self) -> int:
        return int(np.linalg.matrix_rank(self.score, _SMALL))

    @cached_property
    def unit(self) -> float:
        return float(abs(self.optimum.action_values).max())

    @cached_property
    def pull(self) -> Array:
        """The preferences of the critic's ŵ at the optimum, less each state's mean."""
        return self.score @ self.solver.evaluate(self.optimum.policy)

    @property
    def uniform(self) -> bool:
        return np.allclose(self.optimum.policy, self.solver.model.uniform)

    @cached_property
    def resting_tau(self) -> float | None:
        """The τ, if any, at which a step of policy iteration leaves a non-uniform optimum as it is."""
        own = self.score @ self.theta
        if self.uniform or not (tau := float(self.pull @ own / (own @ own))) > _SMALL * self.unit:
            return None
        steps = gibbs.orbit(gibbs.optimistic_policy_iteration(self.solver, tau * self.theta, 1.0, tau), 2)
        return tau if np.allclose(steps.policy[0], steps.policy[1], rtol=_SMALL, atol=0) else None


@st.composite
def _cases(draw: st.DrawFn, dropped: frozenset[str], uniform: bool | None = None) -> Case:
    options: dict[str, Any] = {"uniform": uniform}
    critic = draw(st.sampled_from(["advantage", "q"]))
    td = draw(st.sampled_from([None, None, Fraction(1)]))
    if dropped:
        # A biased critic pulls along θ, as a fixed point needs, whenever the policy has one way to move.
        options = {"uniform": False, "max_states": 3, "max_actions": 2, "max_weights": 1}
    if "centred-features" in dropped:
        critic = "q"
        options |= {"approximator": "action_features", "max_states": 2, "max_actions": 3}
    elif critic == "q":
        options["approximator"] = "aggregation"
    if "matched-weighting" in dropped:
        options |= {"discount": Fraction(1, 2), "weighting": "visits"}
    optimum = draw(gibbs_optima(**options))
    if "unbiased" in dropped:
        td = draw(st.sampled_from([Fraction(0), Fraction(1, 2)]))
        if optimum.problem.aggregation is None:
            optimum = Optimum(
                optimum.problem.replace(aggregation=[optimum.problem.states]), optimum.exponents
            )
    case = Case(optimum.problem, optimum.exponents, critic, td)
    if dropped and not _unbeaten(case):
        draw(st.nothing())
    return case


def _unbeaten(case: Case) -> bool:
    """A counterexample is plainer at a global optimum, so those that a scan along θ beats are passed over."""
    returns = case.at(np.linspace(-20, 20, 81)[:, None] * case.theta).expected_return
    return bool(returns.max() <= case.optimum.expected_return + _SMALL * case.unit)


def _unbiased(case: Case) -> bool:
    """The critic is fitted to the true action values, as by Monte Carlo."""
    return case.td is None or case.td == 1


def _matched_weighting(case: Case) -> bool:
    """States are weighted as in ∇J, by their discounted visits."""
    return case.problem.weighting == "discounted" or (
        case.problem.weighting == "visits" and case.problem.discount == 1
    )


def _centred_features(case: Case) -> bool:
    """The critic's features still lie in their own span once each state's mean is taken off."""
    features = case.solver.features
    ranks = (
        np.linalg.matrix_rank(matrix, _SMALL) for matrix in (features, np.hstack([features, case.score]))
    )
    return case.critic == "advantage" or len(set(ranks)) == 1


_HYPOTHESES = {
    "unbiased": _unbiased,
    "matched-weighting": _matched_weighting,
    "centred-features": _centred_features,
}
_GAP = (
    "The printed theorem lacks the hypothesis centred-features, and is false without it for the q critic "
    "(see --drop centred-features). It leaves matched-weighting unsaid."
)


def _compatible(case: Case) -> bool:
    return all(holds(case) for holds in _HYPOTHESES.values())


def _strict_optimum(case: Case) -> bool:
    """So a flat J, or a saturated policy, is never taken for an optimum."""
    curvatures = np.linalg.eigvalsh(gibbs.policy_hessian(case.optimum))
    stationary = abs(gibbs.policy_gradient(case.optimum)).max() < 1e-12 * case.unit
    return bool(stationary and 0 < (curvatures < -1e-12 * case.unit).sum() == case.dimension)


def _kinds(case: Case) -> Iterator[str]:
    yield "uniform optimum" if case.uniform else "non-uniform optimum"
    yield f"critic: {case.critic}"
    yield "aggregation" if case.problem.aggregation else "action features"
    yield f"policy dimensions: {case.dimension}"
    if case.problem.discount != 1:
        yield "discounted"


def _confirm(case: Case) -> dict[str, Any]:
    """∇J is 0, and the critic's log-odds are a positive multiple of the policy's own, which are not 0."""
    truth = exact.actor_critic(case.problem, case.critic, case.td)
    weights = exact.fractions(truth.weights.theta or ())
    pull, own = (exact.log_odds(case.problem, vector) for vector in (weights, case.exponents))
    ratio = next((a / b for a, b in zip(pull, own) if b), Fraction(0))
    if ratio <= 0 or pull != [ratio * b for b in own] or any(truth.gradient):
        return {}
    bottom = "log(2)" if ratio.denominator == 1 else f"({ratio.denominator}*log(2))"
    return {
        "fails": "the policy, at θ = exponents · log 2, is an optimum and a fixed point at this tau",
        "critic_weights": weights,
        "tau": f"{ratio.numerator}/{bottom}",
    }


@statement(
    _cases,
    name="theorem-2",
    hypotheses=_HYPOTHESES,
    non_trivial=_strict_optimum,
    kinds=_kinds,
    confirm=_confirm,
    min_share=0.9,
    notes=[_GAP, "A non-vacuous example also has its policy at a strict local maximum of J."],
)
def theorem_2(case: Case) -> None:
    """An optimum that is a fixed point of Gibbs policy iteration, for any τ and κ, is the uniform policy."""
    require(case.resting_tau is None, "a non-uniform optimum is a fixed point")
    # The step that the proof rests on. It would catch a critic that is wrong but happens not to pull along θ.
    if _compatible(case):
        require(abs(case.pull).max() < _SMALL * case.unit, "at an optimum, the critic prefers some action")


@dataclass(frozen=True)
class WarmCase(Case):
    tau: Fraction | None
    """None is the τ at which the optimum rests, or failing that 1."""

    @cached_property
    def temperature(self) -> float:
        return float(self.tau or self.resting_tau or 1)

    @cached_property
    def fixed(self) -> optimisation.Solution:
        start = self.temperature * self.theta if self.resting_tau else None
        return optimisation.gibbs_fixed_point(self.solver, self.temperature, start)

    @cached_property
    def fixed_theta(self) -> Array:
        """Of all the weights that give the fixed policy, those nearest to the optimum's."""
        assert self.fixed.weights is not None
        return self.theta + np.linalg.pinv(self.score, _SMALL) @ self.score @ (
            self.fixed.weights / self.temperature - self.theta
        )

    @cached_property
    def push(self) -> Array:
        """τFθ at the fixed point."""
        return self.temperature * gibbs.fisher_matrix(self.fixed.evaluation) @ self.fixed_theta


@st.composite
def _warm_cases(draw: st.DrawFn, dropped: frozenset[str]) -> WarmCase:
    case = draw(_cases(dropped, uniform=False))
    tau = (
        None if dropped else draw(st.sampled_from([Fraction(1), Fraction(1, 2), Fraction(4), Fraction(1, 5)]))
    )
    return WarmCase(case.problem, case.exponents, case.critic, case.td, tau)


@statement(
    _warm_cases,
    name="theorem-3",
    hypotheses=_HYPOTHESES,
    non_trivial=lambda case: (
        _strict_optimum(case) and case.fixed.converged and abs(case.push).max() > _SMALL * case.unit
    ),
    kinds=_kinds,
    confirm=_confirm,
    min_share=0.5,
    notes=[
        _GAP,
        "The printed theorem uses infinitesimals. Here L is the largest ‖∇²J‖ at 65 points between the two.",
    ],
)
def theorem_3(case: WarmCase) -> None:
    """A fixed point θ keeps its distance from an optimum θ*: ‖θ − θ*‖ ≥ τ‖Fθ‖/L, where ∇J is L-Lipschitz."""
    if not case.fixed.converged:
        return
    hessians = gibbs.policy_hessian(case.at(np.linspace(case.theta, case.fixed_theta, 65)))
    reach = np.linalg.norm(hessians, 2, axis=(1, 2)).max() * np.linalg.norm(case.fixed_theta - case.theta)
    require(
        reach >= np.linalg.norm(case.push) - _SMALL * case.unit, "the fixed point is too near the optimum"
    )
    if _compatible(case):
        gradient = gibbs.policy_gradient(case.fixed.evaluation)
        require(np.allclose(gradient, case.push, atol=_SMALL * case.unit), "∇J is not τFθ at a fixed point")
