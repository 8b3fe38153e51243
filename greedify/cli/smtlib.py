from pathlib import Path
from typing import Annotated

import typer

from greedify.cli.options import (
    At,
    Critic,
    Epsilon,
    Json,
    ProblemArgument,
    Td,
    Timeout,
    assignments,
    require_writable,
)
from greedify.cli.running import print_json, working


def smtlib(
    problem: ProblemArgument,
    claim: Annotated[
        int | None, typer.Option("--claim", metavar="N", help="Only this claim, counting from 1.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write here, and not to the screen.")
    ] = None,
    at: At = None,
    td: Td = None,
    critic: Critic = "v",
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    as_json: Json = False,
) -> None:
    """Write claims in SMT-LIB, for a second opinion: unsat means true."""
    from greedify.analyses.smtlib import to_smtlib
    from greedify_core.files import write_file

    require_writable(out, problem)
    with working(catch_interrupt=timeout is not None):
        text = to_smtlib(
            problem, claim, at=assignments(at), td=td, critic=critic, epsilon=epsilon, timeout=timeout
        )
    if out:
        write_file(out, text)
    if as_json:
        print_json({"format": "smtlib", "file": out and str(out), "text": None if out else text})
    elif not out:
        print(text, end="")
