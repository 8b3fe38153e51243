"""Forged proofs. Each must fail, and for its own reason."""

# A table reads best with one row to a line.
# ruff: noqa: E501

import copy
from functools import cache

import pytest

import greedify
from claimed_problems import about_parameters
from judging import certified

UNIT, SQUARE = {"x": "[0, 1]"}, {"x": "[0, 1]", "y": "[0, 1]"}


def by_hand(ranges, condition, proof, verdict="proved", **tables):
    problem = about_parameters(ranges, condition)
    certificate = {
        "format": "greedify certificate",
        "version": 1,
        "options": {"td": None, "critic": "v", "epsilon": "0", "at": {}},
        "claims": [{"claim": str(problem.claims[0]), "verdict": verdict, "proof": proof}],
        "findings": {name: {"skipped": "by hand"} for name in ("closed_forms", "greedy", "attractors")},
    }
    return greedify.verify(problem, certificate | {"polynomials": [], "products": [], "roots": []} | tables)


def interval(lo, hi, ends="[]"):
    return {"lo": lo, "hi": hi, "lo_closed": ends[0] == "[", "hi_closed": ends[1] == "]"}


def line(*intervals):
    return {"pieces": [{"where": where, "result": True, "steps": []} for where in intervals]}


def cover(*steps, where=(), values=None):
    piece = {"where": [*where], "values": values or {}, "result": True, "steps": []}
    return {"cover": [*steps, {"rule": "piece", "number": 0}], "pieces": [piece]}


def derive(term):
    return {"rule": "derive", "term": term}


def case(polynomial, relation, *proof):
    return {"rule": "case", "polynomial": polynomial, "relation": relation, "proof": [*proof]}


def split(at, closed, *proof):
    return {"rule": "split", "parameter": "x", "at": at, "closed": closed, "proof": [*proof]}


def witness(where=None, **values):
    return {"witness": values, "where": where or interval("0", "0"), "steps": []}


BOX, ROOT = derive(["box", 0]), {"root_of": "2*x**2 - 1", "between": ["1/2", "3/4"]}
SUM, DIFFERENCE = {"polynomials": ["x + y"]}, {"polynomials": ["y - x"]}
NARROW = "(x - 1/3)*(x - 1/3 - 1e-9) >= 0"
NARROW_TABLE = {"polynomials": ["9000000000*x**2 - 6000000009*x + 1000000003"]}
HALF = {"polynomials": ["2*x**2 - 1"], "roots": [[0, ["1/2", "3/4"]]]}
WHOLE = line(interval("0", "1"))
SIGN, GAP = "a sign is not shown", "gap or overlap"

HONEST = [
    (UNIT, "x >= 0", WHOLE, {}),
    (
        UNIT,
        "2*x^2 - 1 != 0 or x > 1/4",
        line(interval("0", ROOT, "[)"), interval(ROOT, ROOT), interval(ROOT, "1", "(]")),
        HALF,
    ),
    (SQUARE, "x + y >= 0", cover(BOX), SUM),
    (SQUARE, "x + y >= 0", cover(case(0, "<", split("1/2", True, BOX), BOX)), SUM),
    (SQUARE, "(x - y)^2 >= 0", cover(), DIFFERENCE | {"products": [[[0, 2]]]}),
]

FALSE_CLAIMS = {
    "a closed end is ignored": (UNIT, "x > 0", WHOLE, {}, SIGN),
    "a closed end is left out": (UNIT, "x > 0", line(interval("0", "1", "(]")), {}, GAP),
    "the far end is left out": (UNIT, "x < 1", line(interval("0", "1", "[)")), {}, "do not reach"),
    "a point is left out": (UNIT, "x != 1/2", line(interval("0", "1/2", "[)"), interval("1/2", "1", "(]")), {}, GAP),
    "an irrational point is left out": (UNIT, "2*x^2 != 1", line(interval("0", ROOT, "[)"), interval(ROOT, "1", "(]")), HALF, GAP),
    "there are no intervals": (UNIT, "x < 0", line(), {}, "do not reach"),
    "an infinite range is cut short": ({"x": "(0, inf)"}, "x < 9", line(interval("0", "8", "()")), {}, "do not reach"),
    "an interval runs backwards": (UNIT, "x >= 0", line(interval("0", "2"), interval("2", "1", "(]")), {}, "not in order"),
    "a pole is cancelled": (UNIT, "x/x == 1", WHOLE, {}, SIGN),
    "no roots are given": (UNIT, NARROW, WHOLE, NARROW_TABLE, "not isolated"),
    "two close roots are hidden": (UNIT, NARROW, WHOLE, NARROW_TABLE | {"roots": [[0, ["1/2"]]]}, "do not isolate"),
    "a root hides on a cut": (UNIT, "4*x^2 != 1", WHOLE, {"polynomials": ["4*x**2 - 1"], "roots": [[0, ["1/2"]]]}, "a cut is a root"),
    "the cuts fall": (UNIT, "2*x^2 < 1", WHOLE, HALF | {"roots": [[0, ["3/4", "1/2"]]]}, "do not rise"),
    "a root lies inside": (UNIT, "2*x^2 < 1", WHOLE, HALF, SIGN),
    "an end is no root": (UNIT, "x >= 0", line(interval("0", ROOT | {"between": ["1/4", "1/2"]})), HALF, "not an isolated root"),
    "a corner is ignored": (SQUARE, "x + y > 0", cover(BOX), SUM, SIGN),
    "the factors are another's": (SQUARE, "x^2 - y^2 >= 0", cover(), DIFFERENCE | {"products": [[[0, 2]]]}, SIGN),
    "a square is called positive": (SQUARE, "(x - y)^2 > 0", cover(), DIFFERENCE | {"products": [[[0, 2]]]}, SIGN),
    "a case has no proof": (SQUARE, "y - x >= 0", cover(case(0, "<")), DIFFERENCE, "without a contradiction"),
    "a case is not contradictory": (SQUARE, "y - x >= 0", cover(case(0, "<", BOX)), DIFFERENCE, "without a contradiction"),
    "a split forgets its cut": (SQUARE, "x + y > 0", cover(case(0, "<=", split("0", True), BOX)), SUM, "without a contradiction"),
    "a split leaves its cut above": (SQUARE, "x + y > 0", cover(case(0, "<=", split("0", False, BOX), BOX)), SUM, "without a contradiction"),
    "a piece stands in half the box": (SQUARE, "x + y > 0", cover(split("1/2", True, {"rule": "z3"}), BOX), SUM, "cannot stand"),
    "a piece serves twice": (SQUARE, "y - x >= 0", cover(case(0, "<", {"rule": "piece", "number": 0})), DIFFERENCE, "cannot stand"),
    "a piece is absent": (SQUARE, "y - x >= 0", cover(case(0, "<", {"rule": "piece", "number": 1})), DIFFERENCE, "pieces differ"),
    "a case is omitted": (SQUARE, "y - x >= 0", cover(case(0, "<", {"rule": "omit"})), DIFFERENCE, "omit nothing"),
    "a parameter is given a value": (SQUARE, "x + y > 0", cover(values={"x": "1", "y": "1"}), {}, SIGN),
    "a sum of opposite signs": (SQUARE, "y - x >= 0", cover(BOX, derive(["+", 1, ["*", "-1", 0]])), {"polynomials": ["x", "y"]}, SIGN),
    "an odd power": (SQUARE, "(y - x)^3 >= 0", cover(derive(["^", 0, 3])), DIFFERENCE, SIGN),
    "an unknown rule": (SQUARE, "y - x >= 0", cover(case(0, "<", {"rule": "trust"})), DIFFERENCE, "'trust' is not known"),
    "an unknown operation": (SQUARE, "y - x >= 0", cover(derive(["abs", 0])), DIFFERENCE, "operation is not known"),
}  # fmt: skip

TRUE_CLAIMS = {
    "the claim is true there": (UNIT, "x >= 0", witness(x="0"), "true at its witness"),
    "it is out of range": (UNIT, "x >= 0", witness(x="-1"), "outside"),
    "it is on an open end": ({"x": "(0, 1]"}, "x > 0", witness(x="0"), "outside"),
    "a value is absent": (SQUARE, "x + y >= 0", witness(x="0"), "has no value"),
    "it is an interval": (UNIT, "x >= 0", witness(interval("-2", "-1"), x="t"), "single point"),
    "it is a formula": ({"x": "real", "y": "real"}, "x == x", witness(x="y", y="x + 1"), "single point"),
}


@pytest.mark.parametrize(("ranges", "condition", "proof", "tables"), HONEST)
def test_an_honest_proof_by_hand_is_accepted(ranges, condition, proof, tables):
    assert by_hand(ranges, condition, proof, **tables).verdict == "proved"


@pytest.mark.parametrize("name", FALSE_CLAIMS)
def test_a_forged_proof_is_rejected(name):
    ranges, condition, proof, tables, cause = FALSE_CLAIMS[name]
    verified = by_hand(ranges, condition, proof, **tables)
    assert (verified.verdict, verified.exit_code) == ("rejected", 1)
    assert cause in verified.reason


@pytest.mark.parametrize("name", TRUE_CLAIMS)
def test_a_forged_witness_is_rejected(name):
    ranges, condition, proof, cause = TRUE_CLAIMS[name]
    assert cause in by_hand(ranges, condition, proof, "refuted").rejection


def test_a_proof_over_another_number_of_parameters_is_rejected_and_not_malformed():
    assert by_hand(UNIT, "x >= 0", cover()).verdict == "rejected"
    assert by_hand(SQUARE, "x + y >= 0", line(interval("0", "1"))).verdict == "rejected"


def test_an_appeal_to_z3_or_a_skipped_proof_proves_nothing():
    appeal = by_hand(SQUARE, "y - x >= 0", cover(case(0, "<", {"rule": "z3"})), **DIFFERENCE)
    assert (appeal.exit_code, appeal.claims[0].detail) == (3, "only z3 settled 1 step")
    assert by_hand(UNIT, "x > 0", {"skipped": "obvious"}, "undecided").exit_code == 3
    assert by_hand(UNIT, "x > 0", {"skipped": "obvious"}).verdict == "rejected"


@cache
def honest(name):
    return certified(name)[1]


def piece(certificate, finding, number=0):
    return certificate["findings"][finding]["pieces"][number]


def step(certificate, finding, purpose, rule, number=0):
    """The last such step of a piece."""
    steps = piece(certificate, finding, number)["steps"]
    return [each for each in steps if (each["for"], each["rule"]) == (purpose, rule)][-1]


def deny_a_cell(multipliers):
    return lambda c: step(c, "attractors", "cell", "point").update(rule="farkas", numbers=multipliers)


def reuse_the_boundary(c):
    piece(c, "closed_forms", 1).update(
        piece(c, "closed_forms", 0) | {"where": piece(c, "closed_forms", 1)["where"]}
    )
    piece(c, "closed_forms", 1)["steps"] = [{"for": "values", "rule": "reuse", "lemma": 0}]


def weigh_the_unvisited_state(c):
    step(c, "closed_forms", "fit", "point")["numbers"] = [[1, "2"]]
    piece(c, "closed_forms")["result"]["theta"] = ["0", "2"]


STATED, SOLUTION, FARKAS = "not what the steps give", "does not meet", "give no contradiction"
EDITS = {
    "a wrong θ*": ("multiple", lambda c: piece(c, "closed_forms", 1)["result"].update(theta=["0"] * 3), STATED),
    "wrong values": ("multiple", lambda c: step(c, "closed_forms", "values", "solution").update(numbers=[]), SOLUTION),
    "wrong visits": ("multiple", lambda c: step(c, "closed_forms", "visits", "solution").update(numbers=[]), SOLUTION),
    "a fit that is not of least norm": ("unvisited", weigh_the_unvisited_state, SOLUTION),
    "a lemma from another piece": ("unvisited", reuse_the_boundary, "does not apply"),
    "a lemma that was never derived": ("multiple", lambda c: piece(c, "greedy")["steps"][0].update(lemma=9), "does not apply"),
    "a dropped exceptional case": ("unvisited", lambda c: c["findings"]["closed_forms"]["pieces"].pop(0), GAP),
    "a hidden tie": ("multiple", lambda c: piece(c, "greedy", 2)["result"].update(A=["left"]), STATED),
    "a dropped fixed point": ("multiple", lambda c: piece(c, "attractors")["result"]["api"]["fixed_points"].pop(), STATED),
    "a dropped cycle": ("oscillating", lambda c: piece(c, "attractors")["result"]["api"]["cycles"].pop(), STATED),
    "a dropped pathology": ("worst-case", lambda c: piece(c, "attractors")["result"]["pathologies"].pop(), STATED),
    "a cell denied with no multipliers": ("multiple", deny_a_cell([]), FARKAS),
    "a cell denied though θ remains": ("multiple", deny_a_cell([[0, "1"]]), FARKAS),
    "a cell denied by a negative multiplier": ("multiple", deny_a_cell([[0, "-1"]]), "not positive"),
    "a cell denied by a foreign constraint": ("multiple", deny_a_cell([[7, "1"]]), "has no constraint"),
    "a cell with a θ outside it": ("multiple", lambda c: step(c, "attractors", "cell", "point").update(numbers=[]), SOLUTION),
    "an AVI fixed point denied": ("multiple", lambda c: step(c, "attractors", "AVI fixed point", "point").update(rule="farkas", numbers=[]), FARKAS),
    "a visited direction called unseen": ("multiple", lambda c: step(c, "attractors", "unseen directions", "directions").update(numbers=[[0, "1"]]), SOLUTION),
    "a smaller minimal polynomial": ("baird", lambda c: next(s for p in c["claims"][0]["proof"]["pieces"] for s in p["steps"] if s["rule"] == "farkas").update(rule="point", numbers=[]), SOLUTION),
    "a division by zero": ("multiple", lambda c: (c["polynomials"].append("0"), step(c, "closed_forms", "values", "solution")["numbers"].append([0, [0, [len(c["polynomials"]) - 1, 1]]])), "divisor is zero"),
    "an unknown rule": ("multiple", lambda c: step(c, "attractors", "cell", "point").update(rule="hash"), "'hash' does not serve"),
    "a step too few": ("multiple", lambda c: piece(c, "attractors")["steps"].pop(), "steps end before"),
    "a step too many": ("multiple", lambda c: piece(c, "attractors")["steps"].append({}), "left over"),
    "a dropped claim": ("multiple", lambda c: c["claims"].pop(), "the problem has 4"),
    "another claim": ("multiple", lambda c: c["claims"][2].update(claim="API has 1 fixed point"), "the problem's claim is"),
    "another method": ("multiple", lambda c: c["options"].update(epsilon="1/2"), "step 4"),
    "a value out of range": ("multiple", lambda c: c["options"].update(at={"rho": "2"}), "outside its range"),
}  # fmt: skip


@pytest.mark.parametrize("name", EDITS)
def test_an_edited_certificate_is_rejected(name):
    problem, edit, cause = EDITS[name]
    certificate = copy.deepcopy(honest(problem))
    edit(certificate)
    verified = greedify.verify(problem, certificate)
    assert verified.verdict == "rejected"
    assert cause in verified.reason


def test_the_checker_does_not_take_the_readers_word_for_a_probability(monkeypatch):
    def problem(bounds):
        states = {"s": {"go": {"to": {"s": "p", "end": "1 - p"}, "reward": 1}}}
        return greedify.Problem(states, parameters={"p": bounds}, claims=[{"holds": "J*(1 - p) == 1"}])

    _, certificate = certified(problem("(0, 1)"))
    piece(certificate, "closed_forms")["where"] = interval("1", "2", "()")
    monkeypatch.setattr("greedify_core.validity._where", lambda *_: None)
    assert "is negative" in greedify.verify(problem("(1, 2)"), certificate).rejection
