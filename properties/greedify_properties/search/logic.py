"""Boolean combinations of linear conditions on numbered variables."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from greedify_core.errors import LimitError
from greedify_symbolic.algebraic import sign
from greedify_symbolic.spaces.base import SIGNS

CONSTANT = -1
"""The variable that is always 1."""
MAX_ELIMINATION = 2_000

Form: TypeAlias = Mapping[int, int]
Point: TypeAlias = Mapping[int, Fraction]
"""An absent variable is 0."""


class Atom(NamedTuple):
    """Σ coefficient · variable is >, >=, == or != 0."""

    terms: tuple[tuple[int, int], ...]
    relation: str


@dataclass(frozen=True, eq=False)
class Junction:
    every: bool
    """Whether all the parts must hold, or only one."""
    parts: tuple[Formula, ...]


Formula: TypeAlias = bool | Atom | Junction
Case: TypeAlias = tuple[Atom, ...]
"""A polyhedron: all its atoms hold."""


def atom(form: Form, relation: str) -> Atom | bool:
    terms = sorted((variable, x) for variable, x in form.items() if x)
    if not terms or terms[-1][0] == CONSTANT:
        return sign(form.get(CONSTANT, 0)) in SIGNS[relation]
    shared = math.gcd(*(x for _, x in terms))
    if relation in ("==", "!="):
        shared *= sign(next(x for variable, x in terms if variable != CONSTANT))
    return Atom(tuple((variable, x // shared) for variable, x in terms), relation)


def combined(*multiples: tuple[int, Iterable[tuple[int, int]]]) -> dict[int, int]:
    total: dict[int, int] = {}
    for factor, terms in multiples:
        for variable, x in terms:
            total[variable] = total.get(variable, 0) + factor * x
    return total


def all_of(parts: Iterable[Formula]) -> Formula:
    return _junction(True, parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    return _junction(False, parts)


def _junction(every: bool, parts: Iterable[Formula]) -> Formula:
    kept: dict[Formula, None] = {}
    for part in parts:
        if part is (not every):
            return part
        if part is not every:
            kept[part] = None
    return Junction(every, tuple(kept)) if len(kept) > 1 else next(iter(kept), every)


def negation(formula: Formula) -> Formula:
    if isinstance(formula, bool):
        return not formula
    if isinstance(formula, Junction):
        return Junction(not formula.every, tuple(map(negation, formula.parts)))
    opposite = {">": ">=", ">=": ">", "==": "!=", "!=": "=="}[formula.relation]
    return atom(combined((-1, formula.terms)), opposite)


def reasons(formula: Formula, point: Point) -> list[Atom]:
    """Atoms that hold at the point and together imply the formula, which must hold there."""

    @cache
    def holds(part: Formula) -> bool:
        if isinstance(part, Junction):
            return (all if part.every else any)(map(holds, part.parts))
        if isinstance(part, bool):
            return part
        value = sum(x * (1 if variable == CONSTANT else point.get(variable, 0)) for variable, x in part.terms)
        return sign(value) in SIGNS[part.relation]

    needed, seen = [formula], {formula}
    for part in needed:
        if isinstance(part, Junction):
            fresh = [
                x for x in (part.parts if part.every else [next(filter(holds, part.parts))]) if x not in seen
            ]
            needed += fresh
            seen.update(fresh)
    return [part for part in needed if isinstance(part, Atom)]


def eliminated(atoms: Iterable[Formula], variables: Iterable[int]) -> list[Formula]:
    """The conditions under which some values of the variables meet all the atoms (Fourier and Motzkin).

    The variables may occur only in inequalities. By Chernikov's rule, a sum of more than k + 1 of the given
    atoms is redundant after k eliminations.
    """
    rows = [(part, 1 << number) for number, part in enumerate(atoms)]
    for done, variable in enumerate(variables, 1):
        sloped = [
            (dict(x.terms).get(variable, 0) if isinstance(x, Atom) else 0, x, sources) for x, sources in rows
        ]
        ups, downs = ([row for row in sloped if row[0] * side > 0] for side in (1, -1))
        found = {(x, sources): None for slope, x, sources in sloped if not slope}
        for up, above, these in ups:
            for down, below, those in downs:
                if (these | those).bit_count() <= done + 1:
                    assert isinstance(above, Atom) and isinstance(below, Atom)
                    relation = ">" if ">" in (above.relation, below.relation) else ">="
                    found[
                        atom(combined((-down, above.terms), (up, below.terms)), relation), these | those
                    ] = None
            if len(found) > MAX_ELIMINATION:
                raise LimitError(
                    f"a greedy cell exists under more than {MAX_ELIMINATION:,} conditions; use fewer weights"
                )
        rows = [*found]
    return [*dict.fromkeys(part for part, _ in rows if part is not True)]
