"""Isolating the greedy thresholds in [0, 1], beside `sympy.Poly.intervals` at its best setting.

The polynomials are the numerators of the advantages at θ*, in random problems with loops.
"""

from itertools import count, islice

import families
import measure
import sympy
from flint import fmpq

from greedify_core.method import Method
from greedify_symbolic.algebraic import real_roots
from greedify_symbolic.scalars import ONE, ZERO, parts
from greedify_symbolic.study import Study

DEGREES = {7: (15, 25), 12: (40, 60), 24: (90, 120), 48: (170, 200)}
"""By the number of states, the degrees that are kept."""
POLYNOMIALS = 8
TARGET = 20


def advantages(size):
    least, most = DEGREES[size]
    for seed in count(measure.SEED):
        problem = families.make("loops", size, 1, seed)
        study = Study(problem, problem.used_parameters)
        greedy = study.space.generic(lambda study=study: study.greedy(Method()))
        for state in range(size if greedy else 0):
            top, _ = parts(greedy.advantage(state, 0, 1))
            if hasattr(top, "degree") and least <= top.degree() <= most:
                yield top.numer()


def compare(name, polynomials):
    x = sympy.Symbol("x")
    theirs = [sympy.Poly([*map(int, reversed(p.coeffs()))], x) for p in polynomials]
    seconds, roots = measure.best_time(lambda: [real_roots(p, ZERO, ONE) for p in polynomials], 9)
    best, intervals = min(
        measure.best_time(
            lambda fast=fast: [p.intervals(inf=0, sup=1, fast=fast) for p in theirs], enough=0.5
        )
        for fast in (False, True)
    )
    for found, expected in zip(roots, intervals):
        inside = (
            fmpq(lo.p, lo.q) <= root <= fmpq(hi.p, hi.q) for root, ((lo, hi), _) in zip(found, expected)
        )
        measure.require(len(found) == len(expected) and all(inside), "the roots differ")
    ours, peer = (measure.Measured(1000 * time / len(polynomials), 0) for time in (seconds, best))
    degrees = sorted(p.degree() for p in polynomials)
    cells = sum(map(len, roots)), ours, peer, f"{TARGET}×", measure.ratio(peer, ours, TARGET)
    measure.row(f"{degrees[0]} to {degrees[-1]}", name, *cells)


def main():
    measure.table("Degree", f"{POLYNOMIALS} polynomials", "Roots", "ms each", "SymPy, ms", "Target", "Ratio")
    for size in DEGREES:
        compare("as they come", [*islice(advantages(size), POLYNOMIALS)])
        flipping = (p for p in advantages(size) if p(0) * p(1) < 0)
        compare("that change sign", [*islice(flipping, POLYNOMIALS)])


if __name__ == "__main__":
    main()
