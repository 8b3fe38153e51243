"""Closed forms of the problem's own policy, with their domains and the greedy regions."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from greedify.analyses.conventions import about
from greedify.analyses.greedy import (
    GreedyTable,
    greedy_choices,
    greedy_conditions,
    greedy_regions,
    greedy_to_dict,
)
from greedify.analyses.parts import Skipped, attempt
from greedify.analyses.result import DONE, UNDECIDED, ProblemSource, Result, problem_at
from greedify.analyses.values import (
    Show,
    as_column,
    as_source,
    as_sources,
    as_sympy,
    exact_or_none,
    exact_vector,
)
from greedify.report.blocks import Block
from greedify_core.deadline import Deadline
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic import budget, effort
from greedify_symbolic.closed_forms import MAX_CASES, Exceptional, Forms, exceptions, forms, generic_piece
from greedify_symbolic.fit import Fit
from greedify_symbolic.greedy_regions import Conditions
from greedify_symbolic.printing import Exact
from greedify_symbolic.study import Study
from greedify_symbolic.where import Where

if TYPE_CHECKING:
    from greedify.plots.style import Picture, PictureFile

QUANTITIES = {"values": "values", "weighting": "weighting", "expected_return": "return", "theta": "theta"}
"""The closed forms by their Python names, with their names in JSON."""

_SIMPLIFYING_SECONDS = 2.0
_SECONDS_PER_CASE = 0.1


class ClosedForms:
    """v, μ, J and θ* as SymPy objects, each made when it is first asked for. What does not exist is None."""

    problem: Problem
    _show: Show

    @property
    def _fit(self) -> Fit:
        return self._forms.fit

    _forms: Forms

    @cached_property
    def exact_values(self) -> dict[str, Exact | None]:
        return {s: exact_or_none(x, self._show) for s, x in zip(self.problem.states, self._forms.values)}

    @cached_property
    def exact_weighting(self) -> dict[str, Exact]:
        return dict(zip(self.problem.states, map(self._show, self._forms.weighting)))

    @cached_property
    def exact_return(self) -> Exact | None:
        return exact_or_none(self._forms.expected_return, self._show)

    @cached_property
    def exact_theta(self) -> tuple[Exact, ...] | None:
        return exact_vector(self._fit.theta, self._show)

    @property
    def values(self) -> dict[str, Any]:
        """v, by state."""
        return {state: as_sympy(value) for state, value in self.exact_values.items()}

    @property
    def weighting(self) -> dict[str, Any]:
        """μ, by state."""
        return {state: as_sympy(share) for state, share in self.exact_weighting.items()}

    @property
    def expected_return(self) -> Any:
        """J."""
        return as_sympy(self.exact_return)

    @property
    def theta(self) -> Any:
        """θ*, as a column matrix."""
        return as_column(self.exact_theta)

    @property
    def unique(self) -> bool:
        """If not, `theta` is the fit of least norm."""
        return self._fit.unique

    @property
    def outcome(self) -> str:
        """fit, improper or no-fit."""
        return self._fit.outcome

    def _forms_to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.outcome,
            "values": {state: as_source(value) for state, value in self.exact_values.items()},
            "weighting": {state: as_source(share) for state, share in self.exact_weighting.items()},
            "return": as_source(self.exact_return),
            "theta": as_sources(self.exact_theta),
            "unique": self.unique,
        }


class ExceptionalCase(ClosedForms):
    """Parameter values at which some general formula is wrong, solved on their own."""

    def __init__(self, problem: Problem, case: Exceptional, greedy: GreedyTable | None) -> None:
        self.problem, self._forms, self._show = problem, case.forms, case.piece.exact
        self.where = case.piece.where()
        self.differing, self.greedy = case.differing, greedy

    @property
    def condition(self) -> Any:
        return self.where.to_sympy()

    def to_dict(self) -> dict[str, Any]:
        differing = [QUANTITIES.get(name, name) for name in self.differing]
        greedy = {} if self.greedy is None else {"greedy": greedy_to_dict(self.greedy)}
        return {"condition": self.where.source, "differing": differing, **self._forms_to_dict(), **greedy}

    def __repr__(self) -> str:
        return f"<{self.where}: θ* = {self.exact_theta or self.outcome}>"


@dataclass(frozen=True)
class _Domains:
    by_quantity: Mapping[str, Where]
    cases: tuple[ExceptionalCase, ...] | Skipped


class Derivation(ClosedForms, Result):
    """The closed forms over `problem.parameters`. Without a time limit, each part is derived on first use."""

    def __init__(self, study: Study, method: Method, deadline: Deadline, most_cases: int = MAX_CASES) -> None:
        self.problem, self.method = study.problem, method
        self._study, self._deadline, self._most_cases = study, deadline, most_cases
        self.names = study.space.ring.names
        """The parameters that the closed forms may hold."""

    def _show(self, scalar: Any) -> Exact:
        return Exact(scalar, self.names)

    @cached_property
    def _fit(self) -> Fit:
        if self._deadline.seconds is not None:
            return self._forms.fit
        return self._study.space.generic(lambda: self._study.fit(self.method))

    @cached_property
    def _forms(self) -> Forms:  # type: ignore[override]
        return self._deadline.run(lambda: self._study.space.generic(lambda: forms(self._study, self.method)))

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self._study, self.method.critic)

    def _conditions_at(self, fit: Fit) -> GreedyTable | None:
        return None if fit.theta is None else greedy_conditions(self.problem, self._conditions.of(fit))

    @cached_property
    def _greedy(self) -> GreedyTable | Skipped | None:
        def work() -> GreedyTable | None:
            if len(self.names) > 1:
                fit = self._fit
                with effort.limited(_SIMPLIFYING_SECONDS):
                    return self._conditions_at(fit)
            return (greedy_regions if self.names else greedy_choices)(self._study, self.method)

        return attempt("greedy regions", work, self._deadline, share=0.5)

    @cached_property
    def _domains(self) -> _Domains:
        def cases() -> tuple[ExceptionalCase, ...]:
            with effort.limited(_SECONDS_PER_CASE * self._most_cases):
                return tuple(map(self._case, exceptions(self._study, self.method, self._most_cases)))

        def interior() -> Where:
            return generic_piece(self._study, self.method).where_in_full()

        found = attempt("exceptional cases", cases, self._deadline)
        if isinstance(found, Skipped):
            known = len(self.names) > 1 and not found.timed_out
            return _Domains(dict.fromkeys(QUANTITIES, interior()) if known else {}, found)
        wrong = {name: [case.where for case in found if name in case.differing] for name in QUANTITIES}
        return _Domains({name: Where.none_of(conditions) for name, conditions in wrong.items()}, found)

    def _case(self, case: Exceptional) -> ExceptionalCase:
        has_own_greedy = len(self.names) > 1 and "theta" in case.differing
        return ExceptionalCase(
            self.problem, case, self._conditions_at(case.forms.fit) if has_own_greedy else None
        )

    @property
    def greedy(self) -> GreedyTable | None:
        """By state: intervals with one parameter, each action's condition with more, or else the choice."""
        return None if isinstance(self._greedy, Skipped) else self._greedy

    @property
    def exact_domain(self) -> Mapping[str, Where]:
        return self._domains.by_quantity

    @property
    def domain(self) -> dict[str, Any]:
        """Where in the parameters' ranges each of values, weighting, expected_return and theta holds."""
        return {name: where.to_sympy() for name, where in self.exact_domain.items()}

    @property
    def exceptional(self) -> tuple[ExceptionalCase, ...] | None:
        """None if they were skipped. `domain` is then safe, but may be smaller than it need be."""
        return None if isinstance(self._domains.cases, Skipped) else self._domains.cases

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        """Asking for this derives every part."""
        parts = (self._forms, self._greedy, self._domains.cases)
        return tuple(part for part in parts if isinstance(part, Skipped))

    @property
    def exit_code(self) -> int:
        unfinished = isinstance(self._greedy, Skipped) or any(part.timed_out for part in self.skipped)
        return UNDECIDED if unfinished else DONE

    def plot(self, file: PictureFile = None, *, state: Any = None) -> Picture:
        """θ* with the greedy regions of every state, or of one. Over two parameters, just the regions."""
        from greedify.plots.derivation import draw

        return draw(self, file, state)

    def report(self) -> list[Block]:
        from greedify.report.derivation import derivation_report

        return derivation_report(self)

    def parts_to_dict(self) -> dict[str, Any]:
        return self._forms_to_dict() | {
            "domain": {QUANTITIES[name]: where.source for name, where in self.exact_domain.items()},
            "exceptional": None
            if self.exceptional is None
            else [case.to_dict() for case in self.exceptional],
            "greedy": greedy_to_dict(self.greedy),
        }

    def to_dict(self) -> dict[str, Any]:
        skipped = [part.to_dict() for part in self.skipped]
        return about(self.problem, self.method) | self.parts_to_dict() | {"skipped": skipped}


def derive(
    problem: ProblemSource,
    *,
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    critic: str = "v",
    epsilon: Any = None,
    timeout: float | None = None,
) -> Derivation:
    """v, μ, J and θ* of the problem's policy in closed form, and where each action is greedy.

    >>> derive("oscillating").theta.T
    Matrix([[2*rho, 3*rho, rho + 1]])

    A closed form that is too large, or not found within `timeout` seconds, raises `LimitError`.
    """
    method, deadline = Method().changed(td=td, critic=critic, epsilon=epsilon), Deadline(timeout)
    fixed = problem_at(problem, at)
    derivation = Derivation(Study(fixed, fixed.used_parameters), method, deadline)
    # Errors and time limits apply now, not at some later use.
    with default_policy_budget(fixed, 3 * budget.BRIEF):
        _ = derivation.outcome if timeout is None else derivation.skipped
    return derivation


def default_policy_budget(problem: Problem, seconds: float) -> AbstractContextManager[None]:
    """A user who gave no policy should soon hear that its closed forms are too large."""
    return budget.limited(seconds) if len(problem.ranges) > len(problem.declared_ranges) else nullcontext()
