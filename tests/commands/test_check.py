"""`check`, `derive` and `trace` as commands: their JSON, exit codes and reports."""

import pytest
import sympy

import greedify

FORK = """
parameters: {p: [0, 1]}
states:
  A: {left: {to: B}, right: {to: C}}
  B: {go: {to: end, reward: 1}}
  C: {go: {to: end, reward: 3}}
aggregation: [[B, C]]
policy: {A: {left: 1 - p, right: p}}
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="problem.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def test_json_of_check(cli):
    run = cli("check", "oscillating", "--json")
    (cycle,) = run.json["api"]["cycles"]
    assert [(x["policy"]["A"], x["theta"], x["return"]) for x in cycle] == [
        ("left", ["0", "0", "1"], "0"),
        ("right", ["2", "3", "2"], "2"),
    ]
    assert run.json["api"]["fixed_points"] == run.json["avi"]["fixed_points"] == []
    assert {(claim["verdict"], claim["witness"]) for claim in run.json["claims"]} == {("proved", None)}
    assert run.code == 0


def test_json_of_derive(cli, saved):
    found = cli("derive", saved(FORK), "--json").json
    p = sympy.Symbol("p")
    assert sympy.sympify([*found["theta"], found["return"]]) == [1 + 2 * p] * 3
    assert sympy.sympify([*found["weighting"].values()]) == [sympy.S.Half, (1 - p) / 2, p / 2]
    (region,) = found["greedy"]["A"]
    assert [region[key] for key in ("lo", "hi", "lo_closed", "hi_closed", "actions")] == [
        *("0", "1", True, True),
        ["left", "right"],
    ]


def test_regions_replace_the_top_level_fields(cli, saved):
    found = cli("check", saved(FORK.replace("reward: 3", "reward: 4*p")), "--json").json
    assert (found["api"], found["avi"], found["pathologies"]) == (None, None, None)
    assert [(x["lo"], x["hi"], x["hi_closed"], x["pathologies"]) for x in found["regions"]] == [
        ("0", "1", True, [])
    ]


@pytest.mark.parametrize(
    ("claim", "code", "witness"),
    [
        ("holds: 'theta[0] <= 3'", 0, None),
        ("holds: 'theta[0] < 3'", 1, {"p": "1"}),
        ("holds: (3*p - 1)^2 > 0", 1, {"p": "1/3"}),
        ("holds: (2*p^2 - 1)^2 > 0", 1, {"p": "sqrt(2)/2"}),
        ("holds: J/p > 0", 1, {"p": "0"}),
        ("greedy: {state: A, action: left, when: always}", 0, None),
    ],
)
def test_a_verdict_sets_the_exit_code(cli, saved, claim, code, witness):
    run = cli("check", saved(f"{FORK}claims:\n- {claim}"), "--json")
    assert (run.code, run.json["claims"][0]["witness"]) == (code, witness)


def test_one_refuted_problem_fails_them_all(cli, saved):
    wrong = saved(FORK + "claims: [fixed_points: 2]")
    run = cli("check", "multiple", wrong, "--json")
    assert (run.code, [found["problem"] for found in run.json][1]) == (1, str(wrong))


def test_skipped_attractors_exit_3_unless_claims_are_settled(cli, saved):
    text = FORK.replace("reward: 1", "reward: q").replace("reward: 3", "reward: p")
    text = text.replace("{p: [0, 1]}", "{p: [0, 1], q: real}")
    run = cli("check", saved(text))
    assert (run.code, "--at q=VALUE" in run.out) == (3, True)
    assert cli("check", saved(text), "--at", "q=2").code == 0
    assert cli("check", saved(text + "claims: [holds: J = p^2 + (1 - p)*q]")).code == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check oscilating", "oscillating"),
        ("check multiple --at rho=2", "outside its range"),
        ("check multiple --at rh=1", "unknown parameter"),
        ("check multiple --at rho", "NAME=VALUE"),
        ("check multiple --td 2", "td"),
        ("check multiple --critic w", "critic"),
        ("check multiple --epsilon -1", "epsilon"),
        ("derive multiple --timeout 0", "timeout"),
        ("trace multiple --algorithm avi --theta 1,2", "3 weights"),
        ("trace multiple --policy A=up", "no action"),
        ("trace multiple --algorithm vi", "unknown algorithm"),
    ],
)
def test_bad_input_exits_2_with_its_cause(cli, arguments, cause):
    run = cli(*arguments.split())
    assert (run.code, run.out) == (2, "")
    assert cause in run.err


def test_a_bad_file_is_named_with_its_line(cli, saved):
    run = cli("check", saved(FORK.replace("left: {to: B}", "left: {to: {B: 1/5, C: 2/5}}")))
    assert run.code == 2
    assert all(part in run.err for part in ("problem.yaml", "4", "left", "3/5"))


@pytest.mark.parametrize("name", ["oscillating", "multiple", "worst-case"])
def test_a_paper_example_fits_one_screen_in_the_order_of_the_argument(cli, name):
    lines = cli("check", name).out.splitlines()
    headings = [line for line in lines if line[:1].strip()][1:]
    assert headings == ["Fitted weights", "Greedy action", "Attractors", "Claims", "Conventions"]
    assert len(lines) <= 36


def test_a_number_of_thousands_of_digits_prints(cli, saved):
    states = {f"s{i}": {"go": {"to": f"s{i + 1}"}} for i in range(99)}
    problem = greedify.Problem(states | {"s99": {"go": {"to": "end", "reward": 1}}}, discount="1e-50")
    expected = "1/1" + "0" * 50 * 99
    assert cli("derive", saved(problem.to_yaml()), "--json").json["return"] == expected
    assert expected in repr(greedify.derive(problem))
    assert "~1.00000e-4950" in repr(greedify.check(problem))


def test_names_stay_text_in_the_terminal(cli, saved):
    out = cli("check", saved(FORK.replace("A", '"[red]<b>\\e[2J"'))).out
    assert "[red]<b>\\x1b[2J: left" in out
