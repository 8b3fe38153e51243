from typing import Annotated

import typer

from greedify.cli.options import At, Json, Latex, Plot, ProblemArgument, Td, Timeout, assignments
from greedify.cli.running import finish, working


def gibbs(
    problem: ProblemArgument,
    tau: Annotated[
        str | None, typer.Option(metavar="T", help="Find every fixed point at this temperature.")
    ] = None,
    tau_range: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="LO HI", help="Follow the fixed points over these temperatures."),
    ] = None,
    critic: Annotated[
        str, typer.Option(metavar="advantage|q|lookahead", help="What the critic fits.")
    ] = "advantage",
    at: At = None,
    td: Td = None,
    timeout: Timeout = None,
    plot: Plot = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Fixed points of a Gibbs (softmax) policy, and where iteration is stable."""
    from greedify.analyses import gibbs as analysis

    with working(catch_interrupt=timeout is not None):
        result = analysis.gibbs(
            problem, tau=tau, tau_range=tau_range, critic=critic, at=assignments(at), td=td, timeout=timeout
        )
    finish(result, as_json=as_json, as_latex=as_latex, plot=plot, timeout=timeout)
