"""How a policy is evaluated."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from greedify_core.conversion import to_fraction
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.formula import to_text

CRITICS = ("v", "q")


@dataclass(frozen=True)
class Method:
    td: Fraction | None = None
    """The λ of a TD(λ) fit; None fits the true values (Monte Carlo)."""
    critic: str = "v"
    """`v` fits state values and looks one step ahead; `q` fits action values."""
    epsilon: Fraction = Fraction(0)
    """The probability that is spread evenly over all actions of the policy being evaluated."""

    def changed(self, *, td: Any = None, critic: Any = None, epsilon: Any = None) -> Method:
        """A copy with the given options, as a user typed them, checked."""
        method = self
        if td is not None:
            method = replace(method, td=_share(td, "td"))
        if epsilon is not None:
            method = replace(method, epsilon=_share(epsilon, "epsilon"))
        if critic is not None:
            if critic not in CRITICS:
                raise InputError(f"unknown critic {quoted(critic)}; {suggestion(str(critic), CRITICS)}")
            method = replace(method, critic=str(critic))
        return method

    @property
    def bootstraps(self) -> bool:
        return self.td is not None and self.td != 1


def _share(value: Any, what: str) -> Fraction:
    share = to_fraction(value, what)
    if not 0 <= share <= 1:
        raise InputError(f"{what} must be between 0 and 1, not {to_text(share)}")
    return share
