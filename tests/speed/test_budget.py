"""Closed forms that are too large are refused before the work, and the budget changes no answer."""

import pytest
from flint import fmpq_poly

import greedify
from greedify_symbolic import budget
from greedify_symbolic.linear import solve
from greedify_symbolic.scalars import ONE, ZERO, Ring, divide, times


def ladder(rungs):
    """Each of two states a rung may cross to the other side, so v has about 2^rungs terms."""

    def state(rung, side):
        return f"{'lr'[side]}{rung}" if rung < rungs else "end"

    return greedify.Problem(
        {
            state(rung, side): {
                "stay": {"to": state(rung + 1, side), "reward": side + rung},
                "cross": {"to": state(rung + 1, 1 - side)},
            }
            for rung in range(rungs)
            for side in (0, 1)
        }
    )


def test_products_without_loops_are_charged():
    with budget.limited(0.2):
        assert greedify.derive(ladder(4)).outcome == "fit"
        with pytest.raises(greedify.LimitError, match="--at"):
            greedify.derive(ladder(40))


def test_a_long_chain_in_one_parameter_is_charged():
    step = fmpq_poly([-3, -7])

    def chain(size):
        return solve(
            [{i: ONE} | ({i - 1: step} if i else {}) for i in range(size)], [[ONE]] + [[ZERO]] * (size - 1)
        )

    with budget.limited(0.2):
        assert chain(150).tops[-1] == [(-step) ** 149]
        with pytest.raises(budget.TooLargeError):
            chain(10_000)


def test_a_product_past_memory_is_refused_with_no_budget_in_force():
    generators = Ring(tuple(f"x{k}" for k in range(40))).generators
    left, right = sum(generators[:20]) ** 5, sum(generators[20:]) ** 5
    with pytest.raises(budget.TooLargeError):
        times(left, right)
    with pytest.raises(budget.TooLargeError):
        divide(ONE, left) + divide(ONE, right)


def test_a_limit_is_shared_by_the_work_inside_and_ends_with_it():
    with budget.limited(1):
        with budget.task():
            budget.spend(0.75)
        with pytest.raises(budget.TooLargeError):
            budget.spend(0.5)
    budget.spend(budget.USUAL)


def test_a_trace_stops_once_its_weights_are_too_long():
    """θ ← 1 + γθ gains 20,000 digits a step."""
    problem = greedify.Problem({"s": {"stay": {"to": "s", "reward": 1}}}, discount="1e-20000")
    short = greedify.trace(problem, algorithm="avi", theta=[0])
    assert (short.outcome, len(short.steps)) == ("undecided", 3)
    assert len(greedify.trace(problem, algorithm="avi", theta=[0], steps=4).steps) == 5
