from typing import Annotated

import typer

from greedify.cli.options import At, Critic, Epsilon, Json, Latex, ProblemArgument, Td, Timeout, assignments
from greedify.cli.running import finish, working


def trace(
    problem: ProblemArgument,
    algorithm: Annotated[str, typer.Option(metavar="api|avi", help="What to iterate.")] = "api",
    theta: Annotated[
        str | None, typer.Option("--theta", "--start", metavar="A,B,...", help="Start from these weights.")
    ] = None,
    policy: Annotated[
        list[str] | None, typer.Option(metavar="STATE=ACTION", help="Start from this policy. Repeatable.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Take at most this many steps.")] = None,
    at: At = None,
    td: Td = None,
    critic: Critic = "v",
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Follow an algorithm from a start, and say where it ends up."""
    from greedify.analyses import trace as analysis

    with working(catch_interrupt=timeout is not None):
        result = analysis.trace(
            problem,
            algorithm=algorithm,
            theta=theta,
            policy=assignments(policy, "--policy") if policy else None,
            steps=steps,
            at=assignments(at),
            td=td,
            critic=critic,
            epsilon=epsilon,
            timeout=timeout,
        )
    finish(result, as_json=as_json, as_latex=as_latex)
