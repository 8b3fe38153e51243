"""The last resort: z3's decision procedure for polynomials."""

from __future__ import annotations

import os
from typing import Any

import z3
from flint import fmpq, fmpq_poly, fmpz

from greedify_core.deadline import Deadline
from greedify_core.errors import LimitError
from greedify_symbolic.algebraic import Real, real_roots
from greedify_symbolic.feasibility.boxes import Box
from greedify_symbolic.feasibility.node import Facts
from greedify_symbolic.feasibility.points import Point
from greedify_symbolic.feasibility.search import Outcome
from greedify_symbolic.feasibility.steps import Solver

_GRACE_SECONDS = 2


def ask_z3(box: Box, facts: Facts, seconds: float) -> Outcome:
    """In a process of its own where possible: when its time runs out, z3 may carry on, or even crash."""
    if not hasattr(os, "fork"):
        return _answer(box, facts, seconds)

    def work() -> Outcome:
        # If this process is orphaned, whoever reads the command's output should not wait for it.
        os.closerange(1, 3)
        return _answer(box, facts, seconds)

    try:
        return Deadline(seconds + _GRACE_SECONDS).run(work)
    except LimitError:
        return None


def _answer(box: Box, facts: Facts, seconds: float) -> Outcome:
    context = z3.Context()
    names = [z3.Real(f"x{index}", context) for index in range(len(box))]
    solver = z3.Tactic("qfnra-nlsat", context).solver()
    solver.set(timeout=int(seconds * 1000))

    def exact(value: fmpq) -> Any:
        return z3.RealVal(str(value), context)

    for x, side in zip(names, box):
        if side.lo is not None:
            solver.add(x >= exact(side.lo) if side.lo_closed else x > exact(side.lo))
        if side.hi is not None:
            solver.add(x <= exact(side.hi) if side.hi_closed else x < exact(side.hi))
    for fact, signs in facts.items():
        terms = [
            z3.Product(exact(value), *(x for x, power in zip(names, exponents) for _ in range(power)))
            for exponents, value in fact.polynomial.terms()
        ]
        total = z3.Sum(exact(fmpq(0)), *terms)
        barred = {-1: total >= 0, 0: total != 0, 1: total <= 0}
        solver.add(*(condition for sign, condition in barred.items() if sign not in signs))
    answer = solver.check()
    if answer != z3.sat:
        return [Solver()] if answer == z3.unsat else None
    return Point.of([_real(solver.model().eval(x, model_completion=True)) for x in names])


def _real(value: Any) -> Real:
    if z3.is_rational_value(value):
        return fmpq(fmpz(value.numerator().as_string()), fmpz(value.denominator().as_string()))
    # z3 counts a polynomial's real roots from 1.
    return real_roots(fmpq_poly([_real(c) for c in value.poly()]))[value.index() - 1]
