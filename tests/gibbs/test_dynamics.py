from math import log

import numpy as np
import pytest
from pytest import approx

from gibbs.dense import random_case
from greedify import InputError, LimitError, gibbs, trace
from greedify.analyses.gibbs_branches import regime_grid
from greedify_numeric.gibbs import Critic
from greedify_numeric.model import Model


def fork(algorithm="opi", **options):
    return trace("hidden-fork", algorithm=algorithm, **options)


def fork_gaps(kappa, tau, steps):
    """Equations 4 and 5 on w_left − w_right, with the critic's closed form."""
    gaps = [0.0]
    for k in range(steps - 1):
        p = 1 / (1 + np.exp(-gaps[-1] / tau(max(k - 1, 0))))
        gaps.append(gaps[-1] + kappa(k) * ((2 - 3 * p) / (2 + 2 * p) - gaps[-1]))
    return gaps


@pytest.mark.parametrize(
    ("kappa", "tau"),
    [
        ("1/(k + 1)^0.6", "2*0.9**k - -1/10"),
        (lambda k: (k + 1) ** -0.6, lambda k: 2 * 0.9**k + 0.1),
        ([(k + 1) ** -0.6 for k in range(30)], 2 * 0.9 ** np.arange(20) + 0.1),
    ],
)
def test_each_form_of_a_schedule(kappa, tau):
    weights = fork(kappa=kappa, tau=tau, steps=20).path.weights
    assert weights @ [1, -1] == approx(fork_gaps(lambda k: (k + 1) ** -0.6, lambda k: 2 * 0.9**k + 0.1, 20))


def test_a_short_list_keeps_its_last_entry():
    assert [step["kappa"] for step in fork(kappa=[1, "1/2"], tau=1, steps=4).to_dict()["steps"]] == [
        1,
        0.5,
        0.5,
        0.5,
    ]


@pytest.mark.parametrize("seed", range(9))
def test_theorem_1(seed):
    case = random_case(seed, 2)
    options = {"kappa": "1/(k + 2)^0.5", "tau": "7/10", "theta": [1, -2], "steps": 8, **case.options}
    optimistic, natural = (trace(case.problem, algorithm=name, **options) for name in ("opi", "nac"))
    assert np.ptp(optimistic.path.policy, axis=0).max() > 1e-3
    assert natural.path.policy == approx(optimistic.path.policy)
    assert np.array([s.theta for s in natural.steps]) == approx(np.array([s.theta for s in optimistic.steps]))
    assert optimistic.steps[0].estimate == approx(
        case.evaluate(case.policy(np.array([1, -2]), 0.7)), abs=1e-9
    )


def test_theorem_1_is_off_by_a_known_term_when_tau_varies():
    optimistic, natural = (fork(name, kappa=0.25, tau=[1, 0.5], steps=3).steps for name in ("opi", "nac"))
    apart = np.subtract(optimistic[2].theta, natural[2].theta)
    assert apart == approx((1 - 0.25) * (1 / 0.5 - 1) * np.array(natural[1].theta))


def test_cooling_by_one_minus_kappa_is_plain_nac():
    cooled, plain = (
        fork(kappa=0.25, tau="0.75^k", steps=8),
        fork("nac", kappa=0, alpha="0.25/0.75^k", steps=8),
    )
    assert cooled.path.policy == approx(plain.path.policy)


@pytest.mark.parametrize("critic", ["advantage", "q"])
def test_plain_nac_reaches_the_optimum(critic):
    found = fork("nac", kappa=0, alpha=1, critic=critic, steps=120)
    assert found.outcome == "convergent" and found.steps[-1].theta[0] - found.steps[-1].theta[1] == approx(
        log(2)
    )


@pytest.mark.parametrize(
    ("name", "critic", "tau"),
    [("hidden-fork", "advantage", "1/5"), ("hidden-fork", "q", "1/100"), ("oscillating", "lookahead", "1/4")],
)
def test_iteration_converges_just_below_kappa_max_and_not_just_above(name, critic, tau):
    (point,) = gibbs(name, critic=critic, tau=tau).fixed_points
    start = np.add(point.weights, 1e-3 * np.arange(len(point.weights)))
    options = {"algorithm": "opi", "critic": critic, "tau": tau, "theta": start}
    below, above = (trace(name, kappa=share * point.kappa_max, **options) for share in (0.98, 1.02))
    assert below.outcome == "convergent" and below.steps[-1].weights == approx(point.weights, abs=1e-8)
    assert (above.outcome, above.period) == ("cycling", 2)


def test_kappa_max_is_sharp_where_the_eigenvalues_are_complex():
    checked = 0
    for seed in (154, 232):
        case = random_case(seed, 2)
        for point in gibbs(case.problem, tau="1/2", **case.options).fixed_points:
            if 0 < point.kappa_max < 0.9 and abs(point.eigenvalues[0].imag) > 0.1:
                start = np.add(point.weights, 1e-5)
                options = {"algorithm": "opi", "tau": "1/2", "theta": start, "steps": 200, **case.options}
                below, above = (trace(case.problem, kappa=s * point.kappa_max, **options) for s in (0.9, 1.1))
                errors = [abs(own.path.weights[-10:] - point.weights).max() for own in (below, above)]
                assert errors[0] < 1e-6 and errors[1] > 1e-4
                checked += 1
    assert checked


@pytest.mark.parametrize("name", ["oscillating", "multiple", "worst-case"])
@pytest.mark.parametrize("action", ["left", "right"])
def test_greedy_and_undamped_is_policy_iteration(name, action):
    exact = trace(name, policy={"A": action})
    floating = trace(name, algorithm="opi", critic="v", policy={"A": action})
    assert floating.period == exact.period
    last = floating.path.weights[-exact.period :].tolist()
    assert np.array(sorted(last)) == approx(np.array(sorted([*map(float, theta)] for theta in exact.limit)))


def test_the_greedy_fork_cycles_undamped_and_chatters_damped():
    assert (fork().outcome, fork().period) == ("cycling", 2)
    damped = fork(kappa="1/(k + 1)", steps=200)
    # The gap's estimate is 1 after right and −1/4 after left, so they balance at four lefts in five.
    assert damped.outcome == "chattering" and damped.path.policy[:, 0].mean() == approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("name", "options", "outcome"),
    [
        ("short-corridor", {}, "improper"),
        ("short-corridor", {"tau": 1}, "divergent"),
        ("oscillating", {"critic": "lookahead", "tau": 0.1}, "fixed"),
        ("hidden-fork", {"tau": 1, "steps": 3}, "undecided"),
        ("hidden-fork", {"tau": 1, "kappa": 1e-12, "steps": 60}, "undecided"),
        ("hidden-fork", {"tau": 1, "kappa": "0.1^(k + 1)", "steps": 60}, "undecided"),
        ("hidden-fork", {"tau": "1/(k + 2)", "kappa": "1/(k + 2)", "steps": 60}, "convergent"),
    ],
)
def test_outcomes(name, options, outcome):
    found = trace(name, algorithm="opi", **options)
    assert (found.outcome, found.exit_code) == (outcome, 3 * (outcome == "undecided"))
    assert outcome in repr(found)


def test_a_greedy_fit_that_is_not_unique_is_labelled():
    assert not fork(critic="q").unique and fork(critic="q", epsilon="1/20").unique


def test_the_map_of_regimes_changes_at_the_boundary():
    grid = regime_grid(Critic(Model.of("hidden-fork")), 0.002, 1)
    kappas, taus = (np.sqrt(edges[1:] * edges[:-1]) for edges in (grid.kappas, grid.taus))
    p = np.full(len(taus), 0.6)
    for _ in range(2000):
        p += 1e-1 * ((2 - 3 * p) / (2 + 2 * p) - taus * np.log(p / (1 - p)))
    share = kappas[:, None] * (1 + 5 * p * (1 - p) / (2 * taus * (1 + p) ** 2)) / 2
    assert {*grid.regimes[share < 0.97]} == {"convergent"}
    assert {*grid.regimes[share > 1.03]} == {"oscillating", "chattering"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kappa": 0}, r"kappa is 0, but must be in \(0, 1\]"),
        ({"kappa": "3/2"}, "kappa is 1.5"),
        ({"kappa": "1/k"}, "kappa is inf at step k = 0"),
        ({"kappa": "1 - k/10"}, "at step k = 10"),
        ({"kappa": float("nan")}, "kappa is nan"),
        ({"kappa": "2k"}, "not a number or a formula in k"),
        ({"kappa": "k + t"}, "not a number or a formula in k"),
        ({"kappa": "__import__('k')"}, "not a number or a formula in k"),
        ({"kappa": []}, "kappa"),
        ({"tau": -1}, "tau is -1"),
        ({"alpha": 1}, "step size of nac"),
        ({"algorithm": "nac"}, "either alpha, or tau"),
        ({"algorithm": "nac", "tau": 0}, "use the algorithm opi"),
        ({"algorithm": "nac", "tau": 1, "kappa": 0}, "for plain NAC"),
        ({"algorithm": "api", "tau": 1}, "belong to the algorithms opi and nac"),
        ({"theta": [1]}, "2 weights"),
        ({"critic": "advantages"}, "did you mean 'advantage'"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(InputError, match=message):
        fork(**options)


def test_limits():
    with pytest.raises(LimitError, match="100,000 steps"):
        fork(steps=10**9)
    with pytest.raises(LimitError, match="timed out"):
        fork(kappa="1/(k + 1)", steps=100_000, timeout=0.2)
