"""Wagner's fork, Young and Sutton's problems under a Gibbs policy, and the counterexamples to Theorem 2."""

from fractions import Fraction
from math import exp, log

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy.optimize import brentq
from scipy.special import expit

from greedify import Problem, gibbs, load

p, rho, tau, x = sympy.symbols("p rho tau x")
FORK_TABLE = [
    ("1", 0.532723918, 1.581148),
    ("1/5", 0.589743340, 0.910469),
    ("1/20", 0.636187073, 0.375741),
    ("1/100", 0.659360547, 0.093489),
]


def same(first, second):
    return sympy.simplify(sympy.Matrix([first]) - sympy.Matrix([second])).is_zero_matrix


def left(point):
    return point.policy["s1"]["left"]


def fork_kappa(p, tau):
    return 2 / (1 + 5 * p * (1 - p) / (2 * tau * (1 + p) ** 2))


def fork_with(reward, **keys):
    data = load("hidden-fork").to_dict()
    data["states"]["s2"]["left"]["reward"] = reward
    return Problem.from_dict(data | keys)


@pytest.mark.parametrize("critic", ["advantage", "q"])
def test_the_forks_closed_forms(critic):
    found = gibbs("hidden-fork", critic=critic)
    (condition,), both = found.conditions, sympy.Matrix([1, -1])
    assert condition.lhs == tau * sympy.log(p / (1 - p))
    assert same(condition.rhs, (2 - 3 * p) / (2 + 2 * p))
    assert same(found.weights[0] - found.weights[1], condition.rhs)
    assert same(found.expected_return, p - 3 * p**2 / 4)
    # dp/dθ_left = p(1 − p), and the two states are visited 1 + p times.
    assert same(found.gradient, found.expected_return.diff(p) * p * (1 - p) * both)
    assert same(found.fisher, (1 + p) * p * (1 - p) * both * both.T)
    assert same(found.fisher * found.natural_gradient, found.gradient)


def test_a_parameter_stays_symbolic():
    # J = p(pr + 1 − p), and the advantages' fit is dJ/dp over the visits 1 + p.
    r = sympy.Symbol("r")
    found = gibbs(fork_with("r", parameters={"p": [0, 1], "r": "real"}))
    assert same(found.conditions[0].rhs, (2 * p * r + 1 - 2 * p) / (1 + p))


@pytest.mark.parametrize("critic", ["advantage", "q"])
@pytest.mark.parametrize(("temperature", "chance", "kappa"), FORK_TABLE)
def test_the_forks_fixed_points(critic, temperature, chance, kappa):
    found = gibbs("hidden-fork", critic=critic, tau=temperature)
    (point,) = found.fixed_points
    assert found.complete
    assert (left(point), point.kappa_max) == (approx(chance, abs=1e-9), approx(kappa, abs=1e-6))
    assert point.jacobian == approx(np.array([[1 - 2 / fork_kappa(left(point), point.tau)]]))
    lo, hi = map(sympy.Rational, point.enclosure["s1"]["left"])
    residual = sympy.Rational(temperature) * sympy.log(p / (1 - p)) - (2 - 3 * p) / (2 + 2 * p)
    assert residual.subs(p, lo).evalf(40) < 0 < residual.subs(p, hi).evalf(40) and hi - lo < 1e-15


def test_the_forks_boundary_and_its_limit():
    sweep = gibbs("hidden-fork", tau_range=("1e-6", 10)).sweep
    (branch,), (threshold,), (limit,) = sweep.branches, sweep.thresholds, sweep.limits
    assert len(branch.points) > 50 and not sweep.folds
    assert [own.kappa_max for own in branch.points] == approx(
        [fork_kappa(left(o), o.tau) for o in branch.points]
    )
    assert threshold.tau == approx(0.2430510796, abs=1e-10)
    coldest = min(branch.points, key=lambda point: point.tau)
    assert (2 / 3 - left(coldest)) / coldest.tau == approx(10 / 9 * log(2), rel=1e-4)
    assert coldest.kappa_max / coldest.tau == approx(10, rel=1e-4)
    assert left(limit) == approx(2 / 3, abs=1e-9) and limit.distance.policy < 1e-6


def test_theorem_3_on_the_fork():
    found = gibbs("hidden-fork", tau=1)
    (point,), slope = found.fixed_points, found.gradient[0]
    curvature = sympy.lambdify(p, slope.diff(p) * p * (1 - p))
    lipschitz = abs(curvature(np.linspace(0, 1, 10_001))).max()
    bound = float(found.fisher[0, 0].subs(p, left(point))) * (point.weights[0] - point.weights[1]) / lipschitz
    assert (lipschitz, bound, point.distance.logits) == approx((0.09633, 0.519, 0.562), rel=1e-3)
    assert point.distance.regret == approx(1 / 3 - (left(point) - 3 * left(point) ** 2 / 4))


@pytest.mark.parametrize(
    ("name", "gap"), [("oscillating", 1 - 2 * rho), ("multiple", 4 * rho - 1), ("worst-case", -1)]
)
def test_the_lookahead_conditions(name, gap):
    (condition,) = gibbs(name, critic="lookahead").conditions
    assert condition.lhs == tau * sympy.log(rho / (1 - rho)) and same(condition.rhs, gap)


def test_oscillating_is_stable_without_damping_above_one_half():
    found = gibbs("oscillating", critic="lookahead", tau="1/2", tau_range=(0.1, 2))
    (point,) = found.fixed_points
    assert (point.policy["A"]["right"], point.kappa_max) == approx((0.5, 1))
    assert [own.tau for own in found.sweep.thresholds] == approx([0.5])
    assert all(
        (own.kappa_max > 1) == (own.tau > 0.5)
        for own in found.sweep.branches[0].points
        if abs(own.tau - 0.5) > 1e-9
    )


@pytest.mark.parametrize(
    ("temperature", "stable"), [("0.27862959", [True, False, True]), ("0.27862960", [True])]
)
def test_the_two_sides_of_the_fold(temperature, stable):
    found = gibbs("multiple", critic="lookahead", tau=temperature)
    assert found.complete and [point.kappa_max > 0 for point in found.fixed_points] == stable


def test_the_fold_and_the_limits_of_multiple():
    sweep = gibbs("multiple", critic="lookahead", tau_range=(0.02, 2)).sweep
    assert [fold.tau for fold in sweep.folds] == approx([0.2786295963], abs=1e-10)
    assert sorted(limit.policy["A"]["right"] for limit in sweep.limits) == approx([0, 1 / 4, 1], abs=1e-8)


@pytest.mark.parametrize("beta", [1, 69, 700, 10**6])
def test_worst_case_is_found_however_saturated(beta):
    found = gibbs("worst-case", critic="lookahead", tau=Fraction(1, beta))
    (point,) = found.fixed_points
    assert found.complete and point.log_policy["A"]["right"] == approx(-np.logaddexp(0, beta), rel=1e-14)
    assert point.policy["A"]["right"] == approx(expit(-beta), rel=1e-12, abs=0)


def test_multiple_keeps_three_fixed_points_when_saturated():
    found = gibbs("multiple", critic="lookahead", tau="1/69")
    low, middle, high = (point.policy["A"] for point in found.fixed_points)
    assert found.complete and (low["right"], high["left"]) == approx((exp(-69), exp(-207)), rel=1e-9, abs=0)
    assert middle["right"] == approx(brentq(lambda r: log(r / (1 - r)) / 69 - 4 * r + 1, 0.1, 0.5))


def test_three_arms_has_its_optimum_as_an_attracting_fixed_point():
    found = gibbs("three-arms", critic="q", tau=20 / (9 * log(2)))
    assert same(found.expected_return, (8 * x + 3 * x**2) / (1 + x + x**2))
    assert same(found.weights, sympy.Matrix([(8 + 6 * x) / (1 + 4 * x)]))
    (point,) = found.fixed_points
    assert found.complete and [*point.policy["s"].values()] == approx([1 / 7, 2 / 7, 4 / 7], abs=1e-14)
    assert point.kappa_max > 1 and point.distance.policy < 1e-6
    # Fw = ∇J + φ̄(V − wφ̄), so the centred critic has no such fixed point.
    mean = (x + 2 * x**2) / (1 + x + x**2)
    bias = mean * (found.expected_return - found.weights[0] * mean)
    assert same((found.fisher * found.weights)[0], found.gradient[0] + bias)
    assert gibbs("three-arms", tau=20 / (9 * log(2))).fixed_points[0].distance.policy > 0.05


def behind_a_state():
    states = {"s0": {"left": {"to": "s1", "reward": 1}}, **load("hidden-fork").to_dict()["states"]}
    return Problem(states, aggregation=[["s0", "s1", "s2"]])


@pytest.mark.parametrize(
    ("problem", "options", "scale", "best"),
    [
        (behind_a_state(), {"critic": "q"}, 42 / 95, 2 / 3),
        (fork_with("-1/2", discount="1/2"), {}, 3 / 16, 1 / 3),
        (fork_with("-1/2"), {"critic": "q", "td": 0}, 1 / 4, 1 / 3),
    ],
    ids=["centred-features", "matched-weighting", "unbiased"],
)
def test_theorem_2_needs_each_hypothesis(problem, options, scale, best):
    found = gibbs(problem, tau=scale / log(2), **options)
    assert found.optimum.policy["s1"]["left"] == approx(best, abs=1e-6)
    assert any(left(point) == approx(best, abs=1e-12) for point in found.fixed_points)
