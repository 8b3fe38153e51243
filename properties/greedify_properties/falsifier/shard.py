"""One seeded Hypothesis run. A search is a fixed sequence of them, whoever does the work."""

from __future__ import annotations

import sys
import threading
import time
from collections import Counter
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from unittest.mock import patch

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.errors import Flaky, Unsatisfiable, UnsatisfiedAssumption
from hypothesis.internal.conjecture.providers import HypothesisProvider
from hypothesis.strategies import DataObject, SearchStrategy

from greedify_core import progress
from greedify_core.deadline import Deadline
from greedify_core.errors import InputError, LimitError, TimeLimitError
from greedify_core.problem import Problem
from greedify_properties.falsifier.cases import fingerprint, take_apart, to_data
from greedify_properties.statements import Source, resolve, users_error
from greedify_properties.statements.statement import Statement

_GRACE_SECONDS = 2
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Counterexample:
    problem: Problem | None
    settings: dict[str, Any]
    """The rest of the case."""
    evidence: dict[str, Any]
    confirmed: bool
    """Whether the statement's `confirm` repeated the failure."""
    shrunk: bool = False


@dataclass
class Tally:
    """Cases are counted up to the first counterexample, so those tried while shrinking are left out."""

    examples: int = 0
    non_vacuous: int = 0
    distinct: set[bytes] = field(default_factory=set)
    met: Counter[str] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    unconfirmed: list[Counterexample] = field(default_factory=list)
    """Failures in floating point that exact arithmetic did not repeat."""
    counterexample: Counterexample | None = None
    stopped: str | None = None

    def add(self, other: Tally) -> None:
        self.examples += other.examples
        self.non_vacuous += other.non_vacuous
        self.distinct |= other.distinct
        self.met += other.met
        self.kinds += other.kinds
        self.unconfirmed += other.unconfirmed
        self.counterexample, self.stopped = other.counterexample, other.stopped


@dataclass(frozen=True)
class Shard:
    source: Source
    dropped: frozenset[str]
    seed: int
    examples: int
    stop_at: float | None
    """By the wall clock, which other machines share."""
    may_fork: bool


TIMED_OUT, INTERRUPTED = "the time ran out; raise --timeout", "it was interrupted"


def run_shard(shard: Shard) -> Tally:
    if shard.stop_at is None or not shard.may_fork:
        return _Search(shard).run()
    try:
        # The search stops itself between cases, keeping its counts. This is for a case that never returns.
        return Deadline(max(shard.stop_at - time.time(), 0) + _GRACE_SECONDS).run(_Search(shard).run)
    except TimeLimitError:
        return Tally(stopped=TIMED_OUT)


class _Failed(Exception):
    """What Hypothesis shrinks."""


class _Stop(BaseException):
    """Leaves Hypothesis at once, with no shrinking."""


class _Search:
    def __init__(self, shard: Shard) -> None:
        self.shard, self.tally = shard, Tally()
        self.statement: Statement = resolve(shard.source)
        self.seen: set[bytes] = set()

    def run(self) -> Tally:
        # Hypothesis mixes in constants from whichever modules are loaded, so a seed would not fix the cases.
        no_constants = patch.object(
            HypothesisProvider, "_maybe_draw_constant", lambda *_, **__: None, create=True
        )
        quiet = progress.listening(lambda *_: None)
        try:
            with _ONE_AT_A_TIME, no_constants, quiet, redirect_stdout(sys.stderr), suppress(Unsatisfiable):
                self.search()
        except _Failed:
            assert self.tally.counterexample
            self.tally.counterexample = replace(self.tally.counterexample, shrunk=True)
        except KeyboardInterrupt:
            self.tally.stopped = INTERRUPTED
        except _Stop as stop:
            if stop.__cause__:
                raise self.blame(stop.__cause__) from stop.__cause__
            self.tally.stopped = TIMED_OUT
        except Flaky as error:
            raise InputError(
                f"{self.statement.name} gave two answers for one case; seed any randomness in it"
            ) from error
        except Exception as error:
            raise self.blame(error) from error
        return self.tally

    def blame(self, error: BaseException) -> BaseException:
        if isinstance(self.shard.source, str) or isinstance(error, LimitError):
            return error
        code = getattr(self.statement.conclusion, "__code__", None)
        return users_error(error, code.co_filename if code else self.statement.name)

    def search(self) -> None:
        cases = self.statement.cases

        @hypothesis.seed(self.shard.seed)
        @hypothesis.settings(
            max_examples=self.shard.examples,
            phases=(Phase.generate, Phase.shrink),
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
            backend="hypothesis",
        )
        @hypothesis.given(cases if isinstance(cases, SearchStrategy) else cases(self.shard.dropped))
        def test(case: Any) -> None:
            if self.shard.stop_at is not None and time.time() > self.shard.stop_at:
                raise _Stop
            if isinstance(case, DataObject):
                raise _Stop from TypeError("a case must be drawn whole; use st.composite, not st.data")
            # Once a counterexample is being shrunk, the counts go to a tally that nobody reads.
            tally = Tally() if self.tally.counterexample else self.tally
            mark = fingerprint(case)
            hypothesis.assume(mark not in self.seen or self.tally.counterexample)
            self.seen.add(mark)
            try:
                found = self.judge(case, mark, tally)
            except UnsatisfiedAssumption:
                return
            except (Exception, SystemExit) as error:
                raise _Stop from error
            if found:
                self.tally.counterexample = found
                raise _Failed

        test()

    def judge(self, case: Any, mark: bytes, tally: Tally) -> Counterexample | None:
        statement = self.statement
        tally.examples += 1
        for name, holds in statement.hypotheses.items():
            if name not in self.shard.dropped:
                if not holds(case):
                    return None
                tally.met[name] += 1
        failure = _failure(statement, case)
        if statement.non_trivial is None or statement.non_trivial(case):
            kinds = statement.kinds(case) if statement.kinds else ()
            tally.kinds.update([kinds] if isinstance(kinds, str) else map(str, kinds))
            tally.non_vacuous += 1
            tally.distinct.add(mark)
        if failure is None:
            return None
        proof = statement.confirm(case) if statement.confirm else None
        evidence = (
            to_data(proof) if proof and isinstance(proof, dict) else {"failure": failure} if failure else {}
        )
        found = Counterexample(*take_apart(case), evidence, confirmed=bool(proof))
        if proof or statement.confirm is None:
            return found
        tally.unconfirmed.append(found)
        return None


def _failure(statement: Statement, case: Any) -> str | None:
    """None if the conclusion holds, else the message of its failed assertion, if any."""
    try:
        answer = statement.conclusion(case)
    except _failed_assertions() as error:
        return " ".join(str(error).split())
    # A list or a generator is true whatever it holds. NumPy's and SymPy's Booleans print as Python's do.
    if str(answer) not in ("True", "False", "None"):
        raise TypeError(f"{statement.name} must return True, False or None, not {type(answer).__name__}")
    return "" if str(answer) == "False" else None


def _failed_assertions() -> tuple[type[BaseException], ...]:
    """`pytest.fail` and `pytest.raises` have an exception of their own."""
    pytest = sys.modules.get("pytest")
    return (AssertionError, pytest.fail.Exception) if pytest else (AssertionError,)
