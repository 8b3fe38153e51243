from typing import Annotated

import typer

from greedify.cli.options import At, Json, Latex, Plot, ProblemArgument, assignments
from greedify.cli.running import finish, working


def show(
    problem: ProblemArgument,
    at: At = None,
    plot: Plot = None,
    labels: Annotated[
        bool | None, typer.Option(help="Label the picture's arrows. By default, if there is room.")
    ] = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Show a problem as it was read, or draw its MDP."""
    from greedify.analyses import show as analysis

    with working(catch_interrupt=False):
        result = analysis.show(problem, at=assignments(at))
    finish(result, as_json=as_json, as_latex=as_latex, plot=plot, labels=labels)
