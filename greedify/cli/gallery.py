from typing import Annotated

import typer

from greedify.cli.options import Json
from greedify.cli.running import finish, print_json


def gallery(
    name: Annotated[str | None, typer.Argument(help="The problem to print.")] = None, as_json: Json = False
) -> None:
    """List the built-in problems, or print one to start from."""
    from greedify.analyses import gallery as analysis
    from greedify_core.gallery import text

    if name is None:
        finish(analysis.gallery(), as_json=as_json)
    if as_json:
        print_json(analysis.gallery(name).to_dict())
    else:
        print(text(name), end="")
