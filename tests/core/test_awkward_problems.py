"""Small problems that break other tools, from the file through to the answer."""

import html
import sys

import pytest
import sympy

import greedify


@pytest.fixture
def run(cli, tmp_path):
    def on_text(command, text, *options):
        (tmp_path / "my.yaml").write_text(text, encoding="utf-8")
        done = cli(command, tmp_path / "my.yaml", *options)
        assert done.code == 0, done.err
        return done

    return on_text


def test_with_no_rewards_every_action_ties(run):
    text = """
    states:
      s: {a: {to: t}, b: {to: end}}
      t: {a: {to: s}, b: {to: end}}
    aggregation: [[s, t]]
    policy: uniform
    discount: 0.9
    """
    derived = run("derive", text, "--json").json
    assert (derived["values"], derived["theta"]) == ({"s": "0", "t": "0"}, ["0"])
    assert [region["actions"] for state in "st" for region in derived["greedy"][state]] == [["a", "b"]] * 2
    assert run("check", text, "--json").json["pathologies"] == []


def test_a_tie_that_floats_would_break_stops_iteration(run):
    text = "states: {s: {a: {to: end, reward: 0.3}, b: {to: end, reward: 0.1 + 0.2}}}"
    traced = run("trace", text, "--json").json
    assert traced["outcome"] == "fixed"
    assert (traced["steps"][-1]["policy"], traced["steps"][-1]["ties"]) == ({"s": "a"}, {"s": ["a", "b"]})


def test_an_undiscounted_loop_is_improper_where_it_cannot_end(run):
    text = "states: {s: {go: {to: {s: p, end: 1 - p}, reward: 1}}}\nparameters: {p: [0, 1]}"
    derived, p = run("derive", text, "--json").json, sympy.Symbol("p")
    assert sympy.cancel(sympy.sympify(derived["values"]["s"]) - 1 / (1 - p)) == 0
    (case,) = derived["exceptional"]
    assert sympy.sympify(case["condition"]) == sympy.Eq(p, 1)
    assert (case["outcome"], case["return"]) == ("improper", None)


def test_a_division_by_zero_is_no_value_that_a_solver_may_choose():
    states = {"s": {"go": {"to": {"s": "p", "end": "1 - p"}, "reward": "r"}}}
    claims = [{"holds": "J*(1 - p) = r"}, {"holds": "J*(1 - p) = r", "when": "p < 1"}]
    problem = greedify.Problem(states, parameters={"p": [0, 1], "r": [1, 2]}, claims=claims)
    everywhere, inside = greedify.check(problem).to_dict()["claims"]
    assert (everywhere["verdict"], everywhere["witness"]["p"]) == ("refuted", "1")
    assert inside["verdict"] == "proved"


def test_a_threshold_at_the_root_of_a_cubic_is_kept(run):
    text = """
    states:
      s: {walk: {to: t, reward: 1}, stop: {to: end}}
      t: {go: {to: u, reward: -3}}
      u: {go: {to: w}}
      w: {go: {to: end, reward: 1}}
    policy: {s: walk}
    discount: gamma
    parameters: {gamma: [0, 1]}
    """
    regions = run("derive", text, "--json").json["greedy"]["s"]
    assert [region["actions"] for region in regions] == [["walk"], ["walk", "stop"], ["stop"]]
    # 2 cos(4π/9) solves γ³ − 3γ + 1 = 0, since 8 cos³ t − 6 cos t = 2 cos 3t.
    assert abs((sympy.sympify(regions[0]["hi"]) - 2 * sympy.cos(4 * sympy.pi / 9)).n(30)) < 1e-25


def test_an_unreachable_state_has_no_weight_and_is_named(run):
    text = """
    states: {s: {go: {to: end, reward: 1}}, far: {go: {to: end, reward: 100}}}
    aggregation: [[s, far]]
    """
    derived = run("derive", text, "--json").json
    assert (derived["theta"], derived["weighting"]["far"], derived["unreachable"]) == (["1"], "0", ["far"])
    assert any("unreachable" in line and "far" in line for line in run("check", text).out.splitlines())


@pytest.mark.parametrize("name", ["gamma", "lambda", "E", "I", "S", "ρ"])
def test_json_reads_back_a_parameter_that_sympy_has_a_meaning_for(name, run):
    text = f"states: {{s: {{go: {{to: end, reward: {name}^2 + 1e-3}}}}}}\nparameters: {{{name}: real}}"
    (theta,) = run("derive", text, "--json").json["theta"]
    assert sympy.expand(sympy.sympify(theta)) == sympy.Symbol(name) ** 2 + sympy.Rational(1, 1000)


def test_a_result_past_4300_digits_prints(run):
    text, digits = "states: {s: {go: {to: end, reward: 10^5000}}}", "1" + "0" * 5000
    assert run("derive", text, "--json").json["theta"] == [digits]
    assert sys.get_int_max_str_digits() < 5000
    derived = greedify.derive(greedify.loads(text))
    for shown in (repr(derived), derived.to_latex(), str(derived.to_dict())):
        assert shown.count("0") >= 5000


@pytest.mark.parametrize(
    ("name", "in_latex"), [("<b>", "b"), ("[red]", "red"), ("a_1", r"a\_1"), ("50%", r"50\%")]
)
def test_a_name_stays_text_in_a_report(name, in_latex, run):
    text = f"states: {{'{name}': {{a: {{to: end, reward: p}}, b: {{to: end}}}}}}\nparameters: {{p: [-1, 1]}}"
    assert name in run("check", text).out
    checked = greedify.check(greedify.loads(text))
    assert html.escape(name) in checked._repr_html_()
    assert in_latex in checked.to_latex()
    assert name not in checked.to_latex() or name == "[red]"
