"""The reports of `find`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from greedify.analyses.examples import Example, RewardRegion
from greedify.report.attractors import survey_blocks
from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Table, separated
from greedify.report.exact import FULL, in_range, parameter
from greedify.report.framing import closing, counted, problem_file
from greedify_core.formula import to_text
from greedify_properties.search.conditions import Demands
from greedify_properties.search.structures import Family
from greedify_symbolic.where import Relation, Where

if TYPE_CHECKING:
    from greedify.analyses.find import Rewards, Search

_DEMANDS = {"unique": "is unique", "exact": "is exact", "no_ties": "leaves no tie"}
_WAIVERS = {"unique": "--non-unique", "exact": "--inexact", "no_ties": "--ties"}
_MOST_CASES = 4


def rewards_report(found: Rewards) -> list[Block]:
    title = f"Rewards for {found.goal.pathology} in: {found.structure.name or 'Unnamed problem'}"
    blocks: list[Block] = [Heading(title, top=True), *_demanded(found.goal.demands)]
    if found.region:
        blocks += _region_blocks(found.region)
    for example in found.examples:
        blocks += _example_blocks(example, _kind_of_values(example))
    if found.stopped:
        blocks.append(Line([Marked("undecided", "warning"), f": {found.stopped}"]))
    if found.reason:
        blocks.append(Line([Marked("There are none", "good"), f", which is proved: {found.reason}."]))
    if found.in_the_way:
        blocks.append(Line(f"With {' '.join(_WAIVERS[name] for name in found.in_the_way)} there are some."))
    return blocks + closing(found.structure, found.goal.method, found.skipped)


def search_report(found: Search) -> list[Block]:
    blocks: list[Block] = []
    for example in found.examples:
        blocks += _example_blocks(example, "Found")
    td = found.goal.method.td
    fit = "Monte Carlo" if td is None else f"TD({to_text(td)})"
    blocks += [Heading(f"Class searched for {found.goal.pathology}"), *map(Line, _class_lines(found.family))]
    blocks += [Line(f"Any real rewards. {fit} fit of state values, weighted by visits.")]
    blocks += _demanded(found.goal.demands)
    rows: list[list[Cell]] = []
    for (states, exhausted), group in groupby(found.searched, key=lambda x: (x.states, x.exhausted)):
        tallies = [*group]
        actions = " to ".join(dict.fromkeys(str(x.actions) for x in (tallies[0], tallies[-1])))
        counts = (sum(x.structures for x in tallies), sum(x.found for x in tallies))
        rows.append(
            [str(states), actions, *(f"{x:,}" for x in counts), "exhausted" if exhausted else "in part"]
        )
    if rows:
        blocks.append(Table(["states", "actions", "structures", "found", ""], rows))
    return [*blocks, *map(Line, _conclusions(found))]


def _conclusions(found: Search) -> Iterator[Cell]:
    proved = Marked("proved", "good")
    if found.smallest:
        yield [proved, ": nothing in this class with fewer states, or as many and fewer actions, has it."]
    if found.verdict == "none":
        yield [proved, ": no problem in this class has it."]
    if found.stopped:
        resume = found.searched[-1].states if found.searched else found.family.min_states
        yield [
            Marked("Stopped early", "warning"),
            f": {found.stopped}. To go on, give --min-states {resume}.",
        ]


def _class_lines(family: Family) -> Iterator[str]:
    chance = (
        f"probabilities in multiples of 1/{family.denominator}" if family.denominator > 1 else "no chance"
    )
    sizes = f"{family.min_states} to {family.max_states} states, all reachable from one start"
    yield f"{sizes}; at most {family.max_actions} actions in each, no two with the same move."
    largest = family.largest_feature
    approximator = "any aggregation"
    if family.weights:
        approximator = (
            f"at most {counted(family.weights, 'weight')}, with whole features from -{largest} to {largest}"
        )
    loops = "Loops allowed" if family.loops else "No loops"
    yield f"{loops}; {chance}; discount {to_text(family.discount)}; {approximator}."


def _demanded(demands: Demands) -> list[Block]:
    held = [text for name, text in _DEMANDS.items() if getattr(demands, name)]
    text = " and ".join(filter(None, [", ".join(held[:-1]), *held[-1:]]))
    return [Line(f"The fit of every proper deterministic policy {text}.")] if held else []


def _kind_of_values(example: Example) -> str:
    if example.whole:
        return "The smallest whole numbers" if example.settled else "Whole numbers, not proved the smallest"
    return "An example, as no whole numbers will do" if example.settled else "An example"


def _example_blocks(example: Example, heading: str) -> Iterator[Block]:
    yield Heading(heading)
    yield from problem_file(example.problem)
    _, *attractors = survey_blocks(example.problem, example.survey)
    yield from [Heading("Confirmed by check"), *attractors]


def _region_blocks(region: RewardRegion) -> Iterator[Block]:
    yield Heading("Exact region")
    if not region.actions:
        ranges = separated((in_range(*pair) for pair in region.ranges.items()), [", "])
        yield Line(["with ", *(span for spans in ranges for span in spans)])
    elif not all(name == f"r_{state}_{action}" for name, (state, action) in region.actions.items()):
        yield Table(
            ["reward", "state", "action"], [[parameter(x), *pair] for x, pair in region.actions.items()]
        )
    (equations,) = region.equations.clauses
    rows: list[list[Cell]] = [["and" * bool(number), _shown(x)] for number, x in enumerate(equations)]
    if not (region.cases.always and equations):
        lead = ["and"] * bool(equations) + ["either"] * bool(region.cases.clauses[1:])
        rows += _case_rows(" ".join(lead), region.cases)
    yield Table([], [*rows, *_case_rows("but not", region.ties)])


def _case_rows(lead: str, where: Where) -> Iterator[list[Cell]]:
    for number, clause in enumerate(where.clauses[:_MOST_CASES]):
        yield ["or" if number else lead, _shown(*clause[:1])]
        for relation in clause[1:]:
            yield ["", ("and ", _shown(relation))]
    if (rest := len(where.clauses) - _MOST_CASES) > 0:
        yield ["or", Marked(f"{counted(rest, 'more case')}, which --json lists", "quiet")]


def _shown(*relations: Relation) -> Math:
    return FULL.where(Where.all_of(relations))
