"""The statements can fail: each fault below is written into a solver, and a statement must notice."""

import inspect
import textwrap
from dataclasses import replace

import pytest

from greedify import LimitError, falsify
from greedify_numeric import chains, gibbs, greedy, projection
from greedify_numeric.evaluation import Evaluation, look_ahead
from greedify_numeric.iteration import Approximator
from greedify_numeric.model import Model
from greedify_properties.statements import proposition, resolve

AGREEMENT = "exact-equals-numeric"

FAULTS = {
    "a look-ahead with no discount": ("proposition-1", look_ahead, "model.discount * ", ""),
    "AVI backs up the worst action": (
        "proposition-1",
        Approximator.avi_step,
        "self.model.max_by_state(",
        "-self.model.max_by_state(-",
    ),
    "AVI weights all states alike": (
        "proposition-1",
        Approximator.project,
        "evaluation.weighting",
        "evaluation.weighting + 1",
    ),
    "AVI's map is transposed": ("proposition-1", Approximator.avi_rest, "images[0]).T", "images[0])"),
    "the score is not centred": (
        "theorem-3",
        gibbs.fit_advantages,
        "centred(evaluation, model.action_features)",
        "model.action_features",
    ),
    "visits are never discounted": ("theorem-2", Evaluation.weighting.func, '== "discounted"', '== "never"'),
    "the critic ignores how often an action is taken": (
        "theorem-2",
        Evaluation.pair_weighting.func,
        " * self.policy",
        "",
    ),
    "the Fisher matrix is halved": (
        "theorem-3",
        gibbs.fisher_matrix,
        "mass[..., None]",
        "mass[..., None] / 2",
    ),
    "NAC does not forget": ("theorem-1", gibbs.natural_actor_critic, " - forgetting[..., None] * theta", ""),
    "the temperature multiplies": (
        "theorem-1",
        gibbs.Critic.policy,
        "preferences / np.where",
        "preferences * np.where",
    ),
    "the softmax loses the sign": ("lemma-1", gibbs.gibbs_policy, "np.exp(-gap)", "np.exp(abs(preferences))"),
    "the softmax has a floor": ("lemma-2", gibbs.gibbs_policy, "np.exp(-gap)", "np.exp(-gap) + 1e-6"),
    "a tie goes to the last action": (
        AGREEMENT,
        greedy.first_marked,
        "np.minimum.reduceat(np.where(marked, np.arange(count), count)",
        "np.maximum.reduceat(np.where(marked, np.arange(count), 0)",
    ),
    "traces decay by λ alone": (
        AGREEMENT,
        Evaluation.lambda_return,
        "resolvent(discount * td)",
        "resolvent(td)",
    ),
    "SARSA(λ) does not bootstrap": (AGREEMENT, Evaluation.fit_action_values, "(1 - td) * averaged + ", ""),
    "the fit squares the weighting": (
        AGREEMENT,
        projection._test_vectors,
        "rows * mass[..., None]",
        "rows * mass[..., None] ** 2",
    ),
    "long-run shares are equal in a class": (
        AGREEMENT,
        chains.cesaro_limit,
        "visits[..., anchors, :]",
        "np.sign(visits[..., anchors, :])",
    ),
    "exploration is left out": (AGREEMENT, Model.explore, "if epsilon else", "if False else"),
}


class Caught(LimitError):
    """Ends the search at the first failure, which needs no shrinking here."""


def caught(case):
    raise Caught


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, plant):
    name, *change = FAULTS[fault]
    plant(*change)
    with pytest.raises(Caught):
        falsify(replace(resolve(name), confirm=caught), examples=300)


def test_a_solvers_fault_is_neither_a_pass_nor_a_counterexample_to_the_paper(plant):
    plant(*FAULTS["AVI backs up the worst action"][1:])
    result = falsify("proposition-1", examples=15)
    assert (result.verdict, result.exit_code, result.counterexample) == ("undecided", 3, None)
    assert result.to_dict()["unconfirmed_example"]["problem"]["states"]
    assert "not in exact arithmetic" in repr(result)


@pytest.fixture
def plant(monkeypatch):
    def rewrite(function, old, new):
        source, namespace = textwrap.dedent(inspect.getsource(function)), dict(function.__globals__)
        assert source.count(old) == 1
        exec(source.replace(old, new), namespace)
        faulty = namespace[function.__name__]
        monkeypatch.setattr(function, "__code__", getattr(faulty, "func", faulty).__code__)

    yield rewrite
    proposition._fits.cache_clear()
    proposition._api_fixed_points.cache_clear()
