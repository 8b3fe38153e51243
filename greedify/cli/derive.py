from greedify.cli.options import (
    At,
    Critic,
    Epsilon,
    Json,
    Latex,
    Plot,
    ProblemArgument,
    Td,
    Timeout,
    assignments,
)
from greedify.cli.running import finish, working


def derive(
    problem: ProblemArgument,
    at: At = None,
    td: Td = None,
    critic: Critic = "v",
    epsilon: Epsilon = None,
    timeout: Timeout = None,
    plot: Plot = None,
    as_json: Json = False,
    as_latex: Latex = False,
) -> None:
    """Derive v, μ, J and θ* in closed form, and where each action is greedy."""
    from greedify.analyses import derive as analysis

    with working(catch_interrupt=timeout is not None):
        result = analysis.derive(
            problem, at=assignments(at), td=td, critic=critic, epsilon=epsilon, timeout=timeout
        )
        _ = result.skipped
    finish(result, as_json=as_json, as_latex=as_latex, plot=plot)
