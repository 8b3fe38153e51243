from pathlib import Path
from typing import Annotated

import typer

from greedify.cli.options import At, Epsilon, Json, Latex, ProblemArgument, Td, Timeout, assignments
from greedify.cli.running import finish, working


def verify(
    problem: ProblemArgument,
    certificate: Annotated[Path, typer.Argument(metavar="CERTIFICATE", help="From check --certificate.")],
    at: At = None,
    td: Td = None,
    critic: Annotated[
        str | None, typer.Option("--critic", metavar="v|q", help="Fit state values, or action values.")
    ] = None,
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Re-check a certificate independently.

    Give the options that check was given: a claim that the certificate settles under others is undecided.
    """
    from greedify.analyses.verify import verify as analysis

    with working(catch_interrupt=timeout is not None):
        result = analysis(
            problem, certificate, at=assignments(at), td=td, critic=critic, epsilon=epsilon, timeout=timeout
        )
    finish(result, as_json=as_json, as_latex=as_latex)
