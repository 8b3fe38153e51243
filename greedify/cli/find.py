from pathlib import Path
from typing import Annotated, Any

import typer

from greedify.cli.options import (
    At,
    Critic,
    Epsilon,
    Jobs,
    Json,
    Latex,
    Scheduler,
    Td,
    Timeout,
    assignments,
    require_writable,
)
from greedify.cli.running import finish, save_or_complain, working


def _option(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


def find(
    pathology: Annotated[
        str, _option("--pathology", "NAME", "oscillation, multiple-fixed-points, suboptimal or worst-case.")
    ],
    problem: Annotated[
        str | None,
        typer.Argument(metavar="[PROBLEM]", help="Solve for this problem's rewards. Without one, search."),
    ] = None,
    out: Annotated[Path | None, _option("--out", "FILE", "Save the first problem found.")] = None,
    inexact: Annotated[bool, _option("--inexact", None, "Allow a fit that misses the true values.")] = False,
    non_unique: Annotated[bool, _option("--non-unique", None, "Allow a least-norm fit.")] = False,
    ties: Annotated[bool, _option("--ties", None, "Allow the best actions to tie.")] = False,
    td: Td = None,
    critic: Critic = "v",
    epsilon: Epsilon = None,
    at: At = None,
    discount: Annotated[str | None, _option("--discount", "G", "Search at this discount, not 1.")] = None,
    chance: Annotated[bool, _option("--chance", None, "Search moves with chance too.")] = False,
    denominator: Annotated[
        int | None, _option("--denominator", "N", "Chances are multiples of 1/N: 2 with --chance.")
    ] = None,
    features: Annotated[
        bool, _option("--features", None, "Search linear features, not aggregations.")
    ] = False,
    weights: Annotated[int | None, _option("--weights", "N", "The most weights of the features: 2.")] = None,
    largest_feature: Annotated[
        int | None, _option("--largest-feature", "N", "Features are whole, from -N to N: 2.")
    ] = None,
    loops: Annotated[bool, _option("--loops", None, "Search problems with loops too.")] = False,
    min_states: Annotated[
        int | None, _option("--min-states", "N", "Search from this many states: 1.")
    ] = None,
    max_states: Annotated[
        int | None, _option("--max-states", "N", "Search up to this many states: 6.")
    ] = None,
    max_actions: Annotated[
        int | None, _option("--max-actions", "N", "The most actions of a state: 2.")
    ] = None,
    count: Annotated[int | None, _option("--count", "N", "Search until this many are found: 1.")] = None,
    timeout: Timeout = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Find the smallest problem with a pathology, or the rewards that give it to PROBLEM."""
    from greedify.analyses.find import find as analysis

    require_writable(out, *filter(None, [problem]))
    with working(catch_interrupt=problem is None or timeout is not None):
        result = analysis(
            problem,
            pathology=pathology,
            non_unique=non_unique,
            inexact=inexact,
            ties=ties,
            at=assignments(at),
            td=td,
            critic=critic,
            epsilon=epsilon,
            discount=discount,
            chance=chance,
            denominator=denominator,
            features=features,
            weights=weights,
            largest_feature=largest_feature,
            loops=loops,
            min_states=min_states,
            max_states=max_states,
            max_actions=max_actions,
            count=count,
            timeout=timeout,
            jobs=jobs,
            scheduler=scheduler,
        )
    if out is not None and result.problem is not None:
        save_or_complain(result.save, out)
    finish(result, as_json=as_json, as_latex=as_latex)
