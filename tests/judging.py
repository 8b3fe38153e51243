"""Judge claims, and all that `verify` accepts, by the brute-force reference at rational points."""

import json
import operator
import re
from collections import Counter
from fractions import Fraction as F
from functools import lru_cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import mpmath
import sympy

import greedify
from greedify_core.formula import RELATIONS, evaluate
from reference import Reference, any_solution, feasible, identity_minus, least_norm, times, transposed

GRID = [F(-1), F(0), F(1, 4), F(1, 2), F(5, 7), F(1), F(3)]


def certified(problem, **options):
    """The result of `check`, and its certificate as data."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "proof.json")
        return greedify.check(problem, certificate=path, **options), json.loads(path.read_bytes())


def points(problem):
    sides = [[x for x in GRID if x in bounds] for bounds in problem.ranges.values()]
    return [dict(zip(problem.ranges, point)) for point in product(*sides)]


@lru_cache(maxsize=500)
def _solved(problem, point, method):
    reference = Reference(problem.at(dict(point)), method.td, method.critic, method.epsilon)
    reference.api = lru_cache(reference.api)
    policy = reference.explored(reference.problem.policy)
    return reference, policy, reference.fit(policy)


def is_true(problem, number, point, method):
    """Whether the claim with this number is true at the point. None stands for a missing value."""
    method = problem.claims[number].method(method)
    reference, policy, (_, theta, _) = _solved(problem, tuple(point.items()), method)
    claim = reference.problem.claims[number]

    def leaf(name):
        if name.op == "v":
            return reference.values(policy)[problem.state_index[name.args[0]]]
        return reference.expected_return(policy) if name.op == "J" else theta[name.args[0]]

    def value(expression):
        try:
            return evaluate(expression, leaf)
        except (TypeError, IndexError, ZeroDivisionError):
            return None

    def holds(condition):
        if condition.op in RELATIONS:
            sides = [*map(value, condition.args)]
            return None if None in sides else RELATIONS[condition.op](*sides)
        parts = [*map(holds, condition.args)]
        if condition.op == "not":
            return None if None in parts else not parts[0]
        deciding = condition.op == "or"
        return deciding if deciding in parts else None if None in parts else not deciding

    def stated():
        if claim.kind == "holds":
            return None if None in map(value, claim.subject.numbers()) else holds(claim.subject)
        if claim.kind == "fixed_points":
            return sum(len(loop) == 1 for loop in reference.api()[1]) == claim.subject
        if claim.kind == "pathology":
            return claim.subject in reference.api()[2]
        if claim.kind == "diverges":
            return _diverges(reference, policy, claim.subject, method.td or 0)
        if claim.kind == "theta":
            claimed = [*map(value, claim.subject)]
            return None if theta is None or None in claimed else claimed == theta
        state = problem.state_index[claim.subject[0]]
        return theta and problem.actions[state][reference.table(theta)[state]].name == claim.subject[1]

    scope = holds(claim.when) if claim.when else True
    return (scope is False and not claim.exactly) or (scope is not None and stated() is scope)


def _diverges(reference, policy, algorithm, td):
    """By the size of the update's matrix after 2⁵⁰ steps."""
    moves, rewards, x, mass = reference.samples(policy)
    weighted = [[m * entry for m, entry in zip(mass, column)] for column in zip(*x)]
    targets = [[*(reference.discount * y for y in row), r] for row, r in zip(times(moves, x), rewards)]
    width = len(weighted)
    if algorithm == "expected-td":
        if td == 1:
            return None if reference.expected_return(policy) is None else False
        back = transposed(identity_minus(reference.discount * td, moves))
        errors = [[*map(operator.sub, target, [*own, 0])] for target, own in zip(targets, x)]
        rows = [*times([any_solution(back, row)[0] for row in weighted], errors), [0] * (width + 1)]
    else:
        columns = [least_norm(times(weighted, x), column)[0] for column in zip(*times(weighted, targets))]
        rows = [*transposed(columns), [0] * width + [1]]
    with mpmath.workdps(120):
        matrix = mpmath.matrix([[mpmath.mpf(y.numerator) / y.denominator for y in row] for row in rows])
        step = mpmath.expm(matrix) if algorithm == "expected-td" else matrix
        return bool(mpmath.mnorm(step**2**50, 1) > 10**8)


def _at(text, point):
    """Evaluate a certificate's value or condition."""
    if text is None or isinstance(text, list):
        return text and [_at(entry, point) for entry in text]
    return eval(re.sub(r"(?<![\w*])\d+|(?<=[^*]\*)\d+", r"F(\g<0>)", text), {"F": F}, dict(point))


def _lies_in(where, point, name):
    if isinstance(where, list):
        return all(_at(condition, point) for condition in where)

    def side(end):
        if isinstance(end, str):
            return point[name] - F(end)
        lo, hi = map(sympy.Rational, end["between"])
        (root,) = (r for r in sympy.real_roots(sympy.sympify(end["root_of"])) if lo < r < hi)
        return point[name] - F(str(root.evalf(50)))

    return all(
        where[end] is None or (gap := sign * side(where[end])) > 0 or (gap == 0 and where[f"{end}_closed"])
        for end, sign in (("lo", 1), ("hi", -1))
    )


def _judge_finding(subject, result, point, reference, policy, fit):
    outcome, theta, _ = fit
    actions = [[action.name for action in row] for row in reference.problem.actions]
    if subject == "closed forms":
        assert _at([*result["values"].values()], point) == reference.values(policy)
        assert _at([*result["weighting"].values()], point) == reference.weighting(policy)
        assert _at(result["return"], point) == reference.expected_return(policy)
        assert (_at(result["theta"], point) == theta) if theta else (result["theta"] == outcome)
    elif subject == "greedy":
        best = theta and [[row[a] for a in tied] for row, tied in zip(actions, reference.greedy(theta))]
        assert ([*result.values()] == best) if theta else (result == outcome)
    else:
        fits, loops, pathologies = reference.api()

        def table(entry):
            return tuple(row.index(entry["policy"][s]) for s, row in zip(reference.problem.states, actions))

        cycles = [[entry] for entry in result["api"]["fixed_points"]] + result["api"]["cycles"]
        assert {frozenset(map(table, cycle)) for cycle in cycles} == loops
        assert all(_at(e["theta"], point) == fits[table(e)][1] for cycle in cycles for e in cycle)
        assert (result["representable"], set(result["pathologies"])) == (len(fits), pathologies)
        fixed = result["avi"]["fixed_points"]
        assert set(map(table, fixed)) == {t for t in fits if feasible(reference.avi_fixed_set(t))}
        assert all(reference.avi_step(x) == x for x in (_at(entry["theta"], point) for entry in fixed))


def judge(problem, verification, method):
    """Fails unless all that was accepted is true. Returns how often each kind of statement was judged."""
    seen = Counter()
    for point in points(problem):
        for part in verification.findings:
            if part.verdict != "proved":
                continue
            names = problem.model_parameters if part.subject == "attractors" else problem.used_parameters
            found = [piece for piece in part.pieces if _lies_in(piece["where"], point, [*names, None][0])]
            assert len(found) == 1 or (part.detail and not found)
            for piece in found:
                solved = _solved(problem, tuple(point.items()), method)
                _judge_finding(part.subject, piece["result"], point, *solved)
                seen[part.subject] += 1
        for number, part in enumerate(verification.claims):
            if part.verdict == "proved":
                assert is_true(problem, number, point, method), (part, point)
                seen["proved"] += 1
    for number, part in enumerate(verification.claims):
        if part.verdict == "refuted" and "t" not in re.findall(r"\w+", part.detail):
            witness = {name: F(x) for name, x in re.findall(r"(\w+) = ([-/\d]+)", part.detail)}
            assert all(x in problem.ranges[name] for name, x in witness.items())
            assert not is_true(problem, number, points(problem)[0] | witness, method), part
            seen["refuted"] += 1
    return seen
