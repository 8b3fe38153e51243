"""The part of a report that says when policy evaluation diverges."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from greedify.analyses.divergence import Stability
from greedify.report.blocks import Block, Heading, Line, Marked, Span
from greedify.report.exact import BRIEF
from greedify_core.formula import to_text
from greedify_core.method import Method
from greedify_symbolic.divergence import trace_decay

_WORDS = {
    "diverges": Marked("diverges", "bad"),
    "circles": Marked("circles without settling", "warning"),
    "converges": Marked("converges", "good"),
    "improper": Marked("has no target (the policy is improper)", "warning"),
}


def divergence_blocks(found: Mapping[str, Stability], method: Method) -> Iterator[Block]:
    by_pair = method.critic == "q"
    names = {
        "expected-td": f"Expected {'SARSA' if by_pair else 'TD'}({to_text(trace_decay(method))})",
        "fitted-value-iteration": "Fitted value iteration",
    }
    yield Heading("Divergence of policy evaluation, from the worst start")
    for algorithm, stability in found.items():
        fates = {name: where for name, where in stability.where.items() if where.clauses}
        for name, where in fates.items():
            spans: list[Span] = [f"{names[algorithm]} ", _WORDS[name]]
            if len(fates) > 1:
                spans += [" elsewhere"] if name == "converges" else [" exactly when ", BRIEF.where(where)]
            if name == "circles" and algorithm == "expected-td":
                spans.append("; a constant step size spirals outward")
            yield Line(spans)
