from pathlib import Path
from typing import Annotated, Any

import typer

from greedify.cli.options import At, Json, ProblemArgument, assignments, require_writable
from greedify.cli.running import print_json, working
from greedify_core.errors import InputError, quoted

Out = Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Write here, and not to the screen.")]
To = Annotated[
    str | None,
    typer.Option(
        "--to",
        metavar="FORMAT",
        help="yaml, json, prism, prism-dtmc, tikz, pymdptoolbox or quantecon. By default, as FILE's suffix.",
    ),
]
With = Annotated[
    Path | None,
    typer.Option("--with", metavar="FILE", help="Take keys, such as an aggregation, from this YAML file."),
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in discount=9/10. Repeatable."),
]


def export(
    problem: ProblemArgument,
    out: Out = None,
    to: To = None,
    attached: With = None,
    settings: Set = None,
    at: At = None,
    as_json: Json = False,
) -> None:
    """Convert a problem, a .pomdp file or gymnasium:ID to a problem file, PRISM or arrays."""
    from greedify.analyses import export as analysis
    from greedify_core.loading import load_with

    require_writable(out, problem, *([attached] if attached else []))
    to = analysis.format_for(out, "json" if as_json and to is None and out is None else to)
    with working(catch_interrupt=False):
        changed = load_with(problem, _changes(attached, settings or []), str(attached) if attached else None)
        text = analysis.export(changed, out, to=to, at=assignments(at))
    if as_json and (text is None or to != "json"):
        print_json({"format": to, "file": out and str(out), "text": text})
    elif text is not None:
        typer.echo(text.encode(), nl=False)


def _changes(attached: Path | None, settings: list[str]) -> dict[str, Any]:
    from greedify_core.document import read_document
    from greedify_core.files import read_file

    changes = read_document(read_file(attached), str(attached)) if attached else {}
    if not isinstance(changes, dict):
        raise InputError(f"{attached}: expected keys of a problem file, as in 'aggregation: [[a, b], [c]]'")
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, not {quoted(setting)}")
        changes.pop(key, None)
        changes[key] = read_document(value, f"--set {key}") if value else None
    return changes
