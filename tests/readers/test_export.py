import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import greedify

DOOR = Path(__file__).with_name("door.pomdp")
AWKWARD = """
name: "two\\nlines"
start: {a: 1/4, b: 3/4}
discount: 1/2
parameters: {ρ: [0, 1], max: real}
states:
  a: {go on: {to: {b: ρ, end: 1 - ρ}, reward: max^2}, stay: {to: a, reward: -1/10000000000}}
  b: {stay: {to: b}}
policy: {a: stay}
"""


def commands(text):
    return [line.strip() for line in text.splitlines() if re.match(r"\s*\[", line)]


def test_prism_ends_by_the_discount_and_draws_the_start():
    text = greedify.to_prism(greedify.loads(AWKWARD))
    assert text.startswith(
        "// two\\nlines\nmdp\nconst double x0; // \\u03c1 in [0, 1]\nconst double x1; // max"
    )
    assert "s : [0..3] init 3;" in text
    assert commands(text) == [
        "[a0] s=0 -> ((1/2)*x0) : (s'=1) + ((1/2) + ((1/2)*(1 + (-x0)))) : (s'=2);",
        "[stay] s=0 -> (1/2) : (s'=0) + (1/2) : (s'=2);",
        "[stay] s=1 -> (1/2) : (s'=1) + (1/2) : (s'=2);",
        "[] s=2 -> true;",
        "[] s=3 -> (1/4) : (s'=0) + (3/4) : (s'=1);",
        "[a0] s=0 : pow(x1, 2);",
        "[stay] s=0 : (-1.0/10000000000.0);",
    ]


def test_prism_warns_of_negative_rewards():
    assert "exact arithmetic" in greedify.to_prism(DOOR)
    assert "exact arithmetic" not in greedify.to_prism("three-arms")


def test_the_prism_chain_follows_the_policy():
    text = greedify.to_prism("short-corridor", model="dtmc", at={"p": "1/4"})
    assert commands(text)[1] == "[] s=1 -> (3/4) : (s'=2) + (1/4) : (s'=0);"
    assert commands(text)[-1] == "[] s=2 : (-1);"


@pytest.mark.parametrize("name", ["door.yaml", "door.JSON"])
def test_the_suffix_chooses_the_format(name, cli, tmp_path):
    run = cli("export", DOOR, "--out", tmp_path / name, "--json")
    assert run.json["format"] == name[5:].lower()
    assert greedify.load(tmp_path / name) == greedify.load(DOOR)


def test_arrays_go_to_an_npz_file(cli, tmp_path):
    assert cli("export", "oscillating", "--to", "quantecon", "--out", tmp_path / "model.npz").code == 0
    with np.load(tmp_path / "model.npz") as saved:
        back = greedify.from_arrays(**saved, layout="quantecon")
    assert back.actions == greedify.load("oscillating").actions


def test_keys_are_attached_from_a_file_and_from_the_command_line(cli, tmp_path):
    extra = tmp_path / "extra.yaml"
    extra.write_text("discount: 0.5\naggregation: [[0, 1, 4, 5], [14, 15]]\nclaims:\n  - holds: J >= 0\n")
    data = cli(
        "export",
        "gymnasium:FrozenLake-v1",
        "--with",
        extra,
        "--set",
        "discount=9/10",
        "--set",
        "notes=Mine",
        "--json",
    ).json
    assert (data["discount"], data["aggregation"]) == ("9/10", [["0", "1", "4"], ["14"]])
    assert (data["claims"], data["notes"][2:]) == ([{"holds": "J >= 0"}], ["Mine"])


def test_features_replace_the_observations():
    features = {state: [1, n] for n, state in enumerate(greedify.load(DOOR).states)}
    assert greedify.load(DOOR, features=features).weight_count == 2


@pytest.mark.parametrize(
    "keys",
    [
        {"features": [[1, 0], [0, 1], [5, 5]]},
        {"features": {"locked": [1, 0], "open": [0, 1], "outside": [5, 5]}},
        {"features": lambda state: [state == 0, state == 1]},
        {"aggregation": [["locked"], ["outside"], ["open"]]},
        {"aggregation": [7, 8, 7]},
    ],
)
def test_what_is_attached_to_a_state_holds_for_all_its_observations(keys):
    problem = greedify.load(DOOR, policy=["peek", 0, 0], **keys)
    is_open = [state.startswith("open/") for state in problem.states]
    assert sum(is_open) == 3
    assert problem.features == tuple(((int(x), 1),) for x in is_open)
    assert problem.policy == tuple((x, not x) for x in is_open)


def test_numbers_on_the_command_line_mean_what_they_do_in_python(cli):
    typed = cli("export", DOOR, "--set", "aggregation=[10, 2, 2]", "--set", "policy=[1, 0, 0]", "--json")
    assert typed.json == greedify.load(DOOR, aggregation=[10, 2, 2], policy=[1, 0, 0]).to_dict()
    assert (typed.json["aggregation"][0][0], typed.json["policy"]["locked/dark"]) == ("open/start", "peek")


def test_an_error_in_attached_keys_names_their_file_and_line(cli, tmp_path):
    (tmp_path / "extra.yaml").write_text("# mine\nname: x\naggregation: [[A, Z]]\n")
    run = cli("export", "worst-case", "--with", tmp_path / "extra.yaml")
    assert run.code == 2
    assert "extra.yaml, line 3: aggregation, group 1, entry 2: unknown state 'Z'" in run.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--out", "door.pomdp", "--to", "yaml"], "it is an input"),
        (["--out", "kept.txt"], "does not tell the format"),
        (["--out", "kept.txt", "--to", "yaml", "--set", "discount=2"], "above 1"),
        (["--to", "prsim"], "did you mean 'prism'"),
        (["--to", "quantecon"], "add --out"),
        (["--set", "discount"], "KEY=VALUE"),
        (["--with", "kept.txt"], "expected keys"),
    ],
)
def test_a_refusal_overwrites_nothing(options, cause, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DOOR, tmp_path)
    Path("kept.txt").write_text("kept")
    run = cli("export", "door.pomdp", *options)
    assert (run.code, run.out) == (2, "")
    assert cause in run.err
    assert (Path("kept.txt").read_text(), Path("door.pomdp").read_text()) == ("kept", DOOR.read_text())
