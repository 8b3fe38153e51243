"""The report on a Gibbs actor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from greedify.analyses.gibbs import gibbs_conventions
from greedify.analyses.gibbs_forms import Equation, Forms
from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Span, Table, separated
from greedify.report.exact import BRIEF, Notation, parameter
from greedify.report.framing import closing_with, counted, opening
from greedify_core.formula import to_text
from greedify_core.problem import Problem

if TYPE_CHECKING:
    from greedify.analyses.gibbs import Gibbs
    from greedify.analyses.gibbs_branches import Branches
    from greedify.analyses.gibbs_points import Optimal, Point

TAU, KAPPA_MAX = Math.symbol("τ", r"\tau"), Math.symbol("κ*", r"\kappa^*")
_EQUALS = Math.symbol(" = ", "=")
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CONDITION = 30, 5, 2_000
_NO_FIT = {
    "improper": "improper: with discount 1, every Gibbs policy may run for ever, so none has a value",
    "no-fit": "no fit: the TD equation has no solution at almost every Gibbs policy",
}
_EVENTS = {
    "fold": "fold",
    "branching": "another branch crosses",
    "onset": "stability changes",
    "threshold": "κ* = 1",
}


def gibbs_report(result: Gibbs, notation: Notation = BRIEF) -> list[Block]:
    blocks = opening(result.problem)
    if result.outcome in _NO_FIT:
        blocks.append(Line(Marked(_NO_FIT[result.outcome], "warning")))
    blocks += _closed_forms(result.forms, notation, is_all_there_is=not (result.tau or result.sweep))
    columns = watched(result)
    if result.solutions and result.tau:
        blocks += [
            Heading(f"Fixed points at τ = {min(to_text(result.tau), _decimal(result.tau), key=len)}"),
            *_fixed_points(result, columns),
        ]
    if result.sweep:
        blocks += _branches(result.sweep, columns)
    if result.optimum:
        blocks += [Heading("Best policy of the actor, by gradient ascent"), _optimum(result.optimum, columns)]
    return blocks + closing_with(gibbs_conventions(result.problem, result.method), result.skipped)


def _decimal(number: Fraction) -> str:
    """Exactly, or else as a fraction."""
    text = repr(float(number))
    return text if Fraction(text) == number else to_text(number)


def watched(result: Gibbs) -> list[tuple[str, str]]:
    """One state and action for each gap between preferences, as far as there is room."""
    family, problem = result.forms.derivation.family, result.problem
    return [pair_names(problem, gap.state, gap.action) for gap in family.gaps[:_MOST_COLUMNS]]


def pair_names(problem: Problem, state: int, action: int) -> tuple[str, str]:
    return problem.states[state], problem.actions[state][action].name


def _closed_forms(forms: Forms, notation: Notation, is_all_there_is: bool) -> list[Block]:
    if forms.equations is None:
        return []
    blocks: list[Block] = [Heading("Fixed-point conditions")]
    roomy = replace(notation, longest_formula=_LONGEST_CONDITION) if is_all_there_is else notation
    blocks += [Line(_equation(equation, roomy)) for equation in forms.equations]
    blocks += [Line(["where ", *_variable(*pair)]) for pair in forms.variables.items()]
    if not forms.equations:
        blocks.append(Line("none: no weight changes the policy in any state that is visited"))
    if parameters := forms.derivation.problem.model_parameters:
        remark = f"for almost all {', '.join(parameters)}; --at solves a special value on its own"
        blocks.append(Line(Marked(remark, "quiet")))
    rows: list[list[Cell]] = [["critic", Math.symbol("w", "w"), notation.vector(forms.weights)]]
    if forms.fisher is not None:
        fisher = [notation.vector(row) for row in forms.fisher[: None if notation.in_full else _MOST_COLUMNS]]
        fisher += [Math.symbol("...", r"\vdots")] * (len(fisher) < len(forms.fisher))
        rows += [
            ["return", Math.symbol("J", "J"), notation.value(forms.expected_return)],
            ["gradient", Math.symbol("∇J", r"\nabla J"), notation.vector(forms.gradient)],
            [
                "natural gradient",
                Math.symbol("F⁺∇J", r"F^+\nabla J"),
                notation.vector(forms.natural_gradient),
            ],
            ["Fisher matrix", Math.symbol("F", "F"), fisher[0]],
        ]
        rows += [["", "", row] for row in fisher[1:]]
    return [*blocks, Heading("Closed forms"), Table([], rows)]


def _equation(equation: Equation, notation: Notation) -> Math:
    name, _, rest = str(equation.odds).partition("/")
    if rest == f"(1 - {name})":
        left = [Math.symbol(" logit ", r"\operatorname{logit}"), parameter(name)]
    else:
        left = [Math.symbol(" log", r"\log"), Math.vector([Math.of(equation.odds)])]
    return Math.joined(TAU, *left, _EQUALS, notation.value(equation.gap))


def _variable(name: str, meaning: dict[str, Any]) -> list[Span]:
    if "state" in meaning:
        return [parameter(name), _EQUALS, *chance(meaning["state"], meaning["action"])]
    summands = [(c, f"θ[{i}]", rf"\theta_{{{i}}}") for i, c in enumerate(meaning["direction"])]
    terms = [
        Math.symbol(text, latex) if c == "1" else Math.symbol(f"({c})*{text}", f"({c}){latex}")
        for c, text, latex in [*summands, (meaning["offset"], "1/τ", r"/\tau")]
        if c != "0"
    ]
    exponent = Math.joined(*separated(terms, Math.symbol(" + ", "+")))
    return [Math.joined(parameter(name), _EQUALS, Math.symbol("exp", r"\exp"), Math.vector([exponent]))]


def chance(state: str, action: str) -> list[Span]:
    return [Math.symbol("π", r"\pi"), f"({action}", Math.symbol(" | ", r"\mid"), f"{state})"]


def figure(value: float | None, digits: int = 6) -> str:
    return "none" if value is None or math.isnan(value) else f"{value + 0.0:.{digits}g}"


def _probability(point: Point, state: str, action: str) -> str:
    """Nine digits of it, or of its distance from 1."""
    logs = point.log_policy[state]
    others = [log for name, log in logs.items() if name != action]
    if others and max(others) < math.log(1e-6):
        rest = max(others) + math.log(sum(math.exp(log - max(others)) for log in others))
        return f"1 - {_from_log(rest)}"
    return _from_log(logs[action])


def _from_log(log: float) -> str:
    if log > math.log(1e-6):
        return f"{math.exp(log):.9f}"
    if log < -1e9:
        return f"exp({log:.6g})"
    exponent = math.floor(log / math.log(10))
    return f"{math.exp(log - exponent * math.log(10)):.4g}e{exponent}"


def _cells(point: Point, columns: Sequence[tuple[str, str]]) -> list[Cell]:
    chances = [_probability(point, *column) for column in columns]
    return [*chances, figure(point.kappa_max, 7), *_quality(point)]


def _quality(point: Point) -> list[Cell]:
    # Gradient ascent places the optimum only to about six decimals.
    return [
        figure(point.expected_return),
        figure(round(point.distance.policy, 6) if point.distance else None, 3),
    ]


def _headers(columns: Sequence[tuple[str, str]]) -> list[Cell]:
    return [*(chance(*column) for column in columns), KAPPA_MAX, "return", "from best"]


def _stability(kappa_max: float | None) -> Cell:
    if kappa_max == 0:
        return Marked("unstable", "bad")
    if kappa_max is None or kappa_max > 1:
        return Marked("stable", "good")
    return [Marked("stable only for ", "warning"), Math.symbol("κ < κ*", r"\kappa < \kappa^*")]


def _fixed_points(result: Gibbs, columns: Sequence[tuple[str, str]]) -> list[Block]:
    assert result.solutions is not None
    points, size = result.solutions.points, len(result.solutions.coordinates)
    rows = [[*_cells(point, columns), _stability(point.kappa_max)] for point in points[:_MOST_ROWS]]
    blocks: list[Block] = [Table([*_headers(columns), ""], rows)] if rows else []
    if len(points) > _MOST_ROWS or len(result.forms.derivation.family.gaps) > len(columns):
        blocks.append(Line(Marked("--json has every fixed point and every probability", "quiet")))
    count = counted(len(points), "fixed point")
    if result.complete:
        return [
            *blocks,
            Line([Marked("complete", "good"), f": {count}, and it is proved that no other exists"]),
        ]
    doubt = (
        f"others are not ruled out, in {counted(size, 'effective dimension')}; "
        "a longer --timeout may help, unless τ is at a tangency or returns are unbounded"
    )
    return [*blocks, Line([Marked("incomplete", "warning"), f": {count} certified, but {doubt}"])]


def _branches(sweep: Branches, columns: Sequence[tuple[str, str]]) -> list[Block]:
    blocks: list[Block] = []
    for number, branch in enumerate(sweep.branches[:_MOST_ROWS], 1):
        rows = [
            [figure(point.tau, 10), *_cells(point, columns), Marked(_EVENTS.get(event, ""), "warning")]
            for point, event in ((branch.points[index], event) for index, event in branch.events.items())
        ]
        blocks += [
            Heading(f"Branch {number} of {len(sweep.branches)}"),
            Table([TAU, *_headers(columns), ""], rows),
        ]
        if branch.broken:
            blocks.append(Line(Marked("it could not be followed further", "warning")))
    if not sweep.branches:
        blocks += [Heading("Branches"), Line("no fixed point was found in this range")]
    if not sweep.seeds_complete:
        blocks.append(Line(Marked("not every fixed point is known, so branches may be missing", "warning")))
    if sweep.limits:
        rows = [
            [*(figure(round(limit.policy[state][action], 6)) for state, action in columns), *_rounded(limit)]
            for limit in sweep.limits[:_MOST_ROWS]
        ]
        headers = [*(chance(*column) for column in columns), "return", "from best"]
        blocks += [Heading("Limits as τ → 0"), Table(headers, rows)]
    return blocks


def _rounded(limit: Point) -> list[Cell]:
    values = (limit.expected_return, limit.distance.policy if limit.distance else None)
    return [figure(value and round(value, 6)) for value in values]


def _optimum(optimum: Optimal, columns: Sequence[tuple[str, str]]) -> Line:
    spans: list[Span] = []
    for state, action in columns:
        spans += [*chance(state, action), f" = {figure(round(optimum.policy[state][action], 6))}, "]
    return Line([*spans, f"return {figure(round(optimum.expected_return, 7))}"])
