from pathlib import Path
from typing import Annotated, Any

import typer

from greedify.cli.options import (
    At,
    Json,
    Latex,
    Plot,
    ProblemArgument,
    Scheduler,
    Seed,
    Timeout,
    assignments,
    require_writable,
)
from greedify.cli.running import finish, working
from greedify_core.errors import InputError


def _number(meaning: str, metavar: str = "N") -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def learn(
    problem: ProblemArgument,
    algorithm: Annotated[
        str, typer.Option(metavar="NAME", help="q-learning, sarsa, ac-mc, ac-td, reinforce or dqn.")
    ] = "q-learning",
    runs: Annotated[int | None, _number("Independent runs: 30.")] = None,
    episodes: Annotated[int | None, _number("Episodes in each run: 20,000.")] = None,
    max_steps: Annotated[int | None, _number("Cut an episode short after this many steps: 1,000.")] = None,
    step: Annotated[str | None, _number("The step size: 0.05, or 0.01 for dqn.", "SIZE")] = None,
    epsilon: Annotated[str | None, _number("The chance of exploring: 0.05, or 0.1 for dqn.", "E")] = None,
    hidden: Annotated[int | None, _number("dqn's hidden units: 2.")] = None,
    batch: Annotated[int | None, _number("dqn's batch size: 32.")] = None,
    replay: Annotated[int | None, _number("The transitions that dqn remembers: 10,000.")] = None,
    l2: Annotated[str | None, _number("dqn's L2 penalty: 0.0001.", "SIZE")] = None,
    points: Annotated[int | None, _number("Points on each curve: 200.")] = None,
    watch: Annotated[
        str | None, typer.Option(metavar="STATE", help="The state whose estimates the curves follow.")
    ] = None,
    predict: Annotated[bool, typer.Option(help="Set the exact prediction beside the runs.")] = True,
    at: At = None,
    seed: Seed = 0,
    timeout: Timeout = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many workers share the runs: one a core.")
    ] = None,
    scheduler: Scheduler = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Save every run's curves.")] = None,
    plot: Plot = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Run a sampled learner, and compare it with the exact prediction."""
    from greedify.analyses.learn import learn as analysis

    require_writable(csv, problem)
    if csv and plot and csv.resolve() == plot.resolve():
        raise InputError(f"--csv and --plot both name {csv}; choose two files")
    with working(catch_interrupt=True):
        result = analysis(
            problem,
            algorithm,
            at=assignments(at),
            runs=runs,
            episodes=episodes,
            max_steps=max_steps,
            step=step,
            epsilon=epsilon,
            hidden=hidden,
            batch=batch,
            replay=replay,
            l2=l2,
            points=points,
            watch=watch,
            predict=predict,
            seed=seed,
            timeout=timeout,
            jobs=jobs,
            scheduler=scheduler,
        )
    if csv is not None:
        result.to_csv(csv)
    if plot is not None:
        result.plot(plot)
    finish(result, as_json=as_json, as_latex=as_latex)
