"""Whatever is done to a certificate or to its problem, all that `verify` accepts is true."""

import copy
import json
import random
import re
from collections import Counter
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import greedify
from claimed_problems import RANGES, draw
from greedify_core.method import Method
from greedify_properties import prover
from judging import certified, is_true, judge, points

MANY = settings(max_examples=max(250, settings.default.max_examples))
SEEDS = st.tuples(st.sampled_from([0, 1, 1, 2]), st.integers(0, 4))
CHANCE = st.randoms(use_true_random=True)
ODDITIES = [
    None,
    True,
    False,
    0,
    1,
    10**17,
    "",
    "0",
    "-1",
    "1/2",
    "t",
    "p",
    "z3",
    "omit",
    [],
    {},
    [0],
    [[0, "1"]],
]


@cache
def honest(parameters, seed):
    problem, options = draw(random.Random(seed), parameters, most_states=2)
    return problem, options, certified(problem, **options)[1]


def places(node):
    for key in [*node] if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutate(certificate, chance):
    everywhere = [*places(certificate)]
    # Steps would otherwise crowd out the rarer keys.
    kind = chance.choice(sorted({str(key) for _, key in everywhere if isinstance(key, str)} | {"0", "1"}))
    alike = [(node, key) for node, key in everywhere if str(key) == kind]
    (node, key), (other, other_key) = chance.choice(alike), chance.choice(alike)
    value, action = node[key], chance.choice(["delete", "copy", "copy", "odd", "nudge", "nudge"])
    if action == "delete":
        del node[key]
    elif action == "copy":
        node[key] = copy.deepcopy(other[other_key])
    elif action == "odd" or isinstance(value, dict | None):
        node[key] = copy.deepcopy(chance.choice(ODDITIES))
    elif isinstance(value, bool):
        node[key] = not value
    elif isinstance(value, int):
        node[key] = value + 1
    elif isinstance(value, str):
        node[key] = chance.choice([f"-{value}", re.sub(r"\d+", lambda n: str(int(n[0]) + 1), value, count=1)])
    else:
        chance.shuffle(value)
        value += copy.deepcopy(value[: chance.randint(0, 1)])


def outcome(problem, certificate, options):
    try:
        verified = greedify.verify(problem, certificate, **options)
    except greedify.InputError:
        return "malformed"
    if not verified.rejection:
        fixed = problem.at(verified.options["at"])
        stated = {name: verified.options[name] for name in ("td", "critic", "epsilon")}
        judge(fixed, verified, Method().changed(**stated))
    return "rejected" if verified.rejection else "accepted"


def test_mutated_certificates():
    seen = Counter()

    @MANY
    @given(SEEDS, CHANCE)
    def run(seeds, chance):
        problem, options, original = honest(*seeds)
        certificate = copy.deepcopy(original)
        while json.dumps(certificate) == json.dumps(original):
            mutate(certificate, chance)
        seen[outcome(problem, certificate, options)] += 1

    run()
    assert min(seen["rejected"], seen["malformed"]) >= 30


def altered(problem, chance):
    """The problem with one change that leaves it valid."""
    data, pick = problem.to_dict(), chance.choice
    state = pick([*data["states"]])
    action, claim = pick([*data["states"][state].values()]), pick(data["claims"])
    changes = [
        lambda: action.update(reward=f"{action.get('reward', 0)} + {pick(['1', '-3', '1e-9'])}"),
        lambda: action.update(to=pick([*data["states"], "end"])),
        lambda: data["states"].update({state: dict(reversed(data["states"][state].items()))}),
        lambda: data.update(discount=pick(["0", "1/2", "1"])),
        lambda: data.update(start=state),
        lambda: data.update(weighting=pick(["visits", "discounted", {state: 1}])),
        lambda: data.update(features={name: [pick([0, 1, 2])] for name in data["states"]}),
        lambda: data.update(parameters={name: pick(RANGES) for name in problem.ranges}),
        lambda: claim.update(td=pick(["0", "1"])),
        lambda: data["claims"][1].update(holds=f"not ({data['claims'][1]['holds']})"),
        lambda: data["claims"][1].update(
            holds=re.sub("[<>!]=?", pick(["<=", ">"]), data["claims"][1]["holds"])
        ),
        lambda: data["claims"][2].update(fixed_points=pick([0, 1, 2])),
        lambda: data["claims"][3].update(pathology=pick(["oscillation", "suboptimal"])),
        lambda: data["claims"][4].update(exactly_when=pick(["always", "never"])),
    ]
    pick(changes)()
    return greedify.Problem.from_dict(data)


@cache
def of_one_claim(parameters, seed, number):
    """With no findings, so that they do not give a forgery away first."""

    problem, options, _ = honest(parameters, seed)
    problem = problem.replace(claims=[problem.claims[number]])
    checked, skipped = (
        greedify.check(problem, **options),
        dict.fromkeys(honest(0, 0)[2]["findings"], "no need"),
    )
    return prover.certificate(problem, checked.method, {}, [checked.claims[0].decision], skipped)


def test_mutated_problems():
    seen = Counter()

    @MANY
    @given(SEEDS, st.sampled_from([None, 0, 1, 2, 3, 4]), CHANCE)
    def run(seeds, number, chance):
        original, options, certificate = honest(*seeds)
        problem = altered(original, chance)
        if number is not None:
            problem, certificate = (
                problem.replace(claims=[problem.claims[number]]),
                of_one_claim(*seeds, number),
            )
        # A forger would of course reword the claims.
        claims = [
            entry | {"claim": str(claim)} for entry, claim in zip(certificate["claims"], problem.claims)
        ]
        seen[result := outcome(problem, certificate | {"claims": claims}, options)] += 1
        if result == "rejected" and number is not None:
            truths = (is_true(problem, 0, x, Method().changed(**options)) for x in points(problem))
            seen["false verdict"] += all(truths) != (claims[0]["verdict"] == "proved")

    run()
    assert min(seen["accepted"], seen["rejected"]) >= 30
    assert seen["false verdict"] >= 3


def with_polynomial(text):
    return lambda c: c | {"polynomials": [*c["polynomials"], text]}


def nested_cover(certificate, depth=20_000):
    term = '["+", 0, ' * depth + "0" + "]" * depth
    return json.dumps(certificate).replace('"cover": [', f'"cover": [{{"rule": "derive", "term": {term}}}, ')


MALFORMED = {
    "empty": (lambda _: "", "not the JSON"),
    "cut short": (lambda c: json.dumps(c)[:-20], "not the JSON"),
    "binary": (lambda _: b"\xff\xfe\x00\xd8\x80", "not the JSON"),
    "a list": (lambda _: "[]", "not a certificate"),
    "deep": (lambda _: "[" * 10**6, "not the JSON"),
    "deep steps": (nested_cover, "not the JSON|nested too deeply"),
    "a repeated key": (lambda c: '{"version": 1, ' + json.dumps(c)[1:], "repeated"),
    "a later version": (lambda c: c | {"version": 2}, "version 1 only"),
    "true for a version": (lambda c: c | {"version": True}, "version 1 only"),
    "a float": (lambda c: c | {"roots": [0.5]}, "exact numbers go in quotes"),
    "a long count": (lambda c: json.dumps(c).replace('"lemma": 0', '"lemma": ' + "9" * 10**6), "no count"),
    "an extra key": (lambda c: c | {"hash": "0"}, "unknown key 'hash'"),
    "no findings": (lambda c: c | {"findings": {}}, "'closed_forms' is missing"),
    "code": (with_polynomial("__import__('os').getcwd()"), "not a term"),
    "a zero denominator": (with_polynomial("1/0"), "expected a fraction"),
    "a long number": (with_polynomial("9" * 10**6), "at most 100,000 digits"),
    "a high degree": (with_polynomial("rho**999999999"), "limit of degree"),
    "a high power": (lambda c: c | {"products": [[[0, 10**17]]]}, "whole number below"),
    "a long product": (
        lambda c: c | {"polynomials": ["rho + 1"], "products": [[[0, 999]] * 99]},
        "limit of degree",
    ),
    "an absent polynomial": (lambda c: c | {"products": [[[999, 1]]]}, "whole number below"),
}


@pytest.fixture(scope="module")
def multiple():
    return certified("multiple")[1]


@pytest.mark.parametrize("name", MALFORMED)
def test_a_malformed_file_gets_a_clear_error(name, multiple, tmp_path, cli):
    spoil, message = MALFORMED[name]
    content = spoil(multiple)
    content = json.dumps(content) if isinstance(content, dict) else content
    (tmp_path / "proof.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    run = cli("verify", "multiple", tmp_path / "proof.json")
    assert (run.code, run.out) == (2, "")
    assert re.fullmatch(f"error: .*proof.json.*({message}).*\n", run.err)
    assert len(run.err) < 400


@pytest.mark.parametrize("is_dense", [False, True])
def test_a_huge_file_is_refused(is_dense, tmp_path, cli):
    with open(tmp_path / "proof.json", "wb") as file:
        file.write(b"[" + b"[]," * 5_000_000 + b"[]]") if is_dense else file.truncate(10**10)
    run = cli("verify", "multiple", tmp_path / "proof.json")
    assert run.code == 3
    assert "past the limit of" in run.err


@pytest.mark.parametrize("certificate", [None, 7, {"format": object()}])
def test_data_that_is_no_certificate(certificate):
    with pytest.raises(greedify.InputError, match="certificate"):
        greedify.verify("multiple", certificate)
