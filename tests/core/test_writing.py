"""What is written reads back as the same problem."""

from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greedify import Problem, gallery, loads
from greedify_core.claim import PATHOLOGIES
from greedify_core.formula import RELATIONS, Condition, Formula, evaluate, to_text, value_at
from greedify_core.parsing import parse_number
from greedify_core.writer import to_json

POINT = {"p": F(2, 7), "ρ": F(-5, 3)}
AWKWARD = [
    "null",
    "~",
    "<<",
    "on",
    "010",
    "a: b",
    "[red]",
    "50%",
    " x",
    "- x",
    "#",
    "*a",
    "a\xa0b",
    "\x85",
    "𝜌",
    "!",
]

names = (st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=5)).filter(lambda name: name != "end")
fractions = st.fractions(-9, 9, max_denominator=9)


def _combined(parts):
    def binary(sign, operation):
        return st.builds(lambda a, b: (f"({a[0]}) {sign} ({b[0]})", operation(a[1], b[1])), parts, parts)

    return st.one_of(
        binary("+", lambda a, b: a + b),
        binary("-", lambda a, b: a - b),
        binary("*", lambda a, b: a * b),
        st.builds(lambda a: (f"-({a[0]})", -a[1]), parts),
        st.builds(lambda a, n: (f"({a[0]})^{n}", a[1] ** n), parts, st.integers(0, 2)),
        st.builds(lambda a: (f"({a[0]})/(1 + p)", a[1] / (1 + POINT["p"])), parts),
        st.builds(lambda a: (f"({a[0]})*(-2 - p)^-3", a[1] / (-2 - POINT["p"]) ** 3), parts),
    )


valued = st.recursive(
    st.sampled_from([*POINT.items()]) | fractions.map(lambda x: (str(x), x)), _combined, max_leaves=6
)
numbers = valued.map(lambda pair: pair[0])
conditions = st.recursive(
    st.sampled_from(["always", "never"])
    | st.builds("{} {} {}".format, numbers, st.sampled_from([*RELATIONS]), numbers),
    lambda parts: (
        parts.map("not ({})".format)
        | st.builds("({}) {} ({})".format, parts, st.sampled_from(["and", "or"]), parts)
    ),
    max_leaves=3,
)


@st.composite
def distributions(draw, outcomes):
    chosen = draw(st.lists(st.sampled_from(outcomes), min_size=1, max_size=3, unique=True))
    rows = {1: [["1"]], 2: [["p", "1 - p"], ["0.25", "3/4"], ["0", "1"]], 3: [["p/2", "1/2", "(1 - p)/2"]]}
    return dict(zip(chosen, draw(st.sampled_from(rows[len(chosen)]))))


@st.composite
def files(draw):
    states = draw(st.lists(names, min_size=1, max_size=3, unique=True))
    actions = {state: draw(st.lists(names, min_size=1, max_size=2, unique=True)) for state in states}
    action = st.fixed_dictionaries({"to": distributions([*states, "end"])}, optional={"reward": numbers})
    vector = st.lists(numbers, min_size=2, max_size=2)
    scope = st.fixed_dictionaries(
        {}, optional={"td": st.just("0.5"), "critic": st.just("q"), "when": conditions}
    )
    statement = st.one_of(
        st.fixed_dictionaries({"holds": conditions.map("theta[0] < J or {}".format)}),
        st.fixed_dictionaries({"pathology": st.sampled_from(PATHOLOGIES)}),
        st.just({"greedy": {"state": states[0], "action": actions[states[0]][0]}}),
    )
    optional = {
        "name": names,
        "notes": st.lists(names, max_size=2),
        "start": distributions(states),
        "discount": st.sampled_from(["0", "0.9", "1", "p^2"]),
        "policy": st.fixed_dictionaries({}, optional={s: distributions(actions[s]) for s in states}),
        "weighting": st.sampled_from(["visits", "discounted", {states[-1]: "1 + p"}]),
        "action_features": st.fixed_dictionaries(
            {s: st.fixed_dictionaries(dict.fromkeys(actions[s], vector)) for s in states}
        ),
        "inputs": st.fixed_dictionaries(dict.fromkeys(states, fractions | st.just([0, 1]))),
        "claims": st.lists(st.builds(dict.__or__, statement, scope), max_size=2),
    }
    approximator = st.one_of(
        st.just({}),
        st.permutations(states).map(lambda order: {"aggregation": [order[:2]]}),
        st.fixed_dictionaries({"features": st.fixed_dictionaries(dict.fromkeys(states, vector))}),
    )
    return {
        "parameters": {
            "p": draw(st.sampled_from(["[0, 1)", "(1/4, 1]"])),
            "ρ": draw(st.sampled_from(["real", "(-inf, 2]"])),
        },
        "states": {state: {name: draw(action) for name in actions[state]} for state in states},
        **draw(approximator),
        **draw(st.fixed_dictionaries({}, optional=optional)),
    }


def meaning(value):
    """Every stored attribute, with each formula as its value. The writer plays no part in it."""
    if isinstance(value, Formula):
        return evaluate(
            value, lambda leaf: POINT[leaf.args[0]] if leaf.op == "parameter" else F(len(str(leaf)), 11)
        )
    if isinstance(value, Problem):
        return [meaning(getattr(value, name)) for name in Problem.__annotations__]
    if hasattr(value, "__dataclass_fields__") or isinstance(value, Condition):
        return meaning(vars(value))
    if hasattr(value, "items"):
        return meaning(tuple(value.items()))
    return [meaning(part) for part in value] if isinstance(value, tuple) else value


@settings(max_examples=max(300, settings.default.max_examples))
@given(valued)
def test_an_expression_keeps_its_value_and_settles_on_one_text(pair):
    text, value = pair
    written = to_text(parse_number(text))
    assert value_at(parse_number(text), POINT) == value_at(parse_number(written), POINT) == value
    assert to_text(parse_number(written)) == written


@given(files())
def test_writing_loses_nothing(data):
    problem = Problem.from_dict(data)
    for twin in (
        loads(problem.to_yaml()),
        loads(to_json(problem).encode()),
        Problem.from_dict(problem.to_dict()),
    ):
        assert meaning(twin) == meaning(problem)
        assert twin == problem


@given(files())
def test_fixing_a_parameter_changes_no_value_there(data):
    problem = Problem.from_dict(data)
    fixed = loads(problem.at(ρ=POINT["ρ"]).to_yaml())
    assert "ρ" not in fixed.ranges
    assert meaning(fixed.claims) == meaning(problem.claims)
    for before, after in zip(problem.actions, fixed.actions, strict=True):
        assert meaning(before) == meaning(after)


@pytest.mark.parametrize("name", gallery())
def test_the_gallery_saves_and_loads(name, tmp_path):
    for file in (tmp_path / "copy.yaml", tmp_path / "copy.json"):
        gallery(name).save(file)
        assert loads(file.read_bytes()) == gallery(name)
