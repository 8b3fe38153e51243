import numpy as np
import pytest
import sympy
from hypothesis import settings

from greedify import falsify, load, numeric
from greedify_properties.statements import BUILT_IN, resolve
from greedify_properties.statements.optimality import Case

EXAMPLES = settings().max_examples


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_statement_is_falsified(name):
    result = falsify(name, examples=EXAMPLES)
    assert (result.verdict, result.examples) == ("not falsified", EXAMPLES), result
    if name == "proposition-1":
        wanted = {"no fixed point (oscillation)", "multiple fixed points", "several decision states", "loops"}
        assert wanted | {"construction: tours", "construction: branches"} <= result.kinds.keys()
    if name == "theorem-2":
        assert {"uniform optimum", "non-uniform optimum", "critic: q"} <= result.kinds.keys()
        assert "printed theorem lacks" in repr(result)


@pytest.mark.parametrize(("hypothesis", "seed"), [("exact-fit", 1), ("exact-fit", 2), ("on-policy", 3)])
def test_proposition_1_needs_its_hypotheses(hypothesis, seed, cli, tmp_path):
    run = cli(
        "falsify",
        "proposition-1",
        "--drop",
        hypothesis,
        "--seed",
        seed,
        "--out",
        tmp_path / "c.yaml",
        "--json",
    )
    assert run.code == 1 and run.json["counterexample"]["confirmed"]
    problem = load(tmp_path / "c.yaml")
    assert len(problem.states) <= 3
    broken = [name for name, holds in resolve("proposition-1").hypotheses.items() if not holds(problem)]
    assert broken == [hypothesis]
    api, avi = (
        [point.theta.round(9).tolist() for point in solve(problem)]
        for solve in (numeric.api_fixed_points, numeric.avi_fixed_points)
    )
    assert api != avi or "unique: false" in problem.notes[-1]


def test_proposition_1_does_not_need_a_unique_fit():
    result = falsify("proposition-1", drop="unique", examples=20)
    assert result.counterexample is None and result.non_vacuous >= 10


@pytest.mark.parametrize("hypothesis", ["centred-features", "matched-weighting", "unbiased"])
def test_theorem_2_needs_its_hypotheses(hypothesis):
    found = falsify("theorem-2", drop=hypothesis, seed=4).counterexample
    model, td = numeric.Model.of(found.problem), found.settings["td"]
    critic = numeric.Critic(model, found.settings["critic"], td and float(sympy.Rational(td)))
    tau = float(sympy.sympify(found.evidence["tau"]))
    assert critic.policy(critic.evaluate(model.policy), tau) == pytest.approx(model.policy)
    assert not np.allclose(model.policy, model.uniform)
    assert (
        numeric.gradient_ascent(model).evaluation.expected_return
        <= numeric.Evaluation(model).expected_return + 1e-9
    )


@pytest.mark.parametrize(
    ("name", "hypothesis"),
    [("theorem-1", "constant-temperature"), ("theorem-3", "unbiased"), ("lemma-2", "cooled")],
)
def test_the_other_hypotheses_are_needed_too(name, hypothesis):
    assert falsify(name, drop=hypothesis).counterexample.confirmed


def test_three_arms_is_confirmed_against_the_q_critic_alone():
    problem = load("three-arms").replace(policy={"s": {"low": "1/7", "middle": "2/7", "high": "4/7"}})
    confirm = resolve("theorem-2").confirm
    assert confirm(Case(problem, (1,), "q", None))["tau"] == "20/(9*log(2))"
    assert not confirm(Case(problem, (1,), "advantage", None))
    elsewhere = problem.replace(policy={"s": {"low": "4/7", "middle": "2/7", "high": "1/7"}})
    assert not confirm(Case(elsewhere, (-1,), "q", None))
