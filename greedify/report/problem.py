"""The report of a problem itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice

from greedify.report.blocks import Block, Cell, Heading, Line, Marked, Math, Span, Table, separated
from greedify.report.exact import in_range
from greedify.report.framing import counted, opening
from greedify_core.formula import Number, evaluate, to_text
from greedify_core.problem import END, Action, Problem, Sparse

_MOST_ROWS = 300
_MOST_ENTRIES = 10


def number(value: Number) -> Math:
    def latex() -> str:
        import sympy

        from greedify.report.formulas import expression

        return expression(evaluate(value, lambda leaf: sympy.Symbol(leaf.args[0]), sympy.Rational))

    return Math(to_text(value), latex)


def feature_vector(vector: Sparse, width: int) -> Math:
    entries = dict(vector)
    shown = [number(entries.get(index, Fraction(0))) for index in range(min(width, _MOST_ENTRIES))]
    return Math.vector([*shown, *[Math.symbol("...", r"\ldots")] * (width > _MOST_ENTRIES)])


def weight(index: int) -> Math:
    return Math.symbol(f"θ[{index}]", f"\\theta_{{{index}}}")


def own_weights(problem: Problem) -> list[int] | None:
    """The one weight that is each state's fitted value, if the features are an aggregation."""
    if all(len(vector) == 1 and vector[0][1] == 1 for vector in problem.features):
        return [vector[0][0] for vector in problem.features]
    return None


def successors(problem: Problem, action: Action) -> list[tuple[str, Number]]:
    return _named(problem, action.to) + [(END, action.ends)] * (action.ends != 0)


def problem_report(problem: Problem) -> list[Block]:
    title, *notes = opening(problem)
    sizes = f"{counted(len(problem.states), 'state')} and {counted(problem.weight_count, 'weight')}"
    start, weighting = _distribution(_named(problem, problem.start)), problem.weighting
    weighted = [weighting] if isinstance(weighting, str) else _distribution(_named(problem, weighting))
    blocks: list[Block] = [title, *[Line(Marked(problem.source, "quiet"))] * bool(problem.source), *notes]
    blocks.append(
        Line([f"{sizes}; start ", *start, "; discount ", number(problem.discount), "; weighting ", *weighted])
    )
    if problem.ranges:
        blocks.append(Line(["with ", *_listed([in_range(*pair) for pair in problem.ranges.items()])]))
    headers: list[Cell] = ["state", "features" if own_weights(problem) is None else "weight", "action"]
    headers += ["policy", "reward", "to", *["action features"] * bool(problem.given_action_features)]
    blocks.append(Table(headers, [*islice(_rows(problem), _MOST_ROWS)]))
    if (rest := sum(map(len, problem.actions)) - _MOST_ROWS) > 0:
        blocks.append(Line(Marked(f"and {counted(rest, 'more row')}, which greedify export lists", "quiet")))
    if problem.claims:
        blocks += [Heading("Claims"), *(Line(str(claim)) for claim in problem.claims)]
    return blocks


def _rows(problem: Problem) -> Iterator[list[Cell]]:
    weights, by_action = own_weights(problem), problem.given_action_features
    for state, (name, actions) in enumerate(zip(problem.states, problem.actions)):
        features = problem.features[state]
        fitted = feature_vector(features, problem.weight_count) if weights is None else weight(weights[state])
        for index, action in enumerate(actions):
            yield [
                *(["", ""] if index else [name, fitted]),
                action.name,
                number(problem.policy[state][index]),
                number(action.reward),
                _distribution(successors(problem, action)),
                *(
                    [feature_vector(by_action[state][index], problem.action_weight_count)]
                    if by_action
                    else []
                ),
            ]


def _named(problem: Problem, vector: Sparse) -> list[tuple[str, Number]]:
    return [(problem.states[state], value) for state, value in vector]


def _distribution(chances: Sequence[tuple[str, Number]]) -> list[Span]:
    if len(chances) == 1 and chances[0][1] == 1:
        return [chances[0][0]]
    return _listed([[f"{name}: ", number(chance)] for name, chance in chances])


def _listed(items: Sequence[Sequence[Span]]) -> list[Span]:
    spans = [span for item in separated(items[:_MOST_ENTRIES], [", "]) for span in item]
    return spans + [f" and {len(items) - _MOST_ENTRIES:,} more"] * (len(items) > _MOST_ENTRIES)
