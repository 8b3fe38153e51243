from pathlib import Path
from typing import Annotated

import typer

from greedify.cli.options import Jobs, Json, Latex, Scheduler, Seed, Timeout, require_writable
from greedify.cli.running import finish, save_or_complain, working

_STATEMENTS = (
    "proposition-1, theorem-1, theorem-2, theorem-3, lemma-1, lemma-2, exact-equals-numeric, "
    "or your own as FILE.py:NAME."
)


def falsify(
    statement: Annotated[str, typer.Argument(metavar="STATEMENT", help=_STATEMENTS)],
    drop: Annotated[
        list[str] | None,
        typer.Option("--drop", metavar="HYPOTHESIS", help="Leave a hypothesis out. Repeatable."),
    ] = None,
    examples: Annotated[
        int | None, typer.Option("--examples", min=1, help="How many to try: 200, or 1,000 with --drop.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Save a counterexample as a problem file.")
    ] = None,
    timeout: Timeout = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Property-test a statement on generated problems, and shrink any counterexample."""
    from greedify.analyses.falsify import falsify as analysis

    require_writable(out, statement, statement.rpartition(":")[0])
    with working(catch_interrupt=True):
        result = analysis(
            statement,
            drop=drop or (),
            examples=examples,
            seed=seed,
            timeout=timeout,
            jobs=jobs,
            scheduler=scheduler,
        )
    if out is not None and result.counterexample is not None:
        save_or_complain(result.save, out)
    finish(result, as_json=as_json, as_latex=as_latex)
