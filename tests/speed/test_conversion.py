"""The quick route to SymPy gives the very objects that SymPy's own arithmetic does."""

from math import prod

import pytest
import sympy
from flint import fmpq, fmpz_poly
from hypothesis import given
from hypothesis import strategies as st

from greedify.report.exact import FULL, approximate
from greedify_symbolic.algebraic import real_roots
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import ZERO, Ring

COEFFICIENTS = st.tuples(st.sampled_from([-1, 1, 1, 2, -7, 10**30]), st.sampled_from([1, 1, 2, 3]))


@given(st.data())
def test_polynomials_are_in_canonical_form(data):
    names = tuple(data.draw(st.permutations(["rho", "p10", "p2", "E"])))[: data.draw(st.integers(1, 4))]
    exponents = st.tuples(*[st.sampled_from([0, 1, 2, 11])] * len(names))
    terms = data.draw(st.dictionaries(exponents, COEFFICIENTS, max_size=12))

    def built(generators, number, zero):
        monomials = (prod(map(pow, generators, powers), start=number(*c)) for powers, c in terms.items())
        return sum(monomials, zero)

    expected = built([*map(sympy.Symbol, names)], sympy.Rational, sympy.S.Zero)
    found = Exact(built(Ring(names).generators, fmpq, ZERO), names).to_sympy()
    assert found == expected
    assert hash(found) == hash(expected)
    assert found - expected == 0


@given(st.lists(st.integers(-9, 9), min_size=3, max_size=6, unique=True), st.integers(1, 12))
def test_roots_get_their_index_among_all_real_roots(near, scale):
    """A small nudge to a product of linear factors keeps its roots real and in order, but not rational."""
    x = sympy.Symbol("x")
    polynomial = sympy.Poly(1000 * prod(scale * x - k for k in near) + 1, x)
    roots = real_roots(fmpz_poly([*map(int, polynomial.all_coeffs()[::-1])]))
    assert len(roots) == len(near)
    assert [Exact(root).to_sympy() for root in roots] == polynomial.real_roots()


@given(st.integers(2, 10**6), st.integers(2, 9), st.integers(-20, 20))
def test_a_root_is_rounded_to_a_float(number, degree, exponent):
    scaled = fmpq(number) * fmpq(10) ** exponent
    (root,) = real_roots(fmpz_poly([-scaled.p, *[0] * (degree - 1), scaled.q]), ZERO)
    assert float(root) == pytest.approx(float(scaled) ** (1 / degree), rel=1e-14, abs=0)


def test_a_fraction_is_shown_exactly_whatever_its_polynomial():
    long = fmpz_poly([-1, *[0] * 119, 2]) * fmpz_poly([-22, 37])
    fraction, root = (FULL.value(Exact(x)) for x in real_roots(long, ZERO, fmpq(1)))
    assert (fraction.text, root.text) == ("22/37", f"~{0.5 ** (1 / 120):.6g}")


def test_a_very_long_fraction_is_abbreviated_correctly():
    assert approximate(Exact(fmpq(-(10**5000) - 1, 3 * 10**900))).text == "~-3.33333e+4099"
