"""The report of attractors and pathologies."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from greedify.analyses.attractors import Iterate, Outcomes, Region, Representable, Survey
from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Span, Table, separated
from greedify.report.derivation import LEAST_NORM
from greedify.report.exact import BRIEF, IN_TABLE, in_range
from greedify.report.framing import counted
from greedify_core.claim import PATHOLOGIES
from greedify_core.problem import Problem
from greedify_symbolic.spaces.line import merged
from greedify_symbolic.where import Where

THETA = Math.symbol("θ", r"\theta")
_MOST_STATES = 5
_MOST_ROWS = 12
_MOST_REGIONS_IN_DETAIL = 5
_MOST_ROWS_IN_DETAIL = 10


def survey_blocks(problem: Problem, survey: Survey) -> list[Block]:
    if survey.regions:
        return _region_blocks(problem, survey.regions)
    if survey.outcomes is None or survey.representable is None:
        return []
    blocks = [Heading("Attractors"), *_outcome_blocks(problem, survey.outcomes)]
    return [*blocks, Line(_representable(survey.representable)), _pathology_line(survey.outcomes)]


def policy_writer(problem: Problem, iterates: Sequence[Iterate]) -> Callable[[Iterate], str]:
    """Where many states have a choice, it names the few that best tell the policies apart."""
    deciding = [state for state, actions in zip(problem.states, problem.actions) if len(actions) > 1]
    shown = deciding
    if len(deciding) > _MOST_STATES:
        shown = []

        def told_apart(state: str) -> int:
            return len({tuple(x.policy[s] for s in (*shown, state)) for x in iterates[:_MOST_ROWS]})

        for _ in range(_MOST_STATES - 1):
            shown.append(max((state for state in deciding if state not in shown), key=told_apart))
        shown.sort(key=problem.state_index.__getitem__)

    def write(iterate: Iterate) -> str:
        choices = [f"{state}: {iterate.policy[state]}" for state in shown]
        return ", ".join(choices + ["..."] * (len(shown) < len(deciding))) or "the only one"

    return write


def remarks(iterate: Iterate) -> list[str]:
    kinds = {"tie at": [*iterate.ties], "least-norm fit decides": [*iterate.least_norm]}
    return [
        f"{kind} {f'{len(states)} states' if states[3:] else ', '.join(states)}"
        for kind, states in kinds.items()
        if states
    ]


def _outcome_blocks(problem: Problem, outcomes: Outcomes) -> list[Block]:
    api, avi = outcomes.api, outcomes.avi.fixed_points
    shared = {_identity(x) for x in api.fixed_points} & {_identity(x) for x in avi if x.unique}
    groups = [
        *(
            ("API and AVI fixed point" if _identity(x) in shared else "API fixed point", [x])
            for x in api.fixed_points
        ),
        *((f"API cycle of {len(cycle)}", cycle) for cycle in api.cycles),
        *(
            ("AVI fixed point" if x.unique else "AVI continuum, through", [x])
            for x in avi
            if _identity(x) not in shared
        ),
    ]
    entries = [("" if i else label, x) for label, group in groups for i, x in enumerate(group)]
    policy = policy_writer(problem, [x for _, x in entries])
    rows: list[list[Cell]] = [
        [
            label,
            policy(x),
            IN_TABLE.vector(x.exact_theta),
            IN_TABLE.value(x.exact_return),
            Marked("; ".join(remarks(x)), "warning"),
        ]
        for label, x in entries[:_MOST_ROWS]
    ]
    blocks: list[Block] = [Line("API has {}. AVI has {}.".format(*_counts(outcomes)))]
    if rows:
        blocks.append(Table(["", "policy", THETA, "return", ""], rows))
    if len(entries) > _MOST_ROWS:
        blocks.append(Line(Marked(f"and {len(entries) - _MOST_ROWS} more, which --json lists", "quiet")))
    for stops, kind in ((api.improper, "improper"), (api.no_fit, "no-fit")):
        if stops:
            count = counted(len(stops), f"{kind} policy", f"{kind} policies")
            example = policy_writer(problem, stops)(stops[0])
            blocks.append(
                Line(f"API stops at {count}{', such as' if stops[1:] else ','} {example.removesuffix('.')}.")
            )
    return blocks


def _counts(outcomes: Outcomes) -> tuple[str, str]:
    api, avi = outcomes.api, outcomes.avi.fixed_points
    return (
        f"{counted(len(api.fixed_points), 'fixed point')} and {counted(len(api.cycles), 'cycle')}",
        counted(len(avi), "fixed point") if all(x.unique for x in avi) else "infinitely many fixed points",
    )


def _identity(iterate: Iterate) -> str:
    return str((iterate.policy, [entry.value for entry in iterate.exact_theta or ()]))


def _representable(policies: Representable) -> list[Span]:
    count = counted(policies.count, "representable policy", "representable policies")
    if policies.exact_best is None:
        return [f"There {'is' if policies.count == 1 else 'are'} {count}, with no return."]
    worst, best = BRIEF.value(policies.exact_worst), BRIEF.value(policies.exact_best)
    return [f"Among {count}, the best return is ", best, " and the worst is ", worst, "."]


def _pathology_line(outcomes: Outcomes) -> Line:
    names = [
        [Marked(name, "bad"), *[LEAST_NORM] * (name in outcomes.least_norm)] for name in outcomes.pathologies
    ]
    return Line(
        ["Pathologies: ", *(span for spans in separated(names or [["none"]], [", "]) for span in spans)]
    )


def _region_blocks(problem: Problem, regions: Sequence[Region]) -> list[Block]:
    name = regions[0].interval.name
    rows: list[list[Cell]] = []
    for pathology in PATHOLOGIES:
        stretches = merged((region.interval, None) for region in regions if pathology in region.pathologies)
        where = BRIEF.where(Where.any_of(stretch.interval.where() for stretch in stretches))
        loose = any(pathology in region.least_norm for region in regions)
        rows.append(
            [pathology, [where, *[Marked(" (some of it rests on the least-norm fit)", "warning")] * loose]]
        )
    scope = Line(["for ", *in_range(name, problem.ranges[name])])
    blocks: list[Block] = [Heading("Pathologies"), scope, Table([], rows)]
    details = [block for region in regions[:_MOST_REGIONS_IN_DETAIL] for block in _detail(problem, region)]
    size = sum(len(block.rows) for block in details if isinstance(block, Table))
    is_short = len(regions) <= _MOST_REGIONS_IN_DETAIL and size <= _MOST_ROWS_IN_DETAIL
    return [*blocks, Heading("Attractors"), *(details if is_short else _overview(regions))]


def _detail(problem: Problem, region: Region) -> list[Block]:
    blocks: list[Block] = [Line([Marked("Where ", "good"), BRIEF.where(region.interval.where()), ":"], 0)]
    blocks += _outcome_blocks(problem, region)
    if region.ties_at:
        blocks.append(Line(["A tie decides at ", *separated(map(BRIEF.value, region.ties_at), ", "), "."]))
    for span, policies in region.representable[:3] if region.pathologies else ():
        scope: list[Span] = [BRIEF.where(span.interval.where()), ": "] if region.representable[1:] else []
        blocks.append(Line([*scope, *_representable(policies)]))
    return [*blocks, _pathology_line(region)]


def _overview(regions: Sequence[Region]) -> list[Block]:
    """One row for each run of regions that have as many attractors of each kind."""
    runs = merged((region.interval, (*_counts(region), bool(region.api.improper))) for region in regions)
    rows: list[list[Cell]] = [
        [BRIEF.where(run.interval.where()), api + ", or stops as improper" * stops, avi]
        for run in runs[:_MOST_ROWS]
        for api, avi, stops in [run.result]
    ]
    rest = f"and {counted(len(runs) - _MOST_ROWS, 'more row')}. " * (len(runs) > _MOST_ROWS)
    hint = f"--json lists all {len(regions)} regions, and --at {regions[0].interval.name}=VALUE shows one."
    return [Table(["where", "API", "AVI"], rows), Line(Marked(rest + hint, "quiet"))]
