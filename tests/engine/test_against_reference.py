"""The exact engine agrees with a brute-force reference, at boundaries and thresholds too."""

from collections import Counter
from fractions import Fraction as F
from itertools import pairwise, product

from hypothesis import example, given, settings
from hypothesis import strategies as st

import greedify
from generated import GRID, OPTIONS, at, contains, probes, problems, value
from reference import Reference, feasible

FEWER = settings(max_examples=max(30, settings.default.max_examples // 4))


def compare_forms(derived, problem, options, point, seen):
    """Returns the reference and its θ*."""
    fixed = problem.at(point)
    reference = Reference(fixed, **options)
    policy = reference.explored(fixed.policy)
    outcome, theta, unique = reference.fit(policy)
    expected = {
        "values": reference.values(policy),
        "weighting": reference.weighting(policy),
        "return": reference.expected_return(policy),
        "theta": theta,
    }
    cases = [case for case in derived["exceptional"] if at(case["condition"], point)]
    assert len(cases) <= 1
    forms = cases[0] if cases else derived
    assert (forms["outcome"], forms["unique"]) == (outcome, unique)
    for name, wanted in expected.items():
        for source in [forms, derived] if at(derived["domain"][name], point) else [forms]:
            found = source[name]
            assert value([*found.values()] if isinstance(found, dict) else found, point) == wanted, (
                name,
                point,
            )
    seen.update([outcome, "exceptional" * bool(cases), "least norm" * (outcome == "fit" and not unique)])
    return reference, theta, forms


def test_closed_forms_and_greedy_regions_in_one_parameter():
    seen = Counter()

    @given(problems(["p"], ["p"]), OPTIONS)
    def run(problem, options):
        if not problem.used_parameters:
            return
        derived = greedify.derive(problem, **options).to_dict()
        regions = derived["greedy"]
        for x in probes([region for row in regions.values() for region in row]):
            reference, theta, _ = compare_forms(derived, problem, options, {"p": x}, seen)
            best = reference.greedy(theta) if theta else [[]] * len(regions)
            for row, actions in zip(regions.values(), best):
                assert [region["actions"] for region in row if contains(region, x)] == [
                    [f"a{a}" for a in actions]
                ]
        for row in regions.values():
            assert all((a["actions"], a["outcome"]) != (b["actions"], b["outcome"]) for a, b in pairwise(row))
            seen["threshold"] += len(row) > 2

    run()
    assert min(seen[kind] for kind in ("fit", "improper", "exceptional", "least norm", "threshold")) >= 3


def test_closed_forms_and_greedy_conditions_in_two_parameters():
    seen = Counter()

    @FEWER
    @given(problems(["q"], ["p", "q"], most_states=3), OPTIONS)
    def run(problem, options):
        if len(problem.used_parameters) < 2:
            return
        derived = greedify.derive(problem, **options).to_dict()
        for p, q in product([F(0), F(1, 2), F(5, 7), F(1)], repeat=2):
            point = {"p": p, "q": q}
            reference, theta, forms = compare_forms(derived, problem, options, point, seen)
            if theta:
                rows = forms.get("greedy", derived["greedy"]).values()
                taken = [[x["action"] for x in row if at(x["condition"], point)] for row in rows]
                assert taken == [[f"a{a}"] for a in reference.table(theta)]

    run()
    assert min(seen[kind] for kind in ("fit", "exceptional", "least norm")) >= 3


def compare_attractors(found, problem, options, point, seen):
    reference = Reference(problem.at(point), **options)
    fits, loops, pathologies = reference.api()

    def table(entry):
        return tuple(int(action[1:]) for action in entry["policy"].values())

    api, avi = found["api"], found["avi"]["fixed_points"]
    cycles = [[entry] for entry in api["fixed_points"]] + api["cycles"]
    assert sorted(sorted(map(table, cycle)) for cycle in cycles) == sorted(map(sorted, loops))
    for cycle in cycles:
        for entry, following in zip(cycle, cycle[1:] + cycle[:1]):
            assert value(entry["theta"], point) == fits[table(entry)][1]
            assert reference.table(fits[table(entry)][1]) == table(following)
    for key, outcome in (("improper", "improper"), ("no_fit", "no-fit")):
        assert [*map(table, api[key])] == [t for t, fit in fits.items() if fit[0] == outcome]
    assert set(found["pathologies"]) == pathologies

    assert [*map(table, avi)] == [t for t in fits if feasible(reference.avi_fixed_set(t))]
    for entry in avi:
        theta, fixed_set = value(entry["theta"], point), reference.avi_fixed_set(table(entry))
        assert reference.table(theta) == table(entry)
        assert reference.avi_step(theta) == theta
        axes = product(range(len(theta)), (1, -1))
        away = [(*(F(side * (i == j)) for j in range(len(theta))), -side * theta[i]) for i, side in axes]
        assert entry["unique"] == (not any(feasible(fixed_set | {(row, True)}) for row in away))
        seen["continuum"] += not entry["unique"]
    for entry in avi + [entry for cycle in cycles for entry in cycle]:
        assert value(entry["return"], point) == reference.expected_return(reference.policy_of(table(entry)))
    seen.update([*pathologies, "improper" * bool(api["improper"]), "avi" * bool(avi)])


def test_attractors():
    seen = Counter()

    @settings(max_examples=max(200, settings.default.max_examples))
    @given(problems(), OPTIONS)
    def run(problem, options):
        compare_attractors(greedify.check(problem, **options).to_dict(), problem, options, {}, seen)

    run()
    kinds = (
        "oscillation",
        "multiple-fixed-points",
        "suboptimal",
        "worst-case",
        "improper",
        "continuum",
        "avi",
    )
    assert min(seen[kind] for kind in kinds) >= 2, seen


def test_regions_of_attractors():
    seen = Counter()

    @FEWER
    @given(problems(["p"], most_states=3), OPTIONS)
    def run(problem, options):
        if not problem.model_parameters:
            return
        regions = greedify.check(problem, **options).to_dict()["regions"]
        seen["split"] += len(regions) > 1
        for x in probes(regions):
            (region,) = (region for region in regions if contains(region, x))
            compare_attractors(region, problem, options, {"p": x}, seen)

    run()
    assert seen["split"] >= 10


def test_claims_about_a_threshold():
    """`exactly_when` is proved for the derived set of a greedy action, and refuted once an end is toggled."""
    seen = Counter()

    @given(
        problems(["p"], ["p"], most_states=3),
        OPTIONS,
        st.sampled_from(GRID),
        st.sampled_from(["<", "<=", ">", ">="]),
    )
    def run(problem, options, cut, relation):
        claims = [
            {"greedy": {"state": "s0", "action": "a0", "when": f"p {relation} {cut}"}},
            {"holds": "theta[0] <= J", "when": f"p {relation} {cut}"},
        ]
        results = greedify.check(problem.replace(claims=claims), **options).to_dict()["claims"]

        def truths(x):
            fixed = problem.at(p=x)
            reference = Reference(fixed, **options)
            policy = reference.explored(fixed.policy)
            _, theta, _ = reference.fit(policy)
            if not at(f"p {relation} {cut}", {"p": x}):
                return True, True
            return theta and reference.table(theta)[0] == 0, theta and theta[0] <= reference.expected_return(
                policy
            )

        on_grid = [*zip(*map(truths, [*GRID, F(1, 100), F(99, 100)]))]
        for index, result in enumerate(results):
            seen[result["verdict"]] += 1
            if result["verdict"] == "proved":
                assert all(on_grid[index])
            elif at(result["witness"]["p"], {}).is_Rational:
                assert not truths(value(result["witness"]["p"]))[index]

    run()
    assert min(seen["proved"], seen["refuted"]) >= 20
    assert not seen["undecided"]


def distance(theta, points):
    return min(max(abs(a - b) for a, b in zip(theta, point)) for point in points)


def test_traces():
    seen = Counter()

    @given(problems(), OPTIONS, st.lists(st.integers(-3, 3), min_size=3, max_size=3))
    @example(greedify.load("worst-case"), {}, [3, -2, -1])
    @example(greedify.load("worst-case"), {}, [-1, 3, -3])
    def run(problem, options, start):
        reference = Reference(problem, **options)
        theta = [*map(F, start)][: len(reference.estimate(0, 0)) - 1]
        found = greedify.trace(problem, algorithm="avi", theta=theta, **options).to_dict()
        seen[found["outcome"]] += 1
        backups = {}
        orbit = [theta]
        for _ in range(400):
            table = reference.table(orbit[-1])
            rows = backups.get(table) or backups.setdefault(table, reference.backup(table))
            following = [sum(a * b for a, b in zip(row, [*orbit[-1], 1])) for row in rows]
            # Rounding would break the exact ties on which some orbits run.
            orbit.append(following)
            is_near = found["limit"] and distance(following, value(found["limit"])) < F(1, 10**9)
            if (is_near or max(map(abs, following)) > 10**9) and len(orbit) > len(found["steps"]):
                break
        assert [value(step["theta"]) for step in found["steps"]] == orbit[: len(found["steps"])]

        last = orbit[len(found["steps"])]
        if found["outcome"] == "divergent":
            assert distance(orbit[-1], [last]) > distance(
                orbit[(len(orbit) + len(found["steps"])) // 2], [last]
            )
        elif found["outcome"] != "undecided":
            points = value(found["limit"])
            assert distance(orbit[-1], points) <= distance(last, points) / 2 + F(1, 10**9)

    run()
    assert min(seen[kind] for kind in ("fixed", "convergent", "divergent", "cycling")) >= 2, seen
    assert seen["undecided"] <= seen.total() / 20
