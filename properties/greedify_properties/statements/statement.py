"""A statement to property-test: for every case that meets the hypotheses, the conclusion holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any, TypeAlias

from hypothesis.strategies import SearchStrategy

from greedify_core.errors import InputError, quoted

Predicate: TypeAlias = Callable[[Any], Any]
Cases: TypeAlias = "SearchStrategy[Any] | Callable[[frozenset[str]], SearchStrategy[Any]]"


@dataclass(frozen=True, eq=False, repr=False)
class Statement:
    """Make one with the `statement` decorator, which explains the fields."""

    name: str
    cases: Cases
    conclusion: Predicate
    hypotheses: Mapping[str, Predicate] = field(default_factory=dict)
    non_trivial: Predicate | None = None
    kinds: Callable[[Any], Iterable[str] | str] | None = None
    confirm: Predicate | None = None
    min_share: float = 0.1
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Statement {self.name!r}>"


def statement(
    cases: Cases,
    *,
    name: str | None = None,
    hypotheses: Mapping[str, Predicate] | None = None,
    non_trivial: Predicate | None = None,
    kinds: Callable[[Any], Iterable[str] | str] | None = None,
    confirm: Predicate | None = None,
    min_share: float = 0.1,
    notes: Iterable[str] = (),
) -> Callable[[Predicate], Statement]:
    """Turn a function of one case into a statement. It fails by returning False or by a failed `assert`.

    `cases` is a Hypothesis strategy, or a function from the set of dropped hypotheses to one. The other
    functions take a case. A case is non-vacuous if it meets the `hypotheses` and is `non_trivial`, and a
    run passes only if at least `min_share` of its cases are. `kinds` labels them for the report.
    `confirm` repeats a failure in exact arithmetic: it returns False if the failure was not real, and
    else True or a mapping of evidence.
    """
    if not _gives_cases(cases):
        raise InputError(
            "cases is a strategy, such as strategies.problems(), or a function of the dropped hypotheses"
        )
    if not 0 <= min_share <= 1:
        raise InputError(f"min_share must be between 0 and 1, not {quoted(min_share)}")
    if not isinstance(hypotheses or {}, Mapping) or not all(map(callable, (hypotheses or {}).values())):
        raise InputError("hypotheses maps each name to a function of the case")

    def decorate(conclusion: Predicate) -> Statement:
        title = name or conclusion.__name__
        return Statement(
            title,
            cases,
            conclusion,
            dict(hypotheses or {}),
            non_trivial,
            kinds,
            confirm,
            min_share,
            tuple(notes),
        )

    return decorate


def _gives_cases(cases: Any) -> bool:
    try:
        signature(cases).bind(frozenset())
    except (TypeError, ValueError):
        return isinstance(cases, SearchStrategy)
    return True


def summary(function: Predicate) -> str:
    """The first paragraph of a function's docstring, on one line."""
    return " ".join((function.__doc__ or "").split("\n\n")[0].split())


def require(holds: Any, failure: str) -> None:
    """An `assert` that `python -O` cannot remove."""
    if not holds:
        raise AssertionError(failure)
