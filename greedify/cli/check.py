from pathlib import Path
from typing import Annotated, Any

import typer

from greedify.cli.options import (
    At,
    Critic,
    Epsilon,
    Json,
    Latex,
    Plot,
    Td,
    Timeout,
    assignments,
    require_writable,
)
from greedify.cli.running import finish, working
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError


def check(
    problems: Annotated[
        list[str], typer.Argument(metavar="PROBLEM...", help="Problem files or gallery names.")
    ],
    at: At = None,
    td: Td = None,
    critic: Critic = "v",
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    certificate: Annotated[
        Path | None, typer.Option("--certificate", metavar="FILE", help="Write a proof for greedify verify.")
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Derive closed forms and attractors, and prove or refute each claim."""
    from greedify.analyses.check import check as check_one
    from greedify.analyses.check_many import check_many

    if (certificate or plot) and len(problems) > 1:
        raise InputError(f"--{'certificate' if certificate else 'plot'} takes one problem at a time")
    if certificate and plot and certificate.resolve() == plot.resolve():
        raise InputError(f"--certificate and --plot both name {plot}; choose two files")
    require_writable(certificate, *problems)
    options: dict[str, Any] = {"at": assignments(at), "td": td, "critic": critic, "epsilon": epsilon}
    deadline = Deadline(timeout)
    with working(catch_interrupt=timeout is not None):
        result = (
            check_many(problems, timeout=timeout, **options)
            if len(problems) > 1
            else check_one(problems[0], timeout=timeout, certificate=certificate, **options)
        )
    left = timeout and max(round(deadline.remaining, 1), 0.1)
    finish(result, as_json=as_json, as_latex=as_latex, plot=plot, timeout=left)
