from pathlib import Path
from typing import Annotated

import typer

from greedify.cli.options import At, Epsilon, Json, ProblemArgument, Td, Timeout, assignments
from greedify.cli.running import finish, working


def verify(
    problem: ProblemArgument,
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="From check --certificate.")],
    at: At = None,
    td: Td = None,
    critic: Annotated[
        str | None, typer.Option("--critic", metavar="v|q", help="The critic to insist on.")
    ] = None,
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Re-check a certificate independently.

    It holds under the options that it names. Any option given here must be the same.
    """
    from greedify.analyses.verify import verify as analysis

    with working(catch_interrupt=timeout is not None):
        fixed = assignments(at) or None
        result = analysis(
            problem, certificate, at=fixed, td=td, critic=critic, epsilon=epsilon, timeout=timeout
        )
    finish(result, as_json=as_json)
