"""Root isolation against polynomials that are built from their roots."""

from math import prod

from flint import fmpq, fmpq_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from greedify_symbolic.algebraic import between, minimal, real_roots

X = fmpq_poly([0, 1])
# Many of these are the very points at which an interval is halved.
NUMBERS = st.builds(fmpq, st.integers(-20, 20), st.sampled_from([1, 3, 8, 16]))
NEAR_MISSES = st.builds(lambda at, gap: (X - at) ** 2 + fmpq(1, 10**gap), NUMBERS, st.integers(0, 6))


@settings(max_examples=300)
@given(
    st.lists(NUMBERS, max_size=9),
    st.lists(NEAR_MISSES, max_size=3),
    st.sampled_from([(0, 1), (-2, None), (None, None)]),
)
def test_every_root_is_found_once(roots, misses, ends):
    polynomial = prod([*(X - root for root in roots), *misses], start=X**0)
    lo, hi = (None if end is None else fmpq(end) for end in ends)
    expected = sorted({root for root in roots if (lo is None or lo <= root) and (hi is None or root <= hi)})
    assert [*map(minimal, real_roots(polynomial, lo, hi))] == expected


def test_separating_close_roots_keeps_their_bounds_short():
    centre, gap = fmpq(22, 7 * 10**40), fmpq(1, 10**120)
    low, high = real_roots((X - centre) ** 2 - 2 * gap**2)
    assert abs(between(low, high) - centre) < 2 * gap
    # 120 digits take 400 bits.
    assert max(end.height_bits() for root in (low, high) for end in (root.lo, root.hi)) < 1000
