import numpy as np
import pytest
from pytest import approx

from greedify import InputError, LimitError, Problem, load
from greedify_numeric import gibbs, iteration, optimisation
from greedify_numeric.evaluation import Evaluation
from greedify_numeric.iteration import approximate_policy_iteration, approximate_value_iteration
from greedify_numeric.model import Model


def at(name, **values):
    return Evaluation(load(name).at(values))


def test_closed_forms_of_the_gallery():
    assert at("oscillating", rho=0.3).fit_values().weights == approx([0.6, 0.9, 1.3])
    assert at("multiple", rho=0.3).fit_values().weights == approx([0.6, -0.3, -0.1])
    assert at("short-corridor", p=0.95).expected_return == approx(-840 / 19)


def test_an_unvisited_weight_is_zero_and_a_rare_one_is_not():
    never, rarely = (at("unvisited", rho=rho).fit_values() for rho in (0, 1e-100))
    assert (list(never.weights), never.unique) == ([0, 0], False)
    assert rarely.weights[1] == approx(2) and rarely.unique


def test_an_endless_chain_is_weighted_by_its_long_run_shares():
    states = {"s": {"go": {"to": {"a": 0.25, "c": 0.75}}}, "a": {"go": {"to": "b"}}, "b": {"go": {"to": "a"}}}
    evaluation = Evaluation(Problem(states | {"c": {"go": {"to": "c"}}}))
    assert evaluation.weighting == approx([0, 0.125, 0.125, 0.75])
    assert not evaluation.proper and not evaluation.fit_values().exists


def test_nearly_equal_features_are_reported():
    states = {"a": {"go": {"to": "b", "reward": 1}}, "b": {"go": {"to": "end"}}}
    problem = Problem(states, features={"a": [1, 1], "b": [1, "1 + 1e-10"]})
    assert approximate_policy_iteration(problem).ill_conditioned
    assert not approximate_policy_iteration("multiple").ill_conditioned


def test_rewards_that_cancel_leave_a_singular_td_equation_solvable():
    # With all weight on a, TD(0) asks for θ = 0.4·3 − 0.6·2 + θ.
    states = {
        "a": {"x": {"to": "b", "reward": 3}, "y": {"to": "b", "reward": -2}},
        "b": {"go": {"to": "end"}},
    }
    problem = Problem(
        states, aggregation=[["a", "b"]], weighting={"a": 1}, policy={"a": {"x": 0.4, "y": 0.6}}
    )
    assert Evaluation(problem).fit_values(0).weights == [0]
    assert not Evaluation(problem.replace(policy={"a": "x"})).fit_values(0).exists


def test_api_outcomes():
    cycle = approximate_policy_iteration("two-state-cycle", td=0)
    assert (cycle.outcome, cycle.period) == ("cycling", 2)
    assert sorted(cycle.thetas[-2:, 0]) == approx([0, 990 / 113])
    assert approximate_policy_iteration("worst-case").thetas[-1] == approx([0, 0, -1])
    assert approximate_policy_iteration("short-corridor").outcome == "improper"
    assert approximate_policy_iteration("oscillating", max_steps=1).outcome == "undecided"


def test_avi_outcomes():
    cycle = approximate_value_iteration("worst-case", [3, -2, -1])
    assert (cycle.outcome, cycle.period) == ("cycling", 2)
    assert cycle.thetas[1] == approx([-1, 3, -3])
    drift = approximate_value_iteration("oscillating", [1, 3, -2], max_steps=50)
    assert drift.outcome == "undecided"
    assert drift.thetas[1:4] == approx(np.array([[3, -3, 1], [1, 3, -4], [3, -5, 1]]))
    assert approximate_value_iteration("worst-case").outcome == "convergent"


@pytest.mark.parametrize(("discount", "outcome"), [(0.7, "convergent"), (1, "divergent")])
def test_fitted_iteration_multiplies_theta_by_six_fifths_of_the_discount(discount, outcome):
    problem = Problem(
        {"a": {"go": {"to": "b"}}, "b": {"go": {"to": "b"}}},
        discount=discount,
        features={"a": [1], "b": [2]},
        weighting={"a": 1, "b": 1},
    )
    run = approximate_value_iteration(problem, [1])
    assert (run.outcome, run.thetas[1, 0]) == (outcome, approx(1.2 * discount))


@pytest.mark.parametrize("solver", [iteration.api_fixed_points, iteration.avi_fixed_points])
def test_fixed_points_of_the_three_examples(solver):
    assert solver("oscillating") == []
    assert np.array([point.theta for point in solver("multiple")]) == approx(
        np.array([[0, 0, -1], [2, -1, 2]])
    )
    assert len(solver("worst-case")) == 1


def test_too_many_policies_and_bad_starts_are_refused():
    wide = Problem({f"s{i}": {"a": {"to": "end"}, "b": {"to": "end"}} for i in range(30)})
    with pytest.raises(LimitError, match="check"):
        iteration.api_fixed_points(wide)
    with pytest.raises(InputError, match="3 weights"):
        approximate_value_iteration("multiple", [1])


def test_the_optimal_policy_avoids_traps_and_idle_loops():
    states = {
        "s": {"idle": {"to": "s"}, "risk": {"to": {"end": 0.5, "trap": 0.5}, "reward": 9}, "on": {"to": "t"}},
        "t": {"back": {"to": "s"}, "low": {"to": "end", "reward": 1}, "high": {"to": "end", "reward": 2}},
        "trap": {"stay": {"to": "trap"}},
    }
    best = optimisation.optimal_policy(Problem(states))
    assert best.converged and best.evaluation.expected_return == approx(2)
    states["s"]["idle"]["reward"] = 1
    assert not optimisation.optimal_policy(Problem(states)).converged
    assert optimisation.optimal_policy(Problem(states, discount=0.95)).evaluation.expected_return == approx(
        20
    )


def test_gradient_ascent_finds_the_corridors_optimum():
    found = optimisation.gradient_ascent("short-corridor")
    assert found.converged and found.evaluation.policy[1] == approx(2 - 2**0.5)


def test_an_unstable_gibbs_fixed_point_is_found():
    found = optimisation.gibbs_fixed_point(gibbs.Critic(Model.of("hidden-fork")), 0.01)
    assert found.converged and found.evaluation.policy[0] == approx(0.659360547)


def test_the_hessian_on_the_corridor():
    # J = −4/p − 2/(1 − p) in p = π(right), and dp/dθ_right = p(1 − p).
    p = 0.3
    slope, bend = 4 / p**2 - 2 / (1 - p) ** 2, -8 / p**3 - 4 / (1 - p) ** 3
    expected = bend * (p * (1 - p)) ** 2 + slope * p * (1 - p) * (1 - 2 * p)
    assert gibbs.policy_hessian(at("short-corridor", p=p)) == approx(expected * np.array([[1, -1], [-1, 1]]))
