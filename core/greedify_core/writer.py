"""Write a problem back, without loss."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import yaml

from greedify_core.formula import Number, to_text
from greedify_core.problem import END, Problem, Sparse


def to_dict(
    problem: Problem, convert: Callable[[Number], Any] = to_text, spell_out_policy: bool = False
) -> dict[str, Any]:
    """The keys that differ from their defaults, with each number passed through `convert`."""
    states = problem.states

    def distribution(pairs: Any) -> Any:
        kept = {name: value for name, value in pairs if value != 0}
        certain = [name for name, value in kept.items() if value == 1 and len(kept) == 1]
        return certain[0] if certain else {name: convert(value) for name, value in kept.items()}

    def named(vector: Sparse) -> list[tuple[str, Number]]:
        return [(states[state], value) for state, value in vector]

    def dense(vector: Sparse, width: int) -> list[Any]:
        entries = dict(vector)
        return [convert(entries.get(index, Fraction(0))) for index in range(width)]

    ranges = problem.ranges if spell_out_policy else problem.declared_ranges
    policy = dict(enumerate(problem.policy)) if spell_out_policy else problem.given_policy
    data: dict[str, Any] = {
        "name": problem.name,
        "source": problem.source,
        "notes": list(problem.notes),
        "start": distribution(named(problem.start)),
        "discount": None if problem.discount == 1 else convert(problem.discount),
        "parameters": {name: str(bounds) for name, bounds in ranges.items()},
        "states": {
            state: {
                action.name: {"to": distribution([*named(action.to), (END, action.ends)])}
                | ({} if action.reward == 0 else {"reward": convert(action.reward)})
                for action in actions
            }
            for state, actions in zip(states, problem.actions)
        },
    }
    if problem.aggregation:
        data["aggregation"] = [[states[state] for state in group] for group in problem.aggregation]
    elif problem.weight_count != len(states) or any(x != ((s, 1),) for s, x in enumerate(problem.features)):
        data["features"] = {
            state: dense(x, problem.weight_count) for state, x in zip(states, problem.features)
        }
    if problem.given_action_features:
        data["action_features"] = {
            state: {action.name: dense(x, problem.action_weight_count) for action, x in zip(actions, vectors)}
            for state, actions, vectors in zip(states, problem.actions, problem.given_action_features)
        }
    data["policy"] = {
        states[state]: distribution(zip((action.name for action in problem.actions[state]), chances))
        for state, chances in policy.items()
    }
    if not isinstance(problem.weighting, str):
        data["weighting"] = {state: convert(weight) for state, weight in named(problem.weighting)}
    elif problem.weighting != "visits":
        data["weighting"] = problem.weighting
    if problem.inputs:
        data["inputs"] = {
            state: convert(lo) if lo == hi else [convert(lo), convert(hi)]
            for state, (lo, hi) in zip(states, problem.inputs)
        }
    data["claims"] = [claim.to_dict() for claim in problem.claims]
    return {key: value for key, value in data.items() if value not in (None, "", [], {})}


def to_json(problem: Problem) -> str:
    text = json.dumps(to_dict(problem), indent=2, ensure_ascii=False)
    return re.sub("[^\n -~]", lambda c: c[0] if c[0].isprintable() else json.dumps(c[0])[1:-1], text) + "\n"


_INLINE_DEPTH = {"states": 2, "claims": 2} | dict.fromkeys(
    ("notes", "parameters", "aggregation", "features", "action_features", "policy", "inputs"), 1
)


def to_yaml(problem: Problem) -> str:
    """Laid out as people write it: one line for each action, vector and claim."""
    pairs = [
        (_node(key, 0), _node(value, _INLINE_DEPTH.get(key, 0))) for key, value in to_dict(problem).items()
    ]
    root = yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=False)
    text = yaml.serialize(root, Dumper=yaml.CBaseDumper, allow_unicode=True, width=2**30)
    return text.replace("\N{NO-BREAK SPACE}", "\\_")


def _node(value: Any, block_levels: int) -> yaml.Node:
    inline = block_levels <= 0
    if isinstance(value, dict):
        pairs = [(_node(key, 0), _node(entry, block_levels - 1)) for key, entry in value.items()]
        return yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=inline)
    if isinstance(value, list):
        return yaml.SequenceNode(
            "tag:yaml.org,2002:seq", [_node(x, block_levels - 1) for x in value], None, None, inline
        )
    needs_quotes = value in ("<<", "null", "~") or not value.isprintable()
    return yaml.ScalarNode("tag:yaml.org,2002:str", value, style='"' if needs_quotes else None)
