"""The report of `verify`: each verdict, and in brief what the certificate states."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from greedify.report.blocks import TONES, Block, Heading, Line, Marked
from greedify_core.errors import shortened

if TYPE_CHECKING:
    from greedify.analyses.verify import Verification
    from greedify_properties.checker import Part

_TONES: dict[str, Any] = TONES | {"rejected": "bad", "omitted": "quiet"}
_MOST_ROWS = 6


def verify_report(found: Verification) -> list[Block]:
    blocks: list[Block] = [Heading(found.name or "Certificate", top=True)]
    for part in found.findings:
        blocks += [_verdict(part), *_statements(part)]
    blocks += map(_verdict, found.claims)
    td, critic, epsilon = (found.options[name] for name in ("td", "critic", "epsilon"))
    under = ["a Monte Carlo fit" if td is None else f"TD({td})", f"critic {critic}", f"epsilon {epsilon}"]
    under += [f"only at {name} = {value}" for name, value in found.options["at"].items()]
    return [
        *blocks,
        Heading("Verdict"),
        Line([Marked(found.verdict, _TONES[found.verdict]), f": {found.reason}"]),
        Line(f"Under {', '.join(under)}."),
    ]


def _verdict(part: Part) -> Block:
    detail = f" ({part.detail})" if part.detail else ""
    return Line([Marked(part.verdict, _TONES[part.verdict]), f"  {part.subject}{detail}"])


def _statements(part: Part) -> Iterator[Block]:
    describe = {"closed forms": _theta, "greedy": _greedy, "attractors": _attractors}[part.subject]
    rows = []
    for text, group in groupby(part.pieces, key=lambda piece: describe(piece["result"])):
        places = [piece["where"] for piece in group]
        if isinstance(places[0], dict):
            rows.append((_interval(places[0], places[-1]), text))
        else:
            rows += [(shortened(" and ".join(place)), text) for place in places]
    for where, text in rows[:_MOST_ROWS]:
        yield Line(f"{where}: {text}" if where else text, indent=3)
    if len(rows) > _MOST_ROWS:
        yield Line(f"and {len(rows) - _MOST_ROWS:,} more; --json gives all", indent=3)


def _interval(first: dict[str, Any], last: dict[str, Any]) -> str:
    def end(number: Any, infinite: str) -> str:
        if isinstance(number, dict):
            return f"a root of {shortened(number['root_of'])}"
        return infinite if number is None else shortened(number)

    if first["lo"] is not None and first["lo"] == last["hi"]:
        return f"at {end(first['lo'], '')}"
    left, right = "[" if first["lo_closed"] else "(", "]" if last["hi_closed"] else ")"
    return f"on {left}{end(first['lo'], '-inf')}, {end(last['hi'], 'inf')}{right}"


def _theta(forms: dict[str, Any]) -> str:
    theta = forms["theta"]
    return theta if isinstance(theta, str) else f"θ* = ({', '.join(map(shortened, theta))})"


def _greedy(best: dict[str, list[str]] | str) -> str:
    if isinstance(best, str):
        return best
    return shortened(", ".join(f"{state} {' or '.join(actions)}" for state, actions in best.items()))


def _attractors(found: dict[str, Any]) -> str:
    api, avi = found["api"], found["avi"]
    return (
        f"API fixed points {len(api['fixed_points'])}, cycles {len(api['cycles'])}; "
        f"AVI fixed points {len(avi['fixed_points'])}; {', '.join(found['pathologies']) or 'no pathology'}"
    )
