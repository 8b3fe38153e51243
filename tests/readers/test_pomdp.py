import gzip
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import greedify
from greedify import InputError

DOOR = Path(__file__).with_name("door.pomdp")
HEAD = "discount: 0.5\nvalues: reward\nstates: a b c\nactions: L R\nobservations: x y\n"
BODY = "T: * uniform\nO: * : * : x 1\n"


def read(text):
    return greedify.loads(text, "my.pomdp")


def states(text):
    return read(text).to_dict()["states"]


def test_observations_that_depend_on_the_action_make_pairs():
    data = greedify.load(DOOR).to_dict()
    assert data["start"] == {"locked/start": "1/2", "open/start": "1/2"}
    assert data["aggregation"] == [
        [f"{state}/{seen}" for state in ("locked", "open")] for seen in ("dark", "light", "start")
    ]
    assert data["states"]["locked/light"] == {
        "push": {
            "to": {"locked/dark": "3/8", "locked/light": "3/8", "open/dark": "1/8", "open/light": "1/8"},
            "reward": "-1",
        },
        "peek": {"to": {"locked/dark": "4/5", "locked/light": "1/5"}, "reward": "-9/10"},
    }
    assert data["states"]["open/start"]["push"] == {"to": "end", "reward": "-1"}


def test_certain_observations_are_the_aggregation():
    problem = read(HEAD + BODY + "O: * : a\n0 1")
    assert (problem.states, problem.aggregation, problem.notes) == (("a", "b", "c"), ((1, 2), (0,)), ())


def test_random_observations_of_the_state_alone_are_drawn_at_the_start_too():
    assert read(HEAD + "start: b\n" + BODY + "O: * : b 0.25 0.75").to_dict()["start"] == {
        "b/x": "1/4",
        "b/y": "3/4",
    }


@pytest.mark.parametrize(
    ("entry", "start"),
    [
        ("", {"a": "1/3", "b": "1/3", "c": "1/3"}),
        ("start: uniform", {"a": "1/3", "b": "1/3", "c": "1/3"}),
        ("start:\n0.25 0\n.75", {"a": "1/4", "c": "3/4"}),
        ("start: 0 1 0", "b"),
        ("start: c", "c"),
        ("start: 1", "b"),
        ("start: a c", {"a": "1/2", "c": "1/2"}),
        ("start include : 0 c", {"a": "1/2", "c": "1/2"}),
        ("start exclude: b 0", "c"),
    ],
)
def test_start_and_reset(entry, start):
    data = read(f"{HEAD}{entry}\n{BODY}T: R : b reset").to_dict()
    assert data["start"] == data["states"]["b"]["R"]["to"] == start


def test_later_entries_replace_earlier_ones():
    text = HEAD + BODY + "T: R identity T: 1 : a : 0 0 T:R:a:c 1 T: L : b : * 0 T: L : b : a 1\n"
    text += "R: R : a : c : x 7  R: * : a : * : * 2  R: L : a : b\n5 100  R: L : c\n3 9\n0 9\n6 9"
    found = states(text)
    assert found["a"]["R"] == {"to": "c", "reward": "2"}
    assert (found["b"]["L"], found["b"]["R"]) == ({"to": "a"}, {"to": "b"})
    assert (found["a"]["L"]["reward"], found["c"]["L"]["reward"]) == ("3", "3")


def test_rounded_rows_are_repaired_with_a_note():
    problem = read(HEAD + BODY + "T: L : a 0.333333 0.333333 0.333333")
    assert problem.actions == read(HEAD + BODY).actions
    assert problem.notes == ("Rescaled 1 row of probabilities that missed 1 by at most 1e-05.",)
    assert read(HEAD + BODY + f"T: L : a {1 / 3} {1 - 2 / 3} 1/3") == read(HEAD + BODY)


def test_with_no_observations_it_is_a_tabular_mdp():
    text = "discount: 1 states: 2 actions: go start: 0 T: go 0 1 0.5 0.5 R: go\n0 2\n4 6 R: go : 0 : * : * 1"
    problem = greedify.loads(text, "chain.MDP")
    assert (problem.aggregation, [row[0].reward for row in problem.actions]) == (None, [1, 5])


def test_names_that_are_keywords_or_numbers():
    text = "discount: 1 states: end start T actions: R T: R : * : end 1 R: R : * : * 1 T: R : T 0 1 0"
    assert states(text)["T"] == {"R": {"to": "start", "reward": "1"}}
    assert states(text)["start"]["R"]["to"] == "end_"
    assert states("discount: 1 states: 1 2 actions: 1 T: 0 : * : 1 1 R: * : * : * 1")["2"]["0"]["to"] == "1"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: ("# café\n" + text).encode("latin-1"),
        lambda text: " ".join(text.splitlines()[1:]),
        lambda text: "\n".join(text.split("\n", 1)[1].split()),
    ],
)
def test_how_a_file_is_saved_changes_nothing(save):
    assert greedify.loads(save(DOOR.read_text()), DOOR.name) == greedify.load(DOOR)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("O: * : c : y 1", "O for action 'L' and state 'c': the probabilities sum to 2, not 1"),
        ("T: L identity T: L : a : b 1", "it is 1 for 'a' and 'b': an entry replaces only the cells"),
        ("T: L : a 0.333 0.333 0.333", "sum to 0.999"),
        ("T: L : a 1.5 -0.5 0", "-0.5 is negative"),
        ("OO: L : a : b 0 1", "non-standard"),
        ("T: L : a 0.5 0.5", "expected 3 numbers, one for each state, but found 2"),
        ("T: L : a 0,5 0,5 0", "a decimal takes a point"),
        ("T: L : d : a 1", "unknown state 'd'"),
        ("T: 2 uniform", "no action 2"),
        ("T: L : a : b : 1", "no colon before its numbers"),
        ("T: L a : b 1", "missing colon"),
        ("R: L : a : * : * 1e999", "limits of a double"),
        ("R: L : a : * : * nan", "expected a number"),
        ("R: L : a : * : *", "expected 1 number"),
        ("discount: 0.9", "repeated from line 1"),
        ("start exclude: *", "every state is excluded"),
        ("T:", "is not an entry"),
    ],
)
def test_a_slip_gets_its_line_and_cause(entry, cause):
    with pytest.raises(InputError) as raised:
        read(HEAD + BODY + entry)
    assert str(raised.value).startswith("my.pomdp, line 8: ")
    assert cause in str(raised.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing yet", "the file is empty"),
        ("states: 2 actions: 1", "'discount:' is missing"),
        (HEAD + "T: L uniform", "no entry gives T for action 'R' and state 'a'"),
        ("discount: 1 states: 999999999999 actions: 1", "limit is 10,000"),
        ("discount: 1 states: 10000 actions: 1000 T: * uniform", "limit of 5,000,000"),
        ("discount: 1 states: 1100 actions: 1 T: * uniform", "limit of 1,000,000"),
        (
            "discount: 1 states: 60 actions: 1 observations: 60 T: * uniform O: * uniform",
            "limit of 1,000,000",
        ),
    ],
)
def test_incomplete_or_huge_models(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_packed_file_is_read_up_to_the_limit(cli, tmp_path):
    packed, whole = tmp_path / "door.POMDP.gz", gzip.compress(DOOR.read_bytes())
    packed.write_bytes(whole)
    greedify.load(packed).save(tmp_path / "door.yaml.gz")
    assert greedify.load(tmp_path / "door.yaml.gz").actions == greedify.load(DOOR).actions
    for content, code, cause in [
        (whole[:-20], 2, "not a whole gzip file"),
        (DOOR.read_bytes(), 2, "not a whole gzip file"),
        (gzip.compress(bytes(21_000_000), 1), 3, "limit of 20 MB"),
    ]:
        packed.write_bytes(content)
        run = cli("export", packed)
        assert run.code == code
        assert cause in run.err


@given(st.integers(0, 2**32 - 1))
def test_a_reactive_policy_earns_what_the_tables_say(seed):
    rng = np.random.default_rng(seed)
    moves = rng.multinomial(4, [1 / 3] * 3, size=(2, 3)) / 4
    sights = rng.multinomial(2, [1 / 2] * 2, size=(2, 3)) / 2
    sights[0, 0], sights[1, 0] = (1, 0), (0, 1)
    rewards = rng.integers(1, 9, size=(2, 3, 3, 2))

    def flat(array):
        return " ".join(map(str, array.ravel()))

    text = HEAD + "".join(f"T: {a} {flat(moves[a])} O: {a} {flat(sights[a])}\n" for a in range(2))
    text += "".join(f"R: {a} : {s} {flat(rewards[a, s])}\n" for a, s in product(range(2), range(3)))
    # The policy takes L first, and then the action whose number is the last observation's.
    expected, mass = 0.0, np.array([[1 / 3] * 3, [0] * 3])
    for step in range(50):
        flow = np.einsum("as,ast,ato->asto", mass, moves, sights)
        expected, mass = expected + 0.5**step * (flow * rewards).sum(), np.einsum("asto->ot", flow)

    problem = read(text)
    out = greedify.to_arrays(problem, layout="quantecon")
    chosen = range(len(problem.states)), [int(state.endswith("/y")) for state in problem.states]
    values = np.linalg.solve(np.eye(len(problem.states)) - out.transitions[chosen] / 2, out.rewards[chosen])
    assert (problem.discount, out.start @ values) == (F(1, 2), pytest.approx(expected))
