"""Put claims to another solver."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from greedify.analyses.result import ProblemSource, problem_at
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError
from greedify_core.method import Method
from greedify_properties.prover.smtlib import script


def to_smtlib(
    problem: ProblemSource,
    claim: int | None = None,
    *,
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    critic: str = "v",
    epsilon: Any = None,
    timeout: float | None = None,
) -> str:
    """An SMT-LIB script that is `unsat` exactly when a claim is true. Claims count from 1.

    By default there is a script for each claim, with `(reset)` between them.
    """
    method, deadline = Method().changed(td=td, critic=critic, epsilon=epsilon), Deadline(timeout)
    fixed = problem_at(problem, at)
    count = len(fixed.claims)
    if not count:
        raise InputError("the problem has no claims; add one under the key 'claims'")
    if claim is not None and (type(claim) is not int or not 1 <= claim <= count):
        raise InputError(f"there is no claim {claim!r}: the problem's claims count from 1 to {count}")
    chosen = fixed.claims if claim is None else [fixed.claims[claim - 1]]
    return deadline.run(lambda: "(reset)\n".join(script(fixed, each, method) for each in chosen))
