"""Every method is checked against the defining equations, and against Leibniz's determinant."""

from itertools import combinations, permutations
from math import prod

import pytest
from flint import fmpq, fmpq_mpoly, fmpz_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from greedify_symbolic.linear import blocks, determinant, modular, solve
from greedify_symbolic.linear.sparse import eliminate
from greedify_symbolic.scalars import ONE, ZERO, Quotient, Ring, divide, factors, parts, plain

NUMBERS = st.builds(fmpq, st.integers(-3, 3), st.sampled_from([1, 1, 1, 2, 3]))
METHODS = {
    "chosen": eliminate,
    "sparse": lambda rows, right, allowance: eliminate(rows, right, float("inf")),
    "dense": lambda rows, right, allowance: None,
}


def polynomials(generators):
    # These factors vanish at the first points that the dense methods try.
    linear = [x - root for x in generators for root in (0, 1, -1)]
    monomials = st.lists(st.sampled_from(linear), max_size=2) if linear else st.just([])
    summands = st.builds(lambda c, m: prod(m, start=c), NUMBERS, monomials)
    return st.lists(summands, min_size=1, max_size=2).map(lambda found: plain(sum(found, ZERO)))


@st.composite
def systems(draw):
    generators = Ring(tuple("xyz"[: draw(st.integers(0, 3))])).generators
    size, width = draw(st.integers(1, 5)), draw(st.integers(1, 2))
    sides = polynomials(generators)
    if generators and draw(st.integers(0, 3)) == 0:
        sides = st.builds(divide, sides, st.sampled_from([ONE, generators[0] + 2, generators[-1] - 3]))
    entries = draw(st.sampled_from([sides, sides, sides, NUMBERS]))
    columns, matched = st.sets(st.integers(0, size - 1), max_size=3), draw(st.permutations(range(size)))
    rows = [{j: draw(entries) for j in draw(columns)} | {k: draw(entries.filter(bool))} for k in matched]
    if size > 2 and draw(st.integers(0, 7)) == 7:
        rows[0] = {j: rows[1].get(j, ZERO) + rows[2].get(j, ZERO) for j in range(size)}
    return rows, [[draw(sides) for _ in range(width)] for _ in rows]


def leibniz(rows):
    total = ZERO
    for order in permutations(range(len(rows))):
        if all(j in row for row, j in zip(rows, order)):
            sign = fmpq((-1) ** sum(a > b for a, b in combinations(order, 2)))
            total = total + prod((row[j] for row, j in zip(rows, order)), start=sign)
    return total


def zero_set(*polynomials):
    return {str(f / f.leading_coefficient()) for p in polynomials for f, _ in factors(plain(p))[1]}


def check(rows, right):
    """Whether the matrix is regular."""
    expected = leibniz(rows)
    if not expected:
        assert not determinant(rows)
        with pytest.raises(ZeroDivisionError):
            solve(rows, right)
        return False
    solution = solve(rows, right)
    assert solution.bottom
    assert not any(isinstance(top, Quotient) for row in solution.tops for top in row)
    for row, side in zip(rows, right):
        for c, entry in enumerate(side):
            assert not sum((x * solution.tops[j][c] for j, x in row.items()), -entry * solution.bottom)
    entries = [*(x for row in rows for x in row.values()), *(x for side in right for x in side)]
    poles, singular = zero_set(*(parts(x)[1] for x in entries)), zero_set(parts(expected)[0])
    assert zero_set(solution.bottom) <= singular | poles
    assert determinant(rows)
    assert zero_set(determinant(rows)) - poles == singular - poles
    return True


@pytest.mark.parametrize("method", METHODS)
def test_each_method_solves_the_equations(method, monkeypatch):
    monkeypatch.setattr(blocks, "eliminate", METHODS[method])
    monkeypatch.setattr(blocks, "_DENSE_NUMBERS", 0)
    # Many primes this small divide a determinant, and a bound that is too low shows at once.
    monkeypatch.setattr(modular, "PRIME_BITS", 9)
    regular = []

    @settings(max_examples=max(200, settings().max_examples))
    @given(systems())
    def run(system):
        regular.append(check(*system))

    run()
    assert regular.count(True) > 100 and regular.count(False) > 3


def test_unlucky_primes_are_passed_over():
    unlucky = prod(modular._primes_past(2**200, 1))
    rows = [{0: fmpz_poly([unlucky, 1]), 1: fmpz_poly([0, 1])}, {0: fmpz_poly([1]), 1: fmpz_poly([1, 1])}]
    tops, bottom = modular.solve_modular(rows, [[fmpz_poly([1])], [fmpz_poly()]])
    assert bottom == fmpz_poly([unlucky, unlucky, 1])
    assert tops == [[fmpz_poly([1, 1])], [fmpz_poly([-1])]]


@pytest.mark.parametrize("count", [0, 1, 2])
@given(random=st.randoms(use_true_random=True))
@settings(max_examples=8)
def test_larger_sparse_systems_agree_between_methods(count, random):
    generators, size = Ring(tuple("xy"[:count])).generators or (ONE,), 18

    def entry():
        return plain(fmpq(random.randint(1, 9), 100) * random.choice([ONE, *generators]))

    rows = [{j: entry() for j in random.sample(range(size), 2)} | {i: 1 + entry()} for i in range(size)]
    right = [[entry()] for _ in rows]
    for method in METHODS.values():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(blocks, "eliminate", method)
            patch.setattr(blocks, "_DENSE_NUMBERS", 0)
            solution = solve(rows, right)
        for row, (side,) in zip(rows, right):
            assert not sum((x * solution.tops[j][0] for j, x in row.items()), -side * solution.bottom)


def test_equal_loops_side_by_side_share_one_factor():
    x, y = Ring(("x", "y")).generators
    solution = solve([{i: 1 - x * y} for i in range(30)], [[ONE]] * 30)
    assert isinstance(solution.bottom, fmpq_mpoly) and solution.bottom.total_degree() == 2
