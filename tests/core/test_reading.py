"""Problem files as people type and save them."""

import json
import re
from fractions import Fraction as F

import pytest
import sympy

import greedify
from greedify import InputError, loads
from greedify_core import limits
from greedify_core.formula import to_text, value_at

ONE_STATE = "states:\n  s:\n    go: {to: end}\n"
UNIT_P = "parameters:\n  p: [0, 1]\n"
CLEAN = greedify.gallery("worst-case").to_yaml()


def paying(reward, parameters=UNIT_P):
    return f"states:\n  s:\n    go:\n      to: end\n      reward: {reward}\n{parameters}"


def moving(to):
    return (
        f"states:\n  a:\n    go: {{to: {to}}}\n  b: {{go: {{to: end}}}}\n  c: {{go: {{to: end}}}}\n{UNIT_P}"
    )


def refusal(text):
    with pytest.raises(InputError) as raised:
        loads(text, "my.yaml")
    return str(raised.value)


def test_decimal_probabilities_are_exact():
    (go,) = loads(moving("{a: 0.7, b: 0.2, c: 0.1}")).actions[0]
    assert go.to == ((0, F(7, 10)), (1, F(1, 5)), (2, F(1, 10)))


@pytest.mark.parametrize(
    ("to", "total"),
    [
        ("{a: 1/5, b: 2/5}", "3/5"),
        ("{a: p, b: 1 - p, c: 1/4}", "5/4"),
        ("{a: 0.5, b: 0.4999999}", "9999999/10000000"),
    ],
)
def test_probabilities_are_never_rescaled(to, total):
    place = "my.yaml, line 3: states, state 'a', action 'go', to"
    assert refusal(moving(to)).startswith(f"{place}: the probabilities sum to {total}, not 1")


def test_a_probability_that_can_be_negative_says_where():
    assert refusal(moving("{a: 2*p, b: 1 - 2*p}")).endswith(
        "'b': the probability 1 - 2*p is negative for p > 1/2"
    )


def test_a_range_decides_whether_its_ends_are_checked():
    assert "divides by zero at p = 0" in refusal(paying("1/p"))
    assert (
        value_at(loads(paying("1/p", "parameters:\n  p: (0, 1)")).actions[0][0].reward, {"p": F(1, 4)}) == 4
    )
    assert loads(moving("{a: (2*p - 1)^2, b: 4*p*(1 - p)}")).at(p="1/2").actions[0][0].to == ((1, 1),)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("0.1 + 0.2", F(3, 10)),
        ("1e-3", F(1, 1000)),
        ("2.5E+2", 250),
        ("010", 10),
        ("-0.75/3", F(-1, 4)),
        ("-.5", F(-1, 2)),
        ("-2^2", -4),
        ("2^-1", F(1, 2)),
        ("2^3^2", 512),
        ("1/2/4", F(1, 8)),
        ("1 - 2 - 3", -4),
        ("−3 × 2", -6),
        ("p^2 + p**2", F(2, 9)),
    ],
)
def test_numbers(typed, value):
    assert value_at(loads(paying(typed)).actions[0][0].reward, {"p": F(1, 3)}) == value


@pytest.mark.parametrize("name", ["gamma", "lambda", "E", "I", "S", "ρ", "pi", "N", "theta", "v", "note"])
def test_parameters_are_plain_symbols(name):
    problem = loads(paying(f"2*{name}", f"parameters:\n  {name}: real"))
    assert problem.parameters == (sympy.Symbol(name),)
    assert problem.at({name: "1/4"}).actions[0][0].reward == F(1, 2)


def test_names_stay_as_typed():
    names = ["on", "no", "null", "1", "010", "1.0", "~", "<b>", "a_1", "50%", "2024-01-01"]
    rows = "".join(f"  {name}: {{{name}: {{to: {name}}}}}\n" for name in names)
    problem = loads(f"start: null\nstates:\n{rows}  '[red]': {{go: {{to: '[red]'}}}}")
    assert problem.states == (*names, "[red]")
    assert problem.start == ((2, 1),)
    assert [actions[0].to for actions in problem.actions] == [((state, 1),) for state in range(12)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (ONE_STATE + "  s:\n    go: {to: end}", 4, "'s' is repeated from line 2"),
        (moving("{a: 1/2, a: 1/2}"), 3, "'a' is repeated"),
        (ONE_STATE + "discont: 0.9", 4, "did you mean 'discount'"),
        (ONE_STATE + "gamma: 0.9", 4, "did you mean 'discount'"),
        (moving("end, rewrad: 1"), 3, "did you mean 'reward'"),
        (moving("End"), 3, "did you mean 'end'"),
        (moving("{a:1/2, b: 1/2}"), 3, "did you mean 'a: 1/2'"),
        (moving("{a: 0,5, b: 0,5}"), 3, "did you mean 0.5"),
        (moving("end, reward: 0,5"), 3, "did you mean 0.5"),
        (moving("end, reward: 1,000"), 3, "did you mean 1.000 or 1000?"),
        (moving("end, reward: 1,000.5"), 3, "did you mean 1000.5?"),
        (moving("[a, b]"), 3, "one state or {state: probability, ...}"),
        (ONE_STATE + "features: {s: [1 -1]}", 4, "needs commas"),
        (ONE_STATE + "features: {s: [ 0.5  -1. ]}", 4, "needs commas"),
        (ONE_STATE + "claims:\n  - holds: J > 0 AND J < 1", 5, "joined by 'and'"),
        (ONE_STATE + "claims:\n  - holds: J => 0", 5, "the comparisons are"),
        (ONE_STATE + "claims:\n  - holds: v(s) > 0", 5, "write v[state]"),
        (ONE_STATE + "claims:\n  - holds: true", 5, "write 'always'"),
        ('// saved today\n{\n"states": {}}', 3, "a comment starts with #"),
        (moving("{a: 0.333, b: 0.333, c: 0.333}"), 3, "write a third as 1/3"),
        (paying("0,5"), 5, "a decimal takes a point"),
        (paying("50%"), 5, "percentage"),
        (paying("1_000"), 5, "no separators"),
        (paying("len('abc')"), 5, "at character 4; there are no functions"),
        (paying("2p"), 5, "at character 2; a product needs *"),
        (paying("p²"), 5, "as p^2"),
        (paying("p^0.5"), 5, "whole number"),
        (paying("1/0"), 5, "division by zero"),
        (paying("NaN"), 5, "finite number"),
        (paying("q"), 5, "unknown parameter 'q'"),
        (paying("theta[0]"), 5, "claims only"),
        (ONE_STATE + "discount: 1.1", 4, "above 1"),
        (ONE_STATE + "parameters: {p: (0, 1)}", 4, "needs quotes"),
        (ONE_STATE + "parameters: {p: (0, 1]}", 4, "needs quotes"),
        (ONE_STATE + "parameters:\n  p: [0, 1)", 5, "needs quotes"),
        (ONE_STATE + "parameters:\n  p: [1, 0]", 5, "lower end first"),
        (ONE_STATE + "claims:\n  - {holds: v[s] > 0}", 5, "needs quotes"),
        (ONE_STATE + "claims:\n  - holds: ! J > 0", 5, "write 'not'"),
        (ONE_STATE + "claims:\n  - holds: theta[1] > 0", 5, "there is no theta[1]"),
        (ONE_STATE + "claims:\n  - holds: v[t] > 0", 5, "unknown state"),
        (ONE_STATE + "claims:\n  - theta: [0, 0]", 5, "lists 2 weights"),
        (ONE_STATE + "claims:\n  holds: J > 0", 4, "'- ' before each claim"),
        (ONE_STATE + "aggregation: [[s], [s]]", 4, "listed twice"),
        (ONE_STATE + "aggregation: [[s]]\nfeatures: {s: [1]}", 5, "not both"),
        (ONE_STATE + "weighting: {s: 0}", 4, "every weight is zero"),
        (ONE_STATE + "policy: {s: og}", 4, "unknown action 'og'"),
        (ONE_STATE + "  end:\n    go: {to: end}", 4, "terminal state"),
        (moving("end") + "features: {a: [1], b: [1, 2], c: [1]}", 8, "length 2"),
        (moving("end") + "features: {a: [1], b: [1]}", 8, "'c' is missing"),
        (ONE_STATE + "---\n" + ONE_STATE, 5, "second document"),
        ('{\n"name": "a",\n"start": "s"\n"states": {}\n}', 4, "check the brackets and commas"),
        (ONE_STATE + 'name: "open\nsource: x\n\n', 4, "not valid YAML"),
        ("states:\n\ts: {go: {to: end}}", 2, "not tabs"),
        ("```yaml\n" + ONE_STATE + "```", 1, "remove the ```"),
        ('{\n// why\n"states": {}}', 3, "a comment starts with #"),
        ((ONE_STATE + "name: café").encode("cp1252"), 4, "save the file as UTF-8"),
        (ONE_STATE + "name: a\0", 4, "is not text"),
    ],
)
def test_a_slip_gets_its_line_and_likely_meaning(text, line, cause):
    message = refusal(text)
    assert message.startswith(f"my.yaml, line {line}: ")
    assert cause in message


@pytest.mark.parametrize(
    "template", ["__import__('os').mkdir('{}')", "!!python/object/apply:os.mkdir ['{}']"]
)
def test_nothing_is_run(template, tmp_path):
    refusal(paying(template.format(tmp_path / "ran")))
    assert not list(tmp_path.iterdir())


PAST_A_LIMIT = {
    "tower": (paying("9**9**9"), "100,000 digits"),
    "exponent": (paying("1e999999999"), "100,000 digits"),
    "small exponent": (paying("1e-999999999"), "100,000 digits"),
    "degree": (paying("p^1001"), "degree 1,000"),
    "power of a constant": (paying("(p^0)^999999999"), "degree 1,000"),
    "degree of a probability": (moving("{a: (1 - p)^201, b: 1 - (1 - p)^201}"), "degree 200"),
    "brackets": (paying("(" * 3000 + "1" + ")" * 3000), "50 levels"),
    "signs": (paying("-" * 3000 + "p"), "50 levels"),
    "length": (paying("1+" * 100_001 + "1"), "200,000 characters"),
    "lists": ("states: " + "[" * 60 + "]" * 60, "50 levels"),
    "open lists": ("[" * 100_000, "50 levels"),
    "aliases": ("a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", "nested aliases"),
    "wide alias": (f"a: &a [{'x,' * 2000}]\nb: [{'*a,' * 2000}]", "3,000,000 values"),
    "states": ("states:\n" + "".join(f"  s{n}: x\n" for n in range(10_001)), "10,000"),
    "actions": ("states:\n  s:\n" + "".join(f"    a{n}: x\n" for n in range(1001)), "1,000 actions"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_names_it(case, cli, tmp_path):
    text, limit = PAST_A_LIMIT[case]
    (tmp_path / "my.yaml").write_text(text)
    run = cli("export", tmp_path / "my.yaml")
    assert run.code == 3
    assert re.search(f"my.yaml, line .*(limit.*{limit}|{limit}.*limit)", run.err)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.yaml").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 20 MB"):
        greedify.load(tmp_path / "huge.yaml")


SAVED_AS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "byte-order mark in text": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "blank lines": f"\n\n{CLEAN}\n  \n\n",
    "document markers": f"---\n{CLEAN}...\n",
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "compact JSON": json.dumps(loads(CLEAN).to_dict(), separators=(",", ":")),
    "JSON with tabs": json.dumps(loads(CLEAN).to_dict(), indent="\t"),
    "JSON with nulls": json.dumps(
        loads(CLEAN).to_dict() | dict.fromkeys(["features", "discount", "weighting"])
    ),
    "JSON with a schema": json.dumps({"$schema": "problem.schema.json"} | loads(CLEAN).to_dict()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_how_a_file_is_saved_changes_nothing(form):
    assert loads(SAVED_AS[form]) == greedify.gallery("worst-case")


def test_json_escapes():
    names = ("𝜌 room", "\\ud835\\udf0c", "é/")
    assert loads(json.dumps({"states": {name: {"go": {"to": "end"}} for name in names}})).states == names


def test_aliases_and_merge_keys():
    problem = loads(
        "states:\n"
        "  a: &both {left: &step {to: b, reward: -1}, right: {to: end}}\n"
        "  b: *both\n"
        "  c: {<<: *both, left: {<<: *step, to: c}, wait: {to: a}}\n"
    )
    assert problem.actions[0] == problem.actions[1]
    assert problem.to_dict()["states"]["c"] == {
        "left": {"to": "c", "reward": "-1"},
        "right": {"to": "end"},
        "wait": {"to": "a"},
    }


def test_short_forms():
    text = (
        "states: {s: {a: {to: end}, b: {to: end}, c: {to: s}}}\npolicy: uniform\nfeatures: {s: 2}\nnotes: One"
    )
    problem = loads(text)
    assert (problem.policy, problem.features, problem.notes) == (((F(1, 3),) * 3,), (((0, 2),),), ("One",))


def test_a_uniform_start_and_weighting():
    problem = loads(moving("end") + "start: uniform\nweighting: uniform")
    assert problem.start == tuple((state, F(1, 3)) for state in range(3))
    assert problem.weighting == ((0, 1), (1, 1), (2, 1))
    assert loads(ONE_STATE + "  uniform: {go: {to: end}}\nstart: uniform").start == ((1, 1),)


def test_a_number_past_4300_digits_prints():
    problem = loads(paying("10^5000/3"))
    assert to_text(problem.actions[0][0].reward) == "1" + "0" * 5000 + "/3"
    assert loads(problem.to_yaml()) == problem


def test_a_missing_or_empty_file(tmp_path, cli):
    (tmp_path / "empty.yaml").write_text("# nothing yet\n")
    cases = {
        "worst-cas": "did you mean 'worst-case'",
        tmp_path / "empty.yaml": "is empty",
        tmp_path: "cannot read",
    }
    for source, cause in cases.items():
        run = cli("export", source)
        assert (run.code, run.out) == (2, "")
        assert cause in run.err
