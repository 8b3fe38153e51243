"""Long runs against fixed points that are derived here or published, and the exact predictions of them."""

import numpy as np
import pytest
import sympy

import greedify
from greedify import Problem
from greedify_core.deadline import Deadline
from greedify_numeric.learners.settings import Settings
from greedify_properties.prediction import predict, value_learners

LEARNERS = ["q-learning", "sarsa", "ac-mc", "ac-td"]


def predicted(problem, algorithm, starts=(), **options):
    return predict(greedify.load(problem), Settings.of(algorithm, **options), starts, Deadline(120))


def returns(prediction):
    return [
        (attractor.kind, *(sympy.sympify(str(policy.expected_return.exact)) for policy in attractor.policies))
        for attractor in prediction.attractors
    ]


def learn(problem, algorithm, **options):
    return greedify.learn(problem, algorithm, **{"jobs": 1, "timeout": 300} | options)


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_every_run_ends_at_the_worst_policy(algorithm):
    result = learn("worst-case", algorithm)
    assert returns(result.prediction) == [("fixed point", 0)]
    assert result.shares[0] == 1 and max(result.final_returns) < 0.01


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_runs_split_between_two_fixed_points(algorithm):
    result = learn("multiple", algorithm)
    assert returns(result.prediction) == [("fixed point", 2), ("fixed point", 0)]
    assert set(result.outcomes) == {0, 1}
    assert result.final_returns == pytest.approx([(2, 0)[outcome] for outcome in result.outcomes], abs=0.01)


@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa"])
def test_value_learners_keep_switching(algorithm):
    result = learn("oscillating", algorithm)
    assert returns(result.prediction) == [("cycle", 0, 2)]
    assert result.shares[0] == 1 and 5 < 2_000 / result.runs.late_switches.mean() < 20


@pytest.mark.parametrize(("algorithm", "tie"), [("ac-mc", sympy.S.One), ("ac-td", 2 - sympy.sqrt(2))])
def test_actor_critics_settle_where_their_critic_ties(algorithm, tie):
    result = learn("oscillating", algorithm)
    assert returns(result.prediction) == [("mixed policy", tie)]
    assert result.shares[0] == 1
    assert np.mean(result.final_returns) == pytest.approx(float(tie), abs=0.05)


@pytest.mark.parametrize("problem", ["oscillating", "multiple", "worst-case"])
def test_reinforce_finds_the_best_policy(problem):
    result = learn(problem, "reinforce", runs=5)
    assert returns(result.prediction) == [("fixed point", 2)]
    assert min(result.final_returns) > 1.99


def test_reinforce_finds_the_short_corridors_best_mixed_policy():
    result = learn("short-corridor", "reinforce", step=2**-12, runs=5, episodes=30_000, max_steps=50)
    assert returns(result.prediction) == [("mixed policy", -6 - 4 * sympy.sqrt(2))]
    assert np.median(result.final_returns) == pytest.approx(-11.657, abs=0.3)


def test_an_actor_with_one_weight_and_three_actions():
    # J = (8x + 3x²)/(1 + x + x²) is greatest at x = 2.
    (attractor,) = predicted("three-arms", "reinforce").attractors
    assert [str(chance.exact) for chance in attractor.policies[0].chances["s"].values()] == [
        "1/7",
        "2/7",
        "4/7",
    ]
    assert learn("three-arms", "reinforce", step=0.002, runs=5).shares[0] == 1


def test_a_rest_point_past_square_roots_is_exact_text():
    arms = {"a": (0, 0), "b": (1, 6), "c": (3, 1)}
    problem = Problem(
        states={"s": {name: {"to": "end", "reward": reward} for name, (_, reward) in arms.items()}},
        action_features={"s": {name: [power / 2] for name, (power, _) in arms.items()}},
    )
    x = np.linspace(0.1, 5, 500_001)
    ((kind, best),) = returns(predicted(problem, "reinforce"))
    assert kind == "mixed policy" and best.has(sympy.CRootOf)
    assert float(best) == pytest.approx(((6 * x + x**3) / (1 + x + x**3)).max(), abs=1e-8)


LEDGE = Problem(
    states={
        "top": {"around": {"to": "end", "reward": 1}, "ledge": {"to": "edge"}},
        "edge": {"fall": {"to": "end", "reward": -18}, "walk": {"to": "end", "reward": 2}},
    }
)


@pytest.mark.parametrize(("algorithm", "ledge", "best"), [("q-learning", 2, 2), ("sarsa", 0, 1)])
def test_sarsa_pays_for_exploring_and_q_learning_does_not(algorithm, ledge, best):
    # With epsilon 1/5 the edge is worth 0.9 · 2 − 0.1 · 18 = 0 to SARSA, less than the way around.
    result = learn(LEDGE, algorithm, epsilon=0.2, step=0.002, episodes=400_000, runs=10)
    assert returns(result.prediction) == [("fixed point", best)]
    assert result.final_returns == [best] * 10
    assert result.runs.estimates[:, -50:].mean(axis=(0, 1)) == pytest.approx([1, ledge], abs=0.1)


def test_weights_reach_the_td_and_monte_carlo_fits():
    # a → b pays 1, b → end pays 2, x = (1, 2). Least squares: (3 + 2·2)/5. TD: (1 + θ) + 2(2 − 2θ) = 0.
    problem = Problem(
        states={"a": {"go": {"to": "b", "reward": 1}}, "b": {"go": {"to": "end", "reward": 2}}},
        features={"a": [1], "b": [2]},
    )
    for algorithm, fit in [("ac-mc", 7 / 5), ("ac-td", 5 / 3), ("sarsa", 5 / 3), ("q-learning", 5 / 3)]:
        weights = learn(problem, algorithm, step=0.001, runs=2, predict=False).runs.weights
        assert weights[:, -1] == pytest.approx(fit, abs=0.005)


@pytest.mark.parametrize("algorithm", [*LEARNERS, "reinforce"])
def test_a_choice_on_the_way_into_a_loop_is_predicted(algorithm):
    loops = {name: {"stay": {"to": name, "reward": reward}} for name, reward in [("poor", 1), ("rich", 2)]}
    problem = Problem(states={"gate": {"a": {"to": "poor"}, "b": {"to": "rich"}}, **loops}, discount=0.5)
    result = learn(problem, algorithm, runs=4, max_steps=20, episodes=5_000, step=0.02)
    assert returns(result.prediction) == [("fixed point", 2)]
    assert result.shares[0] == 1 and result.runs.cut.tolist() == [5_000] * 4


@pytest.mark.parametrize("algorithm", ["ac-mc", "ac-td", "reinforce"])
def test_an_actor_is_not_predicted_to_rest_for_want_of_visits(algorithm):
    # With an unvisited weight at 0, staying out would look best. A softmax does visit, and learns better.
    problem = Problem(
        states={
            "door": {"out": {"to": "end"}, "in": {"to": "hall", "reward": -1}},
            "hall": {"a": {"to": "end", "reward": 2}, "b": {"to": "end", "reward": 3}},
        }
    )
    assert returns(predicted(problem, algorithm)) == [("fixed point", 2)]


def test_states_that_share_an_actor_share_its_choice():
    # Alone, s prefers a by 1 and t prefers b by 3. They are met equally often, so b wins in both.
    pays = {"s": {"a": 1, "b": 0, "c": -5}, "t": {"c": -5, "b": 3, "a": 0}}
    problem = Problem(
        states={s: {a: {"to": "end", "reward": r} for a, r in row.items()} for s, row in pays.items()},
        start={"s": 0.5, "t": 0.5},
        aggregation=[["s", "t"]],
    )
    result = learn(problem, "ac-td", runs=4, step=0.01)
    assert returns(result.prediction) == [("fixed point", sympy.Rational(3, 2))]
    assert result.shares[0] == 1


def test_too_many_policies_to_list_are_searched_from_the_runs(monkeypatch):
    monkeypatch.setattr(value_learners, "MOST_WEIGHTS_LISTED", 0)
    result = learn("multiple", "sarsa", episodes=2_000)
    assert returns(result.prediction) == [("fixed point", 2), ("fixed point", 0)]
    assert not result.prediction.complete and "not exhaustive" in repr(result)


def test_what_cannot_be_predicted_is_skipped_with_its_reason():
    arms = {name: {"to": "end", "reward": reward} for reward, name in enumerate("abcd")}
    features = {"s": {"a": [0, 0], "b": [0, 1], "c": [1, 0], "d": [1, 1]}}
    assert "tie the actor's" in predicted(Problem({"s": arms}, action_features=features), "ac-mc").skipped
    assert "for ever" in predicted(Problem({"s": {"stay": {"to": "s"}}}), "sarsa").skipped


def test_a_narrow_network_fails_where_a_wide_one_succeeds():
    narrow, wide = (learn("worst-case-dqn", "dqn", hidden=h, runs=5, episodes=30_000) for h in (2, 8))
    assert returns(narrow.prediction) == [("fixed point", -1)]
    assert np.median(narrow.final_returns) == -1 and wide.final_returns == [1] * 5
