"""The pieces that every construction draws. Each shrinks toward the plainest choice."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from hypothesis import strategies as st

from greedify_core.conversion import to_whole
from greedify_core.errors import InputError, quoted, suggestion

States: TypeAlias = dict[str, dict[str, dict[str, Any]]]
"""The `states` key of a problem file."""

REWARDS = st.integers(-4, 4)
ENTRIES = st.sampled_from([1, 0, 2, -1])
NON_ZERO = st.sampled_from([1, 2, -1, -2])
DISCOUNTS = st.sampled_from([Fraction(1), Fraction(1, 2), Fraction(9, 10)])
_ODDS = st.integers(1, 3)


def state_name(number: int) -> str:
    return chr(ord("A") + number) if number < 26 else f"S{number}"


def action_name(number: int) -> str:
    return chr(ord("a") + number) if number < 26 else f"a{number}"


def distribution(draw: st.DrawFn, outcomes: Sequence[str]) -> dict[str, Fraction]:
    """Each outcome gets a positive probability."""
    distinct = dict.fromkeys(outcomes)
    odds = {outcome: draw(_ODDS) if len(distinct) > 1 else 1 for outcome in distinct}
    return {outcome: Fraction(share, sum(odds.values())) for outcome, share in odds.items()}


def grouped(labels: dict[str, int]) -> list[list[str]]:
    return [[state for state in labels if labels[state] == label] for label in dict.fromkeys(labels.values())]


def triangular_row(draw: st.DrawFn, position: int, width: int) -> list[int]:
    """Rows drawn for different positions are linearly independent."""
    return [*(draw(st.integers(-1, 2)) for _ in range(position)), draw(NON_ZERO)] + [0] * (
        width - position - 1
    )


def one_of(draw: st.DrawFn, given: Any, options: Sequence[Any], name: str) -> Any:
    """The option that the caller gave, checked, or any of them for None."""
    if given is None:
        return draw(st.sampled_from(options))
    if given not in options:
        raise InputError(f"unknown {name} {quoted(given)}; {suggestion(str(given), map(str, options))}")
    return given


def require_at_least(least: int, **bounds: int) -> None:
    for name, value in bounds.items():
        to_whole(value, name, least)
