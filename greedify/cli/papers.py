from typing import Annotated

import typer

from greedify.cli.options import Json, Latex, Timeout
from greedify.cli.running import finish, working


def papers(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...", help="Only these statements, or one paper: young-sutton or wagner."
        ),
    ] = None,
    timeout: Timeout = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Re-derive the statements of both papers. Exits 0 when every verdict is as documented."""
    from greedify.analyses.papers import papers as analysis

    with working(catch_interrupt=timeout is not None):
        result = analysis(ids or (), timeout=timeout)
    finish(result, as_json=as_json, as_latex=as_latex)
