"""Wagner's Theorem 1."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from greedify_core.problem import Problem
from greedify_numeric import gibbs
from greedify_numeric.model import Array, Model
from greedify_properties.statements import exact
from greedify_properties.statements.statement import statement
from greedify_properties.strategies.general import action_features, problems

_STEPS = 4
_KAPPAS = st.sampled_from([Fraction(1, 2), Fraction(1), Fraction(1, 4), Fraction(9, 10)])
_TAUS = st.sampled_from([Fraction(1), Fraction(2), Fraction(5), Fraction(1, 2)])


@dataclass(frozen=True)
class Schedules:
    """κ and τ at each step, from weights of 0."""

    problem: Problem
    critic: str
    td: Fraction | None
    kappa: tuple[Fraction, ...]
    tau: tuple[Fraction, ...]


@st.composite
def _schedules(draw: st.DrawFn, dropped: frozenset[str]) -> Schedules:
    problem = draw(problems(min_actions=2, max_states=4))
    if draw(st.booleans()):
        problem = problem.replace(action_features=draw(action_features(problem)))
    return Schedules(
        problem,
        critic=draw(st.sampled_from(["advantage", "q"])),
        td=draw(st.sampled_from([None, Fraction(0), Fraction(1, 2)])),
        kappa=draw(st.tuples(*[_KAPPAS] * _STEPS)),
        tau=draw(st.tuples(*[_TAUS] * _STEPS)) if dropped else (draw(_TAUS),) * _STEPS,
    )


@lru_cache(maxsize=1)
def _policies(case: Schedules) -> tuple[Array, Array]:
    critic = gibbs.Critic(Model.of(case.problem), case.critic, None if case.td is None else float(case.td))
    kappa, tau, start = np.array(case.kappa, float), np.array(case.tau, float), np.zeros(critic.size)
    optimistic = gibbs.optimistic_policy_iteration(critic, start, kappa.__getitem__, tau.__getitem__)
    natural = gibbs.natural_actor_critic(critic, start, kappa.__getitem__, (kappa / tau).__getitem__)
    return gibbs.orbit(optimistic, _STEPS + 1).policy, gibbs.orbit(natural, _STEPS + 1).policy


def _constant_temperature(case: Schedules) -> bool:
    """τ is the same at every step."""
    return len(set(case.tau)) == 1


def _moves(case: Schedules) -> bool:
    return bool(np.ptp(_policies(case)[0], axis=0).max() > 1e-3)


def _confirm(case: Schedules) -> dict[str, Any]:
    """Both reach θ₁ = κ₀ŵ₀/τ₀, with ŵ₀ rational. They share ŵ₁, so their θ₂ differ by a multiple of θ₁."""
    (kappa_0, kappa_1, *_), (tau_0, tau_1, *_) = case.kappa, case.tau
    uniform = {
        s: {a.name: Fraction(1, len(row)) for a in row}
        for s, row in zip(case.problem.states, case.problem.actions)
    }
    first = exact.actor_critic(case.problem.replace(policy=uniform), case.critic, case.td)
    estimate = exact.fractions(first.weights.theta or ())
    gap = [(1 - kappa_1) * (tau_0 / tau_1 - 1) * kappa_0 / tau_0 * weight for weight in estimate]
    return {"gap_in_theta_at_step_2": gap} if any(exact.log_odds(case.problem, gap)) else {}


@statement(
    lambda dropped: _schedules(dropped).filter(_moves),
    name="theorem-1",
    hypotheses={"constant-temperature": _constant_temperature},
    kinds=lambda case: [f"critic: {case.critic}", "Monte Carlo" if case.td is None else "TD"],
    confirm=_confirm,
    min_share=0.9,
    notes=["The printed proof lets τ vary, but its equation 10 holds only for constant τ."],
)
def theorem_1(case: Schedules) -> bool:
    """Optimistic policy iteration and NAC(κ) with α = κ/τ pass through the same Gibbs policies."""
    return np.allclose(*_policies(case), rtol=0, atol=1e-7)
