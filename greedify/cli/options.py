"""Arguments and options that commands share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from greedify.plots import picture_format
from greedify_core.errors import InputError, quoted


def _picture_file(plot: Path | None) -> Path | None:
    if plot is not None:
        picture_format(plot)
        require_writable(plot)
    return plot


ProblemArgument = Annotated[str, typer.Argument(metavar="PROBLEM", help="A problem file or a gallery name.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Latex = Annotated[bool, typer.Option("--latex", help="Print LaTeX.")]
At = Annotated[
    list[str] | None, typer.Option("--at", metavar="NAME=VALUE", help="Fix a parameter. Repeatable.")
]
Td = Annotated[str | None, typer.Option("--td", metavar="L", help="Fit by TD(L) in place of Monte Carlo.")]
Critic = Annotated[str, typer.Option("--critic", metavar="v|q", help="Fit state values, or action values.")]
Epsilon = Annotated[
    str | None,
    typer.Option("--epsilon", metavar="E", help="Spread E over all actions of the evaluated policy."),
]
Timeout = Annotated[
    float | None, typer.Option("--timeout", metavar="SECONDS", help="Give up after this long.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
Plot = Annotated[
    Path | None,
    typer.Option(
        "--plot", metavar="FILE", callback=_picture_file, help="Save a picture: .png, .svg or .pdf."
    ),
]
Jobs = Annotated[int | None, typer.Option("--jobs", min=1, help="How many workers share the work.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Use the Dask cluster at this address.")
]


def assignments(pairs: list[str] | None, option: str = "--at") -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = (part.strip() for part in pair.rpartition("="))
        if not (name and equals and value):
            raise InputError(f"{option} takes NAME=VALUE, not {quoted(pair)}")
        if values.setdefault(name, value) != value:
            raise InputError(f"{option} gives {quoted(name)} two values")
    return values


def require_writable(output: Path | None, *inputs: str | Path) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        cause = "it is a folder" if output.is_dir() else f"there is no folder {output.parent}"
        raise InputError(f"cannot write {output}: {cause}")
    if output.exists() and any(Path(given).exists() and output.samefile(given) for given in inputs):
        raise InputError(f"cannot write {output}: it is an input of this command; choose another name")
