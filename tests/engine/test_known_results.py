"""Results that were derived by hand or are published, through the public functions."""

from fractions import Fraction as F

import pytest
import sympy
from sympy import Rational as R

import greedify

rho, p, gamma = sympy.symbols("rho p gamma")


def choices(iterates, state="A"):
    return [iterate.policy[state] for iterate in iterates]


def partition(derivation, state):
    return [(x.lo, x.lo_closed, x.hi, x.hi_closed, x.actions) for x in derivation.greedy[state]]


@pytest.mark.parametrize(
    ("name", "theta"),
    [
        ("oscillating", [2 * rho, 3 * rho, 1 + rho]),
        ("multiple", [2 * rho, -rho, 3 * rho - 1]),
        ("worst-case", [2 * rho, 3 * rho, 3 * rho - 1]),
    ],
)
def test_young_and_sutton_weights(name, theta):
    assert greedify.derive(name).theta == sympy.Matrix(theta)
    assert greedify.load(name).parameters == (rho,)


def test_young_and_sutton_thresholds():
    half, quarter, tie = R(1, 2), R(1, 4), ("left", "right")
    assert partition(greedify.derive("oscillating"), "A") == [
        (0, True, half, False, ("right",)),
        (half, True, half, True, tie),
        (half, False, 1, True, ("left",)),
    ]
    assert partition(greedify.derive("multiple"), "A") == [
        (0, True, quarter, False, ("left",)),
        (quarter, True, quarter, True, tie),
        (quarter, False, 1, True, ("right",)),
    ]
    assert partition(greedify.derive("worst-case"), "A") == [(0, True, 1, True, ("left",))]


def test_young_and_sutton_attractors():
    oscillating, multiple, worst = map(greedify.check, ["oscillating", "multiple", "worst-case"])
    assert [*map(choices, oscillating.api.cycles)] == [["left", "right"]]
    assert oscillating.api.fixed_points == oscillating.avi.fixed_points == ()
    assert choices(multiple.api.fixed_points) == choices(multiple.avi.fixed_points) == ["left", "right"]
    assert choices(worst.api.fixed_points) == choices(worst.avi.fixed_points) == ["left"]
    assert (worst.api.fixed_points[0].expected_return, worst.representable.best_return) == (0, 2)
    assert oscillating.pathologies == ["oscillation", "suboptimal"]
    assert multiple.pathologies == ["multiple-fixed-points", "suboptimal"]
    assert worst.pathologies == ["suboptimal", "worst-case"]


@pytest.mark.parametrize("name", [*greedify.gallery()])
def test_every_claim_in_the_gallery_is_proved(name):
    result = greedify.check(name)
    assert [claim.verdict for claim in result.claims] == ["proved"] * len(result.problem.claims)
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("name", "pathology"),
    [("oscillating", "oscillation"), ("multiple", "multiple-fixed-points"), ("worst-case", "worst-case")],
)
def test_action_values_fail_only_when_they_bootstrap(name, pathology):
    options = {"critic": "q", "epsilon": "1/20"}
    assert pathology in greedify.check(name, td=0, **options).pathologies
    assert greedify.check(name, **options).pathologies == []


def test_the_hidden_fork_chatters():
    assert "oscillation" in greedify.check("hidden-fork", critic="q", epsilon="1/20").pathologies


def test_avi_has_orbits_that_api_lacks():
    cycle = greedify.trace("worst-case", algorithm="avi", theta=[3, -5, -1])
    assert (cycle.outcome, [[*theta] for theta in cycle.limit]) == ("cycling", [[3, -5, -1], [-1, 3, -6]])
    away = greedify.trace("oscillating", algorithm="avi", theta=[1, 3, -2], steps=4)
    assert [[*step.theta] for step in away.steps[:4]] == [[1, 3, -2], [3, -3, 1], [1, 3, -4], [3, -5, 1]]
    assert (away.outcome, away.period) == ("divergent", 2)


def test_a_formula_that_fails_on_the_boundary():
    derivation = greedify.derive("unvisited")
    (case,) = derivation.exceptional
    assert [*derivation.theta] == [rho, 2]
    assert (case.condition, [*case.theta], case.unique) == (sympy.Eq(rho, 0), [0, 0], False)


def test_the_short_corridor():
    assert sympy.cancel(greedify.derive("short-corridor").expected_return + 2 * (2 - p) / (p * (1 - p))) == 0
    assert greedify.derive("short-corridor", at={"p": 0.95}).expected_return == R(-840, 19)


def test_a_cycle_under_td():
    (cycle,) = greedify.check("two-state-cycle", td=0).api.cycles
    assert sorted(step.theta[0] for step in cycle) == [0, R(990, 113)]


def test_with_no_rewards_every_action_ties():
    flat = greedify.loads(
        "states: {a: {x: {to: b}, y: {to: end}}, b: {x: {to: end}, y: {to: a}}}\ndiscount: 1/2"
    )
    assert set(greedify.derive(flat).values.values()) == {0}
    (point,) = greedify.check(flat).api.fixed_points
    assert point.ties == {"a": ("x", "y"), "b": ("x", "y")}


def test_decimals_tie_exactly():
    tied = greedify.loads("states: {s: {a: {to: end, reward: 0.3}, b: {to: end, reward: 0.1 + 0.2}}}")
    (point,) = greedify.check(tied).api.fixed_points
    assert (point.policy, point.ties) == ({"s": "a"}, {"s": ("a", "b")})
    assert greedify.trace(tied, policy={"s": "b"}).outcome == "fixed"


def test_a_loop_is_improper_only_where_it_never_ends():
    loop = greedify.loads("parameters: {p: [0, 1]}\nstates: {s: {go: {to: {s: p, end: 1 - p}, reward: 1}}}")
    derivation = greedify.derive(loop)
    (case,) = derivation.exceptional
    assert derivation.values["s"] == 1 / (1 - p)
    assert (case.condition, case.outcome, case.theta) == (sympy.Eq(p, 1), "improper", None)
    regions = greedify.check(loop).regions
    assert [(x.lo, x.hi, len(x.api.improper)) for x in regions] == [(0, 1, 0), (1, 1, 1)]


def test_an_irrational_threshold():
    row = {"b": ("c", -3), "c": ("d", 0), "d": ("end", 1)}
    states = {"a": {"first": {"to": "b", "reward": 1}, "second": {"to": "end"}}}
    states |= {state: {"go": {"to": to, "reward": reward}} for state, (to, reward) in row.items()}
    chain = greedify.Problem(states, discount=gamma, parameters={gamma: [0, 1]}, policy={"a": "first"})
    root = sympy.CRootOf(sympy.Symbol("x") ** 3 - 3 * sympy.Symbol("x") + 1, 1)
    assert partition(greedify.derive(chain), "a") == [
        (0, True, root, False, ("first",)),
        (root, True, root, True, ("first", "second")),
        (root, False, 1, True, ("second",)),
    ]


def test_an_unreachable_state_has_no_weight():
    aliased = greedify.loads(
        "states: {a: {go: {to: end, reward: 1}}, b: {go: {to: end, reward: 100}}}\naggregation: [[a, b]]"
    )
    derivation = greedify.derive(aliased)
    assert ([*derivation.theta], derivation.weighting["b"]) == ([1], 0)
    assert "unreachable from the start, so without weight: b" in repr(derivation)


@pytest.mark.parametrize("name", ["gamma", "lambda", "E", "I", "S", "ρ", "beta", "N", "n_order"])
def test_json_names_any_parameter_so_that_sympy_reads_it(name):
    named = greedify.loads(
        f"parameters: {{{name}: real}}\nstates: {{s: {{go: {{to: end, reward: {name}^2 + 1e-3}}}}}}"
    )
    expected = sympy.Symbol(name) ** 2 + R(1, 1000)
    derivation = greedify.derive(named)
    assert derivation.theta[0] == sympy.sympify(derivation.to_dict()["theta"][0]) == expected


def test_a_periodic_multichain_process():
    # Half the runs alternate between b and c for ever, and the other half stay in d.
    chain = greedify.loads("""
        discount: 1/2
        states:
          a: {go: {to: {b: 1/2, d: 1/2}}}
          b: {go: {to: c, reward: 3}}
          c: {go: {to: b}}
          d: {go: {to: d, reward: 1}}
        aggregation: [[a, b, c, d]]
    """)
    derivation = greedify.derive(chain)
    assert [*derivation.weighting.values()] == [0, F(1, 4), F(1, 4), F(1, 2)]
    assert [*derivation.values.values()] == [F(3, 2), 4, 2, 2]
    assert [*derivation.theta] == [R(5, 2)]


def test_outcomes_by_the_range_of_a_reward():
    two_states = greedify.loads("""
        parameters: {e: real}
        states:
          A: {on: {to: B, reward: -1}, off: {to: end, reward: e}}
          B: {go: {to: end, reward: 2}}
        features: {A: [1], B: [2]}
    """)
    # `on` fits θ = 1 and looks worth 2θ − 1 = 1; `off` fits θ = e, so `on` looks worth 2e − 1.
    below, at, above = greedify.check(two_states).regions
    assert (below.hi, at.lo, at.hi, above.lo) == (1, 1, 1, 1)
    assert choices(below.api.fixed_points) == ["on", "off"]
    assert choices(at.api.fixed_points) == ["on"]
    assert (above.api.fixed_points, len(above.api.cycles)) == ((), 1)
