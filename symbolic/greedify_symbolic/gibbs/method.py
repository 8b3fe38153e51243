"""How a Gibbs policy is evaluated."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.method import Method

CRITICS = ("advantage", "q", "lookahead")


@dataclass(frozen=True)
class GibbsMethod:
    critic: str
    td: Fraction | None

    @staticmethod
    def of(critic: Any, td: Any = None) -> GibbsMethod:
        """From options as a user typed them. The other analyses' `v` is `lookahead` here."""
        critic = "lookahead" if critic == "v" else critic
        if critic not in CRITICS:
            raise InputError(f"unknown critic {quoted(critic)}; {suggestion(str(critic), CRITICS)}")
        return GibbsMethod(critic, Method().changed(td=td).td)

    @property
    def bootstraps(self) -> bool:
        return Method(self.td).bootstraps

    @property
    def actor(self) -> str:
        """The kind of estimate that the softmax is taken of, in the terms of `Method`."""
        return "v" if self.critic == "lookahead" else "q"

    @property
    def values(self) -> str:
        """The kind of value that TD bootstraps from."""
        return "q" if self.critic == "q" else "v"

    @property
    def of_values(self) -> Method:
        return Method(self.td, self.values)
