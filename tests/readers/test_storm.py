"""Storm reads the PRISM export, and finds the same returns. It is in the benchmark group of dependencies."""

from pathlib import Path

import numpy as np
import pytest

import greedify

stormpy = pytest.importorskip("stormpy")

HERE = Path(__file__).parent
AWKWARD = greedify.loads("""
start: {a: 1/4, b: 3/4}
discount: 1/2
parameters: {ρ: [0, 1], max: real}
states:
  a: {go on: {to: {b: ρ, end: 1 - ρ}, reward: max^2}, stay: {to: a, reward: -1/10000000000}}
  b: {stay: {to: b, reward: 1/(2 + ρ)}, init: {to: a, reward: -3}}
policy: {a: {go on: 1/3, stay: 2/3}, b: {stay: 1 - ρ, init: ρ}}
""")
CASES = {
    "awkward": AWKWARD.at({"ρ": "1/5", "max": -3}),
    "door": greedify.load(HERE / "door.pomdp", policy="uniform"),
    "worst-case": greedify.load("worst-case").at(rho="1/3"),
}


def by_storm(text, query, folder):
    (folder / "model.prism").write_text(text)
    program = stormpy.parse_prism_program(str(folder / "model.prism"))
    (query,) = queries = stormpy.parse_properties(query, program)
    model = stormpy.build_model[stormpy.Rational](program, queries)
    return float(stormpy.model_checking(model, query).get_value(model.initial_states[0]))


@pytest.mark.parametrize("name", CASES)
def test_the_chain_has_the_policys_return(name, tmp_path):
    found = by_storm(greedify.to_prism(CASES[name], model="dtmc"), 'R=? [F "end"]', tmp_path)
    assert found == pytest.approx(float(greedify.derive(CASES[name]).expected_return), rel=1e-12)


@pytest.mark.parametrize("name", CASES)
def test_the_decision_process_has_the_optimal_return(name, tmp_path):
    arrays = greedify.to_arrays(CASES[name], layout="quantecon")
    values = np.zeros(len(arrays.start))
    for _ in range(500):
        values = (arrays.rewards + arrays.discount * arrays.transitions @ values).max(axis=1)
    found = by_storm(greedify.to_prism(CASES[name]), 'Rmax=? [F "end"]', tmp_path)
    assert found == pytest.approx(arrays.start @ values, rel=1e-12)
