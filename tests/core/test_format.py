"""The format's promises: saved files keep their meaning, and the schema and the manual match the reader."""

import json
from fractions import Fraction as F
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

import greedify
from greedify_core import claim, claim_reader, gallery, limits, method, problem_reader
from greedify_core.formula import value_at

SAVED = Path(__file__).parent / "saved"
DOCS = Path(__file__).parents[2] / "docs"
SCHEMA = json.loads((DOCS / "problem.schema.json").read_text(encoding="utf-8"))
VALIDATOR = Draft202012Validator(SCHEMA)
TEXTS = {name: gallery.text(name) for name in gallery.names()} | {
    file.name: file.read_text(encoding="utf-8") for file in sorted(SAVED.iterdir())
}


def test_the_saved_yaml_file_keeps_its_meaning():
    problem = greedify.load(SAVED / "aggregated.yaml")
    assert list(map(str, problem.ranges.values())) == ["[0, 1)", "(0, 1)", "[0, 1]", "(0, inf)", "real"]
    assert list(map(str, problem.claims)) == [
        "θ* = (10 + bonus, 0) when p == 0",
        "greedy at quay is walk always",
        "greedy at bridge is cross exactly when bonus > -10 or (not tide < 1/2) "
        "(with critic q, epsilon 1/10)",
        "API has 1 fixed point",
        "pathology oscillation exactly when 0 < fare and fare <= 1",
        "theta[0] >= v[ferry] and J != 0 (with td 1/2)",
        "expected-td diverges exactly when never",
    ]
    fixed = problem.at(gamma="1/2", tide="1/5", p="1/3", fare=2, bonus=-1)
    assert [[(a.name, a.to, a.ends, a.reward) for a in actions] for actions in fixed.actions] == [
        [("board", ((1, F(4, 5)), (0, F(1, 5))), 0, -2), ("walk", ((2, 1),), 0, F(-1, 4))],
        [("sail", (), 1, 9)],
        [("cross", (), 1, 9), ("rest", ((2, F(7, 10)), (0, F(1, 5))), F(1, 10), 0)],
    ]
    assert (fixed.start, fixed.discount) == (((0, F(3, 4)), (1, F(1, 4))), F(1, 2))
    assert fixed.features == (((1, 1),), ((0, 1),), ((0, 1),))
    assert fixed.policy == ((F(1, 9), F(8, 9)), (1,), (1, 0))
    assert (fixed.weighting, fixed.inputs) == ("discounted", ((0, 0), (F(1, 2), 1), (-1, -1)))


def test_the_saved_json_file_keeps_its_meaning():
    problem = greedify.load(SAVED / "featured.json")
    assert list(problem.ranges) == ["ρ", "p_0_stay"]
    fixed = problem.at(ρ=-1)
    assert [[(a.to, a.ends, a.reward) for a in actions] for actions in fixed.actions] == [
        [(((0, 1),), 0, 0), (((1, F(1, 3)),), F(2, 3), F(1, 1000))],
        [(((0, 1),), 0, F(1, 4))],
    ]
    assert (fixed.start, fixed.discount, fixed.weighting) == (((1, 1),), F(9, 10), ((0, 2), (1, 1)))
    assert fixed.features == (((0, 1),), ((0, -1), (1, F(-1, 2))))
    assert fixed.action_features == ((((0, 1),), ((1, 1),)), (((1, 2), (2, -1)),))
    assert [value_at(chance, {"p_0_stay": F(1, 5)}) for chance in fixed.policy[0]] == [F(1, 5), F(4, 5)]


def test_the_saved_files_use_every_key():
    data = [yaml.safe_load(TEXTS[file.name]) for file in SAVED.iterdir()]
    assert {key for file in data for key in file} == set(problem_reader.KEYS)
    assert {key for file in data for entry in file.get("claims", ()) for key in entry} == set(
        claim_reader.KEYS
    )


@pytest.mark.parametrize("name", TEXTS)
def test_the_schema_accepts_files_as_typed_and_as_written(name):
    VALIDATOR.validate(json.loads(json.dumps(yaml.safe_load(TEXTS[name]))))
    VALIDATOR.validate(greedify.loads(TEXTS[name]).to_dict())


def test_the_schema_has_the_readers_keys():
    Draft202012Validator.check_schema(SCHEMA)
    claims = SCHEMA["$defs"]["claim"]["properties"]
    assert SCHEMA["properties"].keys() == {*problem_reader.KEYS, "$schema"}
    assert claims.keys() == set(claim_reader.KEYS)
    assert tuple(claims["pathology"]["enum"]) == claim.PATHOLOGIES
    assert tuple(claims["diverges"]["enum"]) == claim.DIVERGING_ALGORITHMS
    assert tuple(claims["critic"]["enum"]) == method.CRITICS
    assert tuple(SCHEMA["properties"]["weighting"]["anyOf"][0]["enum"]) == problem_reader.WEIGHTINGS


@pytest.mark.parametrize(
    "change",
    [
        {"gamma": 1},
        {"states": {"s": {"go": {"reward": 1}}}},
        {"states": {"s": {"go": {"to": "end", "cost": 1}}}},
        {"states": {"s": {}}},
        {"parameters": {"p": "0..1"}},
        {"aggregation": ["s"]},
        {"claims": [{"holds": "J > 0", "fixed_points": 1}]},
        {"claims": [{"greedy": {"state": "s"}}]},
    ],
)
def test_the_schema_and_the_reader_both_refuse(change):
    data = {"states": {"s": {"go": {"to": "end"}}}} | change
    assert not VALIDATOR.is_valid(data)
    with pytest.raises(greedify.InputError):
        greedify.Problem.from_dict(data)


def test_the_manual_states_every_key_and_limit():
    manual = "".join(
        (DOCS / page).read_text(encoding="utf-8") for page in ("problem-file.md", "importing.md")
    )
    stated = [f"`{key}" for key in (*problem_reader.KEYS, *claim_reader.KEYS)]
    stated += [f" {value:,} " for name, value in vars(limits).items() if name.startswith("MAX_")]
    assert [text for text in stated if text not in manual] == []
