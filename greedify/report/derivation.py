"""The report of closed forms and greedy regions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from greedify.analyses.greedy import GreedyChoice, GreedyCondition, GreedyRegion, GreedyTable
from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Span, Table, separated
from greedify.report.exact import FULL, Notation, in_range
from greedify.report.framing import closing, listed, opening
from greedify_core.problem import Problem
from greedify_symbolic.where import Where

if TYPE_CHECKING:
    from greedify.analyses.derive import ClosedForms, Derivation, ExceptionalCase

THETA, RETURN = Math.symbol("θ* = ", r"\theta^* ="), Math.symbol("J = ", "J =")
LEAST_NORM = Marked(" (rests on the least-norm fit)", "warning")
NO_FIT = {
    "improper": "improper: the policy may never end, so it has no value",
    "no-fit": "no-fit: the TD equation has no solution",
}
_WIDEST_VECTOR = 100
_MOST_ROWS = 12
_MOST_CASES = 4


def derivation_report(derivation: Derivation) -> list[Block]:
    problem, domain = derivation.problem, derivation.exact_domain
    blocks = [*opening(problem), Heading("Values and weighting")]
    pairs = zip(problem.states, derivation.exact_values.values(), derivation.exact_weighting.values())
    rows = [(state, FULL.value(value), FULL.value(share)) for state, value, share in pairs]
    v, mu = Math.symbol("v", "v"), Math.symbol("μ", r"\mu")
    if max(len(value.text) + len(share.text) for _, value, share in rows) <= _WIDEST_VECTOR:
        blocks.append(Table(["state", v, mu], rows))
    else:
        blocks += [Line([v, f"({state}) = ", value]) for state, value, _ in rows]
        blocks += [Line([mu, f"({state}) = ", share]) for state, _, share in rows]
    for symbol, name in ((v, "values"), (mu, "weighting")):
        if name in domain and not domain[name].always:
            blocks.append(Line([symbol, " holds", *_on(domain[name], FULL)]))
    return blocks + fit_blocks(derivation, FULL) + closing(problem, derivation.method, derivation.skipped)


def fit_blocks(derivation: Derivation, notation: Notation) -> list[Block]:
    """θ*, J, their exceptions and the greedy regions."""
    problem, domain = derivation.problem, derivation.exact_domain
    blocks: list[Block] = [Heading("Fitted weights")]
    blocks += _theta_lines(derivation, notation, _on(domain.get("theta"), notation))
    if derivation.exact_return is not None:
        returned = [
            RETURN,
            notation.value(derivation.exact_return),
            *_on(domain.get("expected_return"), notation),
        ]
        blocks.append(Line(returned))
    if context := _context(problem, derivation):
        blocks.append(Line(context))
    if any(map(notation.abbreviates, derivation.exact_theta or ())):
        blocks.append(Line(Marked("greedify derive prints long formulas in full", "quiet")))
    cases = [case for case in derivation.exceptional or () if notation.in_full or _alters_fit(case)]
    for case in cases if notation.in_full else cases[:_MOST_CASES]:
        blocks += _case_lines(case, notation)
    if not notation.in_full and len(cases) > _MOST_CASES:
        blocks.append(
            Line(Marked(f"and {len(cases) - _MOST_CASES} more cases, which greedify derive lists", "quiet"))
        )
    if derivation.greedy and (table := _greedy_table(problem, derivation.greedy, notation)):
        blocks += [Heading("Greedy action"), *table]
    return blocks


def _on(domain: Where | None, notation: Notation) -> list[Span]:
    if domain is None or domain.always:
        return []
    if domain.negated and (len(domain.clauses) > 2 or len(str(domain)) > _WIDEST_VECTOR):
        return [", except in the cases below"]
    if not notation.in_full and len(str(domain)) > _WIDEST_VECTOR:
        return [", except perhaps on the boundaries"]
    return [", " if domain.negated else ", where ", notation.where(domain)]


def _context(problem: Problem, derivation: Derivation) -> list[Span]:
    parts: list[list[Span]] = []
    if problem.aggregation and derivation.method.critic == "v" and len(problem.states) <= _MOST_ROWS:
        groups = (
            ", ".join(problem.states[s] for s, x in enumerate(problem.features) if x[0][0] == i)
            for i in range(problem.weight_count)
        )
        parts.append(["for the groups " + " ".join(f"{{{group}}}" for group in groups)])
    if names := derivation.names:
        ranges = [in_range(name, problem.ranges[name]) for name in names]
        parts.append(["with ", *(span for spans in separated(ranges, [", "]) for span in spans)])
    return [span for spans in separated(parts, [", "]) for span in spans]


def _alters_fit(case: ExceptionalCase) -> bool:
    return not {"theta", "expected_return", "unique"}.isdisjoint(case.differing)


def _theta_lines(forms: ClosedForms, notation: Notation, after: list[Span], indent: int = 1) -> list[Block]:
    if forms.exact_theta is None:
        return [Line([Marked(NO_FIT[forms.outcome], "warning"), *after], indent)]
    if not forms.unique:
        after = [Marked(" (not unique: this is the least-norm fit)", "warning"), *after]
    vector = notation.vector(forms.exact_theta)
    if len(vector.text) <= _WIDEST_VECTOR or not notation.in_full:
        return [Line([THETA, vector, *after], indent)]
    entries = [
        Line([Math.symbol(f"θ*[{index}] = ", f"\\theta^*_{{{index}}} ="), notation.value(entry)], indent)
        for index, entry in enumerate(forms.exact_theta)
    ]
    return [*entries, *([Line(["This is θ*", *after], indent)] if after else [])]


def _case_lines(case: ExceptionalCase, notation: Notation) -> Iterator[Block]:
    yield Line(["Where ", notation.where(case.where), ":"])
    if not {"theta", "unique", "outcome"}.isdisjoint(case.differing):
        yield from _theta_lines(case, notation, [], indent=2)
    if "expected_return" in case.differing and case.exact_return is not None:
        yield Line([RETURN, notation.value(case.exact_return)], 2)
    if not notation.in_full:
        return
    for name, symbol, exact in (
        ("values", "v", case.exact_values),
        ("weighting", r"\mu", case.exact_weighting),
    ):
        if name in case.differing:
            label = Math.symbol(f"{'v' if name == 'values' else 'μ'} = ", f"{symbol} =")
            yield Line([label, Math.vector(map(notation.value, exact.values()))], 2)
    if case.greedy:
        yield from _greedy_table(case.problem, case.greedy, notation)


def _greedy_table(problem: Problem, greedy: GreedyTable, notation: Notation) -> list[Block]:
    states = [state for state, actions in zip(problem.states, problem.actions) if len(actions) > 1]
    rows = {state: _state_rows(greedy[state], notation) for state in states}
    if not notation.in_full and sum(map(len, rows.values())) > _MOST_ROWS:
        # The states whose choice can flip are the news.
        states.sort(key=lambda state: len(rows[state]) < 2)
    shown: list[list[Cell]] = []
    for position, state in enumerate(states):
        if not notation.in_full and shown and len(shown) + len(rows[state]) > _MOST_ROWS:
            rest = Marked(f"greedify derive also lists {listed(states[position:], 4)}", "quiet")
            return [Table([], shown), Line(rest)]
        shown += [["" if i else state, *row] for i, row in enumerate(rows[state])]
    return [Table([], shown)] if shown else []


def _state_rows(
    entries: Sequence[GreedyRegion | GreedyChoice | GreedyCondition], notation: Notation
) -> list[list[Cell]]:
    conditions = [entry for entry in entries if isinstance(entry, GreedyCondition) and entry.where.clauses]
    if notation.in_full or not conditions:
        return [_greedy_row(entry, notation) for entry in entries]
    if any(notation.abbreviates(r.left) for x in conditions for clause in x.where.clauses for r in clause):
        remark = Marked("by long conditions, which greedify derive prints", "quiet")
        return [[" or ".join(entry.action for entry in conditions), remark]]
    return [_greedy_row(entry, notation) for entry in conditions]


def _greedy_row(entry: GreedyRegion | GreedyChoice | GreedyCondition, notation: Notation) -> list[Cell]:
    if isinstance(entry, GreedyCondition):
        return [entry.action, [notation.where(entry.where), *[LEAST_NORM] * entry.least_norm]]
    taken, *tied = entry.actions or (f"none ({entry.outcome})",)
    action = taken + f", tied with {', '.join(tied)}" * bool(tied)
    if isinstance(entry, GreedyChoice):
        return [[action, *[LEAST_NORM] * entry.least_norm]]
    where: list[Span] = [notation.where(entry.interval.where())]
    if entry.least_norm and entry.least_norm[0].interval == entry.interval:
        where.append(LEAST_NORM)
    elif entry.least_norm:
        loose = Where.any_of(span.interval.where() for span in entry.least_norm)
        where += [
            Marked(" (rests on the least-norm fit where ", "warning"),
            notation.where(loose),
            Marked(")", "warning"),
        ]
    return [action, where]
