from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from greedify import InputError, Problem, load
from greedify_numeric import gibbs
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.gibbs import Critic, natural_actor_critic, optimistic_policy_iteration, orbit
from greedify_numeric.model import Model

FORK = Model.of(load("hidden-fork"))


def fork_policy(p, q=None):
    return np.array([p, 1 - p if q is None else q] * 2)


@pytest.mark.parametrize("name", ["advantage", "q"])
@pytest.mark.parametrize(("p", "q"), [(0.3, 0.7), (1e-90, 1.0), (1.0, 1e-90)])
def test_the_forks_critic_has_its_closed_form_even_when_saturated(name, p, q):
    left, right = Critic(FORK, name).evaluate(fork_policy(p, q))
    assert left - right == approx((2 - 3 * p) / (2 + 2 * p))


def test_gradient_and_fisher_matrix_on_the_fork():
    # J = p − 3p²/4, dp/dθ_left = p(1 − p), and the two states are visited 1 + p times.
    p, evaluation = 0.3, Evaluation(FORK, fork_policy(0.3))
    assert gibbs.policy_gradient(evaluation) == approx((1 - 1.5 * p) * p * (1 - p) * np.array([1, -1]))
    assert gibbs.fisher_matrix(evaluation) == approx((1 + p) * p * (1 - p) * np.array([[1, -1], [-1, 1]]))


def test_td_advantages_on_the_fork():
    # TD(0) gives the shared value V = J: left then looks worth V in s1, and −3/4 more than right in s2.
    p = 0.3
    left, right = Critic(FORK, td=0.0).evaluate(fork_policy(p))
    assert left - right == approx((p - 0.75 * p * p - 0.75 * p) / (1 + p))


def test_an_endless_action_that_is_never_taken_does_not_spoil_the_advantages():
    choices = {"a": {"to": "end", "reward": 2}, "b": {"to": "end"}, "c": {"to": "trap"}}
    model = Model.of(Problem({"s": choices, "trap": {"a": {"to": "trap"}}}, aggregation=[["s", "trap"]]))
    assert Critic(model).evaluate(np.array([0.5, 0.5, 0, 1])) == approx([1, -1, 0])


def test_a_batch_converges_below_kappa_max_and_not_above():
    taus, limits = np.array([1 / 5, 1 / 20]), np.array([0.910469, 0.375741])
    kappas = np.array([[0.95], [1.05]]) * limits
    p = orbit(optimistic_policy_iteration(Critic(FORK), np.zeros(2), kappas, taus), 300).policy[..., 0]
    assert p[-1, 0] == approx([0.589743340, 0.636187073], abs=1e-8)
    assert (abs(p[-1, 1] - p[-2, 1]) > 0.01).all()


@pytest.mark.parametrize("tau", [1.0, 0.05, 0.006])
def test_the_lookahead_critic_on_worst_case(tau):
    critic = Critic(Model.of(load("worst-case")), "lookahead")
    last = orbit(optimistic_policy_iteration(critic, np.zeros(3), 1.0, tau), 3).policy[-1]
    assert np.log(last[1]) == approx(-np.logaddexp(0, 1 / tau))


def test_greedy_and_soft_orbits_share_a_batch():
    critic = Critic(Model.of(load("oscillating")), "lookahead")
    right = orbit(optimistic_policy_iteration(critic, np.zeros(3), 1.0, np.array([0, 1e-9, 2])), 40).policy[
        ..., 1
    ]
    assert list(right[:4, 0]) == [0, 1, 0, 1]
    assert right[-1, 2] == approx(0.5)


def test_a_cooling_schedule_gives_plain_nac():
    kappa, critic = 0.25, Critic(FORK)
    cooled = optimistic_policy_iteration(critic, np.zeros(2), kappa, lambda k: (1 - kappa) ** k)
    plain = natural_actor_critic(critic, np.zeros(2), 0.0, lambda k: kappa / (1 - kappa) ** k)
    assert orbit(cooled, 8).policy == approx(orbit(plain, 8).policy)


def test_an_improper_greedy_policy_spoils_only_its_own_orbit():
    critic = Critic(Model.of(load("short-corridor")), "q")
    weights = orbit(optimistic_policy_iteration(critic, np.zeros(2), 0.1, np.array([0, 5.0])), 4).weights
    assert np.isnan(weights[1:, 0]).all() and np.isfinite(weights[:, 1]).all()


@pytest.mark.parametrize(("kappa", "tau", "message"), [(0, 1, "kappa"), (2, 1, "kappa"), (1, -1, "tau")])
def test_bad_settings_are_refused(kappa, tau, message):
    with pytest.raises(InputError, match=message):
        next(optimistic_policy_iteration(Critic(FORK), np.zeros(2), kappa, tau))


def test_a_critic_takes_a_problem_and_exact_numbers():
    policy = np.array([Fraction(1, 2)] * 4)
    assert Critic("hidden-fork", "q", "1/2").fit(policy).weights == approx(
        Critic(FORK, "q", 0.5).evaluate(FORK.uniform)
    )
    # At p = 1/2, left is worth 5/8 in s1 and 1/4 in s2, which has half the weight; right is worth 0 and 1.
    assert Critic(load("hidden-fork"), "q").fit(policy).weights == approx([1 / 2, 1 / 3])


@pytest.mark.parametrize("td", [2, -0.5, float("nan")])
def test_lambda_is_between_0_and_1(td):
    for call in (lambda: Critic(FORK, td=td), lambda: Evaluation(FORK, FORK.uniform).fit_values(td)):
        with pytest.raises(InputError, match="td must be between"):
            call()
