"""Property-test a statement."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any

from greedify.analyses.result import DONE, REFUTED, UNDECIDED, Result
from greedify.report.blocks import Block, Heading, Line, Marked, Table
from greedify.report.framing import problem_file
from greedify_core.errors import InputError
from greedify_properties.falsifier import Outcome, search
from greedify_properties.falsifier.shard import Counterexample
from greedify_properties.statements.statement import Statement, summary


def falsify(
    statement: str | Statement,
    *,
    drop: str | Iterable[str] = (),
    examples: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Falsification:
    """Search for a counterexample to a built-in statement, a `greedify.statement`, or `FILE.py:NAME`.

    `drop` names hypotheses to leave out. `examples` is 200, or 1,000 with `drop`.
    """
    return Falsification(
        search(
            statement,
            drop=drop,
            examples=examples,
            seed=seed,
            timeout=timeout,
            jobs=jobs,
            scheduler=scheduler,
        )
    )


@dataclass(frozen=True, repr=False)
class Falsification(Result):
    outcome: Outcome

    @property
    def verdict(self) -> str:
        """`refuted`, `not falsified` or `undecided`."""
        return self.outcome.verdict

    @property
    def examples(self) -> int:
        return self.outcome.tally.examples

    @property
    def non_vacuous(self) -> int:
        return self.outcome.tally.non_vacuous

    @property
    def kinds(self) -> dict[str, int]:
        return dict(sorted(self.outcome.tally.kinds.items()))

    @property
    def counterexample(self) -> Counterexample | None:
        return self.outcome.counterexample

    @property
    def exit_code(self) -> int:
        return {"refuted": REFUTED, "undecided": UNDECIDED}.get(self.verdict, DONE)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the counterexample as a problem file, with the rest of the case in its notes."""
        found, outcome = self.counterexample, self.outcome
        if found is None or found.problem is None:
            raise InputError(f"cannot write {path}: there is no counterexample that holds a problem")
        without = f" without {', '.join(outcome.dropped)}" if outcome.dropped else ""
        notes = [f"{name}: {_text(value)}" for name, value in _facts(found)]
        name = f"Counterexample to {outcome.statement.name}{without}"
        found.problem.replace(name=name, notes=[*found.problem.notes, *notes]).save(path)

    def to_dict(self) -> dict[str, Any]:
        outcome, tally = self.outcome, self.outcome.tally
        return {
            "statement": outcome.statement.name,
            "verdict": self.verdict,
            "reason": outcome.reason,
            "seed": outcome.seed,
            "dropped": list(outcome.dropped),
            "examples": tally.examples,
            "non_vacuous": tally.non_vacuous,
            "distinct": len(tally.distinct),
            "hypotheses": {
                name: tally.met[name] for name in outcome.statement.hypotheses if name not in outcome.dropped
            },
            "kinds": self.kinds,
            "counterexample": _to_dict(self.counterexample),
            "unconfirmed": len(tally.unconfirmed),
            "unconfirmed_example": _to_dict(self._suspect),
            "notes": list(outcome.statement.notes),
        }

    @property
    def _suspect(self) -> Counterexample | None:
        return min(self.outcome.tally.unconfirmed, key=lambda found: len(str(_to_dict(found))), default=None)

    def report(self) -> list[Block]:
        return list(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        outcome, tally, statement = self.outcome, self.outcome.tally, self.outcome.statement
        yield Heading(statement.name, top=True)
        yield from (Line(text) for text in (summary(statement.conclusion), *statement.notes) if text)
        if statement.hypotheses:
            yield Heading("Hypotheses")
            rows = [
                [
                    name,
                    Marked("dropped", "warning") if name in outcome.dropped else f"{tally.met[name]:,}",
                    summary(holds),
                ]
                for name, holds in statement.hypotheses.items()
            ]
            yield Table(["name", "met", "meaning"], rows)
        if self.counterexample:
            yield Heading("Counterexample")
            yield from _shown(self.counterexample)
        elif self._suspect:
            yield Heading("The smallest failure that was not confirmed")
            yield from _shown(self._suspect)
        elif self.kinds:
            yield Heading("Kinds of non-vacuous example")
            yield Table(["kind", "count"], [[kind, f"{count:,}"] for kind, count in self.kinds.items()])
        yield Heading("Result")
        counts = f"{tally.non_vacuous:,} non-vacuous, {len(tally.distinct):,} of them distinct"
        yield Line(f"{tally.examples:,} tried with seed {outcome.seed}: {counts}")
        yield Line(self._conclusion())

    def _conclusion(self) -> list[str | Marked]:
        if found := self.counterexample:
            how = (
                "confirmed in exact arithmetic"
                if found.confirmed
                else "by the statement's own function alone"
            )
            return [Marked("refuted", "bad"), f": {how}", "" if found.shrunk else "; shrinking was cut short"]
        if self.outcome.reason:
            return [Marked("undecided", "warning"), f": {self.outcome.reason}"]
        return [Marked("not falsified", "good"), ": this is a test, not a proof"]


def _to_dict(found: Counterexample | None) -> dict[str, Any] | None:
    if found is None:
        return None
    return {**vars(found), "problem": found.problem.to_dict() if found.problem else None}


def _shown(found: Counterexample) -> Iterator[Block]:
    if found.problem:
        yield from problem_file(found.problem)
    if facts := _facts(found):
        yield Heading("With")
        yield from (Line(f"{name}: {_text(value)}") for name, value in facts)


def _facts(found: Counterexample) -> list[tuple[str, Any]]:
    return [(name, value) for name, value in (found.settings | found.evidence).items() if value is not None]


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_text(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)
