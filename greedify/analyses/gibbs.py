"""The fixed-point conditions of a Gibbs actor, its fixed points at a temperature, and their branches."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

from greedify.analyses.conventions import about
from greedify.analyses.gibbs_forms import Forms, ShowsForms
from greedify.analyses.parts import Skipped, attempt
from greedify.analyses.result import DONE, UNDECIDED, ProblemSource, Result, problem_at, require_numbers
from greedify.report.blocks import Block
from greedify_core.conversion import to_fraction
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, LimitError, quoted
from greedify_core.formula import to_text
from greedify_core.problem import Problem
from greedify_symbolic import budget
from greedify_symbolic.gibbs.charts import likely_size
from greedify_symbolic.gibbs.conditions import Derivation
from greedify_symbolic.gibbs.method import GibbsMethod

if TYPE_CHECKING:
    from greedify.analyses.gibbs_branches import Branches, RegimeGrid
    from greedify.analyses.gibbs_points import FixedPoint, Optimal, Solutions
    from greedify.plots.style import Picture, PictureFile

T = TypeVar("T")

MAX_VARIABLES = 24
TAU_DECADES = 100
_SURELY_QUICK = 2_000
"""The likely size up to which a closed form needs no time limit."""
_PERHAPS_USEFUL = 2_000_000
"""The likely size up to which a closed form may be small enough to search with."""
_SECONDS_ALONE, _SECONDS_FOR_A_PROOF, _SECONDS_FOR_SHOW = 30.0, 15.0, 2.0
"""For a closed form. In few dimensions it makes the search for fixed points far shorter."""


@dataclass(frozen=True, repr=False)
class Gibbs(ShowsForms, Result):
    problem: Problem
    method: GibbsMethod
    outcome: str
    """fit; improper if no Gibbs policy has a value; no-fit if the TD equation has no solution."""
    forms: Forms
    tau: Fraction | None
    solutions: Solutions | None
    sweep: Branches | None
    skipped: tuple[Skipped, ...]

    @property
    def fixed_points(self) -> tuple[FixedPoint, ...] | None:
        """At `tau`. Each one is proved to exist."""
        return None if self.tau is None else self.solutions.points if self.solutions else ()

    @property
    def complete(self) -> bool | None:
        """Whether it is proved that there are no other fixed points at `tau`."""
        if self.tau is None:
            return None
        return self.solutions.complete if self.solutions else self.outcome == "improper"

    @property
    def optimum(self) -> Optimal | None:
        """The best policy that the actor can represent, as gradient ascent finds it."""
        found = self.solutions or self.sweep
        return found.optimum if found else None

    @property
    def exit_code(self) -> int:
        wanted = ("fixed points", "branches") if self.tau or self.sweep else ("conditions", "branches")
        return UNDECIDED if self.complete is False or any(s.part in wanted for s in self.skipped) else DONE

    def report(self) -> list[Block]:
        from greedify.report.gibbs import gibbs_report

        return gibbs_report(self)

    def to_latex(self, *, document: bool = True) -> str:
        """With every closed form in full."""
        from greedify.report.exact import FULL
        from greedify.report.gibbs import gibbs_report
        from greedify.report.latex import to_latex

        return to_latex(gibbs_report(self, FULL), document=document)

    def to_dict(self) -> dict[str, Any]:
        return {
            **about(self.problem, self.method.of_values),
            "conventions": gibbs_conventions(self.problem, self.method),
            "critic": self.method.critic,
            "outcome": self.outcome,
            **self.forms.to_dict(),
            "tau": None if self.tau is None else to_text(self.tau),
            "complete": self.complete,
            "coordinates": self.solutions and self.solutions.coordinates,
            "fixed_points": None if self.fixed_points is None else [p.to_dict() for p in self.fixed_points],
            "optimum": self.optimum and self.optimum.to_dict(),
            "sweep": self.sweep and self.sweep.to_dict(),
            "skipped": [part.to_dict() for part in self.skipped],
        }

    def plot(self, file: PictureFile = None, *, timeout: float | None = None) -> Picture:
        """The branches against τ, and where iteration converges, oscillates or chatters."""
        from greedify.plots.gibbs import draw

        require_numbers(self.problem, "a picture needs")
        if self.outcome != "fit":
            raise InputError(f"there is nothing to draw: the outcome is {self.outcome}")
        deadline = Deadline(timeout)
        return draw(self, *deadline.run(lambda: _drawn(self, deadline)), file)


def gibbs(
    problem: ProblemSource,
    *,
    tau: Any = None,
    tau_range: Sequence[Any] | None = None,
    critic: str = "advantage",
    at: Mapping[Any, Any] | None = None,
    td: Any = None,
    timeout: float | None = None,
) -> Gibbs:
    """The conditions in closed form; with `tau`, every fixed point; with `tau_range`, their branches.

    >>> gibbs("hidden-fork").conditions[0]
    Eq(tau*log(p/(1 - p)), (2 - 3*p)/(2*(p + 1)))
    >>> len(gibbs("multiple", critic="lookahead", tau="1/4").fixed_points)
    3
    """
    method, deadline = GibbsMethod.of(critic, td), Deadline(timeout)
    tau = None if tau is None else _temperature(tau, "tau")
    ends = None if tau_range is None else _ends(tau_range)
    fixed, numerical = problem_at(problem, at), bool(tau or ends)
    if numerical:
        require_numbers(fixed, "fixed points need")
    require_suitable(fixed, method)
    derivation = Derivation(fixed, method)
    if not derivation.family.uniform.proper:
        return Gibbs(fixed, method, "improper", Forms(derivation, None, None), tau, None, None, ())
    seconds = (
        _SECONDS_ALONE
        if not numerical
        else _SECONDS_FOR_A_PROOF
        if derivation.family.has_few_dimensions and likely_size(derivation.chart) <= _PERHAPS_USEFUL
        else _SECONDS_FOR_SHOW
    )
    conditions = _closed_form("conditions", derivation.conditions, derivation, deadline, seconds, numerical)
    known = None if isinstance(conditions, Skipped) else conditions
    if known and known.fit.theta is None:
        return Gibbs(fixed, method, known.fit.outcome, Forms(derivation, None, None), tau, None, None, ())
    solutions = sweep = None
    if tau:
        from greedify.analyses.gibbs_points import Solver

        share = 0.5 if ends else 0.95
        solve = Solver(derivation, known, deadline, 0.6 * share).solve
        solutions = attempt("fixed points", lambda: solve(tau), deadline, share)
    if ends:
        from greedify.analyses import gibbs_branches
        from greedify.analyses.gibbs_points import Solver

        solver = Solver(derivation, known, deadline, 0.35)
        sweep = attempt("branches", lambda: gibbs_branches.sweep(solver, *ends), deadline, 0.95)
    seconds = _SECONDS_FOR_SHOW if numerical else _SECONDS_ALONE
    gradients = None
    if known:
        gradients = _closed_form("gradients", derivation.gradients, derivation, deadline, seconds, numerical)
    skipped = tuple(part for part in (conditions, gradients, solutions, sweep) if isinstance(part, Skipped))
    forms = Forms(derivation, known, _unless_skipped(gradients))
    return Gibbs(
        fixed, method, "fit", forms, tau, _unless_skipped(solutions), _unless_skipped(sweep), skipped
    )


def _unless_skipped(part: Any) -> Any:
    return None if isinstance(part, Skipped) else part


def _closed_form(
    part: str,
    work: Callable[[], T],
    derivation: Derivation,
    deadline: Deadline,
    seconds: float,
    numerical: bool,
) -> T | Skipped:
    """It gets that many seconds, unless it is all that was asked for and there is a time limit."""
    count, parameters = len(derivation.chart.names), derivation.problem.model_parameters
    remedy = (
        "the fixed points do without it" if numerical else "aggregate states, or give --tau for fixed points"
    )
    if count > MAX_VARIABLES:
        return Skipped(part, f"{count:,} free probabilities are past the limit of {MAX_VARIABLES}; {remedy}")
    is_quick = not parameters and likely_size(derivation.chart) <= _SURELY_QUICK
    if deadline.seconds is not None:
        seconds = min(seconds, 0.3 * deadline.remaining) if numerical else 0.9 * deadline.remaining
    if seconds <= 0:
        return Skipped(part, str(deadline.expired()), timed_out=True)

    def limited() -> T:
        # The budget refuses a hopeless form at once. Its estimates are on the high side.
        with budget.limited(2 * seconds):
            return work()

    found = attempt(part, limited, Deadline(None if is_quick and deadline.seconds is None else seconds))
    if isinstance(found, Skipped):
        more = "" if numerical else ", or raise --timeout"
        return Skipped(
            part, f"the closed form would take over {seconds:.2g} s; {remedy}{more}", found.timed_out
        )
    return found


def _drawn(result: Gibbs, deadline: Deadline) -> tuple[Branches, RegimeGrid]:
    from greedify.analyses.gibbs_branches import regime_grid, sweep
    from greedify.analyses.gibbs_points import Solver

    solver = Solver(result.forms.derivation, result.forms.conditions, deadline, share=0.2)
    branches = result.sweep or sweep(solver, *_usual_range(result.problem, result.tau))
    return branches, regime_grid(solver.critic, branches.lo, branches.hi)


def _usual_range(problem: Problem, tau: Fraction | None) -> tuple[Fraction, Fraction]:
    """From nearly greedy to nearly uniform, on the scale of the rewards."""
    scale = max(abs(to_fraction(action.reward, "reward")) for row in problem.actions for action in row) or 1
    lo, hi = Fraction(scale, 500), Fraction(3 * scale)
    return (lo, hi) if tau is None else (min(lo, tau / 2), max(hi, 2 * tau))


def require_suitable(problem: Problem, method: GibbsMethod) -> None:
    is_tabular = all(vector == ((state, 1),) for state, vector in enumerate(problem.features))
    if (
        method.critic == "lookahead"
        and problem.given_action_features
        and is_tabular
        and not problem.aggregation
    ):
        raise InputError(
            "the lookahead critic fits state values, but the only approximator here is action_features; "
            "use the critic advantage or q, or give features or an aggregation"
        )


def _temperature(value: Any, what: str) -> Fraction:
    tau = to_fraction(value, what)
    if tau <= 0:
        raise InputError(f"{what} must be positive, not {to_text(tau)}; for greedy policies, use check")
    if not Fraction(1, 10**TAU_DECADES) <= tau <= 10**TAU_DECADES:
        raise LimitError(
            f"{what} is limited to between 1e-{TAU_DECADES} and 1e{TAU_DECADES}; rescale rewards"
        )
    return tau


def _ends(tau_range: Any) -> tuple[Fraction, Fraction]:
    if isinstance(tau_range, str) or not hasattr(tau_range, "__len__") or len(tau_range) != 2:
        raise InputError(f"tau_range is a pair of temperatures, not {quoted(tau_range)}")
    lo, hi = (_temperature(end, "each end of the range of tau") for end in tau_range)
    if not lo * Fraction(1_000_001, 1_000_000) < hi:
        raise InputError(f"the range of tau must rise, not run from {to_text(lo)} to {to_text(hi)}")
    return lo, hi


def gibbs_conventions(problem: Problem, method: GibbsMethod) -> list[str]:
    from greedify.analyses.conventions import conventions

    fit, discount, *_ = conventions(problem, method.of_values)
    if method.critic == "advantage":
        fit = fit.replace(
            "state values", "advantages with state values" if method.bootstraps else "advantages"
        )
    softened = "the one-step look-ahead" if method.critic == "lookahead" else "w·φ"
    return [fit, discount, f"the policy is the softmax of {softened} over τ, and w is the fit of least norm"]
