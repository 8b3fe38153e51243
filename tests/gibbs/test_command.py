import math

import pytest
import sympy
from pytest import approx

from gibbs.dense import aggregated_case
from greedify import Problem, gibbs, trace
from greedify_properties.gibbs import branches


def test_json(cli):
    run = cli("gibbs", "hidden-fork", "--tau", "1/5", "--tau-range", "0.1", "1", "--json", "--timeout", 60)
    (point,) = run.json["fixed_points"]
    assert run.code == 0 and run.json["complete"] is True
    assert point["policy"]["s2"] == approx({"left": 0.589743340, "right": 0.410256660})
    assert point["kappa_max"] == approx(0.910469, abs=1e-6)
    assert run.json["coordinates"] == [["s1", "left", "right"]]
    assert sympy.sympify(run.json["conditions"][0]).rhs.subs("p", 0) == 1
    assert [own["tau"] for own in run.json["sweep"]["thresholds"]] == approx([0.2430510796])


def test_text(cli):
    out = cli("gibbs", "worst-case", "--critic", "lookahead", "--tau", "0.001").out
    # e⁻¹⁰⁰⁰ is below the least float.
    assert "= -1" in out and "5.076e-435" in out and "proved that no other exists" in out


def test_trace(cli):
    run = cli("trace", "hidden-fork", "--algorithm", "nac", "--kappa", "1/2", "--tau", "1/5", "--json")
    assert (run.code, run.json["outcome"]) == (0, "convergent")
    assert run.json["steps"][-1]["policy"]["s1"]["left"] == approx(0.589743340)
    assert run.json["steps"][0]["alpha"] == 2.5


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["hidden-fork", "--tau", "0"], 2, "tau must be positive"),
        (["hidden-fork", "--tau", "-1"], 2, "tau must be positive"),
        (["hidden-fork", "--tau", "0,5"], 2, "a decimal takes a point"),
        (["hidden-fork", "--tau", "1e-500"], 3, "limited to between"),
        (["hidden-fork", "--tau-range", "2", "1"], 2, "must rise"),
        (["hidden-fork", "--critic", "w"], 2, "choose from 'advantage', 'q', 'lookahead'"),
        (["hidden-fork", "--td", "2"], 2, "between 0 and 1"),
        (["hidden-fork", "--plot", "map.gif"], 2, ".png"),
        (["three-arms", "--critic", "lookahead"], 2, "the only approximator here is action_features"),
        (["two-state-family", "--tau", "1"], 2, "give --at"),
    ],
)
def test_bad_input(cli, arguments, code, message):
    run = cli("gibbs", *arguments)
    assert run.code == code and message in run.err and not run.out


def test_an_improper_problem_has_no_fixed_point():
    found = gibbs(Problem({"s": {"a": {"to": "s"}, "b": {"to": "s", "reward": 1}}}), tau=1)
    assert (found.outcome, found.fixed_points, found.exit_code) == ("improper", (), 0)
    assert "improper" in repr(found)


def test_a_policy_that_no_weight_changes():
    arms = Problem({"s": {"a": {"to": "end"}, "b": {"to": "end", "reward": 1}}})
    found = gibbs(arms, critic="lookahead", tau=1, tau_range=(0.5, 2))
    (point,) = found.fixed_points
    assert (
        found.complete
        and point.kappa_max is None
        and point.policy["s"]["a"] == approx(float(1 / (1 + sympy.E)))
    )
    assert len(found.sweep.branches) == 1


def test_a_time_limit_gives_what_is_known_and_never_a_proof():
    found = gibbs(aggregated_case(0, 8, 30).problem, tau=1, timeout=0.05)
    assert (found.complete, found.exit_code) == (False, 3) and "Skipped" in repr(found)


def test_a_closed_form_past_the_limit_is_skipped():
    found = gibbs(aggregated_case(0, 30, 30).problem)
    assert (found.conditions, found.exit_code) == (None, 3) and "past the limit of 24" in repr(found)


def test_pictures_draw_the_branches_and_keep_names_as_text(tmp_path):
    arms = Problem({"$x^$": {"_a": {"to": "end"}, "b": {"to": "end", "reward": 1}}}, name="$\\bad$")
    figure = gibbs(arms, tau_range=(0.5, 2)).plot(tmp_path / "branches.svg")
    taus, chances = figure.axes[0].lines[0].get_data()
    assert chances == approx([float(1 / (1 + sympy.exp(1 / tau))) for tau in taus])
    figure = trace(arms, algorithm="opi", tau=1, steps=5).plot(tmp_path / "orbit.png")
    assert figure.axes[0].lines[0].get_ydata() == approx([0.5, *[float(1 / (1 + sympy.E))] * 4])
    assert all((tmp_path / name).stat().st_size > 5000 for name in ("branches.svg", "orbit.png"))


def test_a_return_without_bound_has_fixed_points_but_no_best_policy():
    # The one feature is 0 for staying, and leaving is worth 1: so logit π(leave) = 1/τ.
    loop = Problem(
        {"s": {"stay": {"to": "s", "reward": 3}, "leave": {"to": "end", "reward": 1}}},
        action_features={"s": {"stay": [0, 0], "leave": [2, -1]}},
    )
    found = gibbs(loop, tau="1/4", critic="q")
    (point,) = found.fixed_points
    assert point.policy["s"]["stay"] == approx(float(1 / (1 + sympy.exp(4))))
    assert found.complete and found.optimum is None


def test_the_critic_v_is_lookahead():
    assert gibbs("oscillating", critic="v").method == gibbs("oscillating", critic="lookahead").method


def test_branches_are_the_same_by_linear_algebra_as_by_the_closed_form(monkeypatch):
    monkeypatch.setattr(branches, "_QUICK_COST", 0)
    (branch,) = gibbs("hidden-fork", tau_range=(0.01, 1)).sweep.branches
    assert len(branch.points) > 10 and branch.limits[0].policy["s1"]["left"] == approx(2 / 3)
    for point in branch.points:
        p = point.policy["s1"]["left"]
        assert point.tau * math.log(p / (1 - p)) == approx((2 - 3 * p) / (2 + 2 * p))
        assert point.kappa_max == approx(2 / (1 + 5 * p * (1 - p) / (2 * point.tau * (1 + p) ** 2)))
