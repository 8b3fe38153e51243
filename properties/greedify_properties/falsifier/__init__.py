"""Search for a counterexample to a statement, and count how much the search really tested."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterable
from contextlib import closing, redirect_stdout
from dataclasses import dataclass
from typing import Literal

from greedify_core import progress
from greedify_core.conversion import to_whole
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, quoted, suggestion
from greedify_core.workers import map_in_order
from greedify_properties.falsifier.shard import INTERRUPTED, Counterexample, Shard, Tally, run_shard
from greedify_properties.statements import locate, resolve
from greedify_properties.statements.statement import Statement

EXAMPLES, EXAMPLES_WITH_DROP = 200, 1000
MIN_DISTINCT = 10
_SHARD_EXAMPLES = 100


@dataclass(frozen=True)
class Outcome:
    statement: Statement
    dropped: tuple[str, ...]
    seed: int
    tally: Tally

    @property
    def counterexample(self) -> Counterexample | None:
        return self.tally.counterexample

    @property
    def verdict(self) -> Literal["refuted", "undecided", "not falsified"]:
        return "refuted" if self.counterexample else "undecided" if self.reason else "not falsified"

    @property
    def reason(self) -> str | None:
        """Why a search that found no counterexample is still not a pass."""
        tally, share = self.tally, self.statement.min_share
        if self.counterexample:
            return None
        if tally.stopped:
            return f"the search stopped early: {tally.stopped}"
        if tally.unconfirmed:
            count = len(tally.unconfirmed)
            return f"{count:,} of the examples failed in floating point, but not in exact arithmetic"
        if tally.non_vacuous < share * tally.examples:
            return f"under {share:.0%} of the examples were non-vacuous; build cases that meet the hypotheses"
        if len(tally.distinct) < MIN_DISTINCT:
            return f"fewer than {MIN_DISTINCT} distinct examples were non-vacuous; try more, or wider cases"
        return None


def search(
    statement: str | Statement,
    *,
    drop: str | Iterable[str] = (),
    examples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Test a `Statement`, a built-in one by name, or `FILE.py:NAME`. `jobs` changes no outcome."""
    deadline = Deadline(timeout)
    source = locate(statement)
    with redirect_stdout(sys.stderr):
        found = resolve(source)
    dropped = tuple(dict.fromkeys([drop] if isinstance(drop, str) else drop))
    for name in dropped:
        if name not in found.hypotheses:
            hint = suggestion(str(name), found.hypotheses)
            raise InputError(f"{found.name} has no hypothesis {quoted(name)}; {hint}")
    total = to_whole(
        (EXAMPLES_WITH_DROP if dropped else EXAMPLES) if examples is None else examples, "examples", 1
    )
    seed = to_whole(seed, "seed", 0)
    stop_at = time.time() + deadline.remaining if deadline.remaining < math.inf else None
    shards = (
        Shard(
            source,
            frozenset(dropped),
            seed << 64 | first,
            min(_SHARD_EXAMPLES, total - first),
            stop_at,
            not scheduler,
        )
        for first in range(0, total, _SHARD_EXAMPLES)
    )
    tally = Tally()
    try:
        with closing(map_in_order(run_shard, shards, jobs=jobs, scheduler=scheduler)) as tallies:
            for part in tallies:
                tally.add(part)
                progress.report("examples", tally.examples, total)
                if tally.counterexample or tally.stopped:
                    break
    except KeyboardInterrupt:
        tally.stopped = INTERRUPTED
    return Outcome(found, dropped, seed, tally)
