"""Follow an algorithm from a start: API and AVI exactly, and those of a Gibbs actor in floating point."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from greedify.analyses.attractors import Iterate, named_policy, named_ties
from greedify.analyses.conventions import about
from greedify.analyses.result import DONE, UNDECIDED, ProblemSource, Result, problem_at, require_numbers
from greedify.analyses.values import as_column, as_sources, exact_or_none
from greedify.report.blocks import Block
from greedify_core.conversion import to_fraction, to_whole
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, LimitError, quoted, suggestion
from greedify_core.method import Method
from greedify_core.problem import Problem
from greedify_symbolic.fit import Fit
from greedify_symbolic.iteration import Iteration
from greedify_symbolic.model import Table, stated_policy
from greedify_symbolic.orbits import Avi, Ending, api_orbit
from greedify_symbolic.printing import Exact
from greedify_symbolic.scalars import ZERO, rational
from greedify_symbolic.study import Study

if TYPE_CHECKING:
    from greedify.analyses.gibbs_trace import GibbsTrace
    from greedify.plots.style import Picture, PictureFile

GIBBS_ALGORITHMS = ("opi", "nac")
ALGORITHMS = ("api", "avi", *GIBBS_ALGORITHMS)
USUAL_STEPS = 300
MAX_STEPS = 10_000


@dataclass(frozen=True, repr=False)
class Trace(Result):
    problem: Problem
    method: Method
    algorithm: str
    steps: tuple[Iterate, ...]
    """For API, each policy with its fit. For AVI, each θ with its greedy policy. No step is listed twice."""
    ending: Ending

    @property
    def outcome(self) -> str:
        """fixed, convergent, cycling, divergent or undecided; improper or no-fit where a fit is missing."""
        return self.ending.outcome

    @property
    def period(self) -> int | None:
        """Of θ, or of the policy where θ diverges."""
        return self.ending.period

    @property
    def exact_limit(self) -> list[tuple[Exact, ...]]:
        return [tuple(map(Exact, theta)) for theta in self.ending.limit]

    @property
    def limit(self) -> list[Any]:
        """The weights that the orbit reaches or approaches: one column, or one for each step of a cycle."""
        return [*map(as_column, self.exact_limit)]

    @property
    def exit_code(self) -> int:
        return UNDECIDED if self.outcome == "undecided" else DONE

    def plot(self, file: PictureFile = None) -> Picture:
        """The weights and the policy at each step, and the path of the two weights that move most."""
        from greedify.plots.trace import draw

        return draw(self, file)

    def report(self) -> list[Block]:
        from greedify.report.trace import trace_report

        return trace_report(self)

    def to_dict(self) -> dict[str, Any]:
        return about(self.problem, self.method) | {
            "algorithm": self.algorithm,
            "steps": [step.to_dict() for step in self.steps],
            "outcome": self.outcome,
            "period": self.period,
            "limit": [*map(as_sources, self.exact_limit)],
        }


def trace(
    problem: ProblemSource,
    algorithm: str = "api",
    *,
    theta: Sequence[Any] | None = None,
    policy: Mapping[Any, Any] | None = None,
    steps: int | None = None,
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    critic: str | None = None,
    epsilon: Any = None,
    kappa: Any = None,
    tau: Any = None,
    alpha: Any = None,
    timeout: float | None = None,
) -> Trace | GibbsTrace:
    """Iterate from the weights `theta` or from `policy`, which names an action for some states.

    States that it leaves out take their first action. With neither, the start is the problem's own
    policy if that holds no parameter, and otherwise θ = 0. With `steps`, AVI takes that many unless
    it repeats; without, it stops once its outcome is proved.

    `opi` and `nac` start from weights of 0, and take `kappa` and `tau` (or, for `nac`, `alpha`): each a
    number, a list, a function of the step k, or a formula such as "1/(k + 1)". Their critic is `advantage`
    unless another is named; that of API and AVI is `v`.

    >>> trace("oscillating", algorithm="avi", theta=[1, 3, -2]).outcome
    'divergent'
    """
    deadline = Deadline(timeout)
    if algorithm not in ALGORITHMS:
        raise InputError(f"unknown algorithm {quoted(algorithm)}; {suggestion(str(algorithm), ALGORITHMS)}")
    if theta is not None and policy is not None:
        raise InputError("start from theta or from a policy, not from both")
    steps = None if steps is None else to_whole(steps, "steps", 1)
    fixed = problem_at(problem, at)
    require_numbers(fixed, "a trace needs")
    if algorithm in GIBBS_ALGORITHMS:
        from greedify.analyses.gibbs_trace import gibbs_trace

        table = None if policy is None else _table(fixed, policy)
        chosen = {"kappa": kappa, "tau": tau, "alpha": alpha, "td": td, "epsilon": epsilon}
        return gibbs_trace(fixed, algorithm, theta, table, steps, deadline, critic=critic, **chosen)
    if any(option is not None for option in (kappa, tau, alpha)):
        raise InputError(f"kappa, tau and alpha belong to the algorithms opi and nac, not to {algorithm}")
    if steps is not None and steps > MAX_STEPS:
        raise LimitError(f"an exact trace is limited to {MAX_STEPS:,} steps, since its numbers keep growing")
    method = Method().changed(td=td, critic=critic, epsilon=epsilon)
    iteration = Iteration(
        Study(fixed), Method(None, method.critic, method.epsilon) if algorithm == "avi" else method
    )
    follow = _follow_api if algorithm == "api" else _follow_avi
    orbit, ending = deadline.run(lambda: follow(iteration, _start(iteration, theta, policy), steps))
    return Trace(fixed, iteration.method, algorithm, orbit, ending)


def _start(
    iteration: Iteration, theta: Sequence[Any] | None, policy: Mapping[Any, Any] | None
) -> Table | Fit:
    study = iteration.study
    width = study.model().weight_count(iteration.method.critic)
    if policy is not None:
        return _table(study.problem, policy)
    if theta is not None:
        return Fit("fit", tuple(map(rational, starting_weights(theta, width))))
    if study.problem.used_parameters or not study.problem.given_policy:
        return Fit("fit", (ZERO,) * width)
    stated = stated_policy(study.problem, study.space)
    is_deterministic = all(len(row) == 1 for row in stated)
    return tuple(next(iter(row)) for row in stated) if is_deterministic else study.fit(iteration.method)


def starting_weights(theta: Any, width: int) -> list[Any]:
    """From a sequence of numbers, or from text such as `1, 3, -2`."""
    entries = theta.strip().strip("()[]").split(",") if isinstance(theta, str) else theta
    entries = [*entries] if hasattr(entries, "__len__") else [entries]
    if len(entries) != width:
        raise InputError(f"theta has {len(entries)} entries, but the approximator has {width} weights")
    return [to_fraction(entry, f"theta[{index}]") for index, entry in enumerate(entries)]


def _table(problem: Problem, policy: Mapping[Any, Any]) -> Table:
    if not isinstance(policy, Mapping):
        raise InputError(f"policy maps states to actions, such as {{'A': 'left'}}, not {quoted(policy)}")
    table = [0] * len(problem.states)
    for state, action in ((str(state), str(action)) for state, action in policy.items()):
        if state not in problem.state_index:
            raise InputError(f"policy: unknown state {quoted(state)}; {suggestion(state, problem.states)}")
        names = [option.name for option in problem.actions[problem.state_index[state]]]
        if action not in names:
            raise InputError(
                f"policy: {quoted(state)} has no action {quoted(action)}; {suggestion(action, names)}"
            )
        table[problem.state_index[state]] = names.index(action)
    return tuple(table)


def _follow_api(
    iteration: Iteration, start: Table | Fit, steps: int | None
) -> tuple[tuple[Iterate, ...], Ending]:
    if isinstance(start, Fit):
        greedy = iteration.study.greedy_at(start, iteration.method.critic)
        if greedy is None:
            return (), Ending(start.outcome)
        start = greedy.table()
    orbit, ending = api_orbit(iteration, start, steps or MAX_STEPS)
    return tuple(Iterate.of(iteration.study.problem, step, Exact) for step in orbit), ending


def _follow_avi(
    iteration: Iteration, start: Table | Fit, steps: int | None
) -> tuple[tuple[Iterate, ...], Ending]:
    problem = iteration.study.problem
    fitted = start if isinstance(start, Fit) else iteration.api_step(start)
    if fitted.theta is None:
        raise InputError(
            "the starting policy is improper, so it has no fit for AVI to start from; give --theta"
        )
    orbit, ending = Avi(iteration).orbit(fitted.theta, steps or USUAL_STEPS, stop_when_known=steps is None)
    iterates = (
        Iterate(
            named_policy(problem, step.table),
            tuple(map(Exact, step.theta)),
            exact_or_none(iteration.expected_return(step.table), Exact),
            unique=not iteration.backup(step.table).unseen,
            ties=named_ties(problem, step.choices),
            least_norm=(),
        )
        for step in orbit
    )
    return tuple(iterates), ending
