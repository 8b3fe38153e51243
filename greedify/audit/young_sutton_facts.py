"""What the statements of Young & Sutton require, where a problem file's claims cannot say it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from flint import fmpq

from greedify.analyses.trace import trace
from greedify.audit import bellman
from greedify.audit.bellman import Policy, Theta, Values, avi_orbit, fitted, minus, policies
from greedify.audit.deciding import Fact, Facts, Here, throughout
from greedify.audit.entry import Finding
from greedify_core.problem import Problem
from greedify_symbolic.attractors import attractors
from greedify_symbolic.scalars import ONE, ZERO, Scalar

WEIGHTS = ("theta0", "theta1", "theta2")


def with_any_weights(problem: Problem) -> Problem:
    return problem.replace(
        parameters={**problem.to_dict().get("parameters", {}), **dict.fromkeys(WEIGHTS, "real")}
    )


def _theta(here: Here) -> Theta:
    return [here[name] for name in WEIGHTS]


def _same(name: str, first: Theta, second: Theta) -> Iterator[Fact]:
    return (
        Fact(f"{name}[{index}]", a, "==", b) for index, (a, b) in enumerate(zip(first, second, strict=True))
    )


def exact_and_unique_fit(here: Here) -> Iterator[Fact]:
    for policy in policies(here):
        yield Fact(f"error under {policy.name}", policy.error(policy.fitted_values, policy.values))
        yield Fact(f"fits of {policy.name}", fmpq(int(policy.step.unique)), "==", ONE)


def optimum_is_representable(here: Here) -> Iterator[Fact]:
    best = bellman.extreme(here, [policy.step.expected_return for policy in policies(here)], ">")
    yield Fact("best representable return", attractors(here.iteration).best, "==", best)
    for policy in policies(here):
        if here.space.is_zero(best - policy.step.expected_return):
            yield Fact(f"error under {policy.name}", policy.error(policy.fitted_values, policy.values))


def proof_line(target: Callable[[Policy], Values]) -> Facts:
    """Σ μ(v_π − target)² = 0 at each fixed point of API."""
    return lambda here: (
        Fact(f"the sum under {policy.name}", policy.error(policy.values, target(policy)))
        for policy in bellman.api_fixed_points(here)
    )


def repaired_proof(here: Here) -> Iterator[Fact]:
    for policy in bellman.api_fixed_points(here):
        estimates = policy.fitted_values
        backed_up = policy.bellman(estimates)
        yield Fact(f"‖v − B_π v̂‖² under {policy.name}", policy.error(policy.values, backed_up))
        best = bellman.bellman_optimality(here, estimates)
        yield Fact(f"‖B_π v̂ − B* v̂‖² under {policy.name}", policy.error(backed_up, best))


def _differences(here: Here) -> Iterator[tuple[Policy, Values, Values]]:
    """For θ ≠ 0 and each policy, e = v̂(θ) − v̂(0) and the difference Ω_π makes of it. Ω_π is affine."""
    theta = _theta(here)
    if not all(map(here.space.is_zero, theta)):
        for policy in policies(here):
            image = minus(policy.backup(theta), policy.backup([ZERO] * len(theta)))
            yield policy, fitted(here, theta), fitted(here, image)


def shrinks(relation: str) -> Facts:
    return lambda here: (
        Fact(
            f"‖Ω v̂(θ) − Ω v̂(0)‖² under {policy.name}",
            policy.inner(image, image),
            relation,
            policy.inner(e, e),
        )
        for policy, e, image in _differences(here)
    )


def positive_definite(here: Here) -> Iterator[Fact]:
    for policy, e, _ in _differences(here):
        ahead = minus(policy.bellman(e), policy.bellman([ZERO] * len(e)))
        yield Fact(f"θᵀXᵀD(I − P)Xθ under {policy.name}", policy.inner(e, minus(e, ahead)), ">")


def only_the_fit_rests(here: Here) -> Iterator[Fact]:
    for policy in policies(here):
        solutions = here.iteration.backup_fixed_points(policy.table)
        yield Fact(
            f"fixed points of Ω under {policy.name}",
            fmpq(int(bool(solutions and not solutions.free))),
            "==",
            ONE,
        )
        if solutions:
            yield from _same(
                f"the fixed point under {policy.name}, θ", solutions.point, policy.step.theta or ()
            )


def same_fixed_points(count: int | None = None) -> Facts:
    def facts(here: Here) -> Iterator[Fact]:
        found = attractors(here.iteration)
        api = {step.table: step.theta or () for step in found.fixed_points}
        shared = [
            point
            for point in found.avi
            if point.unique
            and point.table in api
            and all(map(here.space.is_zero, minus(point.theta, api[point.table])))
        ]
        wanted = fmpq(len(shared) if count is None else count)
        for name, points in (("of API", api), ("of AVI", found.avi), ("shared", shared)):
            yield Fact(f"fixed points {name}", fmpq(len(points)), "==", wanted)

    return facts


def policy_keeps_switching(here: Here) -> Iterator[Fact]:
    tables = {bellman.greedy(here, theta).table for theta in avi_orbit(here, _theta(here), 2)}
    yield Fact("policies in three steps", fmpq(len(tables)), ">", ONE)


def _rests_after(here: Here, steps: int) -> Iterator[Fact]:
    *_, last, following = avi_orbit(here, _theta(here), steps + 1)
    return _same("θ", following, last)


def _lower(here: Here, theta: Theta) -> Scalar:
    return bellman.extreme(here, theta[1:], "<")


def rises_and_rests(here: Here) -> Iterator[Fact]:
    """No number of steps suits every start, so this shows progress toward a region where one does."""
    start, following = avi_orbit(here, _theta(here), 1)
    if here.space.holds(_lower(here, start) + 1, ">="):
        yield from _rests_after(here, 3)
    else:
        goal = bellman.extreme(here, [_lower(here, start) + 1, -ONE], "<")
        yield Fact("the lower weight", _lower(here, following), ">=", goal)


def _has_no_two_cycle(here: Here) -> Iterator[Fact]:
    start, first, second = avi_orbit(here, _theta(here), 2)
    if all(map(here.space.is_zero, minus(second, start))):
        yield from _same("next θ", first, start)


def avi_always_converges(problem: Problem) -> Finding:
    """Look for a 2-cycle among all θ, and follow it with `trace`. Finding none would prove nothing."""
    found = throughout(with_any_weights(problem), _has_no_two_cycle)
    if found.witness is None:
        return Finding("undecided", (f"{problem.name}: no 2-cycle was found",))
    witness = {name: found.witness[name] for name in WEIGHTS}
    orbit = avi_ends(problem, [*witness.values()], "cycling")
    return replace(orbit, verdict="refuted" if orbit.verdict == "proved" else "undecided", witness=witness)


def avi_ends(problem: Problem, theta: Sequence[int | str], outcome: str) -> Finding:
    orbit = trace(problem, algorithm="avi", theta=theta)
    thetas = (step.to_dict()["theta"] for step in orbit.steps[:4])
    path = " → ".join(f"({', '.join(theta)})" for theta in thetas)
    line = f"{problem.name}: {path} → ... is {orbit.outcome}, with period {orbit.period}"
    if orbit.outcome == "undecided":
        return Finding("undecided", (line,))
    return Finding("proved" if orbit.outcome == outcome else "refuted", (line,))


def rests_or_cycles(here: Here) -> Iterator[Fact]:
    start = _, own, other = _theta(here)
    holds = here.space.holds
    if not (holds(other + 2, "<") if holds(own - other, ">=") else holds(own + 1, "<")):
        yield from _rests_after(here, 5)
        return
    *_, first, second, third = avi_orbit(here, start, 4)
    yield from _same("θ two steps later", third, first)
    yield Fact("θ[1] one step later", second[1], "!=", first[1])


def two_cycles(here: Here) -> Iterator[Fact]:
    if here.space.holds((c := here["theta1"]) + 1, "<"):
        start, first, second = avi_orbit(here, [fmpq(3), c, -ONE], 2)
        yield from _same("next θ", first, [-ONE, fmpq(3), c - 1])
        yield from _same("θ two steps later", second, start)
