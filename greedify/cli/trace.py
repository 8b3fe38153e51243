from typing import Annotated

import typer

from greedify.cli.options import At, Epsilon, Json, Latex, Plot, ProblemArgument, Td, Timeout, assignments
from greedify.cli.running import finish, working


def trace(
    problem: ProblemArgument,
    algorithm: Annotated[str, typer.Option(metavar="api|avi|opi|nac", help="What to iterate.")] = "api",
    theta: Annotated[
        str | None, typer.Option("--theta", "--start", metavar="A,B,...", help="Start from these weights.")
    ] = None,
    policy: Annotated[
        list[str] | None, typer.Option(metavar="STATE=ACTION", help="Start from this policy. Repeatable.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Take at most this many steps.")] = None,
    at: At = None,
    td: Td = None,
    critic: Annotated[
        str | None,
        typer.Option(metavar="v|q|advantage|lookahead", help="Default: v, but advantage for opi and nac."),
    ] = None,
    kappa: Annotated[
        str | None,
        typer.Option(metavar="K", help="Step of opi and nac: a number, or a formula in the step k."),
    ] = None,
    tau: Annotated[
        str | None, typer.Option(metavar="T", help="Their temperature, likewise. 0, the default, is greedy.")
    ] = None,
    alpha: Annotated[
        str | None, typer.Option(metavar="A", help="Step size of nac, in place of kappa/tau.")
    ] = None,
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    plot: Plot = None,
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
            kappa=kappa,
            tau=tau,
            alpha=alpha,
            timeout=timeout,
        )
    finish(result, as_json=as_json, as_latex=as_latex, plot=plot)
