"""The search over structures: its symmetries, the smallest sizes, and work that is shared or cut short."""

import json
import os
import signal
from itertools import combinations, combinations_with_replacement, permutations, product

import numpy as np
import pytest

from greedify import check, find, load
from greedify_core import progress
from greedify_core.claim import PATHOLOGIES
from greedify_properties.search import census
from greedify_properties.search.structures import Family
from reference import Reference

OSCILLATION, MULTIPLE, SUBOPTIMAL, WORST = PATHOLOGIES


def orbit(graph, columns, ordered):
    """All the ways to write one structure, with its start at 0."""
    forms = set()
    for rest in permutations(range(1, len(graph))):
        order = [0, *rest, len(graph)]
        rows = ([tuple(sorted(map(order.index, move))) for move in graph[s]] for s in order[:-1])
        signed = (frozenset(tuple(side * x[s] for s in order[:-1]) for side in (1, -1)) for x in columns)
        forms.add((tuple(tuple(row) if ordered else frozenset(row) for row in rows), frozenset(signed)))
    return frozenset(forms)


def every_structure(family, n, ordered):
    moves = [*combinations_with_replacement(range(n + 1), family.denominator)]
    rows = [row for k in (1, 2) for row in (permutations if ordered else combinations)(moves, k)]
    if family.weights:
        approximators = [[x] for x in product((-1, 0, 1), repeat=n) if any(x)]
    else:
        labellings = product(range(n), repeat=n)
        approximators = {
            frozenset(tuple(int(x == g) for x in labels) for g in labels) for labels in labellings
        }
    for graph in product(rows, repeat=n):
        reached = [{t for move in row for t in move} - {n} for row in graph]
        for _ in graph:
            reached = [ahead.union(*(reached[t] for t in ahead)) for ahead in reached]
        has_loop = any(s in ahead for s, ahead in enumerate(reached))
        if len(reached[0] | {0}) == n and sum(map(len, graph)) > n and (family.loops or not has_loop):
            yield from ((graph, columns) for columns in approximators)


@pytest.mark.parametrize(
    ("options", "n", "ordered"),
    [
        ({}, 4, False),
        ({}, 3, True),
        ({"loops": True}, 3, False),
        ({"loops": True, "denominator": 2}, 2, True),
        ({"weights": 1, "largest_feature": 1}, 3, False),
    ],
)
def test_each_structure_comes_exactly_once(options, n, ordered):
    family = Family(min_states=n, max_states=n, **options)
    structures = (
        x for size in family.sizes() for x in family.structures(size, ordered=ordered, scaled=False)
    )
    listed = [orbit(*x, ordered) for x in structures]
    assert len(listed) == len(set(listed))
    assert set(listed) == {orbit(*x, ordered) for x in every_structure(family, n, ordered)}


@pytest.mark.parametrize(
    ("options", "pathology", "states"),
    [
        *(({}, name, 5) for name in (OSCILLATION, MULTIPLE, WORST)),
        *(({"discount": "1/2"}, name, 4) for name in (OSCILLATION, MULTIPLE)),
        *(({"chance": True}, name, 3) for name in PATHOLOGIES),
        *(({"features": True}, name, 2) for name in (OSCILLATION, MULTIPLE)),
    ],
)
def test_the_smallest_sizes(options, pathology, states):
    found = find(pathology=pathology, **options)
    assert found.smallest and len(found.problem.states) == states
    assert all(x.exhausted and not x.found for x in found.searched[:-1])
    fits, _, seen = Reference(found.problem).api()
    assert pathology in seen and all(unique for *_, unique in fits.values())


def test_unvisited_weights_or_an_inexact_fit_need_fewer_states():
    for waived in ({"non_unique": True}, {"inexact": True}, {"inexact": True, "td": 0, "loops": True}):
        problem = find(pathology=OSCILLATION, **waived).problem
        assert len(problem.states) < 5
        assert OSCILLATION in Reference(problem, td=waived.get("td")).api()[2]


def test_numpy_integers_shape_a_search_as_plain_ones_do():
    sizes = {"min_states": 2, "max_states": 3, "denominator": 2, "count": 1}
    found = find(pathology=OSCILLATION, **{name: np.int64(size) for name, size in sizes.items()})
    assert len(found.problem.states) == 3
    assert json.dumps(found.to_dict()) == json.dumps(find(pathology=OSCILLATION, **sizes).to_dict())


def test_an_exhausted_class_is_a_proof(cli):
    run = cli("find", "--pathology", OSCILLATION, "--max-states", 4, "--json")
    assert (run.code, run.json["verdict"], run.json["problem"]) == (0, "none", None)
    assert [(x["states"], x["actions"]) for x in run.json["searched"] if x["exhausted"]] == [
        (n, actions) for n in range(1, 5) for actions in range(n + 1, 2 * n + 1)
    ]
    assert "no problem in this class has it" in cli("find", "--pathology", WORST, "--max-states", 3).out


def test_a_search_that_starts_late_claims_no_minimum():
    found = find(pathology=OSCILLATION, chance=True, min_states=4)
    assert len(found.problem.states) == 4 and not found.smallest and "proved:" not in repr(found)


def test_a_search_that_runs_out_proves_nothing_of_the_rest(cli, monkeypatch):
    run = cli("find", "--pathology", WORST, "--weights", 1, "--timeout", 0.3, "--json")
    assert (run.code, run.json["verdict"]) == (3, "undecided") and "limit of 0.3 s" in run.json["stopped"]
    monkeypatch.setattr(census, "THOROUGH", 1)
    found = find(pathology=OSCILLATION, features=True)
    assert found.verdict == "undecided" and not found.searched[-1].exhausted


def test_an_interrupted_search_keeps_what_it_found(cli, monkeypatch, tmp_path):
    def interrupt(task, done, total=None):
        if "4 states" in task:
            signal.raise_signal(signal.SIGINT)

    arguments = ["find", "--pathology", OSCILLATION, "--chance", "--count", 1000, "--json"]
    whole = cli(*arguments, "--max-states", 3).json
    monkeypatch.setattr(progress, "report", interrupt)
    run = cli(*arguments, "--out", tmp_path / "kept.yaml")
    assert (run.code, run.json["stopped"]) == (3, "it was interrupted")
    for key in ("examples", "searched"):
        assert run.json[key][: len(whole[key])] == whole[key] != []
    assert not run.json["searched"][-1]["exhausted"]
    assert OSCILLATION in check(load(tmp_path / "kept.yaml")).pathologies


SHARED = {"pathology": MULTIPLE, "count": 3}


@pytest.fixture(scope="module")
def alone():
    return find(**SHARED).to_dict()


def test_jobs_change_nothing(alone):
    assert find(**SHARED, jobs=2).to_dict() == alone and len(alone["examples"]) == 3


def test_a_cluster_that_loses_a_worker_changes_nothing(alone, cluster):
    victims = [cluster.workers[0].pid]

    def kill(task, done, total):
        if victims and "3 states" in task:
            os.kill(victims.pop(), signal.SIGKILL)

    with progress.listening(kill):
        assert find(**SHARED, scheduler=cluster.scheduler_address).to_dict() == alone
    assert not victims


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--discount", 2], 2, "between 0 and 1"),
        (["--count", 0], 2, "--count"),
        (["--min-states", 4, "--max-states", 3], 2, "--max-states"),
        (["--critic", "q"], 2, "need a PROBLEM"),
        (["--max-states", 50], 3, "limit of 8"),
        (["--largest-feature", 50], 3, "lower --largest-feature"),
    ],
)
def test_bad_options_are_refused(cli, arguments, code, message):
    run = cli("find", "--pathology", OSCILLATION, *arguments)
    assert run.code == code and message in run.err
