"""The closed forms of a Gibbs actor, as text and as SymPy objects."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from greedify.analyses.values import as_column, as_source, as_sources, as_sympy
from greedify_symbolic.gibbs.charts import Chances, fresh
from greedify_symbolic.gibbs.conditions import Conditions, Derivation, Gradients
from greedify_symbolic.printing import Exact, readable_name
from greedify_symbolic.scalars import ZERO, Scalar


@dataclass(frozen=True)
class Equation:
    """τ·log(odds) = gap."""

    tau: str
    odds: Exact
    gap: Exact

    @property
    def source(self) -> str:
        return f"Eq({readable_name(self.tau)}*log({self.odds.source}), {self.gap.source})"

    def to_sympy(self) -> Any:
        import sympy

        return sympy.Eq(
            sympy.Symbol(self.tau) * sympy.log(self.odds.to_sympy()), self.gap.to_sympy(), evaluate=False
        )


@dataclass(frozen=True)
class Forms:
    """A part that was skipped, or does not exist, is None."""

    derivation: Derivation
    conditions: Conditions | None
    gradients: Gradients | None

    def _exact(self, scalars: Iterable[Scalar], factored: bool = False) -> tuple[Exact, ...]:
        return tuple(Exact(scalar, self.derivation.names, factored) for scalar in scalars)

    @cached_property
    def variables(self) -> dict[str, dict[str, Any]]:
        """What each stands for: an action's probability, or exp(direction·θ + offset/τ)."""
        chart, problem = self.derivation.chart, self.derivation.problem
        if self.conditions is None:
            return {}
        if isinstance(chart, Chances):
            return {
                name: {
                    "state": problem.states[gap.state],
                    "action": problem.actions[gap.state][gap.action].name,
                }
                for name, gap in zip(chart.names, chart.family.gaps)
            }
        width = chart.family.actor.width
        return {
            name: {
                "direction": [str(vector.get(index, ZERO)) for index in range(width)],
                "offset": str(vector.get(width, ZERO)),
            }
            for name, vector in zip(chart.names, chart.vectors)
        }

    @cached_property
    def equations(self) -> tuple[Equation, ...] | None:
        if self.conditions is None:
            return None
        (tau,) = fresh("tau", 1, self.derivation.names)
        sides = zip(self._exact(self.conditions.odds), self._exact(self.conditions.gaps))
        return tuple(Equation(tau, odds, gap) for odds, gap in sides)

    @cached_property
    def policy(self) -> dict[str, dict[str, Exact]] | None:
        problem = self.derivation.problem
        if self.conditions is None:
            return None
        return {
            problem.states[state]: dict(
                zip((action.name for action in problem.actions[state]), self._exact(row))
            )
            for state, row in self.conditions.policy.items()
        }

    @cached_property
    def weights(self) -> tuple[Exact, ...] | None:
        return self._exact(self.conditions.fit.theta or ()) if self.conditions else None

    @cached_property
    def expected_return(self) -> Exact | None:
        return self._exact([self.gradients.expected_return])[0] if self.gradients else None

    @cached_property
    def gradient(self) -> tuple[Exact, ...] | None:
        return self._exact(self.gradients.gradient, factored=True) if self.gradients else None

    @cached_property
    def fisher(self) -> tuple[tuple[Exact, ...], ...] | None:
        return (
            tuple(self._exact(row, factored=True) for row in self.gradients.fisher)
            if self.gradients
            else None
        )

    @cached_property
    def natural_gradient(self) -> tuple[Exact, ...] | None:
        return self._exact(self.gradients.natural_gradient) if self.gradients else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "variables": self.variables,
            "policy": self.policy
            and {state: dict(zip(row, map(as_source, row.values()))) for state, row in self.policy.items()},
            "weights": as_sources(self.weights),
            "unique": self.conditions and self.conditions.fit.unique,
            "conditions": None if self.equations is None else [own.source for own in self.equations],
            "return": as_source(self.expected_return),
            "gradient": as_sources(self.gradient),
            "fisher": self.fisher and [*map(as_sources, self.fisher)],
            "natural_gradient": as_sources(self.natural_gradient),
        }


class ShowsForms:
    """The closed forms as SymPy objects, over `variables`, `tau` and the problem's parameters."""

    forms: Forms

    @property
    def variables(self) -> tuple[Any, ...]:
        import sympy

        return tuple(map(sympy.Symbol, self.forms.variables))

    @property
    def policy(self) -> dict[str, dict[str, Any]] | None:
        """The Gibbs policy, in the states that it visits."""
        table = self.forms.policy
        return table and {state: dict(zip(row, map(as_sympy, row.values()))) for state, row in table.items()}

    @property
    def weights(self) -> Any:
        """w(π), the critic's weights, as a column matrix."""
        return as_column(self.forms.weights)

    @property
    def conditions(self) -> list[Any] | None:
        """τθ = w(π_θ), as one equation for each variable."""
        return None if self.forms.equations is None else [own.to_sympy() for own in self.forms.equations]

    @property
    def expected_return(self) -> Any:
        """J."""
        return as_sympy(self.forms.expected_return)

    @property
    def gradient(self) -> Any:
        """∇J, by θ."""
        return as_column(self.forms.gradient)

    @property
    def fisher(self) -> Any:
        """F, under the discounted visits."""
        import sympy

        rows = self.forms.fisher
        return rows and sympy.ImmutableMatrix([[*map(as_sympy, row)] for row in rows])

    @property
    def natural_gradient(self) -> Any:
        """F⁺∇J."""
        return as_column(self.forms.natural_gradient)
