import ast

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

from greedify import InputError, loads, numeric, strategies
from greedify_properties.statements import exact

few = settings(max_examples=max(settings().max_examples // 3, 20))


def uniform(problem):
    model = numeric.Model.of(problem)
    return numeric.Evaluation(model, model.uniform)


@few
@given(strategies.problems(kind=None), st.data())
def test_every_state_is_reachable_and_the_parts_fit(problem, data):
    assert uniform(problem).reachable.all()
    changed = problem.replace(
        aggregation=data.draw(strategies.aggregations(problem, max_groups=2)),
        action_features=data.draw(strategies.action_features(problem)),
        policy=data.draw(strategies.policies(problem, deterministic=True)),
    )
    assert changed.weight_count <= 2 and all(1 in row for row in changed.policy)
    assert loads(changed.to_yaml()) == changed
    assert problem.replace(features=data.draw(strategies.features(problem, max_weights=1))).weight_count == 1


@few
@given(strategies.problems(discount=1, max_actions=2), strategies.problems(kind="continuing"))
def test_episodes_end_and_continuing_problems_do_not(episodic, continuing):
    model = numeric.Model.of(episodic)
    assert all(
        numeric.Evaluation(model, policy).has_value.all() for policy in numeric.deterministic_policies(model)
    )
    assert continuing.discount < 1 and not numeric.Model.of(continuing).ends.any()


@few
@given(strategies.problems(min_states=3, loops=False, stochastic=False, ties=True))
def test_options_are_obeyed(problem):
    assert len(problem.states) >= 3 and not np.tril(uniform(problem).moves).any()
    assert set(numeric.Model.of(problem).transitions.ravel()) <= {0, 1}
    assert any(len({(a.to, a.reward) for a in row}) < len(row) for row in problem.actions)


@pytest.mark.parametrize("construction", ["tours", "branches"])
@few
@given(st.data())
def test_each_construction_meets_the_hypothesis_exactly(construction, data):
    problem = data.draw(strategies.exact_fit_problems(construction=construction))
    assert exact.fit_properties(problem) == {"proper": True, "unique": True, "exact-fit": True}


@settings(max_examples=few.max_examples // 2)
@given(strategies.gibbs_optima(max_states=3))
def test_a_planted_optimum_is_stationary_and_beats_its_neighbours(optimum):
    model = numeric.Model.of(optimum.problem)
    assert not any(exact.actor_critic(optimum.problem, "advantage", None).gradient)
    nudges = np.random.default_rng(0).normal(scale=1e-3, size=(20, len(optimum.exponents)))
    thetas = np.log(2) * np.array(optimum.exponents) + np.vstack([0 * nudges[0], nudges])
    around = numeric.Evaluation(model, numeric.gibbs_policy(model, thetas @ model.action_features.T))
    assert around.policy[0] == pytest.approx(model.policy)
    assert (around.expected_return[1:] <= around.expected_return[0] + 1e-14).all()
    assert around.expected_return[1:].min() < around.expected_return[0]


def test_problems_shrink_to_what_is_needed():
    quick = settings(max_examples=500, derandomize=True, database=None)
    problem = find(strategies.problems(), lambda p: uniform(p).expected_return > 0, settings=quick)
    assert problem.to_dict()["states"] == {"A": {"a": {"to": "end", "reward": "1"}}}


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (strategies.problems(kind="episodik"), "did you mean 'episodic'"),
        (strategies.problems(min_states=6), "max_states"),
        (strategies.problems(kind="continuing", loops=False), "loops"),
        (strategies.exact_fit_problems(construction="tour"), "tours"),
        (strategies.gibbs_optima(max_actions=1), "max_actions"),
    ],
)
def test_bad_arguments_are_named(strategy, message):
    with pytest.raises(InputError, match=message):
        given(strategy)(lambda _: None)()


@pytest.mark.parametrize("name", ["plain", 'a """ and a \\n\n'])
def test_a_failing_example_prints_as_code_that_rebuilds_it(name):
    failing = []

    @settings(database=None, phases=[Phase.generate])
    @given(strategies.problems(min_states=2).map(lambda problem: problem.replace(name=name)))
    def fails(problem):
        failing.append(problem)
        raise AssertionError

    with pytest.raises(AssertionError) as raised:
        fails()
    shown = raised.value.__notes__[0]
    call = ast.parse(shown[shown.index("fails(") :]).body[0].value.keywords[0].value
    assert ast.unparse(call.func) == "greedify.loads"
    assert loads(call.args[0].value) == failing[-1]
