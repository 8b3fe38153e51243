from typing import Annotated

import typer

from greedify.cli.options import At, Critic, Epsilon, Json, Latex, Td, Timeout, assignments
from greedify.cli.running import finish, working


def check(
    problems: Annotated[
        list[str], typer.Argument(metavar="PROBLEM...", help="Problem files or gallery names.")
    ],
    at: At = None,
    td: Td = None,
    critic: Critic = "v",
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Derive closed forms and attractors, and prove or refute each claim."""
    from greedify.analyses.check_many import check_many

    with working(catch_interrupt=timeout is not None):
        checks = check_many(
            problems, at=assignments(at), td=td, critic=critic, epsilon=epsilon, timeout=timeout
        )
    finish(checks if len(problems) > 1 else checks.results[0], as_json=as_json, as_latex=as_latex)
