import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from flint import fmpq

import greedify
from greedify import numeric
from greedify.analyses import papers as analysis
from greedify.audit import deciding, soft, wagner, young_sutton
from greedify.audit import young_sutton_facts as facts
from greedify.audit.deciding import Fact, Here, claimed, symbols, throughout
from greedify.audit.entry import Entry, Finding, Paper
from greedify_symbolic.evaluation import Evaluation
from greedify_symbolic.gibbs.critics import ActorCritic
from greedify_symbolic.greedy import Lookahead
from greedify_symbolic.iteration import Iteration
from greedify_symbolic.study import Study

ENTRIES = [entry for paper in analysis.PAPERS for entry in paper.entries]
ERRATA = [
    "proof-middle-line",
    "contraction",
    "avi-converges-on-worst-case",
    "equation-10",
    "extension-to-q",
    "theorem-2",
    "theorem-3",
]
OSCILLATING, MULTIPLE, WORST_CASE = (problem.at(rho=0) for problem in young_sutton.EXAMPLES)


@pytest.fixture(scope="module")
def audit():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(deciding, "EXAMPLES", 20)
        return greedify.papers()


@pytest.fixture
def exact_only(monkeypatch):
    """Without the sampled statements, which have faults of their own planted elsewhere."""
    papers = [
        replace(paper, entries=[entry for entry in paper.entries if entry.expected != "not falsified"])
        for paper in analysis.PAPERS
    ]
    monkeypatch.setattr(analysis, "PAPERS", papers)


def test_every_verdict_is_as_documented(audit):
    data = audit.to_dict()
    assert (audit.exit_code, data["unexpected"], data["errata"]) == (0, [], ERRATA)
    assert len({claim["id"] for claim in data["claims"]}) == len(ENTRIES)
    assert sum(claim["printed"] for claim in data["claims"]) >= 25
    for claim in data["claims"]:
        assert claim["place"] and claim["evidence"]
        assert (claim["verdict"] == "refuted") == bool(claim["witness"])
        assert all(sympy.sympify(value).is_number for value in (claim["witness"] or {}).values())
        assert (claim["scope"], claim["verdict"]) != ("general", "proved")
    for claim in audit.errata:
        assert {audit[name].verdict for name in claim.entry.repairs} & {"proved", "not falsified"}
    assert "Equation 1" in audit.to_latex() and "theorem-2" in audit._repr_html_()


def test_the_witnesses_are_the_known_ones(audit):
    # Under π_l, A has a third of the weight, v(A) = 0 and B*v(A) = 2.
    assert audit["proof-middle-line"].witness == {"the sum under left": "4/3"}
    # J = (8x + 3x²)/(1 + x + x²) peaks at x = 2, where w = (8 + 6x)/(1 + 4x) = 20/9.
    assert audit["theorem-2"].witness == audit["theorem-3"].witness == {"x": "2", "tau": "20/(9*log(2))"}
    assert audit["theorem-2-any-weighting"].witness["tau"] == "3/(16*log(2))"
    assert audit["theorem-2-any-critic"].witness["tau"] == "1/(4*log(2))"


def test_the_witnesses_hold_up_outside_the_exact_engine(audit):
    cycle = [float(Fraction(value)) for value in audit["avi-converges-on-worst-case"].witness.values()]
    assert numeric.approximate_value_iteration("worst-case", cycle).outcome == "cycling"
    # Under either policy Ω_π drops A's value, and moves each other one back a step.
    witness = audit["contraction"].witness
    assert Fraction(witness["theta0"]) == 0 and any(Fraction(witness[name]) for name in facts.WEIGHTS)
    w, kappa, tau, before = (
        Fraction(audit["equation-10"].witness[n]) for n in ("w", "kappa", "tau", "before")
    )
    assert (1 - kappa) * (before / tau - 1) * w


def test_the_indicator_of_b_and_e_keeps_its_norm():
    here = Here(Study(WORST_CASE), dict(zip(facts.WEIGHTS, map(fmpq, (0, 1, 0)))))
    under_left, _ = facts.shrinks("<")(here)
    assert under_left.value == under_left.bound == fmpq(1, 3)


def test_a_statement_is_selected_with_its_repairs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "worst-case-dqn").write_text("not a problem")
    run = cli("papers", "contraction", "distinct-start-value", "--json")
    assert run.code == 0
    assert [claim["id"] for claim in run.json["claims"]] == [
        "contraction",
        "contraction-repaired",
        "distinct-start-value",
    ]
    run = cli("papers", "contracton")
    assert run.code == 2 and "did you mean 'contraction'" in run.err


def test_a_paper_is_selected(exact_only):
    assert {claim.paper.name for claim in greedify.papers("wagner").claims} == {"wagner"}


def test_running_out_of_time_is_not_a_pass(cli):
    run = cli("papers", "--timeout", 0.01, "--json")
    assert run.code == 3 and "--timeout" in run.json["claims"][-1]["evidence"][0]


def test_the_errata_page_reproduces_each_refutation():
    page = (Path(__file__).parents[2] / "docs" / "errata.md").read_text()
    commands = " ".join(re.findall(r"^(?:\$ )?greedify papers (.*)", page, re.MULTILINE)).split()
    assert {entry.id for entry in ENTRIES if entry.expected == "refuted"} <= set(commands)


@pytest.mark.parametrize(
    "wrong",
    [
        Entry(
            "wrong",
            "Here",
            "A slip.",
            lambda: claimed(young_sutton.MULTIPLE, {"theta": ["2*rho", "rho", "3*rho - 1"]}),
        ),
        Entry(
            "wrong", "Here", "No slip.", lambda: claimed(MULTIPLE, {"fixed_points": 2}), expected="refuted"
        ),
        Entry("wrong", "Here", "Only sampled.", lambda: Finding("not falsified", ("a test",))),
    ],
)
def test_a_wrong_statement_fails_the_audit(wrong, cli, monkeypatch):
    monkeypatch.setattr(analysis, "PAPERS", [Paper("ours", "A paper", (ENTRIES[0], wrong))])
    run = cli("papers")
    assert run.code == 1 and "unexpected: wrong is" in run.out and "as documented" not in run.out


ALIASED = WORST_CASE.replace(aggregation=[["A"], ["B", "D"], ["C", "E"]])
LUMPED = WORST_CASE.replace(aggregation=[["A"], ["B", "C", "D", "E"]])


@pytest.mark.parametrize(
    ("problem", "required"),
    [
        (ALIASED, facts.exact_and_unique_fit),
        (LUMPED, facts.optimum_is_representable),
        (LUMPED, facts.repaired_proof),
        (LUMPED, facts.only_the_fit_rests),
        (LUMPED, facts.same_fixed_points()),
        (MULTIPLE, facts.same_fixed_points(1)),
        (facts.with_any_weights(ALIASED), facts.positive_definite),
        (facts.with_any_weights(WORST_CASE.replace(weighting={"A": 9, "B": 1, "C": 1})), facts.shrinks("<=")),
        (facts.with_any_weights(MULTIPLE), facts.policy_keeps_switching),
        (facts.with_any_weights(WORST_CASE), facts.rises_and_rests),
        (facts.with_any_weights(MULTIPLE), facts.rests_or_cycles),
        (facts.with_any_weights(OSCILLATING), facts.two_cycles),
        (wagner.FORK, soft.gradient_favours_the_second_action),
        (wagner.ANY_ARMS, soft.indifferent_when_stationary("q")),
        (wagner.COSTLY_FORK.replace(discount="1/2"), soft.bias_of_the_q_critic),
    ],
)
def test_each_kind_of_fact_fails_where_it_is_false(problem, required):
    assert throughout(problem, required).verdict == "refuted"


def test_other_checks_can_fail_too():
    assert facts.avi_ends(MULTIPLE, [1, 3, -2], "divergent").verdict == "refuted"
    assert soft.count_fixed_points(young_sutton.MULTIPLE, "lookahead", "1", 3).verdict == "refuted"
    assert soft.about_the_condition(wagner.FORK, "q", {"holds": "{slope} > -5/16"}).witness["p"] == "1/3"


def test_what_was_not_shown_is_undecided():
    line = symbols(x="real")

    def fails_at_a_square_root(here):
        yield Fact("x² − 2", here["x"] ** 2 - 2, "!=")

    assert throughout(line, lambda here: ()).verdict == "undecided"
    assert throughout(line, fails_at_a_square_root).verdict == "undecided"
    assert facts.avi_always_converges(MULTIPLE).verdict == "undecided"
    # With the rewards 8, 0, 5 the stationary policy at x = 2 is a fixed point, but it is the worst one.
    states = wagner.ARMS.to_dict()["states"]
    for arm, reward in zip(states["s"].values(), (8, 0, 5)):
        arm["reward"] = reward
    assert soft.no_optimum_rests(wagner.ARMS.replace(states=states), "q").verdict == "undecided"


def _ties_go_to_the_last(self, state, action):
    count = len(self.model.moves[state])
    return [(rival, ">" if rival > action else ">=") for rival in range(count) if rival != action]


FAULTS = {
    "multiple-threshold": (Lookahead, "rivals", lambda _: _ties_go_to_the_last),
    "oscillating-theta": (Evaluation, "reward", lambda right: lambda self, state: -right(self, state)),
    "same-fixed-points": (
        Iteration,
        "backup",
        lambda right: lambda self, table: right(self, (0,) * len(table)),
    ),
    "equation-7": (
        ActorCritic,
        "gradient",
        lambda right: property(lambda self: [-x for x in right.func(self)]),
    ),
    "theorem-2": (
        ActorCritic,
        "weights",
        lambda right: property(lambda self: replace(right.func(self), theta=self.natural_gradient)),
    ),
}


@pytest.mark.parametrize("noticed_by", FAULTS)
def test_a_broken_engine_fails_the_audit(noticed_by, exact_only, monkeypatch, cli):
    owner, name, broken = FAULTS[noticed_by]
    monkeypatch.setattr(owner, name, broken(vars(owner)[name]))
    run = cli("papers", "--json")
    assert run.code == 1 and noticed_by in run.json["unexpected"]
