"""`complete` is a proof: against a dense scan, and by checking that no enclosure loses a point."""

from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from pytest import approx

from gibbs.dense import aggregated_case, as_array, random_case
from greedify import Problem, gibbs
from greedify_numeric.gibbs import Critic
from greedify_numeric.model import Model
from greedify_symbolic.gibbs.conditions import Derivation
from greedify_symbolic.gibbs.direct import DirectResponse
from greedify_symbolic.gibbs.fixed_points import fixed_points
from greedify_symbolic.gibbs.intervals import INFINITY, Interval, box_of
from greedify_symbolic.gibbs.method import GibbsMethod
from greedify_symbolic.gibbs.response import ClosedResponse

TAUS = [1, 0.3, 0.1]


def certified(case, tau, closed=True):
    derivation = Derivation(case.problem, GibbsMethod.of(case.critic, case.td))
    return fixed_points(
        derivation.chart, derivation.conditions() if closed else None, fmpq(round(10 * tau), 10), 10
    )


def symmetric(copies=1):
    """Each copy has weights of its own, and solves τ logit p = 2(2p − 1)."""
    states, groups = {}, []
    for n in range(copies):
        states[f"A{n}"] = {"left": {"to": f"B{n}"}, "right": {"to": f"C{n}"}}
        states |= {f"{s}{n}": {"go": {"to": f"{t}{n}", "reward": 2}} for s, t in ("BD", "CE")}
        states |= {f"{s}{n}": {"go": {"to": "end", "reward": -1}} for s in "DE"}
        groups += [[f"B{n}", f"E{n}"], [f"C{n}", f"D{n}"]]
    return Problem(states, aggregation=groups, start={f"A{n}": Fraction(1, copies) for n in range(copies)})


@pytest.mark.parametrize(
    ("make", "size", "seeds", "least"),
    [
        (random_case, (1, 3, 2), range(36), 15),
        (random_case, (1, 2, 3), range(100, 112), 8),
        (random_case, (2, 3, 2), range(12), 3),
        (aggregated_case, (3, 4, 2), range(6), 3),
    ],
)
def test_random_problems_against_a_dense_scan(make, size, seeds, least):
    compared = 0
    for seed in seeds:
        case, tau = make(seed, *size), TAUS[seed // 3 % 3]
        points, complete = certified(case, tau)
        assert complete, seed
        policies = [point.policy.reshape(case.rewards.shape) for point in points]
        for scanned in case.scan(tau) if case.directions.size else ():
            assert sum(abs(scanned - policy).max() < 1e-7 for policy in policies) == 1, seed
        for point, policy in zip(points, policies):
            if policy.min() > 1e-6 and case.directions.size:
                weights = case.evaluate(policy)
                assert case.policy(weights, tau) == approx(policy, abs=1e-7), seed
                assert point.kappa_max == approx(case.kappa_max(weights, tau), rel=1e-3), seed
                compared += 1
    assert compared >= least


@pytest.mark.parametrize("seed", range(12))
def test_the_search_without_a_closed_form_agrees(seed):
    case, tau = random_case(seed, 1), TAUS[seed // 3 % 3]
    case = case if case.td is None else aggregated_case(seed, 1, 3)
    (closed, _), (direct, complete) = certified(case, tau), certified(case, tau, closed=False)
    assert complete and len(closed) == len(direct)
    for first, second in zip(closed, direct):
        assert first.log_policy == approx(second.log_policy) and first.jacobian == approx(second.jacobian)


def endless(case):
    """With discount 9/10 it never ends, and may enter either of two closed classes."""
    data = case.problem.to_dict()
    for number, actions in enumerate(data["states"].values()):
        for a, action in enumerate(actions.values()):
            block = [[1, 3], [1, 2], [1, 2], [3], [3]][number]
            share = Fraction(1 + (a + number) % 3, 5) if block[1:] else 1
            action["to"] = {f"s{s}": chance for s, chance in zip(block, [share, 1 - share])}
    return Problem.from_dict(data | {"discount": "9/10", "weighting": "visits"})


@pytest.mark.parametrize("seed", range(18))
def test_no_enclosure_loses_a_fixed_point(seed):
    """Both responses keep it, in cells of every size around it, and agree on its slopes."""
    case = random_case(seed, 2, 4 if seed % 2 else 3)
    problem = endless(case) if seed % 2 else case.problem
    derivation = Derivation(problem, GibbsMethod.of(case.critic, case.td))
    conditions, random = derivation.conditions(), np.random.default_rng(seed)
    points, _ = fixed_points(derivation.chart, conditions, fmpq(1, 2), 10)
    critic = Critic(Model.of(problem), case.critic, case.td)
    assert points
    with ctx.workprec(128):
        responses = [ClosedResponse(derivation.chart, conditions), DirectResponse(derivation.family)]
        for point in points:
            assert critic.evaluate(point.policy) == approx(point.weights, abs=1e-6)
            balls, beta = [arb(z, 1e-13 * (1 + abs(z))) for z in point.logits], arb(2)
            closed, direct = (response.slopes([*balls, beta]) for response in responses)
            assert closed.gaps.overlaps(direct.gaps) and closed.jacobian.overlaps(direct.jacobian)
            for response in responses * 6:
                own = response.slabs.around(box_of(balls), Interval.of(beta))
                reaches = [INFINITY, *map(arb, 10 ** random.uniform(-4, 1, 9))]
                below, above = ([reaches[i] for i in random.integers(10, size=len(own))] for _ in "ab")
                cell = tuple(
                    Interval((s.lo - a).lower(), (s.hi + b).upper()) for s, a, b in zip(own, below, above)
                )
                rest = response.narrow(response.slabs.tightened(cell, beta), beta)
                assert all(a.lo <= b.hi and b.lo <= a.hi for a, b in zip(rest, own))


@pytest.mark.parametrize(("tau", "count"), [("0.999999", 3), ("1", 1), ("1.000001", 1)])
def test_a_pitchfork_is_settled_even_at_its_tangency(tau, count):
    # τ logit p = 2(2p − 1), whose sides have equal slopes at p = 1/2 when τ = 1.
    found = gibbs(symmetric(), critic="lookahead", tau=tau)
    assert found.complete and len(found.fixed_points) == count
    assert (found.fixed_points[count // 2].kappa_max == 0) == (tau != "1.000001")


@pytest.mark.parametrize("copies", [2, 3])
def test_independent_copies_multiply_the_fixed_points(copies):
    found = gibbs(symmetric(copies), critic="lookahead", tau="1/2")
    assert found.complete and len(found.fixed_points) == 3**copies
    assert sum(point.kappa_max > 0 for point in found.fixed_points) == 2**copies


def test_a_sweep_finds_where_the_uniform_policy_turns_unstable():
    one, two = (gibbs(symmetric(copies), critic="lookahead", tau_range=(0.8, 1.3)).sweep for copies in (1, 2))
    assert [point.tau for point in one.branchings] == approx([1]) and not one.folds
    assert two.onsets and all(point.tau == approx(1) for point in two.onsets)


def test_a_tangency_in_two_dimensions_is_not_called_complete():
    found = gibbs(symmetric(2), critic="lookahead", tau=1, timeout=2)
    assert found.complete is False and found.exit_code == 3


def test_a_search_that_is_cut_short_is_incomplete_and_keeps_its_guesses():
    case = aggregated_case(0, 6, 12)
    derivation = Derivation(case.problem, GibbsMethod.of("advantage", case.td))
    points, complete = fixed_points(derivation.chart, None, fmpq(1), 0, lambda: [np.zeros(12)])
    policy = points[0].policy.reshape(case.rewards.shape)
    assert not complete and case.policy(case.evaluate(policy), 1) == approx(policy)


def test_the_answer_does_not_depend_on_the_rewards_scale():
    case = random_case(18, 1)
    usual = gibbs(case.problem, tau="1/10", **case.options).fixed_points
    case.rewards = case.rewards.astype(object) * Fraction(1, 10**40)
    tiny = gibbs(case.problem, tau="1e-41", **case.options).fixed_points
    assert np.array([as_array(p.log_policy) for p in tiny]) == approx(
        np.array([as_array(p.log_policy) for p in usual])
    )
