"""Follow optimistic policy iteration or NAC(κ) from a start, in floating point."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from greedify.analyses.conventions import about
from greedify.analyses.gibbs import gibbs_conventions, require_suitable
from greedify.analyses.gibbs_points import ByAction, by_action, finite, float_critic
from greedify.analyses.gibbs_schedules import Schedule
from greedify.analyses.result import DONE, UNDECIDED, Result
from greedify.analyses.trace import starting_weights
from greedify.report.blocks import Block
from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, LimitError
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.gibbs import (
    Critic,
    Iterate,
    gibbs_policy,
    natural_actor_critic,
    optimistic_policy_iteration,
)
from greedify_numeric.model import Array, to_float
from greedify_numeric.regimes import STILL, period, regimes
from greedify_properties.gibbs.optimum import returns_of
from greedify_symbolic.gibbs.method import GibbsMethod

if TYPE_CHECKING:
    from greedify.plots.style import Picture, PictureFile

USUAL_STEPS = 3_000
MAX_STEPS = 100_000
_MOST_NUMBERS = 10_000_000
_SLICE = 25
_VANISHING = 1e-18
_FADING, _FADING_ON_A_SCHEDULE = 1e-5, 2e-3
"""A schedule brings an orbit to its limit at the rate of a power of k, not geometrically."""


@dataclass(frozen=True)
class Step:
    policy: ByAction
    weights: tuple[float, ...]
    """w in optimistic policy iteration, and θ in NAC(κ)."""
    theta: tuple[float, ...] | None
    """The actor's weights. None where the policy is greedy."""
    estimate: tuple[float, ...] | None
    """ŵ, the critic's evaluation of the policy."""
    expected_return: float | None

    def to_dict(self) -> dict[str, Any]:
        vectors = {"weights": self.weights, "theta": self.theta, "estimate": self.estimate}
        listed = {name: vector and [*map(finite, vector)] for name, vector in vectors.items()}
        return {"policy": self.policy, **listed, "return": self.expected_return}


@dataclass(frozen=True)
class Settings:
    """Optimistic policy iteration has κ and τ. NAC(κ) has κ and α, which may have been given as κ/τ."""

    algorithm: str
    kappa: Schedule
    tau: Schedule | None
    alpha: Schedule | None

    @staticmethod
    def of(algorithm: str, kappa: Any, tau: Any, alpha: Any, steps: int) -> Settings:
        if algorithm == "opi" and alpha is not None:
            raise InputError("alpha is the step size of nac; for opi, give tau = kappa/alpha")
        if algorithm == "nac" and (tau is None) == (alpha is None):
            raise InputError("nac needs its step size: give either alpha, or tau for alpha = kappa/tau")
        kappas = Schedule.of("kappa", 1 if kappa is None else kappa, steps)
        if alpha is not None:
            kappas.require(lambda x: (x >= 0) & (x <= 1), "in [0, 1]")
            alphas = Schedule.of("alpha", alpha, steps)
            alphas.require(lambda x: x > 0, "positive")
            return Settings(algorithm, kappas, None, alphas)
        plain = "; for plain NAC, give kappa 0 and alpha in place of tau" * (algorithm == "nac")
        kappas.require(lambda x: (x > 0) & (x <= 1), f"in (0, 1]{plain}")
        taus = Schedule.of("tau", 0 if tau is None else tau, steps)
        if algorithm == "opi":
            taus.require(lambda x: x >= 0, "positive, or 0 for a greedy policy")
            return Settings(algorithm, kappas, taus, None)
        taus.require(lambda x: x > 1e-300, "positive; for a greedy policy, use the algorithm opi")
        return Settings(algorithm, kappas, taus, Schedule("alpha", "κ/τ", kappas.values / taus.values))

    @property
    def schedules(self) -> list[Schedule]:
        return [schedule for schedule in (self.kappa, self.tau, self.alpha) if schedule]

    @property
    def are_constant(self) -> bool:
        return all(schedule.is_constant for schedule in self.schedules)

    @property
    def is_ever_greedy(self) -> bool:
        return self.tau is not None and not self.tau.values.all()

    def iterates(self, critic: Critic, start: Array) -> Iterator[Iterate]:
        kappa = self.kappa.values.__getitem__
        if self.alpha is None:
            assert self.tau is not None
            return optimistic_policy_iteration(critic, start, kappa, self.tau.values.__getitem__)
        theta = critic.for_actor(start) / (self.tau.values[0] if self.tau else 1)
        return natural_actor_critic(critic, theta, kappa, self.alpha.values.__getitem__)

    def aims(self, critic: Critic, path: Iterate) -> Array:
        """The policies that undamped updates would reach. Without forgetting, those of a long step."""
        count = len(path.weights)
        if self.alpha is None:
            assert self.tau is not None
            tau, before = self.tau.values[:count], np.insert(self.tau.values[: count - 1], 0, 0)
            # Cooling stretches θ = w/τ, which offsets some of the forgetting.
            cooling = np.where(tau > 0, 1 - tau / np.maximum(before, tau), 0)
            kept = cooling * (1 / self.kappa.values[:count] - 1)
            return critic.policy(
                (path.estimate + kept[:, None] * path.weights) / (1 + kept[:, None]), tau / (1 + kept)
            )
        kappa, alpha = self.kappa.values[:count, None], self.alpha.values[:count, None]
        update = alpha * critic.for_actor(path.estimate) - kappa * path.weights
        theta = path.weights + update / np.where(kappa > 0, kappa, 1e-3)
        return gibbs_policy(critic.model, theta @ critic.features.T)

    def theta(self, critic: Critic, weights: Array, k: int) -> Array | None:
        if self.alpha is not None:
            return weights
        assert self.tau is not None
        tau = self.tau.values[max(k - 1, 0)]
        return critic.for_actor(weights) / tau if tau else None


@dataclass(frozen=True, repr=False)
class GibbsTrace(Result):
    problem: Problem
    method: GibbsMethod
    epsilon: Any
    settings: Settings
    path: Iterate
    """The weights, policies and evaluations as arrays, with a row for each step."""
    returns: Array
    outcome: str
    """fixed (from the start), convergent, cycling, oscillating (with no period), chattering, divergent or
    undecided; improper or no-fit where an evaluation is missing. It is judged from the last steps."""
    period: int | None
    unique: bool
    """Whether the last policy has only one fit, in the directions that change a preference."""

    @property
    def algorithm(self) -> str:
        return self.settings.algorithm

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        critic = float_critic(self.problem, self.method)

        def step(k: int, weights: Array, policy: Array, estimate: Array) -> Step:
            theta = self.settings.theta(critic, weights, k)
            return Step(
                by_action(self.problem, policy),
                tuple(weights.tolist()),
                None if theta is None else tuple(theta.tolist()),
                tuple(estimate.tolist()) if np.isfinite(estimate).all() else None,
                finite(self.returns[k]),
            )

        with np.errstate(over="ignore"):
            return tuple(step(k, *row) for k, row in enumerate(zip(*self.path)))

    @property
    def conventions(self) -> list[str]:
        found = gibbs_conventions(self.problem, self.method)
        if self.settings.is_ever_greedy:
            found.append("τ = 0 is greedy, with ties to the first action")
        if self.epsilon:
            found.append(f"each evaluated policy explores with ε = {self.epsilon}")
        elif _explores_in_the_limit(self.method, self.settings):
            found.append("a greedy policy's advantages are their limit under vanishing exploration")
        return found

    @property
    def exit_code(self) -> int:
        return UNDECIDED if self.outcome == "undecided" else DONE

    def report(self) -> list[Block]:
        from greedify.report.gibbs_trace import gibbs_trace_report

        return gibbs_trace_report(self)

    def to_dict(self) -> dict[str, Any]:
        schedules = self.settings.schedules
        return about(self.problem, self.method.of_values) | {
            "conventions": self.conventions,
            "algorithm": self.algorithm,
            "critic": self.method.critic,
            "steps": [
                step.to_dict() | {own.name: float(own.values[k]) for own in schedules}
                for k, step in enumerate(self.steps)
            ],
            "outcome": self.outcome,
            "period": self.period,
            "unique": self.unique,
        }

    def plot(self, file: PictureFile = None) -> Picture:
        """The policy, the weights and the return at each step."""
        from greedify.plots.gibbs_trace import draw

        return draw(self, file)


def gibbs_trace(
    problem: Problem,
    algorithm: str,
    theta: Any,
    table: Sequence[int] | None,
    steps: int | None,
    deadline: Deadline,
    *,
    kappa: Any,
    tau: Any,
    alpha: Any,
    critic: str | None,
    td: Any,
    epsilon: Any,
) -> GibbsTrace:
    """From the critic's weights `theta`, or its evaluation of the actions in `table`, or else from 0."""
    method = GibbsMethod.of("advantage" if critic is None else critic, td)
    require_suitable(problem, method)
    explored = Method().changed(epsilon=epsilon).epsilon
    most = min(MAX_STEPS, _MOST_NUMBERS // sum(map(len, problem.actions)))
    if steps is not None and steps > most:
        raise LimitError(
            f"a trace of this problem is limited to {most:,} steps; continue from its last weights"
        )
    count = steps or min(USUAL_STEPS, most)
    settings = Settings.of(algorithm, kappa, tau, alpha, count)
    vanishing = _VANISHING if _explores_in_the_limit(method, settings) else 0.0
    evaluator = float_critic(problem, method, float(explored) or vanishing)

    def follow() -> GibbsTrace:
        with np.errstate(all="ignore"):
            iterates = settings.iterates(evaluator, _start(evaluator, theta, table))
            path = _path(evaluator, iterates, count, stop_early=steps is None and settings.are_constant)
            returns, ending = returns_of(evaluator.model, path.policy), _ending(evaluator, settings, path)
            unique = not settings.is_ever_greedy or _is_unique(evaluator, path.policy[-1])
        return GibbsTrace(problem, method, explored, settings, path, returns, *ending, unique)

    return deadline.run(follow)


def _explores_in_the_limit(method: GibbsMethod, settings: Settings) -> bool:
    """A deterministic policy has no score, so without exploration its advantages would fit nothing."""
    return method.critic == "advantage" and settings.is_ever_greedy


def _start(critic: Critic, theta: Any, table: Sequence[int] | None) -> Array:
    if table is None:
        given = () if theta is None else starting_weights(theta, critic.size)
        return np.array([*map(to_float, given)]) if given else np.zeros(critic.size)
    policy = critic.model.deterministic(table)
    weights = critic.evaluate(policy)
    if not np.isfinite(weights).all() or _is_improper(critic, policy):
        raise InputError(
            "the starting policy has no fit, since it may never end or TD has no solution; give theta"
        )
    return weights


def _is_improper(critic: Critic, policy: Array) -> bool:
    explored = critic.epsilon if critic.epsilon > _VANISHING else 0
    return not Evaluation(critic.model, critic.model.explore(policy, explored)).proper


def _path(critic: Critic, iterates: Iterator[Iterate], count: int, stop_early: bool) -> Iterate:
    """It ends at a policy that has no evaluation, and before weights that overflow."""
    found: list[Iterate] = []
    for step in islice(iterates, count):
        progress.report("steps", len(found), count)
        if not (np.isfinite(step.weights).all() and np.isfinite(step.policy).all()):
            break
        if critic.epsilon == _VANISHING and _is_improper(critic, step.policy):
            step = step._replace(estimate=step.estimate * np.nan)
        found.append(step)
        if not np.isfinite(step.estimate).all():
            break
        if stop_early and len(found) % _SLICE == 0 and period(_stacked(found[-8 * _SLICE :])):
            break
    if not found:
        raise LimitError("the start, over tau, is past the range of floating point")
    return _stacked(found)


def _stacked(steps: Sequence[Iterate]) -> Iterate:
    return Iterate(*map(np.array, zip(*steps)))


def _ending(critic: Critic, settings: Settings, path: Iterate) -> tuple[str, int | None]:
    # A Gibbs policy takes every action, even where a probability has underflowed.
    if _is_improper(critic, path.policy[-1] if settings.is_ever_greedy else critic.model.uniform):
        return "improper", None
    aims, fading = settings.aims(critic, path), _FADING if settings.are_constant else _FADING_ON_A_SCHEDULE
    if abs(np.concatenate([path.policy, aims]) - path.policy[0]).max() <= STILL:
        return "fixed", 1
    regime, length = str(regimes(critic, path, aims, fading)), period(path)
    if regime == "convergent":
        return regime, 1
    if length and regime != "no-fit" and np.ptp(path.policy[-length:], axis=0).max() > fading:
        return "chattering" if regime == "chattering" else "cycling", length
    return regime, None


def _is_unique(critic: Critic, policy: Array) -> bool:
    """A Gibbs policy sees as much as any policy can. A greedy one may see less."""
    seen = [Evaluation(critic.model, own).pair_weighting > 0 for own in (policy, critic.model.uniform)]
    rows = critic.model.features[critic.model.owner] if critic.name == "lookahead" else critic.features
    return (
        bool(critic.epsilon) or len({int(np.linalg.matrix_rank(rows * mask[:, None])) for mask in seen}) == 1
    )
